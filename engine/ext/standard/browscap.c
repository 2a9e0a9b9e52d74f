// get_browser(): the section of the browscap file whose pattern fits a user agent best, with what it inherits.
#include "code/unit_cache.h"
#include "request/ini.h"
#include "request/input.h"
#include "vm/builtin.h"

enum { ANCESTOR_LIMIT = 16 };

typedef struct search {
    const zl_string *agent;
    zl_string *pattern; // The best so far, and then the section being collected.
    size_t literal_count;
    zl_string *parent;
    zl_array *result;
    bool collecting;
} search;

static bool matches(const char *pattern, const char *text) {
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?' || zl_lower(*pattern) == zl_lower(*text)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

// The best pattern is the one that leaves least to its wildcards.
static void consider_section(zl_context *cx, void *data, zl_string *pattern) {
    search *state = data;
    size_t count = zl_string_equals_folded(pattern, state->agent) ? pattern->length : 0;
    for (size_t i = 0; i < pattern->length; i++)
        count += pattern->bytes[i] != '*' && pattern->bytes[i] != '?';
    if ((state->pattern && count <= state->literal_count) || !matches(pattern->bytes, state->agent->bytes)) return;
    zl_string_release(cx, state->pattern);
    state->pattern = zl_string_retain(pattern);
    state->literal_count = count;
}

static zl_string *regex_of(zl_context *cx, const zl_string *pattern) {
    zl_buffer regex = {0};
    zl_buffer_add_text(cx, &regex, "~^");
    for (const char *next = pattern->bytes; *next; next++) {
        if (strchr(".\\()~+", *next)) zl_buffer_add_byte(cx, &regex, '\\');
        if (*next == '*') zl_buffer_add_byte(cx, &regex, '.');
        zl_buffer_add_byte(cx, &regex, *next == '?' ? '.' : zl_lower(*next));
    }
    zl_buffer_add_text(cx, &regex, "$~");
    return zl_buffer_finish(cx, &regex);
}

static void enter_section(zl_context *cx, void *data, zl_string *pattern) {
    search *state = data;
    state->collecting = zl_string_equals(pattern, state->pattern);
    if (!state->collecting || state->result->count > 0) return;
    zl_array_set(cx, state->result, ZL_STR("browser_name_regex"), zl_string_value(regex_of(cx, pattern)));
    zl_array_set(cx, state->result, ZL_STR("browser_name_pattern"), zl_retain(zl_string_value(pattern)));
}

static zl_string *plain_value(zl_string *text) {
    if (zl_string_is_folded(text, "on") || zl_string_is_folded(text, "yes") || zl_string_is_folded(text, "true"))
        return zl_byte_string('1');
    bool is_false = zl_string_is_folded(text, "off") || zl_string_is_folded(text, "no") ||
                    zl_string_is_folded(text, "false") || zl_string_is_folded(text, "none");
    return is_false ? zl_empty_string() : zl_string_retain(text);
}

static void collect_entry(zl_context *cx, void *data, zl_string *name, zl_string *offset, zl_value value) {
    search *state = data;
    if (!state->collecting || offset) return;
    zl_string *key = zl_string_lower(cx, name);
    if (!state->parent && zl_string_is(key, "parent")) state->parent = zl_retain(value).string;
    if (!zl_array_find_key(state->result, zl_key_of(key)))
        zl_array_set_key(cx, state->result, zl_key_of(key), zl_string_value(plain_value(value.string)));
    zl_string_release(cx, key);
}

static zl_array *describe_agent(zl_context *cx, const zl_string *file, const char *path, const zl_string *agent) {
    search state = {.agent = agent, .result = zl_array_new_map(cx, 32)};
    zl_ini_reader reader = {ZL_INI_SCANNER_RAW, path, consider_section, collect_entry, &state};
    zl_string *error = zl_ini_parse(cx, &reader, file);
    if (error) zl_warn(cx, "%s", error->bytes);
    zl_string_release(cx, error);
    if (!state.pattern) state.pattern = ZL_STR("Default Browser Capability Settings");
    reader.section = enter_section;
    for (int depth = 0; state.pattern; depth++) {
        state.collecting = false;
        if (depth < ANCESTOR_LIMIT) zl_string_release(cx, zl_ini_parse(cx, &reader, file));
        zl_string_release(cx, state.pattern);
        state.pattern = state.parent;
        state.parent = NULL;
    }
    return state.result;
}

//@ function get_browser(?string $user_agent = null, bool $return_array = false): object|array|false
static zl_value fn_get_browser(zl_context *cx, zl_string *agent, bool as_array) {
    const char *path = zl_ini_text(cx, ZL_INI(browscap));
    if (!*path) {
        zl_warn(cx, "browscap ini directive not set");
        return zl_bool(false);
    }
    const zl_value *header =
        agent ? NULL : zl_array_find(zl_input_original(cx, ZL_SUPERGLOBAL_SERVER), ZL_STR("HTTP_USER_AGENT"));
    if (header && zl_is(*header, ZL_STRING)) agent = header->string;
    if (!agent) {
        zl_warn(cx, "HTTP_USER_AGENT variable is not set, cannot determine user agent name");
        return zl_bool(false);
    }
    struct stat status;
    zl_string *file = zl_read_whole_file(cx, path, &status);
    if (!file) {
        zl_warn(cx, "Cannot open \"%s\" for reading", path);
        return zl_bool(false);
    }
    zl_value result = zl_array_value(describe_agent(cx, file, path, agent));
    zl_string_release(cx, file);
    if (result.array->count == 0) {
        zl_replace(cx, &result, zl_bool(false));
    } else if (!as_array) {
        zl_replace(cx, &result, zl_object_value(zl_to_object(cx, result)));
    }
    return result;
}
