// The APCu functions.
#include "ext/apcu/apcu.h"
#include "ext/standard/serialize.h"
#include "request/ini.h"
#include "request/request.h"

//@ ini apc.enabled = "1" system
//@ ini apc.enable_cli = "0" system
//@ ini apc.shm_size = "32M" system

//@ function apcu_enabled(): bool
bool zl_apcu_is_enabled(zl_context *cx) {
    return zl_cache_is_mapped() && zl_ini_bool(cx, ZL_INI(apc_enabled)) &&
           (zl_current_sapi(cx) != ZL_SAPI_CLI || zl_ini_bool(cx, ZL_INI(apc_enable_cli)));
}

static size_t capacity(zl_context *cx) {
    enum { LEAST_BYTES = 1 << 20 }; // A smaller number counts megabytes.
    size_t size = (size_t)zl_ini_int(cx, ZL_INI(apc_shm_size));
    return size < LEAST_BYTES ? size * LEAST_BYTES : size;
}

static bool put(zl_context *cx, const zl_string *key, zl_value value, int64_t lifetime, bool only_new) {
    zl_cached_form form = value.tag == ZL_INT       ? ZL_CACHED_NUMBER
                          : zl_is(value, ZL_STRING) ? ZL_CACHED_STRING
                                                    : ZL_CACHED_SERIALIZED;
    zl_cached_facts facts = {.lifetime = lifetime, .number = value.integer, .form = form};
    if (form != ZL_CACHED_SERIALIZED)
        return zl_cache_put(key, form == ZL_CACHED_STRING ? value.string : NULL, facts, only_new, capacity(cx));
    zl_buffer buffer = {0};
    zl_serializer *serializer = zl_serializer_open(cx);
    zl_serialize(cx, serializer, &buffer, value);
    zl_serializer_close(cx, serializer);
    zl_string *data = zl_buffer_finish(cx, &buffer);
    bool stored = !cx->exception && zl_cache_put(key, data, facts, only_new, capacity(cx));
    zl_string_release(cx, data);
    return stored;
}

zl_value zl_apcu_get(zl_context *cx, const zl_string *key, zl_cached_facts *facts, bool is_hit) {
    zl_string *data = NULL;
    if (!zl_cache_get(cx, key, facts, &data, is_hit)) return zl_undefined();
    if (!data) return zl_int(facts->number);
    if (facts->form == ZL_CACHED_STRING) return zl_string_value(data);
    const char *cursor = data->bytes;
    zl_unserializer *unserializer = zl_unserializer_open(cx, data->bytes, data->length);
    zl_value value = zl_unserialize(cx, unserializer, &cursor, data->bytes + data->length);
    zl_unserializer_close(cx, unserializer);
    zl_string_release(cx, data);
    return zl_unwrap(cx, value);
}

static zl_value get(zl_context *cx, const zl_string *key) {
    return zl_apcu_get(cx, key, &(zl_cached_facts){0}, true);
}

static zl_value store(zl_context *cx, zl_value key, zl_value value, int64_t lifetime, bool only_new) {
    if (!zl_apcu_is_enabled(cx)) return zl_bool(false);
    if (zl_is(key, ZL_STRING)) return zl_bool(put(cx, key.string, value, lifetime, only_new));
    if (!zl_is(key, ZL_ARRAY)) {
        zl_warn(cx, "apc_store expects key parameter to be a string or an array of key/value pairs.");
        return zl_bool(false);
    }
    zl_array *failed = zl_array_new(cx, 0);
    ZL_ARRAY_EACH (key.array, at) {
        zl_string *name = zl_to_string(cx, zl_array_key_at(key.array, at));
        if (!cx->exception && !put(cx, name, zl_deref(key.array->values[at]), lifetime, only_new))
            zl_array_set_key(cx, failed, zl_key_of(name), zl_int(-1));
        zl_string_release(cx, name);
    }
    return zl_array_value(failed);
}

//@ function apcu_store($key, mixed $value = null, int $ttl = 0): array|bool
static zl_value fn_apcu_store(zl_context *cx, zl_value key, zl_value value, int64_t lifetime) {
    return store(cx, key, value, lifetime, false);
}

//@ function apcu_add($key, mixed $value = null, int $ttl = 0): array|bool
static zl_value fn_apcu_add(zl_context *cx, zl_value key, zl_value value, int64_t lifetime) {
    return store(cx, key, value, lifetime, true);
}

// For one key, what `ask` gives; for a list, a map of the keys for which that is defined.
static zl_value ask_about(zl_context *cx, zl_value keys, zl_value (*ask)(zl_context *cx, const zl_string *key)) {
    if (!zl_apcu_is_enabled(cx)) return zl_undefined();
    if (!zl_is(keys, ZL_ARRAY)) {
        zl_string *key = zl_to_string(cx, keys);
        zl_value answer = cx->exception ? zl_undefined() : ask(cx, key);
        zl_string_release(cx, key);
        return answer;
    }
    zl_array *answers = zl_array_new(cx, keys.array->count);
    ZL_ARRAY_EACH (keys.array, at) {
        zl_value key = zl_retain(zl_deref(keys.array->values[at]));
        if (!zl_is(key, ZL_STRING)) zl_warn(cx, "expects a string or array of strings.");
        zl_value answer = zl_is(key, ZL_STRING) && !cx->exception ? ask(cx, key.string) : zl_undefined();
        if (zl_is_defined(answer)) zl_array_set_key(cx, answers, zl_key_of(key.string), answer);
        zl_release(cx, key);
    }
    return zl_array_value(answers);
}

static zl_value with_success(zl_context *cx, zl_value value, zl_reference *success) {
    if (success) zl_reference_assign(cx, success, zl_bool(zl_is_defined(value)));
    return zl_is_defined(value) ? value : zl_bool(false);
}

//@ function apcu_fetch($key, &$success = null): mixed
static zl_value fn_apcu_fetch(zl_context *cx, zl_value keys, zl_reference *success) {
    return with_success(cx, ask_about(cx, keys, get), success);
}

static zl_value presence(zl_context *cx, const zl_string *key) {
    return zl_cache_get(cx, key, &(zl_cached_facts){0}, NULL, false) ? zl_bool(true) : zl_undefined();
}

//@ function apcu_exists($key): array|bool
static zl_value fn_apcu_exists(zl_context *cx, zl_value keys) {
    return with_success(cx, ask_about(cx, keys, presence), NULL);
}

static zl_value failure_to_remove(zl_context *cx, const zl_string *key) {
    return zl_cache_remove(key) ? zl_undefined() : zl_string_value(zl_string_new(cx, key->bytes, key->length));
}

static bool remove_matches(zl_context *cx, zl_object *iterator) {
    zl_array *keys = zl_apcu_matching_keys(cx, iterator);
    for (uint32_t i = 0; keys && i < keys->count; i++)
        zl_cache_remove(keys->values[i].string);
    zl_array_release(cx, keys);
    return keys;
}

//@ function apcu_delete($key): array|bool
static zl_value fn_apcu_delete(zl_context *cx, zl_value keys) {
    if (zl_instance_of(keys, ZL_CLASS(cx, APCUIterator))) return zl_bool(remove_matches(cx, keys.object));
    zl_value failed = ask_about(cx, keys, failure_to_remove);
    zl_value result = zl_bool(zl_apcu_is_enabled(cx) && !zl_is_defined(failed));
    if (zl_is(failed, ZL_ARRAY))
        result = zl_array_value(zl_array_from_values(cx, failed.array->values, failed.array->count));
    zl_release(cx, failed);
    return result;
}

//@ function apcu_inc(string $key, int $step = 1, &$success = null, int $ttl = 0): int|false
static zl_value fn_apcu_inc(zl_context *cx, zl_string *key, int64_t step, zl_reference *success, int64_t lifetime) {
    int64_t sum = step;
    // Another request may make the counter between the first two.
    bool done =
        zl_apcu_is_enabled(cx) && (zl_cache_add(key, step, NULL, &sum) || put(cx, key, zl_int(step), lifetime, true) ||
                                   zl_cache_add(key, step, NULL, &sum));
    return with_success(cx, done ? zl_int(sum) : zl_undefined(), success);
}

//@ function apcu_dec(string $key, int $step = 1, &$success = null, int $ttl = 0): int|false
static zl_value fn_apcu_dec(zl_context *cx, zl_string *key, int64_t step, zl_reference *success, int64_t lifetime) {
    return fn_apcu_inc(cx, key, (int64_t)-(uint64_t)step, success, lifetime);
}

//@ function apcu_cas(string $key, int $old, int $new): bool
static bool fn_apcu_cas(zl_context *cx, zl_string *key, int64_t old, int64_t new) {
    return zl_apcu_is_enabled(cx) && zl_cache_add(key, (int64_t)((uint64_t)new - (uint64_t)old), &old, &new);
}

// No lock is held while the callback runs: several requests may compute the value, and the first to finish sets it.
//@ function apcu_entry(string $key, callable $callback, int $ttl = 0): mixed
static zl_value fn_apcu_entry(zl_context *cx, zl_string *key, zl_callable *compute, int64_t lifetime) {
    zl_value name = zl_string_value(key);
    zl_value value = ask_about(cx, name, get);
    if (zl_is_defined(value) || cx->exception) return value;
    value = zl_call(cx, compute, 1, &name);
    if (cx->exception || !zl_apcu_is_enabled(cx) || put(cx, key, value, lifetime, true)) return value;
    zl_value winner = get(cx, key);
    if (zl_is_defined(winner)) zl_replace(cx, &value, winner);
    return value;
}

//@ function apcu_clear_cache(): bool
static bool fn_apcu_clear_cache(zl_context *cx) {
    if (zl_apcu_is_enabled(cx)) zl_cache_clear();
    return true;
}

//@ function apcu_key_info(string $key): ?array
static zl_array *fn_apcu_key_info(zl_context *cx, zl_string *key) {
    zl_cached_facts facts;
    if (!zl_apcu_is_enabled(cx) || !zl_cache_get(cx, key, &facts, NULL, false)) return NULL;
    zl_array *info = zl_array_new_map(cx, 8);
    zl_array_set(cx, info, ZL_STR("hits"), zl_int(facts.hits));
    zl_apcu_add_facts(cx, info, &facts,
                      APC_ITER_ATIME | APC_ITER_MTIME | APC_ITER_CTIME | APC_ITER_DTIME | APC_ITER_TTL);
    zl_array_set(cx, info, ZL_STR("refs"), zl_int(0));
    return info;
}

static zl_array *list_entries(zl_context *cx) {
    zl_array *keys = zl_cache_keys(cx);
    zl_array *list = zl_array_new(cx, keys->count);
    ZL_ARRAY_EACH (keys, at) {
        zl_cached_facts facts;
        if (!zl_cache_get(cx, keys->values[at].string, &facts, NULL, false)) continue;
        zl_array *info = zl_array_new_map(cx, 9);
        zl_array_set(cx, info, ZL_STR("info"), zl_retain(keys->values[at]));
        zl_apcu_add_facts(cx, info, &facts, UINT32_MAX);
        zl_array_push(cx, list, zl_array_value(info));
    }
    zl_array_release(cx, keys);
    return list;
}

//@ function apcu_cache_info(bool $limited = false): array|false
static zl_array *fn_apcu_cache_info(zl_context *cx, bool limited) {
    if (!zl_apcu_is_enabled(cx)) return NULL;
    zl_cache_totals totals = zl_cache_count();
    zl_array *info = zl_array_new_map(cx, 8);
    zl_array_set(cx, info, ZL_STR("num_slots"), zl_int(ZL_CACHE_BUCKET_COUNT));
    zl_array_set(cx, info, ZL_STR("ttl"), zl_int(0));
    zl_array_set(cx, info, ZL_STR("num_hits"), zl_float((double)totals.hits));
    zl_array_set(cx, info, ZL_STR("num_misses"), zl_float((double)totals.misses));
    zl_array_set(cx, info, ZL_STR("num_inserts"), zl_float((double)totals.inserts));
    zl_array_set(cx, info, ZL_STR("num_entries"), zl_int(totals.entries));
    zl_array_set(cx, info, ZL_STR("expunges"), zl_float((double)totals.expunges));
    zl_array_set(cx, info, ZL_STR("start_time"), zl_int(totals.started));
    zl_array_set(cx, info, ZL_STR("mem_size"), zl_float((double)totals.used));
    zl_array_set(cx, info, ZL_STR("memory_type"), zl_string_value(ZL_STR("mmap")));
    if (limited) return info;
    zl_array_set(cx, info, ZL_STR("cache_list"), zl_array_value(list_entries(cx)));
    zl_array_set(cx, info, ZL_STR("deleted_list"), zl_array_value(zl_empty_array()));
    return info;
}

//@ function apcu_sma_info(bool $limited = false): array|false
static zl_array *fn_apcu_sma_info(zl_context *cx, bool limited) {
    if (!zl_apcu_is_enabled(cx)) return NULL;
    zl_array *info = zl_array_new_map(cx, 3);
    zl_array_set(cx, info, ZL_STR("num_seg"), zl_int(1));
    zl_array_set(cx, info, ZL_STR("seg_size"), zl_float((double)capacity(cx)));
    zl_array_set(cx, info, ZL_STR("avail_mem"), zl_float((double)capacity(cx) - (double)zl_cache_count().used));
    return info;
}
