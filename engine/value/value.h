// The 16-byte value and the counted things it can point at.
//
// Ownership, everywhere in the engine: parameters are borrowed and results are the caller's to release, unless a
// comment says otherwise. Functions that store a value in a container take it over.
// Failure is an exception pending in the context; a function that returns a value then returns zl_undefined().
#pragma once
#include "base/common.h"

typedef struct zl_context zl_context;
typedef struct zl_array zl_array;
typedef struct zl_object zl_object;
typedef struct zl_reference zl_reference;
typedef struct zl_resource zl_resource;
typedef struct zl_class zl_class;
typedef struct zl_function zl_function;
typedef struct zl_property zl_property;
typedef struct zl_frame zl_frame;

typedef enum zl_kind : uint8_t {
    ZL_UNDEFINED, // A hole, an unset variable or a failure; scripts never see it.
    ZL_NULL,
    ZL_FALSE,
    ZL_TRUE,
    ZL_INT,
    ZL_FLOAT,
    ZL_STRING,
    ZL_ARRAY,
    ZL_OBJECT,
    ZL_RESOURCE,
    ZL_REFERENCE,
    ZL_INDIRECT, // Points at another value; only in the VM's temporaries and name tables.
} zl_kind;

enum {
    ZL_COUNTED = 0x100, // In a tag: the payload has a count. Static strings and arrays lack it.
    ZL_TAG_STRING = ZL_STRING | ZL_COUNTED,
    ZL_TAG_ARRAY = ZL_ARRAY | ZL_COUNTED,
    ZL_TAG_OBJECT = ZL_OBJECT | ZL_COUNTED,
    ZL_TAG_RESOURCE = ZL_RESOURCE | ZL_COUNTED,
    ZL_TAG_REFERENCE = ZL_REFERENCE | ZL_COUNTED,
};

// Compiled code sets this in the tag of a frame's register that has no count of its value.
#define ZL_BORROWED_MARK ((uint64_t)1 << 32)

// How every counted thing starts. Strings have no `color`.
typedef struct zl_counted {
    uint32_t refs;
    uint8_t color; // The cycle collector's; 0 between collections.
} zl_counted;

typedef struct zl_string {
    uint32_t refs; // 0 means static.
    uint32_t hash; // 0 until needed.
    size_t length;
    char bytes[]; // NUL follows the last byte, so libc can read it in place.
} zl_string;

typedef struct zl_value {
    union {
        int64_t integer;
        double real;
        zl_string *string;
        zl_array *array;
        zl_object *object;
        zl_resource *resource;
        zl_reference *reference;
        zl_counted *counted;
        struct zl_value *target;
        void *pointer;
    };
    uint64_t tag; // The kind in the low byte, and ZL_COUNTED.
} zl_value;

// A PHP reference. Its value is never itself a reference, nor undefined.
struct zl_reference {
    uint32_t refs;
    uint8_t color;
    struct zl_type_sources *sources; // The typed properties bound to it, or NULL.
    zl_value value;
};

ZL_INLINE zl_kind zl_kind_of(zl_value value) {
    return (zl_kind)value.tag;
}

ZL_INLINE bool zl_is(zl_value value, zl_kind kind) {
    return zl_kind_of(value) == kind;
}

ZL_INLINE bool zl_is_defined(zl_value value) {
    return zl_kind_of(value) != ZL_UNDEFINED;
}

ZL_INLINE bool zl_is_bool(zl_value value) {
    return (value.tag | 1) == ZL_TRUE;
}

ZL_INLINE bool zl_is_counted(zl_value value) {
    return value.tag & ZL_COUNTED;
}

ZL_INLINE zl_value zl_undefined(void) {
    return (zl_value){.tag = ZL_UNDEFINED};
}

ZL_INLINE zl_value zl_null(void) {
    return (zl_value){.tag = ZL_NULL};
}

ZL_INLINE zl_value zl_bool(bool truth) {
    return (zl_value){.tag = ZL_FALSE + (uint64_t)truth};
}

ZL_INLINE zl_value zl_int(int64_t integer) {
    return (zl_value){.integer = integer, .tag = ZL_INT};
}

ZL_INLINE zl_value zl_float(double real) {
    return (zl_value){.real = real, .tag = ZL_FLOAT};
}

// The constructors below wrap a pointer without counting it.
ZL_INLINE zl_value zl_string_value(zl_string *string) {
    return (zl_value){.string = string, .tag = string->refs ? ZL_TAG_STRING : ZL_STRING};
}

ZL_INLINE zl_value zl_array_value(zl_array *array) {
    return (zl_value){.array = array, .tag = ((zl_counted *)array)->refs ? ZL_TAG_ARRAY : ZL_ARRAY};
}

ZL_INLINE zl_value zl_object_value(zl_object *object) {
    return (zl_value){.object = object, .tag = ZL_TAG_OBJECT};
}

ZL_INLINE zl_value zl_resource_value(zl_resource *resource) {
    return (zl_value){.resource = resource, .tag = ZL_TAG_RESOURCE};
}

ZL_INLINE zl_value zl_reference_value(zl_reference *reference) {
    return (zl_value){.reference = reference, .tag = ZL_TAG_REFERENCE};
}

// Frees a value whose count has reached zero. May run destructors.
void zl_destroy(zl_context *cx, zl_value value);

ZL_INLINE zl_value zl_retain(zl_value value) {
    if (zl_is_counted(value)) value.counted->refs++;
    return value;
}

ZL_INLINE void zl_release(zl_context *cx, zl_value value) {
    if (zl_is_counted(value) && --value.counted->refs == 0) zl_destroy(cx, value);
}

// The value itself or, for a reference, what it holds. Borrowed. Array elements and properties may be references.
ZL_INLINE zl_value zl_deref(zl_value value) {
    return ZL_UNLIKELY(value.tag == ZL_TAG_REFERENCE) ? value.reference->value : value;
}

ZL_INLINE zl_value *zl_deref_slot(zl_value *slot) {
    return ZL_UNLIKELY(slot->tag == ZL_TAG_REFERENCE) ? &slot->reference->value : slot;
}

// Retains an element for another array: a reference stays one only if something else shares it.
ZL_INLINE zl_value zl_retain_element(zl_value value) {
    if (ZL_UNLIKELY(value.tag == ZL_TAG_REFERENCE) && value.reference->refs == 1) value = value.reference->value;
    return zl_retain(value);
}

// Takes `value` over. The old one goes last, since its destructor may look at the slot.
ZL_INLINE void zl_replace(zl_context *cx, zl_value *slot, zl_value value) {
    zl_value old = *slot;
    *slot = value;
    zl_release(cx, old);
}

// Takes `value` over.
zl_reference *zl_reference_new(zl_context *cx, zl_value value);
// Turns the slot into a reference unless it is one. Borrowed.
zl_reference *zl_make_reference(zl_context *cx, zl_value *slot);
// Takes `value` over and gives back a plain value.
zl_value zl_unwrap(zl_context *cx, zl_value value);
