// Array literals whose values are not all constant.
#include "compile/emitter.h"

// More elements than this are added one at a time, to keep frames small.
enum { GATHER_LIMIT = 48 };
enum { ROOM_FOR_SPREAD = 6 };

// Whether the keys are all absent, or all constant and distinct; in the latter case `*model` gets them.
static bool has_fixed_keys(zl_compiler *compiler, const zl_node *node, zl_array **model) {
    zl_context *cx = compiler->cx;
    uint32_t keyed = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        const zl_node *element = node->child[i];
        if (element->kind == ZL_NODE_SPREAD || element->flags & ZL_NODE_BY_REFERENCE) return false;
        if (element->child[1] && !zl_node_is_string(element->child[1])) return false;
        keyed += element->child[1] != NULL;
    }
    if (keyed == 0) return true;
    if (keyed < node->count) return false;
    *model = zl_array_new_map(cx, keyed);
    for (uint32_t i = 0; i < keyed; i++) {
        zl_array_slot(cx, *model, zl_key_of(zl_compile_intern(compiler, node->child[i]->child[1]->value.string)));
    }
    return (*model)->count == keyed;
}

// The values go to consecutive temporaries, and one instruction makes the array of them.
static zl_operand gather(zl_compiler *compiler, zl_node *node, zl_array *model) {
    uint32_t first = zl_next_temporary(compiler);
    for (uint32_t i = 0; i < node->count; i++) {
        zl_move_to(compiler, zl_compile_expression(compiler, node->child[i]->child[0]), first + i);
    }
    zl_kill_temporaries_from(compiler, first);
    zl_operand keys = model ? zl_constant_operand(compiler, zl_array_value(model)) : ZL_NO_OPERAND;
    zl_operand result = zl_emit_value(compiler, ZL_OP_MAKE_ARRAY, keys, ZL_NO_OPERAND, 0);
    zl_last_draft(compiler)->d = first;
    zl_last_draft(compiler)->e = node->count;
    return result;
}

static bool may_hold_references(const zl_node *node) {
    for (uint32_t i = 0; i < node->count; i++) {
        if (node->child[i]->kind == ZL_NODE_SPREAD || node->child[i]->flags & ZL_NODE_BY_REFERENCE) return true;
    }
    return false;
}

static void add_element(zl_compiler *compiler, zl_operand array, zl_node *element, bool among_references) {
    zl_node *source = element->child[0];
    if (element->kind == ZL_NODE_SPREAD) {
        uint32_t flags = compiler->emitter->in_constant ? ZL_FETCH_IN_CONSTANT : 0;
        zl_emit(compiler, ZL_OP_SPREAD_ELEMENTS, array, zl_compile_expression(compiler, source), ZL_NO_OPERAND, flags);
        return;
    }
    zl_operand key = element->child[1] ? zl_compile_expression(compiler, element->child[1]) : ZL_NO_OPERAND;
    bool by_reference = element->flags & ZL_NODE_BY_REFERENCE;
    if (by_reference) zl_check_writable(compiler, source);
    zl_operand value = by_reference ? zl_compile_reference(compiler, source, ZL_USE_VARIABLE)
                                    : zl_compile_expression(compiler, source);
    bool may_bind = by_reference || (among_references && key.kind != ZL_NONE);
    zl_emit(compiler, ZL_OP_ADD_ELEMENT, array, key, value, may_bind ? ZL_UPDATE_BIND : ZL_UPDATE_ASSIGN);
}

zl_operand zl_compile_array(zl_compiler *compiler, zl_node *node) {
    zl_array *model = NULL;
    zl_operand array;
    if (node->count <= GATHER_LIMIT && has_fixed_keys(compiler, node, &model)) {
        array = gather(compiler, node, model);
    } else {
        array = zl_emit_value(compiler, ZL_OP_NEW_ARRAY, ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
        zl_last_draft(compiler)->e = node->count + (node->child[0]->kind == ZL_NODE_SPREAD ? ROOM_FOR_SPREAD : 0);
        bool among_references = may_hold_references(node);
        for (uint32_t i = 0; i < node->count; i++)
            add_element(compiler, zl_borrow(array), node->child[i], among_references);
    }
    zl_array_release(compiler->cx, model);
    return array;
}
