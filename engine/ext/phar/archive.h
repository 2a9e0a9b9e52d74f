// Archives in the phar, tar and zip formats. The request's table has a count of each, and lends them:
// whoever keeps one, or lets PHP code run while using one, takes a count too.
// A function that fails leaves its reason for zl_phar_fault().
#pragma once
#include "request/stream.h"
#include "vm/builtin.h"

typedef enum zl_phar_format { ZL_PHAR_FORMAT = 1, ZL_TAR_FORMAT = 2, ZL_ZIP_FORMAT = 3 } zl_phar_format;

// Flags of an entry, and how a whole file is compressed.
enum { ZL_PHAR_PERMISSIONS = 0777, ZL_PHAR_GZ = 0x1000, ZL_PHAR_BZ2 = 0x2000, ZL_PHAR_COMPRESSED = 0xF000 };

enum {
    ZL_PHAR_MD5 = 1,
    ZL_PHAR_SHA1,
    ZL_PHAR_SHA256,
    ZL_PHAR_SHA512,
    ZL_PHAR_OPENSSL = 16,
    ZL_PHAR_OPENSSL_SHA256,
    ZL_PHAR_OPENSSL_SHA512
};

typedef struct zl_phar_entry {
    zl_string *name;
    zl_string *metadata; // Serialised. May be NULL, like the next two.
    zl_string *link;     // A tar's link to another entry.
    zl_string *mount;    // The file or directory outside that stands here.
    uint64_t offset;     // Of its stored bytes, in the spool or else in the archive.
    uint64_t stored_size;
    uint64_t size;
    uint32_t time;
    uint32_t checksum;
    uint32_t flags;
    uint32_t readers;
    bool is_spooled;
    bool is_directory;
    bool has_checksum;
    bool is_checked;
    struct zl_phar_entry *next_removed;
} zl_phar_entry;

typedef struct zl_phar {
    zl_string *path;
    zl_string *alias; // May be NULL, like `metadata` and `private_key`.
    zl_string *stub;  // Empty when there is none.
    zl_string *metadata;
    zl_string *signature; // The bytes; NULL when unsigned.
    zl_string *private_key;
    zl_string *version;
    zl_array *entries;      // Names to pointers held as ints.
    zl_array *directories;  // A set of those that the names imply; NULL until needed.
    zl_phar_entry *removed; // Kept while anything but the table has a count, since it may point at them.
    zl_stream *spool;       // Holds what has been added since the last save; or NULL.
    zl_stream *plain;       // The decompressed form of a file that is compressed as a whole; or NULL.
    struct stat status;     // Of the file as it was read.
    int descriptor;         // Of that file, while `reading` is registered.
    zl_cleanup reading;
    zl_phar_format format;
    uint32_t compression;
    uint32_t signature_type;
    uint32_t refs;
    uint32_t objects;
    bool has_lasting_alias; // One that is written into the file.
    bool has_mounts;
    bool is_data;
    bool is_new;
    bool is_modified;
    bool is_buffering;
    bool is_busy; // Reading a source can run PHP code.
} zl_phar;

//@ state
typedef struct zl_phar_state {
    zl_array *by_path; // To pointers held as ints, like `by_alias`.
    zl_array *by_alias;
    zl_string *fault;
    zl_string *directory; // The running script's, within its archive; or NULL.
    uint32_t munged;      // A bit for each name that Phar::mungServer() takes.
    zl_phar *last_read;   // The only one that keeps its file open; or NULL.
    bool intercepts;
} zl_phar_state;

zl_phar_state *zl_phar_state_of(zl_context *cx);
// Gives false.
bool zl_phar_fail(zl_context *cx, const char *format, ...) ZL_PRINTF(2);
const char *zl_phar_fault(zl_context *cx);
bool zl_phar_is_read_only(zl_context *cx, const zl_phar *archive);

static inline zl_phar_entry *zl_phar_entry_at(const zl_phar *archive, uint32_t position) {
    return archive->entries->values[position].pointer;
}

// Takes `text` (may be NULL) over.
static inline void zl_phar_set_text(zl_context *cx, zl_string **place, zl_string *text) {
    zl_string_release(cx, *place);
    *place = text;
}

// archive.c

// These two allow NULL.
zl_phar *zl_phar_retain(zl_phar *archive);
void zl_phar_release(zl_context *cx, zl_phar *archive);
// Reads the file, unless it is known and unchanged. `alias` may be NULL.
zl_phar *zl_phar_load(zl_context *cx, const char *path, zl_string *alias);
// The same, or an empty archive if there is no such file. `format` is 0 to go by the name.
zl_phar *zl_phar_load_or_create(zl_context *cx, const char *path, zl_string *alias, bool is_data,
                                zl_phar_format format);
zl_phar *zl_phar_new(zl_context *cx, const char *real_path);
// NULL unless it is loaded.
zl_phar *zl_phar_known(zl_context *cx, const char *real_path);
void zl_phar_forget(zl_context *cx, zl_phar *archive);
bool zl_phar_set_alias(zl_context *cx, zl_phar *archive, zl_string *alias);
bool zl_phar_is_valid_alias(const zl_string *alias);
// Whether the last component has an extension that suits.
bool zl_phar_is_valid_name(const char *path, size_t length, bool is_data);

typedef struct zl_phar_location {
    zl_string *archive; // A path.
    zl_string *entry;   // Normal, with no leading slash.
    bool has_slash;     // After the archive's name.
} zl_phar_location;

// `url` may lack its scheme. End it with zl_phar_location_free(), whatever the result.
bool zl_phar_locate(zl_context *cx, const char *url, bool may_be_new, zl_phar_location *location);
void zl_phar_location_free(zl_context *cx, zl_phar_location *location);
ZL_MUST_USE zl_string *zl_phar_normalize(zl_context *cx, const char *name);
ZL_MUST_USE zl_string *zl_phar_url(zl_context *cx, const zl_phar *archive, const char *name);

// entries.c

zl_phar_entry *zl_phar_find(const zl_phar *archive, const char *name, size_t length);
// The entry, made empty if it is new.
zl_phar_entry *zl_phar_add(zl_context *cx, zl_phar *archive, const char *name, size_t length);
// The same for a name that a script gives, which is checked. NULL on failure.
zl_phar_entry *zl_phar_prepare_file(zl_context *cx, zl_phar *archive, const char *name);
zl_phar_entry *zl_phar_prepare_directory(zl_context *cx, zl_phar *archive, const char *name);
void zl_phar_remove(zl_context *cx, zl_phar *archive, zl_phar_entry *entry);
void zl_phar_free_entry(zl_context *cx, zl_phar_entry *entry);
// Closes the descriptor that quick reads keep, if it is this archive's.
void zl_phar_stop_reading(zl_context *cx, zl_phar *archive);
// Gives `copy` the contents and the facts of an entry of the same archive.
void zl_phar_assign(zl_context *cx, zl_phar_entry *copy, const zl_phar_entry *entry);
bool zl_phar_has_directory(zl_context *cx, zl_phar *archive, const zl_string *name);
bool zl_phar_is_magic(const char *name);
// NULL, or what is wrong with it, such as "double slash".
const char *zl_phar_check_name(const char *name);
// The path outside to which a mount maps the name, or NULL.
ZL_MUST_USE zl_string *zl_phar_mounted_path(zl_context *cx, const zl_phar *archive, const zl_string *name);
// A temporary stream at the start of the entry's contents.
ZL_MUST_USE zl_stream *zl_phar_open_entry(zl_context *cx, zl_phar *archive, zl_phar_entry *entry);
// The same for one that is only read, which is quicker.
ZL_MUST_USE zl_stream *zl_phar_view_entry(zl_context *cx, zl_phar *archive, zl_phar_entry *entry);
ZL_MUST_USE zl_string *zl_phar_read_entry(zl_context *cx, zl_phar *archive, zl_phar_entry *entry);
// Makes the rest of `source` the entry's contents.
bool zl_phar_fill(zl_context *cx, zl_phar *archive, zl_phar_entry *entry, zl_stream *source, uint32_t compression);
// The archive's bytes, decompressed. Release its resource afterwards.
ZL_MUST_USE zl_stream *zl_phar_open_bytes(zl_context *cx, const zl_phar *archive);
ZL_MUST_USE zl_stream *zl_phar_temporary(zl_context *cx);
// Drops a count. NULL is allowed.
void zl_phar_drop(zl_context *cx, zl_stream *stream);

typedef struct zl_phar_passage {
    uint32_t compression;
    bool compresses;
    bool has_header; // Gzip's, as a whole file has and an entry has not.
    uint64_t limit;  // Of the input.
    uint64_t output_limit;
    uint64_t plain_size; // The results.
    uint32_t checksum;
} zl_phar_passage;

// Copies between two streams, compressing or decompressing.
bool zl_phar_pass(zl_context *cx, zl_stream *from, zl_stream *to, zl_phar_passage *passage);

// The formats.

bool zl_phar_read_phar(zl_context *cx, zl_phar *archive, zl_stream *file);
bool zl_phar_read_tar(zl_context *cx, zl_phar *archive, zl_stream *file);
bool zl_phar_read_zip(zl_context *cx, zl_phar *archive, zl_stream *file);
bool zl_phar_is_tar(const char block[512]);

// A save under way.
typedef struct zl_phar_writer {
    zl_phar *archive;
    zl_stream *old; // NULL for a new archive.
    zl_stream *out;
    uint64_t *offsets; // By position: where each entry's bytes have gone.
    bool has_failed;
} zl_phar_writer;

void zl_phar_write_phar(zl_context *cx, zl_phar_writer *writer);
void zl_phar_write_tar(zl_context *cx, zl_phar_writer *writer);
void zl_phar_write_zip(zl_context *cx, zl_phar_writer *writer);
void zl_phar_write(zl_context *cx, zl_phar_writer *writer, const char *bytes, size_t length);
void zl_phar_write_contents(zl_context *cx, zl_phar_writer *writer, uint32_t position);
// Writes it to its file, unless it is buffering, or is new and has neither entries nor a stub.
bool zl_phar_save(zl_context *cx, zl_phar *archive);
// Just after "__HALT_COMPILER();", or NULL.
const char *zl_phar_find_halt(const char *bytes, size_t length);
ZL_MUST_USE zl_string *zl_phar_default_stub(zl_context *cx, const char *index, const char *web_index);

// Little-endian, as the phar and zip formats have it.
static inline uint32_t zl_phar_number(const char *bytes, size_t size) {
    uint32_t number = 0;
    while (size-- > 0)
        number = number << 8 | (unsigned char)bytes[size];
    return number;
}

static inline void zl_phar_add_number(zl_context *cx, zl_buffer *out, uint64_t number, size_t size) {
    for (; size > 0; size--, number >>= 8)
        zl_buffer_add_byte(cx, out, (char)number);
}

// NULL if the stream is shorter.
ZL_MUST_USE zl_string *zl_phar_read_at(zl_context *cx, zl_stream *stream, uint64_t offset, uint64_t length);

bool zl_phar_is_in_use(const zl_phar *archive);
// For include: the stub of an archive that is compressed, or is a tar or a zip. NULL for any other file.
const zl_unit *zl_phar_stub_unit(zl_context *cx, zl_string *path);

// save.c. What is signed is the first `length` bytes of a stream, then `more` (may be NULL).

// 0 for a type whose length varies or is unknown.
size_t zl_phar_signature_size(uint32_t type);
bool zl_phar_verify(zl_context *cx, zl_phar *archive, zl_stream *file, uint64_t length, const zl_buffer *more);
// Reads a tar's or zip's signature file, and verifies it.
bool zl_phar_verify_record(zl_context *cx, zl_phar *archive, const zl_string *record, zl_stream *file, uint64_t length,
                           const zl_buffer *more);
// Signs what has been written, and gives the contents of such a file.
ZL_MUST_USE zl_string *zl_phar_sign(zl_context *cx, zl_phar_writer *writer, const zl_buffer *more);

// Calls a PHP function, and takes the arguments over.
ZL_MUST_USE zl_value zl_phar_call(zl_context *cx, zl_string *name, uint32_t count, const zl_value *arguments);

// wrapper.c

extern const zl_stream_wrapper zl_phar_wrapper;
// The archive of the running script, or NULL.
zl_phar *zl_phar_running(zl_context *cx);
// See zl_stream_redirect.
ZL_MUST_USE zl_string *zl_phar_redirect(zl_context *cx, const char *path, bool is_searching);
