// curl_setopt(). The library tells the type of most options.
#include "ext/curl/handle.h"

#include <strings.h>

#define NAMED(option) {option, #option}

static bool check(zl_curl *handle, CURLcode code) {
    handle->error = code;
    return code == CURLE_OK;
}

// Takes `value` over; undefined forgets the option.
static void keep(zl_context *cx, zl_curl *handle, int64_t option, zl_value value) {
    zl_value old = zl_curl_kept(handle, option);
    if (handle->uses && zl_is(old, ZL_STRING)) {
        if (!handle->retired) handle->retired = zl_array_new(cx, 1);
        zl_array_push(cx, handle->retired, zl_retain(old));
    }
    zl_array *kept = zl_array_separate(cx, &handle->kept);
    if (zl_is_defined(value)) zl_array_set_int(cx, kept, option, value);
    if (!zl_is_defined(value)) zl_array_remove(cx, kept, zl_int(option));
}

static bool refuse_file_protocol(zl_context *cx) {
    zl_warn(cx, "CURLPROTO_FILE cannot be activated when an open_basedir is set");
    return false;
}

static bool set_number(zl_context *cx, zl_curl *handle, CURLoption option, int64_t number) {
    if ((option == CURLOPT_PROTOCOLS || option == CURLOPT_REDIR_PROTOCOLS) && number & CURLPROTO_FILE &&
        zl_has_open_basedir(cx)) {
        return refuse_file_protocol(cx);
    }
    if (option == CURLOPT_SSL_VERIFYHOST && number == 1) {
        zl_complain(cx, ZL_E_NOTICE,
                    "CURLOPT_SSL_VERIFYHOST no longer accepts the value 1, value 2 will be used instead");
        number = 2;
    }
    return check(handle, curl_easy_setopt(handle->easy, option, (long)number));
}

static bool names_a_file(CURLoption option, const char *text) {
    static const CURLoption paths[] = {
        CURLOPT_CAINFO,
        CURLOPT_CAPATH,
        CURLOPT_COOKIEFILE,
        CURLOPT_COOKIEJAR,
        CURLOPT_CRLFILE,
        CURLOPT_ISSUERCERT,
        CURLOPT_NETRC_FILE,
        CURLOPT_SSLCERT,
        CURLOPT_SSLKEY,
        CURLOPT_PINNEDPUBLICKEY,
        CURLOPT_SSH_KNOWNHOSTS,
        CURLOPT_SSH_PRIVATE_KEYFILE,
        CURLOPT_SSH_PUBLIC_KEYFILE,
        CURLOPT_UNIX_SOCKET_PATH,
        CURLOPT_ALTSVC,
        CURLOPT_HSTS,
        CURLOPT_PROXY_CAINFO,
        CURLOPT_PROXY_CAPATH,
        CURLOPT_PROXY_CRLFILE,
        CURLOPT_PROXY_ISSUERCERT,
        CURLOPT_PROXY_SSLCERT,
        CURLOPT_PROXY_SSLKEY,
        CURLOPT_PROXY_PINNEDPUBLICKEY,
    };
    if (!*text || strcmp(text, "-") == 0 || strncmp(text, "sha256//", 8) == 0 || strncmp(text, "pkcs11:", 7) == 0)
        return false;
    for (size_t i = 0; i < ZL_COUNT_OF(paths); i++) {
        if (paths[i] == option) return true;
    }
    return false;
}

static bool set_text(zl_context *cx, zl_curl *handle, CURLoption option, const zl_string *value) {
    char buffer[PATH_MAX];
    const char *text = value->bytes;
    if (zl_string_has_nul(value))
        zl_throw_in_builtin(cx, ZL_VALUE_ERROR, "cURL option must not contain any null bytes");
    if (cx->exception || (names_a_file(option, text) && !(text = zl_path_resolve(cx, text, buffer)))) return false;
    bool lists_protocols = option == CURLOPT_PROTOCOLS_STR || option == CURLOPT_REDIR_PROTOCOLS_STR;
    if (lists_protocols && zl_has_open_basedir(cx) && (strcasestr(text, "file") || strcasestr(text, "all")))
        return refuse_file_protocol(cx);
    return check(handle, curl_easy_setopt(handle->easy, option, text));
}

static bool set_bytes(zl_context *cx, zl_curl *handle, const struct curl_easyoption *option, zl_value value) {
    // For these, null is an empty text.
    bool has_default = option->id != CURLOPT_URL && option->id != CURLOPT_PROTOCOLS_STR &&
                       option->id != CURLOPT_PROXY && option->id != CURLOPT_COOKIEFILE;
    if (zl_is(value, ZL_NULL) && has_default) return check(handle, curl_easy_setopt(handle->easy, option->id, NULL));
    zl_string *text = zl_to_string(cx, value);
    struct curl_blob blob = {text->bytes, text->length, CURL_BLOB_COPY};
    bool is_set = option->type == CURLOT_BLOB ? check(handle, curl_easy_setopt(handle->easy, option->id, &blob))
                                              : set_text(cx, handle, option->id, text);
    zl_string_release(cx, text);
    return is_set;
}

// The nodes and their texts lie in one string, which copies of the handle can share.
static zl_string *make_list(zl_context *cx, const zl_array *items) {
    size_t size = items->count * sizeof(struct curl_slist);
    zl_buffer block = {0};
    zl_buffer_reserve(cx, &block, size);
    block.length = size;
    ZL_ARRAY_EACH (items, position) {
        zl_string *text = zl_to_string(cx, items->values[position]);
        zl_buffer_add(cx, &block, text->bytes, strlen(text->bytes) + 1);
        zl_string_release(cx, text);
    }
    zl_string *list = zl_buffer_finish(cx, &block);
    struct curl_slist *nodes = (struct curl_slist *)list->bytes;
    char *text = list->bytes + size;
    for (uint32_t i = 0; i < items->count; i++, text += strlen(text) + 1) {
        nodes[i] = (struct curl_slist){text, i + 1 < items->count ? &nodes[i + 1] : NULL};
    }
    return list;
}

static bool set_list(zl_context *cx, zl_curl *handle, const struct curl_easyoption *option, zl_value value) {
    if (!zl_is(value, ZL_ARRAY)) {
        zl_throw_in_builtin(cx, ZL_TYPE_ERROR, "The CURLOPT_%s option must have an array value", option->name);
        return false;
    }
    zl_string *list = make_list(cx, value.array);
    bool is_set = check(handle, curl_easy_setopt(handle->easy, option->id, list->length ? list->bytes : NULL));
    keep(cx, handle, option->id, zl_string_value(list));
    return is_set;
}

static zl_string *text_property(zl_context *cx, zl_object *object, zl_string *name) {
    zl_value value = cx->exception ? zl_undefined() : zl_read_property(cx, object, name, object->class, ZL_ACCESS_READ);
    zl_string *text = zl_is_defined(value) ? zl_to_string(cx, value) : zl_empty_string();
    zl_release(cx, value);
    return text;
}

typedef struct form_part {
    zl_string *name;
    zl_string *data; // Or:
    zl_string *path;
    zl_string *file_name;
    zl_string *type;
} form_part;

// A plain file is left for the library to read; anything else is read now.
static void find_upload(zl_context *cx, form_part *part, zl_string *name) {
    char buffer[PATH_MAX];
    zl_stream_target target;
    if (zl_string_has_nul(name)) zl_throw(cx, ZL_VALUE_ERROR, "A CURLFile's name must not contain any null bytes");
    if (cx->exception || !zl_stream_locate(cx, name->bytes, ZL_OPEN_REPORT, &target)) return;
    const char *path = target.wrapper == &zl_file_wrapper ? zl_path_resolve(cx, target.path, buffer) : NULL;
    if (path) part->path = zl_string_from_c(cx, path);
    if (target.wrapper != &zl_file_wrapper) part->data = zl_stream_read_file(cx, name, ZL_OPEN_REPORT);
}

static void describe_part(zl_context *cx, form_part *part, zl_value value) {
    bool is_file = zl_instance_of(value, ZL_CLASS(cx, CURLFile));
    if (!is_file && !zl_instance_of(value, ZL_CLASS(cx, CURLStringFile))) {
        part->data = zl_to_string(cx, value);
        return;
    }
    part->file_name = text_property(cx, value.object, ZL_STR("postname"));
    part->type = text_property(cx, value.object, ZL_STR("mime"));
    if (!is_file) {
        part->data = text_property(cx, value.object, ZL_STR("data"));
        return;
    }
    zl_string *name = text_property(cx, value.object, ZL_STR("name"));
    find_upload(cx, part, name);
    if (!part->file_name->length) {
        zl_string_release(cx, part->file_name);
        part->file_name = zl_string_retain(name);
    }
    zl_string_release(cx, name);
}

static bool add_part(zl_context *cx, zl_buffer *parts, zl_value name, zl_value value) {
    form_part part = {zl_to_string(cx, name)};
    zl_retain(value);
    describe_part(cx, &part, value);
    zl_release(cx, value);
    zl_buffer_add(cx, parts, (const char *)&part, sizeof part);
    return (part.data || part.path) && !cx->exception;
}

// All PHP code runs here, before the library has allocated anything.
static bool gather_parts(zl_context *cx, zl_buffer *parts, const zl_array *fields) {
    bool is_complete = true;
    ZL_ARRAY_EACH (fields, position) {
        zl_value value = zl_deref(fields->values[position]);
        zl_array *values = zl_is(value, ZL_ARRAY) ? zl_retain(value).array : zl_array_from_values(cx, &value, 1);
        ZL_ARRAY_EACH (values, inner) {
            is_complete =
                is_complete && add_part(cx, parts, zl_array_key_at(fields, position), zl_deref(values->values[inner]));
        }
        zl_array_release(cx, values);
    }
    return is_complete;
}

static void write_part(curl_mime *form, const form_part *part) {
    curl_mimepart *added = curl_mime_addpart(form);
    curl_mime_name(added, part->name->bytes);
    if (part->path) curl_mime_filedata(added, part->path->bytes);
    if (part->data) curl_mime_data(added, part->data->bytes, part->data->length);
    if (part->file_name) curl_mime_filename(added, part->file_name->bytes);
    if (part->type) curl_mime_type(added, part->type->length ? part->type->bytes : "application/octet-stream");
}

static bool set_form(zl_context *cx, zl_curl *handle, const zl_array *fields) {
    zl_buffer parts = {0};
    curl_mime *form = gather_parts(cx, &parts, fields) && !handle->depth ? curl_mime_init(handle->easy) : NULL;
    for (size_t offset = 0; offset < parts.length; offset += sizeof(form_part)) {
        const form_part *part = (const form_part *)(parts.bytes + offset);
        if (form) write_part(form, part);
        zl_string *const texts[] = {part->name, part->data, part->path, part->file_name, part->type};
        for (size_t i = 0; i < ZL_COUNT_OF(texts); i++)
            zl_string_release(cx, texts[i]);
    }
    zl_buffer_free(cx, &parts);
    if (!form) return false;
    bool is_set = check(handle, curl_easy_setopt(handle->easy, CURLOPT_MIMEPOST, form));
    curl_mime_free(handle->form);
    handle->form = form;
    return is_set;
}

static bool set_body(zl_context *cx, zl_curl *handle, zl_value value) {
    bool is_form = zl_is(value, ZL_ARRAY);
    if (is_form && value.array->count) return set_form(cx, handle, value.array);
    zl_string *body = is_form ? zl_empty_string() : zl_to_string(cx, value);
    curl_easy_setopt(handle->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->length);
    bool is_set = check(handle, curl_easy_setopt(handle->easy, CURLOPT_POSTFIELDS, body->bytes));
    keep(cx, handle, CURLOPT_POSTFIELDS, zl_string_value(body));
    return is_set;
}

static bool set_stream(zl_context *cx, zl_curl *handle, int64_t option, zl_value value) {
    const zl_stream *stream = zl_stream_from_value(value);
    if (!stream && !zl_is(value, ZL_NULL)) {
        zl_throw_in_builtin(cx, ZL_TYPE_ERROR, "supplied %s is not a valid File-Handle resource",
                            zl_is(value, ZL_RESOURCE) ? "resource" : "argument");
    } else if (stream && option != CURLOPT_INFILE && stream->mode[0] == 'r' && !strchr(stream->mode, '+')) {
        zl_throw_in_builtin(cx, ZL_VALUE_ERROR, "The provided file handle must be writable");
    }
    if (cx->exception) return false;
    if (option == CURLOPT_FILE) handle->body_sink = stream ? ZL_CURL_TO_STREAM : ZL_CURL_TO_DEFAULT;
    if (option == CURLOPT_WRITEHEADER) handle->header_sink = stream ? ZL_CURL_TO_STREAM : ZL_CURL_TO_DEFAULT;
    keep(cx, handle, option, stream ? zl_retain(value) : zl_undefined());
    zl_curl_install_callbacks(handle);
    return true;
}

void zl_curl_forget_closed_streams(zl_context *cx, zl_curl *handle) {
    static const struct {
        CURLoption option;
        const char *name;
    } streams[] = {NAMED(CURLOPT_STDERR), NAMED(CURLOPT_INFILE), NAMED(CURLOPT_WRITEHEADER), NAMED(CURLOPT_FILE)};
    for (size_t i = 0; i < ZL_COUNT_OF(streams) && !cx->exception; i++) {
        CURLoption option = streams[i].option;
        zl_value stream = zl_curl_kept(handle, option);
        if (!zl_is_defined(stream) || zl_stream_from_value(stream)) continue;
        zl_curl_sink *sink = option == CURLOPT_FILE ? &handle->body_sink : &handle->header_sink;
        bool is_sink = option == CURLOPT_FILE || option == CURLOPT_WRITEHEADER;
        if (is_sink && *sink == ZL_CURL_TO_STREAM) *sink = ZL_CURL_TO_DEFAULT;
        keep(cx, handle, option, zl_undefined());
        zl_curl_install_callbacks(handle);
        zl_warn(cx, "%s resource has gone away, resetting to %s", streams[i].name,
                option == CURLOPT_STDERR ? "stderr" : "default");
    }
}

bool zl_curl_set_callable(zl_context *cx, zl_callable *place, zl_value value, const char *option, bool in_array) {
    zl_callable resolved = {0};
    zl_string *fault = NULL;
    if (!zl_is(value, ZL_NULL) && !zl_resolve_callable(cx, value, &resolved, &fault)) {
        if (fault)
            zl_throw_argument(cx, ZL_TYPE_ERROR, in_array ? 2 : 3, "must be a valid callback for option %s, %s", option,
                              fault->bytes);
        zl_string_release(cx, fault);
        return false;
    }
    zl_callable old = *place;
    *place = zl_callable_retain(&resolved);
    zl_callable_finish(cx, &resolved);
    zl_callable_release(cx, &old);
    return true;
}

static const struct {
    CURLoption option;
    const char *name;
} callback_options[ZL_CURL_CALLBACK_COUNT] = {
    [ZL_CURL_WRITE] = NAMED(CURLOPT_WRITEFUNCTION),
    [ZL_CURL_HEADER] = NAMED(CURLOPT_HEADERFUNCTION),
    [ZL_CURL_READ] = NAMED(CURLOPT_READFUNCTION),
    [ZL_CURL_PROGRESS] = NAMED(CURLOPT_PROGRESSFUNCTION),
    [ZL_CURL_TRANSFER] = NAMED(CURLOPT_XFERINFOFUNCTION),
    [ZL_CURL_DEBUG] = NAMED(CURLOPT_DEBUGFUNCTION),
    [ZL_CURL_MATCH] = NAMED(CURLOPT_FNMATCH_FUNCTION),
    [ZL_CURL_BEFORE_REQUEST] = NAMED(CURLOPT_PREREQFUNCTION),
    [ZL_CURL_HOST_KEY] = NAMED(CURLOPT_SSH_HOSTKEYFUNCTION),
};

static bool set_callback(zl_context *cx, zl_curl *handle, zl_curl_callback kind, zl_value value, bool in_array) {
    if (!zl_curl_set_callable(cx, &handle->callbacks[kind], value, callback_options[kind].name, in_array)) return false;
    zl_curl_sink sink = handle->callbacks[kind].function ? ZL_CURL_TO_CALLBACK : ZL_CURL_TO_DEFAULT;
    if (kind == ZL_CURL_WRITE) handle->body_sink = sink;
    if (kind == ZL_CURL_HEADER) handle->header_sink = sink;
    zl_curl_install_callbacks(handle);
    return true;
}

static bool set_share(zl_context *cx, zl_curl *handle, zl_value value) {
    CURLSH *share = zl_curl_share_of(cx, value);
    if (!share) return true;
    if (handle->uses || !check(handle, curl_easy_setopt(handle->easy, CURLOPT_SHARE, share))) return false;
    zl_curl_renew_cleanup(cx, handle);
    keep(cx, handle, CURLOPT_SHARE, zl_retain(value));
    return true;
}

static bool set_by_type(zl_context *cx, zl_curl *handle, int64_t id, zl_value value, bool in_array) {
    // A size apart from the body would let the library read past it.
    bool is_hidden = id == CURLOPT_POSTFIELDSIZE || id == CURLOPT_POSTFIELDSIZE_LARGE || id != (int)id;
    const struct curl_easyoption *option = is_hidden ? NULL : curl_easy_option_by_id((CURLoption)id);
    switch (option ? option->type : CURLOT_OBJECT) {
    case CURLOT_LONG:
    case CURLOT_VALUES:
    case CURLOT_OFF_T: return set_number(cx, handle, option->id, zl_to_int(cx, value));
    case CURLOT_STRING:
    case CURLOT_BLOB: return set_bytes(cx, handle, option, value);
    case CURLOT_SLIST: return set_list(cx, handle, option, value);
    default:
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                          in_array ? "must contain only valid cURL options" : "is not a valid cURL option");
        return false;
    }
}

bool zl_curl_set_option(zl_context *cx, zl_curl *handle, int64_t option, zl_value value, bool in_array) {
    for (zl_curl_callback kind = 0; kind < ZL_CURL_CALLBACK_COUNT; kind++) {
        if (callback_options[kind].option == option) return set_callback(cx, handle, kind, value, in_array);
    }
    switch (option) {
    case CURLOPT_FILE:
    case CURLOPT_INFILE:
    case CURLOPT_WRITEHEADER:
    case CURLOPT_STDERR: return set_stream(cx, handle, option, value);
    case CURLOPT_POSTFIELDS: return set_body(cx, handle, value);
    case CURLOPT_SHARE: return set_share(cx, handle, value);
    case CURLOPT_PRIVATE: keep(cx, handle, option, zl_retain(value)); return true;
    case CURLOPT_RETURNTRANSFER:
        handle->body_sink = zl_to_bool(cx, value) ? ZL_CURL_TO_STRING : ZL_CURL_TO_DEFAULT;
        return true;
    case CURLOPT_SAFE_UPLOAD:
        if (!zl_to_bool(cx, value))
            zl_throw_in_builtin(cx, ZL_VALUE_ERROR, "Disabling safe uploads is no longer supported");
        return true;
    case CURLINFO_HEADER_OUT:
        if (handle->callbacks[ZL_CURL_DEBUG].function) {
            zl_throw(cx, ZL_VALUE_ERROR,
                     "CURLINFO_HEADER_OUT option must not be set when the CURLOPT_DEBUGFUNCTION option is set");
            return false;
        }
        handle->records_request = zl_to_bool(cx, value);
        zl_curl_install_callbacks(handle);
        return set_number(cx, handle, CURLOPT_VERBOSE, handle->records_request);
    case CURLOPT_NOSIGNAL: // Signals belong to the process.
    case CURLOPT_BINARYTRANSFER: return true;
    default: return set_by_type(cx, handle, option, value, in_array);
    }
}

//@ function curl_setopt(CurlHandle $handle, int $option, mixed $value): bool
static bool fn_curl_setopt(zl_context *cx, zl_object *handle, int64_t option, zl_value value) {
    return zl_curl_set_option(cx, zl_curl_of(handle), option, value, false);
}

//@ function curl_setopt_array(CurlHandle $handle, array $options): bool
static bool fn_curl_setopt_array(zl_context *cx, zl_object *handle, zl_array *options) {
    ZL_ARRAY_EACH (options, position) {
        zl_value option = zl_array_key_at(options, position);
        if (option.tag != ZL_INT) {
            zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "contains an invalid cURL option");
            return false;
        }
        zl_value value = zl_retain(zl_deref(options->values[position]));
        bool is_set = zl_curl_set_option(cx, zl_curl_of(handle), option.integer, value, true);
        zl_release(cx, value);
        if (!is_set || cx->exception) return false;
    }
    return true;
}

//@ #[NotSerializable] class CURLFile
//@ public string CURLFile::$name = ""
//@ public string CURLFile::$mime = ""
//@ public string CURLFile::$postname = ""

static void set_property(zl_context *cx, zl_object *self, zl_string *name, zl_string *text) {
    if (text) zl_write_property(cx, self, name, self->class, zl_string_value(text));
}

//@ function CURLFile::__construct(path $filename, ?string $mime_type = null, ?string $posted_filename = null)
static void construct_file(zl_context *cx, zl_object *self, zl_string *name, zl_string *type, zl_string *posted_name) {
    set_property(cx, self, ZL_STR("name"), name);
    set_property(cx, self, ZL_STR("mime"), type);
    set_property(cx, self, ZL_STR("postname"), posted_name);
}

//@ function curl_file_create(path $filename, ?string $mime_type = null, ?string $posted_filename = null): CURLFile
static zl_object *fn_curl_file_create(zl_context *cx, zl_string *name, zl_string *type, zl_string *posted_name) {
    zl_object *file = zl_object_new(cx, ZL_CLASS(cx, CURLFile));
    construct_file(cx, file, name, type, posted_name);
    return file;
}

//@ function CURLFile::getFilename(): ~string
static zl_string *get_filename(zl_context *cx, zl_object *self) {
    return text_property(cx, self, ZL_STR("name"));
}

//@ function CURLFile::getMimeType(): ~string
static zl_string *get_mime_type(zl_context *cx, zl_object *self) {
    return text_property(cx, self, ZL_STR("mime"));
}

//@ function CURLFile::getPostFilename(): ~string
static zl_string *get_post_filename(zl_context *cx, zl_object *self) {
    return text_property(cx, self, ZL_STR("postname"));
}

//@ function CURLFile::setMimeType(string $mime_type): ~void
static void set_mime_type(zl_context *cx, zl_object *self, zl_string *type) {
    set_property(cx, self, ZL_STR("mime"), type);
}

//@ function CURLFile::setPostFilename(string $posted_filename): ~void
static void set_post_filename(zl_context *cx, zl_object *self, zl_string *name) {
    set_property(cx, self, ZL_STR("postname"), name);
}

//@ class CURLStringFile
//@ public string CURLStringFile::$data
//@ public string CURLStringFile::$postname
//@ public string CURLStringFile::$mime

//@ function CURLStringFile::__construct(string $data, string $postname, string $mime = "application/octet-stream")
static void construct_string_file(zl_context *cx, zl_object *self, zl_string *data, zl_string *name, zl_string *type) {
    set_property(cx, self, ZL_STR("data"), data);
    construct_file(cx, self, NULL, type, name);
}
