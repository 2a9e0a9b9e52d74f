// Compiled files by path, shared by the threads of a generation. A hit takes no lock and, while the file is watched,
// no system call.
#pragma once
#include "compile/compile.h"

#include <sys/stat.h>

typedef struct zl_unit_cache zl_unit_cache;

// With `watches`, inotify reports edits; otherwise each look-up calls stat(). NULL when memory runs out.
zl_unit_cache *zl_unit_cache_create(bool watches);
void zl_unit_cache_destroy(zl_unit_cache *cache);

// Takes in the edits made so far. Look-ups may miss any edit made since the last call.
void zl_unit_cache_refresh(zl_context *cx);
// The unit of the file at an absolute path; its `file` is the real path. NULL, with errno set, unless that is a
// regular file that can be read.
const zl_unit *zl_unit_cache_get(zl_context *cx, zl_string *path, zl_parse_options options);
// Refreshes. While this number stays the same, and is not 0, a path that has led to a unit still does.
uint64_t zl_unit_cache_epoch(zl_context *cx);
// The unit last compiled for a real path, however stale, or NULL.
const zl_unit *zl_unit_cache_peek(zl_context *cx, zl_string *path, zl_parse_options options);

typedef struct zl_unit_cache_counts {
    uint64_t scripts;
    uint64_t compilations;
} zl_unit_cache_counts;

zl_unit_cache_counts zl_unit_cache_count(const zl_unit_cache *cache);
// Real paths to the generation memory that their units take.
ZL_MUST_USE zl_array *zl_unit_cache_list(zl_context *cx);

// On a network or FUSE mount, inotify misses what other machines do.
bool zl_reports_every_change(const char *path);
// It differs after any change to a file that has settled.
typedef struct zl_file_identity {
    uint64_t device, inode;
    int64_t size, changed;
} zl_file_identity;

zl_file_identity zl_identity_of(const struct stat *status);
// Whether any change after `now`, in nanoseconds since 1970, must give the file another time stamp.
bool zl_file_has_settled(const struct stat *status, int64_t now);
// NULL, with errno set, if it cannot be read.
ZL_MUST_USE zl_string *zl_read_whole_file(zl_context *cx, const char *path, struct stat *status);
