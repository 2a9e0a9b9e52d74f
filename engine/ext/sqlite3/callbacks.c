// SQL functions, aggregates, collations and authorizers written in PHP.
#include "ext/sqlite3/database.h"

typedef struct zl_sqlite_callback {
    struct zl_sqlite_callback *next;
    zl_sqlite *database;
    zl_callable function;
    zl_callable finisher;
} callback;

typedef struct aggregate {
    zl_value state;
    int64_t rows;
} aggregate;

typedef struct invocation {
    const callback *target;
    sqlite3_context *context;
    int count;
    sqlite3_value **values;
    const char *texts[4];
    int lengths[2];
    int outcome;
} invocation;

static bool run_guarded(zl_sqlite *database, void (*run)(zl_context *cx, void *data), invocation *call) {
    database->calls_running++;
    bool finished = zl_guard_callback(database->cx, &database->bailed_out, run, call);
    database->calls_running--;
    return finished;
}

static zl_value to_php(zl_context *cx, sqlite3_value *value) {
    switch (sqlite3_value_type(value)) {
    case SQLITE_NULL: return zl_null();
    case SQLITE_INTEGER: return zl_int(sqlite3_value_int64(value));
    case SQLITE_FLOAT: return zl_float(sqlite3_value_double(value));
    default: {
        const char *bytes = (const char *)sqlite3_value_text(value);
        return zl_string_value(zl_string_new(cx, bytes, (size_t)sqlite3_value_bytes(value)));
    }
    }
}

// Takes the value over.
static void give_result(zl_context *cx, sqlite3_context *context, zl_value value) {
    if (value.tag == ZL_INT) {
        sqlite3_result_int64(context, value.integer);
    } else if (value.tag == ZL_FLOAT) {
        sqlite3_result_double(context, value.real);
    } else if (zl_kind_of(value) > ZL_NULL) {
        zl_replace(cx, &value, zl_string_value(zl_to_string(cx, value)));
        sqlite3_result_text64(context, value.string->bytes, value.string->length, SQLITE_TRANSIENT, SQLITE_UTF8);
    }
    zl_release(cx, value);
}

// A negative count is the end of an aggregate.
static void call_function(zl_context *cx, void *data) {
    const invocation *call = data;
    bool finishes = call->count < 0;
    aggregate *group = call->target->finisher.function ? sqlite3_aggregate_context(call->context, sizeof *group) : NULL;
    zl_array *arguments = zl_array_new(cx, (size_t)call->count + 3);
    if (group) {
        zl_array_push(cx, arguments, zl_is_defined(group->state) ? group->state : zl_null());
        zl_array_push(cx, arguments, zl_int(finishes ? 0 : ++group->rows));
        group->state = zl_undefined();
    }
    for (int i = 0; i < call->count; i++)
        zl_array_push(cx, arguments, to_php(cx, call->values[i]));
    // The state is passed by reference to a callback that asks for that.
    if (group) zl_make_reference(cx, &arguments->values[0]);
    zl_value result =
        zl_call_with(cx, finishes ? &call->target->finisher : &call->target->function, 0, NULL, arguments);
    zl_array_release(cx, arguments);
    if (group && !finishes) {
        group->state = result;
    } else {
        give_result(cx, call->context, result);
    }
}

static void on_call(sqlite3_context *context, int count, sqlite3_value **values) {
    const callback *target = sqlite3_user_data(context);
    if (!run_guarded(target->database, call_function, &(invocation){target, context, count, values})) {
        sqlite3_result_error(context, "failed to invoke callback", -1);
    }
}

static void on_finish(sqlite3_context *context) {
    on_call(context, -1, NULL);
}

static void call_collation(zl_context *cx, void *data) {
    invocation *call = data;
    zl_value texts[2];
    for (int i = 0; i < 2; i++)
        texts[i] = zl_string_value(zl_string_new(cx, call->texts[i], (size_t)call->lengths[i]));
    zl_value order = zl_call(cx, &call->target->function, 2, texts);
    if (order.tag == ZL_INT) {
        call->outcome = (order.integer > 0) - (order.integer < 0);
    } else if (!cx->exception) {
        zl_warn(cx, "An error occurred while invoking the compare callback (invalid return type).  Collation behaviour "
                    "is undefined.");
    }
    zl_release(cx, order);
    for (int i = 0; i < 2; i++)
        zl_release(cx, texts[i]);
}

static int on_compare(void *data, int left_length, const void *left, int right_length, const void *right) {
    invocation call = {data, .texts = {left, right}, .lengths = {left_length, right_length}};
    run_guarded(call.target->database, call_collation, &call);
    return call.outcome;
}

// Callbacks stay until the database closes, since a running statement may still use one that has been replaced.
static callback *add_callback(zl_context *cx, zl_sqlite *database, const zl_callable *function,
                              const zl_callable *finisher) {
    callback *added = zl_alloc(cx, sizeof *added);
    *added = (callback){database->callbacks, database, zl_callable_retain(function),
                        finisher ? zl_callable_retain(finisher) : (zl_callable){0}};
    return database->callbacks = added;
}

bool zl_sqlite_add_function(zl_context *cx, zl_sqlite *database, const zl_string *name, const zl_callable *function,
                            const zl_callable *finisher, int64_t count, int64_t flags) {
    return name->length > 0 &&
           sqlite3_create_function(database->handle, name->bytes, (int)count, (int)flags | SQLITE_UTF8,
                                   add_callback(cx, database, function, finisher), finisher ? NULL : on_call,
                                   finisher ? on_call : NULL, finisher ? on_finish : NULL) == SQLITE_OK;
}

bool zl_sqlite_add_collation(zl_context *cx, zl_sqlite *database, const zl_string *name, const zl_callable *compare) {
    return name->length > 0 &&
           sqlite3_create_collation(database->handle, name->bytes, SQLITE_UTF8,
                                    add_callback(cx, database, compare, NULL), on_compare) == SQLITE_OK;
}

// A name that an expression gives is not known yet, so it cannot be checked.
static void check_attachment(zl_context *cx, void *data) {
    invocation *call = data;
    const char *name = call->texts[0];
    if (name ? !zl_sqlite_may_open(cx, name) : zl_has_open_basedir(cx)) call->outcome = SQLITE_DENY;
}

static void call_authorizer(zl_context *cx, void *data) {
    invocation *call = data;
    zl_callable authorizer = zl_callable_retain(&call->target->database->authorizer);
    zl_value arguments[5] = {zl_int(call->count)};
    for (int i = 0; i < 4; i++)
        arguments[i + 1] = call->texts[i] ? zl_string_value(zl_string_from_c(cx, call->texts[i])) : zl_null();
    zl_value answer = zl_call(cx, &authorizer, 5, arguments);
    bool valid = answer.tag == ZL_INT && answer.integer >= SQLITE_OK && answer.integer <= SQLITE_IGNORE;
    call->outcome = valid ? (int)answer.integer : SQLITE_DENY;
    if (!valid && !cx->exception) call->target->database->refuse_answer(cx, call->target->database, answer);
    zl_release(cx, answer);
    for (int i = 1; i < 5; i++)
        zl_release(cx, arguments[i]);
    zl_callable_release(cx, &authorizer);
}

static int on_authorize(void *data, int action, const char *first, const char *second, const char *schema,
                        const char *trigger) {
    zl_sqlite *database = data;
    // It names one folder for the whole process, and frees the name that other threads are reading.
    if (action == SQLITE_PRAGMA && second && strcasecmp(first, "temp_store_directory") == 0) return SQLITE_IGNORE;
    invocation call = {&(callback){.database = database}, .count = action, .texts = {first, second, schema, trigger}};
    if (action == SQLITE_ATTACH && !run_guarded(database, check_attachment, &call)) return SQLITE_DENY;
    if (call.outcome != SQLITE_OK || !database->authorizer.function) return call.outcome;
    return run_guarded(database, call_authorizer, &call) ? call.outcome : SQLITE_DENY;
}

void zl_sqlite_install_authorizer(zl_sqlite *database) {
    sqlite3_set_authorizer(database->handle, on_authorize, database);
}

void zl_sqlite_set_authorizer(zl_context *cx, zl_sqlite *database, const zl_callable *authorizer) {
    zl_callable old = database->authorizer;
    database->authorizer = authorizer ? zl_callable_retain(authorizer) : (zl_callable){0};
    zl_sqlite_install_authorizer(database); // Again, so that prepared statements are checked afresh.
    zl_callable_release(cx, &old);
}

void zl_sqlite_release_callbacks(zl_context *cx, zl_sqlite *database) {
    zl_callable_release(cx, &database->authorizer);
    while (database->callbacks) {
        callback *first = database->callbacks;
        database->callbacks = first->next;
        zl_callable_release(cx, &first->function);
        zl_callable_release(cx, &first->finisher);
        zl_free(cx, first);
    }
}

void zl_sqlite_traverse(zl_visitor *visitor, const zl_sqlite *database) {
    zl_callable_traverse(visitor, &database->authorizer);
    for (const callback *each = database->callbacks; each; each = each->next) {
        zl_callable_traverse(visitor, &each->function);
        zl_callable_traverse(visitor, &each->finisher);
    }
}
