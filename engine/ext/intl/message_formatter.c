// MessageFormatter.
#include "ext/intl/time.h"

#include <math.h>

//@ #[NotSerializable] class MessageFormatter handlers(handlers)

// ICU parses and formats by recursion.
enum { NESTING_LIMIT = 256 };
// Applications format the same few messages again and again, and parsing one costs far more than formatting it.
enum { KEPT_LIMIT = 512 };

typedef struct formatter_data {
    zl_string *pattern;
    bool has_zone;
    _Alignas(16) zl_intl_object common;
} formatter_data;

//@ state
typedef struct message_state {
    zl_array *kept; // The request's parsed messages, by locale and pattern, as addresses.
} message_state;

static formatter_data *data_of(zl_object *self) {
    return ZL_DATA(formatter_data, self);
}

static void release(zl_context *cx, zl_object *self) {
    zl_string_release(cx, data_of(self)->pattern);
    zl_intl_release(cx, self);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    zl_icu_message *message = zl_intl_original(cx, original);
    if (!message) return;
    data_of(copy)->pattern = zl_string_retain(data_of(original)->pattern);
    zl_intl_adopt(cx, copy, zl_icu_message_clone(message), zl_icu_message_close);
}

static const zl_object_handlers handlers = {.data_size = sizeof(formatter_data), .release = release, .clone = clone};

static zl_icu_text text_of(const zl_string *units) {
    return (zl_icu_text){zl_units(units), zl_unit_count(units)};
}

// Braces are taken to nest whether they are quoted or not, and quoted ones never to close.
static bool is_too_deep(const zl_string *pattern) {
    int depth = 0;
    bool quoted = false;
    for (const char *at = pattern->bytes; at < zl_string_end(pattern) && depth <= NESTING_LIMIT; at++) {
        if (*at == '\'' && at[1] == '\'') {
            at++;
        } else if (*at == '\'') {
            quoted = !quoted && at[1] && strchr("{}#|", at[1]);
        } else {
            depth += (*at == '{') - (*at == '}' && !quoted && depth > 0);
        }
    }
    return depth > NESTING_LIMIT;
}

static zl_icu_message *compile(zl_context *cx, zl_object *self, const char *locale, const zl_string *pattern) {
    zl_string *units = zl_intl_utf16(cx, self, pattern, "error converting pattern to UTF-16");
    if (!units) return NULL;
    UErrorCode status = is_too_deep(pattern) ? U_INDEX_OUTOFBOUNDS_ERROR : U_ZERO_ERROR;
    UParseError place = {0};
    zl_icu_message *message = U_SUCCESS(status) ? zl_icu_message_open(text_of(units), locale, &place, &status) : NULL;
    zl_string_release(cx, units);
    if (status != U_PATTERN_SYNTAX_ERROR) {
        zl_intl_check(cx, self, status, "message formatter creation failed");
        return message;
    }
    zl_string *where = zl_intl_describe_place(cx, &place);
    zl_intl_check(cx, self, status, "pattern syntax error (%s)", where->bytes);
    zl_string_release(cx, where);
    return NULL;
}

static bool use_pattern(zl_context *cx, zl_object *self, const char *locale, zl_string *pattern) {
    zl_icu_message *message = compile(cx, self, locale, pattern);
    if (!message) return false;
    formatter_data *data = data_of(self);
    zl_cleanup_run(&data->common.cleanup);
    data->common.handle = NULL;
    zl_intl_adopt(cx, self, message, zl_icu_message_close);
    zl_string_release(cx, data->pattern);
    data->pattern = zl_string_retain(pattern);
    data->has_zone = false;
    return true;
}

static const char *begin_pattern(zl_context *cx, const zl_string *name, const zl_string *pattern) {
    zl_intl_begin(cx, NULL);
    if (pattern->length) return zl_intl_locale(cx, name);
    zl_intl_check(cx, NULL, U_ILLEGAL_ARGUMENT_ERROR, "message formatter creation failed");
    return NULL;
}

//@ function MessageFormatter::__construct(string $locale, string $pattern)
static void formatter_construct(zl_context *cx, zl_object *self, zl_string *name, zl_string *pattern) {
    const char *locale = begin_pattern(cx, name, pattern);
    if (!locale || !use_pattern(cx, self, locale, pattern)) zl_intl_throw(cx);
}

//@ static function MessageFormatter::create(string $locale, string $pattern): ~?MessageFormatter
//@ function msgfmt_create(string $locale, string $pattern): ?MessageFormatter
static zl_object *formatter_create(zl_context *cx, zl_string *name, zl_string *pattern) {
    const char *locale = begin_pattern(cx, name, pattern);
    if (!locale) return NULL;
    zl_object *self = zl_object_new(cx, ZL_CLASS(cx, MessageFormatter));
    return zl_intl_keep_if(cx, self, use_pattern(cx, self, locale, pattern));
}

//@ function MessageFormatter::setPattern(string $pattern): ~bool
//@ function msgfmt_set_pattern(MessageFormatter $formatter, string $pattern): bool
static bool formatter_set_pattern(zl_context *cx, zl_object *self, zl_string *pattern) {
    zl_icu_message *message = zl_intl_begin(cx, self);
    return message && use_pattern(cx, self, zl_icu_message_locale(message), pattern);
}

//@ function MessageFormatter::getPattern(): ~string|false
//@ function msgfmt_get_pattern(MessageFormatter $formatter): string|false
static zl_string *formatter_pattern(zl_context *cx, zl_object *self) {
    return zl_intl_begin(cx, self) ? zl_string_retain(data_of(self)->pattern) : NULL;
}

//@ function MessageFormatter::getLocale(): ~string
//@ function msgfmt_get_locale(MessageFormatter $formatter): string
static zl_string *formatter_locale(zl_context *cx, zl_object *self) {
    zl_icu_message *message = zl_intl_begin(cx, self);
    return message ? zl_string_from_c(cx, zl_icu_message_locale(message)) : NULL;
}

// Converting an argument can run PHP code that replaces the message, so it is read from here each time.
typedef struct formatting {
    zl_object *owner; // Of errors; may be NULL.
    void *const *message;
    zl_array *texts; // Holds the UTF-16 that the arguments point to.
} formatting;

static bool keep_text(zl_context *cx, const formatting *job, const zl_string *text, zl_icu_text *kept) {
    zl_string *units = zl_try_utf16(cx, text, &(UErrorCode){U_ZERO_ERROR});
    if (!units) return false;
    zl_array_push(cx, job->texts, zl_string_value(units));
    *kept = text_of(units);
    return true;
}

static bool read_text(zl_context *cx, const formatting *job, zl_value value, zl_icu_argument *argument) {
    zl_string *text = zl_to_string(cx, value);
    bool read = !cx->exception && (keep_text(cx, job, text, &argument->text) ||
                                   zl_intl_check(cx, job->owner, U_INVALID_CHAR_FOUND,
                                                 "Invalid UTF-8 data in string argument: '%s'", text->bytes));
    zl_string_release(cx, text);
    return read;
}

static bool read_integer(zl_context *cx, const formatting *job, zl_value value, zl_icu_argument *argument) {
    bool is_float = zl_is(value, ZL_FLOAT), is_narrow = argument->kind == ZL_ICU_INT32;
    double limit = is_narrow ? 0x1p31 : 0x1p63;
    if (is_float ? fabs(zl_to_float(cx, value)) < limit
                 : !is_narrow || !zl_is(value, ZL_INT) || value.integer == (int32_t)value.integer) {
        argument->integer = is_float ? (int64_t)zl_to_float(cx, value) : zl_to_int(cx, value);
        return !cx->exception;
    }
    return zl_intl_check(cx, job->owner, U_ILLEGAL_ARGUMENT_ERROR,
                         "Found PHP %s with absolute value too large for %d bit integer argument",
                         is_float ? "float" : "integer", is_narrow ? 32 : 64);
}

static bool read_value(zl_context *cx, const formatting *job, const zl_string *name, zl_value value,
                       zl_icu_argument *argument) {
    switch (argument->kind) {
    case ZL_ICU_UNUSED:
        return !zl_is(value, ZL_ARRAY) ||
               zl_intl_check(cx, job->owner, U_ILLEGAL_ARGUMENT_ERROR,
                             "No strategy to convert the value given for the argument with key '%s' is available",
                             name->bytes);
    case ZL_ICU_STRING: return read_text(cx, job, value, argument);
    case ZL_ICU_DOUBLE: argument->real = zl_to_float(cx, value); return !cx->exception;
    case ZL_ICU_DATE:
        argument->real = zl_accepts(ZL_TYPE_INT | ZL_TYPE_FLOAT | ZL_TYPE_OBJECT, value) ||
                                 (zl_is(value, ZL_STRING) && zl_is_defined(zl_numeric_value(value.string)))
                             ? zl_intl_milliseconds(cx, job->owner, value)
                             : NAN;
        return !cx->exception &&
               (!isnan(argument->real) ||
                zl_intl_check(cx, job->owner, U_ILLEGAL_ARGUMENT_ERROR,
                              "The argument for key '%s' cannot be used as a date or time", name->bytes));
    default: return read_integer(cx, job, value, argument);
    }
}

static bool read_argument(zl_context *cx, const formatting *job, zl_value key, zl_value value,
                          zl_icu_argument *argument) {
    if (zl_is(key, ZL_INT) && (uint64_t)key.integer > INT32_MAX)
        return zl_intl_check(cx, job->owner, U_ILLEGAL_ARGUMENT_ERROR, "Found negative or too large array key");
    zl_string *name = zl_to_string(cx, key);
    bool read =
        keep_text(cx, job, name, &argument->name) ||
        zl_intl_check(cx, job->owner, U_INVALID_CHAR_FOUND, "Invalid UTF-8 data in argument key: '%s'", name->bytes);
    if (read) argument->kind = zl_icu_message_kind(*job->message, argument->name);
    value = zl_retain(value);
    read = read && read_value(cx, job, name, value, argument);
    zl_release(cx, value);
    zl_string_release(cx, name);
    return read;
}

static zl_string *format(zl_context *cx, zl_object *owner, void *const *message, const zl_array *values) {
    if (zl_icu_message_is_inconsistent(*message)) {
        zl_intl_check(cx, owner, U_ARGUMENT_TYPE_MISMATCH, "Inconsistent types declared for an argument");
        return NULL;
    }
    formatting job = {owner, message, zl_array_new(cx, 2 * (size_t)values->count)};
    zl_icu_argument *arguments = zl_alloc_array(cx, values->count + 1, sizeof *arguments);
    int32_t count = 0;
    bool read = true;
    ZL_ARRAY_EACH (values, position) {
        read = read_argument(cx, &job, zl_array_key_at(values, position), zl_deref(values->values[position]),
                             &arguments[count]);
        if (!read) break;
        count += arguments[count].kind != ZL_ICU_UNUSED;
    }
    zl_string *result = NULL;
    if (read) {
        UErrorCode status = U_ZERO_ERROR;
        zl_icu_text text = zl_icu_message_format(*message, arguments, count, &status);
        if (zl_intl_check(cx, owner, status, "The call to ICU MessageFormat::format has failed"))
            result = zl_from_utf16(cx, text.units, text.count);
    }
    zl_free(cx, arguments);
    zl_array_release(cx, job.texts);
    return result;
}

static bool use_default_zone(zl_context *cx, zl_object *owner, zl_icu_message *message) {
    if (!zl_icu_message_has_dates(message)) return true;
    zl_object *zone = zl_intl_zone_from(cx, owner, zl_null());
    if (!zone) return false;
    zl_icu_message_set_zone(message, zl_intl_handle(zone));
    zl_object_release(cx, zone);
    return true;
}

//@ function MessageFormatter::format(array $values): ~string|false
//@ function msgfmt_format(MessageFormatter $formatter, array $values): string|false
static zl_string *formatter_format(zl_context *cx, zl_object *self, zl_array *values) {
    zl_icu_message *message = zl_intl_begin(cx, self);
    formatter_data *data = data_of(self);
    if (!message || !(data->has_zone || use_default_zone(cx, self, message))) return NULL;
    data->has_zone = true;
    return format(cx, self, &data->common.handle, values);
}

// The message that the request keeps for the pattern. When it keeps enough, `*guard` is the caller's to end.
static zl_icu_message *find_message(zl_context *cx, const zl_string *name, const zl_string *pattern,
                                    zl_cleanup **guard) {
    const char *locale = begin_pattern(cx, name, pattern);
    if (!locale) return NULL;
    message_state *state = ZL_STATE(cx, message_state);
    if (!state->kept) state->kept = zl_array_new_map(cx, 8);
    zl_buffer buffer = {0};
    zl_buffer_add(cx, &buffer, locale, strlen(locale) + 1);
    zl_buffer_add_string(cx, &buffer, pattern);
    zl_string *key = zl_buffer_finish(cx, &buffer);
    const zl_value *found = zl_array_find(state->kept, key);
    zl_icu_message *message = found ? (zl_icu_message *)found->integer : compile(cx, NULL, locale, pattern);
    if (message && !found) {
        zl_cleanup *cleanup = zl_intl_guard(cx, message, zl_icu_message_close);
        if (state->kept->count < KEPT_LIMIT) {
            zl_array_set(cx, state->kept, key, zl_int((intptr_t)message));
        } else {
            *guard = cleanup;
        }
    }
    zl_string_release(cx, key);
    return message;
}

//@ static function MessageFormatter::formatMessage(string $locale, string $pattern, array $values): ~string|false
//@ function msgfmt_format_message(string $locale, string $pattern, array $values): string|false
static zl_string *formatter_format_message(zl_context *cx, zl_string *locale, zl_string *pattern, zl_array *values) {
    zl_cleanup *guard = NULL;
    void *message = find_message(cx, locale, pattern, &guard);
    zl_string *result = message && use_default_zone(cx, NULL, message) ? format(cx, NULL, &message, values) : NULL;
    zl_intl_end_guard(cx, guard);
    return result;
}

static zl_value parsed_value(zl_context *cx, zl_icu_argument argument) {
    if (argument.kind == ZL_ICU_STRING)
        return zl_string_value(zl_from_utf16(cx, argument.text.units, argument.text.count));
    if (argument.kind == ZL_ICU_DOUBLE) return zl_float(argument.real);
    return zl_int(argument.kind == ZL_ICU_DATE ? (int64_t)(argument.real / 1000) : argument.integer);
}

static zl_array *parse(zl_context *cx, zl_object *owner, zl_icu_message *message, const zl_string *text) {
    zl_string *units = message ? zl_intl_utf16(cx, owner, text, "Converting parse string failed") : NULL;
    if (!units) return NULL;
    UErrorCode status = U_ZERO_ERROR;
    int32_t count = zl_icu_message_parse(message, text_of(units), &status);
    zl_string_release(cx, units);
    if (!zl_intl_check(cx, owner, status, "Parsing failed")) return NULL;
    zl_array *values = zl_array_new(cx, (size_t)count);
    for (int32_t i = 0; i < count; i++)
        zl_array_push(cx, values, parsed_value(cx, zl_icu_message_parsed(message, i)));
    return values;
}

//@ function MessageFormatter::parse(string $string): ~array|false
//@ function msgfmt_parse(MessageFormatter $formatter, string $string): array|false
static zl_array *formatter_parse(zl_context *cx, zl_object *self, zl_string *text) {
    return parse(cx, self, zl_intl_begin(cx, self), text);
}

//@ static function MessageFormatter::parseMessage(string $locale, string $pattern, string $message): ~array|false
//@ function msgfmt_parse_message(string $locale, string $pattern, string $message): array|false
static zl_array *formatter_parse_message(zl_context *cx, zl_string *locale, zl_string *pattern, zl_string *text) {
    zl_cleanup *guard = NULL;
    zl_icu_message *message = find_message(cx, locale, pattern, &guard);
    zl_array *values = message && use_default_zone(cx, NULL, message) ? parse(cx, NULL, message, text) : NULL;
    zl_intl_end_guard(cx, guard);
    return values;
}
