// Random\Randomizer.
#include "ext/random/engines.h"
#include "ext/standard/serialize.h"
#include "ext/standard/text.h"

#include <float.h>
#include <math.h>

//@ #[StrictProperties] #[NotCloneable] final class Random\Randomizer
//@ public readonly Random\Engine Random\Randomizer::$engine

//@ enum Random\IntervalBoundary
//@ case Random\IntervalBoundary::ClosedOpen
//@ case Random\IntervalBoundary::ClosedClosed
//@ case Random\IntervalBoundary::OpenClosed
//@ case Random\IntervalBoundary::OpenOpen

//@ function Random\Randomizer::__construct(?Random\Engine $engine = null)
static void randomizer_construct(zl_context *cx, zl_object *self, zl_object *engine) {
    engine = engine ? zl_object_retain(engine) : zl_object_new(cx, ZL_CLASS(cx, Random_Engine_Secure));
    zl_write_property(cx, self, ZL_STR("engine"), self->class, zl_object_value(engine));
    zl_object_release(cx, engine);
}

static zl_random_bits lack_engine(zl_context *cx, void *state) {
    zl_throw(cx, ZL_ERROR, "Typed property Random\\Randomizer::$engine must not be accessed before initialization");
    return (zl_random_bits){0};
}

static zl_random_source source_of(zl_context *cx, zl_object *self) {
    if (!zl_is(self->slots[0], ZL_OBJECT)) return (zl_random_source){lack_engine};
    return zl_engine_source(cx, self->slots[0].object);
}

//@ function Random\Randomizer::nextInt(): int
static int64_t randomizer_next_int(zl_context *cx, zl_object *self) {
    return (int64_t)(zl_random_gather(cx, source_of(cx, self), 1) >> 1);
}

//@ function Random\Randomizer::nextFloat(): float
static double randomizer_next_float(zl_context *cx, zl_object *self) {
    return (double)(zl_random_gather(cx, source_of(cx, self), 8) >> 11) * 0x1p-53;
}

// How many steps cover the interval, allowing for the rounding of the subtraction.
static uint64_t count_steps(double low, double high, double step) {
    double steps = high / step - low / step;
    double error = fabs(low) <= fabs(high) ? -low / step - (steps - high / step) : high / step - (steps + low / step);
    return (uint64_t)ceil(steps) + (steps == ceil(steps) && error > 0);
}

// Goualard's gamma-section: equally spaced floats, counted from the end that is further from zero. NaN if none.
static double draw_float(zl_context *cx, zl_random_source source, double low, double high, bool low_closed,
                         bool high_closed) {
    bool downwards = fabs(low) <= fabs(high);
    double step = downwards ? high - nextafter(high, -DBL_MAX) : nextafter(low, DBL_MAX) - low;
    uint64_t steps = count_steps(low, high, step);
    uint64_t first = !(downwards ? high_closed : low_closed), left_out = !low_closed + !high_closed;
    if (steps < left_out) return NAN;
    uint64_t taken = first + zl_random_up_to(cx, source, steps - left_out, true);
    if (taken == steps) return downwards ? low : high;
    if (downwards) step = -step;
    // In quarters, which cannot overflow.
    return 4 * ((downwards ? high : low) / 4 + (double)(taken >> 2) * step) + (double)(taken & 3) * step;
}

//@ function Random\Randomizer::getFloat(float $min, float $max,
//@     Random\IntervalBoundary $boundary = Random\IntervalBoundary::ClosedOpen): float
static double randomizer_get_float(zl_context *cx, zl_object *self, double low, double high, zl_object *boundary) {
    const zl_string *name = boundary->slots[0].string;
    bool low_closed = name->bytes[0] == 'C', high_closed = name->bytes[name->length - 1] == 'd';
    if (!isfinite(low) || !isfinite(high)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, isfinite(low) ? 2 : 1, "must be finite");
        return 0;
    }
    if (low_closed && high_closed ? high < low : high <= low) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than %sargument #1 ($min)",
                          low_closed && high_closed ? "or equal to " : "");
        return 0;
    }
    double number = draw_float(cx, source_of(cx, self), low, high, low_closed, high_closed);
    if (isnan(number)) {
        zl_throw(cx, ZL_VALUE_ERROR,
                 "The given interval is empty, there are no floats between argument #1 ($min) and argument #2 ($max)");
    }
    return number;
}

//@ function Random\Randomizer::getInt(int $min, int $max): int
static int64_t randomizer_get_int(zl_context *cx, zl_object *self, int64_t low, int64_t high) {
    if (high < low) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be greater than or equal to argument #1 ($min)");
        return 0;
    }
    zl_random_source source = source_of(cx, self);
    if (source.generate == zl_twister_generate) return zl_twister_range(cx, source.state, low, high);
    return zl_random_range(cx, source, low, high);
}

//@ function Random\Randomizer::getBytes(int $length): string
static zl_string *randomizer_get_bytes(zl_context *cx, zl_object *self, int64_t length) {
    if (!zl_require_positive(cx, length, 1)) return NULL;
    zl_random_source source = source_of(cx, self);
    zl_string *result = zl_string_alloc(cx, 1, (size_t)length);
    if (source.generate == zl_secure_random().generate) {
        zl_random_bytes(cx, result->bytes, result->length);
        return result;
    }
    for (size_t done = 0; done < result->length && !cx->exception;) {
        zl_random_bits drawn = source.generate(cx, source.state);
        zl_append(result->bytes + done, (const char *)&drawn.bits, zl_min_size(drawn.size, result->length - done));
        done += drawn.size;
    }
    return result;
}

// From an alphabet of up to 256, each random byte can pick a letter.
static void pick_by_bytes(zl_context *cx, zl_random_source source, const zl_string *alphabet, zl_string *result) {
    size_t mask = 0, done = 0;
    while (mask < alphabet->length - 1)
        mask = mask * 2 + 1;
    int failures = 0;
    while (done < result->length && !cx->exception) {
        zl_random_bits drawn = source.generate(cx, source.state);
        for (; drawn.size > 0 && done < result->length; drawn.size--, drawn.bits >>= 8) {
            if ((drawn.bits & mask) < alphabet->length) {
                result->bytes[done++] = alphabet->bytes[drawn.bits & mask];
                failures = 0;
            } else if (!zl_random_retry(cx, &failures)) {
                return;
            }
        }
    }
}

//@ function Random\Randomizer::getBytesFromString(string $string, int $length): string
static zl_string *randomizer_get_bytes_from_string(zl_context *cx, zl_object *self, zl_string *alphabet,
                                                   int64_t length) {
    if (!zl_require_not_empty(cx, alphabet, 1) || !zl_require_positive(cx, length, 2)) return NULL;
    zl_random_source source = source_of(cx, self);
    zl_string *result = zl_string_alloc(cx, 1, (size_t)length);
    if (alphabet->length <= 256) {
        pick_by_bytes(cx, source, alphabet, result);
        return result;
    }
    for (size_t i = 0; i < result->length && !cx->exception; i++)
        result->bytes[i] = alphabet->bytes[zl_random_range(cx, source, 0, (int64_t)alphabet->length - 1)];
    return result;
}

//@ function Random\Randomizer::shuffleArray(array $array): array
static zl_array *randomizer_shuffle_array(zl_context *cx, zl_object *self, zl_array *array) {
    return zl_random_shuffle(cx, source_of(cx, self), array);
}

//@ function Random\Randomizer::shuffleBytes(string $bytes): string
static zl_string *randomizer_shuffle_bytes(zl_context *cx, zl_object *self, zl_string *bytes) {
    return zl_random_shuffle_bytes(cx, source_of(cx, self), bytes);
}

static zl_array *list_of(zl_context *cx, zl_value element) {
    zl_array *list = zl_array_new(cx, 1);
    zl_array_push(cx, list, element);
    return list;
}

//@ function Random\Randomizer::pickArrayKeys(array $array, int $num): array
static zl_array *randomizer_pick_array_keys(zl_context *cx, zl_object *self, zl_array *array, int64_t count) {
    zl_value picked = zl_random_pick_keys(cx, source_of(cx, self), array, count);
    if (!zl_is_defined(picked)) return NULL;
    return zl_is(picked, ZL_ARRAY) ? picked.array : list_of(cx, picked);
}

//@ function Random\Randomizer::__serialize(): array
static zl_array *randomizer_serialize(zl_context *cx, zl_object *self) {
    return list_of(cx, zl_array_value(zl_standard_properties(cx, self)));
}

//@ function Random\Randomizer::__unserialize(array $data): void
static void randomizer_unserialize(zl_context *cx, zl_object *self, zl_array *data) {
    if (data->count != 1 || !zl_restore_members(cx, self, zl_array_find_int(data, 0)) ||
        !zl_is(self->slots[0], ZL_OBJECT)) {
        zl_random_refuse_data(cx, self);
    }
}
