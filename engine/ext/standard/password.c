// crypt() and the password_* functions.
#include "ext/hash/hash.h"
#include "ext/random/random.h"
#include "ext/standard/text.h"
#include "vm/builtin.h"

#include <argon2.h>
#include <crypt.h>
#include <stdio.h>

//@ constants
enum {
    CRYPT_SALT_LENGTH = 123,
    CRYPT_STD_DES = 1,
    CRYPT_EXT_DES = 1,
    CRYPT_MD5 = 1,
    CRYPT_BLOWFISH = 1,
    CRYPT_SHA256 = 1,
    CRYPT_SHA512 = 1,
    PASSWORD_BCRYPT_DEFAULT_COST = 12,
    PASSWORD_ARGON2_DEFAULT_MEMORY_COST = 65536,
    PASSWORD_ARGON2_DEFAULT_TIME_COST = 4,
    PASSWORD_ARGON2_DEFAULT_THREADS = 1,
};

//@ const string PASSWORD_DEFAULT = "2y"
//@ const string PASSWORD_BCRYPT = "2y"
//@ const string PASSWORD_ARGON2I = "argon2i"
//@ const string PASSWORD_ARGON2ID = "argon2id"
//@ const string PASSWORD_ARGON2_PROVIDER = "standard"

enum { SALT_SIZE = 16, BCRYPT_KEY_LIMIT = 72, ARGON2_HASH_SIZE = 32 };

// NULL for a setting that is invalid, or of a method that PHP lacks.
static zl_string *run_crypt(zl_context *cx, const zl_string *password, const zl_string *setting) {
    if (setting->bytes[0] == '$' && (setting->length < 3 || !strchr("1256", setting->bytes[1]))) return NULL;
    struct crypt_data *work = zl_alloc_zeroed(cx, sizeof *work);
    // The library refuses a long password, of which bcrypt and DES read only the start anyway.
    bool reads_all = setting->bytes[0] == '_' || (setting->bytes[0] == '$' && setting->bytes[1] != '2');
    memcpy(work->input, password->bytes, zl_min_size(password->length, BCRYPT_KEY_LIMIT));
    memcpy(work->setting, setting->bytes,
           zl_min_size(setting->length, strchr("$_", setting->bytes[0]) ? CRYPT_SALT_LENGTH : 2));
    const char *hash = crypt_rn(reads_all ? password->bytes : work->input, work->setting, work, sizeof *work);
    zl_string *result = hash ? zl_string_from_c(cx, hash) : NULL;
    explicit_bzero(work, sizeof *work);
    zl_free(cx, work);
    return result;
}

//@ function crypt(#[SensitiveParameter] string $string, string $salt): string
static zl_string *fn_crypt(zl_context *cx, zl_string *password, zl_string *salt) {
    zl_string *hash = run_crypt(cx, password, salt);
    return hash ? hash : salt->bytes[0] == '*' && salt->bytes[1] == '0' ? ZL_STR("*1") : ZL_STR("*0");
}

// Numbered as the constants once were.
typedef enum method { UNKNOWN_METHOD, BCRYPT, ARGON2I, ARGON2ID } method;

static const char method_names[][9] = {"", "2y", "argon2i", "argon2id"};

typedef struct recipe {
    method method;
    int64_t cost; // For Argon2, of memory.
    int64_t time;
    int64_t threads;
} recipe;

static method method_named(zl_value name) {
    if (zl_is(name, ZL_NULL) || (zl_is(name, ZL_INT) && name.integer == 0)) return BCRYPT;
    for (method known = BCRYPT; known <= ARGON2ID; known++) {
        if (zl_is(name, ZL_INT) ? name.integer == known : zl_string_is(name.string, method_names[known])) return known;
    }
    return UNKNOWN_METHOD;
}

static int64_t option(zl_context *cx, const zl_array *options, zl_string *name, int64_t otherwise) {
    const zl_value *value = zl_array_find(options, name);
    return value ? zl_to_int(cx, *value) : otherwise;
}

static recipe recipe_for(zl_context *cx, method chosen, const zl_array *options) {
    if (chosen == BCRYPT) return (recipe){BCRYPT, option(cx, options, ZL_STR("cost"), PASSWORD_BCRYPT_DEFAULT_COST)};
    return (recipe){chosen, option(cx, options, ZL_STR("memory_cost"), PASSWORD_ARGON2_DEFAULT_MEMORY_COST),
                    option(cx, options, ZL_STR("time_cost"), PASSWORD_ARGON2_DEFAULT_TIME_COST),
                    option(cx, options, ZL_STR("threads"), PASSWORD_ARGON2_DEFAULT_THREADS)};
}

static recipe recipe_of(const zl_string *hash) {
    const char *at = hash->bytes;
    if (hash->length == 60 && strncmp(at, "$2y$", 4) == 0) {
        recipe found = {BCRYPT, PASSWORD_BCRYPT_DEFAULT_COST};
        sscanf(at + 4, "%" SCNd64, &found.cost);
        return found;
    }
    recipe found = {strncmp(at, "$argon2i$", 9) == 0     ? ARGON2I
                    : strncmp(at, "$argon2id$", 10) == 0 ? ARGON2ID
                                                         : 0,
                    PASSWORD_ARGON2_DEFAULT_MEMORY_COST, PASSWORD_ARGON2_DEFAULT_TIME_COST, 1};
    at = found.method ? strstr(at, "$m=") : NULL;
    if (at) sscanf(at, "$m=%" SCNd64 ",t=%" SCNd64 ",p=%" SCNd64, &found.cost, &found.time, &found.threads);
    return found;
}

static zl_string *hash_bcrypt(zl_context *cx, const zl_string *password, recipe wanted, const char *salt) {
    if (zl_string_has_nul(password)) {
        zl_throw(cx, ZL_VALUE_ERROR, "Bcrypt password must not contain null character");
    } else if (wanted.cost < 4 || wanted.cost > 31) {
        zl_throw(cx, ZL_VALUE_ERROR, "Invalid bcrypt cost parameter specified: %" PRId64, wanted.cost);
    }
    if (cx->exception) return NULL;
    char text[CRYPT_GENSALT_OUTPUT_SIZE];
    crypt_gensalt_rn("$2y$", (unsigned long)wanted.cost, salt, SALT_SIZE, text, sizeof text);
    zl_string *setting = zl_string_from_c(cx, text), *hash = run_crypt(cx, password, setting);
    zl_string_release(cx, setting);
    return hash;
}

static argon2_type argon2_variant(method chosen) {
    return chosen == ARGON2I ? Argon2_i : Argon2_id;
}

static zl_string *hash_argon2(zl_context *cx, const zl_string *password, recipe wanted, const char *salt) {
    const char *problem = NULL;
    if (wanted.threads < 1 || wanted.threads > ARGON2_MAX_LANES) problem = "Invalid number of threads";
    if (wanted.time < 1 || wanted.time > UINT32_MAX) problem = "Time cost is outside of allowed time range";
    if (wanted.cost < ARGON2_MIN_MEMORY || wanted.cost > UINT32_MAX) {
        problem = "Memory cost is outside of allowed memory range";
    }
    char text[160];
    int status = problem ? ARGON2_OK
                         : argon2_hash((uint32_t)wanted.time, (uint32_t)wanted.cost, (uint32_t)wanted.threads,
                                       password->bytes, password->length, salt, SALT_SIZE, NULL, ARGON2_HASH_SIZE, text,
                                       sizeof text, argon2_variant(wanted.method), ARGON2_VERSION_NUMBER);
    if (!problem && status == ARGON2_OK) return zl_string_from_c(cx, text);
    zl_throw(cx, ZL_VALUE_ERROR, "%s", problem ? problem : argon2_error_message(status));
    return NULL;
}

//@ function password_hash(#[SensitiveParameter] string $password, string|int|null $algo, array $options = []): string
static zl_string *fn_password_hash(zl_context *cx, zl_string *password, zl_value name, zl_array *options) {
    method chosen = method_named(name);
    if (!chosen) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a valid password hashing algorithm");
        return NULL;
    }
    recipe wanted = recipe_for(cx, chosen, options);
    if (zl_array_find(options, ZL_STR("salt"))) {
        zl_warn(cx, "The \"salt\" option has been ignored, since providing a custom salt is no longer supported");
    }
    char salt[SALT_SIZE];
    if (!zl_random_bytes(cx, salt, sizeof salt)) return NULL;
    return chosen == BCRYPT ? hash_bcrypt(cx, password, wanted, salt) : hash_argon2(cx, password, wanted, salt);
}

//@ function password_verify(#[SensitiveParameter] string $password, string $hash): bool
static bool fn_password_verify(zl_context *cx, zl_string *password, zl_string *hash) {
    method used = recipe_of(hash).method;
    if (used >= ARGON2I) {
        return argon2_verify(hash->bytes, password->bytes, password->length, argon2_variant(used)) == ARGON2_OK;
    }
    zl_string *again = run_crypt(cx, password, hash);
    bool equal = again && zl_secrets_equal(again, hash);
    zl_string_release(cx, again);
    return equal;
}

//@ function password_needs_rehash(string $hash, string|int|null $algo, array $options = []): bool
static bool fn_password_needs_rehash(zl_context *cx, zl_string *hash, zl_value name, zl_array *options) {
    method chosen = method_named(name);
    if (!chosen) return false;
    recipe used = recipe_of(hash), wanted = recipe_for(cx, chosen, options);
    return used.method != chosen || used.cost != wanted.cost || used.time != wanted.time ||
           used.threads != wanted.threads;
}

//@ pure function password_get_info(string $hash): array
static zl_array *fn_password_get_info(zl_context *cx, zl_string *hash) {
    recipe used = recipe_of(hash);
    zl_array *info = zl_array_new_map(cx, 3), *options = zl_array_new_map(cx, 3);
    if (used.method == BCRYPT) zl_array_set(cx, options, ZL_STR("cost"), zl_int(used.cost));
    if (used.method >= ARGON2I) {
        zl_array_set(cx, options, ZL_STR("memory_cost"), zl_int(used.cost));
        zl_array_set(cx, options, ZL_STR("time_cost"), zl_int(used.time));
        zl_array_set(cx, options, ZL_STR("threads"), zl_int(used.threads));
    }
    const char *name = method_names[used.method];
    zl_array_set(cx, info, ZL_STR("algo"), used.method ? zl_string_value(zl_string_from_c(cx, name)) : zl_null());
    name = used.method == BCRYPT ? "bcrypt" : used.method ? name : "unknown";
    zl_array_set(cx, info, ZL_STR("algoName"), zl_string_value(zl_string_from_c(cx, name)));
    zl_array_set(cx, info, ZL_STR("options"), zl_array_value(options));
    return info;
}

//@ function password_algos(): array
static zl_array *fn_password_algos(zl_context *cx) {
    zl_array *names = zl_array_new(cx, ARGON2ID);
    for (method known = BCRYPT; known <= ARGON2ID; known++)
        zl_array_push(cx, names, zl_string_value(zl_string_from_c(cx, method_names[known])));
    return names;
}
