// The graph: machine-level operations in SSA form, which know nothing of PHP's values.
//
// Nodes are simplified and numbered as they are made. Each block carries the facts that hold at its end (results,
// loads and conditions), so a repeated load or guard is never added. Blocks take parameters in place of phis.
#pragma once
#include "base/arena.h"

#pragma GCC visibility push(hidden)

typedef enum ir_operation : uint8_t {
    // These are in no block and need no register.
    IR_CONSTANT,
    IR_FRAME, // The address `constant` bytes into the outermost frame.
    IR_CONTEXT,
    // These go if nothing uses them.
    IR_PARAMETER,
    IR_ADD,
    IR_MULTIPLY,
    IR_AND,
    IR_OR,
    IR_XOR,
    IR_SUBTRACT,
    IR_SHIFT_LEFT,
    IR_SHIFT_RIGHT,
    IR_DIVIDE, // By a positive number, like the next.
    IR_MODULO,
    IR_FLOAT_ADD,
    IR_FLOAT_MULTIPLY,
    IR_FLOAT_SUBTRACT,
    IR_FLOAT_DIVIDE,
    IR_SQUARE_ROOT,
    IR_FLOOR,
    IR_CEILING,
    IR_TO_FLOAT,
    IR_TO_INT,      // INT64_MIN when it does not fit.
    IR_REINTERPRET, // A float's bits, or the reverse.
    IR_TEST,        // 1 or 0.
    IR_SELECT,      // The third input if the comparison holds, else the fourth.
    IR_ADDRESS,
    IR_OWNER_TAG, // The input shifted left by 16, plus `constant`.
    IR_LOAD,
    IR_SECOND, // The other half of the result of the call just before it.
    // These have effects.
    IR_STORE,
    IR_ADD_TO_MEMORY,
    IR_GUARD,
    IR_RETAIN, // A payload and a tag, like the next three.
    IR_RELEASE_SHARED,
    IR_RELEASE_STRING,
    IR_RELEASE,
    IR_CALL,     // The C function `constant`.
    IR_ENTER,    // A function and its frame, through the handler that lies `constant` bytes into the function.
    IR_PROLOGUE, // Makes the native frame. What comes before it checks arguments, and no value lives across it.
    // These end a block.
    IR_JUMP,
    IR_BRANCH,
    IR_EXIT,
    IR_RETURN,
    IR_LEAVE_FOR, // Goes on in the handler `constant`, at the instruction given.
} ir_operation;

// Each is next to its opposite.
typedef enum ir_comparison : uint8_t {
    IR_EQUAL,
    IR_NOT_EQUAL,
    IR_LESS,
    IR_NOT_LESS,
    IR_GREATER,
    IR_NOT_GREATER,
    IR_BELOW,
    IR_NOT_BELOW,
    IR_ABOVE,
    IR_NOT_ABOVE,
    IR_SHARES_BITS,
    IR_SHARES_NO_BITS,
    IR_HAS_BIT, // The right side, modulo 32, is the bit's number.
    IR_LACKS_BIT,
    IR_SUM_FITS,
    IR_SUM_OVERFLOWS,
    IR_DIFFERENCE_FITS,
    IR_DIFFERENCE_OVERFLOWS,
    IR_PRODUCT_FITS,
    IR_PRODUCT_OVERFLOWS,
    IR_FLOAT_EQUAL,
    IR_FLOAT_NOT_EQUAL,
    IR_FLOAT_LESS,
    IR_FLOAT_NOT_LESS,
    IR_FLOAT_AT_MOST,
    IR_FLOAT_NOT_AT_MOST,
    IR_BYTE_EQUAL, // The low bytes.
    IR_BYTE_NOT_EQUAL,
} ir_comparison;

// What a load reads or a store changes, as bits. The builder names the rest.
enum {
    IR_UNTRACKED = 0,
    IR_IMMUTABLE = 1, // Forgotten only so that the result need not be kept alive.
    IR_EVERYTHING = UINT32_MAX,
};

typedef struct ir_node ir_node;
typedef struct ir_block ir_block;

// What an exit needs to rebuild the interpreter's frames. The graph only keeps its nodes alive.
typedef struct ir_snapshot {
    ir_node **nodes;
    uint32_t count;
} ir_snapshot;

struct ir_node {
    ir_operation operation;
    ir_comparison comparison;
    uint8_t width; // Bytes loaded or stored. A load fills the rest with zeros.
    uint8_t scale; // Of an address's index.
    bool is_float;
    bool is_folded; // A load that its only user does as part of itself.
    int8_t place;   // Its register just now, or -1.
    uint16_t input_count;
    uint16_t spill; // Its stack slot plus one, or 0.
    uint32_t id;
    uint32_t uses;
    uint32_t bit; // Its number plus one in the sets of live values, if other blocks use it.
    uint32_t last_use;
    int64_t constant; // Also a displacement, and a parameter's index.
    ir_block *block;
    ir_node *next;
    ir_node *feeds; // A parameter that it is passed to.
    const ir_snapshot *snapshot;
    ir_node *inputs[]; // Some may be NULL.
};

struct ir_block {
    ir_node *first;
    ir_node *last;
    ZL_VECTOR(ir_node *) parameters;
    ZL_VECTOR(ir_node *) jumps; // Those that end its predecessors, if it is a merge.
    ir_block *successors[2];    // A branch's first is for a true comparison.
    const struct ir_fact *facts;
    const ir_block *latch; // For a loop's header.
    uint32_t position;     // In the layout, plus one.
    bool is_cold;
    bool is_discarded;
    uint64_t *live;
    struct x86_block *machine;
};

typedef struct ir_graph {
    zl_arena *arena;
    ZL_VECTOR(ir_block *) layout;
    ZL_VECTOR(ir_block *) blocks;
    ir_block *block; // Where nodes go; NULL after a block has ended.
    const ir_block *prologue;
    bool calls_handlers;
    uint32_t node_count;
    uint32_t live_words;
    uint64_t seen[64]; // A bit for the hash of each fact so far, which spares most searches.
} ir_graph;

typedef struct ir_condition {
    ir_comparison comparison;
    ir_node *left;
    ir_node *right;
} ir_condition;

typedef struct ir_address {
    ir_node *base;
    ir_node *index;
    int32_t offset;
    uint8_t scale;
} ir_address;

typedef enum ir_truth { IR_FALSE, IR_TRUE, IR_UNKNOWN } ir_truth;

// ir.c

ir_node *ir_new(ir_graph *graph, ir_operation operation, uint32_t count, ir_node *const *inputs);
ir_node *ir_append(ir_graph *graph, ir_operation operation, uint32_t count, ir_node *const *inputs);
#define IR_INPUTS(...) sizeof((ir_node *[]){__VA_ARGS__}) / sizeof(ir_node *), ((ir_node *[]){__VA_ARGS__})

ir_node *ir_constant(ir_graph *graph, int64_t constant);
ir_node *ir_pointer(ir_graph *graph, const void *pointer);
ir_node *ir_float(ir_graph *graph, double real);
ir_node *ir_frame(ir_graph *graph, int32_t offset);
ir_node *ir_context(ir_graph *graph);

static inline bool ir_is_constant(const ir_node *node) {
    return node && node->operation == IR_CONSTANT;
}

static inline bool ir_is_fixed(const ir_node *node) {
    return node->operation <= IR_CONTEXT;
}

static inline bool ir_same(const ir_node *one, const ir_node *other) {
    return one == other || (one && other && ir_is_fixed(one) && one->operation == other->operation &&
                            one->constant == other->constant && one->is_float == other->is_float);
}

static inline ir_condition ir_not(ir_condition condition) {
    condition.comparison ^= 1;
    return condition;
}

static inline ir_condition ir_compare(ir_node *left, ir_comparison comparison, ir_node *right) {
    return (ir_condition){comparison, left, right};
}

static inline ir_condition ir_compare_to(ir_graph *graph, ir_node *left, ir_comparison comparison, int64_t right) {
    return (ir_condition){comparison, left, ir_constant(graph, right)};
}

static inline ir_condition ir_always(ir_graph *graph, bool truth) {
    return ir_compare_to(graph, ir_constant(graph, truth), IR_NOT_EQUAL, 0);
}

ir_block *ir_new_block(ir_graph *graph, bool is_cold);
// Gives the current block its place in the layout, if it has none yet.
void ir_place(ir_graph *graph);
ir_node *ir_parameter(ir_graph *graph, ir_block *block, bool is_float);
// Ends the current block with a jump. The target knows only what all its predecessors do.
void ir_jump(ir_graph *graph, ir_block *target, ir_node *const *arguments);
// Goes on where the condition holds, and gives the block where it does not.
ir_block *ir_branch(ir_graph *graph, ir_condition condition, bool otherwise_is_cold);
void ir_guard(ir_graph *graph, ir_condition condition, const ir_snapshot *snapshot);
// Appends the node that ends the current block.
ir_node *ir_end(ir_graph *graph, ir_operation operation, uint32_t count, ir_node *const *inputs);

// A merge of up to two values, for a few branches inside one operation.
typedef struct ir_join {
    bool is_cold; // The ways to it by ir_join_if().
    ir_block *block;
    ir_node *values[2];
} ir_join;

// Each of these brings `first` and `second`, which may be NULL, to the join. The first is not taken where it cannot be.
void ir_join_if(ir_graph *graph, ir_join *join, ir_condition condition, ir_node *first, ir_node *second);
void ir_join_with(ir_graph *graph, ir_join *join, ir_node *first, ir_node *second);
// Brings the last values and goes on after the join; gives the first.
ir_node *ir_join_end(ir_graph *graph, ir_join *join, ir_node *first, ir_node *second);

// simplify.c

ir_node *ir_binary(ir_graph *graph, ir_operation operation, ir_node *left, ir_node *right);
ir_node *ir_binary_with(ir_graph *graph, ir_operation operation, ir_node *left, int64_t right);
ir_node *ir_unary(ir_graph *graph, ir_operation operation, ir_node *input);
// The same bits, as a float or not.
ir_node *ir_as(ir_graph *graph, ir_node *input, bool is_float);
ir_node *ir_test(ir_graph *graph, ir_condition condition);
ir_node *ir_select(ir_graph *graph, ir_condition condition, ir_node *if_true, ir_node *if_false);
// Simplifies the condition too.
ir_truth ir_decide(ir_graph *graph, ir_condition *condition);

ir_address ir_at(ir_node *base, int64_t offset);
// `size` is 1, 2, 4, 8 or 16.
ir_address ir_indexed(ir_graph *graph, ir_node *base, ir_node *index, uint32_t size, int32_t offset);
ir_node *ir_address_of(ir_graph *graph, ir_address address);
ir_node *ir_load(ir_graph *graph, ir_address address, uint32_t width, uint32_t memory);
ir_node *ir_load_float(ir_graph *graph, ir_address address, uint32_t memory);
// Tracks nothing: follow it with ir_forget() and ir_note_contents().
void ir_store(ir_graph *graph, ir_address address, uint32_t width, ir_node *value);
void ir_add_to_memory(ir_graph *graph, ir_address address, uint32_t width, int32_t amount);

static inline ir_address ir_past(ir_address address, int32_t offset) {
    address.offset += offset;
    return address;
}

// facts.c

typedef struct ir_key {
    uint32_t kind; // An operation, with a comparison or a width and a scale above it.
    ir_node *left;
    ir_node *right;
    int64_t constant;
} ir_key;

// NULL if nothing that still holds is known.
ir_node *ir_recall(ir_graph *graph, ir_key key, uint32_t memory);
// With IR_UNTRACKED it holds for good.
void ir_note(ir_graph *graph, ir_key key, ir_node *result);
ir_key ir_key_of_address(ir_address address, uint32_t width);
void ir_note_contents(ir_graph *graph, ir_address address, uint32_t width, ir_node *value);
void ir_note_condition(ir_graph *graph, ir_condition condition);
ir_truth ir_recall_condition(ir_graph *graph, ir_condition condition);
void ir_forget(ir_graph *graph, uint32_t memory);
// All that has been forgotten since `earlier`, which `facts` must have grown from.
uint32_t ir_forgotten_since(const struct ir_fact *facts, const struct ir_fact *earlier);
const struct ir_fact *ir_common_facts(ir_graph *graph, const struct ir_fact *one, const struct ir_fact *other);

// liveness.c: removes dead nodes, folds loads into their users, and finds the values live into each block.
void ir_finish(ir_graph *graph);

static inline bool ir_is_live_into(const ir_block *block, const ir_node *node) {
    return node->bit && block->live[(node->bit - 1) / 64] >> (node->bit - 1) % 64 & 1;
}

#pragma GCC visibility pop
