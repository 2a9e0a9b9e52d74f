// The HTML parser's rules for what is in <body>.
#include "ext/dom/html_parser.h"

static size_t in_scope(const html_parser *parser, html_tag tag) {
    return zl_html_find_in_scope(parser, tag, BOUNDS_SCOPE);
}

static bool close_paragraph(html_parser *parser) {
    size_t position = zl_html_find_in_scope(parser, TAG_p, BOUNDS_SCOPE | BOUNDS_BUTTON);
    if (position) zl_html_close(parser, position);
    return position;
}

static void drop_nuls(html_token *token) {
    char *bytes = token->buffer.bytes + token->text.start;
    size_t kept = 0;
    for (size_t i = 0; i < token->text.length; i++) {
        if (bytes[i]) bytes[kept++] = bytes[i];
    }
    token->text.length = kept;
}

static void add_text(html_parser *parser, html_token *token) {
    if (token->has_nul) drop_nuls(token);
    if (!token->text.length) return;
    zl_html_reconstruct(parser);
    zl_html_insert_text(parser, token->text);
    if (parser->refuses_frameset) return;
    zl_html_take_space(token);
    parser->refuses_frameset = token->text.length;
}

static xmlNodePtr open_body(const html_parser *parser) {
    return parser->stack.count > 1 && parser->stack.items[1].tag == TAG_body ? parser->stack.items[1].node : NULL;
}

static void repeat_start_tag(html_parser *parser, xmlNodePtr element) {
    html_ignore(parser);
    if (!element || html_is_open(parser, TAG_template)) return;
    zl_html_merge_attributes(parser, element);
    parser->refuses_frameset |= parser->token.label == TAG_body;
}

static void start_frameset(html_parser *parser) {
    xmlNodePtr body = open_body(parser);
    html_ignore(parser);
    if (!body || parser->refuses_frameset) return;
    zl_xml_keep(parser->cx, parser->document, body); // The parser may still point into it.
    xmlUnlinkNode(body);
    zl_html_pop_through(parser, 1);
    zl_html_insert(parser);
    parser->mode = IN_FRAMESET;
}

static void start_form(html_parser *parser) {
    bool is_in_template = html_is_open(parser, TAG_template);
    if (parser->form && !is_in_template) {
        html_ignore(parser);
        return;
    }
    close_paragraph(parser);
    xmlNodePtr form = zl_html_insert(parser);
    if (!is_in_template) parser->form = form;
}

static void start_item(html_parser *parser, html_tag one_kind, html_tag other_kind) {
    parser->refuses_frameset = true;
    for (size_t position = parser->stack.count - 1;; position--) {
        const html_element *open = &parser->stack.items[position];
        if (open->tag == one_kind || open->tag == other_kind) {
            zl_html_close(parser, position);
            break;
        }
        if (open->traits & SPECIAL && open->tag != TAG_address && open->tag != TAG_div && open->tag != TAG_p) break;
    }
    close_paragraph(parser);
    zl_html_insert(parser);
}

static void start_heading(html_parser *parser) {
    close_paragraph(parser);
    if (html_current(parser)->traits & HEADING) {
        zl_html_complain(parser, "unexpected-element-in-open-elements-stack");
        zl_html_pop(parser);
    }
    zl_html_insert(parser);
}

// For an element that cannot hold this start tag. Gives whether one was open.
static bool break_out_of(html_parser *parser, html_tag tag) {
    size_t position = in_scope(parser, tag);
    if (!position) return false;
    html_ignore(parser);
    zl_html_pop_through(parser, position);
    return true;
}

static void start_inline(html_parser *parser) {
    zl_html_reconstruct(parser);
    zl_html_insert(parser);
}

// Something that a reader would see, and so lose to a <frameset>.
static void start_visible(html_parser *parser) {
    start_inline(parser);
    parser->refuses_frameset = true;
}

static void add_visible_void(html_parser *parser) {
    start_visible(parser);
    zl_html_pop(parser);
}

bool zl_html_is_hidden_input(const html_token *token) {
    const html_attribute *type = zl_html_attribute(token, "type");
    return type && type->value.length == strlen("hidden") &&
           zl_bytes_equal_folded(html_bytes(token, type->value), "hidden", strlen("hidden"));
}

static void add_input(html_parser *parser) {
    if (parser->context.tag == TAG_select) {
        html_ignore(parser);
        return;
    }
    break_out_of(parser, TAG_select);
    start_inline(parser);
    zl_html_pop(parser);
    parser->refuses_frameset |= !zl_html_is_hidden_input(&parser->token);
}

// Whether a <select> is open.
static bool end_options(html_parser *parser, html_tag exception) {
    if (!in_scope(parser, TAG_select)) return false;
    zl_html_end_implied(parser, exception);
    if (in_scope(parser, TAG_option) || (exception != TAG_optgroup && in_scope(parser, TAG_optgroup)))
        html_ignore(parser);
    return true;
}

static void start_option(html_parser *parser, html_tag tag) {
    if (!end_options(parser, tag == TAG_option ? TAG_optgroup : TAG_OTHER) && html_current(parser)->tag == TAG_option)
        zl_html_pop(parser);
    start_inline(parser);
}

static void start_ruby_part(html_parser *parser, html_tag holder) {
    if (in_scope(parser, TAG_ruby)) zl_html_end_implied(parser, holder);
    html_tag parent = html_current(parser)->tag;
    if (parent != TAG_ruby && parent != holder) zl_html_complain(parser, "missing-element-in-open-elements-stack");
    zl_html_insert(parser);
}

static void end_other(html_parser *parser) {
    const html_name *name = parser->token.name;
    for (size_t position = name->open_count ? parser->stack.count - 1 : 0; position > 0; position--) {
        const html_element *open = &parser->stack.items[position];
        if (open->name == name && !(open->traits & FOREIGN)) return zl_html_close(parser, position);
        if (open->traits & SPECIAL) break;
    }
    html_ignore(parser);
}

static void end_formatting(html_parser *parser) {
    if (!zl_html_end_formatting(parser)) end_other(parser);
}

static void start_formatting(html_parser *parser, html_tag tag) {
    if (tag == TAG_a) zl_html_end_open_anchor(parser);
    zl_html_reconstruct(parser);
    if (tag == TAG_nobr && in_scope(parser, TAG_nobr)) {
        zl_html_complain(parser, "unexpected-element-in-scope");
        end_formatting(parser);
        zl_html_reconstruct(parser);
    }
    zl_html_insert_formatting(parser);
}

static void start_raw(html_parser *parser, html_content content) {
    parser->refuses_frameset = true;
    zl_html_insert_holding(parser, content);
}

static void start_by_traits(html_parser *parser, html_token *token) {
    uint32_t traits = token->name->traits;
    if (traits & BLOCK) {
        close_paragraph(parser);
        zl_html_insert(parser);
    } else if (traits & FORMATTING) {
        start_formatting(parser, token->name->tag);
    } else if (traits & HEADING) {
        start_heading(parser);
    } else if (traits & HEAD_CONTENT) {
        zl_html_in_head(parser, token);
    } else if (traits & TABLE_PART || token->label == TAG_frame || token->label == TAG_head) {
        html_ignore(parser);
    } else {
        start_inline(parser);
    }
}

static void start_element(html_parser *parser, html_token *token) {
    switch (token->name->tag) {
    case TAG_html: return repeat_start_tag(parser, parser->stack.items[0].node);
    case TAG_body: return repeat_start_tag(parser, open_body(parser));
    case TAG_frameset: return start_frameset(parser);
    case TAG_form: return start_form(parser);
    case TAG_li: return start_item(parser, TAG_li, TAG_li);
    case TAG_dd:
    case TAG_dt: return start_item(parser, TAG_dd, TAG_dt);
    case TAG_pre:
    case TAG_listing: parser->skips_newline = parser->refuses_frameset = true; return start_by_traits(parser, token);
    case TAG_plaintext:
        close_paragraph(parser);
        zl_html_insert(parser);
        parser->content = PLAIN_TEXT;
        return;
    case TAG_button: break_out_of(parser, TAG_button); return start_visible(parser);
    case TAG_applet:
    case TAG_marquee:
    case TAG_object: start_visible(parser); return zl_html_add_marker(parser);
    case TAG_table:
        if (!parser->document->is_quirky) close_paragraph(parser);
        zl_html_insert(parser);
        parser->refuses_frameset = true;
        parser->mode = IN_TABLE;
        return;
    case TAG_image:
        html_ignore(parser);
        token->name = zl_html_tag_name(parser, TAG_img);
        return add_visible_void(parser);
    case TAG_area:
    case TAG_br:
    case TAG_embed:
    case TAG_img:
    case TAG_keygen:
    case TAG_wbr: return add_visible_void(parser);
    case TAG_input: return add_input(parser);
    case TAG_param:
    case TAG_source:
    case TAG_track: return zl_html_insert_void(parser);
    case TAG_hr:
        close_paragraph(parser);
        end_options(parser, TAG_OTHER);
        parser->refuses_frameset = true;
        return zl_html_insert_void(parser);
    case TAG_textarea: parser->skips_newline = true; return start_raw(parser, ESCAPABLE_TEXT);
    case TAG_xmp:
        close_paragraph(parser);
        zl_html_reconstruct(parser);
        return start_raw(parser, RAW_TEXT);
    case TAG_iframe: return start_raw(parser, RAW_TEXT);
    case TAG_noembed: return zl_html_insert_holding(parser, RAW_TEXT);
    case TAG_select:
        if (parser->context.tag == TAG_select) {
            html_ignore(parser);
        } else if (!break_out_of(parser, TAG_select)) {
            start_visible(parser);
        }
        return;
    case TAG_option:
    case TAG_optgroup: return start_option(parser, token->name->tag);
    case TAG_rb:
    case TAG_rtc: return start_ruby_part(parser, TAG_ruby);
    case TAG_rp:
    case TAG_rt: return start_ruby_part(parser, TAG_rtc);
    case TAG_math:
    case TAG_svg:
        zl_html_reconstruct(parser);
        return zl_html_insert_foreign(parser, token->label == TAG_svg ? SVG : MATHML);
    default: return start_by_traits(parser, token);
    }
}

// Gives whether it was there.
static bool end_in_scope(html_parser *parser, uint32_t more_bounds) {
    size_t position = zl_html_find_in_scope(parser, parser->token.name->tag, BOUNDS_SCOPE | more_bounds);
    if (position) zl_html_close(parser, position);
    return position || !html_ignore(parser);
}

static void end_form(html_parser *parser) {
    if (html_is_open(parser, TAG_template)) {
        end_in_scope(parser, 0);
        return;
    }
    size_t position = parser->form ? zl_html_position_of(parser, parser->form) : 0;
    parser->form = NULL;
    if (!position || zl_html_find_kind_in_scope(parser, BOUNDS_SCOPE, 0) > position) {
        html_ignore(parser);
        return;
    }
    zl_html_end_implied(parser, TAG_OTHER);
    if (position + 1 < parser->stack.count) zl_html_complain(parser, "unexpected-element-in-open-elements-stack");
    zl_html_remove_open(parser, position);
}

static void end_heading(html_parser *parser) {
    size_t position = zl_html_find_kind_in_scope(parser, HEADING, BOUNDS_SCOPE);
    if (!position) {
        html_ignore(parser);
        return;
    }
    zl_html_end_implied(parser, TAG_OTHER);
    if (html_current(parser)->tag != parser->token.name->tag)
        zl_html_complain(parser, "unexpected-element-in-open-elements-stack");
    zl_html_pop_through(parser, position);
}

static void end_element(html_parser *parser, html_token *token) {
    switch (token->name->tag) {
    case TAG_template: zl_html_in_head(parser, token); return;
    case TAG_form: return end_form(parser);
    case TAG_p:
        if (close_paragraph(parser)) return;
        html_ignore(parser);
        zl_html_insert_implied(parser, TAG_p);
        return zl_html_pop(parser);
    case TAG_br: token->attributes.count = 0; return add_visible_void(parser);
    case TAG_li: end_in_scope(parser, BOUNDS_LIST); return;
    case TAG_button:
    case TAG_select:
    case TAG_dd:
    case TAG_dt: end_in_scope(parser, 0); return;
    case TAG_applet:
    case TAG_marquee:
    case TAG_object:
        if (end_in_scope(parser, 0)) zl_html_clear_to_marker(parser);
        return;
    default: break;
    }
    if (token->name->traits & FORMATTING) return end_formatting(parser);
    if (token->name->traits & HEADING) return end_heading(parser);
    if (!(token->name->traits & BLOCK)) return end_other(parser);
    end_in_scope(parser, 0);
}

bool zl_html_in_body(html_parser *parser, html_token *token) {
    switch (token->label) {
    case TEXT: add_text(parser, token); break;
    case COMMENT: zl_html_insert_comment(parser, NULL); break;
    case END_OF_FILE: return !parser->template_modes.count || zl_html_in_template(parser, token);
    case END + TAG_body:
    case END + TAG_html:
        if (!in_scope(parser, TAG_body)) {
            zl_html_complain(parser, "not-body-element-in-scope");
            break;
        }
        parser->mode = AFTER_BODY;
        return token->label == END + TAG_body;
    default: (html_is_start_tag(token) ? start_element : end_element)(parser, token);
    }
    return true;
}
