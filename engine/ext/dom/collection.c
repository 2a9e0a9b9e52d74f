// Lists and maps of nodes. A live one remembers its last item, so that a walk by index takes linear time.
#include "ext/dom/dom.h"

zl_object *zl_dom_fixed_list(zl_context *cx, const zl_class *class, zl_array *items) {
    zl_object *list = zl_object_new(cx, class);
    zl_dom_of(list)->items = items;
    return list;
}

zl_object *zl_dom_live_list(zl_context *cx, zl_object *owner, zl_dom_listing listing, zl_string *name, zl_string *uri) {
    xmlNodePtr node = zl_dom_node(cx, owner);
    if (!node) return NULL;
    const zl_class *class = listing == ZL_LIST_ATTRIBUTES ? ZL_CLASS(cx, DOMNamedNodeMap) : ZL_CLASS(cx, DOMNodeList);
    if (zl_dom_is_modern(owner)) {
        class = listing == ZL_LIST_ATTRIBUTES    ? ZL_CLASS(cx, Dom_NamedNodeMap)
                : listing == ZL_LIST_CHILD_NODES ? ZL_CLASS(cx, Dom_NodeList)
                                                 : ZL_CLASS(cx, Dom_HTMLCollection);
    }
    zl_object *list = zl_object_new(cx, class);
    // The owner keeps its list of child elements, which therefore does not keep the owner.
    *zl_dom_of(list) = (zl_dom_object){{zl_xml_acquire(cx, zl_dom_document(owner), node)},
                                       listing == ZL_LIST_CHILD_ELEMENTS ? NULL : zl_object_retain(owner),
                                       listing,
                                       name ? zl_string_retain(name) : NULL,
                                       uri ? zl_string_retain(uri) : NULL};
    return list;
}

static void note_notation(void *notation, void *list, const xmlChar *name) {
    xmlListPushBack(list, notation);
}

static xmlNodePtr notation_node(const xmlNotation *notation) {
    xmlEntityPtr node = xmlMalloc(sizeof *node);
    *node = (xmlEntity){.type = XML_NOTATION_NODE,
                        .name = xmlStrdup(notation->name),
                        .ExternalID = xmlStrdup(notation->PublicID),
                        .SystemID = xmlStrdup(notation->SystemID)};
    return (xmlNodePtr)node;
}

zl_object *zl_dom_declarations(zl_context *cx, zl_object *doctype, bool notations) {
    const xmlDtd *subset = (xmlDtdPtr)zl_dom_node(cx, doctype);
    zl_xml_document *document = zl_dom_document(doctype);
    zl_array *items = zl_array_new(cx, 0);
    for (xmlNodePtr node = notations ? NULL : subset->children; node; node = node->next) {
        xmlEntityType type =
            node->type == XML_ENTITY_DECL ? ((xmlEntityPtr)node)->etype : XML_INTERNAL_PARAMETER_ENTITY;
        if (type <= XML_EXTERNAL_GENERAL_UNPARSED_ENTITY) zl_array_push(cx, items, zl_dom_value(cx, document, node));
    }
    xmlListPtr list = xmlListCreate(NULL, NULL);
    if (notations) xmlHashScan(subset->notations, note_notation, list);
    for (; !xmlListEmpty(list); xmlListPopFront(list)) {
        zl_array_push(cx, items, zl_dom_value(cx, document, notation_node(xmlLinkGetData(xmlListFront(list)))));
    }
    xmlListDelete(list);
    return zl_dom_fixed_list(
        cx, document->is_modern ? ZL_CLASS(cx, Dom_DtdNamedNodeMap) : ZL_CLASS(cx, DOMNamedNodeMap), items);
}

bool zl_dom_has_token(const char *list, const char *token, size_t length, bool folds_case) {
    while (*(list += strspn(list, ZL_HTML_SPACE))) {
        size_t size = strcspn(list, ZL_HTML_SPACE);
        if (size == length && (folds_case ? zl_bytes_equal_folded(list, token, size) : memcmp(list, token, size) == 0))
            return true;
        list += size;
    }
    return false;
}

static bool has_classes(const xmlNode *element, const char *wanted, bool folds_case) {
    const xmlAttr *attribute = zl_dom_attribute_ns(element, NULL, BAD_CAST "class");
    const char *classes = attribute && attribute->children ? (const char *)attribute->children->content : NULL;
    bool has_any = false;
    while (classes && *(wanted += strspn(wanted, ZL_HTML_SPACE))) {
        size_t length = strcspn(wanted, ZL_HTML_SPACE);
        if (!(has_any = zl_dom_has_token(classes, wanted, length, folds_case))) return false;
        wanted += length;
    }
    return has_any;
}

static bool is_listed(const zl_dom_object *list, const xmlNode *node) {
    if (list->listing == ZL_LIST_CHILD_NODES || list->listing == ZL_LIST_ATTRIBUTES) return true;
    if (!zl_dom_is_element(node) || list->listing == ZL_LIST_CHILD_ELEMENTS) return zl_dom_is_element(node);
    const zl_xml_document *document = list->base.handle->document;
    if (list->listing == ZL_LIST_BY_CLASS) return has_classes(node, list->name->bytes, document->is_quirky);
    if (list->listing == ZL_LIST_BY_LOCAL_NAME && !(list->uri && zl_string_is(list->uri, "*")) &&
        !xmlStrEqual(zl_dom_uri(node), zl_xml_nonempty(list->uri)))
        return false;
    if (zl_string_is(list->name, "*")) return true;
    if (list->listing == ZL_LIST_BY_NAME && document->is_modern)
        return zl_dom_has_name(node, list->name->bytes, zl_dom_folds_case(node));
    return xmlStrEqual(node->name, zl_xml_chars(list->name));
}

// The first item when `node` is NULL.
static xmlNodePtr next_item(const zl_dom_object *list, const xmlNode *node) {
    xmlNodePtr root = list->base.handle ? list->base.handle->node : NULL;
    if (!root || (root->type == XML_ENTITY_REF_NODE && node) || root->type == XML_DTD_NODE) return NULL;
    do {
        if (!node && root->type == XML_ENTITY_REF_NODE) {
            node = (xmlNodePtr)xmlGetDocEntity(root->doc, root->name);
            return node && is_listed(list, node) ? (xmlNodePtr)node : NULL;
        } else if (!node) {
            node = list->listing == ZL_LIST_ATTRIBUTES ? (xmlNodePtr)root->properties : root->children;
        } else {
            node = list->listing >= ZL_LIST_BY_NAME ? zl_xml_following(node, root, false) : node->next;
        }
    } while (node && !is_listed(list, node));
    return (xmlNodePtr)node;
}

// There must be one.
static xmlNodePtr previous_item(const zl_dom_object *list, xmlNodePtr node) {
    do {
        bool descends = list->listing >= ZL_LIST_BY_NAME && node->prev;
        node = node->prev ?: node->parent;
        while (descends && zl_dom_is_element(node) && node->last) {
            node = node->last;
        }
    } while (!is_listed(list, node));
    return node;
}

static xmlNodePtr item_at(zl_dom_object *list, int64_t index) {
    if (!list->base.handle || index < 0) return NULL;
    uint64_t version = list->base.handle->document->version;
    bool steps_back = list->recent.index - index < index && list->listing != ZL_LIST_ATTRIBUTES;
    if (!list->recent.node || list->recent.version != version || (list->recent.index > index && !steps_back)) {
        list->recent = (typeof(list->recent)){version, next_item(list, NULL), 0};
    }
    for (; list->recent.index > index; list->recent.index--) {
        list->recent.node = previous_item(list, list->recent.node);
    }
    for (; list->recent.node && list->recent.index < index; list->recent.index++) {
        list->recent.node = next_item(list, list->recent.node);
    }
    return list->recent.node;
}

// A list goes with its owner to the tree that a document has loaded since.
static zl_dom_object *current_list(zl_context *cx, zl_object *self) {
    zl_dom_object *list = zl_dom_of(self);
    zl_xml_handle *old = list->base.handle, *handle = list->owner ? zl_dom_of(list->owner)->base.handle : old;
    if (handle == old || !handle || !handle->node) return list;
    list->base.handle = zl_xml_acquire(cx, handle->document, handle->node);
    list->recent.node = NULL;
    list->counted.version = 0;
    zl_xml_release(cx, old);
    return list;
}

static bool is_token_list(zl_context *cx, const zl_object *list) {
    return list->class == ZL_CLASS(cx, Dom_TokenList);
}

static zl_array *fixed_items(zl_context *cx, zl_object *list) {
    return is_token_list(cx, list) ? zl_dom_tokens(cx, list)
                                   : zl_array_retain(zl_dom_of(list)->items ?: zl_empty_array());
}

//@ function DOMNodeList::count(): ~int
//@ function DOMNamedNodeMap::count(): ~int
//@ function Dom\NodeList::count(): int
//@ function Dom\NamedNodeMap::count(): int
//@ function Dom\DtdNamedNodeMap::count(): int
//@ function Dom\HTMLCollection::count(): int
//@ function Dom\TokenList::count(): int
int64_t zl_dom_list_length(zl_context *cx, zl_object *self) {
    zl_dom_object *list = current_list(cx, self);
    if (list->listing == ZL_LIST_FIXED) {
        zl_array *items = fixed_items(cx, self);
        int64_t count = items->count;
        zl_array_release(cx, items);
        return count;
    }
    uint64_t version = list->base.handle->document->version + 1;
    if (list->counted.version == version) return list->counted.length;
    list->counted = (typeof(list->counted)){version, 0};
    for (const xmlNode *node = next_item(list, NULL); node; node = next_item(list, node)) {
        list->counted.length++;
    }
    return list->counted.length;
}

//@ function DOMNodeList::item(int $index)
//@ function Dom\DtdNamedNodeMap::item(int $index): Dom\Entity|Dom\Notation|null
static zl_value item_value(zl_context *cx, zl_object *self, int64_t index) {
    zl_dom_object *list = current_list(cx, self);
    if (list->listing != ZL_LIST_FIXED) return zl_dom_value(cx, zl_dom_document(self), item_at(list, index));
    zl_array *items = fixed_items(cx, self);
    zl_value item = (uint64_t)index < items->count ? zl_retain(items->values[index]) : zl_null();
    zl_array_release(cx, items);
    return item;
}

static zl_object *as_object(zl_value value) {
    return zl_is(value, ZL_OBJECT) ? value.object : NULL;
}

//@ function Dom\NodeList::item(int $index): ?Dom\Node
//@ function Dom\HTMLCollection::item(int $index): ?Dom\Element
static zl_object *list_item(zl_context *cx, zl_object *self, int64_t index) {
    return as_object(item_value(cx, self, index));
}

//@ function DOMNamedNodeMap::item(int $index): ~?DOMNode
//@ function Dom\NamedNodeMap::item(int $index): ?Dom\Attr
static zl_object *map_item(zl_context *cx, zl_object *self, int64_t index) {
    if (index < 0 || index > INT_MAX) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be between 0 and %d", INT_MAX);
    return list_item(cx, self, index);
}

//@ function Dom\TokenList::item(int $index): ?string
static zl_string *token_item(zl_context *cx, zl_object *self, int64_t index) {
    zl_value token = item_value(cx, self, index);
    return zl_is(token, ZL_STRING) ? token.string : NULL;
}

//@ function Dom\DtdNamedNodeMap::getNamedItem(string $qualifiedName): Dom\Entity|Dom\Notation|null
static zl_value named_value(zl_context *cx, zl_object *self, zl_string *name) {
    const zl_dom_object *map = zl_dom_of(self);
    for (uint32_t i = 0; map->items && i < map->items->count; i++) {
        zl_value item = map->items->values[i];
        const xmlNode *node = zl_is(item, ZL_OBJECT) ? zl_dom_node(cx, item.object) : NULL;
        if (node && xmlStrEqual(node->name, zl_xml_chars(name))) return zl_retain(item);
    }
    for (xmlNodePtr node = next_item(map, NULL); node; node = node->next) {
        bool matches = zl_dom_is_modern(self) ? zl_dom_has_name(node, name->bytes, zl_dom_folds_case(node->parent))
                                              : xmlStrEqual(node->name, zl_xml_chars(name));
        if (matches) return zl_dom_value(cx, zl_dom_document(self), node);
    }
    return zl_null();
}

//@ function DOMNamedNodeMap::getNamedItem(string $qualifiedName): ~?DOMNode
//@ function Dom\NamedNodeMap::getNamedItem(string $qualifiedName): ?Dom\Attr
static zl_object *named_item(zl_context *cx, zl_object *self, zl_string *name) {
    return as_object(named_value(cx, self, name));
}

//@ function Dom\DtdNamedNodeMap::getNamedItemNS(?string $namespace, string $localName): Dom\Entity|Dom\Notation|null
static zl_value named_value_ns(zl_context *cx, zl_object *self, zl_string *uri, zl_string *local) {
    if (zl_dom_of(self)->listing == ZL_LIST_FIXED) return named_value(cx, self, local);
    const xmlNode *element = zl_dom_node(cx, self);
    return element ? zl_dom_value(cx, zl_dom_document(self),
                                  (xmlNodePtr)zl_dom_attribute_ns(element, zl_xml_nonempty(uri), zl_xml_chars(local)))
                   : zl_null();
}

//@ function DOMNamedNodeMap::getNamedItemNS(?string $namespace, string $localName): ~?DOMNode
//@ function Dom\NamedNodeMap::getNamedItemNS(?string $namespace, string $localName): ?Dom\Attr
static zl_object *named_item_ns(zl_context *cx, zl_object *self, zl_string *uri, zl_string *local) {
    return as_object(named_value_ns(cx, self, uri, local));
}

static bool has_attribute_value(const xmlNode *element, const char *name, const zl_string *value) {
    const xmlAttr *attribute = zl_dom_attribute_ns(element, NULL, BAD_CAST name);
    xmlChar *text = attribute ? xmlNodeGetContent((xmlNodePtr)attribute) : NULL;
    bool is_equal = text && xmlStrEqual(text, zl_xml_chars(value));
    xmlFree(text);
    return is_equal;
}

//@ function Dom\HTMLCollection::namedItem(string $key): ?Dom\Element
static zl_object *collection_named_item(zl_context *cx, zl_object *self, zl_string *key) {
    const zl_dom_object *list = zl_dom_of(self);
    for (xmlNodePtr node = key->length ? next_item(list, NULL) : NULL; node; node = next_item(list, node)) {
        if (has_attribute_value(node, "id", key) ||
            (zl_dom_is_html(node, NULL) && has_attribute_value(node, "name", key))) {
            return zl_dom_wrap(cx, zl_dom_document(self), node);
        }
    }
    return NULL;
}

static bool is_map(const zl_object *list) {
    return zl_table_find(&list->class->methods, ZL_STR("getnameditemns"));
}

zl_value zl_dom_list_offset(zl_context *cx, zl_object *list, zl_value offset, bool quiet) {
    const char *class_name = list->class->name->bytes;
    bool is_classic =
        zl_class_is(list->class, ZL_CLASS(cx, DOMNodeList)) || zl_class_is(list->class, ZL_CLASS(cx, DOMNamedNodeMap));
    zl_value number = offset;
    if (zl_is(offset, ZL_STRING)) number = is_classic ? zl_numeric_value(offset.string) : zl_key_of(offset.string);
    if (zl_is(offset, ZL_STRING) && !zl_accepts(ZL_TYPE_INT | ZL_TYPE_FLOAT, number)) {
        if (is_map(list)) return named_value(cx, list, offset.string);
        bool has_names = zl_class_is(list->class, ZL_CLASS(cx, Dom_HTMLCollection));
        zl_object *element = has_names ? collection_named_item(cx, list, offset.string) : NULL;
        if (is_classic || has_names || quiet) return element ? zl_object_value(element) : zl_null();
    }
    if (zl_is(offset, ZL_RESOURCE) && is_token_list(cx, list)) {
        number = zl_int(zl_to_int(cx, offset));
        zl_raise(cx, ZL_E_WARNING, "Resource ID#%" PRId64 " used as offset, casting to integer (%" PRId64 ")",
                 number.integer, number.integer);
    }
    if (!is_classic &&
        !zl_accepts(ZL_TYPE_INT | ZL_TYPE_FLOAT | (is_token_list(cx, list) ? ZL_TYPE_BOOL : 0), number)) {
        zl_throw(cx, ZL_TYPE_ERROR,
                 quiet ? "Cannot access offset of type %s in isset or empty" : "Cannot access offset of type %s on %s",
                 zl_type_name(offset), class_name);
        return zl_undefined();
    }
    int64_t index =
        zl_is(number, ZL_FLOAT) && !is_classic ? zl_float_to_int_implicit(cx, number.real) : zl_to_int(cx, number);
    if (is_classic && is_map(list) && !quiet && (index < 0 || index > INT_MAX))
        zl_throw(cx, ZL_VALUE_ERROR, "must be between 0 and %d", INT_MAX);
    return item_value(cx, list, index);
}

// Children and attributes are followed from one to the next; the other lists are asked by index.
typedef struct walk {
    int64_t index;
    zl_value item;
} walk;

static void walk_rewind(zl_context *cx, zl_object *list, void *state) {
    walk *position = state;
    position->index = 0;
    zl_replace(cx, &position->item, item_value(cx, list, 0));
}

// A token is looked up each time, since the attribute may have changed.
static zl_value walk_item(zl_context *cx, zl_object *list, walk *position) {
    if (is_token_list(cx, list)) zl_replace(cx, &position->item, item_value(cx, list, position->index));
    return position->item;
}

static bool walk_valid(zl_context *cx, zl_object *list, void *state) {
    return zl_kind_of(walk_item(cx, list, state)) > ZL_NULL;
}

static zl_value walk_current(zl_context *cx, zl_object *list, void *state) {
    return zl_retain(walk_item(cx, list, state));
}

static zl_value walk_key(zl_context *cx, zl_object *list, void *state) {
    const walk *position = state;
    if (!is_map(list)) return zl_int(position->index);
    const xmlNode *node = walk_valid(cx, list, state) ? zl_dom_node(cx, position->item.object) : NULL;
    return zl_xml_or_null(!node                    ? NULL
                          : zl_dom_is_modern(list) ? zl_dom_qualified_name(cx, node)
                                                   : zl_xml_string(cx, node->name));
}

static void walk_next(zl_context *cx, zl_object *list, void *state) {
    walk *position = state;
    if (!walk_valid(cx, list, state)) return;
    zl_dom_listing listing = zl_dom_of(list)->listing;
    bool follows = (listing == ZL_LIST_CHILD_NODES || listing == ZL_LIST_ATTRIBUTES) && !zl_dom_is_modern(list);
    const xmlNode *node = follows ? zl_dom_node(cx, position->item.object) : NULL;
    position->index++;
    zl_value next = node ? zl_dom_value(cx, zl_dom_document(position->item.object),
                                        node->type == XML_ENTITY_DECL ? NULL : node->next)
                         : item_value(cx, list, position->index);
    zl_replace(cx, &position->item, next);
}

static void walk_release(zl_context *cx, void *state) {
    zl_release(cx, ((walk *)state)->item);
}

//@ function DOMNodeList::getIterator(): Iterator
//@ function DOMNamedNodeMap::getIterator(): Iterator
//@ function Dom\NodeList::getIterator(): Iterator
//@ function Dom\NamedNodeMap::getIterator(): Iterator
//@ function Dom\DtdNamedNodeMap::getIterator(): Iterator
//@ function Dom\HTMLCollection::getIterator(): Iterator
//@ function Dom\TokenList::getIterator(): Iterator
static zl_object *list_get_iterator(zl_context *cx, zl_object *self) {
    static const zl_iteration iteration = {sizeof(walk), walk_rewind, walk_valid,  walk_current,
                                           walk_key,     walk_next,   walk_release};
    return zl_internal_iterator_new(cx, self, &iteration);
}

//@ function DOMDocument::getElementsByTagName(path $qualifiedName): ~DOMNodeList
//@ function DOMElement::getElementsByTagName(path $qualifiedName): ~DOMNodeList
//@ function Dom\Document::getElementsByTagName(path $qualifiedName): Dom\HTMLCollection
//@ function Dom\Element::getElementsByTagName(path $qualifiedName): Dom\HTMLCollection
static zl_object *by_tag_name(zl_context *cx, zl_object *self, zl_string *name) {
    return zl_dom_live_list(cx, self, ZL_LIST_BY_NAME, name, NULL);
}

//@ function DOMDocument::getElementsByTagNameNS(?path $namespace, path $localName): ~DOMNodeList
//@ function DOMElement::getElementsByTagNameNS(?path $namespace, path $localName): ~DOMNodeList
//@ function Dom\Document::getElementsByTagNameNS(?path $namespace, path $localName): Dom\HTMLCollection
//@ function Dom\Element::getElementsByTagNameNS(?path $namespace, path $localName): Dom\HTMLCollection
static zl_object *by_tag_name_ns(zl_context *cx, zl_object *self, zl_string *uri, zl_string *local) {
    return zl_dom_live_list(cx, self, ZL_LIST_BY_LOCAL_NAME, local, uri);
}

//@ function Dom\Document::getElementsByClassName(path $classNames): Dom\HTMLCollection
//@ function Dom\Element::getElementsByClassName(path $classNames): Dom\HTMLCollection
static zl_object *by_class_name(zl_context *cx, zl_object *self, zl_string *classes) {
    return zl_dom_live_list(cx, self, ZL_LIST_BY_CLASS, classes, NULL);
}
