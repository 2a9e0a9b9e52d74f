// Dom\HTMLDocument, and the start and end of a parse: of a whole document or of a fragment.
#include "ext/dom/html_parser.h"

#include "base/utf8.h"

#include <libxml/HTMLtree.h>
#include <strings.h>

enum { NO_DEFAULT_NAMESPACE = 1U << 31, CHUNK_SIZE = 8192 };

// Misnested formatting is mended with copies of elements, of which a hostile text could ask for quadratically many.
enum { COPYING_BASE = 16 << 20, COPYING_PER_BYTE = 64 };

xmlNodePtr zl_dom_markup_holder(zl_context *cx, zl_xml_document *document, xmlNodePtr element) {
    if (!zl_dom_markup_of(element)) zl_xml_keep(cx, document, element->psvi = xmlNewDocFragment(document->tree));
    return (xmlNodePtr)zl_dom_markup_of(element);
}

// Takes the text over.
static zl_string *with_plain_line_ends(zl_context *cx, zl_string *text) {
    const char *at = text->bytes, *end = at + text->length;
    if (!memchr(at, '\r', text->length)) return text;
    zl_buffer buffer = {0};
    for (const char *found; (found = memchr(at, '\r', (size_t)(end - at))); at = found + 1) {
        zl_buffer_add(cx, &buffer, at, (size_t)(found - at));
        if (found[1] != '\n') zl_buffer_add_byte(cx, &buffer, '\n');
    }
    zl_buffer_add(cx, &buffer, at, (size_t)(end - at));
    zl_string_release(cx, text);
    return zl_buffer_finish(cx, &buffer);
}

// Takes the source over. NULL, with an error, if libxml2 could not hold all of it.
static zl_string *text_to_parse(zl_context *cx, zl_string *source, const char *encoding) {
    enum { LENGTH_LIMIT = INT_MAX / 3 }; // A NUL becomes three bytes.
    zl_string *text = with_plain_line_ends(cx, zl_dom_decode_html(cx, source, encoding));
    if (text->length <= LENGTH_LIMIT) return text;
    zl_string_release(cx, text);
    zl_throw(cx, ZL_VALUE_ERROR, "HTML must not be longer than %d bytes", LENGTH_LIMIT);
    return NULL;
}

static html_parser new_parser(zl_context *cx, zl_xml_document *document, const zl_string *text, int64_t options) {
    if (!document->tree->dict) document->tree->dict = xmlDictCreate();
    html_parser parser = {
        cx,
        document,
        .at = text->bytes,
        .end = text->bytes + text->length,
        .token.source = text->bytes,
        .names = zl_array_new_map(cx, 32),
        .context.tag = TAG_OTHER,
        .html_namespace =
            options & NO_DEFAULT_NAMESPACE ? NULL : zl_xml_namespace(document, NULL, BAD_CAST ZL_HTML_NAMESPACE),
        .omits_implied = options & HTML_PARSE_NOIMPLIED,
        .copying_left = COPYING_BASE + COPYING_PER_BYTE * text->length,
        .collects_errors = !(options & XML_PARSE_NOERROR),
    };
    zl_buffer_reserve(cx, &parser.token.buffer, 1);
    return parser;
}

static void free_parser(html_parser *parser) {
    zl_context *cx = parser->cx;
    ZL_ARRAY_EACH (parser->names, position) {
        zl_free(cx, parser->names->values[position].pointer);
    }
    zl_array_release(cx, parser->names);
    zl_buffer_free(cx, &parser->token.buffer);
    zl_free(cx, parser->token.attributes.items);
    zl_free(cx, parser->template_modes.items);
    zl_free(cx, parser->stack.items);
    zl_free(cx, parser->formatting.items);
    zl_free(cx, parser->errors.items);
}

static void move_children(xmlNodePtr from, xmlNodePtr to, xmlNodePtr before) {
    for (xmlNodePtr child; (child = from->children);) {
        xmlUnlinkNode(child);
        zl_html_link(to, child, before);
    }
}

static html_content content_of(html_tag tag) {
    switch (tag) {
    case TAG_title:
    case TAG_textarea: return ESCAPABLE_TEXT;
    case TAG_iframe:
    case TAG_noembed:
    case TAG_noframes:
    case TAG_plaintext:
    case TAG_script:
    case TAG_style:
    case TAG_xmp: return PLAIN_TEXT;
    default: return MARKUP;
    }
}

static void enter_context(html_parser *parser, xmlNodePtr node) {
    const char *text = zl_dom_is_element(node) ? (const char *)node->name : "body";
    html_name *name = zl_html_name(parser, text, strlen(text));
    uint32_t foreign = zl_xml_is(zl_dom_uri(node), ZL_SVG_NAMESPACE)      ? SVG
                       : zl_xml_is(zl_dom_uri(node), ZL_MATHML_NAMESPACE) ? MATHML
                                                                          : 0;
    parser->context = foreign ? (html_element){node, name, TAG_OTHER, zl_html_foreign_traits(node, foreign)}
                              : (html_element){node, name, name->tag, name->traits};
    parser->content = content_of(parser->context.tag);
    if (parser->context.tag == TAG_template) *HTML_APPEND(parser->cx, parser->template_modes) = IN_TEMPLATE;
    for (parser->form = node; parser->form && !zl_dom_is_html(parser->form, "form");) {
        parser->form = parser->form->parent;
    }
    zl_html_reset_mode(parser);
}

xmlNodePtr zl_dom_parse_html_fragment(zl_context *cx, zl_xml_document *document, const xmlNode *context,
                                      const zl_string *source) {
    zl_string *text = text_to_parse(cx, zl_string_retain((zl_string *)source), "UTF-8");
    if (!text) return NULL;
    html_parser parser = new_parser(cx, document, text, XML_PARSE_NOERROR);
    zl_xml_handle *root = zl_xml_acquire(cx, document, zl_html_insert_implied(&parser, TAG_html));
    xmlUnlinkNode(root->node);
    enter_context(&parser, (xmlNodePtr)context);
    zl_html_build_tree(&parser);
    free_parser(&parser);
    zl_string_release(cx, text);
    xmlNodePtr fragment = xmlNewDocFragment(document->tree);
    move_children(root->node, fragment, NULL);
    zl_xml_release(cx, root);
    return fragment;
}

// By the byte order mark, which `*skipped` gets the length of, or by a <meta> element near the start.
static const char *sniff_encoding(const zl_string *source, size_t *skipped) {
    enum { PRESCAN_LENGTH = 1024 };
    *skipped = strncmp(source->bytes, "\xEF\xBB\xBF", 3) == 0                                     ? 3
               : !strncmp(source->bytes, "\xFE\xFF", 2) || !strncmp(source->bytes, "\xFF\xFE", 2) ? 2
                                                                                                  : 0;
    if (*skipped) return *skipped == 3 ? "UTF-8" : source->bytes[0] == '\xFE' ? "UTF-16BE" : "UTF-16LE";
    char head[PRESCAN_LENGTH + 1] = "";
    strncat(head, source->bytes, PRESCAN_LENGTH);
    for (const char *meta = head; (meta = strcasestr(meta, "<meta")); meta++) {
        const char *at = strcasestr(meta, "charset");
        if (!at || at > strchrnul(meta, '>')) continue;
        at += strlen("charset");
        at += strspn(at, ZL_HTML_SPACE "=\"'");
        const char *name = zl_dom_encoding_named(at, strcspn(at, ZL_HTML_SPACE "\"';/>"));
        if (name && strncmp(name, "UTF-16", 6) != 0) return name;
    }
    return "UTF-8";
}

static bool check_encoding(zl_context *cx, const zl_string *label, uint32_t number) {
    if (!label || zl_dom_encoding_named(label->bytes, label->length)) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be a valid document encoding");
    return false;
}

typedef struct text_place {
    const char *at;
    int line;
    int column; // In characters.
} text_place;

// Errors come almost in order, so a step back is short, and stays within a line.
static void move_to(text_place *place, const char *at) {
    for (; place->at < at; place->at++) {
        place->line += *place->at == '\n';
        place->column = *place->at == '\n' ? 1 : place->column + !zl_utf8_continues(*place->at);
    }
    while (place->at > at && place->at[-1] != '\n') {
        place->column -= !zl_utf8_continues(*--place->at);
    }
}

static void report_errors(const html_parser *parser, const zl_string *text, const char *origin, bool of_tree) {
    zl_context *cx = parser->cx;
    text_place place = {text->bytes, 1, 1};
    for (size_t i = 0; i < parser->errors.count; i++) {
        const html_error *error = &parser->errors.items[i];
        if ((error->length > 0) != of_tree) continue;
        move_to(&place, error->at);
        zl_buffer message = {0};
        zl_buffer_format(cx, &message, "%s error %s in %s, line: %d, column: %d", of_tree ? "tree" : "tokenizer",
                         error->name, origin, place.line, place.column);
        if (error->length > 1) zl_buffer_format(cx, &message, "-%zu", (size_t)place.column + error->length - 1);
        zl_string *finished = zl_buffer_finish(cx, &message);
        zl_xml_issue(cx, place.line, place.column, origin, finished->bytes);
        zl_string_release(cx, finished);
    }
}

static void omit_implied(const html_parser *parser) {
    for (size_t i = 0; i < parser->implied_count; i++) {
        xmlNodePtr element = parser->implied[i];
        if (!element->parent) continue; // A <frameset> has replaced it.
        move_children(element, element->parent, element);
        zl_xml_discard(parser->cx, parser->document, element);
    }
}

static zl_object *new_document(zl_context *cx, const char *encoding) {
    xmlDocPtr tree = htmlNewDocNoDtD(NULL, NULL);
    tree->encoding = xmlStrdup(BAD_CAST encoding);
    return zl_dom_new_document(cx, tree, true);
}

//@ static function Dom\HTMLDocument::createEmpty(path $encoding = "UTF-8"): Dom\HTMLDocument
static zl_object *html_create_empty(zl_context *cx, zl_string *encoding) {
    return check_encoding(cx, encoding, 1) ? new_document(cx, encoding->bytes) : NULL;
}

static bool check_arguments(zl_context *cx, int64_t options, const zl_string *encoding) {
    if (options & ~(int64_t)(XML_PARSE_NOERROR | XML_PARSE_COMPACT | HTML_PARSE_NOIMPLIED | NO_DEFAULT_NAMESPACE)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                          "contains invalid flags (allowed flags: LIBXML_NOERROR, LIBXML_COMPACT, "
                          "LIBXML_HTML_NOIMPLIED, Dom\\HTML_NO_DEFAULT_NS)");
    }
    return !cx->exception && check_encoding(cx, encoding, 3);
}

static zl_object *create(zl_context *cx, zl_string *source, int64_t options, const zl_string *override,
                         const char *origin) {
    size_t skipped = 0;
    const char *encoding =
        override ? zl_dom_encoding_named(override->bytes, override->length) : sniff_encoding(source, &skipped);
    zl_string *text = text_to_parse(cx, zl_string_slice(cx, source, skipped, source->length - skipped), encoding);
    if (!text) return NULL;
    zl_object *object = new_document(cx, encoding);
    html_parser parser = new_parser(cx, zl_dom_document(object), text, options);
    zl_html_build_tree(&parser);
    if (parser.omits_implied) omit_implied(&parser);
    report_errors(&parser, text, origin, false);
    report_errors(&parser, text, origin, true);
    free_parser(&parser);
    zl_string_release(cx, text);
    zl_xml_leave(cx);
    return object;
}

//@ static function Dom\HTMLDocument::createFromString(string $source, int $options = 0,
//@   ?path $overrideEncoding = null): Dom\HTMLDocument
static zl_object *html_create_from_string(zl_context *cx, zl_string *source, int64_t options, zl_string *override) {
    return check_arguments(cx, options, override) ? create(cx, source, options, override, "Entity") : NULL;
}

// A wrapper need not know its size.
static zl_string *read_file(zl_context *cx, zl_string *path) {
    zl_stream_context *context = zl_xml_stream_context(cx);
    zl_stream *stream = context ? zl_stream_open(cx, path, "rb", ZL_OPEN_REPORT, context) : NULL;
    if (!stream) return NULL;
    zl_buffer buffer = {0};
    for (ssize_t length;
         (length = zl_stream_read(cx, stream, zl_buffer_reserve(cx, &buffer, CHUNK_SIZE), CHUNK_SIZE)) > 0;) {
        buffer.length += (size_t)length;
    }
    zl_stream_close(cx, stream);
    return zl_buffer_finish(cx, &buffer);
}

//@ static function Dom\HTMLDocument::createFromFile(path $path, int $options = 0,
//@   ?path $overrideEncoding = null): Dom\HTMLDocument
static zl_object *html_create_from_file(zl_context *cx, zl_string *path, int64_t options, zl_string *override) {
    if (strstr(path->bytes, "%00"))
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not contain percent-encoded NUL bytes");
    zl_string *source = check_arguments(cx, options, override) ? read_file(cx, path) : NULL;
    if (!source && !cx->exception) zl_throw(cx, ZL_EXCEPTION, "Cannot open file '%s'", path->bytes);
    if (!source) return NULL;
    zl_object *object = create(cx, source, options, override, path->bytes);
    if (object) zl_dom_document(object)->tree->URL = zl_dom_address_of(cx, path);
    zl_string_release(cx, source);
    return object;
}

//@ function Dom\HTMLDocument::saveHtml(?Dom\Node $node = null): string
static zl_string *html_save(zl_context *cx, zl_object *self, zl_object *part) {
    const xmlNode *node = zl_dom_node_to_save(cx, self, part);
    return node ? zl_dom_encode_html(cx, zl_dom_html_text(cx, node, false), (const char *)node->doc->encoding) : NULL;
}

//@ function Dom\HTMLDocument::saveHtmlFile(path $filename): int|false
static zl_value html_save_file(zl_context *cx, zl_object *self, zl_string *path) {
    return zl_dom_save_to(cx, path, html_save(cx, self, NULL));
}
