// Passing arguments, by value or by reference, and emitting the call.
#include "compile/emitter.h"

typedef struct call_site {
    zl_operand frame;
    const zl_function *builtin;
    uint32_t position;
    zl_operand name; // Of a named argument.
} call_site;

bool zl_arguments_are_direct(const zl_node *arguments) {
    if (arguments->kind != ZL_NODE_LIST || arguments->count > ZL_CALL_ARGUMENT_COUNT) return false;
    for (uint32_t i = 0; i < arguments->count; i++) {
        const zl_node *argument = arguments->child[i];
        if (argument->kind == ZL_NODE_SPREAD || argument->kind == ZL_NODE_NAMED_ARGUMENT) return false;
        if (i >= ZL_RESULT_MASK_BITS && zl_is_call(argument)) return false;
    }
    return true;
}

static bool is_referenceable(const zl_node *node) {
    return zl_is_variable(node) && !zl_is_short_circuited(node) && !zl_is_variable_named(node, "GLOBALS");
}

static zl_draft *emit_for_site(zl_compiler *compiler, zl_opcode opcode, zl_operand a, zl_operand c,
                               const call_site *site) {
    zl_draft *draft = zl_emit(compiler, opcode, a, site->name, c, 0);
    draft->d = site->frame.index;
    draft->e = site->position;
    return draft;
}

static void emit_error(zl_compiler *compiler, const char *message, uint32_t result) {
    zl_operand text = zl_constant_operand(compiler, zl_string_value(zl_compile_format(compiler, "%s", message)));
    zl_emit(compiler, ZL_OP_THROW, text, ZL_NO_OPERAND, ZL_NO_OPERAND, true);
    zl_define_temporary(compiler, result, ZL_LIVE_VALUE);
}

static bool has_append(const zl_node *node) {
    for (; node->kind == ZL_NODE_DIMENSION || node->kind == ZL_NODE_PROPERTY; node = node->child[0]) {
        if (!node->child[1]) return true;
    }
    return false;
}

static bool indexes_temporary(const zl_node *node) {
    const zl_node *outer = node;
    for (; node->kind == ZL_NODE_DIMENSION || node->kind == ZL_NODE_PROPERTY; node = node->child[0])
        outer = node;
    return outer->kind == ZL_NODE_DIMENSION && !zl_is_variable(node) && !zl_is_call(node) && node->kind != ZL_NODE_NEW;
}

static void kill_operand(zl_compiler *compiler, zl_operand *operand) {
    zl_kill_temporary(compiler, *operand);
}

// The keys are evaluated once; then the callee decides which way the path is walked.
static zl_operand pass_either_way(zl_compiler *compiler, zl_node *node, const call_site *site) {
    uint32_t result = zl_next_temporary(compiler);
    bool appends = has_append(node);
    zl_path path =
        appends ? zl_compile_path(compiler, node, ZL_ACCESS_WRITE) : zl_compile_argument_path(compiler, node);
    zl_label by_value = zl_new_label(compiler);
    zl_label end = zl_new_label(compiler);
    emit_for_site(compiler, ZL_OP_TAKES_REFERENCE, ZL_NO_OPERAND, ZL_NO_OPERAND, site);
    zl_emit_branch(compiler, zl_give_result(compiler), false, by_value);
    if (indexes_temporary(node) || path.base.kind == ZL_CONSTANT) {
        emit_error(compiler, "Cannot use temporary expression in write context", zl_next_temporary(compiler));
        zl_kill_temporaries_from(compiler, result);
    } else {
        zl_operand target = zl_walk_path(compiler, &path, ZL_ACCESS_WRITE | ZL_FOR_REFERENCE);
        zl_operand reference = zl_emit_value(compiler, ZL_OP_MAKE_REFERENCE, target, ZL_NO_OPERAND, ZL_USE_VARIABLE);
        zl_kill_temporary(compiler, zl_move_to(compiler, reference, result));
    }
    zl_emit_jump(compiler, end);

    zl_bind_label(compiler, by_value);
    zl_revive_path(compiler, &path);
    if (appends) {
        uint32_t unused = zl_next_temporary(compiler);
        emit_error(compiler, "Cannot use [] for reading", unused);
        zl_kill_temporary(compiler, zl_temporary_at(unused));
        zl_each_path_operand(compiler, &path, kill_operand);
        zl_define_temporary(compiler, result, ZL_LIVE_VALUE);
    } else {
        zl_move_to(compiler, zl_walk_path(compiler, &path, ZL_ACCESS_READ), result);
    }
    zl_bind_label(compiler, end);
    return zl_temporary_at(result);
}

static bool is_call_result(const zl_node *node) {
    // These give what PHP counts as a call's result: passing it by reference is a notice, not an error.
    return zl_is_call(node) || node->kind == ZL_NODE_NEW || node->kind == ZL_NODE_ASSIGN_REFERENCE ||
           node->kind == ZL_NODE_INCLUDE || node->kind == ZL_NODE_YIELD || zl_is_variable_named(node, "this");
}

static zl_operand pass_to_unknown(zl_compiler *compiler, zl_node *node, const call_site *site) {
    if (node->kind == ZL_NODE_ASSIGN_REFERENCE && zl_is_local(node->child[0])) {
        zl_compile_effect(compiler, node);
        node = node->child[0];
    }
    if (zl_is_local(node)) {
        zl_operand local = zl_compile_expression(compiler, node);
        emit_for_site(compiler, ZL_OP_PASS_LOCAL, local, ZL_NO_OPERAND, site);
        return zl_give_result(compiler);
    }
    if (zl_is_variable_named(node, "this")) return zl_compile_expression(compiler, node);
    if (is_referenceable(node)) return pass_either_way(compiler, node, site);
    return zl_is_call(node) ? zl_compile_whole_call(compiler, node, ZL_CALL_IS_ARGUMENT)
                            : zl_compile_expression(compiler, node);
}

static uint32_t builtin_parameter_flags(const call_site *site) {
    const zl_parameter *parameter = zl_parameter_for(site->builtin, site->position);
    return parameter ? parameter->flags : 0;
}

static zl_operand pass_to_builtin(zl_compiler *compiler, zl_node *node, const call_site *site) {
    uint32_t flags = builtin_parameter_flags(site);
    if (!(flags & ZL_PARAMETER_BY_REFERENCE)) return zl_compile_expression(compiler, node);
    if (is_referenceable(node)) return zl_compile_reference(compiler, node, ZL_USE_VARIABLE);
    if (flags & ZL_PARAMETER_PREFER_REFERENCE) return zl_compile_expression(compiler, node);
    return zl_compile_reference(compiler, node, ZL_USE_PASSED);
}

// The call instruction itself can move a constant or a local into place.
static bool can_ride_on_call(zl_compiler *compiler, zl_node *node, const call_site *site) {
    if (site->builtin && builtin_parameter_flags(site) & ZL_PARAMETER_BY_REFERENCE) return false;
    // A warning about the variable must show the variable's own line.
    return (zl_is_local(node) && node->line == compiler->line) || (!zl_is_variable(node) && zl_fold(compiler, node));
}

static zl_operand emit_call(zl_compiler *compiler, zl_opcode opcode, zl_operand frame, const zl_operand *riders,
                            uint32_t flags, uint32_t word) {
    zl_kill_temporaries_from(compiler, frame.index);
    zl_draft *call = zl_emit(compiler, opcode, riders[0], riders[1], ZL_NO_OPERAND, flags);
    call->d = frame.index;
    call->e = word;
    return zl_give_result(compiler);
}

static zl_operand compile_direct(zl_compiler *compiler, call_site *site, zl_node *arguments, uint32_t flags) {
    uint32_t line = compiler->line;
    uint32_t count = arguments->count;
    uint32_t placed = count;
    while (placed > 0 && count - placed < 2) {
        site->position = placed - 1;
        if (!can_ride_on_call(compiler, arguments->child[placed - 1], site)) break;
        placed--;
    }
    uint32_t first = site->frame.index + ZL_FRAME_HEADER_REGISTERS;
    uint32_t results = 0;
    zl_operand riders[2] = {ZL_NO_OPERAND, ZL_NO_OPERAND};
    for (uint32_t i = 0; i < count; i++) {
        zl_node *node = arguments->child[i];
        site->position = i;
        compiler->line = node->line;
        if (i >= placed) {
            riders[2 - (count - i)] = zl_compile_expression(compiler, node);
            zl_define_temporary(compiler, first + i, ZL_LIVE_RESERVED);
            continue;
        }
        if (i < ZL_RESULT_MASK_BITS && is_call_result(node)) results |= 1U << i;
        zl_move_to(compiler, (site->builtin ? pass_to_builtin : pass_to_unknown)(compiler, node, site), first + i);
    }
    compiler->line = line;
    if (!site->builtin) return emit_call(compiler, ZL_OP_CALL, site->frame, riders, flags | count, results);
    uint32_t offset = (uint32_t)((const char *)site->builtin - compiler->cx->code_base);
    return emit_call(compiler, ZL_OP_CALL_BUILTIN, site->frame, riders, flags | count, offset);
}

static void check_order(zl_compiler *compiler, const zl_node *arguments) {
    bool spread = false;
    bool named = false;
    for (uint32_t i = 0; i < arguments->count; i++) {
        zl_node_kind kind = arguments->child[i]->kind;
        if (kind == ZL_NODE_SPREAD && named) {
            zl_compile_error(compiler, "Cannot use argument unpacking after named arguments");
        }
        bool positional = kind != ZL_NODE_SPREAD && kind != ZL_NODE_NAMED_ARGUMENT;
        if (positional && spread) zl_compile_error(compiler, "Cannot use positional argument after argument unpacking");
        if (positional && named) zl_compile_error(compiler, "Cannot use positional argument after named argument");
        spread |= kind == ZL_NODE_SPREAD;
        named |= kind == ZL_NODE_NAMED_ARGUMENT;
    }
}

static zl_node *value_of(zl_node *argument) {
    return argument->kind == ZL_NODE_NAMED_ARGUMENT ? argument->child[1] : argument;
}

// A call's result stays a reference, until binding shows whether the parameter wants one.
static zl_operand pass_for_binding(zl_compiler *compiler, zl_node *argument, call_site *site) {
    zl_node *value = value_of(argument);
    site->name = value == argument ? ZL_NO_OPERAND : zl_constant_operand(compiler, argument->child[0]->value);
    return zl_is_call(value) ? zl_compile_whole_call(compiler, value, ZL_CALL_KEEPS_REFERENCE)
                             : pass_to_unknown(compiler, value, site);
}

// Any mixture: the arguments are collected in an array.
static zl_operand compile_collected(zl_compiler *compiler, call_site *site, zl_node *arguments, uint32_t flags) {
    uint32_t line = compiler->line;
    zl_operand array = zl_emit_value(compiler, ZL_OP_NEW_ARRAY, ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
    zl_last_draft(compiler)->e = arguments->count + 3;
    for (uint32_t i = 0; i < arguments->count; i++) {
        zl_node *node = arguments->child[i];
        site->position = i;
        site->name = ZL_NO_OPERAND;
        if (node->kind == ZL_NODE_SPREAD) {
            emit_for_site(compiler, ZL_OP_SPREAD_ARGUMENTS, zl_compile_expression(compiler, node->child[0]),
                          ZL_NO_OPERAND, site);
            continue;
        }
        zl_operand value = pass_for_binding(compiler, node, site);
        emit_for_site(compiler, ZL_OP_ADD_ARGUMENT, ZL_NO_OPERAND, value, site)->flags = is_call_result(value_of(node));
    }
    compiler->line = line;
    return emit_call(compiler, ZL_OP_CALL_BOUND, site->frame, (zl_operand[]){ZL_NO_OPERAND, array}, flags, 0);
}

// An array with the names as keys, if any. False for too many arguments, a repeated name or a spread before the end.
static bool fits_in_place(zl_compiler *compiler, const zl_node *arguments, zl_operand *names) {
    if (arguments->count > ZL_RESULT_MASK_BITS) return false;
    zl_array *seen = zl_array_new_map(compiler->cx, arguments->count);
    bool fits = true;
    for (uint32_t i = 0; fits && i < arguments->count; i++) {
        const zl_node *node = arguments->child[i];
        if (node->kind == ZL_NODE_SPREAD) fits = i + 1 == arguments->count;
        if (node->kind != ZL_NODE_NAMED_ARGUMENT) continue;
        zl_string *name = zl_compile_intern(compiler, node->child[0]->value.string);
        fits = !zl_array_find(seen, name);
        zl_array_set(compiler->cx, seen, name, zl_null());
    }
    *names = fits && seen->count ? zl_constant_operand(compiler, zl_array_value(seen)) : ZL_NO_OPERAND;
    zl_array_release(compiler->cx, seen);
    return fits;
}

static zl_operand compile_bound(zl_compiler *compiler, call_site *site, zl_node *arguments, uint32_t flags) {
    check_order(compiler, arguments);
    zl_operand operands[] = {ZL_NO_OPERAND, ZL_NO_OPERAND};
    if (!fits_in_place(compiler, arguments, &operands[0])) return compile_collected(compiler, site, arguments, flags);
    uint32_t line = compiler->line;
    bool spreads = operands[0].kind == ZL_NONE;
    uint32_t count = arguments->count - spreads;
    uint32_t results = 0;
    for (uint32_t i = 0; i < count; i++) {
        site->position = i;
        results |= (uint32_t)is_call_result(value_of(arguments->child[i])) << i;
        zl_move_to(compiler, pass_for_binding(compiler, arguments->child[i], site),
                   site->frame.index + ZL_FRAME_HEADER_REGISTERS + i);
    }
    if (spreads) operands[1] = zl_compile_expression(compiler, arguments->child[count]->child[0]);
    compiler->line = line;
    return emit_call(compiler, ZL_OP_CALL_BOUND, site->frame, operands, flags | count | (spreads ? ZL_CALL_SPREADS : 0),
                     results);
}

zl_operand zl_compile_arguments(zl_compiler *compiler, zl_operand frame, zl_node *arguments, const zl_function *builtin,
                                uint32_t flags) {
    call_site site = {frame, builtin};
    if (arguments->kind == ZL_NODE_CALLABLE_MARKER) {
        zl_operand none[] = {ZL_NO_OPERAND, ZL_NO_OPERAND};
        return emit_call(compiler, ZL_OP_MAKE_CALLABLE, frame, none, compiler->emitter->in_constant, 0);
    }
    return (zl_arguments_are_direct(arguments) ? compile_direct : compile_bound)(compiler, &site, arguments, flags);
}

zl_operand zl_compile_forwarded_arguments(zl_compiler *compiler, zl_operand frame, zl_node *arguments,
                                          bool with_array) {
    uint32_t line = compiler->line;
    uint32_t count = with_array ? 0 : arguments->count - 1;
    for (uint32_t i = 0; i < count; i++) {
        zl_move_to(compiler, zl_compile_expression(compiler, arguments->child[i + 1]),
                   frame.index + ZL_FRAME_HEADER_REGISTERS + i);
    }
    zl_operand operands[] = {ZL_NO_OPERAND,
                             with_array ? zl_compile_expression(compiler, arguments->child[1]) : ZL_NO_OPERAND};
    compiler->line = line;
    return emit_call(compiler, with_array ? ZL_OP_CALL_BOUND : ZL_OP_CALL, frame, operands,
                     ZL_CALL_IS_FORWARDED | count, 0);
}
