// Query strings, cookies and URL-encoded forms, as arrays; and the superglobals.
#include "request/input.h"

#include "request/boot.h"
#include "request/ini.h"
#include "vm/builtin.h"
#include "vm/variables.h"

#include <strings.h>

//@ ini variables_order = "EGPCS" perdir
//@ ini request_order = null perdir
//@ ini register_argc_argv = "0" perdir
//@ ini auto_globals_jit = "1" perdir
//@ ini enable_post_data_reading = "1" perdir
//@ ini post_max_size = "8M" perdir
//@ ini max_input_vars = "1000" perdir
//@ ini max_input_nesting_level = "64" perdir

//@ fresh state
typedef struct original_input {
    zl_array *arrays[ZL_SUPERGLOBAL_COUNT];
} original_input;

// A field's name, on its way down through its brackets.
typedef struct field_name {
    const char *given;
    char *key; // NULL for "[]".
} field_name;

// Browsers guard cookies with these prefixes, so that no other name may turn into one.
static bool forges_prefix(const field_name *name) {
    static const char *const prefixes[] = {"__Host-", "__Secure-"};
    for (size_t i = 0; name->key[0] == '_' && i < ZL_COUNT_OF(prefixes); i++) {
        size_t length = strlen(prefixes[i]);
        if (strncmp(name->key, prefixes[i], length) == 0 && strncmp(name->given, prefixes[i], length) != 0) return true;
    }
    return false;
}

// An interned key lets a script's constant-key look-ups hit.
static zl_string *key_string(zl_context *cx, const char *bytes, size_t length) {
    zl_string *interned = zl_find_interned(cx, bytes, length);
    return interned ? interned : zl_string_new(cx, bytes, length);
}

// NULL if there is no place for it.
static zl_value *slot_for(zl_context *cx, zl_array *array, const field_name *name) {
    if (!name->key) return zl_array_find_int(array, INT64_MAX) ? NULL : zl_array_push(cx, array, zl_null());
    if (forges_prefix(name)) return NULL;
    zl_string *key = key_string(cx, name->key, strlen(name->key));
    zl_value *slot = zl_array_slot(cx, array, zl_key_of(key));
    zl_string_release(cx, key);
    return slot;
}

static char *replace_punctuation(char *text, bool stop_at_bracket) {
    for (; *text; text++) {
        if (*text == '[' && stop_at_bracket) return text;
        if (*text == ' ' || *text == '.' || *text == '[') *text = '_';
    }
    return NULL;
}

static void refuse_depth(zl_context *cx, zl_array *variables, const char *top_key) {
    zl_string *key = zl_string_from_c(cx, top_key);
    zl_array_remove(cx, variables, zl_key_of(key));
    zl_string_release(cx, key);
    // Where errors are shown, the message would tell a visitor about the limit.
    if (zl_ini_bool(cx, ZL_INI(display_errors))) return;
    zl_warn(cx,
            "Input variable nesting level exceeded %" PRId64
            ". To increase the limit change max_input_nesting_level in php.ini.",
            zl_ini_int(cx, ZL_INI(max_input_nesting_level)));
}

// Cuts `text` up as it goes. NULL if the field is to be dropped.
static zl_value *find_field(zl_context *cx, zl_array *variables, const char *given, char *text, bool keep_first) {
    char *bracket = replace_punctuation(text, true);
    if (!*text || bracket == text) return NULL;
    field_name name = {.given = given, .key = text};
    zl_array *array = variables;
    for (int64_t depth = 1; bracket; depth++) {
        *bracket = '\0';
        if (depth > zl_ini_int(cx, ZL_INI(max_input_nesting_level))) {
            refuse_depth(cx, variables, text);
            return NULL;
        }
        char *inner = bracket + 1, *end = strchr(inner, ']');
        if (!end) {
            *bracket = '_';
            replace_punctuation(inner, false);
            break;
        }
        zl_value *slot = slot_for(cx, array, &name);
        if (!slot) return NULL;
        if (!zl_is(*slot, ZL_ARRAY)) zl_replace(cx, slot, zl_array_value(zl_empty_array()));
        array = zl_array_separate(cx, slot);
        bool appends = end == inner || (end == inner + 1 && strchr(" \t\n\v\f\r", *inner));
        *end = '\0';
        name.key = appends ? NULL : inner;
        bracket = end[1] == '[' ? end + 1 : NULL;
    }
    zl_value *slot = slot_for(cx, array, &name);
    return slot && keep_first && array == variables && !zl_is(*slot, ZL_NULL) ? NULL : slot;
}

void zl_input_register(zl_context *cx, zl_array *variables, const char *name, size_t length, zl_value value,
                       bool keep_first) {
    for (; length > 0 && *name == ' '; length--)
        name++;
    char *text = zl_alloc(cx, 2 * (length + 1)), *given = text + length + 1;
    *(char *)mempcpy(text, name, length) = '\0';
    memcpy(given, text, length + 1);
    zl_value *slot = find_field(cx, variables, given, text, keep_first);
    zl_free(cx, text);
    if (slot) {
        zl_replace(cx, slot, value);
    } else {
        zl_release(cx, value);
    }
}

static void register_pair(zl_context *cx, zl_array *variables, const char *start, const char *end, bool is_cookie) {
    const char *equals = memchr(start, '=', (size_t)(end - start));
    size_t name_length = (size_t)((equals ? equals : end) - start);
    zl_string *value =
        equals ? zl_url_decode(cx, equals + 1, (size_t)(end - equals - 1), is_cookie) : zl_empty_string();
    zl_string *name = is_cookie ? zl_string_new(cx, start, name_length) : zl_url_decode(cx, start, name_length, false);
    zl_input_register(cx, variables, name->bytes, name->length, zl_string_value(value), is_cookie);
    zl_string_release(cx, name);
}

// `text` ends at its first NUL.
static zl_array *parse_pairs(zl_context *cx, const char *text, const char *separators, bool is_cookie) {
    if (!text || !*text) return zl_empty_array();
    zl_array *variables = zl_array_new(cx, 0);
    int64_t limit = zl_ini_int(cx, ZL_INI(max_input_vars)), count = 0;
    for (const char *end; *(text += strspn(text, separators)); text = end) {
        end = text + strcspn(text, separators);
        if (is_cookie) text += strspn(text, " \t\n\v\f\r");
        if (is_cookie && (text == end || *text == '=')) continue;
        if (++count > limit) {
            if (cx->frame) {
                zl_raise(cx, ZL_E_WARNING, ZL_TOO_MANY_VARIABLES, limit);
            } else {
                zl_warn(cx, ZL_TOO_MANY_VARIABLES, limit);
            }
            break;
        }
        register_pair(cx, variables, text, end, is_cookie);
    }
    return variables;
}

zl_array *zl_input_parse_query(zl_context *cx, const char *text, size_t length) {
    zl_string *copy = zl_string_new(cx, text, length);
    zl_array *variables = parse_pairs(cx, copy->bytes, zl_ini_text(cx, ZL_INI(arg_separator_input)), false);
    zl_string_release(cx, copy);
    return variables;
}

zl_form_limits zl_form_limits_of_settings(zl_context *cx) {
    return (zl_form_limits){
        .post_max_size = zl_ini_int(cx, ZL_INI(post_max_size)),
        .upload_max_filesize = zl_ini_int(cx, ZL_INI(upload_max_filesize)),
        .max_file_uploads = zl_ini_int(cx, ZL_INI(max_file_uploads)),
        .max_input_vars = zl_ini_int(cx, ZL_INI(max_input_vars)),
        .max_multipart_body_parts = zl_ini_int(cx, ZL_INI(max_multipart_body_parts)),
    };
}

//@ class RequestParseBodyException extends Exception

void zl_form_complain(zl_context *cx, const zl_form_limits *limits, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    zl_string *message = zl_string_vformat(cx, format, arguments);
    va_end(arguments);
    if (!limits->throws) {
        zl_warn(cx, "%s", message->bytes);
    } else if (!cx->exception) {
        zl_throw_class(cx, ZL_CLASS(cx, RequestParseBodyException), 0, "%s", message->bytes);
    }
    zl_string_release(cx, message);
}

static bool declared_length_fits(zl_context *cx, const zl_form_limits *limits) {
    int64_t length = cx->request->options.content_length;
    if (limits->post_max_size <= 0 || length <= limits->post_max_size) return true;
    zl_form_complain(cx, limits, "POST Content-Length of %" PRId64 " bytes exceeds the limit of %" PRId64 " bytes",
                     length, limits->post_max_size);
    return false;
}

void zl_form_refuse_length(zl_context *cx, const zl_form_limits *limits) {
    zl_form_complain(cx, limits, "Actual POST length does not match Content-Length, and exceeds %" PRId64 " bytes",
                     limits->post_max_size);
}

static bool load_body(zl_context *cx, const zl_form_limits *limits) {
    if (!declared_length_fits(cx, limits)) return false;
    if (zl_body_load(cx, limits->post_max_size > 0 ? (uint64_t)limits->post_max_size : 0)) return true;
    zl_form_refuse_length(cx, limits);
    return false;
}

static void read_url_encoded(zl_context *cx, const zl_form_limits *limits, zl_array *fields) {
    if (!load_body(cx, limits)) return;
    zl_string *body = zl_body_text(cx);
    const char *next = body->bytes, *body_end = next + body->length;
    for (int64_t count = 1; next < body_end; count++) {
        const char *end = memchr(next, '&', (size_t)(body_end - next));
        register_pair(cx, fields, next, end ? end : body_end, false);
        next = end ? end + 1 : body_end;
        // As in PHP, the field that breaks the limit is kept.
        if (count > limits->max_input_vars) {
            zl_form_complain(cx, limits, ZL_TOO_MANY_VARIABLES, limits->max_input_vars);
            break;
        }
    }
    zl_string_release(cx, body);
}

static bool has_media_type(const char *content_type, const char *media_type) {
    size_t length = strlen(media_type);
    return content_type && strcspn(content_type, ";, ") == length &&
           zl_bytes_equal_folded(content_type, media_type, length);
}

bool zl_input_read_form(zl_context *cx, const zl_form_limits *limits, zl_array *fields, zl_array *files) {
    const char *content_type = cx->request->options.content_type;
    if (has_media_type(content_type, "application/x-www-form-urlencoded")) {
        read_url_encoded(cx, limits, fields);
        return true;
    }
    if (!has_media_type(content_type, "multipart/form-data")) return false;
    if (declared_length_fits(cx, limits)) zl_input_read_multipart(cx, limits, fields, files);
    return true;
}

static bool is_ordered(zl_context *cx, char letter) {
    const char *order = zl_ini_text(cx, ZL_INI(variables_order));
    return strchr(order, letter) || strchr(order, zl_lower(letter));
}

static zl_string *name_of(zl_superglobal which) {
    switch (which) {
    case ZL_SUPERGLOBAL_GET: return ZL_STR("_GET");
    case ZL_SUPERGLOBAL_POST: return ZL_STR("_POST");
    case ZL_SUPERGLOBAL_COOKIE: return ZL_STR("_COOKIE");
    case ZL_SUPERGLOBAL_FILES: return ZL_STR("_FILES");
    case ZL_SUPERGLOBAL_SERVER: return ZL_STR("_SERVER");
    case ZL_SUPERGLOBAL_ENV: return ZL_STR("_ENV");
    default: return ZL_STR("_REQUEST");
    }
}

static zl_array *original_of(zl_context *cx, zl_superglobal which);

static void install(zl_context *cx, zl_superglobal which) {
    cx->request->superglobals |= 1U << which; // First: building may run an error handler, which may ask again.
    zl_array *original = original_of(cx, which);
    zl_array *shown = which == ZL_SUPERGLOBAL_FILES ? zl_array_retain(original) : zl_apply_default_filter(cx, original);
    zl_variable_assign(cx, cx->globals, name_of(which), zl_array_value(shown));
}

static zl_array *argument_list(zl_context *cx) {
    const zl_request_options *options = &cx->request->options;
    zl_array *list = zl_array_new(cx, (size_t)options->argument_count);
    for (int i = 0; i < options->argument_count; i++)
        zl_array_push(cx, list, zl_string_value(zl_string_from_c(cx, options->arguments[i])));
    const char *word = options->argument_count == 0 && options->query && *options->query ? options->query : NULL;
    while (word) {
        size_t length = strcspn(word, "+");
        zl_array_push(cx, list, zl_string_value(zl_string_new(cx, word, length)));
        word = word[length] ? word + length + 1 : NULL;
    }
    return list;
}

static void read_post(zl_context *cx) {
    const char *method = cx->request->options.method;
    if (!method || strcasecmp(method, "POST") != 0 || !zl_ini_bool(cx, ZL_INI(enable_post_data_reading))) return;
    zl_form_limits limits = zl_form_limits_of_settings(cx);
    zl_array *fields = zl_array_new(cx, 0), *files = zl_array_new(cx, 0);
    bool is_form = is_ordered(cx, 'P') && zl_input_read_form(cx, &limits, fields, files);
    if (!is_form && cx->request->options.content_type) load_body(cx, &limits);
    original_input *input = ZL_STATE(cx, original_input);
    input->arrays[ZL_SUPERGLOBAL_POST] = fields;
    input->arrays[ZL_SUPERGLOBAL_FILES] = files;
}

void zl_input_startup(zl_context *cx) {
    const zl_request_options *options = &cx->request->options;
    zl_array **arrays = ZL_STATE(cx, original_input)->arrays;
    if (options->argument_count > 0) {
        zl_variable_assign(cx, cx->globals, ZL_STR("argv"), zl_array_value(argument_list(cx)));
        zl_variable_assign(cx, cx->globals, ZL_STR("argc"), zl_int(options->argument_count));
    }
    if (options->query && is_ordered(cx, 'G')) {
        arrays[ZL_SUPERGLOBAL_GET] =
            parse_pairs(cx, options->query, zl_ini_text(cx, ZL_INI(arg_separator_input)), false);
    }
    if (options->cookies && is_ordered(cx, 'C'))
        arrays[ZL_SUPERGLOBAL_COOKIE] = parse_pairs(cx, options->cookies, ";", true);
    read_post(cx);
    static const zl_superglobal translated[] = {ZL_SUPERGLOBAL_GET, ZL_SUPERGLOBAL_POST, ZL_SUPERGLOBAL_COOKIE};
    for (size_t i = 0; i < ZL_COUNT_OF(translated); i++)
        arrays[translated[i]] = zl_translate_input(cx, arrays[translated[i]], i);
    for (zl_superglobal which = ZL_SUPERGLOBAL_GET; which <= ZL_SUPERGLOBAL_FILES; which++)
        install(cx, which);

    if (options->argument_count > 0) zl_provide_superglobals(cx, 1U << ZL_SUPERGLOBAL_SERVER);
    if (!zl_ini_bool(cx, ZL_INI(auto_globals_jit))) zl_provide_superglobals(cx, UINT32_MAX);
}

typedef struct server_sink {
    zl_context *cx;
    zl_array *variables;
} server_sink;

static void add_server_variable(void *data, const char *name, const char *text) {
    const server_sink *sink = data;
    zl_context *cx = sink->cx;
    // A client's Proxy header must not pass for the variable that HTTP libraries obey.
    if (strcmp(name, "HTTP_PROXY") == 0) text = zl_getenv(cx, name);
    if (!text) return;
    zl_value value = zl_string_value(zl_string_from_c(cx, text));
    size_t length = strcspn(name, " .[");
    if (name[length] || length == 0) {
        zl_input_register(cx, sink->variables, name, strlen(name), value, false);
        return;
    }
    zl_string *key = key_string(cx, name, length);
    zl_array_set_key(cx, sink->variables, zl_key_of(key), value);
    zl_string_release(cx, key);
}

static void add_credentials(server_sink *sink, const char *authorization) {
    if (strncasecmp(authorization, "Digest ", 7) == 0) add_server_variable(sink, "PHP_AUTH_DIGEST", authorization + 7);
    if (strncasecmp(authorization, "Basic ", 6) != 0) return;
    zl_string *pair = zl_base64_decode(sink->cx, authorization + 6, strlen(authorization + 6), false);
    const char *colon = pair ? strchr(pair->bytes, ':') : NULL;
    if (colon) {
        zl_string *user = zl_string_new(sink->cx, pair->bytes, (size_t)(colon - pair->bytes));
        add_server_variable(sink, "PHP_AUTH_USER", user->bytes);
        if (colon[1]) add_server_variable(sink, "PHP_AUTH_PW", colon + 1);
        zl_string_release(sink->cx, user);
    }
    zl_string_release(sink->cx, pair);
}

static zl_array *build_server(zl_context *cx) {
    if (!is_ordered(cx, 'S')) return zl_empty_array();
    const zl_request_options *options = &cx->request->options;
    zl_sapi sapi = zl_current_sapi(cx);
    bool has_environment = sapi != ZL_SAPI_APACHE && sapi != ZL_SAPI_CLI_SERVER;
    server_sink sink = {cx, has_environment ? zl_environment(cx) : zl_array_new_map(cx, 48)};
    if (options->host->each_variable) options->host->each_variable(options->host_data, add_server_variable, &sink);
    if (options->authorization) add_credentials(&sink, options->authorization);
    zl_array_set(cx, sink.variables, ZL_STR("REQUEST_TIME_FLOAT"), zl_float((double)options->start_time / 1e6));
    zl_array_set(cx, sink.variables, ZL_STR("REQUEST_TIME"), zl_int(options->start_time / 1000000));
    if (options->argument_count == 0 && !zl_ini_bool(cx, ZL_INI(register_argc_argv))) return sink.variables;

    zl_array *arguments = argument_list(cx);
    zl_array_set(cx, sink.variables, ZL_STR("argv"), zl_array_value(arguments));
    zl_array_set(cx, sink.variables, ZL_STR("argc"), zl_int(arguments->count));
    if (options->argument_count == 0) {
        zl_raise_at(cx, ZL_E_DEPRECATED, NULL, 0,
                    ZL_STR("Deriving $_SERVER['argv'] from the query string is deprecated. Configure "
                           "register_argc_argv=0 to turn this message off"));
    }
    return sink.variables;
}

static void merge(zl_context *cx, zl_array *target, const zl_array *source) {
    ZL_ARRAY_EACH (source, position) {
        zl_value value = source->values[position];
        zl_value *slot = zl_array_slot(cx, target, zl_array_key_at(source, position));
        if (!zl_is(value, ZL_ARRAY) || !zl_is(*slot, ZL_ARRAY)) {
            zl_replace(cx, slot, zl_retain(value));
        } else if (zl_check_depth(cx)) {
            merge(cx, zl_array_separate(cx, slot), value.array);
        }
    }
}

static zl_array *build_request(zl_context *cx) {
    const zl_string *order = zl_ini_string(cx, ZL_INI(request_order));
    zl_array *merged = zl_array_new(cx, 0);
    uint32_t done = 0;
    for (const char *letter = order ? order->bytes : zl_ini_text(cx, ZL_INI(variables_order)); *letter; letter++) {
        static const char letters[] = "GPC";
        const char *found = strchr(letters, zl_upper(*letter));
        if (!found || done & 1U << (found - letters)) continue;
        done |= 1U << (found - letters);
        merge(cx, merged, original_of(cx, (zl_superglobal)(found - letters)));
    }
    return merged;
}

static zl_array *build(zl_context *cx, zl_superglobal which) {
    if (which == ZL_SUPERGLOBAL_SERVER) return build_server(cx);
    if (which == ZL_SUPERGLOBAL_ENV) return is_ordered(cx, 'E') ? zl_visible_environment(cx) : zl_empty_array();
    return which == ZL_SUPERGLOBAL_REQUEST ? build_request(cx) : zl_empty_array();
}

static zl_array *original_of(zl_context *cx, zl_superglobal which) {
    zl_array **original = &ZL_STATE(cx, original_input)->arrays[which];
    if (!*original && which <= ZL_SUPERGLOBAL_FILES) return zl_empty_array();
    if (!*original) *original = build(cx, which);
    return *original;
}

void zl_provide_superglobals(zl_context *cx, uint32_t superglobals) {
    for (zl_superglobal which = ZL_SUPERGLOBAL_SERVER; which <= ZL_SUPERGLOBAL_REQUEST; which++) {
        if (superglobals & ~cx->request->superglobals & 1U << which) install(cx, which);
    }
}

zl_array *zl_input_original(zl_context *cx, zl_superglobal which) {
    zl_note_client_use(cx, "the client's input");
    return original_of(cx, which);
}

const zl_value *zl_server_variable(zl_context *cx, zl_string *name) {
    zl_note_client_use(cx, "$_SERVER");
    zl_provide_superglobals(cx, 1U << ZL_SUPERGLOBAL_SERVER);
    const zl_value *server = zl_variable_find(cx->globals, name_of(ZL_SUPERGLOBAL_SERVER));
    return server && zl_is(zl_deref(*server), ZL_ARRAY) ? zl_array_find(zl_deref(*server).array, name) : NULL;
}

static void complete(zl_context *cx, zl_superglobal which) {
    const zl_value *variable = zl_variable_find(cx->globals, name_of(which));
    zl_array *own = variable && zl_is(zl_deref(*variable), ZL_ARRAY) ? zl_deref(*variable).array : zl_empty_array();
    if (own == original_of(cx, which)) return;
    zl_array *whole = zl_apply_default_filter(cx, original_of(cx, which));
    if (own->count > 0) whole = zl_array_unshare(cx, whole);
    ZL_ARRAY_EACH (own, position) {
        zl_array_set_key(cx, whole, zl_array_key_at(own, position), zl_retain_element(own->values[position]));
    }
    zl_variable_assign(cx, cx->globals, name_of(which), zl_array_value(whole));
}

void zl_input_complete_variables(zl_context *cx) {
    for (zl_superglobal which = ZL_SUPERGLOBAL_SERVER; which <= ZL_SUPERGLOBAL_ENV; which++) {
        if (cx->request->superglobals & 1U << which) complete(cx, which);
    }
}
