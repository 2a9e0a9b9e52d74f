// The bodies of functions, methods and closures.
#include "compile/emitter.h"

zl_function *zl_new_function(zl_compiler *compiler, zl_string *name, uint32_t flags) {
    zl_function *function = zl_generation_alloc(compiler->cx, sizeof *function);
    function->name = name;
    function->flags = flags | (compiler->strict_types ? ZL_FUNCTION_STRICT_TYPES : 0);
    function->frame_size = ZL_FRAME_HEADER_SIZE;
    function->original = function;
    function->origin.file = compiler->file;
    function->origin.extension = compiler->extension;
    return function;
}

uint32_t zl_current_function_flags(const zl_compiler *compiler) {
    return compiler->emitter->function->flags;
}

static uint32_t all_parameters(const zl_function *function) {
    return function->parameter_count + !!(function->flags & ZL_FUNCTION_VARIADIC);
}

// The variable becomes a local of both functions.
static void add_capture(zl_compiler *compiler, zl_string *name, bool by_reference, bool implicit) {
    zl_emitter *inner = compiler->emitter;
    zl_local_operand(compiler, name);
    compiler->emitter = inner->outer;
    uint32_t source = zl_local_operand(compiler, name).index;
    compiler->emitter = inner;
    zl_capture capture = {(int32_t)(ZL_FRAME_HEADER_SIZE + source * sizeof(zl_value)), by_reference, implicit};
    *ZL_PUSH(compiler->arena, inner->captures) = capture;
}

static void compile_captures(zl_compiler *compiler, const zl_node *captures) {
    for (uint32_t i = 0; i < captures->count; i++) {
        zl_string *name = captures->child[i]->child[0]->value.string;
        if (zl_string_is(name, "this")) zl_compile_error(compiler, "Cannot use $this as lexical variable");
        if (zl_superglobal_named(name) != ZL_SUPERGLOBAL_COUNT || zl_string_is(name, "GLOBALS")) {
            zl_compile_error(compiler, "Cannot use auto-global as lexical variable");
        }
        zl_operand clash = zl_find_local(compiler->emitter, name);
        if (clash.kind == ZL_LOCAL && clash.index < all_parameters(compiler->emitter->function)) {
            zl_compile_error(compiler, "Cannot use lexical variable $%s as a parameter name", name->bytes);
        }
        if (clash.kind == ZL_LOCAL) zl_compile_error(compiler, "Cannot use variable $%s twice", name->bytes);
        add_capture(compiler, name, captures->child[i]->flags & ZL_NODE_BY_REFERENCE, false);
    }
}

static void capture_mentioned(zl_compiler *compiler, const zl_node *node) {
    if (!node || node->kind == ZL_NODE_CLASS) return;
    zl_check_nesting(compiler);
    if (zl_is_local(node) || node->kind == ZL_NODE_CAPTURE) {
        zl_string *name = node->child[0]->value.string;
        if (zl_find_local(compiler->emitter, name).kind == ZL_NONE) add_capture(compiler, name, false, true);
    } else if (node->kind == ZL_NODE_CLOSURE) {
        capture_mentioned(compiler, node->child[ZL_FUNCTION_CAPTURES]);
    } else {
        for (uint32_t i = 0; i < node->count; i++)
            capture_mentioned(compiler, node->child[i]);
    }
}

static void compile_promotions(zl_compiler *compiler) {
    zl_function *function = compiler->emitter->function;
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        const zl_parameter *parameter = &function->parameters[i];
        if (!(parameter->flags & ZL_PARAMETER_PROMOTED)) continue;
        compiler->line = parameter->line;
        zl_operand value = {ZL_LOCAL, i};
        bool binds = parameter->flags & ZL_PARAMETER_BY_REFERENCE;
        if (binds) value = zl_emit_value(compiler, ZL_OP_MAKE_REFERENCE, value, ZL_NO_OPERAND, ZL_USE_VARIABLE);
        zl_operand name = zl_constant_operand(compiler, zl_string_value(parameter->name));
        zl_emit(compiler, ZL_OP_UPDATE_PROPERTY, ZL_NO_OPERAND, name, value, binds ? ZL_UPDATE_BIND : ZL_UPDATE_ASSIGN);
    }
}

static void compile_body(zl_compiler *compiler, zl_node *node) {
    zl_function *function = compiler->emitter->function;
    zl_node *body = node->child[ZL_FUNCTION_BODY];
    for (uint32_t i = 0; i < all_parameters(function); i++)
        zl_local_operand(compiler, function->parameters[i].name);
    compiler->line = node->line;
    if (node->kind == ZL_NODE_ARROW_FUNCTION) capture_mentioned(compiler, body);
    if (node->child[ZL_FUNCTION_CAPTURES]) compile_captures(compiler, node->child[ZL_FUNCTION_CAPTURES]);
    compile_promotions(compiler);
    if (function->flags & ZL_FUNCTION_GENERATOR) {
        zl_emit(compiler, ZL_OP_START_GENERATOR, ZL_NO_OPERAND, ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
        zl_reserve_temporaries(compiler, 1, ZL_LIVE_RESERVED); // Where the frame finds its generator.
    }
    if (node->kind == ZL_NODE_ARROW_FUNCTION && !(function->return_type.mask & ZL_TYPE_NEVER)) {
        compiler->line = body->line;
        zl_compile_return(compiler, body);
    } else {
        zl_compile_statement(compiler, body);
    }
    compiler->line = node->end_line;
    zl_compile_final_return(compiler);
}

static bool is_closure(const zl_node *node) {
    return node->kind == ZL_NODE_CLOSURE || node->kind == ZL_NODE_ARROW_FUNCTION;
}

zl_function *zl_compile_function(zl_compiler *compiler, zl_node *node, zl_string *name) {
    uint32_t flags = is_closure(node) ? ZL_FUNCTION_CLOSURE : 0;
    zl_function *function = zl_new_function(compiler, name, flags);
    bool inherits_this = is_closure(node) && compiler->emitter->has_this;
    zl_emitter emitter;
    zl_begin_function(compiler, &emitter, function);
    zl_compile_signature(compiler, function, node);
    function->flags |= flags;
    bool is_member = node->kind == ZL_NODE_METHOD || node->kind == ZL_NODE_HOOK;
    emitter.has_this = (is_member || inherits_this) && !(function->flags & ZL_STATIC);
    if (node->child[ZL_FUNCTION_BODY] && compiler->file) {
        compile_body(compiler, node);
        zl_end_function(compiler);
    } else {
        compiler->emitter = emitter.outer;
        zl_prepare_function(function);
    }
    return function;
}

static zl_string *closure_name(zl_compiler *compiler, uint32_t line) {
    const zl_emitter *emitter = compiler->emitter;
    while (emitter->function->flags & ZL_FUNCTION_THUNK)
        emitter = emitter->outer;
    const zl_function *outer = emitter->function;
    if (!outer->name) return zl_compile_format(compiler, "{closure:%s:%u}", compiler->file->bytes, line);
    if (outer->flags & ZL_FUNCTION_CLOSURE)
        return zl_compile_format(compiler, "{closure:%s:%u}", outer->name->bytes, line);
    const char *class = emitter->class ? emitter->class->declaration->name.text->bytes : "";
    return zl_compile_format(compiler, "{closure:%s%s%s():%u}", class, *class ? "::" : "", outer->name->bytes, line);
}

zl_operand zl_compile_closure(zl_compiler *compiler, zl_node *node) {
    const zl_function *function = zl_compile_function(compiler, node, closure_name(compiler, node->line));
    // An inner closure counts on the $this of the outer one, which therefore must not be unbound.
    if (compiler->emitter->has_this) compiler->emitter->function->flags |= function->flags & ZL_FUNCTION_USES_THIS;
    compiler->line = node->line;
    zl_operand result = zl_emit_value(compiler, ZL_OP_MAKE_CLOSURE, ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
    zl_last_draft(compiler)->pointer = function;
    return result;
}

zl_operand zl_compile_yield(zl_compiler *compiler, zl_node *node) {
    const zl_function *function = compiler->emitter->function;
    if (!(function->flags & ZL_FUNCTION_GENERATOR)) {
        zl_compile_error(compiler, "The \"yield\" expression can only be used inside a function");
    }
    bool delegates = node->kind == ZL_NODE_YIELD_FROM;
    bool by_reference = function->flags & ZL_FUNCTION_RETURNS_REFERENCE;
    if (delegates && by_reference)
        zl_compile_error(compiler, "Cannot use \"yield from\" inside a by-reference generator");
    zl_operand key = !delegates && node->child[1] ? zl_compile_expression(compiler, node->child[1]) : ZL_NO_OPERAND;
    zl_operand value = zl_constant_operand(compiler, zl_null());
    if (node->child[0]) {
        value = by_reference ? zl_compile_reference(compiler, node->child[0], ZL_USE_YIELDED)
                             : zl_compile_expression(compiler, node->child[0]);
    }
    zl_operand result = zl_emit_value(compiler, delegates ? ZL_OP_YIELD_FROM : ZL_OP_YIELD, value, key, 0);
    zl_last_draft(compiler)->d = result.index + 1;
    return result;
}
