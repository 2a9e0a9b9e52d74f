// PHP functions called from XPath expressions.
#include "ext/dom/dom.h"

#include <libxml/xpathInternals.h>

#define PHP_XPATH_NAMESPACE "http://php.net/xpath"
#define PHP_XSL_NAMESPACE "http://php.net/xsl"

// A node of some other tree, such as one that XSLT made, is passed as a copy.
static zl_object *wrap_any(zl_context *cx, zl_xml_document *document, xmlNodePtr node) {
    if (node->type == XML_NAMESPACE_DECL) {
        xmlNodePtr element = (xmlNodePtr)((xmlNsPtr)node)->next; // Where the library's XPath keeps it.
        bool is_usable = zl_dom_is_element(element) && element->doc == document->tree && !document->is_modern;
        if (document->is_modern)
            zl_dom_throw(cx, ZL_DOM_NOT_SUPPORTED,
                         "The namespace axis is not well-defined in the living DOM specification. Use "
                         "Dom\\Element::getInScopeNamespaces() or Dom\\Element::getDescendantNamespaces() instead.");
        return is_usable ? zl_dom_wrap_namespace(cx, document, element, (xmlNsPtr)node) : NULL;
    }
    if (node->doc == document->tree) return zl_dom_wrap(cx, document, node);
    if (zl_dom_is_document(node)) return zl_dom_new_document(cx, xmlCopyDoc((xmlDocPtr)node, 1), document->is_modern);
    return zl_dom_wrap(cx, document, zl_dom_copy(cx, document, node, true));
}

zl_array *zl_xpath_nodes(zl_context *cx, zl_xml_document *document, const xmlNodeSet *set) {
    zl_array *nodes = zl_array_new(cx, set ? set->nodeNr : 0);
    for (int i = 0; set && i < set->nodeNr && !cx->exception; i++) {
        zl_object *object = wrap_any(cx, document, set->nodeTab[i]);
        if (object) zl_array_push(cx, nodes, zl_object_value(object));
    }
    return nodes;
}

typedef struct invocation {
    zl_xpath_callbacks *callbacks;
    xmlXPathParserContextPtr parser;
    int count;
    xmlXPathObjectPtr result;
} invocation;

static zl_value argument_value(zl_context *cx, const invocation *call, xmlXPathObjectPtr argument, bool wants_strings) {
    if (argument->type == XPATH_BOOLEAN) return zl_bool(argument->boolval);
    if (argument->type == XPATH_NUMBER) return zl_float(argument->floatval);
    bool is_set = argument->type == XPATH_NODESET || argument->type == XPATH_XSLT_TREE;
    if (is_set && !wants_strings)
        return zl_array_value(zl_xpath_nodes(cx, call->callbacks->document, argument->nodesetval));
    return zl_xml_or_empty(zl_xml_take(cx, xmlXPathCastToString(argument)));
}

static xmlXPathObjectPtr result_for(zl_context *cx, zl_xpath_callbacks *callbacks, zl_value value) {
    if (zl_is_bool(value)) return xmlXPathNewBoolean(zl_is(value, ZL_TRUE));
    if (zl_is(value, ZL_OBJECT)) {
        zl_xml_document *document;
        xmlNodePtr node = zl_instance_of(value, ZL_CLASS(cx, DOMNode)) || zl_instance_of(value, ZL_CLASS(cx, Dom_Node))
                              ? zl_xml_node_of(value.object, &document)
                              : NULL;
        if (!node)
            zl_throw(cx, ZL_TYPE_ERROR,
                     "Only objects that are instances of DOM nodes can be converted to an XPath expression");
        if (!callbacks->returned) callbacks->returned = zl_array_new(cx, 0);
        zl_array_push(cx, callbacks->returned, zl_retain(value));
        return node ? xmlXPathNewNodeSet(node) : NULL;
    }
    zl_string *text = zl_to_string(cx, value);
    xmlXPathObjectPtr result = xmlXPathNewString(zl_xml_chars(text));
    zl_string_release(cx, text);
    return result;
}

// The callable that php:function()'s first argument names. Undefined on an exception.
static zl_value handler_named(zl_context *cx, const zl_xpath_callbacks *callbacks, const xmlXPathObject *name) {
    if (!callbacks->allowed) zl_throw(cx, ZL_ERROR, "No callbacks were registered");
    if (!cx->exception && !name) zl_throw(cx, ZL_ERROR, "Function name must be passed as the first argument");
    if (!cx->exception && name->type != XPATH_STRING) zl_throw(cx, ZL_TYPE_ERROR, "Handler name must be a string");
    if (cx->exception) return zl_undefined();
    zl_value text = zl_xml_or_empty(zl_xml_string(cx, name->stringval));
    const zl_value *registered = zl_array_find(callbacks->allowed, text.string);
    if (!registered && !callbacks->allows_all)
        zl_throw(cx, ZL_ERROR, "No callback handler \"%s\" registered", text.string->bytes);
    if (registered) zl_replace(cx, &text, zl_retain(*registered));
    return text;
}

static bool is_php_namespace(const xmlChar *uri) {
    return zl_xml_is(uri, PHP_XPATH_NAMESPACE) || zl_xml_is(uri, PHP_XSL_NAMESPACE);
}

static const zl_value *find_namespaced(const zl_xpath_callbacks *callbacks, const xmlChar *uri, const xmlChar *name) {
    const zl_value *functions = uri && callbacks->namespaced
                                    ? zl_array_find_bytes(callbacks->namespaced, (const char *)uri, xmlStrlen(uri))
                                    : NULL;
    return functions ? zl_array_find_bytes(functions->array, (const char *)name, xmlStrlen(name)) : NULL;
}

static void run_function(zl_context *cx, void *data) {
    invocation *call = data;
    const xmlXPathContext *context = call->parser->context;
    xmlXPathObjectPtr *stack = call->parser->valueTab + call->parser->valueNr - call->count;
    bool is_by_name = is_php_namespace(context->functionURI);
    bool wants_strings = is_by_name && zl_xml_is(context->function, "functionString");
    zl_value handler = is_by_name
                           ? handler_named(cx, call->callbacks, call->count ? stack[0] : NULL)
                           : zl_retain(*find_namespaced(call->callbacks, context->functionURI, context->function));
    zl_array *arguments = zl_array_new(cx, call->count);
    for (int i = is_by_name; i < call->count && !cx->exception; i++) {
        zl_array_push(cx, arguments, argument_value(cx, call, stack[i], wants_strings));
    }
    zl_callable callable;
    zl_string *error = NULL;
    if (!cx->exception && zl_resolve_callable(cx, handler, &callable, &error)) {
        zl_value result = zl_call_with(cx, &callable, 0, NULL, arguments);
        if (zl_is_defined(result)) call->result = result_for(cx, call->callbacks, result);
        zl_release(cx, result);
        zl_callable_finish(cx, &callable);
    } else if (!cx->exception) {
        zl_throw(cx, ZL_ERROR, "Invalid callback %s, %s", zl_is(handler, ZL_STRING) ? handler.string->bytes : "",
                 error->bytes);
    }
    zl_string_release(cx, error);
    zl_array_release(cx, arguments);
    zl_release(cx, handler);
}

static void call_function(xmlXPathParserContextPtr parser, int count) {
    invocation call = {parser->context->funcLookupData, parser, count};
    zl_xml_guard(call.callbacks->cx, run_function, &call);
    while (count-- > 0) {
        xmlXPathFreeObject(valuePop(parser));
    }
    valuePush(parser, call.result ?: xmlXPathNewString(BAD_CAST ""));
}

static xmlXPathFunction look_up(void *data, const xmlChar *name, const xmlChar *uri) {
    const zl_xpath_callbacks *callbacks = data;
    bool is_by_name = is_php_namespace(uri) && (zl_xml_is(name, "function") || zl_xml_is(name, "functionString"));
    if (is_by_name || find_namespaced(callbacks, uri, name)) return call_function;
    return callbacks->other_lookup ? callbacks->other_lookup(callbacks->other_data, name, uri) : NULL;
}

void zl_xpath_install(zl_context *cx, zl_xpath_callbacks *callbacks, xmlXPathContextPtr context) {
    callbacks->cx = cx;
    callbacks->other_lookup = context->funcLookupFunc;
    callbacks->other_data = context->funcLookupData;
    context->funcLookupData = callbacks;
    context->funcLookupFunc = look_up;
}

static void allow_one(zl_context *cx, zl_xpath_callbacks *callbacks, zl_value key, zl_value value, bool is_in_array) {
    zl_callable callable;
    zl_string *error = NULL;
    if (!is_in_array && zl_is(value, ZL_STRING) && (!value.string->length || zl_string_has_nul(value.string)))
        return zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a valid callback name");
    if (!zl_resolve_callable(cx, value, &callable, &error)) {
        if (!cx->exception)
            zl_throw_argument(cx, ZL_TYPE_ERROR, 1,
                              is_in_array ? "must be an array with valid callbacks as values, %s"
                                          : "must be a callable, %s",
                              error->bytes);
        zl_string_release(cx, error);
        return;
    }
    zl_string *name = zl_to_string(cx, zl_is(key, ZL_STRING) ? key : value);
    if (!cx->exception && (name->length == 0 || zl_string_has_nul(name))) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1,
                          is_in_array ? "must be an array containing valid callback names"
                                      : "must be a valid callback name");
    }
    if (!cx->exception)
        zl_array_set(cx, callbacks->allowed, name, zl_object_value(zl_closure_from_callable(cx, &callable)));
    zl_string_release(cx, name);
    zl_callable_finish(cx, &callable);
}

void zl_xpath_allow(zl_context *cx, zl_xpath_callbacks *callbacks, zl_value functions) {
    if (!callbacks->allowed) callbacks->allowed = zl_array_new_map(cx, 4);
    callbacks->allows_all = zl_is(functions, ZL_NULL);
    if (zl_is(functions, ZL_STRING)) allow_one(cx, callbacks, functions, functions, false);
    if (!zl_is(functions, ZL_ARRAY)) return;
    ZL_ARRAY_EACH (functions.array, position) {
        if (!cx->exception)
            allow_one(cx, callbacks, zl_array_key_at(functions.array, position),
                      zl_deref(functions.array->values[position]), true);
    }
}

void zl_xpath_add_function(zl_context *cx, zl_xpath_callbacks *callbacks, zl_string *uri, zl_string *name,
                           zl_callable *callable) {
    if (is_php_namespace(zl_xml_chars(uri))) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be \"%s\" because it is reserved by PHP", uri->bytes);
    } else if (xmlValidateNCName(zl_xml_chars(name), 0) != 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a valid callback name");
    } else {
        if (!callbacks->namespaced) callbacks->namespaced = zl_array_new_map(cx, 2);
        zl_value closure = zl_object_value(zl_closure_from_callable(cx, callable));
        zl_value *functions = zl_array_slot(cx, callbacks->namespaced, zl_string_value(uri));
        if (zl_is(*functions, ZL_NULL)) *functions = zl_array_value(zl_array_new_map(cx, 2));
        zl_array_set(cx, functions->array, name, closure);
    }
}

void zl_xpath_release(zl_context *cx, zl_xpath_callbacks *callbacks) {
    zl_xpath_callbacks old = *callbacks;
    *callbacks = (zl_xpath_callbacks){0};
    zl_array_release(cx, old.allowed);
    zl_array_release(cx, old.namespaced);
    zl_array_release(cx, old.returned);
}

void zl_xpath_traverse(zl_visitor *visitor, const zl_xpath_callbacks *callbacks) {
    zl_array *arrays[] = {callbacks->allowed, callbacks->namespaced, callbacks->returned};
    for (size_t i = 0; i < ZL_COUNT_OF(arrays); i++) {
        if (arrays[i]) zl_visit(visitor, zl_array_value(arrays[i]));
    }
}
