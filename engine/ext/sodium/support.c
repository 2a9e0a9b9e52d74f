// SodiumException, and libsodium's constant-time helpers for strings.
#include "ext/sodium/support.h"

//@ class SodiumException extends Exception

//@ hook module_startup
static void start_sodium(zl_context *cx) {
    // It only chooses the fastest code and opens the random source; a failure there is fatal inside the library.
    (void)!sodium_init();
}

void *zl_sodium_fail(zl_context *cx, uint32_t argument, const char *message) {
    if (argument) {
        zl_throw_argument_class(cx, ZL_CLASS(cx, SodiumException), argument, "%s", message);
    } else {
        zl_throw_class(cx, ZL_CLASS(cx, SodiumException), 0, "%s", message);
    }
    // Any caller's argument may be a key.
    zl_array *trace = zl_backtrace(cx, cx->frame, ZL_BACKTRACE_IGNORE_ARGUMENTS, 0);
    zl_replace(cx, &cx->exception->slots[ZL_THROWABLE_TRACE], zl_array_value(trace));
    return NULL;
}

bool zl_sodium_check_size(zl_context *cx, uint32_t argument, const zl_string *string, size_t size, const char *name) {
    if (string->length == size) return true;
    char message[160], *end = stpcpy(message, "must be SODIUM_");
    while (*name)
        *end++ = zl_upper(*name++);
    stpcpy(end, " bytes long");
    return zl_sodium_fail(cx, argument, message);
}

zl_string *zl_sodium_random(zl_context *cx, size_t size) {
    zl_string *key = blank(cx, size);
    randombytes_buf(key->bytes, size);
    return key;
}

zl_string *zl_sodium_result(zl_context *cx, zl_string *result, int status, const char *complaint) {
    if (status == 0) return result;
    zl_string_release(cx, result);
    return complaint ? zl_sodium_fail(cx, 0, complaint) : NULL;
}

zl_string *zl_sodium_own_string(zl_context *cx, zl_reference *reference, const char *complaint) {
    if (!zl_is(reference->value, ZL_STRING))
        return zl_sodium_fail(cx, !complaint, complaint ? complaint : "must be a reference to a state");
    zl_string *own = zl_string_resize(cx, reference->value.string, reference->value.string->length);
    own->hash = 0;
    reference->value = zl_string_value(own);
    return own;
}

//@ function sodium_memzero(#[SensitiveParameter] string &$string): void
static void fn_memzero(zl_context *cx, zl_reference *reference) {
    zl_string *secret = zl_sodium_own_string(cx, reference, "a PHP string is required");
    if (!secret) return;
    sodium_memzero(secret->bytes, secret->length);
    zl_reference_assign(cx, reference, zl_null());
}

//@ function sodium_increment(string &$string): void
static void fn_increment(zl_context *cx, zl_reference *reference) {
    zl_string *number = zl_sodium_own_string(cx, reference, "a PHP string is required");
    if (number) sodium_increment(bytes_of(number), number->length);
}

static bool check_same_length(zl_context *cx, const zl_string *left, const zl_string *right) {
    return left->length == right->length ||
           zl_sodium_fail(cx, 1, "and argument #2 ($string_2) must have the same length");
}

//@ function sodium_add(string &$string1, string $string2): void
static void fn_add(zl_context *cx, zl_reference *reference, zl_string *addend) {
    zl_string *number = zl_sodium_own_string(cx, reference, "PHP strings are required");
    if (number && check_same_length(cx, number, addend)) sodium_add(bytes_of(number), bytes_of(addend), number->length);
}

//@ function sodium_memcmp(#[SensitiveParameter] string $string1, #[SensitiveParameter] string $string2): int
static int64_t fn_memcmp(zl_context *cx, zl_string *left, zl_string *right) {
    return check_same_length(cx, left, right) ? sodium_memcmp(left->bytes, right->bytes, left->length) : 0;
}

//@ function sodium_compare(#[SensitiveParameter] string $string1, #[SensitiveParameter] string $string2): int
static int64_t fn_compare(zl_context *cx, zl_string *left, zl_string *right) {
    return check_same_length(cx, left, right) ? sodium_compare(bytes_of(left), bytes_of(right), left->length) : 0;
}

//@ function sodium_pad(#[SensitiveParameter] string $string, int $block_size): string
static zl_string *fn_pad(zl_context *cx, zl_string *text, int64_t block) {
    if (block <= 0) return zl_sodium_fail(cx, 2, "must be greater than 0");
    zl_string *out = zl_string_alloc(cx, text->length / (size_t)block + 1, (size_t)block);
    memset(mempcpy(out->bytes, text->bytes, text->length), 0, out->length - text->length);
    return zl_sodium_result(cx, out, sodium_pad(NULL, bytes_of(out), text->length, (size_t)block, out->length),
                            "internal error");
}

//@ function sodium_unpad(#[SensitiveParameter] string $string, int $block_size): string
static zl_string *fn_unpad(zl_context *cx, zl_string *text, int64_t block) {
    if (block <= 0) return zl_sodium_fail(cx, 2, "must be greater than 0");
    if (text->length < (size_t)block) return zl_sodium_fail(cx, 1, "must be at least as long as the block size");
    size_t length;
    if (sodium_unpad(&length, bytes_of(text), text->length, (size_t)block) != 0)
        return zl_sodium_fail(cx, 0, "invalid padding");
    return zl_string_new(cx, text->bytes, length);
}

//@ function sodium_bin2hex(#[SensitiveParameter] string $string): string
static zl_string *fn_bin2hex(zl_context *cx, zl_string *text) {
    zl_string *out = zl_string_alloc(cx, text->length, 2);
    sodium_bin2hex(out->bytes, out->length + 1, bytes_of(text), text->length);
    return out;
}

// Takes `out` over.
static zl_string *decoded(zl_context *cx, zl_string *out, size_t length, bool valid, const char *complaint) {
    if (valid) return zl_string_resize(cx, out, length);
    zl_string_release(cx, out);
    return zl_sodium_fail(cx, 1, complaint);
}

//@ function sodium_hex2bin(#[SensitiveParameter] string $string, string $ignore = ""): string
static zl_string *fn_hex2bin(zl_context *cx, zl_string *text, zl_string *ignored) {
    zl_string *out = blank(cx, text->length / 2);
    size_t length = 0;
    bool valid =
        sodium_hex2bin(bytes_of(out), out->length, text->bytes, text->length, ignored->bytes, &length, NULL) == 0;
    return decoded(cx, out, length, valid, "must be a valid hexadecimal string");
}

static bool check_variant(zl_context *cx, int64_t variant) {
    return (variant & ~6) == 1 || zl_sodium_fail(cx, 2, "must be a valid base64 variant identifier");
}

//@ function sodium_bin2base64(#[SensitiveParameter] string $string, int $id): string
static zl_string *fn_bin2base64(zl_context *cx, zl_string *text, int64_t variant) {
    if (!check_variant(cx, variant)) return NULL;
    zl_string *out = blank(cx, sodium_base64_encoded_len(text->length, (int)variant) - 1);
    sodium_bin2base64(out->bytes, out->length + 1, bytes_of(text), text->length, (int)variant);
    return out;
}

//@ function sodium_base642bin(#[SensitiveParameter] string $string, int $id, string $ignore = ""): string
static zl_string *fn_base642bin(zl_context *cx, zl_string *text, int64_t variant, zl_string *ignored) {
    if (!check_variant(cx, variant)) return NULL;
    zl_string *out = blank(cx, text->length / 4 * 3 + 2);
    size_t length = 0;
    bool valid = sodium_base642bin(bytes_of(out), out->length, text->bytes, text->length, ignored->bytes, &length, NULL,
                                   (int)variant) == 0;
    return decoded(cx, out, length, valid, "must be a valid base64 string");
}
