// session.upload_progress: while a form with the agreed field arrives, the session says how far it has got.
#include "ext/session/session.h"

#include "request/engine.h"
#include "request/input.h"

#include <stdlib.h>

//@ ini session.upload_progress.enabled = "1" 2
//@ ini session.upload_progress.cleanup = "1" 2
//@ ini session.upload_progress.prefix = "upload_progress_" 2
//@ ini session.upload_progress.name = "PHP_SESSION_UPLOAD_PROGRESS" 2
//@ ini session.upload_progress.freq = "1%" 2 on_change(check_frequency)
//@ ini session.upload_progress.min_freq = "1" 2

//@ fresh state
typedef struct upload_progress {
    zl_string *key;
    zl_array *fields; // The session's own, if the form has it.
    zl_value report;  // Undefined until a file starts.
    uint64_t next_bytes;
    int64_t next_time;
    bool cancelled;
} upload_progress;

static bool is_percentage(const zl_string *value) {
    return value->length > 0 && value->bytes[value->length - 1] == '%';
}

static bool check_frequency(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    int64_t number = zl_ini_parse_int(value);
    if (number >= 0 && (number <= 100 || !is_percentage(value))) return true;
    zl_warn(cx, "session.upload_progress.freq must be %s",
            number < 0 ? "greater than or equal to 0" : "less than or equal to 100%");
    return false;
}

static bool is_due(zl_context *cx, upload_progress *progress, uint64_t bytes) {
    if (bytes < progress->next_bytes || zl_now() < progress->next_time) return false;
    uint64_t step = (uint64_t)zl_ini_int(cx, ZL_INI(session_upload_progress_freq));
    if (is_percentage(zl_ini_string(cx, ZL_INI(session_upload_progress_freq)))) {
        step *= (uint64_t)cx->request->options.content_length / 100;
    }
    double pause = zl_to_float(cx, zl_string_value(zl_ini_string(cx, ZL_INI(session_upload_progress_min_freq))));
    progress->next_bytes = bytes + step;
    progress->next_time = zl_now() + (pause > 0 && pause < 1e9 ? (int64_t)(pause * 1e6) : 0);
    return true;
}

// An undefined report removes the entry.
static void store(zl_context *cx, upload_progress *progress, zl_value report) {
    zl_session_of(cx)->sends_cookie = false;
    zl_session_load(cx);
    zl_session_of(cx)->active = true;
    zl_array *variables = zl_session_variables(cx);
    zl_value key = zl_key_of(progress->key);
    const zl_value *old = variables ? zl_array_find_key(variables, key) : NULL;
    const zl_value *cancel = old && zl_is(*old, ZL_ARRAY) ? zl_array_find(old->array, ZL_STR("cancel_upload")) : NULL;
    progress->cancelled |= cancel && zl_is(*cancel, ZL_TRUE);
    if (variables && zl_is_defined(report)) zl_array_set_key(cx, variables, key, zl_retain(report));
    if (variables && !zl_is_defined(report)) zl_array_remove(cx, variables, key);
    zl_session_close(cx, true);
}

static void take_field(zl_context *cx, const zl_upload_event *event) {
    bool is_id = zl_string_equals(event->name, zl_ini_string(cx, ZL_INI(session_name)));
    bool is_key = zl_string_equals(event->name, zl_ini_string(cx, ZL_INI(session_upload_progress_name)));
    if ((!is_id && !is_key) || event->value->length == 0) return;
    upload_progress *progress = ZL_STATE(cx, upload_progress);
    if (progress->key && progress->fields) return;
    if (is_key) {
        zl_string_release(cx, progress->key);
        progress->key = zl_string_concat(cx, zl_ini_string(cx, ZL_INI(session_upload_progress_prefix)), event->value);
        return;
    }
    if (!progress->fields) progress->fields = zl_array_new_map(cx, 1);
    zl_array_set(cx, progress->fields, event->name, zl_retain(zl_string_value(event->value)));
}

static bool begin_report(zl_context *cx, upload_progress *progress) {
    if (zl_session_of(cx)->active || !zl_session_current_store(cx)) return false;
    zl_session_find_id(cx, zl_input_original(cx, ZL_SUPERGLOBAL_COOKIE), zl_input_original(cx, ZL_SUPERGLOBAL_GET),
                       progress->fields);
    if (!zl_session_of(cx)->id) return false;
    zl_array *report = zl_array_new_map(cx, 5);
    zl_array_set(cx, report, ZL_STR("start_time"), zl_int(cx->request->options.start_time / 1000000));
    zl_array_set(cx, report, ZL_STR("content_length"), zl_int(cx->request->options.content_length));
    zl_array_set(cx, report, ZL_STR("bytes_processed"), zl_int(0));
    zl_array_set(cx, report, ZL_STR("done"), zl_bool(false));
    zl_array_set(cx, report, ZL_STR("files"), zl_array_value(zl_empty_array()));
    progress->report = zl_array_value(report);
    return true;
}

static zl_value new_file_entry(zl_context *cx, const zl_upload_event *event) {
    zl_array *file = zl_array_new_map(cx, 7);
    zl_array_set(cx, file, ZL_STR("field_name"), zl_retain(zl_string_value(event->name)));
    zl_array_set(cx, file, ZL_STR("name"), zl_retain(zl_string_value(event->value)));
    zl_array_set(cx, file, ZL_STR("tmp_name"), zl_null());
    zl_array_set(cx, file, ZL_STR("error"), zl_int(0));
    zl_array_set(cx, file, ZL_STR("done"), zl_bool(false));
    zl_array_set(cx, file, ZL_STR("start_time"), zl_int(zl_now() / 1000000));
    zl_array_set(cx, file, ZL_STR("bytes_processed"), zl_int(0));
    return zl_array_value(file);
}

static void update_report(zl_context *cx, upload_progress *progress, const zl_upload_event *event) {
    zl_array *report = zl_array_separate(cx, &progress->report);
    zl_array_set(cx, report, ZL_STR("bytes_processed"), zl_int((int64_t)event->body_bytes));
    zl_array_set(cx, report, ZL_STR("done"), zl_bool(event->kind == ZL_UPLOAD_END));
    zl_array *files = zl_array_separate(cx, zl_array_find(report, ZL_STR("files")));
    if (event->kind == ZL_UPLOAD_FILE_START) zl_array_push(cx, files, new_file_entry(cx, event));
    zl_array *file = zl_array_separate(cx, &files->values[files->used - 1]);
    if (event->kind == ZL_UPLOAD_FILE_DATA)
        zl_array_set(cx, file, ZL_STR("bytes_processed"), zl_int((int64_t)event->file_bytes));
    if (event->kind != ZL_UPLOAD_FILE_END) return;
    if (event->value) zl_array_set(cx, file, ZL_STR("tmp_name"), zl_retain(zl_string_value(event->value)));
    zl_array_set(cx, file, ZL_STR("error"), zl_int(event->error));
    zl_array_set(cx, file, ZL_STR("done"), zl_bool(true));
}

bool zl_observe_upload(zl_context *cx, const zl_upload_event *event) {
    if (!zl_ini_bool(cx, ZL_INI(session_upload_progress_enabled))) return true;
    if (event->kind == ZL_UPLOAD_FIELD) take_field(cx, event);
    upload_progress *progress = ZL_STATE_IF_USED(cx, upload_progress);
    if (event->kind == ZL_UPLOAD_FIELD || !progress || !progress->key) return true;
    if (!zl_is_defined(progress->report) && (event->kind != ZL_UPLOAD_FILE_START || !begin_report(cx, progress)))
        return true;

    update_report(cx, progress, event);
    if (event->kind == ZL_UPLOAD_END) {
        store(cx, progress,
              zl_ini_bool(cx, ZL_INI(session_upload_progress_cleanup)) ? zl_undefined() : progress->report);
        zl_session_forget(cx);
    } else if (is_due(cx, progress, event->body_bytes)) {
        store(cx, progress, progress->report);
    }
    return !progress->cancelled;
}
