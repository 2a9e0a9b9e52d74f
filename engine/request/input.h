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
void zl_form_complain(zl_context *cx, const zl_form_limits *limits, const char *format, ...) ZL_PRINTF(3);
// Takes the next bytes from the host, which php://input then never sees.
size_t zl_body_consume(zl_context *cx, char *bytes, size_t size);

// Builds $_GET, $_POST, $_COOKIE and $_FILES.
void zl_input_startup(zl_context *cx);
// A superglobal as the client sent it, whatever the script has done since. Borrowed.
zl_array *zl_input_original(zl_context *cx, zl_superglobal which);
void zl_remove_uploaded_files(zl_context *cx);
