// What can be asked of any node, and the methods of character data.
#include "ext/dom/dom.h"

#include <libxml/c14n.h>
#include <libxml/xpathInternals.h>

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
               xmlStrEqual(entities[0]->SystemID, entities[1]->SystemID) && xmlStrEqual(left->content, right->content);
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
        if (depth >= other_depth) node = node->parent, depth--;
        if (raises_other) other = other->parent, other_depth--;
    }
    bool is_attribute = node->type == XML_ATTRIBUTE_NODE;
    if (is_attribute != (other->type == XML_ATTRIBUTE_NODE)) return is_attribute ? FOLLOWING : PRECEDING;
    while (node && node != other) {
        node = node->next;
    }
    return (node ? FOLLOWING : PRECEDING) | (is_attribute ? ARBITRARY : 0);
}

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

// The library needs declarations of its own kind, so a modern node is written out and read back.
static xmlDocPtr reparsed(zl_context *cx, const xmlNode *node) {
    zl_string *text = zl_dom_xml_text(cx, node, false, 0, false);
    xmlDocPtr tree = text ? xmlReadMemory(text->bytes, (int)text->length, NULL, "UTF-8", XML_PARSE_HUGE) : NULL;
    zl_string_release(cx, text);
    return tree;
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
    xmlDocPtr copy =
        zl_dom_is_modern(self) && (zl_dom_is_document(node) || zl_dom_is_element(node)) ? reparsed(cx, node) : NULL;
    if (copy) node = zl_dom_is_element(node) ? xmlDocGetRootElement(copy) : (xmlNodePtr)copy;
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

// A range of characters as one of bytes. NULL on an error, else the node's text.
static const char *find_range(zl_context *cx, zl_object *self, int64_t offset, int64_t count, size_t *start,
                              size_t *end) {
    const xmlNode *node = zl_dom_node(cx, self);
    if (!node) return NULL;
    const xmlChar *text = node->content ?: BAD_CAST "";
    if (zl_dom_is_modern(self)) offset = (uint32_t)offset, count = (uint32_t)count;
    bool fits = offset >= 0 && count >= 0 && offset <= xmlUTF8Strlen(text);
    if (!zl_dom_check(cx, zl_dom_document(self), fits ? ZL_DOM_FINE : ZL_DOM_INDEX_SIZE)) return NULL;
    *start = xmlUTF8Strsize(text, (int)offset);
    *end = *start + xmlUTF8Strsize(text + *start, (int)zl_min_size(count, INT_MAX));
    return (const char *)text;
}

//@ function Dom\CharacterData::substringData(int $offset, int $count): string
static zl_string *data_substring(zl_context *cx, zl_object *self, int64_t offset, int64_t count) {
    size_t start, end;
    const char *text = find_range(cx, self, count > INT_MAX ? INT_MAX : offset, count, &start, &end);
    return text ? zl_string_new(cx, text + start, end - start) : NULL;
}

//@ function DOMCharacterData::substringData(int $offset, int $count)
static zl_value classic_substring(zl_context *cx, zl_object *self, int64_t offset, int64_t count) {
    zl_string *text = data_substring(cx, self, offset, count);
    return text ? zl_string_value(text) : zl_bool(false);
}

//@ function DOMCharacterData::replaceData(int $offset, int $count, string $data): ~bool
static bool classic_replace(zl_context *cx, zl_object *self, int64_t offset, int64_t count, zl_string *data) {
    size_t start, end;
    const char *text = find_range(cx, self, offset, count, &start, &end);
    if (!text) return false;
    zl_string *changed = zl_string_format(cx, "%.*s%s%s", (int)start, text, data->bytes, text + end);
    zl_dom_set_text(cx, zl_dom_document(self), zl_dom_node(cx, self), changed);
    zl_string_release(cx, changed);
    return true;
}

//@ function DOMCharacterData::insertData(int $offset, string $data): ~bool
static bool classic_insert(zl_context *cx, zl_object *self, int64_t offset, zl_string *data) {
    return classic_replace(cx, self, offset, 0, data);
}

//@ function DOMCharacterData::deleteData(int $offset, int $count): ~bool
static bool classic_delete(zl_context *cx, zl_object *self, int64_t offset, int64_t count) {
    return classic_replace(cx, self, offset, count, zl_empty_string());
}

//@ function Dom\CharacterData::replaceData(int $offset, int $count, string $data): void
static void data_replace(zl_context *cx, zl_object *self, int64_t offset, int64_t count, zl_string *data) {
    classic_replace(cx, self, offset, count, data);
}

//@ function Dom\CharacterData::insertData(int $offset, string $data): void
static void data_insert(zl_context *cx, zl_object *self, int64_t offset, zl_string *data) {
    classic_insert(cx, self, offset, data);
}

//@ function Dom\CharacterData::deleteData(int $offset, int $count): void
static void data_delete(zl_context *cx, zl_object *self, int64_t offset, int64_t count) {
    classic_delete(cx, self, offset, count);
}

//@ function DOMCharacterData::appendData(string $data): ~true
//@ function Dom\CharacterData::appendData(string $data): void
static void data_append(zl_context *cx, zl_object *self, zl_string *data) {
    xmlNodePtr node = zl_dom_node(cx, self);
    if (node) xmlNodeAddContent(node, zl_xml_chars(data));
}

//@ function Dom\Text::splitText(int $offset): Dom\Text
static zl_object *text_split(zl_context *cx, zl_object *self, int64_t offset) {
    xmlNodePtr node = zl_dom_node(cx, self);
    if (node && offset < 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be greater than or equal to 0");
    if (cx->exception || (!zl_dom_is_modern(self) && offset > xmlUTF8Strlen(node->content ?: BAD_CAST ""))) return NULL;
    zl_string *rest = data_substring(cx, self, (int64_t)zl_min_size(offset, INT_MAX), INT_MAX);
    if (!rest) return NULL;
    classic_delete(cx, self, offset, INT_MAX);
    xmlNodePtr next = xmlNewDocText(node->doc, zl_xml_chars(rest));
    zl_string_release(cx, rest);
    if (node->parent) zl_dom_insert(cx, zl_dom_document(self), node->parent, next, node->next);
    return zl_dom_wrap(cx, zl_dom_document(self), next);
}

//@ function DOMText::splitText(int $offset)
static zl_value classic_split(zl_context *cx, zl_object *self, int64_t offset) {
    return zl_dom_or_false(text_split(cx, self, offset));
}

//@ function DOMText::isWhitespaceInElementContent(): ~bool
//@ function DOMText::isElementContentWhitespace(): ~bool
static bool text_is_white_space(zl_context *cx, zl_object *self) {
    return xmlIsBlankNode(zl_dom_node(cx, self));
}
