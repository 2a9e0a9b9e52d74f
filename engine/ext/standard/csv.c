// Comma-separated values.
#include "ext/standard/files.h"
#include "ext/standard/text.h"

static const zl_csv_dialect default_dialect = {',', '"', '\\'};

// NULL when the script left it out.
static const zl_string *given_text(zl_context *cx, uint32_t number) {
    zl_value argument = number <= cx->frame->argument_count ? zl_frame_argument(cx->frame, number - 1) : zl_undefined();
    return zl_is(argument, ZL_STRING) ? argument.string : NULL;
}

bool zl_csv_read_dialect(zl_context *cx, zl_csv_dialect *dialect, uint32_t number, zl_csv_caller caller) {
    char *const bytes[] = {&dialect->separator, &dialect->enclosure};
    for (size_t i = 0; i < ZL_COUNT_OF(bytes); i++, number++) {
        const zl_string *text = given_text(cx, number);
        if (text && text->length != 1) {
            zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be a single character");
            return false;
        }
        if (text) *bytes[i] = text->bytes[0];
    }
    const zl_string *escape = given_text(cx, number);
    if (escape && escape->length > 1) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be empty or a single character");
    } else if (escape) {
        dialect->escape = escape->length ? (unsigned char)escape->bytes[0] : ZL_CSV_NO_ESCAPE;
    } else if (caller == ZL_CSV_FOR_FILE) {
        zl_complain(cx, ZL_E_DEPRECATED,
                    "the $escape parameter must be provided, as its default value will change, either "
                    "explicitly or via SplFileObject::setCsvControl()");
    } else if (caller != ZL_CSV_FOR_SET_FILE) {
        zl_complain(cx, ZL_E_DEPRECATED, "the $escape parameter must be provided as its default value will change");
    }
    return !cx->exception;
}

typedef struct csv_reader {
    zl_csv_dialect dialect;
    zl_stream *stream;
    zl_string *line;
    const char *at;
    const char *end; // Before the line's ending.
} csv_reader;

static const char *before_line_end(const char *start, const char *end) {
    if (end > start && end[-1] == '\n') return end - 1 - (end - 1 > start && end[-2] == '\r');
    return end - (end > start && end[-1] == '\r');
}

// Takes `line` over.
static void start_line(zl_context *cx, csv_reader *reader, zl_string *line) {
    zl_string_release(cx, reader->line);
    reader->line = line;
    reader->at = line->bytes;
    reader->end = before_line_end(line->bytes, zl_string_end(line));
}

static const char *find_separator(const csv_reader *reader) {
    return memchr(reader->at, reader->dialect.separator, (size_t)(reader->end - reader->at)) ?: reader->end;
}

// Reads up to and past the closing enclosure; false if the line ends first.
static bool read_enclosed_part(zl_context *cx, csv_reader *reader, zl_buffer *field) {
    char enclosure = reader->dialect.enclosure;
    const char *start = reader->at;
    for (const char *at = start; at < reader->end; at++) {
        if (*at != enclosure) {
            at += (unsigned char)*at == reader->dialect.escape;
            continue;
        }
        zl_buffer_add(cx, field, start, (size_t)(at - start));
        start = reader->at = ++at;
        if (at == reader->end || *at != enclosure) return true;
    }
    zl_buffer_add(cx, field, start, (size_t)(zl_string_end(reader->line) - start));
    reader->at = reader->end;
    return false;
}

static zl_value read_enclosed(zl_context *cx, csv_reader *reader) {
    zl_buffer field = {0};
    while (!read_enclosed_part(cx, reader, &field)) {
        zl_string *line = reader->stream ? zl_stream_read_line(cx, reader->stream, SIZE_MAX) : NULL;
        if (!line) break;
        start_line(cx, reader, line);
    }
    const char *separator = find_separator(reader);
    zl_buffer_add(cx, &field, reader->at, (size_t)(separator - reader->at));
    reader->at = separator;
    return zl_string_value(zl_buffer_finish(cx, &field));
}

// Stops at the separator or the end.
static zl_value read_field(zl_context *cx, csv_reader *reader) {
    const char *start = reader->at;
    const char *visible = start;
    while (visible < reader->end && *visible != reader->dialect.separator && zl_is_white_space(*visible))
        visible++;
    if (visible < reader->end && *visible == reader->dialect.enclosure) {
        reader->at = visible + 1;
        return read_enclosed(cx, reader);
    }
    reader->at = find_separator(reader);
    return zl_text_value(cx, start, (size_t)(before_line_end(start, reader->at) - start));
}

zl_array *zl_csv_parse(zl_context *cx, zl_string *line, zl_stream *stream, zl_csv_dialect dialect) {
    csv_reader reader = {dialect, stream};
    start_line(cx, &reader, zl_string_retain(line));
    zl_array *fields = zl_array_new(cx, 12);
    if (reader.at == reader.end) {
        zl_array_push(cx, fields, zl_null());
    } else {
        do {
            zl_array_push(cx, fields, read_field(cx, &reader));
        } while (reader.at++ < reader.end);
    }
    zl_string_release(cx, reader.line);
    return fields;
}

static bool needs_enclosing(const zl_string *field, zl_csv_dialect dialect) {
    for (size_t i = 0; i < field->length; i++) {
        char byte = field->bytes[i];
        if (byte == dialect.separator || byte == dialect.enclosure || (unsigned char)byte == dialect.escape ||
            byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t') {
            return true;
        }
    }
    return false;
}

static void add_enclosed(zl_context *cx, zl_buffer *line, const zl_string *field, zl_csv_dialect dialect) {
    char *out = zl_buffer_reserve(cx, line, 2 * field->length + 2);
    *out++ = dialect.enclosure;
    bool is_escaped = false;
    for (size_t i = 0; i < field->length; i++) {
        char byte = field->bytes[i];
        bool is_escape = (unsigned char)byte == dialect.escape;
        if (byte == dialect.enclosure && !is_escaped && !is_escape) *out++ = byte;
        is_escaped = is_escape;
        *out++ = byte;
    }
    *out++ = dialect.enclosure;
    line->length = (size_t)(out - line->bytes);
}

zl_value zl_csv_write(zl_context *cx, zl_stream *stream, const zl_array *fields, zl_csv_dialect dialect,
                      const zl_string *line_end) {
    zl_buffer line = {0};
    uint32_t rest = fields->count;
    ZL_ARRAY_EACH (fields, position) {
        zl_string *field = zl_to_string(cx, fields->values[position]);
        if (needs_enclosing(field, dialect)) {
            add_enclosed(cx, &line, field, dialect);
        } else {
            zl_buffer_add_string(cx, &line, field);
        }
        zl_string_release(cx, field);
        if (--rest) zl_buffer_add_byte(cx, &line, dialect.separator);
    }
    zl_buffer_add_string(cx, &line, line_end);
    ssize_t written = cx->exception ? -1 : zl_stream_write(cx, stream, line.bytes, line.length);
    zl_buffer_free(cx, &line);
    return zl_count_or_false(written);
}

//@ function fputcsv(resource $stream, array $fields, string $separator = ",", string $enclosure = "\"",
//@     string $escape = "\\", string $eol = "\n"): int|false
static zl_value fn_fputcsv(zl_context *cx, zl_resource *resource, zl_array *fields, zl_string *separator,
                           zl_string *enclosure, zl_string *escape, zl_string *line_end) {
    zl_csv_dialect dialect = default_dialect;
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (!stream || !zl_csv_read_dialect(cx, &dialect, 3, ZL_CSV_FOR_FUNCTION)) return zl_undefined();
    return zl_csv_write(cx, stream, fields, dialect, line_end);
}

//@ function fgetcsv(resource $stream, ?int $length = null, string $separator = ",", string $enclosure = "\"",
//@     string $escape = "\\"): array|false
static zl_array *fn_fgetcsv(zl_context *cx, zl_resource *resource, zl_optional_int length, zl_string *separator,
                            zl_string *enclosure, zl_string *escape) {
    zl_csv_dialect dialect = default_dialect;
    zl_stream *stream = zl_stream_argument(cx, resource, 1);
    if (!stream || !zl_csv_read_dialect(cx, &dialect, 3, ZL_CSV_FOR_FUNCTION)) return NULL;
    if (length.present && (length.value < 0 || length.value == INT64_MAX)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be between 0 and %" PRId64, INT64_MAX - 1);
        return NULL;
    }
    zl_string *line = zl_stream_read_line(cx, stream, length.present && length.value ? (size_t)length.value : SIZE_MAX);
    zl_array *fields = line ? zl_csv_parse(cx, line, stream, dialect) : NULL;
    zl_string_release(cx, line);
    return fields;
}

//@ function str_getcsv(string $string, string $separator = ",", string $enclosure = "\"", string $escape = "\\"): array
static zl_array *fn_str_getcsv(zl_context *cx, zl_string *text, zl_string *separator, zl_string *enclosure,
                               zl_string *escape) {
    zl_csv_dialect dialect = default_dialect;
    return zl_csv_read_dialect(cx, &dialect, 2, ZL_CSV_FOR_FUNCTION) ? zl_csv_parse(cx, text, NULL, dialect) : NULL;
}
