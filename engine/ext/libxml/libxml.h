// What the extensions on libxml2 share: its errors and files, and the lifetimes of its nodes.
//
// No PHP error is raised from inside the library. Call zl_xml_enter() before using it, and zl_xml_leave() after
// anything that may report an error, read a file or call back.
#pragma once
#include "request/stream.h"
#include "vm/builtin.h"

#include <libxml/HTMLparser.h>
#include <libxml/parser.h>
#include <libxml/tree.h>
#include <libxml/xpath.h>

static inline const xmlChar *zl_xml_chars(const zl_string *string) {
    return string ? (const xmlChar *)string->bytes : NULL;
}

// NULL for an empty string too.
static inline const xmlChar *zl_xml_nonempty(const zl_string *string) {
    return string && string->length ? zl_xml_chars(string) : NULL;
}

static inline zl_string *zl_xml_string(zl_context *cx, const xmlChar *text) {
    return text ? zl_string_from_c(cx, (const char *)text) : NULL;
}

// Frees the library's copy.
static inline zl_string *zl_xml_take(zl_context *cx, xmlChar *text) {
    zl_string *string = zl_xml_string(cx, text);
    xmlFree(text);
    return string;
}

static inline zl_value zl_xml_or_null(zl_string *string) {
    return string ? zl_string_value(string) : zl_null();
}

static inline zl_value zl_xml_or_empty(zl_string *string) {
    return zl_string_value(string ?: zl_empty_string());
}

static inline bool zl_xml_is(const xmlChar *text, const char *other) {
    return text && other ? *text == (xmlChar)*other && strcmp((const char *)text, other) == 0 : !text && !other;
}

// Takes the value over.
static inline bool zl_xml_take_presence(zl_context *cx, zl_value value, zl_presence presence) {
    bool present = presence == ZL_PRESENCE_NOT_EMPTY ? zl_to_bool(cx, value) : zl_kind_of(value) > ZL_NULL;
    zl_release(cx, value);
    return present;
}

// request.c

// Installs this request's handlers on the thread, until the request ends.
void zl_xml_enter(zl_context *cx);
// Raises what the library reported, and goes on with a fatal error that a callback met.
void zl_xml_leave(zl_context *cx);
// For a callback from the library. False if PHP code must not run or did not finish.
bool zl_xml_guard(zl_context *cx, void (*run)(zl_context *cx, void *data), void *data);
// Makes the parser's messages name their line, as DOM's do.
void zl_xml_report_with_lines(xmlParserCtxtPtr parser);
// For the library's error call-backs, whatever their `data`.
void zl_xml_report(void *data, const char *format, ...) ZL_PRINTF(2);
// Adds to the list of errors if scripts asked for one, else warns.
void zl_xml_issue(zl_context *cx, int line, int column, const char *file, const char *message);

// The one from libxml_set_streams_context(), or the default. NULL on an exception.
zl_stream_context *zl_xml_stream_context(zl_context *cx);
// Each holds a count of the stream until the library closes it.
xmlParserInputBufferPtr zl_xml_input_of(zl_context *cx, zl_stream *stream);
xmlOutputBufferPtr zl_xml_output_to(zl_context *cx, zl_stream *stream, xmlCharEncodingHandlerPtr encoder);
// A local path made absolute, or a URL as it is.
ZL_MUST_USE zl_string *zl_xml_absolute_path(zl_context *cx, zl_string *path);
// The working directory, with a final slash, for what has no file of its own. The library is to free it.
xmlChar *zl_xml_base_directory(zl_context *cx);

// document.c

typedef struct zl_xml_handle zl_xml_handle;

// Owns a tree, and every node that was made for it or taken out of it.
typedef struct zl_xml_document {
    xmlDocPtr tree; // NULL for a node that no document has made.
    zl_xml_handle *handles;
    xmlNsPtr namespaces; // Declarations that left the tree, which other nodes may still point at.
    uint32_t users;      // Handles with a count.
    uint64_t version;    // Changes with the tree.
    uint32_t readers;    // Calls in progress that hold plain pointers into the tree.
    bool is_modern;      // Seen through the classes of the Dom namespace.
    bool is_quirky;
    uint32_t settings;
    zl_array *class_map;
    zl_cleanup cleanup;
} zl_xml_document;

// Keeps a node and its document alive. The node's `_private` points back at it.
struct zl_xml_handle {
    uint64_t signature;
    xmlNodePtr node; // NULL if the library has freed it.
    zl_xml_document *document;
    zl_object *wrapper; // Its DOM object, if it has one now.
    uint32_t refs;
    zl_xml_handle *next;
    zl_xml_handle **link;
};

// How the data of a DOM node or a SimpleXMLElement starts.
typedef struct zl_xml_object {
    zl_xml_handle *handle;
    xmlNodePtr (*resolve)(zl_object *object); // When it stands for some other node than the handle's.
} zl_xml_object;

static inline zl_xml_object *zl_xml_object_of(zl_object *object) {
    return (zl_xml_object *)((char *)object - zl_round_up(object->class->handlers->data_size, 16));
}

// Takes the tree over. Acquire a handle at once: the document goes with its last one.
zl_xml_document *zl_xml_document_new(zl_context *cx, xmlDocPtr tree);
ZL_MUST_USE zl_xml_handle *zl_xml_acquire(zl_context *cx, zl_xml_document *document, xmlNodePtr node);
// NULL is allowed.
void zl_xml_release(zl_context *cx, zl_xml_handle *handle);
// Makes a node that has no parent last as long as its document.
void zl_xml_keep(zl_context *cx, zl_xml_document *document, xmlNodePtr node);
// Takes the node out of its tree and frees whatever of it has no handle.
void zl_xml_discard(zl_context *cx, zl_xml_document *document, xmlNodePtr node);
void zl_xml_discard_children(zl_context *cx, zl_xml_document *document, xmlNodePtr node);
void zl_xml_keep_namespaces(zl_xml_document *document, xmlNsPtr list);
// A namespace that belongs to the document and is declared nowhere.
xmlNsPtr zl_xml_namespace(zl_xml_document *document, const xmlChar *prefix, const xmlChar *uri);
// Moves a node that has no parent, with all below it, to another document.
void zl_xml_adopt(zl_context *cx, zl_xml_document *from, zl_xml_document *to, xmlNodePtr node);
// The node of a DOM or SimpleXML object, else NULL.
xmlNodePtr zl_xml_node_of(zl_object *object, zl_xml_document **document);
void zl_xml_forget_node(xmlNodePtr node);
// Takes an attribute out of its document's table of IDs.
void zl_xml_forget_id(xmlNodePtr node);

// The node after `node` in document order, within `root`. It enters neither DTDs nor entity references.
static inline xmlNodePtr zl_xml_following(const xmlNode *node, const xmlNode *root, bool skip_children) {
    bool enters = node->type != XML_ENTITY_REF_NODE && node->type != XML_DTD_NODE;
    if (!skip_children && enters && node->children) return node->children;
    while (node && node != root && !node->next) {
        node = node->parent;
    }
    return node && node != root ? node->next : NULL;
}

// Text of a node, as the library writes it. NULL on failure.
ZL_MUST_USE zl_string *zl_xml_serialize(zl_context *cx, xmlNodePtr node, const char *encoding, int options);
// Takes the text over, which may be NULL. Gives the bytes written, or -1.
int64_t zl_xml_write_file(zl_context *cx, const zl_string *path, zl_string *text);
