// The one path resolver. The working directory and the umask belong to the request, not to the process, so no path
// of a script's may reach the kernel or a library without passing through here.
// A `buffer` has PATH_MAX bytes. A result is `path` itself or `buffer`; NULL is a failure, with errno set.
#pragma once
#include "value/context.h"

#include <limits.h>
#include <sys/types.h>

// Absolute, with no symbolic link. Borrowed until the next change.
zl_string *zl_current_directory(zl_context *cx);
// chdir(), without open_basedir.
bool zl_change_directory(zl_context *cx, const char *path);
// Takes an absolute path with no symbolic link on trust, and makes no system call.
void zl_set_current_directory(zl_context *cx, const char *path, size_t length);

// Puts the working directory before a relative path. The empty path stays empty.
const char *zl_path_absolute(zl_context *cx, const char *path, char *buffer);
// Also removes ".", ".." and repeated slashes, without looking at the file system.
const char *zl_path_normalize(zl_context *cx, const char *path, char *buffer);
// realpath(): the file must exist.
const char *zl_path_real(zl_context *cx, const char *path, char *buffer);
// Follows links as far as the path exists, and normalises the rest.
const char *zl_path_expand(zl_context *cx, const char *path, char *buffer);

bool zl_has_open_basedir(zl_context *cx);
// Whether open_basedir lets scripts reach the path. If not, errno is EPERM, after PHP's warning when `warn` is set.
bool zl_path_allowed(zl_context *cx, const char *path, bool warn);
// What to hand a library: the absolute path, or NULL after open_basedir's warning.
const char *zl_path_resolve(zl_context *cx, const char *path, char *buffer);

// The length of the scheme in "scheme://..." or "data:...", else 0.
size_t zl_path_scheme_length(const char *path);
// The real path (or URL) that `include` would open: tries include_path, then the running script's folder. Or NULL.
ZL_MUST_USE zl_string *zl_path_find_included(zl_context *cx, zl_string *path);
// The same search, for a caller with a cache: gives `visit` each absolute path or URL in turn, until it returns true.
bool zl_path_each_candidate(zl_context *cx, zl_string *path,
                            bool (*visit)(zl_context *cx, const char *candidate, void *data), void *data);
// The include_path setting. Borrowed.
const char *zl_include_path(zl_context *cx);

mode_t zl_umask(zl_context *cx);
void zl_set_umask(zl_context *cx, mode_t mask);
// Whether the request has set one; if not, the process's applies.
bool zl_has_own_umask(zl_context *cx);

// open() and mkdir() under the request's directory and umask, without open_basedir. Descriptors are close-on-exec.
int zl_path_open(zl_context *cx, const char *path, int flags, mode_t mode);
bool zl_path_make_directory(zl_context *cx, const char *path, mode_t mode);

// sys_get_temp_dir(). Borrowed.
zl_string *zl_temporary_directory(zl_context *cx);
// Creates a file of mode 0600 in `directory`, or in the temporary one if that is NULL or empty, and leaves its path in
// `buffer`. Gives its descriptor, or -1.
int zl_path_create_temporary(zl_context *cx, const char *directory, const char *prefix, char *buffer);

// A descriptor that is closed however the request ends. Embed it in request memory.
typedef struct zl_descriptor {
    int number; // -1 once closed.
    zl_cleanup cleanup;
} zl_descriptor;

void zl_descriptor_own(zl_context *cx, zl_descriptor *descriptor, int number);
void zl_descriptor_close(zl_descriptor *descriptor);

// strerror(), safe on any thread and in English whatever the locale.
const char *zl_error_text(int number);
