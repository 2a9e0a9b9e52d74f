// A listing of a tree, for people.
#pragma once
#include "syntax/tree.h"

void zl_dump_tree(zl_context *cx, zl_buffer *buffer, const zl_node *tree);
// On one line; a long string is cut short.
void zl_dump_literal(zl_context *cx, zl_buffer *buffer, zl_value value);
