// The lifetimes of libxml2's nodes. A node with no parent lives as long as its handle, and any other as long as its
// parent; when a parent goes, the nodes below it that have handles are cut loose first.
#include "ext/libxml/libxml.h"

#include <libxml/xmlsave.h>

// Other users of the library put their own things in `_private`.
static const uint64_t handle_signature = 0x7A6C5F786D6C5F68;

static void forget_if_same(void *id, void *attribute, const xmlChar *name) {
    if (((xmlIDPtr)id)->attr == attribute) ((xmlIDPtr)id)->attr = NULL;
}

// The library finds an ID by its value, and so misses one whose text has been edited.
void zl_xml_forget_id(xmlNodePtr node) {
    xmlAttrPtr attribute = (xmlAttrPtr)node;
    if (node->type != XML_ATTRIBUTE_NODE || attribute->atype != XML_ATTRIBUTE_ID || !node->doc || !node->doc->ids)
        return;
    if (xmlRemoveID(node->doc, attribute) != 0) xmlHashScan(node->doc->ids, forget_if_same, attribute);
}

void zl_xml_forget_node(xmlNodePtr node) {
    zl_xml_forget_id(node);
    zl_xml_handle *handle = node->_private;
    if (handle && handle->signature == handle_signature && handle->node == node) handle->node = NULL;
}

static bool is_loose(const xmlNode *node) {
    return node && !node->parent && node->type != XML_DOCUMENT_NODE && node->type != XML_HTML_DOCUMENT_NODE;
}

static void free_node(xmlNodePtr node) {
    if (node->type != XML_NOTATION_NODE) {
        xmlFreeNode(node);
        return;
    }
    xmlEntityPtr notation = (xmlEntityPtr)node; // DOM makes these, in the shape of an entity.
    xmlFree((void *)notation->name);
    xmlFree((void *)notation->ExternalID);
    xmlFree((void *)notation->SystemID);
    xmlFree(notation);
}

static bool is_subset(const zl_xml_document *document, const xmlNode *node) {
    return document->tree &&
           (node == (xmlNodePtr)document->tree->intSubset || node == (xmlNodePtr)document->tree->extSubset);
}

static void free_document(void *data) {
    zl_xml_document *document = data;
    for (zl_xml_handle *handle = document->handles; handle; handle = handle->next) {
        if (handle->node) handle->node->_private = NULL;
        if (!is_loose(handle->node) || is_subset(document, handle->node)) handle->node = NULL;
    }
    for (zl_xml_handle *handle = document->handles; handle; handle = handle->next) {
        if (handle->node) free_node(handle->node);
    }
    // The library frees only the doctype that it takes for the document's own.
    for (xmlNodePtr child = document->tree ? document->tree->children : NULL, next; child; child = next) {
        next = child->next;
        if (child->type != XML_DTD_NODE || is_subset(document, child)) continue;
        xmlUnlinkNode(child);
        xmlFreeNode(child);
    }
    xmlFreeNsList(document->namespaces);
    xmlFreeDoc(document->tree);
}

zl_xml_document *zl_xml_document_new(zl_context *cx, xmlDocPtr tree) {
    zl_xml_enter(cx);
    zl_xml_document *document = zl_alloc_zeroed(cx, sizeof *document);
    document->tree = tree;
    zl_cleanup_register(cx, &document->cleanup, free_document, document);
    return document;
}

static void link_handle(zl_xml_handle *handle, zl_xml_document *document) {
    handle->document = document;
    handle->link = &document->handles;
    handle->next = document->handles;
    if (handle->next) handle->next->link = &handle->next;
    document->handles = handle;
    document->users += handle->refs > 0;
}

static void unlink_handle(zl_xml_handle *handle) {
    *handle->link = handle->next;
    if (handle->next) handle->next->link = handle->link;
}

static zl_xml_handle *handle_for(zl_context *cx, zl_xml_document *document, xmlNodePtr node) {
    if (node->_private) return node->_private;
    zl_xml_handle *handle = node->_private = zl_alloc(cx, sizeof *handle);
    *handle = (zl_xml_handle){handle_signature, node};
    link_handle(handle, document);
    return handle;
}

void zl_xml_keep(zl_context *cx, zl_xml_document *document, xmlNodePtr node) {
    handle_for(cx, document, node);
}

zl_xml_handle *zl_xml_acquire(zl_context *cx, zl_xml_document *document, xmlNodePtr node) {
    zl_xml_handle *handle = handle_for(cx, document, node);
    handle->document->users += handle->refs++ == 0;
    return handle;
}

static void drop_user(zl_context *cx, zl_xml_document *document) {
    if (--document->users > 0) return;
    zl_cleanup_run(&document->cleanup);
    for (zl_xml_handle *next; document->handles; document->handles = next) {
        next = document->handles->next;
        zl_free(cx, document->handles);
    }
    zl_array_release(cx, document->class_map);
    zl_free(cx, document);
}

void zl_xml_keep_namespaces(zl_xml_document *document, xmlNsPtr list) {
    for (xmlNsPtr next; list; list = next) {
        next = list->next;
        list->next = document->namespaces;
        document->namespaces = list;
    }
}

xmlNsPtr zl_xml_namespace(zl_xml_document *document, const xmlChar *prefix, const xmlChar *uri) {
    enum { SEARCHED = 32 };
    if (!uri) return NULL;
    xmlNsPtr known = document->namespaces;
    for (int i = 0; known && i < SEARCHED; i++, known = known->next) {
        if (xmlStrEqual(known->prefix, prefix) && xmlStrEqual(known->href, uri)) return known;
    }
    known = xmlNewNs(NULL, uri, NULL); // It would refuse the prefix `xml`.
    known->prefix = xmlStrdup(prefix);
    zl_xml_keep_namespaces(document, known);
    return known;
}

static void rescue_attributes(zl_xml_document *document, xmlNodePtr element) {
    for (xmlAttrPtr attribute = element->properties, next; attribute; attribute = next) {
        next = attribute->next;
        for (xmlNodePtr text = attribute->children, after; text && !attribute->_private; text = after) {
            after = text->next;
            if (text->_private) xmlUnlinkNode(text);
        }
        if (attribute->_private) xmlUnlinkNode((xmlNodePtr)attribute);
    }
    zl_xml_keep_namespaces(document, element->nsDef);
    element->nsDef = NULL;
}

static void free_loose(zl_xml_document *document, xmlNodePtr root) {
    for (xmlNodePtr node = root, next; node; node = next) {
        next = zl_xml_following(node, root, node->_private);
        if (node->_private) {
            xmlUnlinkNode(node);
        } else if (node->type == XML_ELEMENT_NODE) {
            rescue_attributes(document, node);
        }
    }
    free_node(root);
}

// References point at a DTD's entities, and a reader at anything: such nodes keep a handle until the document goes.
static bool must_stay(const zl_xml_document *document, const xmlNode *node) {
    return node->type == XML_DTD_NODE || document->readers > 0;
}

void zl_xml_release(zl_context *cx, zl_xml_handle *handle) {
    if (!handle || --handle->refs > 0) return;
    zl_xml_document *document = handle->document;
    xmlNodePtr node = handle->node;
    if (!is_loose(node) || !must_stay(document, node)) {
        unlink_handle(handle);
        zl_free(cx, handle);
        if (node) node->_private = NULL;
        if (is_loose(node)) free_loose(document, node);
    }
    drop_user(cx, document);
}

void zl_xml_discard(zl_context *cx, zl_xml_document *document, xmlNodePtr node) {
    document->version++;
    if (must_stay(document, node)) handle_for(cx, document, node);
    xmlUnlinkNode(node);
    if (!node->_private) free_loose(document, node);
}

void zl_xml_discard_children(zl_context *cx, zl_xml_document *document, xmlNodePtr node) {
    while (node->children) {
        zl_xml_discard(cx, document, node->children);
    }
}

typedef struct adoption {
    zl_xml_document *from;
    zl_xml_document *to;
} adoption;

static const xmlChar *outside_dictionary(const adoption *move, const xmlChar *text) {
    xmlDictPtr dictionary = move->from->tree ? move->from->tree->dict : NULL;
    return text && dictionary && xmlDictOwns(dictionary, text) ? xmlStrdup(text) : text;
}

static bool is_declared_above(const xmlNode *node, const xmlNs *namespace) {
    for (; node; node = node->parent) {
        for (const xmlNs *own = node->type == XML_ELEMENT_NODE ? node->nsDef : NULL; own; own = own->next) {
            if (own == namespace) return true;
        }
    }
    return false;
}

static void adopt_one(const adoption *move, xmlNodePtr node) {
    bool is_attribute = node->type == XML_ATTRIBUTE_NODE;
    zl_xml_forget_id(node);
    node->doc = move->to->tree;
    node->name = outside_dictionary(move, node->name);
    if (node->type == XML_ENTITY_REF_NODE) {
        node->children = node->last = node->doc ? (xmlNodePtr)xmlGetDocEntity(node->doc, node->name) : NULL;
        node->content = NULL;
    } else if (is_attribute || node->type == XML_ELEMENT_NODE) {
        if (node->ns && !is_declared_above(node, node->ns))
            node->ns = zl_xml_namespace(move->to, node->ns->prefix, node->ns->href);
    } else if (node->type != XML_DTD_NODE) {
        node->content = (xmlChar *)outside_dictionary(move, node->content);
    }
    zl_xml_handle *handle = node->_private;
    if (!handle) return;
    move->from->users -= handle->refs > 0;
    unlink_handle(handle);
    link_handle(handle, move->to);
}

static void adopt_tree(const adoption *move, xmlNodePtr root) {
    for (xmlNodePtr node = root; node; node = zl_xml_following(node, root, false)) {
        adopt_one(move, node);
        if (move->from->is_modern && node->type == XML_ELEMENT_NODE && node->psvi)
            adopt_tree(move, node->psvi); // A template's content.
        for (xmlAttrPtr attribute = node->type == XML_ELEMENT_NODE ? node->properties : NULL; attribute;
             attribute = attribute->next) {
            adopt_tree(move, (xmlNodePtr)attribute);
        }
    }
}

void zl_xml_adopt(zl_context *cx, zl_xml_document *from, zl_xml_document *to, xmlNodePtr node) {
    if (from == to) return;
    // A reader may point at what moves, and does not know its new document: that one frees nothing in this request.
    if (from->readers) {
        to->readers++;
        to->users++;
    }
    from->users++;
    to->version += from->version + 1;
    adopt_tree(&(adoption){from, to}, node);
    drop_user(cx, from);
}

xmlNodePtr zl_xml_node_of(zl_object *object, zl_xml_document **document) {
    const zl_class *root = object->class;
    while (root->parent) {
        root = root->parent;
    }
    if (!zl_string_is(root->name, "DOMNode") && !zl_string_is(root->name, "Dom\\Node") &&
        !zl_string_is(root->name, "SimpleXMLElement")) {
        return NULL;
    }
    const zl_xml_object *data = zl_xml_object_of(object);
    if (!data->handle || !data->handle->node) return NULL;
    *document = data->handle->document;
    return data->resolve ? data->resolve(object) : data->handle->node;
}

static bool write_node(xmlSaveCtxtPtr writer, xmlNodePtr node) {
    if (!writer) return false;
    bool is_document = node->type == XML_DOCUMENT_NODE || node->type == XML_HTML_DOCUMENT_NODE;
    long status = is_document ? xmlSaveDoc(writer, (xmlDocPtr)node) : xmlSaveTree(writer, node);
    return (xmlSaveClose(writer) >= 0) & (status >= 0);
}

zl_string *zl_xml_serialize(zl_context *cx, xmlNodePtr node, const char *encoding, int options) {
    xmlBufferPtr buffer = xmlBufferCreate();
    xmlBufferSetAllocationScheme(buffer, XML_BUFFER_ALLOC_DOUBLEIT);
    bool written = write_node(xmlSaveToBuffer(buffer, encoding, options), node);
    zl_cleanup *cleanup = zl_alloc_zeroed(cx, sizeof *cleanup);
    zl_cleanup_register(cx, cleanup, (void (*)(void *))xmlBufferFree, buffer);
    zl_string *text =
        written ? zl_string_new(cx, (const char *)xmlBufferContent(buffer), xmlBufferLength(buffer)) : NULL;
    zl_cleanup_run(cleanup);
    zl_free(cx, cleanup);
    zl_xml_leave(cx);
    return text;
}

int64_t zl_xml_write_file(zl_context *cx, const zl_string *path, zl_string *text) {
    xmlOutputBufferPtr output = text ? xmlOutputBufferCreateFilename(path->bytes, NULL, 0) : NULL;
    bool written = output && xmlOutputBufferWrite(output, (int)text->length, text->bytes) >= 0;
    int64_t length = xmlOutputBufferClose(output) >= 0 && written ? (int64_t)text->length : -1;
    zl_string_release(cx, text);
    zl_xml_leave(cx);
    return length;
}
