// XSLTProcessor, on libxslt.
#include "ext/dom/dom.h"
#include "request/path.h"
#include "vm/member.h"

#include <libexslt/exslt.h>
#include <libxslt/imports.h>
#include <libxslt/security.h>
#include <libxslt/transform.h>
#include <libxslt/variables.h>
#include <libxslt/xsltutils.h>
#include <pthread.h>

enum {
    READ_FILE = 2,
    WRITE_FILE = 4,
    CREATE_DIRECTORY = 8,
    READ_NETWORK = 16,
    WRITE_NETWORK = 32,
    FORBIDDEN_BY_DEFAULT = WRITE_FILE | CREATE_DIRECTORY | WRITE_NETWORK,
};

//@ const int XSL_CLONE_AUTO = 0
//@ const int XSL_CLONE_NEVER = -1
//@ const int XSL_CLONE_ALWAYS = 1
//@ const int XSL_SECPREF_NONE = 0
//@ const int XSL_SECPREF_READ_FILE = 2
//@ const int XSL_SECPREF_WRITE_FILE = 4
//@ const int XSL_SECPREF_CREATE_DIRECTORY = 8
//@ const int XSL_SECPREF_READ_NETWORK = 16
//@ const int XSL_SECPREF_WRITE_NETWORK = 32
//@ const int XSL_SECPREF_DEFAULT = 44
//@ const int LIBXSLT_VERSION
//@ const string LIBXSLT_DOTTED_VERSION
//@ const int LIBEXSLT_VERSION
//@ const string LIBEXSLT_DOTTED_VERSION

typedef struct processor {
    xsltStylesheetPtr stylesheet;
    zl_array *parameters; // By name, as "{namespace}name" if there is a namespace.
    zl_string *profile;   // Where to write timings.
    int64_t forbidden;
    bool is_busy;
    zl_xpath_callbacks callbacks;
    zl_cleanup cleanup;
} processor;

enum { SLOT_XINCLUDE, SLOT_CLONE, SLOT_MAX_DEPTH, SLOT_MAX_VARIABLES };

static processor *processor_of(zl_object *object) {
    return ZL_DATA(processor, object);
}

static void start_library(void) {
    xsltInit();
    exsltRegisterAll();
    xsltSetGenericErrorFunc(NULL, zl_xml_report);
}

static void initialize(zl_context *cx, zl_object *object) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    processor_of(object)->parameters = zl_array_new_map(cx, 2);
    processor_of(object)->forbidden = FORBIDDEN_BY_DEFAULT;
}

static void free_stylesheet(void *data) {
    processor *state = data;
    xsltFreeStylesheet(state->stylesheet);
    state->stylesheet = NULL;
}

static void release(zl_context *cx, zl_object *object) {
    processor *state = processor_of(object);
    zl_cleanup_run(&state->cleanup);
    zl_array_release(cx, state->parameters);
    zl_string_release(cx, state->profile);
    zl_xpath_release(cx, &state->callbacks);
}

static void traverse(zl_visitor *visitor, zl_object *object) {
    zl_xpath_traverse(visitor, &processor_of(object)->callbacks);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(processor), .initialize = initialize, .release = release, .traverse = traverse};

//@ #[NotCloneable] class XSLTProcessor handlers(handlers)
//@ public bool XSLTProcessor::$doXInclude = false
//@ public bool XSLTProcessor::$cloneDocument = false
//@ public int XSLTProcessor::$maxTemplateDepth = 3000
//@ public int XSLTProcessor::$maxTemplateVars = 15000

// The library changes the trees that it works on, and keeps its own data in their nodes, so it gets a copy.
static xmlDocPtr copy_of_argument(zl_context *cx, zl_object *self, zl_object *argument) {
    zl_xml_enter(cx);
    zl_xml_document *document;
    const xmlNode *node = zl_xml_node_of(argument, &document);
    if (!node || !node->doc) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be a valid XML node");
    } else if (processor_of(self)->is_busy) {
        zl_throw(cx, ZL_ERROR, "XSLTProcessor cannot be used while it is transforming");
    }
    if (cx->exception) return NULL;
    if (!document->is_modern) return xmlCopyDoc(node->doc, 1);
    // The library needs namespaces to be declared on elements, which only the text of such a document does.
    zl_string *text = zl_dom_xml_text(cx, (xmlNodePtr)node->doc, false, 0, false);
    xmlDocPtr copy =
        text && text->length <= INT_MAX
            ? xmlReadMemory(text->bytes, (int)text->length, (const char *)node->doc->URL, "UTF-8", XML_PARSE_NONET)
            : NULL;
    zl_string_release(cx, text);
    return copy;
}

//@ function XSLTProcessor::importStylesheet(object $stylesheet): ~bool
static bool xsl_import_stylesheet(zl_context *cx, zl_object *self, zl_object *source) {
    processor *state = processor_of(self);
    xmlDocPtr tree = copy_of_argument(cx, self, source);
    if (!tree) return false;
    state->is_busy = true;
    xsltStylesheetPtr stylesheet = xsltParseStylesheetDoc(tree);
    state->is_busy = false;
    if (stylesheet) {
        zl_cleanup_run(&state->cleanup);
        state->stylesheet = stylesheet;
        zl_cleanup_register(cx, &state->cleanup, free_stylesheet, state);
    } else {
        xmlFreeDoc(tree);
    }
    zl_xml_leave(cx);
    return stylesheet;
}

// Files go through streams, but libxslt makes their folders itself, and from the process's directory.
static int may_create_directory(xsltSecurityPrefsPtr security, xsltTransformContextPtr context, const char *path) {
    zl_context *cx = context->_private;
    return !zl_has_open_basedir(cx) || (*path == '/' && zl_path_allowed(cx, path, false));
}

static xsltSecurityPrefsPtr new_security(int64_t forbidden) {
    xsltSecurityPrefsPtr security = xsltNewSecurityPrefs();
    xsltSetSecurityPrefs(security, XSLT_SECPREF_CREATE_DIRECTORY, may_create_directory);
    for (xsltSecurityOption option = XSLT_SECPREF_READ_FILE; option <= XSLT_SECPREF_WRITE_NETWORK; option++) {
        if (forbidden >> option & 1) xsltSetSecurityPrefs(security, option, xsltSecurityForbid);
    }
    return security;
}

static void read_limit(zl_value setting, int *limit) {
    setting = zl_deref(setting);
    if (zl_is(setting, ZL_INT) && setting.integer >= 0 && setting.integer <= INT_MAX) *limit = (int)setting.integer;
}

static bool pass_parameters(zl_context *cx, xsltTransformContextPtr context, const zl_array *parameters) {
    bool passed = true;
    ZL_ARRAY_EACH (parameters, position) {
        zl_string *name = zl_to_string(cx, zl_array_key_at(parameters, position));
        passed &=
            xsltQuoteOneUserParam(context, zl_xml_chars(name), zl_xml_chars(parameters->values[position].string)) == 0;
        zl_string_release(cx, name);
    }
    return passed;
}

static xmlDocPtr apply(zl_context *cx, zl_object *self, xmlDocPtr tree, FILE *profile) {
    processor *state = processor_of(self);
    xsltTransformContextPtr context = xsltNewTransformContext(state->stylesheet, tree);
    xsltSecurityPrefsPtr security = new_security(state->forbidden);
    xmlDocPtr result = NULL;
    if (context && security && xsltSetCtxtSecurityPrefs(security, context) == 0 &&
        pass_parameters(cx, context, state->parameters)) {
        context->_private = cx;
        context->xinclude = zl_is(zl_deref(self->slots[SLOT_XINCLUDE]), ZL_TRUE);
        read_limit(self->slots[SLOT_MAX_DEPTH], &context->maxTemplateDepth);
        read_limit(self->slots[SLOT_MAX_VARIABLES], &context->maxTemplateVars);
        zl_xpath_install(cx, &state->callbacks, context->xpathCtxt);
        result = xsltApplyStylesheetUser(state->stylesheet, tree, NULL, NULL, profile, context);
    }
    xsltFreeTransformContext(context);
    xsltFreeSecurityPrefs(security);
    return result;
}

typedef struct outcome {
    bool succeeded;
    zl_string *text;     // NULL if it is empty.
    zl_object *document; // In place of the text, when that is asked for.
} outcome;

// Takes the tree over.
static outcome outcome_of(zl_context *cx, const processor *state, xmlDocPtr tree, bool wants_document) {
    if (!tree) return (outcome){0};
    if (wants_document)
        return (outcome){true, .document = zl_dom_new_document(cx, tree, state->callbacks.document->is_modern)};
    xmlChar *bytes = NULL;
    int length = 0;
    outcome result = {xsltSaveResultToString(&bytes, &length, tree, state->stylesheet) == 0};
    xmlFreeDoc(tree);
    if (bytes && length > 0) result.text = zl_string_new(cx, (char *)bytes, length);
    xmlFree(bytes);
    return result;
}

// Whether the library will take nothing out of the source's own tree, and no PHP function will see it.
static bool can_borrow(zl_object *self, const zl_xml_document *source) {
    const processor *state = processor_of(self);
    if (source->tree->intSubset || source->is_modern || source->readers || state->is_busy || !state->stylesheet ||
        state->callbacks.allowed || state->callbacks.namespaced || state->callbacks.allows_all ||
        zl_is(zl_deref(self->slots[SLOT_XINCLUDE]), ZL_TRUE))
        return false;
    for (xsltStylesheetPtr part = state->stylesheet; part; part = xsltNextImport(part)) {
        if (part->stripSpaces || part->keys) return false;
    }
    return true;
}

// The tree to transform, held: the source's own or a copy. NULL if there is none.
static zl_xml_handle *take_source(zl_context *cx, zl_object *self, zl_object *source) {
    zl_xml_document *document;
    const xmlNode *node = zl_xml_node_of(source, &document);
    if (node && node->doc && can_borrow(self, document)) {
        zl_xml_enter(cx);
    } else {
        xmlDocPtr copy = copy_of_argument(cx, self, source);
        if (!copy) return NULL;
        document = zl_xml_document_new(cx, copy);
    }
    document->readers++;
    return zl_xml_acquire(cx, document, (xmlNodePtr)document->tree);
}

// The library numbers the elements for sorting, which a later change would make wrong.
static void return_source(zl_context *cx, zl_xml_handle *handle) {
    for (xmlNodePtr node = handle->node; node; node = zl_xml_following(node, handle->node, false)) {
        if (zl_dom_is_element(node)) node->content = NULL;
    }
    handle->document->readers--;
    zl_xml_release(cx, handle);
}

static outcome transform(zl_context *cx, zl_object *self, zl_object *source, bool wants_document) {
    processor *state = processor_of(self);
    zl_xml_handle *input = cx->exception ? NULL : take_source(cx, self, source);
    if (!input) return (outcome){0};
    if (!state->stylesheet) {
        zl_throw(cx, ZL_ERROR, "XSLTProcessor::%s() can only be called after a stylesheet has been imported",
                 cx->frame->function->name->bytes);
        return_source(cx, input);
        return (outcome){0};
    }
    // The Dom classes cannot show the library's form of a tree: PHP functions get copies, in this empty document.
    zl_xml_document *original;
    zl_xml_node_of(source, &original);
    zl_object *scratch = original->is_modern ? zl_dom_new_document(cx, xmlNewDoc(NULL), true) : NULL;
    state->callbacks.document = scratch ? zl_dom_document(scratch) : input->document;
    char *timings = NULL;
    size_t length = 0;
    FILE *profile = state->profile ? open_memstream(&timings, &length) : NULL;
    state->is_busy = true;
    xmlDocPtr output = apply(cx, self, input->document->tree, profile);
    outcome result = outcome_of(cx, state, output, wants_document);
    if (profile) fclose(profile);
    zl_string *report = timings ? zl_string_new(cx, timings, length) : NULL;
    free(timings);
    if (report) zl_xml_write_file(cx, state->profile, report);
    state->is_busy = false;
    zl_array *returned = state->callbacks.returned;
    state->callbacks.returned = NULL;
    zl_array_release(cx, returned);
    zl_object_release(cx, scratch);
    return_source(cx, input);
    zl_xml_leave(cx);
    return result;
}

//@ function XSLTProcessor::transformToXml(object $document): ~string|false|null
static zl_value xsl_transform_to_xml(zl_context *cx, zl_object *self, zl_object *source) {
    outcome result = transform(cx, self, source, false);
    return result.succeeded ? zl_xml_or_null(result.text) : zl_bool(false);
}

//@ function XSLTProcessor::transformToUri(object $document, path $uri): ~int
static int64_t xsl_transform_to_uri(zl_context *cx, zl_object *self, zl_object *source, zl_string *uri) {
    outcome result = transform(cx, self, source, false);
    if (!result.succeeded) return -1;
    int64_t written = zl_xml_write_file(cx, uri, result.text ?: zl_empty_string());
    zl_xml_leave(cx);
    return written;
}

// Takes the document over, and gives its tree as an object of another class.
static zl_object *view_as(zl_context *cx, zl_object *document, zl_string *class_name) {
    const zl_class *class = zl_require_class(cx, class_name);
    zl_object *view = NULL;
    if (class && zl_class_is(class, document->class)) {
        view = zl_object_new(cx, class);
        if (view) zl_dom_bind(cx, view, zl_dom_document(document), zl_dom_node(cx, document));
    } else if (class && zl_class_is(class, ZL_CLASS(cx, SimpleXMLElement))) {
        xmlNodePtr root = xmlDocGetRootElement(zl_dom_document(document)->tree);
        view = root ? zl_object_new(cx, class) : NULL;
        if (view) zl_xml_object_of(view)->handle = zl_xml_acquire(cx, zl_dom_document(document), root);
    } else if (!cx->exception) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must be a class name compatible with %s, %s given",
                          document->class->name->bytes, class_name->bytes);
    }
    zl_object_release(cx, document);
    return view;
}

//@ function XSLTProcessor::transformToDoc(object $document, ?string $returnClass = null): ~object|false
static zl_object *xsl_transform_to_doc(zl_context *cx, zl_object *self, zl_object *source, zl_string *class_name) {
    zl_object *document = transform(cx, self, source, true).document;
    return document && class_name ? view_as(cx, document, class_name) : document;
}

static zl_value parameter_key(zl_context *cx, const zl_string *namespace, zl_string *name) {
    return zl_string_value(namespace->length ? zl_string_format(cx, "{%s}%s", namespace->bytes, name->bytes)
                                             : zl_string_retain(name));
}

static void set_parameter(zl_context *cx, zl_object *self, const zl_string *namespace, zl_string *name,
                          zl_value value) {
    zl_string *text = zl_to_string(cx, value);
    if (!cx->exception && (zl_string_has_nul(name) || zl_string_has_nul(text))) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, zl_string_has_nul(name) ? 2 : 3, "must not contain any null bytes");
    }
    zl_value key = parameter_key(cx, namespace, name);
    if (!cx->exception)
        zl_array_set(cx, processor_of(self)->parameters, key.string, zl_string_value(zl_string_retain(text)));
    zl_release(cx, key);
    zl_string_release(cx, text);
}

//@ function XSLTProcessor::setParameter(string $namespace, array|string $name, ?string $value = null): ~bool
static bool xsl_set_parameter(zl_context *cx, zl_object *self, zl_string *namespace, zl_value name, zl_string *value) {
    if (zl_is(name, ZL_STRING) != (value != NULL)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3,
                          value ? "must be null when argument #2 ($name) is an array"
                                : "cannot be null when argument #2 ($name) is a string");
    } else if (value) {
        set_parameter(cx, self, namespace, name.string, zl_string_value(value));
    } else {
        ZL_ARRAY_EACH (name.array, position) {
            zl_value key = zl_array_key_at(name.array, position);
            if (!zl_is(key, ZL_STRING)) zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must contain only string keys");
            if (!cx->exception) set_parameter(cx, self, namespace, key.string, zl_deref(name.array->values[position]));
            if (cx->exception) break;
        }
    }
    return true;
}

//@ function XSLTProcessor::getParameter(string $namespace, string $name): ~string|false
static zl_string *xsl_get_parameter(zl_context *cx, zl_object *self, zl_string *namespace, zl_string *name) {
    zl_value key = parameter_key(cx, namespace, name);
    const zl_value *value = zl_array_find(processor_of(self)->parameters, key.string);
    zl_release(cx, key);
    return value ? zl_string_retain(value->string) : NULL;
}

//@ function XSLTProcessor::removeParameter(string $namespace, string $name): ~bool
static bool xsl_remove_parameter(zl_context *cx, zl_object *self, zl_string *namespace, zl_string *name) {
    zl_value key = parameter_key(cx, namespace, name);
    bool existed = zl_array_find(processor_of(self)->parameters, key.string);
    zl_array_remove(cx, processor_of(self)->parameters, key);
    zl_release(cx, key);
    return existed;
}

//@ function XSLTProcessor::hasExsltSupport(): ~bool
static bool xsl_has_exslt_support(zl_context *cx, zl_object *self) {
    return true;
}

//@ function XSLTProcessor::registerPHPFunctions(array|string|null $functions = null): ~void
static void xsl_register_functions(zl_context *cx, zl_object *self, zl_value functions) {
    zl_xpath_allow(cx, &processor_of(self)->callbacks, functions);
}

//@ function XSLTProcessor::registerPHPFunctionNS(path $namespaceURI, path $name, callable $callable): void
static void xsl_register_function(zl_context *cx, zl_object *self, zl_string *uri, zl_string *name,
                                  zl_callable *callable) {
    zl_xpath_add_function(cx, &processor_of(self)->callbacks, uri, name, callable);
}

//@ function XSLTProcessor::setProfiling(?path $filename): ~true
static void xsl_set_profiling(zl_context *cx, zl_object *self, zl_string *path) {
    processor *state = processor_of(self);
    if (state->is_busy) {
        zl_throw(cx, ZL_ERROR, "XSLTProcessor cannot be used while it is transforming");
        return;
    }
    zl_string_release(cx, state->profile);
    state->profile = path ? zl_string_retain(path) : NULL;
}

//@ function XSLTProcessor::setSecurityPrefs(int $preferences): ~int
static int64_t xsl_set_security_prefs(zl_context *cx, zl_object *self, int64_t forbidden) {
    int64_t old = processor_of(self)->forbidden;
    processor_of(self)->forbidden = forbidden;
    return old;
}

//@ function XSLTProcessor::getSecurityPrefs(): ~int
static int64_t xsl_get_security_prefs(zl_context *cx, zl_object *self) {
    return processor_of(self)->forbidden;
}
