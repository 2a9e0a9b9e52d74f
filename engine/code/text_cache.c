// The cache of compiled text.
#include "code/text_cache.h"

#include "code/generation.h"
#include "value/string.h"

typedef struct cached_text {
    zl_string *key; // The name, a NUL, a byte for what else the compiler looks at, then the source.
    const zl_unit *unit;
} cached_text;

const zl_unit *zl_compile_cached(zl_context *cx, const zl_string *source, const zl_string *name,
                                 zl_parse_options options, bool shares_declarations) {
    zl_shared_set *cache = &cx->generation->evals;
    int dialect = options.short_open_tag | options.starts_in_php << 1 | options.skip_shebang << 2 |
                  (cx->settings.assertions < 0) << 3;
    zl_buffer key = {0};
    zl_buffer_add(cx, &key, name->bytes, name->length + 1);
    zl_buffer_add_byte(cx, &key, (char)dialect);
    zl_buffer_add_string(cx, &key, source);
    const cached_text *cached = zl_shared_set_find(cache, key.bytes, key.length, zl_hash_bytes(key.bytes, key.length));
    const zl_unit *unit = cached ? cached->unit : zl_compile(cx, source, name, options);
    if (!cached) {
        bool is_kept = shares_declarations || !unit->declares_anything;
        if (is_kept) {
            cached_text entry = {zl_intern(cx, key.bytes, key.length), unit};
            zl_shared_set_add(cx, cache, zl_generation_copy(cx, &entry, sizeof entry));
        }
        // Nothing says that the text will come again, so it all counts towards starting a new generation.
        zl_generation_count_dead(cx, unit->size + (is_kept ? key.length : name->length));
    }
    zl_buffer_free(cx, &key);
    return unit;
}
