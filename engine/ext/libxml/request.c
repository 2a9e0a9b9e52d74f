// A request's use of libxml2: its errors, its files and its external entities.
#include "ext/libxml/libxml.h"

#include "request/path.h"

#include <libxml/parserInternals.h>
#include <libxml/uri.h>
#include <libxml/xmlsave.h>
#include <libxml/xmlschemas.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

//@ const int LIBXML_VERSION
//@ const string LIBXML_DOTTED_VERSION
//@ const string LIBXML_LOADED_VERSION = LIBXML_VERSION_STRING
//@ const int LIBXML_RECOVER = XML_PARSE_RECOVER
//@ const int LIBXML_NOENT = XML_PARSE_NOENT
//@ const int LIBXML_DTDLOAD = XML_PARSE_DTDLOAD
//@ const int LIBXML_DTDATTR = XML_PARSE_DTDATTR
//@ const int LIBXML_DTDVALID = XML_PARSE_DTDVALID
//@ const int LIBXML_NOERROR = XML_PARSE_NOERROR
//@ const int LIBXML_NOWARNING = XML_PARSE_NOWARNING
//@ const int LIBXML_NOBLANKS = XML_PARSE_NOBLANKS
//@ const int LIBXML_XINCLUDE = XML_PARSE_XINCLUDE
//@ const int LIBXML_NSCLEAN = XML_PARSE_NSCLEAN
//@ const int LIBXML_NOCDATA = XML_PARSE_NOCDATA
//@ const int LIBXML_NONET = XML_PARSE_NONET
//@ const int LIBXML_PEDANTIC = XML_PARSE_PEDANTIC
//@ const int LIBXML_COMPACT = XML_PARSE_COMPACT
//@ const int LIBXML_PARSEHUGE = XML_PARSE_HUGE
//@ const int LIBXML_BIGLINES = XML_PARSE_BIG_LINES
//@ const int LIBXML_NOXMLDECL = XML_SAVE_NO_DECL
//@ const int LIBXML_NOEMPTYTAG = XML_SAVE_NO_EMPTY
//@ const int LIBXML_SCHEMA_CREATE = XML_SCHEMA_VAL_VC_I_CREATE
//@ const int LIBXML_HTML_NOIMPLIED = HTML_PARSE_NOIMPLIED
//@ const int LIBXML_HTML_NODEFDTD = HTML_PARSE_NODEFDTD
//@ const int LIBXML_ERR_NONE = XML_ERR_NONE
//@ const int LIBXML_ERR_WARNING = XML_ERR_WARNING
//@ const int LIBXML_ERR_ERROR = XML_ERR_ERROR
//@ const int LIBXML_ERR_FATAL = XML_ERR_FATAL

//@ class LibXMLError
//@ public int LibXMLError::$level
//@ public int LibXMLError::$code
//@ public int LibXMLError::$column
//@ public string LibXMLError::$message
//@ public string LibXMLError::$file
//@ public int LibXMLError::$line

// Text that the library has reported, on malloc's heap: memory_limit must not strike inside it.
typedef struct report {
    struct report *next;
    zl_level level; // 0 for one that goes to the list.
    xmlError error;
} report;

//@ state
typedef struct xml_state {
    zl_cleanup cleanup;
    struct {
        xmlGenericErrorFunc report;
        void *report_data;
        xmlStructuredErrorFunc collect;
        void *collect_data;
        xmlParserInputBufferCreateFilenameFunc open_input;
        xmlOutputBufferCreateFilenameFunc open_output;
        xmlDeregisterNodeFunc forget;
    } outer;         // What the thread had before.
    char line[4096]; // The library reports a line in pieces.
    size_t line_length;
    report *pending;  // Newest first.
    zl_array *errors; // NULL unless scripts asked for the list. Six values for each.
    zl_value stream_context;
    zl_callable loader;
    bool refuses_files;
    bool bailed_out;
} xml_state;

// NULL on a thread where something else uses the library.
static zl_context *current_context(void) {
    return xmlGenericError == zl_xml_report ? xmlGenericErrorContext : NULL;
}

static void add_report(zl_context *cx, zl_level level, const xmlError *error) {
    xml_state *state = ZL_STATE(cx, xml_state);
    report *added = calloc(1, sizeof *added);
    if (!added) return;
    *added = (report){state->pending, level};
    xmlCopyError((xmlErrorPtr)error, &added->error);
    state->pending = added;
}

static void free_report(report *done) {
    xmlResetError(&done->error);
    free(done);
}

static void add_text(const xmlParserCtxt *parser, zl_level level, const char *format, va_list arguments) {
    zl_context *cx = current_context();
    if (!cx) return;
    xml_state *state = ZL_STATE(cx, xml_state);
    char *line = state->line;
    vsnprintf(line + state->line_length, sizeof state->line - state->line_length, format, arguments);
    size_t length = state->line_length = strlen(line);
    if (length == 0 || (line[length - 1] != '\n' && length + 1 < sizeof state->line)) return;
    while (length > 0 && line[length - 1] == '\n') {
        line[--length] = '\0';
    }
    if (parser && parser->input && !state->errors) {
        snprintf(line + length, sizeof state->line - length, " in %s, line: %d", parser->input->filename ?: "Entity",
                 parser->input->line);
    }
    add_report(cx, state->errors ? 0 : level,
               &(xmlError){.code = XML_ERR_INTERNAL_ERROR, .level = XML_ERR_ERROR, .message = line});
    state->line_length = 0;
}

void zl_xml_report(void *data, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_text(NULL, ZL_E_WARNING, format, arguments);
    va_end(arguments);
}

static void report_parser_error(void *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_text(parser, ZL_E_WARNING, format, arguments);
    va_end(arguments);
}

static void report_parser_warning(void *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_text(parser, ZL_E_NOTICE, format, arguments);
    va_end(arguments);
}

void zl_xml_report_with_lines(xmlParserCtxtPtr parser) {
    parser->vctxt.error = parser->sax->error = report_parser_error;
    parser->vctxt.warning = parser->sax->warning = report_parser_warning;
}

static void collect_error(void *cx, xmlErrorPtr error) {
    add_report(cx, 0, error);
}

void zl_xml_issue(zl_context *cx, int line, int column, const char *file, const char *message) {
    xmlError error = {.code = XML_ERR_INTERNAL_ERROR,
                      .level = XML_ERR_ERROR,
                      .message = (char *)message,
                      .file = (char *)file,
                      .line = line,
                      .int2 = column};
    add_report(cx, ZL_STATE(cx, xml_state)->errors ? 0 : ZL_E_WARNING, &error);
}

enum { ERROR_FIELDS = 6 };

static void push_error(zl_context *cx, zl_array *fields, const xmlError *error) {
    zl_array_push(cx, fields, zl_int(error->level));
    zl_array_push(cx, fields, zl_int(error->code));
    zl_array_push(cx, fields, zl_int(error->int2));
    zl_array_push(cx, fields, zl_string_value(zl_string_from_c(cx, error->message ?: "")));
    zl_array_push(cx, fields, zl_string_value(zl_string_from_c(cx, error->file ?: "")));
    zl_array_push(cx, fields, zl_int(error->line));
}

// Oldest first, until the next report.
static report *reversed(report *list) {
    report *result = NULL;
    while (list) {
        report *next = list->next;
        list->next = result;
        result = list;
        list = next;
    }
    return result;
}

void zl_xml_leave(zl_context *cx) {
    xml_state *state = ZL_STATE(cx, xml_state);
    if (state->bailed_out) {
        state->bailed_out = false;
        zl_bail_out(cx);
    }
    if (!state->pending) return;
    // An error handler may use the library too, so the reports are all copied before the first is raised.
    zl_array *raised = zl_array_new(cx, 0);
    for (state->pending = reversed(state->pending); state->pending;) {
        report *first = state->pending;
        if (first->level) {
            zl_array_push(cx, raised, zl_int(first->level));
            zl_array_push(cx, raised, zl_string_value(zl_string_from_c(cx, first->error.message ?: "")));
        } else if (state->errors) {
            push_error(cx, state->errors, &first->error);
        }
        state->pending = first->next;
        free_report(first);
    }
    for (uint32_t i = 0; i < raised->count && !cx->exception; i += 2) {
        zl_complain(cx, (zl_level)raised->values[i].integer, "%s", raised->values[i + 1].string->bytes);
    }
    zl_array_release(cx, raised);
}

bool zl_xml_guard(zl_context *cx, void (*run)(zl_context *cx, void *data), void *data) {
    return zl_guard_callback(cx, &ZL_STATE(cx, xml_state)->bailed_out, run, data);
}

// One call of the library on a stream.
typedef struct transfer {
    zl_resource *resource;
    char *bytes;
    ssize_t length;
} transfer;

static void run_read(zl_context *cx, void *data) {
    transfer *call = data;
    call->length = zl_stream_read(cx, call->resource->data, call->bytes, call->length);
}

static void run_write(zl_context *cx, void *data) {
    transfer *call = data;
    call->length = zl_stream_write(cx, call->resource->data, call->bytes, call->length);
}

static void run_release(zl_context *cx, void *resource) {
    zl_release(cx, zl_resource_value(resource));
}

static int move_bytes(zl_resource *resource, const char *bytes, int length, void (*run)(zl_context *, void *)) {
    zl_context *cx = current_context();
    transfer call = {resource, (char *)bytes, length};
    return cx && resource->type && zl_xml_guard(cx, run, &call) ? (int)call.length : -1;
}

static int read_stream(void *resource, char *bytes, int length) {
    return move_bytes(resource, bytes, length, run_read);
}

static int write_stream(void *resource, const char *bytes, int length) {
    return length ? move_bytes(resource, bytes, length, run_write) : 0;
}

// When the request is over, every resource has been closed already and nothing is to run.
static int close_stream(void *data) {
    zl_resource *resource = data;
    zl_context *cx = current_context();
    if (cx && (resource->type || cx->frame) && !zl_run_guarded(cx, run_release, resource))
        ZL_STATE(cx, xml_state)->bailed_out = true;
    return 0;
}

xmlParserInputBufferPtr zl_xml_input_of(zl_context *cx, zl_stream *stream) {
    return xmlParserInputBufferCreateIO(read_stream, close_stream, zl_retain(zl_stream_value(stream)).resource,
                                        XML_CHAR_ENCODING_NONE);
}

xmlOutputBufferPtr zl_xml_output_to(zl_context *cx, zl_stream *stream, xmlCharEncodingHandlerPtr encoder) {
    return xmlOutputBufferCreateIO(write_stream, close_stream, zl_retain(zl_stream_value(stream)).resource, encoder);
}

typedef struct opening {
    const char *uri;
    bool writes;
    zl_stream *stream;
} opening;

static void run_open(zl_context *cx, void *data) {
    opening *call = data;
    if (strstr(call->uri, "%00")) {
        zl_warn(cx, "URI must not contain percent-encoded NUL bytes");
        return;
    }
    bool is_file_url = strncasecmp(call->uri, "file:", 5) == 0;
    bool is_escaped = is_file_url || (!call->writes && !zl_path_scheme_length(call->uri));
    zl_string *path = is_escaped ? zl_xml_take(cx, (xmlChar *)xmlURIUnescapeString(call->uri, 0, NULL)) : NULL;
    if (!path) path = zl_string_from_c(cx, call->uri);
    // The library looks for files that need not exist, such as catalogues; those are passed over in silence.
    zl_stream_target target = {0};
    bool may_exist = call->writes || !zl_stream_locate(cx, path->bytes, 0, &target) || !target.wrapper->stat ||
                     target.wrapper->stat(cx, &target, ZL_STAT_QUIET, &(struct stat){0});
    zl_stream_context *options = may_exist ? zl_xml_stream_context(cx) : NULL;
    if (options) call->stream = zl_stream_open(cx, path, call->writes ? "wb" : "rb", ZL_OPEN_REPORT, options);
    zl_string_release(cx, path);
}

static zl_stream *open_stream(zl_context *cx, const char *uri, bool writes) {
    opening call = {uri, writes};
    if (cx && uri && (writes || !ZL_STATE(cx, xml_state)->refuses_files)) zl_xml_guard(cx, run_open, &call);
    return call.stream;
}

static xmlParserInputBufferPtr open_input(const char *uri, xmlCharEncoding encoding) {
    zl_stream *stream = open_stream(current_context(), uri, false);
    return stream ? xmlParserInputBufferCreateIO(read_stream, close_stream, stream->resource, encoding) : NULL;
}

static xmlOutputBufferPtr open_output(const char *uri, xmlCharEncodingHandlerPtr encoder, int compression) {
    zl_stream *stream = open_stream(current_context(), uri, true);
    if (!stream && encoder) xmlCharEncCloseFunc(encoder);
    return stream ? xmlOutputBufferCreateIO(write_stream, close_stream, stream->resource, encoder) : NULL;
}

typedef struct entity_request {
    const char *url;
    const char *public_id;
    xmlParserCtxtPtr parser;
    zl_value answer;
} entity_request;

static void run_loader(zl_context *cx, void *data) {
    entity_request *request = data;
    const xmlParserCtxt *parser = request->parser;
    zl_array *details = zl_array_new_map(cx, 4);
    zl_array_set(cx, details, ZL_STR("directory"), zl_xml_or_null(zl_xml_string(cx, (xmlChar *)parser->directory)));
    zl_array_set(cx, details, ZL_STR("intSubName"), zl_xml_or_null(zl_xml_string(cx, parser->intSubName)));
    zl_array_set(cx, details, ZL_STR("extSubURI"), zl_xml_or_null(zl_xml_string(cx, parser->extSubURI)));
    zl_array_set(cx, details, ZL_STR("extSubSystem"), zl_xml_or_null(zl_xml_string(cx, parser->extSubSystem)));
    zl_value arguments[] = {zl_xml_or_null(zl_xml_string(cx, (xmlChar *)request->public_id)),
                            zl_xml_or_null(zl_xml_string(cx, (xmlChar *)request->url)), zl_array_value(details)};
    zl_callable loader = zl_callable_retain(&ZL_STATE(cx, xml_state)->loader);
    zl_value answer = zl_call(cx, &loader, 3, arguments);
    if (zl_is(answer, ZL_RESOURCE) && !zl_stream_from_value(answer)) {
        zl_throw(cx, ZL_TYPE_ERROR,
                 "%s(): The user entity loader callback \"%s\" has returned a resource, but it is not a stream",
                 cx->frame->function->name->bytes, loader.function->name->bytes);
    } else if (zl_kind_of(answer) > ZL_NULL && !zl_is(answer, ZL_RESOURCE)) {
        zl_replace(cx, &answer, zl_string_value(zl_to_string(cx, answer)));
    }
    request->answer = answer;
    zl_callable_release(cx, &loader);
    for (size_t i = 0; i < ZL_COUNT_OF(arguments); i++) {
        zl_release(cx, arguments[i]);
    }
}

// Unlike the other handlers this one is the whole process's. It never consults the system's catalogues.
static xmlParserInputPtr load_entity(const char *url, const char *public_id, xmlParserCtxtPtr parser) {
    zl_context *cx = current_context();
    bool is_remote = url && (!strncasecmp(url, "http://", 7) || !strncasecmp(url, "ftp://", 6));
    if (!cx || !ZL_STATE(cx, xml_state)->loader.function) {
        if (is_remote && parser && parser->options & XML_PARSE_NONET)
            return xmlNoNetExternalEntityLoader(url, public_id, parser);
        return url ? xmlNewInputFromFile(parser, url) : NULL;
    }
    entity_request request = {url, public_id, parser};
    xmlParserInputPtr input = NULL;
    bool answered = zl_xml_guard(cx, run_loader, &request);
    if (answered && zl_is(request.answer, ZL_STRING)) {
        input = xmlNewInputFromFile(parser, request.answer.string->bytes);
    } else if (answered && zl_is(request.answer, ZL_RESOURCE)) {
        input = xmlNewIOInputStream(parser, zl_xml_input_of(cx, zl_stream_from_value(request.answer)),
                                    XML_CHAR_ENCODING_NONE);
    } else if (public_id) {
        report_parser_error(parser, "Failed to load external entity \"%s\"\n", public_id);
    } else {
        report_parser_error(parser, "Failed to load external entity because the resolver function returned null\n");
    }
    zl_release(cx, request.answer);
    return input;
}

//@ hook module_startup
static void start_library(zl_context *cx) {
    xmlInitParser();
    xmlSetExternalEntityLoader(load_entity);
}

static void restore_thread(void *data) {
    xml_state *state = data;
    xmlSetGenericErrorFunc(state->outer.report_data, state->outer.report);
    xmlSetStructuredErrorFunc(state->outer.collect_data, state->outer.collect);
    xmlParserInputBufferCreateFilenameDefault(state->outer.open_input);
    xmlOutputBufferCreateFilenameDefault(state->outer.open_output);
    xmlDeregisterNodeDefault(state->outer.forget);
    xmlResetLastError();
    for (report *next; state->pending; state->pending = next) {
        next = state->pending->next;
        free_report(state->pending);
    }
}

void zl_xml_enter(zl_context *cx) {
    xml_state *state = ZL_STATE(cx, xml_state);
    if (state->cleanup.link) return;
    state->outer.report = xmlGenericError;
    state->outer.report_data = xmlGenericErrorContext;
    state->outer.collect = xmlStructuredError;
    state->outer.collect_data = xmlStructuredErrorContext;
    state->outer.open_input = xmlParserInputBufferCreateFilenameDefault(open_input);
    state->outer.open_output = xmlOutputBufferCreateFilenameDefault(open_output);
    state->outer.forget = xmlDeregisterNodeDefault(zl_xml_forget_node);
    xmlSetGenericErrorFunc(cx, zl_xml_report);
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlResetLastError();
    zl_cleanup_register(cx, &state->cleanup, restore_thread, state);
}

zl_string *zl_xml_absolute_path(zl_context *cx, zl_string *path) {
    const char *local = path->bytes;
    if (strncasecmp(local, "file:///", 8) == 0) local += strlen("file://");
    if (strncasecmp(local, "file://localhost/", 17) == 0) local += strlen("file://localhost");
    char buffer[PATH_MAX];
    const char *absolute = zl_path_scheme_length(local) ? NULL : zl_path_expand(cx, local, buffer);
    return absolute ? zl_string_from_c(cx, absolute) : zl_string_retain(path);
}

zl_stream_context *zl_xml_stream_context(zl_context *cx) {
    zl_value context = ZL_STATE(cx, xml_state)->stream_context;
    return zl_stream_context_of(cx, zl_is(context, ZL_RESOURCE) ? context.resource : NULL);
}

xmlChar *zl_xml_base_directory(zl_context *cx) {
    const zl_string *directory = zl_current_directory(cx);
    xmlChar *path = xmlStrncatNew(zl_xml_chars(directory), BAD_CAST "/", directory->length > 1);
    xmlChar *uri = xmlCanonicPath(path);
    xmlFree(path);
    return uri;
}

static xml_state *entered(zl_context *cx) {
    zl_xml_enter(cx);
    return ZL_STATE(cx, xml_state);
}

//@ function libxml_set_streams_context(resource $context): void
static void fn_set_streams_context(zl_context *cx, zl_resource *context) {
    if (zl_stream_context_of(cx, context))
        zl_replace(cx, &entered(cx)->stream_context, zl_retain(zl_resource_value(context)));
}

//@ function libxml_use_internal_errors(?bool $use_errors = null): bool
static bool fn_use_internal_errors(zl_context *cx, zl_optional_bool wanted) {
    xml_state *state = entered(cx);
    bool was_used = state->errors;
    if (!wanted.present || wanted.value == was_used) return was_used;
    zl_array_release(cx, state->errors);
    state->errors = wanted.value ? zl_array_new(cx, 0) : NULL;
    xmlSetStructuredErrorFunc(cx, wanted.value ? collect_error : NULL);
    return was_used;
}

static zl_object *error_object(zl_context *cx, const zl_value *fields) {
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, LibXMLError));
    for (int i = 0; i < ERROR_FIELDS; i++) {
        object->slots[i] = zl_retain(fields[i]);
    }
    return object;
}

//@ function libxml_get_last_error(): LibXMLError|false
static zl_object *fn_get_last_error(zl_context *cx) {
    const zl_array *errors = entered(cx)->errors;
    if (errors) return errors->count ? error_object(cx, &errors->values[errors->count - ERROR_FIELDS]) : NULL;
    if (!xmlGetLastError()) return NULL;
    zl_array *fields = zl_array_new(cx, ERROR_FIELDS);
    push_error(cx, fields, xmlGetLastError());
    zl_object *object = error_object(cx, fields->values);
    zl_array_release(cx, fields);
    return object;
}

//@ function libxml_get_errors(): array
static zl_array *fn_get_errors(zl_context *cx) {
    const zl_array *errors = entered(cx)->errors;
    zl_array *objects = zl_array_new(cx, 0);
    for (uint32_t i = 0; errors && i < errors->count; i += ERROR_FIELDS) {
        zl_array_push(cx, objects, zl_object_value(error_object(cx, &errors->values[i])));
    }
    return objects;
}

//@ function libxml_clear_errors(): void
static void fn_clear_errors(zl_context *cx) {
    xml_state *state = entered(cx);
    xmlResetLastError();
    zl_array_release(cx, state->errors);
    if (state->errors) state->errors = zl_array_new(cx, 0);
}

//@ #[Deprecated(since: '8.0', message: 'as external entity loading is disabled by default')]
//@   function libxml_disable_entity_loader(bool $disable = true): bool
static bool fn_disable_entity_loader(zl_context *cx, bool disable) {
    bool was_disabled = entered(cx)->refuses_files;
    entered(cx)->refuses_files = disable;
    return was_disabled;
}

//@ function libxml_set_external_entity_loader(?callable $resolver_function): true
static void fn_set_external_entity_loader(zl_context *cx, zl_callable *loader) {
    zl_callable old = entered(cx)->loader;
    entered(cx)->loader = loader ? zl_callable_retain(loader) : (zl_callable){0};
    zl_callable_release(cx, &old);
}

//@ function libxml_get_external_entity_loader(): ?callable
static zl_value fn_get_external_entity_loader(zl_context *cx) {
    return entered(cx)->loader.function ? zl_callable_to_value(cx, &entered(cx)->loader) : zl_null();
}
