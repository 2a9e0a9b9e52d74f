// Entries are appended to one area and chained from a table. When the area is full its live entries are moved
// together, and if that leaves too little room it is emptied, as APCu's is. Nothing here can fail while it holds the
// lock.
#include "ext/apcu/cache.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { ALIGNMENT = 8 };
static const size_t area_size = (size_t)4 << 30;

typedef struct entry {
    struct entry *next; // The mapping has one address in every child.
    zl_cached_facts facts;
    size_t key_length;
    size_t data_length;
    bool is_removed;
    char bytes[]; // The key, then the data.
} entry;

static struct shared {
    pthread_mutex_t lock;
    uint64_t seed;
    zl_cache_totals totals;
    entry *buckets[ZL_CACHE_BUCKET_COUNT];
    _Alignas(ALIGNMENT) char area[];
} *cache;

//@ hook module_startup
static void map_cache(zl_context *cx) {
    struct shared *mapped = cache ? MAP_FAILED
                                  : mmap(NULL, sizeof *cache + area_size, PROT_READ | PROT_WRITE,
                                         MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED || getrandom(&mapped->seed, sizeof mapped->seed, 0) < 0) return;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mapped->lock, &attributes);
    mapped->totals.started = time(NULL);
    cache = mapped;
}

bool zl_cache_is_mapped(void) {
    return cache;
}

static void empty(void) {
    memset((void *)cache->buckets, 0, sizeof cache->buckets);
    cache->totals.used = cache->totals.entries = 0;
}

// A child that died with the lock may have left a change half made.
static void lock(void) {
    if (pthread_mutex_lock(&cache->lock) != EOWNERDEAD) return;
    empty();
    pthread_mutex_consistent(&cache->lock);
}

static bool unlock(bool outcome) {
    pthread_mutex_unlock(&cache->lock);
    return outcome;
}

static size_t size_of(size_t key_length, size_t data_length) {
    return zl_round_up(sizeof(entry) + key_length + data_length, ALIGNMENT);
}

static bool is_live(const entry *item, int64_t now) {
    return !item->is_removed && (item->facts.lifetime == 0 || now - item->facts.created <= item->facts.lifetime);
}

static entry **bucket_of(const char *key, size_t length) {
    return &cache->buckets[XXH3_64bits_withSeed(key, length, cache->seed) % ZL_CACHE_BUCKET_COUNT];
}

// NULL if it is not there; with `removes`, it is there no longer.
static entry *find(const zl_string *key, bool removes) {
    for (entry **link = bucket_of(key->bytes, key->length); *link; link = &(*link)->next) {
        entry *item = *link;
        if (item->key_length != key->length || memcmp(item->bytes, key->bytes, key->length) != 0) continue;
        bool live = is_live(item, time(NULL));
        if (removes || !live) {
            *link = item->next;
            item->is_removed = true;
            cache->totals.entries--;
        }
        return live ? item : NULL;
    }
    return NULL;
}

// For the entry that lies at the end of the area.
static void enter_last(void) {
    entry *item = (entry *)(cache->area + cache->totals.used);
    entry **bucket = bucket_of(item->bytes, item->key_length);
    item->next = *bucket;
    *bucket = item;
    cache->totals.used += (int64_t)size_of(item->key_length, item->data_length);
    cache->totals.entries++;
}

static void make_room(size_t needed, size_t limit) {
    const char *end = cache->area + cache->totals.used;
    int64_t now = time(NULL);
    empty();
    for (const char *at = cache->area; at < end;) {
        const entry *item = (const entry *)at;
        size_t size = size_of(item->key_length, item->data_length);
        at += size;
        if (!is_live(item, now)) continue;
        memmove(cache->area + cache->totals.used, item, size);
        enter_last();
    }
    // With an eighth to spare, moving costs a bounded amount for each byte that is stored.
    if ((size_t)cache->totals.used + needed <= limit - limit / 8) return;
    empty();
    cache->totals.expunges++;
}

bool zl_cache_put(const zl_string *key, const zl_string *data, zl_cached_facts facts, bool only_new, size_t limit) {
    size_t data_length = data ? data->length : 0;
    size_t size = size_of(key->length, data_length);
    limit = zl_min_size(limit, area_size);
    lock();
    if ((find(key, !only_new) && only_new) || size > limit) return unlock(false);
    if ((size_t)cache->totals.used + size > limit) make_room(size, limit);
    entry *item = (entry *)(cache->area + cache->totals.used);
    *item = (entry){.facts = facts, .key_length = key->length, .data_length = data_length};
    item->facts.created = item->facts.accessed = time(NULL);
    item->facts.size = (int64_t)size;
    memcpy(item->bytes, key->bytes, key->length);
    if (data) memcpy(item->bytes + key->length, data->bytes, data_length);
    enter_last();
    cache->totals.inserts++;
    return unlock(true);
}

// Taking request memory can end the request, so it is done between two looks.
bool zl_cache_get(zl_context *cx, const zl_string *key, zl_cached_facts *facts, zl_string **data, bool is_hit) {
    for (zl_string *copy = NULL;;) {
        lock();
        entry *item = find(key, false);
        size_t length = item ? item->data_length : 0;
        bool copies = item && data && item->facts.form != ZL_CACHED_NUMBER;
        if (copies && (!copy || copy->length != length)) {
            unlock(true);
            zl_string_release(cx, copy);
            copy = zl_string_alloc(cx, length, 1);
            continue;
        }
        if (is_hit) ++*(item ? &cache->totals.hits : &cache->totals.misses);
        if (is_hit && item) item->facts.hits++;
        if (is_hit && item) item->facts.accessed = time(NULL);
        if (item) *facts = item->facts;
        if (copies) memcpy((*data = copy)->bytes, item->bytes + item->key_length, length);
        unlock(true);
        if (!copies) zl_string_release(cx, copy);
        return item;
    }
}

bool zl_cache_remove(const zl_string *key) {
    lock();
    return unlock(find(key, true));
}

bool zl_cache_add(const zl_string *key, int64_t amount, const int64_t *expected, int64_t *sum) {
    lock();
    entry *item = find(key, false);
    if (!item || item->facts.form != ZL_CACHED_NUMBER || (expected && *expected != item->facts.number))
        return unlock(false);
    *sum = item->facts.number = (int64_t)((uint64_t)item->facts.number + (uint64_t)amount);
    return unlock(true);
}

void zl_cache_clear(void) {
    lock();
    empty();
    unlock(true);
}

zl_cache_totals zl_cache_count(void) {
    lock();
    zl_cache_totals totals = cache->totals;
    unlock(true);
    return totals;
}

// Writes each live key after its length, while there is room, and gives the size of them all.
static size_t copy_keys(char *out, size_t room) {
    size_t total = 0;
    int64_t now = time(NULL);
    lock();
    for (const char *at = cache->area; at < cache->area + cache->totals.used;) {
        const entry *item = (const entry *)at;
        at += size_of(item->key_length, item->data_length);
        if (!is_live(item, now)) continue;
        size_t start = total;
        total += sizeof(size_t) + item->key_length;
        if (total > room) continue;
        memcpy(out + start, &item->key_length, sizeof(size_t));
        memcpy(out + start + sizeof(size_t), item->bytes, item->key_length);
    }
    unlock(true);
    return total;
}

zl_array *zl_cache_keys(zl_context *cx) {
    char *bytes = NULL;
    size_t size = 0;
    for (size_t room = 0; (size = copy_keys(bytes, room)) > room;)
        bytes = zl_realloc(cx, bytes, room = 2 * size);
    zl_array *keys = zl_array_new(cx, 8);
    for (size_t at = 0, length; at < size; at += sizeof length + length) {
        memcpy(&length, bytes + at, sizeof length);
        zl_array_push(cx, keys, zl_string_value(zl_string_new(cx, bytes + at + sizeof length, length)));
    }
    zl_free(cx, bytes);
    return keys;
}
