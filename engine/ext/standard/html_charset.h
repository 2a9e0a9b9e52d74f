// The charsets and the named character references that the HTML functions know.
#pragma once
#include "ext/standard/text.h"

typedef enum html_charset {
    // Single-byte ones, in the order of their tables.
    CHARSET_LATIN1,
    CHARSET_CP1252,
    CHARSET_LATIN9,
    CHARSET_CP1251,
    CHARSET_ISO_CYRILLIC,
    CHARSET_CP866,
    CHARSET_MAC_ROMAN,
    CHARSET_KOI8R,
    CHARSET_UTF8,
    // Of these, only the shape of a character is known.
    CHARSET_BIG5,
    CHARSET_BIG5_HKSCS,
    CHARSET_GB2312,
    CHARSET_SHIFT_JIS,
    CHARSET_EUC_JP,
} html_charset;

enum { ENTITY_HTML4 = 1, ENTITY_HTML5 = 2 };

typedef struct html_entity {
    uint32_t character;
    uint16_t second; // Or 0.
    uint16_t name_offset;
    uint8_t name_length;
    uint8_t standards;
} html_entity;

// A missing or empty name is the default charset. Warns of an unknown one and takes UTF-8.
html_charset zl_html_charset(zl_context *cx, const zl_string *name);
// One character, as Unicode unless the charset is past CHARSET_UTF8; or ZL_BAD_CHARACTER.
uint32_t zl_html_read(html_charset charset, const char **at, const char *end);
// NULL if the charset lacks the character.
char *zl_html_write(html_charset charset, char *out, uint32_t character);

// These give NULL when the standard has none.
const html_entity *zl_entity_named(const char *name, size_t length, int standard);
const html_entity *zl_entity_for(uint32_t character, uint32_t second, int standard);
// Each character's entity in turn, starting from NULL.
const html_entity *zl_entity_after(const html_entity *entity, int standard);
// Writes "&name;".
char *zl_entity_write(char *out, const html_entity *entity);
