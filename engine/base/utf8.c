// Checking UTF-8, a vector at a time.
#include "base/utf8.h"

// Judges sixteen bytes, given the same text as seen from one, two and three bytes earlier.
ZL_INLINE zl_vector mark_errors(zl_vector bytes, zl_vector back1, zl_vector back2, zl_vector back3) {
    zl_vector expected = (back1 >= 0xC0) | (back2 >= 0xE0) | (back3 >= 0xF0);
    zl_vector errors = expected ^ ((bytes & 0xC0) == 0x80);
    errors |= ((bytes & 0xFE) == 0xC0) | (bytes > 0xF4);
    errors |= ((back1 == 0xE0) & (bytes < 0xA0)) | ((back1 == 0xED) & (bytes > 0x9F));
    return errors | ((back1 == 0xF0) & (bytes < 0x90)) | ((back1 == 0xF4) & (bytes > 0x8F));
}

// Checks the characters that start before `stop`.
static bool is_valid_until(const char *at, const char *stop, const char *end) {
    while ((at = zl_scan(at, stop, zl_mark_non_ascii, NULL)) < stop) {
        do {
            if (zl_utf8_read(&at, end) == ZL_BAD_CHARACTER) return false;
        } while (at < stop && *at & 0x80);
    }
    return true;
}

bool zl_utf8_is_valid(const char *bytes, size_t length) {
    const char *end = bytes + length;
    const char *at = zl_scan(bytes, end, zl_mark_non_ascii, NULL);
    if (end - at < 4 * ZL_VECTOR_SIZE) return is_valid_until(at, end, end);
    if (!is_valid_until(at, at + 3, end)) return false;
    zl_vector errors = {0};
    for (at += 3; end - at >= ZL_VECTOR_SIZE; at += ZL_VECTOR_SIZE) {
        zl_vector block = zl_vector_load(at), back3 = zl_vector_load(at - 3);
        if (!zl_vector_mask(block | back3)) continue;
        errors |= mark_errors(block, zl_vector_load(at - 1), zl_vector_load(at - 2), back3);
    }
    if (zl_vector_mask(errors)) return false;
    // The last character seen may be unfinished.
    do {
        at--;
    } while (zl_utf8_continues(*at));
    return is_valid_until(at, end, end);
}
