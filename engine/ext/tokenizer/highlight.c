// Source text as coloured HTML, or without its comments and white space.
#include "ext/tokenizer/tokens.h"

#include "request/ini.h"
#include "request/lifecycle.h"
#include "request/stream.h"
#include "syntax/grammar.h"

//@ extension standard

static const zl_native_ini *color_of(int kind) {
    if (kind == T_INLINE_HTML) return ZL_INI(highlight_html);
    if (kind == T_COMMENT || kind == T_DOC_COMMENT) return ZL_INI(highlight_comment);
    if (kind == '"' || kind == T_ENCAPSED_AND_WHITESPACE || kind == T_CONSTANT_ENCAPSED_STRING)
        return ZL_INI(highlight_string);
    bool has_value = kind >= T_LNUMBER && kind <= T_NUM_STRING;
    bool is_tag = kind == T_OPEN_TAG || kind == T_OPEN_TAG_WITH_ECHO || kind == T_CLOSE_TAG;
    return has_value || is_tag || (kind >= T_LINE && kind <= T_NS_C) ? ZL_INI(highlight_default)
                                                                     : ZL_INI(highlight_keyword);
}

static void add_html(zl_context *cx, zl_buffer *buffer, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        switch (text[i]) {
        case '<': zl_buffer_add_text(cx, buffer, "&lt;"); break;
        case '>': zl_buffer_add_text(cx, buffer, "&gt;"); break;
        case '&': zl_buffer_add_text(cx, buffer, "&amp;"); break;
        case '\t': zl_buffer_add_text(cx, buffer, "    "); break;
        default: zl_buffer_add_byte(cx, buffer, text[i]);
        }
    }
}

zl_string *zl_highlight_source(zl_context *cx, const zl_string *source) {
    zl_token_list *list = zl_token_list_open(cx, source, (zl_parse_options){0}, false);
    const zl_native_ini *plain = ZL_INI(highlight_html);
    const zl_native_ini *current = plain;
    zl_buffer buffer = {0};
    zl_buffer_format(cx, &buffer, "<pre><code style=\"color: %s\">", zl_ini_text(cx, plain));
    for (uint32_t i = 0; i < list->tokens.count; i++) {
        const zl_token *token = &list->tokens.items[i];
        const zl_native_ini *color = token->kind == T_WHITESPACE ? current : color_of(token->kind);
        if (color != current && current != plain) zl_buffer_add_text(cx, &buffer, "</span>");
        if (color != current && color != plain)
            zl_buffer_format(cx, &buffer, "<span style=\"color: %s\">", zl_ini_text(cx, color));
        current = color;
        add_html(cx, &buffer, source->bytes + token->span.offset, token->span.length);
    }
    zl_buffer_format(cx, &buffer, "%s</code></pre>", current == plain ? "" : "</span>");
    zl_token_list_close(cx, list);
    return zl_buffer_finish(cx, &buffer);
}

static zl_value highlight(zl_context *cx, const zl_string *source, bool as_result) {
    zl_string *page = zl_highlight_source(cx, source);
    if (as_result) return zl_string_value(page);
    zl_echo(cx, page);
    zl_string_release(cx, page);
    return zl_bool(true);
}

static zl_string *read_script(zl_context *cx, zl_string *path) {
    zl_stream *stream = zl_stream_open(cx, path, "rb", ZL_OPEN_USE_PATH | ZL_OPEN_REPORT | ZL_OPEN_FOR_INCLUDE, NULL);
    if (!stream) return NULL;
    zl_string *source = zl_stream_read_all(cx, stream, SIZE_MAX);
    zl_stream_close(cx, stream);
    return source;
}

//@ function highlight_string(string $string, bool $return = false): string|true
static zl_value fn_highlight_string(zl_context *cx, zl_string *source, bool as_result) {
    return highlight(cx, source, as_result);
}

//@ function highlight_file(path $filename, bool $return = false): string|bool
//@ function show_source(path $filename, bool $return = false): string|bool
static zl_value fn_highlight_file(zl_context *cx, zl_string *path, bool as_result) {
    zl_string *source = read_script(cx, path);
    if (!source && !cx->exception) zl_warn(cx, "Failed opening '%s' for highlighting", path->bytes);
    zl_value result = source ? highlight(cx, source, as_result) : zl_bool(false);
    zl_string_release(cx, source);
    return result;
}

zl_string *zl_strip_source(zl_context *cx, const zl_string *source) {
    zl_token_list *list = zl_token_list_open(cx, source, (zl_parse_options){0}, false);
    zl_buffer buffer = {0};
    bool after_space = false;
    for (uint32_t i = 0; i < list->tokens.count; i++) {
        const zl_token *token = &list->tokens.items[i];
        bool after_heredoc = i > 0 && token[-1].kind == T_END_HEREDOC;
        bool is_space = token->kind == T_WHITESPACE;
        if (!after_heredoc && (token->kind == T_COMMENT || token->kind == T_DOC_COMMENT)) continue;
        if (!is_space) zl_buffer_add(cx, &buffer, source->bytes + token->span.offset, token->span.length);
        if (after_heredoc || (is_space && !after_space)) zl_buffer_add_byte(cx, &buffer, after_heredoc ? '\n' : ' ');
        after_space = is_space || after_heredoc;
    }
    zl_token_list_close(cx, list);
    return zl_buffer_finish(cx, &buffer);
}

//@ function php_strip_whitespace(path $filename): string
static zl_string *fn_php_strip_whitespace(zl_context *cx, zl_string *path) {
    zl_string *source = read_script(cx, path);
    zl_string *stripped = source ? zl_strip_source(cx, source) : zl_empty_string();
    zl_string_release(cx, source);
    return stripped;
}
