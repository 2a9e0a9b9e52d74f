// Changing the tree: inserting, replacing, removing and copying nodes.
#include "ext/dom/dom.h"

bool zl_dom_contains(const xmlNode *ancestor, const xmlNode *node) {
    while (node && node != ancestor) {
        node = node->parent;
    }
    return node;
}

xmlNodePtr zl_dom_root(const xmlNode *node) {
    while (node->parent) {
        node = node->parent;
    }
    return (xmlNodePtr)node;
}

void zl_dom_unlink(zl_xml_document *document, xmlNodePtr node) {
    document->version++;
    xmlUnlinkNode(node);
}

// Drops the element's declarations that `outside` has in scope too.
static void drop_repeated_declarations(zl_xml_document *document, xmlNodePtr element, xmlNodePtr outside) {
    for (xmlNsPtr *link = &element->nsDef; *link && outside;) {
        xmlNsPtr own = *link;
        const xmlNs *outer = own->href ? xmlSearchNsByHref(element->doc, outside, own->href) : NULL;
        if (!outer || (own->prefix && !xmlStrEqual(outer->prefix, own->prefix))) {
            link = &own->next;
            continue;
        }
        *link = own->next;
        own->next = NULL;
        zl_xml_keep_namespaces(document, own);
    }
}

void zl_dom_reconcile(zl_xml_document *document, xmlNodePtr element) {
    if (document->is_modern || !zl_dom_is_element(element) || !element->doc) return;
    drop_repeated_declarations(document, element, element->parent);
    xmlReconciliateNs(element->doc, element);
}

// For what comes out of a fragment, which is tidied all the way down.
static void reconcile_below(zl_xml_document *document, xmlNodePtr root) {
    if (document->is_modern || !zl_dom_is_element(root) || !root->doc || !root->children) return;
    for (xmlNodePtr node = root->children; node; node = zl_xml_following(node, root, false)) {
        if (zl_dom_is_element(node)) drop_repeated_declarations(document, node, node->parent);
    }
    xmlReconciliateNs(root->doc, root);
}

// The library's own functions would merge text nodes, and free one of them.
static void link_node(zl_xml_document *document, xmlNodePtr parent, xmlNodePtr node, xmlNodePtr before) {
    zl_dom_unlink(document, node);
    node->parent = parent;
    node->next = before;
    node->prev = before ? before->prev : parent->last;
    *(node->prev ? &node->prev->next : &parent->children) = node;
    *(before ? &before->prev : &parent->last) = node;
    if (node->type == XML_DTD_NODE && zl_dom_is_document(parent)) parent->doc->intSubset = (xmlDtdPtr)node;
    if (parent->type != XML_DOCUMENT_FRAG_NODE) zl_dom_reconcile(document, node);
}

void zl_dom_insert(zl_context *cx, zl_xml_document *document, xmlNodePtr parent, xmlNodePtr node, xmlNodePtr before) {
    if (before == node) before = node->next;
    const zl_xml_handle *handle = node->_private;
    if (handle && handle->document != document) {
        zl_dom_unlink(handle->document, node);
        zl_xml_adopt(cx, handle->document, document, node);
    }
    if (node->type != XML_DOCUMENT_FRAG_NODE) {
        link_node(document, parent, node, before);
        return;
    }
    for (xmlNodePtr child; (child = node->children);) {
        link_node(document, parent, child, before);
        if (parent->type != XML_DOCUMENT_FRAG_NODE) reconcile_below(document, child);
    }
}

static bool is_read_only(const xmlNode *node) {
    for (const xmlNode *above = node; above; above = above->parent) {
        if (above->type == XML_ENTITY_REF_NODE || above->type == XML_NOTATION_NODE ||
            (above->type >= XML_DTD_NODE && above->type <= XML_ENTITY_DECL))
            return true;
    }
    return !node->doc;
}

static bool can_have_children(const xmlNode *node) {
    return !zl_dom_is_text(node) && node->type != XML_COMMENT_NODE && node->type != XML_PI_NODE &&
           node->type != XML_DTD_NODE && node->type != XML_NOTATION_NODE;
}

static bool is_declaration(const xmlNode *node) {
    return node->type == XML_NOTATION_NODE || node->type == XML_ENTITY_DECL;
}

static zl_dom_error classic_objection(const xmlNode *parent, const xmlNode *node) {
    if (is_read_only(parent) || (node->parent && node->doc && is_read_only(node->parent))) return ZL_DOM_READ_ONLY;
    if (node->doc == parent->doc &&
        (zl_dom_is_document(node) || ((node->children || node == parent) && zl_dom_contains(node, parent))))
        return ZL_DOM_HIERARCHY;
    if (node->doc && node->doc != parent->doc) return ZL_DOM_WRONG_DOCUMENT;
    if (node->type == XML_ATTRIBUTE_NODE) return zl_dom_is_element(parent) ? ZL_DOM_FINE : ZL_DOM_HIERARCHY;
    bool fits_attribute = node->type == XML_TEXT_NODE || node->type == XML_ENTITY_REF_NODE;
    bool is_misplaced = is_declaration(node) || (node->type == XML_DTD_NODE && !zl_dom_is_document(parent));
    return is_misplaced || (parent->type == XML_ATTRIBUTE_NODE && !fits_attribute) ? ZL_DOM_HIERARCHY : ZL_DOM_FINE;
}

static bool has_sibling_of_type(const xmlNode *from, bool backwards, xmlElementType type, const xmlNode *ignored) {
    while (from && (from->type != type || from == ignored)) {
        from = backwards ? from->prev : from->next;
    }
    return from;
}

// Why a document cannot take the node there, or NULL.
static const char *document_objection(const xmlNode *parent, const xmlNode *node, const xmlNode *before,
                                      const xmlNode *replaced) {
    static const char OUT_OF_ORDER[] = "Document types must be the first child in a document";
    int elements = zl_dom_is_element(node);
    bool has_text = zl_dom_is_text(node);
    for (const xmlNode *child = node->type == XML_DOCUMENT_FRAG_NODE ? node->children : NULL; child;
         child = child->next) {
        elements += zl_dom_is_element(child);
        has_text |= zl_dom_is_text(child);
    }
    if (has_text) return "Cannot insert text as a child of a document";
    if (elements > 1 || (elements && has_sibling_of_type(parent->children, false, XML_ELEMENT_NODE, replaced))) {
        return "Cannot have more than one element child in a document";
    }
    if (node->type == XML_DTD_NODE && has_sibling_of_type(parent->children, false, XML_DTD_NODE, replaced))
        return replaced ? OUT_OF_ORDER : "Cannot have more than one document type";
    bool is_out_of_order =
        elements ? has_sibling_of_type(before, false, XML_DTD_NODE, replaced)
                 : node->type == XML_DTD_NODE &&
                       has_sibling_of_type(before ? before->prev : parent->last, true, XML_ELEMENT_NODE, replaced);
    return is_out_of_order ? OUT_OF_ORDER : NULL;
}

static bool is_valid_insertion(zl_context *cx, zl_xml_document *document, const xmlNode *parent, const xmlNode *node,
                               const xmlNode *before, const xmlNode *replaced) {
    bool is_container =
        zl_dom_is_document(parent) || zl_dom_is_element(parent) || parent->type == XML_DOCUMENT_FRAG_NODE;
    zl_dom_error error = ZL_DOM_FINE;
    if (node->doc && node->doc != parent->doc) {
        error = ZL_DOM_WRONG_DOCUMENT;
    } else if (!is_container || ((node->children || node == parent) && zl_dom_contains(node, parent))) {
        error = ZL_DOM_HIERARCHY;
    } else if (before && (before->parent != parent || before->type == XML_ATTRIBUTE_NODE)) {
        error = ZL_DOM_NOT_FOUND;
    } else if (zl_dom_is_document(node) || node->type == XML_ATTRIBUTE_NODE || is_declaration(node) ||
               (node->type == XML_ENTITY_REF_NODE && document->is_modern &&
                parent->doc->type == XML_HTML_DOCUMENT_NODE)) {
        error = ZL_DOM_HIERARCHY;
    } else if ((parent->doc && is_read_only(parent)) || (node->parent && node->doc && is_read_only(node->parent))) {
        error = ZL_DOM_READ_ONLY;
    }
    if (!zl_dom_check(cx, document, error)) return false;
    const char *objection = NULL;
    if (node->type == XML_DTD_NODE && !zl_dom_is_document(parent))
        objection = "Cannot insert a document type into anything other than a document";
    if (zl_dom_is_document(parent) && document->is_modern)
        objection = document_objection(parent, node, before, replaced);
    return !objection || zl_dom_throw(cx, ZL_DOM_HIERARCHY, objection);
}

bool zl_dom_insert_checked(zl_context *cx, zl_xml_document *document, xmlNodePtr parent, xmlNodePtr node,
                           xmlNodePtr before, xmlNodePtr replaced) {
    if (!is_valid_insertion(cx, document, parent, node, before, replaced)) return false;
    zl_dom_insert(cx, document, parent, node, before);
    if (replaced && replaced != node) zl_xml_discard(cx, document, replaced);
    return true;
}

static bool insert_classically(zl_context *cx, zl_object *self, zl_object *child, zl_object *reference) {
    xmlNodePtr parent = zl_dom_node(cx, self);
    xmlNodePtr node = zl_dom_node(cx, child);
    xmlNodePtr before = reference ? zl_dom_node(cx, reference) : NULL;
    if (cx->exception || !can_have_children(parent)) return false;
    zl_xml_document *document = zl_dom_document(self);
    zl_dom_error error = classic_objection(parent, node)
                             ?: before && before->parent != parent ? ZL_DOM_NOT_FOUND
                                                                   : ZL_DOM_FINE;
    if (!error && before && (before->type == XML_ATTRIBUTE_NODE) > (node->type == XML_ATTRIBUTE_NODE))
        error = ZL_DOM_HIERARCHY;
    if (!zl_dom_check(cx, document, error)) return false;
    if (node->type == XML_DOCUMENT_FRAG_NODE && !node->children) {
        zl_warn(cx, "Document Fragment is empty");
        return false;
    }
    if (node->type == XML_DTD_NODE && parent->doc->intSubset && (xmlNodePtr)parent->doc->intSubset != node) {
        return zl_dom_throw(cx, ZL_DOM_HIERARCHY, "A document may only contain one document type");
    }
    if (node->type == XML_ATTRIBUTE_NODE) {
        zl_dom_unlink(zl_dom_document(child), node);
        zl_object_release(cx, zl_dom_put_attribute(cx, document, parent, (xmlAttrPtr)node));
    } else {
        zl_dom_insert(cx, document, parent, node, before);
    }
    return true;
}

//@ function DOMNode::insertBefore(DOMNode $node, ?DOMNode $child = null)
static zl_value classic_insert_before(zl_context *cx, zl_object *self, zl_object *child, zl_object *reference) {
    const xmlNode *node = zl_dom_node(cx, child);
    xmlNodePtr first = node && node->type == XML_DOCUMENT_FRAG_NODE ? node->children : NULL;
    if (!insert_classically(cx, self, child, reference)) return zl_bool(false);
    return first ? zl_dom_value(cx, zl_dom_document(self), first) : zl_retain(zl_object_value(child));
}

//@ function DOMNode::appendChild(DOMNode $node)
static zl_value classic_append_child(zl_context *cx, zl_object *self, zl_object *child) {
    return classic_insert_before(cx, self, child, NULL);
}

//@ function DOMNode::replaceChild(DOMNode $node, DOMNode $child)
static zl_value classic_replace_child(zl_context *cx, zl_object *self, zl_object *child, zl_object *replaced) {
    xmlNodePtr parent = zl_dom_node(cx, self);
    xmlNodePtr node = zl_dom_node(cx, child);
    xmlNodePtr old = zl_dom_node(cx, replaced);
    if (cx->exception || !can_have_children(parent) || !parent->children) return zl_bool(false);
    zl_xml_document *document = zl_dom_document(self);
    zl_dom_error error = classic_objection(parent, node) ?: old->parent != parent ? ZL_DOM_NOT_FOUND : ZL_DOM_FINE;
    if (!error && (old->type == XML_ATTRIBUTE_NODE) != (node->type == XML_ATTRIBUTE_NODE)) error = ZL_DOM_HIERARCHY;
    if (!zl_dom_check(cx, document, error)) return zl_bool(false);
    xmlNodePtr before = old->next;
    if (node != old) zl_dom_unlink(document, old);
    if (node != old && node->type == XML_ATTRIBUTE_NODE) insert_classically(cx, self, child, NULL);
    if (node != old && node->type != XML_ATTRIBUTE_NODE) zl_dom_insert(cx, document, parent, node, before);
    return zl_retain(zl_object_value(replaced));
}

//@ function Dom\Node::removeChild(Dom\Node $child): Dom\Node
static zl_object *remove_child(zl_context *cx, zl_object *self, zl_object *child) {
    const xmlNode *parent = zl_dom_node(cx, self);
    xmlNodePtr node = zl_dom_node(cx, child);
    if (cx->exception) return NULL;
    bool is_child = node->parent == parent && node->type != XML_ATTRIBUTE_NODE;
    if (!zl_dom_check(cx, zl_dom_document(self),
                      !is_child              ? ZL_DOM_NOT_FOUND
                      : is_read_only(parent) ? ZL_DOM_READ_ONLY
                                             : ZL_DOM_FINE))
        return NULL;
    zl_dom_unlink(zl_dom_document(self), node);
    return zl_object_retain(child);
}

//@ function DOMNode::removeChild(DOMNode $child)
static zl_value classic_remove_child(zl_context *cx, zl_object *self, zl_object *child) {
    return zl_dom_or_false(remove_child(cx, self, child));
}

static bool insert_objects(zl_context *cx, zl_object *self, zl_object *child, zl_object *reference, bool replaces) {
    xmlNodePtr parent = zl_dom_node(cx, self);
    xmlNodePtr node = zl_dom_node(cx, child);
    xmlNodePtr before = reference ? zl_dom_node(cx, reference) : NULL;
    return !cx->exception &&
           zl_dom_insert_checked(cx, zl_dom_document(self), parent, node, before, replaces ? before : NULL);
}

//@ function Dom\Node::insertBefore(Dom\Node $node, ?Dom\Node $child): Dom\Node
static zl_object *insert_before(zl_context *cx, zl_object *self, zl_object *child, zl_object *reference) {
    return insert_objects(cx, self, child, reference, false) ? zl_object_retain(child) : NULL;
}

//@ function Dom\Node::appendChild(Dom\Node $node): Dom\Node
static zl_object *append_child(zl_context *cx, zl_object *self, zl_object *child) {
    return insert_before(cx, self, child, NULL);
}

//@ function Dom\Node::replaceChild(Dom\Node $node, Dom\Node $child): Dom\Node
static zl_object *replace_child(zl_context *cx, zl_object *self, zl_object *child, zl_object *replaced) {
    return insert_objects(cx, self, child, replaced, true) ? zl_object_retain(replaced) : NULL;
}

static xmlNodePtr node_argument(zl_value value) {
    return zl_is(value, ZL_OBJECT) ? zl_dom_of(value.object)->base.handle->node : NULL;
}

// Nothing moves unless every argument can go below `parent`, which may be NULL.
static bool check_arguments(zl_context *cx, zl_object *self, const xmlNode *parent, zl_arguments arguments) {
    zl_xml_document *document = zl_dom_document(self);
    const zl_class *class = document->is_modern ? ZL_CLASS(cx, Dom_Node) : ZL_CLASS(cx, DOMNode);
    for (uint32_t i = 0; i < arguments.count; i++) {
        zl_value value = arguments.values[i];
        if (zl_is(value, ZL_STRING)) continue;
        if (!zl_instance_of(value, class)) {
            zl_throw_argument(cx, ZL_TYPE_ERROR, i + 1, "must be of type %s|string, %s given", class->name->bytes,
                              zl_type_name(value));
            return false;
        }
        const zl_xml_handle *handle = zl_dom_of(value.object)->base.handle;
        const xmlNode *node = handle ? handle->node : NULL;
        if (!node) return zl_dom_check(cx, NULL, ZL_DOM_INVALID_STATE);
        bool is_foreign = node->doc != document->tree && (node->doc || !document->is_modern);
        bool is_misplaced = node->type == XML_ATTRIBUTE_NODE || zl_dom_is_document(node) || is_declaration(node) ||
                            (node->type == XML_DTD_NODE && arguments.count > 1) || zl_dom_contains(node, parent) ||
                            (node->parent && node->doc && is_read_only(node->parent));
        if (!zl_dom_check(cx, document,
                          is_foreign     ? ZL_DOM_WRONG_DOCUMENT
                          : is_misplaced ? ZL_DOM_HIERARCHY
                                         : ZL_DOM_FINE))
            return false;
    }
    return true;
}

static bool is_among(const xmlNode *node, zl_arguments arguments) {
    for (uint32_t i = 0; i < arguments.count; i++) {
        if (node_argument(arguments.values[i]) == node) return true;
    }
    return false;
}

typedef enum position { FIRST_CHILD, LAST_CHILD, ONLY_CHILDREN, BEFORE, AFTER, INSTEAD } position;

static xmlNodePtr gather(zl_context *cx, zl_xml_document *document, zl_arguments arguments) {
    xmlNodePtr only = arguments.count == 1 ? node_argument(arguments.values[0]) : NULL;
    if (only) return only;
    xmlNodePtr fragment = xmlNewDocFragment(document->tree);
    for (uint32_t i = 0; i < arguments.count; i++) {
        xmlNodePtr node = node_argument(arguments.values[i])
                              ?: xmlNewDocText(document->tree, zl_xml_chars(arguments.values[i].string));
        zl_dom_insert(cx, document, fragment, node, NULL);
    }
    return fragment;
}

static void place(zl_context *cx, zl_object *self, zl_arguments arguments, position where) {
    xmlNodePtr node = zl_dom_node(cx, self);
    xmlNodePtr parent = node && where >= BEFORE ? node->parent : node;
    if (!node || !check_arguments(cx, self, parent, arguments)) return;
    zl_xml_document *document = zl_dom_document(self);
    if (!parent) return;
    // The nearest sibling on that side which is not about to move.
    xmlNodePtr anchor = where == BEFORE ? node->prev : where > BEFORE ? node->next : NULL;
    while (anchor && is_among(anchor, arguments)) {
        anchor = where == BEFORE ? anchor->prev : anchor->next;
    }
    zl_xml_handle *gathered = zl_xml_acquire(cx, document, gather(cx, document, arguments));
    if (where == FIRST_CHILD || where == BEFORE) anchor = anchor ? anchor->next : parent->children;
    bool replaces_self = where == INSTEAD && node->parent == parent && node != gathered->node;
    if (where != ONLY_CHILDREN) {
        zl_dom_insert_checked(cx, document, parent, gathered->node, replaces_self ? node : anchor,
                              replaces_self ? node : NULL);
    } else if (is_valid_insertion(cx, document, parent, gathered->node, NULL,
                                  document->is_modern ? xmlFirstElementChild(parent) : NULL)) {
        zl_xml_discard_children(cx, document, parent);
        zl_dom_insert(cx, document, parent, gathered->node, NULL);
    }
    zl_xml_release(cx, gathered);
}

//@ function DOMDocument::append(...$nodes): void
//@ function DOMDocumentFragment::append(...$nodes): void
//@ function DOMElement::append(...$nodes): void
//@ function Dom\Document::append(Dom\Node|string ...$nodes): void
//@ function Dom\DocumentFragment::append(Dom\Node|string ...$nodes): void
//@ function Dom\Element::append(Dom\Node|string ...$nodes): void
static void place_last_child(zl_context *cx, zl_object *self, zl_arguments nodes) {
    place(cx, self, nodes, LAST_CHILD);
}

//@ function DOMDocument::prepend(...$nodes): void
//@ function DOMDocumentFragment::prepend(...$nodes): void
//@ function DOMElement::prepend(...$nodes): void
//@ function Dom\Document::prepend(Dom\Node|string ...$nodes): void
//@ function Dom\DocumentFragment::prepend(Dom\Node|string ...$nodes): void
//@ function Dom\Element::prepend(Dom\Node|string ...$nodes): void
static void place_first_child(zl_context *cx, zl_object *self, zl_arguments nodes) {
    place(cx, self, nodes, FIRST_CHILD);
}

//@ function DOMDocument::replaceChildren(...$nodes): void
//@ function DOMDocumentFragment::replaceChildren(...$nodes): void
//@ function DOMElement::replaceChildren(...$nodes): void
//@ function Dom\Document::replaceChildren(Dom\Node|string ...$nodes): void
//@ function Dom\DocumentFragment::replaceChildren(Dom\Node|string ...$nodes): void
//@ function Dom\Element::replaceChildren(Dom\Node|string ...$nodes): void
static void place_only_children(zl_context *cx, zl_object *self, zl_arguments nodes) {
    place(cx, self, nodes, ONLY_CHILDREN);
}

//@ function DOMElement::before(...$nodes): void
//@ function DOMCharacterData::before(...$nodes): void
//@ function Dom\Element::before(Dom\Node|string ...$nodes): void
//@ function Dom\CharacterData::before(Dom\Node|string ...$nodes): void
//@ function Dom\DocumentType::before(Dom\Node|string ...$nodes): void
static void place_before(zl_context *cx, zl_object *self, zl_arguments nodes) {
    place(cx, self, nodes, BEFORE);
}

//@ function DOMElement::after(...$nodes): void
//@ function DOMCharacterData::after(...$nodes): void
//@ function Dom\Element::after(Dom\Node|string ...$nodes): void
//@ function Dom\CharacterData::after(Dom\Node|string ...$nodes): void
//@ function Dom\DocumentType::after(Dom\Node|string ...$nodes): void
static void place_after(zl_context *cx, zl_object *self, zl_arguments nodes) {
    place(cx, self, nodes, AFTER);
}

//@ function DOMElement::replaceWith(...$nodes): void
//@ function DOMCharacterData::replaceWith(...$nodes): void
//@ function Dom\Element::replaceWith(Dom\Node|string ...$nodes): void
//@ function Dom\CharacterData::replaceWith(Dom\Node|string ...$nodes): void
//@ function Dom\DocumentType::replaceWith(Dom\Node|string ...$nodes): void
static void place_instead(zl_context *cx, zl_object *self, zl_arguments nodes) {
    place(cx, self, nodes, INSTEAD);
}

//@ function DOMElement::remove(): void
//@ function DOMCharacterData::remove(): void
//@ function Dom\Element::remove(): void
//@ function Dom\CharacterData::remove(): void
//@ function Dom\DocumentType::remove(): void
static void node_remove(zl_context *cx, zl_object *self) {
    xmlNodePtr node = zl_dom_node(cx, self);
    if (!node) return;
    zl_dom_error error = !node->doc || (node->parent && is_read_only(node->parent)) ? ZL_DOM_READ_ONLY
                         : node->parent                                             ? ZL_DOM_FINE
                                                                                    : ZL_DOM_NOT_FOUND;
    if (zl_dom_check(cx, zl_dom_document(self), error)) zl_dom_unlink(zl_dom_document(self), node);
}

bool zl_dom_adjacent_place(zl_context *cx, zl_object *self, const zl_string *where, xmlNodePtr *parent,
                           xmlNodePtr *before) {
    xmlNodePtr node = zl_dom_node(cx, self);
    if (!node) return false;
    bool is_outside = zl_string_is_folded(where, "beforebegin") || zl_string_is_folded(where, "afterend");
    if (!is_outside && !zl_string_is_folded(where, "afterbegin") && !zl_string_is_folded(where, "beforeend")) {
        return zl_dom_check(cx, zl_dom_document(self), ZL_DOM_SYNTAX);
    }
    bool is_after = zl_lower(where->bytes[0]) == 'a';
    *parent = is_outside ? node->parent : node;
    *before = is_outside ? is_after ? node->next : node : is_after ? node->children : NULL;
    return true;
}

static bool insert_adjacent(zl_context *cx, zl_object *self, const zl_string *where, zl_xml_handle *handle) {
    xmlNodePtr parent, before;
    if (!zl_dom_adjacent_place(cx, self, where, &parent, &before) || !parent) return false;
    if (handle->document != zl_dom_document(self)) {
        zl_dom_unlink(handle->document, handle->node);
        zl_xml_adopt(cx, handle->document, zl_dom_document(self), handle->node);
    }
    return zl_dom_insert_checked(cx, zl_dom_document(self), parent, handle->node, before, NULL);
}

//@ function DOMElement::insertAdjacentElement(string $where, DOMElement $element): ?DOMElement
static zl_object *classic_insert_element(zl_context *cx, zl_object *self, zl_string *where, zl_object *element) {
    return zl_dom_node(cx, element) && insert_adjacent(cx, self, where, zl_dom_of(element)->base.handle)
               ? zl_object_retain(element)
               : NULL;
}

//@ function DOMElement::insertAdjacentText(string $where, string $data): void
static void classic_insert_text(zl_context *cx, zl_object *self, zl_string *where, zl_string *text) {
    if (!zl_dom_node(cx, self)) return;
    zl_xml_document *document = zl_dom_document(self);
    zl_xml_handle *handle = zl_xml_acquire(cx, document, xmlNewDocText(document->tree, zl_xml_chars(text)));
    insert_adjacent(cx, self, where, handle);
    zl_xml_release(cx, handle);
}

//@ function Dom\Element::insertAdjacentElement(Dom\AdjacentPosition $where, Dom\Element $element): ?Dom\Element
static zl_object *insert_element(zl_context *cx, zl_object *self, zl_object *where, zl_object *element) {
    return classic_insert_element(cx, self, where->slots[0].string, element);
}

//@ function Dom\Element::insertAdjacentText(Dom\AdjacentPosition $where, string $data): void
static void insert_text(zl_context *cx, zl_object *self, zl_object *where, zl_string *text) {
    classic_insert_text(cx, self, where->slots[0].string, text);
}

static xmlNsPtr kept_namespace(zl_xml_document *document, const xmlNs *namespace) {
    return namespace ? zl_xml_namespace(document, namespace->prefix, namespace->href) : NULL;
}

static void declare_as_attributes(zl_xml_document *document, xmlNodePtr element, const xmlNs *declared) {
    xmlAttrPtr others = element->properties;
    element->properties = NULL;
    xmlAttrPtr last = NULL;
    for (; declared; declared = declared->next) {
        xmlNsPtr namespace =
            zl_xml_namespace(document, declared->prefix ? BAD_CAST "xmlns" : NULL, BAD_CAST ZL_XMLNS_NAMESPACE);
        last = xmlNewNsProp(element, namespace, declared->prefix ?: BAD_CAST "xmlns", declared->href);
    }
    *(last ? &last->next : &element->properties) = others;
    if (others) others->prev = last;
}

void zl_dom_modernize(zl_xml_document *document, xmlNodePtr root) {
    for (xmlNodePtr node = root; node; node = zl_xml_following(node, root, false)) {
        if (!zl_dom_is_element(node) || !node->nsDef) continue;
        declare_as_attributes(document, node, node->nsDef);
        zl_xml_keep_namespaces(document, node->nsDef);
        node->nsDef = NULL;
    }
}

static xmlNodePtr copy_modern_node(zl_context *cx, zl_xml_document *to, xmlNodePtr node) {
    if (node->type == XML_ATTRIBUTE_NODE) {
        xmlNodePtr copy = (xmlNodePtr)xmlNewDocProp(to->tree, node->name, NULL);
        copy->ns = kept_namespace(to, node->ns);
        xmlAddChildList(copy, xmlDocCopyNodeList(to->tree, node->children));
        return copy;
    }
    if (!zl_dom_is_element(node)) return zl_dom_copy(cx, &(zl_xml_document){to->tree}, node, false);
    xmlNodePtr copy = xmlNewDocNode(to->tree, kept_namespace(to, node->ns), node->name, NULL);
    copy->line = node->line;
    xmlAttrPtr last = NULL;
    for (xmlAttrPtr attribute = node->properties; attribute; attribute = attribute->next) {
        xmlAttrPtr added = (xmlAttrPtr)copy_modern_node(cx, to, (xmlNodePtr)attribute);
        added->parent = copy;
        added->prev = last;
        last = *(last ? &last->next : &copy->properties) = added;
    }
    declare_as_attributes(to, copy, node->nsDef);
    return copy;
}

static void copy_modern_children(zl_context *cx, zl_xml_document *to, xmlNodePtr copy, xmlNodePtr root);

static void copy_template_content(zl_context *cx, zl_xml_document *to, xmlNodePtr copy, const xmlNode *node) {
    xmlNodePtr content = (xmlNodePtr)zl_dom_markup_of(node);
    if (content && content != node && zl_check_depth(cx))
        copy_modern_children(cx, to, zl_dom_markup_holder(cx, to, copy), content);
}

static void copy_modern_children(zl_context *cx, zl_xml_document *to, xmlNodePtr copy, xmlNodePtr root) {
    copy_template_content(cx, to, copy, root);
    const xmlNode *original_parent = root;
    for (xmlNodePtr node = zl_xml_following(root, root, false); node; node = zl_xml_following(node, root, false)) {
        for (; original_parent != node->parent; original_parent = original_parent->parent) {
            copy = copy->parent;
        }
        xmlNodePtr child = copy_modern_node(cx, to, node);
        if (!child) return;
        link_node(to, copy, child, NULL);
        copy_template_content(cx, to, child, node);
        copy = child;
        original_parent = node;
    }
}

xmlNodePtr zl_dom_copy(zl_context *cx, zl_xml_document *to, xmlNodePtr node, bool deep) {
    if (is_declaration(node)) return NULL;
    if (to->is_modern) {
        xmlNodePtr copy = copy_modern_node(cx, to, node);
        if (copy && deep && node->type != XML_ATTRIBUTE_NODE) copy_modern_children(cx, to, copy, node);
        return copy;
    }
    if (node->type == XML_DTD_NODE) {
        xmlNodePtr copy = (xmlNodePtr)xmlCopyDtd((xmlDtdPtr)node);
        for (xmlNodePtr child = copy->children; child; child = child->next) {
            child->doc = to->tree;
        }
        copy->doc = to->tree;
        return copy;
    }
    xmlNodePtr copy = xmlDocCopyNode(node, to->tree, deep ? 1 : 2);
    if (copy && node->type == XML_ATTRIBUTE_NODE) {
        copy->ns = kept_namespace(to, node->ns);
        for (xmlNodePtr text = copy; text; text = zl_xml_following(text, copy, false)) {
            text->doc = to->tree;
        }
    }
    return copy;
}

xmlNodePtr zl_dom_clone(zl_context *cx, zl_xml_document **document, xmlNodePtr node, bool deep) {
    const zl_xml_document *original = *document;
    if (!zl_dom_is_document(node)) return zl_dom_copy(cx, *document, node, deep);
    xmlDocPtr tree = xmlCopyDoc((xmlDocPtr)node, deep && !original->is_modern);
    zl_xml_document *copy = *document = zl_xml_document_new(cx, tree);
    copy->is_modern = original->is_modern;
    copy->is_quirky = original->is_quirky;
    copy->settings = original->settings;
    copy->class_map = original->class_map ? zl_array_retain(original->class_map) : NULL;
    if (deep && copy->is_modern) copy_modern_children(cx, copy, (xmlNodePtr)tree, node);
    return (xmlNodePtr)tree;
}

//@ function Dom\Node::cloneNode(bool $deep = false): Dom\Node
static zl_object *clone_node(zl_context *cx, zl_object *self, bool deep) {
    xmlNodePtr node = zl_dom_node(cx, self);
    if (!node) return NULL;
    zl_xml_document *document = zl_dom_document(self);
    node = zl_dom_clone(cx, &document, node, deep);
    if (!node && document->is_modern) zl_dom_check(cx, NULL, ZL_DOM_NOT_SUPPORTED);
    return zl_dom_wrap(cx, document, node);
}

//@ function DOMNode::cloneNode(bool $deep = false)
static zl_value classic_clone_node(zl_context *cx, zl_object *self, bool deep) {
    return zl_dom_or_false(clone_node(cx, self, deep));
}
