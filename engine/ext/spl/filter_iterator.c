// Iterators that leave out some of another's elements.
#include "ext/pcre/pcre.h"
#include "ext/spl/outer_iterator.h"

//@ abstract class FilterIterator extends IteratorIterator
//@ abstract function FilterIterator::accept(): ~bool

//@ abstract class RecursiveFilterIterator extends FilterIterator implements RecursiveIterator
//@ class ParentIterator extends RecursiveFilterIterator

//@ function FilterIterator::__construct(Iterator $iterator)
//@ function RecursiveFilterIterator::__construct(RecursiveIterator $iterator)
//@ function ParentIterator::__construct(RecursiveIterator $iterator)
static void construct(zl_context *cx, zl_object *self, zl_object *inner) {
    zl_outer_construct(cx, self, inner);
}

static void fetch_accepted(zl_context *cx, zl_object *self, zl_outer *outer) {
    while (zl_outer_fetch(cx, outer, true)) {
        if (zl_spl_truth(cx, zl_spl_call(cx, self, ZL_STR("accept"))) || cx->exception) return;
        zl_outer_advance(cx, outer);
    }
}

//@ function FilterIterator::rewind(): ~void
static void rewind_filter(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (!outer) return;
    zl_outer_rewind(cx, outer);
    fetch_accepted(cx, self, outer);
}

//@ function FilterIterator::next(): ~void
static void next(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (!outer) return;
    zl_outer_forget(cx, outer);
    zl_outer_advance(cx, outer);
    fetch_accepted(cx, self, outer);
}

//@ class CallbackFilterIterator extends FilterIterator
//@ class RecursiveCallbackFilterIterator extends CallbackFilterIterator implements RecursiveIterator

//@ function CallbackFilterIterator::__construct(Iterator $iterator, callable $callback)
//@ function RecursiveCallbackFilterIterator::__construct(RecursiveIterator $iterator, callable $callback)
static void construct_with_callback(zl_context *cx, zl_object *self, zl_object *inner, zl_callable *callback) {
    zl_outer *outer = zl_outer_construct(cx, self, inner);
    if (outer) outer->callback = zl_callable_retain(callback);
}

//@ function CallbackFilterIterator::accept(): ~bool
static bool accept_by_callback(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    if (!outer || !zl_is_defined(outer->current) || !zl_is_defined(outer->key)) return false;
    return zl_spl_truth(
        cx, zl_call(cx, &outer->callback, 3, (zl_value[]){outer->current, outer->key, zl_object_value(outer->inner)}));
}

//@ class RegexIterator extends FilterIterator
//@ public ?string RegexIterator::$replacement = null

//@ constants RegexIterator strip(REGEX_)
enum {
    REGEX_USE_KEY = 1,
    REGEX_INVERT_MATCH = 2,
    REGEX_MATCH = 0,
    REGEX_GET_MATCH = 1,
    REGEX_ALL_MATCHES = 2,
    REGEX_SPLIT = 3,
    REGEX_REPLACE = 4,
};

//@ class RecursiveRegexIterator extends RegexIterator implements RecursiveIterator

static bool check_mode(zl_context *cx, int64_t mode, uint32_t number) {
    if (mode >= REGEX_MATCH && mode <= REGEX_REPLACE) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number,
                      "must be RegexIterator::MATCH, RegexIterator::GET_MATCH, "
                      "RegexIterator::ALL_MATCHES, RegexIterator::SPLIT, or RegexIterator::REPLACE");
    return false;
}

//@ function RegexIterator::__construct(Iterator $iterator, string $pattern, int $mode = RegexIterator::MATCH,
//@     int $flags = 0, int $pregFlags = 0)
//@ function RecursiveRegexIterator::__construct(RecursiveIterator $iterator, string $pattern,
//@     int $mode = RecursiveRegexIterator::MATCH, int $flags = 0, int $pregFlags = 0)
static void construct_with_regex(zl_context *cx, zl_object *self, zl_object *inner, zl_string *pattern, int64_t mode,
                                 int64_t flags, int64_t preg_flags) {
    if (!check_mode(cx, mode, 3)) return;
    const zl_class *before = zl_warnings_throw(cx, ZL_CLASS(cx, InvalidArgumentException));
    bool is_valid = zl_regex_is_valid(cx, pattern);
    zl_warnings_throw(cx, before);
    zl_outer *outer = is_valid ? zl_outer_construct(cx, self, inner) : NULL;
    if (!outer) return;
    outer->possession = zl_retain(zl_string_value(pattern));
    outer->flags = flags;
    outer->regex.mode = mode;
    outer->regex.preg_flags = preg_flags;
}

static bool replace_in(zl_context *cx, zl_object *self, zl_outer *outer, zl_string *subject) {
    zl_value given = zl_deref(self->slots[0]);
    zl_string *replacement = zl_is(given, ZL_STRING) ? zl_retain(given).string : zl_empty_string();
    int64_t count = 0;
    zl_string *result = zl_regex_replace(cx, outer->possession.string, replacement, subject, -1, &count);
    zl_string_release(cx, replacement);
    if (result) zl_replace(cx, outer->flags & REGEX_USE_KEY ? &outer->key : &outer->current, zl_string_value(result));
    return count > 0;
}

static bool apply_regex(zl_context *cx, zl_object *self, zl_outer *outer, zl_string *subject) {
    int64_t mode = outer->regex.mode;
    zl_string *pattern = outer->possession.string;
    if (mode == REGEX_MATCH) return zl_regex_match(cx, pattern, subject, NULL, 0, 0, false) > 0;
    if (mode == REGEX_REPLACE) return replace_in(cx, self, outer, subject);
    zl_array *parts = NULL;
    bool matches;
    if (mode == REGEX_SPLIT) {
        parts = zl_regex_split(cx, pattern, subject, -1, outer->regex.preg_flags);
        matches = parts && parts->count > 1;
    } else {
        matches =
            zl_regex_match(cx, pattern, subject, &parts, outer->regex.preg_flags, 0, mode == REGEX_ALL_MATCHES) > 0;
    }
    if (parts) zl_replace(cx, &outer->current, zl_array_value(parts));
    return matches;
}

//@ function RegexIterator::accept(): ~bool
static bool accept_by_regex(zl_context *cx, zl_object *self) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (!outer || !zl_is_defined(outer->current)) return false;
    if (!(outer->flags & REGEX_USE_KEY) && zl_is(outer->current, ZL_ARRAY)) return false;
    zl_value source = zl_or_null(outer->flags & REGEX_USE_KEY ? outer->key : outer->current);
    zl_string *subject = zl_to_string(cx, source);
    zl_release(cx, source);
    bool matches = !cx->exception && apply_regex(cx, self, outer, subject);
    zl_string_release(cx, subject);
    return outer->flags & REGEX_INVERT_MATCH ? !matches : matches;
}

//@ function RecursiveRegexIterator::accept(): ~bool
static bool accept_recursively(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer && (zl_is(outer->current, ZL_ARRAY) ? outer->current.array->count : accept_by_regex(cx, self));
}

//@ function RegexIterator::getMode(): ~int
static int64_t get_mode(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer ? outer->regex.mode : 0;
}

//@ function RegexIterator::setMode(int $mode): ~void
static void set_mode(zl_context *cx, zl_object *self, int64_t mode) {
    zl_outer *outer = check_mode(cx, mode, 1) ? zl_outer_of(cx, self) : NULL;
    if (outer) outer->regex.mode = mode;
}

//@ function RegexIterator::getFlags(): ~int
static int64_t get_flags(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer ? outer->flags : 0;
}

//@ function RegexIterator::setFlags(int $flags): ~void
static void set_flags(zl_context *cx, zl_object *self, int64_t flags) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (outer) outer->flags = flags;
}

//@ function RegexIterator::getRegex(): ~string
static zl_string *get_regex(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer ? zl_retain(outer->possession).string : NULL;
}

//@ function RegexIterator::getPregFlags(): ~int
static int64_t get_preg_flags(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer ? outer->regex.preg_flags : 0;
}

//@ function RegexIterator::setPregFlags(int $pregFlags): ~void
static void set_preg_flags(zl_context *cx, zl_object *self, int64_t flags) {
    zl_outer *outer = zl_outer_of(cx, self);
    if (outer) outer->regex.preg_flags = flags;
}

//@ function RecursiveFilterIterator::hasChildren(): ~bool
//@ function ParentIterator::accept(): ~bool
//@ function RecursiveCallbackFilterIterator::hasChildren(): ~bool
//@ function RecursiveRegexIterator::hasChildren(): ~bool
static bool has_children(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    return outer && zl_spl_truth(cx, zl_spl_call(cx, outer->inner, ZL_STR("haschildren")));
}

//@ function RecursiveFilterIterator::getChildren(): ~?RecursiveFilterIterator
//@ function RecursiveCallbackFilterIterator::getChildren(): ~RecursiveCallbackFilterIterator
//@ function RecursiveRegexIterator::getChildren(): ~RecursiveRegexIterator
static zl_object *get_children(zl_context *cx, zl_object *self) {
    const zl_outer *outer = zl_outer_of(cx, self);
    if (!outer) return NULL;
    // The new filter gets what this one's constructor got.
    bool has_callback = outer->callback.function;
    zl_value arguments[] = {zl_spl_call(cx, outer->inner, ZL_STR("getchildren")),
                            has_callback ? zl_callable_to_value(cx, &outer->callback) : zl_retain(outer->possession),
                            zl_int(outer->regex.mode), zl_int(outer->flags), zl_int(outer->regex.preg_flags)};
    uint32_t count = has_callback ? 2 : zl_is_defined(outer->possession) ? 5 : 1;
    zl_object *children = cx->exception ? NULL : zl_construct(cx, self->class, count, arguments, NULL);
    zl_release(cx, arguments[0]);
    zl_release(cx, arguments[1]);
    return children;
}
