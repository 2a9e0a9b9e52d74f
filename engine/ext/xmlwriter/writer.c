// XMLWriter, and the same operations as functions.
#include "ext/libxml/libxml.h"

#include <libxml/xmlwriter.h>

typedef struct xml_writer {
    xmlTextWriterPtr writer;
    xmlBufferPtr memory; // NULL when it writes to a stream.
    bool is_busy;        // A stream's wrapper may call back.
    zl_cleanup cleanup;
} xml_writer;

static xml_writer *writer_of(zl_object *object) {
    return ZL_DATA(xml_writer, object);
}

static void free_writer(void *data) {
    xml_writer *writer = data;
    xmlTextWriterPtr old = writer->writer;
    writer->writer = NULL;
    xmlFreeTextWriter(old);
    xmlBufferFree(writer->memory);
    writer->memory = NULL;
}

static void close_writer(zl_context *cx, zl_object *object) {
    zl_cleanup_run(&writer_of(object)->cleanup);
    zl_xml_leave(cx);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(xml_writer), .destruct = close_writer, .release = close_writer};

//@ #[NotCloneable] class XMLWriter handlers(handlers)

static bool is_idle(zl_context *cx, zl_object *self) {
    if (writer_of(self)->is_busy) zl_throw(cx, ZL_ERROR, "XMLWriter cannot be used from inside its own stream");
    return !cx->exception;
}

static bool begin(zl_context *cx, zl_object *self) {
    if (!writer_of(self)->writer) zl_throw(cx, ZL_ERROR, "Invalid or uninitialized XMLWriter object");
    return is_idle(cx, self) && (writer_of(self)->is_busy = true);
}

static bool end(zl_context *cx, zl_object *self, int status) {
    writer_of(self)->is_busy = false;
    zl_xml_leave(cx);
    return status != -1;
}

static bool has_valid_name(zl_context *cx, zl_object *self, const zl_string *name, uint32_t number, const char *kind) {
    if (xmlValidateName(zl_xml_chars(name), 0) == 0) return true;
    zl_throw_argument(cx, ZL_VALUE_ERROR, number + !cx->frame->function->scope, "must be a valid %s, \"%s\" given",
                      kind, name->bytes);
    return end(cx, self, -1);
}

// With a NULL stream it writes to memory.
static bool open_on(zl_context *cx, zl_object *object, zl_stream *stream) {
    xml_writer *writer = writer_of(object);
    zl_xml_enter(cx);
    if (!is_idle(cx, object)) return false;
    close_writer(cx, object);
    if (writer->writer) return false;
    writer->memory = stream ? NULL : xmlBufferCreate();
    if (!stream) xmlBufferSetAllocationScheme(writer->memory, XML_BUFFER_ALLOC_DOUBLEIT);
    writer->writer =
        stream ? xmlNewTextWriter(zl_xml_output_to(cx, stream, NULL)) : xmlNewTextWriterMemory(writer->memory, 0);
    zl_cleanup_register(cx, &writer->cleanup, free_writer, writer);
    return true;
}

//@ function XMLWriter::openUri(path $uri): ~bool
static bool writer_open_uri(zl_context *cx, zl_object *self, zl_string *uri) {
    if (uri->length == 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be empty");
        return false;
    }
    zl_string *path = zl_xml_absolute_path(cx, uri);
    zl_stream *stream = zl_stream_open(cx, path, "wb", 0, zl_stream_context_of(cx, NULL));
    zl_string_release(cx, path);
    if (!stream && cx->frame->function->flags & ZL_STATIC) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must resolve to a valid file path");
    } else if (!stream) {
        zl_warn(cx, "Unable to resolve file path");
    }
    bool opened = stream && open_on(cx, self, stream);
    zl_release(cx, zl_stream_value(stream));
    return opened;
}

//@ function XMLWriter::openMemory(): ~bool
static bool writer_open_memory(zl_context *cx, zl_object *self) {
    return open_on(cx, self, NULL);
}

static zl_object *new_writer(zl_context *cx) {
    return zl_construct(cx, zl_frame_called_class(cx->frame) ?: ZL_CLASS(cx, XMLWriter), 0, NULL, NULL);
}

//@ function xmlwriter_open_uri(path $uri): XMLWriter|false
//@ static function XMLWriter::toUri(path $uri): static
static zl_object *writer_to_uri(zl_context *cx, zl_string *uri) {
    zl_object *object = new_writer(cx);
    if (object && writer_open_uri(cx, object, uri)) return object;
    zl_object_release(cx, object);
    return NULL;
}

//@ function xmlwriter_open_memory(): XMLWriter|false
//@ static function XMLWriter::toMemory(): static
static zl_object *writer_to_memory(zl_context *cx) {
    zl_object *object = new_writer(cx);
    if (object) open_on(cx, object, NULL);
    return object;
}

//@ static function XMLWriter::toStream(resource $stream): static
static zl_object *writer_to_stream(zl_context *cx, zl_resource *resource) {
    zl_object *object = new_writer(cx);
    zl_stream *stream = object ? zl_stream_from_value(zl_resource_value(resource)) : NULL;
    if (object && !stream) zl_throw_in_builtin(cx, ZL_TYPE_ERROR, "supplied resource is not a valid stream resource");
    if (stream) open_on(cx, object, stream);
    return object;
}

static int write_element_ns(xmlTextWriterPtr writer, const xmlChar *prefix, const xmlChar *name, const xmlChar *uri,
                            const xmlChar *content) {
    if (content) return xmlTextWriterWriteElementNS(writer, prefix, name, uri, content);
    return xmlTextWriterStartElementNS(writer, prefix, name, uri) == -1 ? -1 : xmlTextWriterEndElement(writer);
}

static int write_element(xmlTextWriterPtr writer, const xmlChar *name, const xmlChar *content) {
    return write_element_ns(writer, NULL, name, NULL, content);
}

static int start_document(xmlTextWriterPtr writer, const xmlChar *version, const xmlChar *encoding,
                          const xmlChar *standalone) {
    return xmlTextWriterStartDocument(writer, (const char *)version, (const char *)encoding, (const char *)standalone);
}

//@ function xmlwriter_set_indent(XMLWriter $writer, bool $enable): bool
//@ function XMLWriter::setIndent(bool $enable): ~bool
static bool writer_set_indent(zl_context *cx, zl_object *self, bool enable) {
    return begin(cx, self) && end(cx, self, xmlTextWriterSetIndent(writer_of(self)->writer, enable));
}

//@ function xmlwriter_set_indent_string(XMLWriter $writer, string $indentation): bool
//@ function XMLWriter::setIndentString(string $indentation): ~bool
static bool writer_set_indent_string(zl_context *cx, zl_object *self, zl_string *indentation) {
    return begin(cx, self) &&
           end(cx, self, xmlTextWriterSetIndentString(writer_of(self)->writer, zl_xml_chars(indentation)));
}

//@ function xmlwriter_start_comment(XMLWriter $writer): bool
//@ function XMLWriter::startComment(): ~bool
static bool writer_start_comment(zl_context *cx, zl_object *self) {
    return begin(cx, self) && end(cx, self, xmlTextWriterStartComment(writer_of(self)->writer));
}

//@ function xmlwriter_end_comment(XMLWriter $writer): bool
//@ function XMLWriter::endComment(): ~bool
static bool writer_end_comment(zl_context *cx, zl_object *self) {
    return begin(cx, self) && end(cx, self, xmlTextWriterEndComment(writer_of(self)->writer));
}

//@ function xmlwriter_start_attribute(XMLWriter $writer, string $name): bool
//@ function XMLWriter::startAttribute(string $name): ~bool
static bool writer_start_attribute(zl_context *cx, zl_object *self, zl_string *name) {
    return begin(cx, self) && has_valid_name(cx, self, name, 1, "attribute name") &&
           end(cx, self, xmlTextWriterStartAttribute(writer_of(self)->writer, zl_xml_chars(name)));
}

//@ function xmlwriter_end_attribute(XMLWriter $writer): bool
//@ function XMLWriter::endAttribute(): ~bool
static bool writer_end_attribute(zl_context *cx, zl_object *self) {
    return begin(cx, self) && end(cx, self, xmlTextWriterEndAttribute(writer_of(self)->writer));
}

//@ function xmlwriter_write_attribute(XMLWriter $writer, string $name, string $value): bool
//@ function XMLWriter::writeAttribute(string $name, string $value): ~bool
static bool writer_write_attribute(zl_context *cx, zl_object *self, zl_string *name, zl_string *value) {
    return begin(cx, self) && has_valid_name(cx, self, name, 1, "attribute name") &&
           end(cx, self, xmlTextWriterWriteAttribute(writer_of(self)->writer, zl_xml_chars(name), zl_xml_chars(value)));
}

//@ function xmlwriter_start_attribute_ns(XMLWriter $writer, ?string $prefix, string $name, ?string $namespace): bool
//@ function XMLWriter::startAttributeNs(?string $prefix, string $name, ?string $namespace): ~bool
static bool writer_start_attribute_ns(zl_context *cx, zl_object *self, zl_string *prefix, zl_string *name,
                                      zl_string *namespace) {
    return begin(cx, self) && has_valid_name(cx, self, name, 2, "attribute name") &&
           end(cx, self,
               xmlTextWriterStartAttributeNS(writer_of(self)->writer, zl_xml_chars(prefix), zl_xml_chars(name),
                                             zl_xml_chars(namespace)));
}

//@ function xmlwriter_write_attribute_ns(XMLWriter $writer, ?string $prefix, string $name, ?string $namespace, string
//@   $value): bool
//@ function XMLWriter::writeAttributeNs(?string $prefix, string $name, ?string $namespace, string $value): ~bool
static bool writer_write_attribute_ns(zl_context *cx, zl_object *self, zl_string *prefix, zl_string *name,
                                      zl_string *namespace, zl_string *value) {
    return begin(cx, self) && has_valid_name(cx, self, name, 2, "attribute name") &&
           end(cx, self,
               xmlTextWriterWriteAttributeNS(writer_of(self)->writer, zl_xml_chars(prefix), zl_xml_chars(name),
                                             zl_xml_chars(namespace), zl_xml_chars(value)));
}

//@ function xmlwriter_start_element(XMLWriter $writer, string $name): bool
//@ function XMLWriter::startElement(string $name): ~bool
static bool writer_start_element(zl_context *cx, zl_object *self, zl_string *name) {
    return begin(cx, self) && has_valid_name(cx, self, name, 1, "element name") &&
           end(cx, self, xmlTextWriterStartElement(writer_of(self)->writer, zl_xml_chars(name)));
}

//@ function xmlwriter_end_element(XMLWriter $writer): bool
//@ function XMLWriter::endElement(): ~bool
static bool writer_end_element(zl_context *cx, zl_object *self) {
    return begin(cx, self) && end(cx, self, xmlTextWriterEndElement(writer_of(self)->writer));
}

//@ function xmlwriter_full_end_element(XMLWriter $writer): bool
//@ function XMLWriter::fullEndElement(): ~bool
static bool writer_full_end_element(zl_context *cx, zl_object *self) {
    return begin(cx, self) && end(cx, self, xmlTextWriterFullEndElement(writer_of(self)->writer));
}

//@ function xmlwriter_start_element_ns(XMLWriter $writer, ?string $prefix, string $name, ?string $namespace): bool
//@ function XMLWriter::startElementNs(?string $prefix, string $name, ?string $namespace): ~bool
static bool writer_start_element_ns(zl_context *cx, zl_object *self, zl_string *prefix, zl_string *name,
                                    zl_string *namespace) {
    return begin(cx, self) && has_valid_name(cx, self, name, 2, "element name") &&
           end(cx, self,
               xmlTextWriterStartElementNS(writer_of(self)->writer, zl_xml_chars(prefix), zl_xml_chars(name),
                                           zl_xml_chars(namespace)));
}

//@ function xmlwriter_write_element(XMLWriter $writer, string $name, ?string $content = null): bool
//@ function XMLWriter::writeElement(string $name, ?string $content = null): ~bool
static bool writer_write_element(zl_context *cx, zl_object *self, zl_string *name, zl_string *content) {
    return begin(cx, self) && has_valid_name(cx, self, name, 1, "element name") &&
           end(cx, self, write_element(writer_of(self)->writer, zl_xml_chars(name), zl_xml_chars(content)));
}

//@ function xmlwriter_write_element_ns(XMLWriter $writer, ?string $prefix, string $name, ?string $namespace, ?string
//@   $content = null): bool
//@ function XMLWriter::writeElementNs(?string $prefix, string $name, ?string $namespace, ?string $content = null):
//@   ~bool
static bool writer_write_element_ns(zl_context *cx, zl_object *self, zl_string *prefix, zl_string *name,
                                    zl_string *namespace, zl_string *content) {
    return begin(cx, self) && has_valid_name(cx, self, name, 2, "element name") &&
           end(cx, self,
               write_element_ns(writer_of(self)->writer, zl_xml_chars(prefix), zl_xml_chars(name),
                                zl_xml_chars(namespace), zl_xml_chars(content)));
}

//@ function xmlwriter_start_pi(XMLWriter $writer, string $target): bool
//@ function XMLWriter::startPi(string $target): ~bool
static bool writer_start_pi(zl_context *cx, zl_object *self, zl_string *target) {
    return begin(cx, self) && has_valid_name(cx, self, target, 1, "PI target") &&
           end(cx, self, xmlTextWriterStartPI(writer_of(self)->writer, zl_xml_chars(target)));
}

//@ function xmlwriter_end_pi(XMLWriter $writer): bool
//@ function XMLWriter::endPi(): ~bool
static bool writer_end_pi(zl_context *cx, zl_object *self) {
    return begin(cx, self) && end(cx, self, xmlTextWriterEndPI(writer_of(self)->writer));
}

//@ function xmlwriter_write_pi(XMLWriter $writer, string $target, string $content): bool
//@ function XMLWriter::writePi(string $target, string $content): ~bool
static bool writer_write_pi(zl_context *cx, zl_object *self, zl_string *target, zl_string *content) {
    return begin(cx, self) && has_valid_name(cx, self, target, 1, "PI target") &&
           end(cx, self, xmlTextWriterWritePI(writer_of(self)->writer, zl_xml_chars(target), zl_xml_chars(content)));
}

//@ function xmlwriter_start_cdata(XMLWriter $writer): bool
//@ function XMLWriter::startCdata(): ~bool
static bool writer_start_cdata(zl_context *cx, zl_object *self) {
    return begin(cx, self) && end(cx, self, xmlTextWriterStartCDATA(writer_of(self)->writer));
}

//@ function xmlwriter_end_cdata(XMLWriter $writer): bool
//@ function XMLWriter::endCdata(): ~bool
static bool writer_end_cdata(zl_context *cx, zl_object *self) {
    return begin(cx, self) && end(cx, self, xmlTextWriterEndCDATA(writer_of(self)->writer));
}

//@ function xmlwriter_write_cdata(XMLWriter $writer, string $content): bool
//@ function XMLWriter::writeCdata(string $content): ~bool
static bool writer_write_cdata(zl_context *cx, zl_object *self, zl_string *content) {
    return begin(cx, self) && end(cx, self, xmlTextWriterWriteCDATA(writer_of(self)->writer, zl_xml_chars(content)));
}

//@ function xmlwriter_text(XMLWriter $writer, string $content): bool
//@ function XMLWriter::text(string $content): ~bool
static bool writer_text(zl_context *cx, zl_object *self, zl_string *content) {
    return begin(cx, self) && end(cx, self, xmlTextWriterWriteString(writer_of(self)->writer, zl_xml_chars(content)));
}

//@ function xmlwriter_write_raw(XMLWriter $writer, string $content): bool
//@ function XMLWriter::writeRaw(string $content): ~bool
static bool writer_write_raw(zl_context *cx, zl_object *self, zl_string *content) {
    return begin(cx, self) && end(cx, self, xmlTextWriterWriteRaw(writer_of(self)->writer, zl_xml_chars(content)));
}

//@ function xmlwriter_start_document(XMLWriter $writer, ?string $version = "1.0", ?path $encoding = null, ?string
//@   $standalone = null): bool
//@ function XMLWriter::startDocument(?string $version = "1.0", ?path $encoding = null, ?string $standalone = null):
//@   ~bool
static bool writer_start_document(zl_context *cx, zl_object *self, zl_string *version, zl_string *encoding,
                                  zl_string *standalone) {
    return begin(cx, self) && end(cx, self,
                                  start_document(writer_of(self)->writer, zl_xml_chars(version), zl_xml_chars(encoding),
                                                 zl_xml_chars(standalone)));
}

//@ function xmlwriter_end_document(XMLWriter $writer): bool
//@ function XMLWriter::endDocument(): ~bool
static bool writer_end_document(zl_context *cx, zl_object *self) {
    return begin(cx, self) && end(cx, self, xmlTextWriterEndDocument(writer_of(self)->writer));
}

//@ function xmlwriter_write_comment(XMLWriter $writer, string $content): bool
//@ function XMLWriter::writeComment(string $content): ~bool
static bool writer_write_comment(zl_context *cx, zl_object *self, zl_string *content) {
    return begin(cx, self) && end(cx, self, xmlTextWriterWriteComment(writer_of(self)->writer, zl_xml_chars(content)));
}

//@ function xmlwriter_start_dtd(XMLWriter $writer, string $qualifiedName, ?string $publicId = null, ?string $systemId
//@   = null): bool
//@ function XMLWriter::startDtd(string $qualifiedName, ?string $publicId = null, ?string $systemId = null): ~bool
static bool writer_start_dtd(zl_context *cx, zl_object *self, zl_string *qualified_name, zl_string *public_id,
                             zl_string *system_id) {
    return begin(cx, self) && end(cx, self,
                                  xmlTextWriterStartDTD(writer_of(self)->writer, zl_xml_chars(qualified_name),
                                                        zl_xml_chars(public_id), zl_xml_chars(system_id)));
}

//@ function xmlwriter_end_dtd(XMLWriter $writer): bool
//@ function XMLWriter::endDtd(): ~bool
static bool writer_end_dtd(zl_context *cx, zl_object *self) {
    return begin(cx, self) && end(cx, self, xmlTextWriterEndDTD(writer_of(self)->writer));
}

//@ function xmlwriter_write_dtd(XMLWriter $writer, string $name, ?string $publicId = null, ?string $systemId = null,
//@   ?string $content = null): bool
//@ function XMLWriter::writeDtd(string $name, ?string $publicId = null, ?string $systemId = null, ?string $content =
//@   null): ~bool
static bool writer_write_dtd(zl_context *cx, zl_object *self, zl_string *name, zl_string *public_id,
                             zl_string *system_id, zl_string *content) {
    return begin(cx, self) &&
           end(cx, self,
               xmlTextWriterWriteDTD(writer_of(self)->writer, zl_xml_chars(name), zl_xml_chars(public_id),
                                     zl_xml_chars(system_id), zl_xml_chars(content)));
}

//@ function xmlwriter_start_dtd_element(XMLWriter $writer, string $qualifiedName): bool
//@ function XMLWriter::startDtdElement(string $qualifiedName): ~bool
static bool writer_start_dtd_element(zl_context *cx, zl_object *self, zl_string *qualified_name) {
    return begin(cx, self) && has_valid_name(cx, self, qualified_name, 1, "element name") &&
           end(cx, self, xmlTextWriterStartDTDElement(writer_of(self)->writer, zl_xml_chars(qualified_name)));
}

//@ function xmlwriter_end_dtd_element(XMLWriter $writer): bool
//@ function XMLWriter::endDtdElement(): ~bool
static bool writer_end_dtd_element(zl_context *cx, zl_object *self) {
    return begin(cx, self) && end(cx, self, xmlTextWriterEndDTDElement(writer_of(self)->writer));
}

//@ function xmlwriter_write_dtd_element(XMLWriter $writer, string $name, string $content): bool
//@ function XMLWriter::writeDtdElement(string $name, string $content): ~bool
static bool writer_write_dtd_element(zl_context *cx, zl_object *self, zl_string *name, zl_string *content) {
    return begin(cx, self) && has_valid_name(cx, self, name, 1, "element name") &&
           end(cx, self,
               xmlTextWriterWriteDTDElement(writer_of(self)->writer, zl_xml_chars(name), zl_xml_chars(content)));
}

//@ function xmlwriter_start_dtd_attlist(XMLWriter $writer, string $name): bool
//@ function XMLWriter::startDtdAttlist(string $name): ~bool
static bool writer_start_dtd_attlist(zl_context *cx, zl_object *self, zl_string *name) {
    return begin(cx, self) && has_valid_name(cx, self, name, 1, "element name") &&
           end(cx, self, xmlTextWriterStartDTDAttlist(writer_of(self)->writer, zl_xml_chars(name)));
}

//@ function xmlwriter_end_dtd_attlist(XMLWriter $writer): bool
//@ function XMLWriter::endDtdAttlist(): ~bool
static bool writer_end_dtd_attlist(zl_context *cx, zl_object *self) {
    return begin(cx, self) && end(cx, self, xmlTextWriterEndDTDAttlist(writer_of(self)->writer));
}

//@ function xmlwriter_write_dtd_attlist(XMLWriter $writer, string $name, string $content): bool
//@ function XMLWriter::writeDtdAttlist(string $name, string $content): ~bool
static bool writer_write_dtd_attlist(zl_context *cx, zl_object *self, zl_string *name, zl_string *content) {
    return begin(cx, self) && has_valid_name(cx, self, name, 1, "element name") &&
           end(cx, self,
               xmlTextWriterWriteDTDAttlist(writer_of(self)->writer, zl_xml_chars(name), zl_xml_chars(content)));
}

//@ function xmlwriter_start_dtd_entity(XMLWriter $writer, string $name, bool $isParam): bool
//@ function XMLWriter::startDtdEntity(string $name, bool $isParam): ~bool
static bool writer_start_dtd_entity(zl_context *cx, zl_object *self, zl_string *name, bool is_param) {
    return begin(cx, self) && has_valid_name(cx, self, name, 1, "attribute name") &&
           end(cx, self, xmlTextWriterStartDTDEntity(writer_of(self)->writer, is_param, zl_xml_chars(name)));
}

//@ function xmlwriter_end_dtd_entity(XMLWriter $writer): bool
//@ function XMLWriter::endDtdEntity(): ~bool
static bool writer_end_dtd_entity(zl_context *cx, zl_object *self) {
    return begin(cx, self) && end(cx, self, xmlTextWriterEndDTDEntity(writer_of(self)->writer));
}

//@ function xmlwriter_write_dtd_entity(XMLWriter $writer, string $name, string $content, bool $isParam = false,
//@   ?string $publicId = null, ?string $systemId = null, ?string $notationData = null): bool
//@ function XMLWriter::writeDtdEntity(string $name, string $content, bool $isParam = false, ?string $publicId = null,
//@   ?string $systemId = null, ?string $notationData = null): ~bool
static bool writer_write_dtd_entity(zl_context *cx, zl_object *self, zl_string *name, zl_string *content, bool is_param,
                                    zl_string *public_id, zl_string *system_id, zl_string *notation_data) {
    return begin(cx, self) && has_valid_name(cx, self, name, 1, "element name") &&
           end(cx, self,
               xmlTextWriterWriteDTDEntity(writer_of(self)->writer, is_param, zl_xml_chars(name),
                                           zl_xml_chars(public_id), zl_xml_chars(system_id),
                                           zl_xml_chars(notation_data), zl_xml_chars(content)));
}

//@ function xmlwriter_flush(XMLWriter $writer, bool $empty = true): string|int
//@ function XMLWriter::flush(bool $empty = true): ~string|int
static zl_value writer_flush(zl_context *cx, zl_object *self, bool empties) {
    if (!begin(cx, self)) return zl_undefined();
    xmlBufferPtr memory = writer_of(self)->memory;
    zl_value result = zl_int(xmlTextWriterFlush(writer_of(self)->writer));
    if (memory)
        result = zl_string_value(zl_string_new(cx, (const char *)xmlBufferContent(memory), xmlBufferLength(memory)));
    if (memory && empties) xmlBufferEmpty(memory);
    end(cx, self, 0);
    return result;
}

//@ function xmlwriter_output_memory(XMLWriter $writer, bool $flush = true): string
//@ function XMLWriter::outputMemory(bool $flush = true): ~string
static zl_string *writer_output_memory(zl_context *cx, zl_object *self, bool empties) {
    const xml_writer *writer = writer_of(self);
    return writer->writer && !writer->memory ? zl_empty_string() : writer_flush(cx, self, empties).string;
}
