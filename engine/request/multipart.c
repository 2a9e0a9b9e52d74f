// multipart/form-data, read as it arrives; and the uploaded files that it leaves.
#include "request/input.h"

#include "request/boot.h"
#include "request/ini.h"
#include "request/path.h"
#include "vm/builtin.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

//@ ini file_uploads = "1" system
//@ ini upload_tmp_dir = null system
//@ ini upload_max_filesize = "2M" perdir
//@ ini max_file_uploads = "20" perdir
//@ ini max_multipart_body_parts = "-1" perdir

//@ constants
enum {
    UPLOAD_ERR_OK = 0,
    UPLOAD_ERR_INI_SIZE = 1,
    UPLOAD_ERR_FORM_SIZE = 2,
    UPLOAD_ERR_PARTIAL = 3,
    UPLOAD_ERR_NO_FILE = 4,
    UPLOAD_ERR_NO_TMP_DIR = 6,
    UPLOAD_ERR_CANT_WRITE = 7,
    UPLOAD_ERR_EXTENSION = 8,
};

enum { WINDOW_SIZE = 64 << 10, BOUNDARY_LIMIT = 5000, HEAD_LIMIT = 256 << 10 };

//@ fresh state
typedef struct uploaded_files {
    zl_array *paths; // As keys.
    zl_descriptor writing;
} uploaded_files;

typedef struct reader {
    zl_context *cx;
    const zl_form_limits *limits;
    zl_array *fields;
    zl_array *files;
    zl_string *delimiter; // A newline, two hyphens and the boundary.
    char *window;
    char *next;
    char *end;
    uint64_t total;
    int64_t form_size_limit; // MAX_FILE_SIZE
    int64_t field_count;
    int64_t file_count;
    int64_t anonymous_count;
    bool skips_files;
    bool too_long;
} reader;

// Any may be NULL.
typedef struct part_head {
    zl_string *disposition;
    zl_string *type;
    zl_string *name;
    zl_string *filename;
} part_head;

static bool fill(reader *in) {
    size_t kept = (size_t)(in->end - in->next);
    if (in->too_long || kept == WINDOW_SIZE) return false;
    in->next = memmove(in->window, in->next, kept);
    size_t length = zl_body_consume(in->cx, in->window + kept, WINDOW_SIZE - kept);
    in->total += length;
    in->too_long = in->limits->post_max_size > 0 && in->total > (uint64_t)in->limits->post_max_size;
    in->end = in->window + kept + length;
    return length > 0;
}

// Without its ending, and valid until the next read. One that fills the window comes in pieces. NULL at the end.
static const char *read_line(reader *in, size_t *length) {
    char *newline;
    size_t searched = 0;
    while (!(newline = memchr(in->next + searched, '\n', (size_t)(in->end - in->next) - searched))) {
        searched = (size_t)(in->end - in->next);
        if (fill(in)) continue;
        if (searched < WINDOW_SIZE) return NULL;
        *length = WINDOW_SIZE;
        in->next = in->end;
        return in->window;
    }
    const char *line = in->next;
    in->next = newline + 1;
    *length = (size_t)(newline - line) - (newline > line && newline[-1] == '\r');
    return line;
}

static bool find_part(reader *in) {
    size_t length;
    for (const char *line; (line = read_line(in, &length));) {
        if (length == in->delimiter->length - 1 && memcmp(line, in->delimiter->bytes + 1, length) == 0) return true;
    }
    return false;
}

// The next piece of a part's content; 0 after the last, when `complete` tells whether the delimiter came.
static size_t read_content(reader *in, const char **bytes, bool *complete) {
    size_t margin = in->delimiter->length;
    while (true) {
        size_t length = (size_t)(in->end - in->next);
        const char *found = memmem(in->next, length, in->delimiter->bytes, margin);
        if (found) {
            length = (size_t)(found - in->next) - (found > in->next && found[-1] == '\r');
        } else if (length > margin) {
            length -= margin; // The rest may be a carriage return and the start of the delimiter.
        } else if (fill(in)) {
            continue;
        }
        *complete = found;
        *bytes = in->next;
        in->next += length;
        return length;
    }
}

static const char *after_space(const char *text) {
    return text + strspn(text, " \t\n\v\f\r");
}

// Empties `line` into the head.
static void take_header(zl_context *cx, zl_buffer *line, part_head *head) {
    zl_string *text = zl_buffer_finish(cx, line);
    zl_string **field = NULL;
    if (strncasecmp(text->bytes, "Content-Disposition:", 20) == 0) field = &head->disposition;
    if (strncasecmp(text->bytes, "Content-Type:", 13) == 0) field = &head->type;
    if (field && !*field) *field = zl_string_from_c(cx, after_space(strchr(text->bytes, ':') + 1));
    zl_string_release(cx, text);
}

static void read_head(reader *in, part_head *head) {
    zl_buffer header = {0};
    size_t length;
    for (const char *line; (line = read_line(in, &length)) && length > 0;) {
        bool continues = *line == ' ' || *line == '\t' || !memchr(line, ':', length);
        if (!continues) take_header(in->cx, &header, head);
        if (header.length < HEAD_LIMIT) zl_buffer_add(in->cx, &header, line, length);
    }
    take_header(in->cx, &header, head);
}

// The first `stop` that no quotes hide, or the end.
static const char *find_unquoted(const char *text, char stop) {
    while (*text && *text != stop) {
        char quote = *text++;
        if (quote != '"' && quote != '\'') continue;
        while (*text && *text != quote)
            text += text[0] == '\\' && text[1] == quote ? 2 : 1;
        if (*text) text++;
    }
    return text;
}

static zl_string *read_parameter(zl_context *cx, const char *text, const char *end) {
    text = after_space(text);
    char quote = text < end && (*text == '"' || *text == '\'') ? *text++ : '\0';
    zl_buffer value = {0};
    for (; text < end && (quote ? *text != quote : after_space(text) == text); text++) {
        if (text[0] == '\\' && text + 1 < end && (text[1] == '\\' || text[1] == quote)) text++;
        zl_buffer_add_byte(cx, &value, *text);
    }
    return zl_buffer_finish(cx, &value);
}

static void parse_disposition(zl_context *cx, part_head *head) {
    for (const char *next = head->disposition->bytes, *end; *next; next = after_space(end + strspn(end, ";"))) {
        end = find_unquoted(next, ';');
        zl_string **field = NULL;
        if (strncasecmp(next, "name=", 5) == 0) field = &head->name;
        if (strncasecmp(next, "filename=", 9) == 0) field = &head->filename;
        if (!field) continue;
        zl_string_release(cx, *field);
        *field = read_parameter(cx, strchr(next, '=') + 1, end);
    }
}

static bool observe(reader *in, zl_upload_event event) {
    event.body_bytes = event.kind == ZL_UPLOAD_END ? in->total : in->total - (uint64_t)(in->end - in->next);
    return zl_observe_upload(in->cx, &event);
}

static void read_field(reader *in, zl_string *name) {
    zl_context *cx = in->cx;
    zl_buffer content = {0};
    const char *bytes;
    bool complete;
    for (size_t length; (length = read_content(in, &bytes, &complete)) > 0;)
        zl_buffer_add(cx, &content, bytes, length);
    zl_string *value = zl_buffer_finish(cx, &content);
    if (zl_string_is_folded(name, "MAX_FILE_SIZE")) in->form_size_limit = strtoll(value->bytes, NULL, 10);
    if (++in->field_count <= in->limits->max_input_vars) {
        observe(in, (zl_upload_event){.kind = ZL_UPLOAD_FIELD, .name = name, .value = value});
        zl_input_register(cx, in->fields, name->bytes, name->length, zl_retain(zl_string_value(value)), false);
    } else if (in->field_count - 1 == in->limits->max_input_vars) {
        zl_form_complain(cx, in->limits, ZL_TOO_MANY_VARIABLES, in->limits->max_input_vars);
    }
    zl_string_release(cx, value);
}

// The file is on the list before any byte is written, so that no failure can leave it behind.
static zl_string *create_upload(zl_context *cx, uploaded_files *uploads) {
    char path[PATH_MAX];
    const char *folder = zl_ini_text(cx, ZL_INI(upload_tmp_dir));
    int descriptor = zl_path_create_temporary(cx, folder, "php", path);
    if (descriptor < 0 && *folder) {
        descriptor = zl_path_create_temporary(cx, NULL, "php", path);
        if (descriptor >= 0) zl_complain(cx, ZL_E_NOTICE, "file created in the system's temporary directory");
    }
    if (descriptor < 0) return NULL;
    zl_descriptor_own(cx, &uploads->writing, descriptor);
    zl_string *name = zl_string_from_c(cx, path);
    if (!uploads->paths) uploads->paths = zl_array_new_map(cx, 4);
    zl_array_set(cx, uploads->paths, name, zl_null());
    return name;
}

static int copy_upload(reader *in, int descriptor, uint64_t *size) {
    int64_t limit = in->limits->upload_max_filesize;
    const char *bytes;
    bool complete;
    for (size_t length; (length = read_content(in, &bytes, &complete)) > 0;) {
        *size += length;
        if (!observe(in, (zl_upload_event){.kind = ZL_UPLOAD_FILE_DATA, .file_bytes = *size}))
            return UPLOAD_ERR_EXTENSION;
        if (limit > 0 && *size > (uint64_t)limit) return UPLOAD_ERR_INI_SIZE;
        if (in->form_size_limit != 0 && (int64_t)*size > in->form_size_limit) return UPLOAD_ERR_FORM_SIZE;
        if (write(descriptor, bytes, length) != (ssize_t)length) return UPLOAD_ERR_CANT_WRITE;
    }
    return complete ? UPLOAD_ERR_OK : UPLOAD_ERR_PARTIAL;
}

// The attribute goes between the name and its brackets: "f[size][0]" for "f[0]".
static void register_attribute(reader *in, const zl_string *name, const char *attribute, zl_value value) {
    int base = (int)strcspn(name->bytes, "[");
    zl_string *full = zl_string_format(in->cx, "%.*s[%s]%s", base, name->bytes, attribute, name->bytes + base);
    zl_input_register(in->cx, in->files, full->bytes, full->length, value, false);
    zl_string_release(in->cx, full);
}

static void register_file(reader *in, const part_head *head, zl_string *path, int error, uint64_t size) {
    zl_context *cx = in->cx;
    const char *base = head->filename->bytes + head->filename->length;
    while (base > head->filename->bytes && base[-1] != '/' && base[-1] != '\\')
        base--;
    const char *type = head->type && !error ? head->type->bytes : "";
    register_attribute(in, head->name, "name", zl_string_value(zl_string_from_c(cx, base)));
    register_attribute(in, head->name, "full_path", zl_retain(zl_string_value(head->filename)));
    register_attribute(in, head->name, "type", zl_string_value(zl_string_new(cx, type, strcspn(type, ";"))));
    register_attribute(in, head->name, "tmp_name", zl_retain(zl_string_value(error ? zl_empty_string() : path)));
    register_attribute(in, head->name, "error", zl_int(error));
    register_attribute(in, head->name, "size", zl_int(error ? 0 : (int64_t)size));
}

// Stray brackets could move an attribute into another file's entry.
static bool has_plain_brackets(const char *name) {
    bool open = false;
    for (; *name; name++) {
        if (*name == '[' ? open : *name == ']' && (!open || (name[1] && name[1] != '['))) return false;
        if (*name == '[' || *name == ']') open = !open;
    }
    return !open;
}

static bool accepts_file(reader *in, const part_head *head) {
    if (!in->skips_files && in->file_count >= in->limits->max_file_uploads) {
        zl_form_complain(in->cx, in->limits, "Maximum number of allowable file uploads has been exceeded");
        in->skips_files = true;
    }
    if (!has_plain_brackets(head->name->bytes)) in->skips_files = true;
    return !in->skips_files &&
           observe(in, (zl_upload_event){.kind = ZL_UPLOAD_FILE_START, .name = head->name, .value = head->filename});
}

static void read_file(reader *in, part_head *head) {
    zl_context *cx = in->cx;
    if (!head->name) head->name = zl_string_from_int(cx, in->anonymous_count++);
    if (!accepts_file(in, head)) return;
    uploaded_files *uploads = ZL_STATE(cx, uploaded_files);
    zl_string *path = NULL;
    uint64_t size = 0;
    int error = UPLOAD_ERR_NO_FILE;
    if (head->filename->length > 0) {
        in->file_count++;
        path = create_upload(cx, uploads);
        if (!path) zl_warn(cx, "File upload error - unable to create a temporary file");
        error = path ? copy_upload(in, uploads->writing.number, &size) : UPLOAD_ERR_NO_TMP_DIR;
    }
    if (path) zl_descriptor_close(&uploads->writing);
    zl_upload_event end = {.kind = ZL_UPLOAD_FILE_END, .value = error ? NULL : path, .error = error};
    if (!observe(in, end)) error = UPLOAD_ERR_EXTENSION;
    if (path && error) {
        unlink(path->bytes);
        zl_forget_uploaded_file(cx, path);
    }
    register_file(in, head, path, error, size);
    zl_string_release(cx, path);
}

// False if the rest of the body is to be ignored.
static bool read_part(reader *in, part_head *head, int64_t *count) {
    read_head(in, head);
    if (!head->disposition) return true;
    int64_t limit = in->limits->max_multipart_body_parts;
    if (limit < 0 && __builtin_add_overflow(in->limits->max_input_vars, in->limits->max_file_uploads, &limit))
        limit = INT64_MAX;
    if (++*count > limit) {
        zl_form_complain(in->cx, in->limits,
                         "Multipart body parts limit exceeded %" PRId64
                         ". To increase the limit change max_multipart_body_parts in php.ini.",
                         limit);
        return false;
    }
    parse_disposition(in->cx, head);
    if (head->filename) {
        read_file(in, head);
    } else if (head->name) {
        read_field(in, head->name);
    } else {
        zl_form_complain(in->cx, in->limits, "File Upload Mime headers garbled");
        return false;
    }
    return !in->cx->exception;
}

static zl_string *find_delimiter(zl_context *cx, const zl_form_limits *limits) {
    const char *boundary = strcasestr(cx->request->options.content_type, "boundary");
    if (boundary) boundary = strchr(boundary, '=');
    const char *problem = "Missing boundary";
    if (boundary) {
        boundary++;
        bool quoted = *boundary == '"';
        size_t length = strcspn(boundary += quoted, quoted ? "\"" : ",;");
        problem = quoted && !boundary[length] ? "Invalid boundary"
                  : length > BOUNDARY_LIMIT   ? "Boundary too large"
                                              : NULL;
        if (!problem) return zl_string_format(cx, "\n--%.*s", (int)length, boundary);
    }
    zl_form_complain(cx, limits, "%s in multipart/form-data POST data", problem);
    return NULL;
}

static void empty_out(zl_context *cx, zl_array *array) {
    while (array->count > 0)
        zl_release(cx, zl_array_pop(cx, array));
}

void zl_input_read_multipart(zl_context *cx, const zl_form_limits *limits, zl_array *fields, zl_array *files) {
    reader in = {.cx = cx, .limits = limits, .fields = fields, .files = files, .delimiter = find_delimiter(cx, limits)};
    if (!in.delimiter) return;
    in.skips_files = !zl_ini_bool(cx, ZL_INI(file_uploads));
    in.window = in.next = in.end = zl_alloc(cx, WINDOW_SIZE);
    int64_t count = 0;
    for (bool going = true; going && find_part(&in);) {
        part_head head = {0};
        going = read_part(&in, &head, &count);
        zl_string_release(cx, head.disposition);
        zl_string_release(cx, head.type);
        zl_string_release(cx, head.name);
        zl_string_release(cx, head.filename);
    }
    observe(&in, (zl_upload_event){.kind = ZL_UPLOAD_END});
    zl_free(cx, in.window);
    zl_string_release(cx, in.delimiter);
    if (!in.too_long) return;
    empty_out(cx, fields);
    empty_out(cx, files);
    zl_form_refuse_length(cx, limits);
}

bool zl_is_uploaded_file(zl_context *cx, zl_string *path) {
    zl_note_client_use(cx, "the uploaded files");
    const uploaded_files *uploads = ZL_STATE_IF_USED(cx, uploaded_files);
    return uploads && uploads->paths && zl_array_find(uploads->paths, path);
}

void zl_forget_uploaded_file(zl_context *cx, zl_string *path) {
    if (zl_is_uploaded_file(cx, path)) zl_array_remove(cx, ZL_STATE(cx, uploaded_files)->paths, zl_string_value(path));
}

void zl_remove_uploaded_files(zl_context *cx) {
    const uploaded_files *uploads = ZL_STATE_IF_USED(cx, uploaded_files);
    if (!uploads || !uploads->paths) return;
    ZL_ARRAY_EACH (uploads->paths, position) {
        unlink(zl_array_key_at(uploads->paths, position).string->bytes);
    }
}
