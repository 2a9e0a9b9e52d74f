// The Core settings, and the functions that keep the context in step with them.
#include "request/engine.h"
#include "request/ini.h"
#include "request/output.h"
#include "vm/builtin.h"

#include <stdlib.h>

//@ ini error_reporting = null all on_change(change_error_reporting) eager
//@ ini precision = "14" all on_change(change_precision) eager
//@ ini serialize_precision = "-1" all on_change(change_serialize_precision) eager
//@ ini short_open_tag = "1" perdir on_change(change_short_open_tag) eager
//@ ini memory_limit = "128M" all on_change(change_memory_limit) eager
//@ ini max_memory_limit = "-1" system
//@ ini max_execution_time = "30" all on_change(change_time_limit)
//@ ini max_input_time = "-1" perdir
//@ ini hard_timeout = "2" system
//@ ini fiber.stack_size = null all on_change(check_fiber_stack_size)
//@ ini zend.assertions = "1" all on_change(change_assertions) eager
//@ ini zend.enable_gc = "1" all on_change(change_collector) eager
//@ ini zend.exception_ignore_args = "0" all on_change(change_ignore_arguments) eager
//@ ini zend.exception_string_param_max_len = "15" all on_change(change_string_length) eager
//@ ini zend.max_allowed_stack_size = "0" system on_change(change_stack_size) eager
//@ ini zend.reserved_stack_size = "0" system
//@ ini zend.multibyte = "0" 2
//@ ini zend.script_encoding = null all
//@ ini zend.detect_unicode = "1" all
//@ ini zend.signal_check = "0" system

//@ ini default_charset = "UTF-8" all on_change(check_header_text)
//@ ini default_mimetype = "text/html" all on_change(check_header_text)
//@ ini internal_encoding = null all
//@ ini input_encoding = null all
//@ ini output_encoding = null all
//@ ini arg_separator.input = "&" perdir on_change(check_not_empty)
//@ ini arg_separator.output = "&" all on_change(check_not_empty)
//@ ini auto_prepend_file = null perdir
//@ ini auto_append_file = null perdir
//@ ini disable_functions = "" system
//@ ini doc_root = null system
//@ ini user_dir = null system
//@ ini enable_dl = "1" system
//@ ini extension_dir = "" system
//@ ini expose_php = "1" system
//@ ini ignore_user_abort = "0" all
//@ ini browscap = null system
//@ ini report_memleaks = "1" all on_change(check_report_memleaks)
//@ ini report_zend_debug = "0" all
//@ ini unserialize_callback_func = null all
//@ ini user_ini.filename = ".user.ini" system
//@ ini user_ini.cache_ttl = "300" system
//@ ini highlight.comment = "#FF8000" all
//@ ini highlight.default = "#0000BB" all
//@ ini highlight.html = "#000000" all
//@ ini highlight.keyword = "#007700" all
//@ ini highlight.string = "#DD0000" all

static int64_t decimal(const zl_string *value) {
    return value ? strtoll(value->bytes, NULL, 10) : 0;
}

static bool change_error_reporting(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    cx->settings.error_reporting = value ? (int32_t)decimal(value) : ZL_E_ALL;
    return true;
}

static bool store_precision(int32_t *precision, const zl_string *value) {
    int64_t digits = decimal(value);
    if (digits < -1) return false;
    *precision = digits > INT32_MAX ? INT32_MAX : (int32_t)digits;
    return true;
}

static bool change_precision(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return store_precision(&cx->settings.precision, value);
}

static bool change_serialize_precision(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return store_precision(&cx->settings.serialize_precision, value);
}

static bool change_short_open_tag(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    cx->settings.short_open_tag = zl_ini_parse_bool(value);
    return true;
}

static int64_t checked_quantity(zl_context *cx, const char *name, zl_string *value, zl_ini_stage stage) {
    if (!value || stage == ZL_INI_STARTUP) return zl_ini_parse_int(value);
    zl_string *problem;
    int64_t quantity = zl_ini_parse_quantity(cx, value, &problem);
    if (problem) zl_raise(cx, ZL_E_WARNING, "Invalid \"%s\" setting. %s", name, problem->bytes);
    zl_string_release(cx, problem);
    return quantity;
}

static bool change_memory_limit(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    size_t limit = (size_t)checked_quantity(cx, "memory_limit", value, stage);
    size_t ceiling = (size_t)zl_ini_int(cx, ZL_INI(max_memory_limit));
    bool capped = limit > ceiling;
    if (capped && limit != SIZE_MAX && stage != ZL_INI_STARTUP) {
        zl_raise(cx, ZL_E_WARNING,
                 "Failed to set memory_limit to %zd bytes. Setting to max_memory_limit instead "
                 "(currently: %zd bytes)",
                 limit, ceiling);
    }
    if (capped) limit = ceiling;
    if (!zl_heap_set_limit(&cx->heap, limit)) {
        zl_raise(cx, ZL_E_WARNING, "Failed to set memory limit to %zd bytes (Current memory usage is %zd bytes)", limit,
                 zl_round_up(cx->heap.claimed, 2 << 20));
        return false;
    }
    if (capped && stage != ZL_INI_STARTUP) zl_ini_substitute(cx, zl_ini_string(cx, ZL_INI(max_memory_limit)));
    return true;
}

static bool change_time_limit(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (stage == ZL_INI_RUNTIME) zl_timer_set_limit(cx, decimal(value));
    return true;
}

static bool check_fiber_stack_size(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (checked_quantity(cx, "fiber.stack_size", value, stage) >= 0) return true;
    zl_raise(cx, ZL_E_WARNING, "fiber.stack_size must be a positive number");
    return false;
}

static bool change_assertions(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    int32_t mode = (int32_t)checked_quantity(cx, "zend.assertions", value, stage);
    int32_t current = cx->settings.assertions;
    if (stage == ZL_INI_RUNTIME && mode != current && (mode < 0 || current < 0)) {
        zl_raise(cx, ZL_E_WARNING, "zend.assertions may be completely enabled or disabled only in php.ini");
        return false;
    }
    cx->settings.assertions = mode;
    return true;
}

static bool change_collector(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    cx->settings.collector_enabled = zl_ini_parse_bool(value);
    return true;
}

static bool change_ignore_arguments(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    cx->settings.exception_ignore_arguments = zl_ini_parse_bool(value);
    return true;
}

static bool change_string_length(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    int64_t length = decimal(value);
    if (length < 0 || length > 1000000) return false;
    cx->settings.exception_string_length = length;
    return true;
}

static bool change_stack_size(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    int64_t size = checked_quantity(cx, "zend.max_allowed_stack_size", value, stage);
    if (size < -1) {
        zl_raise(cx, ZL_E_WARNING,
                 "Invalid \"zend.max_allowed_stack_size\" setting. Value must be >= -1, but got %" PRId64, size);
        return false;
    }
    cx->settings.native_stack_size = size;
    return true;
}

static bool check_header_text(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return !value || strcspn(value->bytes, "\r\n") == value->length;
}

static bool check_not_empty(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    return !value || value->length > 0;
}

static bool check_report_memleaks(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (!zl_ini_parse_bool(value)) zl_complain(cx, ZL_E_DEPRECATED, "Directive 'report_memleaks' is deprecated");
    return true;
}

static const char *encoding_or_default(zl_context *cx, const zl_native_ini *setting) {
    const char *encoding = zl_ini_text(cx, setting);
    if (!*encoding) encoding = zl_ini_text(cx, ZL_INI(default_charset));
    return *encoding ? encoding : "UTF-8";
}

const char *zl_internal_encoding(zl_context *cx) {
    return encoding_or_default(cx, ZL_INI(internal_encoding));
}

const char *zl_input_encoding(zl_context *cx) {
    return encoding_or_default(cx, ZL_INI(input_encoding));
}

const char *zl_output_encoding(zl_context *cx) {
    return encoding_or_default(cx, ZL_INI(output_encoding));
}
