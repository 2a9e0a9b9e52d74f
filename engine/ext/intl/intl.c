// ICU's errors, its UTF-16 text, and objects that own one of its handles.
#include "ext/intl/intl.h"

#include "ext/intl/bridge.h"

#include <unicode/uloc.h>

//@ class IntlException extends Exception
//@ const int INTL_MAX_LOCALE_LEN = ZL_LOCALE_LIMIT
//@ const string INTL_ICU_VERSION = U_ICU_VERSION
//@ const string INTL_ICU_DATA_VERSION = U_ICU_DATA_VERSION
//@ const int ULOC_ACTUAL_LOCALE
//@ const int ULOC_VALID_LOCALE
//@ ini intl.default_locale = null all on_change(check_locale)
//@ ini intl.error_level = "0" all on_change(check_level)
//@ ini intl.use_exceptions = "0" all

//@ const int U_USING_FALLBACK_WARNING
//@ const int U_ERROR_WARNING_START
//@ const int U_USING_DEFAULT_WARNING
//@ const int U_SAFECLONE_ALLOCATED_WARNING
//@ const int U_STATE_OLD_WARNING
//@ const int U_STRING_NOT_TERMINATED_WARNING
//@ const int U_SORT_KEY_TOO_SHORT_WARNING
//@ const int U_AMBIGUOUS_ALIAS_WARNING
//@ const int U_DIFFERENT_UCA_VERSION
//@ const int U_ERROR_WARNING_LIMIT
//@ const int U_ZERO_ERROR
//@ const int U_ILLEGAL_ARGUMENT_ERROR
//@ const int U_MISSING_RESOURCE_ERROR
//@ const int U_INVALID_FORMAT_ERROR
//@ const int U_FILE_ACCESS_ERROR
//@ const int U_INTERNAL_PROGRAM_ERROR
//@ const int U_MESSAGE_PARSE_ERROR
//@ const int U_MEMORY_ALLOCATION_ERROR
//@ const int U_INDEX_OUTOFBOUNDS_ERROR
//@ const int U_PARSE_ERROR
//@ const int U_INVALID_CHAR_FOUND
//@ const int U_TRUNCATED_CHAR_FOUND
//@ const int U_ILLEGAL_CHAR_FOUND
//@ const int U_INVALID_TABLE_FORMAT
//@ const int U_INVALID_TABLE_FILE
//@ const int U_BUFFER_OVERFLOW_ERROR
//@ const int U_UNSUPPORTED_ERROR
//@ const int U_RESOURCE_TYPE_MISMATCH
//@ const int U_ILLEGAL_ESCAPE_SEQUENCE
//@ const int U_UNSUPPORTED_ESCAPE_SEQUENCE
//@ const int U_NO_SPACE_AVAILABLE
//@ const int U_CE_NOT_FOUND_ERROR
//@ const int U_PRIMARY_TOO_LONG_ERROR
//@ const int U_STATE_TOO_OLD_ERROR
//@ const int U_TOO_MANY_ALIASES_ERROR
//@ const int U_ENUM_OUT_OF_SYNC_ERROR
//@ const int U_INVARIANT_CONVERSION_ERROR
//@ const int U_INVALID_STATE_ERROR
//@ const int U_COLLATOR_VERSION_MISMATCH
//@ const int U_USELESS_COLLATOR_ERROR
//@ const int U_NO_WRITE_PERMISSION
//@ const int U_STANDARD_ERROR_LIMIT
//@ const int U_BAD_VARIABLE_DEFINITION
//@ const int U_PARSE_ERROR_START
//@ const int U_MALFORMED_RULE
//@ const int U_MALFORMED_SET
//@ const int U_MALFORMED_SYMBOL_REFERENCE
//@ const int U_MALFORMED_UNICODE_ESCAPE
//@ const int U_MALFORMED_VARIABLE_DEFINITION
//@ const int U_MALFORMED_VARIABLE_REFERENCE
//@ const int U_MISMATCHED_SEGMENT_DELIMITERS
//@ const int U_MISPLACED_ANCHOR_START
//@ const int U_MISPLACED_CURSOR_OFFSET
//@ const int U_MISPLACED_QUANTIFIER
//@ const int U_MISSING_OPERATOR
//@ const int U_MISSING_SEGMENT_CLOSE
//@ const int U_MULTIPLE_ANTE_CONTEXTS
//@ const int U_MULTIPLE_CURSORS
//@ const int U_MULTIPLE_POST_CONTEXTS
//@ const int U_TRAILING_BACKSLASH
//@ const int U_UNDEFINED_SEGMENT_REFERENCE
//@ const int U_UNDEFINED_VARIABLE
//@ const int U_UNQUOTED_SPECIAL
//@ const int U_UNTERMINATED_QUOTE
//@ const int U_RULE_MASK_ERROR
//@ const int U_MISPLACED_COMPOUND_FILTER
//@ const int U_MULTIPLE_COMPOUND_FILTERS
//@ const int U_INVALID_RBT_SYNTAX
//@ const int U_INVALID_PROPERTY_PATTERN
//@ const int U_MALFORMED_PRAGMA
//@ const int U_UNCLOSED_SEGMENT
//@ const int U_ILLEGAL_CHAR_IN_SEGMENT
//@ const int U_VARIABLE_RANGE_EXHAUSTED
//@ const int U_VARIABLE_RANGE_OVERLAP
//@ const int U_ILLEGAL_CHARACTER
//@ const int U_INTERNAL_TRANSLITERATOR_ERROR
//@ const int U_INVALID_ID
//@ const int U_INVALID_FUNCTION
//@ const int U_PARSE_ERROR_LIMIT
//@ const int U_UNEXPECTED_TOKEN
//@ const int U_FMT_PARSE_ERROR_START
//@ const int U_MULTIPLE_DECIMAL_SEPARATORS
//@ const int U_MULTIPLE_DECIMAL_SEPERATORS
//@ const int U_MULTIPLE_EXPONENTIAL_SYMBOLS
//@ const int U_MALFORMED_EXPONENTIAL_PATTERN
//@ const int U_MULTIPLE_PERCENT_SYMBOLS
//@ const int U_MULTIPLE_PERMILL_SYMBOLS
//@ const int U_MULTIPLE_PAD_SPECIFIERS
//@ const int U_PATTERN_SYNTAX_ERROR
//@ const int U_ILLEGAL_PAD_POSITION
//@ const int U_UNMATCHED_BRACES
//@ const int U_UNSUPPORTED_PROPERTY
//@ const int U_UNSUPPORTED_ATTRIBUTE
//@ const int U_FMT_PARSE_ERROR_LIMIT
//@ const int U_BRK_INTERNAL_ERROR
//@ const int U_BRK_ERROR_START
//@ const int U_BRK_HEX_DIGITS_EXPECTED
//@ const int U_BRK_SEMICOLON_EXPECTED
//@ const int U_BRK_RULE_SYNTAX
//@ const int U_BRK_UNCLOSED_SET
//@ const int U_BRK_ASSIGN_ERROR
//@ const int U_BRK_VARIABLE_REDFINITION
//@ const int U_BRK_MISMATCHED_PAREN
//@ const int U_BRK_NEW_LINE_IN_QUOTED_STRING
//@ const int U_BRK_UNDEFINED_VARIABLE
//@ const int U_BRK_INIT_ERROR
//@ const int U_BRK_RULE_EMPTY_SET
//@ const int U_BRK_UNRECOGNIZED_OPTION
//@ const int U_BRK_MALFORMED_RULE_TAG
//@ const int U_BRK_ERROR_LIMIT
//@ const int U_REGEX_INTERNAL_ERROR
//@ const int U_REGEX_ERROR_START
//@ const int U_REGEX_RULE_SYNTAX
//@ const int U_REGEX_INVALID_STATE
//@ const int U_REGEX_BAD_ESCAPE_SEQUENCE
//@ const int U_REGEX_PROPERTY_SYNTAX
//@ const int U_REGEX_UNIMPLEMENTED
//@ const int U_REGEX_MISMATCHED_PAREN
//@ const int U_REGEX_NUMBER_TOO_BIG
//@ const int U_REGEX_BAD_INTERVAL
//@ const int U_REGEX_MAX_LT_MIN
//@ const int U_REGEX_INVALID_BACK_REF
//@ const int U_REGEX_INVALID_FLAG
//@ const int U_REGEX_LOOK_BEHIND_LIMIT
//@ const int U_REGEX_SET_CONTAINS_STRING
//@ const int U_REGEX_ERROR_LIMIT
//@ const int U_IDNA_PROHIBITED_ERROR
//@ const int U_IDNA_ERROR_START
//@ const int U_IDNA_UNASSIGNED_ERROR
//@ const int U_IDNA_CHECK_BIDI_ERROR
//@ const int U_IDNA_STD3_ASCII_RULES_ERROR
//@ const int U_IDNA_ACE_PREFIX_ERROR
//@ const int U_IDNA_VERIFICATION_ERROR
//@ const int U_IDNA_LABEL_TOO_LONG_ERROR
//@ const int U_IDNA_ZERO_LENGTH_LABEL_ERROR
//@ const int U_IDNA_DOMAIN_NAME_TOO_LONG_ERROR
//@ const int U_IDNA_ERROR_LIMIT
//@ const int U_STRINGPREP_PROHIBITED_ERROR
//@ const int U_STRINGPREP_UNASSIGNED_ERROR
//@ const int U_STRINGPREP_CHECK_BIDI_ERROR
//@ const int U_ERROR_LIMIT

static bool check_locale(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return !value || value->length <= ZL_LOCALE_LIMIT;
}

static bool check_level(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (zl_ini_parse_int(value) == 0 || stage == ZL_INI_STARTUP) return true;
    zl_complain(
        cx, ZL_E_DEPRECATED,
        "Using a value different than 0 for intl.error_level is deprecated, as the intl.error_level INI setting "
        "is deprecated. Instead the intl.use_exceptions INI setting should be enabled to throw exceptions on "
        "errors or intl_get_error_code()/intl_get_error_message() should be used to manually deal with errors");
    return true;
}

//@ state
typedef struct intl_state {
    zl_intl_error error;
} intl_state;

zl_intl_error *zl_intl_last_error(zl_context *cx) {
    return &ZL_STATE(cx, intl_state)->error;
}

static void set_error(zl_context *cx, zl_intl_error *error, UErrorCode code, zl_string *message) {
    zl_string_release(cx, error->message);
    *error = (zl_intl_error){code, message ? zl_string_retain(message) : NULL};
}

void zl_intl_clear(zl_context *cx, zl_object *object) {
    set_error(cx, zl_intl_last_error(cx), U_ZERO_ERROR, NULL);
    if (object) set_error(cx, &ZL_DATA(zl_intl_object, object)->error, U_ZERO_ERROR, NULL);
}

// The name that errors give to the family of the object's class.
static const char *family_of(const zl_object *object) {
    const zl_class *class = object->class;
    while (class->parent)
        class = class->parent;
    return zl_string_is(class->name, "IntlBreakIterator") ? "BreakIterator" : class->name->bytes;
}

void *zl_intl_begin(zl_context *cx, zl_object *object) {
    zl_intl_clear(cx, object);
    if (!object || zl_intl_handle(object)) return object ? zl_intl_handle(object) : NULL;
    const char *family = family_of(object);
    if (strcmp(family, "Collator") == 0) {
        zl_throw(cx, ZL_ERROR, "Object not initialized");
    } else {
        zl_throw(cx, ZL_ERROR, "Found unconstructed %s", strcmp(family, "Transliterator") ? family : "transliterator");
    }
    return NULL;
}

void *zl_intl_original(zl_context *cx, zl_object *object) {
    if (!zl_intl_handle(object)) zl_throw(cx, ZL_ERROR, "Cannot clone uninitialized %s", family_of(object));
    return zl_intl_handle(object);
}

static zl_string *name_message(zl_context *cx, const char *format, va_list arguments) {
    zl_string *text = zl_string_vformat(cx, format, arguments);
    zl_string *name = zl_function_display_name(cx, cx->frame->function);
    zl_string *message = zl_string_format(cx, "%s(): %s", name->bytes, text->bytes);
    zl_string_release(cx, text);
    zl_string_release(cx, name);
    return message;
}

static void report(zl_context *cx, zl_object *object, UErrorCode code, const char *format, va_list arguments) {
    zl_string *message = name_message(cx, format, arguments);
    if (object) set_error(cx, &ZL_DATA(zl_intl_object, object)->error, code, message);
    set_error(cx, zl_intl_last_error(cx), code, message);
    int64_t level = zl_ini_int(cx, ZL_INI(intl_error_level)) & (ZL_E_WARNING | ZL_E_NOTICE | ZL_E_DEPRECATED);
    if (zl_ini_bool(cx, ZL_INI(intl_use_exceptions))) {
        zl_throw_class(cx, ZL_CLASS(cx, IntlException), code, "%s", message->bytes);
    } else if (level && !zl_string_is(cx->frame->function->name, "__construct")) {
        zl_raise(cx, (zl_level)(level & -level), "%s", message->bytes);
    }
    zl_string_release(cx, message);
}

void zl_intl_report(zl_context *cx, zl_object *object, UErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(cx, object, code, format, arguments);
    va_end(arguments);
}

bool zl_intl_check(zl_context *cx, zl_object *object, UErrorCode code, const char *format, ...) {
    if (U_SUCCESS(code)) return true;
    va_list arguments;
    va_start(arguments, format);
    report(cx, object, code, format, arguments);
    va_end(arguments);
    return false;
}

void zl_intl_refuse(zl_context *cx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    zl_string *message = name_message(cx, format, arguments);
    va_end(arguments);
    zl_throw_class(cx, ZL_CLASS(cx, IntlException), 0, "%s", message->bytes);
    zl_string_release(cx, message);
}

bool zl_intl_require_int32(zl_context *cx, int64_t value, uint32_t number) {
    if (value == (int32_t)value) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be between %d and %d", INT32_MIN, INT32_MAX);
    return false;
}

static void add_context(zl_context *cx, zl_buffer *out, const char *relation, const UChar *units) {
    if (!*units) return;
    zl_string *text = zl_from_utf16(cx, units, u_strlen(units));
    zl_buffer_format(cx, out, ", %s \"%s\"", relation, text->bytes);
    zl_string_release(cx, text);
}

zl_string *zl_intl_describe_place(zl_context *cx, const UParseError *place) {
    zl_buffer out = {0};
    if (place->line > 0) {
        zl_buffer_format(cx, &out, "parse error on line %d, offset %d", place->line, place->offset);
    } else {
        zl_buffer_format(cx, &out, "parse error at offset %d", place->offset);
    }
    add_context(cx, &out, "after", place->preContext);
    add_context(cx, &out, "before or at", place->postContext);
    return zl_buffer_finish(cx, &out);
}

void zl_intl_throw(zl_context *cx) {
    const zl_intl_error *error = zl_intl_last_error(cx);
    if (!cx->exception)
        zl_throw_class(cx, ZL_CLASS(cx, IntlException), 0, "%s",
                       error->message ? error->message->bytes : "Constructor failed");
}

zl_string *zl_intl_message(zl_context *cx, const zl_intl_error *error) {
    return zl_string_format(cx, "%s%s%s", error->message ? error->message->bytes : "", error->message ? ": " : "",
                            u_errorName(error->code));
}

void zl_intl_adopt(zl_context *cx, zl_object *object, void *handle, void (*close)(void *handle)) {
    zl_intl_object *data = ZL_DATA(zl_intl_object, object);
    // A method that is running may be using the handle that it has.
    if (data->handle) {
        close(handle);
        zl_throw(cx, ZL_ERROR, "%s object is already constructed", object->class->name->bytes);
    } else if ((data->handle = handle)) {
        zl_cleanup_register(cx, &data->cleanup, close, handle);
    }
}

void zl_intl_release(zl_context *cx, zl_object *object) {
    zl_cleanup_run(&ZL_DATA(zl_intl_object, object)->cleanup);
    set_error(cx, &ZL_DATA(zl_intl_object, object)->error, U_ZERO_ERROR, NULL);
}

zl_object *zl_intl_keep_if(zl_context *cx, zl_object *object, bool opened) {
    if (opened) return object;
    zl_object_release(cx, object);
    return NULL;
}

zl_cleanup *zl_intl_guard(zl_context *cx, void *handle, void (*close)(void *handle)) {
    zl_cleanup *guard = zl_alloc_zeroed(cx, sizeof *guard);
    zl_cleanup_register(cx, guard, close, handle);
    return guard;
}

void zl_intl_end_guard(zl_context *cx, zl_cleanup *guard) {
    if (!guard) return;
    zl_cleanup_run(guard);
    zl_free(cx, guard);
}

const char *zl_intl_locale(zl_context *cx, const zl_string *name) {
    const char *locale = zl_intl_locale_name(cx, name);
    return locale && zl_icu_locale_is_bogus(locale) ? "und" : locale;
}

const char *zl_intl_locale_name(zl_context *cx, const zl_string *name) {
    if (!name || !name->length) name = zl_ini_string(cx, ZL_INI(intl_default_locale));
    if (!name || !name->length) return uloc_getDefault();
    if (name->length <= ZL_LOCALE_LIMIT) return name->bytes;
    zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR, "Locale string too long, should be no longer than %d characters",
                  ZL_LOCALE_LIMIT);
    return NULL;
}

zl_string *zl_try_utf16(zl_context *cx, const zl_string *text, UErrorCode *status) {
    if (text->length >= INT32_MAX / 4) {
        *status = U_BUFFER_OVERFLOW_ERROR;
        return NULL;
    }
    zl_string *units = zl_string_alloc(cx, text->length + 1, sizeof(UChar));
    int32_t count = 0;
    u_strFromUTF8(zl_units(units), (int32_t)text->length + 1, &count, text->bytes, (int32_t)text->length, status);
    if (U_SUCCESS(*status)) return zl_string_cut(cx, units, (char *)(zl_units(units) + count + 1));
    zl_string_release(cx, units);
    return NULL;
}

zl_string *zl_intl_utf16(zl_context *cx, zl_object *object, const zl_string *text, const char *message) {
    UErrorCode status = U_ZERO_ERROR;
    zl_string *units = zl_try_utf16(cx, text, &status);
    zl_intl_check(cx, object, status, "%s", message);
    return units;
}

zl_string *zl_to_utf16(zl_context *cx, zl_object *object, const zl_string *text, const char *what) {
    UErrorCode status = U_ZERO_ERROR;
    zl_string *units = zl_try_utf16(cx, text, &status);
    zl_intl_check(cx, object, status, "Error converting %s to UTF-16", what);
    return units;
}

zl_string *zl_from_utf16(zl_context *cx, const UChar *units, int32_t count) {
    zl_string *text = zl_string_alloc(cx, (size_t)count, 3);
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = 0;
    u_strToUTF8WithSub(text->bytes, (int32_t)zl_min_size(text->length, INT32_MAX), &length, units, count, 0xFFFD, NULL,
                       &status);
    return zl_string_cut(cx, text, text->bytes + (U_SUCCESS(status) ? length : 0));
}

static void close_enumeration(void *names) {
    uenum_close(names);
}

zl_array *zl_intl_list(zl_context *cx, UEnumeration *names) {
    if (!names) return NULL;
    zl_cleanup *guard = zl_intl_guard(cx, names, close_enumeration);
    zl_array *list = zl_array_new(cx, 64);
    int32_t length;
    for (const UChar *name; (name = uenum_unext(names, &length, &(UErrorCode){U_ZERO_ERROR}));)
        zl_array_push(cx, list, zl_string_value(zl_from_utf16(cx, name, length)));
    zl_intl_end_guard(cx, guard);
    return list;
}

//@ function intl_get_error_code(): int
static int64_t fn_intl_get_error_code(zl_context *cx) {
    return zl_intl_last_error(cx)->code;
}

//@ function intl_get_error_message(): string
static zl_string *fn_intl_get_error_message(zl_context *cx) {
    return zl_intl_message(cx, zl_intl_last_error(cx));
}

//@ function intl_is_failure(int $errorCode): bool
static bool fn_intl_is_failure(zl_context *cx, int64_t code) {
    return U_FAILURE((UErrorCode)code);
}

//@ function intl_error_name(int $errorCode): string
static zl_string *fn_intl_error_name(zl_context *cx, int64_t code) {
    return zl_string_from_c(cx, u_errorName((UErrorCode)code));
}

//@ function Collator::getErrorCode(): ~int|false
//@ function collator_get_error_code(Collator $object): int|false
//@ function IntlCalendar::getErrorCode(): ~int|false
//@ function intlcal_get_error_code(IntlCalendar $calendar): int|false
//@ function IntlTimeZone::getErrorCode(): ~int|false
//@ function intltz_get_error_code(IntlTimeZone $timezone): int|false
static zl_value object_error_code_value(zl_context *cx, zl_object *self) {
    return zl_int(ZL_DATA(zl_intl_object, self)->error.code);
}

//@ function NumberFormatter::getErrorCode(): ~int
//@ function numfmt_get_error_code(NumberFormatter $formatter): int
//@ function Transliterator::getErrorCode(): ~int
//@ function transliterator_get_error_code(Transliterator $transliterator): int
//@ function IntlDateFormatter::getErrorCode(): ~int
//@ function datefmt_get_error_code(IntlDateFormatter $formatter): int
//@ function ResourceBundle::getErrorCode(): ~int
//@ function resourcebundle_get_error_code(ResourceBundle $bundle): int
//@ function MessageFormatter::getErrorCode(): ~int
//@ function msgfmt_get_error_code(MessageFormatter $formatter): int
//@ function IntlBreakIterator::getErrorCode(): ~int
//@ function IntlListFormatter::getErrorCode(): int
//@ function UConverter::getErrorCode(): ~int
static int64_t object_error_code(zl_context *cx, zl_object *self) {
    return ZL_DATA(zl_intl_object, self)->error.code;
}

//@ function Collator::getErrorMessage(): ~string|false
//@ function collator_get_error_message(Collator $object): string|false
//@ function NumberFormatter::getErrorMessage(): ~string
//@ function numfmt_get_error_message(NumberFormatter $formatter): string
//@ function Transliterator::getErrorMessage(): ~string
//@ function transliterator_get_error_message(Transliterator $transliterator): string
//@ function IntlDateFormatter::getErrorMessage(): ~string
//@ function datefmt_get_error_message(IntlDateFormatter $formatter): string
//@ function ResourceBundle::getErrorMessage(): ~string
//@ function resourcebundle_get_error_message(ResourceBundle $bundle): string
//@ function IntlCalendar::getErrorMessage(): ~string|false
//@ function intlcal_get_error_message(IntlCalendar $calendar): string|false
//@ function IntlTimeZone::getErrorMessage(): ~string|false
//@ function intltz_get_error_message(IntlTimeZone $timezone): string|false
//@ function MessageFormatter::getErrorMessage(): ~string
//@ function msgfmt_get_error_message(MessageFormatter $formatter): string
//@ function IntlBreakIterator::getErrorMessage(): ~string
//@ function IntlListFormatter::getErrorMessage(): string
//@ function UConverter::getErrorMessage(): ~?string
static zl_string *object_error_message(zl_context *cx, zl_object *self) {
    return zl_intl_message(cx, &ZL_DATA(zl_intl_object, self)->error);
}
