// Making nodes: constructors, a document's factories, importing and adopting, and the implementations.
#include "ext/dom/dom.h"

#include <libxml/HTMLtree.h>

static bool is_name(zl_context *cx, const zl_xml_document *document, const zl_string *name) {
    return zl_dom_check(cx, document, xmlValidateName(zl_xml_chars(name), 0) ? ZL_DOM_INVALID_CHARACTER : ZL_DOM_FINE);
}

static void bind_alone(zl_context *cx, zl_object *self, void *node) {
    zl_dom_bind(cx, self, zl_xml_document_new(cx, NULL), node);
    zl_xml_leave(cx);
}

//@ function DOMAttr::__construct(string $name, string $value = "")
static void attribute_construct(zl_context *cx, zl_object *self, zl_string *name, zl_string *value) {
    if (is_name(cx, NULL, name))
        bind_alone(cx, self,
                   xmlNewProp(NULL, zl_xml_chars(name), cx->frame->argument_count > 1 ? zl_xml_chars(value) : NULL));
}

//@ function DOMElement::__construct(string $qualifiedName, ?string $value = null, string $namespace = "")
static void element_construct(zl_context *cx, zl_object *self, zl_string *qualified, zl_string *value, zl_string *uri) {
    zl_dom_name name = {0};
    zl_xml_enter(cx);
    if (is_name(cx, NULL, qualified) &&
        zl_dom_check(cx, NULL, zl_dom_split_name(cx, qualified, zl_xml_nonempty(uri), false, &name))) {
        xmlNodePtr element = xmlNewNode(NULL, zl_xml_chars(name.local));
        if (uri->length) element->ns = xmlNewNs(element, zl_xml_chars(uri), zl_xml_chars(name.prefix));
        if (zl_xml_nonempty(value)) xmlNodeSetContent(element, zl_xml_chars(value));
        bind_alone(cx, self, element);
    }
    zl_dom_name_release(cx, &name);
}

//@ function DOMText::__construct(string $data = "")
static void text_construct(zl_context *cx, zl_object *self, zl_string *data) {
    bind_alone(cx, self, xmlNewText(zl_xml_chars(data)));
}

//@ function DOMComment::__construct(string $data = "")
static void comment_construct(zl_context *cx, zl_object *self, zl_string *data) {
    bind_alone(cx, self, xmlNewComment(zl_xml_chars(data)));
}

//@ function DOMCdataSection::__construct(string $data)
static void cdata_construct(zl_context *cx, zl_object *self, zl_string *data) {
    bind_alone(cx, self, xmlNewCDataBlock(NULL, zl_xml_chars(data), (int)strnlen(data->bytes, INT_MAX)));
}

//@ function DOMEntityReference::__construct(string $name)
static void reference_construct(zl_context *cx, zl_object *self, zl_string *name) {
    if (is_name(cx, NULL, name)) bind_alone(cx, self, xmlNewCharRef(NULL, zl_xml_chars(name)));
}

//@ function DOMProcessingInstruction::__construct(string $name, string $value = "")
static void instruction_construct(zl_context *cx, zl_object *self, zl_string *name, zl_string *value) {
    if (is_name(cx, NULL, name))
        bind_alone(cx, self, xmlNewPI(zl_xml_chars(name), cx->frame->argument_count > 1 ? zl_xml_chars(value) : NULL));
}

//@ function DOMDocumentFragment::__construct()
static void fragment_construct(zl_context *cx, zl_object *self) {
    bind_alone(cx, self, xmlNewDocFragment(NULL));
}

//@ function DOMDocument::__construct(string $version = "1.0", string $encoding = "")
static void document_construct(zl_context *cx, zl_object *self, zl_string *version, zl_string *encoding) {
    xmlDocPtr tree = xmlNewDoc(zl_xml_chars(version));
    tree->encoding = xmlStrdup(zl_xml_nonempty(encoding));
    zl_dom_bind(cx, self, zl_xml_document_new(cx, tree), (xmlNodePtr)tree);
}

static xmlDocPtr tree_of(zl_context *cx, zl_object *self) {
    return (xmlDocPtr)zl_dom_node(cx, self);
}

// NULL unless the name is valid.
static xmlDocPtr tree_for_name(zl_context *cx, zl_object *self, const zl_string *name) {
    return tree_of(cx, self) && is_name(cx, zl_dom_document(self), name) ? tree_of(cx, self) : NULL;
}

static zl_object *made(zl_context *cx, zl_object *self, void *node) {
    zl_object *object = zl_dom_wrap(cx, zl_dom_document(self), node);
    zl_xml_leave(cx);
    return object;
}

static bool lowers_names(zl_object *self) {
    return zl_dom_is_modern(self) && zl_dom_document(self)->tree->type == XML_HTML_DOCUMENT_NODE;
}

//@ function Dom\Document::createAttribute(string $localName): Dom\Attr
static zl_object *create_attribute(zl_context *cx, zl_object *self, zl_string *name) {
    xmlDocPtr tree = tree_for_name(cx, self, name);
    if (!tree) return NULL;
    name = lowers_names(self) ? zl_string_lower(cx, name) : zl_string_retain(name);
    xmlAttrPtr attribute = xmlNewDocProp(tree, zl_xml_chars(name), NULL);
    zl_string_release(cx, name);
    return made(cx, self, attribute);
}

//@ function Dom\Document::createAttributeNS(?string $namespace, string $qualifiedName): Dom\Attr
static zl_object *create_attribute_ns(zl_context *cx, zl_object *self, zl_string *namespace, zl_string *qualified) {
    xmlDocPtr tree = tree_of(cx, self);
    if (!tree) return NULL;
    zl_xml_document *document = zl_dom_document(self);
    xmlNodePtr root = xmlDocGetRootElement(tree);
    if (!root && !document->is_modern) {
        zl_warn(cx, "Document Missing Root Element");
        return NULL;
    }
    const xmlChar *uri = zl_xml_nonempty(namespace);
    zl_dom_name name;
    xmlAttrPtr attribute = NULL;
    zl_dom_error error = zl_dom_split_name(cx, qualified, uri, true, &name);
    if (zl_dom_check(cx, document, qualified->length || document->is_modern ? error : ZL_DOM_NAMESPACE)) {
        attribute = xmlNewDocProp(tree, zl_xml_chars(name.local), NULL);
        bool is_declared = uri && !document->is_modern && !zl_xml_is(uri, ZL_XMLNS_NAMESPACE);
        attribute->ns = is_declared ? zl_dom_attribute_namespace(root, uri, zl_xml_chars(name.prefix))
                                    : zl_xml_namespace(document, zl_xml_chars(name.prefix), uri);
    }
    zl_dom_name_release(cx, &name);
    return attribute ? made(cx, self, attribute) : NULL;
}

//@ function Dom\Document::createCDATASection(string $data): Dom\CDATASection
static zl_object *create_cdata(zl_context *cx, zl_object *self, zl_string *data) {
    xmlDocPtr tree = tree_of(cx, self);
    if (tree && lowers_names(self))
        zl_dom_throw(cx, ZL_DOM_NOT_SUPPORTED, "This operation is not supported for HTML documents");
    if (!cx->exception && zl_dom_is_modern(self) && strstr(data->bytes, "]]>")) {
        zl_dom_throw(cx, ZL_DOM_INVALID_CHARACTER, "Invalid character sequence \"]]>\" in CDATA section");
    }
    return cx->exception
               ? NULL
               : made(cx, self, xmlNewCDataBlock(tree, zl_xml_chars(data), (int)strnlen(data->bytes, INT_MAX)));
}

//@ function DOMDocument::createComment(string $data): ~DOMComment
//@ function Dom\Document::createComment(string $data): Dom\Comment
static zl_object *create_comment(zl_context *cx, zl_object *self, zl_string *data) {
    return tree_of(cx, self) ? made(cx, self, xmlNewDocComment(tree_of(cx, self), zl_xml_chars(data))) : NULL;
}

//@ function DOMDocument::createTextNode(string $data): ~DOMText
//@ function Dom\Document::createTextNode(string $data): Dom\Text
static zl_object *create_text(zl_context *cx, zl_object *self, zl_string *data) {
    return tree_of(cx, self) ? made(cx, self, xmlNewDocText(tree_of(cx, self), zl_xml_chars(data))) : NULL;
}

//@ function DOMDocument::createDocumentFragment(): ~DOMDocumentFragment
//@ function Dom\Document::createDocumentFragment(): Dom\DocumentFragment
static zl_object *create_fragment(zl_context *cx, zl_object *self) {
    return tree_of(cx, self) ? made(cx, self, xmlNewDocFragment(tree_of(cx, self))) : NULL;
}

//@ function Dom\XMLDocument::createEntityReference(string $name): Dom\EntityReference
static zl_object *create_reference(zl_context *cx, zl_object *self, zl_string *name) {
    xmlDocPtr tree = tree_for_name(cx, self, name);
    if (!tree) return NULL;
    // The predefined entities are the library's, shared by every thread, so nothing may point at them.
    return made(cx, self,
                (xmlGetPredefinedEntity(zl_xml_chars(name)) ? xmlNewCharRef(tree, zl_xml_chars(name))
                                                            : xmlNewReference(tree, zl_xml_chars(name))));
}

//@ function Dom\Document::createProcessingInstruction(string $target, string $data): Dom\ProcessingInstruction
static zl_object *create_instruction(zl_context *cx, zl_object *self, zl_string *target, zl_string *data) {
    xmlDocPtr tree = tree_for_name(cx, self, target);
    if (tree && zl_dom_is_modern(self) && strstr(data->bytes, "?>")) {
        zl_dom_throw(cx, ZL_DOM_INVALID_CHARACTER, "Invalid character sequence \"?>\" in processing instruction");
    }
    return tree && !cx->exception ? made(cx, self,
                                         xmlNewDocPI(tree, zl_xml_chars(target),
                                                     cx->frame->argument_count > 1 ? zl_xml_chars(data) : NULL))
                                  : NULL;
}

//@ function Dom\Document::createElement(string $localName): Dom\Element
static zl_object *create_element(zl_context *cx, zl_object *self, zl_string *name) {
    xmlDocPtr tree = tree_for_name(cx, self, name);
    if (!tree) return NULL;
    name = lowers_names(self) ? zl_string_lower(cx, name) : zl_string_retain(name);
    xmlNsPtr namespace =
        zl_xml_namespace(zl_dom_document(self), NULL, lowers_names(self) ? BAD_CAST ZL_HTML_NAMESPACE : NULL);
    xmlNodePtr element = xmlNewDocNode(tree, namespace, zl_xml_chars(name), NULL);
    zl_string_release(cx, name);
    return made(cx, self, element);
}

//@ function DOMDocument::createElement(string $localName, string $value = "")
static zl_value classic_create_element(zl_context *cx, zl_object *self, zl_string *name, zl_string *value) {
    xmlDocPtr tree = tree_for_name(cx, self, name);
    return zl_dom_or_false(tree ? made(cx, self, xmlNewDocNode(tree, NULL, zl_xml_chars(name), zl_xml_nonempty(value)))
                                : NULL);
}

static xmlNodePtr new_element_ns(zl_context *cx, zl_xml_document *document, const zl_string *namespace,
                                 const zl_string *qualified, const zl_string *value) {
    const xmlChar *uri = zl_xml_nonempty(namespace);
    zl_dom_name name;
    xmlNodePtr element = NULL;
    if (zl_dom_check(cx, document, zl_dom_split_name(cx, qualified, uri, document->is_modern, &name))) {
        const xmlChar *prefix = zl_xml_chars(name.prefix);
        element = xmlNewDocNode(document->tree, NULL, zl_xml_chars(name.local), zl_xml_nonempty(value));
        if (document->is_modern) element->ns = zl_xml_namespace(document, prefix, uri);
        if (!document->is_modern && namespace)
            element->ns = xmlSearchNsByHref(document->tree, element, zl_xml_chars(namespace))
                              ?: xmlNewNs(element, zl_xml_chars(namespace), prefix);
    }
    zl_dom_name_release(cx, &name);
    return element;
}

//@ function DOMDocument::createElementNS(?string $namespace, string $qualifiedName, string $value = "")
static zl_value classic_create_element_ns(zl_context *cx, zl_object *self, zl_string *uri, zl_string *qualified,
                                          zl_string *value) {
    return zl_dom_or_false(
        tree_of(cx, self) ? made(cx, self, new_element_ns(cx, zl_dom_document(self), uri, qualified, value)) : NULL);
}

//@ function Dom\Document::createElementNS(?string $namespace, string $qualifiedName): Dom\Element
static zl_object *create_element_ns(zl_context *cx, zl_object *self, zl_string *uri, zl_string *qualified) {
    return tree_of(cx, self) ? made(cx, self, new_element_ns(cx, zl_dom_document(self), uri, qualified, NULL)) : NULL;
}

//@ function DOMDocument::createAttribute(string $localName)
static zl_value classic_create_attribute(zl_context *cx, zl_object *self, zl_string *name) {
    return zl_dom_or_false(create_attribute(cx, self, name));
}

//@ function DOMDocument::createAttributeNS(?string $namespace, string $qualifiedName)
static zl_value classic_create_attribute_ns(zl_context *cx, zl_object *self, zl_string *uri, zl_string *qualified) {
    return zl_dom_or_false(create_attribute_ns(cx, self, uri, qualified));
}

//@ function DOMDocument::createCDATASection(string $data)
static zl_value classic_create_cdata(zl_context *cx, zl_object *self, zl_string *data) {
    return zl_dom_or_false(create_cdata(cx, self, data));
}

//@ function DOMDocument::createEntityReference(string $name)
static zl_value classic_create_reference(zl_context *cx, zl_object *self, zl_string *name) {
    return zl_dom_or_false(create_reference(cx, self, name));
}

//@ function DOMDocument::createProcessingInstruction(string $target, string $data = "")
static zl_value classic_create_instruction(zl_context *cx, zl_object *self, zl_string *target, zl_string *data) {
    return zl_dom_or_false(create_instruction(cx, self, target, data));
}

//@ function Dom\Document::importNode(?Dom\Node $node, bool $deep = false): Dom\Node
//@ function Dom\Document::importLegacyNode(DOMNode $node, bool $deep = false): Dom\Node
static zl_object *import_node(zl_context *cx, zl_object *self, zl_object *source, bool deep) {
    if (!source) zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type Dom\\Node, null given");
    xmlDocPtr tree = source ? tree_of(cx, self) : NULL;
    xmlNodePtr node = tree ? zl_dom_node(cx, source) : NULL;
    if (!node) return NULL;
    zl_xml_document *document = zl_dom_document(self);
    if (node->doc == tree && !zl_dom_is_document(node)) return zl_object_retain(source);
    xmlNodePtr copy = zl_dom_is_document(node) ? NULL : zl_dom_copy(cx, document, node, deep);
    if (!copy && document->is_modern) zl_dom_check(cx, NULL, ZL_DOM_NOT_SUPPORTED);
    if (!copy && !document->is_modern) zl_warn(cx, "Cannot import: Node Type Not Supported");
    xmlNodePtr root = xmlDocGetRootElement(tree);
    if (copy && copy->type == XML_ATTRIBUTE_NODE && copy->ns && root && !document->is_modern) {
        copy->ns = zl_dom_attribute_namespace(root, copy->ns->href, copy->ns->prefix);
    }
    return zl_dom_wrap(cx, document, copy);
}

//@ function DOMDocument::importNode(DOMNode $node, bool $deep = false)
static zl_value classic_import_node(zl_context *cx, zl_object *self, zl_object *source, bool deep) {
    return zl_dom_or_false(import_node(cx, self, source, deep));
}

//@ function DOMDocument::adoptNode(DOMNode $node): ~DOMNode|false
//@ function Dom\Document::adoptNode(Dom\Node $node): Dom\Node
static zl_object *adopt_node(zl_context *cx, zl_object *self, zl_object *source) {
    xmlNodePtr node = tree_of(cx, self) ? zl_dom_node(cx, source) : NULL;
    if (!node) return NULL;
    const xmlNode *root = zl_dom_root(node);
    bool is_fixed = zl_dom_is_document(node) || node->type == XML_NOTATION_NODE || root->type == XML_DTD_NODE ||
                    (node->doc && zl_dom_contains((xmlNodePtr)node->doc->intSubset, node));
    if (!zl_dom_check(cx, zl_dom_document(self), is_fixed ? ZL_DOM_NOT_SUPPORTED : ZL_DOM_FINE)) return NULL;
    zl_dom_unlink(zl_dom_document(source), node);
    zl_xml_adopt(cx, zl_dom_document(source), zl_dom_document(self), node);
    zl_dom_reconcile(zl_dom_document(self), node);
    return zl_object_retain(source);
}

static const zl_class *derived_class(zl_context *cx, zl_string *name, const zl_class *base, uint32_t number) {
    const zl_class *class = zl_load_class(cx, name);
    if (cx->exception) return NULL;
    if (!class && number == 2) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, number, "must be a valid class name or null, %s given", name->bytes);
    } else if (!class || !zl_class_is(class, base)) {
        zl_throw_argument(cx, number == 1 ? ZL_TYPE_ERROR : ZL_ERROR, number,
                          "must be a class name derived from %s%s, %s given", base->name->bytes,
                          number == 1 ? "" : " or null", class ? class->name->bytes : name->bytes);
    } else if (class->flags & ZL_ABSTRACT) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must not be an abstract class");
    }
    return cx->exception ? NULL : class;
}

//@ function DOMDocument::registerNodeClass(string $baseClass, ?string $extendedClass): ~true
//@ function Dom\Document::registerNodeClass(string $baseClass, ?string $extendedClass): void
static void register_node_class(zl_context *cx, zl_object *self, zl_string *base_name, zl_string *name) {
    const zl_class *base =
        derived_class(cx, base_name, zl_dom_is_modern(self) ? ZL_CLASS(cx, Dom_Node) : ZL_CLASS(cx, DOMNode), 1);
    const zl_class *class = base && name ? derived_class(cx, name, base, 2) : base;
    if (!class || !tree_of(cx, self)) return;
    zl_xml_document *document = zl_dom_document(self);
    document->class_map = zl_array_unshare(cx, document->class_map ?: zl_empty_array());
    zl_array_set(cx, document->class_map, base->name, zl_int((intptr_t)class));
}

static zl_object *new_doctype(zl_context *cx, const zl_string *name, const zl_string *public_id,
                              const zl_string *system_id, bool is_modern) {
    zl_xml_document *document = zl_xml_document_new(cx, NULL);
    document->is_modern = is_modern;
    return zl_dom_wrap(
        cx, document,
        (xmlNodePtr)xmlNewDtd(NULL, zl_xml_chars(name), zl_xml_nonempty(public_id), zl_xml_nonempty(system_id)));
}

//@ function DOMImplementation::createDocumentType(string $qualifiedName, string $publicId = "", string $systemId = "")
static zl_value classic_create_doctype(zl_context *cx, zl_object *self, zl_string *name, zl_string *public_id,
                                       zl_string *system_id) {
    if (name->length == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    if (strstr(name->bytes, "%00")) zl_warn(cx, "URI must not contain percent-encoded NUL bytes");
    return zl_dom_or_false(
        name->length && !strstr(name->bytes, "%00") ? new_doctype(cx, name, public_id, system_id, false) : NULL);
}

//@ function Dom\Implementation::createDocumentType(path $qualifiedName, path $publicId, path $systemId): Dom\DocumentType
static zl_object *create_doctype(zl_context *cx, zl_object *self, zl_string *name, zl_string *public_id,
                                 zl_string *system_id) {
    return zl_dom_check(cx, NULL, xmlValidateQName(zl_xml_chars(name), 0) ? ZL_DOM_NAMESPACE : ZL_DOM_FINE)
               ? new_doctype(cx, name, public_id, system_id, true)
               : NULL;
}

zl_object *zl_dom_new_document(zl_context *cx, xmlDocPtr tree, bool is_modern) {
    zl_xml_document *document = zl_xml_document_new(cx, tree);
    document->is_modern = is_modern;
    if (is_modern && !tree->encoding) tree->encoding = xmlStrdup(BAD_CAST "UTF-8");
    return zl_dom_wrap(cx, document, (xmlNodePtr)tree);
}

//@ function DOMImplementation::createDocument(?string $namespace = null, string $qualifiedName = "",
//@   ?DOMDocumentType $doctype = null): ~DOMDocument
//@ function Dom\Implementation::createDocument(?path $namespace, path $qualifiedName,
//@   ?Dom\DocumentType $doctype = null): Dom\XMLDocument
static zl_object *create_document(zl_context *cx, zl_object *self, zl_string *uri, zl_string *qualified,
                                  zl_object *doctype_object) {
    bool is_modern = zl_class_is(self->class, ZL_CLASS(cx, Dom_Implementation));
    xmlNodePtr doctype = doctype_object ? zl_dom_node(cx, doctype_object) : NULL;
    // A DTD with declarations cannot leave its document, whose references point into it.
    if (doctype && doctype->doc && (!is_modern || doctype->children)) zl_dom_check(cx, NULL, ZL_DOM_WRONG_DOCUMENT);
    if (cx->exception) return NULL;
    zl_object *object = zl_dom_new_document(cx, xmlNewDoc(NULL), is_modern);
    zl_xml_document *document = zl_dom_document(object);
    xmlNodePtr element =
        qualified->length ? new_element_ns(cx, document, zl_xml_nonempty(uri) ? uri : NULL, qualified, NULL) : NULL;
    if (doctype && !cx->exception) zl_dom_insert(cx, document, (xmlNodePtr)document->tree, doctype, NULL);
    if (element) zl_dom_insert(cx, document, (xmlNodePtr)document->tree, element, NULL);
    return object;
}

//@ function Dom\Implementation::createHTMLDocument(?path $title = null): Dom\HTMLDocument
static zl_object *create_html_document(zl_context *cx, zl_object *self, zl_string *title) {
    xmlDocPtr tree = htmlNewDocNoDtD(NULL, NULL);
    zl_object *object = zl_dom_new_document(cx, tree, true);
    xmlNsPtr namespace = zl_xml_namespace(zl_dom_document(object), NULL, BAD_CAST ZL_HTML_NAMESPACE);
    xmlCreateIntSubset(tree, BAD_CAST "html", NULL, NULL);
    xmlNodePtr html = xmlAddChild((xmlNodePtr)tree, xmlNewDocNode(tree, namespace, BAD_CAST "html", NULL));
    xmlNodePtr head = xmlNewChild(html, namespace, BAD_CAST "head", NULL);
    if (title) xmlNewTextChild(head, namespace, BAD_CAST "title", zl_xml_chars(title));
    xmlNewChild(html, namespace, BAD_CAST "body", NULL);
    return object;
}

static zl_value import_simple(zl_context *cx, zl_object *source, bool is_modern) {
    zl_xml_document *document;
    xmlNodePtr node = zl_xml_node_of(source, &document);
    if (!node || (!zl_dom_is_element(node) && node->type != XML_ATTRIBUTE_NODE)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "is not a valid node type");
        return zl_undefined();
    }
    for (const zl_xml_handle *handle = document->handles; handle && document->is_modern != is_modern;
         handle = handle->next) {
        if (!handle->wrapper && !document->is_modern) continue;
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must not be already imported as a %s",
                          is_modern ? "DOMNode" : "Dom\\Node");
        return zl_undefined();
    }
    if (is_modern && !document->is_modern) zl_dom_modernize(document, (xmlNodePtr)document->tree);
    document->is_modern = is_modern;
    return zl_dom_value(cx, document, node);
}

//@ function dom_import_simplexml(object $node): DOMAttr|DOMElement
static zl_value fn_classic_import(zl_context *cx, zl_object *source) {
    return import_simple(cx, source, false);
}

//@ function Dom\import_simplexml(object $node): Dom\Attr|Dom\Element
static zl_value fn_import(zl_context *cx, zl_object *source) {
    return import_simple(cx, source, true);
}
