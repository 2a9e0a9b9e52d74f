// Variables, elements and properties: reading them, and reaching them for a write.
#include "compile/emitter.h"
#include "value/convert.h"

// The links from a base to the end of a chain. When a `?->` meets null, the whole chain is null.
typedef struct zl_chain {
    struct zl_chain *outer;
    uint32_t result;
    zl_label end; // 0 until a `?->` needs it.
} zl_chain;

bool zl_is_variable(const zl_node *node) {
    return node->kind == ZL_NODE_VARIABLE || node->kind == ZL_NODE_DIMENSION || node->kind == ZL_NODE_PROPERTY ||
           node->kind == ZL_NODE_STATIC_PROPERTY;
}

bool zl_is_call(const zl_node *node) {
    return node->kind == ZL_NODE_CALL || node->kind == ZL_NODE_METHOD_CALL || node->kind == ZL_NODE_STATIC_CALL ||
           node->kind == ZL_NODE_PIPE;
}

bool zl_is_variable_named(const zl_node *node, const char *name) {
    return node->kind == ZL_NODE_VARIABLE && zl_node_is_string(node->child[0]) &&
           zl_string_is(node->child[0]->value.string, name);
}

bool zl_is_local(const zl_node *node) {
    if (node->kind != ZL_NODE_VARIABLE || !zl_node_is_string(node->child[0])) return false;
    const zl_string *name = node->child[0]->value.string;
    return !zl_string_is(name, "this") && !zl_string_is(name, "GLOBALS") &&
           zl_superglobal_named(name) == ZL_SUPERGLOBAL_COUNT;
}

static bool continues_chain(const zl_node *node) {
    return node->kind != ZL_NODE_VARIABLE && node->kind != ZL_NODE_CALL && node->kind != ZL_NODE_PIPE &&
           (zl_is_variable(node) || zl_is_call(node));
}

bool zl_is_short_circuited(const zl_node *node) {
    for (; continues_chain(node); node = node->child[0]) {
        if (node->flags & ZL_NODE_NULLSAFE) return true;
    }
    return false;
}

void zl_check_writable(zl_compiler *compiler, const zl_node *node) {
    if (zl_is_call(node)) {
        bool method = node->kind == ZL_NODE_METHOD_CALL || node->kind == ZL_NODE_STATIC_CALL;
        zl_compile_error(compiler, "Can't use %s return value in write context", method ? "method" : "function");
    }
    if (zl_is_short_circuited(node)) zl_compile_error(compiler, "Can't use nullsafe operator in write context");
    if (zl_is_variable_named(node, "GLOBALS")) {
        zl_compile_error(compiler, "$GLOBALS can only be modified using the $GLOBALS[$name] = $value syntax");
    }
}

static void begin_chain(zl_compiler *compiler, zl_chain *chain) {
    *chain = (zl_chain){compiler->emitter->chain, zl_next_temporary(compiler), 0};
    compiler->emitter->chain = chain;
}

static zl_operand end_chain(zl_compiler *compiler, zl_operand value) {
    zl_chain *chain = compiler->emitter->chain;
    compiler->emitter->chain = chain->outer;
    if (!chain->end) return value;
    value = zl_move_to(compiler, value, chain->result);
    zl_bind_label(compiler, chain->end);
    return value;
}

static void emit_null_skip(zl_compiler *compiler, zl_operand object, zl_access access) {
    zl_chain *chain = compiler->emitter->chain;
    if (!chain->end) chain->end = zl_new_label(compiler);
    zl_draft *skip = zl_emit(compiler, ZL_OP_SKIP_IF_NULL, zl_borrow(object), ZL_NO_OPERAND, ZL_NO_OPERAND, access);
    skip->c = zl_temporary_at(chain->result);
    skip->d = chain->end;
}

static zl_operand compile_this(zl_compiler *compiler, zl_access access) {
    compiler->emitter->function->flags |= ZL_FUNCTION_USES_THIS;
    return zl_emit_value(compiler, ZL_OP_THIS, ZL_NO_OPERAND, ZL_NO_OPERAND, access == ZL_ACCESS_QUIET);
}

// As the object of `->`.
static zl_operand compile_this_receiver(zl_compiler *compiler) {
    compiler->emitter->function->flags |= ZL_FUNCTION_USES_THIS;
    return compiler->emitter->has_this ? ZL_NO_OPERAND : compile_this(compiler, ZL_ACCESS_READ);
}

static void add_step(zl_compiler *compiler, zl_path *path, zl_path_step step) {
    *ZL_PUSH(compiler->arena, path->steps) = step;
}

static zl_operand compile_member_name(zl_compiler *compiler, zl_node *name) {
    if (!zl_fold(compiler, name) || name->value.tag != ZL_INT) return zl_compile_expression(compiler, name);
    zl_value text = zl_string_value(zl_string_from_int(compiler->cx, name->value.integer));
    zl_operand operand = zl_constant_operand(compiler, text);
    zl_release(compiler->cx, text);
    return operand;
}

static void add_named_variable(zl_compiler *compiler, zl_path *path, zl_node *name, uint32_t flags) {
    zl_operand key = compile_member_name(compiler, name);
    zl_superglobal superglobal =
        zl_node_is_string(name) ? zl_superglobal_named(name->value.string) : ZL_SUPERGLOBAL_COUNT;
    if (superglobal != ZL_SUPERGLOBAL_COUNT) {
        compiler->unit->superglobals |= 1U << superglobal;
        flags = ZL_FETCH_GLOBAL;
    }
    add_step(compiler, path, (zl_path_step){ZL_NODE_VARIABLE, flags, compiler->line, .key = key});
}

static bool writes(zl_access access) {
    return access >= ZL_ACCESS_WRITE;
}

static void extend_path(zl_compiler *compiler, zl_path *path, zl_node *node, zl_access access);

// A key that looks like an integer is one to an array but not to an object, so it is left for run time.
static void add_dimension(zl_compiler *compiler, zl_path *path, zl_node *node, zl_access access) {
    if (zl_is_variable_named(node->child[0], "GLOBALS")) {
        if (!node->child[1])
            zl_compile_error(compiler, writes(access) ? "Cannot append to $GLOBALS" : "Cannot use [] for reading");
        add_named_variable(compiler, path, node->child[1], ZL_FETCH_GLOBAL);
        return;
    }
    zl_node *base = node->child[0];
    extend_path(compiler, path, base,
                access == ZL_ACCESS_QUIET && zl_is_variable_named(base, "this") ? ZL_ACCESS_READ : access);
    if (writes(access) && !zl_is_variable(base) && !zl_is_call(base) && base->kind != ZL_NODE_NEW) {
        zl_compile_error(compiler, "Cannot use temporary expression in write context");
    }
    if (!node->child[1] && !writes(access)) zl_compile_error(compiler, "Cannot use [] for reading");
    if (!node->child[1] && access == ZL_ACCESS_UNSET) zl_compile_error(compiler, "Cannot use [] for unsetting");
    zl_operand key = node->child[1] ? zl_compile_expression(compiler, node->child[1]) : ZL_NO_OPERAND;
    add_step(compiler, path,
             (zl_path_step){ZL_NODE_DIMENSION, compiler->emitter->in_constant ? ZL_FETCH_IN_CONSTANT : 0,
                            compiler->line, .key = key});
}

static void note_backing_store(zl_compiler *compiler, const zl_node *name) {
    zl_class_state *class = compiler->class;
    if (!class || !class->property || compiler->emitter->function->flags & ZL_FUNCTION_CLOSURE) return;
    if (zl_node_is_string(name) && zl_string_equals(name->value.string, class->property))
        class->property_is_used = true;
}

static void add_property(zl_compiler *compiler, zl_path *path, zl_node *node, zl_access access) {
    if (zl_is_variable_named(node->child[0], "this")) {
        path->base = compile_this_receiver(compiler);
        note_backing_store(compiler, node->child[1]);
    } else {
        extend_path(compiler, path, node->child[0], access);
        if (node->flags & ZL_NODE_NULLSAFE) {
            *path = (zl_path){.base = zl_walk_path(compiler, path, access)};
            emit_null_skip(compiler, path->base, access);
        }
    }
    zl_operand name = compile_member_name(compiler, node->child[1]);
    uint32_t flags = compiler->emitter->in_constant ? ZL_FETCH_IN_CONSTANT : 0;
    add_step(compiler, path, (zl_path_step){ZL_NODE_PROPERTY, flags, compiler->line, .key = name});
}

static void check_response_header(zl_compiler *compiler, zl_string *name, zl_access access) {
    zl_emitter *emitter = compiler->emitter;
    if (emitter->knows_response_header || !zl_string_is(name, "http_response_header")) return;
    emitter->knows_response_header = access == ZL_ACCESS_READ || access == ZL_ACCESS_WRITE;
    zl_operand local = zl_find_local(emitter, name);
    if (access != ZL_ACCESS_READ || (local.kind == ZL_LOCAL && local.index < emitter->function->parameter_count))
        return;
    zl_compile_warning(compiler, ZL_E_DEPRECATED,
                       "The predefined locally scoped $http_response_header variable is deprecated, call "
                       "http_get_last_response_headers() instead");
}

static void add_variable(zl_compiler *compiler, zl_path *path, zl_node *node, zl_access access) {
    if (zl_is_local(node)) {
        check_response_header(compiler, node->child[0]->value.string, access);
        path->base = zl_local_operand(compiler, node->child[0]->value.string);
    } else if (zl_is_variable_named(node, "this")) {
        path->base = compile_this(compiler, access);
    } else if (zl_is_variable_named(node, "GLOBALS")) {
        path->base = zl_emit_value(compiler, ZL_OP_GLOBALS, ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
    } else {
        add_named_variable(compiler, path, node->child[0], 0);
    }
}

static void extend_path(zl_compiler *compiler, zl_path *path, zl_node *node, zl_access access) {
    zl_check_nesting(compiler);
    compiler->line = node->line;
    if (node->kind == ZL_NODE_VARIABLE) {
        add_variable(compiler, path, node, access);
    } else if (node->kind == ZL_NODE_DIMENSION) {
        add_dimension(compiler, path, node, access);
    } else if (node->kind == ZL_NODE_PROPERTY) {
        add_property(compiler, path, node, access);
    } else if (node->kind == ZL_NODE_STATIC_PROPERTY) {
        zl_operand class = zl_compile_class_link(compiler, node->child[0]);
        zl_operand name = compile_member_name(compiler, node->child[1]);
        add_step(compiler, path, (zl_path_step){node->kind, 0, compiler->line, class, name});
    } else if (zl_is_call(node)) {
        path->base = zl_compile_call(compiler, node, writes(access) || path->may_write ? ZL_CALL_KEEPS_REFERENCE : 0);
        if (writes(access)) zl_refuse_intrinsic_target(compiler);
    } else {
        path->base = zl_compile_expression(compiler, node);
    }
}

zl_path zl_compile_argument_path(zl_compiler *compiler, zl_node *node) {
    zl_path path = {.may_write = true};
    extend_path(compiler, &path, node, ZL_ACCESS_READ);
    return path;
}

zl_path zl_compile_path(zl_compiler *compiler, zl_node *node, zl_access access) {
    zl_path path = {0};
    extend_path(compiler, &path, node, access);
    if (writes(access) && path.base.kind == ZL_CONSTANT) path.base = zl_to_temporary(compiler, path.base);
    return path;
}

void zl_each_path_operand(zl_compiler *compiler, zl_path *path, void (*visit)(zl_compiler *, zl_operand *)) {
    visit(compiler, &path->base);
    for (uint32_t i = 0; i < path->steps.count; i++) {
        visit(compiler, &path->steps.items[i].class);
        visit(compiler, &path->steps.items[i].key);
    }
}

static zl_operand take_step(zl_compiler *compiler, zl_operand base, const zl_path_step *step, uint32_t flags) {
    bool target = writes(flags & ZL_FETCH_ACCESS);
    compiler->line = step->line;
    flags |= step->flags;
    switch (step->kind) {
    case ZL_NODE_VARIABLE: return zl_emit_value(compiler, ZL_OP_FETCH_VARIABLE, ZL_NO_OPERAND, step->key, flags);
    case ZL_NODE_DIMENSION:
        return zl_emit_value(compiler, target ? ZL_OP_TARGET_DIMENSION : ZL_OP_FETCH_DIMENSION, base, step->key, flags);
    case ZL_NODE_PROPERTY:
        return zl_emit_value(compiler, target ? ZL_OP_TARGET_PROPERTY : ZL_OP_FETCH_PROPERTY, base, step->key, flags);
    default:
        return zl_emit_value(compiler, target ? ZL_OP_TARGET_STATIC : ZL_OP_FETCH_STATIC, step->class, step->key,
                             flags);
    }
}

zl_operand zl_walk_to_last(zl_compiler *compiler, const zl_path *path, zl_access access) {
    zl_operand base = path->base;
    const zl_path_step *steps = path->steps.items;
    for (uint32_t i = 0; i + 1 < path->steps.count; i++) {
        bool for_property = writes(access) && steps[i + 1].kind == ZL_NODE_PROPERTY;
        base = take_step(compiler, base, &steps[i], access | (for_property ? ZL_FOR_PROPERTY : ZL_FOR_DIMENSION));
    }
    const zl_path_step *last = &steps[path->steps.count - 1];
    compiler->line = last->line;
    return last->kind == ZL_NODE_STATIC_PROPERTY ? last->class : base;
}

zl_operand zl_walk_path(zl_compiler *compiler, const zl_path *path, uint32_t flags) {
    if (path->steps.count == 0) return path->base;
    zl_operand base = zl_walk_to_last(compiler, path, flags & ZL_FETCH_ACCESS);
    return take_step(compiler, base, &path->steps.items[path->steps.count - 1], flags);
}

zl_operand zl_compile_link(zl_compiler *compiler, zl_node *node, zl_access access) {
    zl_path path = zl_compile_path(compiler, node, access);
    return zl_walk_path(compiler, &path, access);
}

zl_operand zl_compile_class_link(zl_compiler *compiler, zl_node *class) {
    return continues_chain(class) ? zl_compile_link(compiler, class, ZL_ACCESS_READ)
                                  : zl_compile_class_operand(compiler, class);
}

zl_operand zl_compile_read(zl_compiler *compiler, zl_node *node, zl_access access) {
    if (!zl_is_variable(node) && !zl_is_call(node)) return zl_compile_expression(compiler, node);
    zl_chain chain;
    begin_chain(compiler, &chain);
    return end_chain(compiler, zl_compile_link(compiler, node, access));
}

zl_operand zl_compile_whole_call(zl_compiler *compiler, zl_node *node, uint32_t flags) {
    zl_chain chain;
    begin_chain(compiler, &chain);
    compiler->line = node->line;
    return end_chain(compiler, zl_compile_call(compiler, node, flags));
}

zl_operand zl_compile_receiver(zl_compiler *compiler, zl_node *call) {
    if (zl_is_variable_named(call->child[0], "this")) return compile_this_receiver(compiler);
    zl_operand object = zl_compile_link(compiler, call->child[0], ZL_ACCESS_READ);
    if (call->flags & ZL_NODE_NULLSAFE) emit_null_skip(compiler, object, ZL_ACCESS_READ);
    return object;
}

static zl_operand compile_presence(zl_compiler *compiler, zl_node *node, zl_presence presence) {
    zl_chain chain;
    begin_chain(compiler, &chain);
    zl_path path = zl_compile_path(compiler, node, ZL_ACCESS_QUIET);
    const zl_path_step *last = path.steps.count ? &path.steps.items[path.steps.count - 1] : NULL;
    zl_operand result;
    if (last && (last->kind == ZL_NODE_DIMENSION || last->kind == ZL_NODE_PROPERTY)) {
        zl_opcode opcode = last->kind == ZL_NODE_DIMENSION ? ZL_OP_HAS_DIMENSION : ZL_OP_HAS_PROPERTY;
        result =
            zl_emit_value(compiler, opcode, zl_walk_to_last(compiler, &path, ZL_ACCESS_QUIET), last->key, presence);
    } else {
        zl_opcode opcode = presence == ZL_PRESENCE_SET ? ZL_OP_IS_SET : ZL_OP_TRUTH;
        zl_operand value = zl_walk_path(compiler, &path, ZL_ACCESS_QUIET);
        result = zl_emit_value(compiler, opcode, value, ZL_NO_OPERAND, ZL_FETCH_QUIET);
    }
    result = end_chain(compiler, result);
    return chain.end ? zl_emit_value(compiler, ZL_OP_TRUTH, result, ZL_NO_OPERAND, 0) : result;
}

zl_operand zl_compile_isset(zl_compiler *compiler, zl_node *node) {
    if (zl_is_variable(node)) return compile_presence(compiler, node, ZL_PRESENCE_SET);
    zl_compile_error(compiler,
                     "Cannot use isset() on the result of an expression (you can use \"null !== expression\" instead)");
}

zl_operand zl_compile_empty(zl_compiler *compiler, zl_node *node) {
    if (!zl_is_variable(node)) return zl_emit_not(compiler, zl_compile_expression(compiler, node));
    return zl_emit_not(compiler, compile_presence(compiler, node, ZL_PRESENCE_NOT_EMPTY));
}

void zl_compile_unset(zl_compiler *compiler, zl_node *node) {
    zl_check_writable(compiler, node);
    if (zl_is_variable_named(node, "this")) zl_compile_error(compiler, "Cannot unset $this");
    if (node->kind == ZL_NODE_DIMENSION && !node->child[1]) zl_compile_error(compiler, "Cannot use [] for unsetting");
    zl_path path = zl_compile_path(compiler, node, ZL_ACCESS_UNSET);
    if (path.steps.count == 0) {
        zl_emit(compiler, ZL_OP_UNSET_VARIABLE, path.base, ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
        return;
    }
    const zl_path_step *last = &path.steps.items[path.steps.count - 1];
    zl_opcode opcode = last->kind == ZL_NODE_VARIABLE ? ZL_OP_UNSET_VARIABLE : ZL_OP_UNSET_STATIC;
    if (last->kind == ZL_NODE_DIMENSION) opcode = ZL_OP_UNSET_DIMENSION;
    if (last->kind == ZL_NODE_PROPERTY) opcode = ZL_OP_UNSET_PROPERTY;
    zl_emit(compiler, opcode, zl_walk_to_last(compiler, &path, ZL_ACCESS_UNSET), last->key, ZL_NO_OPERAND, last->flags);
}

zl_operand zl_compile_reference(zl_compiler *compiler, zl_node *node, zl_reference_use use) {
    if (zl_is_short_circuited(node)) zl_compile_error(compiler, "Cannot take reference of a nullsafe chain");
    zl_operand source;
    if (zl_is_variable(node)) {
        zl_path path = zl_compile_path(compiler, node, ZL_ACCESS_WRITE);
        source = zl_walk_path(compiler, &path, ZL_ACCESS_WRITE | ZL_FOR_REFERENCE);
        use = ZL_USE_VARIABLE;
    } else if (zl_is_call(node)) {
        source = zl_compile_whole_call(compiler, node, ZL_CALL_KEEPS_REFERENCE);
        if (use == ZL_USE_ASSIGNED) zl_refuse_intrinsic_target(compiler);
    } else {
        source = zl_to_temporary(compiler, zl_compile_expression(compiler, node));
    }
    return zl_emit_value(compiler, ZL_OP_MAKE_REFERENCE, source, ZL_NO_OPERAND, use);
}
