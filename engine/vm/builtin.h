// Everything that a built-in function and its generated glue need. See docs/builtins.md.
#pragma once
#include "code/definitions.h"
#include "code/native.h"
#include "value/convert.h"
#include "vm/call.h"
#include "vm/exception.h"
#include "vm/iterator.h"
#include "vm/member.h"
#include "vm/vm.h"

typedef struct zl_optional_int {
    int64_t value;
    bool present;
} zl_optional_int;

typedef struct zl_optional_float {
    double value;
    bool present;
} zl_optional_float;

typedef struct zl_optional_bool {
    bool value;
    bool present;
} zl_optional_bool;

// A variadic parameter's arguments. Borrowed.
typedef struct zl_arguments {
    zl_value *values;
    uint32_t count;
} zl_arguments;

ZL_INLINE bool zl_accepts(uint32_t mask, zl_value value) {
    return mask >> (value.tag & 31) & 1;
}

// The glue's slow path: checks the number of arguments, then each against its parameter, coercing it in place.
// A named call leaves the optional arguments that it skips undefined. False on an exception.
bool zl_coerce_arguments(zl_context *cx, zl_frame *frame);
// Resolves argument `index`, or throws "must be a valid callback". End it with zl_callable_finish().
bool zl_callable_argument(zl_context *cx, zl_frame *frame, uint32_t index, zl_callable *callable);

// Runs a library's callback, unless an exception is pending or an earlier one has set `*bailed_out`. False if it did
// not run or did not finish. Once the library has returned, the caller goes on with zl_bail_out().
static inline bool zl_guard_callback(zl_context *cx, bool *bailed_out, void (*run)(zl_context *cx, void *data),
                                     void *data) {
    if (*bailed_out || cx->exception) return false;
    if (!zl_run_guarded(cx, run, data)) *bailed_out = true;
    return !*bailed_out && !cx->exception;
}

static inline void zl_echo(zl_context *cx, const zl_string *string) {
    zl_output_write(cx, string->bytes, string->length);
}

// A setting declared with `//@ ini`; `_` stands for `.` in its name: ZL_INI(session_save_path).
#define ZL_INI(name)                                                                                                   \
    ({                                                                                                                 \
        extern const zl_native_ini zl_native_ini_##name;                                                               \
        &zl_native_ini_##name;                                                                                         \
    })

// Provided by request/: the setting's value in this request. The string is borrowed and may be NULL.
zl_string *zl_ini_string(zl_context *cx, const zl_native_ini *setting);
int64_t zl_ini_int(zl_context *cx, const zl_native_ini *setting); // Also reads "128M".
bool zl_ini_bool(zl_context *cx, const zl_native_ini *setting);
// The value that each request begins with, before its host's settings.
zl_string *zl_ini_default(zl_context *cx, const zl_native_ini *setting);
// Changes it until the request ends, with no check of access. False if its on_change refuses.
bool zl_ini_set(zl_context *cx, const zl_native_ini *setting, zl_string *value, zl_ini_stage stage);
// For on_change functions; `value` may be NULL.
bool zl_ini_parse_bool(const zl_string *value);
int64_t zl_ini_parse_int(const zl_string *value);
