// A modern tree as text: HTML's serialisation, and the XML one of the DOM Parsing standard.
#include "ext/dom/dom.h"

#include <libxml/parserInternals.h>
#include <stdio.h>

typedef struct binding {
    const xmlChar *prefix;
    const xmlChar *uri;
} binding;

typedef struct writer {
    zl_context *cx;
    zl_buffer buffer;
    int options;
    bool is_ill_formed;
    binding *bindings; // In scope, innermost last.
    size_t binding_count;
    zl_array *generated; // Holds the prefixes that were made up.
} writer;

ZL_INLINE void add(writer *out, const void *text) {
    if (text) zl_buffer_add_text(out->cx, &out->buffer, text);
}

static void add_escaped(writer *out, const xmlChar *text, const char *special) {
    for (const char *at = (const char *)text; at && *at; at++) {
        size_t plain = strcspn(at, special);
        zl_buffer_add(out->cx, &out->buffer, at, plain);
        switch (*(at += plain)) {
        case '\0': return;
        case '&': add(out, "&amp;"); break;
        case '<': add(out, "&lt;"); break;
        case '>': add(out, "&gt;"); break;
        case '"': add(out, "&quot;"); break;
        case '\xC2': add(out, at[1] == '\xA0' ? (at++, "&nbsp;") : "\xC2"); break;
        default: zl_buffer_format(out->cx, &out->buffer, "&#%d;", *at);
        }
    }
}

static void add_name(writer *out, const xmlChar *prefix, const xmlChar *local) {
    add(out, prefix);
    if (prefix) add(out, ":");
    add(out, local);
}

static void add_value(writer *out, const xmlNode *attribute, const char *special) {
    add(out, "=\"");
    for (const xmlNode *part = attribute->children; part; part = part->next) {
        if (part->type == XML_ENTITY_REF_NODE) zl_buffer_format(out->cx, &out->buffer, "&%s;", part->name);
        if (part->type != XML_ENTITY_REF_NODE) add_escaped(out, part->content, special);
    }
    add(out, "\"");
}

ZL_INLINE bool is_one_of(const xmlNode *element, const char *const *names, size_t count) {
    if (!zl_dom_is_element(element)) return false;
#pragma unroll
    for (size_t i = 0; i < count; i++) {
        if (zl_xml_is(element->name, names[i])) return zl_dom_is_html(element, NULL);
    }
    return false;
}

static bool is_void(const xmlNode *element) {
    static const char *const names[] = {"area",  "base",  "basefont", "bgsound", "br",    "col",
                                        "embed", "frame", "hr",       "img",     "input", "keygen",
                                        "link",  "meta",  "param",    "source",  "track", "wbr"};
    return is_one_of(element, names, ZL_COUNT_OF(names));
}

static bool holds_raw_text(const xmlNode *element) {
    static const char *const names[] = {"style", "script", "xmp", "iframe", "noembed", "noframes", "plaintext"};
    return is_one_of(element, names, ZL_COUNT_OF(names));
}

static void add_html_name(writer *out, const xmlNode *element) {
    const xmlChar *uri = zl_dom_uri(element);
    bool is_known = !zl_dom_prefix(element) || zl_xml_is(uri, ZL_HTML_NAMESPACE) || zl_xml_is(uri, ZL_SVG_NAMESPACE) ||
                    zl_xml_is(uri, ZL_MATHML_NAMESPACE);
    add_name(out, is_known ? NULL : zl_dom_prefix(element), element->name);
}

static void open_html(writer *out, const xmlNode *node) {
    switch (node->type) {
    case XML_DTD_NODE: return zl_buffer_format(out->cx, &out->buffer, "<!DOCTYPE %s>", node->name ?: BAD_CAST "");
    case XML_COMMENT_NODE: return zl_buffer_format(out->cx, &out->buffer, "<!--%s-->", node->content ?: BAD_CAST "");
    case XML_PI_NODE:
        return zl_buffer_format(out->cx, &out->buffer, "<?%s %s>", node->name, node->content ?: BAD_CAST "");
    case XML_ENTITY_REF_NODE: return zl_buffer_format(out->cx, &out->buffer, "&%s;", node->name);
    case XML_TEXT_NODE:
    case XML_CDATA_SECTION_NODE: return add_escaped(out, node->content, holds_raw_text(node->parent) ? "" : "&<>\xC2");
    case XML_ELEMENT_NODE: break;
    default: return;
    }
    add(out, "<");
    add_html_name(out, node);
    for (const xmlNode *attribute = (xmlNodePtr)node->properties; attribute; attribute = attribute->next) {
        const xmlChar *uri = zl_dom_uri(attribute);
        add(out, " ");
        add_name(out,
                 !uri                                  ? NULL
                 : xmlStrEqual(uri, XML_XML_NAMESPACE) ? BAD_CAST "xml"
                 : zl_xml_is(uri, ZL_XLINK_NAMESPACE)  ? BAD_CAST "xlink"
                                                       : zl_dom_prefix(attribute),
                 attribute->name);
        add_value(out, attribute, "&\"\xC2");
    }
    add(out, ">");
}

static void close_html(writer *out, const xmlNode *node) {
    if (!zl_dom_is_element(node) || is_void(node)) return;
    add(out, "</");
    add_html_name(out, node);
    add(out, ">");
}

static void add_html(writer *out, const xmlNode *root, bool only_children) {
    for (const xmlNode *node = root; node;) {
        if (node != root || !only_children) open_html(out, node);
        const xmlNode *content = zl_dom_markup_of(node);
        if (content && content != node && zl_check_depth(out->cx)) add_html(out, content, true);
        const xmlNode *next =
            zl_xml_following(node, root, content != node || is_void(node) || node->type == XML_ATTRIBUTE_NODE);
        for (const xmlNode *end = next ? next->parent : root->parent; node != end; node = node->parent) {
            if (node != root || !only_children) close_html(out, node);
        }
        node = next;
    }
}

zl_string *zl_dom_html_text(zl_context *cx, const xmlNode *root, bool only_children) {
    writer out = {cx};
    add_html(&out, root, only_children);
    return zl_buffer_finish(cx, &out.buffer);
}

static void bind(writer *out, const xmlChar *prefix, const xmlChar *uri) {
    out->bindings = zl_realloc(out->cx, out->bindings, (out->binding_count + 1) * sizeof(binding));
    out->bindings[out->binding_count++] = (binding){prefix, uri};
}

// Among the bindings from `first` on.
static const binding *binding_of(const writer *out, const xmlChar *prefix, size_t first) {
    for (size_t i = out->binding_count; i-- > first;) {
        if (xmlStrEqual(out->bindings[i].prefix, prefix)) return &out->bindings[i];
    }
    return NULL;
}

static bool means(const writer *out, const xmlChar *prefix, const xmlChar *uri) {
    const binding *found = prefix ? binding_of(out, prefix, 0) : NULL;
    return found && xmlStrEqual(found->uri, uri);
}

static const xmlChar *prefix_for(const writer *out, const xmlChar *uri, const xmlChar *preferred) {
    if (means(out, preferred, uri)) return preferred;
    for (size_t i = out->binding_count; i-- > 0;) {
        if (xmlStrEqual(out->bindings[i].uri, uri) && means(out, out->bindings[i].prefix, uri))
            return out->bindings[i].prefix;
    }
    return NULL;
}

// The preferred prefix, unless this element has bound it already.
static const xmlChar *bind_new_prefix(writer *out, const xmlChar *preferred, const xmlChar *uri, size_t first) {
    while (!preferred || binding_of(out, preferred, first)) {
        zl_string *made = zl_string_format(out->cx, "ns%u", out->generated->count + 1);
        zl_array_push(out->cx, out->generated, zl_string_value(made));
        preferred = zl_xml_chars(made);
    }
    bind(out, preferred, uri);
    return preferred;
}

#define ATTRIBUTE_SPECIALS "&\"<>\t\n\r"

static void add_declaration(writer *out, const xmlChar *prefix, const xmlChar *uri) {
    add(out, " ");
    add_name(out, prefix ? BAD_CAST "xmlns" : NULL, prefix ?: BAD_CAST "xmlns");
    add(out, "=\"");
    add_escaped(out, uri, ATTRIBUTE_SPECIALS);
    add(out, "\"");
}

static bool is_declaration(const xmlNode *attribute) {
    return zl_xml_is(zl_dom_uri(attribute), ZL_XMLNS_NAMESPACE);
}

static const xmlChar *text_of(const xmlNode *attribute) {
    return attribute->children && attribute->children->content ? attribute->children->content : BAD_CAST "";
}

static void check_characters(writer *out, const xmlChar *text, const char *forbidden) {
    if (!text) return;
    out->is_ill_formed |= forbidden && strstr((const char *)text, forbidden);
    for (; *text; text++) {
        out->is_ill_formed |= *text < ' ' && !IS_BLANK_CH(*text);
    }
}

static void add_xml_attributes(writer *out, const xmlNode *element, size_t first, bool skips_default) {
    for (const xmlNode *attribute = (xmlNodePtr)element->properties; attribute; attribute = attribute->next) {
        const xmlChar *uri = zl_dom_uri(attribute);
        const xmlChar *prefix = zl_dom_prefix(attribute);
        bool is_plain_xmlns = !uri && zl_xml_is(attribute->name, "xmlns");
        out->is_ill_formed |= is_plain_xmlns || xmlValidateNCName(attribute->name, 0) != 0;
        check_characters(out, text_of(attribute), NULL);
        if (is_declaration(attribute)) {
            if (xmlStrEqual(text_of(attribute), XML_XML_NAMESPACE) || (!prefix && skips_default)) continue;
            out->is_ill_formed |= zl_xml_is(text_of(attribute), ZL_XMLNS_NAMESPACE) || (prefix && !*text_of(attribute));
        } else if (uri && !(prefix = prefix_for(out, uri, prefix))) {
            add_declaration(out, prefix = bind_new_prefix(out, zl_dom_prefix(attribute), uri, first), uri);
        } else if (is_plain_xmlns && skips_default) {
            continue;
        }
        add(out, " ");
        add_name(out, prefix, attribute->name);
        add_value(out, attribute, ATTRIBUTE_SPECIALS);
    }
}

// Writes up to the end of the attributes. Gives the element's prefix, and updates the default namespace.
static const xmlChar *open_xml(writer *out, const xmlNode *element, const xmlChar **inherited) {
    size_t first = out->binding_count;
    const xmlChar *own_default = NULL;
    for (const xmlNode *attribute = (xmlNodePtr)element->properties; attribute; attribute = attribute->next) {
        if (is_declaration(attribute) && zl_dom_prefix(attribute)) bind(out, attribute->name, text_of(attribute));
        if (is_declaration(attribute) && !zl_dom_prefix(attribute)) own_default = text_of(attribute);
    }
    const xmlChar *uri = zl_dom_uri(element);
    const xmlChar *wanted = zl_dom_prefix(element);
    bool keeps_default = xmlStrEqual(uri, *inherited) || (!wanted && xmlStrEqual(own_default, uri ?: BAD_CAST ""));
    const xmlChar *prefix = uri && !keeps_default ? prefix_for(out, uri, wanted) : NULL;
    bool declares_prefix = !prefix && wanted && !xmlStrEqual(uri, *inherited);
    if (declares_prefix) prefix = bind_new_prefix(out, wanted, uri, first);
    out->is_ill_formed |= xmlValidateNCName(element->name, 0) != 0 || zl_xml_is(wanted, "xmlns");
    add(out, "<");
    add_name(out, prefix, element->name);
    if (declares_prefix) add_declaration(out, prefix, uri);
    bool overrides_default = !prefix && !xmlStrEqual(own_default, uri ?: BAD_CAST "");
    bool declares_default = overrides_default && !xmlStrEqual(uri, *inherited);
    if (declares_default) add_declaration(out, NULL, uri);
    if (!prefix) *inherited = uri;
    if (prefix && own_default) *inherited = *own_default ? own_default : NULL;
    add_xml_attributes(out, element, first, declares_default || (overrides_default && own_default));
    return prefix;
}

static void add_xml(writer *out, const xmlNode *node, const xmlChar *inherited, int depth);

// A negative depth means that nothing is indented here or below.
static void add_xml_children(writer *out, const xmlNode *parent, const xmlChar *inherited, int depth) {
    bool is_element = zl_dom_is_element(parent);
    if (is_element && parent->psvi && zl_dom_markup_of(parent)) parent = zl_dom_markup_of(parent);
    for (const xmlNode *child = parent->children; child && is_element; child = child->next) {
        if (zl_dom_is_text(child) || child->type == XML_ENTITY_REF_NODE) depth = -1;
    }
    bool indents = depth >= 0 && is_element;
    for (const xmlNode *child = parent->children; child && !out->cx->exception; child = child->next) {
        if (indents) zl_buffer_format(out->cx, &out->buffer, "\n%*s", 2 * depth + 2, "");
        add_xml(out, child, inherited, depth + indents);
        if (zl_dom_is_document(parent) && ((child->next && depth >= 0) || child->type == XML_DTD_NODE)) add(out, "\n");
    }
    if (indents && parent->children) zl_buffer_format(out->cx, &out->buffer, "\n%*s", 2 * depth, "");
}

static void add_xml_element(writer *out, const xmlNode *element, const xmlChar *inherited, int depth) {
    size_t outer_count = out->binding_count;
    const xmlChar *prefix = open_xml(out, element, &inherited);
    if (!element->children && !(out->options & XML_SAVE_NO_EMPTY) &&
        (is_void(element) || !zl_dom_is_html(element, NULL))) {
        add(out, is_void(element) ? " />" : "/>");
    } else {
        add(out, ">");
        if (zl_check_depth(out->cx)) add_xml_children(out, element, inherited, depth);
        add(out, "</");
        add_name(out, prefix, element->name);
        add(out, ">");
    }
    out->binding_count = outer_count;
}

static void add_xml(writer *out, const xmlNode *node, const xmlChar *inherited, int depth) {
    const xmlDoc *tree = node->doc;
    if (zl_dom_is_document(node) && !(out->options & XML_SAVE_NO_DECL)) {
        zl_buffer_format(out->cx, &out->buffer, "<?xml version=\"%s\" encoding=\"%s\"%s?>\n",
                         tree->version ?: BAD_CAST "1.0", tree->encoding ?: BAD_CAST "UTF-8",
                         tree->standalone == 1 ? " standalone=\"yes\"" : "");
    }
    switch (node->type) {
    case XML_ELEMENT_NODE: return add_xml_element(out, node, inherited, depth);
    case XML_DOCUMENT_NODE:
    case XML_HTML_DOCUMENT_NODE:
    case XML_DOCUMENT_FRAG_NODE: return add_xml_children(out, node, inherited, depth);
    case XML_TEXT_NODE: check_characters(out, node->content, NULL); return add_escaped(out, node->content, "&<>");
    case XML_ATTRIBUTE_NODE:
        add_name(out, zl_dom_prefix(node), node->name);
        return add_value(out, node, ATTRIBUTE_SPECIALS);
    case XML_COMMENT_NODE:
        check_characters(out, node->content, "--");
        out->is_ill_formed |= node->content && *node->content && node->content[xmlStrlen(node->content) - 1] == '-';
        return zl_buffer_format(out->cx, &out->buffer, "<!--%s-->", node->content ?: BAD_CAST "");
    case XML_PI_NODE:
        check_characters(out, node->content, "?>");
        out->is_ill_formed |= xmlStrchr(node->name, ':') || xmlStrcasecmp(node->name, BAD_CAST "xml") == 0;
        return zl_buffer_format(out->cx, &out->buffer, "<?%s %s?>", node->name, node->content ?: BAD_CAST "");
    default: break;
    }
    zl_string *text = zl_xml_serialize(out->cx, (xmlNodePtr)node, "UTF-8", XML_SAVE_AS_XML);
    add(out, text ? text->bytes : NULL);
    zl_string_release(out->cx, text);
}

zl_string *zl_dom_xml_text(zl_context *cx, const xmlNode *node, bool only_children, int options,
                           bool must_be_well_formed) {
    writer out = {cx, .options = options, .generated = zl_array_new(cx, 0)};
    bind(&out, BAD_CAST "xml", XML_XML_NAMESPACE);
    (only_children ? add_xml_children : add_xml)(&out, node, NULL, options & XML_SAVE_FORMAT ? 0 : -1);
    zl_free(cx, out.bindings);
    zl_array_release(cx, out.generated);
    if (!cx->exception && !(must_be_well_formed && out.is_ill_formed)) return zl_buffer_finish(cx, &out.buffer);
    zl_buffer_free(cx, &out.buffer);
    return NULL;
}

zl_string *zl_dom_encode(zl_context *cx, zl_string *text, const xmlChar *encoding) {
    if (!text || !encoding || xmlStrcasecmp(encoding, BAD_CAST "UTF-8") == 0) return text;
    xmlOutputBufferPtr output = xmlAllocOutputBuffer(xmlFindCharEncodingHandler((const char *)encoding));
    xmlOutputBufferWrite(output, (int)zl_min_size(text->length, INT_MAX), text->bytes);
    xmlOutputBufferFlush(output);
    xmlBufPtr bytes = output->conv ?: output->buffer;
    zl_string_release(cx, text);
    text = zl_string_new(cx, (const char *)xmlBufContent(bytes), xmlBufUse(bytes));
    xmlOutputBufferClose(output);
    return text;
}

static bool is_in_html_document(const xmlNode *node) {
    return node->doc->type == XML_HTML_DOCUMENT_NODE;
}

zl_string *zl_dom_markup(zl_context *cx, const xmlNode *element, bool only_children) {
    if (is_in_html_document(element)) return zl_dom_html_text(cx, element, only_children);
    zl_string *text = zl_dom_xml_text(cx, element, only_children, 0, true);
    if (!text && !cx->exception) zl_dom_throw(cx, ZL_DOM_SYNTAX, "The resulting XML serialization is not well-formed");
    return text;
}

// Parses the text as it would be read inside `parent`, and puts it there. `replaced` is NULL, a child, or the parent
// itself for all of its children.
static void insert_markup(zl_context *cx, zl_xml_document *document, xmlNodePtr parent, const zl_string *text,
                          xmlNodePtr before, xmlNodePtr replaced) {
    xmlNodePtr fragment = (is_in_html_document(parent) ? zl_dom_parse_html_fragment
                                                       : zl_dom_parse_xml_fragment)(cx, document, parent, text);
    if (!fragment) return;
    if (replaced == parent) {
        replaced = parent = zl_dom_markup_holder(cx, document, parent);
        zl_xml_discard_children(cx, document, parent);
    }
    zl_dom_insert(cx, document, parent, fragment, before);
    zl_xml_discard(cx, document, fragment);
    if (replaced && replaced != parent) zl_xml_discard(cx, document, replaced);
}

void zl_dom_set_markup(zl_context *cx, zl_xml_document *document, xmlNodePtr element, const zl_string *text,
                       bool only_children) {
    if (only_children) {
        insert_markup(cx, document, element, text, NULL, element);
    } else if (element->parent &&
               zl_dom_check(cx, NULL,
                            zl_dom_is_document(element->parent) ? ZL_DOM_INVALID_MODIFICATION : ZL_DOM_FINE)) {
        insert_markup(cx, document, element->parent, text, element, element);
    }
}

//@ function Dom\Element::insertAdjacentHTML(Dom\AdjacentPosition $where, string $string): void
static void insert_adjacent_html(zl_context *cx, zl_object *self, zl_object *where, zl_string *text) {
    xmlNodePtr parent, before;
    if (!zl_dom_adjacent_place(cx, self, where->slots[0].string, &parent, &before)) return;
    if (zl_dom_check(cx, NULL, !parent || zl_dom_is_document(parent) ? ZL_DOM_READ_ONLY : ZL_DOM_FINE)) {
        insert_markup(cx, zl_dom_document(self), parent, text, before, NULL);
    }
}
