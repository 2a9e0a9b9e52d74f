// The DOM, in both its forms: the classic DOM* classes, and the Dom namespace, which follows the living standard.
//
// A classic tree declares namespaces as libxml2 does. In a modern one a declaration is an ordinary attribute, and
// a node's namespace belongs to the document.
#pragma once
#include "ext/libxml/libxml.h"

#include <libxml/xmlsave.h>

#define ZL_HTML_NAMESPACE "http://www.w3.org/1999/xhtml"
#define ZL_SVG_NAMESPACE "http://www.w3.org/2000/svg"
#define ZL_MATHML_NAMESPACE "http://www.w3.org/1998/Math/MathML"
#define ZL_XLINK_NAMESPACE "http://www.w3.org/1999/xlink"
#define ZL_XMLNS_NAMESPACE "http://www.w3.org/2000/xmlns/"
#define ZL_HTML_SPACE " \t\n\f\r"

typedef enum zl_dom_error {
    ZL_DOM_FINE = 0,
    ZL_DOM_INDEX_SIZE = 1,
    ZL_DOM_HIERARCHY = 3,
    ZL_DOM_WRONG_DOCUMENT = 4,
    ZL_DOM_INVALID_CHARACTER = 5,
    ZL_DOM_READ_ONLY = 7,
    ZL_DOM_NOT_FOUND = 8,
    ZL_DOM_NOT_SUPPORTED = 9,
    ZL_DOM_ATTRIBUTE_IN_USE = 10,
    ZL_DOM_INVALID_STATE = 11,
    ZL_DOM_SYNTAX = 12,
    ZL_DOM_INVALID_MODIFICATION = 13,
    ZL_DOM_NAMESPACE = 14,
} zl_dom_error;

// Bits of a document's `settings`, all clear by default.
enum {
    ZL_DOM_FORMATS_OUTPUT = 1,
    ZL_DOM_VALIDATES = 2,
    ZL_DOM_RESOLVES_EXTERNALS = 4,
    ZL_DOM_RECOVERS = 8,
    ZL_DOM_SUBSTITUTES_ENTITIES = 16,
    ZL_DOM_DROPS_WHITE_SPACE = 32,
    ZL_DOM_ONLY_WARNS = 64,
    ZL_DOM_IDS_CHANGED = 128, // The table of IDs may not name the first element that has one.
};

typedef enum zl_dom_listing {
    ZL_LIST_FIXED,
    ZL_LIST_CHILD_NODES,
    ZL_LIST_CHILD_ELEMENTS,
    ZL_LIST_ATTRIBUTES,
    ZL_LIST_BY_NAME,
    ZL_LIST_BY_LOCAL_NAME,
    ZL_LIST_BY_CLASS,
} zl_dom_listing;

// The data of every object here that has a node: a node itself, a list below one, a namespace or a token list.
typedef struct zl_dom_object {
    zl_xml_object base;
    zl_object *owner; // Of a live list or a namespace. May be NULL.
    zl_dom_listing listing;
    zl_string *name; // What a list selects, or a namespace's prefix.
    zl_string *uri;
    zl_array *items; // Of a fixed list; a node's lasting property values.
    struct {
        uint64_t version;
        xmlNodePtr node;
        int64_t index;
    } recent; // The last item found in a live list.
    struct {
        uint64_t version; // Plus one.
        int64_t length;
    } counted;
} zl_dom_object;

static inline zl_dom_object *zl_dom_of(zl_object *object) {
    return ZL_DATA(zl_dom_object, object);
}

// For an object whose node has been fetched.
static inline zl_xml_document *zl_dom_document(zl_object *object) {
    return zl_dom_of(object)->base.handle->document;
}

static inline bool zl_dom_is_modern(zl_object *object) {
    return zl_dom_of(object)->base.handle && zl_dom_document(object)->is_modern;
}

static inline bool zl_dom_is_document(const xmlNode *node) {
    return node->type == XML_DOCUMENT_NODE || node->type == XML_HTML_DOCUMENT_NODE;
}

static inline bool zl_dom_is_element(const xmlNode *node) {
    return node && node->type == XML_ELEMENT_NODE;
}

static inline bool zl_dom_is_text(const xmlNode *node) {
    return node && (node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE);
}

static inline const xmlChar *zl_dom_uri(const xmlNode *node) {
    return (zl_dom_is_element(node) || node->type == XML_ATTRIBUTE_NODE) && node->ns ? node->ns->href : NULL;
}

static inline const xmlChar *zl_dom_prefix(const xmlNode *node) {
    return zl_dom_uri(node) ? node->ns->prefix : NULL;
}

// With a NULL name, any HTML element.
static inline bool zl_dom_is_html(const xmlNode *node, const char *name) {
    return zl_dom_is_element(node) && (!name || zl_xml_is(node->name, name)) &&
           zl_xml_is(zl_dom_uri(node), ZL_HTML_NAMESPACE);
}

// Whether its name and those of its attributes ignore case.
static inline bool zl_dom_folds_case(const xmlNode *node) {
    return node->doc && node->doc->type == XML_HTML_DOCUMENT_NODE && zl_dom_is_html(node, NULL);
}

static inline zl_value zl_dom_or_false(zl_object *object) {
    return object ? zl_object_value(object) : zl_bool(false);
}

// object.c

// NULL, with an Error, for an object that has none.
xmlNodePtr zl_dom_node(zl_context *cx, zl_object *object);
// These give NULL or null for no node.
ZL_MUST_USE zl_object *zl_dom_wrap(zl_context *cx, zl_xml_document *document, xmlNodePtr node);
ZL_MUST_USE zl_value zl_dom_value(zl_context *cx, zl_xml_document *document, xmlNodePtr node);
ZL_MUST_USE zl_object *zl_dom_wrap_namespace(zl_context *cx, zl_xml_document *document, xmlNodePtr element,
                                             const xmlNs *namespace);
// Makes the object stand for the node.
void zl_dom_bind(zl_context *cx, zl_object *object, zl_xml_document *document, xmlNodePtr node);
// Throws, or warns if the document asks for that; `document` may be NULL. Gives whether there was no error.
bool zl_dom_check(zl_context *cx, const zl_xml_document *document, zl_dom_error error);
bool zl_dom_throw(zl_context *cx, zl_dom_error error, const char *message);

// properties.c

ZL_MUST_USE zl_value zl_dom_read(zl_context *cx, zl_object *object, const zl_string *name);
// The same with no deprecation.
ZL_MUST_USE zl_value zl_dom_peek(zl_context *cx, zl_object *object, const zl_string *name);
// False for a property that cannot be written. With an undefined value it only asks.
bool zl_dom_write(zl_context *cx, zl_object *object, const zl_string *name, zl_value value);
ZL_MUST_USE zl_string *zl_dom_qualified_name(zl_context *cx, const xmlNode *node);
ZL_MUST_USE zl_string *zl_dom_content(zl_context *cx, const xmlNode *node);
// Replaces the children, or a leaf's own text.
void zl_dom_set_text(zl_context *cx, zl_xml_document *document, xmlNodePtr node, const zl_string *text);

// tree.c

// Moves the node, or a fragment's children, in front of `before` (NULL for the end), with no checks.
void zl_dom_insert(zl_context *cx, zl_xml_document *document, xmlNodePtr parent, xmlNodePtr node, xmlNodePtr before);
// The same with the standard's checks; `replaced` may be NULL. False on an error.
bool zl_dom_insert_checked(zl_context *cx, zl_xml_document *document, xmlNodePtr parent, xmlNodePtr node,
                           xmlNodePtr before, xmlNodePtr replaced);
// For "beforebegin" and so on; `*parent` is NULL when the element has no outside. False on an error.
bool zl_dom_adjacent_place(zl_context *cx, zl_object *self, const zl_string *where, xmlNodePtr *parent,
                           xmlNodePtr *before);
void zl_dom_unlink(zl_xml_document *document, xmlNodePtr node);
void zl_dom_reconcile(zl_xml_document *document, xmlNodePtr element);
bool zl_dom_contains(const xmlNode *ancestor, const xmlNode *node);
xmlNodePtr zl_dom_root(const xmlNode *node);
// For `to`, whose tree is not NULL unless the node has no document either.
xmlNodePtr zl_dom_copy(zl_context *cx, zl_xml_document *to, xmlNodePtr node, bool deep);
// A document's clone is in a new document, which `*document` then is.
xmlNodePtr zl_dom_clone(zl_context *cx, zl_xml_document **document, xmlNodePtr node, bool deep);
// Turns libxml2's declarations of namespaces into attributes.
void zl_dom_modernize(zl_xml_document *document, xmlNodePtr root);

// node.c

const xmlChar *zl_dom_locate_namespace(const xmlNode *node, const xmlChar *prefix);

// attributes.c

typedef struct zl_dom_name {
    zl_string *prefix; // May be NULL.
    zl_string *local;
} zl_dom_name;

// Splits a qualified name and checks it against its namespace. Release the parts even on an error.
zl_dom_error zl_dom_split_name(zl_context *cx, const zl_string *qualified, const xmlChar *uri, bool is_modern,
                               zl_dom_name *name);
void zl_dom_name_release(zl_context *cx, zl_dom_name *name);
bool zl_dom_has_name(const xmlNode *node, const char *qualified, bool folds_case);
xmlAttrPtr zl_dom_attribute_ns(const xmlNode *element, const xmlChar *uri, const xmlChar *local);
// The value of an attribute in no namespace, or NULL.
ZL_MUST_USE zl_string *zl_dom_attribute_text(zl_context *cx, const xmlNode *element, const char *name);
void zl_dom_set_plain_attribute(zl_context *cx, zl_xml_document *document, xmlNodePtr element, const char *name,
                                const zl_string *value);
// Adds an attribute that has no parent, in the place of any of its name. Gives that one's object.
ZL_MUST_USE zl_object *zl_dom_put_attribute(zl_context *cx, zl_xml_document *document, xmlNodePtr element,
                                            xmlAttrPtr attribute);
// Gives a new attribute of a classic tree a namespace, declaring it on `holder` if need be.
xmlNsPtr zl_dom_attribute_namespace(xmlNodePtr holder, const xmlChar *uri, const xmlChar *prefix);

// collection.c

// `name` and `uri` may be NULL.
ZL_MUST_USE zl_object *zl_dom_live_list(zl_context *cx, zl_object *owner, zl_dom_listing listing, zl_string *name,
                                        zl_string *uri);
// Takes the items over.
ZL_MUST_USE zl_object *zl_dom_fixed_list(zl_context *cx, const zl_class *class, zl_array *items);
ZL_MUST_USE zl_object *zl_dom_declarations(zl_context *cx, zl_object *doctype, bool notations);
int64_t zl_dom_list_length(zl_context *cx, zl_object *list);
ZL_MUST_USE zl_value zl_dom_list_offset(zl_context *cx, zl_object *list, zl_value offset, bool quiet);
bool zl_dom_has_token(const char *list, const char *token, size_t length, bool folds_case);

// tokens.c

ZL_MUST_USE zl_array *zl_dom_tokens(zl_context *cx, zl_object *list);

// create.c

// Takes the tree over.
ZL_MUST_USE zl_object *zl_dom_new_document(zl_context *cx, xmlDocPtr tree, bool is_modern);

// load.c

// The address of a modern document that was read from a path or URL. The library is to free it.
xmlChar *zl_dom_address_of(zl_context *cx, zl_string *path);
// `name` may be NULL.
bool zl_dom_check_encoding(zl_context *cx, const zl_string *name, uint32_t number, const char *complaint);
// The document, or `part` of it if that is not NULL. NULL on an error.
xmlNodePtr zl_dom_node_to_save(zl_context *cx, zl_object *self, zl_object *part);
// A node of a modern tree, in its document's encoding. SimpleXML calls it too.
ZL_MUST_USE zl_string *zl_dom_save_modern(zl_context *cx, const xmlNode *node, int options);
// Takes the text over.
zl_value zl_dom_save_to(zl_context *cx, const zl_string *path, zl_string *text);
// The nodes that XML text makes inside `context`, as a fragment; NULL on an error.
xmlNodePtr zl_dom_parse_xml_fragment(zl_context *cx, zl_xml_document *document, const xmlNode *context,
                                     const zl_string *text);

// encoding.c

// The standard's name for a label, or NULL.
const char *zl_dom_encoding_named(const char *label, size_t length);
// To and from UTF-8. Both take the text over, and replace what is invalid or has no form.
ZL_MUST_USE zl_string *zl_dom_decode_html(zl_context *cx, zl_string *text, const char *encoding);
ZL_MUST_USE zl_string *zl_dom_encode_html(zl_context *cx, zl_string *text, const char *encoding);

// html.c and serialize.c

// What markup inside the element belongs to: for a <template>, a fragment apart from the tree; else the element.
xmlNodePtr zl_dom_markup_holder(zl_context *cx, zl_xml_document *document, xmlNodePtr element);

// The same with nothing made, so NULL for a <template> that has had no content.
static inline const xmlNode *zl_dom_markup_of(const xmlNode *node) {
    return zl_dom_is_html(node, "template") ? node->psvi : node;
}

// NULL on an error.
xmlNodePtr zl_dom_parse_html_fragment(zl_context *cx, zl_xml_document *document, const xmlNode *context,
                                      const zl_string *text);
// In UTF-8. The XML one gives NULL when `must_be_well_formed` and it is not.
ZL_MUST_USE zl_string *zl_dom_html_text(zl_context *cx, const xmlNode *node, bool only_children);
ZL_MUST_USE zl_string *zl_dom_xml_text(zl_context *cx, const xmlNode *node, bool only_children, int options,
                                       bool must_be_well_formed);
// Takes the text over. Characters that the encoding lacks become references.
ZL_MUST_USE zl_string *zl_dom_encode(zl_context *cx, zl_string *text, const xmlChar *encoding);

ZL_MUST_USE zl_string *zl_dom_markup(zl_context *cx, const xmlNode *element, bool only_children);
void zl_dom_set_markup(zl_context *cx, zl_xml_document *document, xmlNodePtr element, const zl_string *text,
                       bool only_children);

// callbacks.c: PHP functions in XPath expressions, for XPath and for XSLT.

typedef struct zl_xpath_callbacks {
    zl_context *cx;
    zl_xml_document *document; // Of the nodes that are passed, while an expression runs.
    zl_array *allowed;         // Callables by name, for php:function(); NULL before any registration.
    zl_array *namespaced;      // Callables by namespace, then by name.
    zl_array *returned;        // Keeps the nodes that functions gave.
    bool allows_all;
    xmlXPathFuncLookupFunc other_lookup; // What the context had, such as XSLT's.
    void *other_data;
} zl_xpath_callbacks;

void zl_xpath_allow(zl_context *cx, zl_xpath_callbacks *callbacks, zl_value functions);
void zl_xpath_add_function(zl_context *cx, zl_xpath_callbacks *callbacks, zl_string *uri, zl_string *name,
                           zl_callable *callable);
// Lets expressions in the context reach them.
void zl_xpath_install(zl_context *cx, zl_xpath_callbacks *callbacks, xmlXPathContextPtr context);
void zl_xpath_release(zl_context *cx, zl_xpath_callbacks *callbacks);
void zl_xpath_traverse(zl_visitor *visitor, const zl_xpath_callbacks *callbacks);
// The nodes of a set as objects.
ZL_MUST_USE zl_array *zl_xpath_nodes(zl_context *cx, zl_xml_document *document, const xmlNodeSet *set);
