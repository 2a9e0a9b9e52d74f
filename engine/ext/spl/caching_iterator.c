// CachingIterator, which stays one element ahead, and its recursive form.
#include "ext/spl/outer_iterator.h"
#include "ext/standard/arrays.h"

//@ class CachingIterator extends IteratorIterator implements ArrayAccess, Countable, Stringable
//@ class RecursiveCachingIterator extends CachingIterator implements RecursiveIterator

//@ constants CachingIterator
enum {
    CALL_TOSTRING = 1,
    CATCH_GET_CHILD = 16,
    TOSTRING_USE_KEY = 2,
    TOSTRING_USE_CURRENT = 4,
    TOSTRING_USE_INNER = 8,
    FULL_CACHE = 256,
};

enum {
    STRING_FLAGS = CALL_TOSTRING | TOSTRING_USE_KEY | TOSTRING_USE_CURRENT | TOSTRING_USE_INNER,
    PUBLIC_FLAGS = 0xFFFF
};

static bool check_flags(zl_context *cx, int64_t flags, uint32_t number) {
    if (__builtin_popcount(flags & STRING_FLAGS) <= 1) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number,
                      "must contain only one of CachingIterator::CALL_TOSTRING, "
                      "CachingIterator::TOSTRING_USE_KEY, CachingIterator::TOSTRING_USE_CURRENT, or "
                      "CachingIterator::TOSTRING_USE_INNER");
    return false;
}

//@ function CachingIterator::__construct(Iterator $iterator, int $flags = CachingIterator::CALL_TOSTRING)
static void construct(zl_context *cx, zl_object *self, zl_object *inner, int64_t flags) {
    zl_outer *outer = check_flags(cx, flags, 2) ? zl_outer_construct(cx, self, inner) : NULL;
    if (!outer) return;
    outer->flags = flags & PUBLIC_FLAGS;
    outer->possession = zl_array_value(zl_empty_array());
}

//@ function RecursiveCachingIterator::__construct(Iterator $iterator,
//@     int $flags = RecursiveCachingIterator::CALL_TOSTRING)
static void construct_recursive(zl_context *cx, zl_object *self, zl_object *inner, int64_t flags) {
    if (zl_class_is(inner->class, ZL_CLASS(cx, RecursiveIterator))) {
        construct(cx, self, inner, flags);
    } else {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type RecursiveIterator, %s given",
                          inner->class->name->bytes);
    }
}

static void cache_children(zl_context *cx, zl_outer *outer) {
    if (zl_spl_truth(cx, zl_spl_call(cx, outer->inner, ZL_STR("haschildren")))) {
        zl_value arguments[] = {zl_spl_call(cx, outer->inner, ZL_STR("getchildren")), zl_int(outer->flags)};
        zl_object *children = cx->exception ? NULL : zl_construct(cx, outer->constructed_as, 2, arguments, NULL);
        if (children) zl_replace(cx, &outer->children, zl_object_value(children));
        zl_release(cx, arguments[0]);
    }
    if (outer->flags & CATCH_GET_CHILD) zl_spl_ignore_exception(cx);
}

// Conversions can run PHP code, which could release what is being converted.
static zl_string *text_of(zl_context *cx, zl_value value) {
    value = zl_or_null(value);
    zl_string *text = zl_to_string(cx, value);
    zl_release(cx, value);
    return text;
}

static void store(zl_context *cx, zl_outer *outer, zl_value offset, zl_value value) {
    zl_retain(offset);
    zl_retain(value);
    zl_value cache = outer->possession;
    outer->possession = zl_array_value(zl_empty_array());
    zl_array_set_offset(cx, zl_array_separate(cx, &cache), offset, value);
    zl_replace(cx, &outer->possession, cache);
    zl_release(cx, offset);
}

//@ function CachingIterator::next(): ~void
static void next(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (!outer || !(outer->has_cached = zl_outer_fetch(cx, outer, true))) return;
    if (outer->flags & FULL_CACHE && zl_is_defined(outer->current)) store(cx, outer, outer->key, outer->current);
    if (outer->constructed_as == ZL_CLASS(cx, RecursiveCachingIterator)) cache_children(cx, outer);
    if (outer->flags & (TOSTRING_USE_INNER | CALL_TOSTRING) && !cx->exception) {
        zl_value source = outer->flags & TOSTRING_USE_INNER ? zl_object_value(outer->inner) : outer->current;
        zl_replace(cx, &outer->text, zl_string_value(text_of(cx, source)));
    }
    zl_outer_advance(cx, outer);
}

//@ function CachingIterator::rewind(): ~void
static void rewind_caching(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (!outer) return;
    zl_outer_rewind(cx, outer);
    zl_replace(cx, &outer->possession, zl_array_value(zl_empty_array()));
    next(cx, self);
}

//@ function CachingIterator::valid(): ~bool
static bool valid(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer && outer->has_cached;
}

//@ function CachingIterator::hasNext(): ~bool
static bool has_next(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    return outer && zl_outer_inner_is_valid(cx, outer);
}

//@ function CachingIterator::__toString(): string
static zl_string *to_string(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    if (outer && !(outer->flags & STRING_FLAGS)) {
        ZL_SPL_THROW(cx, BadMethodCallException, "%s does not fetch string value (see CachingIterator::__construct)",
                     self->class->name->bytes);
    }
    if (cx->exception) return NULL;
    return text_of(cx, outer->flags & TOSTRING_USE_KEY       ? outer->key
                       : outer->flags & TOSTRING_USE_CURRENT ? outer->current
                                                             : outer->text);
}

//@ function CachingIterator::getFlags(): ~int
static int64_t get_flags(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer ? outer->flags : 0;
}

//@ function CachingIterator::setFlags(int $flags): ~void
static void set_flags(zl_context *cx, zl_object *self, int64_t flags) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (!outer || !check_flags(cx, flags, 1)) return;
    int64_t dropped = outer->flags & ~flags;
    if (dropped & (CALL_TOSTRING | TOSTRING_USE_INNER)) {
        ZL_SPL_THROW(cx, InvalidArgumentException, "Unsetting flag %s is not possible",
                     dropped & CALL_TOSTRING ? "CALL_TO_STRING" : "TOSTRING_USE_INNER");
        return;
    }
    if (flags & ~outer->flags & FULL_CACHE) zl_replace(cx, &outer->possession, zl_array_value(zl_empty_array()));
    outer->flags = flags & PUBLIC_FLAGS;
}

static zl_outer *with_full_cache(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (!outer || outer->flags & FULL_CACHE) return outer;
    ZL_SPL_THROW(cx, BadMethodCallException, "%s does not use a full cache (see CachingIterator::__construct)",
                 self->class->name->bytes);
    return NULL;
}

//@ function CachingIterator::offsetGet(#[HiddenType] string $key): ~mixed
static zl_value offset_get(zl_context *cx, zl_object *self, zl_string *key) {
    const zl_outer *outer = with_full_cache(cx, self);
    const zl_value *element = outer ? zl_array_find_key(outer->possession.array, zl_key_of(key)) : NULL;
    if (outer && !element) zl_warn_undefined_key(cx, zl_string_value(key));
    return element ? zl_or_null(*element) : zl_null();
}

//@ function CachingIterator::offsetSet(#[HiddenType] string $key, mixed $value): ~void
static void offset_set(zl_context *cx, zl_object *self, zl_string *key, zl_value value) {
    zl_outer *outer = with_full_cache(cx, self);
    if (outer) store(cx, outer, zl_string_value(key), value);
}

//@ function CachingIterator::offsetUnset(#[HiddenType] string $key): ~void
static void offset_unset(zl_context *cx, zl_object *self, zl_string *key) {
    zl_outer *outer = with_full_cache(cx, self);
    if (outer) zl_array_remove(cx, zl_array_separate(cx, &outer->possession), zl_key_of(key));
}

//@ function CachingIterator::offsetExists(#[HiddenType] string $key): ~bool
static bool offset_exists(zl_context *cx, zl_object *self, zl_string *key) {
    const zl_outer *outer = with_full_cache(cx, self);
    const zl_value *element = outer ? zl_array_find_key(outer->possession.array, zl_key_of(key)) : NULL;
    return element && !zl_is(*element, ZL_NULL);
}

//@ function CachingIterator::getCache(): ~array
static zl_array *get_cache(zl_context *cx, zl_object *self) {
    const zl_outer *outer = with_full_cache(cx, self);
    return outer ? zl_retain(outer->possession).array : NULL;
}

//@ function CachingIterator::count(): ~int
static int64_t count_elements(zl_context *cx, zl_object *self) {
    const zl_outer *outer = with_full_cache(cx, self);
    return outer ? outer->possession.array->count : 0;
}

//@ function RecursiveCachingIterator::hasChildren(): ~bool
static bool has_children(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer && zl_is_defined(outer->children);
}

//@ function RecursiveCachingIterator::getChildren(): ~?RecursiveCachingIterator
static zl_object *get_children(zl_context *cx, zl_object *self) {
    return has_children(cx, self) ? zl_retain(ZL_DATA(zl_outer, self)->children).object : NULL;
}
