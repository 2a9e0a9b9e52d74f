// Building the arrays that decoders read.
#include "ext/standard/records.h"

zl_value zl_record_key_slow(zl_context *cx, zl_string **cached, const char *bytes, size_t length) {
    zl_string *key = zl_find_interned(cx, bytes, length);
    if (!key) key = zl_text_value(cx, bytes, length).string;
    zl_string_release(cx, *cached);
    *cached = key;
    return zl_retain(zl_string_value(key));
}

static bool has_keys(const zl_array *model, const zl_record_field *fields, size_t count) {
    if (!model || model->count != count) return false;
    for (size_t i = 0; i < count; i++) {
        zl_string *key = model->keys->entries[i].string;
        if (!zl_is(fields[i].key, ZL_STRING) || !zl_string_equals(key, fields[i].key.string)) return false;
    }
    return true;
}

static zl_array *build_by_key(zl_context *cx, const zl_record_field *fields, size_t count) {
    zl_array *record = zl_is(fields[0].key, ZL_INT) ? zl_array_new(cx, count) : zl_array_new_map(cx, count);
    for (size_t i = 0; i < count; i++) {
        zl_array_set_key(cx, record, fields[i].key, fields[i].value);
        zl_release(cx, fields[i].key);
    }
    return record;
}

static void remember(zl_context *cx, zl_array **model, const zl_array *record) {
    for (uint32_t i = 0; i < record->used; i++) {
        zl_value key = zl_array_key_at(record, i);
        if (!zl_is(key, ZL_STRING) || key.string->length > ZL_RECORD_KEY_LIMIT) return;
    }
    zl_array *copy = zl_array_new_like(cx, record);
    for (uint32_t i = 0; i < copy->used; i++)
        copy->values[i] = zl_null();
    zl_array_release(cx, *model);
    *model = copy;
}

zl_array *zl_record_build(zl_context *cx, zl_record_cache *cache, const zl_record_field *fields, size_t count) {
    if (count == 0) return zl_empty_array();
    zl_value first = fields[0].key, last = fields[count - 1].key;
    if (count > ZL_RECORD_SIZE_LIMIT || !zl_is(first, ZL_STRING) || !zl_is(last, ZL_STRING)) {
        return build_by_key(cx, fields, count);
    }
    uint32_t hash = zl_string_hash(first.string) + 3 * zl_string_hash(last.string) + (uint32_t)count;
    zl_array **model = &cache->models[hash % ZL_COUNT_OF(cache->models)];
    if (!has_keys(*model, fields, count)) {
        zl_array *record = build_by_key(cx, fields, count);
        remember(cx, model, record);
        return record;
    }
    zl_array *record = zl_array_new_like(cx, *model);
    for (size_t i = 0; i < count; i++) {
        record->values[i] = fields[i].value;
        zl_release(cx, fields[i].key);
    }
    return record;
}
