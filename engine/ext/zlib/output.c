// Compressing the response: ob_gzhandler() and zlib.output_compression.
#include "request/output.h"
#include "ext/zlib/codec.h"
#include "request/ini.h"
#include "request/input.h"
#include "request/response.h"

static const char HANDLER_NAME[] = "zlib output compression";

enum { DEFAULT_CHUNK_SIZE = 16384 };

//@ state
typedef struct compression {
    zl_codec codec;
    int encoding; // 0 until a handler has chosen one.
    bool has_sent;
} compression;

// 0 when the client takes neither.
static int accepted_encoding(zl_context *cx) {
    const zl_value *header =
        zl_array_find(zl_input_original(cx, ZL_SUPERGLOBAL_SERVER), ZL_STR("HTTP_ACCEPT_ENCODING"));
    const char *accepted = header && zl_is(*header, ZL_STRING) ? header->string->bytes : "";
    return strstr(accepted, "gzip") ? ZLIB_ENCODING_GZIP : strstr(accepted, "deflate") ? ZLIB_ENCODING_DEFLATE : 0;
}

static const char *encoding_name(int encoding) {
    return encoding == ZLIB_ENCODING_GZIP ? "gzip" : "deflate";
}

static int64_t compression_setting(const zl_string *value) {
    return value && zl_string_is_folded(value, "on") ? 1 : zl_ini_parse_int(value);
}

static zl_string *compress_output(zl_context *cx, void *is_automatic, zl_string *text, int mode) {
    compression *state = ZL_STATE(cx, compression);
    bool is_discarded = mode & ZL_PHP_OUTPUT_HANDLER_CLEAN;
    if (mode & ZL_PHP_OUTPUT_HANDLER_START) {
        state->encoding = accepted_encoding(cx);
        state->has_sent = false;
    }
    if (is_discarded && state->encoding) return zl_empty_string();
    if (!state->has_sent) {
        if (zl_response_of(cx)->headers_sent || is_discarded) return NULL;
        if (is_automatic && !compression_setting(zl_ini_string(cx, ZL_INI(zlib_output_compression)))) return NULL;
        // A script that tells the length means its bytes to go out as they are.
        if (zl_header_find(cx, "Content-Length")) return NULL;
        if (state->encoding)
            zl_header_set_text(
                cx, state->encoding == ZLIB_ENCODING_GZIP ? "Content-Encoding: gzip" : "Content-Encoding: deflate",
                true);
        zl_header_set_text(cx, "Vary: Accept-Encoding", false);
        if (!state->encoding) return NULL;
        int64_t level = zl_ini_int(cx, ZL_INI(zlib_output_compression_level));
        zl_codec_end(&state->codec);
        zl_codec_start_deflating(
            cx, &state->codec,
            (zl_deflation){level >= 0 && level <= 9 ? (int)level : -1, state->encoding, MAX_MEM_LEVEL});
        state->has_sent = true;
    }
    int flush = mode & ZL_PHP_OUTPUT_HANDLER_FINAL   ? Z_FINISH
                : mode & ZL_PHP_OUTPUT_HANDLER_FLUSH ? Z_FULL_FLUSH
                                                     : Z_SYNC_FLUSH;
    zl_buffer output = {0};
    zl_codec_run(cx, &state->codec, text->bytes, text->length, flush, &output, SIZE_MAX);
    return zl_buffer_finish(cx, &output);
}

//@ function ob_gzhandler(string $data, int $flags): string|false
static zl_string *fn_ob_gzhandler(zl_context *cx, zl_string *text, int64_t mode) {
    // Compressing twice would give the client a page that it cannot read.
    return zl_output_is_started(cx, HANDLER_NAME) ? NULL : compress_output(cx, NULL, text, (int)mode);
}

//@ function zlib_get_coding_type(): string|false
static zl_string *fn_zlib_get_coding_type(zl_context *cx) {
    int encoding = ZL_STATE(cx, compression)->encoding;
    return encoding ? zl_string_from_c(cx, encoding_name(encoding)) : NULL;
}

static void start_compressing(zl_context *cx, int64_t setting) {
    if (setting <= 0 || zl_output_is_started(cx, HANDLER_NAME) ||
        !(ZL_STATE(cx, compression)->encoding = accepted_encoding(cx)))
        return;
    size_t chunk_size = setting == 1 ? DEFAULT_CHUNK_SIZE : (size_t)setting;
    zl_output_start(cx, ZL_STR("zlib output compression"), compress_output, cx, chunk_size,
                    ZL_PHP_OUTPUT_HANDLER_STDFLAGS);
    zl_string *handler = zl_ini_string(cx, ZL_INI(zlib_output_handler));
    if (handler && handler->length)
        zl_output_start_user(cx, zl_string_value(handler), chunk_size, ZL_PHP_OUTPUT_HANDLER_STDFLAGS);
}

static bool change_handler(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (stage != ZL_INI_RUNTIME || !zl_response_of(cx)->headers_sent) return true;
    zl_warn(cx, "Cannot change zlib.output_handler - headers already sent");
    return false;
}

static bool change_compression(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (stage != ZL_INI_RUNTIME) return true;
    if (zl_response_of(cx)->headers_sent) {
        zl_warn(cx, "Cannot change zlib.output_compression - headers already sent");
        return false;
    }
    start_compressing(cx, compression_setting(value));
    return true;
}

//@ ini zlib.output_compression = "0" all on_change(change_compression)
//@ ini zlib.output_compression_level = "-1" all
//@ ini zlib.output_handler = "" all on_change(change_handler)

//@ hook request_startup
static void start_with_request(zl_context *cx) {
    start_compressing(cx, compression_setting(zl_ini_string(cx, ZL_INI(zlib_output_compression))));
}
