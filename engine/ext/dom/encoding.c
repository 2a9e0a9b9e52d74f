// The character encodings of HTML documents, by the names and labels of the WHATWG Encoding standard.
#include "ext/dom/dom.h"

#include "base/utf8.h"

#include <errno.h>
#include <iconv.h>

#define REPLACEMENT "\xEF\xBF\xBD"

static const struct {
    const char *name;
    const char *labels; // Besides the name.
    const char *system_name;
} encodings[] = {
    {"UTF-8", "utf8 unicode-1-1-utf-8 unicode11utf8 unicode20utf8 x-unicode20utf8"},
    {"windows-1252", "ansi_x3.4-1968 ascii cp1252 cp819 csisolatin1 ibm819 iso-8859-1 iso-ir-100 iso8859-1 iso88591 "
                     "iso_8859-1 iso_8859-1:1987 l1 latin1 us-ascii x-cp1252"},
    {"IBM866", "866 cp866 csibm866"},
    {"ISO-8859-2", "csisolatin2 iso-ir-101 iso8859-2 iso88592 iso_8859-2 iso_8859-2:1987 l2 latin2"},
    {"ISO-8859-3", "csisolatin3 iso-ir-109 iso8859-3 iso88593 iso_8859-3 iso_8859-3:1988 l3 latin3"},
    {"ISO-8859-4", "csisolatin4 iso-ir-110 iso8859-4 iso88594 iso_8859-4 iso_8859-4:1988 l4 latin4"},
    {"ISO-8859-5", "csisolatincyrillic cyrillic iso-ir-144 iso8859-5 iso88595 iso_8859-5 iso_8859-5:1988"},
    {"ISO-8859-6", "arabic asmo-708 csiso88596e csiso88596i csisolatinarabic ecma-114 iso-8859-6-e iso-8859-6-i "
                   "iso-ir-127 iso8859-6 iso88596 iso_8859-6 iso_8859-6:1987"},
    {"ISO-8859-7", "csisolatingreek ecma-118 elot_928 greek greek8 iso-ir-126 iso8859-7 iso88597 iso_8859-7 "
                   "iso_8859-7:1987 sun_eu_greek"},
    {"ISO-8859-8", "csiso88598e csisolatinhebrew hebrew iso-8859-8-e iso-ir-138 iso8859-8 iso88598 iso_8859-8 "
                   "iso_8859-8:1988 visual"},
    {"ISO-8859-8-I", "csiso88598i logical", "ISO-8859-8"},
    {"ISO-8859-10", "csisolatin6 iso-ir-157 iso8859-10 iso885910 l6 latin6"},
    {"ISO-8859-13", "iso8859-13 iso885913"},
    {"ISO-8859-14", "iso8859-14 iso885914"},
    {"ISO-8859-15", "csisolatin9 iso8859-15 iso885915 iso_8859-15 l9"},
    {"ISO-8859-16", ""},
    {"KOI8-R", "cskoi8r koi koi8 koi8_r"},
    {"KOI8-U", "koi8-ru"},
    {"macintosh", "csmacintosh mac x-mac-roman"},
    {"windows-874", "dos-874 iso-8859-11 iso8859-11 iso885911 tis-620"},
    {"windows-1250", "cp1250 x-cp1250"},
    {"windows-1251", "cp1251 x-cp1251"},
    {"windows-1253", "cp1253 x-cp1253"},
    {"windows-1254", "cp1254 csisolatin5 iso-8859-9 iso-ir-148 iso8859-9 iso88599 iso_8859-9 iso_8859-9:1989 l5 latin5 "
                     "x-cp1254"},
    {"windows-1255", "cp1255 x-cp1255"},
    {"windows-1256", "cp1256 x-cp1256"},
    {"windows-1257", "cp1257 x-cp1257"},
    {"windows-1258", "cp1258 x-cp1258"},
    {"x-mac-cyrillic", "x-mac-ukrainian", "MAC-CYRILLIC"},
    {"GBK", "chinese csgb2312 csiso58gb231280 gb2312 gb_2312 gb_2312-80 iso-ir-58 x-gbk"},
    {"gb18030", ""},
    {"Big5", "big5-hkscs cn-big5 csbig5 x-x-big5", "BIG5-HKSCS"},
    {"EUC-JP", "cseucpkdfmtjapanese x-euc-jp", "EUC-JP-MS"},
    {"ISO-2022-JP", "csiso2022jp"},
    {"Shift_JIS", "csshiftjis ms932 ms_kanji shift-jis sjis windows-31j x-sjis", "CP932"},
    {"EUC-KR", "cseuckr csksc56011987 iso-ir-149 korean ks_c_5601-1987 ks_c_5601-1989 ksc5601 ksc_5601 windows-949",
     "CP949"},
    {"UTF-16BE", "unicodefffe"},
    {"UTF-16LE", "csunicode iso-10646-ucs-2 ucs-2 unicode unicodefeff utf-16"},
};

static size_t find(const char *label, size_t length) {
    size_t i = 0;
    while (i < ZL_COUNT_OF(encodings) && !zl_dom_has_token(encodings[i].name, label, length, true) &&
           !zl_dom_has_token(encodings[i].labels, label, length, true)) {
        i++;
    }
    return i;
}

const char *zl_dom_encoding_named(const char *label, size_t length) {
    size_t index = find(label, length);
    return index < ZL_COUNT_OF(encodings) ? encodings[index].name : NULL;
}

static void close_converter(void *converter) {
    iconv_close(converter);
}

// Takes the text over.
static zl_string *convert(zl_context *cx, zl_string *text, const char *encoding, bool decodes) {
    size_t index = find(encoding, strlen(encoding));
    if (index == 0 || index == ZL_COUNT_OF(encodings)) return text;
    const char *name = encodings[index].system_name ?: encodings[index].name;
    iconv_t converter = decodes ? iconv_open("UTF-8", name) : iconv_open(name, "UTF-8");
    if (converter == (iconv_t)-1) return text;
    zl_cleanup *cleanup = zl_alloc_zeroed(cx, sizeof *cleanup);
    zl_cleanup_register(cx, cleanup, close_converter, converter);
    zl_buffer buffer = {0};
    char *in = text->bytes, *end = in + text->length;
    for (bool is_done = false; !is_done;) {
        size_t left = (size_t)(end - in), room = left + 16;
        char *out = zl_buffer_reserve(cx, &buffer, room);
        is_done = left == 0; // The last round writes what the converter has held back.
        bool is_invalid = iconv(converter, is_done ? NULL : &in, &left, &out, &room) == (size_t)-1 && errno != E2BIG;
        if (is_invalid && !decodes) iconv(converter, &(char *){"?"}, &(size_t){1}, &out, &room);
        buffer.length = (size_t)(out - buffer.bytes);
        if (!is_invalid || is_done) continue;
        if (decodes) {
            zl_buffer_add_text(cx, &buffer, REPLACEMENT);
            in = errno == EINVAL ? end : in + 1;
        } else {
            zl_utf8_read((const char **)&in, end);
        }
    }
    zl_cleanup_run(cleanup);
    zl_free(cx, cleanup);
    zl_string_release(cx, text);
    return zl_buffer_finish(cx, &buffer);
}

// Takes the text over.
static zl_string *mend_utf8(zl_context *cx, zl_string *text) {
    if (zl_utf8_is_valid(text->bytes, text->length)) return text;
    zl_buffer buffer = {0};
    for (const char *at = text->bytes, *end = at + text->length, *start; (start = at) < end;) {
        if (zl_utf8_read(&at, end) == ZL_BAD_CHARACTER) {
            zl_buffer_add_text(cx, &buffer, REPLACEMENT);
        } else {
            zl_buffer_add(cx, &buffer, start, (size_t)(at - start));
        }
    }
    zl_string_release(cx, text);
    return zl_buffer_finish(cx, &buffer);
}

zl_string *zl_dom_decode_html(zl_context *cx, zl_string *text, const char *encoding) {
    return mend_utf8(cx, convert(cx, text, encoding, true));
}

zl_string *zl_dom_encode_html(zl_context *cx, zl_string *text, const char *encoding) {
    return convert(cx, mend_utf8(cx, text), encoding, false);
}
