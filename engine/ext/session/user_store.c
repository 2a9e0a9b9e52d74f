// The store that a script provides, and SessionHandler, through which that can use the built-in one.
#include "ext/session/session.h"

#include "request/lifecycle.h"

//@ interface SessionHandlerInterface
//@ function SessionHandlerInterface::open(string $path, string $name): ~bool
//@ function SessionHandlerInterface::close(): ~bool
//@ function SessionHandlerInterface::read(string $id): ~string|false
//@ function SessionHandlerInterface::write(string $id, string $data): ~bool
//@ function SessionHandlerInterface::destroy(string $id): ~bool
//@ function SessionHandlerInterface::gc(int $max_lifetime): ~int|false

//@ interface SessionIdInterface
//@ function SessionIdInterface::create_sid(): ~string

//@ interface SessionUpdateTimestampHandlerInterface
//@ function SessionUpdateTimestampHandlerInterface::validateId(string $id): ~bool
//@ function SessionUpdateTimestampHandlerInterface::updateTimestamp(string $id, string $data): ~bool

//@ class SessionHandler implements SessionHandlerInterface, SessionIdInterface

static bool has_callback(zl_context *cx, zl_session_callback which) {
    return zl_session_of(cx)->callbacks[which].function;
}

// Undefined on a failure.
static zl_value call(zl_context *cx, zl_session_callback which, uint32_t count, const zl_value *arguments) {
    zl_session *session = zl_session_of(cx);
    if (session->in_callback) {
        session->in_callback = false;
        zl_warn(cx, "Cannot call session save handler in a recursive manner");
        return zl_undefined();
    }
    if (cx->exception || !has_callback(cx, which)) return zl_undefined();
    zl_callable callback = zl_callable_retain(&session->callbacks[which]);
    for (uint32_t i = 0; i < count; i++)
        zl_retain(arguments[i]);
    session->in_callback = true;
    zl_value result = zl_call(cx, &callback, count, arguments);
    session->in_callback = false;
    for (uint32_t i = 0; i < count; i++)
        zl_release(cx, arguments[i]);
    zl_callable_release(cx, &callback);
    zl_settle_exception(cx);
    return result;
}

#define NOT_A_BOOL "Session callback must have a return value of type bool, %s returned"

// Either string may be NULL, and is then not passed.
static bool call_for_truth(zl_context *cx, zl_session_callback which, zl_string *first, zl_string *second) {
    zl_value arguments[] = {first ? zl_string_value(first) : zl_null(), second ? zl_string_value(second) : zl_null()};
    zl_value result = call(cx, which, (first != NULL) + (second != NULL), arguments);
    if (zl_is_bool(result) || !zl_is_defined(result)) return zl_is(result, ZL_TRUE);
    if (zl_is(result, ZL_INT) && (result.integer == 0 || result.integer == -1)) {
        zl_complain(cx, ZL_E_DEPRECATED, NOT_A_BOOL, "int");
        return result.integer == 0;
    }
    zl_throw(cx, ZL_TYPE_ERROR, NOT_A_BOOL, zl_value_name(result));
    zl_release(cx, result);
    return false;
}

static bool open_store(zl_context *cx, zl_string *path, zl_string *name) {
    if (has_callback(cx, ZL_SESSION_OPEN)) return call_for_truth(cx, ZL_SESSION_OPEN, path, name);
    zl_warn(cx, "User session functions are not defined");
    return false;
}

static bool close_store(zl_context *cx) {
    return call_for_truth(cx, ZL_SESSION_CLOSE, NULL, NULL);
}

static zl_string *read_session(zl_context *cx, zl_string *id) {
    zl_value result = call(cx, ZL_SESSION_READ, 1, (zl_value[]){zl_string_value(id)});
    if (zl_is(result, ZL_STRING)) return result.string;
    zl_release(cx, result);
    return NULL;
}

static bool write_session(zl_context *cx, zl_string *id, zl_string *data) {
    return call_for_truth(cx, ZL_SESSION_WRITE, id, data);
}

static bool touch_session(zl_context *cx, zl_string *id, zl_string *data) {
    return call_for_truth(cx, has_callback(cx, ZL_SESSION_TOUCH) ? ZL_SESSION_TOUCH : ZL_SESSION_WRITE, id, data);
}

static bool destroy_session(zl_context *cx, zl_string *id) {
    return call_for_truth(cx, ZL_SESSION_DESTROY, id, NULL);
}

static int64_t collect_sessions(zl_context *cx, int64_t lifetime) {
    zl_value result = call(cx, ZL_SESSION_COLLECT, 1, (zl_value[]){zl_int(lifetime)});
    zl_release(cx, result);
    return zl_is(result, ZL_INT) ? result.integer : zl_is(result, ZL_TRUE) ? 1 : -1;
}

static zl_string *create_id(zl_context *cx) {
    if (!has_callback(cx, ZL_SESSION_CREATE_ID)) return zl_session_random_id(cx);
    zl_value result = call(cx, ZL_SESSION_CREATE_ID, 0, NULL);
    if (zl_is(result, ZL_STRING)) return result.string;
    zl_throw(cx, ZL_ERROR, "%s",
             zl_is_defined(result) ? "Session id must be a string" : "No session id returned by function");
    zl_release(cx, result);
    return NULL;
}

static bool session_exists(zl_context *cx, zl_string *id) {
    return !has_callback(cx, ZL_SESSION_VALIDATE_ID) || call_for_truth(cx, ZL_SESSION_VALIDATE_ID, id, NULL);
}

const zl_session_store zl_session_user = {
    .name = "user",
    .open = open_store,
    .close = close_store,
    .read = read_session,
    .write = write_session,
    .touch = touch_session,
    .destroy = destroy_session,
    .collect = collect_sessions,
    .create_id = create_id,
    .exists = session_exists,
};

static bool can_use_parent(zl_context *cx, bool must_be_open) {
    const zl_session *session = zl_session_of(cx);
    if (!session->active) {
        zl_throw(cx, ZL_ERROR, "Session is not active");
    } else if (zl_session_current_store(cx) != &zl_session_user || !session->parent_store) {
        zl_throw(cx, ZL_ERROR, "Cannot call default session handler");
    } else if (must_be_open && !session->parent_open) {
        zl_warn(cx, "Parent session handler is not open");
    } else {
        return true;
    }
    return false;
}

//@ function SessionHandler::open(string $path, string $name): ~bool
static bool handler_open(zl_context *cx, zl_object *self, zl_string *path, zl_string *name) {
    if (!can_use_parent(cx, false)) return false;
    // The script chooses this path, so it gets the check that the setting would.
    bool is_setting = zl_string_equals(path, zl_ini_string(cx, ZL_INI(session_save_path)));
    if (!is_setting && !zl_session_path_is_allowed(cx, path)) return false;
    return zl_session_of(cx)->parent_open = zl_session_of(cx)->parent_store->open(cx, path, name);
}

//@ function SessionHandler::close(): ~bool
static bool handler_close(zl_context *cx, zl_object *self) {
    if (!can_use_parent(cx, true)) return false;
    zl_session_of(cx)->parent_open = false;
    return zl_session_of(cx)->parent_store->close(cx);
}

//@ function SessionHandler::read(string $id): ~string|false
static zl_string *handler_read(zl_context *cx, zl_object *self, zl_string *id) {
    return can_use_parent(cx, true) ? zl_session_of(cx)->parent_store->read(cx, id) : NULL;
}

//@ function SessionHandler::write(string $id, string $data): ~bool
static bool handler_write(zl_context *cx, zl_object *self, zl_string *id, zl_string *data) {
    return can_use_parent(cx, true) && zl_session_of(cx)->parent_store->write(cx, id, data);
}

//@ function SessionHandler::destroy(string $id): ~bool
static bool handler_destroy(zl_context *cx, zl_object *self, zl_string *id) {
    return can_use_parent(cx, true) && zl_session_of(cx)->parent_store->destroy(cx, id);
}

//@ function SessionHandler::gc(int $max_lifetime): ~int|false
static zl_value handler_gc(zl_context *cx, zl_object *self, int64_t lifetime) {
    int64_t count = can_use_parent(cx, true) ? zl_session_of(cx)->parent_store->collect(cx, lifetime) : -1;
    return count < 0 ? zl_bool(false) : zl_int(count);
}

//@ function SessionHandler::create_sid(): ~string
static zl_string *handler_create_sid(zl_context *cx, zl_object *self) {
    return can_use_parent(cx, false) ? zl_session_random_id(cx) : NULL;
}

static void register_function(zl_context *cx, zl_string *name) {
    zl_callable callable = {.function = zl_find_function(cx, name)};
    if (callable.function) zl_register_shutdown_function(cx, &callable, 0, NULL);
}

//@ function session_register_shutdown(): void
static void fn_session_register_shutdown(zl_context *cx) {
    // With no caller, this is the shutdown function that a handler object registered, and may since have withdrawn.
    if (cx->frame->caller || zl_session_of(cx)->closes_on_shutdown)
        register_function(cx, ZL_STR("session_write_close"));
}

// Takes the callbacks over.
static void install_callbacks(zl_context *cx, zl_callable *callbacks, zl_string *class_name, bool closes_on_shutdown) {
    zl_session *session = zl_session_of(cx);
    for (size_t i = 0; i < ZL_SESSION_CALLBACKS; i++) {
        if (!class_name && !callbacks[i].function) continue; // As in PHP, a callback that is left out stays.
        zl_callable old = session->callbacks[i];
        session->callbacks[i] = callbacks[i];
        callbacks[i] = old;
    }
    if (zl_session_current_store(cx) != &zl_session_user) session->parent_store = zl_session_current_store(cx);
    session->handler_class = class_name;
    session->closes_on_shutdown = closes_on_shutdown;
    if (closes_on_shutdown && !session->shutdown_registered) register_function(cx, ZL_STR("session_register_shutdown"));
    session->shutdown_registered |= closes_on_shutdown;
    session->installing_handler = true;
    zl_ini_change(cx, ZL_INI(session_save_handler), ZL_STR("user"), ZL_INI_USER, ZL_INI_RUNTIME);
    session->installing_handler = false;
}

static bool check_handler_arguments(zl_context *cx, zl_value handler, zl_value *flag) {
    if (!zl_instance_of(handler, ZL_CLASS(cx, SessionHandlerInterface))) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type SessionHandlerInterface, %s given",
                          zl_value_name(handler));
    } else if (zl_kind_of(*flag) > ZL_STRING) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must be of type bool, %s given", zl_value_name(*flag));
    }
    return !cx->exception;
}

static void collect_methods(zl_object *handler, zl_callable *callbacks) {
    zl_string *const names[ZL_SESSION_CALLBACKS] = {
        ZL_STR("open"), ZL_STR("close"),      ZL_STR("read"),       ZL_STR("write"),           ZL_STR("destroy"),
        ZL_STR("gc"),   ZL_STR("create_sid"), ZL_STR("validateid"), ZL_STR("updatetimestamp"),
    };
    for (size_t i = 0; i < ZL_SESSION_CALLBACKS; i++) {
        zl_callable method = {zl_table_find(&handler->class->methods, names[i]), handler, handler->class};
        if (method.function) callbacks[i] = zl_callable_retain(&method);
    }
}

static bool collect_callables(zl_context *cx, zl_callable *callbacks) {
    uint32_t count = cx->frame->argument_count;
    zl_complain(
        cx, ZL_E_DEPRECATED,
        "Providing individual callbacks instead of an object implementing SessionHandlerInterface is deprecated");
    if (count < ZL_SESSION_CREATE_ID && !cx->exception) {
        zl_throw(cx, ZL_ARGUMENT_COUNT_ERROR, "session_set_save_handler() expects at least 6 arguments, %u given",
                 count);
    }
    for (uint32_t i = 0; i < count && !cx->exception; i++) {
        if (i >= ZL_SESSION_CREATE_ID && zl_kind_of(zl_frame_argument(cx->frame, i)) <= ZL_NULL) continue;
        zl_callable callable;
        if (!zl_callable_argument(cx, cx->frame, i, &callable)) break;
        callbacks[i] = zl_callable_retain(&callable);
        zl_callable_finish(cx, &callable);
    }
    return !cx->exception;
}

//@ function session_set_save_handler($open, $close = UNKNOWN, callable $read = UNKNOWN, callable $write = UNKNOWN,
//@     callable $destroy = UNKNOWN, callable $gc = UNKNOWN, ?callable $create_sid = null,
//@     ?callable $validate_sid = null, ?callable $update_timestamp = null): bool
static bool fn_session_set_save_handler(zl_context *cx, zl_value open, zl_value close, zl_value read, zl_value write,
                                        zl_value destroy, zl_value collect, zl_callable *create, zl_callable *validate,
                                        zl_callable *touch) {
    zl_callable callbacks[ZL_SESSION_CALLBACKS] = {0};
    bool is_object = cx->frame->argument_count <= 2;
    bool accepted = is_object ? check_handler_arguments(cx, open, &close) : collect_callables(cx, callbacks);
    accepted = accepted && zl_session_can_change(cx, "Session save handler");
    if (accepted && is_object) {
        collect_methods(open.object, callbacks);
        install_callbacks(cx, callbacks, open.object->class->name, !zl_is_defined(close) || zl_to_bool(cx, close));
    } else if (accepted) {
        install_callbacks(cx, callbacks, NULL, false);
    }
    for (size_t i = 0; i < ZL_SESSION_CALLBACKS; i++)
        zl_callable_release(cx, &callbacks[i]);
    return accepted;
}
