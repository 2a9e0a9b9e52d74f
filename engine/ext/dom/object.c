// The DOM's classes, and the objects that stand for nodes. A node has one object at a time.
#include "ext/dom/dom.h"
#include "value/overdraft.h"

#include "vm/runtime.h"

xmlNodePtr zl_dom_node(zl_context *cx, zl_object *object) {
    const zl_xml_handle *handle = zl_dom_of(object)->base.handle;
    if (handle && handle->node) return handle->node;
    if (!cx->exception) zl_throw(cx, ZL_ERROR, "Couldn't fetch %s", object->class->name->bytes);
    return NULL;
}

bool zl_dom_throw(zl_context *cx, zl_dom_error error, const char *message) {
    zl_throw_class(cx, ZL_CLASS(cx, DOMException), error, "%s", message);
    return false;
}

bool zl_dom_check(zl_context *cx, const zl_xml_document *document, zl_dom_error error) {
    static const char *const messages[] = {
        [ZL_DOM_INDEX_SIZE] = "Index Size Error",
        [ZL_DOM_HIERARCHY] = "Hierarchy Request Error",
        [ZL_DOM_WRONG_DOCUMENT] = "Wrong Document Error",
        [ZL_DOM_INVALID_CHARACTER] = "Invalid Character Error",
        [ZL_DOM_READ_ONLY] = "No Modification Allowed Error",
        [ZL_DOM_NOT_FOUND] = "Not Found Error",
        [ZL_DOM_NOT_SUPPORTED] = "Not Supported Error",
        [ZL_DOM_ATTRIBUTE_IN_USE] = "Inuse Attribute Error",
        [ZL_DOM_INVALID_STATE] = "Invalid State Error",
        [ZL_DOM_SYNTAX] = "Syntax Error",
        [ZL_DOM_INVALID_MODIFICATION] = "Invalid Modification Error",
        [ZL_DOM_NAMESPACE] = "Namespace Error",
    };
    if (error == ZL_DOM_FINE) return true;
    if (!document || !(document->settings & ZL_DOM_ONLY_WARNS)) return zl_dom_throw(cx, error, messages[error]);
    zl_xml_issue(cx, 0, 0, NULL, messages[error]);
    zl_xml_leave(cx);
    return false;
}

#define EITHER(classic, modern) (is_modern ? ZL_CLASS(cx, Dom_##modern) : ZL_CLASS(cx, classic))

static const zl_class *class_for(zl_context *cx, const xmlNode *node, bool is_modern) {
    switch (node->type) {
    case XML_ELEMENT_NODE:
        return is_modern && zl_dom_is_html(node, NULL) ? ZL_CLASS(cx, Dom_HTMLElement) : EITHER(DOMElement, Element);
    case XML_TEXT_NODE: return EITHER(DOMText, Text);
    case XML_ATTRIBUTE_NODE: return EITHER(DOMAttr, Attr);
    case XML_COMMENT_NODE: return EITHER(DOMComment, Comment);
    case XML_CDATA_SECTION_NODE: return EITHER(DOMCdataSection, CDATASection);
    case XML_PI_NODE: return EITHER(DOMProcessingInstruction, ProcessingInstruction);
    case XML_DOCUMENT_NODE: return EITHER(DOMDocument, XMLDocument);
    case XML_HTML_DOCUMENT_NODE: return EITHER(DOMDocument, HTMLDocument);
    case XML_DOCUMENT_FRAG_NODE: return EITHER(DOMDocumentFragment, DocumentFragment);
    case XML_DTD_NODE: return EITHER(DOMDocumentType, DocumentType);
    case XML_ENTITY_REF_NODE: return EITHER(DOMEntityReference, EntityReference);
    case XML_ENTITY_DECL: return EITHER(DOMEntity, Entity);
    case XML_NOTATION_NODE: return EITHER(DOMNotation, Notation);
    default: return NULL;
    }
}

static void unbind(zl_context *cx, zl_object *object, zl_xml_handle *handle) {
    if (handle && handle->wrapper == object) handle->wrapper = NULL;
    zl_xml_release(cx, handle);
}

void zl_dom_bind(zl_context *cx, zl_object *object, zl_xml_document *document, xmlNodePtr node) {
    zl_xml_handle *old = zl_dom_of(object)->base.handle;
    zl_xml_handle *handle = zl_dom_of(object)->base.handle = zl_xml_acquire(cx, document, node);
    unbind(cx, object, old);
    handle->wrapper = object;
}

zl_object *zl_dom_wrap(zl_context *cx, zl_xml_document *document, xmlNodePtr node) {
    if (!node) return NULL;
    const zl_xml_handle *known = node->_private;
    if (known && known->wrapper) return zl_object_retain(known->wrapper);
    const zl_class *class = class_for(cx, node, document->is_modern);
    if (!class) {
        zl_throw(cx, ZL_ERROR, "Unsupported node type: %d", node->type);
        return NULL;
    }
    const zl_value *chosen = document->class_map ? zl_array_find(document->class_map, class->name) : NULL;
    zl_object *object = zl_object_new(cx, chosen ? chosen->pointer : class);
    if (object) zl_dom_bind(cx, object, document, node);
    return object;
}

zl_value zl_dom_value(zl_context *cx, zl_xml_document *document, xmlNodePtr node) {
    zl_object *object = zl_dom_wrap(cx, document, node);
    return object ? zl_object_value(object) : zl_null();
}

zl_object *zl_dom_wrap_namespace(zl_context *cx, zl_xml_document *document, xmlNodePtr element,
                                 const xmlNs *namespace) {
    zl_object *owner = zl_dom_wrap(cx, document, element);
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, DOMNameSpaceNode));
    zl_dom_of(object)->owner = owner;
    zl_dom_of(object)->base.handle = zl_xml_acquire(cx, document, element);
    zl_dom_of(object)->name = zl_xml_string(cx, namespace->prefix);
    zl_dom_of(object)->uri = zl_xml_string(cx, namespace->href) ?: zl_empty_string();
    return object;
}

static const zl_class *builtin_ancestor(const zl_class *class) {
    while (!zl_class_is_builtin(class)) {
        class = class->parent;
    }
    return class;
}

static const zl_property *served_property(const zl_object *object, zl_string *name) {
    return zl_table_find(&builtin_ancestor(object->class)->properties, name);
}

static bool handles_property(zl_context *cx, zl_object *object, zl_string *name) {
    return served_property(object, name);
}

static zl_value read_property(zl_context *cx, zl_object *object, zl_string *name, zl_access access) {
    return zl_dom_read(cx, object, name);
}

static void write_property(zl_context *cx, zl_object *object, zl_string *name, zl_value value) {
    const zl_property *property = served_property(object, name);
    if (!zl_dom_write(cx, object, name, zl_undefined())) {
        zl_throw(cx, ZL_ERROR, "Cannot modify readonly property %s::$%s", object->class->name->bytes, name->bytes);
        return;
    }
    value = zl_retain(value);
    if (zl_verify_property(cx, property, &value, zl_is_strict(cx->frame))) {
        ++*zl_overdraft_permits(cx); // Setting markup makes nodes that nothing owns for a while.
        zl_dom_write(cx, object, name, value);
        --*zl_overdraft_permits(cx);
    }
    zl_release(cx, value);
}

static bool has_property(zl_context *cx, zl_object *object, zl_string *name, zl_presence presence) {
    return presence == ZL_PRESENCE_EXISTS || zl_xml_take_presence(cx, zl_dom_read(cx, object, name), presence);
}

static void unset_property(zl_context *cx, zl_object *object, zl_string *name) {
    zl_throw(cx, ZL_ERROR, "Cannot unset %s::$%s", object->class->name->bytes, name->bytes);
}

static zl_array *list_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    if (purpose != ZL_PURPOSE_DEBUG) return NULL;
    zl_array *properties = zl_array_unshare(cx, zl_standard_properties(cx, object));
    const zl_class *class = builtin_ancestor(object->class);
    ZL_TABLE_EACH (&class->properties, entry) {
        if (cx->exception) break;
        zl_value value = zl_dom_peek(cx, object, entry->key);
        if (zl_is(value, ZL_OBJECT)) zl_replace(cx, &value, zl_string_value(ZL_STR("(object value omitted)")));
        if (zl_is_defined(value)) zl_array_set(cx, properties, entry->key, value);
    }
    return properties;
}

static void release(zl_context *cx, zl_object *object) {
    zl_dom_object old = *zl_dom_of(object);
    *zl_dom_of(object) = (zl_dom_object){0};
    unbind(cx, object, old.base.handle);
    zl_string_release(cx, old.name);
    zl_string_release(cx, old.uri);
    zl_array_release(cx, old.items);
    zl_object_release(cx, old.owner);
}

static void traverse(zl_visitor *visitor, zl_object *object) {
    if (zl_dom_of(object)->items) zl_visit(visitor, zl_array_value(zl_dom_of(object)->items));
    if (zl_dom_of(object)->owner) zl_visit(visitor, zl_object_value(zl_dom_of(object)->owner));
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    const zl_dom_object *data = zl_dom_of(original);
    xmlNodePtr node = data->base.handle ? data->base.handle->node : NULL;
    if (node && data->uri) {
        *zl_dom_of(copy) = (zl_dom_object){{zl_xml_acquire(cx, zl_dom_document(original), node)},
                                           .uri = zl_string_retain(data->uri),
                                           .name = data->name ? zl_string_retain(data->name) : NULL};
    } else if (node) {
        zl_xml_document *document = zl_dom_document(original);
        node = zl_dom_clone(cx, &document, node, true);
        if (node) zl_dom_bind(cx, copy, document, node);
    }
}

static zl_value read_item(zl_context *cx, zl_object *list, zl_value offset, zl_access access) {
    if (!zl_is_defined(offset)) {
        const char *name = builtin_ancestor(list->class)->name->bytes;
        zl_throw(cx, ZL_ERROR, strchr(name, '\\') ? "Cannot append to %s" : "Cannot access %s without offset", name);
        return zl_undefined();
    }
    return zl_dom_list_offset(cx, list, zl_deref(offset), access == ZL_ACCESS_QUIET);
}

static bool has_item(zl_context *cx, zl_object *list, zl_value offset, zl_presence presence) {
    return zl_xml_take_presence(cx, zl_dom_list_offset(cx, list, zl_deref(offset), true), presence);
}

#define SHARED_HANDLERS                                                                                                \
    .data_size = sizeof(zl_dom_object), .release = release, .traverse = traverse,                                      \
    .handles_property = handles_property, .read_property = read_property, .write_property = write_property,            \
    .has_property = has_property, .unset_property = unset_property, .properties = list_properties

static const zl_object_handlers node_handlers = {SHARED_HANDLERS, .clone = clone};
static const zl_object_handlers list_handlers = {SHARED_HANDLERS, .read_dimension = read_item,
                                                 .has_dimension = has_item};

//@ const int XML_ELEMENT_NODE = 1
//@ const int XML_ATTRIBUTE_NODE = 2
//@ const int XML_TEXT_NODE = 3
//@ const int XML_CDATA_SECTION_NODE = 4
//@ const int XML_ENTITY_REF_NODE = 5
//@ const int XML_ENTITY_NODE = 6
//@ const int XML_PI_NODE = 7
//@ const int XML_COMMENT_NODE = 8
//@ const int XML_DOCUMENT_NODE = 9
//@ const int XML_DOCUMENT_TYPE_NODE = 10
//@ const int XML_DOCUMENT_FRAG_NODE = 11
//@ const int XML_NOTATION_NODE = 12
//@ const int XML_HTML_DOCUMENT_NODE = 13
//@ const int XML_DTD_NODE = 14
//@ const int XML_ELEMENT_DECL_NODE = 15
//@ const int XML_ATTRIBUTE_DECL_NODE = 16
//@ const int XML_ENTITY_DECL_NODE = 17
//@ const int XML_NAMESPACE_DECL_NODE = 18
//@ const int XML_LOCAL_NAMESPACE = 18
//@ const int XML_ATTRIBUTE_CDATA = 1
//@ const int XML_ATTRIBUTE_ID = 2
//@ const int XML_ATTRIBUTE_IDREF = 3
//@ const int XML_ATTRIBUTE_IDREFS = 4
//@ const int XML_ATTRIBUTE_ENTITY = 6
//@ const int XML_ATTRIBUTE_NMTOKEN = 7
//@ const int XML_ATTRIBUTE_NMTOKENS = 8
//@ const int XML_ATTRIBUTE_ENUMERATION = 9
//@ const int XML_ATTRIBUTE_NOTATION = 10
//@ const int DOM_PHP_ERR = 0
//@ const int DOM_INDEX_SIZE_ERR = 1
//@ const int DOMSTRING_SIZE_ERR = 2
//@ const int DOM_HIERARCHY_REQUEST_ERR = 3
//@ const int DOM_WRONG_DOCUMENT_ERR = 4
//@ const int DOM_INVALID_CHARACTER_ERR = 5
//@ const int DOM_NO_DATA_ALLOWED_ERR = 6
//@ const int DOM_NO_MODIFICATION_ALLOWED_ERR = 7
//@ const int DOM_NOT_FOUND_ERR = 8
//@ const int DOM_NOT_SUPPORTED_ERR = 9
//@ const int DOM_INUSE_ATTRIBUTE_ERR = 10
//@ const int DOM_INVALID_STATE_ERR = 11
//@ const int DOM_SYNTAX_ERR = 12
//@ const int DOM_INVALID_MODIFICATION_ERR = 13
//@ const int DOM_NAMESPACE_ERR = 14
//@ const int DOM_INVALID_ACCESS_ERR = 15
//@ const int DOM_VALIDATION_ERR = 16
//@ const int Dom\INDEX_SIZE_ERR = 1
//@ const int Dom\STRING_SIZE_ERR = 2
//@ const int Dom\HIERARCHY_REQUEST_ERR = 3
//@ const int Dom\WRONG_DOCUMENT_ERR = 4
//@ const int Dom\INVALID_CHARACTER_ERR = 5
//@ const int Dom\NO_DATA_ALLOWED_ERR = 6
//@ const int Dom\NO_MODIFICATION_ALLOWED_ERR = 7
//@ const int Dom\NOT_FOUND_ERR = 8
//@ const int Dom\NOT_SUPPORTED_ERR = 9
//@ const int Dom\INUSE_ATTRIBUTE_ERR = 10
//@ const int Dom\INVALID_STATE_ERR = 11
//@ const int Dom\SYNTAX_ERR = 12
//@ const int Dom\INVALID_MODIFICATION_ERR = 13
//@ const int Dom\NAMESPACE_ERR = 14
//@ const int Dom\VALIDATION_ERR = 16
//@ const int Dom\HTML_NO_DEFAULT_NS = 2147483648

//@ enum Dom\AdjacentPosition: string
//@ case Dom\AdjacentPosition::BeforeBegin = 'beforebegin'
//@ case Dom\AdjacentPosition::AfterBegin = 'afterbegin'
//@ case Dom\AdjacentPosition::BeforeEnd = 'beforeend'
//@ case Dom\AdjacentPosition::AfterEnd = 'afterend'

//@ final class DOMException extends Exception
//@ public DOMException::$code = 0

//@ interface DOMParentNode
//@ function DOMParentNode::append(...$nodes): void
//@ function DOMParentNode::prepend(...$nodes): void
//@ function DOMParentNode::replaceChildren(...$nodes): void

//@ interface Dom\ParentNode
//@ function Dom\ParentNode::append(Dom\Node|string ...$nodes): void
//@ function Dom\ParentNode::prepend(Dom\Node|string ...$nodes): void
//@ function Dom\ParentNode::replaceChildren(Dom\Node|string ...$nodes): void
//@ function Dom\ParentNode::querySelector(string $selectors): ?Dom\Element
//@ function Dom\ParentNode::querySelectorAll(string $selectors): Dom\NodeList

//@ interface DOMChildNode
//@ function DOMChildNode::remove(): void
//@ function DOMChildNode::before(...$nodes): void
//@ function DOMChildNode::after(...$nodes): void
//@ function DOMChildNode::replaceWith(...$nodes): void

//@ interface Dom\ChildNode
//@ function Dom\ChildNode::remove(): void
//@ function Dom\ChildNode::before(Dom\Node|string ...$nodes): void
//@ function Dom\ChildNode::after(Dom\Node|string ...$nodes): void
//@ function Dom\ChildNode::replaceWith(Dom\Node|string ...$nodes): void

//@ class DOMImplementation

//@ #[NotCloneable] #[NotSerializable] #[StrictProperties] class Dom\Implementation

//@ class DOMNode handlers(node_handlers)
//@ const int DOMNode::DOCUMENT_POSITION_DISCONNECTED = 1
//@ const int DOMNode::DOCUMENT_POSITION_PRECEDING = 2
//@ const int DOMNode::DOCUMENT_POSITION_FOLLOWING = 4
//@ const int DOMNode::DOCUMENT_POSITION_CONTAINS = 8
//@ const int DOMNode::DOCUMENT_POSITION_CONTAINED_BY = 16
//@ const int DOMNode::DOCUMENT_POSITION_IMPLEMENTATION_SPECIFIC = 32
//@ #[Virtual] public string DOMNode::$nodeName
//@ #[Virtual] public ?string DOMNode::$nodeValue
//@ #[Virtual] public int DOMNode::$nodeType
//@ #[Virtual] public ?DOMNode DOMNode::$parentNode
//@ #[Virtual] public ?DOMElement DOMNode::$parentElement
//@ #[Virtual] public DOMNodeList DOMNode::$childNodes
//@ #[Virtual] public ?DOMNode DOMNode::$firstChild
//@ #[Virtual] public ?DOMNode DOMNode::$lastChild
//@ #[Virtual] public ?DOMNode DOMNode::$previousSibling
//@ #[Virtual] public ?DOMNode DOMNode::$nextSibling
//@ #[Virtual] public ?DOMNamedNodeMap DOMNode::$attributes
//@ #[Virtual] public bool DOMNode::$isConnected
//@ #[Virtual] public ?DOMDocument DOMNode::$ownerDocument
//@ #[Virtual] public ?string DOMNode::$namespaceURI
//@ #[Virtual] public string DOMNode::$prefix
//@ #[Virtual] public ?string DOMNode::$localName
//@ #[Virtual] public ?string DOMNode::$baseURI
//@ #[Virtual] public string DOMNode::$textContent

//@ class Dom\Node handlers(node_handlers)
//@ const int Dom\Node::DOCUMENT_POSITION_DISCONNECTED = 1
//@ const int Dom\Node::DOCUMENT_POSITION_PRECEDING = 2
//@ const int Dom\Node::DOCUMENT_POSITION_FOLLOWING = 4
//@ const int Dom\Node::DOCUMENT_POSITION_CONTAINS = 8
//@ const int Dom\Node::DOCUMENT_POSITION_CONTAINED_BY = 16
//@ const int Dom\Node::DOCUMENT_POSITION_IMPLEMENTATION_SPECIFIC = 32
//@ #[Virtual] public int Dom\Node::$nodeType
//@ #[Virtual] public string Dom\Node::$nodeName
//@ #[Virtual] public string Dom\Node::$baseURI
//@ #[Virtual] public bool Dom\Node::$isConnected
//@ #[Virtual] public ?Dom\Document Dom\Node::$ownerDocument
//@ #[Virtual] public ?Dom\Node Dom\Node::$parentNode
//@ #[Virtual] public ?Dom\Element Dom\Node::$parentElement
//@ #[Virtual] public Dom\NodeList Dom\Node::$childNodes
//@ #[Virtual] public ?Dom\Node Dom\Node::$firstChild
//@ #[Virtual] public ?Dom\Node Dom\Node::$lastChild
//@ #[Virtual] public ?Dom\Node Dom\Node::$previousSibling
//@ #[Virtual] public ?Dom\Node Dom\Node::$nextSibling
//@ #[Virtual] public ?string Dom\Node::$nodeValue
//@ #[Virtual] public ?string Dom\Node::$textContent

//@ class DOMNameSpaceNode handlers(node_handlers)
//@ #[Virtual] public string DOMNameSpaceNode::$nodeName
//@ #[Virtual] public ?string DOMNameSpaceNode::$nodeValue
//@ #[Virtual] public int DOMNameSpaceNode::$nodeType
//@ #[Virtual] public string DOMNameSpaceNode::$prefix
//@ #[Virtual] public ?string DOMNameSpaceNode::$localName
//@ #[Virtual] public ?string DOMNameSpaceNode::$namespaceURI
//@ #[Virtual] public bool DOMNameSpaceNode::$isConnected
//@ #[Virtual] public ?DOMDocument DOMNameSpaceNode::$ownerDocument
//@ #[Virtual] public ?DOMNode DOMNameSpaceNode::$parentNode
//@ #[Virtual] public ?DOMElement DOMNameSpaceNode::$parentElement

//@ #[NotCloneable] #[NotSerializable] #[StrictProperties] final readonly class Dom\NamespaceInfo
//@ public protected(set) readonly ?string Dom\NamespaceInfo::$prefix
//@ public protected(set) readonly ?string Dom\NamespaceInfo::$namespaceURI
//@ public protected(set) readonly Dom\Element Dom\NamespaceInfo::$element

//@ class DOMDocumentFragment extends DOMNode implements DOMParentNode
//@ #[Virtual] public ?DOMElement DOMDocumentFragment::$firstElementChild
//@ #[Virtual] public ?DOMElement DOMDocumentFragment::$lastElementChild
//@ #[Virtual] public int DOMDocumentFragment::$childElementCount

//@ class Dom\DocumentFragment extends Dom\Node implements Dom\ParentNode
//@ #[Virtual] public Dom\HTMLCollection Dom\DocumentFragment::$children
//@ #[Virtual] public ?Dom\Element Dom\DocumentFragment::$firstElementChild
//@ #[Virtual] public ?Dom\Element Dom\DocumentFragment::$lastElementChild
//@ #[Virtual] public int Dom\DocumentFragment::$childElementCount

//@ abstract class Dom\Document extends Dom\Node implements Dom\ParentNode
//@ #[Virtual] public Dom\HTMLCollection Dom\Document::$children
//@ #[Virtual] public ?Dom\Element Dom\Document::$firstElementChild
//@ #[Virtual] public ?Dom\Element Dom\Document::$lastElementChild
//@ #[Virtual] public int Dom\Document::$childElementCount
//@ #[Virtual] public Dom\Implementation Dom\Document::$implementation
//@ #[Virtual] public string Dom\Document::$URL
//@ #[Virtual] public string Dom\Document::$documentURI
//@ #[Virtual] public string Dom\Document::$characterSet
//@ #[Virtual] public string Dom\Document::$charset
//@ #[Virtual] public string Dom\Document::$inputEncoding
//@ #[Virtual] public ?Dom\DocumentType Dom\Document::$doctype
//@ #[Virtual] public ?Dom\Element Dom\Document::$documentElement
//@ #[Virtual] public ?Dom\HTMLElement Dom\Document::$body
//@ #[Virtual] public ?Dom\HTMLElement Dom\Document::$head
//@ #[Virtual] public string Dom\Document::$title

//@ class DOMDocument extends DOMNode implements DOMParentNode
//@ #[Virtual] public ?DOMDocumentType DOMDocument::$doctype
//@ #[Virtual] public DOMImplementation DOMDocument::$implementation
//@ #[Virtual] public ?DOMElement DOMDocument::$documentElement
//@ #[Virtual] public ?string DOMDocument::$actualEncoding
//@ #[Virtual] public ?string DOMDocument::$encoding
//@ #[Virtual] public ?string DOMDocument::$xmlEncoding
//@ #[Virtual] public bool DOMDocument::$standalone
//@ #[Virtual] public bool DOMDocument::$xmlStandalone
//@ #[Virtual] public ?string DOMDocument::$version
//@ #[Virtual] public ?string DOMDocument::$xmlVersion
//@ #[Virtual] public bool DOMDocument::$strictErrorChecking
//@ #[Virtual] public ?string DOMDocument::$documentURI
//@ #[Virtual] public mixed DOMDocument::$config
//@ #[Virtual] public bool DOMDocument::$formatOutput
//@ #[Virtual] public bool DOMDocument::$validateOnParse
//@ #[Virtual] public bool DOMDocument::$resolveExternals
//@ #[Virtual] public bool DOMDocument::$preserveWhiteSpace
//@ #[Virtual] public bool DOMDocument::$recover
//@ #[Virtual] public bool DOMDocument::$substituteEntities
//@ #[Virtual] public ?DOMElement DOMDocument::$firstElementChild
//@ #[Virtual] public ?DOMElement DOMDocument::$lastElementChild
//@ #[Virtual] public int DOMDocument::$childElementCount

//@ final class Dom\HTMLDocument extends Dom\Document

//@ final class Dom\XMLDocument extends Dom\Document
//@ #[Virtual] public string Dom\XMLDocument::$xmlEncoding
//@ #[Virtual] public bool Dom\XMLDocument::$xmlStandalone
//@ #[Virtual] public string Dom\XMLDocument::$xmlVersion
//@ #[Virtual] public bool Dom\XMLDocument::$formatOutput

//@ #[NotCloneable] class DOMNodeList implements IteratorAggregate, Countable handlers(list_handlers)
//@ #[Virtual] public int DOMNodeList::$length

//@ #[NotCloneable] class Dom\NodeList implements IteratorAggregate, Countable handlers(list_handlers)
//@ #[Virtual] public int Dom\NodeList::$length

//@ #[NotCloneable] class DOMNamedNodeMap implements IteratorAggregate, Countable handlers(list_handlers)
//@ #[Virtual] public int DOMNamedNodeMap::$length

//@ #[NotCloneable] class Dom\NamedNodeMap implements IteratorAggregate, Countable handlers(list_handlers)
//@ #[Virtual] public int Dom\NamedNodeMap::$length

//@ #[NotCloneable] class Dom\DtdNamedNodeMap implements IteratorAggregate, Countable handlers(list_handlers)
//@ #[Virtual] public int Dom\DtdNamedNodeMap::$length

//@ #[NotCloneable] class Dom\HTMLCollection implements IteratorAggregate, Countable handlers(list_handlers)
//@ #[Virtual] public int Dom\HTMLCollection::$length

//@ class DOMCharacterData extends DOMNode implements DOMChildNode
//@ #[Virtual] public string DOMCharacterData::$data
//@ #[Virtual] public int DOMCharacterData::$length
//@ #[Virtual] public ?DOMElement DOMCharacterData::$previousElementSibling
//@ #[Virtual] public ?DOMElement DOMCharacterData::$nextElementSibling

//@ class Dom\CharacterData extends Dom\Node implements Dom\ChildNode
//@ #[Virtual] public ?Dom\Element Dom\CharacterData::$previousElementSibling
//@ #[Virtual] public ?Dom\Element Dom\CharacterData::$nextElementSibling
//@ #[Virtual] public string Dom\CharacterData::$data
//@ #[Virtual] public int Dom\CharacterData::$length

//@ class DOMAttr extends DOMNode
//@ #[Virtual] public string DOMAttr::$name
//@ #[Virtual] public bool DOMAttr::$specified
//@ #[Virtual] public string DOMAttr::$value
//@ #[Virtual] public ?DOMElement DOMAttr::$ownerElement
//@ #[Virtual] public mixed DOMAttr::$schemaTypeInfo

//@ class Dom\Attr extends Dom\Node
//@ #[Virtual] public ?string Dom\Attr::$namespaceURI
//@ #[Virtual] public ?string Dom\Attr::$prefix
//@ #[Virtual] public string Dom\Attr::$localName
//@ #[Virtual] public string Dom\Attr::$name
//@ #[Virtual] public string Dom\Attr::$value
//@ #[Virtual] public ?Dom\Element Dom\Attr::$ownerElement
//@ #[Virtual] public bool Dom\Attr::$specified

//@ class DOMElement extends DOMNode implements DOMParentNode, DOMChildNode
//@ #[Virtual] public string DOMElement::$tagName
//@ #[Virtual] public string DOMElement::$className
//@ #[Virtual] public string DOMElement::$id
//@ #[Virtual] public mixed DOMElement::$schemaTypeInfo
//@ #[Virtual] public ?DOMElement DOMElement::$firstElementChild
//@ #[Virtual] public ?DOMElement DOMElement::$lastElementChild
//@ #[Virtual] public int DOMElement::$childElementCount
//@ #[Virtual] public ?DOMElement DOMElement::$previousElementSibling
//@ #[Virtual] public ?DOMElement DOMElement::$nextElementSibling

//@ class Dom\Element extends Dom\Node implements Dom\ParentNode, Dom\ChildNode
//@ #[Virtual] public ?string Dom\Element::$namespaceURI
//@ #[Virtual] public ?string Dom\Element::$prefix
//@ #[Virtual] public string Dom\Element::$localName
//@ #[Virtual] public string Dom\Element::$tagName
//@ #[Virtual] public Dom\HTMLCollection Dom\Element::$children
//@ #[Virtual] public ?Dom\Element Dom\Element::$firstElementChild
//@ #[Virtual] public ?Dom\Element Dom\Element::$lastElementChild
//@ #[Virtual] public int Dom\Element::$childElementCount
//@ #[Virtual] public ?Dom\Element Dom\Element::$previousElementSibling
//@ #[Virtual] public ?Dom\Element Dom\Element::$nextElementSibling
//@ #[Virtual] public string Dom\Element::$id
//@ #[Virtual] public string Dom\Element::$className
//@ #[Virtual] public Dom\TokenList Dom\Element::$classList
//@ #[Virtual] public Dom\NamedNodeMap Dom\Element::$attributes
//@ #[Virtual] public string Dom\Element::$innerHTML
//@ #[Virtual] public string Dom\Element::$outerHTML
//@ #[Virtual] public string Dom\Element::$substitutedNodeValue

//@ class Dom\HTMLElement extends Dom\Element

//@ class DOMText extends DOMCharacterData
//@ #[Virtual] public string DOMText::$wholeText

//@ class Dom\Text extends Dom\CharacterData
//@ #[Virtual] public string Dom\Text::$wholeText

//@ class DOMComment extends DOMCharacterData

//@ class Dom\Comment extends Dom\CharacterData

//@ class DOMCdataSection extends DOMText

//@ class Dom\CDATASection extends Dom\Text

//@ class DOMDocumentType extends DOMNode
//@ #[Virtual] public string DOMDocumentType::$name
//@ #[Virtual] public DOMNamedNodeMap DOMDocumentType::$entities
//@ #[Virtual] public DOMNamedNodeMap DOMDocumentType::$notations
//@ #[Virtual] public string DOMDocumentType::$publicId
//@ #[Virtual] public string DOMDocumentType::$systemId
//@ #[Virtual] public ?string DOMDocumentType::$internalSubset

//@ class Dom\DocumentType extends Dom\Node implements Dom\ChildNode
//@ #[Virtual] public string Dom\DocumentType::$name
//@ #[Virtual] public Dom\DtdNamedNodeMap Dom\DocumentType::$entities
//@ #[Virtual] public Dom\DtdNamedNodeMap Dom\DocumentType::$notations
//@ #[Virtual] public string Dom\DocumentType::$publicId
//@ #[Virtual] public string Dom\DocumentType::$systemId
//@ #[Virtual] public ?string Dom\DocumentType::$internalSubset

//@ class DOMNotation extends DOMNode
//@ #[Virtual] public string DOMNotation::$publicId
//@ #[Virtual] public string DOMNotation::$systemId

//@ class Dom\Notation extends Dom\Node
//@ #[Virtual] public string Dom\Notation::$publicId
//@ #[Virtual] public string Dom\Notation::$systemId

//@ class DOMEntity extends DOMNode
//@ #[Virtual] public ?string DOMEntity::$publicId
//@ #[Virtual] public ?string DOMEntity::$systemId
//@ #[Virtual] public ?string DOMEntity::$notationName
//@ #[Virtual] public ?string DOMEntity::$actualEncoding
//@ #[Virtual] public ?string DOMEntity::$encoding
//@ #[Virtual] public ?string DOMEntity::$version

//@ class Dom\Entity extends Dom\Node
//@ #[Virtual] public ?string Dom\Entity::$publicId
//@ #[Virtual] public ?string Dom\Entity::$systemId
//@ #[Virtual] public ?string Dom\Entity::$notationName

//@ class DOMEntityReference extends DOMNode

//@ class Dom\EntityReference extends Dom\Node

//@ class DOMProcessingInstruction extends DOMNode
//@ #[Virtual] public string DOMProcessingInstruction::$target
//@ #[Virtual] public string DOMProcessingInstruction::$data

//@ class Dom\ProcessingInstruction extends Dom\CharacterData
//@ #[Virtual] public string Dom\ProcessingInstruction::$target

//@ #[NotSerializable] #[StrictProperties] #[NotCloneable] final class Dom\TokenList implements IteratorAggregate,
//@   Countable handlers(list_handlers)
//@ #[Virtual] public int Dom\TokenList::$length
//@ #[Virtual] public string Dom\TokenList::$value
