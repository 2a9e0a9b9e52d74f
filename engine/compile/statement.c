// Statements, and the declarations that can stand among them.
#include "compile/emitter.h"
#include "value/convert.h"

static void compile_if(zl_compiler *compiler, zl_node *node) {
    zl_label end = zl_new_label(compiler);
    for (uint32_t i = 0; i < node->count; i++) {
        const zl_node *branch = node->child[i];
        zl_label next = zl_new_label(compiler);
        if (branch->child[0]) zl_compile_branch(compiler, branch->child[0], false, next);
        zl_compile_statement(compiler, branch->child[1]);
        if (i + 1 < node->count) zl_emit_jump(compiler, end);
        zl_bind_label(compiler, next);
    }
    zl_bind_label(compiler, end);
}

static void compile_global(zl_compiler *compiler, zl_node *variable) {
    if (zl_is_variable_named(variable, "this")) zl_compile_error(compiler, "Cannot use $this as global variable");
    zl_operand name = zl_compile_expression(compiler, variable->child[0]);
    if (zl_is_local(variable)) {
        zl_operand local = zl_local_operand(compiler, variable->child[0]->value.string);
        zl_emit(compiler, ZL_OP_BIND_GLOBAL, local, name, ZL_NO_OPERAND, 0);
        return;
    }
    zl_operand global = zl_emit_value(compiler, ZL_OP_FETCH_VARIABLE, ZL_NO_OPERAND, zl_borrow(name),
                                      ZL_ACCESS_WRITE | ZL_FETCH_GLOBAL);
    zl_operand reference = zl_emit_value(compiler, ZL_OP_MAKE_REFERENCE, global, ZL_NO_OPERAND, ZL_USE_VARIABLE);
    zl_operand target =
        zl_emit_value(compiler, ZL_OP_FETCH_VARIABLE, ZL_NO_OPERAND, name, ZL_ACCESS_WRITE | ZL_FOR_REFERENCE);
    zl_emit(compiler, ZL_OP_UPDATE, target, ZL_NO_OPERAND, reference, ZL_UPDATE_BIND);
}

static void emit_static_binding(zl_compiler *compiler, zl_operand local, zl_operand value, uint32_t index,
                                zl_label end) {
    zl_draft *bind = zl_emit(compiler, ZL_OP_BIND_STATIC, local, value, ZL_NO_OPERAND, 0);
    bind->d = end;
    bind->e = index;
}

static void compile_static(zl_compiler *compiler, zl_node *node) {
    zl_emitter *emitter = compiler->emitter;
    zl_string *name = zl_compile_intern(compiler, node->child[0]->value.string);
    if (zl_string_is(name, "this")) zl_compile_error(compiler, "Cannot use $this as static variable");
    zl_operand local = zl_local_operand(compiler, name);
    uint32_t first_capture = emitter->function->parameter_count + !!(emitter->function->flags & ZL_FUNCTION_VARIADIC);
    bool taken = local.index - first_capture < emitter->captures.count;
    for (uint32_t i = 0; i < emitter->statics.count; i++)
        taken |= emitter->statics.items[i].name == name;
    if (taken) zl_compile_error(compiler, "Duplicate declaration of static variable $%s", name->bytes);

    compiler->unit->declares_anything = true;
    uint32_t index = emitter->statics.count;
    *ZL_PUSH(compiler->arena, emitter->statics) = (zl_static_variable){name};
    zl_node *initial = node->child[1];
    zl_label end = zl_new_label(compiler);
    if (initial && (zl_is_variable(initial) || !zl_fold(compiler, initial))) {
        emit_static_binding(compiler, local, ZL_NO_OPERAND, index, end);
    }
    zl_operand value = initial ? zl_compile_expression(compiler, initial) : zl_constant_operand(compiler, zl_null());
    if (value.kind == ZL_CONSTANT) emitter->statics.items[index].initial = zl_constant_of(compiler, value);
    emit_static_binding(compiler, local, value, index, end);
    zl_bind_label(compiler, end);
}

static bool is_first_statement(const zl_compiler *compiler, const zl_node *node, bool allow_empty) {
    for (uint32_t i = 0; i < compiler->tree->count; i++) {
        const zl_node *statement = compiler->tree->child[i];
        if (statement == node) return true;
        if (statement ? statement->kind != ZL_NODE_DECLARE : !allow_empty) return false;
    }
    return false;
}

static void compile_strict_types(zl_compiler *compiler, const zl_node *node, zl_value value) {
    if (!is_first_statement(compiler, node, true)) {
        zl_compile_error(compiler, "strict_types declaration must be the very first statement in the script");
    }
    if (node->child[1]) zl_compile_error(compiler, "strict_types declaration must not use block mode");
    if (value.tag != ZL_INT || (uint64_t)value.integer > 1) {
        zl_compile_error(compiler, "strict_types declaration must have 0 or 1 as its value");
    }
    compiler->strict_types |= value.integer;
}

static void compile_directive(zl_compiler *compiler, const zl_node *node, const zl_node *directive) {
    const zl_string *name = directive->child[0]->value.string;
    const zl_node *value = directive->child[1];
    bool is_encoding = zl_string_is_folded(name, "encoding");
    if (value->kind != ZL_NODE_LITERAL) {
        compiler->unit->error_is_thrown = is_encoding;
        if (is_encoding) zl_compile_error(compiler, "Encoding must be a literal");
        zl_compile_error(compiler, "declare(%s) value must be a literal", name->bytes);
    }
    if (zl_string_is_folded(name, "ticks")) {
        compiler->ticks = zl_float_to_int(zl_to_float(compiler->cx, value->value));
    } else if (zl_string_is_folded(name, "strict_types")) {
        compile_strict_types(compiler, node, value->value);
    } else if (!is_encoding) {
        zl_compile_warning(compiler, ZL_E_COMPILE_WARNING, "Unsupported declare '%s'", name->bytes);
    } else {
        zl_compile_warning(compiler, ZL_E_COMPILE_WARNING,
                           "declare(encoding=...) ignored because Zend multibyte feature is turned off by settings");
        if (is_first_statement(compiler, node, false)) return;
        zl_compile_error(compiler, "Encoding declaration pragma must be the very first statement in the script");
    }
}

static void compile_declare(zl_compiler *compiler, zl_node *node) {
    int64_t outer_ticks = compiler->ticks;
    for (uint32_t i = 0; i < node->child[0]->count; i++)
        compile_directive(compiler, node, node->child[0]->child[i]);
    if (!node->child[1]) return;
    zl_compile_statement(compiler, node->child[1]);
    compiler->ticks = outer_ticks;
}

static void compile_namespace(zl_compiler *compiler, zl_node *node) {
    bool braced = node->child[1];
    if (braced ? compiler->namespaces.seen_unbraced : compiler->namespaces.seen_braced) {
        zl_compile_error(compiler,
                         "Cannot mix bracketed namespace declarations with unbracketed namespace declarations");
    }
    if (braced && compiler->namespaces.inside) zl_compile_error(compiler, "Namespace declarations cannot be nested");
    bool is_first = !compiler->namespaces.seen_braced && !compiler->namespaces.seen_unbraced;
    if (is_first && !is_first_statement(compiler, node, true)) {
        zl_compile_error(compiler, "Namespace declaration statement has to be the very first statement or after any "
                                   "declare call in the script");
    }
    compiler->namespace = node->child[0] ? zl_compile_intern(compiler, node->child[0]->value.string) : NULL;
    if (compiler->namespace && zl_string_is_folded(compiler->namespace, "namespace")) {
        zl_compile_error(compiler, "Cannot use '%s' as namespace name", compiler->namespace->bytes);
    }
    zl_reset_imports(compiler);
    compiler->namespaces.seen_braced = braced;
    compiler->namespaces.seen_unbraced = !braced;
    if (!braced) return;
    compiler->namespaces.inside = true;
    zl_compile_top_statement(compiler, node->child[1]);
    compiler->namespaces.inside = false;
    compiler->namespace = NULL;
    zl_reset_imports(compiler);
}

static void compile_constant(zl_compiler *compiler, zl_node *definition, const zl_node *attributes) {
    const zl_string *plain = definition->child[0]->value.string;
    if (zl_string_is_folded(plain, "true") || zl_string_is_folded(plain, "false") ||
        zl_string_is_folded(plain, "null")) {
        zl_compile_error(compiler, "Cannot redeclare constant '%s'", plain->bytes);
    }
    zl_constant_declaration *constant = zl_generation_alloc(compiler->cx, sizeof *constant);
    constant->value = zl_compile_initializer(compiler, definition->child[1], true);
    constant->name = zl_declare_name(compiler, ZL_SYMBOL_CONSTANT, plain);
    zl_symbol_for(compiler->cx, ZL_SYMBOL_CONSTANT, constant->name); // Gives it a slot.
    constant->origin = (zl_origin){.file = compiler->file, .line = definition->line, .end_line = definition->line};
    constant->origin.attributes = zl_compile_attributes(compiler, attributes, ZL_TARGET_CONSTANT, &constant->flags);
    zl_emit(compiler, ZL_OP_DECLARE_CONSTANT, ZL_NO_OPERAND, ZL_NO_OPERAND, ZL_NO_OPERAND, 0)->pointer = constant;
}

static void compile_constants(zl_compiler *compiler, zl_node *node) {
    const zl_node *definitions = node->child[0];
    if (node->child[1] && definitions->count > 1) {
        zl_compile_error(compiler, "Cannot apply attributes to multiple constants at once");
    }
    for (uint32_t i = 0; i < definitions->count; i++)
        compile_constant(compiler, definitions->child[i], node->child[1]);
}

static void emit_declaration(zl_compiler *compiler, zl_opcode opcode, zl_early_declaration declaration) {
    zl_emit(compiler, opcode, ZL_NO_OPERAND, ZL_NO_OPERAND, ZL_NO_OPERAND, 0)->pointer =
        zl_generation_copy(compiler->cx, &declaration, sizeof declaration);
}

static void compile_function_declaration(zl_compiler *compiler, zl_node *node, bool top_level) {
    const zl_string *plain = node->child[ZL_FUNCTION_NAME]->value.string;
    zl_string *name = zl_declare_name(compiler, ZL_SYMBOL_FUNCTION, plain);
    if (zl_string_is_folded(name, "__autoload")) {
        zl_compile_error(compiler, "__autoload() is no longer supported, use spl_autoload_register() instead");
    }
    if (compiler->file && zl_string_is_folded(plain, "assert")) {
        zl_compile_error(compiler,
                         "Defining a custom assert() function is not allowed, as the function has special semantics");
    }
    zl_class_state *class = compiler->class;
    compiler->class = NULL;
    zl_early_declaration declaration = {zl_symbol_for(compiler->cx, ZL_SYMBOL_FUNCTION, name)};
    declaration.function = zl_compile_function(compiler, node, name);
    compiler->class = class;
    compiler->unit->declares_anything = true;
    compiler->line = node->line;
    if (top_level) {
        *ZL_PUSH(compiler->arena, compiler->declarations) = declaration;
    } else {
        emit_declaration(compiler, ZL_OP_DECLARE_FUNCTION, declaration);
    }
}

static void compile_class_declaration(zl_compiler *compiler, zl_node *node, bool top_level) {
    const zl_class_declaration *class = zl_compile_class(compiler, node, top_level);
    zl_early_declaration declaration = {.symbol = class->name.symbol, .class = class};
    compiler->unit->declares_anything = true;
    compiler->line = node->line;
    if (class->hoisted || !compiler->file) *ZL_PUSH(compiler->arena, compiler->declarations) = declaration;
    emit_declaration(compiler, ZL_OP_DECLARE_CLASS, declaration);
}

static void compile_single(zl_compiler *compiler, zl_node *node) {
    switch (node->kind) {
    case ZL_NODE_ECHO:
        zl_emit(compiler, ZL_OP_ECHO, zl_compile_expression(compiler, node->child[0]), ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
        break;
    case ZL_NODE_IF: compile_if(compiler, node); break;
    case ZL_NODE_WHILE:
    case ZL_NODE_DO_WHILE:
    case ZL_NODE_FOR: zl_compile_loop(compiler, node); break;
    case ZL_NODE_FOREACH: zl_compile_foreach(compiler, node); break;
    case ZL_NODE_SWITCH: zl_compile_switch(compiler, node); break;
    case ZL_NODE_BREAK:
    case ZL_NODE_CONTINUE: zl_compile_break(compiler, node); break;
    case ZL_NODE_RETURN: zl_compile_return(compiler, node->child[0]); break;
    case ZL_NODE_GLOBAL: compile_global(compiler, node->child[0]); break;
    case ZL_NODE_STATIC: compile_static(compiler, node); break;
    case ZL_NODE_UNSET: zl_compile_unset(compiler, node->child[0]); break;
    case ZL_NODE_TRY: zl_compile_try(compiler, node); break;
    case ZL_NODE_GOTO:
    case ZL_NODE_LABEL: zl_compile_goto(compiler, node); break;
    case ZL_NODE_DECLARE: compile_declare(compiler, node); break;
    case ZL_NODE_NAMESPACE: compile_namespace(compiler, node); break;
    case ZL_NODE_USE: zl_compile_use(compiler, node); break;
    case ZL_NODE_CONSTANTS: compile_constants(compiler, node); break;
    case ZL_NODE_FUNCTION: compile_function_declaration(compiler, node, false); break;
    case ZL_NODE_CLASS: compile_class_declaration(compiler, node, false); break;
    case ZL_NODE_HALT_COMPILER:
        if (!compiler->namespaces.inside) break;
        zl_compile_error(compiler, "__HALT_COMPILER() can only be used from the outermost scope");
    default: zl_compile_effect(compiler, node);
    }
}

void zl_compile_statement(zl_compiler *compiler, zl_node *node) {
    if (!node) return;
    zl_check_nesting(compiler);
    if (node->kind == ZL_NODE_LIST) {
        for (uint32_t i = 0; i < node->count; i++)
            zl_compile_statement(compiler, node->child[i]);
        return;
    }
    compiler->line = node->line;
    compile_single(compiler, node);
    if (compiler->ticks > 0 && node->kind != ZL_NODE_LABEL) {
        bool ticked = zl_position(compiler) > 0 && zl_last_draft(compiler)->opcode == ZL_OP_TICK;
        if (!ticked)
            zl_emit(compiler, ZL_OP_TICK, ZL_NO_OPERAND, ZL_NO_OPERAND, ZL_NO_OPERAND, 0)->e =
                (uint32_t)compiler->ticks;
    }
}

void zl_compile_top_statement(zl_compiler *compiler, zl_node *node) {
    if (!node) return;
    if (node->kind == ZL_NODE_LIST) {
        zl_check_nesting(compiler);
        for (uint32_t i = 0; i < node->count; i++)
            zl_compile_top_statement(compiler, node->child[i]);
        return;
    }
    compiler->line = node->line;
    if (node->kind == ZL_NODE_FUNCTION) {
        compile_function_declaration(compiler, node, true);
    } else if (node->kind == ZL_NODE_CLASS) {
        compile_class_declaration(compiler, node, true);
    } else {
        zl_compile_statement(compiler, node);
    }
    bool exempt = node->kind == ZL_NODE_NAMESPACE || node->kind == ZL_NODE_HALT_COMPILER;
    if (!exempt && compiler->namespaces.seen_braced && !compiler->namespaces.inside) {
        zl_compile_error(compiler, "No code may exist outside of namespace {}");
    }
}
