// PHP's serialisation format, for formats that hold several values with back references between them.
// Opening one inside Serializable::serialize() or ::unserialize() joins the one that called the method.
#pragma once
#include "value/context.h"

typedef struct zl_serializer zl_serializer;

ZL_MUST_USE zl_serializer *zl_serializer_open(zl_context *cx);
// `value` may be a reference. Check cx->exception.
void zl_serialize(zl_context *cx, zl_serializer *serializer, zl_buffer *out, zl_value value);
void zl_serializer_close(zl_context *cx, zl_serializer *serializer);

typedef struct zl_unserializer zl_unserializer;

// Give it all the text that will be read.
ZL_MUST_USE zl_unserializer *zl_unserializer_open(zl_context *cx, const char *bytes, size_t length);
// Reads one value, which may be a reference, and moves the cursor past it. On failure, with or without an exception,
// gives undefined and leaves the cursor at the error.
ZL_MUST_USE zl_value zl_unserialize(zl_context *cx, zl_unserializer *unserializer, const char **cursor,
                                    const char *end);
// Calls the __wakeup() and __unserialize() methods that were put off.
void zl_unserializer_close(zl_context *cx, zl_unserializer *unserializer);

// For __unserialize(): assigns an array's elements to the properties that they name. False if `members`, which may be
// NULL, is no array, or on an exception.
bool zl_restore_members(zl_context *cx, zl_object *object, const zl_value *members);

// The name of the class that a __PHP_Incomplete_Class object stands for, or NULL. Borrowed.
zl_string *zl_incomplete_class_name(zl_object *object);

//@ state
typedef struct zl_open_codecs {
    // Those that an inner one joins, unless a magic method or an autoloader is running.
    zl_serializer *serializer;
    zl_unserializer *unserializer;
    uint32_t private_calls;
} zl_open_codecs;

// Calls a magic method, within which serialize() and unserialize() start afresh.
ZL_MUST_USE zl_value zl_call_privately(zl_context *cx, zl_object *object, const zl_function *method, uint32_t count,
                                       const zl_value *arguments);
