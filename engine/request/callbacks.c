// Shutdown functions and tick functions.
#include "request/lifecycle.h"

#include "vm/builtin.h"

typedef struct callback {
    struct callback *next;
    zl_callable callable;
    zl_array *arguments;
    bool running;
} callback;

//@ state
typedef struct registered_callbacks {
    callback *first_shutdown;
    callback *last_shutdown;
    callback *ticks;
} registered_callbacks;

static callback *new_callback(zl_context *cx, const zl_callable *callable, uint32_t count, const zl_value *arguments) {
    zl_array *list = zl_array_from_values(cx, arguments, count);
    callback *entry = zl_alloc(cx, sizeof *entry);
    *entry = (callback){.callable = zl_callable_retain(callable), .arguments = list};
    return entry;
}

static void call(zl_context *cx, const callback *entry) {
    zl_release(cx, zl_call(cx, &entry->callable, entry->arguments->count, entry->arguments->values));
}

void zl_register_shutdown_function(zl_context *cx, const zl_callable *callable, uint32_t count,
                                   const zl_value *arguments) {
    registered_callbacks *callbacks = ZL_STATE(cx, registered_callbacks);
    callback *entry = new_callback(cx, callable, count, arguments);
    *(callbacks->last_shutdown ? &callbacks->last_shutdown->next : &callbacks->first_shutdown) = entry;
    callbacks->last_shutdown = entry;
}

void zl_run_shutdown_functions(zl_context *cx) {
    const registered_callbacks *callbacks = ZL_STATE_IF_USED(cx, registered_callbacks);
    for (const callback *entry = callbacks ? callbacks->first_shutdown : NULL; entry; entry = entry->next) {
        call(cx, entry);
        if (!zl_handle_uncaught(cx)) return;
    }
}

void zl_register_tick_function(zl_context *cx, const zl_callable *callable, uint32_t count, const zl_value *arguments) {
    callback **link = &ZL_STATE(cx, registered_callbacks)->ticks;
    while (*link)
        link = &(*link)->next;
    *link = new_callback(cx, callable, count, arguments);
}

void zl_run_tick_functions(zl_context *cx) {
    const registered_callbacks *callbacks = ZL_STATE_IF_USED(cx, registered_callbacks);
    for (callback *entry = callbacks ? callbacks->ticks : NULL; entry && !cx->exception; entry = entry->next) {
        if (entry->running) continue;
        entry->running = true;
        call(cx, entry);
        entry->running = false;
    }
}

//@ extension standard

//@ function register_shutdown_function(callable $callback, mixed ...$args): void
static void fn_register_shutdown_function(zl_context *cx, zl_callable *callable, zl_arguments arguments) {
    zl_register_shutdown_function(cx, callable, arguments.count, arguments.values);
}

//@ function register_tick_function(callable $callback, mixed ...$args): bool
static bool fn_register_tick_function(zl_context *cx, zl_callable *callable, zl_arguments arguments) {
    zl_register_tick_function(cx, callable, arguments.count, arguments.values);
    return true;
}

//@ function unregister_tick_function(callable $callback): void
static void fn_unregister_tick_function(zl_context *cx, zl_callable *callable) {
    callback **link = &ZL_STATE(cx, registered_callbacks)->ticks;
    while (*link && !zl_callable_equals(&(*link)->callable, callable))
        link = &(*link)->next;
    callback *entry = *link;
    if (!entry) return;
    if (entry->running) {
        zl_throw(cx, ZL_ERROR, "Registered tick function cannot be unregistered while it is being executed");
        return;
    }
    *link = entry->next;
    zl_callable_release(cx, &entry->callable);
    zl_array_release(cx, entry->arguments);
    zl_free(cx, entry);
}
