// Calls of functions, methods and constructors: finding the callee.
#include "compile/emitter.h"
#include "compile/observe.h"

static const struct intrinsic {
    char name[20];
    zl_opcode opcode;
    uint8_t argument_count;
    uint16_t flags;
} intrinsics[] = {
    {"strlen", ZL_OP_LENGTH, 1},
    {"count", ZL_OP_COUNT, 1},
    {"ord", ZL_OP_ORD, 1},
    {"array_key_exists", ZL_OP_KEY_EXISTS, 2},
    {"is_null", ZL_OP_HAS_TYPE, 1, ZL_TYPE_NULL},
    {"is_bool", ZL_OP_HAS_TYPE, 1, ZL_TYPE_BOOL},
    {"is_int", ZL_OP_HAS_TYPE, 1, ZL_TYPE_INT},
    {"is_float", ZL_OP_HAS_TYPE, 1, ZL_TYPE_FLOAT},
    {"is_string", ZL_OP_HAS_TYPE, 1, ZL_TYPE_STRING},
    {"is_array", ZL_OP_HAS_TYPE, 1, ZL_TYPE_ARRAY},
    {"is_object", ZL_OP_HAS_TYPE, 1, ZL_TYPE_OBJECT},
    {"is_scalar", ZL_OP_HAS_TYPE, 1, ZL_TYPE_BOOL | ZL_TYPE_INT | ZL_TYPE_FLOAT | ZL_TYPE_STRING},
};

// Gives the instruction just emitted a frame to prepare.
static zl_operand open_frame(zl_compiler *compiler) {
    return zl_last_draft(compiler)->c = zl_reserve_temporaries(compiler, ZL_FRAME_HEADER_REGISTERS, ZL_LIVE_CALL);
}

static const struct intrinsic *find_intrinsic(const zl_symbol *symbol, const zl_node *arguments) {
    for (size_t i = 0; i < ZL_COUNT_OF(intrinsics); i++) {
        const struct intrinsic *intrinsic = &intrinsics[i];
        if (intrinsic->name[0] != symbol->key->bytes[0] || !zl_string_is(symbol->key, intrinsic->name)) continue;
        return intrinsic->argument_count == arguments->count ? intrinsic : NULL;
    }
    return NULL;
}

// `shadow` is the namespaced function that takes the built-in's place once it is defined, or NULL.
static zl_operand compile_intrinsic(zl_compiler *compiler, const struct intrinsic *intrinsic,
                                    const zl_function *builtin, const zl_symbol *shadow, zl_node *arguments) {
    uint32_t line = compiler->line;
    zl_operand first = zl_compile_expression(compiler, arguments->child[0]);
    zl_operand second = ZL_NO_OPERAND;
    if (arguments->count > 1) {
        if (!zl_is_variable(arguments->child[1]))
            first = first.kind == ZL_LOCAL ? zl_to_temporary(compiler, first) : first;
        second = zl_compile_expression(compiler, arguments->child[1]);
    }
    compiler->line = line;
    zl_operand result = zl_emit_value(compiler, intrinsic->opcode, first, second, intrinsic->flags);
    zl_last_draft(compiler)->d = (uint32_t)((const char *)builtin - compiler->cx->code_base);
    zl_last_draft(compiler)->e = shadow ? shadow->slot : 0;
    return result;
}

void zl_refuse_intrinsic_target(zl_compiler *compiler) {
    const zl_draft *last = zl_last_draft(compiler);
    for (size_t i = 0; i < ZL_COUNT_OF(intrinsics); i++) {
        if (last->opcode != intrinsics[i].opcode || last->e != 0) continue;
        zl_compile_error(compiler, "Cannot use result of built-in function in write context");
    }
}

// call_user_func() and call_user_func_array() become calls of their callback.
static zl_operand compile_forwarding(zl_compiler *compiler, zl_node *arguments, bool with_array) {
    uint32_t line = compiler->line;
    zl_operand callback = zl_compile_expression(compiler, arguments->child[0]);
    compiler->line = line;
    zl_emit(compiler, ZL_OP_PREPARE_CALLBACK, callback, ZL_NO_OPERAND, ZL_NO_OPERAND, with_array);
    return zl_compile_forwarded_arguments(compiler, open_frame(compiler), arguments, with_array);
}

// Whether each by-reference parameter gets something that can be one, so that no check is left for run time.
static bool suits_references(const zl_function *builtin, const zl_node *arguments) {
    for (uint32_t i = 0; builtin->by_reference && i < arguments->count; i++) {
        const zl_parameter *parameter = zl_parameter_for(builtin, i);
        const zl_node *argument = arguments->child[i];
        if (!parameter || !(parameter->flags & ZL_PARAMETER_BY_REFERENCE)) continue;
        if (!zl_is_variable(argument) && !zl_is_call(argument)) return false;
        if (zl_is_short_circuited(argument) || zl_is_variable_named(argument, "GLOBALS")) return false;
    }
    return true;
}

// These work on their caller's variables; the last shows their counts.
static bool shows_variables(const zl_string *key) {
    return zl_string_is(key, "compact") || zl_string_is(key, "extract") || zl_string_is(key, "get_defined_vars") ||
           zl_string_is(key, "debug_zval_dump");
}

static zl_operand compile_named_call(zl_compiler *compiler, zl_node *name, zl_node *arguments, uint32_t flags) {
    zl_context *cx = compiler->cx;
    zl_string *fallback;
    zl_string *resolved = zl_resolve_name(compiler, ZL_SYMBOL_FUNCTION, name, &fallback);
    const zl_symbol *global = zl_symbol_for(cx, ZL_SYMBOL_FUNCTION, fallback ? fallback : resolved);
    compiler->emitter->shows_variables |= shows_variables(global->key);
    compiler->emitter->has_checkpoint |= zl_string_is(global->key, "zlife_checkpoint");
    if (global->native && zl_arguments_are_direct(arguments)) {
        const struct intrinsic *intrinsic = find_intrinsic(global, arguments);
        const zl_function *builtin = intrinsic || !fallback ? zl_builtin_function(cx, global) : NULL;
        if (builtin && builtin->entry == zl_enter_observed) builtin = NULL;
        if (builtin && intrinsic) {
            const zl_symbol *shadow = fallback ? zl_symbol_for(cx, ZL_SYMBOL_FUNCTION, resolved) : NULL;
            return compile_intrinsic(compiler, intrinsic, builtin, shadow, arguments);
        }
        bool with_array = arguments->count == 2 && zl_string_is(global->key, "call_user_func_array");
        if (builtin && (with_array || (arguments->count > 0 && zl_string_is(global->key, "call_user_func")))) {
            return compile_forwarding(compiler, arguments, with_array);
        }
        if (builtin && arguments->count == 1 && zl_string_is(global->key, "clone")) {
            return zl_emit_value(compiler, ZL_OP_CLONE, zl_compile_expression(compiler, arguments->child[0]),
                                 ZL_NO_OPERAND, 0);
        }
        if (builtin && !(builtin->flags & (ZL_DEPRECATED | ZL_FUNCTION_NO_DISCARD)) &&
            suits_references(builtin, arguments)) {
            zl_operand frame = zl_reserve_temporaries(compiler, ZL_FRAME_HEADER_REGISTERS, ZL_LIVE_RESERVED);
            return zl_compile_arguments(compiler, frame, arguments, builtin, flags);
        }
    }
    zl_emit_global_name(compiler, ZL_OP_PREPARE_FUNCTION, ZL_SYMBOL_FUNCTION, name);
    return zl_compile_arguments(compiler, open_frame(compiler), arguments, NULL, flags);
}

static bool is_assert(zl_compiler *compiler, const zl_node *name) {
    if (name->value.string->length < strlen("assert")) return false;
    zl_string *fallback;
    zl_string *resolved = zl_resolve_name(compiler, ZL_SYMBOL_FUNCTION, name, &fallback);
    return zl_string_is_folded(fallback ? fallback : resolved, "assert");
}

static void add_assert_description(zl_compiler *compiler, zl_node *arguments) {
    zl_buffer buffer = {0};
    zl_buffer_add_text(compiler->cx, &buffer, "assert(");
    zl_node_print(compiler->cx, &buffer, arguments->child[0]);
    zl_buffer_add_byte(compiler->cx, &buffer, ')');
    zl_value text = zl_string_value(zl_intern(compiler->cx, buffer.bytes, buffer.length));
    zl_buffer_free(compiler->cx, &buffer);
    zl_node *description = zl_node_literal(compiler->arena, compiler->line, text);
    if (arguments->child[0]->kind == ZL_NODE_NAMED_ARGUMENT) {
        zl_node *parts[] = {zl_node_literal(compiler->arena, compiler->line, zl_string_value(ZL_STR("description"))),
                            description};
        description = zl_node_new(compiler->arena, ZL_NODE_NAMED_ARGUMENT, compiler->line, 2, parts);
    }
    zl_node_append(compiler->arena, arguments, description);
}

static zl_operand compile_assert(zl_compiler *compiler, zl_node *name, zl_node *arguments) {
    zl_operand passed = zl_constant_operand(compiler, zl_bool(true));
    if (compiler->cx->settings.assertions < 0) return passed;
    zl_label end = zl_new_label(compiler);
    zl_operand result = zl_to_temporary(compiler, passed);
    zl_kill_temporary(compiler, result); // It is not counted, and the call may overwrite it.
    zl_emit(compiler, ZL_OP_ASSERTS, ZL_NO_OPERAND, ZL_NO_OPERAND, (zl_operand){ZL_JUMP_IF_FALSE, end}, 0);
    if (arguments->count == 1) add_assert_description(compiler, arguments);
    zl_move_to(compiler, compile_named_call(compiler, name, arguments, 0), result.index);
    zl_bind_label(compiler, end);
    return result;
}

static zl_operand compile_function_call(zl_compiler *compiler, zl_node *node, uint32_t flags) {
    zl_node *callee = node->child[0];
    zl_node *arguments = node->child[1];
    if (callee->kind == ZL_NODE_NAME) {
        if (arguments->kind == ZL_NODE_LIST && is_assert(compiler, callee))
            return compile_assert(compiler, callee, arguments);
        return compile_named_call(compiler, callee, arguments, flags);
    }
    if (compiler->emitter->in_constant && callee->kind == ZL_NODE_LITERAL && !zl_node_is_string(callee)) {
        zl_compile_error(compiler, "Illegal function name");
    }
    // A literal name is no dynamic call, so compact() and its kin accept it.
    bool literal = zl_node_is_string(callee);
    compiler->emitter->shows_variables |= literal;
    zl_emit(compiler, ZL_OP_PREPARE_DYNAMIC, zl_compile_expression(compiler, callee), ZL_NO_OPERAND, ZL_NO_OPERAND,
            literal);
    compiler->line = node->line;
    return zl_compile_arguments(compiler, open_frame(compiler), arguments, NULL, flags);
}

static zl_operand compile_method_name(zl_compiler *compiler, zl_node *name) {
    if (zl_fold(compiler, name) && !zl_node_is_string(name)) zl_compile_error(compiler, "Method name must be a string");
    return zl_compile_expression(compiler, name);
}

static zl_operand compile_method_call(zl_compiler *compiler, zl_node *node, uint32_t flags) {
    if (node->child[2]->kind == ZL_NODE_CALLABLE_MARKER && zl_is_short_circuited(node)) {
        zl_compile_error(compiler, "Cannot combine nullsafe operator with Closure creation");
    }
    zl_operand object = zl_compile_receiver(compiler, node);
    zl_emit(compiler, ZL_OP_PREPARE_METHOD, object, compile_method_name(compiler, node->child[1]), ZL_NO_OPERAND, 0);
    return zl_compile_arguments(compiler, open_frame(compiler), node->child[2], NULL, flags);
}

// `parent::$name::get()` and `parent::$name::set(...)`
static bool is_parent_hook_call(const zl_node *node) {
    const zl_node *property = node->child[0];
    if (property->kind != ZL_NODE_STATIC_PROPERTY || property->parenthesized) return false;
    if (property->child[0]->kind != ZL_NODE_NAME || zl_class_reference_of(property->child[0]) != ZL_REFERENCE_PARENT) {
        return false;
    }
    if (property->child[1]->kind != ZL_NODE_LITERAL || !zl_node_is_string(node->child[1])) return false;
    return zl_string_is_folded(node->child[1]->value.string, "get") ||
           zl_string_is_folded(node->child[1]->value.string, "set");
}

static zl_operand compile_parent_hook_call(zl_compiler *compiler, zl_node *node, uint32_t flags) {
    if (!compiler->class) zl_compile_error(compiler, "Cannot use \"parent\" when no class scope is active");
    if (node->child[2]->kind == ZL_NODE_CALLABLE_MARKER) {
        zl_compile_error(compiler, "Cannot create Closure for parent property hook call");
    }
    const zl_node *name = node->child[0]->child[1];
    zl_string *property =
        zl_node_is_string(name) ? name->value.string : zl_compile_format(compiler, "%" PRId64, name->value.integer);
    const char *hook = node->child[1]->value.string->bytes;
    const zl_function *function = compiler->emitter->function;
    if (!compiler->class->property || function->flags & ZL_FUNCTION_CLOSURE) {
        zl_compile_error(compiler, "Must not use parent::$%s::%s() outside a property hook", property->bytes, hook);
    }
    if (!zl_string_equals(property, compiler->class->property)) {
        zl_compile_error(compiler, "Must not use parent::$%s::%s() in a different property ($%s)", property->bytes,
                         hook, compiler->class->property->bytes);
    }
    const char *own_hook = function->name->bytes + function->name->length - strlen("get");
    if (zl_lower(hook[0]) != zl_lower(own_hook[0])) {
        zl_compile_error(compiler, "Must not use parent::$%s::%s() in a different property hook (%s)", property->bytes,
                         hook, own_hook);
    }
    zl_hook_kind kind = zl_lower(hook[0]) == 'g' ? ZL_HOOK_GET : ZL_HOOK_SET;
    zl_emit(compiler, ZL_OP_PREPARE_PARENT_HOOK, zl_constant_operand(compiler, zl_string_value(property)),
            ZL_NO_OPERAND, ZL_NO_OPERAND, kind);
    return zl_compile_arguments(compiler, open_frame(compiler), node->child[2], NULL, flags);
}

static zl_operand compile_static_call(zl_compiler *compiler, zl_node *node, uint32_t flags) {
    if (is_parent_hook_call(node)) return compile_parent_hook_call(compiler, node, flags);
    zl_operand class = zl_compile_class_link(compiler, node->child[0]);
    zl_emit(compiler, ZL_OP_PREPARE_STATIC, class, compile_method_name(compiler, node->child[1]), ZL_NO_OPERAND, 0);
    return zl_compile_arguments(compiler, open_frame(compiler), node->child[2], NULL, flags);
}

static zl_operand compile_pipe(zl_compiler *compiler, zl_node *node, uint32_t flags) {
    zl_node *callee = node->child[1];
    if (callee->kind == ZL_NODE_ARROW_FUNCTION && !callee->parenthesized) {
        zl_compile_error(compiler, "Arrow functions on the right hand side of |> must be parenthesized");
    }
    zl_operand value = zl_to_temporary(compiler, zl_compile_expression(compiler, node->child[0]));
    zl_node *argument = zl_node_new(compiler->arena, ZL_NODE_OPERAND, callee->line, 0, NULL);
    argument->flags = value.index;
    zl_node *arguments = zl_node_new(compiler->arena, ZL_NODE_LIST, callee->line, 1, &argument);

    // `f(...)` is called as `f()`, with no closure made.
    bool direct = zl_is_call(callee) && callee->kind != ZL_NODE_PIPE && !zl_is_short_circuited(callee) &&
                  callee->child[callee->count - 1]->kind == ZL_NODE_CALLABLE_MARKER;
    if (direct && callee->child[0]->kind == ZL_NODE_NAME && is_assert(compiler, callee->child[0])) direct = false;
    zl_node *call =
        direct ? callee : zl_node_new(compiler->arena, ZL_NODE_CALL, callee->line, 2, (zl_node *[]){callee, NULL});
    call->child[call->count - 1] = arguments;
    return zl_compile_whole_call(compiler, call, flags & ~ZL_CALL_IS_ARGUMENT);
}

zl_operand zl_compile_call(zl_compiler *compiler, zl_node *node, uint32_t flags) {
    switch (node->kind) {
    case ZL_NODE_CALL: return compile_function_call(compiler, node, flags);
    case ZL_NODE_METHOD_CALL: return compile_method_call(compiler, node, flags);
    case ZL_NODE_STATIC_CALL: return compile_static_call(compiler, node, flags);
    default: return compile_pipe(compiler, node, flags);
    }
}

zl_operand zl_compile_new(zl_compiler *compiler, zl_node *node) {
    zl_node *arguments = node->child[1];
    if (arguments->kind == ZL_NODE_CALLABLE_MARKER)
        zl_compile_error(compiler, "Cannot create Closure for new expression");
    zl_operand class = zl_compile_class_operand(compiler, node->child[0]);
    compiler->line = node->line;
    zl_emit(compiler, ZL_OP_NEW, class, ZL_NO_OPERAND, ZL_NO_OPERAND, arguments->count == 0);
    zl_operand object = zl_reserve_temporaries(compiler, 1, ZL_LIVE_NEW);
    zl_discard(compiler, zl_compile_arguments(compiler, open_frame(compiler), arguments, NULL, 0));
    zl_kill_temporary(compiler, object);
    return zl_define_temporary(compiler, object.index, ZL_LIVE_VALUE);
}
