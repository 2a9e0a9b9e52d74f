// What can be asked of any node.
#include "ext/dom/dom.h"

//@ final private function Dom\Node::__construct()
//@ private function Dom\NamespaceInfo::__construct()
//@ private function Dom\TokenList::__construct()
static void refuse_construction(zl_context *cx, zl_object *self) {
    zl_throw(cx, ZL_ERROR, "Cannot directly construct %s, use document methods instead", self->class->name->bytes);
}

//@ function DOMNode::__sleep(): array
//@ function DOMNameSpaceNode::__sleep(): array
//@ function Dom\Node::__sleep(): array
static zl_array *node_sleep(zl_context *cx, zl_object *self) {
    zl_throw(cx, ZL_EXCEPTION,
             "Serialization of '%s' is not allowed, unless serialization methods are implemented in a subclass",
             self->class->name->bytes);
    return NULL;
}

//@ function DOMNode::__wakeup(): void
//@ function DOMNameSpaceNode::__wakeup(): void
//@ function Dom\Node::__wakeup(): void
static void node_wakeup(zl_context *cx, zl_object *self) {
    zl_throw(cx, ZL_EXCEPTION,
             "Unserialization of '%s' is not allowed, unless unserialization methods are implemented in a subclass",
             self->class->name->bytes);
}

//@ function DOMNode::getLineNo(): ~int
//@ function Dom\Node::getLineNo(): int
static int64_t node_get_line(zl_context *cx, zl_object *self) {
    const xmlNode *node = zl_dom_node(cx, self);
    return node ? xmlGetLineNo(node) : 0;
}

//@ function DOMNode::getNodePath(): ~?string
//@ function Dom\Node::getNodePath(): string
static zl_string *node_get_path(zl_context *cx, zl_object *self) {
    const xmlNode *node = zl_dom_node(cx, self);
    zl_string *path = node ? zl_xml_take(cx, xmlGetNodePath(node)) : NULL;
    if (node && !path && zl_dom_is_modern(self)) zl_dom_check(cx, NULL, ZL_DOM_INVALID_STATE);
    return path;
}

//@ function DOMNode::hasAttributes(): ~bool
//@ function Dom\Element::hasAttributes(): bool
static bool node_has_attributes(zl_context *cx, zl_object *self) {
    const xmlNode *node = zl_dom_node(cx, self);
    return zl_dom_is_element(node) && node->properties;
}

//@ function DOMNode::hasChildNodes(): ~bool
//@ function Dom\Node::hasChildNodes(): bool
static bool node_has_child_nodes(zl_context *cx, zl_object *self) {
    const xmlNode *node = zl_dom_node(cx, self);
    return node && node->type != XML_DTD_NODE && node->children;
}

//@ function DOMNode::isSameNode(DOMNode $otherNode): ~bool
//@ function Dom\Node::isSameNode(?Dom\Node $otherNode): bool
static bool node_is_same(zl_context *cx, zl_object *self, zl_object *other) {
    return other && zl_dom_node(cx, self) == zl_dom_node(cx, other);
}

//@ function DOMNode::isSupported(string $feature, string $version): ~bool
//@ function DOMImplementation::hasFeature(string $feature, string $version): ~bool
static bool has_feature(zl_context *cx, zl_object *self, zl_string *feature, zl_string *version) {
    bool is_known = version->length == 0 || zl_string_is(version, "1.0") || zl_string_is(version, "2.0");
    return is_known && (zl_string_is_folded(feature, "XML") ||
                        (zl_string_is_folded(feature, "Core") && zl_string_is(version, "1.0")));
}

static bool have_same_content(const xmlNode *left, const xmlNode *right) {
    xmlChar *left_text = xmlNodeGetContent(left);
    xmlChar *right_text = xmlNodeGetContent(right);
    bool same = xmlStrEqual(left_text ?: BAD_CAST "", right_text ?: BAD_CAST "");
    xmlFree(left_text);
    xmlFree(right_text);
    return same;
}

// Whether everything on the left is on the right too.
static bool has_attributes_of(const xmlNode *left, const xmlNode *right) {
    for (const xmlNode *attribute = (xmlNodePtr)left->properties; attribute; attribute = attribute->next) {
        const xmlNode *match = (xmlNodePtr)zl_dom_attribute_ns(right, zl_dom_uri(attribute), attribute->name);
        if (!match || !have_same_content(attribute, match)) return false;
    }
    for (const xmlNs *declared = left->nsDef; declared; declared = declared->next) {
        const xmlNs *match = right->nsDef;
        while (match && !(xmlStrEqual(match->prefix, declared->prefix) && xmlStrEqual(match->href, declared->href))) {
            match = match->next;
        }
        if (!match) return false;
    }
    return true;
}

static bool are_alike(const xmlNode *left, const xmlNode *right) {
    if (left->type != right->type) return false;
    if (zl_dom_is_document(left) || left->type == XML_DOCUMENT_FRAG_NODE) return true;
    if (!xmlStrEqual(left->name, right->name) || !xmlStrEqual(zl_dom_uri(left), zl_dom_uri(right))) return false;
    const xmlDtd *doctypes[] = {(xmlDtdPtr)left, (xmlDtdPtr)right};
    const xmlEntity *entities[] = {(xmlEntityPtr)left, (xmlEntityPtr)right};
    switch (left->type) {
    case XML_ELEMENT_NODE:
        return xmlStrEqual(zl_dom_prefix(left), zl_dom_prefix(right)) && has_attributes_of(left, right) &&
               has_attributes_of(right, left);
    case XML_DTD_NODE:
        return xmlStrEqual(doctypes[0]->ExternalID, doctypes[1]->ExternalID) &&
               xmlStrEqual(doctypes[0]->SystemID, doctypes[1]->SystemID);
    case XML_NOTATION_NODE:
    case XML_ENTITY_DECL:
        return xmlStrEqual(entities[0]->ExternalID, entities[1]->ExternalID) &&
               xmlStrEqual(entities[0]->SystemID, entities[1]->SystemID);
    case XML_ENTITY_REF_NODE: return true;
    default: return have_same_content(left, right);
    }
}

//@ function DOMNode::isEqualNode(?DOMNode $otherNode): bool
//@ function Dom\Node::isEqualNode(?Dom\Node $otherNode): bool
static bool node_is_equal(zl_context *cx, zl_object *self, zl_object *other) {
    const xmlNode *left_root = zl_dom_node(cx, self);
    const xmlNode *right_root = other ? zl_dom_node(cx, other) : NULL;
    const xmlNode *left = left_root, *right = right_root;
    while (left && right) {
        bool is_leaf = left->type == XML_ATTRIBUTE_NODE || left->type == XML_ENTITY_DECL ||
                       left->type == XML_DTD_NODE || left->type == XML_ENTITY_REF_NODE;
        if (!are_alike(left, right) || (!is_leaf && !left->children != !right->children)) return false;
        if (left != left_root && !left->next != !right->next) return false;
        left = zl_xml_following(left, left_root, is_leaf);
        right = zl_xml_following(right, right_root, is_leaf);
    }
    return !left && !right;
}

static const xmlNode *element_for(const xmlNode *node) {
    if (!node || zl_dom_is_element(node)) return node;
    if (zl_dom_is_document(node)) return xmlDocGetRootElement((xmlDocPtr)node);
    return zl_dom_is_element(node->parent) ? node->parent : NULL;
}

static const xmlChar *declared_uri(const xmlAttr *attribute) {
    return attribute->children && attribute->children->content && *attribute->children->content
               ? attribute->children->content
               : NULL;
}

const xmlChar *zl_dom_locate_namespace(const xmlNode *node, const xmlChar *prefix) {
    node = element_for(node);
    if (node && zl_xml_is(prefix, "xml")) return XML_XML_NAMESPACE;
    if (node && zl_xml_is(prefix, "xmlns")) return BAD_CAST ZL_XMLNS_NAMESPACE;
    for (; zl_dom_is_element(node); node = node->parent) {
        if (node->ns && xmlStrEqual(node->ns->prefix, prefix)) return node->ns->href;
        const xmlAttr *declaration = zl_dom_attribute_ns(node, BAD_CAST ZL_XMLNS_NAMESPACE, prefix ?: BAD_CAST "xmlns");
        if (declaration) return declared_uri(declaration);
    }
    return NULL;
}

static const xmlChar *namespace_for(zl_context *cx, zl_object *self, const zl_string *prefix) {
    xmlNodePtr node = zl_dom_node(cx, self);
    if (zl_dom_is_modern(self)) return zl_dom_locate_namespace(node, zl_xml_nonempty(prefix));
    node = (xmlNodePtr)element_for(node);
    const xmlNs *found = node ? xmlSearchNs(node->doc, node, zl_xml_nonempty(prefix)) : NULL;
    return found ? found->href : NULL;
}

//@ function DOMNode::lookupNamespaceURI(?string $prefix): ~?string
//@ function Dom\Node::lookupNamespaceURI(?string $prefix): ?string
static zl_string *node_lookup_namespace(zl_context *cx, zl_object *self, zl_string *prefix) {
    return zl_xml_string(cx, namespace_for(cx, self, prefix));
}

//@ function DOMNode::isDefaultNamespace(string $namespace): ~bool
//@ function Dom\Node::isDefaultNamespace(?string $namespace): bool
static bool node_is_default_namespace(zl_context *cx, zl_object *self, zl_string *uri) {
    return xmlStrEqual(namespace_for(cx, self, NULL), zl_xml_nonempty(uri)) &&
           (zl_xml_nonempty(uri) || zl_dom_is_modern(self));
}

//@ function DOMNode::lookupPrefix(string $namespace): ~?string
//@ function Dom\Node::lookupPrefix(?string $namespace): ?string
static zl_string *node_lookup_prefix(zl_context *cx, zl_object *self, zl_string *uri) {
    const xmlNode *node = element_for(zl_dom_node(cx, self));
    if (!node || !zl_xml_nonempty(uri)) return NULL;
    if (!zl_dom_is_modern(self)) {
        const xmlNs *found = xmlSearchNsByHref(node->doc, (xmlNodePtr)node, zl_xml_chars(uri));
        return found ? zl_xml_string(cx, found->prefix) : NULL;
    }
    for (; zl_dom_is_element(node); node = node->parent) {
        if (zl_dom_prefix(node) && xmlStrEqual(node->ns->href, zl_xml_chars(uri)))
            return zl_xml_string(cx, node->ns->prefix);
        for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next) {
            bool declares = zl_xml_is(zl_dom_prefix((xmlNodePtr)attribute), "xmlns");
            if (declares && xmlStrEqual(declared_uri(attribute), zl_xml_chars(uri)))
                return zl_xml_string(cx, attribute->name);
        }
    }
    return NULL;
}

// Adds what is in scope at `element` and not hidden by something nearer, outermost first.
static void add_namespace_infos(zl_context *cx, zl_array *infos, zl_xml_document *document, xmlNodePtr element) {
    zl_array *uris = zl_array_new_map(cx, 4);
    for (const xmlNode *node = element; zl_dom_is_element(node); node = node->parent) {
        const xmlAttr *attribute = node->properties;
        while (attribute && attribute->next) {
            attribute = attribute->next;
        }
        for (; attribute; attribute = attribute->prev) {
            if (!zl_xml_is(zl_dom_uri((xmlNodePtr)attribute), ZL_XMLNS_NAMESPACE)) continue;
            zl_string *prefix = attribute->ns->prefix ? zl_xml_string(cx, attribute->name) : zl_empty_string();
            if (!zl_array_find(uris, prefix))
                zl_array_set(cx, uris, prefix, zl_xml_or_null(zl_xml_string(cx, declared_uri(attribute))));
            zl_string_release(cx, prefix);
        }
    }
    for (uint32_t position = uris->used; position-- > 0;) {
        zl_value prefix = zl_array_key_at(uris, position);
        if (prefix.string->length == 0 && zl_is(uris->values[position], ZL_NULL)) continue;
        zl_object *info = zl_object_new(cx, ZL_CLASS(cx, Dom_NamespaceInfo));
        info->slots[0] = prefix.string->length ? zl_retain(prefix) : zl_null();
        info->slots[1] = zl_retain(uris->values[position]);
        info->slots[2] = zl_dom_value(cx, document, element);
        zl_array_push(cx, infos, zl_object_value(info));
    }
    zl_array_release(cx, uris);
}

//@ function Dom\Element::getInScopeNamespaces(): array
//@ function Dom\Element::getDescendantNamespaces(): array
static zl_array *element_get_namespaces(zl_context *cx, zl_object *self) {
    bool descends = zl_string_is(cx->frame->function->name, "getDescendantNamespaces");
    zl_array *infos = zl_array_new(cx, 0);
    xmlNodePtr root = zl_dom_node(cx, self);
    for (xmlNodePtr node = root; node; node = zl_xml_following(node, root, !descends)) {
        if (zl_dom_is_element(node)) add_namespace_infos(cx, infos, zl_dom_document(self), node);
    }
    return infos;
}

static void normalize_tree(zl_context *cx, zl_xml_document *document, xmlNodePtr root) {
    for (xmlNodePtr node = zl_xml_following(root, root, false), next; node; node = next) {
        while (node->type == XML_TEXT_NODE && node->next && node->next->type == XML_TEXT_NODE) {
            xmlNodeAddContent(node, node->next->content);
            zl_xml_discard(cx, document, node->next);
        }
        next = zl_xml_following(node, root, false);
        if (node->type == XML_TEXT_NODE && (!node->content || !*node->content)) zl_xml_discard(cx, document, node);
    }
}

//@ function DOMNode::normalize(): ~void
//@ function DOMDocument::normalizeDocument(): ~void
//@ function Dom\Node::normalize(): void
static void node_normalize(zl_context *cx, zl_object *self) {
    xmlNodePtr node = zl_dom_node(cx, self);
    if (node) normalize_tree(cx, zl_dom_document(self), node);
}

//@ function Dom\Node::contains(?Dom\Node $other): bool
static bool node_contains(zl_context *cx, zl_object *self, zl_object *other) {
    return other && zl_dom_node(cx, self) && zl_dom_contains(zl_dom_node(cx, self), zl_dom_node(cx, other));
}

//@ function DOMNode::contains(DOMNode|DOMNameSpaceNode|null $other): bool
static bool classic_contains(zl_context *cx, zl_object *self, zl_value other) {
    return node_contains(cx, self, zl_is(other, ZL_OBJECT) ? other.object : NULL);
}

//@ function DOMNode::getRootNode(?array $options = null): DOMNode
//@ function Dom\Node::getRootNode(array $options = []): Dom\Node
static zl_object *node_get_root(zl_context *cx, zl_object *self, zl_array *options) {
    const xmlNode *node = zl_dom_node(cx, self);
    return node ? zl_dom_wrap(cx, zl_dom_document(self), zl_dom_root(node)) : NULL;
}

static size_t depth_of(const xmlNode *node) {
    size_t depth = 0;
    while ((node = node->parent)) {
        depth++;
    }
    return depth;
}

//@ function DOMNode::compareDocumentPosition(DOMNode $other): int
//@ function Dom\Node::compareDocumentPosition(Dom\Node $other): int
static int64_t node_compare_position(zl_context *cx, zl_object *self, zl_object *object) {
    enum { DISCONNECTED = 1, PRECEDING = 2, FOLLOWING = 4, CONTAINS = 8, CONTAINED_BY = 16, ARBITRARY = 32 };
    const xmlNode *node = zl_dom_node(cx, self);
    const xmlNode *other = zl_dom_node(cx, object);
    if (cx->exception || node == other) return 0;
    if (zl_dom_root(node) != zl_dom_root(other))
        return DISCONNECTED | ARBITRARY | (zl_dom_root(other) < zl_dom_root(node) ? PRECEDING : FOLLOWING);
    if (zl_dom_contains(other, node)) return CONTAINS | PRECEDING;
    if (zl_dom_contains(node, other)) return CONTAINED_BY | FOLLOWING;
    size_t depth = depth_of(node), other_depth = depth_of(other);
    while (node->parent != other->parent) {
        bool raises_other = other_depth >= depth;
        if (depth >= other_depth) {
            node = node->parent;
            depth--;
        }
        if (raises_other) {
            other = other->parent;
            other_depth--;
        }
    }
    bool is_attribute = node->type == XML_ATTRIBUTE_NODE;
    if (is_attribute != (other->type == XML_ATTRIBUTE_NODE)) return is_attribute ? FOLLOWING : PRECEDING;
    while (node && node != other) {
        node = node->next;
    }
    return (node ? FOLLOWING : PRECEDING) | (is_attribute ? ARBITRARY : 0);
}
