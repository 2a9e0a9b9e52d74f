// Elements' attributes, and the rules for qualified names.
#include "ext/dom/dom.h"

#include <stdio.h>
#include <strings.h>

zl_dom_error zl_dom_split_name(zl_context *cx, const zl_string *qualified, const xmlChar *uri, bool is_modern,
                               zl_dom_name *name) {
    const char *colon = strchr(qualified->bytes, ':');
    name->prefix = colon ? zl_string_new(cx, qualified->bytes, colon - qualified->bytes) : NULL;
    name->local = zl_string_from_c(cx, colon ? colon + 1 : qualified->bytes);
    if (xmlValidateQName(zl_xml_chars(qualified), 0) != 0)
        return is_modern ? ZL_DOM_INVALID_CHARACTER : ZL_DOM_NAMESPACE;
    if (colon && !uri) return ZL_DOM_NAMESPACE;
    if (colon && zl_string_is(name->prefix, "xml") && !xmlStrEqual(uri, XML_XML_NAMESPACE)) return ZL_DOM_NAMESPACE;
    bool declares = zl_string_is(name->prefix ?: name->local, "xmlns");
    return (is_modern || colon) && declares != zl_xml_is(uri, ZL_XMLNS_NAMESPACE) ? ZL_DOM_NAMESPACE : ZL_DOM_FINE;
}

void zl_dom_name_release(zl_context *cx, zl_dom_name *name) {
    zl_string_release(cx, name->prefix);
    zl_string_release(cx, name->local);
}

bool zl_dom_has_name(const xmlNode *node, const char *qualified, bool folds_case) {
    const char *parts[] = {(const char *)zl_dom_prefix(node) ?: "", zl_dom_prefix(node) ? ":" : "",
                           (const char *)node->name};
    for (size_t i = 0; i < ZL_COUNT_OF(parts); i++) {
        for (const char *at = parts[i]; *at; at++, qualified++) {
            if (*at != (folds_case ? zl_lower(*qualified) : *qualified)) return false;
        }
    }
    return !*qualified;
}

xmlAttrPtr zl_dom_attribute_ns(const xmlNode *element, const xmlChar *uri, const xmlChar *local) {
    xmlAttrPtr attribute = element->properties;
    while (attribute && !(xmlStrEqual(attribute->name, local) && xmlStrEqual(zl_dom_uri((xmlNodePtr)attribute), uri))) {
        attribute = attribute->next;
    }
    return attribute;
}

zl_string *zl_dom_attribute_text(zl_context *cx, const xmlNode *element, const char *name) {
    const xmlAttr *attribute = zl_dom_attribute_ns(element, NULL, BAD_CAST name);
    return attribute ? zl_dom_content(cx, (xmlNodePtr)attribute) : NULL;
}

static xmlAttrPtr assign(zl_context *cx, zl_xml_document *document, xmlNodePtr element, xmlAttrPtr existing,
                         xmlNsPtr namespace, const xmlChar *local, const zl_string *value) {
    document->version++;
    if (zl_xml_is(local, "id")) document->settings |= ZL_DOM_IDS_CHANGED;
    if (!existing) return xmlNewNsProp(element, namespace, local, zl_xml_chars(value));
    zl_dom_set_text(cx, document, (xmlNodePtr)existing, value);
    return existing;
}

void zl_dom_set_plain_attribute(zl_context *cx, zl_xml_document *document, xmlNodePtr element, const char *name,
                                const zl_string *value) {
    xmlAttrPtr attribute =
        assign(cx, document, element, zl_dom_attribute_ns(element, NULL, BAD_CAST name), NULL, BAD_CAST name, value);
    if (strcmp(name, "id") == 0 && element->doc && attribute->atype != XML_ATTRIBUTE_ID) {
        xmlAddID(NULL, element->doc, zl_xml_chars(value), attribute);
        attribute->atype = XML_ATTRIBUTE_ID;
    }
}

// With the first of `stem`, `stem1` and so on that means nothing else at the element.
static xmlNsPtr declare_numbered(xmlNodePtr holder, const xmlChar *uri, const xmlChar *stem) {
    xmlNsPtr namespace = NULL;
    for (int number = 0; !namespace; number++) {
        char prefix[48];
        snprintf(prefix, sizeof prefix, "%.20s%.0d", stem, number);
        xmlNsPtr taken = xmlSearchNs(holder->doc, holder, BAD_CAST prefix);
        namespace = !taken ? xmlNewNs(holder, uri, BAD_CAST prefix) : xmlStrEqual(taken->href, uri) ? taken : NULL;
    }
    return namespace;
}

// A namespace in scope that has a prefix, or a new one with this prefix if that is free; else NULL.
static xmlNsPtr prefixed_namespace(xmlNodePtr holder, const xmlChar *uri, const xmlChar *prefix) {
    xmlNsPtr namespace = xmlSearchNsByHref(holder->doc, holder, uri);
    if (namespace && namespace->prefix) return namespace;
    return prefix && !xmlSearchNs(holder->doc, holder, prefix) ? xmlNewNs(holder, uri, prefix) : NULL;
}

xmlNsPtr zl_dom_attribute_namespace(xmlNodePtr holder, const xmlChar *uri, const xmlChar *prefix) {
    return prefixed_namespace(holder, uri, prefix) ?: declare_numbered(holder, uri, BAD_CAST "default");
}

// The same, but a prefix that the script has asked for may hide an ancestor's.
static xmlNsPtr requested_namespace(xmlNodePtr element, const xmlChar *uri, const xmlChar *prefix) {
    xmlNsPtr namespace = prefixed_namespace(element, uri, prefix);
    if (!namespace && prefix && element->doc && (namespace = xmlNewNs(element, uri, prefix)))
        xmlReconciliateNs(element->doc, element);
    return namespace ?: zl_dom_attribute_namespace(element, uri, NULL);
}

zl_object *zl_dom_put_attribute(zl_context *cx, zl_xml_document *document, xmlNodePtr element, xmlAttrPtr attribute) {
    zl_xml_adopt(cx, ((zl_xml_handle *)attribute->_private)->document, document, (xmlNodePtr)attribute);
    xmlAttrPtr old = zl_dom_attribute_ns(element, zl_dom_uri((xmlNodePtr)attribute), attribute->name);
    zl_xml_handle *held = old ? zl_xml_acquire(cx, document, (xmlNodePtr)old) : NULL;
    xmlAttrPtr previous = old ?: element->properties;
    while (!old && previous && previous->next) {
        previous = previous->next;
    }
    attribute->parent = element;
    attribute->prev = previous;
    attribute->next = previous ? previous->next : NULL;
    *(previous ? &previous->next : &element->properties) = attribute;
    if (attribute->next) attribute->next->prev = attribute;
    if (old) xmlUnlinkNode((xmlNodePtr)old);
    document->version++;
    if (attribute->ns && !document->is_modern && !zl_xml_is(attribute->ns->href, ZL_XMLNS_NAMESPACE)) {
        xmlNsPtr same = attribute->ns->prefix ? xmlSearchNs(element->doc, element, attribute->ns->prefix) : NULL;
        const xmlChar *uri = attribute->ns->href, *prefix = attribute->ns->prefix;
        if (!same || !xmlStrEqual(same->href, uri)) same = prefixed_namespace(element, uri, prefix);
        attribute->ns = same ?: declare_numbered(element, uri, prefix ?: BAD_CAST "default");
    }
    zl_object *replaced = zl_dom_wrap(cx, document, (xmlNodePtr)old);
    zl_xml_release(cx, held);
    return replaced;
}

// What a name means on an element. In a classic tree that may be a declaration, or a default from the DTD.
typedef struct found {
    xmlNodePtr element;
    xmlAttrPtr attribute;
    xmlNsPtr declaration;
    const xmlChar *default_value;
} found;

static xmlNsPtr own_declaration(const xmlNode *element, const xmlChar *prefix) {
    xmlNsPtr declared = element->nsDef;
    while (declared && !xmlStrEqual(declared->prefix, prefix)) {
        declared = declared->next;
    }
    return declared;
}

static found find_classic(xmlNodePtr element, const xmlChar *uri, const xmlChar *local) {
    xmlAttrPtr attribute = xmlHasNsProp(element, local, uri);
    if (!attribute || attribute->type == XML_ATTRIBUTE_NODE) return (found){element, attribute};
    return (found){element, .default_value = ((xmlAttributePtr)attribute)->defaultValue};
}

static found find_by_name(zl_context *cx, zl_object *self, const zl_string *name) {
    xmlNodePtr element = zl_dom_node(cx, self);
    if (!element) return (found){0};
    if (zl_dom_is_modern(self)) {
        xmlAttrPtr attribute = element->properties;
        while (attribute && !zl_dom_has_name((xmlNodePtr)attribute, name->bytes, zl_dom_folds_case(element))) {
            attribute = attribute->next;
        }
        return (found){element, attribute};
    }
    const char *colon = strchr(name->bytes, ':');
    if (strncmp(name->bytes, "xmlns", 5) == 0 && (name->length == 5 || colon == name->bytes + 5)) {
        return (found){element, .declaration = own_declaration(element, colon ? BAD_CAST colon + 1 : NULL)};
    }
    xmlChar *prefix = colon ? xmlStrndup(zl_xml_chars(name), (int)(colon - name->bytes)) : NULL;
    const xmlNs *namespace = prefix ? xmlSearchNs(element->doc, element, prefix) : NULL;
    xmlFree(prefix);
    return namespace ? find_classic(element, namespace->href, BAD_CAST colon + 1)
                     : find_classic(element, NULL, zl_xml_chars(name));
}

static found find_by_namespace(zl_context *cx, zl_object *self, const zl_string *uri, const zl_string *local) {
    xmlNodePtr element = zl_dom_node(cx, self);
    if (!element) return (found){0};
    if (zl_dom_is_modern(self))
        return (found){element, zl_dom_attribute_ns(element, zl_xml_nonempty(uri), zl_xml_chars(local))};
    found result = find_classic(element, zl_xml_nonempty(uri), zl_xml_chars(local));
    if (!result.attribute && uri && zl_string_is(uri, ZL_XMLNS_NAMESPACE))
        result.declaration = own_declaration(element, zl_xml_nonempty(local));
    return result;
}

static bool exists(found it) {
    return it.attribute || it.declaration || it.default_value;
}

static zl_string *value_of(zl_context *cx, zl_object *self, found it) {
    if (it.attribute) return zl_dom_content(cx, (xmlNodePtr)it.attribute);
    return zl_xml_string(cx, it.declaration ? it.declaration->href : it.default_value)
               ?: zl_dom_is_modern(self) ? NULL
                                         : zl_empty_string();
}

static zl_object *object_of(zl_context *cx, zl_object *self, found it) {
    if (it.declaration) return zl_dom_wrap_namespace(cx, zl_dom_document(self), it.element, it.declaration);
    return it.attribute ? zl_dom_wrap(cx, zl_dom_document(self), (xmlNodePtr)it.attribute) : NULL;
}

// For a user of a namespace whose declaration has gone.
static xmlNsPtr declare_again(xmlNodePtr element, xmlNsPtr gone) {
    xmlNsPtr found = xmlSearchNs(element->doc, element, gone->prefix);
    if (found && xmlStrEqual(found->href, gone->href)) return found;
    return xmlNewNs(element, gone->href, gone->prefix) ?: zl_dom_attribute_namespace(element, gone->href, NULL);
}

static void remove_declaration(zl_xml_document *document, xmlNodePtr element, xmlNsPtr declaration, bool strips_users) {
    xmlNsPtr *link = &element->nsDef;
    while (*link != declaration) {
        link = &(*link)->next;
    }
    *link = declaration->next;
    declaration->next = NULL;
    zl_xml_keep_namespaces(document, declaration);
    for (xmlNodePtr node = element; node; node = zl_xml_following(node, element, false)) {
        if (!zl_dom_is_element(node)) continue;
        if (node->ns == declaration) node->ns = strips_users ? NULL : declare_again(node, declaration);
        for (xmlAttrPtr attribute = node->properties; attribute; attribute = attribute->next) {
            if (attribute->ns == declaration) attribute->ns = strips_users ? NULL : declare_again(node, declaration);
        }
    }
}

static bool remove_found(zl_context *cx, zl_object *self, found it) {
    if (it.attribute) zl_xml_discard(cx, zl_dom_document(self), (xmlNodePtr)it.attribute);
    if (it.declaration) remove_declaration(zl_dom_document(self), it.element, it.declaration, false);
    return it.attribute || it.declaration;
}

//@ function DOMElement::getAttribute(string $qualifiedName): ~string
//@ function Dom\Element::getAttribute(string $qualifiedName): ?string
static zl_string *get_attribute(zl_context *cx, zl_object *self, zl_string *name) {
    return value_of(cx, self, find_by_name(cx, self, name));
}

//@ function DOMElement::getAttributeNS(?string $namespace, string $localName): ~string
//@ function Dom\Element::getAttributeNS(?string $namespace, string $localName): ?string
static zl_string *get_attribute_ns(zl_context *cx, zl_object *self, zl_string *uri, zl_string *local) {
    return value_of(cx, self, find_by_namespace(cx, self, uri, local));
}

//@ function DOMElement::hasAttribute(string $qualifiedName): ~bool
//@ function Dom\Element::hasAttribute(string $qualifiedName): bool
static bool has_attribute(zl_context *cx, zl_object *self, zl_string *name) {
    return exists(find_by_name(cx, self, name));
}

//@ function DOMElement::hasAttributeNS(?string $namespace, string $localName): ~bool
//@ function Dom\Element::hasAttributeNS(?string $namespace, string $localName): bool
static bool has_attribute_ns(zl_context *cx, zl_object *self, zl_string *uri, zl_string *local) {
    return exists(find_by_namespace(cx, self, uri, local));
}

//@ function Dom\Element::getAttributeNode(string $qualifiedName): ?Dom\Attr
static zl_object *get_node(zl_context *cx, zl_object *self, zl_string *name) {
    return object_of(cx, self, find_by_name(cx, self, name));
}

//@ function DOMElement::getAttributeNode(string $qualifiedName)
static zl_value classic_get_node(zl_context *cx, zl_object *self, zl_string *name) {
    return zl_dom_or_false(get_node(cx, self, name));
}

//@ function Dom\Element::getAttributeNodeNS(?string $namespace, string $localName): ?Dom\Attr
static zl_object *get_node_ns(zl_context *cx, zl_object *self, zl_string *uri, zl_string *local) {
    return object_of(cx, self, find_by_namespace(cx, self, uri, local));
}

//@ function DOMElement::getAttributeNodeNS(?string $namespace, string $localName)
static zl_value classic_get_node_ns(zl_context *cx, zl_object *self, zl_string *uri, zl_string *local) {
    zl_object *attribute = get_node_ns(cx, self, uri, local);
    return attribute ? zl_object_value(attribute) : zl_null();
}

//@ function DOMElement::getAttributeNames(): array
//@ function Dom\Element::getAttributeNames(): array
static zl_array *get_names(zl_context *cx, zl_object *self) {
    const xmlNode *element = zl_dom_node(cx, self);
    if (!element) return NULL;
    zl_array *names = zl_array_new(cx, 0);
    for (const xmlNs *declared = element->nsDef; declared; declared = declared->next) {
        zl_array_push(
            cx, names,
            zl_string_value(declared->prefix ? zl_string_format(cx, "xmlns:%s", declared->prefix) : ZL_STR("xmlns")));
    }
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        zl_array_push(cx, names, zl_string_value(zl_dom_qualified_name(cx, (xmlNodePtr)attribute)));
    }
    return names;
}

//@ function DOMElement::removeAttribute(string $qualifiedName): ~bool
static bool classic_remove(zl_context *cx, zl_object *self, zl_string *name) {
    return remove_found(cx, self, find_by_name(cx, self, name));
}

//@ function Dom\Element::removeAttribute(string $qualifiedName): void
static void remove_attribute(zl_context *cx, zl_object *self, zl_string *name) {
    classic_remove(cx, self, name);
}

//@ function DOMElement::removeAttributeNS(?string $namespace, string $localName): ~void
//@ function Dom\Element::removeAttributeNS(?string $namespace, string $localName): void
static void remove_attribute_ns(zl_context *cx, zl_object *self, zl_string *uri, zl_string *local) {
    found it = find_by_namespace(cx, self, uri, local);
    xmlNsPtr declared = it.element ? own_declaration(it.element, zl_xml_nonempty(local)) : NULL;
    if (declared && !xmlStrEqual(declared->href, zl_xml_chars(uri))) return;
    if (declared) remove_declaration(zl_dom_document(self), it.element, declared, true);
    remove_found(cx, self, (found){it.element, it.attribute});
}

static bool has_valid_name(zl_context *cx, zl_object *self, const zl_string *name, uint32_t number) {
    if (name->length == 0 && number && !zl_dom_is_modern(self))
        zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must not be empty");
    return !cx->exception &&
           zl_dom_check(cx, NULL, xmlValidateName(zl_xml_chars(name), 0) ? ZL_DOM_INVALID_CHARACTER : ZL_DOM_FINE);
}

static xmlAttrPtr set_found(zl_context *cx, zl_object *self, found it, zl_string *name, const zl_string *value) {
    zl_xml_document *document = zl_dom_document(self);
    if (!it.attribute && !document->is_modern) {
        document->version++;
        return xmlSetProp(it.element, zl_xml_chars(name), zl_xml_chars(value));
    }
    name = zl_dom_folds_case(it.element) ? zl_string_lower(cx, name) : zl_string_retain(name);
    xmlAttrPtr attribute = assign(cx, document, it.element, it.attribute, NULL, zl_xml_chars(name), value);
    zl_string_release(cx, name);
    return attribute;
}

//@ function DOMElement::setAttribute(string $qualifiedName, string $value)
static zl_value classic_set(zl_context *cx, zl_object *self, zl_string *name, zl_string *value) {
    found it = has_valid_name(cx, self, name, 1) ? find_by_name(cx, self, name) : (found){0};
    if (!it.element || it.declaration) return zl_bool(false);
    if (zl_string_is(name, "xmlns")) return zl_bool(xmlNewNs(it.element, zl_xml_chars(value), NULL));
    return zl_dom_value(cx, zl_dom_document(self), (xmlNodePtr)set_found(cx, self, it, name, value));
}

//@ function Dom\Element::setAttribute(string $qualifiedName, string $value): void
static void set_attribute(zl_context *cx, zl_object *self, zl_string *name, zl_string *value) {
    found it = has_valid_name(cx, self, name, 1) ? find_by_name(cx, self, name) : (found){0};
    if (it.element) set_found(cx, self, it, name, value);
}

//@ function Dom\Element::toggleAttribute(string $qualifiedName, ?bool $force = null): bool
static bool toggle_attribute(zl_context *cx, zl_object *self, zl_string *name, zl_optional_bool force) {
    found it = has_valid_name(cx, self, name, 0) ? find_by_name(cx, self, name) : (found){0};
    bool is_wanted = force.present ? force.value : !exists(it);
    if (!it.element || is_wanted == exists(it)) return is_wanted;
    if (!is_wanted) return !remove_found(cx, self, it);
    if (!zl_dom_is_modern(self) && (zl_string_is(name, "xmlns") || strncmp(name->bytes, "xmlns:", 6) == 0)) {
        xmlNewNs(it.element, BAD_CAST "", name->length > 5 ? zl_xml_chars(name) + 6 : NULL);
    } else {
        set_found(cx, self, it, name, zl_empty_string());
    }
    return true;
}

//@ function DOMElement::toggleAttribute(string $qualifiedName, ?bool $force = null): bool
static bool classic_toggle(zl_context *cx, zl_object *self, zl_string *name, zl_optional_bool force) {
    const xmlNode *element = zl_dom_node(cx, self);
    if (!element) return false;
    bool is_html =
        element->doc && element->doc->type == XML_HTML_DOCUMENT_NODE && (!element->ns || zl_dom_is_html(element, NULL));
    name = is_html ? zl_string_lower(cx, name) : zl_string_retain(name);
    bool is_set = toggle_attribute(cx, self, name, force);
    zl_string_release(cx, name);
    return is_set;
}

static void declare(xmlNodePtr element, const xmlChar *prefix, const zl_string *uri) {
    xmlNsPtr declared = own_declaration(element, prefix);
    if (declared) {
        xmlFree((void *)declared->href);
        declared->href = xmlStrdup(zl_xml_chars(uri));
    } else if (xmlNewNs(element, zl_xml_chars(uri), prefix) && element->doc) {
        xmlReconciliateNs(element->doc, element);
    }
}

//@ function DOMElement::setAttributeNS(?string $namespace, string $qualifiedName, string $value): ~void
//@ function Dom\Element::setAttributeNS(?string $namespace, string $qualifiedName, string $value): void
static void set_attribute_ns(zl_context *cx, zl_object *self, zl_string *namespace, zl_string *qualified,
                             zl_string *value) {
    if (qualified->length == 0 && !zl_dom_is_modern(self))
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must not be empty");
    xmlNodePtr element = cx->exception ? NULL : zl_dom_node(cx, self);
    if (!element) return;
    zl_xml_document *document = zl_dom_document(self);
    const xmlChar *uri = zl_xml_nonempty(namespace);
    zl_dom_name name;
    zl_dom_error error = zl_dom_split_name(cx, qualified, uri, document->is_modern, &name);
    const xmlChar *prefix = zl_xml_chars(name.prefix);
    if (!uri && !prefix && xmlValidateName(zl_xml_chars(qualified), 0) != 0) error = ZL_DOM_INVALID_CHARACTER;
    if (!error && !document->is_modern && zl_xml_is(uri, ZL_XMLNS_NAMESPACE) &&
        zl_string_is(name.prefix ?: name.local, "xmlns")) {
        declare(element, prefix ? zl_xml_chars(name.local) : NULL, value);
    } else if (zl_dom_check(cx, document, error)) {
        xmlAttrPtr existing = zl_dom_attribute_ns(element, uri, zl_xml_chars(name.local));
        xmlNsPtr chosen = !uri || existing      ? NULL
                          : document->is_modern ? zl_xml_namespace(document, prefix, uri)
                                                : requested_namespace(element, uri, prefix);
        if (existing && document->is_modern) existing->ns = zl_xml_namespace(document, prefix, uri);
        assign(cx, document, element, existing, chosen, zl_xml_chars(name.local), value);
    }
    zl_dom_name_release(cx, &name);
}

//@ function Dom\Element::setAttributeNode(Dom\Attr $attr): ?Dom\Attr
//@ function Dom\Element::setAttributeNodeNS(Dom\Attr $attr): ?Dom\Attr
static zl_object *set_node(zl_context *cx, zl_object *self, zl_object *object) {
    xmlNodePtr element = zl_dom_node(cx, self);
    xmlNodePtr attribute = zl_dom_node(cx, object);
    if (cx->exception || attribute->parent == element) return NULL;
    zl_xml_document *document = zl_dom_document(self);
    zl_dom_error error = document->is_modern ? attribute->parent ? ZL_DOM_ATTRIBUTE_IN_USE : ZL_DOM_FINE
                         : attribute->doc && attribute->doc != element->doc ? ZL_DOM_WRONG_DOCUMENT
                                                                            : ZL_DOM_FINE;
    if (!zl_dom_check(cx, document, error)) return NULL;
    zl_dom_unlink(zl_dom_document(object), attribute);
    return zl_dom_put_attribute(cx, document, element, (xmlAttrPtr)attribute);
}

//@ function DOMElement::setAttributeNodeNS(DOMAttr $attr)
static zl_value classic_set_node_ns(zl_context *cx, zl_object *self, zl_object *object) {
    zl_object *replaced = set_node(cx, self, object);
    if (replaced || cx->exception) return zl_dom_or_false(replaced);
    return zl_dom_document(self) == zl_dom_document(object) ? zl_null() : zl_bool(false);
}

// It replaces an attribute of the same local name, whatever its namespace.
//@ function DOMElement::setAttributeNode(DOMAttr $attr)
static zl_value classic_set_node(zl_context *cx, zl_object *self, zl_object *object) {
    zl_value result = classic_set_node_ns(cx, self, object);
    const xmlNode *added = zl_is(result, ZL_NULL) ? zl_dom_node(cx, object) : NULL;
    for (xmlNodePtr old = added ? (xmlNodePtr)added->parent->properties : NULL; old && old != added; old = old->next) {
        if (!xmlStrEqual(old->name, added->name)) continue;
        result = zl_dom_value(cx, zl_dom_document(self), old);
        zl_dom_unlink(zl_dom_document(self), old);
        break;
    }
    return result;
}

static xmlAttrPtr own_attribute(zl_context *cx, zl_object *self, xmlAttrPtr attribute) {
    const xmlNode *element = zl_dom_node(cx, self);
    bool is_own = attribute && attribute->parent == element;
    return !cx->exception && zl_dom_check(cx, zl_dom_document(self), is_own ? ZL_DOM_FINE : ZL_DOM_NOT_FOUND)
               ? attribute
               : NULL;
}

//@ function Dom\Element::removeAttributeNode(Dom\Attr $attr): Dom\Attr
static zl_object *remove_node(zl_context *cx, zl_object *self, zl_object *object) {
    xmlAttrPtr attribute = own_attribute(cx, self, (xmlAttrPtr)zl_dom_node(cx, object));
    if (attribute) zl_dom_unlink(zl_dom_document(self), (xmlNodePtr)attribute);
    return attribute ? zl_object_retain(object) : NULL;
}

//@ function DOMElement::removeAttributeNode(DOMAttr $attr)
static zl_value classic_remove_node(zl_context *cx, zl_object *self, zl_object *object) {
    return zl_dom_or_false(remove_node(cx, self, object));
}

static void mark_id(zl_context *cx, zl_object *self, xmlAttrPtr attribute, bool is_id) {
    if (!own_attribute(cx, self, attribute) || (is_id && attribute->atype == XML_ATTRIBUTE_ID)) return;
    xmlChar *value = xmlNodeGetContent((xmlNodePtr)attribute);
    if (is_id && attribute->doc) xmlAddID(NULL, attribute->doc, value, attribute);
    if (!is_id) zl_xml_forget_id((xmlNodePtr)attribute);
    xmlFree(value);
    attribute->atype = is_id ? XML_ATTRIBUTE_ID : XML_ATTRIBUTE_CDATA;
}

//@ function DOMElement::setIdAttribute(string $qualifiedName, bool $isId): ~void
//@ function Dom\Element::setIdAttribute(string $qualifiedName, bool $isId): void
static void set_id(zl_context *cx, zl_object *self, zl_string *name, bool is_id) {
    mark_id(cx, self, find_by_name(cx, self, name).attribute, is_id);
}

//@ function DOMElement::setIdAttributeNS(string $namespace, string $qualifiedName, bool $isId): ~void
//@ function Dom\Element::setIdAttributeNS(?string $namespace, string $qualifiedName, bool $isId): void
static void set_id_ns(zl_context *cx, zl_object *self, zl_string *uri, zl_string *local, bool is_id) {
    mark_id(cx, self, find_by_namespace(cx, self, uri, local).attribute, is_id);
}

//@ function DOMElement::setIdAttributeNode(DOMAttr $attr, bool $isId): ~void
//@ function Dom\Element::setIdAttributeNode(Dom\Attr $attr, bool $isId): void
static void set_id_node(zl_context *cx, zl_object *self, zl_object *attribute, bool is_id) {
    mark_id(cx, self, (xmlAttrPtr)zl_dom_node(cx, attribute), is_id);
}

// In a modern tree `id` is one unless a script has said otherwise.
static bool is_id(const xmlAttr *attribute, bool is_modern) {
    return attribute->atype == XML_ATTRIBUTE_ID ||
           (is_modern && !attribute->atype && !attribute->ns && zl_xml_is(attribute->name, "id"));
}

//@ function DOMAttr::isId(): ~bool
//@ function Dom\Attr::isId(): bool
static bool attribute_is_id(zl_context *cx, zl_object *self) {
    const xmlAttr *attribute = (xmlAttrPtr)zl_dom_node(cx, self);
    return attribute && is_id(attribute, zl_dom_is_modern(self));
}

static bool has_id(const xmlAttr *attribute, const zl_string *id) {
    return attribute->children && attribute->children == attribute->last &&
           xmlStrEqual(attribute->children->content, zl_xml_chars(id));
}

//@ function DOMDocument::getElementById(string $elementId): ~?DOMElement
//@ function Dom\Document::getElementById(string $elementId): ?Dom\Element
static zl_object *get_element_by_id(zl_context *cx, zl_object *self, zl_string *id) {
    xmlNodePtr root = zl_dom_node(cx, self);
    if (!root || id->length == 0) return NULL;
    const xmlAttr *known = xmlGetID((xmlDocPtr)root, zl_xml_chars(id));
    if (known && !(zl_dom_document(self)->settings & ZL_DOM_IDS_CHANGED) && known->type == XML_ATTRIBUTE_NODE &&
        has_id(known, id) && zl_dom_root((xmlNodePtr)known) == root) {
        return zl_dom_wrap(cx, zl_dom_document(self), known->parent);
    }
    for (xmlNodePtr node = root; node; node = zl_xml_following(node, root, false)) {
        for (const xmlAttr *attribute = zl_dom_is_element(node) ? node->properties : NULL; attribute;
             attribute = attribute->next) {
            if (is_id(attribute, zl_dom_is_modern(self)) && has_id(attribute, id))
                return zl_dom_wrap(cx, zl_dom_document(self), node);
        }
    }
    return NULL;
}

static const char *renaming_objection(const xmlNode *node, const xmlChar *uri, const xmlChar *local) {
    if (node->type == XML_ATTRIBUTE_NODE) {
        const xmlNode *rival = node->parent ? (xmlNodePtr)zl_dom_attribute_ns(node->parent, uri, local) : NULL;
        return rival && rival != node ? "An attribute with the given name in the given namespace already exists" : NULL;
    }
    if (zl_dom_is_html(node, NULL) == zl_xml_is(uri, ZL_HTML_NAMESPACE)) return NULL;
    return zl_dom_is_html(node, NULL) ? "It is not possible to move an element out of the HTML namespace because the "
                                        "HTML namespace is tied to the HTMLElement class"
                                      : "It is not possible to move an element into the HTML namespace because the "
                                        "HTML namespace is tied to the HTMLElement class";
}

//@ function Dom\Element::rename(?string $namespaceURI, string $qualifiedName): void
//@ function Dom\Attr::rename(?string $namespaceURI, string $qualifiedName): void
static void node_rename(zl_context *cx, zl_object *self, zl_string *namespace, zl_string *qualified) {
    xmlNodePtr node = zl_dom_node(cx, self);
    const xmlChar *uri = zl_xml_nonempty(namespace);
    zl_dom_name name = {0};
    if (node && zl_dom_check(cx, NULL, zl_dom_split_name(cx, qualified, uri, true, &name))) {
        const char *objection = renaming_objection(node, uri, zl_xml_chars(name.local));
        if (objection) zl_dom_throw(cx, ZL_DOM_INVALID_MODIFICATION, objection);
    }
    if (!cx->exception) {
        zl_dom_document(self)->version++;
        node->ns = zl_xml_namespace(zl_dom_document(self), zl_xml_chars(name.prefix), uri);
        xmlNodeSetName(node, zl_xml_chars(name.local));
    }
    zl_dom_name_release(cx, &name);
}
