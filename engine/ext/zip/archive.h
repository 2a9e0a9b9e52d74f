// ZipArchive, on libzip.
#pragma once
#include "request/stream.h"
#include "vm/builtin.h"

#include <zip.h>

enum { ZL_ZIP_LENGTH_UNCHECKED = -2 };

typedef struct zl_zip {
    zip_t *handle; // NULL unless it is open.
    zl_string *path;
    zl_array *buffers; // Strings that libzip reads when it writes the archive.
    zl_callable progress;
    zl_callable cancel;
    zl_context *calling; // Set only while close() runs, which is when the callbacks may.
    int64_t last_index;
    int status, system_status; // Of the last close.
    bool bailed_out;
    bool keeps_empty; // Whether an archive with no entries has a file.
    zl_cleanup cleanup;
} zl_zip;

// NULL, with PHP's ValueError, unless the archive is open.
zip_t *zl_zip_handle(zl_context *cx, zl_object *object);
// False, with PHP's ValueError, for an empty argument.
bool zl_zip_check_name(zl_context *cx, const zl_string *name, uint32_t argument);
// The entry's index, or -1. Throws if the archive is not open, or the name, the first argument, is empty.
int64_t zl_zip_locate(zl_context *cx, zl_object *object, const zl_string *name, int64_t flags);
// A new ZipArchive. NULL on a failure, with libzip's code in `error` if it has one.
ZL_MUST_USE zl_object *zl_zip_open(zl_context *cx, zl_string *path, int flags, int *error);
// Keeps the archive's object alive. NULL on failure.
ZL_MUST_USE zl_stream *zl_zip_entry_stream(zl_context *cx, zl_object *object, int64_t index, int64_t flags);
// For the zip:// wrapper.
zl_stream *zl_zip_open_url(zl_context *cx, zl_stream_target *target, const char *mode);
