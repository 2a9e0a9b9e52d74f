// The data of SplFileInfo and all that extend it.
#pragma once
#include "ext/spl/spl.h"
#include "ext/standard/files.h"

typedef enum zl_file_role { ZL_FILE_INFO, ZL_FILE_LISTING, ZL_FILE_OPEN } zl_file_role;

typedef struct zl_file_info {
    zl_file_role role;
    zl_string *name;            // The whole path. A listing makes it on demand. NULL until constructed.
    zl_string *directory;       // NULL until constructed.
    const zl_class *info_class; // NULL for the default, like `file_class`.
    const zl_class *file_class;
    zl_stream *stream; // Of a listing or an open file.
    int64_t flags;
    int64_t index; // Of the entry or the line.

    zl_string *entry; // Empty after a listing's last.
    zl_string *sub_path;

    zl_value line; // Undefined when none has been read.
    zl_string *mode;
    int64_t max_line_length;
    zl_csv_dialect dialect;
    bool has_own_escape;

    void *attachment; // Of a built-in subclass; or NULL.
    void (*release_attachment)(zl_context *cx, void *attachment);
} zl_file_info;

static inline zl_file_info *zl_file_info_of(zl_object *object) {
    return ZL_DATA(zl_file_info, object);
}

// Takes `text` (may be NULL) over.
static inline void zl_replace_string(zl_context *cx, zl_string **place, zl_string *text) {
    zl_string_release(cx, *place);
    *place = text;
}

// The whole path, borrowed; NULL, with an Error, if there is none.
zl_string *zl_file_info_name(zl_context *cx, zl_file_info *info);
// An object of the class that `info` makes others of.
ZL_MUST_USE zl_object *zl_file_info_derive(zl_context *cx, zl_file_info *info, const zl_class *class);
// Takes the name over.
ZL_MUST_USE zl_string *zl_file_extension(zl_context *cx, zl_string *name);
// `context` may be NULL.
void zl_file_object_open(zl_context *cx, zl_object *self, zl_string *name, zl_string *mode, bool searches,
                         zl_resource *context);
// Makes `copy` list the same directory, and be at the same entry.
void zl_listing_clone(zl_context *cx, zl_file_info *copy, const zl_file_info *original);
