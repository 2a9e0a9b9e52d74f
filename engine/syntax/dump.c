// A tree as an outline: a node on each line, under its parent.
#include "syntax/dump.h"

#include "value/error.h"

enum { LONGEST_STRING = 60, DEEPEST_INDENTATION = 100 };

static const char *const kind_names[] = {
#include "syntax/node_names.h"
};

static void add_string(zl_context *cx, zl_buffer *buffer, const zl_string *string) {
    zl_buffer_add_byte(cx, buffer, '"');
    for (size_t i = 0; i < zl_min_size(string->length, LONGEST_STRING); i++) {
        unsigned char byte = (unsigned char)string->bytes[i];
        if (byte == '\n' || byte == '"' || byte == '\\') {
            zl_buffer_format(cx, buffer, "\\%c", byte == '\n' ? 'n' : byte);
        } else {
            zl_buffer_format(cx, buffer, byte < ' ' || byte > '~' ? "\\x%02X" : "%c", byte);
        }
    }
    zl_buffer_add_text(cx, buffer, string->length > LONGEST_STRING ? "\"..." : "\"");
}

void zl_dump_literal(zl_context *cx, zl_buffer *buffer, zl_value value) {
    switch (zl_kind_of(value)) {
    case ZL_INT: zl_buffer_add_int(cx, buffer, value.integer); break;
    case ZL_FLOAT:
        zl_buffer_add_text(cx, buffer, "float(");
        zl_buffer_add_float(cx, buffer, value.real, -1);
        zl_buffer_add_byte(cx, buffer, ')');
        break;
    case ZL_STRING: add_string(cx, buffer, value.string); break;
    case ZL_ARRAY: zl_buffer_format(cx, buffer, "array(%u)", value.array->count); break;
    case ZL_NULL: zl_buffer_add_text(cx, buffer, "null"); break;
    default: zl_buffer_add_text(cx, buffer, value.tag == ZL_TRUE ? "true" : "false");
    }
}

static void add_node(zl_context *cx, zl_buffer *buffer, const zl_node *node, size_t depth) {
    if (cx->exception || !zl_check_depth(cx)) return;
    int indentation = 2 * (int)zl_min_size(depth, DEEPEST_INDENTATION);
    if (!node) {
        zl_buffer_format(cx, buffer, "%5s  %*s-\n", "", indentation, "");
        return;
    }
    bool is_leaf = node->kind == ZL_NODE_LITERAL || node->kind == ZL_NODE_NAME;
    zl_buffer_format(cx, buffer, "%5u  %*s%s%s", node->line, indentation, "", kind_names[node->kind],
                     is_leaf ? " " : "");
    if (is_leaf) zl_dump_literal(cx, buffer, node->value);
    if (node->flags) zl_buffer_format(cx, buffer, " [%#x]", node->flags);
    zl_buffer_add_byte(cx, buffer, '\n');
    uint32_t count = is_leaf ? 0 : node->count;
    while (count > 0 && !node->child[count - 1])
        count--;
    for (uint32_t i = 0; i < count; i++)
        add_node(cx, buffer, node->child[i], depth + 1);
}

void zl_dump_tree(zl_context *cx, zl_buffer *buffer, const zl_node *tree) {
    add_node(cx, buffer, tree, 0);
}
