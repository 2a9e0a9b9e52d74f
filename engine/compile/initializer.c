// Constant expressions: what they may contain, and their thunks.
#include "compile/emitter.h"

static bool is_first_class_callable(const zl_node *call) {
    return call->child[call->count - 1]->kind == ZL_NODE_CALLABLE_MARKER;
}

static bool is_static_name(const zl_node *class) {
    return class->kind == ZL_NODE_NAME && zl_class_reference_of(class) == ZL_REFERENCE_STATIC;
}

static bool is_fixed_name(const zl_node *node) {
    return node->kind == ZL_NODE_NAME || node->kind == ZL_NODE_LITERAL;
}

static const char *const invalid_operation = "Constant expression contains invalid operations";

static const char *new_objection(const zl_node *node, bool allow_new) {
    if (!allow_new) return "New expressions are not supported in this context";
    if (node->child[0]->kind == ZL_NODE_CLASS) return "Cannot use anonymous class in constant expression";
    if (!is_fixed_name(node->child[0])) return "Cannot use dynamic class name in constant expression";
    if (is_static_name(node->child[0])) return "\"static\" is not allowed in compile-time constants";
    for (uint32_t i = 0; i < node->child[1]->count; i++) {
        if (node->child[1]->child[i]->kind != ZL_NODE_SPREAD) continue;
        return "Argument unpacking in constant expressions is not supported";
    }
    return NULL;
}

static const char *callable_objection(const zl_node *node) {
    if (!is_first_class_callable(node)) return invalid_operation;
    if (node->kind == ZL_NODE_CALL) {
        return is_fixed_name(node->child[0]) ? NULL : "Cannot use dynamic function name in constant expression";
    }
    if (!is_fixed_name(node->child[0])) return "Cannot use dynamic class name in constant expression";
    if (is_static_name(node->child[0])) return "\"static\" is not allowed in compile-time constants";
    return node->child[1]->kind == ZL_NODE_LITERAL ? NULL : "Cannot use dynamic method name in constant expression";
}

// Why the node itself, whatever its children, is not allowed; or NULL.
static const char *objection(const zl_node *node, bool allow_new) {
    switch (node->kind) {
    case ZL_NODE_CLASS_CONSTANT:
        if (is_static_name(node->child[0])) return "\"static::\" is not allowed in compile-time constants";
        if (is_fixed_name(node->child[0])) return NULL;
        return "Dynamic class names are not allowed in compile-time class constant references";
    case ZL_NODE_CLASS_NAME:
        if (is_static_name(node->child[0]))
            return "static::class cannot be used for compile-time class name resolution";
        return is_fixed_name(node->child[0]) ? NULL : "(expression)::class cannot be used in constant expressions";
    case ZL_NODE_CAST:
        return node->flags == ZL_OBJECT && !allow_new ? "Object casts are not supported in this context" : NULL;
    case ZL_NODE_DIMENSION: return node->child[1] ? NULL : "Cannot use [] for reading";
    case ZL_NODE_NEW: return new_objection(node, allow_new);
    case ZL_NODE_CALL:
    case ZL_NODE_STATIC_CALL: return callable_objection(node);
    case ZL_NODE_CLOSURE:
        if (!(node->flags & ZL_STATIC)) return "Closures in constant expressions must be static";
        return node->child[ZL_FUNCTION_CAPTURES] ? "Cannot use(...) variables in constant expression" : NULL;
    case ZL_NODE_LITERAL:
    case ZL_NODE_NAME:
    case ZL_NODE_LIST:
    case ZL_NODE_CONSTANT:
    case ZL_NODE_MAGIC_CONSTANT:
    case ZL_NODE_ARRAY:
    case ZL_NODE_ELEMENT:
    case ZL_NODE_SPREAD:
    case ZL_NODE_PROPERTY:
    case ZL_NODE_NAMED_ARGUMENT:
    case ZL_NODE_CALLABLE_MARKER:
    case ZL_NODE_BINARY:
    case ZL_NODE_COMPARE:
    case ZL_NODE_AND:
    case ZL_NODE_OR:
    case ZL_NODE_XOR:
    case ZL_NODE_NOT:
    case ZL_NODE_BIT_NOT:
    case ZL_NODE_PLUS:
    case ZL_NODE_MINUS:
    case ZL_NODE_COALESCE:
    case ZL_NODE_CONDITIONAL: return NULL;
    default: return invalid_operation;
    }
}

static const char *find_objection(zl_compiler *compiler, const zl_node *node, bool allow_new) {
    zl_check_nesting(compiler);
    const char *found = objection(node, allow_new);
    for (uint32_t i = 0; !found && node->kind != ZL_NODE_CLOSURE && i < node->count; i++) {
        if (node->child[i]) found = find_objection(compiler, node->child[i], allow_new);
    }
    return found;
}

static void set_name(zl_node *name, zl_string *text, zl_name_form form) {
    name->value = zl_string_value(text);
    name->flags = form;
}

// Rewrites names as Reflection shows them. The tree cannot be compiled afterwards.
static void resolve_names(zl_compiler *compiler, zl_node *node) {
    if (!node || node->kind == ZL_NODE_CLOSURE) return;
    if (node->kind == ZL_NODE_CONSTANT || (node->kind == ZL_NODE_CALL && node->child[0]->kind == ZL_NODE_NAME)) {
        zl_string *fallback;
        bool is_call = node->kind == ZL_NODE_CALL;
        zl_string *text =
            zl_resolve_name(compiler, is_call ? ZL_SYMBOL_FUNCTION : ZL_SYMBOL_CONSTANT, node->child[0], &fallback);
        set_name(node->child[0], text, is_call && !fallback ? ZL_NAME_FULLY_QUALIFIED : ZL_NAME_PLAIN);
    } else if (node->kind == ZL_NODE_CLASS_CONSTANT && node->child[0]->kind == ZL_NODE_NAME &&
               zl_string_equals(node->child[0]->value.string, zl_resolve_class_name(compiler, node->child[0]))) {
        resolve_names(compiler, node->child[1]);
    } else if (node->kind == ZL_NODE_NAME && zl_class_reference_of(node) == ZL_REFERENCE_NAMED) {
        set_name(node, zl_resolve_class_name(compiler, node), ZL_NAME_FULLY_QUALIFIED);
    } else {
        for (uint32_t i = 0; i < node->count; i++)
            resolve_names(compiler, node->child[i]);
    }
}

static zl_string *constant_name(zl_compiler *compiler, const zl_node *node) {
    zl_string *fallback;
    if (node->kind == ZL_NODE_CONSTANT) {
        zl_string *name = zl_resolve_name(compiler, ZL_SYMBOL_CONSTANT, node->child[0], &fallback);
        const zl_string *global = fallback ? fallback : name;
        bool keyword = zl_string_is_folded(global, "true") || zl_string_is_folded(global, "false") ||
                       zl_string_is_folded(global, "null");
        return keyword ? NULL : name;
    }
    if (node->kind == ZL_NODE_MAGIC_CONSTANT && node->flags == ZL_CONSTANT_CLASS && !zl_scope_is_known(compiler)) {
        return ZL_STR("__CLASS__");
    }
    if (node->kind != ZL_NODE_CLASS_CONSTANT || node->child[0]->kind != ZL_NODE_NAME) return NULL;
    if (!zl_node_is_string(node->child[1])) return NULL;
    return zl_compile_format(compiler, "%s::%s", zl_resolve_class_name(compiler, node->child[0])->bytes,
                             node->child[1]->value.string->bytes);
}

static zl_string *print(zl_compiler *compiler, const zl_node *node) {
    zl_buffer buffer = {0};
    zl_node_print(compiler->cx, &buffer, node);
    zl_string *text = zl_intern(compiler->cx, buffer.bytes, buffer.length);
    zl_buffer_free(compiler->cx, &buffer);
    return text;
}

static const zl_function *compile_thunk(zl_compiler *compiler, zl_node *expression) {
    zl_function *thunk = zl_new_function(compiler, ZL_STR("[constant expression]"), ZL_FUNCTION_THUNK | ZL_STATIC);
    thunk->origin.line = thunk->origin.end_line = expression->line;
    zl_emitter emitter;
    zl_begin_function(compiler, &emitter, thunk);
    emitter.in_constant = true;
    zl_operand value = zl_compile_expression(compiler, expression);
    zl_emit(compiler, ZL_OP_RETURN, value, ZL_NO_OPERAND, ZL_NO_OPERAND, 0)->d = ZL_TYPE_MIXED;
    zl_end_function(compiler);
    return thunk;
}

zl_initializer zl_compile_initializer(zl_compiler *compiler, zl_node *expression, bool allow_new) {
    zl_initializer initializer = {.constant_name = constant_name(compiler, expression)};
    initializer.source = initializer.constant_name;
    // Reflection shows a built-in's default as it was written.
    if (!compiler->file && expression->kind != ZL_NODE_LITERAL) initializer.source = print(compiler, expression);

    uint32_t line = compiler->line;
    bool was_in_constant = compiler->emitter->in_constant;
    compiler->emitter->in_constant = true;
    bool folded = zl_fold(compiler, expression);
    compiler->emitter->in_constant = was_in_constant;
    if (folded) {
        initializer.value = zl_intern_value(compiler->cx, expression->value);
        return initializer;
    }
    const char *reason = find_objection(compiler, expression, allow_new);
    if (reason) zl_compile_error(compiler, "%s", reason);
    initializer.thunk = compile_thunk(compiler, expression);
    if (compiler->file) {
        resolve_names(compiler, expression);
        initializer.source = print(compiler, expression);
    }
    compiler->line = line;
    return initializer;
}
