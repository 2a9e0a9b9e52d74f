// The HTML standard's parser, which builds a libxml2 tree. It follows the standard's "Parsing HTML documents", with
// scripting off, and keeps its terms. Parse errors have the names that PHP gives them.
#pragma once
#include "ext/dom/dom.h"

// What tree construction asks about an element.
typedef enum html_trait {
    SPECIAL = 1 << 0,
    BOUNDS_SCOPE = 1 << 1,
    BOUNDS_LIST = 1 << 2,
    BOUNDS_BUTTON = 1 << 3,
    BOUNDS_TABLE = 1 << 4,
    BOUNDS_TABLE_PART = 1 << 5, // Clearing the stack back to a part of a table stops here at the latest.
    FORMATTING = 1 << 6,
    END_IS_IMPLIED = 1 << 7,
    BLOCK = 1 << 8, // Its start tag closes a paragraph, and its end tag whatever is open inside it.
    HEADING = 1 << 9,
    HEAD_CONTENT = 1 << 10,
    TABLE_PART = 1 << 11,
    TABLE_SECTION = 1 << 12,
    TABLE_ROW = 1 << 13,
    TABLE_CELL = 1 << 14,
    FOSTERS = 1 << 15, // What does not belong in it goes in front of its table.
    LEAVES_FOREIGN = 1 << 16,
    SVG = 1 << 17,
    MATHML = 1 << 18,
    INTEGRATES_HTML = 1 << 19,
    INTEGRATES_TEXT = 1 << 20,
    FOREIGN = SVG | MATHML,
} html_trait;

// The elements that the parser treats apart, in the order of strcmp().
// clang-format off
#define HTML_TAGS(X) \
    X(a, FORMATTING) \
    X(address, SPECIAL | BLOCK) \
    X(applet, SPECIAL | BOUNDS_SCOPE) \
    X(area, SPECIAL) \
    X(article, SPECIAL | BLOCK) \
    X(aside, SPECIAL | BLOCK) \
    X(b, FORMATTING | LEAVES_FOREIGN) \
    X(base, SPECIAL | HEAD_CONTENT) \
    X(basefont, SPECIAL | HEAD_CONTENT) \
    X(bgsound, SPECIAL | HEAD_CONTENT) \
    X(big, FORMATTING | LEAVES_FOREIGN) \
    X(blockquote, SPECIAL | BLOCK | LEAVES_FOREIGN) \
    X(body, SPECIAL | LEAVES_FOREIGN) \
    X(br, SPECIAL | LEAVES_FOREIGN) \
    X(button, SPECIAL | BOUNDS_BUTTON) \
    X(caption, SPECIAL | BOUNDS_SCOPE | TABLE_PART) \
    X(center, SPECIAL | BLOCK | LEAVES_FOREIGN) \
    X(code, FORMATTING | LEAVES_FOREIGN) \
    X(col, SPECIAL | TABLE_PART) \
    X(colgroup, SPECIAL | TABLE_PART) \
    X(dd, SPECIAL | END_IS_IMPLIED | LEAVES_FOREIGN) \
    X(details, SPECIAL | BLOCK) \
    X(dialog, BLOCK) \
    X(dir, SPECIAL | BLOCK) \
    X(div, SPECIAL | BLOCK | LEAVES_FOREIGN) \
    X(dl, SPECIAL | BLOCK | LEAVES_FOREIGN) \
    X(dt, SPECIAL | END_IS_IMPLIED | LEAVES_FOREIGN) \
    X(em, FORMATTING | LEAVES_FOREIGN) \
    X(embed, SPECIAL | LEAVES_FOREIGN) \
    X(fieldset, SPECIAL | BLOCK) \
    X(figcaption, SPECIAL | BLOCK) \
    X(figure, SPECIAL | BLOCK) \
    X(font, FORMATTING) \
    X(footer, SPECIAL | BLOCK) \
    X(form, SPECIAL) \
    X(frame, SPECIAL) \
    X(frameset, SPECIAL) \
    X(h1, SPECIAL | HEADING | LEAVES_FOREIGN) \
    X(h2, SPECIAL | HEADING | LEAVES_FOREIGN) \
    X(h3, SPECIAL | HEADING | LEAVES_FOREIGN) \
    X(h4, SPECIAL | HEADING | LEAVES_FOREIGN) \
    X(h5, SPECIAL | HEADING | LEAVES_FOREIGN) \
    X(h6, SPECIAL | HEADING | LEAVES_FOREIGN) \
    X(head, SPECIAL | LEAVES_FOREIGN) \
    X(header, SPECIAL | BLOCK) \
    X(hgroup, SPECIAL | BLOCK) \
    X(hr, SPECIAL | LEAVES_FOREIGN) \
    X(html, SPECIAL | BOUNDS_SCOPE | BOUNDS_TABLE | BOUNDS_TABLE_PART) \
    X(i, FORMATTING | LEAVES_FOREIGN) \
    X(iframe, SPECIAL) \
    X(image, 0) \
    X(img, SPECIAL | LEAVES_FOREIGN) \
    X(input, SPECIAL) \
    X(keygen, SPECIAL) \
    X(li, SPECIAL | END_IS_IMPLIED | LEAVES_FOREIGN) \
    X(link, SPECIAL | HEAD_CONTENT) \
    X(listing, SPECIAL | BLOCK | LEAVES_FOREIGN) \
    X(main, SPECIAL | BLOCK) \
    X(malignmark, 0) \
    X(marquee, SPECIAL | BOUNDS_SCOPE) \
    X(math, 0) \
    X(menu, SPECIAL | BLOCK | LEAVES_FOREIGN) \
    X(meta, SPECIAL | HEAD_CONTENT | LEAVES_FOREIGN) \
    X(mglyph, 0) \
    X(nav, SPECIAL | BLOCK) \
    X(nobr, FORMATTING | LEAVES_FOREIGN) \
    X(noembed, SPECIAL) \
    X(noframes, SPECIAL | HEAD_CONTENT) \
    X(noscript, SPECIAL) \
    X(object, SPECIAL | BOUNDS_SCOPE) \
    X(ol, SPECIAL | BLOCK | BOUNDS_LIST | LEAVES_FOREIGN) \
    X(optgroup, END_IS_IMPLIED) \
    X(option, END_IS_IMPLIED) \
    X(p, SPECIAL | BLOCK | END_IS_IMPLIED | LEAVES_FOREIGN) \
    X(param, SPECIAL) \
    X(plaintext, SPECIAL) \
    X(pre, SPECIAL | BLOCK | LEAVES_FOREIGN) \
    X(rb, END_IS_IMPLIED) \
    X(rp, END_IS_IMPLIED) \
    X(rt, END_IS_IMPLIED) \
    X(rtc, END_IS_IMPLIED) \
    X(ruby, LEAVES_FOREIGN) \
    X(s, FORMATTING | LEAVES_FOREIGN) \
    X(script, SPECIAL | HEAD_CONTENT) \
    X(search, SPECIAL | BLOCK) \
    X(section, SPECIAL | BLOCK) \
    X(select, SPECIAL | BOUNDS_SCOPE) \
    X(small, FORMATTING | LEAVES_FOREIGN) \
    X(source, SPECIAL) \
    X(span, LEAVES_FOREIGN) \
    X(strike, FORMATTING | LEAVES_FOREIGN) \
    X(strong, FORMATTING | LEAVES_FOREIGN) \
    X(style, SPECIAL | HEAD_CONTENT) \
    X(sub, LEAVES_FOREIGN) \
    X(summary, SPECIAL | BLOCK) \
    X(sup, LEAVES_FOREIGN) \
    X(svg, 0) \
    X(table, SPECIAL | BOUNDS_SCOPE | BOUNDS_TABLE | FOSTERS | LEAVES_FOREIGN) \
    X(tbody, SPECIAL | TABLE_PART | TABLE_SECTION | FOSTERS) \
    X(td, SPECIAL | BOUNDS_SCOPE | TABLE_PART | TABLE_CELL) \
    X(template, SPECIAL | BOUNDS_SCOPE | BOUNDS_TABLE | BOUNDS_TABLE_PART | HEAD_CONTENT) \
    X(textarea, SPECIAL) \
    X(tfoot, SPECIAL | TABLE_PART | TABLE_SECTION | FOSTERS) \
    X(th, SPECIAL | BOUNDS_SCOPE | TABLE_PART | TABLE_CELL) \
    X(thead, SPECIAL | TABLE_PART | TABLE_SECTION | FOSTERS) \
    X(title, SPECIAL | HEAD_CONTENT) \
    X(tr, SPECIAL | TABLE_PART | TABLE_ROW | FOSTERS) \
    X(track, SPECIAL) \
    X(tt, FORMATTING | LEAVES_FOREIGN) \
    X(u, FORMATTING | LEAVES_FOREIGN) \
    X(ul, SPECIAL | BLOCK | BOUNDS_LIST | LEAVES_FOREIGN) \
    X(var, LEAVES_FOREIGN) \
    X(wbr, SPECIAL) \
    X(xmp, SPECIAL)
// clang-format on

#define AS_TAG(name, traits) TAG_##name,
typedef enum html_tag { HTML_TAGS(AS_TAG) TAG_OTHER } html_tag;

// A token's label is a start tag's html_tag, END plus an end tag's, or one of the rest.
enum { END = TAG_OTHER + 1, TEXT = 2 * END, COMMENT, DOCTYPE, END_OF_FILE };

// A parse has one of these for each name of a tag or an attribute.
typedef struct html_name {
    const xmlChar *text; // In lower case, in the document's dictionary.
    html_tag tag;
    uint32_t traits;
    size_t open_count;   // Of HTML elements on the stack.
    const char *used_in; // The last tag that had an attribute of this name.
} html_name;

#define HTML_LIST(type)                                                                                                \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count;                                                                                                  \
        size_t capacity;                                                                                               \
    }

// The place of one more item.
#define HTML_APPEND(cx, list)                                                                                          \
    ((list).count < (list).capacity                                                                                    \
         ? NULL                                                                                                        \
         : ((list).items =                                                                                             \
                zl_realloc(cx, (list).items, ((list).capacity += (list).count + 16) * sizeof *(list).items)),          \
     &(list).items[(list).count++])

// A piece of the token's `buffer`.
typedef struct html_piece {
    size_t start;
    size_t length;
} html_piece;

typedef struct html_attribute {
    const html_name *name;
    html_piece value;
} html_attribute;

typedef struct html_token {
    int label;
    const char *source; // What an error points at: a tag's name, or all of a text.
    size_t source_length;
    size_t line; // From 0, as PHP counts for nodes.
    zl_buffer buffer;
    html_piece text; // Also a comment's, and a doctype's name.
    bool has_nul;
    html_name *name;
    HTML_LIST(html_attribute) attributes;
    bool closes_itself;
    struct {
        html_piece public_id;
        html_piece system_id;
        bool has_public_id;
        bool has_system_id;
        bool forces_quirks;
    } doctype;
} html_token;

// How text is read.
typedef enum html_content { MARKUP, ESCAPABLE_TEXT, RAW_TEXT, SCRIPT_TEXT, PLAIN_TEXT } html_content;

typedef enum html_mode {
    INITIAL,
    BEFORE_HTML,
    BEFORE_HEAD,
    IN_HEAD,
    IN_HEAD_NOSCRIPT,
    AFTER_HEAD,
    IN_BODY,
    IN_TEXT,
    IN_TABLE,
    IN_CAPTION,
    IN_COLUMN_GROUP,
    IN_TABLE_BODY,
    IN_ROW,
    IN_CELL,
    IN_TEMPLATE,
    AFTER_BODY,
    IN_FRAMESET,
    AFTER_FRAMESET,
    AFTER_AFTER_BODY,
    AFTER_AFTER_FRAMESET,
} html_mode;

// An entry of the stack of open elements, or of the list of formatting elements, where one with no node is a marker.
typedef struct html_element {
    xmlNodePtr node;
    html_name *name;
    html_tag tag; // TAG_OTHER for a foreign one.
    uint32_t traits;
} html_element;

typedef struct html_error {
    const char *name;
    const char *at;
    size_t length; // 0 for the tokenizer's.
} html_error;

typedef struct html_parser {
    zl_context *cx;
    zl_xml_document *document;

    const char *at; // In UTF-8 with no carriage returns. A NUL follows `end`.
    const char *end;
    html_content content;
    bool skips_newline;
    html_token token;
    zl_array *names; // Pointers held as ints.
    html_name *known[TAG_OTHER];

    html_mode mode;
    html_mode mode_after_text;
    HTML_LIST(html_mode) template_modes;
    HTML_LIST(html_element) stack;
    HTML_LIST(html_element) formatting;
    html_element context; // Of a fragment; else it has no node.
    html_element head;
    xmlNodePtr form;
    bool refuses_frameset;
    bool fosters;

    xmlNsPtr html_namespace; // May be NULL.
    bool omits_implied;
    xmlNodePtr last_text; // With its length, so that adding to it needs no search for the end.
    size_t last_text_length;
    size_t copying_left;   // In bytes: how much more may be spent on reopening formatting elements.
    xmlNodePtr implied[3]; // Those of <html>, <head> and <body> that had no start tag.
    size_t implied_count;

    bool collects_errors;
    HTML_LIST(html_error) errors;
} html_parser;

static inline bool html_is_start_tag(const html_token *token) {
    return token->label < END;
}

static inline bool html_is_end_tag(const html_token *token) {
    return token->label >= END && token->label < TEXT;
}

static inline bool html_starts(const html_token *token, uint32_t traits) {
    return html_is_start_tag(token) && token->name->traits & traits;
}

static inline bool html_ends(const html_token *token, uint32_t traits) {
    return html_is_end_tag(token) && token->name->traits & traits;
}

static inline const char *html_bytes(const html_token *token, html_piece piece) {
    return token->buffer.bytes + piece.start;
}

static inline bool html_is_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\f' || byte == '\r';
}

static inline html_element *html_current(const html_parser *parser) {
    return &parser->stack.items[parser->stack.count - 1];
}

// The adjusted current node; NULL before there is one.
static inline const html_element *html_adjusted(const html_parser *parser) {
    if (parser->context.node && parser->stack.count == 1) return &parser->context;
    return parser->stack.count ? html_current(parser) : NULL;
}

static inline bool html_is_open(const html_parser *parser, html_tag tag) {
    return parser->known[tag] && parser->known[tag]->open_count;
}

// html_names.c

html_name *zl_html_name(html_parser *parser, const char *text, size_t length);
html_name *zl_html_tag_name(html_parser *parser, html_tag tag);
// A name as SVG or MathML spells it. `traits` tells which.
const xmlChar *zl_html_foreign_tag(const html_parser *parser, const html_name *name, uint32_t traits);
const xmlChar *zl_html_foreign_attribute(const html_parser *parser, const html_name *name, uint32_t traits,
                                         xmlNsPtr *namespace);
// Those of a foreign element, where `traits` has its namespace.
uint32_t zl_html_foreign_traits(const xmlNode *element, uint32_t traits);
bool zl_html_is_quirky(const xmlDtd *doctype);

// html_tokenizer.c

void zl_html_next_token(html_parser *parser);
// Takes the white space off the start of a text, and gives it.
html_piece zl_html_take_space(html_token *token);
// Takes all of a text, and gives its white space.
html_piece zl_html_only_space(html_token *token);
// NULL if the tag has none of that name.
const html_attribute *zl_html_attribute(const html_token *token, const char *name);
// An error of tree construction, at the token.
void zl_html_complain(html_parser *parser, const char *name);

// html_tree.c

// These three push the element too. The first two make it from the token.
xmlNodePtr zl_html_insert(html_parser *parser);
void zl_html_insert_foreign(html_parser *parser, uint32_t traits);
xmlNodePtr zl_html_insert_implied(html_parser *parser, html_tag tag);
void zl_html_insert_void(html_parser *parser);
// Goes on to read what it holds as text.
void zl_html_insert_holding(html_parser *parser, html_content content);
void zl_html_insert_text(html_parser *parser, html_piece text);
// With no parent, at the usual place.
void zl_html_insert_comment(html_parser *parser, xmlNodePtr parent);
xmlDtdPtr zl_html_insert_doctype(html_parser *parser);
// Gives the element those of the token's attributes that it lacks.
void zl_html_merge_attributes(html_parser *parser, xmlNodePtr element);
// Puts a node at the appropriate place for the target.
void zl_html_place(html_parser *parser, const html_element *target, xmlNodePtr node);
// At the end if `before` is NULL. The node has no parent.
void zl_html_link(xmlNodePtr parent, xmlNodePtr node, xmlNodePtr before);

void zl_html_push(html_parser *parser, html_element element);
void zl_html_pop(html_parser *parser);
void zl_html_remove_open(html_parser *parser, size_t position);
// These give a position on the stack, or 0, which is the root's, when there is no such element.
size_t zl_html_position_of(const html_parser *parser, const xmlNode *node);
size_t zl_html_find_in_scope(const html_parser *parser, html_tag tag, uint32_t bounds);
size_t zl_html_find_kind_in_scope(const html_parser *parser, uint32_t traits, uint32_t bounds);
// Pops the element at the position and all that is open inside it.
void zl_html_pop_through(html_parser *parser, size_t position);
// The same, with an error if one of those needed an end tag.
void zl_html_close(html_parser *parser, size_t position);
void zl_html_end_implied(html_parser *parser, html_tag exception);

// The `extra` field of an element is 1 while it is on the stack.
static inline bool html_is_on_stack(const xmlNode *element) {
    return element->extra;
}

// html_formatting.c

void zl_html_insert_formatting(html_parser *parser);
void zl_html_add_marker(html_parser *parser);
void zl_html_clear_to_marker(html_parser *parser);
void zl_html_reconstruct(html_parser *parser);
// The adoption agency algorithm. False if no such element is active.
bool zl_html_end_formatting(html_parser *parser);
// For <a> inside another.
void zl_html_end_open_anchor(html_parser *parser);

// The rules of the insertion modes. Each gives false when the token has to be looked at again.

bool zl_html_in_head(html_parser *parser, html_token *token);
bool zl_html_in_body(html_parser *parser, html_token *token);
bool zl_html_in_table(html_parser *parser, html_token *token);
bool zl_html_in_caption(html_parser *parser, html_token *token);
bool zl_html_in_column_group(html_parser *parser, html_token *token);
bool zl_html_in_table_body(html_parser *parser, html_token *token);
bool zl_html_in_row(html_parser *parser, html_token *token);
bool zl_html_in_cell(html_parser *parser, html_token *token);
bool zl_html_in_template(html_parser *parser, html_token *token);

static inline bool html_retry_in(html_parser *parser, html_mode mode) {
    parser->mode = mode;
    return false;
}

// For a token that has no place here.
static inline bool html_ignore(html_parser *parser) {
    zl_html_complain(parser, html_is_end_tag(&parser->token) ? "unexpected-closed-token" : "unexpected-token");
    return true;
}

bool zl_html_is_hidden_input(const html_token *token);

// html_modes.c

void zl_html_reset_mode(html_parser *parser);
// Reads the text to its end.
void zl_html_build_tree(html_parser *parser);
