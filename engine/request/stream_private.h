// What the files of the stream layer share.
#pragma once
#include "request/stream.h"

// Writes below the filters.
ssize_t zl_stream_write_raw(zl_context *cx, zl_stream *stream, const char *bytes, size_t length);
// Adds to what has been read ahead.
void zl_stream_add_buffered(zl_context *cx, zl_stream *stream, const zl_string *bytes);

// Takes `*text` over, runs it through `first` and the filters after it, and leaves their output there.
zl_filter_status zl_filters_run(zl_context *cx, zl_stream_filter *first, zl_string **text, int flags, size_t *consumed);

extern const zl_stream_type zl_file_stream_type;
// Takes the descriptor over, and makes no system call.
ZL_MUST_USE zl_stream *zl_file_stream_new(zl_context *cx, int descriptor, const char *mode);
