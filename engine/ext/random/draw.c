// Turning random bits into numbers, orders and choices, exactly as PHP does.
#include "ext/random/engines.h"
#include "ext/standard/text.h"

#include <errno.h>
#include <sys/random.h>

bool zl_random_bytes(zl_context *cx, void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t got = getrandom((char *)bytes + done, length - done, 0);
        if (got < 0 && errno != EINTR) {
            zl_throw_class(cx, ZL_CLASS(cx, Random_RandomException), 0, "Could not gather sufficient random data");
            return false;
        }
        if (got > 0) done += (size_t)got;
    }
    return true;
}

static zl_random_bits generate_securely(zl_context *cx, void *state) {
    zl_random_bits drawn = {0};
    if (zl_random_bytes(cx, &drawn.bits, sizeof drawn.bits)) drawn.size = sizeof drawn.bits;
    return drawn;
}

zl_random_source zl_secure_random(void) {
    return (zl_random_source){generate_securely, NULL};
}

bool zl_random_retry(zl_context *cx, int *failures) {
    enum { ATTEMPTS = 50 };
    if (cx->exception) return false;
    if (++*failures <= ATTEMPTS) return true;
    zl_throw_class(cx, ZL_CLASS(cx, Random_BrokenRandomEngineError), 0,
                   "Failed to generate an acceptable random number in %d attempts", ATTEMPTS);
    return false;
}

int64_t zl_random_range(zl_context *cx, zl_random_source source, int64_t low, int64_t high) {
    return (int64_t)((uint64_t)low + zl_random_up_to(cx, source, (uint64_t)high - (uint64_t)low, false));
}

zl_array *zl_random_shuffle(zl_context *cx, zl_random_source source, const zl_array *array) {
    zl_array *list = zl_array_new(cx, array->count);
    ZL_ARRAY_EACH (array, position) {
        zl_array_push(cx, list, zl_retain_element(array->values[position]));
    }
    for (uint32_t left = list->count; left > 1 && !cx->exception; left--) {
        zl_value *chosen = &list->values[zl_random_up_to(cx, source, left - 1, false)], last = list->values[left - 1];
        list->values[left - 1] = *chosen;
        *chosen = last;
    }
    if (!cx->exception) return list;
    zl_array_release(cx, list);
    return NULL;
}

zl_string *zl_random_shuffle_bytes(zl_context *cx, zl_random_source source, const zl_string *string) {
    zl_string *result = zl_string_blank(cx, string->length);
    memcpy(result->bytes, string->bytes, string->length);
    for (size_t left = result->length; left > 1 && !cx->exception; left--) {
        char *chosen = &result->bytes[zl_random_up_to(cx, source, left - 1, false)], last = result->bytes[left - 1];
        result->bytes[left - 1] = *chosen;
        *chosen = last;
    }
    return result;
}

static uint32_t pick_position(zl_context *cx, zl_random_source source, const zl_array *array) {
    if (array->count * 2 < array->used) {
        uint32_t position = zl_array_skip_holes(array, 0);
        for (int64_t skip = zl_random_range(cx, source, 0, array->count - 1); skip > 0; skip--)
            position = zl_array_skip_holes(array, position + 1);
        return position;
    }
    int failures = 0;
    do {
        uint32_t position = (uint32_t)zl_random_range(cx, source, 0, array->used - 1);
        if (zl_is_defined(array->values[position])) return position;
    } while (zl_random_retry(cx, &failures));
    return 0;
}

// When most are wanted, it is those left out that are drawn.
static zl_array *pick_several(zl_context *cx, zl_random_source source, const zl_array *array, uint32_t count) {
    bool inverted = count > array->count / 2;
    bool *drawn = zl_alloc_zeroed(cx, array->count);
    int failures = 0;
    for (uint32_t left = inverted ? array->count - count : count; left > 0 && !cx->exception;) {
        bool *mark = &drawn[zl_random_range(cx, source, 0, array->count - 1)];
        if (*mark && zl_random_retry(cx, &failures)) continue;
        *mark = true;
        failures = 0;
        left--;
    }
    zl_array *keys = zl_array_new(cx, count);
    uint32_t index = 0;
    ZL_ARRAY_EACH (array, position) {
        if (drawn[index++] != inverted) zl_array_push(cx, keys, zl_retain(zl_array_key_at(array, position)));
    }
    zl_free(cx, drawn);
    return keys;
}

zl_value zl_random_pick_keys(zl_context *cx, zl_random_source source, const zl_array *array, int64_t count) {
    if (array->count == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
        return zl_undefined();
    }
    if (count < 1 || count > array->count) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                          "must be between 1 and the number of elements in argument #1 ($array)");
        return zl_undefined();
    }
    if (count > 1) return zl_array_value(pick_several(cx, source, array, (uint32_t)count));
    uint32_t position = pick_position(cx, source, array);
    return cx->exception ? zl_undefined() : zl_retain(zl_array_key_at(array, position));
}
