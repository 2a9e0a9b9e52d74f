// libFuzzer's entry. ZLIFE_FUZZ_TARGET names one of the targets in the file ZLIFE_FUZZ_SCRIPT, which is parsers.php.
#include "sapi_fastcgi/protocol.h"
#include "zlife.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct input {
    const char *bytes;
    size_t length;
} input;

// libFuzzer passes no data of ours.
static zl_engine *engine;
static const char *target;
static bool has_parsed; // The script has come to its end for some input.

static size_t read_body(void *data, char *bytes, size_t size) {
    input *rest = data;
    size = zl_min_size(zl_min_size(size, rest->length), 61); // Small pieces put boundaries across reads.
    memcpy(bytes, rest->bytes, size);
    *rest = (input){rest->bytes + size, rest->length - size};
    return size;
}

static bool watch_output(void *data, const char *bytes, size_t length) {
    has_parsed |= memmem(bytes, length, "parsed", strlen("parsed")) != NULL;
    return true;
}

static void drop_log(void *data, int priority, const char *message) {
}

static const zl_host host = {.read_body = read_body, .write = watch_output, .log = drop_log};

static bool is_target(const char *name) {
    return strcmp(target, name) == 0;
}

static void feed_fastcgi(input records) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0) abort();
    if (write(ends[1], records.bytes, records.length) < 0) abort();
    shutdown(ends[1], SHUT_WR);
    fastcgi *connection = calloc(1, sizeof *connection);
    gateway request = {.host = &host};
    fastcgi_open(connection, ends[0]);
    while (fastcgi_receive(connection, &request)) {
        for (char body[100]; fastcgi_read_body(connection, body, sizeof body) > 0;) {
        }
        gateway_reset(&request);
        if (!fastcgi_finish(connection)) break;
    }
    zl_arena_free(&request.arena);
    free(connection);
    close(ends[0]);
    close(ends[1]);
}

static void feed_request(input given) {
    char *text = strndup(given.bytes, given.length);
    input body = given;
    zl_request_options options = {.host = &host, .host_data = &body, .method = "GET"};
    if (is_target("cookies")) options.cookies = options.authorization = text;
    if (is_target("form")) options.content_type = "application/x-www-form-urlencoded";
    if (is_target("multipart")) options.content_type = "multipart/form-data; boundary=B";
    if (options.content_type) {
        options.method = "POST";
        options.content_length = (int64_t)given.length;
    }
    zl_context *cx = zl_request_start(engine, &options);
    if (is_target("source")) {
        zl_request_run(cx, &(zl_script){ZL_LINT, "input", given.bytes, given.length});
    } else {
        zl_request_set_global(cx, "target", target, strlen(target));
        zl_request_set_global(cx, "input", given.bytes, given.length);
        zl_request_run(cx, &(zl_script){ZL_RUN_FILE, getenv("ZLIFE_FUZZ_SCRIPT")});
    }
    zl_request_shutdown(cx);
    free(text);
}

// What the engine keeps is known only to its own mappings, where LeakSanitizer does not look.
static void shut_down(void) {
    zl_engine_shutdown(engine);
    if (has_parsed || is_target("fastcgi") || is_target("source")) return;
    (void)fputs("The script failed for every input, so nothing was tested\n", stderr);
    _exit(1);
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    target = getenv("ZLIFE_FUZZ_TARGET");
    engine = zl_engine_startup(&(zl_engine_options){
        .sapi = ZL_SAPI_EMBED, .no_ini_files = true, .ini_overrides = "memory_limit=32M", .host = &host});
    if (!target || !engine) abort();
    return atexit(shut_down);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    (is_target("fastcgi") ? feed_fastcgi : feed_request)((input){(const char *)bytes, length});
    return 0;
}
