// The settings' values: the engine's, and over them what one request has changed.
#include "request/ini.h"

#include "request/engine.h"
#include "vm/builtin.h"

#include <errno.h>
#include <stdlib.h>

//@ state
typedef struct ini_change {
    zl_string *substitute;
    bool by_admin;
} ini_change;

static zl_ini_entry entry_for(zl_string *value) {
    return (zl_ini_entry){.value = value, .number = zl_ini_parse_int(value), .truth = zl_ini_parse_bool(value)};
}

static zl_string *keep_string(zl_engine *engine, const char *bytes, size_t length) {
    zl_string *string = zl_arena_zeroed(&engine->arena, sizeof(zl_string) + length + 1);
    string->length = length;
    memcpy(string->bytes, bytes, length);
    return string;
}

void zl_ini_add_settings(zl_engine *engine, const zl_native_list *added) {
    uint32_t count = engine->catalog.settings.count;
    zl_ini_entry *entries = zl_arena_zeroed(&engine->arena, count * sizeof *entries);
    if (engine->settings) memcpy(entries, engine->settings, (count - added->count) * sizeof *entries);
    engine->settings = entries;
    for (uint32_t i = 0; i < added->count; i++) {
        const zl_native_ini *setting = added->entries[i].item;
        const char *value = setting->default_value;
        if (value) engine->settings[setting->index] = entry_for(keep_string(engine, value, strlen(value)));
        if (setting->eager) *ZL_PUSH(&engine->arena, engine->eager_settings) = setting;
    }
}

void zl_ini_set_default(zl_engine *engine, const zl_native_ini *setting, const zl_string *value) {
    engine->settings[setting->index] = entry_for(keep_string(engine, value->bytes, value->length));
}

void zl_engine_each_change(const zl_engine *engine, void (*visit)(const char *name, const char *was, const char *is)) {
    for (uint32_t i = 0; i < engine->catalog.settings.count; i++) {
        const zl_native_ini *setting = engine->catalog.settings.entries[i].item;
        const zl_string *value = engine->settings[setting->index].value;
        if (!value || (setting->default_value && zl_string_is(value, setting->default_value))) continue;
        visit(setting->name, setting->default_value, value->bytes);
    }
}

void zl_ini_request_startup(zl_context *cx) {
    const zl_engine *engine = cx->engine;
    for (uint32_t i = 0; i < engine->eager_settings.count; i++) {
        const zl_native_ini *setting = engine->eager_settings.items[i];
        setting->on_change(cx, engine->settings[setting->index].value, ZL_INI_STARTUP);
    }
    const zl_request_options *options = &cx->request->options;
    for (size_t i = 0; i < options->setting_count; i++) {
        const zl_request_setting *given = &options->settings[i];
        const zl_native_ini *setting = zl_ini_find(cx, given->name, strlen(given->name));
        if (!setting) continue;
        zl_string *value = zl_string_from_c(cx, given->value);
        if (given->from_site) {
            zl_ini_change_for_site(cx, setting, value);
        } else {
            zl_ini_change(cx, setting, value, given->admin ? ZL_INI_SYSTEM : ZL_INI_PERDIR, ZL_INI_HOST);
        }
        zl_string_release(cx, value);
    }
}

const zl_native_ini *zl_ini_find(zl_context *cx, const char *name, size_t length) {
    return zl_native_find(&zl_catalog_of(cx)->settings, name, length);
}

ZL_INLINE const zl_ini_entry *current_entry(zl_context *cx, const zl_native_ini *setting) {
    zl_ini_entry **changes = cx->request->ini_changes;
    return changes && changes[setting->index] ? changes[setting->index] : &cx->engine->settings[setting->index];
}

zl_string *zl_ini_string(zl_context *cx, const zl_native_ini *setting) {
    return current_entry(cx, setting)->value;
}

const char *zl_ini_text(zl_context *cx, const zl_native_ini *setting) {
    const zl_string *value = zl_ini_string(cx, setting);
    return value ? value->bytes : "";
}

int64_t zl_ini_int(zl_context *cx, const zl_native_ini *setting) {
    return current_entry(cx, setting)->number;
}

bool zl_ini_bool(zl_context *cx, const zl_native_ini *setting) {
    return current_entry(cx, setting)->truth;
}

zl_string *zl_ini_default(zl_context *cx, const zl_native_ini *setting) {
    return cx->engine->settings[setting->index].value;
}

uint32_t zl_ini_access(zl_context *cx, const zl_native_ini *setting) {
    return current_entry(cx, setting)->locked ? ZL_INI_SYSTEM : setting->access;
}

static zl_ini_entry *own_entry(zl_context *cx, const zl_native_ini *setting) {
    zl_request *request = cx->request;
    if (!request->ini_changes) {
        request->ini_changes = zl_alloc_zeroed(cx, zl_catalog_of(cx)->settings.count * sizeof(zl_ini_entry *));
    }
    if (!request->ini_changes[setting->index]) {
        zl_ini_entry *entry = zl_alloc(cx, sizeof *entry);
        *entry = cx->engine->settings[setting->index];
        request->ini_changes[setting->index] = entry;
    }
    return request->ini_changes[setting->index];
}

void zl_ini_substitute(zl_context *cx, zl_string *value) {
    ZL_STATE(cx, ini_change)->substitute = zl_string_retain(value);
}

bool zl_ini_set(zl_context *cx, const zl_native_ini *setting, zl_string *value, zl_ini_stage stage) {
    zl_ini_entry *entry = own_entry(cx, setting);
    if (setting->on_change && !setting->on_change(cx, value, stage)) return false;
    ini_change *change = ZL_STATE(cx, ini_change);
    if (change->substitute) {
        value = change->substitute;
        change->substitute = NULL;
    } else if (value) {
        zl_string_retain(value);
    }
    zl_ini_entry old = *entry;
    *entry = entry_for(value);
    entry->locked = old.locked;
    zl_string_release(cx, old.value);
    return true;
}

bool zl_ini_change(zl_context *cx, const zl_native_ini *setting, zl_string *value, uint32_t authority,
                   zl_ini_stage stage) {
    if (authority == ZL_INI_SYSTEM) own_entry(cx, setting)->locked = true;
    if (!(zl_ini_access(cx, setting) & authority)) return false;
    ini_change *change = ZL_STATE(cx, ini_change);
    change->by_admin = authority == ZL_INI_SYSTEM;
    bool accepted = zl_ini_set(cx, setting, value, stage);
    change->by_admin = false;
    return accepted;
}

// A script can write those files, so they have no more power over open_basedir than it has.
void zl_ini_change_for_site(zl_context *cx, const zl_native_ini *setting, zl_string *value) {
    zl_ini_change(cx, setting, value, ZL_INI_PERDIR, setting == ZL_INI(open_basedir) ? ZL_INI_RUNTIME : ZL_INI_HOST);
}

bool zl_ini_is_trusted(zl_context *cx) {
    return cx->request->phase == ZL_PHASE_MODULE_STARTUP || ZL_STATE(cx, ini_change)->by_admin;
}

bool zl_ini_parse_bool(const zl_string *value) {
    if (!value) return false;
    if (zl_string_is_folded(value, "true") || zl_string_is_folded(value, "yes")) return true;
    return zl_string_is_folded(value, "on") || (int)strtol(value->bytes, NULL, 10) != 0;
}

typedef enum quantity_problem {
    QUANTITY_VALID,
    QUANTITY_NO_DIGITS,
    QUANTITY_BAD_PREFIX,
    QUANTITY_NO_DIGITS_AFTER_PREFIX,
    QUANTITY_UNKNOWN_MULTIPLIER,
    QUANTITY_JUNK_BEFORE_MULTIPLIER,
    QUANTITY_OVERFLOW,
} quantity_problem;

typedef struct quantity {
    int64_t value;
    quantity_problem problem;
    const char *digits_end;
    char culprit;
} quantity;

static bool is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static int base_of_prefix(char letter) {
    switch (zl_lower(letter)) {
    case 'x': return 16;
    case 'o': return 8;
    case 'b': return 2;
    default: return 0;
    }
}

static int shift_of_multiplier(char letter) {
    switch (zl_lower(letter)) {
    case 'k': return 10;
    case 'm': return 20;
    case 'g': return 30;
    default: return 0;
    }
}

static quantity read_quantity(const zl_string *text) {
    const char *next = text->bytes, *end = next + text->length;
    while (next < end && is_space(*next))
        next++;
    while (next < end && is_space(end[-1]))
        end--;
    if (next == end) return (quantity){0};
    bool negative = *next == '-';
    if (negative || *next == '+') next++;
    if (!zl_is_digit(*next)) return (quantity){.problem = QUANTITY_NO_DIGITS};

    int base = 0;
    if (next[0] == '0' && next + 1 < end && !zl_is_digit(next[1]) && !shift_of_multiplier(next[1])) {
        base = base_of_prefix(next[1]);
        if (!base) return (quantity){.problem = QUANTITY_BAD_PREFIX, .culprit = next[1]};
        next += 2;
        bool second_prefix = next[0] == '0' && base_of_prefix(next[1]) && !(base == 16 && zl_lower(next[1]) == 'b');
        if (next == end || is_space(*next) || *next == '+' || *next == '-' || second_prefix) {
            return (quantity){.problem = QUANTITY_NO_DIGITS_AFTER_PREFIX};
        }
    }
    char *digits_end;
    errno = 0;
    uint64_t magnitude = strtoull(next, &digits_end, base);
    if (digits_end == next) return (quantity){.problem = QUANTITY_NO_DIGITS};
    bool overflow = errno == ERANGE || magnitude > (uint64_t)INT64_MAX + negative;
    quantity result = {.value = (int64_t)(negative && !overflow ? -magnitude : magnitude), .culprit = end[-1]};

    while (digits_end < end && is_space(*digits_end))
        digits_end++;
    result.digits_end = digits_end;
    if (digits_end < end) {
        int shift = shift_of_multiplier(end[-1]);
        if (!shift) result.problem = QUANTITY_UNKNOWN_MULTIPLIER;
        if (shift && digits_end != end - 1) result.problem = QUANTITY_JUNK_BEFORE_MULTIPLIER;
        overflow |= __builtin_mul_overflow(result.value, (int64_t)1 << shift, &result.value);
    }
    if (overflow && result.problem == QUANTITY_VALID) result.problem = QUANTITY_OVERFLOW;
    return result;
}

int64_t zl_ini_parse_int(const zl_string *value) {
    return value ? read_quantity(value).value : 0;
}

static void add_quoted(zl_context *cx, zl_buffer *buffer, const char *bytes, size_t length, const char *tail) {
    static const char controls[] = "\n\r\t\f\v\\\x1b", letters[] = "nrtfv\\e";
    zl_buffer_add_byte(cx, buffer, '"');
    for (size_t i = 0; i < length; i++) {
        const char *control = memchr(controls, bytes[i], sizeof controls - 1);
        if (control) {
            zl_buffer_format(cx, buffer, "\\%c", letters[control - controls]);
        } else {
            unsigned char byte = (unsigned char)bytes[i];
            zl_buffer_format(cx, buffer, byte < ' ' || byte > '~' ? "\\x%02X" : "%c", byte);
        }
    }
    zl_buffer_format(cx, buffer, "%s\"", tail);
}

static zl_string *describe_problem(zl_context *cx, const zl_string *text, quantity read) {
    if (read.problem == QUANTITY_BAD_PREFIX) {
        return zl_string_format(cx, "Invalid prefix \"0%c\", interpreting as \"0\" for backwards compatibility",
                                read.culprit);
    }
    zl_buffer message = {0};
    zl_buffer_add_text(cx, &message, "Invalid quantity ");
    add_quoted(cx, &message, text->bytes, text->length, "");
    switch (read.problem) {
    case QUANTITY_NO_DIGITS:
        zl_buffer_add_text(cx, &message, ": no valid leading digits, interpreting as \"0\"");
        break;
    case QUANTITY_NO_DIGITS_AFTER_PREFIX:
        zl_buffer_add_text(cx, &message, ": no digits after base prefix, interpreting as \"0\"");
        break;
    case QUANTITY_UNKNOWN_MULTIPLIER:
        zl_buffer_add_text(cx, &message, ": unknown multiplier ");
        add_quoted(cx, &message, &read.culprit, 1, "");
        zl_buffer_add_text(cx, &message, ", interpreting as ");
        add_quoted(cx, &message, text->bytes, (size_t)(read.digits_end - text->bytes), "");
        break;
    case QUANTITY_JUNK_BEFORE_MULTIPLIER:
        zl_buffer_add_text(cx, &message, ", interpreting as ");
        add_quoted(cx, &message, text->bytes, (size_t)(read.digits_end - text->bytes), (char[]){read.culprit, '\0'});
        break;
    default: zl_buffer_add_text(cx, &message, ": value is out of range, using overflow result");
    }
    zl_buffer_add_text(cx, &message, " for backwards compatibility");
    return zl_buffer_finish(cx, &message);
}

int64_t zl_ini_parse_quantity(zl_context *cx, const zl_string *text, zl_string **problem) {
    quantity read = read_quantity(text);
    if (problem) *problem = read.problem == QUANTITY_VALID ? NULL : describe_problem(cx, text, read);
    return read.value;
}
