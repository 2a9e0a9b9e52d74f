// The HTML parser's rules for tables.
#include "ext/dom/html_parser.h"

static size_t in_table_scope(const html_parser *parser, html_tag tag) {
    return zl_html_find_in_scope(parser, tag, BOUNDS_TABLE);
}

static bool is_named_in_scope(const html_parser *parser) {
    return in_table_scope(parser, parser->token.name->tag);
}

static void clear_back_to(html_parser *parser, uint32_t traits) {
    zl_html_pop_through(parser, zl_html_find_kind_in_scope(parser, traits | BOUNDS_TABLE_PART, 0) + 1);
}

// One that is ignored, unless the mode has a rule of its own for it.
static bool is_stray_end_tag(const html_token *token) {
    return html_ends(token, TABLE_PART) || token->label == END + TAG_body || token->label == END + TAG_html;
}

static bool foster(html_parser *parser, html_token *token) {
    parser->fosters = true;
    bool is_done = zl_html_in_body(parser, token);
    parser->fosters = false;
    return is_done;
}

static bool add_text(html_parser *parser, html_token *token) {
    const html_element *current = html_current(parser);
    if (!(current->traits & FOSTERS) && current->tag != TAG_template) return foster(parser, token);
    const char *bytes = html_bytes(token, token->text);
    for (size_t i = 0; i < token->text.length; i++) {
        if (!bytes[i] || html_is_space(bytes[i])) continue;
        zl_html_complain(parser, "characters-in-table-text");
        return foster(parser, token);
    }
    zl_html_insert_text(parser, zl_html_only_space(token));
    return true;
}

static bool start_part(html_parser *parser, const html_token *token) {
    clear_back_to(parser, BOUNDS_TABLE);
    if (token->label == TAG_col || html_starts(token, TABLE_ROW | TABLE_CELL)) {
        zl_html_insert_implied(parser, token->label == TAG_col ? TAG_colgroup : TAG_tbody);
        return html_retry_in(parser, token->label == TAG_col ? IN_COLUMN_GROUP : IN_TABLE_BODY);
    }
    if (token->label == TAG_caption) zl_html_add_marker(parser);
    zl_html_insert(parser);
    zl_html_reset_mode(parser);
    return true;
}

static bool end_table(html_parser *parser) {
    size_t position = in_table_scope(parser, TAG_table);
    if (!position) return false;
    zl_html_pop_through(parser, position);
    zl_html_reset_mode(parser);
    return true;
}

bool zl_html_in_table(html_parser *parser, html_token *token) {
    switch (token->label) {
    case TEXT: return add_text(parser, token);
    case COMMENT:
    case END_OF_FILE: return zl_html_in_body(parser, token);
    case TAG_table: html_ignore(parser); return !end_table(parser);
    case END + TAG_table: return end_table(parser) || html_ignore(parser);
    case TAG_style:
    case TAG_script:
    case TAG_template:
    case END + TAG_template: return zl_html_in_head(parser, token);
    case TAG_input:
        if (!zl_html_is_hidden_input(token)) break;
        zl_html_insert_void(parser);
        return html_ignore(parser);
    case TAG_form:
        if (!parser->form && !html_is_open(parser, TAG_template)) {
            parser->form = zl_html_insert(parser);
            zl_html_pop(parser);
        }
        return html_ignore(parser);
    default: break;
    }
    if (html_starts(token, TABLE_PART)) return start_part(parser, token);
    return is_stray_end_tag(token) ? html_ignore(parser) : foster(parser, token);
}

bool zl_html_in_caption(html_parser *parser, html_token *token) {
    bool is_own_end = token->label == END + TAG_caption;
    if (!is_own_end && token->label != END + TAG_table && !html_starts(token, TABLE_PART))
        return is_stray_end_tag(token) ? html_ignore(parser) : zl_html_in_body(parser, token);
    size_t position = in_table_scope(parser, TAG_caption);
    if (!position) return html_ignore(parser);
    zl_html_close(parser, position);
    zl_html_clear_to_marker(parser);
    parser->mode = IN_TABLE;
    return is_own_end;
}

bool zl_html_in_column_group(html_parser *parser, html_token *token) {
    bool is_in_group = html_current(parser)->tag == TAG_colgroup;
    switch (token->label) {
    case TEXT:
        zl_html_insert_text(parser, is_in_group ? zl_html_take_space(token) : zl_html_only_space(token));
        if (!token->text.length) return true;
        break;
    case COMMENT:
    case END_OF_FILE:
    case TAG_html: return zl_html_in_body(parser, token);
    case TAG_col: zl_html_insert_void(parser); return true;
    case END + TAG_col: return html_ignore(parser);
    case TAG_template:
    case END + TAG_template: return zl_html_in_head(parser, token);
    default: break;
    }
    if (!is_in_group) return html_ignore(parser);
    zl_html_pop(parser);
    parser->mode = IN_TABLE;
    return token->label == END + TAG_colgroup;
}

bool zl_html_in_table_body(html_parser *parser, html_token *token) {
    if (html_starts(token, TABLE_ROW | TABLE_CELL)) {
        clear_back_to(parser, TABLE_SECTION);
        parser->mode = IN_ROW;
        if (token->label == TAG_tr) return zl_html_insert(parser);
        html_ignore(parser);
        zl_html_insert_implied(parser, TAG_tr);
        return false;
    }
    bool is_own_end = html_ends(token, TABLE_SECTION);
    if (!is_own_end && token->label != END + TAG_table && !html_starts(token, TABLE_PART))
        return zl_html_in_table(parser, token);
    size_t position = zl_html_find_kind_in_scope(parser, TABLE_SECTION, BOUNDS_TABLE);
    if (!position || (is_own_end && !is_named_in_scope(parser))) return html_ignore(parser);
    zl_html_pop_through(parser, position);
    parser->mode = IN_TABLE;
    return is_own_end;
}

bool zl_html_in_row(html_parser *parser, html_token *token) {
    if (html_starts(token, TABLE_CELL)) {
        clear_back_to(parser, TABLE_ROW);
        zl_html_insert(parser);
        zl_html_add_marker(parser);
        parser->mode = IN_CELL;
        return true;
    }
    if (!html_ends(token, FOSTERS) && !html_starts(token, TABLE_PART)) return zl_html_in_table(parser, token);
    size_t position = in_table_scope(parser, TAG_tr);
    if (!position || (html_ends(token, TABLE_SECTION) && !is_named_in_scope(parser))) return html_ignore(parser);
    zl_html_pop_through(parser, position);
    parser->mode = IN_TABLE_BODY;
    return token->label == END + TAG_tr;
}

bool zl_html_in_cell(html_parser *parser, html_token *token) {
    if (!html_ends(token, TABLE_CELL | FOSTERS) && !html_starts(token, TABLE_PART))
        return is_stray_end_tag(token) ? html_ignore(parser) : zl_html_in_body(parser, token);
    size_t position = zl_html_find_kind_in_scope(parser, TABLE_CELL, BOUNDS_TABLE);
    if (!position || (html_is_end_tag(token) && !is_named_in_scope(parser))) return html_ignore(parser);
    zl_html_end_implied(parser, TAG_OTHER);
    if (position + 1 < parser->stack.count) zl_html_complain(parser, "missing-element-in-open-elements-stack");
    zl_html_pop_through(parser, position);
    zl_html_clear_to_marker(parser);
    parser->mode = IN_ROW;
    return html_ends(token, TABLE_CELL);
}
