// The nodes that the HTML parser makes, where it puts them, and its stack of open elements.
// A node is in the tree before anything else is allocated, so that memory_limit leaves none behind.
#include "ext/dom/html_parser.h"

void zl_html_link(xmlNodePtr parent, xmlNodePtr node, xmlNodePtr before) {
    node->parent = parent;
    node->next = before;
    node->prev = before ? before->prev : parent->last;
    *(node->prev ? &node->prev->next : &parent->children) = node;
    *(before ? &before->prev : &parent->last) = node;
}

typedef struct place {
    xmlNodePtr parent;
    xmlNodePtr before;
} place;

static place place_inside(const html_element *element) {
    return (place){element->tag == TAG_template ? (xmlNodePtr)zl_dom_markup_of(element->node) : element->node};
}

// With no target, the end of the document.
static place place_for(const html_parser *parser, const html_element *target) {
    if (!target) return (place){(xmlNodePtr)parser->document->tree};
    if (!parser->fosters || !(target->traits & FOSTERS)) return place_inside(target);
    const html_element *holder = html_current(parser);
    while (!(holder->traits & BOUNDS_TABLE)) {
        holder--;
    }
    return holder->tag == TAG_table ? (place){holder->node->parent, holder->node} : place_inside(holder);
}

void zl_html_place(html_parser *parser, const html_element *target, xmlNodePtr node) {
    place where = place_for(parser, target);
    zl_html_link(where.parent, node, where.before);
}

static xmlNodePtr with_line(const html_parser *parser, xmlNodePtr node) {
    node->line = (unsigned short)zl_min_size(parser->token.line, USHRT_MAX);
    // This is where the library looks for a greater one.
    if (node->line == USHRT_MAX && node->type == XML_TEXT_NODE) node->psvi = (void *)(uintptr_t)parser->token.line;
    return node;
}

static xmlChar *copy_of(const html_parser *parser, html_piece piece) {
    return xmlStrndup(BAD_CAST html_bytes(&parser->token, piece), (int)piece.length);
}

static xmlNodePtr new_text(const html_parser *parser, html_piece text) {
    return xmlNewDocTextLen(parser->document->tree, BAD_CAST html_bytes(&parser->token, text), (int)text.length);
}

static void register_id(const html_parser *parser, xmlAttrPtr attribute) {
    bool is_first = xmlAddID(NULL, attribute->doc, attribute->children->content, attribute);
    if (!is_first && parser->context.node) parser->document->settings |= ZL_DOM_IDS_CHANGED;
}

// After `last`, which is NULL for the first. The library's own function would search for the end of the list.
static xmlAttrPtr add_attribute(const html_parser *parser, const html_element *element, xmlAttrPtr last,
                                const html_attribute *source) {
    xmlAttrPtr attribute = xmlMalloc(sizeof *attribute);
    *attribute = (xmlAttr){.type = XML_ATTRIBUTE_NODE,
                           .name = source->name->text,
                           .parent = element->node,
                           .prev = last,
                           .doc = element->node->doc};
    if (element->traits & FOREIGN)
        attribute->name = zl_html_foreign_attribute(parser, source->name, element->traits, &attribute->ns);
    *(last ? &last->next : &element->node->properties) = attribute;
    zl_html_link((xmlNodePtr)attribute, new_text(parser, source->value), NULL);
    if (source->value.length && zl_xml_is(attribute->name, "id")) register_id(parser, attribute);
    return attribute;
}

void zl_html_merge_attributes(html_parser *parser, xmlNodePtr element) {
    const html_token *token = &parser->token;
    xmlAttrPtr last = NULL;
    for (xmlAttrPtr own = element->properties; own; own = own->next) {
        last = own;
        zl_html_name(parser, (const char *)own->name, (size_t)xmlStrlen(own->name))->used_in = NULL;
    }
    for (size_t i = 0; i < token->attributes.count; i++) {
        const html_attribute *source = &token->attributes.items[i];
        if (source->name->used_in) last = add_attribute(parser, &(html_element){element}, last, source);
    }
}

static html_element new_element(html_parser *parser, html_name *name, xmlNsPtr namespace, const xmlChar *spelling) {
    xmlNodePtr node = xmlNewDocNodeEatName(parser->document->tree, namespace, (xmlChar *)spelling, NULL);
    zl_html_place(parser, parser->stack.count ? html_current(parser) : NULL, node);
    return (html_element){node, name, name->tag, name->traits};
}

static void fill_from_token(html_parser *parser, const html_element *element) {
    with_line(parser, element->node);
    xmlAttrPtr last = NULL;
    for (size_t i = 0; i < parser->token.attributes.count; i++) {
        last = add_attribute(parser, element, last, &parser->token.attributes.items[i]);
    }
}

xmlNodePtr zl_html_insert(html_parser *parser) {
    html_name *name = parser->token.name;
    html_element element = new_element(parser, name, parser->html_namespace, name->text);
    fill_from_token(parser, &element);
    if (element.tag == TAG_template) zl_dom_markup_holder(parser->cx, parser->document, element.node);
    zl_html_push(parser, element);
    return element.node;
}

void zl_html_insert_foreign(html_parser *parser, uint32_t traits) {
    html_name *name = parser->token.name;
    xmlNsPtr namespace =
        zl_xml_namespace(parser->document, NULL, BAD_CAST(traits & SVG ? ZL_SVG_NAMESPACE : ZL_MATHML_NAMESPACE));
    html_element element = new_element(parser, name, namespace, zl_html_foreign_tag(parser, name, traits));
    element.tag = TAG_OTHER;
    element.traits = traits;
    fill_from_token(parser, &element);
    element.traits = zl_html_foreign_traits(element.node, traits);
    if (!parser->token.closes_itself) zl_html_push(parser, element);
}

xmlNodePtr zl_html_insert_implied(html_parser *parser, html_tag tag) {
    html_name *name = zl_html_tag_name(parser, tag);
    html_element element = new_element(parser, name, parser->html_namespace, name->text);
    zl_html_push(parser, element);
    return element.node;
}

void zl_html_insert_void(html_parser *parser) {
    zl_html_insert(parser);
    zl_html_pop(parser);
}

void zl_html_insert_holding(html_parser *parser, html_content content) {
    zl_html_insert(parser);
    parser->content = content;
    parser->mode_after_text = parser->mode;
    parser->mode = IN_TEXT;
}

void zl_html_insert_text(html_parser *parser, html_piece text) {
    if (!text.length) return;
    place where = place_for(parser, html_current(parser));
    xmlNodePtr node = where.before ? where.before->prev : where.parent->last;
    size_t length = 0;
    if (node && node->type == XML_TEXT_NODE) {
        length = node == parser->last_text ? parser->last_text_length : strlen((const char *)node->content);
        node->content = xmlRealloc(node->content, length + text.length + 1);
        *(char *)mempcpy(node->content + length, html_bytes(&parser->token, text), text.length) = '\0';
    } else {
        node = with_line(parser, new_text(parser, text));
        zl_html_link(where.parent, node, where.before);
    }
    parser->last_text = node;
    parser->last_text_length = length + text.length;
}

void zl_html_insert_comment(html_parser *parser, xmlNodePtr parent) {
    xmlNodePtr comment = with_line(parser, xmlNewDocComment(parser->document->tree, NULL));
    comment->content = copy_of(parser, parser->token.text);
    place where = parent ? (place){parent} : place_for(parser, html_current(parser));
    zl_html_link(where.parent, comment, where.before);
}

xmlDtdPtr zl_html_insert_doctype(html_parser *parser) {
    const html_token *token = &parser->token;
    xmlDtdPtr doctype = xmlNewDtd(NULL, NULL, NULL, NULL);
    doctype->name = copy_of(parser, token->text);
    if (token->doctype.has_public_id) doctype->ExternalID = copy_of(parser, token->doctype.public_id);
    if (token->doctype.has_system_id) doctype->SystemID = copy_of(parser, token->doctype.system_id);
    doctype->doc = parser->document->tree;
    zl_html_place(parser, NULL, (xmlNodePtr)doctype);
    return doctype->doc->intSubset = doctype;
}

void zl_html_push(html_parser *parser, html_element element) {
    *HTML_APPEND(parser->cx, parser->stack) = element;
    element.name->open_count += !(element.traits & FOREIGN);
    element.node->extra = 1;
}

void zl_html_pop(html_parser *parser) {
    const html_element *element = &parser->stack.items[--parser->stack.count];
    element->name->open_count -= !(element->traits & FOREIGN);
    element->node->extra = 0;
}

void zl_html_remove_open(html_parser *parser, size_t position) {
    html_element *element = &parser->stack.items[position], removed = *element;
    memmove(element, element + 1, (parser->stack.count - position - 1) * sizeof *element);
    *html_current(parser) = removed;
    zl_html_pop(parser);
}

size_t zl_html_position_of(const html_parser *parser, const xmlNode *node) {
    size_t position = html_is_on_stack(node) ? parser->stack.count - 1 : 0;
    while (position > 0 && parser->stack.items[position].node != node) {
        position--;
    }
    return position;
}

size_t zl_html_find_in_scope(const html_parser *parser, html_tag tag, uint32_t bounds) {
    if (!html_is_open(parser, tag)) return 0;
    size_t position = parser->stack.count - 1;
    for (; parser->stack.items[position].tag != tag; position--) {
        if (parser->stack.items[position].traits & bounds) return 0;
    }
    return position;
}

size_t zl_html_find_kind_in_scope(const html_parser *parser, uint32_t traits, uint32_t bounds) {
    size_t position = parser->stack.count - 1;
    for (; !(parser->stack.items[position].traits & traits); position--) {
        if (parser->stack.items[position].traits & bounds) return 0;
    }
    return position;
}

void zl_html_pop_through(html_parser *parser, size_t position) {
    while (parser->stack.count > position) {
        zl_html_pop(parser);
    }
}

void zl_html_end_implied(html_parser *parser, html_tag exception) {
    while (html_current(parser)->traits & END_IS_IMPLIED && html_current(parser)->tag != exception) {
        zl_html_pop(parser);
    }
}

void zl_html_close(html_parser *parser, size_t position) {
    zl_html_end_implied(parser, parser->stack.items[position].tag);
    if (parser->stack.count > position + 1) zl_html_complain(parser, "unexpected-element-in-open-elements-stack");
    zl_html_pop_through(parser, position);
}
