// IteratorIterator, and the iterators that change where another starts and ends.
#include "ext/spl/outer_iterator.h"

static void release(zl_context *cx, zl_object *self) {
    zl_outer *outer = ZL_DATA(zl_outer, self);
    zl_outer_set_inner(cx, outer, NULL);
    zl_replace(cx, &outer->possession, zl_undefined());
    zl_callable_release(cx, &outer->callback);
    outer->constructed_as = NULL;
}

static void traverse(zl_visitor *visitor, zl_object *self) {
    const zl_outer *outer = ZL_DATA(zl_outer, self);
    zl_visit_object(visitor, outer->inner);
    zl_visit_object(visitor, outer->iterator);
    zl_visit(visitor, outer->current);
    zl_visit(visitor, outer->key);
    zl_visit(visitor, outer->possession);
    zl_visit(visitor, outer->children);
    zl_callable_traverse(visitor, &outer->callback);
}

static zl_object *method_delegate(zl_context *cx, zl_object *self) {
    return ZL_DATA(zl_outer, self)->inner;
}

static const zl_object_handlers outer_handlers = {
    .data_size = sizeof(zl_outer),
    .release = release,
    .traverse = traverse,
    .method_delegate = method_delegate,
};

zl_outer *zl_outer_of(zl_context *cx, zl_object *self) {
    zl_outer *outer = ZL_DATA(zl_outer, self);
    // A subclass could call a grandparent's constructor, which would leave its parent's part of the data unset.
    const zl_class *kind = outer->constructed_as;
    if (ZL_LIKELY(kind && zl_class_is(kind, cx->frame->function->scope))) return outer;
    zl_throw(cx, ZL_ERROR, "The object is in an invalid state as the parent constructor was not called");
    return NULL;
}

void zl_outer_set_inner(zl_context *cx, zl_outer *outer, zl_object *inner) {
    zl_outer_forget(cx, outer);
    zl_replace_object(cx, &outer->inner, inner ? zl_object_retain(inner) : NULL);
    zl_replace_object(cx, &outer->iterator, inner ? zl_iterator_open(cx, inner) : NULL);
}

zl_outer *zl_outer_construct(zl_context *cx, zl_object *self, zl_object *inner) {
    zl_outer *outer = ZL_DATA(zl_outer, self);
    if (outer->constructed_as) {
        ZL_SPL_THROW(cx, BadMethodCallException, "%s::getIterator() must be called exactly once per instance",
                     cx->frame->function->scope->name->bytes);
        return NULL;
    }
    zl_outer_set_inner(cx, outer, inner);
    if (!cx->exception) outer->constructed_as = cx->frame->function->scope;
    return cx->exception ? NULL : outer;
}

void zl_outer_forget(zl_context *cx, zl_outer *outer) {
    zl_replace(cx, &outer->current, zl_undefined());
    zl_replace(cx, &outer->key, zl_undefined());
    zl_replace(cx, &outer->text, zl_undefined());
    zl_replace(cx, &outer->children, zl_undefined());
}

// An AppendIterator may let go of the iterator while one of its methods runs. NULL if there is none to call.
static zl_object *hold_iterator(zl_context *cx, const zl_outer *outer) {
    return outer->iterator && !cx->exception ? zl_object_retain(outer->iterator) : NULL;
}

void zl_outer_rewind(zl_context *cx, zl_outer *outer) {
    zl_outer_forget(cx, outer);
    outer->position = 0;
    zl_object *iterator = hold_iterator(cx, outer);
    if (iterator) zl_iterator_rewind(cx, iterator);
    zl_object_release(cx, iterator);
}

bool zl_outer_inner_is_valid(zl_context *cx, zl_outer *outer) {
    zl_object *iterator = hold_iterator(cx, outer);
    bool is_valid = iterator && zl_iterator_valid(cx, iterator);
    zl_object_release(cx, iterator);
    return is_valid && !cx->exception;
}

bool zl_outer_fetch(zl_context *cx, zl_outer *outer, bool checks) {
    zl_outer_forget(cx, outer);
    zl_object *iterator = !checks || zl_outer_inner_is_valid(cx, outer) ? hold_iterator(cx, outer) : NULL;
    if (!iterator) return false;
    zl_replace(cx, &outer->current, zl_iterator_current(cx, iterator));
    if (!cx->exception) zl_replace(cx, &outer->key, zl_iterator_key(cx, iterator));
    zl_object_release(cx, iterator);
    return !cx->exception;
}

void zl_outer_advance(zl_context *cx, zl_outer *outer) {
    zl_object *iterator = hold_iterator(cx, outer);
    if (iterator) zl_iterator_next(cx, iterator);
    zl_object_release(cx, iterator);
    outer->position++;
}

static void forget_and_advance(zl_context *cx, zl_outer *outer) {
    zl_outer_forget(cx, outer);
    zl_outer_advance(cx, outer);
}

//@ #[NotCloneable] class IteratorIterator implements OuterIterator handlers(outer_handlers)

zl_object *zl_iterator_of_aggregate(zl_context *cx, zl_object *aggregate, const zl_class *class) {
    zl_value result = zl_call_method(cx, aggregate, class->magic[ZL_MAGIC_GET_ITERATOR], 0, NULL);
    if (zl_instance_of(result, ZL_CLASS(cx, Traversable))) return result.object;
    if (!cx->exception) {
        ZL_SPL_THROW(cx, LogicException, "%s::getIterator() must return an object that implements Traversable",
                     class->name->bytes);
    }
    zl_release(cx, result);
    return NULL;
}

//@ function IteratorIterator::__construct(Traversable $iterator, ?string $class = null)
static void construct(zl_context *cx, zl_object *self, zl_object *inner, zl_string *class_name) {
    const zl_class *class = inner->class;
    if (class_name && !zl_class_is(class, ZL_CLASS(cx, Iterator))) {
        class = zl_load_class(cx, class_name);
        if (!class || !zl_class_is(inner->class, class) || !class->magic[ZL_MAGIC_GET_ITERATOR] ||
            class->magic[ZL_MAGIC_GET_ITERATOR]->flags & ZL_ABSTRACT) {
            ZL_SPL_THROW(cx, LogicException,
                         "Class to downcast to not found or not base class of or does not implement Traversable");
            return;
        }
    }
    inner = class->magic[ZL_MAGIC_GET_ITERATOR] ? zl_iterator_of_aggregate(cx, inner, class) : zl_object_retain(inner);
    if (inner) zl_outer_construct(cx, self, inner);
    zl_object_release(cx, inner);
}

//@ function IteratorIterator::getInnerIterator(): ~?Iterator
static zl_object *get_inner_iterator(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer && outer->inner ? zl_object_retain(outer->inner) : NULL;
}

//@ function IteratorIterator::rewind(): ~void
static void rewind_outer(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (!outer) return;
    zl_outer_rewind(cx, outer);
    zl_outer_fetch(cx, outer, true);
}

//@ function IteratorIterator::valid(): ~bool
//@ function AppendIterator::valid(): ~bool
static bool valid(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer && zl_is_defined(outer->current);
}

//@ function IteratorIterator::key(): ~mixed
static zl_value key(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer ? zl_or_null(outer->key) : zl_undefined();
}

//@ function IteratorIterator::current(): ~mixed
static zl_value current(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer ? zl_or_null(outer->current) : zl_undefined();
}

//@ function IteratorIterator::next(): ~void
static void next(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (!outer) return;
    forget_and_advance(cx, outer);
    zl_outer_fetch(cx, outer, true);
}

//@ class LimitIterator extends IteratorIterator

//@ function LimitIterator::__construct(Iterator $iterator, int $offset = 0, int $limit = -1)
static void construct_limit(zl_context *cx, zl_object *self, zl_object *inner, int64_t offset, int64_t count) {
    if (offset < 0 || count < -1) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, offset < 0 ? 2 : 3, "must be greater than or equal to %d",
                          offset < 0 ? 0 : -1);
        return;
    }
    zl_outer *outer = zl_outer_construct(cx, self, inner);
    if (!outer) return;
    outer->limit.offset = offset;
    outer->limit.count = count;
}

static bool is_within_limit(const zl_outer *outer, int64_t position) {
    return outer->limit.count == -1 || position - outer->limit.offset < outer->limit.count;
}

static void seek_within(zl_context *cx, zl_outer *outer, int64_t position) {
    zl_outer_forget(cx, outer);
    if (position < outer->limit.offset) {
        ZL_SPL_THROW(cx, OutOfBoundsException, "Cannot seek to %" PRId64 " which is below the offset %" PRId64,
                     position, outer->limit.offset);
    } else if (!is_within_limit(outer, position)) {
        ZL_SPL_THROW(cx, OutOfBoundsException,
                     "Cannot seek to %" PRId64 " which is behind offset %" PRId64 " plus count %" PRId64, position,
                     outer->limit.offset, outer->limit.count);
    } else if (position != outer->position && outer->inner &&
               zl_class_is(outer->inner->class, ZL_CLASS(cx, SeekableIterator))) {
        zl_release(cx, zl_call_method_named(cx, outer->inner, ZL_STR("seek"), 1, (zl_value[]){zl_int(position)}));
        if (!cx->exception) outer->position = position;
        zl_outer_fetch(cx, outer, true);
    } else {
        if (position < outer->position) zl_outer_rewind(cx, outer);
        while (position > outer->position && zl_outer_inner_is_valid(cx, outer))
            forget_and_advance(cx, outer);
        if (zl_outer_inner_is_valid(cx, outer)) zl_outer_fetch(cx, outer, true);
    }
}

//@ function LimitIterator::rewind(): ~void
static void rewind_limit(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (outer) zl_outer_rewind(cx, outer);
    if (!cx->exception) seek_within(cx, outer, outer->limit.offset);
}

//@ function LimitIterator::valid(): ~bool
static bool valid_limit(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer && is_within_limit(outer, outer->position) && zl_is_defined(outer->current);
}

//@ function LimitIterator::next(): ~void
static void next_limit(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (!outer) return;
    forget_and_advance(cx, outer);
    if (is_within_limit(outer, outer->position)) zl_outer_fetch(cx, outer, true);
}

//@ function LimitIterator::seek(int $offset): ~int
static int64_t seek_limit(zl_context *cx, zl_object *self, int64_t position) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (outer) seek_within(cx, outer, position);
    return outer ? outer->position : 0;
}

//@ function LimitIterator::getPosition(): ~int
static int64_t get_position(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer ? outer->position : 0;
}

//@ class NoRewindIterator extends IteratorIterator
//@ class InfiniteIterator extends IteratorIterator

//@ function NoRewindIterator::__construct(Iterator $iterator)
//@ function InfiniteIterator::__construct(Iterator $iterator)
static void construct_plain(zl_context *cx, zl_object *self, zl_object *inner) {
    zl_outer_construct(cx, self, inner);
}

//@ function NoRewindIterator::rewind(): ~void
static void stay(zl_context *cx, zl_object *self) {
}

//@ function NoRewindIterator::valid(): ~bool
static bool inner_valid(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    return outer && zl_outer_inner_is_valid(cx, outer);
}

//@ function NoRewindIterator::key(): ~mixed
static zl_value inner_key(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer ? zl_iterator_key(cx, outer->iterator) : zl_undefined();
}

//@ function NoRewindIterator::current(): ~mixed
static zl_value inner_current(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (outer && !zl_is_defined(outer->current))
        zl_replace(cx, &outer->current, zl_iterator_current(cx, outer->iterator));
    return outer ? zl_or_null(outer->current) : zl_undefined();
}

//@ function NoRewindIterator::next(): ~void
static void inner_next(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (outer) forget_and_advance(cx, outer);
}

//@ function InfiniteIterator::next(): ~void
static void next_forever(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (!outer) return;
    forget_and_advance(cx, outer);
    if (!zl_outer_fetch(cx, outer, true)) rewind_outer(cx, self);
}

//@ class AppendIterator extends IteratorIterator

//@ function AppendIterator::__construct()
static void construct_append(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_construct(cx, self, NULL);
    if (outer) outer->possession = zl_object_value(zl_object_new(cx, ZL_CLASS(cx, ArrayIterator)));
}

// Starts on the iterator that the list is at; false at the list's end.
static bool start_listed(zl_context *cx, zl_outer *outer) {
    zl_outer_set_inner(cx, outer, NULL);
    if (cx->exception || !zl_iterator_valid(cx, outer->possession.object)) return false;
    zl_value inner = zl_iterator_current(cx, outer->possession.object);
    if (zl_instance_of(inner, ZL_CLASS(cx, Iterator))) {
        zl_outer_set_inner(cx, outer, inner.object);
    } else {
        zl_throw(cx, ZL_TYPE_ERROR, "AppendIterator can only hold iterators, %s found", zl_type_name(inner));
    }
    zl_release(cx, inner);
    zl_outer_rewind(cx, outer);
    return !cx->exception;
}

static void fetch_appended(zl_context *cx, zl_outer *outer) {
    while (!zl_outer_inner_is_valid(cx, outer)) {
        if (cx->exception) return;
        zl_iterator_next(cx, outer->possession.object);
        if (!start_listed(cx, outer)) return;
    }
    zl_outer_fetch(cx, outer, false);
}

//@ function AppendIterator::append(Iterator $iterator): ~void
static void append(zl_context *cx, zl_object *self, zl_object *inner) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (!outer) return;
    zl_object *list = outer->possession.object;
    bool is_spent = zl_iterator_valid(cx, list) && !zl_outer_inner_is_valid(cx, outer);
    if (cx->exception) return;
    zl_write_dimension(cx, list, zl_undefined(), zl_object_value(inner));
    if (is_spent) zl_iterator_next(cx, list);
    if (zl_outer_inner_is_valid(cx, outer) || cx->exception) return;
    if (!zl_iterator_valid(cx, list)) zl_iterator_rewind(cx, list);
    if (start_listed(cx, outer)) fetch_appended(cx, outer);
}

//@ function AppendIterator::rewind(): ~void
static void rewind_append(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (outer) zl_iterator_rewind(cx, outer->possession.object);
    if (outer && start_listed(cx, outer)) fetch_appended(cx, outer);
}

//@ function AppendIterator::current(): ~mixed
static zl_value current_append(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    return outer && zl_outer_fetch(cx, outer, true) ? zl_or_null(outer->current) : zl_null();
}

//@ function AppendIterator::next(): ~void
static void next_append(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (outer && zl_outer_inner_is_valid(cx, outer)) forget_and_advance(cx, outer);
    if (outer) fetch_appended(cx, outer);
}

//@ function AppendIterator::getIteratorIndex(): ~?int
static zl_value get_iterator_index(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer ? zl_iterator_key(cx, outer->possession.object) : zl_undefined();
}

//@ function AppendIterator::getArrayIterator(): ~ArrayIterator
static zl_object *get_array_iterator(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer ? zl_retain(outer->possession).object : NULL;
}

//@ class EmptyIterator implements Iterator

//@ function EmptyIterator::current(): ~never
static void no_current(zl_context *cx, zl_object *self) {
    ZL_SPL_THROW(cx, BadMethodCallException, "Accessing the value of an EmptyIterator");
}

//@ function EmptyIterator::key(): ~never
static void no_key(zl_context *cx, zl_object *self) {
    ZL_SPL_THROW(cx, BadMethodCallException, "Accessing the key of an EmptyIterator");
}

//@ function EmptyIterator::valid(): ~false
static zl_value never_valid(zl_context *cx, zl_object *self) {
    return zl_bool(false);
}

//@ function EmptyIterator::next(): ~void
//@ function EmptyIterator::rewind(): ~void
static void go_nowhere(zl_context *cx, zl_object *self) {
}
