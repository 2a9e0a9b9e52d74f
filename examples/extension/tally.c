// An outside extension: it counts words, and the calls of PHP functions whose names start with "tallied_".
//
//     zlife-extension tally.c && zlife -d extension=./tally.so -r 'echo tally_words("to be or not");'
#include "code/module.h"
#include "request/request.h"
#include "vm/builtin.h"

#include <syslog.h>

//@ module tally version "1.0.0" requires standard

//@ ini tally.separators = " " all
//@ ini tally.trace = "0" system

//@ const int TALLY_MOST_WORDS
enum { TALLY_MOST_WORDS = 1000 };

// Each request has its own, zeroed, in its own memory.
//@ state
typedef struct tally {
    int64_t calls;
    int64_t compilations;
} tally;

//@ function tally_words(string $text): int
static int64_t tally_words(zl_context *cx, zl_string *text) {
    const zl_string *separators = zl_ini_string(cx, ZL_INI(tally_separators));
    int64_t count = 0;
    bool in_word = false;
    for (size_t i = 0; i < text->length; i++) {
        bool is_letter = !memchr(separators->bytes, text->bytes[i], separators->length);
        count += is_letter && !in_word;
        in_word = is_letter;
    }
    if (count > TALLY_MOST_WORDS) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "has too many words");
    return count;
}

//@ function tally_report(): array
static zl_array *tally_report(zl_context *cx) {
    zl_array *report = zl_array_new_map(cx, 2);
    zl_array_set(cx, report, ZL_STR("calls"), zl_int(ZL_STATE(cx, tally)->calls));
    zl_array_set(cx, report, ZL_STR("compilations"), zl_int(ZL_STATE(cx, tally)->compilations));
    return report;
}

//@ final class Tally implements Countable
//@ private int Tally::$total = 0

//@ function Tally::add(string $text): static
static zl_object *tally_add(zl_context *cx, zl_object *self, zl_string *text) {
    self->slots[0].integer += tally_words(cx, text);
    return zl_retain(zl_object_value(self)).object;
}

//@ function Tally::count(): int
static int64_t tally_count(zl_context *cx, zl_object *self) {
    return self->slots[0].integer;
}

static bool is_tallied(const zl_function *function) {
    return strncmp(function->name->bytes, "tallied_", strlen("tallied_")) == 0;
}

static void count_call(zl_context *cx, const zl_function *function, uint32_t count, const zl_value *arguments) {
    ZL_STATE(cx, tally)->calls++;
}

static void count_compilation(zl_context *cx, const zl_unit *unit) {
    ZL_STATE(cx, tally)->compilations++;
}

//@ observer
static const zl_observer observer = {
    .after_compile = count_compilation,
    .watches = is_tallied,
    .before_call = count_call,
};

static void trace(zl_context *cx, const char *message) {
    if (zl_ini_bool(cx, ZL_INI(tally_trace))) zl_log(cx, LOG_INFO, message);
}

//@ hook module_startup
static void start_module(zl_context *cx) {
    trace(cx, "tally: module startup");
}

//@ hook request_startup
static void start_request(zl_context *cx) {
    trace(cx, "tally: request startup");
}

//@ hook request_shutdown
static void end_request(zl_context *cx) {
    trace(cx, "tally: request shutdown");
}

//@ hook post_shutdown
static void finish_request(zl_context *cx) {
    trace(cx, "tally: post-shutdown");
}
