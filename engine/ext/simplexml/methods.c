// Loading SimpleXML documents, and the methods of their elements.
#include "ext/simplexml/simplexml.h"

#include "code/library.h"

#include <libxml/xmlsave.h>
#include <libxml/xpathInternals.h>

// The arguments' numbers differ between the constructor and the functions.
static xmlDocPtr parse(zl_context *cx, const zl_string *source, bool is_path, int64_t options,
                       uint32_t options_number) {
    if (source->length > INT_MAX) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "is too long");
    if (options < INT_MIN || options > INT_MAX) zl_throw_argument(cx, ZL_VALUE_ERROR, options_number, "is too large");
    if (cx->exception) return NULL;
    zl_xml_enter(cx);
    return is_path ? xmlReadFile(source->bytes, NULL, (int)options)
                   : xmlReadMemory(source->bytes, (int)source->length, NULL, NULL, (int)options);
}

// Takes the tree over, which may be NULL.
static bool attach(zl_context *cx, zl_object *object, xmlDocPtr tree, zl_string *namespace, bool is_prefix) {
    xmlNodePtr root = xmlDocGetRootElement(tree);
    if (root) {
        zl_simple *simple = zl_simple_of(object);
        zl_xml_handle *old = simple->base.handle;
        simple->base.handle = zl_xml_acquire(cx, zl_xml_document_new(cx, tree), root);
        zl_xml_release(cx, old);
        zl_string_release(cx, simple->namespace);
        simple->namespace = namespace->length ? zl_string_retain(namespace) : NULL;
        simple->is_prefix = is_prefix;
    } else {
        xmlFreeDoc(tree);
    }
    zl_simple_of(object)->is_rootless = tree && !root;
    zl_xml_leave(cx);
    return tree;
}

static zl_object *new_of_class(zl_context *cx, zl_string *name) {
    const zl_class *base = ZL_CLASS(cx, SimpleXMLElement);
    const zl_class *class = name ? zl_load_class(cx, name) : base;
    if (class && zl_class_is(class, base)) return zl_object_new(cx, class);
    if (!cx->exception)
        zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must be a class name derived from SimpleXMLElement, %s given",
                          name->bytes);
    return NULL;
}

static zl_object *load(zl_context *cx, const zl_string *source, bool is_path, zl_string *class_name, int64_t options,
                       zl_string *namespace, bool is_prefix) {
    zl_object *object = new_of_class(cx, class_name);
    if (object && attach(cx, object, parse(cx, source, is_path, options, 3), namespace, is_prefix)) return object;
    if (object) object->flags |= ZL_OBJECT_DESTRUCTED;
    zl_object_release(cx, object);
    return NULL;
}

//@ function simplexml_load_file(path $filename, ?string $class_name = SimpleXMLElement::class, int $options = 0,
//@   string $namespace_or_prefix = "", bool $is_prefix = false): SimpleXMLElement|false
static zl_object *fn_load_file(zl_context *cx, zl_string *path, zl_string *class_name, int64_t options,
                               zl_string *namespace, bool is_prefix) {
    return load(cx, path, true, class_name, options, namespace, is_prefix);
}

//@ function simplexml_load_string(string $data, ?string $class_name = SimpleXMLElement::class, int $options = 0,
//@   string $namespace_or_prefix = "", bool $is_prefix = false): SimpleXMLElement|false
static zl_object *fn_load_string(zl_context *cx, zl_string *text, zl_string *class_name, int64_t options,
                                 zl_string *namespace, bool is_prefix) {
    return load(cx, text, false, class_name, options, namespace, is_prefix);
}

//@ function simplexml_import_dom(object $node, ?string $class_name = SimpleXMLElement::class): ?SimpleXMLElement
static zl_object *fn_import_dom(zl_context *cx, zl_object *source, zl_string *class_name) {
    zl_object *object = new_of_class(cx, class_name);
    if (!object) return NULL;
    zl_xml_document *document;
    xmlNodePtr node = zl_xml_node_of(source, &document);
    if (!node) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be a valid XML node");
    } else if (!node->doc) {
        zl_warn(cx, "Imported Node must have associated Document");
    } else {
        if (node == (xmlNodePtr)node->doc) node = xmlDocGetRootElement(node->doc);
        if (node && node->type == XML_ELEMENT_NODE) {
            zl_simple_of(object)->base.handle = zl_xml_acquire(cx, document, node);
            return object;
        }
        zl_warn(cx, "Invalid Nodetype to import");
    }
    zl_object_release(cx, object);
    return NULL;
}

static zl_object *wrap_found(zl_context *cx, zl_object *self, xmlNodePtr node) {
    if (node->type == XML_NAMESPACE_DECL) return NULL;
    if (node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE) node = node->parent;
    if (node->type != XML_ATTRIBUTE_NODE) {
        bool is_wrappable =
            node->type == XML_ELEMENT_NODE || node->type == XML_PI_NODE || node->type == XML_COMMENT_NODE;
        return is_wrappable ? zl_simple_new(cx, self, node, (zl_simple){0}) : NULL;
    }
    zl_simple view = {.selection = ZL_SELECT_ATTRIBUTES,
                      .name = zl_xml_string(cx, node->name),
                      .namespace = zl_xml_string(cx, node->ns ? node->ns->href : NULL)};
    zl_object *object = zl_simple_new(cx, self, node->parent, view);
    zl_string_release(cx, view.name);
    zl_string_release(cx, view.namespace);
    return object;
}

static xmlXPathObjectPtr evaluate(const zl_array *prefixes, xmlNodePtr node, const zl_string *expression) {
    xmlXPathContextPtr context = xmlXPathNewContext(node->doc);
    context->node = node;
    context->namespaces = xmlGetNsList(node->doc, node);
    while (context->namespaces && context->namespaces[context->nsNr]) {
        context->nsNr++;
    }
    ZL_ARRAY_EACH (prefixes, position) {
        xmlXPathRegisterNs(context, zl_xml_chars(zl_array_key_at(prefixes, position).string),
                           zl_xml_chars(prefixes->values[position].string));
    }
    xmlXPathObjectPtr result = xmlXPathEval(zl_xml_chars(expression), context);
    xmlFree(context->namespaces);
    xmlXPathFreeContext(context);
    return result;
}

//@ function SimpleXMLElement::xpath(string $expression): ~array|false|null
static zl_value simple_xpath(zl_context *cx, zl_object *self, zl_string *expression) {
    const zl_simple *simple = zl_simple_of(self);
    xmlNodePtr node = zl_simple_node(cx, self);
    if (!node || simple->selection == ZL_SELECT_ATTRIBUTES) return zl_null();
    zl_cleanup *cleanup = zl_alloc_zeroed(cx, sizeof *cleanup);
    xmlXPathObjectPtr result = evaluate(simple->prefixes ?: zl_empty_array(), node, expression);
    zl_cleanup_register(cx, cleanup, (void (*)(void *))xmlXPathFreeObject, result);
    xmlXPathObjectType type = result ? result->type : XPATH_UNDEFINED;
    zl_array *found = type == XPATH_NODESET ? zl_array_new(cx, 0) : NULL;
    for (int i = 0; found && result->nodesetval && i < result->nodesetval->nodeNr; i++) {
        zl_object *object = wrap_found(cx, self, result->nodesetval->nodeTab[i]);
        if (object) zl_array_push(cx, found, zl_object_value(object));
    }
    zl_cleanup_run(cleanup);
    zl_free(cx, cleanup);
    zl_xml_leave(cx);
    if (!found && type != XPATH_UNDEFINED) {
        zl_warn(cx, "XPath expression must return a node set, %s returned",
                type == XPATH_BOOLEAN  ? "bool"
                : type == XPATH_NUMBER ? "number"
                                       : "string");
    }
    return found ? zl_array_value(found) : zl_bool(false);
}

//@ function SimpleXMLElement::registerXPathNamespace(string $prefix, string $namespace): ~bool
static bool simple_register_namespace(zl_context *cx, zl_object *self, zl_string *prefix, zl_string *uri) {
    zl_simple *simple = zl_simple_of(self);
    if (!zl_simple_anchor(cx, self) || prefix->length == 0) return false;
    if (!simple->prefixes) simple->prefixes = zl_array_new_map(cx, 4);
    zl_array_set(cx, simple->prefixes, prefix, zl_retain(zl_string_value(uri)));
    return true;
}

// The root element stands for its whole document.
static zl_string *xml_text(zl_context *cx, const zl_xml_document *document, xmlNodePtr node) {
    bool is_root = node->parent && node->parent->type == XML_DOCUMENT_NODE;
    if (is_root) node = node->parent;
    if (!document->is_modern)
        return zl_xml_serialize(cx, node, is_root ? (const char *)node->doc->encoding : "UTF-8", XML_SAVE_AS_XML);
    zl_string *(*save)(zl_context *, const xmlNode *, int) = zl_library_symbol(cx, "dom", "zl_dom_save_modern");
    return save(cx, node, 0);
}

//@ function SimpleXMLElement::asXML(?path $filename = null): ~string|bool
//@ function SimpleXMLElement::saveXML(?path $filename = null): ~string|bool
static zl_value simple_as_xml(zl_context *cx, zl_object *self, zl_string *path) {
    xmlNodePtr node = zl_simple_node(cx, self);
    if (!node) return zl_bool(false);
    zl_string *text = xml_text(cx, zl_simple_of(self)->base.handle->document, node);
    if (path) return zl_bool(zl_xml_write_file(cx, path, text) >= 0);
    return text ? zl_string_value(text) : zl_bool(false);
}

static void add_namespace(zl_context *cx, zl_array *namespaces, const xmlChar *prefix, const xmlChar *uri) {
    zl_string *key = zl_xml_string(cx, prefix) ?: zl_empty_string();
    if (!zl_array_find(namespaces, key)) zl_array_set(cx, namespaces, key, zl_xml_or_empty(zl_xml_string(cx, uri)));
    zl_string_release(cx, key);
}

//@ function SimpleXMLElement::getNamespaces(bool $recursive = false): ~array
static zl_array *simple_get_namespaces(zl_context *cx, zl_object *self, bool recursive) {
    zl_array *namespaces = zl_array_new(cx, 0);
    const xmlNode *root = zl_simple_node(cx, self);
    for (const xmlNode *node = root; node; node = zl_xml_following(node, root, !recursive)) {
        if (node->type != XML_ELEMENT_NODE && node->type != XML_ATTRIBUTE_NODE) continue;
        if (node->ns) add_namespace(cx, namespaces, node->ns->prefix, node->ns->href);
        for (const xmlAttr *attribute = node->type == XML_ELEMENT_NODE ? node->properties : NULL; attribute;
             attribute = attribute->next) {
            if (attribute->ns) add_namespace(cx, namespaces, attribute->ns->prefix, attribute->ns->href);
        }
    }
    return namespaces;
}

//@ function SimpleXMLElement::getDocNamespaces(bool $recursive = false, bool $fromRoot = true): ~array|false
static zl_array *simple_get_doc_namespaces(zl_context *cx, zl_object *self, bool recursive, bool from_root) {
    if (zl_simple_of(self)->is_rootless) return NULL;
    const xmlNode *root = zl_simple_anchor(cx, self);
    if (root && from_root) root = xmlDocGetRootElement(root->doc);
    zl_array *namespaces = root ? zl_array_new(cx, 0) : NULL;
    for (const xmlNode *node = root; node; node = zl_xml_following(node, root, !recursive)) {
        for (const xmlNs *declared = node->type == XML_ELEMENT_NODE ? node->nsDef : NULL; declared;
             declared = declared->next) {
            add_namespace(cx, namespaces, declared->prefix, declared->href);
        }
        // A tree of the Dom namespace has its declarations as attributes.
        for (const xmlAttr *attribute = node->type == XML_ELEMENT_NODE ? node->properties : NULL; attribute;
             attribute = attribute->next) {
            if (!attribute->ns || !zl_xml_is(attribute->ns->href, "http://www.w3.org/2000/xmlns/")) continue;
            add_namespace(cx, namespaces, attribute->ns->prefix ? attribute->name : NULL,
                          attribute->children ? attribute->children->content ?: BAD_CAST "" : BAD_CAST "");
        }
    }
    return namespaces;
}

static zl_object *select_below(zl_context *cx, zl_object *self, zl_simple view) {
    xmlNodePtr node = zl_simple_node(cx, self);
    return node && zl_simple_of(self)->selection != ZL_SELECT_ATTRIBUTES ? zl_simple_new(cx, self, node, view) : NULL;
}

//@ function SimpleXMLElement::children(?string $namespaceOrPrefix = null, bool $isPrefix = false): ~?SimpleXMLElement
static zl_object *simple_children(zl_context *cx, zl_object *self, zl_string *namespace, bool is_prefix) {
    return select_below(cx, self, (zl_simple){.selection = ZL_SELECT_CHILDREN, is_prefix, .namespace = namespace});
}

//@ function SimpleXMLElement::attributes(?string $namespaceOrPrefix = null, bool $isPrefix = false): ~?SimpleXMLElement
static zl_object *simple_attributes(zl_context *cx, zl_object *self, zl_string *namespace, bool is_prefix) {
    return select_below(cx, self, (zl_simple){.selection = ZL_SELECT_ATTRIBUTES, is_prefix, .namespace = namespace});
}

//@ function SimpleXMLElement::__construct(string $data, int $options = 0, bool $dataIsURL = false,
//@   string $namespaceOrPrefix = "", bool $isPrefix = false)
static void simple_construct(zl_context *cx, zl_object *self, zl_string *source, int64_t options, bool is_path,
                             zl_string *namespace, bool is_prefix) {
    if (!attach(cx, self, parse(cx, source, is_path, options, 2), namespace, is_prefix) && !cx->exception) {
        zl_throw(cx, ZL_EXCEPTION, "String could not be parsed as XML");
    }
}

static bool check_name(zl_context *cx, const zl_string *name) {
    if (name->length == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    return name->length;
}

//@ function SimpleXMLElement::addChild(string $qualifiedName, ?string $value = null, ?string $namespace = null):
//@   ~?SimpleXMLElement
static zl_object *simple_add_child(zl_context *cx, zl_object *self, zl_string *name, zl_string *value, zl_string *uri) {
    xmlNodePtr parent = check_name(cx, name) ? zl_simple_node(cx, self) : NULL;
    if (cx->exception) return NULL;
    if (zl_simple_of(self)->selection == ZL_SELECT_ATTRIBUTES || !parent || parent->type != XML_ELEMENT_NODE) {
        zl_warn(cx, zl_simple_of(self)->selection == ZL_SELECT_ATTRIBUTES
                        ? "Cannot add element to attributes"
                        : "Cannot add child. Parent is not a permanent member of the XML tree");
        return NULL;
    }
    zl_simple_of(self)->base.handle->document->version++;
    xmlChar *prefix = NULL;
    xmlChar *local = xmlSplitQName2(zl_xml_chars(name), &prefix);
    xmlNodePtr node = xmlNewChild(parent, NULL, local ?: zl_xml_chars(name), zl_xml_chars(value));
    if (uri) {
        xmlNsPtr namespace = uri->length ? xmlSearchNsByHref(parent->doc, parent, zl_xml_chars(uri)) : NULL;
        if (!namespace) namespace = xmlNewNs(node, zl_xml_chars(uri), prefix);
        node->ns = uri->length ? namespace : NULL;
    }
    xmlFree(local);
    zl_simple view = {.is_prefix = true, .namespace = zl_xml_take(cx, prefix)};
    zl_object *child = zl_simple_new(cx, self, node, view);
    zl_string_release(cx, view.namespace);
    zl_xml_leave(cx);
    return child;
}

//@ function SimpleXMLElement::addAttribute(string $qualifiedName, string $value, ?string $namespace = null): ~void
static void simple_add_attribute(zl_context *cx, zl_object *self, zl_string *name, zl_string *value, zl_string *uri) {
    xmlNodePtr node = check_name(cx, name) ? zl_simple_node(cx, self) : NULL;
    if (cx->exception) return;
    if (zl_simple_of(self)->selection == ZL_SELECT_ATTRIBUTES) node = zl_simple_anchor(cx, self);
    if (node && node->type != XML_ELEMENT_NODE) node = node->parent;
    xmlChar *prefix = NULL;
    xmlChar *local = xmlSplitQName2(zl_xml_chars(name), &prefix);
    const xmlAttr *existing = node ? xmlHasNsProp(node, local ?: zl_xml_chars(name), zl_xml_chars(uri)) : NULL;
    const char *problem = !node                                              ? "Unable to locate parent Element"
                          : !local && zl_xml_nonempty(uri)                   ? "Attribute requires prefix for namespace"
                          : existing && existing->type != XML_ATTRIBUTE_DECL ? "Attribute already exists"
                                                                             : NULL;
    if (!problem) {
        xmlNsPtr namespace =
            uri ? xmlSearchNsByHref(node->doc, node, zl_xml_chars(uri)) ?: xmlNewNs(node, zl_xml_chars(uri), prefix)
                : NULL;
        xmlNewNsProp(node, namespace, local ?: zl_xml_chars(name), zl_xml_chars(value));
    }
    xmlFree(local);
    xmlFree(prefix);
    if (problem) zl_warn(cx, "%s", problem);
}

//@ function SimpleXMLElement::getName(): ~string
static zl_string *simple_get_name(zl_context *cx, zl_object *self) {
    const xmlNode *node = zl_simple_node(cx, self);
    return zl_xml_string(cx, node ? node->name : NULL) ?: zl_empty_string();
}

//@ function SimpleXMLElement::__toString(): string
static zl_string *simple_to_string(zl_context *cx, zl_object *self) {
    return zl_simple_text(cx, self);
}

//@ function SimpleXMLElement::__debugInfo(): ?array
static zl_array *simple_debug_info(zl_context *cx, zl_object *self) {
    return zl_simple_properties(cx, self, ZL_PURPOSE_DEBUG);
}

//@ function SimpleXMLElement::count(): ~int
static int64_t simple_count(zl_context *cx, zl_object *self) {
    const zl_simple *simple = zl_simple_of(self);
    int64_t count = 0;
    for (const xmlNode *node = zl_simple_anchor(cx, self) ? zl_simple_first(simple) : NULL; node;
         node = zl_simple_next(simple, node)) {
        count++;
    }
    return count;
}

static void move_to(zl_context *cx, zl_object *self, xmlNodePtr node) {
    zl_xml_handle *held = node ? zl_xml_acquire(cx, zl_simple_of(self)->base.handle->document, node) : NULL;
    zl_object *old = zl_simple_of(self)->current;
    zl_simple_of(self)->current = NULL;
    zl_object_release(cx, old);
    old = zl_simple_of(self)->current;
    zl_simple_of(self)->current = held ? zl_simple_wrap(cx, self, held->node) : NULL;
    zl_object_release(cx, old);
    zl_xml_release(cx, held);
}

//@ function SimpleXMLElement::rewind(): ~void
static void simple_rewind(zl_context *cx, zl_object *self) {
    if (zl_simple_anchor(cx, self)) move_to(cx, self, zl_simple_first(zl_simple_of(self)));
}

//@ function SimpleXMLElement::valid(): ~bool
static bool simple_valid(zl_context *cx, zl_object *self) {
    return zl_simple_of(self)->current;
}

static zl_object *current_of(zl_context *cx, zl_object *self) {
    if (!zl_simple_of(self)->current) zl_throw(cx, ZL_ERROR, "Iterator not initialized or already consumed");
    return zl_simple_of(self)->current;
}

//@ function SimpleXMLElement::current(): ~SimpleXMLElement
static zl_object *simple_current(zl_context *cx, zl_object *self) {
    return current_of(cx, self) ? zl_object_retain(current_of(cx, self)) : NULL;
}

//@ function SimpleXMLElement::key(): ~string
static zl_string *simple_key(zl_context *cx, zl_object *self) {
    return current_of(cx, self) ? simple_get_name(cx, current_of(cx, self)) : NULL;
}

//@ function SimpleXMLElement::next(): ~void
static void simple_next(zl_context *cx, zl_object *self) {
    const zl_simple *simple = zl_simple_of(self);
    if (simple->current) move_to(cx, self, zl_simple_next(simple, zl_simple_anchor(cx, simple->current)));
}

//@ function SimpleXMLElement::hasChildren(): ~bool
static bool simple_has_children(zl_context *cx, zl_object *self) {
    zl_object *current = zl_simple_of(self)->current;
    return current && xmlFirstElementChild(zl_simple_anchor(cx, current));
}

//@ function SimpleXMLElement::getChildren(): ~?SimpleXMLElement
static zl_object *simple_get_children(zl_context *cx, zl_object *self) {
    const zl_simple *simple = zl_simple_of(self);
    return simple->current && simple->selection != ZL_SELECT_ATTRIBUTES ? zl_object_retain(simple->current) : NULL;
}
