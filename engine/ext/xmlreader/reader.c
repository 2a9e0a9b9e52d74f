// XMLReader, a cursor over a document that is parsed as it goes.
#include "ext/dom/dom.h"
#include "vm/member.h"

#include <libxml/xmlreader.h>

typedef struct xml_reader {
    xmlTextReaderPtr reader;
    xmlParserInputBufferPtr input; // When the reader does not own it.
    xmlRelaxNGPtr grammar;
    bool is_busy; // A stream's wrapper or an entity loader may call back.
    zl_cleanup cleanup;
} xml_reader;

static xml_reader *state_of(zl_object *object) {
    return ZL_DATA(xml_reader, object);
}

// NULL when nothing is loaded, or while the library is at work. The library's functions all take that.
static xmlTextReaderPtr reader_of(zl_object *object) {
    return state_of(object)->is_busy ? NULL : state_of(object)->reader;
}

static void free_reader(void *data) {
    xml_reader *state = data;
    xml_reader old = *state;
    state->reader = NULL;
    state->input = NULL;
    state->grammar = NULL;
    state->is_busy = true;
    xmlFreeTextReader(old.reader);
    xmlFreeParserInputBuffer(old.input);
    xmlRelaxNGFree(old.grammar);
    state->is_busy = false;
}

static void close_reader(zl_context *cx, zl_object *object) {
    zl_cleanup_run(&state_of(object)->cleanup);
    zl_xml_leave(cx);
}

static const struct property {
    const char *name;
    int (*number)(xmlTextReaderPtr);
    int (*flag)(xmlTextReaderPtr);
    const xmlChar *(*text)(xmlTextReaderPtr);
} properties[] = {
    {"nodeType", .number = xmlTextReaderNodeType},
    {"name", .text = xmlTextReaderConstName},
    {"value", .text = xmlTextReaderConstValue},
    {"localName", .text = xmlTextReaderConstLocalName},
    {"depth", .number = xmlTextReaderDepth},
    {"isEmptyElement", .flag = xmlTextReaderIsEmptyElement},
    {"attributeCount", .number = xmlTextReaderAttributeCount},
    {"baseURI", .text = xmlTextReaderConstBaseUri},
    {"hasAttributes", .flag = xmlTextReaderHasAttributes},
    {"hasValue", .flag = xmlTextReaderHasValue},
    {"isDefault", .flag = xmlTextReaderIsDefault},
    {"namespaceURI", .text = xmlTextReaderConstNamespaceUri},
    {"prefix", .text = xmlTextReaderConstPrefix},
    {"xmlLang", .text = xmlTextReaderConstXmlLang},
};

static const struct property *find_property(const zl_string *name) {
#pragma unroll
    for (size_t i = 0; i < ZL_COUNT_OF(properties); i++) {
        if (zl_string_is(name, properties[i].name)) return &properties[i];
    }
    return NULL;
}

static bool handles_property(zl_context *cx, zl_object *object, zl_string *name) {
    return find_property(name);
}

static zl_value read_property(zl_context *cx, zl_object *object, zl_string *name, zl_access access) {
    const struct property *property = find_property(name);
    xmlTextReaderPtr reader = reader_of(object);
    if (property->text) return zl_xml_or_empty(zl_xml_string(cx, property->text(reader)));
    int number = reader ? (property->number ?: property->flag)(reader) : 0;
    if (number != -1) return property->flag ? zl_bool(number) : zl_int(number);
    if (!cx->exception) zl_throw(cx, ZL_ERROR, "Failed to read property because no XML data has been read yet");
    return zl_undefined();
}

static void write_property(zl_context *cx, zl_object *object, zl_string *name, zl_value value) {
    zl_throw(cx, ZL_ERROR, "Cannot modify readonly property %s::$%s", object->class->name->bytes, name->bytes);
}

static bool has_property(zl_context *cx, zl_object *object, zl_string *name, zl_presence presence) {
    return presence == ZL_PRESENCE_EXISTS || zl_xml_take_presence(cx, read_property(cx, object, name, 0), presence);
}

static void unset_property(zl_context *cx, zl_object *object, zl_string *name) {
    zl_throw(cx, ZL_ERROR, "Cannot unset %s::$%s", object->class->name->bytes, name->bytes);
}

static zl_array *list_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    if (purpose != ZL_PURPOSE_DEBUG) return NULL;
    zl_array *listed = zl_array_unshare(cx, zl_standard_properties(cx, object));
    ZL_TABLE_EACH (&ZL_CLASS(cx, XMLReader)->properties, entry) {
        zl_value value = read_property(cx, object, entry->key, 0);
        if (zl_is_defined(value)) zl_array_set(cx, listed, entry->key, value);
    }
    return listed;
}

static const zl_object_handlers handlers = {
    .properties = list_properties,
    .data_size = sizeof(xml_reader),
    .release = close_reader,
    .read_property = read_property,
    .write_property = write_property,
    .has_property = has_property,
    .unset_property = unset_property,
    .handles_property = handles_property,
};

//@ #[NotCloneable] class XMLReader handlers(handlers)
//@ const int XMLReader::NONE = 0
//@ const int XMLReader::ELEMENT = 1
//@ const int XMLReader::ATTRIBUTE = 2
//@ const int XMLReader::TEXT = 3
//@ const int XMLReader::CDATA = 4
//@ const int XMLReader::ENTITY_REF = 5
//@ const int XMLReader::ENTITY = 6
//@ const int XMLReader::PI = 7
//@ const int XMLReader::COMMENT = 8
//@ const int XMLReader::DOC = 9
//@ const int XMLReader::DOC_TYPE = 10
//@ const int XMLReader::DOC_FRAGMENT = 11
//@ const int XMLReader::NOTATION = 12
//@ const int XMLReader::WHITESPACE = 13
//@ const int XMLReader::SIGNIFICANT_WHITESPACE = 14
//@ const int XMLReader::END_ELEMENT = 15
//@ const int XMLReader::END_ENTITY = 16
//@ const int XMLReader::XML_DECLARATION = 17
//@ const int XMLReader::LOADDTD = 1
//@ const int XMLReader::DEFAULTATTRS = 2
//@ const int XMLReader::VALIDATE = 3
//@ const int XMLReader::SUBST_ENTITIES = 4
//@ #[Virtual] public int XMLReader::$attributeCount
//@ #[Virtual] public string XMLReader::$baseURI
//@ #[Virtual] public int XMLReader::$depth
//@ #[Virtual] public bool XMLReader::$hasAttributes
//@ #[Virtual] public bool XMLReader::$hasValue
//@ #[Virtual] public bool XMLReader::$isDefault
//@ #[Virtual] public bool XMLReader::$isEmptyElement
//@ #[Virtual] public string XMLReader::$localName
//@ #[Virtual] public string XMLReader::$name
//@ #[Virtual] public string XMLReader::$namespaceURI
//@ #[Virtual] public int XMLReader::$nodeType
//@ #[Virtual] public string XMLReader::$prefix
//@ #[Virtual] public string XMLReader::$value
//@ #[Virtual] public string XMLReader::$xmlLang

static bool is_idle(zl_context *cx, zl_object *self) {
    if (state_of(self)->is_busy) zl_throw(cx, ZL_ERROR, "XMLReader cannot be used while it is reading");
    return !cx->exception;
}

// Around the calls that may parse further. NULL when there is nothing to read, and then end() is not called.
static xmlTextReaderPtr begin(zl_context *cx, zl_object *self, const char *complaint) {
    xmlTextReaderPtr reader = is_idle(cx, self) ? reader_of(self) : NULL;
    if (!reader && complaint && !cx->exception) zl_throw(cx, ZL_ERROR, "%s", complaint);
    if (reader) state_of(self)->is_busy = true;
    return reader;
}

static bool end(zl_context *cx, zl_object *self, bool result) {
    state_of(self)->is_busy = false;
    zl_xml_leave(cx);
    return result;
}

static bool is_given(zl_context *cx, const zl_string *text, uint32_t number) {
    if (text && text->length == 0) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must not be empty");
    return !cx->exception;
}

//@ function XMLReader::close(): ~true
static void reader_close(zl_context *cx, zl_object *self) {
    if (is_idle(cx, self)) close_reader(cx, self);
}

// Exactly one of the first three is set.
typedef struct origin {
    zl_string *uri;
    zl_string *text;
    zl_stream *stream;
    zl_string *encoding;
    int64_t flags;
    zl_string *base;
} origin;

static bool check_origin(zl_context *cx, const origin *from) {
    zl_xml_enter(cx);
    return is_given(cx, from->uri ?: from->text, 1) &&
           zl_dom_check_encoding(cx, from->encoding, 2, "must be a valid character encoding");
}

static xmlTextReaderPtr open_input(zl_context *cx, xml_reader *state, const origin *from, const char *encoding) {
    if (from->text && from->text->length > INT_MAX) return NULL;
    state->input = from->stream ? zl_xml_input_of(cx, from->stream)
                                : xmlParserInputBufferCreateMem(from->text->bytes, (int)from->text->length,
                                                                XML_CHAR_ENCODING_NONE);
    xmlChar *base = from->stream ? xmlStrdup(zl_xml_chars(from->base)) : zl_xml_base_directory(cx);
    xmlTextReaderPtr reader = xmlNewTextReader(state->input, (char *)base);
    if (reader && xmlTextReaderSetup(reader, NULL, (char *)base, encoding, (int)from->flags) != 0) {
        xmlFreeTextReader(reader);
        reader = NULL;
    }
    xmlFree(base);
    return reader;
}

static bool load(zl_context *cx, zl_object *object, const origin *from) {
    if (!is_idle(cx, object)) return false;
    close_reader(cx, object);
    xml_reader *state = state_of(object);
    if (state->reader) return false;
    const char *encoding = from->encoding ? from->encoding->bytes : NULL;
    zl_string *path = from->uri ? zl_xml_absolute_path(cx, from->uri) : NULL;
    zl_cleanup_register(cx, &state->cleanup, free_reader, state);
    state->is_busy = true;
    state->reader =
        path ? xmlReaderForFile(path->bytes, encoding, (int)from->flags) : open_input(cx, state, from, encoding);
    zl_string_release(cx, path);
    return end(cx, object, state->reader);
}

// Called on an object it loads into that; called on the class it makes one.
static zl_value load_either(zl_context *cx, const origin *from, const char *complaint) {
    if (!check_origin(cx, from)) return zl_undefined();
    zl_object *self = zl_frame_this(cx->frame);
    zl_object *object = self ?: zl_object_new(cx, zl_frame_called_class(cx->frame));
    if (object && load(cx, object, from)) return self ? zl_bool(true) : zl_object_value(object);
    if (!self) zl_object_release(cx, object);
    if (!cx->exception) zl_warn(cx, "%s", complaint);
    return zl_bool(false);
}

static zl_object *construct(zl_context *cx, const origin *from) {
    return check_origin(cx, from) ? zl_construct(cx, zl_frame_called_class(cx->frame), 0, NULL, NULL) : NULL;
}

static zl_object *load_new(zl_context *cx, zl_object *object, const origin *from, const char *complaint) {
    if (object && !load(cx, object, from) && !cx->exception) zl_throw(cx, ZL_ERROR, "%s", complaint);
    return object;
}

//@ #[KeepsThis] static function XMLReader::open(path $uri, ?path $encoding = null, int $flags = 0)
static zl_value reader_open(zl_context *cx, zl_string *uri, zl_string *encoding, int64_t flags) {
    return load_either(cx, &(origin){.uri = uri, .encoding = encoding, .flags = flags}, "Unable to open source data");
}

//@ #[KeepsThis] static function XMLReader::XML(string $source, ?path $encoding = null, int $flags = 0)
static zl_value reader_xml(zl_context *cx, zl_string *text, zl_string *encoding, int64_t flags) {
    return load_either(cx, &(origin){.text = text, .encoding = encoding, .flags = flags}, "Unable to load source data");
}

//@ static function XMLReader::fromUri(path $uri, ?path $encoding = null, int $flags = 0): static
static zl_object *reader_from_uri(zl_context *cx, zl_string *uri, zl_string *encoding, int64_t flags) {
    origin from = {.uri = uri, .encoding = encoding, .flags = flags};
    return load_new(cx, construct(cx, &from), &from, "Unable to open source data");
}

//@ static function XMLReader::fromString(string $source, ?path $encoding = null, int $flags = 0): static
static zl_object *reader_from_string(zl_context *cx, zl_string *text, zl_string *encoding, int64_t flags) {
    origin from = {.text = text, .encoding = encoding, .flags = flags};
    return load_new(cx, construct(cx, &from), &from, "Unable to load source data");
}

//@ static function XMLReader::fromStream(resource $stream, ?path $encoding = null, int $flags = 0,
//@   ?path $documentUri = null): static
static zl_object *reader_from_stream(zl_context *cx, zl_resource *resource, zl_string *encoding, int64_t flags,
                                     zl_string *base) {
    origin from = {.encoding = encoding, .flags = flags, .base = base};
    zl_object *object = construct(cx, &from);
    from.stream = object ? zl_stream_argument(cx, resource, 1) : NULL; // The constructor may have closed it.
    return from.stream ? load_new(cx, object, &from, "Could not construct libxml reader") : object;
}

//@ function XMLReader::read(): ~bool
static bool reader_read(zl_context *cx, zl_object *self) {
    xmlTextReaderPtr reader = begin(cx, self, "Data must be loaded before reading");
    return reader && end(cx, self, xmlTextReaderRead(reader) == 1);
}

//@ function XMLReader::next(?string $name = null): ~bool
static bool reader_next(zl_context *cx, zl_object *self, zl_string *name) {
    xmlTextReaderPtr reader = begin(cx, self, "Data must be loaded before reading");
    if (!reader) return false;
    int status;
    do {
        status = xmlTextReaderNext(reader);
    } while (status == 1 && name && !xmlStrEqual(xmlTextReaderConstLocalName(reader), zl_xml_chars(name)));
    return end(cx, self, status == 1);
}

static zl_string *read_text(zl_context *cx, zl_object *self, xmlChar *(*read)(xmlTextReaderPtr)) {
    xmlTextReaderPtr reader = begin(cx, self, NULL);
    if (!reader) return zl_empty_string();
    zl_string *text = zl_xml_take(cx, read(reader));
    end(cx, self, true);
    return text ?: zl_empty_string();
}

//@ function XMLReader::readInnerXml(): ~string
static zl_string *reader_read_inner_xml(zl_context *cx, zl_object *self) {
    return read_text(cx, self, xmlTextReaderReadInnerXml);
}

//@ function XMLReader::readOuterXml(): ~string
static zl_string *reader_read_outer_xml(zl_context *cx, zl_object *self) {
    return read_text(cx, self, xmlTextReaderReadOuterXml);
}

//@ function XMLReader::readString(): ~string
static zl_string *reader_read_string(zl_context *cx, zl_object *self) {
    return read_text(cx, self, xmlTextReaderReadString);
}

//@ function XMLReader::getAttribute(string $name): ~?string
static zl_string *reader_get_attribute(zl_context *cx, zl_object *self, zl_string *name) {
    return is_given(cx, name, 1) ? zl_xml_take(cx, xmlTextReaderGetAttribute(reader_of(self), zl_xml_chars(name)))
                                 : NULL;
}

//@ function XMLReader::getAttributeNo(int $index): ~?string
static zl_string *reader_get_attribute_no(zl_context *cx, zl_object *self, int64_t index) {
    return zl_xml_take(cx, xmlTextReaderGetAttributeNo(reader_of(self), (int)index));
}

//@ function XMLReader::getAttributeNs(string $name, string $namespace): ~?string
static zl_string *reader_get_attribute_ns(zl_context *cx, zl_object *self, zl_string *name, zl_string *uri) {
    if (!is_given(cx, name, 1) || !is_given(cx, uri, 2)) return NULL;
    return zl_xml_take(cx, xmlTextReaderGetAttributeNs(reader_of(self), zl_xml_chars(name), zl_xml_chars(uri)));
}

//@ function XMLReader::lookupNamespace(string $prefix): ~?string
static zl_string *reader_lookup_namespace(zl_context *cx, zl_object *self, zl_string *prefix) {
    return is_given(cx, prefix, 1)
               ? zl_xml_take(cx, xmlTextReaderLookupNamespace(reader_of(self), zl_xml_chars(prefix)))
               : NULL;
}

//@ function XMLReader::moveToAttribute(string $name): ~bool
static bool reader_move_to_attribute(zl_context *cx, zl_object *self, zl_string *name) {
    return is_given(cx, name, 1) && xmlTextReaderMoveToAttribute(reader_of(self), zl_xml_chars(name)) == 1;
}

//@ function XMLReader::moveToAttributeNo(int $index): ~bool
static bool reader_move_to_attribute_no(zl_context *cx, zl_object *self, int64_t index) {
    return xmlTextReaderMoveToAttributeNo(reader_of(self), (int)index) == 1;
}

//@ function XMLReader::moveToAttributeNs(string $name, string $namespace): ~bool
static bool reader_move_to_attribute_ns(zl_context *cx, zl_object *self, zl_string *name, zl_string *uri) {
    return is_given(cx, name, 1) && is_given(cx, uri, 2) &&
           xmlTextReaderMoveToAttributeNs(reader_of(self), zl_xml_chars(name), zl_xml_chars(uri)) == 1;
}

//@ function XMLReader::moveToElement(): ~bool
static bool reader_move_to_element(zl_context *cx, zl_object *self) {
    return xmlTextReaderMoveToElement(reader_of(self)) == 1;
}

//@ function XMLReader::moveToFirstAttribute(): ~bool
static bool reader_move_to_first_attribute(zl_context *cx, zl_object *self) {
    return xmlTextReaderMoveToFirstAttribute(reader_of(self)) == 1;
}

//@ function XMLReader::moveToNextAttribute(): ~bool
static bool reader_move_to_next_attribute(zl_context *cx, zl_object *self) {
    return xmlTextReaderMoveToNextAttribute(reader_of(self)) == 1;
}

//@ function XMLReader::isValid(): ~bool
static bool reader_is_valid(zl_context *cx, zl_object *self) {
    return xmlTextReaderIsValid(reader_of(self)) == 1;
}

static bool has_parser(zl_context *cx, zl_object *self) {
    if (!reader_of(self)) zl_throw(cx, ZL_ERROR, "Cannot access parser properties before loading data");
    return reader_of(self);
}

//@ function XMLReader::getParserProperty(int $property): ~bool
static bool reader_get_parser_property(zl_context *cx, zl_object *self, int64_t property) {
    if (!has_parser(cx, self)) return false;
    int value = xmlTextReaderGetParserProp(reader_of(self), (int)property);
    if (value == -1) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a valid parser property");
    return value == 1;
}

//@ function XMLReader::setParserProperty(int $property, bool $value): ~bool
static bool reader_set_parser_property(zl_context *cx, zl_object *self, int64_t property, bool value) {
    if (!has_parser(cx, self)) return false;
    int status = xmlTextReaderSetParserProp(reader_of(self), (int)property, value);
    if (status == -1) zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be a valid parser property");
    return true;
}

static bool end_with_schema(zl_context *cx, zl_object *self, bool is_accepted) {
    if (!end(cx, self, is_accepted) && !cx->exception) zl_warn(cx, "Schema contains errors");
    return is_accepted;
}

//@ function XMLReader::setSchema(?path $filename): ~bool
static bool reader_set_schema(zl_context *cx, zl_object *self, zl_string *path) {
    xmlTextReaderPtr reader = is_given(cx, path, 1) ? begin(cx, self, "Schema must be set prior to reading") : NULL;
    return reader && end_with_schema(cx, self, xmlTextReaderSchemaValidate(reader, path ? path->bytes : NULL) == 0);
}

static bool set_grammar(zl_context *cx, zl_object *self, zl_string *source, bool is_path) {
    if (!is_given(cx, source, 1) || !is_idle(cx, self)) return false;
    xmlTextReaderPtr reader = begin(cx, self, NULL);
    xmlRelaxNGPtr grammar = NULL;
    if (reader && source && source->length <= INT_MAX) {
        xmlRelaxNGParserCtxtPtr parser = is_path ? xmlRelaxNGNewParserCtxt(source->bytes)
                                                 : xmlRelaxNGNewMemParserCtxt(source->bytes, (int)source->length);
        grammar = xmlRelaxNGParse(parser);
        xmlRelaxNGFreeParserCtxt(parser);
    }
    bool is_accepted = (grammar || !source) && xmlTextReaderRelaxNGSetSchema(reader, grammar) == 0;
    xmlRelaxNGFree(is_accepted ? state_of(self)->grammar : grammar);
    if (is_accepted) state_of(self)->grammar = grammar;
    return end_with_schema(cx, self, is_accepted);
}

//@ function XMLReader::setRelaxNGSchema(?path $filename): ~bool
static bool reader_set_relax_ng_schema(zl_context *cx, zl_object *self, zl_string *path) {
    return set_grammar(cx, self, path, true);
}

//@ function XMLReader::setRelaxNGSchemaSource(?string $source): ~bool
static bool reader_set_relax_ng_schema_source(zl_context *cx, zl_object *self, zl_string *source) {
    return set_grammar(cx, self, source, false);
}

//@ function XMLReader::expand(?DOMNode $baseNode = null): ~DOMNode|false
static zl_object *reader_expand(zl_context *cx, zl_object *self, zl_object *base) {
    if (base && !zl_dom_node(cx, base)) return NULL;
    xmlTextReaderPtr reader = begin(cx, self, "Data must be loaded before expanding");
    if (!reader) return NULL;
    xmlNodePtr node = xmlTextReaderExpand(reader);
    bool is_copyable = node && node->type != XML_NAMESPACE_DECL;
    xmlNodePtr copy = is_copyable ? xmlDocCopyNode(node, base ? zl_dom_document(base)->tree : NULL, 1) : NULL;
    zl_object *result =
        copy ? zl_dom_wrap(cx, base ? zl_dom_document(base) : zl_xml_document_new(cx, NULL), copy) : NULL;
    end(cx, self, true);
    if (!result && !cx->exception)
        zl_warn(cx, node ? "Cannot expand this node type" : "An Error Occurred while expanding");
    return result;
}
