// Making the graph's nodes and blocks.
#include "jit/ir.h"

ir_node *ir_new(ir_graph *graph, ir_operation operation, uint32_t count, ir_node *const *inputs) {
    ir_node *node = zl_arena_alloc(graph->arena, sizeof *node + count * sizeof(ir_node *));
    *node = (ir_node){.operation = operation, .place = -1, .input_count = (uint16_t)count, .id = ++graph->node_count};
    for (uint32_t i = 0; i < count; i++)
        node->inputs[i] = inputs[i];
    return node;
}

void ir_place(ir_graph *graph) {
    if (graph->block->position) return;
    *ZL_PUSH(graph->arena, graph->layout) = graph->block;
    graph->block->position = graph->layout.count;
}

ir_node *ir_append(ir_graph *graph, ir_operation operation, uint32_t count, ir_node *const *inputs) {
    ir_node *node = ir_new(graph, operation, count, inputs);
    ir_block *block = node->block = graph->block;
    ir_place(graph);
    *(block->last ? &block->last->next : &block->first) = node;
    return block->last = node;
}

static ir_node *fixed(ir_graph *graph, ir_operation operation, int64_t constant) {
    ir_node *node = ir_new(graph, operation, 0, NULL);
    node->constant = constant;
    return node;
}

ir_node *ir_constant(ir_graph *graph, int64_t constant) {
    return fixed(graph, IR_CONSTANT, constant);
}

ir_node *ir_pointer(ir_graph *graph, const void *pointer) {
    return ir_constant(graph, (intptr_t)pointer);
}

ir_node *ir_float(ir_graph *graph, double real) {
    ir_node *node = ir_constant(graph, 0);
    memcpy(&node->constant, &real, sizeof real);
    node->is_float = true;
    return node;
}

ir_node *ir_frame(ir_graph *graph, int32_t offset) {
    return fixed(graph, IR_FRAME, offset);
}

ir_node *ir_context(ir_graph *graph) {
    return fixed(graph, IR_CONTEXT, 0);
}

ir_block *ir_new_block(ir_graph *graph, bool is_cold) {
    ir_block *block = zl_arena_zeroed(graph->arena, sizeof *block);
    block->is_cold = is_cold;
    return *ZL_PUSH(graph->arena, graph->blocks) = block;
}

ir_node *ir_parameter(ir_graph *graph, ir_block *block, bool is_float) {
    ir_node *node = fixed(graph, IR_PARAMETER, block->parameters.count);
    node->block = block;
    node->is_float = is_float;
    return *ZL_PUSH(graph->arena, block->parameters) = node;
}

ir_node *ir_end(ir_graph *graph, ir_operation operation, uint32_t count, ir_node *const *inputs) {
    ir_node *node = ir_append(graph, operation, count, inputs);
    graph->block = NULL;
    return node;
}

void ir_jump(ir_graph *graph, ir_block *target, ir_node *const *arguments) {
    ir_block *source = graph->block;
    source->successors[0] = target;
    if (target->position) {
        target->latch = source;
    } else {
        bool is_first = target->jumps.count == 0;
        target->facts = is_first ? source->facts : ir_common_facts(graph, target->facts, source->facts);
        target->is_cold = source->is_cold && (is_first || target->is_cold);
    }
    ir_node *jump = ir_end(graph, IR_JUMP, target->parameters.count, arguments);
    *ZL_PUSH(graph->arena, target->jumps) = jump;
}

ir_block *ir_branch(ir_graph *graph, ir_condition condition, bool otherwise_is_cold) {
    ir_block *source = graph->block;
    ir_end(graph, IR_BRANCH, IR_INPUTS(condition.left, condition.right))->comparison = condition.comparison;
    for (int side = 1; side >= 0; side--) {
        graph->block = source->successors[side] = ir_new_block(graph, source->is_cold || (side && otherwise_is_cold));
        graph->block->facts = source->facts;
        ir_note_condition(graph, side ? ir_not(condition) : condition);
    }
    return source->successors[1];
}

void ir_guard(ir_graph *graph, ir_condition condition, const ir_snapshot *snapshot) {
    ir_node *guard = ir_append(graph, IR_GUARD, IR_INPUTS(condition.left, condition.right));
    guard->comparison = condition.comparison;
    guard->snapshot = snapshot;
    ir_note_condition(graph, condition);
}

void ir_join_with(ir_graph *graph, ir_join *join, ir_node *first, ir_node *second) {
    if (!graph->block) return;
    if (!join->block) {
        join->block = ir_new_block(graph, false);
        if (first) join->values[0] = ir_parameter(graph, join->block, first->is_float);
        if (second) join->values[1] = ir_parameter(graph, join->block, second->is_float);
    }
    ir_jump(graph, join->block, (ir_node *[]){first, second});
}

void ir_join_if(ir_graph *graph, ir_join *join, ir_condition condition, ir_node *first, ir_node *second) {
    if (ir_decide(graph, &condition) == IR_FALSE) return;
    ir_block *otherwise = ir_branch(graph, condition, false);
    graph->block->is_cold |= join->is_cold;
    ir_join_with(graph, join, first, second);
    graph->block = otherwise;
}

ir_node *ir_join_end(ir_graph *graph, ir_join *join, ir_node *first, ir_node *second) {
    if (!join->block) {
        join->values[1] = second;
        return join->values[0] = first;
    }
    ir_join_with(graph, join, first, second);
    graph->block = join->block;
    return join->values[0];
}
