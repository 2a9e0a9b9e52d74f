// `switch` and `match`.
#include "compile/emitter.h"
#include "value/convert.h"

typedef struct selection_case {
    zl_node *condition;
    zl_label label;
} selection_case;

typedef ZL_VECTOR(selection_case) selection_cases;

// The one kind of all conditions, if a table can stand for them; else ZL_UNDEFINED.
static zl_kind table_kind(zl_compiler *compiler, const selection_cases *cases, bool strict) {
    enum { LEAST_CASES = 3 };
    zl_kind kind = ZL_UNDEFINED;
    for (uint32_t i = 0; i < cases->count; i++) {
        zl_node *condition = cases->items[i].condition;
        if (zl_is_variable(condition) || !zl_fold(compiler, condition)) return ZL_UNDEFINED;
        zl_kind own = zl_kind_of(condition->value);
        if ((own != ZL_INT && own != ZL_STRING) || (i > 0 && own != kind)) return ZL_UNDEFINED;
        if (own == ZL_STRING && !strict && zl_is_defined(zl_numeric_value(condition->value.string)))
            return ZL_UNDEFINED;
        kind = own;
    }
    return cases->count >= LEAST_CASES ? kind : ZL_UNDEFINED;
}

static void emit_table(zl_compiler *compiler, zl_operand subject, const selection_cases *cases, zl_kind kind,
                       zl_label otherwise) {
    zl_context *cx = compiler->cx;
    zl_array *labels = zl_array_new(cx, cases->count);
    for (uint32_t i = 0; i < cases->count; i++) {
        zl_value key = zl_intern_value(cx, cases->items[i].condition->value);
        if (!zl_array_find_key(labels, key)) zl_array_add_new(cx, labels, key, zl_int(cases->items[i].label));
    }
    *ZL_PUSH(compiler->arena, compiler->emitter->switches) = (zl_switch_table){zl_position(compiler), labels};
    zl_emit(compiler, ZL_OP_SWITCH, subject, ZL_NO_OPERAND, ZL_NO_OPERAND, kind)->d = otherwise;
}

// A subject of another kind than the table's falls through to the comparisons.
static void emit_dispatch(zl_compiler *compiler, zl_operand subject, const selection_cases *cases, bool strict,
                          zl_label otherwise) {
    subject = zl_borrow(subject);
    zl_kind kind = table_kind(compiler, cases, strict);
    if (kind != ZL_UNDEFINED) emit_table(compiler, subject, cases, kind, otherwise);
    bool on_true = subject.kind == ZL_CONSTANT && zl_constant_of(compiler, subject).tag == ZL_TRUE;
    for (uint32_t i = 0; i < cases->count; i++) {
        selection_case each = cases->items[i];
        if (on_true && !strict) {
            zl_compile_branch(compiler, each.condition, true, each.label);
            continue;
        }
        zl_operand value = zl_compile_expression(compiler, each.condition);
        zl_operand same = on_true ? zl_emit_value(compiler, ZL_OP_HAS_TYPE, value, ZL_NO_OPERAND, ZL_TYPE_TRUE)
                                  : zl_emit_value(compiler, strict ? ZL_OP_IDENTICAL : ZL_OP_EQUAL, subject, value, 0);
        zl_emit_branch(compiler, same, true, each.label);
    }
    zl_emit_jump(compiler, otherwise);
}

// Labels are numbered in sequence, so arm i gets the result plus i.
static zl_label new_labels(zl_compiler *compiler, uint32_t count) {
    zl_label first = zl_new_label(compiler);
    for (uint32_t i = 1; i < count; i++)
        zl_new_label(compiler);
    return first;
}

void zl_compile_switch(zl_compiler *compiler, zl_node *node) {
    zl_operand subject = zl_compile_expression(compiler, node->child[0]);
    const zl_node *branches = node->child[1];
    zl_label first = new_labels(compiler, branches->count + 1);
    zl_label end = first + branches->count;
    zl_label otherwise = end;
    selection_cases cases = {0};
    for (uint32_t i = 0; i < branches->count; i++) {
        zl_node *condition = branches->child[i]->child[0];
        if (condition) {
            *ZL_PUSH(compiler->arena, cases) = (selection_case){condition, first + i};
            continue;
        }
        compiler->line = branches->child[i]->line;
        if (otherwise != end) zl_compile_error(compiler, "Switch statements may only contain one default clause");
        otherwise = first + i;
    }
    emit_dispatch(compiler, subject, &cases, false, otherwise);

    const zl_control *outer = compiler->emitter->control;
    zl_operand held = subject.kind == ZL_TEMPORARY ? subject : ZL_NO_OPERAND;
    zl_push_control(compiler, (zl_control){ZL_CONTROL_SWITCH, outer, held, ZL_LIVE_VALUE, end, end});
    for (uint32_t i = 0; i < branches->count; i++) {
        zl_bind_label(compiler, first + i);
        zl_compile_statement(compiler, branches->child[i]->child[1]);
    }
    compiler->emitter->control = outer;
    zl_bind_label(compiler, end);
    zl_discard(compiler, held);
}

zl_operand zl_compile_match(zl_compiler *compiler, zl_node *node) {
    zl_operand result = zl_reserve_temporaries(compiler, 1, ZL_LIVE_RESERVED);
    zl_operand subject = zl_compile_expression(compiler, node->child[0]);
    if (subject.kind == ZL_LOCAL) subject = zl_to_temporary(compiler, subject); // An undefined one warns once.
    const zl_node *arms = node->child[1];
    zl_label first = new_labels(compiler, arms->count + 2);
    zl_label unmatched = first + arms->count;
    zl_label end = unmatched + 1;
    zl_label otherwise = unmatched;
    selection_cases cases = {0};
    for (uint32_t i = 0; i < arms->count; i++) {
        const zl_node *conditions = arms->child[i]->child[0];
        for (uint32_t j = 0; conditions && j < conditions->count; j++) {
            *ZL_PUSH(compiler->arena, cases) = (selection_case){conditions->child[j], first + i};
        }
        if (conditions) continue;
        compiler->line = arms->child[i]->line;
        if (otherwise != unmatched) zl_compile_error(compiler, "Match expressions may only contain one default arm");
        otherwise = first + i;
    }
    emit_dispatch(compiler, subject, &cases, true, otherwise);
    compiler->line = node->line;
    zl_bind_label(compiler, unmatched);
    zl_emit(compiler, ZL_OP_NO_MATCH, zl_borrow(subject), ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
    for (uint32_t i = 0; i < arms->count; i++) {
        zl_bind_label(compiler, first + i);
        zl_move_to(compiler, zl_compile_expression(compiler, arms->child[i]->child[1]), result.index);
        zl_define_temporary(compiler, result.index, ZL_LIVE_RESERVED);
        if (i + 1 < arms->count) zl_emit_jump(compiler, end);
    }
    zl_bind_label(compiler, end);
    zl_define_temporary(compiler, result.index, ZL_LIVE_VALUE);
    if (subject.kind == ZL_TEMPORARY) zl_discard(compiler, subject);
    return result;
}
