// File operations that other extensions share with the standard functions.
#pragma once
#include "request/stream.h"
#include "vm/builtin.h"

ZL_MUST_USE zl_string *zl_basename(zl_context *cx, zl_string *path, const zl_string *suffix);
ZL_MUST_USE zl_string *zl_dirname(zl_context *cx, zl_string *path);

typedef enum zl_file_fact {
    ZL_FILE_PERMISSIONS,
    ZL_FILE_INODE,
    ZL_FILE_SIZE,
    ZL_FILE_OWNER,
    ZL_FILE_GROUP,
    ZL_FILE_ACCESS_TIME,
    ZL_FILE_MODIFICATION_TIME,
    ZL_FILE_CHANGE_TIME,
    ZL_FILE_STATUS,
    ZL_FILE_TYPE,
    ZL_FILE_LINK_STATUS,
    // The rest are false, with no warning, for a missing file.
    ZL_FILE_IS_LINK,
    ZL_FILE_IS_FILE,
    ZL_FILE_IS_DIRECTORY,
    ZL_FILE_EXISTS,
    ZL_FILE_IS_READABLE,
    ZL_FILE_IS_WRITABLE,
    ZL_FILE_IS_EXECUTABLE,
} zl_file_fact;

// What fileperms(), is_dir() and their kin return.
ZL_MUST_USE zl_value zl_file_ask(zl_context *cx, zl_string *path, zl_file_fact fact);

// These are the functions of the same names, for an open stream. `number` is that of the argument to blame.
bool zl_flock(zl_context *cx, zl_stream *stream, int64_t operation, zl_reference *would_block, uint32_t number);
ZL_MUST_USE zl_string *zl_fread(zl_context *cx, zl_stream *stream, int64_t length, uint32_t number);
zl_value zl_fwrite(zl_context *cx, zl_stream *stream, const zl_string *data, zl_optional_int limit);
ZL_MUST_USE zl_string *zl_fgetc(zl_context *cx, zl_stream *stream);
ZL_MUST_USE zl_array *zl_fstat(zl_context *cx, zl_stream *stream);
// The rest of a stream, as file() gives it.
ZL_MUST_USE zl_array *zl_read_lines(zl_context *cx, zl_stream *stream, int64_t flags);

enum { ZL_CSV_NO_ESCAPE = -1 };

typedef struct zl_csv_dialect {
    char separator;
    char enclosure;
    int escape; // A byte from 0 to 255, or ZL_CSV_NO_ESCAPE.
} zl_csv_dialect;

// Each words its complaints differently. Only a file whose escape has been set lets it be left out.
typedef enum zl_csv_caller {
    ZL_CSV_FOR_FUNCTION,

    ZL_CSV_FOR_FILE,
    ZL_CSV_FOR_SET_FILE
} zl_csv_caller;

// Reads those of three arguments that the script gave; `number` is the first one's. False on an exception.
bool zl_csv_read_dialect(zl_context *cx, zl_csv_dialect *dialect, uint32_t number, zl_csv_caller caller);
// One record, which starts with `line` and may go on in `stream` (may be NULL).
ZL_MUST_USE zl_array *zl_csv_parse(zl_context *cx, zl_string *line, zl_stream *stream, zl_csv_dialect dialect);
// The bytes written, or false.
zl_value zl_csv_write(zl_context *cx, zl_stream *stream, const zl_array *fields, zl_csv_dialect dialect,
                      const zl_string *line_end);

static inline zl_value zl_count_or_false(ssize_t count) {
    return count < 0 ? zl_bool(false) : zl_int(count);
}

// Throws unless argument `number` is at least `least`, which is 0 or 1.
bool zl_check_at_least(zl_context *cx, int64_t value, int64_t least, uint32_t number);
// Warns with errno's text unless `succeeded`, which it returns.
bool zl_check_call(zl_context *cx, bool succeeded);
