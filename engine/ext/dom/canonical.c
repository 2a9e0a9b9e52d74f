// Canonical XML of a node.
#include "ext/dom/dom.h"

#include <libxml/c14n.h>
#include <libxml/xpathInternals.h>

static xmlXPathObjectPtr select_for_canonical(zl_context *cx, xmlNodePtr node, const zl_array *xpath) {
    const zl_value *query = xpath ? zl_array_find(xpath, ZL_STR("query")) : NULL;
    if (xpath && !query)
        zl_throw_argument(cx, ZL_VALUE_ERROR, cx->frame->function->parameter_count - 1, "must have a \"query\" key");
    if (query && !zl_is(zl_deref(*query), ZL_STRING)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, cx->frame->function->parameter_count - 1,
                          "\"query\" option must be a string, %s given", zl_value_name(*query));
    }
    if (cx->exception) return NULL;
    const zl_value *found = xpath ? zl_array_find(xpath, ZL_STR("namespaces")) : NULL;
    const zl_array *prefixes = found && zl_is(zl_deref(*found), ZL_ARRAY) ? zl_deref(*found).array : zl_empty_array();
    xmlXPathContextPtr context = xmlXPathNewContext(node->doc);
    context->node = node;
    ZL_ARRAY_EACH (prefixes, position) {
        zl_value prefix = zl_array_key_at(prefixes, position);
        zl_value uri = zl_deref(prefixes->values[position]);
        if (zl_is(prefix, ZL_STRING) && zl_is(uri, ZL_STRING))
            xmlXPathRegisterNs(context, zl_xml_chars(prefix.string), zl_xml_chars(uri.string));
    }
    xmlXPathObjectPtr selection = xmlXPathEval(
        query ? zl_xml_chars(zl_deref(*query).string) : BAD_CAST "(.//. | .//@* | .//namespace::*)", context);
    xmlXPathFreeContext(context);
    if (selection && selection->type == XPATH_NODESET) return selection;
    xmlXPathFreeObject(selection);
    zl_xml_leave(cx);
    zl_throw(cx, ZL_ERROR, "XPath query did not return a nodeset");
    return NULL;
}

static xmlChar **prefix_list(zl_context *cx, const zl_array *prefixes) {
    xmlChar **list = zl_alloc_zeroed(cx, (prefixes->count + 1) * sizeof *list);
    size_t count = 0;
    ZL_ARRAY_EACH (prefixes, position) {
        zl_value prefix = zl_deref(prefixes->values[position]);
        if (zl_is(prefix, ZL_STRING)) list[count++] = (xmlChar *)prefix.string->bytes;
    }
    return list;
}

// A template's content has become its children in a copy, and is passed over.
static xmlNodePtr next_element(const xmlNode *node) {
    do {
        node = zl_xml_following(node, NULL, zl_dom_is_html(node, "template"));
    } while (node && !zl_dom_is_element(node));
    return (xmlNodePtr)node;
}

// The element, or the document, that is where `node` is in its own tree.
static xmlNodePtr counterpart(const xmlNode *node, xmlDocPtr copy) {
    xmlNodePtr twin = (xmlNodePtr)copy;
    for (const xmlNode *own = (xmlNodePtr)node->doc; own != node && own && twin; own = next_element(own)) {
        twin = next_element(twin);
    }
    return twin;
}

// The library needs declarations of its own kind, so a modern document is written out and read back.
static xmlDocPtr reparsed(zl_context *cx, const xmlDoc *tree) {
    zl_string *text = zl_dom_xml_text(cx, (xmlNodePtr)tree, false, XML_SAVE_NO_DECL, false);
    xmlDocPtr copy = text && text->length <= INT_MAX
                         ? xmlReadMemory(text->bytes, (int)text->length, NULL, "UTF-8",
                                         XML_PARSE_HUGE | XML_PARSE_NOERROR | XML_PARSE_NOWARNING)
                         : NULL;
    zl_string_release(cx, text);
    return copy;
}

//@ function DOMNode::C14N(bool $exclusive = false, bool $withComments = false, ?array $xpath = null,
//@   ?array $nsPrefixes = null): ~string|false
//@ function Dom\Node::C14N(bool $exclusive = false, bool $withComments = false, ?array $xpath = null,
//@   ?array $nsPrefixes = null): string|false
static zl_string *node_canonicalize(zl_context *cx, zl_object *self, bool exclusive, bool with_comments,
                                    zl_array *xpath, zl_array *prefixes) {
    if (prefixes && !exclusive)
        zl_complain(cx, ZL_E_NOTICE, "Inclusive namespace prefixes only allowed in exclusive mode.");
    xmlNodePtr node = zl_dom_node(cx, self);
    if (node && !node->doc) zl_throw(cx, ZL_ERROR, "Node must be associated with a document");
    if (node && zl_dom_is_modern(self) && !zl_dom_is_document(zl_dom_root(node))) {
        zl_dom_throw(cx, ZL_DOM_HIERARCHY, "Canonicalization can only happen on nodes attached to a document.");
    }
    if (cx->exception) return NULL;
    xmlChar **list = prefixes && exclusive ? prefix_list(cx, prefixes) : NULL;
    xmlDocPtr copy = zl_dom_is_modern(self) && (zl_dom_is_document(node) || zl_dom_is_element(node))
                         ? reparsed(cx, node->doc)
                         : NULL;
    if (copy) node = counterpart(node, copy) ?: node;
    xmlXPathObjectPtr selection = xpath || !zl_dom_is_document(node) ? select_for_canonical(cx, node, xpath) : NULL;
    xmlNodeSet nothing = {0};
    xmlChar *text = NULL;
    if (!cx->exception)
        xmlC14NDocDumpMemory(node->doc, selection ? selection->nodesetval ?: &nothing : NULL, exclusive, list,
                             with_comments, &text);
    xmlXPathFreeObject(selection);
    xmlFreeDoc(copy);
    zl_free(cx, list);
    zl_string *result = zl_xml_take(cx, text);
    zl_xml_leave(cx);
    return result;
}

//@ function DOMNode::C14NFile(path $uri, bool $exclusive = false, bool $withComments = false, ?array $xpath = null,
//@   ?array $nsPrefixes = null): ~int|false
//@ function Dom\Node::C14NFile(path $uri, bool $exclusive = false, bool $withComments = false, ?array $xpath = null,
//@   ?array $nsPrefixes = null): int|false
static zl_value node_canonicalize_to(zl_context *cx, zl_object *self, zl_string *path, bool exclusive,
                                     bool with_comments, zl_array *xpath, zl_array *prefixes) {
    int64_t length =
        zl_xml_write_file(cx, path, node_canonicalize(cx, self, exclusive, with_comments, xpath, prefixes));
    return length < 0 ? zl_bool(false) : zl_int(length);
}
