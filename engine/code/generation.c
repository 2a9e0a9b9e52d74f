// A generation's memory, interned strings and symbols.
#include "code/generation.h"
#include "base/pages.h"
#include "code/catalog.h"
#include "code/native.h"
#include "value/error.h"
#include "value/keys.h"

#include <stdlib.h>
#include <sys/mman.h>

// Inline caches hold 32-bit offsets into this.
static const size_t reserved_size = (size_t)4 << 30;

enum { SMALL_PAGES_SIZE = 512 << 10, FIRST_BUCKET_COUNT = 1024 };

static const size_t mapping_size = ZL_HUGE_PAGE_SIZE + ZL_CODE_AREA_SIZE + reserved_size;

// An item's address, with some bits of its hash above it, so that a probe seldom touches an item that does not match.
typedef _Atomic uint64_t bucket;
enum { ADDRESS_BITS = 48 };

typedef struct zl_shared_buckets {
    size_t mask;
    bucket items[];
} zl_shared_buckets;

void *zl_generation_try_alloc(zl_generation *generation, size_t size) {
    size_t offset = atomic_fetch_add_explicit(&generation->used, zl_round_up(size, 16), memory_order_relaxed);
    return offset + size <= reserved_size - ZL_HUGE_PAGE_SIZE ? generation->base + offset : NULL;
}

zl_generation *zl_generation_create(uint64_t serial, const zl_catalog *catalog) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char *mapping = mmap(NULL, mapping_size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (mapping == MAP_FAILED) return NULL;
    char *range = (char *)zl_round_up((uintptr_t)mapping, ZL_HUGE_PAGE_SIZE) + ZL_CODE_AREA_SIZE;
    // A small script stays on small pages; an application's code gets huge ones.
    char *huge = (char *)zl_round_up((uintptr_t)range + SMALL_PAGES_SIZE, ZL_HUGE_PAGE_SIZE);
    madvise(huge, (size_t)(range + reserved_size - huge), MADV_HUGEPAGE);
    zl_generation *generation = (zl_generation *)(huge - SMALL_PAGES_SIZE);
    generation->mapping = mapping;
    generation->code_area = range - ZL_CODE_AREA_SIZE;
    generation->base = (char *)generation;
    generation->used = zl_round_up(sizeof *generation, 64);
    generation->serial = serial;
    generation->catalog = catalog;
    generation->slot_count = 1;
    generation->class_count = 1;
    generation->builtin_classes =
        zl_generation_try_alloc(generation, catalog->symbols[ZL_SYMBOL_CLASS].count * sizeof(zl_class *));
    pthread_mutex_init(&generation->lock, NULL);
    return generation;
}

void zl_generation_destroy(zl_generation *generation) {
    zl_jit_destroy(generation);
    pthread_mutex_destroy(&generation->lock);
    munmap(generation->mapping, mapping_size);
}

static _Noreturn void report_full(zl_context *cx) {
    atomic_store(&cx->generation->dead_bytes, reserved_size); // The next request gets a new one.
    zl_fatal(cx, "Out of memory for compiled code");
}

void *zl_generation_alloc(zl_context *cx, size_t size) {
    void *block = zl_generation_try_alloc(cx->generation, size);
    if (ZL_UNLIKELY(!block)) report_full(cx);
    return block;
}

void *zl_generation_copy(zl_context *cx, const void *bytes, size_t size) {
    return size ? memcpy(zl_generation_alloc(cx, size), bytes, size) : NULL;
}

size_t zl_generation_size(zl_context *cx) {
    return atomic_load_explicit(&cx->generation->used, memory_order_relaxed);
}

//@ state
typedef struct dead_code {
    size_t size;
} dead_code;

void zl_generation_abandon(zl_context *cx, size_t earlier_size) {
    atomic_fetch_add(&cx->generation->dead_bytes, zl_generation_size(cx) - earlier_size);
}

void zl_generation_count_dead(zl_context *cx, size_t size) {
    // PHP frees such code at once, so a script that fits its limit there gets this much for nothing.
    enum { ALLOWANCE = 128 << 20 };
    dead_code *own = ZL_STATE(cx, dead_code);
    atomic_fetch_add(&cx->generation->dead_bytes, size);
    own->size += size;
    if (own->size > ALLOWANCE) zl_heap_claim(cx, size);
}

uint32_t zl_new_slot(zl_context *cx) {
    uint32_t slot = atomic_fetch_add_explicit(&cx->generation->slot_count, 1, memory_order_relaxed);
    if (ZL_UNLIKELY(slot >= ZL_SLOT_LIMIT)) report_full(cx);
    return slot;
}

uint32_t zl_new_class_id(zl_context *cx) {
    return atomic_fetch_add_explicit(&cx->generation->class_count, 1, memory_order_relaxed);
}

static void *item_of(uint64_t word) {
    return (void *)(word & (((uint64_t)1 << ADDRESS_BITS) - 1));
}

// Strings are their own keys.
ZL_INLINE zl_string *key_of(void *item, bool is_string) {
    return is_string ? item : *(zl_string **)item;
}

ZL_INLINE void *find(const zl_shared_set *set, bool is_string, const char *bytes, size_t length, uint32_t hash) {
    zl_shared_buckets *buckets = atomic_load_explicit(&set->buckets, memory_order_acquire);
    if (!buckets) return NULL;
    for (size_t at = hash & buckets->mask;; at = (at + 1) & buckets->mask) {
        uint64_t word = atomic_load_explicit(&buckets->items[at], memory_order_acquire);
        if (!word) return NULL;
        if (word >> ADDRESS_BITS != hash >> 16) continue;
        const zl_string *key = key_of(item_of(word), is_string);
        if (key->length == length && (key->bytes == bytes || memcmp(key->bytes, bytes, length) == 0)) {
            return item_of(word);
        }
    }
}

static void insert(zl_shared_buckets *buckets, void *item, uint32_t hash) {
    size_t at = hash & buckets->mask;
    while (atomic_load_explicit(&buckets->items[at], memory_order_relaxed))
        at = (at + 1) & buckets->mask;
    uint64_t word = (uint64_t)(hash >> 16) << ADDRESS_BITS | (uintptr_t)item;
    atomic_store_explicit(&buckets->items[at], word, memory_order_release);
}

// Readers may still be in the old buckets, which therefore stay.
static bool make_room(zl_generation *generation, zl_shared_set *set, bool is_string) {
    zl_shared_buckets *old = atomic_load_explicit(&set->buckets, memory_order_relaxed);
    if (old && set->count < old->mask / 8 * 5) return true;
    size_t count = old ? (old->mask + 1) * (old->mask < UINT16_MAX ? 4 : 2) : FIRST_BUCKET_COUNT;
    zl_shared_buckets *buckets = zl_generation_try_alloc(generation, sizeof *buckets + count * sizeof(bucket));
    if (!buckets) return false;
    buckets->mask = count - 1;
    for (size_t at = 0; old && at <= old->mask; at++) {
        void *item = item_of(atomic_load_explicit(&old->items[at], memory_order_relaxed));
        if (item) insert(buckets, item, zl_string_hash(key_of(item, is_string)));
    }
    atomic_store_explicit(&set->buckets, buckets, memory_order_release);
    return true;
}

static void *add(zl_context *cx, zl_shared_set *set, bool is_string, void *item) {
    zl_string *key = key_of(item, is_string);
    uint32_t hash = zl_string_hash(key);
    pthread_mutex_lock(&cx->generation->lock);
    void *present = find(set, is_string, key->bytes, key->length, hash);
    if (!present && make_room(cx->generation, set, is_string)) {
        insert(atomic_load_explicit(&set->buckets, memory_order_relaxed), item, hash);
        set->count++;
        present = item;
    }
    pthread_mutex_unlock(&cx->generation->lock);
    if (!present) report_full(cx);
    return present;
}

void *zl_shared_set_find(const zl_shared_set *set, const char *bytes, size_t length, uint32_t hash) {
    return find(set, false, bytes, length, hash);
}

void *zl_shared_set_add(zl_context *cx, zl_shared_set *set, void *item) {
    return add(cx, set, false, item);
}

zl_string *zl_find_interned(zl_context *cx, const char *bytes, size_t length) {
    if (length <= 1) return zl_string_new(cx, bytes, length);
    return find(&cx->generation->strings, true, bytes, length, zl_hash_bytes(bytes, length));
}

zl_string *zl_intern(zl_context *cx, const char *bytes, size_t length) {
    if (length <= 1) return zl_string_new(cx, bytes, length);
    uint32_t hash = zl_hash_bytes(bytes, length);
    zl_string *string = find(&cx->generation->strings, true, bytes, length, hash);
    if (string) return string;
    string = zl_generation_alloc(cx, sizeof *string + length + 1);
    string->hash = hash;
    string->length = length;
    memcpy(string->bytes, bytes, length);
    return add(cx, &cx->generation->strings, true, string);
}

zl_string *zl_intern_lower(zl_context *cx, const char *bytes, size_t length) {
    char *lower = zl_alloc(cx, length + 1);
    for (size_t i = 0; i < length; i++)
        lower[i] = zl_lower(bytes[i]);
    zl_string *string = zl_intern(cx, lower, length);
    zl_free(cx, lower);
    return string;
}

static bool is_in_generation(zl_context *cx, const void *address) {
    return (uintptr_t)address - (uintptr_t)cx->generation->base < reserved_size - ZL_HUGE_PAGE_SIZE;
}

static zl_array *intern_array(zl_context *cx, const zl_array *array) {
    if (array->count == 0) return zl_empty_array();
    uint32_t used = array->keys ? array->count : array->used;
    zl_array *copy = zl_generation_alloc(cx, sizeof *copy + used * sizeof(zl_value));
    *copy = (zl_array){
        .count = array->count,
        .used = used,
        .values = (zl_value *)(copy + 1),
        .capacity = used,
        .next_index = array->next_index,
    };
    if (array->keys) {
        copy->keys = zl_keys_format(zl_generation_alloc(cx, zl_keys_size(used)), used);
        copy->keys->refs = 0;
    }
    ZL_ARRAY_EACH (array, position) {
        copy->values[copy->keys ? copy->keys->used : position] = zl_intern_value(cx, array->values[position]);
        if (!copy->keys) continue;
        zl_keys_append(copy->keys, zl_key_entry_for(zl_intern_value(cx, zl_array_key_at(array, position))));
    }
    return copy;
}

zl_value zl_intern_value(zl_context *cx, zl_value value) {
    if (zl_is(value, ZL_STRING) && !is_in_generation(cx, value.string)) {
        return zl_string_value(zl_intern(cx, value.string->bytes, value.string->length));
    }
    if (zl_is(value, ZL_ARRAY) && !is_in_generation(cx, value.array)) {
        return zl_array_value(intern_array(cx, value.array));
    }
    return value;
}

zl_string *zl_symbol_key(zl_context *cx, zl_symbol_kind kind, zl_string *name) {
    size_t start = name->bytes[0] == '\\';
    size_t length = name->length - start;
    const char *bytes = name->bytes + start;
    size_t folded = length;
    if (kind == ZL_SYMBOL_CONSTANT) {
        const char *separator = memrchr(bytes, '\\', length);
        folded = separator ? (size_t)(separator - bytes) : 0;
    }
    size_t same = 0;
    while (same < folded && zl_lower(bytes[same]) == bytes[same])
        same++;
    if (same == folded) return zl_string_slice(cx, name, start, length);
    zl_string *key = zl_string_blank(cx, length);
    for (size_t i = 0; i < folded; i++)
        key->bytes[i] = zl_lower(bytes[i]);
    memcpy(key->bytes + folded, bytes + folded, length - folded);
    return key;
}

static const zl_symbol *find_symbol(zl_context *cx, zl_symbol_kind kind, zl_string *key, bool create) {
    zl_shared_set *set = &cx->generation->symbols[kind];
    zl_symbol *symbol = zl_shared_set_find(set, key->bytes, key->length, zl_string_hash(key));
    if (symbol) return symbol;
    const void *native = zl_native_find(&zl_catalog_of(cx)->symbols[kind], key->bytes, key->length);
    if (!native && !create) return NULL;
    symbol = zl_generation_alloc(cx, sizeof *symbol);
    symbol->key = zl_intern(cx, key->bytes, key->length);
    symbol->slot = zl_new_slot(cx);
    symbol->native = native;
    return zl_shared_set_add(cx, set, symbol);
}

const zl_symbol *zl_symbol_find(zl_context *cx, zl_symbol_kind kind, zl_string *key) {
    return find_symbol(cx, kind, key, false);
}

const zl_symbol *zl_symbol_for(zl_context *cx, zl_symbol_kind kind, const zl_string *name) {
    zl_string *key = zl_symbol_key(cx, kind, (zl_string *)name);
    const zl_symbol *symbol = find_symbol(cx, kind, key, true);
    zl_string_release(cx, key);
    return symbol;
}
