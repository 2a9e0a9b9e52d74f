// SPL's exceptions and iterator functions, and what its classes share.
#include "code/catalog.h"
#include "ext/spl/spl.h"
#include "ext/standard/arrays.h"
#include "ext/standard/serialize.h"
#include "ext/standard/text.h"

//@ class LogicException extends Exception
//@ class BadFunctionCallException extends LogicException
//@ class BadMethodCallException extends BadFunctionCallException
//@ class DomainException extends LogicException
//@ class InvalidArgumentException extends LogicException
//@ class LengthException extends LogicException
//@ class OutOfRangeException extends LogicException
//@ class RuntimeException extends Exception
//@ class OutOfBoundsException extends RuntimeException
//@ class OverflowException extends RuntimeException
//@ class RangeException extends RuntimeException
//@ class UnderflowException extends RuntimeException
//@ class UnexpectedValueException extends RuntimeException

//@ interface RecursiveIterator extends Iterator
//@ function RecursiveIterator::hasChildren(): ~bool
//@ function RecursiveIterator::getChildren(): ~?RecursiveIterator

//@ interface OuterIterator extends Iterator
//@ function OuterIterator::getInnerIterator(): ~?Iterator

//@ interface SeekableIterator extends Iterator
//@ function SeekableIterator::seek(int $offset): ~void

//@ interface SplObserver
//@ function SplObserver::update(SplSubject $subject): ~void

//@ interface SplSubject
//@ function SplSubject::attach(SplObserver $observer): ~void
//@ function SplSubject::detach(SplObserver $observer): ~void
//@ function SplSubject::notify(): ~void

zl_value zl_spl_call(zl_context *cx, zl_object *object, zl_string *key) {
    if (cx->exception) return zl_undefined();
    zl_object_retain(object); // The call may replace what holds it.
    const zl_function *method = zl_table_find(&object->class->methods, key);
    zl_value result =
        method ? zl_call_method(cx, object, method, 0, NULL) : zl_call_method_named(cx, object, key, 0, NULL);
    zl_object_release(cx, object);
    return result;
}

bool zl_spl_truth(zl_context *cx, zl_value result) {
    bool truth = zl_to_bool(cx, result);
    zl_release(cx, result);
    return truth;
}

void zl_spl_ignore_exception(zl_context *cx) {
    if (cx->exception && !zl_exception_is_exit(cx->exception)) zl_object_release(cx, zl_exception_take(cx));
}

zl_array *zl_spl_members(zl_context *cx, zl_object *object) {
    return zl_array_unshare(cx, zl_properties_to_array(cx, zl_standard_properties(cx, object)));
}

static void load_member(zl_context *cx, zl_object *object, zl_string *key, zl_value value) {
    const char *class_name;
    const char *start;
    size_t length;
    if (!zl_unmangle(key, &class_name, &start, &length)) return;
    const zl_class *class = object->class;
    for (uint32_t i = 0; i < class->layout_count; i++) {
        const zl_property *property = class->layout[i];
        bool matches =
            zl_string_equals(property->mangled_name, key) || (!class_name && zl_string_equals(property->name, key));
        if (!matches || property->slot == ZL_NO_SLOT) continue;
        if (property->flags & ZL_READONLY && zl_is_defined(object->slots[property->slot])) {
            zl_throw(cx, ZL_ERROR, "Cannot modify readonly property %s::$%s", class->name->bytes,
                     property->name->bytes);
        } else {
            zl_initialize_property(cx, object, property, zl_deref(value));
        }
        return;
    }
    if (!(class->flags & ZL_CLASS_ALLOWS_DYNAMIC)) {
        zl_raise(cx, ZL_E_DEPRECATED, "Creation of dynamic property %s::$%s is deprecated", class->name->bytes, start);
    }
    zl_array_set(cx, zl_object_dynamic(cx, object), key, zl_retain_element(value));
}

void zl_spl_load_members(zl_context *cx, zl_object *object, const zl_array *members) {
    ZL_ARRAY_EACH (members, position) {
        if (cx->exception) return;
        zl_string *key = zl_to_string(cx, zl_array_key_at(members, position));
        load_member(cx, object, key, members->values[position]);
        zl_string_release(cx, key);
    }
}

void zl_spl_add_private(zl_context *cx, zl_array *members, const char *class, const char *name, zl_value value) {
    zl_buffer mangled = {0};
    zl_buffer_add_byte(cx, &mangled, '\0');
    zl_buffer_add(cx, &mangled, class, strlen(class) + 1);
    zl_buffer_add_text(cx, &mangled, name);
    zl_string *key = zl_buffer_finish(cx, &mangled);
    zl_array_set(cx, members, key, value);
    zl_string_release(cx, key);
}

zl_value zl_spl_part(const zl_array *data, int64_t index, zl_kind kind) {
    const zl_value *part = zl_array_find_int(data, index);
    return part && zl_is(*part, kind) ? *part : zl_undefined();
}

void zl_spl_throw_incomplete(zl_context *cx) {
    ZL_SPL_THROW(cx, UnexpectedValueException, "Incomplete or ill-typed serialization data");
}

const zl_class *zl_spl_subclass(zl_context *cx, zl_string *name, const zl_class *base, uint32_t number) {
    const zl_class *class = zl_load_class(cx, name);
    if (class && zl_class_is(class, base)) return class;
    if (cx->exception) return NULL;
    zl_throw_argument(cx, ZL_TYPE_ERROR, number, "must be a class name derived from %s, %s given", base->name->bytes,
                      name->bytes);
    return NULL;
}

void zl_spl_serialize_members(zl_context *cx, zl_serializer *serializer, zl_buffer *out, zl_object *object) {
    zl_value members = zl_array_value(zl_spl_members(cx, object));
    zl_buffer_add_text(cx, out, "m:");
    zl_serialize(cx, serializer, out, members);
    zl_release(cx, members);
}

zl_spl_reader zl_spl_reader_open(zl_context *cx, const zl_string *text) {
    return (zl_spl_reader){zl_unserializer_open(cx, text->bytes, text->length), text, text->bytes};
}

bool zl_spl_reader_skip(zl_spl_reader *reader, const char *literal) {
    for (; *literal && *reader->at == *literal; literal++)
        reader->at++;
    return !*literal;
}

zl_value zl_spl_reader_take(zl_context *cx, zl_spl_reader *reader, uint32_t kinds) {
    zl_value value = zl_unwrap(cx, zl_unserialize(cx, reader->unserializer, &reader->at, zl_string_end(reader->text)));
    if (zl_accepts(kinds, value)) return value;
    zl_release(cx, value);
    return zl_undefined();
}

bool zl_spl_reader_members(zl_context *cx, zl_spl_reader *reader, zl_object *object) {
    zl_value members =
        zl_spl_reader_skip(reader, "m:") ? zl_spl_reader_take(cx, reader, ZL_TYPE_ARRAY) : zl_undefined();
    if (zl_is_defined(members)) zl_spl_load_members(cx, object, members.array);
    zl_release(cx, members);
    return zl_is_defined(members);
}

void zl_spl_reader_close(zl_context *cx, zl_spl_reader *reader, bool succeeded) {
    zl_unserializer_close(cx, reader->unserializer);
    if (succeeded) return;
    ZL_SPL_THROW(cx, UnexpectedValueException, "Error at offset %td of %zu bytes", reader->at - reader->text->bytes,
                 reader->text->length);
}

typedef bool (*step)(zl_context *cx, zl_object *iterator, void *data);

// Counts the steps that it starts.
static int64_t run_through(zl_context *cx, zl_object *traversable, step each, void *data) {
    zl_object *iterator = zl_iterator_open(cx, traversable);
    if (!iterator) return 0;
    int64_t count = 0;
    for (zl_iterator_rewind(cx, iterator); !cx->exception && zl_iterator_valid(cx, iterator);
         zl_iterator_next(cx, iterator)) {
        count++;
        if ((each && !each(cx, iterator, data)) || cx->exception) break;
    }
    zl_object_release(cx, iterator);
    return count;
}

static bool collect_value(zl_context *cx, zl_object *iterator, void *array) {
    zl_value value = zl_iterator_current(cx, iterator);
    return zl_is_defined(value) && zl_array_push(cx, array, value);
}

static bool collect_pair(zl_context *cx, zl_value key, zl_value value, void *array) {
    zl_array_set_offset(cx, array, key, zl_retain(value));
    return true;
}

//@ function iterator_to_array(Traversable|array $iterator, bool $preserve_keys = true): array
static zl_array *fn_iterator_to_array(zl_context *cx, zl_value source, bool keeps_keys) {
    if (zl_is(source, ZL_OBJECT)) {
        zl_array *array = zl_array_new(cx, 7);
        if (keeps_keys) zl_iterate(cx, source.object, collect_pair, array);
        if (!keeps_keys) run_through(cx, source.object, collect_value, array);
        return array;
    }
    if (keeps_keys) return zl_array_retain(source.array);
    zl_array *list = zl_array_new(cx, source.array->count);
    return zl_list_end(list, zl_copy_elements(list->values, source.array->values, source.array->used));
}

//@ function iterator_count(Traversable|array $iterator): int
static int64_t fn_iterator_count(zl_context *cx, zl_value source) {
    return zl_is(source, ZL_ARRAY) ? source.array->count : run_through(cx, source.object, NULL, NULL);
}

typedef struct application {
    const zl_callable *function;
    const zl_array *arguments; // A list.
} application;

static bool apply(zl_context *cx, zl_object *iterator, void *data) {
    const application *call = data;
    return zl_spl_truth(cx, zl_call(cx, call->function, call->arguments->count, call->arguments->values));
}

//@ function iterator_apply(Traversable $iterator, callable $callback, ?array $args = null): int
static int64_t fn_iterator_apply(zl_context *cx, zl_object *traversable, zl_callable *function, zl_array *arguments) {
    zl_array *list = arguments ? fn_iterator_to_array(cx, zl_array_value(arguments), false) : zl_empty_array();
    int64_t count = run_through(cx, traversable, apply, &(application){function, list});
    zl_array_release(cx, list);
    return count;
}

//@ function spl_classes(): array
static zl_array *fn_spl_classes(zl_context *cx) {
    const zl_native_list *classes = &zl_catalog_of(cx)->symbols[ZL_SYMBOL_CLASS];
    zl_array *names = zl_array_new_map(cx, 64);
    for (uint32_t i = 0; i < classes->count; i++) {
        const zl_native_class *class = classes->entries[i].item;
        if (strcmp(class->extension, "SPL") != 0) continue;
        zl_string *name = zl_string_from_c(cx, class->name);
        zl_array_set(cx, names, name, zl_string_value(name));
    }
    return names;
}
