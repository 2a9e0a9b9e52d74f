// The event-based XML parser, on libxml2's push parser.
#include "ext/libxml/libxml.h"

#include <libxml/SAX2.h>
#include <libxml/parserInternals.h>

//@ const int XML_ERROR_NONE = 0
//@ const int XML_ERROR_NO_MEMORY = 1
//@ const int XML_ERROR_SYNTAX = 2
//@ const int XML_ERROR_NO_ELEMENTS = 3
//@ const int XML_ERROR_INVALID_TOKEN = 4
//@ const int XML_ERROR_UNCLOSED_TOKEN = 5
//@ const int XML_ERROR_PARTIAL_CHAR = 6
//@ const int XML_ERROR_TAG_MISMATCH = 7
//@ const int XML_ERROR_DUPLICATE_ATTRIBUTE = 8
//@ const int XML_ERROR_JUNK_AFTER_DOC_ELEMENT = 9
//@ const int XML_ERROR_PARAM_ENTITY_REF = 10
//@ const int XML_ERROR_UNDEFINED_ENTITY = 11
//@ const int XML_ERROR_RECURSIVE_ENTITY_REF = 12
//@ const int XML_ERROR_ASYNC_ENTITY = 13
//@ const int XML_ERROR_BAD_CHAR_REF = 14
//@ const int XML_ERROR_BINARY_ENTITY_REF = 15
//@ const int XML_ERROR_ATTRIBUTE_EXTERNAL_ENTITY_REF = 16
//@ const int XML_ERROR_MISPLACED_XML_PI = 17
//@ const int XML_ERROR_UNKNOWN_ENCODING = 18
//@ const int XML_ERROR_INCORRECT_ENCODING = 19
//@ const int XML_ERROR_UNCLOSED_CDATA_SECTION = 20
//@ const int XML_ERROR_EXTERNAL_ENTITY_HANDLING = 21
//@ const string XML_SAX_IMPL = "libxml"

//@ constants
enum {
    XML_OPTION_CASE_FOLDING = 1,
    XML_OPTION_TARGET_ENCODING,
    XML_OPTION_SKIP_TAGSTART,
    XML_OPTION_SKIP_WHITE,
    XML_OPTION_PARSE_HUGE
};

typedef enum event {
    START,
    END,
    TEXT,
    INSTRUCTION,
    DEFAULT,
    UNPARSED_ENTITY,
    NOTATION,
    EXTERNAL_ENTITY,
    START_NAMESPACE,
    END_NAMESPACE,
    EVENT_COUNT
} event;

static const char *const setter_names[] = {"xml_set_element_handler",
                                           "xml_set_element_handler",
                                           "xml_set_character_data_handler",
                                           "xml_set_processing_instruction_handler",
                                           "xml_set_default_handler",
                                           "xml_set_unparsed_entity_decl_handler",
                                           "xml_set_notation_decl_handler",
                                           "xml_set_external_entity_ref_handler",
                                           "xml_set_start_namespace_decl_handler",
                                           "xml_set_end_namespace_decl_handler"};

typedef struct encoding {
    const char *name;
    uint32_t limit; // The highest code point; 0 for UTF-8.
} encoding;

static const encoding encodings[] = {{"UTF-8", 0}, {"ISO-8859-1", 0xFF}, {"US-ASCII", 0x7F}};

enum { MOST_LEVELS = 255 };

typedef struct xml_parser {
    zl_context *cx;
    zl_object *self;
    xmlParserCtxtPtr context;
    zl_callable handlers[EVENT_COUNT];
    zl_object *receiver;     // Of handlers given as method names.
    uint32_t named_handlers; // A bit for each of those.
    const encoding *target;
    char separator[2];
    bool uses_namespaces;
    bool folds_case;
    bool skips_white;
    bool allows_huge;
    bool is_parsing;
    int64_t skipped_bytes;
    int64_t level;
    struct {
        zl_array *values; // NULL unless xml_parse_into_struct() runs.
        zl_array *index;
        zl_array *open_tags;
        bool last_was_open;
    } tree;
    zl_cleanup cleanup;
} xml_parser;

static xml_parser *parser_of(zl_object *object) {
    return ZL_DATA(xml_parser, object);
}

static zl_string *decode(const xml_parser *parser, const xmlChar *text, size_t length) {
    if (!parser->target->limit) return zl_string_new(parser->cx, (const char *)text, length);
    zl_buffer buffer = {0};
    for (size_t at = 0; at < length;) {
        int size = (int)zl_min_size(length - at, 4);
        int point = xmlGetUTF8Char(text + at, &size);
        zl_buffer_add_byte(parser->cx, &buffer,
                           point >= 0 && (uint32_t)point <= parser->target->limit ? (char)point : '?');
        at += zl_max_size(size, 1);
    }
    return zl_buffer_finish(parser->cx, &buffer);
}

static zl_value text_or_false(const xml_parser *parser, const xmlChar *text) {
    return text ? zl_string_value(decode(parser, text, xmlStrlen(text))) : zl_bool(false);
}

static zl_string *tag_name(const xml_parser *parser, const xmlChar *uri, const xmlChar *name) {
    zl_string *joined =
        uri ? zl_string_format(parser->cx, "%s%s%s", uri, parser->separator, name) : zl_xml_string(parser->cx, name);
    zl_string *tag = decode(parser, zl_xml_chars(joined), joined->length);
    zl_string_release(parser->cx, joined);
    if (parser->folds_case) tag = zl_string_resize(parser->cx, tag, tag->length);
    for (size_t i = 0; parser->folds_case && i < tag->length; i++) {
        tag->bytes[i] = zl_upper(tag->bytes[i]);
    }
    return tag;
}

static zl_value element_name(const xml_parser *parser, const xmlChar *uri, const xmlChar *name) {
    zl_string *tag = tag_name(parser, uri, name);
    size_t skipped = zl_min_size(parser->skipped_bytes, tag->length);
    zl_value rest = zl_string_value(zl_string_slice(parser->cx, tag, skipped, tag->length - skipped));
    zl_string_release(parser->cx, tag);
    return rest;
}

// Takes the arguments over; the first is left for the parser.
static bool emit(xml_parser *parser, event kind, uint32_t count, zl_value *arguments) {
    zl_context *cx = parser->cx;
    zl_value result = zl_undefined();
    arguments[0] = zl_object_value(parser->self);
    if (parser->handlers[kind].function) {
        zl_callable handler = zl_callable_retain(&parser->handlers[kind]);
        result = zl_call(cx, &handler, count, arguments);
        zl_callable_release(cx, &handler);
    }
    for (uint32_t i = 1; i < count; i++) {
        zl_release(cx, arguments[i]);
    }
    bool succeeded = kind == EXTERNAL_ENTITY && zl_is_defined(result) && zl_to_int(cx, result);
    zl_release(cx, result);
    return succeeded;
}

// Takes the markup over.
static void emit_default(xml_parser *parser, zl_string *markup) {
    emit(parser, DEFAULT, 2, (zl_value[]){{0}, zl_string_value(decode(parser, zl_xml_chars(markup), markup->length))});
    zl_string_release(parser->cx, markup);
}

static bool handles(const xml_parser *parser, event kind) {
    return parser->handlers[kind].function || (parser->tree.values && kind <= TEXT);
}

static zl_array *last_entry(const xml_parser *parser) {
    return parser->tree.values->values[parser->tree.values->count - 1].array;
}

// Takes the text over, which is undefined for all but "cdata".
static zl_array *add_entry(xml_parser *parser, zl_value tag, zl_string *type, zl_value text) {
    zl_context *cx = parser->cx;
    zl_value *positions = zl_array_slot(cx, parser->tree.index, zl_key_of(tag.string));
    if (zl_is(*positions, ZL_NULL)) *positions = zl_array_value(zl_array_new(cx, 2));
    zl_array_push(cx, positions->array, zl_int(parser->tree.values->count));
    zl_array *entry = zl_array_new(cx, 5);
    zl_array_push(cx, parser->tree.values, zl_array_value(entry));
    zl_array_set(cx, entry, ZL_STR("tag"), zl_retain(tag));
    if (zl_is_defined(text)) zl_array_set(cx, entry, ZL_STR("value"), text);
    zl_array_set(cx, entry, ZL_STR("type"), zl_string_value(type));
    zl_array_set(cx, entry, ZL_STR("level"), zl_int(parser->level));
    return entry;
}

static bool builds_tree(xml_parser *parser) {
    if (parser->tree.values && parser->level == MOST_LEVELS + 1)
        zl_warn(parser->cx, "Maximum depth exceeded - Results truncated");
    return parser->tree.values && parser->level <= MOST_LEVELS && !parser->cx->exception;
}

// What a call-back of the library was given.
typedef struct notice {
    xml_parser *parser;
    const xmlChar *texts[5];
    const xmlChar **attributes;
    const xmlChar **namespaces;
    int count; // Of attributes, or of bytes.
    int namespace_count;
} notice;

static void deliver(void *context, void (*run)(zl_context *, void *), notice details) {
    details.parser = ((xmlParserCtxtPtr)context)->_private;
    if (!zl_xml_guard(details.parser->cx, run, &details)) xmlStopParser(details.parser->context);
}

static zl_array *attributes_of(const notice *start) {
    const xml_parser *parser = start->parser;
    zl_array *attributes = zl_array_new(parser->cx, 0);
    for (int i = 0; parser->uses_namespaces ? i < start->count : start->attributes && start->attributes[2 * i]; i++) {
        const xmlChar **fields = start->attributes + i * (parser->uses_namespaces ? 5 : 2);
        zl_string *name = tag_name(parser, parser->uses_namespaces ? fields[2] : NULL, fields[0]);
        zl_string *value = parser->uses_namespaces ? decode(parser, fields[3], fields[4] - fields[3])
                                                   : decode(parser, fields[1], xmlStrlen(fields[1]));
        zl_array_set_key(parser->cx, attributes, zl_key_of(name), zl_string_value(value));
        zl_string_release(parser->cx, name);
    }
    return attributes;
}

// The tag as it stands in the input, which is just behind the parser.
static zl_string *current_start_tag(const xml_parser *parser) {
    const xmlParserInput *input = parser->context->input;
    const xmlChar *start = input->cur;
    while (start > input->base && *start != '<') {
        start--;
    }
    return zl_string_format(parser->cx, "%.*s>", (int)(input->cur - start), start);
}

static void run_start(zl_context *cx, void *data) {
    const notice *start = data;
    xml_parser *parser = start->parser;
    for (int i = 0; i < start->namespace_count; i++) {
        emit(parser, START_NAMESPACE, 3,
             (zl_value[]){{0},
                          text_or_false(parser, start->namespaces[2 * i]),
                          text_or_false(parser, start->namespaces[2 * i + 1])});
    }
    if (!handles(parser, START) && !handles(parser, END)) {
        if (handles(parser, DEFAULT)) emit_default(parser, current_start_tag(parser));
        return;
    }
    parser->level++;
    zl_value tag = element_name(parser, start->texts[2], start->texts[0]);
    zl_value attributes = zl_array_value(attributes_of(start));
    emit(parser, START, 3, (zl_value[]){{0}, zl_retain(tag), zl_retain(attributes)});
    if (builds_tree(parser)) {
        zl_array *entry = add_entry(parser, tag, ZL_STR("open"), zl_undefined());
        if (attributes.array->count) zl_array_set(cx, entry, ZL_STR("attributes"), zl_retain(attributes));
        zl_array_set_int(cx, parser->tree.open_tags, parser->level, zl_retain(tag));
        parser->tree.last_was_open = true;
    }
    zl_release(cx, attributes);
    zl_release(cx, tag);
}

static void run_end(zl_context *cx, void *data) {
    const notice *end = data;
    xml_parser *parser = end->parser;
    if (!handles(parser, START) && !handles(parser, END)) {
        const xmlChar *prefix = end->texts[1];
        if (handles(parser, DEFAULT))
            emit_default(parser,
                         zl_string_format(cx, "</%s%s%s>", prefix ?: BAD_CAST "", prefix ? ":" : "", end->texts[0]));
        return;
    }
    zl_value tag = element_name(parser, end->texts[2], end->texts[0]);
    emit(parser, END, 2, (zl_value[]){{0}, zl_retain(tag)});
    if (parser->tree.values && parser->tree.last_was_open) {
        zl_array_set(cx, last_entry(parser), ZL_STR("type"), zl_string_value(ZL_STR("complete")));
    } else if (parser->tree.values && parser->level <= MOST_LEVELS) {
        add_entry(parser, tag, ZL_STR("close"), zl_undefined());
    }
    parser->tree.last_was_open = false;
    parser->level--;
    zl_release(cx, tag);
}

static void add_text_to_tree(xml_parser *parser, zl_string *text) {
    zl_context *cx = parser->cx;
    zl_array *last = parser->tree.values->count ? last_entry(parser) : NULL;
    bool continues =
        parser->tree.last_was_open || (last && zl_string_is(zl_array_find(last, ZL_STR("type"))->string, "cdata"));
    zl_value *value = continues ? zl_array_find(last, ZL_STR("value")) : NULL;
    const zl_value *tag = zl_array_find_int(parser->tree.open_tags, parser->level);
    if (value) {
        size_t length = value->string->length;
        *value = zl_string_value(zl_string_resize(cx, value->string, length + text->length));
        memcpy(value->string->bytes + length, text->bytes, text->length);
    } else if (parser->skips_white && strspn(text->bytes, " \t\n") == text->length) {
        return;
    } else if (continues) {
        zl_array_set(cx, last, ZL_STR("value"), zl_retain(zl_string_value(text)));
    } else if (tag && builds_tree(parser)) {
        add_entry(parser, *tag, ZL_STR("cdata"), zl_retain(zl_string_value(text)));
    }
}

static void run_text(zl_context *cx, void *data) {
    const notice *piece = data;
    xml_parser *parser = piece->parser;
    zl_string *text = decode(parser, piece->texts[0], piece->count);
    emit(parser, handles(parser, TEXT) ? TEXT : DEFAULT, 2, (zl_value[]){{0}, zl_retain(zl_string_value(text))});
    if (parser->tree.values && !cx->exception) add_text_to_tree(parser, text);
    zl_string_release(cx, text);
}

static void run_instruction(zl_context *cx, void *data) {
    const notice *found = data;
    xml_parser *parser = found->parser;
    if (handles(parser, INSTRUCTION)) {
        emit(parser, INSTRUCTION, 3,
             (zl_value[]){{0}, text_or_false(parser, found->texts[0]), text_or_false(parser, found->texts[1])});
    } else {
        emit_default(parser, zl_string_format(cx, "<?%s %s?>", found->texts[0], found->texts[1] ?: BAD_CAST ""));
    }
}

static void run_markup(zl_context *cx, void *data) {
    const notice *found = data;
    emit_default(found->parser, zl_string_format(cx, "%s%s%s", found->texts[0], found->texts[1], found->texts[2]));
}

// `count` says which kind.
static void run_declaration(zl_context *cx, void *data) {
    const notice *found = data;
    zl_value arguments[6];
    uint32_t count = found->count == UNPARSED_ENTITY ? 6 : 5;
    for (uint32_t i = 1; i < count; i++) {
        arguments[i] = text_or_false(found->parser, found->texts[i - 1]);
    }
    if (emit(found->parser, found->count, count, arguments) || found->count != EXTERNAL_ENTITY) return;
    xmlStopParser(found->parser->context);
    found->parser->context->errNo = 21; // XML_ERROR_EXTERNAL_ENTITY_HANDLING
}

static void on_start(void *context, const xmlChar *name, const xmlChar **attributes) {
    deliver(context, run_start, (notice){.texts = {name}, attributes});
}

static void on_start_ns(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                        int namespace_count, const xmlChar **namespaces, int count, int defaulted,
                        const xmlChar **attributes) {
    deliver(context, run_start, (notice){.texts = {name, prefix, uri}, attributes, namespaces, count, namespace_count});
}

static void on_end_ns(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri) {
    deliver(context, run_end, (notice){.texts = {name, prefix, uri}});
}

static void on_end(void *context, const xmlChar *name) {
    on_end_ns(context, name, NULL, NULL);
}

static void on_text(void *context, const xmlChar *text, int length) {
    deliver(context, run_text, (notice){.texts = {text}, .count = length});
}

static void on_instruction(void *context, const xmlChar *target, const xmlChar *data) {
    deliver(context, run_instruction, (notice){.texts = {target, data}});
}

static void on_comment(void *context, const xmlChar *text) {
    deliver(context, run_markup, (notice){.texts = {BAD_CAST "<!--", text, BAD_CAST "-->"}});
}

static void on_notation(void *context, const xmlChar *name, const xmlChar *public_id, const xmlChar *system_id) {
    deliver(context, run_declaration, (notice){.texts = {name, NULL, system_id, public_id}, .count = NOTATION});
}

static void on_unparsed_entity(void *context, const xmlChar *name, const xmlChar *public_id, const xmlChar *system_id,
                               const xmlChar *notation) {
    deliver(context, run_declaration,
            (notice){.texts = {name, NULL, system_id, public_id, notation}, .count = UNPARSED_ENTITY});
}

// In content, an entity's text is passed on unparsed, and an external one is only ever the script's to load.
static xmlEntityPtr on_entity(void *data, const xmlChar *name) {
    xmlParserCtxtPtr context = data;
    const xml_parser *parser = context->_private;
    xmlEntityPtr entity = xmlGetPredefinedEntity(name) ?: xmlGetDocEntity(context->myDoc, name);
    if (context->inSubset || context->instate == XML_PARSER_ATTRIBUTE_VALUE ||
        context->instate == XML_PARSER_ENTITY_VALUE)
        return entity;
    if (entity && entity->etype == XML_EXTERNAL_GENERAL_PARSED_ENTITY) {
        notice details = {.texts = {name, BAD_CAST "", entity->SystemID, entity->ExternalID}, .count = EXTERNAL_ENTITY};
        if (handles(parser, EXTERNAL_ENTITY)) deliver(context, run_declaration, details);
    } else if (handles(parser, DEFAULT) &&
               !(entity && entity->etype == XML_INTERNAL_PREDEFINED_ENTITY && handles(parser, TEXT))) {
        deliver(context, run_markup, (notice){.texts = {BAD_CAST "&", name, BAD_CAST ";"}});
    } else if (entity && entity->content && handles(parser, TEXT)) {
        on_text(context, entity->content, xmlStrlen(entity->content));
    }
    return entity;
}

static void ignore_error(void *context, const char *format, ...) {
}

static void free_context(void *data) {
    xmlParserCtxtPtr context = data;
    xmlFreeDoc(context->myDoc);
    xmlFreeParserCtxt(context);
}

static void release_parser(zl_context *cx, zl_object *object) {
    xml_parser *parser = parser_of(object);
    zl_cleanup_run(&parser->cleanup);
    for (event kind = 0; kind < EVENT_COUNT; kind++) {
        zl_callable_release(cx, &parser->handlers[kind]);
    }
    zl_object_release(cx, parser->receiver);
}

static void traverse_parser(zl_visitor *visitor, zl_object *object) {
    const xml_parser *parser = parser_of(object);
    for (event kind = 0; kind < EVENT_COUNT; kind++) {
        zl_callable_traverse(visitor, &parser->handlers[kind]);
    }
    if (parser->receiver) zl_visit(visitor, zl_object_value(parser->receiver));
}

static void refuse_new(zl_context *cx, const zl_class *class) {
    zl_throw(cx, ZL_ERROR,
             "Cannot directly construct XMLParser, use xml_parser_create() or xml_parser_create_ns() instead");
}

static int compare_parsers(zl_context *cx, zl_value left, zl_value right) {
    return zl_kind_of(left) == zl_kind_of(right) ? left.object != right.object : zl_standard_compare(cx, left, right);
}

static const zl_object_handlers handlers = {.data_size = sizeof(xml_parser),
                                            .release = release_parser,
                                            .traverse = traverse_parser,
                                            .refuse_new = refuse_new,
                                            .compare = compare_parsers};

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class XMLParser handlers(handlers)

static const encoding *find_encoding(const zl_string *name) {
    for (size_t i = 0; i < ZL_COUNT_OF(encodings); i++) {
        if (zl_string_is_folded(name, encodings[i].name)) return &encodings[i];
    }
    return NULL;
}

//@ function xml_parser_create_ns(?string $encoding = null, string $separator = ":"): XMLParser
static zl_object *fn_create_ns(zl_context *cx, zl_string *encoding_name, zl_string *separator) {
    const encoding *target = zl_xml_nonempty(encoding_name) ? find_encoding(encoding_name) : encodings;
    if (!target) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "is not a supported source encoding");
        return NULL;
    }
    zl_xml_enter(cx);
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, XMLParser));
    xml_parser *parser = parser_of(object);
    *parser = (xml_parser){cx,
                           object,
                           .target = target,
                           .separator = {separator ? separator->bytes[0] : 0},
                           .uses_namespaces = separator,
                           .folds_case = true};
    xmlSAXHandler sax = {.getEntity = on_entity,
                         .notationDecl = on_notation,
                         .unparsedEntityDecl = on_unparsed_entity,
                         .startElement = on_start,
                         .endElement = on_end,
                         .characters = on_text,
                         .ignorableWhitespace = on_text,
                         .processingInstruction = on_instruction,
                         .comment = on_comment,
                         .cdataBlock = on_text,
                         .error = ignore_error,
                         .initialized = separator ? XML_SAX2_MAGIC : 1,
                         .startElementNs = on_start_ns,
                         .endElementNs = on_end_ns};
    parser->context = xmlCreatePushParserCtxt(&sax, NULL, NULL, 0, NULL);
    zl_cleanup_register(cx, &parser->cleanup, free_context, parser->context);
    parser->context->_private = parser;
    xmlCtxtUseOptions(parser->context, XML_PARSE_OLDSAX | XML_PARSE_NOENT);
    parser->context->wellFormed = 0; // Then the library leaves the expansion of entities in content to on_entity().
    return object;
}

//@ function xml_parser_create(?string $encoding = null): XMLParser
static zl_object *fn_create(zl_context *cx, zl_string *encoding_name) {
    return fn_create_ns(cx, encoding_name, NULL);
}

//@ #[Deprecated(since: '8.4', message: 'provide a proper method callable to xml_set_*_handler() functions')]
//@   function xml_set_object(XMLParser $parser, object $object): true
static void fn_set_object(zl_context *cx, zl_object *self, zl_object *receiver) {
    xml_parser *parser = parser_of(self);
    zl_object *old = parser->receiver;
    for (event kind = 0; old && kind < EVENT_COUNT; kind++) {
        zl_callable *handler = &parser->handlers[kind];
        if (!(parser->named_handlers >> kind & 1)) continue;
        const zl_function *method = zl_table_find_folded(cx, &receiver->class->methods, handler->function->name);
        if (!method) {
            zl_throw_argument(
                cx, ZL_VALUE_ERROR, 2,
                "cannot safely swap to object of class %s as method \"%s\" does not exist, which was set via %s()",
                receiver->class->name->bytes, handler->function->name->bytes, setter_names[kind]);
            return;
        }
        zl_callable_release(cx, handler);
        *handler =
            zl_callable_retain(&(zl_callable){method, method->flags & ZL_STATIC ? NULL : receiver, receiver->class});
    }
    parser->receiver = zl_object_retain(receiver);
    zl_object_release(cx, old);
}

static bool resolve_method(zl_context *cx, const xml_parser *parser, zl_string *name, uint32_t number,
                           zl_callable *callable) {
    if (!(number == 3 && parser->named_handlers >> START & 1))
        zl_complain(cx, ZL_E_DEPRECATED, "Passing non-callable strings is deprecated since 8.4");
    zl_object *receiver = parser->receiver;
    if (cx->exception || name->length == 0) return false;
    const zl_function *method = receiver ? zl_table_find_folded(cx, &receiver->class->methods, name) : NULL;
    if (!receiver) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, number,
                          "an object must be set via xml_set_object() to be able to lookup method");
    } else if (!method) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, number, "method %s::%s() does not exist", receiver->class->name->bytes,
                          name->bytes);
    } else {
        *callable = (zl_callable){method, method->flags & ZL_STATIC ? NULL : receiver, receiver->class};
    }
    return method;
}

static void set_handler(zl_context *cx, zl_object *self, event kind, zl_value value, uint32_t number) {
    xml_parser *parser = parser_of(self);
    zl_callable callable = {0};
    bool is_named = false;
    if (!zl_is(value, ZL_NULL) && !zl_resolve_callable(cx, value, &callable, NULL)) {
        callable = (zl_callable){0};
        if (!zl_is(value, ZL_STRING)) {
            zl_throw_argument(cx, ZL_TYPE_ERROR, number, "must be of type callable|string|null");
        } else {
            is_named = resolve_method(cx, parser, value.string, number, &callable);
        }
    }
    if (cx->exception) return;
    zl_callable old = parser->handlers[kind];
    parser->handlers[kind] = zl_callable_retain(&callable);
    parser->named_handlers = (parser->named_handlers & ~(1U << kind)) | is_named << kind;
    zl_callable_finish(cx, &callable);
    zl_callable_release(cx, &old);
}

//@ function xml_set_element_handler(XMLParser $parser, #[Unchecked] callable|string|null $start_handler,
//@   #[Unchecked] callable|string|null $end_handler): true
static void fn_set_element_handler(zl_context *cx, zl_object *self, zl_value start, zl_value end) {
    set_handler(cx, self, START, start, 2);
    if (!cx->exception) set_handler(cx, self, END, end, 3);
}

//@ function xml_set_character_data_handler(XMLParser $parser,
//@   #[Unchecked] callable|string|null $handler): true
//@ function xml_set_processing_instruction_handler(XMLParser $parser,
//@   #[Unchecked] callable|string|null $handler): true
//@ function xml_set_default_handler(XMLParser $parser,
//@   #[Unchecked] callable|string|null $handler): true
//@ function xml_set_unparsed_entity_decl_handler(XMLParser $parser,
//@   #[Unchecked] callable|string|null $handler): true
//@ function xml_set_notation_decl_handler(XMLParser $parser,
//@   #[Unchecked] callable|string|null $handler): true
//@ function xml_set_external_entity_ref_handler(XMLParser $parser,
//@   #[Unchecked] callable|string|null $handler): true
//@ function xml_set_start_namespace_decl_handler(XMLParser $parser,
//@   #[Unchecked] callable|string|null $handler): true
//@ function xml_set_end_namespace_decl_handler(XMLParser $parser,
//@   #[Unchecked] callable|string|null $handler): true
static void fn_set_handler(zl_context *cx, zl_object *self, zl_value handler) {
    event kind = TEXT;
    while (!zl_string_is(cx->frame->function->name, setter_names[kind])) {
        kind++;
    }
    set_handler(cx, self, kind, handler, 2);
}

static bool is_idle(zl_context *cx, const xml_parser *parser) {
    if (parser->is_parsing) zl_throw(cx, ZL_ERROR, "Parser must not be called recursively");
    return !parser->is_parsing;
}

//@ function xml_parse(XMLParser $parser, string $data, bool $is_final = false): int
static int64_t fn_parse(zl_context *cx, zl_object *self, zl_string *data, bool is_final) {
    xml_parser *parser = parser_of(self);
    if (data->length > INT_MAX) zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "is too long");
    if (cx->exception || !is_idle(cx, parser)) return 0;
    xmlParserCtxtPtr context = parser->context;
    context->options = (context->options & ~XML_PARSE_HUGE) | (parser->allows_huge ? XML_PARSE_HUGE : 0);
    parser->is_parsing = true;
    bool failed = xmlParseChunk(context, data->bytes, (int)data->length, is_final) &&
                  (context->lastError.level > XML_ERR_WARNING || context->instate == XML_PARSER_EOF);
    parser->is_parsing = false;
    zl_xml_leave(cx);
    return !failed;
}

// Takes the result over. A variable that a handler has given another use keeps it.
static void hand_over(zl_context *cx, zl_reference *variable, zl_array *result) {
    if (variable && zl_is(variable->value, ZL_ARRAY))
        zl_reference_assign(cx, variable, zl_retain(zl_array_value(result)));
    zl_array_release(cx, result);
}

//@ function xml_parse_into_struct(XMLParser $parser, string $data, &$values, &$index = null): int|false
static zl_value fn_parse_into_struct(zl_context *cx, zl_object *self, zl_string *data, zl_reference *values,
                                     zl_reference *index) {
    xml_parser *parser = parser_of(self);
    if (parser->is_parsing) {
        zl_warn(cx, "Parser must not be called recursively");
        return zl_bool(false);
    }
    zl_value empty = zl_array_value(zl_empty_array());
    if ((index && !zl_reference_assign(cx, index, empty)) || !zl_reference_assign(cx, values, empty))
        return zl_undefined();
    parser->level = 0;
    parser->tree = (typeof(parser->tree)){zl_array_new(cx, 0), zl_array_new(cx, 0), zl_array_new(cx, 0)};
    int64_t status = fn_parse(cx, self, data, true);
    typeof(parser->tree) tree = parser->tree;
    parser->tree = (typeof(parser->tree)){0};
    zl_array_release(cx, tree.open_tags);
    hand_over(cx, index, tree.index);
    hand_over(cx, values, tree.values);
    return zl_int(status);
}

//@ function xml_get_error_code(XMLParser $parser): int
static int64_t fn_get_error_code(zl_context *cx, zl_object *self) {
    return parser_of(self)->context->errNo;
}

//@ function xml_get_current_line_number(XMLParser $parser): int
static int64_t fn_get_line(zl_context *cx, zl_object *self) {
    return xmlSAX2GetLineNumber(parser_of(self)->context);
}

//@ function xml_get_current_column_number(XMLParser $parser): int
static int64_t fn_get_column(zl_context *cx, zl_object *self) {
    return xmlSAX2GetColumnNumber(parser_of(self)->context);
}

//@ function xml_get_current_byte_index(XMLParser $parser): int
static int64_t fn_get_byte_index(zl_context *cx, zl_object *self) {
    const xmlParserInput *input = parser_of(self)->context->input;
    return input ? (int64_t)input->consumed + (input->cur - input->base) : 0;
}

//@ #[Deprecated(since: '8.5', message: 'as it has no effect since PHP 8.0')]
//@   function xml_parser_free(XMLParser $parser): bool
static bool fn_free(zl_context *cx, zl_object *self) {
    if (parser_of(self)->is_parsing) zl_warn(cx, "Parser cannot be freed while it is parsing");
    return !parser_of(self)->is_parsing;
}

static bool set_target(zl_context *cx, xml_parser *parser, zl_value value) {
    zl_string *name = zl_to_string(cx, value);
    const encoding *target = find_encoding(name);
    zl_string_release(cx, name);
    if (target) parser->target = target;
    if (!target && !cx->exception) zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "is not a supported target encoding");
    return target;
}

//@ function xml_parser_set_option(XMLParser $parser, int $option, $value): bool
static bool fn_set_option(zl_context *cx, zl_object *self, int64_t option, zl_value value) {
    xml_parser *parser = parser_of(self);
    if (!zl_accepts(ZL_TYPE_BOOL | ZL_TYPE_INT | ZL_TYPE_STRING, value)) {
        zl_warn(cx, "Argument #3 ($value) must be of type string|int|bool, %s given", zl_type_name(value));
    }
    switch (option) {
    case XML_OPTION_CASE_FOLDING: parser->folds_case = zl_to_bool(cx, value); return true;
    case XML_OPTION_SKIP_WHITE: parser->skips_white = zl_to_bool(cx, value); return true;
    case XML_OPTION_TARGET_ENCODING: return set_target(cx, parser, value);
    case XML_OPTION_PARSE_HUGE:
        if (parser->is_parsing) zl_throw(cx, ZL_ERROR, "Cannot change option XML_OPTION_PARSE_HUGE while parsing");
        if (!parser->is_parsing) parser->allows_huge = zl_to_bool(cx, value);
        return true;
    case XML_OPTION_SKIP_TAGSTART: {
        int64_t count = zl_to_int(cx, value);
        bool fits = count >= 0 && count <= INT_MAX;
        if (fits) parser->skipped_bytes = count;
        if (!fits)
            zl_warn(cx, "Argument #3 ($value) must be between 0 and %d for option XML_OPTION_SKIP_TAGSTART", INT_MAX);
        return fits;
    }
    default: zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a XML_OPTION_* constant"); return false;
    }
}

//@ function xml_parser_get_option(XMLParser $parser, int $option): string|int|bool
static zl_value fn_get_option(zl_context *cx, zl_object *self, int64_t option) {
    const xml_parser *parser = parser_of(self);
    switch (option) {
    case XML_OPTION_CASE_FOLDING: return zl_bool(parser->folds_case);
    case XML_OPTION_SKIP_WHITE: return zl_bool(parser->skips_white);
    case XML_OPTION_PARSE_HUGE: return zl_bool(parser->allows_huge);
    case XML_OPTION_SKIP_TAGSTART: return zl_int(parser->skipped_bytes);
    case XML_OPTION_TARGET_ENCODING: return zl_string_value(zl_string_from_c(cx, parser->target->name));
    default: zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be a XML_OPTION_* constant"); return zl_undefined();
    }
}
