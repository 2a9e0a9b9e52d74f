// What SPL's classes share.
#pragma once
#include "ext/standard/serialize.h"
#include "vm/builtin.h"

#define ZL_SPL_THROW(cx, class, ...) zl_throw_class(cx, ZL_CLASS(cx, class), 0, __VA_ARGS__)

static inline bool zl_is_overridden(const zl_object *object, zl_magic method) {
    return !zl_function_is_builtin(object->class->magic[method]);
}

static inline bool zl_overrides_iteration(const zl_object *iterator) {
    for (zl_magic method = ZL_MAGIC_REWIND; method <= ZL_MAGIC_NEXT; method++) {
        if (zl_is_overridden(iterator, method)) return true;
    }
    return false;
}

// The object's method with this lower-case name if a script wrote it, else NULL.
static inline const zl_function *zl_find_override(const zl_object *object, zl_string *key) {
    const zl_function *method = zl_table_find(&object->class->methods, key);
    return method && !zl_function_is_builtin(method) ? method : NULL;
}

// Calls the method with this lower-case name, with no argument; does nothing while an exception is pending.
ZL_MUST_USE zl_value zl_spl_call(zl_context *cx, zl_object *object, zl_string *key);
// Takes a call's result over. False for undefined.
bool zl_spl_truth(zl_context *cx, zl_value result);
// Drops the pending exception, if there is one and it is not an exit.
void zl_spl_ignore_exception(zl_context *cx);

static inline zl_value zl_or_null(zl_value value) {
    return zl_is_defined(value) ? zl_retain(zl_deref(value)) : zl_null();
}

static inline void zl_visit_object(zl_visitor *visitor, zl_object *object) {
    if (object) zl_visit(visitor, zl_object_value(object));
}

// Takes `object` (may be NULL) over, and releases the old one last.
static inline void zl_replace_object(zl_context *cx, zl_object **place, zl_object *object) {
    zl_object *old = *place;
    *place = object;
    zl_object_release(cx, old);
}

// The object's properties, as an array that may be added to.
ZL_MUST_USE zl_array *zl_spl_members(zl_context *cx, zl_object *object);
// Sets properties from such an array.
void zl_spl_load_members(zl_context *cx, zl_object *object, const zl_array *members);
// Takes `value` over and adds it, for __debugInfo(), as a private property of a class.
void zl_spl_add_private(zl_context *cx, zl_array *members, const char *class, const char *name, zl_value value);
// The element of __unserialize()'s argument, if it is of that kind; else undefined. Borrowed.
zl_value zl_spl_part(const zl_array *data, int64_t index, zl_kind kind);
void zl_spl_throw_incomplete(zl_context *cx);
// The class that argument `number` names, if it extends `base`; else NULL and a TypeError.
const zl_class *zl_spl_subclass(zl_context *cx, zl_string *name, const zl_class *base, uint32_t number);

// Writes "m:" and the object's properties.
void zl_spl_serialize_members(zl_context *cx, zl_serializer *serializer, zl_buffer *out, zl_object *object);

// Reads what a Serializable::serialize() method wrote.
typedef struct zl_spl_reader {
    zl_unserializer *unserializer;
    const zl_string *text;
    const char *at;
} zl_spl_reader;

zl_spl_reader zl_spl_reader_open(zl_context *cx, const zl_string *text);
// Moves past the literal text as far as it matches.
bool zl_spl_reader_skip(zl_spl_reader *reader, const char *literal);
// Never a reference. Undefined on failure, or if it is not of one of the ZL_TYPE_* `kinds`.
ZL_MUST_USE zl_value zl_spl_reader_take(zl_context *cx, zl_spl_reader *reader, uint32_t kinds);
// Reads "m:" and the object's properties.
bool zl_spl_reader_members(zl_context *cx, zl_spl_reader *reader, zl_object *object);
// Throws unless it `succeeded`.
void zl_spl_reader_close(zl_context *cx, zl_spl_reader *reader, bool succeeded);
