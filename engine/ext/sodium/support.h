// What the sodium_*() functions share.
#pragma once
#include "vm/builtin.h"

#include <sodium.h>

// PHP keeps a secret key and then its public one in one string.
#define crypto_box_KEYPAIRBYTES (crypto_box_SECRETKEYBYTES + crypto_box_PUBLICKEYBYTES)
#define crypto_kx_KEYPAIRBYTES (crypto_kx_SECRETKEYBYTES + crypto_kx_PUBLICKEYBYTES)
#define crypto_sign_KEYPAIRBYTES (crypto_sign_SECRETKEYBYTES + crypto_sign_PUBLICKEYBYTES)

// Throws a SodiumException, about an argument unless that is 0, with no arguments in its trace. Gives NULL.
void *zl_sodium_fail(zl_context *cx, uint32_t argument, const char *message);
// False, with an exception, unless the string has the size that libsodium's macro `name` gives.
bool zl_sodium_check_size(zl_context *cx, uint32_t argument, const zl_string *string, size_t size, const char *name);
#define SIZED(argument, string, size) zl_sodium_check_size(cx, argument, string, size, #size)

ZL_MUST_USE zl_string *zl_sodium_random(zl_context *cx, size_t size);
// Gives `result` if libsodium's `status` is 0. Else releases it, throws `complaint` unless that is NULL, and gives
// NULL.
ZL_MUST_USE zl_string *zl_sodium_result(zl_context *cx, zl_string *result, int status, const char *complaint);
// The string in a by-reference argument, unshared; NULL with an exception if it holds something else.
zl_string *zl_sodium_own_string(zl_context *cx, zl_reference *reference, const char *complaint);

static inline unsigned char *bytes_of(const zl_string *string) {
    return (unsigned char *)string->bytes;
}

static inline zl_string *blank(zl_context *cx, size_t size) {
    return zl_string_alloc(cx, size, 1);
}
