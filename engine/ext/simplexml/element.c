// How a SimpleXMLElement answers to properties, offsets, casts and comparison.
#include "ext/simplexml/simplexml.h"

static bool in_namespace(const zl_simple *simple, const xmlNode *node) {
    if (!simple->namespace) return !node->ns || !node->ns->prefix;
    return node->ns &&
           xmlStrEqual(simple->is_prefix ? node->ns->prefix : node->ns->href, zl_xml_chars(simple->namespace));
}

// From `node` on, among elements or among attributes. A NULL name is any.
static xmlNodePtr seek(const zl_simple *simple, const xmlNode *node, const zl_string *name) {
    for (; node; node = node->next) {
        if (node->type != XML_ELEMENT_NODE && node->type != XML_ATTRIBUTE_NODE) continue;
        if ((!name || xmlStrEqual(node->name, zl_xml_chars(name))) && in_namespace(simple, node)) break;
    }
    return (xmlNodePtr)node;
}

static xmlNodePtr attributes_of(const xmlNode *node) {
    return node && node->type == XML_ELEMENT_NODE ? (xmlNodePtr)node->properties : NULL;
}

xmlNodePtr zl_simple_first(const zl_simple *simple) {
    const xmlNode *node = simple->base.handle ? simple->base.handle->node : NULL;
    return node ? seek(simple, simple->selection == ZL_SELECT_ATTRIBUTES ? attributes_of(node) : node->children,
                       simple->name)
                : NULL;
}

xmlNodePtr zl_simple_next(const zl_simple *simple, const xmlNode *node) {
    return node ? seek(simple, node->next, simple->name) : NULL;
}

static xmlNodePtr resolve(zl_object *object) {
    const zl_simple *simple = zl_simple_of(object);
    return simple->selection == ZL_SELECT_SELF ? simple->base.handle->node : zl_simple_first(simple);
}

xmlNodePtr zl_simple_anchor(zl_context *cx, zl_object *object) {
    const zl_xml_handle *handle = zl_simple_of(object)->base.handle;
    if (handle && handle->node) return handle->node;
    if (!cx->exception) zl_throw(cx, ZL_ERROR, "SimpleXMLElement is not properly initialized");
    return NULL;
}

xmlNodePtr zl_simple_node(zl_context *cx, zl_object *object) {
    return zl_simple_anchor(cx, object) ? resolve(object) : NULL;
}

static zl_xml_document *document_of(zl_object *object) {
    return zl_simple_of(object)->base.handle->document;
}

static zl_string *retain_nonempty(zl_string *string) {
    return string && string->length ? zl_string_retain(string) : NULL;
}

static void set_view(zl_simple *simple, const zl_simple *view) {
    simple->selection = view->selection;
    simple->is_prefix = view->is_prefix;
    simple->namespace = retain_nonempty(view->namespace);
    simple->name = view->name ? zl_string_retain(view->name) : NULL;
}

zl_object *zl_simple_new(zl_context *cx, zl_object *model, xmlNodePtr node, zl_simple view) {
    zl_object *object = zl_object_new(cx, model->class);
    zl_simple_of(object)->base.handle = zl_xml_acquire(cx, document_of(model), node);
    set_view(zl_simple_of(object), &view);
    return object;
}

static zl_simple view_like(const zl_simple *simple, zl_selection selection, zl_string *name) {
    return (zl_simple){
        .selection = selection, .is_prefix = simple->is_prefix, .namespace = simple->namespace, .name = name};
}

zl_object *zl_simple_wrap(zl_context *cx, zl_object *model, xmlNodePtr node) {
    return node ? zl_simple_new(cx, model, node, view_like(zl_simple_of(model), ZL_SELECT_SELF, NULL)) : NULL;
}

static zl_value wrap_or_null(zl_context *cx, zl_object *model, xmlNodePtr node) {
    return node ? zl_object_value(zl_simple_wrap(cx, model, node)) : zl_null();
}

static zl_string *text_below(zl_context *cx, const xmlNode *node) {
    const xmlNode *child = node->children;
    if (!child)
        return node->type == XML_COMMENT_NODE || node->type == XML_PI_NODE
                   ? zl_xml_string(cx, node->content) ?: zl_empty_string()
                   : zl_empty_string();
    if (child->type == XML_TEXT_NODE && !child->next) return zl_xml_string(cx, child->content) ?: zl_empty_string();
    return zl_xml_take(cx, xmlNodeListGetString(node->doc, child, 1)) ?: zl_empty_string();
}

zl_string *zl_simple_text(zl_context *cx, zl_object *object) {
    const zl_xml_handle *handle = zl_simple_of(object)->base.handle;
    const xmlNode *node = handle && handle->node ? resolve(object) : NULL;
    return node ? text_below(cx, node) : zl_empty_string();
}

// One property or offset, and the nodes that it is looked for among.
typedef struct member {
    zl_object *object;
    const zl_simple *simple;
    xmlNodePtr owner; // Whose children or attributes they are; NULL if the selection is empty.
    zl_string *name;  // Owned. NULL for an index or `[]`.
    int64_t index;    // INT64_MAX for `[]`.
    bool is_attribute;
} member;

static member open_member(zl_context *cx, zl_object *object, zl_value key, bool is_offset) {
    const zl_simple *simple = zl_simple_of(object);
    key = zl_deref(key);
    member found = {object, simple, .index = zl_is(key, ZL_INT) ? key.integer : INT64_MAX};
    if (zl_is_defined(key) && !zl_is(key, ZL_INT)) found.name = zl_to_string(cx, key);
    found.is_attribute = simple->selection == ZL_SELECT_ATTRIBUTES || (is_offset && found.name);
    found.owner = cx->exception ? NULL : zl_simple_anchor(cx, object);
    bool descends = found.name && (simple->selection == ZL_SELECT_NAMED ||
                                   (simple->selection == ZL_SELECT_CHILDREN && found.is_attribute));
    if (found.owner && descends) found.owner = simple->selection == ZL_SELECT_NAMED ? zl_simple_first(simple) : NULL;
    return found;
}

// `count` gets how many nodes came before the one found, or how many there are.
static xmlNodePtr find_member(const member *wanted, int64_t *count) {
    const zl_simple *simple = wanted->simple;
    *count = 0;
    if (!wanted->owner) return NULL;
    if (wanted->name) {
        if (wanted->is_attribute && simple->selection == ZL_SELECT_ATTRIBUTES && simple->name &&
            !zl_string_equals(simple->name, wanted->name))
            return NULL;
        return seek(simple, wanted->is_attribute ? attributes_of(wanted->owner) : wanted->owner->children,
                    wanted->name);
    }
    if (simple->selection == ZL_SELECT_SELF) return wanted->index == 0 ? wanted->owner : NULL;
    xmlNodePtr node = zl_simple_first(simple);
    for (; node && *count != wanted->index; node = zl_simple_next(simple, node)) {
        ++*count;
    }
    return node;
}

static xmlNodePtr add_element(const member *place, xmlNodePtr parent, const xmlChar *name, xmlNsPtr namespace) {
    document_of(place->object)->version++;
    return parent && parent->type == XML_ELEMENT_NODE ? xmlNewChild(parent, namespace, name, NULL) : NULL;
}

// Makes the element that an index past the end of the selection asks for.
static xmlNodePtr extend(zl_context *cx, const member *wanted, int64_t count) {
    const zl_simple *simple = wanted->simple;
    const xmlNode *model = simple->selection == ZL_SELECT_SELF ? wanted->owner : zl_simple_first(simple);
    const xmlChar *name = model ? model->name : zl_xml_chars(simple->name);
    if (!name || wanted->index < 0) return NULL;
    xmlNodePtr node = simple->selection == ZL_SELECT_SELF && wanted->index != INT64_MAX
                          ? wanted->owner
                          : add_element(wanted, model ? model->parent : wanted->owner, name, model ? model->ns : NULL);
    if (node && wanted->index != INT64_MAX && wanted->index > count) {
        zl_xml_handle *held = zl_xml_acquire(cx, document_of(wanted->object), node);
        zl_warn(cx, "Cannot add element %s number %" PRId64 " when only %" PRId64 " such elements exist", node->name,
                wanted->index, count);
        node = held->node && held->node->parent ? node : NULL;
        zl_xml_release(cx, held);
    }
    return node;
}

// A write below an empty selection by name first makes its element.
static void ensure_owner(zl_context *cx, member *wanted) {
    if (wanted->owner || cx->exception || wanted->simple->selection != ZL_SELECT_NAMED) return;
    wanted->owner = add_element(wanted, wanted->simple->base.handle->node, zl_xml_chars(wanted->simple->name), NULL);
}

static zl_value read_member(zl_context *cx, zl_object *object, zl_value key, bool is_offset, zl_access access) {
    member wanted = open_member(cx, object, key, is_offset);
    bool writes = access == ZL_ACCESS_WRITE || access == ZL_ACCESS_READ_WRITE;
    if (writes && wanted.name) ensure_owner(cx, &wanted);
    if (wanted.is_attribute && !zl_is_defined(key)) zl_throw(cx, ZL_ERROR, "Cannot create unnamed attribute");
    int64_t count;
    xmlNodePtr node = cx->exception ? NULL : find_member(&wanted, &count);
    bool may_exist = wanted.owner && !wanted.is_attribute && !cx->exception;
    zl_value result;
    if (may_exist && wanted.name && (node || access != ZL_ACCESS_QUIET)) {
        result = zl_object_value(
            zl_simple_new(cx, object, wanted.owner, view_like(wanted.simple, ZL_SELECT_NAMED, wanted.name)));
    } else {
        bool is_beyond_self = wanted.simple->selection == ZL_SELECT_SELF && access != ZL_ACCESS_QUIET;
        if (may_exist && !wanted.name && !node && (writes || is_beyond_self)) node = extend(cx, &wanted, count);
        result = wrap_or_null(cx, object, node);
    }
    zl_string_release(cx, wanted.name);
    return result;
}

static zl_string *assigned_text(zl_context *cx, zl_value value, bool is_attribute) {
    if (zl_kind_of(value) <= ZL_STRING) return zl_to_string(cx, value);
    if (zl_instance_of(value, ZL_CLASS(cx, SimpleXMLElement))) return zl_simple_text(cx, value.object);
    zl_throw(cx, ZL_TYPE_ERROR, "It's not possible to assign a complex type to %s, %s given",
             is_attribute ? "attributes" : "properties", zl_value_name(value));
    return NULL;
}

static xmlNodePtr node_to_write(zl_context *cx, member *wanted) {
    if (wanted->name) ensure_owner(cx, wanted);
    int64_t count;
    xmlNodePtr node = find_member(wanted, &count);
    if (node && wanted->name && !wanted->is_attribute && seek(wanted->simple, node->next, wanted->name)) {
        zl_warn(cx, "Cannot assign to an array of nodes (duplicate subnodes or attr detected)");
        return NULL;
    }
    if (node || !wanted->owner) return node;
    if (wanted->name && wanted->is_attribute)
        return (xmlNodePtr)xmlNewProp(wanted->owner, zl_xml_chars(wanted->name), NULL);
    if (wanted->name) return add_element(wanted, wanted->owner, zl_xml_chars(wanted->name), NULL);
    if (wanted->owner->type == XML_ATTRIBUTE_NODE) {
        zl_throw(cx, ZL_ERROR, "Cannot create duplicate attribute");
    } else if (!wanted->is_attribute) {
        return extend(cx, wanted, count);
    } else {
        zl_warn(cx, "Cannot change attribute number %" PRId64 " when only %" PRId64 " attributes exist", wanted->index,
                count);
    }
    return NULL;
}

static zl_string *trimmed(zl_context *cx, zl_string *name) {
    size_t start = strspn(name->bytes, " \t\n\r\v");
    size_t end = name->length;
    while (end > start && strchr(" \t\n\r\v", name->bytes[end - 1])) {
        end--;
    }
    zl_string *result = zl_string_slice(cx, name, start, end - start);
    zl_string_release(cx, name);
    return result;
}

static void write_member(zl_context *cx, zl_object *object, zl_value key, bool is_offset, zl_value value) {
    bool is_attribute = zl_simple_of(object)->selection == ZL_SELECT_ATTRIBUTES || (is_offset && zl_is(key, ZL_STRING));
    zl_string *text = assigned_text(cx, value, is_attribute);
    member wanted = open_member(cx, object, key, is_offset);
    if (wanted.name) wanted.name = trimmed(cx, wanted.name);
    if (wanted.name && wanted.name->length == 0) {
        zl_throw(cx, ZL_VALUE_ERROR, "Cannot create %s with an empty name",
                 wanted.is_attribute ? "attribute" : "element");
    } else if (!zl_is_defined(key) && wanted.owner &&
               (wanted.is_attribute || (wanted.simple->selection == ZL_SELECT_SELF &&
                                        (!wanted.owner->parent || wanted.owner->parent->type != XML_ELEMENT_NODE)))) {
        zl_throw(cx, ZL_VALUE_ERROR, "Cannot append to an attribute list");
    }
    xmlNodePtr node = cx->exception ? NULL : node_to_write(cx, &wanted);
    if (node) {
        zl_xml_discard_children(cx, document_of(object), node);
        if (text->length || node->type == XML_ATTRIBUTE_NODE)
            xmlAddChild(node, xmlNewDocText(node->doc, zl_xml_chars(text)));
    }
    zl_string_release(cx, wanted.name);
    zl_string_release(cx, text);
}

static bool is_empty(const xmlNode *node) {
    const xmlNode *child = node->children;
    if (!child) return !attributes_of(node);
    return child->type == XML_TEXT_NODE && !child->next &&
           (!child->content || !*child->content || zl_xml_is(child->content, "0"));
}

static bool has_member(zl_context *cx, zl_object *object, zl_value key, bool is_offset, zl_presence presence) {
    member wanted = open_member(cx, object, key, is_offset);
    const xmlNode *node = find_member(&wanted, &(int64_t){0});
    zl_string_release(cx, wanted.name);
    return node && (presence != ZL_PRESENCE_NOT_EMPTY || !is_empty(node));
}

static void unset_member(zl_context *cx, zl_object *object, zl_value key, bool is_offset) {
    member wanted = open_member(cx, object, key, is_offset);
    for (xmlNodePtr node = find_member(&wanted, &(int64_t){0}), next; node; node = next) {
        next = wanted.name && !wanted.is_attribute ? seek(wanted.simple, node->next, wanted.name) : NULL;
        zl_xml_discard(cx, document_of(object), node);
    }
    zl_string_release(cx, wanted.name);
}

static zl_value read_property(zl_context *cx, zl_object *object, zl_string *name, zl_access access) {
    return read_member(cx, object, zl_string_value(name), false, access);
}

static void write_property(zl_context *cx, zl_object *object, zl_string *name, zl_value value) {
    write_member(cx, object, zl_string_value(name), false, value);
}

static bool has_property(zl_context *cx, zl_object *object, zl_string *name, zl_presence presence) {
    return has_member(cx, object, zl_string_value(name), false, presence);
}

static void unset_property(zl_context *cx, zl_object *object, zl_string *name) {
    unset_member(cx, object, zl_string_value(name), false);
}

static zl_value read_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_access access) {
    return read_member(cx, object, offset, true, access);
}

static void write_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_value value) {
    write_member(cx, object, offset, true, value);
}

static bool has_dimension(zl_context *cx, zl_object *object, zl_value offset, zl_presence presence) {
    return has_member(cx, object, offset, true, presence);
}

static void unset_dimension(zl_context *cx, zl_object *object, zl_value offset) {
    unset_member(cx, object, offset, true);
}

static zl_value listed_value(zl_context *cx, zl_object *object, xmlNodePtr node) {
    bool is_text = node->children && node->children->type == XML_TEXT_NODE && !xmlIsBlankNode(node->children);
    return is_text ? zl_string_value(text_below(cx, node)) : wrap_or_null(cx, object, node);
}

// A name that comes again gets a list.
static void add_listed(zl_context *cx, zl_array *properties, const xmlChar *name, zl_value value) {
    zl_string *key = zl_xml_string(cx, name);
    zl_value *slot = zl_array_slot(cx, properties, zl_string_value(key));
    zl_string_release(cx, key);
    if (zl_is(*slot, ZL_NULL)) {
        *slot = value;
        return;
    }
    if (!zl_is(*slot, ZL_ARRAY)) zl_replace(cx, slot, zl_array_value(zl_array_from_values(cx, slot, 1)));
    zl_array_push(cx, slot->array, value);
}

static void list_attributes(zl_context *cx, zl_array *properties, const zl_simple *simple, const xmlNode *owner) {
    const zl_string *name = simple->selection == ZL_SELECT_ATTRIBUTES ? simple->name : NULL;
    zl_array *attributes = NULL;
    for (const xmlNode *node = seek(simple, attributes_of(owner), name); node; node = seek(simple, node->next, name)) {
        if (!attributes)
            zl_array_set(cx, properties, ZL_STR("@attributes"), zl_array_value(attributes = zl_array_new(cx, 0)));
        zl_string *key = zl_xml_string(cx, node->name);
        zl_array_set(cx, attributes, key, zl_string_value(text_below(cx, node)));
        zl_string_release(cx, key);
    }
}

static void list_children(zl_context *cx, zl_array *properties, zl_object *object, xmlNodePtr node) {
    for (; node; node = node->next) {
        if (node->type == XML_TEXT_NODE && !node->prev && !node->next && !xmlIsBlankNode(node)) {
            zl_array_push(cx, properties, zl_xml_or_empty(zl_xml_string(cx, node->content)));
        }
        if (node->type == XML_TEXT_NODE || !node->name) continue;
        if (node->type == XML_ELEMENT_NODE && !in_namespace(zl_simple_of(object), node)) continue;
        add_listed(cx, properties, node->name, listed_value(cx, object, node));
        if (node->type == XML_ENTITY_DECL) break; // What follows it is the rest of the DTD.
    }
}

// Like elements that each hold one leaf are shown as a list.
static bool shows_as_list(const xmlNode *first) {
    const xmlNode *child = first->children;
    return child && !child->next && !child->children && (child->type != XML_ELEMENT_NODE || first->next) &&
           first->parent && first->parent->children != first->parent->last;
}

zl_array *zl_simple_properties(zl_context *cx, zl_object *object, zl_purpose purpose) {
    const zl_simple *simple = zl_simple_of(object);
    zl_array *properties = zl_array_new(cx, 0);
    xmlNodePtr anchor = simple->base.handle ? simple->base.handle->node : NULL;
    xmlNodePtr node = anchor ? resolve(object) : NULL;
    if (purpose == ZL_PURPOSE_DEBUG || simple->selection != ZL_SELECT_CHILDREN) {
        list_attributes(cx, properties, simple, simple->selection == ZL_SELECT_NAMED ? node : anchor);
    }
    if (!node || simple->selection == ZL_SELECT_ATTRIBUTES) return properties;
    if (node->type == XML_ATTRIBUTE_NODE) {
        zl_array_push(cx, properties, zl_string_value(text_below(cx, node)));
    } else if (simple->selection == ZL_SELECT_NAMED && shows_as_list(node)) {
        for (; node; node = zl_simple_next(simple, node)) {
            zl_array_push(cx, properties, listed_value(cx, object, node));
        }
    } else {
        list_children(cx, properties, object, simple->selection == ZL_SELECT_CHILDREN ? node : node->children);
    }
    return properties;
}

static bool is_true(zl_context *cx, zl_object *object) {
    if (zl_simple_first(zl_simple_of(object))) return true;
    zl_array *properties = zl_simple_properties(cx, object, ZL_PURPOSE_DEBUG);
    bool has_any = properties->count;
    zl_array_release(cx, properties);
    return has_any;
}

static zl_value cast(zl_context *cx, zl_object *object, zl_kind kind) {
    if (kind == ZL_TRUE) return zl_bool(is_true(cx, object));
    if (kind == ZL_STRING && !zl_function_is_builtin(object->class->magic[ZL_MAGIC_TO_STRING])) return zl_undefined();
    zl_value text = zl_string_value(zl_simple_text(cx, object));
    if (kind == ZL_STRING) return text;
    zl_value number = kind == ZL_INT     ? zl_int(zl_to_int(cx, text))
                      : kind == ZL_FLOAT ? zl_float(zl_to_float(cx, text))
                                         : zl_to_number(cx, text);
    zl_release(cx, text);
    return number;
}

static int compare(zl_context *cx, zl_value left, zl_value right) {
    const zl_class *class = ZL_CLASS(cx, SimpleXMLElement);
    if (!zl_instance_of(left, class) || !zl_instance_of(right, class)) return zl_standard_compare(cx, left, right);
    return zl_simple_of(left.object)->base.handle != zl_simple_of(right.object)->base.handle;
}

static void initialize(zl_context *cx, zl_object *object) {
    zl_simple_of(object)->base.resolve = resolve;
}

static void release(zl_context *cx, zl_object *object) {
    zl_simple old = *zl_simple_of(object);
    *zl_simple_of(object) = (zl_simple){.base.resolve = resolve};
    zl_object_release(cx, old.current);
    zl_string_release(cx, old.namespace);
    zl_string_release(cx, old.name);
    zl_array_release(cx, old.prefixes);
    zl_xml_release(cx, old.base.handle);
}

static void clone(zl_context *cx, zl_object *copy, zl_object *original) {
    const zl_simple *simple = zl_simple_of(original);
    set_view(zl_simple_of(copy), simple);
    xmlNodePtr node = simple->base.handle ? simple->base.handle->node : NULL;
    if (!node) return;
    zl_xml_document *document = document_of(original);
    if (node->parent == (xmlNodePtr)node->doc && node == xmlDocGetRootElement(node->doc)) {
        document = zl_xml_document_new(cx, xmlCopyDoc(node->doc, 1));
        node = xmlDocGetRootElement(document->tree);
    } else {
        node = xmlDocCopyNode(node, node->doc, 1);
    }
    if (node) zl_simple_of(copy)->base.handle = zl_xml_acquire(cx, document, node);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(zl_simple),
    .initialize = initialize,
    .release = release,
    .clone = clone,
    .read_property = read_property,
    .write_property = write_property,
    .has_property = has_property,
    .unset_property = unset_property,
    .properties = zl_simple_properties,
    .read_dimension = read_dimension,
    .write_dimension = write_dimension,
    .has_dimension = has_dimension,
    .unset_dimension = unset_dimension,
    .compare = compare,
    .cast = cast,
};

//@ #[NotSerializable] class SimpleXMLElement implements Stringable, Countable, RecursiveIterator handlers(handlers)
//@ class SimpleXMLIterator extends SimpleXMLElement
