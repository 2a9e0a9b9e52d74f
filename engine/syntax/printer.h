// What the two halves of zl_node_print() share. Private to syntax/.
#pragma once
#include "syntax/tree.h"
#include "value/context.h"

typedef struct zl_printer {
    zl_context *cx;
    zl_buffer *buffer;
    int indentation;
} zl_printer;

static inline void zl_print_text(zl_printer *printer, const char *text) {
    zl_buffer_add_text(printer->cx, printer->buffer, text);
}

// A tree that is too deep for the stack is cut short.
static inline bool zl_printer_has_room(const zl_printer *printer) {
    return (char *)__builtin_frame_address(0) > printer->cx->stack.native_limit;
}

// print_expression.c

// Prints `format`, in which each of these takes a node: %e an expression, %n an identifier or a name, %l the children
// with commas between them. %s takes a C string, and %[ a C string and a node, both left out if the node is NULL.
void zl_print(zl_printer *printer, const char *format, ...);
void zl_print_joined(zl_printer *printer, const zl_node *list, const char *separator);

// print_statement.c

void zl_print_function(zl_printer *printer, const zl_node *node);
void zl_print_parameter(zl_printer *printer, const zl_node *node);
void zl_print_attributes(zl_printer *printer, const zl_node *groups, bool on_own_lines);
// From `extends` to the closing brace.
void zl_print_class_body(zl_printer *printer, const zl_node *node);
void zl_print_indentation(zl_printer *printer);
