// The cache of compiled text.
#include "code/text_cache.h"

#include "code/generation.h"
#include "value/string.h"

typedef struct cached_text {
    zl_string *key; // The name, a NUL, a byte for what else the compiler looks at, then the source.
    const zl_unit *unit;
} cached_text;

static void keep(zl_context *cx, const char *key, size_t length, const zl_unit *unit) {
    cached_text entry = {zl_intern(cx, key, length), unit};
    zl_shared_set_add(cx, &cx->generation->evals, zl_generation_copy(cx, &entry, sizeof entry));
}

static const cached_text *find(zl_context *cx, const char *key, size_t length) {
    return zl_shared_set_find(&cx->generation->evals, key, length, zl_hash_bytes(key, length));
}

// A file in an archive lasts as a plain one does, until its text changes. Its name alone is a key that records it.
static bool is_new_archived_file(zl_context *cx, const zl_string *name) {
    if (strncmp(name->bytes, "phar://", strlen("phar://")) != 0 || find(cx, name->bytes, name->length)) return false;
    keep(cx, name->bytes, name->length, NULL);
    return true;
}

const zl_unit *zl_compile_cached(zl_context *cx, const zl_string *source, const zl_string *name,
                                 zl_parse_options options, bool shares_declarations) {

    int dialect = options.short_open_tag | options.starts_in_php << 1 | options.skip_shebang << 2 |
                  (cx->settings.assertions < 0) << 3;
    zl_buffer key = {0};
    zl_buffer_add(cx, &key, name->bytes, name->length + 1);
    zl_buffer_add_byte(cx, &key, (char)dialect);
    zl_buffer_add_string(cx, &key, source);
    const cached_text *cached = find(cx, key.bytes, key.length);
    const zl_unit *unit = cached ? cached->unit : zl_compile(cx, source, name, options);
    if (!cached) {
        bool is_kept = shares_declarations || !unit->declares_anything;
        if (is_kept) keep(cx, key.bytes, key.length, unit);
        // Nothing says that other text will come again, so it all counts towards starting a new generation.
        if (!shares_declarations || !is_new_archived_file(cx, name))
            zl_generation_count_dead(cx, unit->size + (is_kept ? key.length : name->length));
    }
    zl_buffer_free(cx, &key);
    return unit;
}
