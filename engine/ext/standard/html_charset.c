// The charsets and the named character references that the HTML functions know.
#include "ext/standard/html_charset.h"
#include "base/utf8.h"
#include "request/request.h"
#include "tables/html_entities.h"

html_charset zl_html_charset(zl_context *cx, const zl_string *given) {
    static const struct {
        char name[15];
        uint8_t charset;
    } names[] = {
        {"ISO-8859-1", CHARSET_LATIN1},
        {"ISO8859-1", CHARSET_LATIN1},
        {"ISO-8859-15", CHARSET_LATIN9},
        {"ISO8859-15", CHARSET_LATIN9},
        {"cp1252", CHARSET_CP1252},
        {"Windows-1252", CHARSET_CP1252},
        {"1252", CHARSET_CP1252},
        {"BIG5", CHARSET_BIG5},
        {"950", CHARSET_BIG5},
        {"GB2312", CHARSET_GB2312},
        {"936", CHARSET_GB2312},
        {"Shift_JIS", CHARSET_SHIFT_JIS},
        {"SJIS", CHARSET_SHIFT_JIS},
        {"932", CHARSET_SHIFT_JIS},
        {"SJIS-win", CHARSET_SHIFT_JIS},
        {"CP932", CHARSET_SHIFT_JIS},
        {"EUCJP", CHARSET_EUC_JP},
        {"EUC-JP", CHARSET_EUC_JP},
        {"eucJP-win", CHARSET_EUC_JP},
        {"BIG5-HKSCS", CHARSET_BIG5_HKSCS},
        {"KOI8-R", CHARSET_KOI8R},
        {"koi8-ru", CHARSET_KOI8R},
        {"koi8r", CHARSET_KOI8R},
        {"cp1251", CHARSET_CP1251},
        {"Windows-1251", CHARSET_CP1251},
        {"win-1251", CHARSET_CP1251},
        {"iso8859-5", CHARSET_ISO_CYRILLIC},
        {"iso-8859-5", CHARSET_ISO_CYRILLIC},
        {"cp866", CHARSET_CP866},
        {"866", CHARSET_CP866},
        {"ibm866", CHARSET_CP866},
        {"MacRoman", CHARSET_MAC_ROMAN},
    };
    const char *name = given && given->bytes[0] ? given->bytes : zl_internal_encoding(cx);
    if (!*name || zl_bytes_equal_folded(name, "utf-8", sizeof "utf-8")) return CHARSET_UTF8;
    for (size_t i = 0; i < ZL_COUNT_OF(names); i++) {
        if (zl_bytes_equal_folded(name, names[i].name, strlen(names[i].name) + 1)) return names[i].charset;
    }
    zl_warn(cx, "Charset \"%s\" is not supported, assuming UTF-8", name);
    return CHARSET_UTF8;
}

static bool within(unsigned byte, unsigned low, unsigned high) {
    return byte >= low && byte <= high;
}

// These give a character's length, negated if it is bad. A string's NUL is never a valid later byte.

static int measure_big5(const unsigned char *bytes, bool hong_kong) {
    if (!within(bytes[0], 0x81, 0xFE)) return hong_kong ? -1 : 1;
    return within(bytes[1], 0x40, 0x7E) || within(bytes[1], 0xA1, 0xFE) ? 2 : -1;
}

static bool starts_gb2312(unsigned byte) {
    return byte != 0x8E && byte != 0x8F && byte != 0xA0 && byte != 0xFF;
}

static int measure_gb2312(const unsigned char *bytes) {
    if (!within(bytes[0], 0xA1, 0xFE)) return starts_gb2312(bytes[0]) ? 1 : -1;
    if (within(bytes[1], 0xA1, 0xFE)) return 2;
    return starts_gb2312(bytes[1]) ? -1 : -2;
}

static int measure_shift_jis(const unsigned char *bytes) {
    if (!within(bytes[0], 0x81, 0x9F) && !within(bytes[0], 0xE0, 0xFC)) return within(bytes[0], 0xA1, 0xDF) ? 1 : -1;
    return within(bytes[1], 0x40, 0xFC) && bytes[1] != 0x7F ? 2 : -1;
}

static bool is_unused_in_euc(unsigned byte) {
    return byte == 0xA0 || byte == 0xFF;
}

static int measure_euc_jp(const unsigned char *bytes) {
    if (is_unused_in_euc(bytes[0])) return -1;
    if (bytes[0] < 0xA1 && bytes[0] != 0x8E && bytes[0] != 0x8F) return 1;
    if (within(bytes[1], 0xA1, bytes[0] == 0x8E ? 0xDF : 0xFE))
        return bytes[0] != 0x8F ? 2 : within(bytes[2], 0xA1, 0xFE) ? 3 : -1;
    if (!is_unused_in_euc(bytes[1])) return -1;
    return bytes[0] == 0x8F && is_unused_in_euc(bytes[2]) ? -3 : -2;
}

uint32_t zl_html_read(html_charset charset, const char **at, const char *end) {
    const unsigned char *bytes = (const unsigned char *)*at;
    if (charset == CHARSET_UTF8 || bytes[0] < 0x80) return zl_read_html_utf8(at, end);
    if (charset < CHARSET_UTF8) return upper_halves[charset][*(*at)++ & 0x7F];
    int length = charset == CHARSET_GB2312      ? measure_gb2312(bytes)
                 : charset == CHARSET_SHIFT_JIS ? measure_shift_jis(bytes)
                 : charset == CHARSET_EUC_JP    ? measure_euc_jp(bytes)
                                                : measure_big5(bytes, charset == CHARSET_BIG5_HKSCS);
    *at += length < 0 ? -length : length;
    return length < 0 ? ZL_BAD_CHARACTER : bytes[0];
}

char *zl_html_write(html_charset charset, char *out, uint32_t character) {
    if (charset == CHARSET_UTF8) return zl_utf8_write(out, character);
    if (charset > CHARSET_UTF8) {
        bool japanese = charset >= CHARSET_SHIFT_JIS; // Their 0x5C is the yen sign.
        bool known = character >= ' ' && (japanese ? character < 0x80 && character != '\\' : character <= '}');
        return known ? zl_utf8_write(out, character) : NULL;
    }
    if (character < 0x80) return zl_utf8_write(out, character);
    for (size_t i = 0; i < 0x80 && character != 0xFFFF; i++) {
        *out = (char)(0x80 + i);
        if (upper_halves[charset][i] == character) return out + 1;
    }
    return NULL;
}

const html_entity *zl_entity_named(const char *name, size_t length, int standard) {
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 33 + (unsigned char)name[i];
    size_t slot = (uint64_t)(hash * 0x9E3779B1) * ZL_COUNT_OF(entity_slots) >> 32;
    for (; entity_slots[slot]; slot = (slot + 1) % ZL_COUNT_OF(entity_slots)) {
        const html_entity *entity = &entities[entity_slots[slot] - 1];
        if (entity->name_length != length || !(entity->standards & standard)) continue;
        if (memcmp(entity_names + entity->name_offset, name, length) == 0) return entity;
    }
    return NULL;
}

static uint64_t characters_of(const html_entity *entity) {
    return (uint64_t)entity->character << 32 | entity->second;
}

// The table is sorted by character, and then by which name is written.
const html_entity *zl_entity_for(uint32_t character, uint32_t second, int standard) {
    uint64_t wanted = (uint64_t)character << 32 | second;
    const html_entity *entity = entities, *end = entities + ZL_COUNT_OF(entities);
    for (size_t count = ZL_COUNT_OF(entities); count > 1; count -= count / 2)
        entity += characters_of(entity + count / 2 - 1) < wanted ? count / 2 : 0;
    for (; entity < end && characters_of(entity) == wanted; entity++) {
        if (entity->standards & standard) return entity;
    }
    return NULL;
}

const html_entity *zl_entity_after(const html_entity *last, int standard) {
    for (const html_entity *entity = last ? last : entities; entity < entities + ZL_COUNT_OF(entities); entity++) {
        if (entity->standards & standard && (!last || characters_of(entity) != characters_of(last))) return entity;
    }
    return NULL;
}

char *zl_entity_write(char *out, const html_entity *entity) {
    *out++ = '&';
    return zl_append(zl_append(out, entity_names + entity->name_offset, entity->name_length), ";", 1);
}
