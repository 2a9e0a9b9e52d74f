// Dom\HTMLDocument: HTML5, parsed by Gumbo and copied into a libxml2 tree.
#include "ext/dom/dom.h"

#include "base/arena.h"

#include <gumbo.h>
#include <libxml/HTMLtree.h>
#include <strings.h>

enum { NO_DEFAULT_NAMESPACE = 1U << 31, CHUNK_SIZE = 8192 };

typedef struct conversion {
    zl_context *cx;
    zl_xml_document *document;
    uint32_t options;
    xmlNsPtr namespaces[3]; // By Gumbo's number, once they are needed.
} conversion;

static xmlChar *tag_name(const GumboElement *element) {
    GumboStringPiece written = element->original_tag;
    bool is_plain = element->tag != GUMBO_TAG_UNKNOWN && element->tag_namespace != GUMBO_NAMESPACE_SVG;
    if (written.length >= 2 && !is_plain) gumbo_tag_from_original_text(&written);
    const char *special =
        element->tag_namespace == GUMBO_NAMESPACE_SVG && written.length ? gumbo_normalize_svg_tagname(&written) : NULL;
    if (special || element->tag != GUMBO_TAG_UNKNOWN)
        return xmlStrdup(BAD_CAST(special ?: gumbo_normalized_tagname(element->tag)));
    xmlChar *name = xmlStrndup(BAD_CAST(written.data ?: ""), (int)written.length);
    for (xmlChar *at = name; *at; at++) {
        *at = zl_lower((char)*at);
    }
    return name;
}

static xmlNodePtr convert_element(conversion *job, const GumboElement *source) {
    static const char *const element_uris[] = {ZL_HTML_NAMESPACE, ZL_SVG_NAMESPACE, ZL_MATHML_NAMESPACE};
    static const char *const attribute_names[][2] = {{NULL, NULL},
                                                     {"xlink", ZL_XLINK_NAMESPACE},
                                                     {"xml", (const char *)XML_XML_NAMESPACE},
                                                     {"xmlns", ZL_XMLNS_NAMESPACE}};
    bool is_bare = job->options & NO_DEFAULT_NAMESPACE && source->tag_namespace == GUMBO_NAMESPACE_HTML;
    xmlNsPtr *own = &job->namespaces[source->tag_namespace];
    if (!*own && !is_bare) *own = zl_xml_namespace(job->document, NULL, BAD_CAST element_uris[source->tag_namespace]);
    xmlNodePtr element = xmlNewDocNodeEatName(job->document->tree, *own, tag_name(source), NULL);
    element->line = zl_min_size(source->start_pos.line, USHRT_MAX);
    for (unsigned i = 0; i < source->attributes.length; i++) {
        const GumboAttribute *attribute = source->attributes.data[i];
        const char *const *names = attribute_names[attribute->attr_namespace];
        xmlNsPtr namespace = zl_xml_namespace(
            job->document, strcmp(attribute->name, "xmlns") ? BAD_CAST names[0] : NULL, BAD_CAST names[1]);
        xmlNewNsProp(element, namespace, BAD_CAST attribute->name, BAD_CAST attribute->value);
    }
    return element;
}

static const GumboVector *children_of(const GumboNode *node) {
    if (node->type == GUMBO_NODE_DOCUMENT) return &node->v.document.children;
    return node->type == GUMBO_NODE_ELEMENT || node->type == GUMBO_NODE_TEMPLATE ? &node->v.element.children : NULL;
}

// NULL for an element that is left out, though its children are not.
static xmlNodePtr convert_node(conversion *job, const GumboNode *source) {
    xmlDocPtr tree = job->document->tree;
    if (!children_of(source)) {
        xmlNodePtr leaf = (source->type == GUMBO_NODE_COMMENT ? xmlNewDocComment(tree, BAD_CAST source->v.text.text)
                                                              : xmlNewDocText(tree, BAD_CAST source->v.text.text));
        leaf->line = zl_min_size(source->v.text.start_pos.line, USHRT_MAX);
        return leaf;
    }
    GumboTag tag = source->v.element.tag;
    bool is_implied = source->parse_flags & GUMBO_INSERTION_IMPLIED &&
                      (tag == GUMBO_TAG_HTML || tag == GUMBO_TAG_HEAD || tag == GUMBO_TAG_BODY);
    return is_implied && job->options & HTML_PARSE_NOIMPLIED ? NULL : convert_element(job, &source->v.element);
}

xmlNodePtr zl_dom_markup_holder(zl_context *cx, zl_xml_document *document, xmlNodePtr element) {
    if (!zl_dom_markup_of(element)) zl_xml_keep(cx, document, element->psvi = xmlNewDocFragment(document->tree));
    return (xmlNodePtr)zl_dom_markup_of(element);
}

static void convert_children(conversion *job, const GumboNode *source, xmlNodePtr parent) {
    const GumboVector *children = children_of(source);
    for (unsigned i = 0; children && i < children->length && zl_check_depth(job->cx); i++) {
        xmlNodePtr child = convert_node(job, children->data[i]);
        if (child) zl_dom_insert(job->cx, job->document, parent, child, NULL);
        convert_children(job, children->data[i], child ? zl_dom_markup_holder(job->cx, job->document, child) : parent);
    }
}

// Gumbo frees its tree by recursion, which a deep document would overflow; so it allocates from an arena.
static void *allocate(void *arena, size_t size) {
    return zl_arena_alloc(arena, size);
}

static void keep_allocation(void *arena, void *block) {
}

typedef struct parse_space {
    zl_arena arena;
    zl_cleanup cleanup;
} parse_space;

// The parent is a document or a fragment. `context` is NULL for a document.
static void parse_into(conversion *job, const zl_string *text, const xmlNode *context, xmlNodePtr parent) {
    parse_space *space = zl_alloc_zeroed(job->cx, sizeof *space);
    zl_cleanup_register(job->cx, &space->cleanup, zl_dom_free_arena, &space->arena);
    GumboOptions options = {allocate, keep_allocation, &space->arena, .tab_stop = 1,
                            .fragment_context = GUMBO_TAG_LAST};
    if (context) {
        options.fragment_context =
            zl_dom_is_element(context) ? gumbo_tag_enum((const char *)context->name) : GUMBO_TAG_BODY;
        options.fragment_namespace = zl_xml_is(zl_dom_uri(context), ZL_SVG_NAMESPACE)      ? GUMBO_NAMESPACE_SVG
                                     : zl_xml_is(zl_dom_uri(context), ZL_MATHML_NAMESPACE) ? GUMBO_NAMESPACE_MATHML
                                                                                           : GUMBO_NAMESPACE_HTML;
    }
    const GumboOutput *output = gumbo_parse_with_options(&options, text->bytes, text->length);
    const GumboDocument *heading = &output->document->v.document;
    if (!context) job->document->is_quirky = heading->doc_type_quirks_mode == GUMBO_DOCTYPE_QUIRKS;
    convert_children(job, context ? output->root : output->document, parent);
    if (!context && heading->has_doctype) {
        xmlCreateIntSubset(job->document->tree, BAD_CAST heading->name,
                           *heading->public_identifier ? BAD_CAST heading->public_identifier : NULL,
                           *heading->system_identifier ? BAD_CAST heading->system_identifier : NULL);
    }
    zl_cleanup_run(&space->cleanup);
    zl_free(job->cx, space);
}

xmlNodePtr zl_dom_parse_html_fragment(zl_context *cx, zl_xml_document *document, const xmlNode *context,
                                      const zl_string *text) {
    xmlNodePtr fragment = xmlNewDocFragment(document->tree);
    parse_into(&(conversion){cx, document}, text, context, fragment);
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

// Past the white space and comments that may come before a doctype.
static const char *first_token(const char *at) {
    for (const char *end; strncmp(at += strspn(at, ZL_HTML_SPACE), "<!--", 4) == 0; at = end + 3) {
        if (!(end = strstr(at + 2, "-->"))) return "";
    }
    return at;
}

static bool is_standard_doctype(const xmlDtd *doctype) {
    return zl_xml_is(doctype->name, "html") && !doctype->ExternalID &&
           (!doctype->SystemID || zl_xml_is(doctype->SystemID, "about:legacy-compat"));
}

// The one parse error that changes how a whole document behaves. Gumbo keeps the others to itself.
static void report_doctype(zl_context *cx, const xmlDtd *doctype, const char *text, const char *origin) {
    const char *at = first_token(text), *line_start = text;
    if (!strchr(at, '<') || (doctype && is_standard_doctype(doctype))) return;
    bool is_tag = doctype || (*at == '<' && zl_lower(at[1]) != zl_upper(at[1]));
    at += doctype ? 2 : is_tag;
    int length = is_tag ? (int)strcspn(at, ZL_HTML_SPACE "/>") : 1 + (int)strcspn(at + 1, "<"), line = 1;
    for (const char *end; (end = memchr(line_start, '\n', (size_t)(at - line_start))); line_start = end + 1) {
        line++;
    }
    int column = (int)(at - line_start) + 1;
    zl_buffer message = {0};
    zl_buffer_format(cx, &message, "tree error %s-token-in-initial-mode in %s, line: %d, column: %d",
                     doctype ? "bad-doctype" : "unexpected", origin, line, column);
    if (length > 1) zl_buffer_format(cx, &message, "-%d", column + length - 1);
    zl_string *finished = zl_buffer_finish(cx, &message);
    zl_xml_issue(cx, line, column, origin, finished->bytes);
    zl_string_release(cx, finished);
    zl_xml_leave(cx);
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
    zl_object *object = new_document(cx, encoding);
    zl_string *text = zl_dom_decode_html(cx, zl_string_slice(cx, source, skipped, source->length - skipped), encoding);
    zl_xml_document *document = zl_dom_document(object);
    parse_into(&(conversion){cx, document, (uint32_t)options}, text, NULL, (xmlNodePtr)document->tree);
    const xmlDtd *doctype = document->tree->intSubset;
    if (!(options & XML_PARSE_NOERROR) && (doctype || !(options & HTML_PARSE_NOIMPLIED)))
        report_doctype(cx, doctype, text->bytes, origin);
    zl_string_release(cx, text);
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
    zl_dom_document(object)->tree->URL = zl_dom_address_of(cx, path);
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
