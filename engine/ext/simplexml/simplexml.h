// A SimpleXMLElement stands for one node, or for a selection among a node's children or attributes.
#pragma once
#include "ext/libxml/libxml.h"

typedef enum zl_selection { ZL_SELECT_SELF, ZL_SELECT_NAMED, ZL_SELECT_CHILDREN, ZL_SELECT_ATTRIBUTES } zl_selection;

typedef struct zl_simple {
    zl_xml_object base;
    zl_selection selection;
    bool is_prefix;       // Which of the two `namespace` is.
    bool is_rootless;     // LIBXML_RECOVER has found no element.
    zl_string *namespace; // NULL selects what has no prefix.
    zl_string *name;      // For ZL_SELECT_NAMED, and for some lists of attributes.
    zl_object *current;   // Where its own iteration is.
    zl_array *prefixes;   // Registered for XPath.
} zl_simple;

static inline zl_simple *zl_simple_of(zl_object *object) {
    return ZL_DATA(zl_simple, object);
}

// element.c

// The node that the selection is made from. NULL, with an Error, if there is none.
xmlNodePtr zl_simple_anchor(zl_context *cx, zl_object *object);
// The node itself or the first one selected, or NULL.
xmlNodePtr zl_simple_node(zl_context *cx, zl_object *object);
// The node that iteration starts with, and the one after `node`.
xmlNodePtr zl_simple_first(const zl_simple *simple);
xmlNodePtr zl_simple_next(const zl_simple *simple, const xmlNode *node);
// Of the model's class and document; `view` gives the selection, and is borrowed from.
ZL_MUST_USE zl_object *zl_simple_new(zl_context *cx, zl_object *model, xmlNodePtr node, zl_simple view);
ZL_MUST_USE zl_object *zl_simple_wrap(zl_context *cx, zl_object *model, xmlNodePtr node);
ZL_MUST_USE zl_string *zl_simple_text(zl_context *cx, zl_object *object);
ZL_MUST_USE zl_array *zl_simple_properties(zl_context *cx, zl_object *object, zl_purpose purpose);
