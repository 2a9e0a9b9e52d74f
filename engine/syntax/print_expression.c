// Printing expressions as PHP source, with the spacing and the parentheses that PHP itself would print.
#include "syntax/printer.h"

#include "syntax/lexer.h"
#include "value/convert.h"

typedef enum precedence {
    ANY,
    LIST_ITEM,
    THROW,
    PRINT,
    YIELD,
    ARROW,
    YIELD_FROM,
    ASSIGNMENT,
    CONDITIONAL,
    COALESCE,
    OR,
    AND,
    BIT_OR,
    BIT_XOR,
    BIT_AND,
    EQUALITY,
    ORDER,
    PIPE,
    CONCAT,
    SHIFT,
    SUM,
    PRODUCT,
    UNARY,
    POWER,
    INDEX,
} precedence;

typedef enum side { LEFT, RIGHT, NEITHER } side;

static void print_at(zl_printer *printer, const zl_node *node, precedence least);

static void print_string(zl_printer *printer, const zl_string *string) {
    zl_buffer_add_string(printer->cx, printer->buffer, string);
}

void zl_print_joined(zl_printer *printer, const zl_node *list, const char *separator) {
    for (uint32_t i = 0; list && i < list->count; i++) {
        bool bracketed = list->kind == ZL_NODE_UNION_TYPE && list->child[i]->kind == ZL_NODE_INTERSECTION_TYPE;
        zl_print(printer, bracketed ? "%s(%e)" : "%s%e", i ? separator : "", list->child[i]);
    }
}

static void print_name(zl_printer *printer, const zl_node *node) {
    if (node && zl_node_is_string(node)) {
        print_string(printer, node->value.string);
    } else {
        print_at(printer, node, ANY);
    }
}

void zl_print(zl_printer *printer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%') {
            zl_buffer_add_byte(printer->cx, printer->buffer, *at);
            continue;
        }
        at++;
        const char *text = *at == 's' || *at == '[' ? va_arg(arguments, const char *) : "";
        const zl_node *node = *at == 's' ? NULL : va_arg(arguments, const zl_node *);
        if (node || *at == 's') zl_print_text(printer, text);
        if (*at == 'n') print_name(printer, node);
        if (*at == 'l') zl_print_joined(printer, node, ", ");
        if (*at == 'e' || *at == '[') print_at(printer, node, ANY);
    }
    va_end(arguments);
}

static void print_value(zl_printer *printer, zl_value value);

static void print_array_value(zl_printer *printer, const zl_array *array) {
    const char *separator = "";
    zl_print_text(printer, "[");
    ZL_ARRAY_EACH (array, position) {
        zl_print_text(printer, separator);
        separator = ", ";
        print_value(printer, zl_array_key_at(array, position));
        zl_print_text(printer, " => ");
        print_value(printer, array->values[position]);
    }
    zl_print_text(printer, "]");
}

static void print_value(zl_printer *printer, zl_value value) {
    zl_context *cx = printer->cx;
    zl_buffer *buffer = printer->buffer;
    size_t start = buffer->length;
    if (zl_is(value, ZL_INT)) {
        zl_buffer_add_int(cx, buffer, value.integer);
    } else if (zl_is(value, ZL_FLOAT)) {
        zl_buffer_add_float(cx, buffer, value.real, 14);
        if (__builtin_isfinite(value.real) && !memchr(buffer->bytes + start, '.', buffer->length - start))
            zl_print_text(printer, ".0");
    } else if (zl_is(value, ZL_STRING)) {
        zl_buffer_add_byte(cx, buffer, '\'');
        for (const char *at = value.string->bytes; at < value.string->bytes + value.string->length; at++) {
            if (*at == '\'' || *at == '\\') zl_buffer_add_byte(cx, buffer, '\\');
            zl_buffer_add_byte(cx, buffer, *at);
        }
        zl_buffer_add_byte(cx, buffer, '\'');
    } else if (!zl_is(value, ZL_ARRAY)) {
        zl_print_text(printer, zl_value_name(value));
    } else if (zl_printer_has_room(printer)) {
        print_array_value(printer, value.array);
    }
}

static void print_escaped(zl_printer *printer, const zl_string *text, char quote) {
    static const char controls[] = "\n\r\t\f\v\x1B";
    for (size_t i = 0; i < text->length; i++) {
        char byte = text->bytes[i];
        const char *control = byte ? strchr(controls, byte) : NULL;
        if (control) {
            zl_buffer_format(printer->cx, printer->buffer, "\\%c", "nrtfve"[control - controls]);
        } else if ((unsigned char)byte < ' ') {
            zl_buffer_format(printer->cx, printer->buffer, "\\%03o", byte);
        } else {
            if (byte == quote || byte == '$' || byte == '\\') zl_print_text(printer, "\\");
            zl_buffer_add_byte(printer->cx, printer->buffer, byte);
        }
    }
}

// Whether the text would be read as more of a variable that comes before it.
static bool continues_variable(const zl_node *part) {
    if (!zl_node_is_string(part)) return false;
    const char *text = part->value.string->bytes;
    return *text == '[' || zl_skip_label(text) != text;
}

static void print_template(zl_printer *printer, const zl_node *node, char quote) {
    zl_buffer_add_byte(printer->cx, printer->buffer, quote);
    if (zl_node_is_string(node)) print_escaped(printer, node->value.string, quote);
    for (uint32_t i = 0; i < node->count; i++) {
        const zl_node *part = node->child[i];
        bool is_plain = part->kind == ZL_NODE_VARIABLE && part->child[0]->kind == ZL_NODE_LITERAL &&
                        (i + 1 == node->count || !continues_variable(node->child[i + 1]));
        if (zl_node_is_string(part)) {
            print_escaped(printer, part->value.string, quote);
        } else {
            zl_print(printer, is_plain ? "%e" : "{%e}", part);
        }
    }
    zl_buffer_add_byte(printer->cx, printer->buffer, quote);
}

// What follows `$`, `->` or `::`.
static void print_member(zl_printer *printer, const zl_node *name) {
    const zl_string *text = zl_node_is_string(name) ? name->value.string : NULL;
    bool is_label = text && zl_starts_label(text->bytes[0]) && zl_skip_label(text->bytes) == text->bytes + text->length;
    zl_print(printer, is_label || name->kind == ZL_NODE_VARIABLE ? "%n" : "{%n}", name);
}

static void print_access(zl_printer *printer, const zl_node *node) {
    bool is_static = node->kind != ZL_NODE_PROPERTY && node->kind != ZL_NODE_METHOD_CALL;
    const char *arrow = is_static ? "::" : node->flags & ZL_NODE_NULLSAFE ? "?->" : "->";
    zl_print(printer, is_static ? "%n%s" : "%e%s", node->child[0], arrow);
    if (node->kind == ZL_NODE_STATIC_PROPERTY) zl_print_text(printer, "$");
    print_member(printer, node->child[1]);
    if (node->count > 2) zl_print(printer, "(%e)", node->child[2]);
}

static void print_new(zl_printer *printer, const zl_node *node) {
    const zl_node *class = node->child[0];
    const zl_node *arguments = node->child[1];
    if (class->kind != ZL_NODE_CLASS) {
        zl_print(printer, "new %n(%e)", class, arguments);
        return;
    }
    zl_print_text(printer, "new ");
    zl_print_attributes(printer, class->child[ZL_CLASS_ATTRIBUTES], false);
    zl_print_text(printer, class->flags & ZL_READONLY ? "readonly class" : "class");
    if (arguments->count || arguments->kind != ZL_NODE_LIST) zl_print(printer, "(%e)", arguments);
    zl_print_class_body(printer, class);
}

static void print_match(zl_printer *printer, const zl_node *node) {
    zl_print(printer, "match (%e) {\n", node->child[0]);
    printer->indentation++;
    for (uint32_t i = 0; i < node->child[1]->count; i++) {
        const zl_node *arm = node->child[1]->child[i];
        zl_print_indentation(printer);
        zl_print(printer, "%s%l => %e,\n", arm->child[0] ? "" : "default", arm->child[0], arm->child[1]);
    }
    printer->indentation--;
    zl_print_indentation(printer);
    zl_print_text(printer, "}");
}

static void print_element(zl_printer *printer, const zl_node *node) {
    if (node->child[1]) print_at(printer, node->child[1], ARROW);
    zl_print(printer, "%s%s", node->child[1] ? " => " : "", node->flags & ZL_NODE_BY_REFERENCE ? "&" : "");
    print_at(printer, node->child[0], ARROW);
}

// Nodes that never need parentheses.
static void print_primary(zl_printer *printer, const zl_node *node) {
    static const char *const magic[] = {"LINE",   "FILE",     "DIR",      "CLASS",    "TRAIT",
                                        "METHOD", "FUNCTION", "PROPERTY", "NAMESPACE"};
    static const char *const includes[] = {"include", "include_once", "require", "require_once", "eval"};
    static const char *const name_prefixes[] = {"", "\\", "namespace\\"};
    const zl_node *first = node->count > 0 ? node->child[0] : NULL;
    const zl_node *second = node->count > 1 ? node->child[1] : NULL;
    switch (node->kind) {
    case ZL_NODE_LITERAL: return print_value(printer, node->value);
    case ZL_NODE_NAME: return zl_print(printer, "%s%s", name_prefixes[node->flags], node->value.string->bytes);
    case ZL_NODE_VARIABLE: zl_print_text(printer, "$"); return print_member(printer, first);
    case ZL_NODE_CONSTANT: return zl_print(printer, "%n", first);
    case ZL_NODE_MAGIC_CONSTANT: return zl_print(printer, "__%s__", magic[node->flags]);
    case ZL_NODE_ARRAY: return zl_print(printer, "[%l]", node);
    case ZL_NODE_ELEMENT: return print_element(printer, node);
    case ZL_NODE_SPREAD: return zl_print(printer, "...%e", first);
    case ZL_NODE_TEMPLATE: return print_template(printer, node, '"');
    case ZL_NODE_SHELL: return print_template(printer, first, '`');
    case ZL_NODE_DIMENSION: print_at(printer, first, INDEX); return zl_print(printer, "[%e]", second);
    case ZL_NODE_PROPERTY:
    case ZL_NODE_STATIC_PROPERTY:
    case ZL_NODE_CLASS_CONSTANT:
    case ZL_NODE_METHOD_CALL:
    case ZL_NODE_STATIC_CALL: return print_access(printer, node);
    case ZL_NODE_CLASS_NAME: return zl_print(printer, "%n::class", first);
    case ZL_NODE_CALL:
        return zl_print(printer, first->parenthesized && first->kind == ZL_NODE_CLOSURE ? "(%n)(%e)" : "%n(%e)", first,
                        second);
    case ZL_NODE_NEW: return print_new(printer, node);
    case ZL_NODE_NAMED_ARGUMENT: return zl_print(printer, "%n: %e", first, second);
    case ZL_NODE_CALLABLE_MARKER: return zl_print_text(printer, "...");
    case ZL_NODE_INSTANCEOF: return zl_print(printer, "%e instanceof %n", first, second);
    case ZL_NODE_ISSET: return zl_print(printer, "isset(%e)", first);
    case ZL_NODE_EMPTY: return zl_print(printer, "empty(%e)", first);
    case ZL_NODE_INCLUDE: return zl_print(printer, "%s(%e)", includes[node->flags], first);
    case ZL_NODE_MATCH: return print_match(printer, node);
    case ZL_NODE_CLOSURE:
    case ZL_NODE_ARROW_FUNCTION: return zl_print_function(printer, node);
    case ZL_NODE_PARAMETER: return zl_print_parameter(printer, node);
    case ZL_NODE_CAPTURE: return zl_print(printer, node->flags & ZL_NODE_BY_REFERENCE ? "&$%n" : "$%n", first);
    case ZL_NODE_DEFINITION: return zl_print(printer, "%n%[", first, " = ", second);
    case ZL_NODE_ATTRIBUTE: return zl_print(printer, second ? "%n(%e)" : "%n", first, second);
    case ZL_NODE_VOID_CAST: return zl_print(printer, "(void)%e", first);
    case ZL_NODE_NULLABLE_TYPE: return zl_print(printer, "?%e", first);
    case ZL_NODE_UNION_TYPE: return zl_print_joined(printer, node, "|");
    case ZL_NODE_INTERSECTION_TYPE: return zl_print_joined(printer, node, "&");
    default: return zl_print(printer, "%l", node);
    }
}

typedef struct operator_form {
    const char *symbol;
    precedence precedence; // ANY when the node is no operator.
    side associativity;
} operator_form;

static operator_form form_of(const zl_node *node) {
    static const precedence binary[] = {SUM,   SUM,   PRODUCT, PRODUCT, PRODUCT, POWER,
                                        SHIFT, SHIFT, BIT_AND, BIT_OR,  BIT_XOR, CONCAT};
    static const char *const comparisons[] = {"==", "!=", "===", "!==", "<", "<=", ">", ">=", "<=>"};
    static const char *const casts[] = {
        [ZL_NULL] = "(unset)",    [ZL_TRUE] = "(bool)",   [ZL_INT] = "(int)",      [ZL_FLOAT] = "(float)",
        [ZL_STRING] = "(string)", [ZL_ARRAY] = "(array)", [ZL_OBJECT] = "(object)"};
    uint32_t flags = node->flags;
    switch (node->kind) {
    case ZL_NODE_ASSIGN: return (operator_form){"=", ASSIGNMENT, RIGHT};
    case ZL_NODE_ASSIGN_REFERENCE: return (operator_form){"=&", ASSIGNMENT, RIGHT};
    case ZL_NODE_ASSIGN_OPERATION: return (operator_form){zl_operator_symbol(flags), ASSIGNMENT, RIGHT};
    case ZL_NODE_ASSIGN_COALESCE: return (operator_form){"?\?=", ASSIGNMENT, RIGHT};
    case ZL_NODE_BINARY:
        return (operator_form){zl_operator_symbol(flags), binary[flags], flags == ZL_POWER ? RIGHT : LEFT};
    case ZL_NODE_COMPARE: return (operator_form){comparisons[flags], flags < ZL_LESS ? EQUALITY : ORDER, NEITHER};
    case ZL_NODE_AND: return (operator_form){"&&", AND, LEFT};
    case ZL_NODE_OR: return (operator_form){"||", OR, LEFT};
    case ZL_NODE_XOR: return (operator_form){"xor", THROW, LEFT};
    case ZL_NODE_COALESCE: return (operator_form){"??", COALESCE, RIGHT};
    case ZL_NODE_PIPE: return (operator_form){"|>", PIPE, LEFT};
    case ZL_NODE_CONDITIONAL: return (operator_form){"?", CONDITIONAL, LEFT};
    case ZL_NODE_STEP: return (operator_form){flags & ZL_NODE_DECREMENT ? "--" : "++", UNARY};
    case ZL_NODE_NOT: return (operator_form){"!", UNARY};
    case ZL_NODE_BIT_NOT: return (operator_form){"~", UNARY};
    case ZL_NODE_PLUS: return (operator_form){"+", UNARY};
    case ZL_NODE_MINUS: return (operator_form){"-", UNARY};
    case ZL_NODE_SILENCE: return (operator_form){"@", UNARY};
    case ZL_NODE_CAST: return (operator_form){casts[flags], UNARY};
    case ZL_NODE_PRINT: return (operator_form){"print ", PRINT};
    case ZL_NODE_THROW: return (operator_form){"throw ", THROW};
    case ZL_NODE_YIELD: return (operator_form){"yield ", YIELD};
    case ZL_NODE_YIELD_FROM: return (operator_form){"yield from ", YIELD_FROM};
    case ZL_NODE_ARROW_FUNCTION: return (operator_form){NULL, node->parenthesized ? LIST_ITEM : ANY};
    default: return (operator_form){0};
    }
}

static void print_operator(zl_printer *printer, const zl_node *node, operator_form form) {
    if (node->kind == ZL_NODE_YIELD) {
        zl_print_text(printer, form.symbol);
        print_at(printer, node->child[1], YIELD);
        zl_print_text(printer, node->child[1] ? " => " : "");
        print_at(printer, node->child[0], YIELD);
    } else if (node->kind == ZL_NODE_STEP && node->flags & ZL_NODE_POSTFIX) {
        zl_print(printer, "%e%s", node->child[0], form.symbol);
    } else if (node->count == 1) {
        zl_print_text(printer, form.symbol);
        print_at(printer, node->child[0], form.precedence + 1);
    } else if (node->kind == ZL_NODE_CONDITIONAL) {
        print_at(printer, node->child[0], CONDITIONAL);
        zl_print_text(printer, node->child[1] ? " ? " : " ?");
        print_at(printer, node->child[1], CONDITIONAL + 1);
        zl_print_text(printer, node->child[1] ? " : " : ": ");
        print_at(printer, node->child[2], CONDITIONAL + 1);
    } else {
        print_at(printer, node->child[0], form.precedence + (form.associativity != LEFT));
        zl_print(printer, node->kind == ZL_NODE_ASSIGN_OPERATION ? " %s= " : " %s ", form.symbol);
        print_at(printer, node->child[1], form.precedence + (form.associativity != RIGHT));
    }
}

static void print_at(zl_printer *printer, const zl_node *node, precedence least) {
    if (!node || !zl_printer_has_room(printer)) return;
    operator_form form = form_of(node);
    bool bracketed = form.precedence != ANY && (form.precedence < least || !form.symbol);
    if (bracketed) zl_print_text(printer, "(");
    if (form.symbol) {
        print_operator(printer, node, form);
    } else {
        print_primary(printer, node);
    }
    if (bracketed) zl_print_text(printer, ")");
}

void zl_node_print(zl_context *cx, zl_buffer *buffer, const zl_node *node) {
    print_at(&(zl_printer){cx, buffer}, node, ANY);
}
