// Telling extensions, and tracers, about compilation and calls.
#include "compile/observe.h"

#include "code/catalog.h"
#include "vm/handler.h"

#include <sys/sdt.h>

zl_string *zl_before_compile(zl_context *cx, const zl_string *file, const zl_string *source) {
    const zl_catalog *catalog = zl_catalog_of(cx);
    DTRACE_PROBE1(zlife, compile__start, &*file->bytes);
    zl_string *text = zl_string_retain((zl_string *)source);
    for (uint32_t i = 0; i < catalog->observers.count; i++) {
        const zl_observer *observer = catalog->observers.items[i];
        zl_string *changed = observer->before_compile ? observer->before_compile(cx, file, text) : NULL;
        if (!changed) continue;
        zl_string_release(cx, text);
        text = changed;
    }
    return text;
}

void zl_after_compile(zl_context *cx, const zl_unit *unit, zl_string *source) {
    const zl_catalog *catalog = zl_catalog_of(cx);
    DTRACE_PROBE2(zlife, compile__done, &*unit->file->bytes, unit->main != NULL);
    zl_string_release(cx, source);
    for (uint32_t i = catalog->observers.count; i-- > 0;) {
        if (catalog->observers.items[i]->after_compile) catalog->observers.items[i]->after_compile(cx, unit);
    }
}

static bool watches(const zl_observer *observer, const zl_function *function) {
    return (observer->before_call || observer->after_call) && (!observer->watches || observer->watches(function));
}

void zl_observe_function(zl_context *cx, zl_function *function) {
    const zl_catalog *catalog = zl_catalog_of(cx);
    if (function->flags & (ZL_FUNCTION_SCRIPT | ZL_FUNCTION_THUNK | ZL_FUNCTION_TRAMPOLINE)) return;
    if (function->entry == zl_enter_observed) function->entry = zl_choose_entry(function);
    for (uint32_t i = 0; i < catalog->observers.count; i++) {
        if (watches(catalog->observers.items[i], function)) function->entry = zl_enter_observed;
    }
}

// For a function that some observer watches.
static bool is_for(const zl_catalog *catalog, const zl_observer *observer, const zl_function *function) {
    return catalog->observers.count == 1 || watches(observer, function);
}

static ZL_NOINLINE void report_call(zl_context *cx, const zl_frame *frame) {
    const zl_catalog *catalog = zl_catalog_of(cx);
    for (uint32_t i = 0; i < catalog->observers.count; i++) {
        const zl_observer *observer = catalog->observers.items[i];
        if (observer->before_call && is_for(catalog, observer, frame->function))
            observer->before_call(cx, frame->function, frame->argument_count, frame->registers);
    }
}

static ZL_NOINLINE void report_return(zl_context *cx, const zl_function *function, zl_value result) {
    const zl_catalog *catalog = zl_catalog_of(cx);
    for (uint32_t i = catalog->observers.count; i-- > 0;) {
        const zl_observer *observer = catalog->observers.items[i];
        if (observer->after_call && is_for(catalog, observer, function))
            observer->after_call(cx, function, zl_deref(result));
    }
}

ZL_HANDLER(zl_enter_observed) {
    const zl_function *function = frame->function;
    report_call(cx, frame);
    zl_value result = (zl_needs_slow_entry(frame) ? zl_enter_slowly : zl_choose_entry(function))(cx, frame, ip);
    report_return(cx, function, result);
    return result;
}
