// An array's internal pointer: current(), key(), next() and their kin.
#include "ext/standard/arrays.h"

typedef enum movement { STAY, TO_FIRST, TO_LAST, FORWARD, BACK } movement;

//@ state
typedef struct pointer_state {
    zl_array *positions; // An object's pointer, by its handle.
} pointer_state;

ZL_INLINE uint32_t moved(const zl_array *array, uint32_t pointer, movement how) {
    uint32_t position = zl_array_skip_holes(array, how == TO_FIRST ? 0 : pointer);
    if (how != TO_LAST && position >= array->used) return array->used;
    if (how == FORWARD) return zl_array_skip_holes(array, position + 1);
    if (how == TO_LAST || how == BACK) position = zl_array_previous(array, how == BACK ? position : array->used);
    return position == ZL_NO_POSITION ? array->used : position;
}

ZL_INLINE zl_value item_at(const zl_array *array, uint32_t position, bool gives_key) {
    if (position >= array->used) return gives_key ? zl_null() : zl_bool(false);
    return zl_retain(gives_key ? zl_array_key_at(array, position) : zl_deref(array->values[position]));
}

static ZL_COLD zl_value move_in_object(zl_context *cx, zl_object *object, movement how, bool gives_key) {
    zl_object_retain(object);
    zl_complain(cx, ZL_E_DEPRECATED, "Calling %s() on an object is deprecated", cx->frame->function->name->bytes);
    zl_array *properties = zl_object_properties(cx, object, ZL_PURPOSE_VARIABLES);
    pointer_state *state = ZL_STATE(cx, pointer_state);
    if (!state->positions) state->positions = zl_array_new(cx, 0);
    zl_value *pointer = zl_array_slot(cx, state->positions, zl_int(object->handle));
    bool is_known = object->flags & ZL_OBJECT_HAS_POINTER;
    uint32_t position = moved(properties, is_known ? (uint32_t)pointer->integer : 0, how);
    // Properties that are not initialised yet lie behind a pointer that has reached the end.
    *pointer = zl_int(position < properties->used ? position : ZL_NO_POSITION);
    object->flags |= ZL_OBJECT_HAS_POINTER;
    zl_value item = item_at(properties, (uint32_t)pointer->integer, gives_key);
    zl_array_release(cx, properties);
    zl_object_release(cx, object);
    return item;
}

ZL_INLINE zl_value move(zl_context *cx, zl_reference *variable, movement how) {
    if (zl_is(variable->value, ZL_OBJECT)) return move_in_object(cx, variable->value.object, how, false);
    const zl_array *array = variable->value.array;
    uint32_t position = moved(array, array->pointer, how);
    // A shared array is copied only if the pointer really moves.
    if (position != array->pointer) zl_array_separate(cx, &variable->value)->pointer = position;
    return item_at(variable->value.array, position, false);
}

ZL_INLINE zl_value look(zl_context *cx, zl_value subject, bool gives_key) {
    if (zl_is(subject, ZL_OBJECT)) return move_in_object(cx, subject.object, STAY, gives_key);
    return item_at(subject.array, zl_array_skip_holes(subject.array, subject.array->pointer), gives_key);
}

//@ function end(object|array &$array): mixed
static zl_value fn_end(zl_context *cx, zl_reference *variable) {
    return move(cx, variable, TO_LAST);
}

//@ function prev(object|array &$array): mixed
static zl_value fn_prev(zl_context *cx, zl_reference *variable) {
    return move(cx, variable, BACK);
}

//@ function next(object|array &$array): mixed
static zl_value fn_next(zl_context *cx, zl_reference *variable) {
    return move(cx, variable, FORWARD);
}

//@ function reset(object|array &$array): mixed
static zl_value fn_reset(zl_context *cx, zl_reference *variable) {
    return move(cx, variable, TO_FIRST);
}

//@ function current(object|array $array): mixed
//@ function pos(object|array $array): mixed
static zl_value fn_current(zl_context *cx, zl_value subject) {
    return look(cx, subject, false);
}

//@ function key(object|array $array): string|int|null
static zl_value fn_key(zl_context *cx, zl_value subject) {
    return look(cx, subject, true);
}
