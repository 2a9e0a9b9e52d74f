// Bytes as text: hexadecimal, base64, quoted-printable and uuencoding.
#include "ext/standard/text.h"
#include "vm/builtin.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

ZL_INLINE zl_vector hex_digits(zl_vector nibbles) {
    return nibbles + '0' + ((zl_vector)(nibbles > 9) & ('a' - '0' - 10));
}

zl_string *zl_hex_encode(zl_context *cx, const void *bytes, size_t length) {
    zl_string *result = zl_string_blank(cx, 2 * length);
    for (size_t done = 0; done < length; done += ZL_VECTOR_SIZE) {
        const char *at = (const char *)bytes + done;
        size_t left = length - done;
        zl_vector block = left >= ZL_VECTOR_SIZE ? zl_vector_load(at) : zl_vector_load_some(at, left);
        __auto_type pairs =
            __builtin_shufflevector(hex_digits(block >> 4), hex_digits(block & 15), 0, 16, 1, 17, 2, 18, 3, 19, 4, 20,
                                    5, 21, 6, 22, 7, 23, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
        zl_append(result->bytes + 2 * done, (const char *)&pairs, 2 * zl_min_size(left, ZL_VECTOR_SIZE));
    }
    return result;
}

bool zl_hex_decode(char *out, const char *digits, size_t length) {
    for (size_t done = 0; done < length; done += ZL_VECTOR_SIZE / 2) {
        size_t count = zl_min_size(length - done, ZL_VECTOR_SIZE / 2);
        const char *at = digits + 2 * done;
        zl_vector block = count == ZL_VECTOR_SIZE / 2 ? zl_vector_load(at) : zl_vector_load_some(at, 2 * count);
        zl_vector letters = zl_vector_between(block | 0x20, 'a', 'f');
        if (~zl_vector_mask(letters | zl_vector_between(block, '0', '9')) & ((1U << 2 * count) - 1)) return false;
        typedef uint16_t pair_vector __attribute__((vector_size(ZL_VECTOR_SIZE)));
        typedef unsigned char half_vector __attribute__((vector_size(ZL_VECTOR_SIZE / 2)));
        pair_vector pairs = (pair_vector)((block & 15) + (letters & 9));
        half_vector bytes = __builtin_convertvector(pairs << 4 | pairs >> 8, half_vector);
        zl_append(out + done, (const char *)&bytes, count);
    }
    return true;
}

//@ pure function bin2hex(string $string): string
static zl_string *fn_bin2hex(zl_context *cx, zl_string *string) {
    return zl_hex_encode(cx, string->bytes, string->length);
}

//@ pure function hex2bin(string $string): string|false
static zl_string *fn_hex2bin(zl_context *cx, zl_string *string) {
    if (string->length % 2) {
        zl_warn(cx, "Hexadecimal input string must have an even length");
        return NULL;
    }
    zl_string *result = zl_string_blank(cx, string->length / 2);
    if (zl_hex_decode(result->bytes, string->bytes, result->length)) return result;
    zl_string_release(cx, result);
    zl_warn(cx, "Input string must be hexadecimal string");
    return NULL;
}

static const char base64_alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
// One more than each character's value.
static const unsigned char base64_values[256] = {
    ['+'] = 63, ['/'] = 64, 53, 54, 55, 56, 57,         58, 59, 60, 61, 62, ['A'] = 1, 2,  3,  4,
    5,          6,          7,  8,  9,  10, 11,         12, 13, 14, 15, 16, 17,        18, 19, 20,
    21,         22,         23, 24, 25, 26, ['a'] = 27, 28, 29, 30, 31, 32, 33,        34, 35, 36,
    37,         38,         39, 40, 41, 42, 43,         44, 45, 46, 47, 48, 49,        50, 51, 52};

#ifdef __x86_64__
// These four follow Wojciech Muła's and Daniel Lemire's methods. Each gives how many bytes it has read.

__attribute__((target("avx512vbmi,avx512bw"))) static size_t encode_widest(char *out, const char *bytes,
                                                                           size_t length) {
    const __m512i spread = _mm512_setr_epi32(0x01020001, 0x04050304, 0x07080607, 0x0A0B090A, 0x0D0E0C0D, 0x10110F10,
                                             0x13141213, 0x16171516, 0x191A1819, 0x1C1D1B1C, 0x1F201E1F, 0x22232122,
                                             0x25262425, 0x28292728, 0x2B2C2A2B, 0x2E2F2D2E);
    size_t done = 0;
    for (; length - done >= 64; done += 48, out += 64) {
        __m512i block = _mm512_permutexvar_epi8(spread, _mm512_loadu_si512(bytes + done));
        __m512i sextets = _mm512_multishift_epi64_epi8(_mm512_set1_epi64(0x3036242A1016040A), block);
        _mm512_storeu_si512(out, _mm512_permutexvar_epi8(sextets, _mm512_loadu_si512(base64_alphabet)));
    }
    return done;
}

__attribute__((target("avx512vbmi,avx512bw"))) static size_t decode_widest(char *out, const char *text, size_t length) {
    const __m512i gather =
        _mm512_setr_epi32(0x06000102, 0x090A0405, 0x0C0D0E08, 0x16101112, 0x191A1415, 0x1C1D1E18, 0x26202122,
                          0x292A2425, 0x2C2D2E28, 0x36303132, 0x393A3435, 0x3C3D3E38, 0, 0, 0, 0);
    const __m512i low = _mm512_loadu_si512(base64_values), high = _mm512_loadu_si512(base64_values + 64);
    size_t done = 0;
    for (; length - done >= 64; done += 64, out += 48) {
        __m512i block = _mm512_loadu_si512(text + done);
        __m512i sextets = _mm512_sub_epi8(_mm512_permutex2var_epi8(low, block, high), _mm512_set1_epi8(1));
        if (_mm512_movepi8_mask(sextets | block)) break;
        block =
            _mm512_madd_epi16(_mm512_maddubs_epi16(sextets, _mm512_set1_epi16(0x0140)), _mm512_set1_epi32(0x00011000));
        _mm512_mask_storeu_epi32(out, 0x0FFF, _mm512_permutexvar_epi8(gather, block));
    }
    return done;
}

__attribute__((target("avx2"))) static size_t encode_wide(char *out, const char *bytes, size_t length) {
    const __m256i spread =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10));
    const __m256i shifts =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(65, 71, -4, -4, -4, -4, -4, -4, -4, -4, -4, -4, -19, -16, 0, 0));
    size_t done = 0;
    for (; length - done >= 28; done += 24, out += 32) {
        __m256i block = _mm256_loadu2_m128i((const __m128i_u *)(bytes + done + 12), (const __m128i_u *)(bytes + done));
        block = _mm256_shuffle_epi8(block, spread);
        __m256i sextets = _mm256_mulhi_epu16(block & _mm256_set1_epi32(0x0FC0FC00), _mm256_set1_epi32(0x04000040)) |
                          _mm256_mullo_epi16(block & _mm256_set1_epi32(0x003F03F0), _mm256_set1_epi32(0x01000010));
        __m256i ranges = _mm256_sub_epi8(_mm256_subs_epu8(sextets, _mm256_set1_epi8(51)),
                                         _mm256_cmpgt_epi8(sextets, _mm256_set1_epi8(25)));
        _mm256_storeu_si256((__m256i_u *)out, _mm256_add_epi8(sextets, _mm256_shuffle_epi8(shifts, ranges)));
    }
    return done;
}

// Writes up to four bytes too many.
__attribute__((target("avx2"))) static size_t decode_wide(char *out, const char *text, size_t length) {
    const __m256i low_classes =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(21, 17, 17, 17, 17, 17, 17, 17, 17, 17, 19, 26, 27, 27, 27, 26));
    const __m256i high_classes =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(16, 16, 1, 2, 4, 8, 4, 8, 16, 16, 16, 16, 16, 16, 16, 16));
    const __m256i shifts =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 16, 19, 4, -65, -65, -71, -71, 0, 0, 0, 0, 0, 0, 0, 0));
    const __m256i gather =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1));
    size_t done = 0;
    for (; length - done >= 32; done += 32, out += 24) {
        __m256i block = _mm256_loadu_si256((const __m256i_u *)(text + done));
        __m256i high = _mm256_srli_epi32(block, 4) & _mm256_set1_epi8(15), low = block & _mm256_set1_epi8(15);
        if (!_mm256_testz_si256(_mm256_shuffle_epi8(low_classes, low), _mm256_shuffle_epi8(high_classes, high))) break;
        __m256i ranges = _mm256_add_epi8(_mm256_cmpeq_epi8(block, _mm256_set1_epi8('/')), high);
        block = _mm256_add_epi8(block, _mm256_shuffle_epi8(shifts, ranges));
        block =
            _mm256_madd_epi16(_mm256_maddubs_epi16(block, _mm256_set1_epi16(0x0140)), _mm256_set1_epi32(0x00011000));
        block = _mm256_shuffle_epi8(block, gather);
        _mm_storeu_si128((__m128i_u *)out, _mm256_castsi256_si128(block));
        _mm_storeu_si128((__m128i_u *)(out + 12), _mm256_extracti128_si256(block, 1));
    }
    return done;
}
#endif

// Up to three bytes as four characters of an alphabet.
ZL_INLINE char *write_group(char *out, const char *bytes, size_t length, const char *alphabet) {
    const unsigned char *at = (const unsigned char *)bytes;
    uint32_t group = (uint32_t)(at[0] << 16 | (length > 1 ? at[1] << 8 : 0) | (length > 2 ? at[2] : 0));
    for (int i = 0; i < 4; i++)
        out[i] = alphabet[group >> (18 - 6 * i) & 63];
    return out + 4;
}

zl_string *zl_base64_encode(zl_context *cx, const char *bytes, size_t length) {
    zl_string *result = zl_string_blank(cx, (length + 2) / 3 * 4);
    size_t done = 0;
#ifdef __x86_64__
    if (length >= 256 && __builtin_cpu_supports("avx512vbmi")) done = encode_widest(result->bytes, bytes, length);
    if (length >= 28 && __builtin_cpu_supports("avx2"))
        done += encode_wide(result->bytes + done / 3 * 4, bytes + done, length - done);
#endif
    char *out = result->bytes + done / 3 * 4;
    for (; length - done >= 3; done += 3)
        out = write_group(out, bytes + done, 3, base64_alphabet);
    if (done == length) return result;
    write_group(out, bytes + done, length - done, base64_alphabet);
    if (length - done == 1) out[2] = '=';
    out[3] = '=';
    return result;
}

static uint32_t sextet(char character) {
    return base64_values[(unsigned char)character] - 1U;
}

// Reads whole groups of four for as long as they hold nothing else.
static size_t decode_groups(char *out, const char *text, size_t length) {
    size_t done = 0;
#ifdef __x86_64__
    if (length >= 256 && __builtin_cpu_supports("avx512vbmi")) done = decode_widest(out, text, length);
    if (length >= 32 && __builtin_cpu_supports("avx2"))
        done += decode_wide(out + done / 4 * 3, text + done, length - done);
#endif
    for (out += done / 4 * 3; length - done >= 4; done += 4, out += 3) {
        const char *at = text + done;
        uint32_t group = sextet(at[0]) << 18 | sextet(at[1]) << 12 | sextet(at[2]) << 6 | sextet(at[3]);
        if (group >> 24) break;
        group = __builtin_bswap32(group << 8);
        memcpy(out, &group, sizeof group);
    }
    return done;
}

zl_string *zl_base64_decode(zl_context *cx, const char *text, size_t length, bool strict) {
    zl_string *result = zl_string_blank(cx, length / 4 * 3 + 4);
    char *out = result->bytes;
    size_t pending = 0, padding = 0; // Characters of an unfinished group, and `=` signs.
    uint32_t bits = 0;
    bool valid = true;
    for (size_t i = 0; i < length && (valid || !strict); i++) {
        if (pending == 0 && padding == 0) {
            size_t read = decode_groups(out, text + i, length - i);
            out += read / 4 * 3;
            if ((i += read) == length) break;
        }
        if (sextet(text[i]) < 64) {
            valid = padding == 0;
            bits = bits << 6 | sextet(text[i]);
            if (pending) *out++ = (char)(bits >> (6 - 2 * pending));
            pending = (pending + 1) % 4;
        } else if (text[i] == '=') {
            padding++;
        } else {
            valid = text[i] == ' ' || text[i] == '\t' || text[i] == '\n' || text[i] == '\r';
        }
    }
    valid = valid && pending != 1 && (padding == 0 || (padding <= 2 && pending + padding == 4));
    if (valid || !strict) return zl_string_cut(cx, result, out);
    zl_string_release(cx, result);
    return NULL;
}

//@ pure function base64_encode(string $string): string
static zl_string *fn_base64_encode(zl_context *cx, zl_string *string) {
    return zl_base64_encode(cx, string->bytes, string->length);
}

//@ pure function base64_decode(string $string, bool $strict = false): string|false
static zl_string *fn_base64_decode(zl_context *cx, zl_string *string, bool strict) {
    return zl_base64_decode(cx, string->bytes, string->length, strict);
}

//@ pure function quoted_printable_encode(string $string): string
static zl_string *fn_quoted_printable_encode(zl_context *cx, zl_string *string) {
    enum { LINE = 75 };
    zl_string *result = zl_string_alloc(cx, 3, string->length + string->length / 20 + 1);
    char *out = result->bytes;
    size_t column = 0;
    for (const char *at = string->bytes, *end = zl_string_end(string); at < end; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte == '\r' && at[1] == '\n') {
            out = zl_append(out, at++, 2);
            column = 0;
            continue;
        }
        bool escaped = byte < ' ' || byte > '~' || byte == '=' || (byte == ' ' && at[1] == '\r');
        // Leaves room for the rest of a UTF-8 character.
        size_t width = escaped ? 3 : 1, room = byte < 0x80 ? 0 : byte <= 0xDF ? 3 : byte <= 0xEF ? 6 : 9;
        if ((column += width) + room > LINE && byte <= 0xF4) {
            out = zl_append(out, "=\r\n", 3);
            column = width;
        }
        out = escaped ? zl_write_hex_escape(out, '=', *at) : zl_append(out, at, 1);
    }
    return zl_string_cut(cx, result, out);
}

static char *unquote(char *out, const char **at, const char *end, const void *data) {
    int byte = zl_hex_pair(++*at, end);
    if (byte >= 0) {
        *at += 2;
        *out = (char)byte;
        return out + 1;
    }
    const char *next = *at + strspn(*at, " \t");
    if (next < end && *next != '\r' && *next != '\n') return zl_append(out, "=", 1);
    *at = next + (next == end ? 0 : next[0] == '\r' && next[1] == '\n' ? 2 : 1);
    return out;
}

//@ pure function quoted_printable_decode(string $string): string
static zl_string *fn_quoted_printable_decode(zl_context *cx, zl_string *string) {
    zl_buffer out = {0};
    zl_buffer_add_escaped(cx, &out, string->bytes, strchr(string->bytes, '\0'), zl_mark_byte, "=", 1, unquote);
    return zl_buffer_finish(cx, &out);
}

zl_string *zl_decode_mime_word(zl_context *cx, char scheme, const char *at, const char *end) {
    if (zl_upper(scheme) == 'B') return zl_base64_decode(cx, at, (size_t)(end - at), false);
    zl_buffer bytes = {0};
    for (; at < end; at++) {
        int escaped = *at == '=' ? zl_hex_pair(at + 1, end) : -1;
        zl_buffer_add_byte(cx, &bytes, escaped >= 0 ? (char)escaped : *at == '_' ? ' ' : *at);
        if (escaped >= 0) at += 2;
    }
    return zl_buffer_finish(cx, &bytes);
}

enum { UU_LINE = 45 };

//@ pure function convert_uuencode(string $string): string
static zl_string *fn_convert_uuencode(zl_context *cx, zl_string *string) {
    static const char alphabet[] = "`!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_";
    size_t lines = (string->length + UU_LINE - 1) / UU_LINE;
    zl_string *result = zl_string_blank(cx, (string->length + 2) / 3 * 4 + 2 * lines + 2);
    char *out = result->bytes;
    for (size_t start = 0; start < string->length; start += UU_LINE) {
        size_t length = zl_min_size(string->length - start, UU_LINE);
        *out++ = alphabet[length];
        for (size_t i = 0; i < length; i += 3)
            out = write_group(out, string->bytes + start + i, length - i, alphabet);
        *out++ = '\n';
    }
    zl_append(out, "`\n", 2);
    return result;
}

static zl_string *refuse_uuencoded(zl_context *cx) {
    zl_warn(cx, "Argument #1 ($data) is not a valid uuencoded string");
    return NULL;
}

//@ pure function convert_uudecode(string $string): string|false
static zl_string *fn_convert_uudecode(zl_context *cx, zl_string *string) {
    if (string->length == 0) return refuse_uuencoded(cx);
    zl_string *result = zl_string_blank(cx, string->length);
    char *out = result->bytes;
    size_t length = UU_LINE;
    for (size_t at = 0; at < string->length && length >= UU_LINE; at++) {
        length = (string->bytes[at++] - ' ') & 63;
        if ((length + 2) / 3 * 4 > string->length - at) {
            zl_string_release(cx, result);
            return refuse_uuencoded(cx);
        }
        for (size_t done = 0; done < length; done += 3) {
            uint32_t group = 0;
            for (int i = 0; i < 4; i++)
                group = group << 6 | ((string->bytes[at++] - ' ') & 63);
            group = __builtin_bswap32(group << 8);
            out = zl_append(out, (const char *)&group, zl_min_size(length - done, 3));
        }
    }
    return zl_string_cut(cx, result, out);
}
