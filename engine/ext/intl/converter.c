// UConverter. A subclass's callbacks run between ICU's calls, never inside one, so they may do anything.
#include "ext/intl/intl.h"

#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/utf16.h>

//@ #[NotSerializable] class UConverter handlers(handlers)
//@ const int UConverter::REASON_UNASSIGNED = UCNV_UNASSIGNED
//@ const int UConverter::REASON_ILLEGAL = UCNV_ILLEGAL
//@ const int UConverter::REASON_IRREGULAR = UCNV_IRREGULAR
//@ const int UConverter::REASON_RESET = UCNV_RESET
//@ const int UConverter::REASON_CLOSE = UCNV_CLOSE
//@ const int UConverter::REASON_CLONE = UCNV_CLONE
//@ const int UConverter::UNSUPPORTED_CONVERTER = UCNV_UNSUPPORTED_CONVERTER
//@ const int UConverter::SBCS = UCNV_SBCS
//@ const int UConverter::DBCS = UCNV_DBCS
//@ const int UConverter::MBCS = UCNV_MBCS
//@ const int UConverter::LATIN_1 = UCNV_LATIN_1
//@ const int UConverter::UTF8 = UCNV_UTF8
//@ const int UConverter::UTF16_BigEndian = UCNV_UTF16_BigEndian
//@ const int UConverter::UTF16_LittleEndian = UCNV_UTF16_LittleEndian
//@ const int UConverter::UTF32_BigEndian = UCNV_UTF32_BigEndian
//@ const int UConverter::UTF32_LittleEndian = UCNV_UTF32_LittleEndian
//@ const int UConverter::EBCDIC_STATEFUL = UCNV_EBCDIC_STATEFUL
//@ const int UConverter::ISO_2022 = UCNV_ISO_2022
//@ const int UConverter::LMBCS_1 = UCNV_LMBCS_1
//@ const int UConverter::LMBCS_2 = UCNV_LMBCS_2
//@ const int UConverter::LMBCS_3 = UCNV_LMBCS_3
//@ const int UConverter::LMBCS_4 = UCNV_LMBCS_4
//@ const int UConverter::LMBCS_5 = UCNV_LMBCS_5
//@ const int UConverter::LMBCS_6 = UCNV_LMBCS_6
//@ const int UConverter::LMBCS_8 = UCNV_LMBCS_8
//@ const int UConverter::LMBCS_11 = UCNV_LMBCS_11
//@ const int UConverter::LMBCS_16 = UCNV_LMBCS_16
//@ const int UConverter::LMBCS_17 = UCNV_LMBCS_17
//@ const int UConverter::LMBCS_18 = UCNV_LMBCS_18
//@ const int UConverter::LMBCS_19 = UCNV_LMBCS_19
//@ const int UConverter::LMBCS_LAST = UCNV_LMBCS_LAST
//@ const int UConverter::HZ = UCNV_HZ
//@ const int UConverter::SCSU = UCNV_SCSU
//@ const int UConverter::ISCII = UCNV_ISCII
//@ const int UConverter::US_ASCII = UCNV_US_ASCII
//@ const int UConverter::UTF7 = UCNV_UTF7
//@ const int UConverter::BOCU1 = UCNV_BOCU1
//@ const int UConverter::UTF16 = UCNV_UTF16
//@ const int UConverter::UTF32 = UCNV_UTF32
//@ const int UConverter::CESU8 = UCNV_CESU8
//@ const int UConverter::IMAP_MAILBOX = UCNV_IMAP_MAILBOX

typedef enum side { SOURCE, DESTINATION } side;

// The most that ICU reports of one bad sequence or takes as a substitute.
enum { SEQUENCE_SIZE = 32 };

typedef struct converter_data {
    UConverter *sides[2];
    zl_cleanup cleanups[2];
    _Alignas(16) zl_intl_object common; // Only for its error.
} converter_data;

static converter_data *data_of(zl_object *self) {
    return ZL_DATA(converter_data, self);
}

static bool has_callbacks(zl_context *cx, const zl_object *self) {
    return self->class != ZL_CLASS(cx, UConverter);
}

static bool check(zl_context *cx, zl_object *self, UErrorCode status) {
    return zl_intl_check(cx, self, status, "returned error %d: %s", status, u_errorName(status));
}

static void close_converter(void *converter) {
    ucnv_close(converter);
}

static void adopt(zl_context *cx, zl_object *self, side which, UConverter *converter) {
    converter_data *data = data_of(self);
    zl_cleanup_run(&data->cleanups[which]);
    zl_cleanup_register(cx, &data->cleanups[which], close_converter, data->sides[which] = converter);
    if (!has_callbacks(cx, self)) return;
    UErrorCode status = U_ZERO_ERROR;
    ucnv_setToUCallBack(converter, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
    ucnv_setFromUCallBack(converter, UCNV_FROM_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
}

// Takes `context` and `culprit` over. The callback may change the status.
static zl_value call_back(zl_context *cx, zl_object *self, zl_string *method, UConverterCallbackReason reason,
                          zl_value context, zl_value culprit, UErrorCode *status) {
    zl_value error = zl_reference_value(zl_reference_new(cx, zl_int(*status)));
    zl_value result = cx->exception ? zl_undefined()
                                    : zl_call_method_named(cx, self, method, 4,
                                                           (zl_value[]){zl_int(reason), context, culprit, error});
    if (zl_is(zl_deref(error), ZL_INT)) *status = (UErrorCode)zl_deref(error).integer;
    zl_release(cx, error);
    zl_release(cx, context);
    zl_release(cx, culprit);
    return result;
}

static void notify(zl_context *cx, zl_object *self, side which, UConverterCallbackReason reason) {
    if (!has_callbacks(cx, self)) return;
    zl_value none = zl_string_value(zl_empty_string());
    UErrorCode status = U_ZERO_ERROR;
    zl_release(cx, which == SOURCE ? call_back(cx, self, ZL_STR("toUCallback"), reason, none, none, &status)
                                   : call_back(cx, self, ZL_STR("fromUCallback"), reason,
                                               zl_array_value(zl_empty_array()), zl_int(0), &status));
}

// Each of ICU's converters has both directions.
static void notify_all(zl_context *cx, zl_object *self, UConverterCallbackReason reason) {
    for (side which = SOURCE; which <= DESTINATION; which++) {
        if (!data_of(self)->sides[which]) continue;
        notify(cx, self, SOURCE, reason);
        notify(cx, self, DESTINATION, reason);
    }
}

static void destruct(zl_context *cx, zl_object *self) {
    notify_all(cx, self, UCNV_CLOSE);
}

static void release(zl_context *cx, zl_object *self) {
    zl_cleanup_run(&data_of(self)->cleanups[SOURCE]);
    zl_cleanup_run(&data_of(self)->cleanups[DESTINATION]);
    zl_intl_release(cx, self);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    notify_all(cx, original, UCNV_CLONE);
    for (side which = SOURCE; which <= DESTINATION && !cx->exception; which++) {
        UConverter *converter = ucnv_clone(data_of(original)->sides[which], &(UErrorCode){U_ZERO_ERROR});
        if (converter) adopt(cx, copy, which, converter);
        if (!converter) zl_throw(cx, ZL_ERROR, "Failed to clone UConverter");
    }
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(converter_data), .destruct = destruct, .release = release, .clone = clone};

static bool set_encoding(zl_context *cx, zl_object *self, side which, const zl_string *name) {
    UErrorCode status = U_ZERO_ERROR;
    // A slash would have ICU open a file of tables.
    if (name && strchr(name->bytes, '/')) status = U_FILE_ACCESS_ERROR;
    UConverter *converter = ucnv_open(name ? name->bytes : "utf-8", &status);
    if (!check(cx, self, status)) return false;
    adopt(cx, self, which, converter);
    if (status == U_AMBIGUOUS_ALIAS_WARNING) {
        zl_intl_report(cx, self, status, "Ambiguous encoding specified, using %s",
                       ucnv_getName(converter, &(UErrorCode){U_ZERO_ERROR}));
    }
    return true;
}

//@ function UConverter::__construct(?string $destination_encoding = null, ?string $source_encoding = null)
static void converter_construct(zl_context *cx, zl_object *self, zl_string *destination, zl_string *source) {
    zl_intl_clear(cx, self);
    if (!set_encoding(cx, self, SOURCE, source) || !set_encoding(cx, self, DESTINATION, destination)) zl_intl_throw(cx);
}

static zl_value encoding_of(zl_context *cx, zl_object *self, side which) {
    zl_intl_clear(cx, self);
    UConverter *converter = data_of(self)->sides[which];
    if (!converter) return zl_null();
    return zl_string_value(zl_string_from_c(cx, ucnv_getName(converter, &(UErrorCode){U_ZERO_ERROR})));
}

static zl_value type_of(zl_context *cx, zl_object *self, side which) {
    zl_intl_clear(cx, self);
    return data_of(self)->sides[which] ? zl_int(ucnv_getType(data_of(self)->sides[which])) : zl_null();
}

//@ function UConverter::setSourceEncoding(string $encoding): ~bool
static bool converter_set_source(zl_context *cx, zl_object *self, zl_string *name) {
    zl_intl_clear(cx, self);
    return set_encoding(cx, self, SOURCE, name);
}

//@ function UConverter::getSourceEncoding(): ~string|false|null
static zl_value converter_source(zl_context *cx, zl_object *self) {
    return encoding_of(cx, self, SOURCE);
}

//@ function UConverter::getSourceType(): ~int|false|null
static zl_value converter_source_type(zl_context *cx, zl_object *self) {
    return type_of(cx, self, SOURCE);
}

//@ function UConverter::setDestinationEncoding(string $encoding): ~bool
static bool converter_set_destination(zl_context *cx, zl_object *self, zl_string *name) {
    zl_intl_clear(cx, self);
    return set_encoding(cx, self, DESTINATION, name);
}

//@ function UConverter::getDestinationEncoding(): ~string|false|null
static zl_value converter_destination(zl_context *cx, zl_object *self) {
    return encoding_of(cx, self, DESTINATION);
}

//@ function UConverter::getDestinationType(): ~int|false|null
static zl_value converter_destination_type(zl_context *cx, zl_object *self) {
    return type_of(cx, self, DESTINATION);
}

static bool set_substitute(zl_context *cx, zl_object *self, side which, const zl_string *bytes) {
    UConverter *converter = data_of(self)->sides[which];
    if (!converter) {
        return zl_intl_check(cx, self, U_INVALID_STATE_ERROR, "%s Converter has not been initialized yet",
                             which == SOURCE ? "Source" : "Destination");
    }
    UErrorCode status = U_ZERO_ERROR;
    ucnv_setSubstChars(converter, bytes->bytes, (int8_t)zl_min_size(bytes->length, INT8_MAX), &status);
    return check(cx, self, status);
}

static zl_value substitute_of(zl_context *cx, zl_object *self, side which) {
    UConverter *converter = data_of(self)->sides[which];
    if (!converter) return zl_null();
    UErrorCode status = U_ZERO_ERROR;
    char bytes[SEQUENCE_SIZE];
    int8_t length = sizeof bytes;
    ucnv_getSubstChars(converter, bytes, &length, &status);
    return check(cx, self, status) ? zl_text_value(cx, bytes, (size_t)length) : zl_bool(false);
}

//@ function UConverter::setSubstChars(string $chars): ~bool
static bool converter_set_substitute(zl_context *cx, zl_object *self, zl_string *bytes) {
    zl_intl_clear(cx, self);
    bool source_took_it = set_substitute(cx, self, SOURCE, bytes);
    return set_substitute(cx, self, DESTINATION, bytes) && source_took_it;
}

//@ function UConverter::getSubstChars(): ~string|false|null
static zl_value converter_substitute(zl_context *cx, zl_object *self) {
    zl_intl_clear(cx, self);
    return substitute_of(cx, self, SOURCE);
}

static zl_value substitute(zl_context *cx, zl_object *self, side which, int64_t reason, zl_reference *error) {
    if ((uint64_t)reason > UCNV_IRREGULAR) return zl_null();
    zl_value bytes = substitute_of(cx, self, which);
    bool has_bytes = zl_is(bytes, ZL_STRING);
    zl_reference_assign(cx, error, zl_int(has_bytes ? U_ZERO_ERROR : U_INVALID_STATE_ERROR));
    return has_bytes ? bytes : zl_null();
}

//@ function UConverter::toUCallback(int $reason, string $source, string $codeUnits, &$error): ~array|string|int|null
static zl_value converter_to_callback(zl_context *cx, zl_object *self, int64_t reason, zl_string *source,
                                      zl_string *culprit, zl_reference *error) {
    return substitute(cx, self, SOURCE, reason, error);
}

//@ function UConverter::fromUCallback(int $reason, array $source, int $codePoint, &$error): ~array|string|int|null
static zl_value converter_from_callback(zl_context *cx, zl_object *self, int64_t reason, zl_array *source,
                                        int64_t culprit, zl_reference *error) {
    return substitute(cx, self, DESTINATION, reason, error);
}

static bool add_code_point(zl_context *cx, zl_object *self, zl_buffer *out, int64_t code_point) {
    if ((uint64_t)code_point > UCHAR_MAX_VALUE)
        return zl_intl_check(cx, self, U_ILLEGAL_ARGUMENT_ERROR, "Invalid codepoint U+%04" PRIx64, code_point);
    UChar units[2];
    size_t count = 0;
    U16_APPEND_UNSAFE(units, count, code_point);
    zl_buffer_add(cx, out, (const char *)units, count * sizeof(UChar));
    return true;
}

// Adds what a callback returned: UTF-16 when it `decodes`, and otherwise bytes.
static bool add_replacement(zl_context *cx, zl_object *self, zl_buffer *out, zl_value value, bool decodes) {
    if (zl_is(value, ZL_ARRAY)) {
        bool added = zl_check_depth(cx);
        ZL_ARRAY_EACH (value.array, position) {
            added = added && add_replacement(cx, self, out, zl_deref(value.array->values[position]), decodes);
        }
        return added;
    }
    if (zl_is(value, ZL_INT)) {
        if (decodes) return add_code_point(cx, self, out, value.integer);
        zl_buffer_add_byte(cx, out, (char)value.integer);
    } else if (zl_is(value, ZL_STRING)) {
        zl_string *text = decodes ? zl_to_utf16(cx, self, value.string, "replacement") : zl_string_retain(value.string);
        if (!text) return false;
        zl_buffer_add(cx, out, text->bytes, text->length - (decodes ? sizeof(UChar) : 0));
        zl_string_release(cx, text);
    } else if (!zl_is(value, ZL_NULL)) {
        return !cx->exception && zl_intl_check(cx, self, U_ILLEGAL_ARGUMENT_ERROR,
                                               "%s() specified illegal type for substitution character",
                                               decodes ? "toUCallback" : "fromUCallback");
    }
    return true;
}

static UConverterCallbackReason reason_for(UErrorCode status) {
    return status == U_INVALID_CHAR_FOUND ? UCNV_UNASSIGNED : UCNV_ILLEGAL;
}

static zl_value ask_about_bytes(zl_context *cx, zl_object *self, UConverter *converter, const char *at, const char *end,
                                UErrorCode *status) {
    char bytes[SEQUENCE_SIZE];
    int8_t length = sizeof bytes;
    ucnv_getInvalidChars(converter, bytes, &length, &(UErrorCode){U_ZERO_ERROR});
    zl_value culprit = zl_text_value(cx, bytes, (size_t)length);
    return call_back(cx, self, ZL_STR("toUCallback"), reason_for(*status), zl_text_value(cx, at, (size_t)(end - at)),
                     culprit, status);
}

static zl_value ask_about_units(zl_context *cx, zl_object *self, UConverter *converter, UErrorCode *status) {
    UChar units[SEQUENCE_SIZE];
    int8_t count = ZL_COUNT_OF(units);
    ucnv_getInvalidUChars(converter, units, &count, &(UErrorCode){U_ZERO_ERROR});
    zl_array *code_points = zl_array_new(cx, (size_t)count);
    UChar32 code_point = 0;
    for (int32_t i = 0; i < count;) {
        U16_NEXT(units, i, count, code_point);
        zl_array_push(cx, code_points, zl_int(code_point));
    }
    return call_back(cx, self, ZL_STR("fromUCallback"), reason_for(*status), zl_array_value(code_points),
                     zl_int(code_point), status);
}

// To UTF-16 when it `decodes`, and otherwise from it. NULL after an error.
static zl_string *convert(zl_context *cx, zl_object *self, side which, const zl_string *text, bool decodes) {
    notify(cx, self, decodes ? SOURCE : DESTINATION, UCNV_RESET);
    ucnv_reset(data_of(self)->sides[which]);
    zl_buffer out = {0};
    const char *at = text->bytes, *end = zl_string_end(text);
    while (!cx->exception) {
        UConverter *converter = data_of(self)->sides[which];
        size_t room = zl_min_size(2 * (size_t)(end - at) + SEQUENCE_SIZE, 1 << 20);
        char *start = zl_buffer_reserve(cx, &out, room), *target = start;
        UErrorCode status = U_ZERO_ERROR;
        if (decodes) {
            ucnv_toUnicode(converter, (UChar **)&target, (UChar *)(start + room), &at, end, NULL, true, &status);
        } else {
            ucnv_fromUnicode(converter, &target, start + room, (const UChar **)&at, (const UChar *)end, NULL, true,
                             &status);
        }
        out.length += (size_t)(target - start);
        if (U_SUCCESS(status)) return zl_buffer_finish(cx, &out);
        if (status == U_BUFFER_OVERFLOW_ERROR) continue;
        bool asks = has_callbacks(cx, self) && status != U_ILLEGAL_ARGUMENT_ERROR;
        zl_value replacement = !asks     ? zl_null()
                               : decodes ? ask_about_bytes(cx, self, converter, at, end, &status)
                                         : ask_about_units(cx, self, converter, &status);
        bool added = add_replacement(cx, self, &out, replacement, decodes);
        zl_release(cx, replacement);
        if (!added || !check(cx, self, status)) break;
    }
    zl_buffer_free(cx, &out);
    return NULL;
}

static zl_string *transcode(zl_context *cx, zl_object *self, const zl_string *text, bool reverse) {
    if (!data_of(self)->sides[SOURCE] || !data_of(self)->sides[DESTINATION]) {
        zl_intl_check(cx, self, U_INVALID_STATE_ERROR, "Internal converters not initialized");
        return NULL;
    }
    zl_string *units = convert(cx, self, reverse ? DESTINATION : SOURCE, text, true);
    zl_string *result = units ? convert(cx, self, reverse ? SOURCE : DESTINATION, units, false) : NULL;
    zl_string_release(cx, units);
    return result;
}

//@ function UConverter::convert(string $str, bool $reverse = false): ~string|false
static zl_string *converter_convert(zl_context *cx, zl_object *self, zl_string *text, bool reverse) {
    zl_intl_clear(cx, self);
    return transcode(cx, self, text, reverse);
}

static bool apply_option(zl_context *cx, zl_object *self, side which, const zl_array *options, zl_string *name) {
    const zl_value *option = options ? zl_array_find(options, name) : NULL;
    return !option || !zl_is(zl_deref(*option), ZL_STRING) || set_substitute(cx, self, which, zl_deref(*option).string);
}

//@ static function UConverter::transcode(string $str, string $toEncoding, string $fromEncoding,
//@     ?array $options = null): ~string|false
static zl_string *converter_transcode(zl_context *cx, zl_string *text, zl_string *to, zl_string *from,
                                      zl_array *options) {
    zl_intl_begin(cx, NULL);
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, UConverter));
    bool is_ready = set_encoding(cx, self, SOURCE, from) && set_encoding(cx, self, DESTINATION, to) &&
                    apply_option(cx, self, SOURCE, options, ZL_STR("from_subst")) &&
                    apply_option(cx, self, DESTINATION, options, ZL_STR("to_subst"));
    zl_string *result = is_ready ? transcode(cx, self, text, false) : NULL;
    zl_object_release(cx, self);
    return result;
}

//@ static function UConverter::reasonText(int $reason): ~string
static zl_string *converter_reason_text(zl_context *cx, int64_t reason) {
    static const char *const names[] = {"UNASSIGNED", "ILLEGAL", "IRREGULAR", "RESET", "CLOSE", "CLONE"};
    if ((uint64_t)reason < ZL_COUNT_OF(names)) return zl_string_format(cx, "REASON_%s", names[reason]);
    zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a UConverter::REASON_* constant");
    return NULL;
}

static void push_name(zl_context *cx, zl_array *names, const char *name) {
    if (name) zl_array_push(cx, names, zl_string_value(zl_string_from_c(cx, name)));
}

//@ static function UConverter::getAvailable(): ~array
static zl_array *converter_available(zl_context *cx) {
    zl_intl_begin(cx, NULL);
    zl_array *names = zl_array_new(cx, (size_t)ucnv_countAvailable());
    for (int32_t i = 0; i < ucnv_countAvailable(); i++)
        push_name(cx, names, ucnv_getAvailableName(i));
    return names;
}

//@ static function UConverter::getAliases(string $name): ~array|false|null
static zl_value converter_aliases(zl_context *cx, zl_string *name) {
    zl_intl_begin(cx, NULL);
    UErrorCode status = U_ZERO_ERROR;
    uint16_t count = ucnv_countAliases(name->bytes, &status);
    if (!check(cx, NULL, status)) return zl_bool(false);
    zl_array *names = zl_array_new(cx, count);
    for (uint16_t i = 0; i < count; i++)
        push_name(cx, names, ucnv_getAlias(name->bytes, i, &status));
    return zl_array_value(names);
}

//@ static function UConverter::getStandards(): ~?array
static zl_array *converter_standards(zl_context *cx) {
    zl_intl_begin(cx, NULL);
    zl_array *names = zl_array_new(cx, ucnv_countStandards());
    for (uint16_t i = 0; i < ucnv_countStandards(); i++)
        push_name(cx, names, ucnv_getStandard(i, &(UErrorCode){U_ZERO_ERROR}));
    return names;
}
