// RecursiveIteratorIterator, which walks a tree of iterators, and RecursiveTreeIterator, which draws one.
#include "ext/spl/outer_iterator.h"

typedef enum step { STEP_NEXT, STEP_START, STEP_TEST, STEP_SELF, STEP_CHILD } step;

typedef struct level {
    zl_object *iterator;
    step step;
} level;

enum { PREFIX_COUNT = 6 };

typedef struct tree_walk {
    level *levels;
    uint32_t level_count; // 0 until it is constructed.
    bool is_iterating;
    int64_t mode;
    int64_t flags;
    int64_t max_depth;
    zl_string *prefixes[PREFIX_COUNT]; // NULL for the default.
    zl_string *postfix;
} tree_walk;

static tree_walk *walk_of(zl_object *self) {
    return ZL_DATA(tree_walk, self);
}

static level *top(const tree_walk *walk) {
    return &walk->levels[walk->level_count - 1];
}

static void pop_level(zl_context *cx, tree_walk *walk) {
    zl_object_release(cx, walk->levels[--walk->level_count].iterator);
}

// Takes `iterator` over.
static void push_level(zl_context *cx, tree_walk *walk, zl_object *iterator) {
    walk->levels = zl_realloc(cx, walk->levels, (walk->level_count + 1) * sizeof *walk->levels);
    walk->levels[walk->level_count++] = (level){iterator, STEP_START};
}

static void release(zl_context *cx, zl_object *self) {
    tree_walk *walk = walk_of(self);
    while (walk->level_count)
        pop_level(cx, walk);
    zl_free(cx, walk->levels);
    for (size_t i = 0; i < PREFIX_COUNT; i++)
        zl_string_release(cx, walk->prefixes[i]);
    zl_string_release(cx, walk->postfix);
    *walk = (tree_walk){0};
}

static void traverse(zl_visitor *visitor, zl_object *self) {
    for (uint32_t i = 0; i < walk_of(self)->level_count; i++)
        zl_visit_object(visitor, walk_of(self)->levels[i].iterator);
}

static zl_object *method_delegate(zl_context *cx, zl_object *self) {
    return walk_of(self)->level_count ? top(walk_of(self))->iterator : NULL;
}

static zl_object *iterate(zl_context *cx, zl_object *self) {
    if (walk_of(self)->level_count) return zl_object_retain(self);
    zl_throw(cx, ZL_ERROR, "Object is not initialized");
    return NULL;
}

static const zl_object_handlers walk_handlers = {
    .data_size = sizeof(tree_walk),
    .release = release,
    .traverse = traverse,
    .iterate = iterate,
    .method_delegate = method_delegate,
};

//@ #[NotCloneable] class RecursiveIteratorIterator implements OuterIterator handlers(walk_handlers)

//@ constants RecursiveIteratorIterator
enum { LEAVES_ONLY = 0, SELF_FIRST = 1, CHILD_FIRST = 2, CATCH_GET_CHILD = 16 };

static tree_walk *started_walk(zl_context *cx, zl_object *self) {
    if (ZL_LIKELY(walk_of(self)->level_count)) return walk_of(self);
    zl_throw(cx, ZL_ERROR, "The %s instance wasn't initialized properly", self->class->name->bytes);
    return NULL;
}

static zl_object *root_of(zl_context *cx, zl_object *source) {
    if (!source->class->magic[ZL_MAGIC_GET_ITERATOR]) return zl_object_retain(source);
    return zl_iterator_of_aggregate(cx, source, source->class);
}

// Takes `root` (may be NULL) over.
static void start_walk(zl_context *cx, zl_object *self, zl_object *root, int64_t mode, int64_t flags) {
    if (!root) return;
    if (!zl_class_is(root->class, ZL_CLASS(cx, RecursiveIterator))) {
        ZL_SPL_THROW(cx, InvalidArgumentException,
                     "An instance of RecursiveIterator or IteratorAggregate creating it is required");
        zl_object_release(cx, root);
        return;
    }
    tree_walk *walk = walk_of(self);
    while (walk->level_count > 1)
        pop_level(cx, walk);
    walk->mode = mode;
    walk->flags = flags;
    walk->max_depth = -1;
    walk->is_iterating = false;
    if (walk->level_count == 0) push_level(cx, walk, NULL);
    walk->levels[0].step = STEP_START;
    zl_replace_object(cx, &walk->levels[0].iterator, root);
}

//@ function RecursiveIteratorIterator::__construct(Traversable $iterator,
//@     int $mode = RecursiveIteratorIterator::LEAVES_ONLY, int $flags = 0)
static void construct(zl_context *cx, zl_object *self, zl_object *source, int64_t mode, int64_t flags) {
    start_walk(cx, self, root_of(cx, source), mode, flags);
}

// Any PHP code may rewind the walk, so the iterator is held during the call, and the top is looked up again after it.
static zl_value ask_level(zl_context *cx, const level *where, zl_magic method) {
    zl_object *iterator = zl_object_retain(where->iterator);
    zl_value result =
        cx->exception ? zl_undefined() : zl_call_method(cx, iterator, iterator->class->magic[method], 0, NULL);
    zl_object_release(cx, iterator);
    return result;
}

static void notify(zl_context *cx, zl_object *self, zl_string *key) {
    if (zl_find_override(self, key)) zl_release(cx, zl_spl_call(cx, self, key));
}

static zl_value ask_about_children(zl_context *cx, zl_object *self, zl_string *own_key, zl_string *inner_key) {
    if (zl_find_override(self, own_key)) return zl_spl_call(cx, self, own_key);
    return zl_spl_call(cx, top(walk_of(self))->iterator, inner_key);
}

// Whether an exception ends the move.
static bool has_failed(zl_context *cx, const tree_walk *walk) {
    if (walk->flags & CATCH_GET_CHILD) zl_spl_ignore_exception(cx);
    return cx->exception;
}

// The steps give true once the walk is at an element, or must stop.

static bool test_element(zl_context *cx, zl_object *self, tree_walk *walk) {
    bool has_children =
        zl_spl_truth(cx, ask_about_children(cx, self, ZL_STR("callhaschildren"), ZL_STR("haschildren")));
    top(walk)->step = STEP_NEXT;
    if (has_failed(cx, walk)) return true;
    if (has_children && (walk->max_depth == -1 || walk->max_depth >= walk->level_count)) {
        top(walk)->step = walk->mode == SELF_FIRST ? STEP_SELF : STEP_CHILD;
        return false;
    }
    if (has_children && walk->mode == LEAVES_ONLY) return false;
    notify(cx, self, ZL_STR("nextelement"));
    has_failed(cx, walk);
    return true;
}

static bool descend(zl_context *cx, zl_object *self, tree_walk *walk) {
    zl_value children = ask_about_children(cx, self, ZL_STR("callgetchildren"), ZL_STR("getchildren"));
    if (cx->exception) {
        if (!has_failed(cx, walk)) top(walk)->step = STEP_NEXT;
        return cx->exception;
    }
    if (!zl_instance_of(children, ZL_CLASS(cx, RecursiveIterator))) {
        zl_release(cx, children);
        ZL_SPL_THROW(cx, UnexpectedValueException,
                     "Objects returned by RecursiveIterator::getChildren() must implement RecursiveIterator");
        return true;
    }
    top(walk)->step = walk->mode == CHILD_FIRST ? STEP_SELF : STEP_NEXT;
    push_level(cx, walk, children.object);
    zl_release(cx, ask_level(cx, top(walk), ZL_MAGIC_REWIND));
    if (cx->exception) return true;
    notify(cx, self, ZL_STR("beginchildren"));
    return has_failed(cx, walk);
}

static bool ascend(zl_context *cx, zl_object *self, tree_walk *walk) {
    if (walk->level_count == 1 || cx->exception) return true;
    notify(cx, self, ZL_STR("endchildren"));
    if (has_failed(cx, walk)) return true;
    if (walk->level_count > 1) pop_level(cx, walk);
    return false;
}

static bool take_step(zl_context *cx, zl_object *self, tree_walk *walk) {
    switch (top(walk)->step) {
    case STEP_NEXT:
        zl_release(cx, ask_level(cx, top(walk), ZL_MAGIC_NEXT));
        if (has_failed(cx, walk)) return true;
        __attribute__((fallthrough));
    case STEP_START:
        if (!zl_spl_truth(cx, ask_level(cx, top(walk), ZL_MAGIC_VALID))) return ascend(cx, self, walk);
        top(walk)->step = STEP_TEST;
        return false;
    case STEP_TEST: return test_element(cx, self, walk);
    case STEP_SELF:
        notify(cx, self, ZL_STR("nextelement"));
        top(walk)->step = walk->mode == SELF_FIRST ? STEP_CHILD : STEP_NEXT;
        return true;
    default: return descend(cx, self, walk);
    }
}

static void move_on(zl_context *cx, zl_object *self, tree_walk *walk) {
    while (!cx->exception && !take_step(cx, self, walk)) {
    }
}

//@ function RecursiveIteratorIterator::rewind(): ~void
static void rewind_walk(zl_context *cx, zl_object *self) {
    tree_walk *walk = started_walk(cx, self);
    if (!walk) return;
    while (walk->level_count > 1) {
        pop_level(cx, walk);
        notify(cx, self, ZL_STR("endchildren"));
    }
    top(walk)->step = STEP_START;
    zl_release(cx, ask_level(cx, top(walk), ZL_MAGIC_REWIND));
    if (!walk->is_iterating) notify(cx, self, ZL_STR("beginiteration"));
    walk->is_iterating = true;
    move_on(cx, self, walk);
}

//@ function RecursiveIteratorIterator::valid(): ~bool
static bool valid(zl_context *cx, zl_object *self) {
    tree_walk *walk = started_walk(cx, self);
    if (!walk) return false;
    for (uint32_t depth = walk->level_count; depth-- > 0 && depth < walk->level_count;) {
        if (zl_spl_truth(cx, ask_level(cx, &walk->levels[depth], ZL_MAGIC_VALID))) return true;
    }
    if (walk->is_iterating) notify(cx, self, ZL_STR("enditeration"));
    return walk->is_iterating = false;
}

//@ function RecursiveIteratorIterator::key(): ~mixed
static zl_value key(zl_context *cx, zl_object *self) {
    const tree_walk *walk = started_walk(cx, self);
    return walk ? ask_level(cx, top(walk), ZL_MAGIC_KEY) : zl_undefined();
}

//@ function RecursiveIteratorIterator::current(): ~mixed
static zl_value current(zl_context *cx, zl_object *self) {
    const tree_walk *walk = started_walk(cx, self);
    return walk ? ask_level(cx, top(walk), ZL_MAGIC_CURRENT) : zl_undefined();
}

//@ function RecursiveIteratorIterator::next(): ~void
static void next(zl_context *cx, zl_object *self) {
    move_on(cx, self, started_walk(cx, self));
}

//@ function RecursiveIteratorIterator::getDepth(): ~int
static int64_t get_depth(zl_context *cx, zl_object *self) {
    return walk_of(self)->level_count ? walk_of(self)->level_count - 1 : 0;
}

//@ function RecursiveIteratorIterator::getSubIterator(?int $level = null): ~?RecursiveIterator
static zl_object *get_sub_iterator(zl_context *cx, zl_object *self, zl_optional_int depth) {
    const tree_walk *walk = started_walk(cx, self);
    if (!walk || (depth.present && (uint64_t)depth.value >= walk->level_count)) return NULL;
    return zl_object_retain(depth.present ? walk->levels[depth.value].iterator : top(walk)->iterator);
}

//@ function RecursiveIteratorIterator::getInnerIterator(): ~RecursiveIterator
static zl_object *get_inner_iterator(zl_context *cx, zl_object *self) {
    return get_sub_iterator(cx, self, (zl_optional_int){0});
}

//@ function RecursiveIteratorIterator::beginIteration(): ~void
//@ function RecursiveIteratorIterator::endIteration(): ~void
//@ function RecursiveIteratorIterator::beginChildren(): ~void
//@ function RecursiveIteratorIterator::endChildren(): ~void
//@ function RecursiveIteratorIterator::nextElement(): ~void
static void ignore_event(zl_context *cx, zl_object *self) {
}

//@ function RecursiveIteratorIterator::callHasChildren(): ~bool
static bool call_has_children(zl_context *cx, zl_object *self) {
    const tree_walk *walk = walk_of(self);
    return walk->level_count && zl_spl_truth(cx, zl_spl_call(cx, top(walk)->iterator, ZL_STR("haschildren")));
}

//@ function RecursiveIteratorIterator::callGetChildren(): ~?RecursiveIterator
static zl_object *call_get_children(zl_context *cx, zl_object *self) {
    const tree_walk *walk = started_walk(cx, self);
    zl_value children = walk ? zl_spl_call(cx, top(walk)->iterator, ZL_STR("getchildren")) : zl_undefined();
    if (zl_instance_of(children, ZL_CLASS(cx, RecursiveIterator))) return children.object;
    zl_release(cx, children);
    return NULL;
}

//@ function RecursiveIteratorIterator::setMaxDepth(int $maxDepth = -1): ~void
static void set_max_depth(zl_context *cx, zl_object *self, int64_t depth) {
    if (depth < -1) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be greater than or equal to -1");
    } else {
        walk_of(self)->max_depth = depth < INT32_MAX ? depth : INT32_MAX;
    }
}

//@ function RecursiveIteratorIterator::getMaxDepth(): ~int|false
static zl_value get_max_depth(zl_context *cx, zl_object *self) {
    return walk_of(self)->max_depth == -1 ? zl_bool(false) : zl_int(walk_of(self)->max_depth);
}

//@ class RecursiveTreeIterator extends RecursiveIteratorIterator

//@ constants RecursiveTreeIterator
enum {
    BYPASS_CURRENT = 4,
    BYPASS_KEY = 8,
    PREFIX_LEFT = 0,
    PREFIX_MID_HAS_NEXT = 1,
    PREFIX_MID_LAST = 2,
    PREFIX_END_HAS_NEXT = 3,
    PREFIX_END_LAST = 4,
    PREFIX_RIGHT = 5,
};

//@ function RecursiveTreeIterator::__construct(RecursiveIterator|IteratorAggregate $iterator,
//@     int $flags = RecursiveTreeIterator::BYPASS_KEY, int $cachingIteratorFlags = CachingIterator::CATCH_GET_CHILD,
//@     int $mode = RecursiveTreeIterator::SELF_FIRST)
static void construct_tree(zl_context *cx, zl_object *self, zl_value source, int64_t flags, int64_t caching_flags,
                           int64_t mode) {
    zl_object *root = root_of(cx, source.object);
    if (!root) return;
    zl_value arguments[] = {zl_object_value(root), zl_int(caching_flags)};
    start_walk(cx, self, zl_construct(cx, ZL_CLASS(cx, RecursiveCachingIterator), 2, arguments, NULL), mode, flags);
    zl_object_release(cx, root);
}

static void add_part(zl_context *cx, zl_buffer *out, const tree_walk *walk, size_t part) {
    static const char *const defaults[PREFIX_COUNT] = {"", "| ", "  ", "|-", "\\-", ""};
    if (walk->prefixes[part]) {
        zl_buffer_add_string(cx, out, walk->prefixes[part]);
    } else {
        zl_buffer_add_text(cx, out, defaults[part]);
    }
}

static void add_prefix(zl_context *cx, zl_buffer *out, const tree_walk *walk) {
    add_part(cx, out, walk, PREFIX_LEFT);
    for (uint32_t depth = 0; depth < walk->level_count; depth++) {
        bool has_next = zl_spl_truth(cx, zl_spl_call(cx, walk->levels[depth].iterator, ZL_STR("hasnext")));
        add_part(cx, out, walk, (depth + 1 == walk->level_count ? PREFIX_END_LAST : PREFIX_MID_LAST) - has_next);
    }
    add_part(cx, out, walk, PREFIX_RIGHT);
}

// Takes `value` over.
static zl_string *entry_text(zl_context *cx, zl_value value) {
    zl_string *text = !zl_is_defined(value) ? NULL : zl_is(value, ZL_ARRAY) ? ZL_STR("Array") : zl_to_string(cx, value);
    zl_release(cx, value);
    return text;
}

// Takes `value` over.
static zl_value decorate(zl_context *cx, const tree_walk *walk, zl_value value, int64_t bypass) {
    if (walk->flags & bypass || !zl_is_defined(value)) return value;
    zl_string *text = entry_text(cx, value);
    zl_buffer out = {0};
    add_prefix(cx, &out, walk);
    zl_buffer_add_string(cx, &out, text);
    if (walk->postfix) zl_buffer_add_string(cx, &out, walk->postfix);
    zl_string_release(cx, text);
    return zl_string_value(zl_buffer_finish(cx, &out));
}

//@ function RecursiveTreeIterator::key(): ~mixed
static zl_value tree_key(zl_context *cx, zl_object *self) {
    return decorate(cx, walk_of(self), key(cx, self), BYPASS_KEY);
}

//@ function RecursiveTreeIterator::current(): ~mixed
static zl_value tree_current(zl_context *cx, zl_object *self) {
    return decorate(cx, walk_of(self), current(cx, self), BYPASS_CURRENT);
}

//@ function RecursiveTreeIterator::getPrefix(): ~string
static zl_string *get_prefix(zl_context *cx, zl_object *self) {
    zl_buffer out = {0};
    if (started_walk(cx, self)) add_prefix(cx, &out, walk_of(self));
    return zl_buffer_finish(cx, &out);
}

static void set_text(zl_context *cx, zl_string **place, zl_string *text) {
    zl_string_release(cx, *place);
    *place = zl_string_retain(text);
}

//@ function RecursiveTreeIterator::setPostfix(string $postfix): ~void
static void set_postfix(zl_context *cx, zl_object *self, zl_string *text) {
    set_text(cx, &walk_of(self)->postfix, text);
}

//@ function RecursiveTreeIterator::setPrefixPart(int $part, string $value): ~void
static void set_prefix_part(zl_context *cx, zl_object *self, int64_t part, zl_string *text) {
    if (part < 0 || part >= PREFIX_COUNT) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a RecursiveTreeIterator::PREFIX_* constant");
    } else {
        set_text(cx, &walk_of(self)->prefixes[part], text);
    }
}

//@ function RecursiveTreeIterator::getEntry(): ~string
static zl_string *get_entry(zl_context *cx, zl_object *self) {
    return entry_text(cx, current(cx, self));
}

//@ function RecursiveTreeIterator::getPostfix(): ~string
static zl_string *get_postfix(zl_context *cx, zl_object *self) {
    const tree_walk *walk = started_walk(cx, self);
    return walk && walk->postfix ? zl_string_retain(walk->postfix) : zl_empty_string();
}
