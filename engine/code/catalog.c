// Merging modules' tables into those that the engine was built with.
#include "code/catalog.h"

#include "code/generation.h"
#include "zlife.h"

#include <strings.h>

extern const uint32_t zl_native_state_counts[2];

const zl_catalog *zl_catalog_of(zl_context *cx) {
    return cx->generation->catalog;
}

void zl_catalog_start(zl_catalog *catalog) {
    *catalog = (zl_catalog){
        .class_constants = zl_native_class_constants,
        .settings = zl_native_settings,
        .extensions = zl_native_extensions,
    };
    memcpy(catalog->symbols, zl_native_symbols, sizeof catalog->symbols);
    memcpy(catalog->state_counts, zl_native_state_counts, sizeof catalog->state_counts);
}

static const char *find_clash(const zl_native_list *list, const zl_native_list *more) {
    for (uint32_t i = 0; i < more->count; i++) {
        const char *key = more->entries[i].key;
        if (zl_native_find(list, key, strlen(key))) return key;
    }
    return NULL;
}

static void merge(zl_arena *arena, zl_native_list *list, const zl_native_list *more) {
    if (more->count == 0) return;
    zl_native_entry *merged = zl_arena_alloc(arena, (list->count + more->count) * sizeof *merged);
    for (uint32_t old = 0, added = 0; old + added < list->count + more->count;) {
        bool takes_old =
            added == more->count || (old < list->count && strcmp(list->entries[old].key, more->entries[added].key) < 0);
        zl_native_entry *next = &merged[old + added];
        *next = takes_old ? list->entries[old++] : more->entries[added++];
    }
    *list = (zl_native_list){merged, list->count + more->count};
}

static uint32_t length_of(const void *items) {
    uint32_t count = 0;
    while (((const void *const *)items)[count])
        count++;
    return count;
}

static void assign_indexes(zl_catalog *catalog, const zl_module *module) {
    const zl_native_list *classes = &module->symbols[ZL_SYMBOL_CLASS];
    for (uint32_t i = 0; i < classes->count; i++)
        ((zl_native_class *)classes->entries[i].item)->index = catalog->symbols[ZL_SYMBOL_CLASS].count + i;
    for (uint32_t i = 0; i < module->settings.count; i++)
        ((zl_native_ini *)module->settings.entries[i].item)->index = catalog->settings.count + i;
    for (uint32_t *const *state = module->states; *state; state++)
        **state = catalog->state_counts[0]++;
    for (uint32_t *const *state = module->lasting_states; *state; state++)
        **state = catalog->state_counts[1]++;
}

const char *zl_catalog_add(zl_catalog *catalog, zl_arena *arena, const zl_module *module) {
    const char *clash = find_clash(&catalog->settings, &module->settings);
    for (zl_symbol_kind kind = 0; !clash && kind < ZL_SYMBOL_KINDS; kind++)
        clash = find_clash(&catalog->symbols[kind], &module->symbols[kind]);
    if (clash) return clash;
    if (catalog->state_counts[0] + length_of(module->states) > ZL_STATE_LIMIT) return "";
    if (catalog->state_counts[1] + length_of(module->lasting_states) > ZL_STATE_LIMIT) return "";

    assign_indexes(catalog, module);
    for (zl_symbol_kind kind = 0; kind < ZL_SYMBOL_KINDS; kind++)
        merge(arena, &catalog->symbols[kind], &module->symbols[kind]);
    merge(arena, &catalog->class_constants, &module->class_constants);
    merge(arena, &catalog->settings, &module->settings);
    uint32_t count = length_of(catalog->extensions);
    const char **extensions = zl_arena_zeroed(arena, (count + 2) * sizeof(char *));
    memcpy(extensions, catalog->extensions, count * sizeof(char *));
    extensions[count] = module->name;
    catalog->extensions = extensions;
    *ZL_PUSH(arena, catalog->modules) = module;
    if (module->observer) *ZL_PUSH(arena, catalog->observers) = module->observer;
    return NULL;
}

const zl_module *zl_catalog_module(const zl_catalog *catalog, const char *name) {
    for (uint32_t i = 0; i < catalog->modules.count; i++) {
        if (strcasecmp(catalog->modules.items[i]->name, name) == 0) return catalog->modules.items[i];
    }
    return NULL;
}

const char *zl_extension_version(zl_context *cx, const char *name) {
    const zl_module *module = zl_catalog_module(zl_catalog_of(cx), name);
    return module ? module->version : ZL_PHP_VERSION;
}

bool zl_word_list_has(const char *list, const char *word) {
    static const char separators[] = ", \t\r\n";
    size_t wanted = strlen(word);
    for (size_t length; *(list += strspn(list, separators)); list += length) {
        length = strcspn(list, separators);
        if (length == wanted && zl_bytes_equal_folded(list, word, length)) return true;
    }
    return false;
}
