// A zlib stream whose memory is the request's, so that nothing leaks however the request ends.
#pragma once
#include "vm/builtin.h"

#define ZLIB_CONST
#include <zlib.h>

//@ constants
enum {
    FORCE_GZIP = 31,
    FORCE_DEFLATE = 15,
    ZLIB_ENCODING_RAW = -15,
    ZLIB_ENCODING_GZIP = 31,
    ZLIB_ENCODING_DEFLATE = 15
};

enum { ZL_ZLIB_ANY_HEADER = 47 }; // For inflating: gzip's or zlib's.

// It must not move once started.
typedef struct zl_codec {
    z_stream stream;
    bool deflates;
} zl_codec;

typedef struct zl_deflation {
    int level;
    int window; // With the encoding, as zlib takes it.
    int memory;
    int strategy;
} zl_deflation;

// These give zlib's status.
int zl_codec_start_deflating(zl_context *cx, zl_codec *codec, zl_deflation settings);
int zl_codec_start_inflating(zl_context *cx, zl_codec *codec, int window);
// Runs until the input is used up, the stream ends, or `output` holds `limit` bytes (Z_MEM_ERROR if there are more).
// Z_BUF_ERROR means only that it needs more input. What was not used is left in `stream.next_in`.
int zl_codec_run(zl_context *cx, zl_codec *codec, const char *bytes, size_t length, int flush, zl_buffer *output,
                 size_t limit);
// Harmless on one that is zeroed or has ended.
void zl_codec_end(zl_codec *codec);
