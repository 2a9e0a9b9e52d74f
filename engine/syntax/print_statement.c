// Printing the statements and declarations that an expression can hold: in a closure or an anonymous class.
#include "syntax/printer.h"

static void print_statement(zl_printer *printer, const zl_node *node);

void zl_print_indentation(zl_printer *printer) {
    for (int i = 0; i < printer->indentation; i++) {
        zl_print_text(printer, "    ");
    }
}

static void print_indented(zl_printer *printer, const zl_node *statement) {
    printer->indentation++;
    print_statement(printer, statement);
    printer->indentation--;
}

static void print_block(zl_printer *printer, const zl_node *statement) {
    zl_print_text(printer, " {\n");
    print_indented(printer, statement);
    zl_print_indentation(printer);
    zl_print_text(printer, "}");
}

void zl_print_attributes(zl_printer *printer, const zl_node *groups, bool on_own_lines) {
    for (uint32_t i = 0; groups && i < groups->count; i++) {
        zl_print(printer, on_own_lines ? "#[%l]\n" : "#[%l] ", groups->child[i]);
        if (on_own_lines) zl_print_indentation(printer);
    }
}

static void print_modifiers(zl_printer *printer, uint32_t flags) {
    static const uint32_t order[] = {ZL_PUBLIC,      ZL_PROTECTED, ZL_PRIVATE,  ZL_PUBLIC_SET, ZL_PROTECTED_SET,
                                     ZL_PRIVATE_SET, ZL_STATIC,    ZL_ABSTRACT, ZL_FINAL,      ZL_READONLY};
    for (size_t i = 0; i < ZL_COUNT_OF(order); i++) {
        if (flags & order[i]) zl_print(printer, "%s ", zl_modifier_name(order[i]));
    }
}

static void print_hook(zl_printer *printer, const zl_node *hook) {
    const zl_node *body = hook->child[ZL_FUNCTION_BODY];
    zl_print_indentation(printer);
    zl_print_attributes(printer, hook->child[ZL_FUNCTION_ATTRIBUTES], true);
    print_modifiers(printer, hook->flags & ZL_FINAL);
    zl_print(printer, hook->flags & ZL_FUNCTION_RETURNS_REFERENCE ? "&%n" : "%n", hook->child[ZL_FUNCTION_NAME]);
    if (hook->child[ZL_FUNCTION_PARAMETERS]) zl_print(printer, "(%l)", hook->child[ZL_FUNCTION_PARAMETERS]);
    if (body && body->kind == ZL_NODE_LIST) {
        print_block(printer, body);
    } else {
        zl_print(printer, "%[;", " => ", body);
    }
    zl_print_text(printer, "\n");
}

static void print_hooks(zl_printer *printer, const zl_node *hooks) {
    if (!hooks) return;
    zl_print_text(printer, " {\n");
    printer->indentation++;
    for (uint32_t i = 0; i < hooks->count; i++) {
        print_hook(printer, hooks->child[i]);
    }
    printer->indentation--;
    zl_print_indentation(printer);
    zl_print_text(printer, "}");
}

static void print_type(zl_printer *printer, const zl_node *type) {
    if (type) zl_print(printer, "%e ", type);
}

void zl_print_parameter(zl_printer *printer, const zl_node *node) {
    zl_print_attributes(printer, node->child[ZL_PARAMETER_ATTRIBUTES], false);
    print_modifiers(printer, node->flags);
    print_type(printer, node->child[ZL_PARAMETER_TYPE]);
    zl_print(printer, "%s%s$%n%[", node->flags & ZL_NODE_BY_REFERENCE ? "&" : "",
             node->flags & ZL_NODE_VARIADIC ? "..." : "", node->child[ZL_PARAMETER_NAME], " = ",
             node->child[ZL_PARAMETER_DEFAULT]);
    print_hooks(printer, node->child[ZL_PARAMETER_HOOKS]);
}

void zl_print_function(zl_printer *printer, const zl_node *node) {
    const zl_node *name = node->child[ZL_FUNCTION_NAME];
    const zl_node *body = node->child[ZL_FUNCTION_BODY];
    bool is_arrow = node->kind == ZL_NODE_ARROW_FUNCTION;
    zl_print_attributes(printer, node->child[ZL_FUNCTION_ATTRIBUTES], name);
    print_modifiers(printer, node->flags);
    zl_print(printer, "%s%s%n(%l)", is_arrow ? "fn" : "function ",
             node->flags & ZL_FUNCTION_RETURNS_REFERENCE ? "&" : "", name, node->child[ZL_FUNCTION_PARAMETERS]);
    if (node->child[ZL_FUNCTION_CAPTURES]) zl_print(printer, " use(%l)", node->child[ZL_FUNCTION_CAPTURES]);
    zl_print(printer, "%[", ": ", node->child[ZL_FUNCTION_RETURN_TYPE]);
    if (is_arrow) {
        zl_print(printer, " => %e", body);
    } else if (body) {
        print_block(printer, body);
    } else {
        zl_print_text(printer, ";");
    }
    if (name) zl_print_text(printer, "\n");
}

void zl_print_class_body(zl_printer *printer, const zl_node *node) {
    zl_print(printer, "%[%[", " extends ", node->child[ZL_CLASS_PARENT],
             node->flags & ZL_CLASS_INTERFACE ? " extends " : " implements ", node->child[ZL_CLASS_INTERFACES]);
    print_block(printer, node->child[ZL_CLASS_MEMBERS]);
}

static void print_class(zl_printer *printer, const zl_node *node) {
    zl_print_attributes(printer, node->child[ZL_CLASS_ATTRIBUTES], true);
    if (!(node->flags & ZL_CLASS_ENUM)) print_modifiers(printer, node->flags);
    zl_print(printer, "%s %n%[", zl_class_kind_name(node->flags), node->child[ZL_CLASS_NAME], ": ",
             node->child[ZL_CLASS_BACKING_TYPE]);
    zl_print_class_body(printer, node);
    zl_print_text(printer, "\n");
}

static void print_members(zl_printer *printer, const zl_node *node) {
    bool are_constants = node->kind == ZL_NODE_CONSTANTS;
    const zl_node *definitions = node->child[0];
    zl_print_attributes(printer, node->child[1], true);
    print_modifiers(printer, node->flags);
    if (are_constants) zl_print_text(printer, "const ");
    print_type(printer, node->child[2]);
    for (uint32_t i = 0; i < definitions->count; i++) {
        zl_print(printer, are_constants ? "%s%e" : "%s$%e", i ? ", " : "", definitions->child[i]);
    }
    print_hooks(printer, definitions->child[0]->child[2]);
    if (!definitions->child[0]->child[2]) zl_print_text(printer, ";");
}

static void print_trait_rule(zl_printer *printer, const zl_node *node) {
    zl_print(printer, "%n%s%n ", node->child[0], node->child[0] ? "::" : "", node->child[1]);
    if (node->kind == ZL_NODE_TRAIT_PRECEDENCE) {
        zl_print(printer, "insteadof %l;", node->child[2]);
        return;
    }
    zl_print(printer, "as %s%s%n;", node->flags ? zl_modifier_name(node->flags) : "",
             node->flags && node->child[2] ? " " : "", node->child[2]);
}

static void print_if(zl_printer *printer, const zl_node *node) {
    for (uint32_t i = 0; i < node->count; i++) {
        const zl_node *condition = node->child[i]->child[0];
        const zl_node *body = node->child[i]->child[1];
        if (!condition && body && body->kind == ZL_NODE_IF && zl_printer_has_room(printer)) {
            zl_print_text(printer, " else ");
            print_if(printer, body);
            return;
        }
        zl_print(printer, !condition ? " else" : i ? " elseif (%e)" : "if (%e)", condition);
        print_block(printer, body);
    }
}

static void print_case(zl_printer *printer, const zl_node *node) {
    zl_print_indentation(printer);
    zl_print(printer, node->child[0] ? "case %e:\n" : "default:\n", node->child[0]);
    print_indented(printer, node->child[1]);
}

static void print_try(zl_printer *printer, const zl_node *node) {
    zl_print_text(printer, "try");
    print_block(printer, node->child[0]);
    for (uint32_t i = 0; i < node->child[1]->count; i++) {
        const zl_node *catch = node->child[1]->child[i];
        zl_print_text(printer, " catch (");
        zl_print_joined(printer, catch->child[0], " | ");
        zl_print(printer, catch->child[1] ? " $%n)" : ")", catch->child[1]);
        print_block(printer, catch->child[2]);
    }
    if (!node->child[2]) return;
    zl_print_text(printer, " finally");
    print_block(printer, node->child[2]);
}

// What comes before the block of a statement that ends with one. False for any other.
static bool print_heading(zl_printer *printer, const zl_node *node) {
    zl_node **child = node->child;
    switch (node->kind) {
    case ZL_NODE_WHILE: zl_print(printer, "while (%e)", child[0]); return true;
    case ZL_NODE_SWITCH: zl_print(printer, "switch (%e)", child[0]); return true;
    case ZL_NODE_DECLARE: zl_print(printer, "declare(%l)", child[0]); return true;
    case ZL_NODE_TRAIT_USE: zl_print(printer, "use %l", child[0]); return true;
    case ZL_NODE_FOR: zl_print(printer, "for (%e;%[;%[)", child[0], " ", child[1], " ", child[2]); return true;
    case ZL_NODE_FOREACH:
        zl_print(printer, "foreach (%e as %e%s%s%e)", child[0], child[2], child[2] ? " => " : "",
                 node->flags & ZL_NODE_BY_REFERENCE ? "&" : "", child[1]);
        return true;
    default: return false;
    }
}

static void print_line(zl_printer *printer, const zl_node *node) {
    zl_node **child = node->child;
    if (print_heading(printer, node)) {
        const zl_node *body = child[node->count - 1];
        if (!body && (node->kind == ZL_NODE_DECLARE || node->kind == ZL_NODE_TRAIT_USE))
            return zl_print_text(printer, ";");
        return print_block(printer, body);
    }
    switch (node->kind) {
    case ZL_NODE_ECHO: return zl_print(printer, "echo %e;", child[0]);
    case ZL_NODE_IF: return print_if(printer, node);
    case ZL_NODE_DO_WHILE:
        zl_print_text(printer, "do");
        print_block(printer, child[0]);
        return zl_print(printer, " while (%e);", child[1]);
    case ZL_NODE_BREAK: return zl_print(printer, "break%[;", " ", child[0]);
    case ZL_NODE_CONTINUE: return zl_print(printer, "continue%[;", " ", child[0]);
    case ZL_NODE_RETURN: return zl_print(printer, "return%[;", " ", child[0]);
    case ZL_NODE_GLOBAL: return zl_print(printer, "global %e;", child[0]);
    case ZL_NODE_STATIC: return zl_print(printer, "static $%n%[;", child[0], " = ", child[1]);
    case ZL_NODE_UNSET: return zl_print(printer, "unset(%e);", child[0]);
    case ZL_NODE_TRY: return print_try(printer, node);
    case ZL_NODE_GOTO: return zl_print(printer, "goto %n;", child[0]);
    case ZL_NODE_LABEL: return zl_print(printer, "%n:", child[0]);
    case ZL_NODE_FUNCTION:
    case ZL_NODE_METHOD: return zl_print_function(printer, node);
    case ZL_NODE_CLASS: return print_class(printer, node);
    case ZL_NODE_CONSTANTS:
    case ZL_NODE_PROPERTIES: return print_members(printer, node);
    case ZL_NODE_ENUM_CASE:
        zl_print_attributes(printer, child[2], true);
        return zl_print(printer, "case %n%[;", child[0], " = ", child[1]);
    case ZL_NODE_TRAIT_ALIAS:
    case ZL_NODE_TRAIT_PRECEDENCE: return print_trait_rule(printer, node);
    default: return zl_print(printer, "%e;", node);
    }
}

static void print_statement(zl_printer *printer, const zl_node *node) {
    if (!node || !zl_printer_has_room(printer)) return;
    if (node->kind == ZL_NODE_LIST) {
        for (uint32_t i = 0; i < node->count; i++) {
            print_statement(printer, node->child[i]);
        }
    } else if (node->kind == ZL_NODE_BRANCH) {
        print_case(printer, node);
    } else {
        zl_print_indentation(printer);
        print_line(printer, node);
        zl_print_text(printer, "\n");
    }
}
