// APCUIterator. It lists the matching keys when it starts, and skips those that have gone since.
#include "ext/apcu/apcu.h"
#include "ext/pcre/pcre.h"

//@ const int APC_LIST_ACTIVE
//@ const int APC_LIST_DELETED
//@ const int APC_ITER_NONE
//@ const int APC_ITER_TYPE
//@ const int APC_ITER_KEY
//@ const int APC_ITER_VALUE
//@ const int APC_ITER_NUM_HITS
//@ const int APC_ITER_MTIME
//@ const int APC_ITER_CTIME
//@ const int APC_ITER_DTIME
//@ const int APC_ITER_ATIME
//@ const int APC_ITER_REFCOUNT
//@ const int APC_ITER_MEM_SIZE
//@ const int APC_ITER_TTL
//@ const int APC_ITER_ALL = UINT32_MAX
//@ #[NotSerializable] #[NotCloneable] class APCUIterator implements Iterator handlers(iterator_handlers)

typedef struct iterator {
    zl_value search; // Null, a pattern, or an array with the wanted keys as its keys. Undefined until constructed.
    int64_t format;
    zl_array *keys; // NULL until it starts.
    uint32_t position;
} iterator;

static void release_iterator(zl_context *cx, zl_object *object) {
    iterator *self = ZL_DATA(iterator, object);
    zl_release(cx, self->search);
    zl_array_release(cx, self->keys);
    *self = (iterator){0};
}

static const zl_object_handlers iterator_handlers = {.data_size = sizeof(iterator), .release = release_iterator};

static zl_value set_of_keys(zl_context *cx, const zl_array *keys) {
    zl_array *set = zl_array_new_map(cx, keys->count);
    ZL_ARRAY_EACH (keys, at) {
        zl_value key = zl_deref(keys->values[at]);
        if (zl_is(key, ZL_STRING)) zl_array_slot(cx, set, key);
    }
    return zl_array_value(set);
}

// Entries are freed as they are deleted, so the list of deleted ones is always empty.
//@ function APCUIterator::__construct($search = null, int $format = APC_ITER_ALL, int $chunk_size = 0,
//@     int $list = APC_LIST_ACTIVE)
static void construct(zl_context *cx, zl_object *object, zl_value search, int64_t format, int64_t chunk_size,
                      int64_t list) {
    if (!zl_apcu_is_enabled(cx)) {
        zl_throw(cx, ZL_ERROR, "APC must be enabled to use APCUIterator");
        return;
    }
    const char *problem = chunk_size < 0                                        ? "chunk size must be 0 or greater"
                          : (uint64_t)format > UINT32_MAX                       ? "format is invalid"
                          : list != APC_LIST_ACTIVE && list != APC_LIST_DELETED ? "invalid list type"
                                                                                : NULL;
    if (problem) zl_warn(cx, "APCUIterator %s", problem);
    bool is_pattern = zl_is(search, ZL_STRING) && search.string->length > 0;
    if (problem || (is_pattern && !zl_regex_is_valid(cx, search.string))) return;
    search = list == APC_LIST_DELETED  ? zl_array_value(zl_empty_array())
             : zl_is(search, ZL_ARRAY) ? set_of_keys(cx, search.array)
             : is_pattern              ? zl_retain(search)
                                       : zl_null();
    release_iterator(cx, object);
    *ZL_DATA(iterator, object) = (iterator){search, format};
}

static bool matches(zl_context *cx, zl_value search, zl_string *key) {
    if (zl_is(search, ZL_ARRAY)) return zl_array_find(search.array, key);
    return !zl_is(search, ZL_STRING) || zl_regex_match(cx, search.string, key, NULL, 0, 0, false) > 0;
}

zl_array *zl_apcu_matching_keys(zl_context *cx, zl_object *object) {
    zl_value search = zl_retain(ZL_DATA(iterator, object)->search);
    if (!zl_is_defined(search)) {
        zl_throw(cx, ZL_ERROR, "Trying to use uninitialized APCUIterator");
        return NULL;
    }
    zl_array *all = zl_cache_keys(cx);
    zl_array *keys = zl_array_new(cx, 8);
    for (uint32_t i = 0; i < all->count; i++) {
        if (matches(cx, search, all->values[i].string)) zl_array_push(cx, keys, zl_retain(all->values[i]));
    }
    zl_array_release(cx, all);
    zl_release(cx, search);
    return keys;
}

//@ function APCUIterator::rewind(): void
static void start_over(zl_context *cx, zl_object *object) {
    zl_array *keys = zl_apcu_matching_keys(cx, object);
    iterator *self = ZL_DATA(iterator, object);
    zl_array_release(cx, self->keys);
    self->keys = keys;
    self->position = 0;
}

// Borrowed; NULL at the end.
static zl_string *current_key(zl_context *cx, zl_object *object, zl_cached_facts *facts) {
    iterator *self = ZL_DATA(iterator, object);
    if (!self->keys) start_over(cx, object);
    for (; self->keys && self->position < self->keys->count; self->position++) {
        zl_string *key = self->keys->values[self->position].string;
        if (zl_cache_get(cx, key, facts, NULL, false)) return key;
    }
    return NULL;
}

//@ function APCUIterator::valid(): bool
static bool is_valid(zl_context *cx, zl_object *object) {
    return current_key(cx, object, &(zl_cached_facts){0});
}

// It does not look for the current key first, since the loop's body may have deleted that one.
//@ function APCUIterator::next(): void
static void advance(zl_context *cx, zl_object *object) {
    iterator *self = ZL_DATA(iterator, object);
    if (!self->keys) start_over(cx, object);
    if (self->keys && self->position < self->keys->count) self->position++;
}

static zl_string *require_key(zl_context *cx, zl_object *object, zl_cached_facts *facts, const char *method) {
    zl_string *key = current_key(cx, object, facts);
    if (!key && !cx->exception) zl_throw(cx, ZL_ERROR, "Cannot call %s() on invalid iterator", method);
    return key ? zl_string_retain(key) : NULL;
}

//@ function APCUIterator::key(): string|int
static zl_value get_key(zl_context *cx, zl_object *object) {
    zl_string *key = require_key(cx, object, &(zl_cached_facts){0}, "key");
    return key ? zl_string_value(key) : zl_undefined();
}

void zl_apcu_add_facts(zl_context *cx, zl_array *info, const zl_cached_facts *facts, int64_t format) {
    const struct {
        zl_string *name;
        int64_t value;
    } entries[] = {
        {ZL_STR("num_hits"), facts->hits},         {ZL_STR("mtime"), facts->created},
        {ZL_STR("creation_time"), facts->created}, {ZL_STR("deletion_time"), 0},
        {ZL_STR("access_time"), facts->accessed},  {ZL_STR("ref_count"), 0},
        {ZL_STR("mem_size"), facts->size},         {ZL_STR("ttl"), facts->lifetime},
    };
    for (size_t i = 0; i < ZL_COUNT_OF(entries); i++) {
        if (format & APC_ITER_NUM_HITS << i) zl_array_set(cx, info, entries[i].name, zl_int(entries[i].value));
    }
}

//@ function APCUIterator::current(): mixed
static zl_value get_current(zl_context *cx, zl_object *object) {
    int64_t format = ZL_DATA(iterator, object)->format;
    zl_cached_facts facts;
    zl_string *key = require_key(cx, object, &facts, "current");
    if (!key) return zl_undefined();
    zl_array *info = zl_array_new_map(cx, 4);
    if (format & APC_ITER_TYPE) zl_array_set(cx, info, ZL_STR("type"), zl_string_value(ZL_STR("user")));
    if (format & APC_ITER_KEY) zl_array_set(cx, info, ZL_STR("key"), zl_retain(zl_string_value(key)));
    if (format & APC_ITER_VALUE) {
        zl_value value = zl_apcu_get(cx, key, &facts, false);
        zl_array_set(cx, info, ZL_STR("value"), zl_is_defined(value) ? value : zl_null());
    }
    zl_apcu_add_facts(cx, info, &facts, format);
    zl_string_release(cx, key);
    return zl_array_value(info);
}

static zl_cache_totals add_up(zl_context *cx, zl_object *object) {
    zl_cache_totals totals = {0};
    zl_array *keys = zl_apcu_matching_keys(cx, object);
    for (uint32_t i = 0; keys && i < keys->count; i++) {
        zl_cached_facts facts = {0};
        totals.entries += zl_cache_get(cx, keys->values[i].string, &facts, NULL, false);
        totals.hits += facts.hits;
        totals.used += facts.size;
    }
    zl_array_release(cx, keys);
    return totals;
}

//@ function APCUIterator::getTotalHits(): int
static int64_t total_hits(zl_context *cx, zl_object *object) {
    return add_up(cx, object).hits;
}

//@ function APCUIterator::getTotalSize(): int
static int64_t total_size(zl_context *cx, zl_object *object) {
    return add_up(cx, object).used;
}

//@ function APCUIterator::getTotalCount(): int
static int64_t total_count(zl_context *cx, zl_object *object) {
    return add_up(cx, object).entries;
}
