// The gettext functions. Domains, their folders and the language all belong to the request.
#include "ext/gettext/catalog.h"
#include "ext/iconv/converter.h"
#include "ext/standard/locale.h"
#include "request/path.h"
#include "request/request.h"

#include <langinfo.h>
#include <locale.h>

enum { DOMAIN_LIMIT = 1024, MESSAGE_LIMIT = 4096 };

typedef struct domain {
    zl_string *name;
    zl_string *folder;
    zl_string *charset;   // NULL for the locale's.
    zl_string *languages; // With `category`, what `catalogs` were found for; NULL before a search.
    int64_t category;
    zl_array *catalogs; // The best first.
} domain;

// Both tables hold pointers.
//@ state
typedef struct gettext_state {
    domain *current;
    zl_array *domains; // By name.
    zl_array *files;   // By path; NULL for one that is no catalogue.
} gettext_state;

static zl_value pointer_value(const void *pointer) {
    return (zl_value){.pointer = (void *)pointer, .tag = ZL_INT};
}

static zl_value *table_slot(zl_context *cx, zl_array **table, zl_string *key) {
    if (!*table) *table = zl_array_new_map(cx, 8);
    return zl_array_slot(cx, *table, zl_string_value(key));
}

static domain *domain_named(zl_context *cx, zl_string *name) {
    zl_value *slot = table_slot(cx, &ZL_STATE(cx, gettext_state)->domains, name);
    if (slot->tag == ZL_INT) return slot->pointer;
    domain *added = zl_alloc(cx, sizeof *added);
    *added = (domain){zl_string_retain(name), ZL_STR("/usr/share/locale")};
    *slot = pointer_value(added);
    return added;
}

// NULL after an exception.
static domain *domain_argument(zl_context *cx, zl_string *name) {
    if (name->length > 0 && name->length <= DOMAIN_LIMIT) return domain_named(cx, name);
    zl_throw_argument(cx, ZL_VALUE_ERROR, 1, name->length ? "is too long" : "must not be empty");
    return NULL;
}

static domain *current_domain(zl_context *cx) {
    gettext_state *state = ZL_STATE(cx, gettext_state);
    if (!state->current) state->current = domain_named(cx, ZL_STR("messages"));
    return state->current;
}

// Takes `text` over.
static void replace_text(zl_context *cx, zl_string **place, zl_string *text) {
    zl_string_release(cx, *place);
    *place = text;
}

static const char *category_folder(int64_t category) {
    static const char *const names[] = {
        [LC_CTYPE] = "LC_CTYPE",     [LC_NUMERIC] = "LC_NUMERIC",   [LC_TIME] = "LC_TIME",
        [LC_COLLATE] = "LC_COLLATE", [LC_MONETARY] = "LC_MONETARY", [LC_MESSAGES] = "LC_MESSAGES",
    };
    return (uint64_t)category < ZL_COUNT_OF(names) ? names[category] : NULL;
}

static void add_catalog(zl_context *cx, domain *self, const zl_buffer *language) {
    zl_string *path = zl_string_format(cx, "%s/%.*s/%s/%s.mo", self->folder->bytes, (int)language->length,
                                       language->bytes, category_folder(self->category), self->name->bytes);
    zl_value *slot = table_slot(cx, &ZL_STATE(cx, gettext_state)->files, path);
    if (slot->tag != ZL_INT) *slot = pointer_value(zl_catalog_read(cx, path->bytes));
    if (slot->pointer) zl_array_push(cx, self->catalogs, *slot);
    zl_string_release(cx, path);
}

// ".UTF-8" becomes ".utf8".
static void add_plain_charset(zl_context *cx, zl_buffer *name, const char *start, const char *end) {
    for (const char *at = start; at < end; at++) {
        if (*at != '-') zl_buffer_add_byte(cx, name, zl_lower(*at));
    }
}

// Tries "language_TERRITORY.charset@modifier" with fewer and fewer of its parts, in the C library's order.
static void add_language(zl_context *cx, domain *self, const char *name, const char *end) {
    enum { PLAIN_CHARSET = 1, CHARSET = 2, TERRITORY = 4, MODIFIER = 8 };
    const char *territory = name + strcspn(name, "_.@:");
    const char *charset = territory + strcspn(territory, ".@:");
    const char *modifier = charset + strcspn(charset, "@:");
    int present = (territory < charset ? TERRITORY : 0) | (charset < modifier ? CHARSET | PLAIN_CHARSET : 0) |
                  (modifier < end ? MODIFIER : 0);
    for (int parts = present; parts >= 0; parts--) {
        if (parts & ~present || (parts & CHARSET && parts & PLAIN_CHARSET)) continue;
        zl_buffer variant = {0};
        zl_buffer_add(cx, &variant, name, (size_t)((parts & TERRITORY ? charset : territory) - name));
        if (parts & CHARSET) zl_buffer_add(cx, &variant, charset, (size_t)(modifier - charset));
        if (parts & PLAIN_CHARSET) add_plain_charset(cx, &variant, charset, modifier);
        if (parts & MODIFIER) zl_buffer_add(cx, &variant, modifier, (size_t)(end - modifier));
        add_catalog(cx, self, &variant);
        zl_buffer_free(cx, &variant);
    }
}

// A list with colons, in which "C" ends the search.
static const char *wanted_languages(zl_context *cx, int64_t category) {
    zl_locale_install(cx);
    const char *locale = nl_langinfo(_NL_LOCALE_NAME((int)category));
    const char *preferred = strcmp(locale, "C") == 0 ? NULL : zl_getenv(cx, "LANGUAGE");
    return preferred && *preferred ? preferred : locale;
}

static const zl_array *catalogs_of(zl_context *cx, domain *self, int64_t category) {
    const char *languages = wanted_languages(cx, category);
    if (self->languages && self->category == category && strcmp(self->languages->bytes, languages) == 0)
        return self->catalogs;
    zl_array *old = self->catalogs;
    self->catalogs = zl_array_new(cx, 2);
    zl_array_release(cx, old);
    self->category = category;
    replace_text(cx, &self->languages, zl_string_from_c(cx, languages));
    for (const char *name = languages, *end; *(name += strspn(name, ":")); name = end) {
        end = strchrnul(name, ':');
        if (*name == 'C' && end == name + 1) break;
        // Sites take the language from their visitors, so it must not lead out of the folder.
        if (*name != '.' && !memchr(name, '/', (size_t)(end - name))) add_language(cx, self, name, end);
    }
    return self->catalogs;
}

// NULL if the text cannot be converted.
static zl_string *convert(zl_context *cx, const domain *self, const char *text, const char *from) {
    const char *to = self->charset ? self->charset->bytes : nl_langinfo(CODESET);
    if (!*from || strcasecmp(from, to) == 0) return zl_string_from_c(cx, text);
    zl_string *target = zl_string_format(cx, "%s//TRANSLIT", to);
    zl_buffer converted = {0};
    zl_iconv_error error = zl_iconv_add(cx, &converted, text, strlen(text), target->bytes, from);
    zl_string_release(cx, target);
    if (error == ZL_ICONV_OK) return zl_buffer_finish(cx, &converted);
    zl_buffer_free(cx, &converted);
    return NULL;
}

typedef struct question {
    uint32_t argument; // The number of `singular`.
    int64_t category;
    zl_string *singular;
    zl_string *plural; // NULL when there is no count.
    int64_t count;
} question;

static bool check_question(zl_context *cx, question asked) {
    if (asked.singular->length > MESSAGE_LIMIT) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, asked.argument, "is too long");
    } else if (asked.plural && asked.plural->length > MESSAGE_LIMIT) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, asked.argument + 1, "is too long");
    } else if (asked.category == LC_ALL) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, asked.plural ? 5 : 3, "cannot be LC_ALL");
    }
    return !cx->exception;
}

static zl_string *translate(zl_context *cx, domain *self, question asked) {
    if (!self || !check_question(cx, asked)) return NULL;
    const zl_array *catalogs =
        category_folder(asked.category) ? catalogs_of(cx, self, asked.category) : zl_empty_array();
    for (uint32_t i = 0; i < catalogs->count; i++) {
        const zl_catalog *catalog = catalogs->values[i].pointer;
        const char *text =
            zl_catalog_find(catalog, asked.singular->bytes, (zl_optional_int){asked.count, asked.plural != NULL});
        zl_string *translation = text ? convert(cx, self, text, zl_catalog_charset(catalog)) : NULL;
        if (translation) return translation;
    }
    return zl_string_retain(asked.plural && asked.count != 1 ? asked.plural : asked.singular);
}

//@ function gettext(string $message): string
//@ function _(string $message): string
static zl_string *fn_gettext(zl_context *cx, zl_string *message) {
    return translate(cx, current_domain(cx), (question){1, LC_MESSAGES, message});
}

//@ function dcgettext(string $domain, string $message, int $category): string
static zl_string *fn_dcgettext(zl_context *cx, zl_string *name, zl_string *message, int64_t category) {
    return translate(cx, domain_argument(cx, name), (question){2, category, message});
}

//@ function dgettext(string $domain, string $message): string
static zl_string *fn_dgettext(zl_context *cx, zl_string *name, zl_string *message) {
    return fn_dcgettext(cx, name, message, LC_MESSAGES);
}

//@ function ngettext(string $singular, string $plural, int $count): string
static zl_string *fn_ngettext(zl_context *cx, zl_string *singular, zl_string *plural, int64_t count) {
    return translate(cx, current_domain(cx), (question){1, LC_MESSAGES, singular, plural, count});
}

//@ function dcngettext(string $domain, string $singular, string $plural, int $count, int $category): string
static zl_string *fn_dcngettext(zl_context *cx, zl_string *name, zl_string *singular, zl_string *plural, int64_t count,
                                int64_t category) {
    return translate(cx, domain_argument(cx, name), (question){2, category, singular, plural, count});
}

//@ function dngettext(string $domain, string $singular, string $plural, int $count): string
static zl_string *fn_dngettext(zl_context *cx, zl_string *name, zl_string *singular, zl_string *plural, int64_t count) {
    return fn_dcngettext(cx, name, singular, plural, count, LC_MESSAGES);
}

//@ function textdomain(?string $domain = null): string
static zl_string *fn_textdomain(zl_context *cx, zl_string *name) {
    if (name && zl_string_is(name, "0")) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "cannot be zero");
        return NULL;
    }
    domain *self = name ? domain_argument(cx, name) : current_domain(cx);
    if (!self) return NULL;
    ZL_STATE(cx, gettext_state)->current = self;
    return zl_string_retain(self->name);
}

//@ function bindtextdomain(path $domain, ?path $directory = null): string|false
static zl_string *fn_bindtextdomain(zl_context *cx, zl_string *name, zl_string *folder) {
    domain *self = domain_argument(cx, name);
    if (!self) return NULL;
    if (folder) {
        char buffer[PATH_MAX];
        const char *path = zl_path_real(cx, zl_to_bool(cx, zl_string_value(folder)) ? folder->bytes : ".", buffer);
        if (!path || !zl_path_allowed(cx, path, true)) return NULL;
        replace_text(cx, &self->folder, zl_string_from_c(cx, path));
        replace_text(cx, &self->languages, NULL);
    }
    return zl_string_retain(self->folder);
}

//@ function bind_textdomain_codeset(string $domain, ?string $codeset = null): string|false
static zl_string *fn_bind_textdomain_codeset(zl_context *cx, zl_string *name, zl_string *charset) {
    domain *self = domain_argument(cx, name);
    if (self && charset) replace_text(cx, &self->charset, zl_string_retain(charset));
    return self && self->charset ? zl_string_retain(self->charset) : NULL;
}
