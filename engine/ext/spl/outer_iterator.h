// The data of IteratorIterator and all that extend it.
#pragma once
#include "ext/spl/spl.h"

typedef struct zl_outer {
    zl_object *inner;    // As the script gave it.
    zl_object *iterator; // What walks it.
    zl_value current;    // Undefined when there is none.
    zl_value key;
    int64_t position;
    const zl_class *constructed_as; // The built-in class whose constructor has run, or NULL.
    int64_t flags;
    union {
        struct {
            int64_t offset;
            int64_t count;
        } limit;
        struct {
            int64_t mode;
            int64_t preg_flags;
        } regex;
        bool has_cached; // CachingIterator is valid.
    };
    zl_value possession; // The cache, the pattern, or the ArrayIterator of an AppendIterator.
    zl_value text;       // A CachingIterator's current string and children.
    zl_value children;
    zl_callable callback;
} zl_outer;

// NULL, with an exception, if no constructor has run.
zl_outer *zl_outer_of(zl_context *cx, zl_object *self);
// `inner` may be NULL. NULL on an exception.
zl_outer *zl_outer_construct(zl_context *cx, zl_object *self, zl_object *inner);
void zl_outer_set_inner(zl_context *cx, zl_outer *outer, zl_object *inner);

// These do nothing while an exception is pending, but forget the current element.
void zl_outer_forget(zl_context *cx, zl_outer *outer);
void zl_outer_rewind(zl_context *cx, zl_outer *outer);
bool zl_outer_inner_is_valid(zl_context *cx, zl_outer *outer);
// Takes the inner iterator's element; with `checks`, only if it has one.
bool zl_outer_fetch(zl_context *cx, zl_outer *outer, bool checks);
// Moves the inner iterator on, and keeps the current element.
void zl_outer_advance(zl_context *cx, zl_outer *outer);

// Asks an aggregate for its iterator, as an instance of `class`. NULL on an exception.
ZL_MUST_USE zl_object *zl_iterator_of_aggregate(zl_context *cx, zl_object *aggregate, const zl_class *class);
