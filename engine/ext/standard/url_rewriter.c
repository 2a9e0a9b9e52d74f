// The URL rewriter, behind output_add_rewrite_var() and session.use_trans_sid.
#include "ext/standard/url_rewriter.h"

#include "ext/standard/html.h"
#include "ext/standard/text.h"
#include "ext/standard/url.h"
#include "request/ini.h"
#include "request/input.h"
#include "request/output.h"
#include "vm/builtin.h"
#include "vm/variables.h"

//@ ini url_rewriter.tags = "form=" all
//@ ini url_rewriter.hosts = "" all
//@ ini session.trans_sid_tags = "a=href,area=href,frame=src,form=" all on_change(change_session_tags)
//@ ini session.trans_sid_hosts = "" all on_change(change_session_hosts)

enum { HELD_LIMIT = 64 << 10 };

typedef struct rewriter {
    const zl_native_ini *tags; // NULL until it has been started.
    const zl_native_ini *hosts;
    zl_buffer query;
    zl_buffer inputs;
    zl_string *held; // A tag that the last piece of output left open, or NULL.
} rewriter;

//@ state
typedef struct url_rewriters {
    rewriter output;
    rewriter session;
} url_rewriters;

typedef struct span {
    const char *start;
    const char *end;
} span;

static bool change_session_tags(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (!zl_string_is(value, ZL_INI(session_trans_sid_tags)->default_value)) {
        zl_complain(cx, ZL_E_DEPRECATED, "Usage of session.trans_sid_tags INI setting is deprecated");
    }
    return true;
}

static bool change_session_hosts(zl_context *cx, zl_string *value, zl_ini_stage stage) {
    if (value->length > 0)
        zl_complain(cx, ZL_E_DEPRECATED, "Usage of session.trans_sid_hosts INI setting is deprecated");
    return true;
}

static size_t length_of(span text) {
    return (size_t)(text.end - text.start);
}

static bool span_is(span text, const char *bytes, size_t length) {
    return length_of(text) == length && zl_bytes_equal_folded(text.start, bytes, length);
}

// In a list such as "a=href,form=", what follows the word; NULL if it is not there.
static const char *find_item(const char *list, span word) {
    for (; *list; list += strcspn(list, ","), list += *list == ',') {
        size_t length = strcspn(list, "=,");
        if (span_is(word, list, length)) return list + length;
    }
    return NULL;
}

static bool is_own_host(zl_context *cx, span host) {
    const zl_value *own = zl_server_variable(cx, ZL_STR("HTTP_HOST"));
    return own && zl_is(*own, ZL_STRING) && span_is(host, own->string->bytes, strcspn(own->string->bytes, ":"));
}

// The variables may be secrets, so they go only to this site and the listed ones.
static bool may_rewrite(zl_context *cx, const rewriter *state, span text, zl_url *url, bool is_form) {
    if (!zl_url_parse(url, text.start, length_of(text))) return false;
    span scheme = {url->parts[PHP_URL_SCHEME].start, url->parts[PHP_URL_SCHEME].end};
    span host = {url->parts[PHP_URL_HOST].start, url->parts[PHP_URL_HOST].end};
    if (scheme.start && !span_is(scheme, "http", 4) && !span_is(scheme, "https", 5)) return false;
    const char *hosts = zl_ini_text(cx, state->hosts);
    return !host.start || find_item(hosts, host) || (is_form && !*hosts && is_own_host(cx, host));
}

static void add_link(zl_context *cx, const rewriter *state, zl_buffer *out, span text) {
    zl_url url;
    const char *fragment = memchr(text.start, '#', length_of(text));
    const char *end = fragment ? fragment : text.end;
    zl_buffer_add(cx, out, text.start, (size_t)(end - text.start));
    if (fragment != text.start && may_rewrite(cx, state, text, &url, false)) {
        const char *query = memchr(text.start, '?', (size_t)(end - text.start));
        bool bare_host = url.parts[PHP_URL_HOST].start && !url.parts[PHP_URL_PATH].start && !fragment;
        const char *joint = !query            ? bare_host ? "/?" : "?"
                            : query + 1 < end ? zl_ini_text(cx, ZL_INI(arg_separator_output))
                                              : "";
        zl_buffer_add_text(cx, out, joint);
        zl_buffer_add(cx, out, state->query.bytes, state->query.length);
    }
    zl_buffer_add(cx, out, end, (size_t)(text.end - end));
}

static const char *skip_name(const char *next, const char *end) {
    while (next < end && (zl_is_letter(*next) || *next == ':' || *next == '-'))
        next++;
    return next;
}

static const char *skip_space(const char *next, const char *end) {
    while (next < end && zl_is_white_space(*next))
        next++;
    return next;
}

// Gives the end of the attribute. `value` gets no start if there is none.
static const char *read_attribute(const char *next, const char *end, span *name, span *value) {
    *name = (span){next, skip_name(next, end)};
    *value = (span){0};
    next = skip_space(name->end, end);
    if (next == end || *next != '=') return name->end > name->start ? name->end : name->start + 1;
    next = skip_space(next + 1, end);
    if (next < end && (*next == '"' || *next == '\'')) {
        const char *closing = next + 1;
        while (closing < end && *closing != *next && *closing != '>')
            closing++;
        if (closing == end || *closing == '>') return closing;
        *value = (span){next + 1, closing};
        return closing + 1;
    }
    *value = (span){next, next};
    while (value->end < end && *value->end != '>' && !zl_is_white_space(*value->end))
        value->end++;
    return value->end;
}

// `tag` runs from after its "<" to its ">".
static void add_tag(zl_context *cx, const rewriter *state, zl_buffer *out, span tag) {
    span name = {tag.start, skip_name(tag.start, tag.end)}, action = {tag.end, tag.end};
    const char *rule = find_item(zl_ini_text(cx, state->tags), name), *copied = tag.start - 1;
    if (rule && *rule++ != '=') rule = NULL;
    for (const char *next = skip_space(name.end, tag.end); rule && next < tag.end; next = skip_space(next, tag.end)) {
        span attribute, value;
        next = read_attribute(next, tag.end, &attribute, &value);
        if (!value.start) continue;
        if (span_is(attribute, "action", 6)) action = value;
        if (length_of(attribute) == 0 || !span_is(attribute, rule, strcspn(rule, ","))) continue;
        zl_buffer_add(cx, out, copied, (size_t)(value.start - copied));
        add_link(cx, state, out, value);
        copied = value.end;
    }
    zl_buffer_add(cx, out, copied, (size_t)(tag.end + 1 - copied));
    zl_url url;
    if (rule && span_is(name, "form", 4) && (length_of(action) == 0 || may_rewrite(cx, state, action, &url, true))) {
        zl_buffer_add(cx, out, state->inputs.bytes, state->inputs.length);
    }
}

static zl_string *rewrite(zl_context *cx, void *data, zl_string *piece, int mode) {
    rewriter *state = data;
    zl_string *text = zl_string_concat(cx, state->held ? state->held : zl_empty_string(), piece);
    zl_string_release(cx, state->held);
    state->held = NULL;
    if (state->query.length == 0) return text;
    zl_buffer out = {0};
    const char *next = text->bytes, *end = zl_string_end(text), *open;
    while ((open = memchr(next, '<', (size_t)(end - next)))) {
        const char *close = memchr(open, '>', (size_t)(end - open));
        if (!close) break;
        open = memrchr(open, '<', (size_t)(close - open));
        zl_buffer_add(cx, &out, next, (size_t)(open - next));
        add_tag(cx, state, &out, (span){open + 1, close});
        next = close + 1;
    }
    if (open && end - open < HELD_LIMIT && !(mode & (ZL_PHP_OUTPUT_HANDLER_FINAL | ZL_PHP_OUTPUT_HANDLER_CLEAN))) {
        state->held = zl_string_new(cx, open, (size_t)(end - open));
        end = open;
    }
    zl_buffer_add(cx, &out, next, (size_t)(end - next));
    zl_string_release(cx, text);
    return zl_buffer_finish(cx, &out);
}

static void add_variable(zl_context *cx, rewriter *state, const zl_native_ini *tags, const zl_native_ini *hosts,
                         zl_string *name, zl_string *value) {
    if (state->query.length > 0) zl_buffer_add_text(cx, &state->query, zl_ini_text(cx, ZL_INI(arg_separator_output)));
    zl_buffer_add_url_encoded(cx, &state->query, name->bytes, name->length, true);
    zl_buffer_add_byte(cx, &state->query, '=');
    zl_buffer_add_url_encoded(cx, &state->query, value->bytes, value->length, true);
    zl_string *html_name = zl_html_escape(cx, name, ENT_QUOTES | ENT_SUBSTITUTE, NULL, false, false);
    zl_string *html_value = zl_html_escape(cx, value, ENT_QUOTES | ENT_SUBSTITUTE, NULL, false, false);
    zl_buffer_format(cx, &state->inputs, "<input type=\"hidden\" name=\"%s\" value=\"%s\" />", html_name->bytes,
                     html_value->bytes);
    zl_string_release(cx, html_value);
    zl_string_release(cx, html_name);
    if (!state->tags) zl_output_start(cx, ZL_STR("URL-Rewriter"), rewrite, state, 0, ZL_PHP_OUTPUT_HANDLER_STDFLAGS);
    state->tags = tags;
    state->hosts = hosts;
}

void zl_rewrite_session_urls(zl_context *cx, zl_string *name, zl_string *id) {
    rewriter *state = &ZL_STATE(cx, url_rewriters)->session;
    state->query.length = state->inputs.length = 0;
    add_variable(cx, state, ZL_INI(session_trans_sid_tags), ZL_INI(session_trans_sid_hosts), name, id);
}

//@ function output_add_rewrite_var(string $name, string $value): bool
static bool fn_output_add_rewrite_var(zl_context *cx, zl_string *name, zl_string *value) {
    add_variable(cx, &ZL_STATE(cx, url_rewriters)->output, ZL_INI(url_rewriter_tags), ZL_INI(url_rewriter_hosts), name,
                 value);
    return true;
}

//@ function output_reset_rewrite_vars(): bool
static bool fn_output_reset_rewrite_vars(zl_context *cx) {
    rewriter *state = &ZL_STATE(cx, url_rewriters)->output;
    state->query.length = state->inputs.length = 0;
    return true;
}
