// Reading a .mo file. Its messages are sorted, so it is searched as it lies. It is copied, not mapped: a mapped file
// that someone rewrites would crash the process.
#include "ext/gettext/catalog.h"

#include "request/path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const uint32_t magic_number = 0x950412DE;

enum { REVISION_AT = 4, COUNT_AT = 8, MESSAGES_AT = 12, TRANSLATIONS_AT = 16, HEADER_SIZE = 20, ENTRY_SIZE = 8 };

struct zl_catalog {
    zl_descriptor file;
    zl_string *data;
    bool is_swapped;
    char charset[64];
    uint64_t form_count;
    const zl_plural_rule *rule; // NULL for that of English.
};

typedef struct span {
    const char *bytes;
    size_t length;
} span;

// 0 past the end.
static uint32_t word_at(const zl_catalog *catalog, size_t offset) {
    uint32_t word = 0;
    if (offset + sizeof word <= catalog->data->length) memcpy(&word, catalog->data->bytes + offset, sizeof word);
    return catalog->is_swapped ? __builtin_bswap32(word) : word;
}

// One that lies outside the file is empty.
static span entry_of(const zl_catalog *catalog, size_t table, size_t index) {
    size_t entry = word_at(catalog, table) + index * ENTRY_SIZE;
    size_t length = word_at(catalog, entry);
    size_t offset = word_at(catalog, entry + sizeof(uint32_t));
    bool fits = offset + length <= catalog->data->length;
    return fits ? (span){catalog->data->bytes + offset, length} : (span){"", 0};
}

static const char *choose_form(const zl_catalog *catalog, span forms, uint64_t count) {
    uint64_t index = catalog->rule ? zl_plural_rule_apply(catalog->rule, count) : count != 1;
    const char *form = forms.bytes;
    for (index = index < catalog->form_count ? index : 0; index > 0; index--) {
        form += strlen(form) + 1;
        if (form >= forms.bytes + forms.length) return forms.bytes;
    }
    return form;
}

const char *zl_catalog_find(const zl_catalog *catalog, const char *message, zl_optional_int count) {
    for (size_t low = 0, high = word_at(catalog, COUNT_AT); low < high;) {
        size_t middle = (low + high) / 2;
        int order = strcmp(message, entry_of(catalog, MESSAGES_AT, middle).bytes);
        if (order < 0) high = middle;
        if (order > 0) low = middle + 1;
        if (order != 0) continue;
        span forms = entry_of(catalog, TRANSLATIONS_AT, middle);
        return count.present ? choose_form(catalog, forms, (uint64_t)count.value) : forms.bytes;
    }
    return NULL;
}

const char *zl_catalog_charset(const zl_catalog *catalog) {
    return catalog->charset;
}

static const char *after(const char *text, const char *label) {
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : NULL;
}

// The translation of the empty message describes the catalogue.
static void read_description(zl_context *cx, zl_catalog *catalog) {
    const char *description = zl_catalog_find(catalog, "", (zl_optional_int){0}) ?: "";
    const char *charset = after(description, "charset=") ?: "";
    memcpy(catalog->charset, charset, zl_min_size(strcspn(charset, " \t\r\n"), sizeof catalog->charset - 1));
    const char *count = after(description, "nplurals=");
    const char *rule = after(description, "plural=");
    if (count && rule) catalog->rule = zl_plural_rule_parse(cx, rule);
    catalog->form_count = catalog->rule ? strtoull(count, NULL, 10) : 2;
}

static bool read_data(zl_context *cx, zl_catalog *catalog) {
    struct stat status;
    if (fstat(catalog->file.number, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < HEADER_SIZE)
        return false;
    catalog->data = zl_string_alloc(cx, (size_t)status.st_size, 1);
    if (read(catalog->file.number, catalog->data->bytes, catalog->data->length) != status.st_size) return false;
    catalog->is_swapped = word_at(catalog, 0) != magic_number;
    return word_at(catalog, 0) == magic_number && word_at(catalog, REVISION_AT) >> 16 <= 1;
}

const zl_catalog *zl_catalog_read(zl_context *cx, const char *path) {
    if (!zl_path_allowed(cx, path, false)) return NULL;
    zl_catalog *catalog = zl_alloc_zeroed(cx, sizeof *catalog);
    int descriptor = zl_path_open(cx, path, O_RDONLY | O_NONBLOCK, 0);
    if (descriptor >= 0) zl_descriptor_own(cx, &catalog->file, descriptor);
    bool is_valid = descriptor >= 0 && read_data(cx, catalog);
    if (descriptor >= 0) zl_descriptor_close(&catalog->file);
    if (is_valid) {
        read_description(cx, catalog);
        return catalog;
    }
    zl_string_release(cx, catalog->data);
    zl_free(cx, catalog);
    return NULL;
}
