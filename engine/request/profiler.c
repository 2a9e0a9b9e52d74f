// The sampling profiler. The watchdog sets a flag; the request's own thread then walks its frames.
#include "request/inspect.h"

#include "request/engine.h"
#include "request/ini.h"
#include "request/path.h"
#include "vm/builtin.h"

#include <errno.h>
#include <fcntl.h>
#include <syslog.h>
#include <unistd.h>

enum { DEEPEST_STACK = 256, MOST_SAMPLES_PER_SECOND = 10000 };

//@ ini zlife.profile = "" system
//@ ini zlife.profile_rate = "1000" system
//@ ini zlife.profile_calls = "0" system

//@ fresh state
typedef struct profile {
    int64_t period;
    int64_t last_tick; // Ticks are counted from 1970, so a request shorter than one has its fair chance of a sample.
    zl_array *counts;  // By stack.
} profile;

int64_t zl_profile_start(zl_context *cx) {
    if (!*zl_ini_text(cx, ZL_INI(zlife_profile))) return 0;
    int64_t rate = zl_ini_int(cx, ZL_INI(zlife_profile_rate));
    profile *self = ZL_STATE(cx, profile);
    self->period = 1000000 / (rate < 1 ? 1 : rate > MOST_SAMPLES_PER_SECOND ? MOST_SAMPLES_PER_SECOND : rate);
    self->last_tick = zl_now() / self->period;
    self->counts = zl_array_new_map(cx, 16);
    return self->period;
}

static void add_name(zl_context *cx, zl_buffer *stack, const char *name) {
    for (; *name; name++)
        zl_buffer_add_byte(cx, stack, *name == ';' || (unsigned char)*name < ' ' ? '_' : *name);
}

static void add_frame(zl_context *cx, zl_buffer *stack, const zl_function *function) {
    if (stack->length > 0) zl_buffer_add_byte(cx, stack, ';');
    if (function->name && function->scope && !(function->flags & ZL_FUNCTION_CLOSURE)) {
        add_name(cx, stack, function->scope->name->bytes);
        zl_buffer_add_text(cx, stack, "::");
    }
    const zl_string *name = function->name ? function->name : function->origin.file;
    add_name(cx, stack, name ? name->bytes : "{internal}");
}

// `leaf`, if given, has just returned.
static void sample(zl_context *cx, const zl_function *leaf) {
    profile *self = ZL_STATE_IF_USED(cx, profile);
    int64_t ticks = self && self->counts ? zl_now() / self->period - self->last_tick : 0;
    if (ticks <= 0) return;
    self->last_tick += ticks;
    const zl_function *functions[DEEPEST_STACK] = {leaf};
    size_t depth = leaf != NULL;
    const zl_frame *frame = cx->frame;
    for (; frame && depth < DEEPEST_STACK; frame = frame->caller) {
        if (!(frame->flags & ZL_FRAME_LEAVING)) functions[depth++] = frame->function;
    }
    zl_buffer stack = {0};
    if (frame) zl_buffer_add_text(cx, &stack, "{deep}");
    if (depth == 0) add_name(cx, &stack, cx->request->script ? cx->request->script->bytes : "{main}");
    while (depth-- > 0)
        add_frame(cx, &stack, functions[depth]);
    zl_string *key = zl_buffer_finish(cx, &stack);
    zl_value *count = zl_array_slot(cx, self->counts, zl_string_value(key));
    *count = zl_int((zl_is(*count, ZL_INT) ? count->integer : 0) + ticks);
    zl_string_release(cx, key);
}

void zl_profile_sample(zl_context *cx) {
    sample(cx, NULL);
}

static bool is_due(zl_context *cx) {
    return cx->interrupt & ZL_INTERRUPT_SAMPLE && atomic_fetch_and(&cx->interrupt, ~ZL_INTERRUPT_SAMPLE);
}

static void sample_caller(zl_context *cx, const zl_function *function, uint32_t count, const zl_value *arguments) {
    if (is_due(cx)) sample(cx, NULL);
}

static void sample_callee(zl_context *cx, const zl_function *function, zl_value result) {
    if (is_due(cx)) sample(cx, function);
}

const zl_observer zl_profile_observer = {.before_call = sample_caller, .after_call = sample_callee};

void zl_profile_write(zl_context *cx) {
    profile *self = ZL_STATE_IF_USED(cx, profile);
    if (!self || !self->counts) return;
    sample(cx, NULL);
    zl_buffer lines = {0};
    ZL_ARRAY_EACH (self->counts, position) {
        zl_buffer_format(cx, &lines, "%s %" PRId64 "\n", zl_array_key_at(self->counts, position).string->bytes,
                         self->counts->values[position].integer);
    }
    const char *path = zl_ini_text(cx, ZL_INI(zlife_profile));
    // One write, so that the stacks of concurrent requests do not mix.
    int descriptor = zl_path_open(cx, path, O_WRONLY | O_APPEND | O_CREAT, 0644);
    if (descriptor < 0 || write(descriptor, lines.bytes, lines.length) < 0) {
        zl_string *message =
            zl_string_format(cx, "PHP Warning:  Cannot write zlife.profile (%s): %s", path, zl_error_text(errno));
        zl_log(cx, LOG_WARNING, message->bytes);
        zl_string_release(cx, message);
    }
    if (descriptor >= 0) close(descriptor);
    zl_buffer_free(cx, &lines);
}
