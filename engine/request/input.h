// What the client sent, as variables: query strings, cookies, forms, uploads and the superglobals.
#pragma once
#include "compile/compile.h"
#include "request/request.h"

// Takes `value` over and stores it under a form field's name, such as "a[b][]". `variables` is unshared.
// With `keep_first`, as for cookies, a plain name that is there already keeps its value.
void zl_input_register(zl_context *cx, zl_array *variables, const char *name, size_t length, zl_value value,
                       bool keep_first);
// parse_str(): splits at arg_separator.input, within max_input_vars.
ZL_MUST_USE zl_array *zl_input_parse_query(zl_context *cx, const char *text, size_t length);

typedef struct zl_form_limits {
    int64_t post_max_size;
    int64_t upload_max_filesize;
    int64_t max_file_uploads;
    int64_t max_input_vars;
    int64_t max_multipart_body_parts;
    bool throws; // RequestParseBodyException, not a warning.
} zl_form_limits;

zl_form_limits zl_form_limits_of_settings(zl_context *cx);
// Reads the body into two unshared arrays. False if its type is not a form's.
bool zl_input_read_form(zl_context *cx, const zl_form_limits *limits, zl_array *fields, zl_array *files);
void zl_input_read_multipart(zl_context *cx, const zl_form_limits *limits, zl_array *fields, zl_array *files);
#define ZL_TOO_MANY_VARIABLES                                                                                          \
    "Input variables exceeded %" PRId64 ". To increase the limit change max_input_vars in php.ini."

void zl_form_complain(zl_context *cx, const zl_form_limits *limits, const char *format, ...) ZL_PRINTF(3);
// For a body that turns out longer than post_max_size.
void zl_form_refuse_length(zl_context *cx, const zl_form_limits *limits);
// Stores the whole body. False if it is longer than a `limit` that is not 0; what was stored is then dropped.
bool zl_body_load(zl_context *cx, uint64_t limit);
ZL_MUST_USE zl_string *zl_body_text(zl_context *cx);
// Takes the next bytes from the host, which php://input then never sees.
size_t zl_body_consume(zl_context *cx, char *bytes, size_t size);

// Builds $_GET, $_POST, $_COOKIE and $_FILES.
void zl_input_startup(zl_context *cx);
// A superglobal as the client sent it, whatever the script has done since. Borrowed.
zl_array *zl_input_original(zl_context *cx, zl_superglobal which);
// An element of $_SERVER as the script has left it, or NULL.
const zl_value *zl_server_variable(zl_context *cx, zl_string *name);
// Gives $_SERVER and $_ENV the request's variables again, under any that the script has set.
void zl_input_complete_variables(zl_context *cx);
void zl_remove_uploaded_files(zl_context *cx);

typedef struct zl_upload_event {
    enum {
        ZL_UPLOAD_FIELD,
        ZL_UPLOAD_FILE_START,
        ZL_UPLOAD_FILE_DATA,
        ZL_UPLOAD_FILE_END,
        ZL_UPLOAD_END,
    } kind;
    zl_string *name;  // Of the field.
    zl_string *value; // A field's value, a starting file's name, or an ended one's temporary path (NULL if it failed).
    uint64_t body_bytes;
    uint64_t file_bytes;
    int error;
} zl_upload_event;

// Provided by later layers.

// The input as the filter.default setting would have scripts see it.
ZL_MUST_USE zl_array *zl_apply_default_filter(zl_context *cx, zl_array *input);
// For mbstring.encoding_translation. Takes `input` over, which may be NULL; `source` is 0, 1 or 2 for GET, POST,
// cookies.
ZL_MUST_USE zl_array *zl_translate_input(zl_context *cx, zl_array *input, size_t source);
// For session.upload_progress. False cancels the file.
bool zl_observe_upload(zl_context *cx, const zl_upload_event *event);
ZL_MUST_USE zl_string *zl_url_decode(zl_context *cx, const char *bytes, size_t length, bool raw);
ZL_MUST_USE zl_string *zl_base64_decode(zl_context *cx, const char *bytes, size_t length, bool strict);
