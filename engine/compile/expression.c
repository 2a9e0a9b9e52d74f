// Expressions: operators, conditions, constants, and the dispatch to the other kinds.
#include "compile/emitter.h"
#include "value/convert.h"

void zl_check_nesting(zl_compiler *compiler) {
    enum { MARGIN = 64 << 10 };
    if ((char *)__builtin_frame_address(0) - MARGIN > compiler->cx->stack.native_limit || !compiler->file) return;
    zl_compile_error(compiler,
                     "Maximum call stack size of %td bytes (zend.max_allowed_stack_size - "
                     "zend.reserved_stack_size) reached during compilation. Try splitting expression",
                     compiler->cx->stack.native_top - compiler->cx->stack.native_limit);
}

static zl_operand named_class_operand(zl_compiler *compiler, zl_name name) {
    return zl_pointer_operand(compiler, zl_generation_copy(compiler->cx, &name, sizeof name), name.symbol->slot);
}

zl_operand zl_compile_class_operand(zl_compiler *compiler, zl_node *node) {
    if (node->kind == ZL_NODE_CLASS) {
        zl_early_declaration declaration = {.class = zl_compile_class(compiler, node, false)};
        compiler->unit->declares_anything = true;
        zl_emit(compiler, ZL_OP_DECLARE_CLASS, ZL_NO_OPERAND, ZL_NO_OPERAND, ZL_NO_OPERAND, 0)->pointer =
            zl_generation_copy(compiler->cx, &declaration, sizeof declaration);
        return named_class_operand(compiler, declaration.class->name);
    }
    zl_node name = *node;
    if (node->kind != ZL_NODE_NAME) {
        if (!zl_fold(compiler, node)) return zl_compile_expression(compiler, node);
        if (!zl_node_is_string(node)) zl_compile_error(compiler, "Illegal class name");
        const zl_string *text = node->value.string;
        size_t skip = text->bytes[0] == '\\';
        name.kind = ZL_NODE_NAME;
        name.value = zl_string_value(zl_intern(compiler->cx, text->bytes + skip, text->length - skip));
        name.flags = ZL_NAME_PLAIN;
        if (skip || zl_class_reference_of(&name) == ZL_REFERENCE_NAMED) {
            return named_class_operand(compiler, zl_class_name(compiler, name.value.string));
        }
    }
    zl_class_reference reference = zl_class_reference_of(&name);
    if (reference == ZL_REFERENCE_NAMED) {
        return named_class_operand(compiler, zl_class_name(compiler, zl_resolve_class_name(compiler, &name)));
    }
    if (!compiler->emitter->in_constant) zl_check_class_reference(compiler, reference);
    return (zl_operand){ZL_NONE, reference};
}

zl_draft *zl_emit_global_name(zl_compiler *compiler, zl_opcode opcode, zl_symbol_kind kind, const zl_node *name) {
    zl_global_name *names = zl_generation_alloc(compiler->cx, sizeof *names);
    names->name.text = zl_resolve_name(compiler, kind, name, &names->fallback.text);
    names->name.symbol = zl_symbol_for(compiler->cx, kind, names->name.text);
    if (names->fallback.text) names->fallback.symbol = zl_symbol_for(compiler->cx, kind, names->fallback.text);
    zl_draft *draft =
        zl_emit(compiler, opcode, zl_pointer_operand(compiler, names, 0), ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
    draft->d = names->name.symbol->slot;
    draft->e = names->fallback.symbol ? names->fallback.symbol->slot : 0;
    return draft;
}

static uint32_t guess_length(const zl_node *node) {
    enum { UNKNOWN_LENGTH = 12, LONGEST_GUESS = 1024 };
    return zl_node_is_string(node) ? (uint32_t)zl_min_size(node->value.string->length, LONGEST_GUESS) : UNKNOWN_LENGTH;
}

static zl_operand emit_concat(zl_compiler *compiler, zl_operand left, zl_operand right, uint32_t to_come) {
    enum { ROOM_LIMIT = 4096 };
    zl_operand result = zl_emit_value(compiler, ZL_OP_CONCAT, left, right, 0);
    zl_last_draft(compiler)->d = (uint32_t)zl_min_size(to_come, ROOM_LIMIT);
    return result;
}

// A chain is one string that grows in place, so its first link leaves room for the rest.
static zl_operand compile_concat(zl_compiler *compiler, zl_node *node, uint32_t to_come) {
    zl_check_nesting(compiler);
    zl_node *left = node->child[0];
    bool chained = left->kind == ZL_NODE_BINARY && left->flags == ZL_CONCAT;
    zl_operand first = chained ? compile_concat(compiler, left, to_come + guess_length(node->child[1]))
                               : zl_compile_expression(compiler, left);
    return emit_concat(compiler, first, zl_compile_expression(compiler, node->child[1]), to_come);
}

static zl_operand compile_template_part(zl_compiler *compiler, zl_node *part) {
    if (part->flags & ZL_NODE_DOLLAR_BRACE_EXPRESSION && part->kind == ZL_NODE_VARIABLE) {
        zl_compile_warning(compiler, ZL_E_DEPRECATED,
                           "Using ${expr} (variable variables) in strings is deprecated, use {${expr}} instead");
    } else if (part->flags & ZL_NODE_DOLLAR_BRACE && zl_is_variable(part)) {
        zl_compile_warning(compiler, ZL_E_DEPRECATED, "Using ${var} in strings is deprecated, use {$var} instead");
    }
    return zl_compile_expression(compiler, part);
}

static zl_operand compile_template(zl_compiler *compiler, zl_node *node) {
    if (node->count == 0) return zl_constant_operand(compiler, zl_string_value(zl_empty_string()));
    uint32_t to_come = 0;
    for (uint32_t i = 1; i < node->count; i++)
        to_come += guess_length(node->child[i]);
    zl_operand result = compile_template_part(compiler, node->child[0]);
    // The first part is converted before the second is evaluated.
    bool runs_code = node->count > 1 && node->child[1]->kind != ZL_NODE_LITERAL && !zl_is_local(node->child[1]);
    if (node->count == 1 || (runs_code && result.kind != ZL_CONSTANT)) {
        result = zl_emit_value(compiler, ZL_OP_CAST, result, ZL_NO_OPERAND, ZL_STRING);
    }
    for (uint32_t i = 1; i < node->count; i++) {
        to_come -= guess_length(node->child[i]);
        result = emit_concat(compiler, result, compile_template_part(compiler, node->child[i]), to_come);
    }
    return result;
}

static zl_operand compile_shell(zl_compiler *compiler, zl_node *node) {
    zl_compile_warning(compiler, ZL_E_DEPRECATED, "The backtick (`) operator is deprecated, use shell_exec() instead");
    zl_node *name = zl_node_literal(compiler->arena, node->line, zl_string_value(ZL_STR("shell_exec")));
    name->kind = ZL_NODE_NAME;
    name->flags = ZL_NAME_FULLY_QUALIFIED;
    zl_node *parts[] = {name, zl_node_new(compiler->arena, ZL_NODE_LIST, node->line, 1, node->child)};
    return zl_compile_call(compiler, zl_node_new(compiler->arena, ZL_NODE_CALL, node->line, 2, parts), 0);
}

static zl_operand emit_identity(zl_compiler *compiler, zl_operand left, zl_operand right) {
    if (left.kind == ZL_CONSTANT && right.kind != ZL_CONSTANT) return emit_identity(compiler, right, left);
    if (right.kind == ZL_CONSTANT && zl_kind_of(zl_constant_of(compiler, right)) <= ZL_TRUE) {
        uint32_t mask = 1U << zl_kind_of(zl_constant_of(compiler, right));
        return zl_emit_value(compiler, ZL_OP_HAS_TYPE, left, ZL_NO_OPERAND, mask);
    }
    return zl_emit_value(compiler, ZL_OP_IDENTICAL, left, right, 0);
}

static zl_operand compile_comparison(zl_compiler *compiler, zl_node *node) {
    zl_operand left = zl_compile_expression(compiler, node->child[0]);
    zl_operand right = zl_compile_expression(compiler, node->child[1]);
    switch ((zl_comparison)node->flags) {
    case ZL_EQUAL: return zl_emit_value(compiler, ZL_OP_EQUAL, left, right, 0);
    case ZL_NOT_EQUAL: return zl_emit_not(compiler, zl_emit_value(compiler, ZL_OP_EQUAL, left, right, 0));
    case ZL_IDENTICAL: return emit_identity(compiler, left, right);
    case ZL_NOT_IDENTICAL: return zl_emit_not(compiler, emit_identity(compiler, left, right));
    case ZL_LESS: return zl_emit_value(compiler, ZL_OP_LESS, left, right, 0);
    case ZL_LESS_OR_EQUAL: return zl_emit_value(compiler, ZL_OP_LESS_OR_EQUAL, left, right, 0);
    case ZL_GREATER: return zl_emit_value(compiler, ZL_OP_LESS, right, left, 0);
    case ZL_GREATER_OR_EQUAL: return zl_emit_value(compiler, ZL_OP_LESS_OR_EQUAL, right, left, 0);
    default: return zl_emit_value(compiler, ZL_OP_SPACESHIP, left, right, 0);
    }
}

void zl_compile_branch(zl_compiler *compiler, zl_node *node, bool sense, zl_label label) {
    zl_check_nesting(compiler);
    if (zl_fold(compiler, node) && node->value.tag != ZL_FLOAT) {
        if (zl_to_bool(compiler->cx, node->value) == sense) zl_emit_jump(compiler, label);
    } else if (node->kind == ZL_NODE_NOT) {
        zl_compile_branch(compiler, node->child[0], !sense, label);
    } else if (node->kind == ZL_NODE_AND || node->kind == ZL_NODE_OR) {
        bool deciding = node->kind == ZL_NODE_OR;
        zl_label decided = deciding == sense ? label : zl_new_label(compiler);
        zl_compile_branch(compiler, node->child[0], deciding, decided);
        zl_compile_branch(compiler, node->child[1], sense, label);
        if (decided != label) zl_bind_label(compiler, decided);
    } else {
        zl_emit_branch(compiler, zl_compile_expression(compiler, node), sense, label);
    }
}

static zl_operand truth_of(zl_compiler *compiler, zl_node *node) {
    return zl_emit_not(compiler, zl_emit_not(compiler, zl_compile_expression(compiler, node)));
}

// Ends one arm of a choice, whose value goes to temporary `index`.
static void leave_arm(zl_compiler *compiler, zl_operand value, uint32_t index, zl_label end) {
    zl_kill_temporary(compiler, zl_move_to(compiler, value, index));
    zl_emit_jump(compiler, end);
}

static zl_operand join_arms(zl_compiler *compiler, zl_operand value, uint32_t index, zl_label end) {
    zl_operand result = zl_move_to(compiler, value, index);
    zl_bind_label(compiler, end);
    return result;
}

static zl_operand compile_logical(zl_compiler *compiler, zl_node *node) {
    bool deciding = node->kind == ZL_NODE_OR;
    uint32_t index = zl_next_temporary(compiler);
    zl_label decided = zl_new_label(compiler);
    zl_label end = zl_new_label(compiler);
    zl_compile_branch(compiler, node->child[0], deciding, decided);
    leave_arm(compiler, truth_of(compiler, node->child[1]), index, end);
    zl_bind_label(compiler, decided);
    return join_arms(compiler, zl_constant_operand(compiler, zl_bool(deciding)), index, end);
}

static zl_operand compile_fallback(zl_compiler *compiler, zl_opcode opcode, zl_node *first, zl_node *second) {
    uint32_t index = zl_next_temporary(compiler);
    zl_label end = zl_new_label(compiler);
    zl_operand value = zl_compile_read(compiler, first, opcode == ZL_OP_KEEP_IF_SET ? ZL_ACCESS_QUIET : ZL_ACCESS_READ);
    zl_draft *keep = zl_emit(compiler, opcode, value, ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
    keep->c = zl_temporary_at(index);
    keep->d = end;
    return join_arms(compiler, zl_compile_expression(compiler, second), index, end);
}

static void check_nested_conditional(zl_compiler *compiler, const zl_node *node) {
    const zl_node *inner = node->child[0];
    if (inner->kind != ZL_NODE_CONDITIONAL || inner->parenthesized || (!inner->child[1] && !node->child[1])) return;
    const char *forms = "`a ?: b ? c : d` is not supported. Use either `(a ?: b) ? c : d` or `a ?: (b ? c : d)`";
    if (inner->child[1] && node->child[1]) {
        forms = "`a ? b : c ? d : e` is not supported. Use either `(a ? b : c) ? d : e` or `a ? b : (c ? d : e)`";
    } else if (inner->child[1]) {
        forms = "`a ? b : c ?: d` is not supported. Use either `(a ? b : c) ?: d` or `a ? b : (c ?: d)`";
    }
    zl_compile_error(compiler, "Unparenthesized %s", forms);
}

static zl_operand compile_conditional(zl_compiler *compiler, zl_node *node) {
    check_nested_conditional(compiler, node);
    if (!node->child[1]) return compile_fallback(compiler, ZL_OP_KEEP_IF_TRUE, node->child[0], node->child[2]);
    uint32_t index = zl_next_temporary(compiler);
    zl_label otherwise = zl_new_label(compiler);
    zl_label end = zl_new_label(compiler);
    zl_compile_branch(compiler, node->child[0], false, otherwise);
    leave_arm(compiler, zl_compile_expression(compiler, node->child[1]), index, end);
    zl_bind_label(compiler, otherwise);
    return join_arms(compiler, zl_compile_expression(compiler, node->child[2]), index, end);
}

static zl_operand compile_cast(zl_compiler *compiler, zl_node *node) {
    if (node->flags == ZL_NULL) zl_compile_error(compiler, "The (unset) cast is no longer supported");
    if (node->flags == ZL_TRUE) return truth_of(compiler, node->child[0]);
    return zl_emit_value(compiler, ZL_OP_CAST, zl_compile_expression(compiler, node->child[0]), ZL_NO_OPERAND,
                         node->flags);
}

static zl_operand compile_silence(zl_compiler *compiler, zl_node *node) {
    uint32_t index = zl_emit_value(compiler, ZL_OP_BEGIN_SILENCE, ZL_NO_OPERAND, ZL_NO_OPERAND, 0).index;
    zl_operand saved = zl_define_temporary(compiler, index, ZL_LIVE_SILENCE);
    zl_operand value = zl_to_temporary(compiler, zl_compile_expression(compiler, node->child[0]));
    zl_kill_temporary(compiler, saved);
    zl_emit_free(compiler, saved, ZL_LIVE_SILENCE);
    return zl_move_to(compiler, value, index);
}

static zl_operand compile_instanceof(zl_compiler *compiler, zl_node *node) {
    zl_operand value = zl_compile_expression(compiler, node->child[0]);
    if (value.kind == ZL_CONSTANT) return zl_constant_operand(compiler, zl_bool(false));
    return zl_emit_value(compiler, ZL_OP_INSTANCE_OF, zl_compile_class_operand(compiler, node->child[1]), value, 0);
}

static zl_operand compile_class_name(zl_compiler *compiler, zl_node *class) {
    if (class->kind != ZL_NODE_NAME && zl_fold(compiler, class)) {
        zl_compile_error(compiler, "Cannot use \"::class\" on %s", zl_value_name(class->value));
    }
    return zl_emit_value(compiler, ZL_OP_CLASS_NAME, zl_compile_class_operand(compiler, class), ZL_NO_OPERAND, 0);
}

static zl_operand compile_magic_constant(zl_compiler *compiler, const zl_node *node) {
    if (node->flags == ZL_CONSTANT_CLASS) {
        return zl_emit_value(compiler, ZL_OP_CLASS_NAME, (zl_operand){ZL_NONE, ZL_REFERENCE_SELF}, ZL_NO_OPERAND, true);
    }
    // __DIR__ of code that has no file is the working directory.
    zl_node *name = zl_node_literal(compiler->arena, node->line, zl_string_value(ZL_STR("getcwd")));
    zl_node *parts[] = {name, zl_node_new(compiler->arena, ZL_NODE_LIST, node->line, 0, NULL)};
    return zl_compile_call(compiler, zl_node_new(compiler->arena, ZL_NODE_CALL, node->line, 2, parts), 0);
}

static zl_operand compile_unary(zl_compiler *compiler, zl_opcode opcode, zl_node *node, zl_operand second) {
    zl_operand operand = zl_compile_expression(compiler, node->child[0]);
    return zl_emit_value(compiler, opcode, operand, second, opcode == ZL_OP_INCLUDE ? node->flags : 0);
}

static zl_operand compile_operation(zl_compiler *compiler, zl_node *node) {
    if (node->flags == ZL_CONCAT) return compile_concat(compiler, node, 0);
    zl_operand left = zl_compile_expression(compiler, node->child[0]);
    return zl_emit_value(compiler, ZL_OP_ADD + node->flags, left, zl_compile_expression(compiler, node->child[1]), 0);
}

static zl_operand compile_xor(zl_compiler *compiler, zl_node *node) {
    zl_operand left = truth_of(compiler, node->child[0]);
    return zl_emit_not(compiler, zl_emit_value(compiler, ZL_OP_IDENTICAL, left, truth_of(compiler, node->child[1]), 0));
}

// For `print` and `throw`, whose values are fixed.
static zl_operand compile_action(zl_compiler *compiler, zl_opcode opcode, zl_node *node) {
    zl_emit(compiler, opcode, zl_compile_expression(compiler, node->child[0]), ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
    return zl_constant_operand(compiler, zl_int(1));
}

static zl_operand compile_class_constant(zl_compiler *compiler, zl_node *node) {
    zl_operand class = zl_compile_class_operand(compiler, node->child[0]);
    return zl_emit_value(compiler, ZL_OP_CLASS_CONSTANT, class, zl_compile_expression(compiler, node->child[1]), 0);
}

zl_operand zl_compile_expression(zl_compiler *compiler, zl_node *node) {
    compiler->line = node->line;
    if (zl_is_variable(node) || zl_is_call(node)) {
        if (!compiler->emitter->in_constant || !zl_fold(compiler, node)) {
            return zl_compile_read(compiler, node, ZL_ACCESS_READ);
        }
    }
    if (zl_fold(compiler, node)) return zl_constant_operand(compiler, node->value);
    zl_check_nesting(compiler);
    switch (node->kind) {
    case ZL_NODE_CONSTANT:
        zl_emit_global_name(compiler, ZL_OP_CONSTANT, ZL_SYMBOL_CONSTANT, node->child[0]);
        return zl_give_result(compiler);
    case ZL_NODE_OPERAND: return zl_temporary_at(node->flags);
    case ZL_NODE_MAGIC_CONSTANT: return compile_magic_constant(compiler, node);
    case ZL_NODE_CLASS_CONSTANT: return compile_class_constant(compiler, node);
    case ZL_NODE_CLASS_NAME: return compile_class_name(compiler, node->child[0]);
    case ZL_NODE_ARRAY: return zl_compile_array(compiler, node);
    case ZL_NODE_TEMPLATE: return compile_template(compiler, node);
    case ZL_NODE_SHELL: return compile_shell(compiler, node);
    case ZL_NODE_NEW: return zl_compile_new(compiler, node);
    case ZL_NODE_BINARY: return compile_operation(compiler, node);
    case ZL_NODE_COMPARE: return compile_comparison(compiler, node);
    case ZL_NODE_AND:
    case ZL_NODE_OR: return compile_logical(compiler, node);
    case ZL_NODE_XOR: return compile_xor(compiler, node);
    case ZL_NODE_NOT: return zl_emit_not(compiler, zl_compile_expression(compiler, node->child[0]));
    case ZL_NODE_BIT_NOT: return compile_unary(compiler, ZL_OP_BIT_NOT, node, ZL_NO_OPERAND);
    case ZL_NODE_PLUS: return compile_unary(compiler, ZL_OP_MULTIPLY, node, zl_constant_operand(compiler, zl_int(1)));
    case ZL_NODE_MINUS: return compile_unary(compiler, ZL_OP_MULTIPLY, node, zl_constant_operand(compiler, zl_int(-1)));
    case ZL_NODE_INCLUDE: return compile_unary(compiler, ZL_OP_INCLUDE, node, ZL_NO_OPERAND);
    case ZL_NODE_CAST: return compile_cast(compiler, node);
    case ZL_NODE_COALESCE: return compile_fallback(compiler, ZL_OP_KEEP_IF_SET, node->child[0], node->child[1]);
    case ZL_NODE_CONDITIONAL: return compile_conditional(compiler, node);
    case ZL_NODE_INSTANCEOF: return compile_instanceof(compiler, node);
    case ZL_NODE_ISSET: return zl_compile_isset(compiler, node->child[0]);
    case ZL_NODE_EMPTY: return zl_compile_empty(compiler, node->child[0]);
    case ZL_NODE_SILENCE: return compile_silence(compiler, node);
    case ZL_NODE_PRINT: return compile_action(compiler, ZL_OP_ECHO, node);
    case ZL_NODE_THROW: return compile_action(compiler, ZL_OP_THROW, node);
    case ZL_NODE_YIELD:
    case ZL_NODE_YIELD_FROM: return zl_compile_yield(compiler, node);
    case ZL_NODE_MATCH: return zl_compile_match(compiler, node);
    case ZL_NODE_CLOSURE:
    case ZL_NODE_ARROW_FUNCTION: return zl_compile_closure(compiler, node);
    default: return zl_compile_assignment(compiler, node, true);
    }
}

void zl_compile_effect(zl_compiler *compiler, zl_node *node) {
    compiler->line = node->line;
    if (node->kind >= ZL_NODE_ASSIGN && node->kind <= ZL_NODE_STEP) {
        zl_compile_assignment(compiler, node, false);
    } else if (node->kind != ZL_NODE_VOID_CAST) {
        zl_discard(compiler, zl_compile_expression(compiler, node));
    } else {
        // The result is kept and then freed, which is what #[NoDiscard] asks for.
        zl_operand value = zl_to_temporary(compiler, zl_compile_expression(compiler, node->child[0]));
        zl_kill_temporary(compiler, value);
        zl_emit_free(compiler, value, ZL_LIVE_VALUE);
    }
}
