// Making syntax tree nodes.
#include "syntax/tree.h"

zl_node *zl_node_new(zl_arena *arena, zl_node_kind kind, uint32_t line, uint32_t count, zl_node *const *children) {
    zl_node *node = zl_arena_alloc(arena, sizeof *node + count * sizeof(zl_node *));
    *node = (zl_node){.kind = kind, .line = line, .count = count, .child = (zl_node **)(node + 1), .capacity = count};
    for (uint32_t i = 0; i < count; i++) {
        node->child[i] = children ? children[i] : NULL;
    }
    return node;
}

zl_node *zl_node_literal(zl_arena *arena, uint32_t line, zl_value value) {
    zl_node *node = zl_arena_alloc(arena, sizeof *node);
    *node = (zl_node){.kind = ZL_NODE_LITERAL, .line = line, .value = value};
    return node;
}

void zl_node_append(zl_arena *arena, zl_node *list, zl_node *child) {
    if (list->count == list->capacity) {
        list->capacity = list->capacity < 2 ? 4 : list->capacity * 2;
        zl_node **grown = zl_arena_alloc(arena, list->capacity * sizeof *grown);
        list->child = memcpy(grown, list->child, list->count * sizeof *grown);
    }
    list->child[list->count++] = child;
}

zl_string *zl_arena_string(zl_arena *arena, const char *bytes, size_t length) {
    zl_string *string = zl_arena_alloc(arena, sizeof *string + length + 1);
    *string = (zl_string){.length = length};
    memcpy(string->bytes, bytes, length);
    string->bytes[length] = '\0';
    return string;
}
