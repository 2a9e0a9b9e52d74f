// Running the scripts in an archive, from its stub or for a web request.
#include "ext/phar/classes.h"
#include "request/boot.h"
#include "request/input.h"
#include "request/response.h"
#include "vm/variables.h"

enum { RUN_AS_PHP = 0, SHOW_AS_SOURCE = 1 };

static zl_phar *map_script(zl_context *cx, zl_string *alias) {
    const zl_string *file = zl_current_file(cx);
    zl_phar *archive = zl_phar_running(cx) ?: file ? zl_phar_load(cx, file->bytes, alias) : NULL;
    if (!archive && strstr(zl_phar_fault(cx), "__HALT_COMPILER(); not found"))
        zl_phar_fail(cx, "__HALT_COMPILER(); must be declared in a phar");
    if (!archive) zl_phar_throw(cx, ZL_CLASS(cx, PharException));
    return archive;
}

//@ final static function Phar::mapPhar(?string $alias = null, int $offset = 0): bool
//@ final static function PharData::mapPhar(?string $alias = null, int $offset = 0): bool
static bool map_phar(zl_context *cx, zl_string *alias, int64_t offset) {
    return map_script(cx, alias);
}

//@ final static function Phar::running(bool $returnPhar = true): string
//@ final static function PharData::running(bool $returnPhar = true): string
static zl_string *running(zl_context *cx, bool as_url) {
    const zl_phar *archive = zl_phar_running(cx);
    return archive ? zl_string_format(cx, "%s%s", as_url ? "phar://" : "", archive->path->bytes) : zl_empty_string();
}

//@ final static function Phar::interceptFileFuncs(): void
//@ final static function PharData::interceptFileFuncs(): void
static void intercept_file_functions(zl_context *cx) {
    zl_phar_state_of(cx)->intercepts = true;
}

static bool mount_at(zl_context *cx, zl_phar *archive, const char *name, const zl_string *outside) {
    char buffer[PATH_MAX];
    struct stat status;
    name += *name == '/';
    const char *path =
        strncmp(outside->bytes, "phar://", 7) == 0 ? outside->bytes : zl_path_resolve(cx, outside->bytes, buffer);
    if (!path || !*name || zl_phar_check_name(name) || zl_phar_is_magic(name) ||
        zl_phar_find(archive, name, strlen(name)) || !zl_stream_stat_path(cx, path, ZL_STAT_QUIET, &status)) {
        return false;
    }
    zl_phar_entry *entry = zl_phar_add(cx, archive, name, strlen(name));
    zl_phar_set_text(cx, &entry->mount, zl_string_from_c(cx, path));
    entry->is_directory = S_ISDIR(status.st_mode);
    return archive->has_mounts = true;
}

//@ final static function Phar::mount(path $pharPath, path $externalPath): void
//@ final static function PharData::mount(path $pharPath, path $externalPath): void
static void mount(zl_context *cx, zl_string *name, zl_string *outside) {
    zl_phar *archive = zl_phar_running(cx);
    bool is_url = strncmp(name->bytes, "phar://", 7) == 0;
    if (archive && is_url) {
        ZL_SPL_THROW(cx, PharException,
                     "Can only mount internal paths within a phar archive, use a relative path instead of \"%s\"",
                     name->bytes);
        return;
    }
    zl_phar_location location = {0};
    if (is_url && zl_phar_locate(cx, name->bytes, false, &location))
        archive = zl_phar_load(cx, location.archive->bytes, NULL);
    if (!archive && !is_url && zl_current_file(cx)) archive = zl_phar_known(cx, zl_current_file(cx)->bytes);
    zl_phar_retain(archive);
    const char *inner = location.entry ? location.entry->bytes : name->bytes;
    if (!archive) {
        ZL_SPL_THROW(cx, PharException, "Mounting of %s to %s failed", name->bytes, outside->bytes);
    } else if (!mount_at(cx, archive, inner, outside)) {
        ZL_SPL_THROW(cx, PharException, "Mounting of %s%s to %s within phar %s failed", is_url ? "/" : "", inner,
                     outside->bytes, archive->path->bytes);
    }
    zl_phar_release(cx, archive);
    zl_phar_location_free(cx, &location);
}

typedef enum server_variable { PHP_SELF, REQUEST_URI, SCRIPT_FILENAME, SCRIPT_NAME, MUNGED_COUNT } server_variable;

static const char *const munged_names[MUNGED_COUNT] = {"PHP_SELF", "REQUEST_URI", "SCRIPT_FILENAME", "SCRIPT_NAME"};

//@ final static function Phar::mungServer(array $variables): void
//@ final static function PharData::mungServer(array $variables): void
static void mung_server(zl_context *cx, zl_array *names) {
    const char *fault = !names->count ? "No values" : names->count > MUNGED_COUNT ? "Too many values" : NULL;
    ZL_ARRAY_EACH (names, position) {
        zl_value name = zl_deref(names->values[position]);
        if (!zl_is(name, ZL_STRING)) fault = fault ?: "Non-string value";
        for (int i = 0; i < MUNGED_COUNT && !fault; i++)
            zl_phar_state_of(cx)->munged |= (uint32_t)zl_string_is(name.string, munged_names[i]) << i;
    }
    if (!fault) return;
    ZL_SPL_THROW(cx, PharException,
                 "%s passed to Phar::mungServer(), expecting an array of any of these strings: PHP_SELF, REQUEST_URI, "
                 "SCRIPT_FILENAME, SCRIPT_NAME",
                 fault);
}

typedef struct web_request {
    zl_phar *archive;
    zl_string *base; // The URL's path up to the archive's name.
    zl_string *name; // Of the entry, with a leading slash.
} web_request;

static const char *server_text(zl_context *cx, const char *name) {
    const zl_value *value = zl_array_find_bytes(zl_input_original(cx, ZL_SUPERGLOBAL_SERVER), name, strlen(name));
    return value && zl_is(*value, ZL_STRING) ? value->string->bytes : NULL;
}

// Keeps the old value under "PHAR_" and the name.
static void replace_variable(zl_context *cx, zl_array *server, const char *name, const char *text) {
    zl_value *slot = zl_array_find_bytes(server, name, strlen(name));
    if (!slot || !text) return;
    zl_value old = *slot;
    *slot = zl_string_value(zl_string_from_c(cx, text));
    zl_string *key = zl_string_format(cx, "PHAR_%s", name);
    zl_array_set(cx, server, key, old);
    zl_string_release(cx, key);
}

// What follows the prefix in a variable, or NULL.
static const char *after(zl_context *cx, const char *name, const zl_string *prefix) {
    const char *text = server_text(cx, name);
    return text && strlen(text) > prefix->length && strncmp(text, prefix->bytes, prefix->length) == 0
               ? text + prefix->length
               : NULL;
}

static void mung_variables(zl_context *cx, const web_request *request, const zl_string *url) {
    zl_provide_superglobals(cx, 1U << ZL_SUPERGLOBAL_SERVER);
    zl_value *variable = zl_variable_find(cx->globals, ZL_STR("_SERVER"));
    if (!variable || !zl_is(zl_deref(*variable), ZL_ARRAY)) return;
    zl_array *server = zl_array_separate(cx, zl_deref_slot(variable));
    replace_variable(cx, server, "PATH_INFO", after(cx, "PATH_INFO", request->name));
    replace_variable(cx, server, "PATH_TRANSLATED", url->bytes);
    const char *const texts[MUNGED_COUNT] = {after(cx, "PHP_SELF", request->base),
                                             after(cx, "REQUEST_URI", request->base), url->bytes, request->name->bytes};
    for (int i = 0; i < MUNGED_COUNT; i++) {
        if (zl_phar_state_of(cx)->munged >> i & 1) replace_variable(cx, server, munged_names[i], texts[i]);
    }
}

static void run_script(zl_context *cx, const web_request *request, zl_string *url) {
    mung_variables(cx, request, url);
    zl_phar_set_text(cx, &zl_phar_state_of(cx)->directory, NULL);
    bool is_repeat;
    const zl_unit *unit = zl_open_included(cx, url, ZL_REQUIRE, &is_repeat);
    if (unit) zl_release(cx, zl_run_included(cx, unit, ZL_REQUIRE));
}

static void send_file(zl_context *cx, zl_string *url, const char *media_type) {
    zl_stream *stream = zl_stream_open(cx, url, "rb", ZL_OPEN_REPORT, NULL);
    struct stat status;
    if (stream && zl_stream_stat(cx, stream, &status)) {
        zl_string *const headers[] = {zl_string_format(cx, "Content-type: %s", media_type),
                                      zl_string_format(cx, "Content-length: %jd", (intmax_t)status.st_size)};
        for (size_t i = 0; i < ZL_COUNT_OF(headers); i++) {
            zl_header_set(cx, headers[i], true, 0);
            zl_string_release(cx, headers[i]);
        }
        zl_stream_pass_through(cx, stream);
    }
    zl_stream_close(cx, stream);
}

static const char *media_type_of(const char *extension) {
    static const char *const types[][2] = {
        {" c cc cpp c++ dtd h log rng txt xsd ", "text/plain"},
        {" avi ", "video/avi"},
        {" bmp ", "image/bmp"},
        {" css ", "text/css"},
        {" gif ", "image/gif"},
        {" htm html htmls ", "text/html"},
        {" ico ", "image/x-ico"},
        {" jpe jpg jpeg ", "image/jpeg"},
        {" js ", "application/x-javascript"},
        {" mid midi ", "audio/midi"},
        {" mod ", "audio/mod"},
        {" mov ", "movie/quicktime"},
        {" mp3 ", "audio/mp3"},
        {" mpg mpeg ", "video/mpeg"},
        {" pdf ", "application/pdf"},
        {" png ", "image/png"},
        {" swf ", "application/shockwave-flash"},
        {" tif tiff ", "image/tiff"},
        {" wav ", "audio/wav"},
        {" xbm ", "image/xbm"},
        {" xml ", "text/xml"},
    };
    char word[16];
    bool fits = snprintf(word, sizeof word, " %s ", extension) < (int)sizeof word && !strchr(extension, ' ');
    for (size_t i = 0; fits && i < ZL_COUNT_OF(types); i++) {
        if (strstr(types[i][0], word)) return types[i][1];
    }
    return *extension ? "application/octet-stream" : "text/plain";
}

static void serve(zl_context *cx, const web_request *request, const zl_array *overrides) {
    const char *dot = strrchr(request->name->bytes, '.');
    const char *extension = dot ? dot + 1 : "";
    const zl_value *override = zl_array_find_bytes(overrides, extension, strlen(extension));
    zl_value action = override                         ? zl_retain(zl_deref(*override))
                      : strcmp(extension, "phps") == 0 ? zl_int(SHOW_AS_SOURCE)
                      : strcmp(extension, "php") == 0 || strcmp(extension, "inc") == 0
                          ? zl_int(RUN_AS_PHP)
                          : zl_string_value(zl_string_from_c(cx, media_type_of(extension)));
    zl_string *url = zl_phar_url(cx, request->archive, request->name->bytes + 1);
    if (zl_is(action, ZL_STRING)) {
        send_file(cx, url, action.string->bytes);
    } else if (action.tag == ZL_INT && action.integer == RUN_AS_PHP) {
        run_script(cx, request, url);
    } else if (action.tag == ZL_INT && action.integer == SHOW_AS_SOURCE) {
        zl_release(cx, zl_phar_call(cx, ZL_STR("highlight_file"), 1, (zl_value[]){zl_retain(zl_string_value(url))}));
    } else {
        ZL_SPL_THROW(
            cx, PharException,
            "Unknown mime type specifier used%s, only Phar::PHP, Phar::PHPS and a mime type string are allowed",
            action.tag == ZL_INT ? "" : " (not a string or int)");
    }
    zl_string_release(cx, url);
    zl_release(cx, action);
}

static void refuse(zl_context *cx, int status, const char *reason, const char *title, const char *heading) {
    zl_string *line = zl_string_format(cx, "HTTP/1.1 %d %s", status, reason);
    zl_header_set(cx, line, true, status);
    zl_phar_set_text(
        cx, &line,
        zl_string_format(
            cx, "<html>\n <head>\n  <title>%s</title>\n </head>\n <body>\n  <h1>%d - %s</h1>\n </body>\n</html>", title,
            status, heading));
    zl_echo(cx, line);
    zl_string_release(cx, line);
}

// Makes the name that of the file which it starts with, if there is one.
static bool find_file(zl_context *cx, web_request *request, const char *wanted) {
    zl_string *name = zl_phar_normalize(cx, wanted);
    const zl_phar_entry *entry = NULL;
    for (const char *end = name->bytes + name->length; end && !entry;
         end = memrchr(name->bytes, '/', (size_t)(end - name->bytes))) {
        entry = zl_phar_find(request->archive, name->bytes, (size_t)(end - name->bytes));
    }
    zl_string_release(cx, name);
    if (entry && !entry->is_directory)
        zl_phar_set_text(cx, &request->name, zl_string_format(cx, "/%s", entry->name->bytes));
    return entry && !entry->is_directory;
}

// False if the request is not for this archive.
static bool read_request(zl_context *cx, web_request *request) {
    const char *script = server_text(cx, "SCRIPT_NAME");
    const char *name = strrchr(request->archive->path->bytes, '/') + 1;
    zl_note_client_use(cx, "the request's URL");
    if (!cx->request->options.method || !script || !strstr(script, name)) return false;
    request->base = zl_string_from_c(cx, script);
    request->name = zl_string_from_c(cx, server_text(cx, "PATH_INFO") ?: "");
    return true;
}

static bool rewrite_name(zl_context *cx, web_request *request, const zl_callable *rewrite) {
    zl_value result = zl_call(cx, rewrite, 1, (zl_value[]){zl_string_value(request->name)});
    if (zl_is(result, ZL_STRING)) zl_phar_set_text(cx, &request->name, zl_retain(result).string);
    if (zl_is(result, ZL_FALSE)) refuse(cx, 403, "Access Denied", "Access Denied", "File Access Denied");
    if (!zl_accepts(ZL_TYPE_STRING | ZL_TYPE_FALSE, result))
        ZL_SPL_THROW(cx, PharException, "phar error: rewrite callback must return a string or false");
    zl_release(cx, result);
    return zl_is(result, ZL_STRING);
}

static void answer(zl_context *cx, web_request *request, const zl_string *index, const zl_string *fallback,
                   const zl_array *overrides) {
    bool is_root = !request->name->length || zl_string_is(request->name, "/");
    if (!find_file(cx, request,
                   !is_root                 ? request->name->bytes
                   : index && index->length ? index->bytes
                                            : "index.php")) {
        if (fallback && find_file(cx, request, fallback->bytes)) {
            zl_string *url = zl_phar_url(cx, request->archive, request->name->bytes + 1);
            run_script(cx, request, url);
            zl_string_release(cx, url);
        } else {
            refuse(cx, 404, "Not Found", "File Not Found", "File Not Found");
        }
    } else if (is_root) {
        zl_string *location = zl_string_format(cx, "Location: %s%s", request->base->bytes, request->name->bytes);
        zl_header_set_text(cx, "HTTP/1.1 301 Moved Permanently", true);
        zl_header_set(cx, location, true, 301);
        zl_string_release(cx, location);
    } else {
        serve(cx, request, overrides);
    }
}

//@ final static function Phar::webPhar(?string $alias = null, ?path $index = null,
//@     ?path $fileNotFoundScript = null, array $mimeTypes = [], ?callable $rewrite = null): void
//@ final static function PharData::webPhar(?string $alias = null, ?path $index = null,
//@     ?path $fileNotFoundScript = null, array $mimeTypes = [], ?callable $rewrite = null): void
static void web_phar(zl_context *cx, zl_string *alias, zl_string *index, zl_string *fallback, zl_array *overrides,
                     zl_callable *rewrite) {
    web_request request = {map_script(cx, alias)};
    if (!request.archive || !read_request(cx, &request)) return;
    zl_phar_retain(request.archive);
    if (!rewrite || rewrite_name(cx, &request, rewrite)) answer(cx, &request, index, fallback, overrides);
    zl_phar_release(cx, request.archive);
    zl_string_release(cx, request.base);
    zl_string_release(cx, request.name);
    if (!cx->exception) zl_throw_exit(cx);
}
