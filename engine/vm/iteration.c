// foreach over arrays, objects and iterators, and iterating from C.
//
// An iteration has two registers. With an integer in the second, the first is an array (and the integer the next
// position) or an Iterator (and the integer counts its steps). Otherwise the first is a reference to an array, or an
// object whose properties are walked, and the second points at a walk.
#include "vm/runtime.h"

typedef struct walk {
    zl_cursor *cursor;
    uint32_t declared; // How far an object's layout has been walked.
} walk;

// A built-in step has no arguments to bind or release, so its glue is called directly.
static zl_value call_step(zl_context *cx, zl_object *iterator, zl_magic step) {
    const zl_function *method = iterator->class->magic[step];
    if (!method->native || cx->exception || atomic_load_explicit(&cx->interrupt, memory_order_relaxed)) {
        return zl_call_method(cx, iterator, method, 0, NULL);
    }
    zl_frame *frame = zl_stack_top(cx);
    if (!zl_check_depth(cx) || !zl_ensure_stack(cx, frame, sizeof *frame)) return zl_undefined();
    *frame = (zl_frame){method, .this = zl_object_retain(iterator), ZL_FRAME_HAS_THIS | ZL_FRAME_FROM_C,
                        .caller = cx->frame};
    cx->frame = frame;
    zl_value result = method->native(cx, frame);
    cx->frame = frame->caller;
    zl_object_release(cx, iterator);
    if (ZL_UNLIKELY(cx->exception)) zl_replace(cx, &result, zl_undefined());
    return result;
}

zl_object *zl_iterator_open(zl_context *cx, zl_object *traversable) {
    zl_object *object = zl_object_retain(traversable);
    while (!object->class->magic[ZL_MAGIC_VALID]) {
        zl_value next =
            object->class->magic[ZL_MAGIC_GET_ITERATOR] ? call_step(cx, object, ZL_MAGIC_GET_ITERATOR) : zl_null();
        if (!cx->exception && (!zl_instance_of(next, ZL_CLASS(cx, Traversable)) || next.object == object)) {
            zl_throw(cx, ZL_EXCEPTION,
                     "Objects returned by %s::getIterator() must be traversable or implement interface Iterator",
                     object->class->name->bytes);
        }
        zl_object_release(cx, object);
        if (cx->exception) {
            zl_release(cx, next);
            return NULL;
        }
        object = next.object;
    }
    if (object->class->handlers->iterate) {
        zl_object *walker = object->class->handlers->iterate(cx, object);
        zl_object_release(cx, object);
        return walker;
    }
    if (!zl_is_generator(object) || zl_generator_check_iterable(cx, object, false)) return object;
    zl_object_release(cx, object);
    return NULL;
}

void zl_iterator_rewind(zl_context *cx, zl_object *iterator) {
    if (zl_is_generator(iterator)) {
        zl_generator_rewind(cx, iterator);
    } else {
        zl_release(cx, call_step(cx, iterator, ZL_MAGIC_REWIND));
    }
}

void zl_iterator_next(zl_context *cx, zl_object *iterator) {
    if (zl_is_generator(iterator)) {
        zl_generator_next(cx, iterator);
    } else {
        zl_release(cx, call_step(cx, iterator, ZL_MAGIC_NEXT));
    }
}

bool zl_iterator_valid(zl_context *cx, zl_object *iterator) {
    zl_value value, key;
    if (zl_is_generator(iterator)) return !cx->exception && zl_generator_peek(cx, iterator, &value, &key);
    value = call_step(cx, iterator, ZL_MAGIC_VALID);
    bool valid = zl_to_bool(cx, value);
    zl_release(cx, value);
    return valid;
}

zl_value zl_iterator_current(zl_context *cx, zl_object *iterator) {
    return call_step(cx, iterator, ZL_MAGIC_CURRENT);
}

zl_value zl_iterator_key(zl_context *cx, zl_object *iterator) {
    return call_step(cx, iterator, ZL_MAGIC_KEY);
}

// Gives the owned value, and the key if it is wanted. False at the end or on an exception.
ZL_INLINE bool take_current(zl_context *cx, zl_object *iterator, bool by_reference, zl_value *value, zl_value *key) {
    if (cx->exception) return false;
    if (zl_is_generator(iterator)) {
        zl_value own_key;
        if (!zl_generator_peek(cx, iterator, value, &own_key) || cx->exception) return false;
        *value = zl_retain(by_reference ? *value : zl_deref(*value));
        if (key) *key = zl_retain(own_key);
        return true;
    }
    if (!zl_iterator_valid(cx, iterator)) return false;
    *value =
        by_reference ? iterator->class->handlers->current_reference(cx, iterator) : zl_iterator_current(cx, iterator);
    if (key) *key = zl_iterator_key(cx, iterator);
    if (cx->exception) zl_release(cx, *value);
    return !cx->exception;
}

ZL_INLINE bool take_next(zl_context *cx, zl_object *iterator, bool advances, bool by_reference, zl_value *value,
                         zl_value *key) {
    const zl_object_handlers *handlers = iterator->class->handlers;
    if (handlers->step && !by_reference && !cx->exception && handlers->step(cx, iterator, advances, value, key)) {
        return zl_is_defined(*value);
    }
    if (advances) zl_iterator_next(cx, iterator);
    return take_current(cx, iterator, by_reference, value, key);
}

bool zl_iterate(zl_context *cx, zl_object *traversable,
                bool (*visit)(zl_context *cx, zl_value key, zl_value value, void *data), void *data) {
    zl_object *iterator = zl_iterator_open(cx, traversable);
    if (!iterator) return false;
    zl_iterator_rewind(cx, iterator);
    zl_value value, key;
    for (bool advances = false; take_next(cx, iterator, advances, false, &value, &key); advances = true) {
        bool more = visit(cx, key, value, data);
        zl_release(cx, key);
        zl_release(cx, value);
        if (!more || cx->exception) break;
    }
    zl_object_release(cx, iterator);
    return !cx->exception;
}

static bool may_take_references(zl_context *cx, zl_object *iterator) {
    if (zl_is_generator(iterator)) return zl_generator_check_iterable(cx, iterator, true);
    if (iterator->class->handlers->current_reference &&
        zl_function_is_builtin(iterator->class->magic[ZL_MAGIC_CURRENT]))
        return true;
    zl_throw(cx, ZL_ERROR, "An iterator cannot be used with foreach by reference");
    return false;
}

static zl_value new_walk(zl_context *cx) {
    walk *state = zl_alloc(cx, sizeof *state);
    *state = (walk){zl_cursor_open(cx)};
    return (zl_value){.pointer = state, .tag = ZL_TAG_CURSOR};
}

static void start_on_object(zl_context *cx, zl_value *registers, zl_object *object, bool by_reference) {
    const zl_class *class = object->class;
    if (class->magic[ZL_MAGIC_VALID] || class->magic[ZL_MAGIC_GET_ITERATOR]) {
        zl_object *iterator = zl_iterator_open(cx, object);
        if (!iterator) return;
        registers[0] = zl_object_value(iterator);
        if (!by_reference || may_take_references(cx, iterator)) zl_iterator_rewind(cx, iterator);
    } else if (class->handlers->properties && !by_reference) {
        registers[0] = zl_array_value(zl_visible_properties(cx, object, cx->frame->function->scope));
    } else {
        if (object->flags & (ZL_OBJECT_LAZY | ZL_OBJECT_PROXY)) object = zl_lazy_resolve(cx, object);
        if (!object) return;
        registers[0] = zl_retain(zl_object_value(object));
        registers[1] = new_walk(cx);
    }
}

void zl_end_iteration(zl_context *cx, zl_value *registers) {
    if (registers[1].tag == ZL_TAG_CURSOR) {
        zl_cursor_close(cx, ((walk *)registers[1].pointer)->cursor);
        zl_free(cx, registers[1].pointer);
    }
    registers[1] = zl_int(0);
    zl_replace(cx, &registers[0], zl_undefined());
}

static void warn_not_iterable(zl_context *cx, zl_value value) {
    zl_raise(cx, ZL_E_WARNING, "foreach() argument must be of type array|object, %s given", zl_value_name(value));
}

ZL_RUNTIME(iterate) {
    bool by_reference = ip->flags;
    zl_value subject =
        by_reference && zl_kind_a(ip) == ZL_TEMPORARY ? *zl_register(frame, ip->a) : zl_take_a(cx, frame, ip);
    zl_value state[] = {zl_array_value(zl_empty_array()), zl_int(0)};
    if (zl_is(zl_deref(subject), ZL_ARRAY)) {
        if (by_reference) zl_make_reference(cx, &subject);
        state[0] = zl_retain(subject);
        if (by_reference) state[1] = new_walk(cx);
    } else if (zl_deref(subject).tag == ZL_TAG_OBJECT) {
        subject = zl_unwrap(cx, subject);
        start_on_object(cx, state, subject.object, by_reference);
    } else if (!cx->exception) {
        warn_not_iterable(cx, subject);
    }
    zl_release(cx, subject);
    if (cx->exception) {
        zl_end_iteration(cx, state);
        return NULL;
    }
    zl_copy_values(zl_register(frame, ip->c), state, 2);
    return zl_jump(ip, ip->d);
}

static bool next_in_array(zl_value *registers, zl_value *value, zl_value *key) {
    const zl_array *array = registers[0].array;
    uint32_t position = zl_array_skip_holes(array, (uint32_t)registers[1].integer);
    if (position >= array->used) return false;
    registers[1].integer = position + 1;
    *value = zl_retain(zl_deref(array->values[position]));
    *key = zl_retain(zl_array_key_at(array, position));
    return true;
}

// The array must be unshared if references are taken.
static bool next_by_cursor(zl_context *cx, zl_cursor *cursor, zl_array *array, bool by_reference, zl_value *value,
                           zl_value *key) {
    uint32_t *next = zl_cursor_position(cx, cursor, array);
    uint32_t position = zl_array_skip_holes(array, *next);
    if (position >= array->used) return false;
    *next = position + 1;
    zl_value *element = &array->values[position];
    *value = zl_retain(by_reference ? zl_reference_value(zl_make_reference(cx, element)) : zl_deref(*element));
    *key = zl_retain(zl_array_key_at(array, position));
    return true;
}

// Undefined for a property that has no value to show.
static zl_value declared_element(zl_context *cx, zl_object *object, const zl_property *property, bool by_reference) {
    const zl_function *hook = property->hooks[ZL_HOOK_GET];
    if (hook && (!by_reference || hook->flags & ZL_FUNCTION_RETURNS_REFERENCE)) {
        zl_value value = zl_call_hook(cx, object, hook, zl_undefined());
        return by_reference ? value : zl_unwrap(cx, value);
    }
    zl_value *slot = property->slot == ZL_NO_SLOT ? NULL : &object->slots[property->slot];
    if (!hook && (!slot || !zl_is_defined(*slot))) return zl_undefined();
    if (!by_reference) return zl_retain(zl_deref(*slot));
    if (zl_property_has_hooks(property)) {
        zl_throw(cx, ZL_ERROR, "Cannot create reference to property %s::$%s", object->class->name->bytes,
                 property->name->bytes);
    } else if (property->flags & ZL_READONLY) {
        zl_throw(cx, ZL_ERROR, "Cannot acquire reference to readonly property %s::$%s", property->owner->name->bytes,
                 property->name->bytes);
    } else if (zl_prepare_property_slot(cx, slot, property, ZL_FOR_REFERENCE)) {
        return zl_retain(zl_reference_value(zl_make_reference(cx, slot)));
    }
    return zl_undefined();
}

static bool next_property(zl_context *cx, zl_object *object, walk *state, bool by_reference, zl_value *value,
                          zl_value *key) {
    const zl_class *class = object->class;
    while (state->declared < class->layout_count) {
        const zl_property *property = class->layout[state->declared++];
        if (!zl_sees_property(class, property, cx->frame->function->scope)) continue;
        *value = declared_element(cx, object, property, by_reference);
        *key = zl_string_value(property->name);
        if (zl_is_defined(*value) || cx->exception) return !cx->exception;
    }
    for (;;) {
        if (!object->dynamic ||
            !next_by_cursor(cx, state->cursor, zl_object_dynamic(cx, object), by_reference, value, key))
            return false;
        // A private property of this scope hides a dynamic one of its name.
        if (zl_look_up_property(class, key->string, cx->frame->function->scope).outcome != ZL_DECLARED) break;
        zl_release(cx, *key);
        zl_release(cx, *value);
    }
    const char *class_name, *name;
    size_t length;
    if (zl_unmangle(key->string, &class_name, &name, &length) && class_name)
        zl_replace(cx, key, zl_string_value(zl_string_new(cx, name, length)));
    return true;
}

static bool next_element(zl_context *cx, zl_value *registers, const zl_instruction *ip, zl_value *value,
                         zl_value *key) {
    if (registers[1].tag == ZL_INT) {
        if (registers[0].tag != ZL_TAG_OBJECT) return next_in_array(registers, value, key);
        return take_next(cx, registers[0].object, registers[1].integer++ > 0, ip->flags, value,
                         zl_kind_b(ip) == ZL_NONE ? NULL : key);
    }
    walk *state = registers[1].pointer;
    zl_value *subject = zl_deref_slot(&registers[0]);
    if (zl_is(*subject, ZL_ARRAY))
        return next_by_cursor(cx, state->cursor, zl_array_separate(cx, subject), true, value, key);
    if (subject->tag != ZL_TAG_OBJECT) {
        warn_not_iterable(cx, *subject);
        return false;
    }
    zl_object *object = zl_object_retain(subject->object);
    bool found = next_property(cx, object, state, ip->flags, value, key);
    zl_object_release(cx, object);
    return found;
}

ZL_RUNTIME(iterate_next) {
    zl_value value;
    zl_value key = zl_undefined();
    if (!zl_finish_jump(cx, ip) || !next_element(cx, zl_register(frame, ip->a), ip, &value, &key))
        return zl_proceed(cx, ip);
    if (ip->flags) zl_make_reference(cx, &value);
    zl_deliver(cx, frame, zl_kind_c(ip), ip->c, value, ip->flags);
    zl_deliver(cx, frame, zl_kind_b(ip), ip->b, key, false);
    return cx->exception ? NULL : zl_jump(ip, ip->d);
}
