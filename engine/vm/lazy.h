// Making objects lazy, and changing those that are. What the rest of the engine needs is in value/object.h.
#pragma once
#include "vm/call.h"

enum {
    ZL_LAZY_SKIP_ON_SERIALIZE = 8,
    ZL_LAZY_SKIP_DESTRUCTOR = 16,
    ZL_LAZY_PROXY = 32,
};

// Makes the properties that `class` has lazy, in `object` or, if that is NULL, in a new one. `callback` is the value
// that `initializer` was made of. NULL on an exception.
ZL_MUST_USE zl_object *zl_lazy_make(zl_context *cx, const zl_class *class, zl_object *object, zl_value callback,
                                    const zl_callable *initializer, uint32_t options);
// Gives the lazy properties their defaults, with no call of the initializer.
void zl_lazy_mark_initialized(zl_context *cx, zl_object *object);
// Gives one property its default, or the value if that is defined, and wakes nothing.
void zl_lazy_set_property(zl_context *cx, zl_object *object, const zl_property *property, zl_value value);
// Of an object with ZL_OBJECT_LAZY. Borrowed.
zl_value zl_lazy_callback(zl_context *cx, const zl_object *object);
// The real instance of an initialised proxy, else NULL. Borrowed.
zl_object *zl_lazy_instance(zl_context *cx, const zl_object *object);
// Follows initialised proxies as far as they go.
zl_object *zl_lazy_innermost(zl_context *cx, zl_object *object);
// Whether serialize() must leave it asleep.
bool zl_lazy_skips_serializing(zl_context *cx, const zl_object *object);
// An initialised proxy for an instance, which it takes over.
ZL_MUST_USE zl_object *zl_lazy_proxy_for(zl_context *cx, const zl_class *class, zl_object *instance);
