// Reading, writing and validating whole documents through libxml2.
#include "ext/dom/dom.h"

#include <libxml/HTMLtree.h>
#include <libxml/parserInternals.h>
#include <libxml/relaxng.h>
#include <libxml/uri.h>
#include <libxml/xinclude.h>
#include <libxml/xmlschemas.h>

// Gives the object a tree in place of the one it had, and keeps its settings.
static void replace_tree(zl_context *cx, zl_object *object, xmlDocPtr tree) {
    zl_xml_document *document = zl_xml_document_new(cx, tree);
    if (zl_dom_of(object)->base.handle) {
        const zl_xml_document *old = zl_dom_document(object);
        document->settings = old->settings & ~ZL_DOM_IDS_CHANGED;
        document->class_map = old->class_map ? zl_array_retain(old->class_map) : NULL;
    }
    zl_dom_bind(cx, object, document, (xmlNodePtr)tree);
}

static bool check_source(zl_context *cx, const zl_string *source, bool is_path, int64_t options) {
    if (source->length == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    } else if (is_path && zl_string_has_nul(source)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not contain any null bytes");
    } else if (source->length > INT_MAX || options < INT_MIN || options > INT_MAX) {
        zl_warn(cx, source->length > INT_MAX ? "Input string is too long" : "Invalid options");
        return false;
    } else if (is_path && source->length >= PATH_MAX) {
        return false;
    }
    zl_xml_enter(cx);
    return !cx->exception;
}

static int options_for(uint32_t settings) {
    return (settings & ZL_DOM_VALIDATES ? XML_PARSE_DTDVALID : 0) |
           (settings & ZL_DOM_RESOLVES_EXTERNALS ? XML_PARSE_DTDATTR : 0) |
           (settings & ZL_DOM_SUBSTITUTES_ENTITIES ? XML_PARSE_NOENT : 0) |
           (settings & ZL_DOM_DROPS_WHITE_SPACE ? XML_PARSE_NOBLANKS : 0) |
           (settings & ZL_DOM_RECOVERS ? XML_PARSE_RECOVER : 0);
}

// `encoding` may be NULL.
static xmlDocPtr parse_xml(zl_context *cx, zl_string *source, bool is_path, int options, const zl_string *encoding) {
    zl_string *path = is_path ? zl_xml_absolute_path(cx, source) : NULL;
    xmlChar *directory = zl_xml_base_directory(cx);
    xmlParserCtxtPtr parser =
        path ? xmlCreateFileParserCtxt(path->bytes) : xmlCreateMemoryParserCtxt(source->bytes, (int)source->length);
    zl_string_release(cx, path);
    if (!parser || parser->directory) xmlFree(directory);
    if (!parser) return NULL;
    if (!parser->directory) parser->directory = (char *)directory;
    zl_xml_report_with_lines(parser);
    if (encoding) xmlSwitchToEncoding(parser, xmlFindCharEncodingHandler(encoding->bytes));
    xmlCtxtUseOptions(parser, options | (encoding ? XML_PARSE_IGNORE_ENC : 0));
    xmlParseDocument(parser);
    xmlDocPtr tree = parser->wellFormed || options & XML_PARSE_RECOVER ? parser->myDoc : NULL;
    if (!tree) xmlFreeDoc(parser->myDoc);
    if (tree && !tree->URL) tree->URL = xmlStrdup(BAD_CAST parser->directory);
    xmlFreeParserCtxt(parser);
    return tree;
}

static bool finish_loading(zl_context *cx, zl_object *self, xmlDocPtr tree) {
    if (tree) replace_tree(cx, self, tree);
    zl_xml_leave(cx);
    return tree;
}

static bool load_xml(zl_context *cx, zl_object *self, zl_string *source, bool is_path, int64_t options) {
    uint32_t settings = zl_dom_of(self)->base.handle ? zl_dom_document(self)->settings : 0;
    return check_source(cx, source, is_path, options) &&
           finish_loading(cx, self, parse_xml(cx, source, is_path, (int)options | options_for(settings), NULL));
}

//@ function DOMDocument::load(string $filename, int $options = 0): ~bool
static bool document_load(zl_context *cx, zl_object *self, zl_string *path, int64_t options) {
    return load_xml(cx, self, path, true, options);
}

//@ function DOMDocument::loadXML(string $source, int $options = 0): ~bool
static bool document_load_xml(zl_context *cx, zl_object *self, zl_string *source, int64_t options) {
    return load_xml(cx, self, source, false, options);
}

static bool load_html(zl_context *cx, zl_object *self, htmlParserCtxtPtr parser, int64_t options) {
    if (!parser) return finish_loading(cx, self, NULL);
    zl_xml_report_with_lines(parser);
    if (options) htmlCtxtUseOptions(parser, (int)options);
    htmlParseDocument(parser);
    xmlDocPtr tree = parser->myDoc;
    htmlFreeParserCtxt(parser);
    return finish_loading(cx, self, tree);
}

//@ function DOMDocument::loadHTML(string $source, int $options = 0): ~bool
static bool document_load_html(zl_context *cx, zl_object *self, zl_string *source, int64_t options) {
    return check_source(cx, source, false, options) &&
           load_html(cx, self, htmlCreateMemoryParserCtxt(source->bytes, (int)source->length), options);
}

//@ function DOMDocument::loadHTMLFile(string $filename, int $options = 0): ~bool
static bool document_load_html_file(zl_context *cx, zl_object *self, zl_string *path, int64_t options) {
    return check_source(cx, path, true, options) &&
           load_html(cx, self, htmlCreateFileParserCtxt(path->bytes, NULL), options);
}

bool zl_dom_check_encoding(zl_context *cx, const zl_string *name, uint32_t number, const char *complaint) {
    xmlCharEncodingHandlerPtr handler = zl_xml_nonempty(name) ? xmlFindCharEncodingHandler(name->bytes) : NULL;
    if (handler) xmlCharEncCloseFunc(handler);
    if (name && !handler) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "%s", complaint);
    return !cx->exception;
}

//@ static function Dom\XMLDocument::createEmpty(string $version = "1.0", path $encoding = "UTF-8"): Dom\XMLDocument
static zl_object *xml_create_empty(zl_context *cx, zl_string *version, zl_string *encoding) {
    if (!zl_dom_check_encoding(cx, encoding, 2, "is not a valid document encoding")) return NULL;
    xmlDocPtr tree = xmlNewDoc(zl_xml_chars(version));
    tree->encoding = xmlStrdup(zl_xml_chars(encoding));
    return zl_dom_new_document(cx, tree, true);
}

xmlChar *zl_dom_address_of(zl_context *cx, zl_string *path) {
    zl_string *location = zl_xml_absolute_path(cx, path);
    bool is_local = location->bytes[0] == '/';
    xmlChar *escaped = is_local ? xmlURIEscapeStr(zl_xml_chars(location), BAD_CAST "/") : NULL;
    xmlChar *address = is_local ? xmlStrncatNew(BAD_CAST "file://", escaped, -1) : xmlStrdup(zl_xml_chars(location));
    xmlFree(escaped);
    zl_string_release(cx, location);
    return address;
}

static zl_object *create_from(zl_context *cx, zl_string *source, bool is_path, int64_t options,
                              const zl_string *encoding) {
    enum {
        ALLOWED = XML_PARSE_RECOVER | XML_PARSE_NOENT | XML_PARSE_DTDLOAD | XML_PARSE_DTDATTR | XML_PARSE_DTDVALID |
                  XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NOBLANKS | XML_PARSE_XINCLUDE |
                  XML_PARSE_NSCLEAN | XML_PARSE_NOCDATA | XML_PARSE_NONET | XML_PARSE_PEDANTIC | XML_PARSE_COMPACT |
                  XML_PARSE_HUGE | XML_PARSE_BIG_LINES,
    };
    if (is_path && strstr(source->bytes, "%00"))
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not contain percent-encoded NUL bytes");
    if (options & ~ALLOWED) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2,
                          "contains invalid flags (allowed flags: LIBXML_RECOVER, LIBXML_NOENT, LIBXML_DTDLOAD, "
                          "LIBXML_DTDATTR, LIBXML_DTDVALID, "
                          "LIBXML_NOERROR, LIBXML_NOWARNING, LIBXML_NOBLANKS, LIBXML_XINCLUDE, LIBXML_NSCLEAN, "
                          "LIBXML_NOCDATA, LIBXML_NONET, "
                          "LIBXML_PEDANTIC, LIBXML_COMPACT, LIBXML_PARSEHUGE, LIBXML_BIGLINES)");
    }
    if (cx->exception || !check_source(cx, source, is_path, options) ||
        !zl_dom_check_encoding(cx, encoding, 3, "must be a valid document encoding"))
        return NULL;
    xmlDocPtr tree = parse_xml(cx, source, is_path, (int)options, encoding);
    if (tree && encoding && !tree->encoding) tree->encoding = xmlStrdup(zl_xml_chars(encoding));
    zl_object *object = tree ? zl_dom_new_document(cx, tree, true) : NULL;
    if (object) zl_dom_modernize(zl_dom_document(object), (xmlNodePtr)tree);
    if (object && is_path) {
        xmlChar *address = zl_dom_address_of(cx, source);
        xmlFree((void *)tree->URL);
        tree->URL = address;
    }
    zl_xml_leave(cx);
    if (object || cx->exception) return object;
    if (is_path && strncmp(source->bytes, "php://", 6) != 0 &&
        !zl_stream_stat_path(cx, source->bytes, ZL_STAT_QUIET, &(struct stat){0})) {
        zl_throw(cx, ZL_EXCEPTION, "Cannot open file '%s'", source->bytes);
    } else {
        zl_dom_throw(cx, ZL_DOM_SYNTAX, "XML fragment is not well-formed");
    }
    return NULL;
}

//@ static function Dom\XMLDocument::createFromString(string $source, int $options = 0,
//@   ?path $overrideEncoding = null): Dom\XMLDocument
static zl_object *xml_create_from_string(zl_context *cx, zl_string *source, int64_t options, zl_string *encoding) {
    return create_from(cx, source, false, options, encoding);
}

//@ static function Dom\XMLDocument::createFromFile(path $path, int $options = 0,
//@   ?path $overrideEncoding = null): Dom\XMLDocument
static zl_object *xml_create_from_file(zl_context *cx, zl_string *path, int64_t options, zl_string *encoding) {
    return create_from(cx, path, true, options, encoding);
}

static void add_declaration(zl_context *cx, zl_buffer *buffer, zl_array *seen, const xmlChar *prefix,
                            const xmlChar *uri) {
    zl_string *key = zl_xml_string(cx, prefix) ?: zl_empty_string();
    if (!zl_array_find(seen, key) && (uri || !prefix) && !zl_xml_is(prefix, "xml")) {
        xmlChar *escaped = xmlEncodeSpecialChars(NULL, uri ?: BAD_CAST "");
        zl_buffer_format(cx, buffer, " xmlns%s%s=\"%s\"", prefix ? ":" : "", key->bytes, escaped);
        xmlFree(escaped);
    }
    zl_array_slot(cx, seen, zl_string_value(key));
    zl_string_release(cx, key);
}

// The text inside an element that declares every namespace in scope at `context`.
static zl_string *in_context(zl_context *cx, const xmlNode *context, const zl_string *text) {
    zl_buffer buffer = {0};
    zl_array *seen = zl_array_new_map(cx, 4);
    zl_buffer_add_text(cx, &buffer, "<context");
    for (const xmlNode *node = context; zl_dom_is_element(node); node = node->parent) {
        if (node->ns) add_declaration(cx, &buffer, seen, node->ns->prefix, node->ns->href);
        for (const xmlNode *attribute = (xmlNodePtr)node->properties; attribute; attribute = attribute->next) {
            const xmlChar *prefix = zl_dom_prefix(attribute) ? attribute->name : NULL;
            if (zl_xml_is(zl_dom_uri(attribute), ZL_XMLNS_NAMESPACE))
                add_declaration(cx, &buffer, seen, prefix, zl_dom_locate_namespace(node, prefix));
        }
    }
    zl_array_release(cx, seen);
    zl_buffer_add_byte(cx, &buffer, '>');
    zl_buffer_add_string(cx, &buffer, text);
    zl_buffer_add_text(cx, &buffer, "</context>");
    return zl_buffer_finish(cx, &buffer);
}

xmlNodePtr zl_dom_parse_xml_fragment(zl_context *cx, zl_xml_document *document, const xmlNode *context,
                                     const zl_string *text) {
    zl_string *source = in_context(cx, context, text);
    xmlDocPtr tree = xmlReadMemory(source->bytes, (int)zl_min_size(source->length, INT_MAX), NULL, "UTF-8",
                                   XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NSCLEAN);
    zl_string_release(cx, source);
    if (!tree) {
        zl_dom_throw(cx, ZL_DOM_SYNTAX, "XML fragment is not well-formed");
        return NULL;
    }
    xmlNodePtr fragment = xmlNewDocFragment(document->tree);
    for (xmlNodePtr child = xmlDocGetRootElement(tree)->children; child; child = child->next) {
        zl_dom_insert(cx, document, fragment, zl_dom_copy(cx, document, child, true), NULL);
    }
    xmlFreeDoc(tree);
    return fragment;
}

//@ function DOMDocumentFragment::appendXML(string $data): ~bool
//@ function Dom\DocumentFragment::appendXml(string $data): bool
static bool fragment_append_xml(zl_context *cx, zl_object *self, zl_string *text) {
    xmlNodePtr fragment = zl_dom_node(cx, self);
    if (!fragment || !zl_dom_check(cx, zl_dom_document(self), fragment->doc ? ZL_DOM_FINE : ZL_DOM_READ_ONLY))
        return false;
    xmlNodePtr nodes = NULL;
    bool parsed = xmlParseBalancedChunkMemory(fragment->doc, NULL, NULL, 0, zl_xml_chars(text), &nodes) == 0;
    for (xmlNodePtr next; parsed && nodes; nodes = next) {
        next = nodes->next;
        zl_dom_insert(cx, zl_dom_document(self), fragment, nodes, NULL);
        if (zl_dom_is_modern(self)) zl_dom_modernize(zl_dom_document(self), nodes);
    }
    zl_xml_leave(cx);
    return parsed;
}

xmlNodePtr zl_dom_node_to_save(zl_context *cx, zl_object *self, zl_object *part) {
    xmlNodePtr tree = zl_dom_node(cx, self);
    xmlNodePtr node = part && tree ? zl_dom_node(cx, part) : tree;
    return node && zl_dom_check(cx, zl_dom_document(self),
                                (xmlNodePtr)node->doc == tree ? ZL_DOM_FINE : ZL_DOM_WRONG_DOCUMENT)
               ? node
               : NULL;
}

zl_string *zl_dom_save_modern(zl_context *cx, const xmlNode *node, int options) {
    return zl_dom_encode(cx, zl_dom_xml_text(cx, node, false, options, false), node->doc->encoding);
}

//@ function DOMDocument::saveXML(?DOMNode $node = null, int $options = 0): ~string|false
//@ function Dom\XMLDocument::saveXml(?Dom\Node $node = null, int $options = 0): string|false
//@ function Dom\HTMLDocument::saveXml(?Dom\Node $node = null, int $options = 0): string|false
static zl_string *document_save_xml(zl_context *cx, zl_object *self, zl_object *part, int64_t wanted) {
    xmlNodePtr node = zl_dom_node_to_save(cx, self, part);
    if (!node) return NULL;
    int options = (wanted & (XML_SAVE_NO_DECL | XML_SAVE_NO_EMPTY)) |
                  (zl_dom_document(self)->settings & ZL_DOM_FORMATS_OUTPUT ? XML_SAVE_FORMAT : 0);
    if (zl_dom_is_modern(self)) return zl_dom_save_modern(cx, node, options);
    return zl_xml_serialize(cx, node, part ? "UTF-8" : (const char *)node->doc->encoding, options | XML_SAVE_AS_XML);
}

zl_value zl_dom_save_to(zl_context *cx, const zl_string *path, zl_string *text) {
    if (path->length == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
    int64_t length = zl_xml_write_file(cx, path, text);
    return length < 0 ? zl_bool(false) : zl_int(length);
}

//@ function DOMDocument::save(path $filename, int $options = 0): ~int|false
//@ function Dom\XMLDocument::saveXmlFile(path $filename, int $options = 0): int|false
//@ function Dom\HTMLDocument::saveXmlFile(path $filename, int $options = 0): int|false
static zl_value document_save(zl_context *cx, zl_object *self, zl_string *path, int64_t options) {
    return zl_dom_save_to(cx, path, document_save_xml(cx, self, NULL, options));
}

//@ function DOMDocument::saveHTML(?DOMNode $node = null): ~string|false
static zl_string *document_save_html(zl_context *cx, zl_object *self, zl_object *part) {
    xmlNodePtr node = zl_dom_node_to_save(cx, self, part);
    if (!node) return NULL;
    bool formats = zl_dom_document(self)->settings & ZL_DOM_FORMATS_OUTPUT;
    xmlChar *text = NULL;
    if (part) {
        xmlOutputBufferPtr output = xmlAllocOutputBuffer(NULL);
        bool is_fragment = node->type == XML_DOCUMENT_FRAG_NODE;
        for (xmlNodePtr each = is_fragment ? node->children : node; each; each = is_fragment ? each->next : NULL) {
            htmlNodeDumpFormatOutput(output, node->doc, each, NULL, formats);
        }
        text = xmlStrdup(xmlOutputBufferGetContent(output));
        xmlOutputBufferClose(output);
    } else {
        htmlDocDumpMemoryFormat(node->doc, &text, &(int){0}, formats);
    }
    zl_string *result = zl_xml_take(cx, text);
    zl_xml_leave(cx);
    return result;
}

//@ function DOMDocument::saveHTMLFile(path $filename): ~int|false
static zl_value document_save_html_file(zl_context *cx, zl_object *self, zl_string *path) {
    xmlDocPtr tree = (xmlDocPtr)zl_dom_node(cx, self);
    // The library replaces a wrong <meta> element as it likes, so only a missing one is left to it.
    if (tree && !htmlGetMetaEncoding(tree)) htmlSetMetaEncoding(tree, BAD_CAST "UTF-8");
    if (tree) zl_dom_document(self)->version++;
    return zl_dom_save_to(cx, path, document_save_html(cx, self, NULL));
}

static bool conclude(zl_context *cx, bool was_usable, const char *complaint, int status) {
    zl_xml_leave(cx);
    if (!was_usable && !cx->exception) zl_warn(cx, "%s", complaint);
    return was_usable && status == 0;
}

// Loading a schema can run PHP code, so the document is fetched afterwards.
static bool validate_by_schema(zl_context *cx, zl_object *self, xmlSchemaParserCtxtPtr parser, int64_t flags) {
    xmlSchemaSetParserErrors(parser, zl_xml_report, zl_xml_report, NULL);
    xmlSchemaPtr schema = xmlSchemaParse(parser);
    xmlSchemaFreeParserCtxt(parser);
    xmlDocPtr tree = schema ? (xmlDocPtr)zl_dom_node(cx, self) : NULL;
    xmlSchemaValidCtxtPtr validator = tree ? xmlSchemaNewValidCtxt(schema) : NULL;
    xmlSchemaSetValidOptions(validator, flags & XML_SCHEMA_VAL_VC_I_CREATE);
    xmlSchemaSetValidErrors(validator, zl_xml_report, zl_xml_report, NULL);
    int status = xmlSchemaValidateDoc(validator, tree);
    if (tree) zl_dom_document(self)->version++;
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    return conclude(cx, schema, "Invalid Schema", status);
}

static bool validate_by_grammar(zl_context *cx, zl_object *self, xmlRelaxNGParserCtxtPtr parser) {
    xmlRelaxNGSetParserErrors(parser, zl_xml_report, zl_xml_report, NULL);
    xmlRelaxNGPtr grammar = xmlRelaxNGParse(parser);
    xmlRelaxNGFreeParserCtxt(parser);
    xmlDocPtr tree = grammar ? (xmlDocPtr)zl_dom_node(cx, self) : NULL;
    xmlRelaxNGValidCtxtPtr validator = tree ? xmlRelaxNGNewValidCtxt(grammar) : NULL;
    xmlRelaxNGSetValidErrors(validator, zl_xml_report, zl_xml_report, NULL);
    int status = xmlRelaxNGValidateDoc(validator, tree);
    xmlRelaxNGFreeValidCtxt(validator);
    xmlRelaxNGFree(grammar);
    return conclude(cx, grammar, "Invalid RelaxNG", status);
}

//@ function DOMDocument::schemaValidate(path $filename, int $flags = 0): ~bool
//@ function Dom\Document::schemaValidate(path $filename, int $flags = 0): bool
static bool schema_validate(zl_context *cx, zl_object *self, zl_string *name, int64_t flags) {
    if (!check_source(cx, name, true, 0)) return conclude(cx, false, "Invalid Schema file source", -1);
    zl_string *path = zl_xml_absolute_path(cx, name);
    xmlSchemaParserCtxtPtr parser = xmlSchemaNewParserCtxt(path->bytes);
    zl_string_release(cx, path);
    return validate_by_schema(cx, self, parser, flags);
}

//@ function DOMDocument::schemaValidateSource(string $source, int $flags = 0): ~bool
//@ function Dom\Document::schemaValidateSource(string $source, int $flags = 0): bool
static bool schema_validate_source(zl_context *cx, zl_object *self, zl_string *source, int64_t flags) {
    return check_source(cx, source, false, 0) &&
           validate_by_schema(cx, self, xmlSchemaNewMemParserCtxt(source->bytes, (int)source->length), flags);
}

//@ function DOMDocument::relaxNGValidate(path $filename): ~bool
//@ function Dom\Document::relaxNgValidate(path $filename): bool
static bool grammar_validate(zl_context *cx, zl_object *self, zl_string *name) {
    if (!check_source(cx, name, true, 0)) return conclude(cx, false, "Invalid RelaxNG file source", -1);
    zl_string *path = zl_xml_absolute_path(cx, name);
    xmlRelaxNGParserCtxtPtr parser = xmlRelaxNGNewParserCtxt(path->bytes);
    zl_string_release(cx, path);
    return validate_by_grammar(cx, self, parser);
}

//@ function DOMDocument::relaxNGValidateSource(string $source): ~bool
//@ function Dom\Document::relaxNgValidateSource(string $source): bool
static bool grammar_validate_source(zl_context *cx, zl_object *self, zl_string *source) {
    return check_source(cx, source, false, 0) &&
           validate_by_grammar(cx, self, xmlRelaxNGNewMemParserCtxt(source->bytes, (int)source->length));
}

// For work that loads files, whose wrappers could drop the document or change it.
static zl_xml_handle *begin_reading(zl_context *cx, zl_object *self) {
    xmlNodePtr tree = zl_dom_node(cx, self);
    if (tree) zl_dom_document(self)->readers++;
    return tree ? zl_xml_acquire(cx, zl_dom_document(self), tree) : NULL;
}

static void end_reading(zl_context *cx, zl_xml_handle *handle) {
    handle->document->readers--;
    handle->document->version++;
    zl_xml_release(cx, handle);
    zl_xml_leave(cx);
}

// The library would do this itself, but looks at the doctype again after a stream wrapper may have removed it.
static bool load_external_subset(xmlDocPtr tree) {
    const xmlDtd *doctype = tree->intSubset;
    if (!doctype || tree->extSubset || (!doctype->SystemID && !doctype->ExternalID)) return true;
    xmlChar *public_id = xmlStrdup(doctype->ExternalID);
    xmlChar *system_id = xmlStrdup(doctype->SystemID);
    xmlChar *location = system_id ? xmlBuildURI(system_id, tree->URL) : NULL;
    xmlDtdPtr subset = location || !system_id ? xmlParseDTD(public_id, location) : NULL;
    if (!subset) zl_xml_report(NULL, "Could not load the external subset \"%s\"\n", system_id ?: public_id);
    if (tree->extSubset) {
        xmlFreeDtd(subset);
    } else {
        tree->extSubset = subset;
    }
    xmlFree(location);
    xmlFree(system_id);
    xmlFree(public_id);
    return tree->extSubset;
}

//@ function DOMDocument::validate(): ~bool
//@ function Dom\XMLDocument::validate(): bool
static bool document_validate(zl_context *cx, zl_object *self) {
    zl_xml_handle *handle = begin_reading(cx, self);
    if (!handle) return false;
    xmlValidCtxtPtr validator = xmlNewValidCtxt();
    validator->error = validator->warning = zl_xml_report;
    bool is_valid =
        load_external_subset(handle->document->tree) && xmlValidateDocument(validator, handle->document->tree);
    xmlFreeValidCtxt(validator);
    end_reading(cx, handle);
    return is_valid;
}

// The library frees an xi:include element and what is in it, so whatever scripts hold there is left with a copy's
// place.
static void detach_held_includes(zl_context *cx, zl_xml_document *document) {
    xmlNodePtr root = (xmlNodePtr)document->tree;
    for (xmlNodePtr node = root, next; node; node = next) {
        bool is_include =
            zl_dom_is_element(node) && xmlStrEqual(node->name, XINCLUDE_NODE) &&
            (xmlStrEqual(zl_dom_uri(node), XINCLUDE_NS) || xmlStrEqual(zl_dom_uri(node), XINCLUDE_OLD_NS));
        next = zl_xml_following(node, root, is_include);
        if (!is_include) continue;
        zl_dom_insert(cx, document, node->parent, zl_dom_copy(cx, document, node, true), node);
        zl_xml_discard(cx, document, node);
    }
}

//@ function Dom\XMLDocument::xinclude(int $options = 0): int
static int64_t document_xinclude(zl_context *cx, zl_object *self, int64_t options) {
    if (options < INT_MIN || options > INT_MAX) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "is too large");
    zl_xml_handle *handle = cx->exception ? NULL : begin_reading(cx, self);
    if (!handle) return 0;
    detach_held_includes(cx, handle->document);
    int count = xmlXIncludeProcessFlags(handle->document->tree, (int)options | XML_PARSE_NOXINCNODE);
    bool is_modern = handle->document->is_modern;
    if (is_modern) zl_dom_modernize(handle->document, handle->node);
    end_reading(cx, handle);
    if (count < 0 && is_modern) zl_dom_check(cx, NULL, ZL_DOM_INVALID_MODIFICATION);
    return count;
}

//@ function DOMDocument::xinclude(int $options = 0): ~int|false
static zl_value classic_xinclude(zl_context *cx, zl_object *self, int64_t options) {
    if (options != (int)options) zl_warn(cx, "Invalid flags");
    int64_t count = options == (int)options ? document_xinclude(cx, self, options) : 0;
    return count ? zl_int(count) : zl_bool(false);
}
