// The HTML parser's choice of rules for a token, and the rules for what is around <body> and for foreign content.
#include "ext/dom/html_parser.h"

static xmlNodePtr document_node(const html_parser *parser) {
    return (xmlNodePtr)parser->document->tree;
}

static bool add_comment(html_parser *parser, xmlNodePtr parent) {
    zl_html_insert_comment(parser, parent);
    return true;
}

static bool ignore_as(html_parser *parser, const char *fault) {
    zl_html_complain(parser, fault);
    return true;
}

// These give whether the token was nothing but white space.

static bool skip_space(html_token *token) {
    if (token->label == TEXT) zl_html_take_space(token);
    return token->label == TEXT && !token->text.length;
}

static bool insert_space(html_parser *parser, html_token *token) {
    if (token->label == TEXT) zl_html_insert_text(parser, zl_html_take_space(token));
    return token->label == TEXT && !token->text.length;
}

static bool add_space_to_body(html_parser *parser, html_token *token, html_piece space) {
    html_piece rest = token->text;
    token->text = space;
    zl_html_in_body(parser, token);
    token->text = rest;
    return !rest.length;
}

// Before the body, these end tags imply the missing start tags; any other is ignored.
static bool is_stray_end_tag(const html_token *token) {
    return html_is_end_tag(token) && token->label != END + TAG_body && token->label != END + TAG_html &&
           token->label != END + TAG_br;
}

// Opens <html>, <head> or <body>, whether or not the token is its start tag.
static bool open_section(html_parser *parser, html_tag tag, html_mode mode) {
    parser->mode = mode;
    if (parser->token.label == (int)tag) return zl_html_insert(parser);
    xmlNodePtr element = zl_html_insert_implied(parser, tag);
    if (parser->implied_count < ZL_COUNT_OF(parser->implied)) parser->implied[parser->implied_count++] = element;
    return false;
}

static bool is_standard_doctype(const xmlDtd *doctype) {
    return zl_xml_is(doctype->name, "html") && !doctype->ExternalID &&
           (!doctype->SystemID || zl_xml_is(doctype->SystemID, "about:legacy-compat"));
}

static bool initial(html_parser *parser, html_token *token) {
    if (skip_space(token)) return true;
    if (token->label == COMMENT) return add_comment(parser, document_node(parser));
    parser->mode = BEFORE_HTML;
    if (token->label != DOCTYPE) {
        if (!parser->omits_implied) zl_html_complain(parser, "unexpected-token-in-initial-mode");
        parser->document->is_quirky = true;
        return false;
    }
    const xmlDtd *doctype = zl_html_insert_doctype(parser);
    if (!is_standard_doctype(doctype)) zl_html_complain(parser, "bad-doctype-token-in-initial-mode");
    parser->document->is_quirky = token->doctype.forces_quirks || zl_html_is_quirky(doctype);
    return true;
}

static bool before_html(html_parser *parser, html_token *token) {
    if (skip_space(token)) return true;
    if (token->label == COMMENT) return add_comment(parser, document_node(parser));
    if (is_stray_end_tag(token) && token->label != END + TAG_head)
        return ignore_as(parser, "unexpected-closed-token-in-before-html-mode");
    return open_section(parser, TAG_html, BEFORE_HEAD);
}

static bool before_head(html_parser *parser, html_token *token) {
    if (skip_space(token)) return true;
    if (token->label == COMMENT || token->label == TAG_html) return zl_html_in_body(parser, token);
    if (is_stray_end_tag(token) && token->label != END + TAG_head)
        return ignore_as(parser, "unexpected-closed_token-in-before-head-mode");
    bool is_done = open_section(parser, TAG_head, IN_HEAD);
    parser->head = *html_current(parser);
    return is_done;
}

static void start_template(html_parser *parser) {
    zl_html_insert(parser);
    zl_html_add_marker(parser);
    parser->refuses_frameset = true;
    *HTML_APPEND(parser->cx, parser->template_modes) = parser->mode = IN_TEMPLATE;
}

// False if none is open.
static bool end_template(html_parser *parser) {
    size_t position = zl_html_find_in_scope(parser, TAG_template, 0);
    if (!position) return false;
    while (html_current(parser)->traits & (END_IS_IMPLIED | TABLE_PART)) {
        zl_html_pop(parser);
    }
    if (position + 1 < parser->stack.count) zl_html_complain(parser, "template-element-is-not-current-in-head-mode");
    zl_html_pop_through(parser, position);
    zl_html_clear_to_marker(parser);
    parser->template_modes.count--;
    zl_html_reset_mode(parser);
    return true;
}

bool zl_html_in_head(html_parser *parser, html_token *token) {
    if (insert_space(parser, token)) return true;
    switch (token->label) {
    case COMMENT:
    case TAG_html: return zl_html_in_body(parser, token);
    case TAG_base:
    case TAG_basefont:
    case TAG_bgsound:
    case TAG_link:
    case TAG_meta: zl_html_insert_void(parser); return true;
    case TAG_title: zl_html_insert_holding(parser, ESCAPABLE_TEXT); return true;
    case TAG_noframes:
    case TAG_style: zl_html_insert_holding(parser, RAW_TEXT); return true;
    case TAG_script: zl_html_insert_holding(parser, SCRIPT_TEXT); return true;
    case TAG_noscript: parser->mode = IN_HEAD_NOSCRIPT; return zl_html_insert(parser);
    case TAG_template: start_template(parser); return true;
    case END + TAG_template:
        return end_template(parser) || ignore_as(parser, "template-closed-token-without-opening-in-head-mode");
    case TAG_head: return ignore_as(parser, "head-token-in-head-mode");
    case END + TAG_head: break;
    default:
        if (is_stray_end_tag(token)) return ignore_as(parser, "unexpected-closed-token-in-head-mode");
    }
    zl_html_pop(parser);
    parser->mode = AFTER_HEAD;
    return token->label == END + TAG_head;
}

static bool in_head_noscript(html_parser *parser, html_token *token) {
    if (insert_space(parser, token)) return true;
    switch (token->label) {
    case COMMENT:
    case TAG_html:
    case TAG_basefont:
    case TAG_bgsound:
    case TAG_link:
    case TAG_meta:
    case TAG_noframes:
    case TAG_style: return zl_html_in_head(parser, token);
    case TAG_head:
    case TAG_noscript: return html_ignore(parser);
    case END + TAG_noscript: break;
    default:
        html_ignore(parser);
        if (html_is_end_tag(token) && token->label != END + TAG_br) return true;
    }
    zl_html_pop(parser);
    parser->mode = IN_HEAD;
    return token->label == END + TAG_noscript;
}

static bool after_head(html_parser *parser, html_token *token) {
    if (insert_space(parser, token)) return true;
    switch (token->label) {
    case COMMENT:
    case TAG_html:
    case END + TAG_template: return zl_html_in_head(parser, token);
    case TAG_body: parser->refuses_frameset = true; break;
    case TAG_frameset: parser->mode = IN_FRAMESET; return zl_html_insert(parser);
    case TAG_head: return ignore_as(parser, "head-token-after-head-mode");
    default: break;
    }
    if (is_stray_end_tag(token)) return html_ignore(parser);
    if (!html_starts(token, HEAD_CONTENT)) return open_section(parser, TAG_body, IN_BODY);
    zl_html_push(parser, parser->head);
    zl_html_in_head(parser, token);
    zl_html_remove_open(parser, zl_html_position_of(parser, parser->head.node));
    return html_ignore(parser);
}

static bool in_text(html_parser *parser, html_token *token) {
    if (token->label == TEXT) {
        zl_html_insert_text(parser, token->text);
        return true;
    }
    zl_html_pop(parser);
    parser->mode = parser->mode_after_text;
    return token->label != END_OF_FILE;
}

static html_mode mode_for_template_content(const html_token *token) {
    if (token->label == TAG_col) return IN_COLUMN_GROUP;
    if (token->label == TAG_tr) return IN_TABLE_BODY;
    if (html_starts(token, TABLE_CELL)) return IN_ROW;
    return html_starts(token, TABLE_PART) ? IN_TABLE : IN_BODY;
}

bool zl_html_in_template(html_parser *parser, html_token *token) {
    if (token->label == END_OF_FILE) return !end_template(parser);
    if (token->label == TEXT || token->label == COMMENT) return zl_html_in_body(parser, token);
    if (html_starts(token, HEAD_CONTENT) || token->label == END + TAG_template) return zl_html_in_head(parser, token);
    if (html_is_end_tag(token)) return html_ignore(parser);
    parser->template_modes.items[parser->template_modes.count - 1] = mode_for_template_content(token);
    return html_retry_in(parser, mode_for_template_content(token));
}

// Also after </html>.
static bool after_body(html_parser *parser, html_token *token) {
    bool is_inside_root = parser->mode == AFTER_BODY;
    if (token->label == TEXT && add_space_to_body(parser, token, zl_html_take_space(token))) return true;
    switch (token->label) {
    case END_OF_FILE: return true;
    case COMMENT: return add_comment(parser, is_inside_root ? parser->stack.items[0].node : document_node(parser));
    case TAG_html: return zl_html_in_body(parser, token);
    case END + TAG_html:
        if (!is_inside_root) break;
        if (parser->context.node) return html_ignore(parser);
        parser->mode = AFTER_AFTER_BODY;
        return true;
    default: break;
    }
    zl_html_complain(parser, "unexpected-token");
    return html_retry_in(parser, IN_BODY);
}

// The rules that the three modes of a frameset share.
static bool around_frameset(html_parser *parser, html_token *token) {
    bool is_inside_root = parser->mode != AFTER_AFTER_FRAMESET;
    switch (token->label) {
    case END_OF_FILE: return true;
    case COMMENT: return add_comment(parser, is_inside_root ? NULL : document_node(parser));
    case TAG_html:
    case TAG_noframes: return zl_html_in_head(parser, token);
    case TEXT:
        if (!is_inside_root) return add_space_to_body(parser, token, zl_html_only_space(token));
        zl_html_insert_text(parser, zl_html_only_space(token));
        return true;
    case END + TAG_html:
        if (parser->mode != AFTER_FRAMESET) break;
        parser->mode = AFTER_AFTER_FRAMESET;
        return true;
    default: break;
    }
    return ignore_as(parser, "unexpected-token");
}

static bool in_frameset(html_parser *parser, html_token *token) {
    switch (token->label) {
    case TAG_frameset: return zl_html_insert(parser);
    case TAG_frame: zl_html_insert_void(parser); return true;
    case END + TAG_frameset:
        if (parser->stack.count == 1) return html_ignore(parser);
        zl_html_pop(parser);
        if (!parser->context.node && html_current(parser)->tag != TAG_frameset) parser->mode = AFTER_FRAMESET;
        return true;
    default: return around_frameset(parser, token);
    }
}

// INITIAL for an element that does not decide it.
static html_mode mode_inside(const html_parser *parser, const html_element *element, bool is_outermost) {
    if (element->traits & TABLE_CELL && !is_outermost) return IN_CELL;
    if (element->traits & TABLE_SECTION) return IN_TABLE_BODY;
    switch (element->tag) {
    case TAG_tr: return IN_ROW;
    case TAG_caption: return IN_CAPTION;
    case TAG_colgroup: return IN_COLUMN_GROUP;
    case TAG_table: return IN_TABLE;
    case TAG_template: return parser->template_modes.items[parser->template_modes.count - 1];
    case TAG_head: return is_outermost ? IN_BODY : IN_HEAD;
    case TAG_body: return IN_BODY;
    case TAG_frameset: return IN_FRAMESET;
    case TAG_html: return parser->head.node ? AFTER_HEAD : BEFORE_HEAD;
    default: return is_outermost ? IN_BODY : INITIAL;
    }
}

void zl_html_reset_mode(html_parser *parser) {
    parser->mode = INITIAL;
    for (size_t position = parser->stack.count - 1; parser->mode == INITIAL; position--) {
        bool is_context = !position && parser->context.node;
        parser->mode = mode_inside(parser, is_context ? &parser->context : &parser->stack.items[position], !position);
    }
}

static const struct {
    bool (*rules)(html_parser *parser, html_token *token);
    const char *doctype_fault; // A doctype is ignored in every mode but the first.
} modes[] = {
    [INITIAL] = {initial},
    [BEFORE_HTML] = {before_html, "doctype-token-in-before-html-mode"},
    [BEFORE_HEAD] = {before_head, "doctype-token-in-before-head-mode"},
    [IN_HEAD] = {zl_html_in_head, "doctype-token-in-head-mode"},
    [IN_HEAD_NOSCRIPT] = {in_head_noscript, "doctype-token-in-head-noscript-mode"},
    [AFTER_HEAD] = {after_head, "doctype-token-after-head-mode"},
    [IN_BODY] = {zl_html_in_body, "doctype-token-in-body-mode"},
    [IN_TEXT] = {in_text},
    [IN_TABLE] = {zl_html_in_table, "doctype-token-in-table-mode"},
    [IN_CAPTION] = {zl_html_in_caption, "doctype-token-in-body-mode"},
    [IN_COLUMN_GROUP] = {zl_html_in_column_group, "doctype-token-in-table-mode"},
    [IN_TABLE_BODY] = {zl_html_in_table_body, "doctype-token-in-table-mode"},
    [IN_ROW] = {zl_html_in_row, "doctype-token-in-table-mode"},
    [IN_CELL] = {zl_html_in_cell, "doctype-token-in-body-mode"},
    [IN_TEMPLATE] = {zl_html_in_template, "doctype-token-in-body-mode"},
    [AFTER_BODY] = {after_body, "doctype-token-after-body-mode"},
    [IN_FRAMESET] = {in_frameset, "doctype-token-in-frameset-mode"},
    [AFTER_FRAMESET] = {around_frameset, "doctype-token-after-frameset-mode"},
    [AFTER_AFTER_BODY] = {after_body, "doctype-token-in-body-mode"},
    [AFTER_AFTER_FRAMESET] = {around_frameset, "doctype-token-in-body-mode"},
};

static bool in_html_content(html_parser *parser, html_token *token) {
    if (token->label == DOCTYPE && parser->mode != INITIAL) return ignore_as(parser, modes[parser->mode].doctype_fault);
    return modes[parser->mode].rules(parser, token);
}

static void add_foreign_text(html_parser *parser, html_token *token) {
    html_piece replacement = {token->buffer.length, strlen("\uFFFD")};
    zl_buffer_add_text(parser->cx, &token->buffer, "\uFFFD");
    for (html_piece rest = token->text; rest.length;) {
        size_t plain = strnlen(html_bytes(token, rest), rest.length), taken = plain ?: 1;
        token->text = (html_piece){rest.start, plain};
        zl_html_insert_text(parser, plain ? token->text : replacement);
        zl_html_take_space(token);
        parser->refuses_frameset |= token->text.length > 0;
        rest = (html_piece){rest.start + taken, rest.length - taken};
    }
}

static bool leaves_foreign_content(const html_token *token) {
    if (token->label == TAG_font)
        return zl_html_attribute(token, "color") || zl_html_attribute(token, "face") ||
               zl_html_attribute(token, "size");
    return html_starts(token, LEAVES_FOREIGN) || token->label == END + TAG_br || token->label == END + TAG_p;
}

static bool end_foreign(html_parser *parser, html_token *token) {
    if (html_current(parser)->name != token->name)
        zl_html_complain(parser, "unexpected-element-in-open-elements-stack");
    size_t position = parser->stack.count - 1;
    if (!position) return true;
    for (; parser->stack.items[position].traits & FOREIGN; position--) {
        if (parser->stack.items[position].name != token->name) continue;
        zl_html_pop_through(parser, position);
        return true;
    }
    return in_html_content(parser, token);
}

static bool in_foreign_content(html_parser *parser, html_token *token) {
    if (token->label == COMMENT) return add_comment(parser, NULL);
    if (token->label == DOCTYPE) return ignore_as(parser, "doctype-token-foreign-content-mode");
    if (leaves_foreign_content(token)) {
        zl_html_complain(parser, "unexpected-token");
        while (html_current(parser)->traits & FOREIGN &&
               !(html_current(parser)->traits & (INTEGRATES_HTML | INTEGRATES_TEXT))) {
            zl_html_pop(parser);
        }
        return in_html_content(parser, token);
    }
    if (html_is_end_tag(token)) return end_foreign(parser, token);
    if (token->label == TEXT) {
        add_foreign_text(parser, token);
    } else {
        zl_html_insert_foreign(parser, html_adjusted(parser)->traits & FOREIGN);
    }
    return true;
}

static bool is_foreign_content(const html_parser *parser, const html_token *token) {
    const html_element *element = html_adjusted(parser);
    if (!element || !(element->traits & FOREIGN) || token->label == END_OF_FILE) return false;
    if (!html_is_start_tag(token) && token->label != TEXT) return true;
    if (element->traits & INTEGRATES_TEXT) return token->label == TAG_mglyph || token->label == TAG_malignmark;
    bool is_annotation = element->traits & MATHML && element->traits & SPECIAL;
    return !(element->traits & INTEGRATES_HTML) && !(is_annotation && token->label == TAG_svg);
}

void zl_html_build_tree(html_parser *parser) {
    html_token *token = &parser->token;
    do {
        zl_html_next_token(parser);
        while (!(is_foreign_content(parser, token) ? in_foreign_content : in_html_content)(parser, token)) {
        }
    } while (token->label != END_OF_FILE);
    zl_html_pop_through(parser, 0);
}
