// SplFileObject and SplTempFileObject.
#include "ext/spl/file_info.h"
#include "ext/standard/format.h"

//@ #[NotCloneable] class SplFileObject extends SplFileInfo implements RecursiveIterator, SeekableIterator
//@ class SplTempFileObject extends SplFileObject

//@ constants SplFileObject
enum { DROP_NEW_LINE = 1, READ_AHEAD = 2, SKIP_EMPTY = 4, READ_CSV = 8 };

static zl_stream *open_stream(zl_context *cx, zl_string *name, zl_string *mode, bool searches, zl_resource *resource) {
    if (zl_file_ask(cx, name, ZL_FILE_IS_DIRECTORY).tag == ZL_TRUE) {
        ZL_SPL_THROW(cx, LogicException, "Cannot use SplFileObject with directories");
    }
    zl_stream_context *context = cx->exception ? NULL : zl_stream_context_of(cx, resource);
    return context ? zl_stream_open(cx, name, mode->bytes, ZL_OPEN_REPORT | (searches ? ZL_OPEN_USE_PATH : 0), context)
                   : NULL;
}

//@ function SplFileObject::__construct(path $filename, string $mode = "r", bool $useIncludePath = false,
//@     ?resource $context = null)
void zl_file_object_open(zl_context *cx, zl_object *self, zl_string *name, zl_string *mode, bool searches,
                         zl_resource *context) {
    zl_file_info *file = zl_file_info_of(self);
    if (file->role != ZL_FILE_INFO) {
        zl_throw(cx, ZL_ERROR, "Cannot call constructor twice");
        return;
    }
    file->role = ZL_FILE_OPEN;
    const zl_class *before = zl_warnings_throw(cx, ZL_CLASS(cx, RuntimeException));
    file->stream = open_stream(cx, name, mode, searches, context);
    zl_warnings_throw(cx, before);
    if (!file->stream) {
        file->role = ZL_FILE_INFO;
        if (!cx->exception) ZL_SPL_THROW(cx, RuntimeException, "Cannot open file '%s'", name->bytes);
        return;
    }
    file->stream->flags |= ZL_STREAM_NO_FCLOSE;
    file->mode = zl_string_retain(mode);
    file->dialect = (zl_csv_dialect){',', '"', '\\'};
    zl_replace_string(
        cx, &file->name,
        zl_string_slice(cx, name, 0, name->length - (name->length > 1 && name->bytes[name->length - 1] == '/')));
    zl_string *opened = file->stream->uri ?: name;
    const char *slash = memrchr(opened->bytes, '/', opened->length - 1);
    zl_replace_string(cx, &file->directory,
                      zl_string_slice(cx, opened, 0, slash ? (size_t)(slash - opened->bytes) : 0));
}

//@ function SplTempFileObject::__construct(int $maxMemory = 2 * 1024 * 1024)
static void construct_temporary(zl_context *cx, zl_object *self, int64_t limit) {
    zl_string *name = limit < 0                   ? ZL_STR("php://memory")
                      : cx->frame->argument_count ? zl_string_format(cx, "php://temp/maxmemory:%" PRId64, limit)
                                                  : ZL_STR("php://temp");
    zl_file_object_open(cx, self, name, ZL_STR("wb"), false, NULL);
    if (!cx->exception) zl_replace_string(cx, &zl_file_info_of(self)->directory, zl_empty_string());
    zl_string_release(cx, name);
}

static zl_file_info *file_of(zl_context *cx, zl_object *self) {
    if (ZL_LIKELY(zl_file_info_of(self)->stream)) return zl_file_info_of(self);
    zl_throw(cx, ZL_ERROR, "The parent constructor was not called: the object is in an invalid state");
    return NULL;
}

static void forget_line(zl_context *cx, zl_file_info *file) {
    zl_replace(cx, &file->line, zl_undefined());
}

static bool check_not_at_end(zl_context *cx, zl_file_info *file, bool is_silent) {
    forget_line(cx, file);
    if (!zl_stream_eof(cx, file->stream)) return true;
    if (!is_silent) ZL_SPL_THROW(cx, RuntimeException, "Cannot read from file %s", file->name->bytes);
    return false;
}

static size_t length_without_line_end(const zl_string *line) {
    size_t length = line->length;
    if (length == 0 || line->bytes[length - 1] != '\n') return length;
    return length - 1 - (length > 1 && line->bytes[length - 2] == '\r');
}

// Makes the next line the current one.
static bool read_text(zl_context *cx, zl_file_info *file, bool is_silent, bool counts, bool is_for_csv) {
    if (!check_not_at_end(cx, file, is_silent)) return false;
    zl_string *line =
        zl_stream_read_line(cx, file->stream, file->max_line_length ? (size_t)file->max_line_length : SIZE_MAX);
    if (line && file->flags & DROP_NEW_LINE && !is_for_csv)
        line = zl_string_resize(cx, line, length_without_line_end(line));
    zl_replace(cx, &file->line, zl_string_value(line ? line : zl_empty_string()));
    file->index += counts;
    return true;
}

static bool is_skipped(const zl_file_info *file) {
    if (!(file->flags & SKIP_EMPTY)) return false;
    if (zl_is(file->line, ZL_ARRAY)) return file->line.array->count == 0;
    if (!zl_is(file->line, ZL_STRING)) return zl_kind_of(file->line) <= ZL_NULL;
    bool drops_line_end = file->flags & READ_CSV && file->flags & DROP_NEW_LINE;
    return (drops_line_end ? length_without_line_end(file->line.string) : file->line.string->length) == 0;
}

static bool read_record(zl_context *cx, zl_file_info *file, zl_csv_dialect dialect) {
    do {
        if (!read_text(cx, file, true, zl_is_defined(file->line), true)) return false;
    } while (is_skipped(file) && !cx->exception);
    zl_replace(cx, &file->line, zl_array_value(zl_csv_parse(cx, file->line.string, file->stream, dialect)));
    return true;
}

static bool read_one(zl_context *cx, zl_object *self, zl_file_info *file) {
    if (file->flags & READ_CSV) return read_record(cx, file, file->dialect);
    if (!zl_find_override(self, ZL_STR("getcurrentline")))
        return read_text(cx, file, true, zl_is_defined(file->line), false);
    if (!check_not_at_end(cx, file, true)) return false;
    zl_value line = zl_spl_call(cx, self, ZL_STR("getcurrentline"));
    if (zl_is_defined(line) && !zl_is(line, ZL_STRING)) {
        zl_throw(cx, ZL_TYPE_ERROR, "%s::getCurrentLine(): Return value must be of type string, %s returned",
                 self->class->name->bytes, zl_value_name(line));
        zl_replace(cx, &line, zl_undefined());
    }
    file->index += zl_is_defined(line) && zl_is_defined(file->line);
    zl_replace(cx, &file->line, line);
    return zl_is_defined(line);
}

static bool read_element(zl_context *cx, zl_object *self, zl_file_info *file) {
    while (read_one(cx, self, file) && !cx->exception) {
        if (!is_skipped(file)) return true;
        forget_line(cx, file);
    }
    return false;
}

//@ function SplFileObject::rewind(): ~void
static void rewind_file(zl_context *cx, zl_object *self) {
    zl_file_info *file = file_of(cx, self);
    if (!file) return;
    if (!zl_stream_seek(cx, file->stream, 0, SEEK_SET)) {
        ZL_SPL_THROW(cx, RuntimeException, "Cannot rewind file %s", file->name->bytes);
        return;
    }
    forget_line(cx, file);
    file->index = 0;
    if (file->flags & READ_AHEAD) read_element(cx, self, file);
}

//@ function SplFileObject::eof(): ~bool
static bool is_at_end(zl_context *cx, zl_object *self) {
    zl_file_info *file = file_of(cx, self);
    return file && zl_stream_eof(cx, file->stream);
}

//@ function SplFileObject::valid(): ~bool
static bool valid(zl_context *cx, zl_object *self) {
    zl_file_info *file = file_of(cx, self);
    return file && (file->flags & READ_AHEAD ? zl_is_defined(file->line) : !zl_stream_eof(cx, file->stream));
}

//@ function SplFileObject::fgets(): ~string
//@ function SplFileObject::getCurrentLine(): ~string
static zl_string *get_line(zl_context *cx, zl_object *self) {
    zl_file_info *file = file_of(cx, self);
    return file && read_text(cx, file, false, true, false) ? zl_retain(file->line).string : NULL;
}

//@ function SplFileObject::fread(int $length): ~string|false
static zl_string *read_bytes(zl_context *cx, zl_object *self, int64_t length) {
    zl_file_info *file = file_of(cx, self);
    return file ? zl_fread(cx, file->stream, length, 1) : NULL;
}

// The file's dialect, under the arguments from `number` on.
static bool read_dialect(zl_context *cx, const zl_file_info *file, zl_csv_dialect *dialect, uint32_t number) {
    if (!file) return false;
    *dialect = file->dialect;
    return zl_csv_read_dialect(cx, dialect, number, file->has_own_escape ? ZL_CSV_FOR_SET_FILE : ZL_CSV_FOR_FILE);
}

//@ function SplFileObject::fgetcsv(string $separator = ",", string $enclosure = "\"",
//@     string $escape = "\\"): ~array|false
static zl_array *get_record(zl_context *cx, zl_object *self, zl_string *separator, zl_string *enclosure,
                            zl_string *escape) {
    zl_file_info *file = file_of(cx, self);
    zl_csv_dialect dialect;
    return read_dialect(cx, file, &dialect, 1) && read_record(cx, file, dialect) ? zl_retain(file->line).array : NULL;
}

//@ function SplFileObject::fputcsv(array $fields, string $separator = ",", string $enclosure = "\"",
//@     string $escape = "\\", string $eol = "\n"): ~int|false
static zl_value put_record(zl_context *cx, zl_object *self, zl_array *fields, zl_string *separator,
                           zl_string *enclosure, zl_string *escape, zl_string *line_end) {
    zl_file_info *file = file_of(cx, self);
    zl_csv_dialect dialect;
    return read_dialect(cx, file, &dialect, 2) ? zl_csv_write(cx, file->stream, fields, dialect, line_end)
                                               : zl_undefined();
}

//@ function SplFileObject::setCsvControl(string $separator = ",", string $enclosure = "\"",
//@     string $escape = "\\"): ~void
static void set_csv_control(zl_context *cx, zl_object *self, zl_string *separator, zl_string *enclosure,
                            zl_string *escape) {
    zl_file_info *file = file_of(cx, self);
    zl_csv_dialect dialect = {',', '"', '\\'};
    if (!file || !zl_csv_read_dialect(cx, &dialect, 1, ZL_CSV_FOR_FUNCTION)) return;
    file->dialect = dialect;
    file->has_own_escape |= cx->frame->argument_count >= 3;
}

//@ function SplFileObject::getCsvControl(): ~array
static zl_array *get_csv_control(zl_context *cx, zl_object *self) {
    const zl_file_info *file = file_of(cx, self);
    if (!file) return NULL;
    zl_csv_dialect dialect = file->dialect;
    zl_string *escape = dialect.escape == ZL_CSV_NO_ESCAPE ? zl_empty_string() : zl_byte_string((char)dialect.escape);
    zl_value parts[] = {zl_string_value(zl_byte_string(dialect.separator)),
                        zl_string_value(zl_byte_string(dialect.enclosure)), zl_string_value(escape)};
    return zl_array_from_values(cx, parts, ZL_COUNT_OF(parts));
}

//@ function SplFileObject::flock(int $operation, &$wouldBlock = null): ~bool
static bool lock(zl_context *cx, zl_object *self, int64_t operation, zl_reference *would_block) {
    zl_file_info *file = file_of(cx, self);
    return file && zl_flock(cx, file->stream, operation, would_block, 1);
}

//@ function SplFileObject::fflush(): ~bool
static bool flush(zl_context *cx, zl_object *self) {
    zl_file_info *file = file_of(cx, self);
    return file && zl_stream_flush(cx, file->stream);
}

//@ function SplFileObject::ftell(): ~int|false
static zl_value tell(zl_context *cx, zl_object *self) {
    const zl_file_info *file = file_of(cx, self);
    return zl_count_or_false(file ? file->stream->position : -1);
}

//@ function SplFileObject::fseek(int $offset, int $whence = SEEK_SET): ~int
static int64_t seek_byte(zl_context *cx, zl_object *self, int64_t offset, int64_t whence) {
    zl_file_info *file = file_of(cx, self);
    if (file) forget_line(cx, file);
    return file && zl_stream_seek(cx, file->stream, offset, (int)whence) ? 0 : -1;
}

//@ function SplFileObject::fgetc(): ~string|false
static zl_string *get_byte(zl_context *cx, zl_object *self) {
    zl_file_info *file = file_of(cx, self);
    if (!file) return NULL;
    forget_line(cx, file);
    zl_string *byte = zl_fgetc(cx, file->stream);
    file->index += byte && byte->bytes[0] == '\n';
    return byte;
}

//@ function SplFileObject::fpassthru(): ~int
static int64_t pass_through(zl_context *cx, zl_object *self) {
    zl_file_info *file = file_of(cx, self);
    return file ? zl_stream_pass_through(cx, file->stream) : 0;
}

//@ function SplFileObject::fscanf(string $format, mixed &...$vars): ~array|int|null
static zl_value scan(zl_context *cx, zl_object *self, zl_string *format, zl_arguments variables) {
    zl_file_info *file = file_of(cx, self);
    if (!file || !read_text(cx, file, false, zl_is_defined(file->line), false)) return zl_undefined();
    zl_value line = zl_retain(file->line);
    zl_value result = zl_sscanf(cx, line.string->bytes, format->bytes, variables);
    zl_release(cx, line);
    return result;
}

//@ function SplFileObject::fwrite(string $data, ?int $length = null): ~int|false
static zl_value write_bytes(zl_context *cx, zl_object *self, zl_string *data, zl_optional_int limit) {
    zl_file_info *file = file_of(cx, self);
    return file ? zl_fwrite(cx, file->stream, data, limit) : zl_undefined();
}

//@ function SplFileObject::fstat(): ~array
static zl_array *get_status(zl_context *cx, zl_object *self) {
    zl_file_info *file = file_of(cx, self);
    return file ? zl_fstat(cx, file->stream) ?: zl_empty_array() : NULL;
}

//@ function SplFileObject::ftruncate(int $size): ~bool
static bool truncate_file(zl_context *cx, zl_object *self, int64_t size) {
    zl_file_info *file = file_of(cx, self);
    if (!file || !zl_check_at_least(cx, size, 0, 1)) return false;
    if (zl_stream_set_option(cx, file->stream, ZL_STREAM_TRUNCATE, -1) != ZL_OPTION_DONE) {
        ZL_SPL_THROW(cx, LogicException, "Can't truncate file %s", file->name->bytes);
        return false;
    }
    return zl_stream_set_option(cx, file->stream, ZL_STREAM_TRUNCATE, size) == ZL_OPTION_DONE;
}

//@ function SplFileObject::current(): ~string|array|false
static zl_value current(zl_context *cx, zl_object *self) {
    zl_file_info *file = file_of(cx, self);
    if (file && !zl_is_defined(file->line)) read_element(cx, self, file);
    return file && zl_is_defined(file->line) ? zl_retain(file->line) : zl_bool(false);
}

//@ function SplFileObject::key(): ~int
static int64_t key(zl_context *cx, zl_object *self) {
    const zl_file_info *file = file_of(cx, self);
    return file ? file->index : 0;
}

//@ function SplFileObject::next(): ~void
static void next(zl_context *cx, zl_object *self) {
    zl_file_info *file = file_of(cx, self);
    if (!file) return;
    forget_line(cx, file);
    if (file->flags & READ_AHEAD) read_element(cx, self, file);
    file->index++;
}

//@ function SplFileObject::setFlags(int $flags): ~void
static void set_flags(zl_context *cx, zl_object *self, int64_t flags) {
    zl_file_info_of(self)->flags = flags & (DROP_NEW_LINE | READ_AHEAD | SKIP_EMPTY | READ_CSV);
}

//@ function SplFileObject::getFlags(): ~int
static int64_t get_flags(zl_context *cx, zl_object *self) {
    return zl_file_info_of(self)->flags;
}

//@ function SplFileObject::setMaxLineLen(int $maxLength): ~void
static void set_max_line_length(zl_context *cx, zl_object *self, int64_t length) {
    if (zl_check_at_least(cx, length, 0, 1)) zl_file_info_of(self)->max_line_length = length;
}

//@ function SplFileObject::getMaxLineLen(): ~int
static int64_t get_max_line_length(zl_context *cx, zl_object *self) {
    return zl_file_info_of(self)->max_line_length;
}

//@ function SplFileObject::hasChildren(): ~false
static zl_value has_children(zl_context *cx, zl_object *self) {
    return zl_bool(false);
}

//@ function SplFileObject::getChildren(): ~null
static void get_children(zl_context *cx, zl_object *self) {
}

//@ function SplFileObject::seek(int $line): ~void
static void seek_line(zl_context *cx, zl_object *self, int64_t line) {
    zl_file_info *file = file_of(cx, self);
    if (!file || !zl_check_at_least(cx, line, 0, 1)) return;
    rewind_file(cx, self);
    for (int64_t i = 0; i < line; i++) {
        if (cx->exception || !read_element(cx, self, file)) return;
    }
    if (line > 0 && !(file->flags & READ_AHEAD)) next(cx, self);
}

//@ function SplFileObject::__toString(): string
static zl_string *to_string(zl_context *cx, zl_object *self) {
    zl_file_info *file = file_of(cx, self);
    if (!file || (!zl_is(file->line, ZL_STRING) && !read_text(cx, file, false, false, false))) return NULL;
    return zl_retain(file->line).string;
}
