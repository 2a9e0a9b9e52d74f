// Objects, and the handlers through which built-in classes change how theirs behave.
#pragma once
#include "value/array.h"
#include "value/class.h"

enum {
    ZL_OBJECT_DESTRUCTED = 1 << 0, // Its destructor has run, or must not.
    ZL_OBJECT_RELEASED = 1 << 1,   // Its contents are gone.
    ZL_OBJECT_WEAKLY_HELD = 1 << 2,
    ZL_OBJECT_LAZY = 1 << 3,  // A ghost or proxy that is not initialised yet.
    ZL_OBJECT_PROXY = 1 << 4, // A lazy proxy, initialised or not.
    ZL_OBJECT_CLONING = 1 << 5,
    ZL_OBJECT_HAS_POINTER = 1 << 15, // current() or its kin has been used on it.
};

// Bits of `visiting`: each kind of recursive walk has its own, since one can start inside another.
enum {
    ZL_VISIT_DUMP = 1,
    ZL_VISIT_EXPORT = 2,
    ZL_VISIT_JSON = 4,
    ZL_VISIT_COMPARE = 8,
    ZL_VISIT_OTHER = 16,
    ZL_VISIT_MAGIC = 128
};

struct zl_object {
    uint32_t refs;
    uint8_t color;
    uint8_t visiting;
    uint16_t flags;
    uint32_t handle;
    uint32_t class_id;
    const zl_class *class;
    zl_array *dynamic; // Undeclared properties, by string keys only; NULL until needed. May be shared.
    zl_value slots[];
};

// A built-in class's own struct lies before the object. Its subclasses have the same one.
#define ZL_DATA(type, object) ((type *)((char *)(object) - zl_round_up(sizeof(type), 16)))

typedef enum zl_access : uint8_t {
    ZL_ACCESS_READ,
    ZL_ACCESS_QUIET, // Under isset or `??`.
    ZL_ACCESS_WRITE, // On the way to a nested write or a reference.
    ZL_ACCESS_READ_WRITE,
    ZL_ACCESS_UNSET,
} zl_access;

typedef enum zl_presence : uint8_t { ZL_PRESENCE_SET, ZL_PRESENCE_NOT_EMPTY, ZL_PRESENCE_EXISTS } zl_presence;

typedef enum zl_purpose : uint8_t {
    ZL_PURPOSE_DEBUG, // var_dump and print_r
    ZL_PURPOSE_CAST,
    ZL_PURPOSE_SERIALIZE,
    ZL_PURPOSE_EXPORT,
    ZL_PURPOSE_JSON,
    ZL_PURPOSE_VARIABLES, // get_object_vars, foreach and the array functions
} zl_purpose;

typedef enum zl_operator : uint8_t {
    ZL_ADD,
    ZL_SUBTRACT,
    ZL_MULTIPLY,
    ZL_DIVIDE,
    ZL_MODULO,
    ZL_POWER,
    ZL_SHIFT_LEFT,
    ZL_SHIFT_RIGHT,
    ZL_BIT_AND,
    ZL_BIT_OR,
    ZL_BIT_XOR,
    ZL_CONCAT,
} zl_operator;

// Shows the collector each counted value that an object owns.
typedef struct zl_visitor zl_visitor;
void zl_visit(zl_visitor *visitor, zl_value value);
// For a value that is held only for as long as `key` lives.
void zl_visit_entry(zl_visitor *visitor, zl_object *key, zl_value value);

// A NULL entry means the standard behaviour. A handler can fall back on the zl_standard_* functions of vm/member.h.
struct zl_object_handlers {
    size_t data_size;  // Of the ZL_DATA struct, which starts zeroed.
    bool goes_quietly; // `destruct` and `release` only release values, or call zl_reveal_frames() themselves.
    void (*initialize)(zl_context *cx, zl_object *object);
    // Runs where __destruct would, and may run PHP code.
    void (*destruct)(zl_context *cx, zl_object *object);
    // Releases what the data owns. Not called when a request ends: a library's resource needs a zl_cleanup.
    void (*release)(zl_context *cx, zl_object *object);
    void (*clone)(zl_context *cx, zl_object *copy, zl_object *original);
    // Must visit nothing that the object does not own a count of.
    void (*traverse)(zl_visitor *visitor, zl_object *object);
    // Throws when scripts may not use `new` on the class.
    void (*refuse_new)(zl_context *cx, const zl_class *class);

    // For an access that writes, the result may be a reference, which is then written through.
    zl_value (*read_property)(zl_context *cx, zl_object *object, zl_string *name, zl_access access);
    void (*write_property)(zl_context *cx, zl_object *object, zl_string *name, zl_value value);
    bool (*has_property)(zl_context *cx, zl_object *object, zl_string *name, zl_presence presence);
    void (*unset_property)(zl_context *cx, zl_object *object, zl_string *name);
    // Which names the four above treat specially; all names if this is NULL and one of them is set.
    bool (*handles_property)(zl_context *cx, zl_object *object, zl_string *name);
    // With mangled names as keys. NULL gives the standard table.
    zl_array *(*properties)(zl_context *cx, zl_object *object, zl_purpose purpose);

    // An undefined offset is `[]`.
    zl_value (*read_dimension)(zl_context *cx, zl_object *object, zl_value offset, zl_access access);
    void (*write_dimension)(zl_context *cx, zl_object *object, zl_value offset, zl_value value);
    bool (*has_dimension)(zl_context *cx, zl_object *object, zl_value offset, zl_presence presence);
    void (*unset_dimension)(zl_context *cx, zl_object *object, zl_value offset);
    // What foreach walks in place of an Iterator, which may be the object itself. NULL on an exception.
    zl_object *(*iterate)(zl_context *cx, zl_object *object);
    // A shortcut for an Iterator's next() (if `advances`), valid(), current() and key() (unless NULL), which gives an
    // undefined value at the end. False declines.
    bool (*step)(zl_context *cx, zl_object *iterator, bool advances, zl_value *value, zl_value *key);
    // Lets foreach take an Iterator's elements by reference. Gives a reference.
    zl_value (*current_reference)(zl_context *cx, zl_object *iterator);

    // One side is an object of this class. 1 also stands for "not comparable".
    int (*compare)(zl_context *cx, zl_value left, zl_value right);
    // To ZL_TRUE (for bool), ZL_INT, ZL_FLOAT, ZL_STRING, or ZL_NULL (for either number). Undefined declines.
    zl_value (*cast)(zl_context *cx, zl_object *object, zl_kind kind);
    // Undefined, with no exception, declines.
    zl_value (*operate)(zl_context *cx, zl_operator operation, zl_value left, zl_value right);
    // For a method that the class lacks: the object to look in instead (borrowed), or NULL.
    zl_object *(*method_delegate)(zl_context *cx, zl_object *object);
};

extern const zl_object_handlers zl_standard_handlers;

// With default properties and no constructor call. NULL, with an exception, for a class that cannot have instances
// or whose defaults fail to evaluate.
ZL_MUST_USE zl_object *zl_object_new(zl_context *cx, const zl_class *class);
// The same with no check, for the engine's own objects; `defaults` fills the slots.
ZL_MUST_USE zl_object *zl_object_allocate(zl_context *cx, const zl_class *class, const zl_value *defaults);
// The table of undeclared properties, made and unshared for writing.
zl_array *zl_object_dynamic(zl_context *cx, zl_object *object);

ZL_INLINE zl_object *zl_object_retain(zl_object *object) {
    object->refs++;
    return object;
}

// NULL is allowed.
ZL_INLINE void zl_object_release(zl_context *cx, zl_object *object) {
    if (object) zl_release(cx, zl_object_value(object));
}

ZL_INLINE bool zl_instance_of(zl_value value, const zl_class *class) {
    return value.tag == ZL_TAG_OBJECT && zl_class_is(value.object->class, class);
}

// The live object with this handle, or NULL. Handles run from 1 to below cx->objects.used.
zl_object *zl_object_by_handle(zl_context *cx, uint32_t handle);
// Runs its destructor unless that has been done.
void zl_object_destruct(zl_context *cx, zl_object *object);
void zl_object_release_contents(zl_context *cx, zl_object *object);
// After a fatal error: no object that exists now will have its destructor called.
void zl_objects_mark_destructed(zl_context *cx);

// Frees unreachable cycles; returns how many objects, arrays and references went.
size_t zl_collect_cycles(zl_context *cx);

// Provided by later layers.

void zl_call_destructor(zl_context *cx, zl_object *object);
// For the collector, which must not be held up by a destructor that suspends a fiber.
void zl_destruct_garbage(zl_context *cx, const zl_value *objects, size_t count);
// This request's values for the slots of a class with ZL_CLASS_LAZY_INITIALIZERS; NULL on an exception.
const zl_value *zl_class_defaults(zl_context *cx, const zl_class *class);
// An object with ZL_OBJECT_WEAKLY_HELD is going.
void zl_weak_forget(zl_context *cx, zl_object *object);
// For objects with ZL_OBJECT_LAZY or ZL_OBJECT_PROXY.
void zl_lazy_forget(zl_context *cx, zl_object *object);
void zl_lazy_traverse(zl_context *cx, zl_visitor *visitor, zl_object *object);
// Initialises it if need be and gives the object that holds its state (borrowed); NULL on an exception.
zl_object *zl_lazy_resolve(zl_context *cx, zl_object *object);
// What the object shows for a purpose: through its handler, __debugInfo or get hooks, else its initialised
// properties. Keys are mangled names, all strings unless a handler says otherwise. Never NULL.
ZL_MUST_USE zl_array *zl_object_properties(zl_context *cx, zl_object *object, zl_purpose purpose);
// Calls __toString; NULL on an exception.
ZL_MUST_USE zl_string *zl_call_to_string(zl_context *cx, zl_object *object);
