// ICU's errors, its UTF-16 text, and objects that own one of its handles.
#pragma once
#include "ext/standard/text.h"
#include "vm/builtin.h"

#include <unicode/parseerr.h>
#include <unicode/uenum.h>
#include <unicode/ustring.h>

enum { ZL_LOCALE_LIMIT = 156 };

typedef struct zl_intl_error {
    UErrorCode code;
    zl_string *message; // May be NULL.
} zl_intl_error;

typedef struct zl_intl_object {
    void *handle;
    zl_cleanup cleanup;
    zl_intl_error error;
} zl_intl_object;

// NULL until it is constructed.
static inline void *zl_intl_handle(zl_object *object) {
    return ZL_DATA(zl_intl_object, object)->handle;
}

// Clears the request's error and the object's, which may be NULL.
void zl_intl_clear(zl_context *cx, zl_object *object);
// The same, and gives its handle, or NULL with an Error.
void *zl_intl_begin(zl_context *cx, zl_object *object);
// True unless `code` is a failure, which goes to the object and to the request.
bool zl_intl_check(zl_context *cx, zl_object *object, UErrorCode code, const char *format, ...) ZL_PRINTF(4);
// The same for any code.
void zl_intl_report(zl_context *cx, zl_object *object, UErrorCode code, const char *format, ...) ZL_PRINTF(4);
// Throws an IntlException that names the function, whatever the settings.
void zl_intl_refuse(zl_context *cx, const char *format, ...) ZL_PRINTF(2);
// Throws a ValueError about argument `number`.
bool zl_intl_require_int32(zl_context *cx, int64_t value, uint32_t number);
ZL_MUST_USE zl_string *zl_intl_describe_place(zl_context *cx, const UParseError *place);
// Turns the request's error into the exception of a constructor.
void zl_intl_throw(zl_context *cx);
ZL_MUST_USE zl_string *zl_intl_message(zl_context *cx, const zl_intl_error *error);
zl_intl_error *zl_intl_last_error(zl_context *cx);

void zl_intl_adopt(zl_context *cx, zl_object *object, void *handle, void (*close)(void *handle));
void zl_intl_release(zl_context *cx, zl_object *object);
// The handle of an object that is being cloned, or NULL with an Error.
void *zl_intl_original(zl_context *cx, zl_object *object);
// Takes the object over, and gives it back only if it could be opened.
ZL_MUST_USE zl_object *zl_intl_keep_if(zl_context *cx, zl_object *object, bool opened);

// For a handle that no object owns. Ending the guard, which may be NULL, closes it; so does the request's end.
zl_cleanup *zl_intl_guard(zl_context *cx, void *handle, void (*close)(void *handle));
void zl_intl_end_guard(zl_context *cx, zl_cleanup *guard);

// The number of a method's argument, which is one more in its procedural form.
static inline uint32_t zl_intl_argument(const zl_context *cx, uint32_t number) {
    return number + !zl_frame_this(cx->frame);
}

// The default for an empty or missing name. NULL, with an error, for one that is too long.
const char *zl_intl_locale_name(zl_context *cx, const zl_string *name);
// The same for opening a service, where a name that ICU cannot parse, and would crash on, stands for no language.
const char *zl_intl_locale(zl_context *cx, const zl_string *name);

// UTF-16 is kept in strings, with a terminator. NULL, with an error that names `what`, for bad UTF-8.
ZL_MUST_USE zl_string *zl_to_utf16(zl_context *cx, zl_object *object, const zl_string *text, const char *what);
// The same with the whole message, and with none.
ZL_MUST_USE zl_string *zl_intl_utf16(zl_context *cx, zl_object *object, const zl_string *text, const char *message);
ZL_MUST_USE zl_string *zl_try_utf16(zl_context *cx, const zl_string *text, UErrorCode *status);
ZL_MUST_USE zl_string *zl_from_utf16(zl_context *cx, const UChar *units, int32_t count);

// Takes the enumeration over; NULL for NULL.
ZL_MUST_USE zl_array *zl_intl_list(zl_context *cx, UEnumeration *names);
// An IntlIterator that takes the list over; NULL for NULL.
ZL_MUST_USE zl_object *zl_intl_iterator(zl_context *cx, zl_array *names);

static inline UChar *zl_units(const zl_string *text) {
    return (UChar *)text->bytes;
}

static inline int32_t zl_unit_count(const zl_string *text) {
    return (int32_t)(text->length / sizeof(UChar)) - 1;
}

// Runs `call`, which fills `out` up to `room` and sets `status`, with as much room as it needs. Gives its text.
#define ZL_ICU_TEXT(cx, object, message, call)                                                                         \
    ({                                                                                                                 \
        zl_string *filled = NULL;                                                                                      \
        UChar nearby[1024];                                                                                            \
        for (int32_t room = ZL_COUNT_OF(nearby), needed; room; room = needed) {                                        \
            UChar *out =                                                                                               \
                room > (int32_t)ZL_COUNT_OF(nearby) ? zl_alloc_array(cx, (size_t)room, sizeof(UChar)) : nearby;        \
            UErrorCode status = U_ZERO_ERROR;                                                                          \
            needed = (call);                                                                                           \
            bool again = status == U_BUFFER_OVERFLOW_ERROR && needed > room;                                           \
            if (!again && zl_intl_check(cx, object, status, message)) filled = zl_from_utf16(cx, out, needed);         \
            if (!again) needed = 0;                                                                                    \
            if (out != nearby) zl_free(cx, out);                                                                       \
        }                                                                                                              \
        filled;                                                                                                        \
    })
