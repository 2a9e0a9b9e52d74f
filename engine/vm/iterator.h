// Iterating Traversable objects from C. Check cx->exception after each step.
#pragma once
#include "value/context.h"

// Follows getIterator() down to an Iterator. NULL on an exception.
ZL_MUST_USE zl_object *zl_iterator_open(zl_context *cx, zl_object *traversable);
void zl_iterator_rewind(zl_context *cx, zl_object *iterator);
bool zl_iterator_valid(zl_context *cx, zl_object *iterator);
ZL_MUST_USE zl_value zl_iterator_current(zl_context *cx, zl_object *iterator);
ZL_MUST_USE zl_value zl_iterator_key(zl_context *cx, zl_object *iterator);
void zl_iterator_next(zl_context *cx, zl_object *iterator);

// Calls `visit` with each borrowed key and value until it returns false. False on an exception.
bool zl_iterate(zl_context *cx, zl_object *traversable,
                bool (*visit)(zl_context *cx, zl_value key, zl_value value, void *data), void *data);

// How an InternalIterator walks the built-in object whose getIterator() made it. `state` is its own, zeroed at first.
typedef struct zl_iteration {
    size_t state_size;
    void (*rewind)(zl_context *cx, zl_object *subject, void *state);
    bool (*valid)(zl_context *cx, zl_object *subject, void *state);
    zl_value (*current)(zl_context *cx, zl_object *subject, void *state); // May give a reference.
    zl_value (*key)(zl_context *cx, zl_object *subject, void *state);
    void (*next)(zl_context *cx, zl_object *subject, void *state);
    void (*release)(zl_context *cx, void *state);                                   // May be NULL.
    zl_value (*current_reference)(zl_context *cx, zl_object *subject, void *state); // May be NULL.
} zl_iteration;

// Provided by ext/core.
ZL_MUST_USE zl_object *zl_internal_iterator_new(zl_context *cx, zl_object *subject, const zl_iteration *iteration);
