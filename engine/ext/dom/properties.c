// Reading and writing the properties of DOM objects. A name means the same thing in every class that has it.
#include "ext/dom/dom.h"

#include <stdlib.h>

// clang-format off
#define PROPERTIES(X) \
    X(URL) X(actualEncoding) X(attributes) X(baseURI) X(body) X(characterSet) X(charset) X(childElementCount) \
    X(childNodes) X(children) X(classList) X(className) X(config) X(data) X(doctype) X(documentElement) \
    X(documentURI) X(encoding) X(entities) X(firstChild) X(firstElementChild) X(formatOutput) X(head) X(id) \
    X(implementation) X(innerHTML) X(inputEncoding) X(internalSubset) X(isConnected) X(lastChild) \
    X(lastElementChild) X(length) X(localName) X(name) X(namespaceURI) X(nextElementSibling) X(nextSibling) \
    X(nodeName) X(nodeType) X(nodeValue) X(notationName) X(notations) X(outerHTML) X(ownerDocument) X(ownerElement) \
    X(parentElement) X(parentNode) X(prefix) X(preserveWhiteSpace) X(previousElementSibling) X(previousSibling) \
    X(publicId) X(recover) X(resolveExternals) X(schemaTypeInfo) X(specified) X(standalone) X(strictErrorChecking) \
    X(substituteEntities) X(substitutedNodeValue) X(systemId) X(tagName) X(target) X(textContent) X(title) \
    X(validateOnParse) X(value) X(version) X(wholeText) X(xmlEncoding) X(xmlStandalone) X(xmlVersion)
// clang-format on
#define AS_ENUMERATOR(name) P_##name,
typedef enum property { PROPERTIES(AS_ENUMERATOR) } property;

// The compiler makes this a switch on the length, then comparisons of words.
#define RETURN_IF_NAMED(text)                                                                                          \
    if (name->length == sizeof #text - 1 && memcmp(name->bytes, #text, sizeof #text - 1) == 0) return P_##text;

static property property_named(const zl_string *name) {
    PROPERTIES(RETURN_IF_NAMED)
    __builtin_unreachable();
}

typedef struct subject {
    zl_context *cx;
    zl_object *object;
    zl_xml_document *document;
    xmlNodePtr node;
} subject;

static bool open_subject(zl_context *cx, zl_object *object, subject *opened) {
    const zl_xml_handle *handle = zl_dom_of(object)->base.handle;
    if (!handle || !handle->node) return zl_dom_check(cx, NULL, ZL_DOM_INVALID_STATE);
    *opened = (subject){cx, object, handle->document, handle->node};
    return true;
}

static zl_value node_value(const subject *it, const void *node) {
    return zl_dom_value(it->cx, it->document, (xmlNodePtr)node);
}

static zl_value text_or_null(const subject *it, const xmlChar *text) {
    return zl_xml_or_null(zl_xml_string(it->cx, text));
}

static zl_value text_or_empty(const subject *it, const xmlChar *text) {
    return zl_xml_or_empty(zl_xml_string(it->cx, text));
}

zl_string *zl_dom_qualified_name(zl_context *cx, const xmlNode *node) {
    const xmlChar *prefix = zl_dom_prefix(node);
    return prefix ? zl_string_format(cx, "%s:%s", prefix, node->name) : zl_xml_string(cx, node->name) ?: zl_empty_string();
}

zl_string *zl_dom_content(zl_context *cx, const xmlNode *node) {
    bool is_container = node->type == XML_ELEMENT_NODE || node->type == XML_ATTRIBUTE_NODE;
    const xmlNode *leaf = is_container && node->children == node->last ? node->children : node;
    return (zl_dom_is_text(leaf) ? zl_xml_string(cx, leaf->content) : zl_xml_take(cx, xmlNodeGetContent(node)))
               ?: zl_empty_string();
}

static zl_string *node_name(const subject *it) {
    switch (it->node->type) {
    case XML_TEXT_NODE: return ZL_STR("#text");
    case XML_CDATA_SECTION_NODE: return ZL_STR("#cdata-section");
    case XML_COMMENT_NODE: return ZL_STR("#comment");
    case XML_DOCUMENT_NODE:
    case XML_HTML_DOCUMENT_NODE: return ZL_STR("#document");
    case XML_DOCUMENT_FRAG_NODE: return ZL_STR("#document-fragment");
    default: break;
    }
    zl_string *name = zl_dom_qualified_name(it->cx, it->node);
    if (!it->document->is_modern || !zl_dom_folds_case(it->node)) return name;
    name = zl_string_resize(it->cx, name, name->length);
    for (size_t i = 0; i < name->length; i++) {
        name->bytes[i] = zl_upper(name->bytes[i]);
    }
    return name;
}

static bool holds_own_text(const xmlNode *node) {
    return zl_dom_is_text(node) || node->type == XML_COMMENT_NODE || node->type == XML_PI_NODE;
}

static bool has_value(const subject *it) {
    return holds_own_text(it->node) || it->node->type == XML_ATTRIBUTE_NODE ||
           (zl_dom_is_element(it->node) && !it->document->is_modern);
}

static bool has_text_content(const subject *it) {
    return !it->document->is_modern || has_value(it) || zl_dom_is_element(it->node) ||
           it->node->type == XML_DOCUMENT_FRAG_NODE;
}

static xmlNodePtr child_at_end(const xmlNode *node, bool last) {
    if (node->type == XML_ENTITY_REF_NODE) return node->doc ? (xmlNodePtr)xmlGetDocEntity(node->doc, node->name) : NULL;
    if (holds_own_text(node) || node->type == XML_DTD_NODE || node->type == XML_NOTATION_NODE) return NULL;
    return last ? node->last : node->children;
}

static zl_value lasting_value(const subject *it, property which, zl_object *made) {
    zl_dom_object *data = zl_dom_of(it->object);
    if (!data->items) data->items = zl_array_new(it->cx, 0);
    zl_value *slot = zl_array_slot(it->cx, data->items, zl_int(which));
    if (zl_is(*slot, ZL_NULL)) *slot = zl_retain(zl_object_value(made));
    zl_value value = zl_retain(*slot);
    zl_object_release(it->cx, made);
    return value;
}

static zl_object *new_token_list(const subject *it) {
    zl_object *list = zl_object_new(it->cx, ZL_CLASS(it->cx, Dom_TokenList));
    zl_dom_of(list)->base.handle = zl_xml_acquire(it->cx, it->document, it->node);
    return list;
}

static zl_value whole_text(const subject *it) {
    const xmlNode *node = it->node;
    while (zl_dom_is_text(node->prev)) {
        node = node->prev;
    }
    zl_buffer buffer = {0};
    for (; zl_dom_is_text(node); node = node->next) {
        zl_buffer_add_text(it->cx, &buffer, (const char *)node->content ?: "");
    }
    return zl_string_value(zl_buffer_finish(it->cx, &buffer));
}

static zl_value internal_subset(const subject *it) {
    zl_buffer buffer = {0};
    for (xmlNodePtr child = it->node->children; child; child = child->next) {
        zl_string *text = zl_xml_serialize(it->cx, child, NULL, XML_SAVE_AS_XML);
        if (text) zl_buffer_add_string(it->cx, &buffer, text);
        zl_string_release(it->cx, text);
    }
    return buffer.length ? zl_string_value(zl_buffer_finish(it->cx, &buffer)) : zl_null();
}

static zl_value identifier(const subject *it, bool is_public) {
    const xmlDtd *doctype = (xmlDtdPtr)it->node;
    const xmlEntity *entity = (xmlEntityPtr)it->node;
    if (it->node->type == XML_DTD_NODE) return text_or_empty(it, is_public ? doctype->ExternalID : doctype->SystemID);
    const xmlChar *text = is_public ? entity->ExternalID : entity->SystemID;
    if (it->node->type == XML_NOTATION_NODE) return text_or_empty(it, text);
    return text_or_null(it, entity->etype == XML_EXTERNAL_GENERAL_UNPARSED_ENTITY ? text : NULL);
}

static xmlNodePtr html_section(const xmlNode *document, const char *name, const char *other_name) {
    const xmlNode *root = xmlDocGetRootElement((xmlDocPtr)document);
    xmlNodePtr child = zl_dom_is_html(root, "html") ? root->children : NULL;
    while (child && !zl_dom_is_html(child, name) && !zl_dom_is_html(child, other_name)) {
        child = child->next;
    }
    return child;
}

static bool is_svg(const xmlNode *node, const char *name) {
    return zl_dom_is_element(node) && zl_xml_is(zl_dom_uri(node), ZL_SVG_NAMESPACE) && zl_xml_is(node->name, name);
}

static xmlNodePtr title_element(const xmlNode *document) {
    xmlNodePtr root = xmlDocGetRootElement((xmlDocPtr)document);
    bool in_svg = is_svg(root, "svg");
    xmlNodePtr node = in_svg ? root->children : root;
    while (node && !(in_svg ? is_svg(node, "title") : zl_dom_is_html(node, "title"))) {
        node = zl_xml_following(node, root, in_svg);
    }
    return node;
}

static zl_value title(const subject *it) {
    const xmlNode *element = title_element(it->node);
    zl_buffer buffer = {0};
    bool after_space = false;
    for (const xmlNode *child = element ? element->children : NULL; child; child = child->next) {
        for (const xmlChar *at = zl_dom_is_text(child) ? child->content : NULL; at && *at; at++) {
            bool is_space = strchr(ZL_HTML_SPACE, *at);
            if (!is_space && after_space && buffer.length) zl_buffer_add_byte(it->cx, &buffer, ' ');
            if (!is_space) zl_buffer_add_byte(it->cx, &buffer, (char)*at);
            after_space = is_space;
        }
    }
    return zl_string_value(zl_buffer_finish(it->cx, &buffer));
}

// The bit of the document's settings, negated when the property is true without it.
static int setting_of(property which) {
    switch (which) {
    case P_formatOutput: return ZL_DOM_FORMATS_OUTPUT;
    case P_validateOnParse: return ZL_DOM_VALIDATES;
    case P_resolveExternals: return ZL_DOM_RESOLVES_EXTERNALS;
    case P_recover: return ZL_DOM_RECOVERS;
    case P_substituteEntities: return ZL_DOM_SUBSTITUTES_ENTITIES;
    case P_preserveWhiteSpace: return -ZL_DOM_DROPS_WHITE_SPACE;
    case P_strictErrorChecking: return -ZL_DOM_ONLY_WARNS;
    default: return 0;
    }
}

static zl_value read_document(const subject *it, property which) {
    const xmlDoc *tree = (xmlDocPtr)it->node;
    bool is_modern = it->document->is_modern;
    if (!zl_dom_is_document(it->node)) return zl_null();
    switch (which) {
    case P_doctype: return node_value(it, xmlGetIntSubset(tree));
    case P_documentElement: return node_value(it, xmlDocGetRootElement(tree));
    case P_body: return node_value(it, html_section(it->node, "body", "frameset"));
    case P_head: return node_value(it, html_section(it->node, "head", "head"));
    case P_title: return title(it);
    case P_implementation:
        if (is_modern) return lasting_value(it, which, zl_object_new(it->cx, ZL_CLASS(it->cx, Dom_Implementation)));
        return zl_object_value(zl_object_new(it->cx, ZL_CLASS(it->cx, DOMImplementation)));
    case P_standalone:
    case P_xmlStandalone: return zl_bool(tree->standalone > 0);
    case P_version:
    case P_xmlVersion: return text_or_null(it, tree->version);
    case P_URL:
    case P_documentURI: return text_or_null(it, tree->URL ?: is_modern ? BAD_CAST "about:blank" : NULL);
    case P_config: return zl_null();
    default: break;
    }
    int setting = setting_of(which);
    return setting ? zl_bool(!(it->document->settings & abs(setting)) == (setting < 0))
                   : text_or_null(it, tree->encoding);
}

static zl_value base_uri(const subject *it) {
    zl_string *base =
        it->node->type == XML_NOTATION_NODE ? NULL : zl_xml_take(it->cx, xmlNodeGetBase(it->node->doc, it->node));
    if (base || !it->document->is_modern) return zl_xml_or_null(base);
    return text_or_null(it, it->node->doc && it->node->doc->URL ? it->node->doc->URL : BAD_CAST "about:blank");
}

static int node_type(const subject *it) {
    return it->node->type == XML_DTD_NODE ? XML_DOCUMENT_TYPE_NODE : it->node->type;
}

static zl_value live_list(const subject *it, zl_dom_listing listing) {
    return zl_object_value(zl_dom_live_list(it->cx, it->object, listing, NULL, NULL));
}

static zl_value read_node(const subject *it, property which) {
    zl_context *cx = it->cx;
    xmlNodePtr node = it->node;
    bool is_named = zl_dom_is_element(node) || node->type == XML_ATTRIBUTE_NODE;
    bool hides_siblings = node->type == XML_ATTRIBUTE_NODE && it->document->is_modern;
    switch (which) {
    case P_nodeName:
    case P_tagName:
    case P_target: return zl_string_value(node_name(it));
    case P_name: return it->document->is_modern ? zl_string_value(node_name(it)) : text_or_empty(it, node->name);
    case P_nodeValue: return has_value(it) ? zl_string_value(zl_dom_content(cx, node)) : zl_null();
    case P_textContent: return has_text_content(it) ? zl_string_value(zl_dom_content(cx, node)) : zl_null();
    case P_data:
    case P_substitutedNodeValue:
    case P_value: return zl_string_value(zl_dom_content(cx, node));
    case P_length: return zl_int(node->content ? xmlUTF8Strlen(node->content) : 0);
    case P_wholeText: return whole_text(it);
    case P_nodeType: return zl_int(node_type(it));
    case P_parentNode: return node_value(it, hides_siblings ? NULL : node->parent);
    case P_parentElement:
        return node_value(it, zl_dom_is_element(node->parent) && !hides_siblings ? node->parent : NULL);
    case P_ownerElement: return node_value(it, node->parent);
    case P_ownerDocument: return node_value(it, zl_dom_is_document(node) ? NULL : node->doc);
    case P_isConnected: return zl_bool(zl_dom_is_document(zl_dom_root(node)));
    case P_firstChild: return node_value(it, child_at_end(node, false));
    case P_lastChild: return node_value(it, child_at_end(node, true));
    case P_previousSibling: return node_value(it, hides_siblings ? NULL : node->prev);
    case P_nextSibling: return node_value(it, hides_siblings ? NULL : node->next);
    case P_firstElementChild: return node_value(it, xmlFirstElementChild(node));
    case P_lastElementChild: return node_value(it, xmlLastElementChild(node));
    case P_previousElementSibling: return node_value(it, xmlPreviousElementSibling(node));
    case P_nextElementSibling: return node_value(it, xmlNextElementSibling(node));
    case P_childElementCount: return zl_int((int64_t)xmlChildElementCount(node));
    case P_childNodes: return live_list(it, ZL_LIST_CHILD_NODES);
    case P_children: return lasting_value(it, which, live_list(it, ZL_LIST_CHILD_ELEMENTS).object);
    case P_attributes: return zl_dom_is_element(node) ? live_list(it, ZL_LIST_ATTRIBUTES) : zl_null();
    case P_classList: return lasting_value(it, which, new_token_list(it));
    case P_namespaceURI: return text_or_null(it, zl_dom_uri(node));
    case P_prefix: return (it->document->is_modern ? text_or_null : text_or_empty)(it, zl_dom_prefix(node));
    case P_localName: return text_or_null(it, is_named ? node->name : NULL);
    case P_baseURI: return base_uri(it);
    case P_id: return zl_xml_or_empty(zl_dom_attribute_text(cx, node, "id"));
    case P_className: return zl_xml_or_empty(zl_dom_attribute_text(cx, node, "class"));
    case P_innerHTML:
    case P_outerHTML: return zl_xml_or_empty(zl_dom_markup(cx, node, which == P_innerHTML));
    case P_specified: return zl_bool(true);
    case P_schemaTypeInfo: return zl_null();
    case P_entities:
    case P_notations: return zl_object_value(zl_dom_declarations(cx, it->object, which == P_notations));
    case P_publicId:
    case P_systemId: return identifier(it, which == P_publicId);
    case P_notationName:
        return text_or_null(it, ((xmlEntityPtr)node)->etype == XML_EXTERNAL_GENERAL_UNPARSED_ENTITY
                                    ? node->content ?: BAD_CAST ""
                                    : NULL);
    case P_internalSubset: return internal_subset(it);
    default: return read_document(it, which);
    }
}

// Its handle is that of the element which declares it.
static zl_value read_namespace(const subject *it, property which) {
    const zl_dom_object *data = zl_dom_of(it->object);
    switch (which) {
    case P_nodeName:
        return zl_string_value(data->name ? zl_string_concat(it->cx, ZL_STR("xmlns:"), data->name) : ZL_STR("xmlns"));
    case P_nodeValue:
    case P_namespaceURI: return zl_retain(zl_string_value(data->uri));
    case P_nodeType: return zl_int(XML_NAMESPACE_DECL);
    case P_prefix: return zl_retain(zl_xml_or_empty(data->name));
    case P_localName: return zl_retain(zl_string_value(data->name ?: ZL_STR("xmlns")));
    case P_parentNode:
    case P_parentElement: return node_value(it, it->node);
    default: return read_node(it, which);
    }
}

static bool is_list(const zl_object *object) {
    return object->class->handlers->read_dimension;
}

static void warn_if_deprecated(zl_context *cx, zl_object *object, property which, const zl_string *name) {
    bool is_entity = zl_dom_of(object)->base.handle->node->type == XML_ENTITY_DECL;
    if (which != P_actualEncoding && which != P_config && !(is_entity && (which == P_encoding || which == P_version)))
        return;
    zl_raise(cx, ZL_E_DEPRECATED, "Property %s::$%s is deprecated", is_entity ? "DOMEntity" : "DOMDocument",
             name->bytes);
}

static zl_value peek(zl_context *cx, zl_object *object, property which) {
    if (is_list(object) && which == P_length) return zl_int(zl_dom_list_length(cx, object));
    subject it;
    if (!open_subject(cx, object, &it)) return zl_undefined();
    if (is_list(object)) return read_node(&it, P_className);
    return zl_dom_of(object)->uri ? read_namespace(&it, which) : read_node(&it, which);
}

zl_value zl_dom_peek(zl_context *cx, zl_object *object, const zl_string *name) {
    return peek(cx, object, property_named(name));
}

zl_value zl_dom_read(zl_context *cx, zl_object *object, const zl_string *name) {
    const zl_xml_handle *handle = zl_dom_of(object)->base.handle;
    property which = property_named(name);
    if (handle && handle->node) warn_if_deprecated(cx, object, which, name);
    return peek(cx, object, which);
}

void zl_dom_set_text(zl_context *cx, zl_xml_document *document, xmlNodePtr node, const zl_string *text) {
    document->version++;
    if (holds_own_text(node)) {
        xmlNodeSetContentLen(node, zl_xml_chars(text), (int)zl_min_size(text->length, INT_MAX));
        return;
    }
    bool is_id = node->type == XML_ATTRIBUTE_NODE && ((xmlAttrPtr)node)->atype == XML_ATTRIBUTE_ID;
    if (is_id) document->settings |= ZL_DOM_IDS_CHANGED;
    if (is_id && node->doc) xmlRemoveID(node->doc, (xmlAttrPtr)node);
    zl_xml_discard_children(cx, document, node);
    xmlAddChild(node, xmlNewDocText(node->doc, zl_xml_chars(text)));
    if (is_id && node->doc) xmlAddID(NULL, node->doc, zl_xml_chars(text), (xmlAttrPtr)node);
    if (is_id) ((xmlAttrPtr)node)->atype = XML_ATTRIBUTE_ID;
}

// References in the text are parsed.
static void set_substituted(const subject *it, const zl_string *text) {
    if (!text->length && zl_dom_is_element(it->node)) return zl_xml_discard_children(it->cx, it->document, it->node);
    if (holds_own_text(it->node) || !strchr(text->bytes, '&')) {
        zl_dom_set_text(it->cx, it->document, it->node, text);
        return;
    }
    zl_xml_discard_children(it->cx, it->document, it->node);
    xmlNodeSetContent(it->node, zl_xml_chars(text));
    zl_xml_leave(it->cx);
}

static void set_prefix(const subject *it, const zl_string *text) {
    xmlNodePtr node = it->node;
    const xmlChar *prefix = zl_xml_nonempty(text);
    const xmlChar *uri = zl_dom_uri(node);
    xmlNodePtr holder = zl_dom_is_element(node) ? node : node->parent ?: xmlDocGetRootElement(node->doc);
    if (!uri || !holder || xmlStrEqual(prefix, node->ns->prefix)) return;
    bool is_attribute = node->type == XML_ATTRIBUTE_NODE;
    bool is_reserved = (zl_xml_is(prefix, "xml") && !xmlStrEqual(uri, XML_XML_NAMESPACE)) ||
                       (is_attribute && ((zl_xml_is(prefix, "xmlns") && !zl_xml_is(uri, ZL_XMLNS_NAMESPACE)) ||
                                         zl_xml_is(node->name, "xmlns")));
    xmlNsPtr namespace = holder->nsDef;
    while (namespace && !(xmlStrEqual(namespace->prefix, prefix) && xmlStrEqual(namespace->href, uri))) {
        namespace = namespace->next;
    }
    if (!namespace && !is_reserved) namespace = xmlNewNs(holder, uri, prefix);
    if (zl_dom_check(it->cx, it->document, namespace ? ZL_DOM_FINE : ZL_DOM_NAMESPACE)) node->ns = namespace;
}

static void replace_text(const xmlChar **field, const zl_string *text) {
    xmlFree((void *)*field);
    *field = xmlStrdup(zl_xml_chars(text));
}

static void set_encoding(const subject *it, const zl_string *name) {
    if (it->document->is_modern) {
        const char *standard = name ? zl_dom_encoding_named(name->bytes, name->length) : NULL;
        if (!standard) return zl_throw(it->cx, ZL_VALUE_ERROR, "Invalid document encoding");
        xmlFree((void *)it->document->tree->encoding);
        it->document->tree->encoding = xmlStrdup(BAD_CAST standard);
        return;
    }
    xmlCharEncodingHandlerPtr handler =
        name && !zl_string_has_nul(name) ? xmlFindCharEncodingHandler(name->bytes) : NULL;
    if (!handler || name->length == 0) {
        zl_throw(it->cx, ZL_VALUE_ERROR, "Invalid document encoding");
        return;
    }
    xmlCharEncCloseFunc(handler);
    replace_text(&it->document->tree->encoding, name);
}

static void set_body(const subject *it, zl_value value) {
    xmlNodePtr body = zl_is(value, ZL_OBJECT) ? zl_dom_node(it->cx, value.object) : NULL;
    xmlNodePtr old = html_section(it->node, "body", "frameset");
    xmlNodePtr root = xmlDocGetRootElement(it->document->tree);
    if (!zl_dom_is_html(body, "body") && !zl_dom_is_html(body, "frameset")) {
        zl_dom_throw(it->cx, ZL_DOM_HIERARCHY, "The new body must either be a body or a frameset tag");
    } else if (!root) {
        zl_dom_throw(it->cx, ZL_DOM_HIERARCHY, "A body can only be set if there is a document element");
    } else if (body != old) {
        zl_dom_unlink(zl_dom_document(value.object), body);
        zl_xml_adopt(it->cx, zl_dom_document(value.object), it->document, body);
        zl_dom_insert_checked(it->cx, it->document, root, body, old, old);
    }
}

static void set_title(const subject *it, const zl_string *text) {
    xmlNodePtr root = xmlDocGetRootElement(it->document->tree);
    xmlNodePtr element = title_element(it->node);
    bool in_svg = is_svg(root, "svg");
    xmlNodePtr parent = in_svg ? root : html_section(it->node, "head", "head");
    if (!in_svg && !zl_dom_is_html(root, NULL)) return;
    if (!element && parent) {
        element =
            xmlNewDocNode(root->doc, zl_xml_namespace(it->document, NULL, root->ns->href), BAD_CAST "title", NULL);
        zl_dom_insert(it->cx, it->document, parent, element, in_svg ? parent->children : NULL);
    }
    if (element) zl_dom_set_text(it->cx, it->document, element, text);
}

static void write_subject(const subject *it, property which, zl_value value) {
    zl_context *cx = it->cx;
    zl_string *text = zl_is(value, ZL_STRING) ? value.string : zl_empty_string();
    bool is_modern = it->document->is_modern;
    xmlDocPtr tree = it->document->tree;
    switch (which) {
    case P_nodeValue:
    case P_value:
    case P_data:
        if (has_value(it) && is_modern) zl_dom_set_text(cx, it->document, it->node, text);
        if (has_value(it) && !is_modern) set_substituted(it, text);
        return;
    case P_textContent:
        if (has_value(it) || zl_dom_is_element(it->node) || it->node->type == XML_DOCUMENT_FRAG_NODE)
            zl_dom_set_text(cx, it->document, it->node, text);
        return;
    case P_substitutedNodeValue: return set_substituted(it, text);
    case P_prefix: return set_prefix(it, text);
    case P_id: return zl_dom_set_plain_attribute(cx, it->document, it->node, "id", text);
    case P_className: return zl_dom_set_plain_attribute(cx, it->document, it->node, "class", text);
    case P_innerHTML:
    case P_outerHTML: return zl_dom_set_markup(cx, it->document, it->node, text, which == P_innerHTML);
    case P_body: return set_body(it, value);
    case P_title: return set_title(it, text);
    case P_standalone:
    case P_xmlStandalone: tree->standalone = zl_is(value, ZL_TRUE); return;
    case P_URL:
    case P_documentURI: return replace_text(&tree->URL, text);
    case P_version:
    case P_xmlVersion:
        if (!is_modern || zl_string_is(text, "1.0") || zl_string_is(text, "1.1"))
            return replace_text(&tree->version, text);
        return zl_throw(cx, ZL_VALUE_ERROR, "Invalid XML version");
    default: break;
    }
    int setting = setting_of(which);
    if (!setting) return set_encoding(it, zl_is(value, ZL_STRING) ? text : NULL);
    it->document->settings &= ~abs(setting);
    if (zl_is(value, ZL_TRUE) == (setting > 0)) it->document->settings |= abs(setting);
}

static bool is_writable(zl_context *cx, zl_object *object, property which) {
    const zl_xml_handle *handle = zl_dom_of(object)->base.handle;
    subject it = {.node = handle ? handle->node : NULL, .document = handle ? handle->document : NULL};
    if (zl_dom_of(object)->uri && !is_list(object)) return false;
    switch (which) {
    case P_nodeValue: return !it.node || !it.document->is_modern || has_value(&it);
    case P_textContent: return !it.node || has_text_content(&it);
    case P_prefix: return !zl_dom_is_modern(object);
    case P_encoding:
    case P_version: return !zl_class_is(object->class, ZL_CLASS(cx, DOMEntity));
    case P_value:
    case P_data:
    case P_substitutedNodeValue:
    case P_id:
    case P_className:
    case P_innerHTML:
    case P_outerHTML:
    case P_body:
    case P_title:
    case P_standalone:
    case P_xmlStandalone:
    case P_URL:
    case P_documentURI:
    case P_xmlVersion:
    case P_characterSet:
    case P_charset:
    case P_inputEncoding: return true;
    default: return setting_of(which);
    }
}

bool zl_dom_write(zl_context *cx, zl_object *object, const zl_string *name, zl_value value) {
    property which = property_named(name);
    subject it;
    if (zl_is_defined(value) && open_subject(cx, object, &it))
        write_subject(&it, is_list(object) ? P_className : which, value);
    return is_writable(cx, object, which);
}
