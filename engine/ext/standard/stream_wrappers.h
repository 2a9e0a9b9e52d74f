// The wrappers and filters that are built in, beside plain files.
#pragma once
#include "request/stream.h"
#include "vm/builtin.h"

extern const zl_stream_wrapper zl_php_wrapper;
extern const zl_stream_wrapper zl_data_wrapper;
extern const zl_stream_wrapper zl_glob_wrapper;
extern const zl_stream_wrapper zl_http_wrapper;
extern const zl_stream_wrapper zl_zlib_wrapper;

zl_stream_filter *zl_create_string_filter(zl_context *cx, zl_string *name, zl_value parameters);
zl_stream_filter *zl_create_convert_filter(zl_context *cx, zl_string *name, zl_value parameters);
zl_stream_filter *zl_create_iconv_filter(zl_context *cx, zl_string *name, zl_value parameters);
zl_stream_filter *zl_create_consumed_filter(zl_context *cx, zl_string *name, zl_value parameters);
zl_stream_filter *zl_create_dechunk_filter(zl_context *cx, zl_string *name, zl_value parameters);
zl_stream_filter *zl_create_zlib_filter(zl_context *cx, zl_string *name, zl_value parameters);

//@ constants
enum {
    STREAM_META_TOUCH = 1,
    STREAM_META_OWNER_NAME = 2,
    STREAM_META_OWNER = 3,
    STREAM_META_GROUP_NAME = 4,
    STREAM_META_GROUP = 5,
    STREAM_META_ACCESS = 6,
};

// flock()'s operations as scripts number them.
//@ constants strip(SCRIPT_)
enum { SCRIPT_LOCK_SH = 1, SCRIPT_LOCK_EX = 2, SCRIPT_LOCK_UN = 3, SCRIPT_LOCK_NB = 4 };

// The paths that match, within open_basedir; `flags` are PHP's GLOB_* constants. NULL on an error.
ZL_MUST_USE zl_array *zl_glob(zl_context *cx, const char *pattern, int64_t flags);
// A glob:// stream's matches, and the one that it read last (NULL if none). Borrowed; NULL for any other stream.
const zl_array *zl_glob_stream_paths(const zl_stream *stream);
zl_string *zl_glob_stream_current(const zl_stream *stream);

// What stat() and fstat() return.
ZL_MUST_USE zl_array *zl_status_to_array(zl_context *cx, const struct stat *status);
// The names in that array, in order. Ends with NULL.
extern const char *const zl_status_names[];
// Forgets the status that a wrapper last gave.
void zl_forget_status(zl_context *cx);
