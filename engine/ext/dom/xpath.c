// DOMXPath and Dom\XPath.
#include "ext/dom/dom.h"

#include <libxml/xpathInternals.h>

typedef struct xpath {
    zl_xml_handle *handle; // The document's.
    xmlXPathContextPtr context;
    bool registers_node_namespaces;
    uint32_t depth; // Of evaluations in progress.
    zl_xpath_callbacks callbacks;
    zl_cleanup cleanup;
} xpath;

static xpath *xpath_of(zl_object *object) {
    return ZL_DATA(xpath, object);
}

static void close_context(zl_context *cx, xpath *self) {
    zl_cleanup_run(&self->cleanup);
    zl_xml_release(cx, self->handle);
    self->handle = NULL;
}

static void initialize(zl_context *cx, zl_object *object) {
    xpath_of(object)->registers_node_namespaces = true;
}

static void release(zl_context *cx, zl_object *object) {
    close_context(cx, xpath_of(object));
    zl_xpath_release(cx, &xpath_of(object)->callbacks);
}

static void traverse(zl_visitor *visitor, zl_object *object) {
    zl_xpath_traverse(visitor, &xpath_of(object)->callbacks);
}

static bool handles_property(zl_context *cx, zl_object *object, zl_string *name) {
    return zl_string_is(name, "document") || zl_string_is(name, "registerNodeNamespaces");
}

static zl_value read_property(zl_context *cx, zl_object *object, zl_string *name, zl_access access) {
    const xpath *self = xpath_of(object);
    if (!zl_string_is(name, "document")) return zl_bool(self->registers_node_namespaces);
    if (self->handle) return zl_dom_value(cx, self->handle->document, self->handle->node);
    zl_dom_check(cx, NULL, ZL_DOM_INVALID_STATE);
    return zl_undefined();
}

static void write_property(zl_context *cx, zl_object *object, zl_string *name, zl_value value) {
    if (zl_string_is(name, "document")) {
        zl_throw(cx, ZL_ERROR, "Cannot modify readonly property %s::$document", object->class->name->bytes);
    } else {
        xpath_of(object)->registers_node_namespaces = zl_to_bool(cx, value);
    }
}

static bool has_property(zl_context *cx, zl_object *object, zl_string *name, zl_presence presence) {
    return presence == ZL_PRESENCE_EXISTS ||
           zl_xml_take_presence(cx, read_property(cx, object, name, ZL_ACCESS_READ), presence);
}

static void unset_property(zl_context *cx, zl_object *object, zl_string *name) {
    zl_throw(cx, ZL_ERROR, "Cannot unset %s::$%s", object->class->name->bytes, name->bytes);
}

static zl_array *list_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    if (purpose != ZL_PURPOSE_DEBUG) return NULL;
    zl_array *properties = zl_array_unshare(cx, zl_standard_properties(cx, object));
    if (zl_dom_check(cx, NULL, xpath_of(object)->handle ? ZL_DOM_FINE : ZL_DOM_INVALID_STATE))
        zl_array_set(cx, properties, ZL_STR("document"), zl_string_value(ZL_STR("(object value omitted)")));
    zl_array_set(cx, properties, ZL_STR("registerNodeNamespaces"),
                 zl_bool(xpath_of(object)->registers_node_namespaces));
    return properties;
}

static const zl_object_handlers handlers = {.data_size = sizeof(xpath),
                                            .initialize = initialize,
                                            .release = release,
                                            .traverse = traverse,
                                            .handles_property = handles_property,
                                            .read_property = read_property,
                                            .write_property = write_property,
                                            .has_property = has_property,
                                            .unset_property = unset_property,
                                            .properties = list_properties};

//@ #[NotSerializable] #[NotCloneable] class DOMXPath handlers(handlers)
//@ #[Virtual] public DOMDocument DOMXPath::$document
//@ #[Virtual] public bool DOMXPath::$registerNodeNamespaces
//@ #[NotSerializable] #[NotCloneable] final class Dom\XPath handlers(handlers)
//@ #[Virtual] public Dom\Document Dom\XPath::$document
//@ #[Virtual] public bool Dom\XPath::$registerNodeNamespaces

//@ function DOMXPath::__construct(DOMDocument $document, bool $registerNodeNS = true)
//@ function Dom\XPath::__construct(Dom\Document $document, bool $registerNodeNS = true)
static void xpath_construct(zl_context *cx, zl_object *object, zl_object *document, bool registers_node_namespaces) {
    xpath *self = xpath_of(object);
    xmlNodePtr tree = zl_dom_node(cx, document);
    if (tree && self->depth)
        zl_throw(cx, ZL_ERROR, "Cannot construct %s again while it evaluates an expression",
                 object->class->name->bytes);
    if (cx->exception) return;
    zl_xpath_callbacks forgotten = self->callbacks;
    self->callbacks = (zl_xpath_callbacks){0};
    close_context(cx, self);
    self->handle = zl_xml_acquire(cx, zl_dom_document(document), tree);
    self->context = xmlXPathNewContext((xmlDocPtr)tree);
    self->registers_node_namespaces = registers_node_namespaces;
    zl_cleanup_register(cx, &self->cleanup, (void (*)(void *))xmlXPathFreeContext, self->context);
    zl_xpath_install(cx, &self->callbacks, self->context);
    zl_xpath_release(cx, &forgotten);
}

static xpath *ready(zl_context *cx, zl_object *object) {
    if (!xpath_of(object)->handle) zl_throw(cx, ZL_ERROR, "Invalid XPath Context");
    return cx->exception ? NULL : xpath_of(object);
}

// A list for the library to free.
static xmlNsPtr *namespaces_in_scope(zl_xml_document *document, const xmlNode *node) {
    if (!document->is_modern) return xmlGetNsList(node->doc, node);
    xmlNsPtr *list = NULL;
    size_t count = 0;
    for (; node; node = node->parent) {
        for (const xmlNode *attribute = zl_dom_is_element(node) ? (xmlNodePtr)node->properties : NULL; attribute;
             attribute = attribute->next) {
            if (!zl_xml_is(zl_dom_prefix(attribute), "xmlns") || !attribute->children) continue;
            list = xmlRealloc(list, (count + 2) * sizeof *list);
            list[count++] = zl_xml_namespace(document, attribute->name, attribute->children->content);
            list[count] = NULL;
        }
    }
    return list;
}

// A function in the expression may use this object again, so the context is put back as it was.
static xmlXPathObjectPtr run(xpath *self, const zl_string *expression, xmlNodePtr node, bool registers_namespaces) {
    xmlXPathContextPtr context = self->context;
    xmlXPathContext outer = *context;
    context->node = node;
    context->namespaces = registers_namespaces && node ? namespaces_in_scope(self->handle->document, node) : NULL;
    for (context->nsNr = 0; context->namespaces && context->namespaces[context->nsNr];) {
        context->nsNr++;
    }
    self->callbacks.document = self->handle->document;
    self->depth++;
    self->handle->document->readers++;
    xmlXPathObjectPtr result = xmlXPathEval(zl_xml_chars(expression), context);
    self->handle->document->readers--;
    self->depth--;
    xmlFree(context->namespaces);
    context->node = outer.node;
    context->namespaces = outer.namespaces;
    context->nsNr = outer.nsNr;
    context->contextSize = outer.contextSize;
    context->proximityPosition = outer.proximityPosition;
    return result;
}

static zl_value value_of(zl_context *cx, zl_xml_document *document, const xmlXPathObject *result, bool wants_nodes) {
    if (wants_nodes || result->type == XPATH_NODESET) {
        const zl_class *class = document->is_modern ? ZL_CLASS(cx, Dom_NodeList) : ZL_CLASS(cx, DOMNodeList);
        return zl_object_value(zl_dom_fixed_list(
            cx, class, zl_xpath_nodes(cx, document, result->type == XPATH_NODESET ? result->nodesetval : NULL)));
    }
    if (result->type == XPATH_BOOLEAN) return zl_bool(result->boolval);
    return result->type == XPATH_NUMBER ? zl_float(result->floatval)
                                        : zl_xml_or_null(zl_xml_string(cx, result->stringval));
}

static zl_value evaluate(zl_context *cx, zl_object *object, zl_string *expression, zl_object *origin,
                         bool registers_namespaces, bool wants_nodes) {
    xpath *self = ready(cx, object);
    if (!self) return zl_undefined();
    zl_xml_document *document = self->handle->document;
    bool is_modern = document->is_modern;
    xmlNodePtr node = origin ? zl_dom_node(cx, origin) : xmlDocGetRootElement(document->tree);
    if (node && node->doc != document->tree) zl_throw(cx, ZL_ERROR, "Node from wrong document");
    if (cx->exception) return zl_undefined();
    zl_cleanup *cleanup = zl_alloc_zeroed(cx, sizeof *cleanup);
    xmlXPathObjectPtr result = run(
        self, expression, node, cx->frame->argument_count > 2 ? registers_namespaces : self->registers_node_namespaces);
    zl_cleanup_register(cx, cleanup, (void (*)(void *))xmlXPathFreeObject, result);
    zl_value value = result && !cx->exception ? value_of(cx, document, result, wants_nodes) : zl_bool(false);
    zl_cleanup_run(cleanup);
    zl_free(cx, cleanup);
    zl_array *returned = self->depth ? NULL : self->callbacks.returned;
    if (returned) self->callbacks.returned = NULL;
    zl_array_release(cx, returned);
    zl_xml_leave(cx);
    if (!result && is_modern && !cx->exception) zl_throw(cx, ZL_ERROR, "Could not evaluate XPath expression");
    return value;
}

//@ function DOMXPath::evaluate(string $expression, ?DOMNode $contextNode = null, bool $registerNodeNS = true): ~mixed
//@ function Dom\XPath::evaluate(string $expression, ?Dom\Node $contextNode = null,
//@   bool $registerNodeNS = true): Dom\NodeList|string|float|bool|null
static zl_value xpath_evaluate(zl_context *cx, zl_object *self, zl_string *expression, zl_object *origin,
                               bool registers_namespaces) {
    return evaluate(cx, self, expression, origin, registers_namespaces, false);
}

//@ function DOMXPath::query(string $expression, ?DOMNode $contextNode = null, bool $registerNodeNS = true): ~mixed
static zl_value classic_query(zl_context *cx, zl_object *self, zl_string *expression, zl_object *origin,
                              bool registers_namespaces) {
    return evaluate(cx, self, expression, origin, registers_namespaces, true);
}

//@ function Dom\XPath::query(string $expression, ?Dom\Node $contextNode = null,
//@   bool $registerNodeNS = true): Dom\NodeList
static zl_object *xpath_query(zl_context *cx, zl_object *self, zl_string *expression, zl_object *origin,
                              bool registers_namespaces) {
    return classic_query(cx, self, expression, origin, registers_namespaces).object;
}

//@ function DOMXPath::registerNamespace(string $prefix, string $namespace): ~bool
//@ function Dom\XPath::registerNamespace(string $prefix, string $namespace): bool
static bool xpath_register_namespace(zl_context *cx, zl_object *self, zl_string *prefix, zl_string *uri) {
    return ready(cx, self) && xmlXPathRegisterNs(xpath_of(self)->context, zl_xml_chars(prefix), zl_xml_chars(uri)) == 0;
}

//@ function DOMXPath::registerPhpFunctions(array|string|null $restrict = null): ~void
//@ function Dom\XPath::registerPhpFunctions(array|string|null $restrict = null): void
static void xpath_register_functions(zl_context *cx, zl_object *self, zl_value functions) {
    zl_xpath_allow(cx, &xpath_of(self)->callbacks, functions);
}

//@ function DOMXPath::registerPhpFunctionNS(path $namespaceURI, path $name, callable $callable): void
//@ function Dom\XPath::registerPhpFunctionNS(path $namespaceURI, path $name, callable $callable): void
static void xpath_register_function(zl_context *cx, zl_object *self, zl_string *uri, zl_string *name,
                                    zl_callable *callable) {
    zl_xpath_add_function(cx, &xpath_of(self)->callbacks, uri, name, callable);
}

//@ static function DOMXPath::quote(path $str): string
//@ static function Dom\XPath::quote(path $str): string
static zl_string *xpath_quote(zl_context *cx, zl_string *text) {
    if (!strchr(text->bytes, '\'')) return zl_string_format(cx, "'%s'", text->bytes);
    if (!strchr(text->bytes, '"')) return zl_string_format(cx, "\"%s\"", text->bytes);
    zl_buffer buffer = {0};
    for (const char *at = text->bytes; *at;) {
        size_t length = strcspn(at, "'\"");
        char quote = at[length] == '"' ? '\'' : '"';
        length += strcspn(at + length, quote == '"' ? "\"" : "'");
        zl_buffer_format(cx, &buffer, "%s%c%.*s%c", buffer.length ? "," : "concat(", quote, (int)length, at, quote);
        at += length;
    }
    zl_buffer_add_byte(cx, &buffer, ')');
    return zl_buffer_finish(cx, &buffer);
}
