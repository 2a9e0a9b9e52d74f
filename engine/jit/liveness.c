// The passes between building a graph and emitting it: dead nodes, folded loads, and the values live into each block.
#include "jit/ir.h"

typedef struct marking {
    ir_graph *graph;
    ZL_VECTOR(ir_node *) pending;
} marking;

static void use(marking *marks, ir_node *node) {
    if (!node || ir_is_fixed(node)) return;
    if (node->uses++ == 0 && node->operation < IR_STORE) *ZL_PUSH(marks->graph->arena, marks->pending) = node;
}

static void use_inputs(marking *marks, ir_node *node) {
    if (node->operation == IR_JUMP) return; // Its inputs count only for the parameters that are used.
    for (uint32_t i = 0; i < node->input_count; i++)
        use(marks, node->inputs[i]);
    for (uint32_t i = 0; node->snapshot && i < node->snapshot->count; i++)
        use(marks, node->snapshot->nodes[i]);
    for (uint32_t i = 0; node->operation == IR_PARAMETER && i < node->block->jumps.count; i++) {
        ir_node *argument = node->block->jumps.items[i]->inputs[node->constant];
        argument->feeds = node;
        use(marks, argument);
    }
}

static void count_uses(ir_graph *graph) {
    marking marks = {graph};
    for (uint32_t i = 0; i < graph->layout.count; i++) {
        for (ir_node *node = graph->layout.items[i]->first; node; node = node->next) {
            if (node->operation >= IR_STORE) use_inputs(&marks, node);
        }
    }
    while (marks.pending.count > 0)
        use_inputs(&marks, marks.pending.items[--marks.pending.count]);
}

static bool fits_comparison(const ir_node *user, const ir_node *load) {
    const ir_node *right = user->inputs[1];
    if (user->comparison >= IR_HAS_BIT && user->comparison < IR_BYTE_EQUAL) return false;
    if (load == right) return load->width == 8 && user->comparison <= IR_NOT_ABOVE;
    if (load->width == 8) return ir_is_constant(right) || user->comparison <= IR_NOT_ABOVE;
    bool is_signed = user->comparison >= IR_LESS && user->comparison <= IR_NOT_GREATER;
    int64_t limit = load->width == 4 ? INT32_MAX : (1 << load->width * 8) - 1;
    return !is_signed && load->width != 2 && ir_is_constant(right) && right->constant >= 0 && right->constant <= limit;
}

static bool can_fold(const ir_node *load, const ir_node *user) {
    if (load->operation != IR_LOAD || load->uses != 1 || user->input_count != 2) return false;
    if (user->operation == IR_GUARD || user->operation == IR_BRANCH || user->operation == IR_TEST)
        return (user->inputs[0] == load || user->inputs[1] == load) && fits_comparison(user, load);
    bool is_arithmetic = (user->operation >= IR_ADD && user->operation <= IR_SUBTRACT) ||
                         (user->operation >= IR_FLOAT_ADD && user->operation <= IR_FLOAT_DIVIDE);
    return is_arithmetic && user->inputs[1] == load && load->width == 8;
}

static void sweep(ir_block *block) {
    ir_node *previous = NULL;
    for (ir_node **link = &block->first; *link;) {
        ir_node *node = *link;
        if (node->operation < IR_STORE && node->uses == 0) {
            *link = node->next;
            continue;
        }
        if (previous) previous->is_folded = can_fold(previous, node);
        previous = node;
        link = &node->next;
    }
    ir_node *jump = block->last;
    for (uint32_t i = 0; jump->operation == IR_JUMP && i < jump->input_count; i++) {
        if (block->successors[0]->parameters.items[i]->uses == 0) jump->inputs[i] = NULL;
    }
}

typedef struct crossing {
    ir_block *block;
    ir_node *node;
} crossing;

typedef struct crossings {
    ZL_VECTOR(crossing) uses;
    ZL_VECTOR(const ir_node *) values;
} crossings;

static void note_use(ir_graph *graph, crossings *found, ir_block *block, ir_node *node) {
    if (!node || ir_is_fixed(node) || node->block == block) return;
    if (!node->bit) {
        *ZL_PUSH(graph->arena, found->values) = node;
        node->bit = found->values.count;
    }
    if (node->last_use == block->position) return;
    node->last_use = block->position;
    *ZL_PUSH(graph->arena, found->uses) = (crossing){block, node};
}

static void find_crossings(ir_graph *graph, crossings *found, ir_block *block) {
    const ir_snapshot *previous = NULL;
    for (ir_node *node = block->first; node; node = node->next) {
        for (uint32_t i = 0; i < node->input_count; i++)
            note_use(graph, found, block, node->inputs[i]);
        if (!node->snapshot || node->snapshot == previous) continue;
        previous = node->snapshot;
        for (uint32_t i = 0; i < previous->count; i++)
            note_use(graph, found, block, previous->nodes[i]);
    }
}

static void set_bit(uint64_t *set, const ir_node *node) {
    set[(node->bit - 1) / 64] |= (uint64_t)1 << (node->bit - 1) % 64;
}

// A block's set is followed by that of the values that it defines.
static bool propagate(const ir_graph *graph, ir_block *block) {
    uint64_t added = 0;
    for (int side = 0; side < 2 && block->successors[side]; side++) {
        const uint64_t *later = block->successors[side]->live;
        for (uint32_t i = 0; i < graph->live_words; i++) {
            uint64_t word = later[i] & ~block->live[graph->live_words + i] & ~block->live[i];
            block->live[i] |= word;
            added |= word;
        }
    }
    return added;
}

void ir_finish(ir_graph *graph) {
    count_uses(graph);
    crossings found = {0};
    bool has_loops = false;
    for (uint32_t i = 0; i < graph->layout.count; i++) {
        sweep(graph->layout.items[i]);
        find_crossings(graph, &found, graph->layout.items[i]);
        has_loops |= graph->layout.items[i]->latch != NULL;
    }
    graph->live_words = (found.values.count + 63) / 64;
    for (uint32_t i = 0; i < graph->layout.count; i++)
        graph->layout.items[i]->live = zl_arena_zeroed(graph->arena, (2 * graph->live_words + 1) * sizeof(uint64_t));
    for (uint32_t i = 0; i < found.values.count; i++)
        set_bit(found.values.items[i]->block->live + graph->live_words, found.values.items[i]);
    for (uint32_t i = 0; i < found.uses.count; i++)
        set_bit(found.uses.items[i].block->live, found.uses.items[i].node);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = graph->layout.count; i-- > 0;)
            changed |= propagate(graph, graph->layout.items[i]) && has_loops;
    }
}
