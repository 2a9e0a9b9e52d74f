// Cursors: positions in arrays that change under an iteration.
// A cursor has a binding to the array it last saw, and one to each copy made since, as any of them may be the one
// that its variable holds next.
#include "value/keys.h"

struct zl_cursor {
    size_t binding_count;
};

typedef struct zl_cursor_binding {
    struct zl_cursor_binding *next;
    zl_cursor *cursor;
    zl_array *array;
    uint32_t position;
} zl_cursor_binding;

static void count_cursor(zl_array *array, int change) {
    if (array->refs != 0 && array->cursors != UINT16_MAX) array->cursors = (uint16_t)(array->cursors + change);
}

static zl_cursor_binding *add_binding(zl_context *cx, zl_cursor *cursor, zl_array *array, uint32_t position) {
    zl_cursor_binding *binding = zl_alloc(cx, sizeof *binding);
    *binding = (zl_cursor_binding){cx->cursors, cursor, array, position};
    cx->cursors = binding;
    cursor->binding_count++;
    count_cursor(array, 1);
    return binding;
}

static void unbind(zl_context *cx, zl_cursor_binding **link) {
    zl_cursor_binding *binding = *link;
    *link = binding->next;
    binding->cursor->binding_count--;
    count_cursor(binding->array, -1);
    zl_free(cx, binding);
}

// Gives the binding to `kept`, if there is one.
static zl_cursor_binding *unbind_others(zl_context *cx, zl_cursor *cursor, const zl_array *kept) {
    zl_cursor_binding *found = NULL;
    size_t left = cursor->binding_count;
    for (zl_cursor_binding **link = &cx->cursors; left > 0;) {
        if ((*link)->cursor == cursor) {
            left--;
            if ((*link)->array != kept) {
                unbind(cx, link);
                continue;
            }
            found = *link;
        }
        link = &(*link)->next;
    }
    return found;
}

zl_cursor *zl_cursor_open(zl_context *cx) {
    return zl_alloc_zeroed(cx, sizeof(zl_cursor));
}

void zl_cursor_close(zl_context *cx, zl_cursor *cursor) {
    unbind_others(cx, cursor, NULL);
    zl_free(cx, cursor);
}

uint32_t *zl_cursor_position(zl_context *cx, zl_cursor *cursor, zl_array *array) {
    zl_cursor_binding *binding = unbind_others(cx, cursor, array);
    return &(binding ? binding : add_binding(cx, cursor, array, 0))->position;
}

void zl_cursors_copy(zl_context *cx, const zl_array *array, zl_array *copy) {
    for (zl_cursor_binding *binding = cx->cursors; binding; binding = binding->next) {
        if (binding->array == array) add_binding(cx, binding->cursor, copy, binding->position);
    }
}

void zl_cursors_forget(zl_context *cx, zl_array *array) {
    for (zl_cursor_binding **link = &cx->cursors; *link;) {
        if ((*link)->array == array) {
            unbind(cx, link);
        } else {
            link = &(*link)->next;
        }
    }
}

void zl_cursors_move(zl_context *cx, zl_array *from, zl_array *to, uint32_t (*translate)(void *data, uint32_t position),
                     void *data) {
    for (zl_cursor_binding *binding = cx->cursors; binding; binding = binding->next) {
        if (binding->array != from) continue;
        count_cursor(from, -1);
        count_cursor(to, 1);
        binding->array = to;
        binding->position = translate(data, binding->position);
    }
}

static uint32_t elements_before(void *data, uint32_t position) {
    const zl_array *array = data;
    uint32_t count = 0;
    for (uint32_t i = 0; i < position && i < array->used; i++)
        count += zl_is_defined(array->values[i]);
    return count;
}

void zl_cursors_compact(zl_context *cx, zl_array *array) {
    zl_cursors_move(cx, array, array, elements_before, array);
}

void zl_cursors_shift(zl_context *cx, zl_array *array, uint32_t removed_at_front) {
    for (zl_cursor_binding *binding = cx->cursors; binding; binding = binding->next) {
        if (binding->array != array) continue;
        binding->position -= binding->position ? removed_at_front : 0;
        if (binding->position > array->used) binding->position = array->used;
    }
}
