// What is known at a point of the graph: a list that grows at its head, so that branches share their tails.
#include "jit/ir.h"

enum { SEARCH_LIMIT = 160 };

typedef struct ir_fact {
    const struct ir_fact *older;
    uint32_t depth;
    uint32_t forgets; // Older facts about this memory no longer hold.
    uint32_t hash;
    ir_key key;
    ir_node *result; // NULL if it only forgets.
} ir_fact;

static uint32_t hash_of_node(const ir_node *node) {
    if (!node) return 0;
    return ir_is_fixed(node) ? (uint32_t)node->constant * 7 + node->operation : node->id * 0x9E37;
}

static uint32_t hash_of(ir_key key) {
    uint32_t hash = (key.kind * 31 + hash_of_node(key.left)) * 131 + hash_of_node(key.right);
    return (hash * 257 + (uint32_t)key.constant) * 0x9E3779B1U >> 8 | 1U << 31;
}

static uint64_t *seen_word(ir_graph *graph, uint32_t hash) {
    return &graph->seen[hash / 64 % ZL_COUNT_OF(graph->seen)];
}

static const ir_fact *add(ir_graph *graph, const ir_fact *older, ir_fact fact) {
    ir_fact *copy = zl_arena_alloc(graph->arena, sizeof *copy);
    *copy = fact;
    copy->older = older;
    copy->depth = older ? older->depth + 1 : 1;
    return copy;
}

ir_node *ir_recall(ir_graph *graph, ir_key key, uint32_t memory) {
    uint32_t hash = hash_of(key);
    if (!(*seen_word(graph, hash) >> hash % 64 & 1)) return NULL;
    const ir_fact *fact = graph->block->facts;
    for (int steps = 0; fact && !(fact->forgets & memory) && steps < SEARCH_LIMIT; fact = fact->older, steps++) {
        if (fact->hash == hash && fact->key.kind == key.kind && fact->key.constant == key.constant &&
            ir_same(fact->key.left, key.left) && ir_same(fact->key.right, key.right))
            return fact->result;
    }
    return NULL;
}

void ir_note(ir_graph *graph, ir_key key, ir_node *result) {
    uint32_t hash = hash_of(key);
    *seen_word(graph, hash) |= (uint64_t)1 << hash % 64;
    graph->block->facts = add(graph, graph->block->facts, (ir_fact){.hash = hash, .key = key, .result = result});
}

ir_key ir_key_of_address(ir_address address, uint32_t width) {
    return (ir_key){IR_LOAD | width << 8 | (uint32_t)address.scale << 16, address.base, address.index, address.offset};
}

void ir_note_contents(ir_graph *graph, ir_address address, uint32_t width, ir_node *value) {
    ir_note(graph, ir_key_of_address(address, width), value);
}

static ir_key key_of_condition(ir_condition condition) {
    return (ir_key){IR_GUARD | (condition.comparison & ~1U) << 8, condition.left, condition.right};
}

// Any two distinct nodes can stand for the outcomes.
static const ir_node outcomes[2];

void ir_note_condition(ir_graph *graph, ir_condition condition) {
    ir_note(graph, key_of_condition(condition), (ir_node *)&outcomes[condition.comparison & 1]);
}

ir_truth ir_recall_condition(ir_graph *graph, ir_condition condition) {
    const ir_node *outcome = ir_recall(graph, key_of_condition(condition), IR_UNTRACKED);
    if (!outcome) return IR_UNKNOWN;
    return outcome == &outcomes[condition.comparison & 1] ? IR_TRUE : IR_FALSE;
}

void ir_forget(ir_graph *graph, uint32_t memory) {
    if (memory) graph->block->facts = add(graph, graph->block->facts, (ir_fact){.forgets = memory});
}

uint32_t ir_forgotten_since(const ir_fact *facts, const ir_fact *earlier) {
    uint32_t memory = 0;
    for (; facts != earlier; facts = facts->older)
        memory |= facts->forgets;
    return memory;
}

const ir_fact *ir_common_facts(ir_graph *graph, const ir_fact *one, const ir_fact *other) {
    uint32_t memory = 0;
    while (one != other) {
        const ir_fact **deeper = !other || (one && one->depth > other->depth) ? &one : &other;
        memory |= (*deeper)->forgets;
        *deeper = (*deeper)->older;
    }
    return memory ? add(graph, one, (ir_fact){.forgets = memory}) : one;
}
