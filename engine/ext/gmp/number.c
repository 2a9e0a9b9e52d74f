// The class GMP: conversions, operators and serialisation.
#include "ext/gmp/number.h"

#include <limits.h>

//@ const string GMP_VERSION = GMP_VERSION_TEXT
#define TEXT_OF(number) #number
#define VERSION_OF(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)
#define GMP_VERSION_TEXT VERSION_OF(__GNU_MP_VERSION, __GNU_MP_VERSION_MINOR, __GNU_MP_VERSION_PATCHLEVEL)

typedef struct number {
    mp_limb_t *limbs; // NULL for zero.
    mp_size_t size;   // Negative with the number.
} number;

//@ state
typedef struct gmp_scratch {
    mpz_t views[ZL_GMP_SLOTS];
    mpz_t operands[ZL_GMP_SLOTS];
    mpz_t results[ZL_GMP_SLOTS];
    zl_cleanup cleanup;
} gmp_scratch;

static void clear_scratch(void *data) {
    gmp_scratch *scratch = data;
    for (int i = 0; i < ZL_GMP_SLOTS; i++)
        mpz_clears(scratch->operands[i], scratch->results[i], NULL);
}

static gmp_scratch *scratch_of(zl_context *cx) {
    gmp_scratch *scratch = ZL_STATE(cx, gmp_scratch);
    if (scratch->cleanup.run) return scratch;
    for (int i = 0; i < ZL_GMP_SLOTS; i++)
        mpz_inits(scratch->operands[i], scratch->results[i], NULL);
    zl_cleanup_register(cx, &scratch->cleanup, clear_scratch, scratch);
    return scratch;
}

mpz_ptr zl_gmp_result(zl_context *cx, int slot) {
    return scratch_of(cx)->results[slot];
}

static mpz_srcptr view_of(mpz_ptr view, zl_object *object) {
    static const mp_limb_t zero = 0;
    const number *data = ZL_DATA(number, object);
    return mpz_roinit_n(view, data->limbs ? data->limbs : &zero, data->size);
}

void zl_gmp_assign(zl_context *cx, zl_object *object, mpz_srcptr value) {
    size_t count = mpz_size(value);
    mp_limb_t *limbs = count > 0 ? zl_alloc_array(cx, count, sizeof *limbs) : NULL;
    if (limbs) memcpy(limbs, mpz_limbs_read(value), count * sizeof *limbs);
    number *data = ZL_DATA(number, object);
    zl_free(cx, data->limbs);
    *data = (number){limbs, mpz_sgn(value) * (mp_size_t)count};
}

zl_object *zl_gmp_new(zl_context *cx, mpz_srcptr value) {
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, GMP));
    zl_gmp_assign(cx, object, value);
    return object;
}

void zl_gmp_expect(zl_context *cx, double bits) {
    if (bits < 1 << 20) return;
    if (bits > 0x1p35) zl_fatal(cx, "GMP number of %.0f bits is too large", bits);
    zl_heap_claim(cx, (size_t)(bits / 8));
    zl_heap_unclaim(cx, (size_t)(bits / 8));
}

void zl_gmp_multiply(zl_context *cx, mpz_ptr result, mpz_srcptr left, mpz_srcptr right) {
    zl_gmp_expect(cx, (double)(mpz_size(left) + mpz_size(right)) * GMP_NUMB_BITS);
    mpz_mul(result, left, right);
}

void zl_gmp_power(zl_context *cx, mpz_ptr result, mpz_srcptr base, uint64_t exponent) {
    if (mpz_cmpabs_ui(base, 1) <= 0 && exponent > 2) exponent = 2 + exponent % 2;
    zl_gmp_expect(cx, (double)mpz_sizeinbase(base, 2) * (double)exponent);
    mpz_pow_ui(result, base, exponent);
}

static bool parse(mpz_ptr result, const zl_string *text, int base) {
    const char *digits = text->bytes + strspn(text->bytes, " \t\n\v\f\r");
    char marker = digits[0] == '0' ? zl_lower(digits[1]) : 0;
    int marked = marker == 'x' ? 16 : marker == 'o' ? 8 : marker == 'b' ? 2 : 0;
    if (marked && (base == 0 || base == marked)) return mpz_set_str(result, digits + 2, marked) == 0;
    return mpz_set_str(result, digits, base) == 0;
}

// NULL for a string that is no integer.
static mpz_srcptr read_value(zl_context *cx, zl_value value, int slot, int base) {
    gmp_scratch *scratch = scratch_of(cx);
    if (zl_is(value, ZL_OBJECT)) return view_of(scratch->views[slot], value.object);
    if (zl_is(value, ZL_STRING))
        return parse(scratch->operands[slot], value.string, base) ? scratch->operands[slot] : NULL;
    mpz_set_si(scratch->operands[slot], value.integer);
    return scratch->operands[slot];
}

static mpz_srcptr read_argument(zl_context *cx, zl_value value, int slot, int base) {
    mpz_srcptr read = cx->exception ? NULL : read_value(cx, value, slot, base);
    if (!read && !cx->exception) zl_throw_argument(cx, ZL_VALUE_ERROR, (uint32_t)slot + 1, "is not an integer string");
    return read;
}

mpz_srcptr zl_gmp_argument(zl_context *cx, zl_value value, int slot) {
    return read_argument(cx, value, slot, 0);
}

static zl_string *text_of(zl_context *cx, mpz_srcptr value, int base) {
    zl_string *text = zl_string_alloc(cx, mpz_sizeinbase(value, base < 0 ? -base : base) + 1, 1);
    return zl_string_resize(cx, text, strlen(mpz_get_str(text->bytes, base, value)));
}

static zl_value cast(zl_context *cx, zl_object *object, zl_kind kind) {
    mpz_t view;
    mpz_srcptr value = view_of(view, object);
    if (kind == ZL_STRING) return zl_string_value(text_of(cx, value, 10));
    if (kind == ZL_TRUE) return zl_bool(mpz_sgn(value) != 0);
    return kind == ZL_INT || (kind == ZL_NULL && mpz_fits_slong_p(value)) ? zl_int(mpz_get_si(value))
                                                                          : zl_float(mpz_get_d(value));
}

// Makes a bool, or a float in range, an int, which may run an error handler, so it comes before any operand is read.
static bool prepare_operand(zl_context *cx, zl_value *value) {
    if (zl_is_bool(*value)) *value = zl_int(zl_is(*value, ZL_TRUE));
    if (zl_is(*value, ZL_FLOAT) && zl_float_fits_int(value->real))
        *value = zl_int(zl_float_to_int_implicit(cx, value->real));
    return zl_is(*value, ZL_INT) || zl_is(*value, ZL_STRING) || zl_instance_of(*value, ZL_CLASS(cx, GMP));
}

static bool read_operands(zl_context *cx, zl_value left, zl_value right, const char *symbol, mpz_srcptr operands[2]) {
    zl_value values[] = {zl_deref(left), zl_deref(right)};
    for (int i = 0; i < 2 && !cx->exception; i++) {
        if (prepare_operand(cx, &values[i])) continue;
        if (symbol) {
            zl_throw(cx, ZL_TYPE_ERROR, "Unsupported operand types: %s %s %s", zl_type_name(values[0]), symbol,
                     zl_type_name(values[1]));
        } else {
            zl_throw(cx, ZL_TYPE_ERROR, "Number must be of type GMP|string|int, %s given", zl_value_name(values[i]));
        }
    }
    for (int i = 0; i < 2 && !cx->exception; i++) {
        operands[i] = read_value(cx, values[i], i, 0);
        if (!operands[i]) zl_throw(cx, ZL_VALUE_ERROR, "Number is not an integer string");
    }
    return !cx->exception;
}

static void shift_or_raise(zl_context *cx, zl_operator operation, mpz_ptr result, mpz_srcptr left, mpz_srcptr right) {
    const char *what = operation == ZL_POWER ? "Exponent" : "Shift";
    uint64_t count = mpz_get_ui(right);
    if (mpz_sgn(right) < 0) {
        zl_throw(cx, ZL_VALUE_ERROR, "%s must be greater than or equal to 0", what);
    } else if (!mpz_fits_slong_p(right)) {
        zl_throw(cx, ZL_VALUE_ERROR, "%s must be between 0 and %ld", what, LONG_MAX);
    } else if (operation == ZL_POWER) {
        zl_gmp_power(cx, result, left, count);
    } else if (operation == ZL_SHIFT_RIGHT) {
        mpz_fdiv_q_2exp(result, left, count);
    } else {
        zl_gmp_expect(cx, (double)mpz_sizeinbase(left, 2) + (double)count);
        mpz_mul_2exp(result, left, count);
    }
}

static zl_value operate(zl_context *cx, zl_operator operation, zl_value left, zl_value right) {
    bool counts = operation == ZL_POWER || operation == ZL_SHIFT_LEFT || operation == ZL_SHIFT_RIGHT;
    mpz_srcptr in[2];
    if (counts && zl_is(right = zl_deref(right), ZL_FLOAT)) right = zl_int(zl_to_int(cx, right));
    if (operation == ZL_CONCAT || !read_operands(cx, left, right, counts ? zl_operator_symbol(operation) : NULL, in))
        return zl_undefined();
    if ((operation == ZL_DIVIDE || operation == ZL_MODULO) && mpz_sgn(in[1]) == 0) {
        zl_throw(cx, ZL_DIVISION_BY_ZERO_ERROR, "%s by zero", operation == ZL_DIVIDE ? "Division" : "Modulo");
        return zl_undefined();
    }
    mpz_ptr result = zl_gmp_result(cx, 0);
    switch (operation) {
    case ZL_ADD: mpz_add(result, in[0], in[1]); break;
    case ZL_SUBTRACT: mpz_sub(result, in[0], in[1]); break;
    case ZL_MULTIPLY: zl_gmp_multiply(cx, result, in[0], in[1]); break;
    case ZL_DIVIDE: mpz_tdiv_q(result, in[0], in[1]); break;
    case ZL_MODULO: mpz_mod(result, in[0], in[1]); break;
    case ZL_BIT_AND: mpz_and(result, in[0], in[1]); break;
    case ZL_BIT_OR: mpz_ior(result, in[0], in[1]); break;
    case ZL_BIT_XOR: mpz_xor(result, in[0], in[1]); break;
    default: shift_or_raise(cx, operation, result, in[0], in[1]);
    }
    return cx->exception ? zl_undefined() : zl_object_value(zl_gmp_new(cx, result));
}

static int compare(zl_context *cx, zl_value left, zl_value right) {
    mpz_srcptr in[2];
    if (!read_operands(cx, left, right, NULL, in)) return 1;
    int order = mpz_cmp(in[0], in[1]);
    return (order > 0) - (order < 0);
}

static void release(zl_context *cx, zl_object *object) {
    zl_free(cx, ZL_DATA(number, object)->limbs);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    mpz_t view;
    zl_gmp_assign(cx, copy, view_of(view, original));
}

static zl_array *list_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    if (purpose != ZL_PURPOSE_DEBUG) return NULL;
    zl_array *properties = zl_array_unshare(cx, zl_properties_to_array(cx, zl_standard_properties(cx, object)));
    zl_array_set(cx, properties, ZL_STR("num"), cast(cx, object, ZL_STRING));
    return properties;
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(number),
    .release = release,
    .clone = clone,
    .properties = list_properties,
    .compare = compare,
    .cast = cast,
    .operate = operate,
};

//@ final class GMP handlers(handlers)

static mpz_srcptr read_in_base(zl_context *cx, zl_value value, int64_t base) {
    if (base != 0 && (base < 2 || base > 62)) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be 0 or between 2 and 62");
    return read_argument(cx, value, 0, (int)base);
}

//@ function GMP::__construct(string|int $num = 0, int $base = 0)
static void number_construct(zl_context *cx, zl_object *self, zl_value value, int64_t base) {
    mpz_srcptr read = read_in_base(cx, value, base);
    if (read) zl_gmp_assign(cx, self, read);
}

//@ function gmp_init(string|int $num, int $base = 0): GMP
static zl_object *fn_gmp_init(zl_context *cx, zl_value value, int64_t base) {
    mpz_srcptr read = read_in_base(cx, value, base);
    return read ? zl_gmp_new(cx, read) : NULL;
}

//@ function gmp_strval(GMP|string|int $num, int $base = 10): string
static zl_string *fn_gmp_strval(zl_context *cx, zl_value value, int64_t base) {
    mpz_srcptr read = zl_gmp_argument(cx, value, 0);
    if (!read) return NULL;
    if ((base >= 2 && base <= 62) || (base >= -36 && base <= -2)) return text_of(cx, read, (int)base);
    zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be between 2 and 62, or -2 and -36");
    return NULL;
}

//@ function GMP::__serialize(): array
static zl_array *number_serialize(zl_context *cx, zl_object *self) {
    mpz_t view;
    zl_array *data = zl_array_new(cx, 2);
    zl_array_push(cx, data, zl_string_value(text_of(cx, view_of(view, self), 16)));
    if (self->dynamic && self->dynamic->count > 0) {
        zl_array_push(cx, data, zl_array_value(zl_properties_to_array(cx, zl_standard_properties(cx, self))));
    }
    return data;
}

//@ function GMP::__unserialize(array $data): void
static void number_unserialize(zl_context *cx, zl_object *self, zl_array *data) {
    const zl_value *text = zl_array_find_int(data, 0), *properties = zl_array_find_int(data, 1);
    mpz_srcptr read = text && zl_is(*text, ZL_STRING) ? read_value(cx, *text, 0, 16) : NULL;
    if (!read || (properties && !zl_is(*properties, ZL_ARRAY))) {
        zl_throw(cx, ZL_EXCEPTION, "Could not unserialize %s", read ? "properties" : "number");
        return;
    }
    zl_gmp_assign(cx, self, read);
    const zl_array *members = properties ? properties->array : zl_empty_array();
    ZL_ARRAY_EACH (members, position) {
        zl_string *name = zl_to_string(cx, zl_array_key_at(members, position));
        if (!cx->exception) zl_write_property(cx, self, name, NULL, zl_deref(members->values[position]));
        zl_string_release(cx, name);
    }
}
