// Assignments of every kind, and destructuring.
#include "compile/emitter.h"

static bool is_step(uint32_t flags) {
    return (flags & ZL_UPDATE_KIND) >= ZL_UPDATE_INCREMENT;
}

static void check_target(zl_compiler *compiler, const zl_node *target) {
    if (zl_is_variable_named(target, "this")) zl_compile_error(compiler, "Cannot re-assign $this");
    zl_check_writable(compiler, target);
}

static zl_opcode update_opcode(const zl_path_step *last, uint32_t flags) {
    if (last && last->kind == ZL_NODE_PROPERTY) return ZL_OP_UPDATE_PROPERTY;
    if (last && last->kind == ZL_NODE_STATIC_PROPERTY) return ZL_OP_UPDATE_STATIC;
    bool needs_target = is_step(flags) || (flags & ZL_UPDATE_KIND) == ZL_UPDATE_BIND;
    return last && last->kind == ZL_NODE_DIMENSION && !needs_target ? ZL_OP_UPDATE_DIMENSION : ZL_OP_UPDATE;
}

static zl_access access_for(uint32_t flags) {
    uint32_t kind = flags & ZL_UPDATE_KIND;
    return kind == ZL_UPDATE_ASSIGN || kind == ZL_UPDATE_BIND ? ZL_ACCESS_WRITE : ZL_ACCESS_READ_WRITE;
}

static zl_operand emit_update(zl_compiler *compiler, const zl_path *path, zl_operand value, uint32_t flags) {
    if (path->steps.count == 0 && flags == ZL_UPDATE_ASSIGN) {
        zl_assign_local(compiler, path->base, value);
        return ZL_NO_OPERAND;
    }
    if (path->steps.count == 0 && flags <= ZL_CONCAT && path->base.kind == ZL_LOCAL) {
        zl_emit(compiler, ZL_OP_ADD + flags, path->base, value, path->base, 0);
        return ZL_NO_OPERAND;
    }
    if (flags & ZL_UPDATE_RESULT && !is_step(flags)) value = zl_to_temporary(compiler, value);
    const zl_path_step *last = path->steps.count ? &path->steps.items[path->steps.count - 1] : NULL;
    zl_opcode opcode = update_opcode(last, flags);
    if (opcode == ZL_OP_UPDATE) {
        uint32_t purpose = is_step(flags) ? ZL_FOR_STEP : ZL_FOR_REFERENCE;
        zl_emit(compiler, opcode, zl_walk_path(compiler, path, access_for(flags) | purpose), ZL_NO_OPERAND, value,
                flags);
    } else {
        zl_emit(compiler, opcode, zl_walk_to_last(compiler, path, access_for(flags)), last->key, value, flags);
    }
    if (!(flags & ZL_UPDATE_RESULT)) return ZL_NO_OPERAND;
    return is_step(flags) ? zl_give_result(compiler) : zl_define_temporary(compiler, value.index, ZL_LIVE_VALUE);
}

bool zl_pattern_has_references(const zl_node *pattern) {
    for (uint32_t i = 0; pattern->kind == ZL_NODE_ARRAY && i < pattern->count; i++) {
        const zl_node *element = pattern->child[i];
        if (element && (element->flags & ZL_NODE_BY_REFERENCE || zl_pattern_has_references(element->child[0]))) {
            return true;
        }
    }
    return false;
}

static bool is_keyed(const zl_node *pattern) {
    for (uint32_t i = 0; i < pattern->count; i++) {
        if (pattern->child[i]) return pattern->child[i]->kind == ZL_NODE_ELEMENT && pattern->child[i]->child[1];
    }
    return false;
}

static void check_pattern_element(zl_compiler *compiler, const zl_node *pattern, const zl_node *element) {
    if (element->kind == ZL_NODE_SPREAD) zl_compile_error(compiler, "Spread operator is not supported in assignments");
    if (is_keyed(pattern) != (element->child[1] != NULL)) {
        zl_compile_error(compiler, "Cannot mix keyed and unkeyed array entries in assignments");
    }
    const zl_node *target = element->child[0];
    if (target->kind == ZL_NODE_ARRAY) {
        if (target->flags == ZL_ARRAY_LONG) zl_compile_error(compiler, "Cannot assign to array(), use [] instead");
        if (target->flags != pattern->flags) zl_compile_error(compiler, "Cannot mix [] and list()");
        return;
    }
    const zl_node *root = target;
    while (root->kind == ZL_NODE_DIMENSION || root->kind == ZL_NODE_PROPERTY)
        root = root->child[0];
    if ((!zl_is_variable(root) && !zl_is_call(root)) || zl_is_short_circuited(target)) {
        zl_compile_error(compiler, "Assignments can only happen to writable values");
    }
}

// `source` is only looked at. It is a reference if the pattern takes any.
static void destructure(zl_compiler *compiler, zl_node *pattern, zl_operand source) {
    zl_check_nesting(compiler);
    bool any = false;
    for (uint32_t i = 0; i < pattern->count; i++) {
        zl_node *element = pattern->child[i];
        if (!element && is_keyed(pattern)) {
            zl_compile_error(compiler, "Cannot use empty array entries in keyed array assignment");
        }
        if (!element) continue;
        any = true;
        check_pattern_element(compiler, pattern, element);
        zl_operand key = element->child[1] ? zl_compile_expression(compiler, element->child[1])
                                           : zl_constant_operand(compiler, zl_int(i));
        if (!(element->flags & ZL_NODE_BY_REFERENCE) && !zl_pattern_has_references(element->child[0])) {
            zl_operand value = zl_emit_value(compiler, ZL_OP_FETCH_DIMENSION, zl_borrow(source), key, ZL_FETCH_LIST);
            zl_assign_to(compiler, element->child[0], value, ZL_UPDATE_ASSIGN);
            continue;
        }
        uint32_t flags = ZL_ACCESS_WRITE | ZL_FOR_REFERENCE | ZL_FETCH_LIST;
        zl_operand target = zl_emit_value(compiler, ZL_OP_TARGET_DIMENSION, zl_borrow(source), key, flags);
        zl_operand reference = zl_emit_value(compiler, ZL_OP_MAKE_REFERENCE, target, ZL_NO_OPERAND, ZL_USE_VARIABLE);
        zl_assign_to(compiler, element->child[0], reference, ZL_UPDATE_BIND);
    }
    if (!any) zl_compile_error(compiler, "Cannot use empty list");
}

void zl_assign_to(zl_compiler *compiler, zl_node *target, zl_operand value, zl_update_flags kind) {
    if (target->kind == ZL_NODE_ARRAY) {
        destructure(compiler, target, value);
        zl_discard(compiler, value);
        return;
    }
    check_target(compiler, target);
    zl_path path = zl_compile_path(compiler, target, ZL_ACCESS_WRITE);
    emit_update(compiler, &path, value, kind);
}

static bool is_plain_list(const zl_node *array) {
    for (uint32_t i = 0; i < array->count; i++) {
        const zl_node *element = array->child[i];
        if (!element || element->kind != ZL_NODE_ELEMENT || element->child[1] || element->flags) return false;
    }
    return array->count > 0;
}

// `[$a, $b] = [$b, $a]` needs no array. The values stay held to the end, as the array would hold them.
static bool compile_parallel_assignment(zl_compiler *compiler, zl_node *pattern, zl_node *values) {
    if (values->kind != ZL_NODE_ARRAY || values->flags == ZL_ARRAY_LIST || values->count != pattern->count)
        return false;
    if (!is_plain_list(pattern) || !is_plain_list(values)) return false;
    uint32_t first = zl_next_temporary(compiler);
    for (uint32_t i = 0; i < values->count; i++) {
        zl_move_to(compiler, zl_compile_expression(compiler, values->child[i]->child[0]), first + i);
    }
    for (uint32_t i = 0; i < pattern->count; i++) {
        check_pattern_element(compiler, pattern, pattern->child[i]);
        zl_assign_to(compiler, pattern->child[i]->child[0], zl_temporary_at(first + i), ZL_UPDATE_ASSIGN);
    }
    return true;
}

static zl_operand compile_destructuring(zl_compiler *compiler, zl_node *node, bool wants_result) {
    zl_node *pattern = node->child[0];
    zl_node *source = node->child[1];
    bool by_reference = zl_pattern_has_references(pattern);
    if (by_reference && !zl_is_variable(source) && !zl_is_call(source)) {
        zl_compile_error(compiler, "Cannot assign reference to non referenceable value");
    }
    if (!by_reference && !wants_result && compile_parallel_assignment(compiler, pattern, source)) return ZL_NO_OPERAND;
    zl_operand value = by_reference ? zl_compile_reference(compiler, source, ZL_USE_DESTRUCTURED)
                                    : zl_to_temporary(compiler, zl_compile_expression(compiler, source));
    destructure(compiler, pattern, value);
    zl_operand result = wants_result && by_reference ? zl_to_temporary(compiler, zl_borrow(value)) : value;
    if (!wants_result || by_reference) zl_discard(compiler, value);
    return result;
}

// In `$a[0] = $a` the right side is the array as it was before the write.
static zl_operand compile_value_for(zl_compiler *compiler, const zl_path *path, zl_node *node) {
    zl_operand value = zl_compile_expression(compiler, node);
    bool same = value.kind == ZL_LOCAL && path->base.kind == ZL_LOCAL && value.index == path->base.index;
    return same && path->steps.count > 0 ? zl_to_temporary(compiler, value) : value;
}

static zl_operand compile_binding(zl_compiler *compiler, zl_node *node, uint32_t flags) {
    zl_node *source = node->child[1];
    if (zl_is_variable_named(source, "GLOBALS")) zl_compile_error(compiler, "Cannot acquire reference to $GLOBALS");
    zl_path path = zl_compile_path(compiler, node->child[0], ZL_ACCESS_WRITE);
    zl_operand reference = zl_compile_reference(compiler, source, ZL_USE_ASSIGNED);
    return emit_update(compiler, &path, reference, ZL_UPDATE_BIND | flags);
}

static void borrow_operand(zl_compiler *compiler, zl_operand *operand) {
    *operand = zl_borrow(*operand);
}

static void revive_operand(zl_compiler *compiler, zl_operand *operand) {
    if (operand->kind == ZL_TEMPORARY) zl_define_temporary(compiler, operand->index, ZL_LIVE_VALUE);
}

static void discard_operand(zl_compiler *compiler, zl_operand *operand) {
    if (operand->kind != ZL_TEMPORARY) return;
    zl_kill_temporary(compiler, *operand);
    zl_emit_free(compiler, *operand, ZL_LIVE_VALUE);
}

void zl_revive_path(zl_compiler *compiler, zl_path *path) {
    zl_each_path_operand(compiler, path, revive_operand);
}

static void check_no_append(zl_compiler *compiler, const zl_path *path) {
    for (uint32_t i = 0; i < path->steps.count; i++) {
        if (path->steps.items[i].key.kind == ZL_NONE) zl_compile_error(compiler, "Cannot use [] for reading");
    }
}

// The keys are evaluated once, and serve both the test and the assignment.
static zl_operand compile_coalescing(zl_compiler *compiler, zl_node *node) {
    zl_operand result = zl_reserve_temporaries(compiler, 1, ZL_LIVE_RESERVED);
    zl_path path = zl_compile_path(compiler, node->child[0], ZL_ACCESS_WRITE);
    check_no_append(compiler, &path);
    zl_path borrowed = {.base = path.base};
    for (uint32_t i = 0; i < path.steps.count; i++)
        *ZL_PUSH(compiler->arena, borrowed.steps) = path.steps.items[i];
    zl_each_path_operand(compiler, &borrowed, borrow_operand);

    zl_label present = zl_new_label(compiler);
    zl_label end = zl_new_label(compiler);
    zl_operand current = zl_walk_path(compiler, &borrowed, ZL_ACCESS_QUIET);
    zl_draft *keep = zl_emit(compiler, ZL_OP_KEEP_IF_SET, current, ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
    keep->c = result;
    keep->d = present;
    zl_operand value = compile_value_for(compiler, &path, node->child[1]);
    value = emit_update(compiler, &path, value, ZL_UPDATE_ASSIGN | ZL_UPDATE_RESULT);
    zl_kill_temporary(compiler, zl_move_to(compiler, value, result.index));
    zl_emit_jump(compiler, end);

    zl_bind_label(compiler, present);
    zl_define_temporary(compiler, result.index, ZL_LIVE_VALUE);
    zl_revive_path(compiler, &path);
    zl_each_path_operand(compiler, &path, discard_operand);
    zl_bind_label(compiler, end);
    return result;
}

static zl_operand compile_step(zl_compiler *compiler, zl_node *node, uint32_t flags) {
    zl_check_writable(compiler, node->child[0]);
    if (flags && node->flags & ZL_NODE_POSTFIX) flags |= ZL_UPDATE_POSTFIX;
    flags |= node->flags & ZL_NODE_DECREMENT ? ZL_UPDATE_DECREMENT : ZL_UPDATE_INCREMENT;
    zl_path path = zl_compile_path(compiler, node->child[0], ZL_ACCESS_READ_WRITE);
    return emit_update(compiler, &path, ZL_NO_OPERAND, flags);
}

zl_operand zl_compile_assignment(zl_compiler *compiler, zl_node *node, bool wants_result) {
    zl_node *target = node->child[0];
    uint32_t flags = wants_result ? ZL_UPDATE_RESULT : 0;
    if (node->kind == ZL_NODE_STEP) return compile_step(compiler, node, flags);
    if (target->kind == ZL_NODE_ARRAY) return compile_destructuring(compiler, node, wants_result);
    if (node->kind == ZL_NODE_ASSIGN_OPERATION) {
        zl_check_writable(compiler, target);
    } else {
        check_target(compiler, target);
    }
    if (node->kind == ZL_NODE_ASSIGN_REFERENCE) return compile_binding(compiler, node, flags);
    if (node->kind == ZL_NODE_ASSIGN_COALESCE) {
        zl_operand result = compile_coalescing(compiler, node);
        if (!wants_result) zl_discard(compiler, result);
        return result;
    }
    flags |= node->kind == ZL_NODE_ASSIGN ? ZL_UPDATE_ASSIGN : node->flags;
    // PHP numbers a variable after those of its value, which shows in the order of $GLOBALS and of destructors.
    bool value_first = zl_is_local(target) && node->kind == ZL_NODE_ASSIGN && !zl_is_local(node->child[1]);
    zl_operand value = value_first ? zl_compile_expression(compiler, node->child[1]) : ZL_NO_OPERAND;
    zl_path path = zl_compile_path(compiler, target, access_for(flags));
    if (!value_first) value = compile_value_for(compiler, &path, node->child[1]);
    if (path.steps.count == 0) compiler->line = target->line;
    return emit_update(compiler, &path, value, flags);
}
