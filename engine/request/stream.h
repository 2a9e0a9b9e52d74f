// Streams, and the wrappers, contexts and filters around them.
//
// A stream lives as long as its resource: hold a count of `stream->resource` while using one. PHP code that runs
// meanwhile may close it; a closed stream stays safe to use, and every operation on it fails.
#pragma once
#include "request/path.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct zl_stream zl_stream;
typedef struct zl_stream_wrapper zl_stream_wrapper;
typedef struct zl_stream_filter zl_stream_filter;

// Contexts.

typedef struct zl_stream_context {
    zl_resource *resource;
    zl_value options;  // Wrapper names to arrays of options.
    zl_value notifier; // Undefined when there is none.
} zl_stream_context;

extern const zl_resource_type zl_stream_context_type;

// The caller owns a count of its resource.
ZL_MUST_USE zl_stream_context *zl_stream_context_new(zl_context *cx);
// The context that a `$context` argument means: the default one for NULL. NULL, with a TypeError, for a wrong resource.
zl_stream_context *zl_stream_context_of(zl_context *cx, zl_resource *resource);
// Borrowed; undefined when it is not set or `context` is NULL.
zl_value zl_stream_context_option(const zl_stream_context *context, const char *wrapper, const char *name);
void zl_stream_context_set(zl_context *cx, zl_stream_context *context, zl_string *wrapper, zl_string *name,
                           zl_value value);

// Streams.

typedef enum zl_stream_option {
    ZL_STREAM_SET_BLOCKING,     // `value` is 0 or 1.
    ZL_STREAM_SET_TIMEOUT,      // `value` is in microseconds.
    ZL_STREAM_SET_READ_BUFFER,  // `value` is the size; 0 for none.
    ZL_STREAM_SET_WRITE_BUFFER, // Likewise.
    ZL_STREAM_LOCK,             // `value` is flock()'s operation; 0 only asks whether it can.
    ZL_STREAM_TRUNCATE,         // `value` is the size; -1 only asks whether it can.
    ZL_STREAM_SYNC,             // `value` is 1 for the data only; -1 only asks whether it can.
    ZL_STREAM_CHECK_ALIVE,      // Fails once the other end has gone.
} zl_stream_option;

typedef enum zl_option_result { ZL_OPTION_DONE, ZL_OPTION_FAILED, ZL_OPTION_UNSUPPORTED } zl_option_result;

// Any entry may be NULL.
typedef struct zl_stream_type {
    const char *label;
    size_t data_size; // Of ZL_STREAM_DATA, which starts zeroed.
    // The bytes moved, or -1. A read sets `stream->at_end` when it finds the end.
    ssize_t (*read)(zl_context *cx, zl_stream *stream, char *bytes, size_t size);
    ssize_t (*write)(zl_context *cx, zl_stream *stream, const char *bytes, size_t length);
    bool (*seek)(zl_context *cx, zl_stream *stream, int64_t offset, int whence, int64_t *position);
    bool (*flush)(zl_context *cx, zl_stream *stream);
    void (*close)(zl_context *cx, zl_stream *stream);
    bool (*stat)(zl_context *cx, zl_stream *stream, struct stat *status);
    zl_option_result (*set_option)(zl_context *cx, zl_stream *stream, zl_stream_option option, int64_t value);
    // The descriptor behind it, or -1.
    int (*descriptor)(zl_context *cx, zl_stream *stream, bool for_select);
    // Adds what stream_get_meta_data() shows first, in place of timed_out, blocked and eof.
    void (*describe)(zl_context *cx, zl_stream *stream, zl_array *facts);
    // A directory's next name, or NULL.
    zl_string *(*read_entry)(zl_context *cx, zl_stream *stream);
} zl_stream_type;

enum {
    ZL_STREAM_NO_SEEK = 1 << 0,
    ZL_STREAM_NO_BUFFER = 1 << 1,
    ZL_STREAM_DIRECTORY = 1 << 2,
    ZL_STREAM_NO_FCLOSE = 1 << 3,
    ZL_STREAM_WRITTEN = 1 << 4,
    ZL_STREAM_READS_FULLY = 1 << 5,    // A read goes on until it has all that was asked for.
    ZL_STREAM_AVOID_BLOCKING = 1 << 6, // What is buffered is given at once.
    ZL_STREAM_DETECT_LINE_END = 1 << 7,
    ZL_STREAM_MAC_LINE_END = 1 << 8,
    ZL_STREAM_QUIET = 1 << 9, // Failed reads and writes raise no notice.
    ZL_STREAM_CLOSING = 1 << 10,
    ZL_STREAM_PERSISTENT = 1 << 11,
};

enum { ZL_STREAM_CHUNK_SIZE = 8192, ZL_STREAM_TEMPORARY_LIMIT = 2 << 20 };

struct zl_stream {
    const zl_stream_type *type;
    zl_resource *resource;
    const zl_stream_wrapper *wrapper; // May be NULL, like `context` and `uri`.
    zl_stream_context *context;
    zl_string *uri;
    zl_value wrapper_data;
    zl_value companion; // Released once the stream is closed.
    zl_stream_filter *read_filters;
    zl_stream_filter *write_filters;
    zl_buffer buffer; // Read ahead; the script has had the first `taken` bytes.
    size_t taken;
    size_t chunk_size;
    int64_t position; // As the script sees it.
    uint32_t flags;
    bool at_end;
    char mode[16];
    _Alignas(16) char data[];
};

#define ZL_STREAM_DATA(type, stream) ((type *)(stream)->data)

extern const zl_resource_type zl_stream_resource_type;

// The caller owns a count of its resource, as with everything below that gives a new stream.
ZL_MUST_USE zl_stream *zl_stream_new(zl_context *cx, const zl_stream_type *type, const char *mode);
// NULL, with PHP's TypeError, unless argument `number` is an open stream.
zl_stream *zl_stream_argument(zl_context *cx, zl_resource *resource, uint32_t number);
// NULL, silently, unless the value is an open stream.
zl_stream *zl_stream_from_value(zl_value value);
// Closes it and drops the caller's count. NULL is allowed.
void zl_stream_close(zl_context *cx, zl_stream *stream);
void zl_stream_set_context(zl_context *cx, zl_stream *stream, zl_stream_context *context);

// Hands the caller's count to a value: false for NULL.
static inline zl_value zl_stream_value(zl_stream *stream) {
    return stream ? zl_resource_value(stream->resource) : zl_bool(false);
}

static inline size_t zl_stream_buffered(const zl_stream *stream) {
    return stream->buffer.length - stream->taken;
}

// The bytes moved, or -1. A read may give fewer than there are to come.
ssize_t zl_stream_read(zl_context *cx, zl_stream *stream, char *bytes, size_t size);
ssize_t zl_stream_write(zl_context *cx, zl_stream *stream, const char *bytes, size_t length);
// Reads until it has `size` bytes or no more come; gives how many it has.
size_t zl_stream_read_fully(zl_context *cx, zl_stream *stream, void *bytes, size_t size);
// Up to `limit` bytes (SIZE_MAX for all), or the end. Never NULL.
ZL_MUST_USE zl_string *zl_stream_read_all(zl_context *cx, zl_stream *stream, size_t limit);
// A line with its ending, of at most `limit` bytes; NULL at the end.
ZL_MUST_USE zl_string *zl_stream_read_line(zl_context *cx, zl_stream *stream, size_t limit);
// The byte that ends the first line in some of its text, or NULL.
const char *zl_stream_find_line_end(zl_stream *stream, const char *bytes, size_t length);
// stream_get_line(): what precedes the delimiter; NULL when there is none yet.
ZL_MUST_USE zl_string *zl_stream_read_record(zl_context *cx, zl_stream *stream, size_t limit, zl_string *delimiter);
// A directory's next name, or NULL.
ZL_MUST_USE zl_string *zl_stream_read_entry(zl_context *cx, zl_stream *stream);
// Echoes the rest; gives the bytes sent, or -1.
ssize_t zl_stream_pass_through(zl_context *cx, zl_stream *stream);
bool zl_stream_copy(zl_context *cx, zl_stream *from, zl_stream *to, size_t limit, size_t *copied);
bool zl_stream_seek(zl_context *cx, zl_stream *stream, int64_t offset, int whence);
bool zl_stream_eof(zl_context *cx, zl_stream *stream);
bool zl_stream_flush(zl_context *cx, zl_stream *stream);
bool zl_stream_stat(zl_context *cx, zl_stream *stream, struct stat *status);
zl_option_result zl_stream_set_option(zl_context *cx, zl_stream *stream, zl_stream_option option, int64_t value);
// Its descriptor (still the stream's), placed where the script is; or -1, after PHP's warning when `warn` is set.
int zl_stream_descriptor(zl_context *cx, zl_stream *stream, bool for_select, bool warn);

bool zl_descriptor_set_blocking(int descriptor, bool blocking);

// Takes the descriptor over.
ZL_MUST_USE zl_stream *zl_stream_from_descriptor(zl_context *cx, int descriptor, const char *mode);
// One of the process's three own descriptors: a script may close it, but the end of the request does not.
ZL_MUST_USE zl_stream *zl_stream_from_standard(zl_context *cx, int descriptor, const char *mode);
// php://temp, which moves to a file beyond `memory_limit` bytes.
ZL_MUST_USE zl_stream *zl_stream_temporary(zl_context *cx, size_t memory_limit);
// php://memory.
ZL_MUST_USE zl_stream *zl_stream_memory(zl_context *cx);
// Limits one of those two to reading or appending, as an fopen() mode says.
void zl_stream_memory_set_mode(zl_stream *stream, const char *mode);
// tmpfile(); NULL on failure.
ZL_MUST_USE zl_stream *zl_stream_temporary_file(zl_context *cx);
// A read-only stream over a string. Takes over `facts` (may be NULL), which stream_get_meta_data() shows.
ZL_MUST_USE zl_stream *zl_stream_from_string(zl_context *cx, zl_string *string, zl_array *facts);

// Wrappers.

enum {
    ZL_OPEN_USE_PATH = 1,
    ZL_OPEN_IGNORE_URL = 2,
    ZL_OPEN_REPORT = 8, // "f(path): Failed to open stream: ..."
    ZL_OPEN_MUST_SEEK = 16,
    ZL_OPEN_WRAPPERS_ONLY = 64, // zl_stream_locate() gives NULL for a plain file.
    ZL_OPEN_FOR_INCLUDE = 128,  // allow_url_include applies, and a plain file must be a regular one.
    ZL_OPEN_ONLY_HEADERS = 512,
    ZL_OPEN_NO_BASEDIR = 1024,
    ZL_OPEN_ANY_URL = 0x2000, // Whatever allow_url_fopen says.
};

// Flags of a wrapper's `stat`.
enum { ZL_STAT_LINK = 1, ZL_STAT_QUIET = 2, ZL_STAT_NO_BASEDIR = 4 };

// One call of a wrapper.
typedef struct zl_stream_target {
    const zl_stream_wrapper *wrapper;
    const char *path; // The URL; a plain file's has lost its "file://".
    zl_stream_context *context;
    int options;
    zl_string *opened_path; // `open` may set it.
    zl_buffer errors;       // See zl_stream_fail().
} zl_stream_target;

// Any entry may be NULL. All but `open`, `open_directory` and `stat` raise their own warnings.
struct zl_stream_wrapper {
    const char *label;
    bool is_url;
    const char *library; // If set, this stands for the wrapper called `symbol` in that shared extension.
    const char *symbol;
    zl_stream *(*open)(zl_context *cx, zl_stream_target *target, const char *mode);
    zl_stream *(*open_directory)(zl_context *cx, zl_stream_target *target);
    bool (*stat)(zl_context *cx, zl_stream_target *target, int flags, struct stat *status);
    bool (*unlink)(zl_context *cx, zl_stream_target *target);
    bool (*rename)(zl_context *cx, zl_stream_target *target, const char *to);
    bool (*make_directory)(zl_context *cx, zl_stream_target *target, int64_t mode, bool recursive);
    bool (*remove_directory)(zl_context *cx, zl_stream_target *target);
    // `option` is a STREAM_META_* constant.
    bool (*set_metadata)(zl_context *cx, zl_stream_target *target, int option, zl_value value);
};

extern const zl_stream_wrapper zl_file_wrapper;

// Fills in `wrapper`, `path` and `options`; false if no wrapper may serve the path.
bool zl_stream_locate(zl_context *cx, const char *path, int options, zl_stream_target *target);
// For `open` and `open_directory`: adds a reason to the warning, which otherwise tells errno. Gives NULL.
zl_stream *zl_stream_fail(zl_context *cx, zl_stream_target *target, const char *format, ...) ZL_PRINTF(3);

// `context` may be NULL for none: built-ins pass zl_stream_context_of(). NULL on failure.
ZL_MUST_USE zl_stream *zl_stream_open(zl_context *cx, zl_string *path, const char *mode, int options,
                                      zl_stream_context *context);
// Also gives the name by which include knows the file (the real path of a plain one), or NULL.
ZL_MUST_USE zl_stream *zl_stream_open_named(zl_context *cx, zl_string *path, const char *mode, int options,
                                            zl_stream_context *context, zl_string **opened_path);
ZL_MUST_USE zl_stream *zl_stream_open_directory(zl_context *cx, zl_string *path, int options,
                                                zl_stream_context *context);
// file_get_contents() with the default context; NULL on failure.
ZL_MUST_USE zl_string *zl_stream_read_file(zl_context *cx, zl_string *path, int options);
bool zl_stream_stat_path(zl_context *cx, const char *path, int flags, struct stat *status);

// Lets a running archive claim relative paths: gives the URL to use instead, or NULL.
// `is_searching` tells a search of include_path from a plain access.
typedef zl_string *(*zl_stream_redirect)(zl_context *cx, const char *path, bool is_searching);
void zl_stream_set_redirect(zl_context *cx, zl_stream_redirect redirect);
ZL_MUST_USE zl_string *zl_stream_redirected(zl_context *cx, const char *path, bool is_searching);

// Whether a script's wrapper is opening a file for include: what it opens then obeys allow_url_include.
bool *zl_stream_in_user_include(zl_context *cx);
// copy(), with its warnings.
bool zl_stream_copy_file(zl_context *cx, zl_string *from, zl_string *to, int options, zl_stream_context *context);

// Filters.

enum { ZL_FILTER_FLUSH = 1, ZL_FILTER_CLOSE = 2 };

typedef enum zl_filter_status { ZL_FILTER_FAILED, ZL_FILTER_HUNGRY, ZL_FILTER_PASSED } zl_filter_status;

typedef struct zl_filter_type {
    size_t data_size; // Of ZL_STREAM_DATA, which starts zeroed.
    // Adds to `output` what becomes of `input`, which is empty when there is only a flush to do.
    zl_filter_status (*run)(zl_context *cx, zl_stream_filter *filter, zl_string *input, zl_buffer *output, int flags);
    void (*release)(zl_context *cx, zl_stream_filter *filter); // May be NULL.
} zl_filter_type;

struct zl_stream_filter {
    const zl_filter_type *type;
    zl_stream *stream; // NULL unless attached.
    zl_stream_filter *next;
    zl_resource *resource; // What stream_filter_append() gave the script, or NULL.
    size_t consumed;       // Of the last input; all of it unless `run` says otherwise.
    uint32_t refs;
    bool writes;
    _Alignas(16) char data[];
};

// `parameters` may be undefined. NULL when the name or the parameters do not suit.
typedef zl_stream_filter *(*zl_filter_factory)(zl_context *cx, zl_string *name, zl_value parameters);

ZL_MUST_USE zl_stream_filter *zl_filter_new(zl_context *cx, const zl_filter_type *type);
// By name; NULL after a warning.
ZL_MUST_USE zl_stream_filter *zl_filter_create(zl_context *cx, zl_string *name, zl_value parameters);
// Takes the filter over. False, after a warning, if it fails on what was read ahead.
bool zl_filter_attach(zl_context *cx, zl_stream *stream, zl_stream_filter *filter, bool writes, bool first);
// Passes on what the filter holds back.
bool zl_filter_flush(zl_context *cx, zl_stream_filter *filter, bool closing);
void zl_filter_detach(zl_context *cx, zl_stream_filter *filter);
// For one that is not attached.
void zl_filter_release(zl_context *cx, zl_stream_filter *filter);
// Looks "a.b.c" up, then "a.b.*", then "a.*".
zl_value *zl_filter_find(zl_context *cx, const zl_array *table, const zl_string *name);

// Provided by ext/standard. Each list ends with a NULL name; a filter's may end in ".*".

typedef struct zl_named_wrapper {
    const char *name;
    const zl_stream_wrapper *wrapper;
} zl_named_wrapper;

typedef struct zl_named_filter {
    const char *name;
    zl_filter_factory create;
} zl_named_filter;

extern const zl_named_wrapper zl_builtin_wrappers[];
extern const zl_named_filter zl_builtin_filters[];

// This request's tables, for registering: names to pointers held as ints, of wrappers and of factories. Unshared.
zl_array *zl_stream_wrappers(zl_context *cx);
zl_array *zl_stream_filters(zl_context *cx);
