// Loops, try, and the ways of leaving them: break, continue, goto and return.
#include "compile/emitter.h"

void zl_push_control(zl_compiler *compiler, zl_control control) {
    zl_control *copy = zl_arena_alloc(compiler->arena, sizeof *copy);
    *copy = control;
    compiler->emitter->control = copy;
}

static zl_control new_loop(zl_compiler *compiler) {
    zl_control loop = {ZL_CONTROL_LOOP, compiler->emitter->control};
    loop.break_label = zl_new_label(compiler);
    loop.continue_label = zl_new_label(compiler);
    return loop;
}

static void compile_loop_body(zl_compiler *compiler, zl_control loop, zl_node *body) {
    zl_push_control(compiler, loop);
    zl_compile_statement(compiler, body);
    compiler->emitter->control = loop.outer;
    zl_bind_label(compiler, loop.continue_label);
}

static void compile_effects(zl_compiler *compiler, const zl_node *list, uint32_t left_out) {
    for (uint32_t i = 0; list && i + left_out < list->count; i++)
        zl_compile_effect(compiler, list->child[i]);
}

// The test comes last, so that each turn takes one jump.
void zl_compile_loop(zl_compiler *compiler, zl_node *node) {
    bool is_for = node->kind == ZL_NODE_FOR;
    bool tests_first = node->kind != ZL_NODE_DO_WHILE;
    zl_control loop = new_loop(compiler);
    zl_label start = zl_new_label(compiler);
    zl_label test = zl_new_label(compiler);
    if (is_for) compile_effects(compiler, node->child[0], 0);
    if (tests_first) zl_emit_jump(compiler, test);
    zl_bind_label(compiler, start);
    compile_loop_body(compiler, loop, node->child[is_for ? 3 : tests_first]);
    if (is_for) compile_effects(compiler, node->child[2], 0);
    zl_bind_label(compiler, test);
    zl_node *condition = node->child[is_for || !tests_first];
    if (is_for && condition) {
        compile_effects(compiler, condition, 1);
        condition = condition->count ? condition->child[condition->count - 1] : NULL;
    }
    if (condition) {
        zl_compile_branch(compiler, condition, true, start);
    } else {
        zl_emit_jump(compiler, start);
    }
    zl_bind_label(compiler, loop.break_label);
}

// Where ITERATE_NEXT can store an element or a key: straight in a local, or else in a temporary.
static zl_operand iteration_destination(zl_compiler *compiler, const zl_node *target, bool direct) {
    if (!target) return ZL_NO_OPERAND;
    if (direct && zl_is_local(target)) return zl_local_operand(compiler, target->child[0]->value.string);
    return zl_reserve_temporaries(compiler, 1, ZL_LIVE_VALUE);
}

static zl_operand compile_iterated(zl_compiler *compiler, zl_node *subject, bool by_reference) {
    bool referenceable = (zl_is_variable(subject) || zl_is_call(subject)) && !zl_is_short_circuited(subject);
    return by_reference && referenceable ? zl_compile_reference(compiler, subject, ZL_USE_VARIABLE)
                                         : zl_compile_expression(compiler, subject);
}

void zl_compile_foreach(zl_compiler *compiler, zl_node *node) {
    zl_node *value = node->child[1];
    zl_node *key = node->child[2];
    if (node->flags & ZL_NODE_KEY_BY_REFERENCE) zl_compile_error(compiler, "Key element cannot be a reference");
    if (key && key->kind == ZL_NODE_ARRAY) zl_compile_error(compiler, "Cannot use list as key element");
    bool by_reference = node->flags & ZL_NODE_BY_REFERENCE || zl_pattern_has_references(value);

    zl_control loop = new_loop(compiler);
    zl_operand subject = compile_iterated(compiler, node->child[0], by_reference);
    zl_emit(compiler, ZL_OP_ITERATE, subject, ZL_NO_OPERAND, ZL_NO_OPERAND, by_reference)->d = loop.continue_label;
    loop.held = zl_last_draft(compiler)->c = zl_reserve_temporaries(compiler, 2, ZL_LIVE_ITERATION);
    loop.held_kind = ZL_LIVE_ITERATION;

    zl_label start = zl_new_label(compiler);
    zl_bind_label(compiler, start);
    zl_operand value_place = iteration_destination(compiler, value, true);
    zl_operand key_place = iteration_destination(compiler, key, value_place.kind == ZL_LOCAL);
    if (value_place.kind == ZL_TEMPORARY) {
        zl_assign_to(compiler, value, value_place, by_reference ? ZL_UPDATE_BIND : ZL_UPDATE_ASSIGN);
    }
    if (key_place.kind == ZL_TEMPORARY) zl_assign_to(compiler, key, key_place, ZL_UPDATE_ASSIGN);
    compile_loop_body(compiler, loop, node->child[3]);

    compiler->line = node->line;
    zl_emit(compiler, ZL_OP_ITERATE_NEXT, zl_borrow(loop.held), key_place, value_place, by_reference)->d = start;
    zl_bind_label(compiler, loop.break_label);
    zl_kill_temporaries_from(compiler, loop.held.index);
    zl_emit_free(compiler, loop.held, ZL_LIVE_ITERATION);
}

// Emits at most one instruction. A pending result passes through each finally's second register.
static zl_operand leave_control(zl_compiler *compiler, const zl_control *control, zl_operand result) {
    if (control->kind != ZL_CONTROL_TRY) {
        if (control->held.kind != ZL_NONE) zl_emit_free(compiler, control->held, control->held_kind);
        return result;
    }
    zl_draft *enter = zl_emit(compiler, ZL_OP_ENTER_FINALLY, result, zl_borrow(control->held), ZL_NO_OPERAND, 0);
    enter->d = control->finally_label;
    return result.kind == ZL_NONE ? result : zl_define_temporary(compiler, control->held.index + 1, ZL_LIVE_VALUE);
}

static bool is_breakable(const zl_control *control) {
    return control->kind == ZL_CONTROL_LOOP || control->kind == ZL_CONTROL_SWITCH;
}

static const zl_control *enclosing_breakable(const zl_control *control) {
    while (control && !is_breakable(control))
        control = control->outer;
    return control;
}

static void warn_of_continue_on_switch(zl_compiler *compiler, const zl_control *target, int64_t depth) {
    const char *number = depth == 1 ? "" : zl_compile_format(compiler, " %" PRId64, depth)->bytes;
    const zl_string *hint =
        enclosing_breakable(target->outer)
            ? zl_compile_format(compiler, ". Did you mean to use \"continue %" PRId64 "\"?", depth + 1)
            : zl_empty_string();
    zl_compile_warning(compiler, ZL_E_WARNING, "\"continue%s\" targeting switch is equivalent to \"break%s\"%s", number,
                       number, hint->bytes);
}

void zl_compile_break(zl_compiler *compiler, zl_node *node) {
    const char *word = node->kind == ZL_NODE_BREAK ? "break" : "continue";
    const zl_node *count = node->child[0];
    if (count && count->kind != ZL_NODE_LITERAL) {
        zl_compile_error(compiler, "'%s' operator with non-integer operand is no longer supported", word);
    }
    if (count && (count->value.tag != ZL_INT || count->value.integer < 1)) {
        zl_compile_error(compiler, "'%s' operator accepts only positive integers", word);
    }
    int64_t depth = count ? count->value.integer : 1;
    const zl_control *target = enclosing_breakable(compiler->emitter->control);
    if (!target) zl_compile_error(compiler, "'%s' not in the 'loop' or 'switch' context", word);
    for (int64_t level = 1; level < depth; level++) {
        target = enclosing_breakable(target->outer);
        if (!target) zl_compile_error(compiler, "Cannot '%s' %" PRId64 " levels", word, depth);
    }
    if (node->kind == ZL_NODE_CONTINUE && target->kind == ZL_CONTROL_SWITCH) {
        warn_of_continue_on_switch(compiler, target, depth);
    }
    for (const zl_control *control = compiler->emitter->control; control != target; control = control->outer) {
        if (control->kind == ZL_CONTROL_FINALLY)
            zl_compile_error(compiler, "jump out of a finally block is disallowed");
        leave_control(compiler, control, ZL_NO_OPERAND);
    }
    zl_emit_jump(compiler, node->kind == ZL_NODE_BREAK ? target->break_label : target->continue_label);
}

static void check_return_statement(zl_compiler *compiler, zl_node *value) {
    const zl_type *type = &compiler->emitter->function->return_type;
    const char *what = compiler->class ? "method" : "function";
    if (type->mask & ZL_TYPE_NEVER) zl_compile_error(compiler, "A never-returning %s must not return", what);
    if (type->mask & ZL_TYPE_VOID && value) {
        bool is_null = !zl_is_variable(value) && zl_fold(compiler, value) && zl_is(value->value, ZL_NULL);
        const char *hint = is_null ? " (did you mean \"return;\" instead of \"return null;\"?)" : "";
        zl_compile_error(compiler, "A void %s must not return a value%s", what, hint);
    }
    if (zl_type_is_declared(type) && !(type->mask & ZL_TYPE_VOID) && !value) {
        const char *hint = type->mask & ZL_TYPE_NULL ? " (did you mean \"return null;\" instead of \"return;\"?)" : "";
        zl_compile_error(compiler, "A %s with return type must return a value%s", what, hint);
    }
}

static bool needs_return_check(const zl_function *function) {
    const zl_type *type = &function->return_type;
    return zl_type_is_declared(type) && !(type->mask & ZL_TYPE_VOID) && !(function->flags & ZL_FUNCTION_GENERATOR);
}

static bool returns_reference(const zl_function *function) {
    return (function->flags & (ZL_FUNCTION_RETURNS_REFERENCE | ZL_FUNCTION_GENERATOR)) == ZL_FUNCTION_RETURNS_REFERENCE;
}

static void emit_return(zl_compiler *compiler, zl_operand value) {
    const zl_function *function = compiler->emitter->function;
    const zl_control *innermost = compiler->emitter->control;
    bool checks = needs_return_check(function);
    bool holds_anything = false;
    for (const zl_control *control = innermost; control; control = control->outer)
        holds_anything |= control->held.kind != ZL_NONE;
    // A failed check must be seen while the enclosing constructs are still whole.
    if (checks && ((holds_anything && compiler->emitter->try_regions.count > 0) ||
                   function->flags & ZL_FUNCTION_RETURNS_REFERENCE)) {
        value = zl_emit_value(compiler, ZL_OP_CHECK_RETURN, value, ZL_NO_OPERAND, 0);
        checks = false;
    }
    if (holds_anything && value.kind == ZL_LOCAL) value = zl_to_temporary(compiler, value);
    bool may_have_changed = false; // In a finally block, through the reference.
    for (const zl_control *control = innermost; control; control = control->outer) {
        value = leave_control(compiler, control, value);
        may_have_changed |= control->kind == ZL_CONTROL_TRY && returns_reference(function);
    }
    if (may_have_changed && needs_return_check(function))
        value = zl_emit_value(compiler, ZL_OP_CHECK_RETURN, value, ZL_NO_OPERAND, 0);

    zl_opcode opcode = function->flags & ZL_FUNCTION_GENERATOR ? ZL_OP_FINISH_GENERATOR : ZL_OP_RETURN;
    zl_emit(compiler, opcode, value, ZL_NO_OPERAND, ZL_NO_OPERAND, checks)->d =
        checks ? function->return_type.mask & ZL_TYPE_MIXED : ZL_TYPE_MIXED | 1 << ZL_REFERENCE;
    for (const zl_control *control = innermost; control; control = control->outer) {
        if (control->kind == ZL_CONTROL_TRY) zl_define_temporary(compiler, control->held.index + 1, ZL_LIVE_RESERVED);
    }
}

static zl_operand null_result(zl_compiler *compiler) {
    const zl_function *function = compiler->emitter->function;
    zl_operand null = zl_constant_operand(compiler, zl_null());
    if (!returns_reference(function) || function->return_type.mask & ZL_TYPE_VOID) return null;
    return zl_emit_value(compiler, ZL_OP_MAKE_REFERENCE, zl_to_temporary(compiler, null), ZL_NO_OPERAND,
                         ZL_USE_RETURNED);
}

void zl_compile_return(zl_compiler *compiler, zl_node *value) {
    const zl_function *function = compiler->emitter->function;
    if (!(function->flags & ZL_FUNCTION_GENERATOR)) check_return_statement(compiler, value);
    if (!value) {
        emit_return(compiler, null_result(compiler));
    } else if (returns_reference(function)) {
        emit_return(compiler, zl_compile_reference(compiler, value, ZL_USE_RETURNED));
    } else {
        emit_return(compiler, zl_compile_expression(compiler, value));
    }
}

void zl_compile_final_return(zl_compiler *compiler) {
    if (needs_return_check(compiler->emitter->function)) {
        zl_emit(compiler, ZL_OP_RETURN, ZL_NO_OPERAND, ZL_NO_OPERAND, ZL_NO_OPERAND,
                true); // Fails: nothing is returned.
    } else {
        emit_return(compiler, null_result(compiler));
    }
}

static void compile_catch(zl_compiler *compiler, zl_node *node, bool is_last, zl_label next) {
    zl_operand variable = ZL_NO_OPERAND;
    compiler->line = node->line;
    if (node->child[1]) {
        if (zl_string_is(node->child[1]->value.string, "this")) zl_compile_error(compiler, "Cannot re-assign $this");
        variable = zl_local_operand(compiler, node->child[1]->value.string);
    }
    const zl_node *classes = node->child[0];
    zl_label body = zl_new_label(compiler);
    for (uint32_t i = 0; i < classes->count; i++) {
        if (zl_class_reference_of(classes->child[i]) != ZL_REFERENCE_NAMED) {
            zl_compile_error(compiler, "Bad class name in the catch statement");
        }
        bool is_last_class = i + 1 == classes->count;
        zl_label miss = is_last_class ? next : zl_new_label(compiler);
        zl_operand class = zl_compile_class_operand(compiler, classes->child[i]);
        zl_emit(compiler, ZL_OP_CATCH, class, ZL_NO_OPERAND, variable, is_last && is_last_class)->d = miss;
        if (is_last_class) break;
        zl_emit_jump(compiler, body);
        zl_bind_label(compiler, miss);
    }
    zl_bind_label(compiler, body);
    zl_compile_statement(compiler, node->child[2]);
}

static void compile_finally(zl_compiler *compiler, zl_control control, zl_node *block, uint32_t region) {
    zl_emitter *emitter = compiler->emitter;
    zl_label end = zl_new_label(compiler);
    compiler->line = block->line;
    leave_control(compiler, &control, ZL_NO_OPERAND);
    zl_emit_jump(compiler, end);

    zl_bind_label(compiler, control.finally_label);
    emitter->try_regions.items[region].finally_start = zl_position(compiler);
    emitter->try_regions.items[region].finally_offset = (int32_t)control.held.index;
    zl_define_temporary(compiler, control.held.index, ZL_LIVE_FINALLY);
    zl_push_control(compiler, (zl_control){ZL_CONTROL_FINALLY, control.outer, control.held, ZL_LIVE_FINALLY});
    zl_compile_statement(compiler, block);
    emitter->control = control.outer;
    emitter->try_regions.items[region].finally_end = zl_position(compiler);
    zl_kill_temporaries_from(compiler, control.held.index);
    zl_emit(compiler, ZL_OP_LEAVE_FINALLY, zl_borrow(control.held), ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
    zl_bind_label(compiler, end);
}

void zl_compile_try(zl_compiler *compiler, zl_node *node) {
    zl_emitter *emitter = compiler->emitter;
    const zl_node *catches = node->child[1];
    zl_node *finally = node->child[2];
    if (catches->count == 0 && !finally) zl_compile_error(compiler, "Cannot use try without catch or finally");
    zl_control control = {ZL_CONTROL_TRY, emitter->control};
    if (finally) {
        control.held = zl_reserve_temporaries(compiler, 2, ZL_LIVE_RESERVED);
        control.finally_label = zl_new_label(compiler);
        zl_push_control(compiler, control);
    }
    uint32_t region = emitter->try_regions.count;
    *ZL_PUSH(compiler->arena, emitter->try_regions) = (zl_try_region){.start = zl_position(compiler)};
    zl_compile_statement(compiler, node->child[0]);
    zl_label done = zl_new_label(compiler);
    zl_label next = zl_new_label(compiler);
    for (uint32_t i = 0; i < catches->count; i++) {
        zl_emit_jump(compiler, done);
        zl_bind_label(compiler, next);
        if (i == 0) emitter->try_regions.items[region].catch_start = zl_position(compiler);
        next = zl_new_label(compiler);
        compile_catch(compiler, catches->child[i], i + 1 == catches->count, next);
    }
    zl_bind_label(compiler, done);
    if (finally) compile_finally(compiler, control, finally, region);
}

static const zl_goto_site *find_label(const zl_emitter *emitter, zl_string *name) {
    const zl_value *index = emitter->goto_label_index ? zl_array_find(emitter->goto_label_index, name) : NULL;
    return index ? &emitter->goto_labels.items[index->integer] : NULL;
}

// The label may come later, so a goto leaves every construct, and those it shares with the label are undone then.
void zl_compile_goto(zl_compiler *compiler, zl_node *node) {
    zl_emitter *emitter = compiler->emitter;
    zl_string *name = zl_intern_value(compiler->cx, node->child[0]->value).string;
    zl_goto_site site = {name, emitter->control, .line = compiler->line};
    if (node->kind == ZL_NODE_LABEL) {
        if (find_label(emitter, site.name)) zl_compile_error(compiler, "Label '%s' already defined", site.name->bytes);
        site.label = zl_new_label(compiler);
        zl_bind_label(compiler, site.label);
        if (!emitter->goto_label_index) emitter->goto_label_index = zl_array_new_map(compiler->cx, 8);
        zl_array_set(compiler->cx, emitter->goto_label_index, name, zl_int(emitter->goto_labels.count));
        *ZL_PUSH(compiler->arena, emitter->goto_labels) = site;
        return;
    }
    site.position = zl_position(compiler);
    for (const zl_control *control = emitter->control; control; control = control->outer) {
        if (control->held.kind == ZL_NONE)
            zl_emit(compiler, ZL_OP_NOTHING, ZL_NO_OPERAND, ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
        leave_control(compiler, control, ZL_NO_OPERAND);
    }
    zl_emit_jump(compiler, 0);
    *ZL_PUSH(compiler->arena, emitter->gotos) = site;
}

static bool encloses(const zl_control *outer, const zl_control *inner) {
    while (inner && inner != outer)
        inner = inner->outer;
    return inner == outer;
}

static void resolve_goto(zl_compiler *compiler, const zl_goto_site *site) {
    compiler->line = site->line;
    const zl_goto_site *label = find_label(compiler->emitter, site->name);
    if (!label) zl_compile_error(compiler, "'goto' to undefined label '%s'", site->name->bytes);
    for (const zl_control *entered = label->control; !encloses(entered, site->control); entered = entered->outer) {
        if (is_breakable(entered)) zl_compile_error(compiler, "'goto' into loop or switch statement is disallowed");
        if (entered->kind == ZL_CONTROL_FINALLY) zl_compile_error(compiler, "jump into a finally block is disallowed");
    }
    zl_draft *draft = &compiler->emitter->code.items[site->position];
    for (const zl_control *left = site->control; left; left = left->outer, draft++) {
        if (encloses(left, label->control)) {
            *draft = (zl_draft){.opcode = ZL_OP_NOTHING, .line = draft->line};
        } else if (left->kind == ZL_CONTROL_FINALLY) {
            zl_compile_error(compiler, "jump out of a finally block is disallowed");
        }
    }
    draft->d = label->label;
}

void zl_resolve_gotos(zl_compiler *compiler) {
    for (uint32_t i = 0; i < compiler->emitter->gotos.count; i++)
        resolve_goto(compiler, &compiler->emitter->gotos.items[i]);
}
