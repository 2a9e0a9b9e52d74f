// The HTML parser's list of active formatting elements, by which it mends misnested <b>, <a> and their kin.
#include "ext/dom/html_parser.h"

enum { ALIKE_LIMIT = 3, OUTER_ROUNDS = 8, INNER_ROUNDS = 3 };

// Each start tag searches the list, so an element that is open inside this many others is left out of it.
enum { LIST_LIMIT = 512 };

static const size_t NOWHERE = SIZE_MAX;

static void remove_entry(html_parser *parser, size_t position) {
    html_element *entry = &parser->formatting.items[position];
    memmove(entry, entry + 1, (--parser->formatting.count - position) * sizeof *entry);
}

static size_t position_of(const html_parser *parser, const xmlNode *node) {
    size_t position = parser->formatting.count - 1;
    while (position != NOWHERE && parser->formatting.items[position].node != node) {
        position--;
    }
    return position;
}

// The last of that name before `position` and since the last marker.
static size_t find_before(const html_parser *parser, const html_name *name, size_t position) {
    while (position-- > 0 && parser->formatting.items[position].node) {
        if (parser->formatting.items[position].name == name) return position;
    }
    return NOWHERE;
}

static bool has_attributes_of(const xmlNode *element, const xmlNode *other) {
    for (const xmlAttr *attribute = other->properties; attribute; attribute = attribute->next) {
        const xmlAttr *match = element->properties;
        while (match && match->name != attribute->name) {
            match = match->next;
        }
        if (!match || !xmlStrEqual(match->children->content, attribute->children->content)) return false;
    }
    return true;
}

void zl_html_insert_formatting(html_parser *parser) {
    const xmlNode *element = zl_html_insert(parser);
    if (parser->formatting.count >= LIST_LIMIT) return;
    size_t alike = 0, position = parser->formatting.count;
    while (alike < ALIKE_LIMIT && (position = find_before(parser, parser->token.name, position)) != NOWHERE) {
        const xmlNode *other = parser->formatting.items[position].node;
        alike += has_attributes_of(element, other) && has_attributes_of(other, element);
    }
    if (alike == ALIKE_LIMIT) remove_entry(parser, position);
    *HTML_APPEND(parser->cx, parser->formatting) = *html_current(parser);
}

void zl_html_add_marker(html_parser *parser) {
    *HTML_APPEND(parser->cx, parser->formatting) = (html_element){0};
}

void zl_html_clear_to_marker(html_parser *parser) {
    while (parser->formatting.count && parser->formatting.items[--parser->formatting.count].node) {
    }
}

// With its attributes, and no children.
static xmlNodePtr copy_element(html_parser *parser, const xmlNode *element) {
    xmlNodePtr copy = zl_dom_copy(parser->cx, parser->document, (xmlNodePtr)element, false);
    size_t cost = sizeof *copy;
    for (const xmlAttr *attribute = copy->properties; attribute; attribute = attribute->next) {
        cost += sizeof *attribute + sizeof *copy + (size_t)xmlStrlen(attribute->children->content);
    }
    parser->copying_left -= zl_min_size(cost, parser->copying_left);
    return copy;
}

static bool needs_reopening(const html_element *entry) {
    return entry->node && !html_is_on_stack(entry->node);
}

void zl_html_reconstruct(html_parser *parser) {
    size_t position = parser->formatting.count;
    while (position > 0 && needs_reopening(&parser->formatting.items[position - 1])) {
        position--;
    }
    for (; position < parser->formatting.count && parser->copying_left; position++) {
        html_element *entry = &parser->formatting.items[position];
        entry->node = copy_element(parser, entry->node);
        zl_html_place(parser, html_current(parser), entry->node);
        zl_html_push(parser, *entry);
    }
    parser->formatting.count = position;
}

// Puts a copy in the place of an open element, on the stack only.
static void reopen(html_parser *parser, html_element *open) {
    open->node->extra = 0;
    open->node = copy_element(parser, open->node);
    open->node->extra = 1;
}

// Moves one item, and shifts those that it passes.
static void move_item(html_element *items, size_t from, size_t to) {
    html_element moved = items[from];
    if (from < to) memmove(items + from, items + from + 1, (to - from) * sizeof *items);
    if (from > to) memmove(items + to + 1, items + to, (from - to) * sizeof *items);
    items[to] = moved;
}

// Takes a block out of the formatting element that it began in, and wraps the block's children in a copy of that.
static void adopt_block(html_parser *parser, size_t outer, size_t block) {
    html_element *stack = parser->stack.items;
    xmlNodePtr furthest = stack[block].node, last = furthest;
    const xmlNode *bookmark = NULL;
    for (size_t position = block - 1, round = 1; position > outer; position--, round++) {
        size_t entry = position_of(parser, stack[position].node);
        if (entry == NOWHERE || round > INNER_ROUNDS) {
            if (entry != NOWHERE) remove_entry(parser, entry);
            zl_html_remove_open(parser, position);
            block--;
            continue;
        }
        reopen(parser, &stack[position]);
        parser->formatting.items[entry] = stack[position];
        if (!bookmark) bookmark = stack[position].node;
        xmlUnlinkNode(last);
        zl_html_link(stack[position].node, last, NULL);
        last = stack[position].node;
    }
    xmlUnlinkNode(last);
    zl_html_place(parser, &stack[outer - 1], last);

    size_t entry = position_of(parser, stack[outer].node);
    reopen(parser, &stack[outer]);
    parser->formatting.items[entry] = stack[outer];
    for (xmlNodePtr child; (child = furthest->children);) {
        xmlUnlinkNode(child);
        zl_html_link(stack[outer].node, child, NULL);
    }
    zl_html_link(furthest, stack[outer].node, NULL);
    move_item(stack, outer, block);
    if (!bookmark) return;
    size_t mark = position_of(parser, bookmark);
    move_item(parser->formatting.items, entry, mark + (mark < entry));
}

// Whether another round is needed.
static bool end_entry(html_parser *parser, size_t entry) {
    size_t position = zl_html_position_of(parser, parser->formatting.items[entry].node);
    if (!position) {
        zl_html_complain(parser, "missing-element-in-open-elements-stack");
        remove_entry(parser, entry);
        return false;
    }
    size_t block = 0;
    for (size_t inner = parser->stack.count - 1; inner > position; inner--) {
        if (parser->stack.items[inner].traits & BOUNDS_SCOPE) {
            zl_html_complain(parser, "missing-element-in-scope");
            return false;
        }
        if (parser->stack.items[inner].traits & SPECIAL) block = inner;
    }
    if (position + 1 < parser->stack.count) zl_html_complain(parser, "unexpected-element-in-open-elements-stack");
    if (block && parser->copying_left) {
        adopt_block(parser, position, block);
        return true;
    }
    zl_html_pop_through(parser, position);
    remove_entry(parser, entry);
    return false;
}

bool zl_html_end_formatting(html_parser *parser) {
    const html_name *name = parser->token.name;
    if (html_current(parser)->tag == name->tag && position_of(parser, html_current(parser)->node) == NOWHERE) {
        zl_html_pop(parser);
        return true;
    }
    for (int round = 0; round < OUTER_ROUNDS; round++) {
        size_t entry = find_before(parser, name, parser->formatting.count);
        if (entry == NOWHERE) return false;
        if (!end_entry(parser, entry)) break;
    }
    return true;
}

void zl_html_end_open_anchor(html_parser *parser) {
    size_t entry = find_before(parser, parser->token.name, parser->formatting.count);
    if (entry == NOWHERE) return;
    const xmlNode *anchor = parser->formatting.items[entry].node;
    zl_html_complain(parser, "unexpected-element-in-active-formatting-stack");
    zl_html_end_formatting(parser);
    if ((entry = position_of(parser, anchor)) != NOWHERE) remove_entry(parser, entry);
    if (html_is_on_stack(anchor)) zl_html_remove_open(parser, zl_html_position_of(parser, anchor));
}
