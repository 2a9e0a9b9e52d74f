// The interfaces that the engine itself knows, stdClass, and the iterator that built-in aggregates give.
#include "vm/builtin.h"

//@ #[AllowDynamicProperties] class stdClass

//@ interface Traversable

//@ interface IteratorAggregate extends Traversable
//@ function IteratorAggregate::getIterator(): ~Traversable

//@ interface Iterator extends Traversable
//@ function Iterator::current(): ~mixed
//@ function Iterator::next(): ~void
//@ function Iterator::key(): ~mixed
//@ function Iterator::valid(): ~bool
//@ function Iterator::rewind(): ~void

//@ interface Serializable
//@ function Serializable::serialize()
//@ function Serializable::unserialize(string $data)

//@ interface ArrayAccess
//@ function ArrayAccess::offsetExists(mixed $offset): ~bool
//@ function ArrayAccess::offsetGet(mixed $offset): ~mixed
//@ function ArrayAccess::offsetSet(mixed $offset, mixed $value): ~void
//@ function ArrayAccess::offsetUnset(mixed $offset): ~void

//@ interface Countable
//@ function Countable::count(): ~int

//@ interface Stringable
//@ function Stringable::__toString(): string

//@ interface UnitEnum
//@ static function UnitEnum::cases(): array

//@ interface BackedEnum extends UnitEnum
//@ static function BackedEnum::from(string|int $value): static
//@ static function BackedEnum::tryFrom(string|int $value): ?static

typedef struct internal_iterator {
    zl_object *subject;
    const zl_iteration *iteration;
    void *state;
    bool has_started;
} internal_iterator;

// NULL on an exception. One that has not been rewound yet starts by itself.
static internal_iterator *started(zl_context *cx, zl_object *object) {
    internal_iterator *iterator = ZL_DATA(internal_iterator, object);
    if (!iterator->subject) {
        zl_throw(cx, ZL_ERROR, "The InternalIterator object has not been properly initialized");
    } else if (!iterator->has_started) {
        iterator->has_started = true;
        iterator->iteration->rewind(cx, iterator->subject, iterator->state);
    }
    return cx->exception ? NULL : iterator;
}

static void release_iterator(zl_context *cx, zl_object *object) {
    internal_iterator iterator = *ZL_DATA(internal_iterator, object);
    *ZL_DATA(internal_iterator, object) = (internal_iterator){0};
    if (iterator.subject && iterator.iteration->release) iterator.iteration->release(cx, iterator.state);
    zl_free(cx, iterator.state);
    zl_object_release(cx, iterator.subject);
}

static void traverse_iterator(zl_visitor *visitor, zl_object *object) {
    zl_object *subject = ZL_DATA(internal_iterator, object)->subject;
    if (subject) zl_visit(visitor, zl_object_value(subject));
}

static zl_value current_reference(zl_context *cx, zl_object *object) {
    internal_iterator *iterator = started(cx, object);
    if (!iterator) return zl_undefined();
    if (iterator->iteration->current_reference) {
        return iterator->iteration->current_reference(cx, iterator->subject, iterator->state);
    }
    zl_throw(cx, ZL_ERROR, "An iterator cannot be used with foreach by reference");
    return zl_undefined();
}

static bool step(zl_context *cx, zl_object *object, bool advances, zl_value *value, zl_value *key) {
    const internal_iterator *iterator = ZL_DATA(internal_iterator, object);
    if (!iterator->has_started) return false;
    const zl_iteration *iteration = iterator->iteration;
    *value = zl_undefined();
    if (advances) iteration->next(cx, iterator->subject, iterator->state);
    if (cx->exception || !iteration->valid(cx, iterator->subject, iterator->state)) return true;
    zl_value current = iteration->current(cx, iterator->subject, iterator->state);
    if (key && !cx->exception) *key = iteration->key(cx, iterator->subject, iterator->state);
    if (cx->exception) zl_release(cx, current);
    if (!cx->exception)
        *value = !zl_is_defined(current) ? zl_null() : zl_is(current, ZL_REFERENCE) ? zl_unwrap(cx, current) : current;
    return true;
}

static const zl_object_handlers iterator_handlers = {
    .data_size = sizeof(internal_iterator),
    .release = release_iterator,
    .traverse = traverse_iterator,
    .step = step,
    .current_reference = current_reference,
};

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class InternalIterator implements Iterator
//@   handlers(iterator_handlers)

zl_object *zl_internal_iterator_new(zl_context *cx, zl_object *subject, const zl_iteration *iteration) {
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, InternalIterator));
    void *state = zl_alloc_zeroed(cx, zl_max_size(iteration->state_size, 1));
    *ZL_DATA(internal_iterator, object) = (internal_iterator){zl_object_retain(subject), iteration, state};
    return object;
}

//@ private function InternalIterator::__construct()
static void iterator_construct(zl_context *cx, zl_object *self) {
    zl_throw(cx, ZL_ERROR, "Cannot manually construct InternalIterator");
}

//@ function InternalIterator::current(): mixed
static zl_value iterator_current(zl_context *cx, zl_object *self) {
    internal_iterator *iterator = started(cx, self);
    zl_value value = iterator ? iterator->iteration->current(cx, iterator->subject, iterator->state) : zl_undefined();
    return zl_is_defined(value) ? zl_unwrap(cx, value) : zl_null();
}

//@ function InternalIterator::key(): mixed
static zl_value iterator_key(zl_context *cx, zl_object *self) {
    internal_iterator *iterator = started(cx, self);
    return iterator ? iterator->iteration->key(cx, iterator->subject, iterator->state) : zl_undefined();
}

//@ function InternalIterator::next(): void
static void iterator_next(zl_context *cx, zl_object *self) {
    internal_iterator *iterator = started(cx, self);
    if (iterator) iterator->iteration->next(cx, iterator->subject, iterator->state);
}

//@ function InternalIterator::valid(): bool
static bool iterator_valid(zl_context *cx, zl_object *self) {
    internal_iterator *iterator = started(cx, self);
    return iterator && iterator->iteration->valid(cx, iterator->subject, iterator->state);
}

//@ function InternalIterator::rewind(): void
static void iterator_rewind(zl_context *cx, zl_object *self) {
    ZL_DATA(internal_iterator, self)->has_started = false;
    started(cx, self);
}
