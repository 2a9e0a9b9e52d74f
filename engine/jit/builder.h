// From bytecode and feedback to a graph, in one forward walk that inlines as it goes.
//
// The walk keeps a model of the interpreter's registers, the slots. A slot's words reach its frame only when something
// else may look there, and a slot may hold a value without a count while its lender keeps the value alive.
// An instruction makes all of its checks before it changes anything, so that a failed one can start it again: in the
// interpreter, or in its runtime function once the site has shown that it needs one.
#pragma once
#include "jit/emitter.h"

#include <setjmp.h>

#pragma GCC visibility push(hidden)

// The kinds of memory that stores tell apart.
enum {
    JIT_MEMORY_ARRAY = 1 << 1, // Headers and key tables.
    JIT_MEMORY_ELEMENT = 1 << 2,
    JIT_MEMORY_ELEMENT_NUMBER = 1 << 3,
    JIT_MEMORY_REFERENCE = 1 << 4,
    JIT_MEMORY_CONTEXT = 1 << 5,
    JIT_MEMORY_STATIC = 1 << 6,
    JIT_MEMORY_OBJECT = 1 << 7,
    JIT_MEMORY_FIRST_PROPERTY = 1 << 8,
    JIT_MEMORY_PROPERTIES = UINT32_MAX << 8,
    JIT_MEMORY_ANY = IR_EVERYTHING & ~IR_IMMUTABLE,
};

typedef uint32_t jit_slot;

enum {
    JIT_NO_SLOT,
    JIT_FIRST_HAND, // One for each operand that is a constant or lies on the heap.
    JIT_OLD_HAND = JIT_FIRST_HAND + 3,
    // The three slots of a frame's header.
    JIT_CALLEE = 0, // The tag is the function; the payload, $this or the called class.
    JIT_FLAGS = 1,
    JIT_CLOSURE = 2,
    // Lenders other than slots.
    JIT_OWNED = JIT_NO_SLOT,
    JIT_LASTING = JIT_HANDS, // The outermost frame's header, which outlives everything in the code.
    JIT_HEAP = UINT16_MAX,
};

enum {
    JIT_PAYLOAD_DIRTY = 1 << 0, // The frame does not have it yet.
    JIT_TAG_DIRTY = 1 << 1,
    JIT_SCALAR_IN_FRAME = 1 << 2, // Whatever is dirty, the frame's tag needs no release.
    JIT_EXACT = 1 << 3,           // Its class is `class` itself.
    JIT_HEADER = 1 << 4,          // The tag comes first.
    JIT_HALF = 1 << 5,            // The tag has four bytes.
    JIT_NO_COUNT = 1 << 6,        // A header that is not meant to have a count of its object.
    JIT_SPENT = 1 << 7,           // The instruction has consumed it, and has still to release it.
    JIT_UNMARKED = 1 << 8,        // A built-in's argument: its tag does not say that it is borrowed.
    JIT_TAKES_VALUES = 1 << 9,    // A callee with no parameter by reference.
    JIT_DIRTY = JIT_PAYLOAD_DIRTY | JIT_TAG_DIRTY,
};

// A node that is NULL has to be loaded from the frame.
typedef struct jit_value {
    ir_node *payload;
    ir_node *tag;
    const zl_class *class;     // If it is an object: it is an instance of this.
    const zl_symbol *declared; // And of the class of this name.
    uint32_t memory;           // What a target points into.
    uint32_t birth;            // Tells one assignment from another.
    uint16_t kinds;            // 0 when the slot is not in use.
    uint16_t lender;
    uint16_t flags;
} jit_value;

typedef struct jit_state {
    jit_value *slots;
    uint32_t count;
    uint32_t written; // How many inlined frames have their function and caller stored.
    int32_t current;  // The depth of cx->frame, or one of these:
} jit_state;

enum { JIT_CALLER_IS_CURRENT = -1, JIT_NONE_IS_CURRENT = -2 };

// A block that has not ended, on its way to an instruction.
typedef struct jit_edge {
    ir_block *block;
    jit_state state;
    struct jit_edge *next;
} jit_edge;

// The instructions from `start` to `end`. Loops nest.
typedef struct jit_loop {
    uint32_t start;
    uint32_t end;
    bool is_innermost;
    struct jit_loop_shape *shape;
} jit_loop;

typedef struct jit_frame {
    struct jit_frame *caller;
    const zl_function *function;
    const zl_profile *profile;
    jit_scope *scope;
    jit_slot base; // Of its header.
    int32_t depth;
    jit_edge **pending; // By position.
    jit_loop **loops;   // By start.
    uint64_t *live;     // By position: which of the first 64 locals will be read.
    jit_edge *returns;
    uint32_t caller_slot_count;
    struct jit_finally *finally;
} jit_frame;

// An instruction can take several passes: one for each case that it splits off, and one for the runtime function.
typedef struct jit_attempt {
    jmp_buf abandon;
    jit_edge *retries;
    jit_edge *fallbacks;
} jit_attempt;

// Where the walk is.
typedef struct jit_point {
    jit_frame *frame;
    const zl_instruction *ip;
    uint32_t position;
    jit_site site;
    uint16_t digest;
    jit_exit_kind exit_kind;    // What a failed guard does.
    jit_exit_kind raising_kind; // What an exception does.
    jit_attempt *attempt;
} jit_point;

typedef struct jit_builder {
    ir_graph *graph;
    zl_arena *arena;
    zl_jit *jit;
    jit_entry *entry;
    jit_state state;
    jit_point at;
    jit_slot operands[3];
    const ir_snapshot *snapshot; // Of the state as it is, or NULL.
    uint32_t slot_limit;
    uint32_t births;
    jit_slot exposed_end; // The locals before this can be reached by name, so any PHP code may change them.
    bool speculates;      // Code that has never run is left out.
    bool checks_depth;    // Recursion through this code is stopped in time.
    uint32_t hot_calls;
    uint32_t loop_depth;
    uint32_t inlined_size;
    jmp_buf too_large;
} jit_builder;

typedef void (*jit_lowering)(jit_builder *builder);

static inline jit_value *jit_at(const jit_builder *builder, jit_slot slot) {
    return &builder->state.slots[slot];
}

static inline jit_slot jit_register(const jit_builder *builder, int32_t offset) {
    return builder->at.frame->base + (uint32_t)offset / sizeof(zl_value);
}

static inline int32_t jit_offset_of(jit_slot slot) {
    return (int32_t)((slot - JIT_HANDS) * sizeof(zl_value));
}

static inline bool jit_has(const jit_builder *builder, jit_trait trait) {
    return builder->at.site.traits & trait;
}

// Whether it is surely of one of these kinds.
static inline bool jit_is(const jit_value *value, uint32_t kinds) {
    return !(value->kinds & JIT_KINDS & ~kinds);
}

static inline bool jit_is_borrowed(const jit_value *value) {
    return value->lender != JIT_OWNED && !(value->flags & JIT_NO_COUNT);
}

// Of the innermost frame.
static inline bool jit_is_local(const jit_builder *builder, jit_slot slot) {
    const jit_frame *frame = builder->at.frame;
    return slot - (frame->base + ZL_FRAME_HEADER_REGISTERS) < frame->function->local_count;
}

static inline bool jit_is_exposed(const jit_builder *builder, jit_slot slot) {
    return slot >= JIT_HANDS + ZL_FRAME_HEADER_REGISTERS && slot < builder->exposed_end;
}

static inline const void *jit_in_generation(const jit_builder *builder, uint32_t offset) {
    return offset ? builder->jit->generation->base + offset : NULL;
}

static inline zl_value jit_literal(const jit_builder *builder, int32_t offset) {
    return zl_peek(NULL, builder->at.ip, ZL_CONSTANT, offset);
}

static inline ir_node *jit_number(jit_builder *builder, int64_t number) {
    return ir_constant(builder->graph, number);
}

static inline ir_condition jit_compare(jit_builder *builder, ir_node *left, ir_comparison comparison, int64_t right) {
    return ir_compare_to(builder->graph, left, comparison, right);
}

// Loads a member of the C struct that `base` points at.
#define JIT_FIELD(builder, base, type, member, memory)                                                                 \
    ir_load((builder)->graph, ir_at(base, offsetof(type, member)), sizeof(((type *)0)->member), memory)
#define JIT_SET_FIELD(builder, base, type, member, value)                                                              \
    ir_store((builder)->graph, ir_at(base, offsetof(type, member)), sizeof(((type *)0)->member), value)
#define JIT_CONTEXT_FIELD(builder, member)                                                                             \
    JIT_FIELD(builder, ir_context((builder)->graph), zl_context, member, IR_UNTRACKED)

// slots.c

jit_value jit_constant(jit_builder *builder, zl_value constant);
// Of exactly one kind; a string or an array is counted.
jit_value jit_typed(jit_builder *builder, zl_kind kind, ir_node *payload);
jit_value jit_bool(jit_builder *builder, ir_condition condition);
// Adds JIT_COUNTED if any of the kinds can have a count.
uint16_t jit_with_counts(uint32_t kinds);
// Of a constant one.
uint16_t jit_kinds_of_tag(const ir_node *tag);
// Narrows what is known of one value, or of a slot and all others with the same tag.
void jit_narrow(jit_builder *builder, jit_value *value, uint32_t kinds);
void jit_refine(jit_builder *builder, jit_state *state, jit_slot slot, uint32_t kinds);
void jit_learn_class(jit_state *state, jit_slot slot, const zl_class *class, bool is_exact);
ir_node *jit_tag(jit_builder *builder, jit_slot slot);
ir_node *jit_payload(jit_builder *builder, jit_slot slot);
ir_node *jit_word(jit_builder *builder, jit_slot slot);  // The payload, not as a float.
ir_node *jit_float(jit_builder *builder, jit_slot slot); // Of a number.
// The slot's value, borrowed from it.
jit_value jit_borrow(jit_builder *builder, jit_slot slot);
// Whether that many more slots fit the model; and adding unused ones, up to `end`.
bool jit_has_room(const jit_builder *builder, size_t count);
void jit_make_room(jit_builder *builder, jit_slot end);
// These two overwrite a slot that has nothing to release.
void jit_set(jit_builder *builder, jit_slot slot, jit_value value);
void jit_move(jit_builder *builder, jit_slot from, jit_slot to);
// Something else has written an owned value of these kinds to the frame.
void jit_set_unknown(jit_builder *builder, jit_slot slot, uint32_t kinds);
void jit_kill(jit_builder *builder, jit_slot slot);
void jit_flush(jit_builder *builder, jit_slot slot, uint32_t words);
void jit_drop_nodes(jit_value *value);
// False for a local that is assigned again, if at all, before anything reads it.
bool jit_will_read(const jit_builder *builder, jit_slot slot, uint32_t position);
// Forgets locals that will not be read and need no release.
void jit_prune(jit_builder *builder, uint32_t position);

// counts.c

void jit_own(jit_builder *builder, jit_slot slot);
// Before a lender changes or goes: its borrowers of these kinds take counts, but for one slot.
void jit_call_in(jit_builder *builder, uint32_t lender, uint32_t kinds, jit_slot spared);
// For a value that something else is about to change or take: it gets a count, and its borrowers get theirs.
void jit_surrender(jit_builder *builder, jit_slot slot);
// Whether nothing of the innermost frame's own keeps it alive.
bool jit_is_lent_from_outside(const jit_builder *builder, jit_slot slot);
// Hands a slot's borrowers on to another lender.
void jit_relend(jit_builder *builder, jit_slot from, uint32_t to);
// For a value that has just left the heap, and that the slot now owns.
void jit_take_from_heap(jit_builder *builder, jit_slot slot);
// Leaves the slot unused.
void jit_release(jit_builder *builder, jit_slot slot);
// For a value that something else is known to hold.
void jit_release_shared(jit_builder *builder, jit_slot slot);
// Gives a value with a count of its own, for the heap. With `consumes`, the slot goes.
jit_value jit_take(jit_builder *builder, jit_slot slot, bool consumes);
// Makes the frames and cx->frame what the interpreter's would be, for code that may do anything.
void jit_publish(jit_builder *builder);
void jit_link_frames(jit_builder *builder);
void jit_after_call(jit_builder *builder);

// guards.c

const ir_snapshot *jit_snapshot_for(jit_builder *builder, jit_exit_kind kind, bool counts, uint32_t target);
void jit_exit_to(jit_builder *builder, jit_exit_kind kind, bool counts);
// Goes on where the condition holds, and adds the other way to a list.
jit_edge *jit_branch_off(jit_builder *builder, ir_condition condition, bool is_cold, jit_edge **list);
// Leaves the instruction to its runtime function.
_Noreturn void jit_give_up(jit_builder *builder);
void jit_require(jit_builder *builder, ir_condition condition);
// False where the condition is known not to hold. Otherwise the instruction gets another pass for that case.
bool jit_split(jit_builder *builder, ir_condition condition);
// Splits if the feedback has seen both outcomes, and requires the one that it has seen otherwise.
bool jit_follow(jit_builder *builder, ir_condition condition, bool saw_true, bool saw_false);
void jit_raise_if(jit_builder *builder, ir_condition condition);
void jit_check_interrupts(jit_builder *builder, uint32_t target);
ir_condition jit_kind_test(jit_builder *builder, jit_slot slot, uint32_t kinds);
void jit_expect(jit_builder *builder, jit_slot slot, uint32_t kinds);
// Those seen if they are few, else all that are defined.
uint32_t jit_likely_kinds(uint32_t seen);
// Requires a value that is neither undefined nor a reference, and of the kinds seen if those are few.
void jit_expect_seen(jit_builder *builder, jit_slot slot, uint32_t seen);
// The first of the groups of kinds, which end with 0, that the slot is seen to be in. Gives up on the rest.
uint32_t jit_choose_among(jit_builder *builder, jit_slot slot, uint32_t seen, const uint16_t *groups);
#define JIT_CHOOSE(builder, slot, seen, ...) jit_choose_among(builder, slot, seen, (const uint16_t[]){__VA_ARGS__, 0})
// Calls of C functions. A helper may allocate, inside JIT_HIDING; a leaf may not.
ir_node *jit_call_leaf(jit_builder *builder, const void *function, uint32_t count, ir_node *const *arguments);
ir_node *jit_call_helper(jit_builder *builder, const void *function, uint32_t count, ir_node *const *arguments);
#define JIT_LEAF(builder, function, ...) jit_call_leaf(builder, function, IR_INPUTS(__VA_ARGS__))
#define JIT_HELPER(builder, function, ...)                                                                             \
    jit_call_helper(builder, function, IR_INPUTS(ir_context((builder)->graph), __VA_ARGS__))
// The zl_value that the call just made returns.
jit_value jit_returned(jit_builder *builder, ir_node *call, uint32_t kinds);

// operands.c

// Somewhere that a value can be written to. Its present value is in `slot`: the local itself, or else a hand.
typedef struct jit_place {
    jit_slot slot;
    ir_address address;
    uint32_t memory;
    ir_node *reference; // The one that it lies in, if any.
} jit_place;

static inline uint32_t jit_seen(const jit_builder *builder, jit_operand operand) {
    return builder->at.site.kinds[operand];
}

// The operand, through a reference if it has been seen to be one. It may still be undefined, or a reference.
jit_slot jit_operand_slot(jit_builder *builder, jit_operand operand);
// The same, required to be a plain value.
jit_slot jit_read(jit_builder *builder, jit_operand operand);
// The same, but it may be undefined.
jit_slot jit_read_quietly(jit_builder *builder, jit_operand operand);
// The operand for use as a result: a temporary itself, or else borrowed.
void jit_copy_operand(jit_builder *builder, jit_operand operand, jit_slot to);
// Puts the value at an address in a hand, borrowed and through a reference. It is undefined only if that has been seen.
jit_place jit_open(jit_builder *builder, jit_slot hand, ir_address address, uint32_t memory, uint32_t seen);
// Operand a of a write.
jit_place jit_open_target(jit_builder *builder);
// Requires a reference, if there is one, to have no typed property bound to it.
void jit_require_untyped(jit_builder *builder, ir_node *reference);
// Requires a local to be a plain one or a reference without types.
void jit_prepare_local(jit_builder *builder, jit_slot local, uint32_t seen);
// These take the value in a slot over, and release what it replaces.
void jit_replace_local(jit_builder *builder, jit_slot local, jit_slot source); // Even a reference.
void jit_assign_local(jit_builder *builder, jit_slot local, jit_slot source);
void jit_assign(jit_builder *builder, jit_place place, jit_slot source, bool consumes);
void jit_store_value(jit_builder *builder, ir_address address, uint32_t memory, jit_value value);
// Lets go of the operands that are only borrowed, before a release makes them take counts.
void jit_drop_borrowed(jit_builder *builder, jit_slot spared);
// Releases the operands that are temporaries or in hand.
void jit_consume(jit_builder *builder);
// Moves the result from its hand to operand c.
void jit_store_result(jit_builder *builder);
// These end an instruction: with a result that is in hand already, or that is given.
void jit_deliver(jit_builder *builder);
void jit_produce(jit_builder *builder, jit_value result);
// Gives the edge of its jump, if any.
jit_edge *jit_decide(jit_builder *builder, ir_condition condition);
// The same for a test of a slot's kind, which each outcome then knows.
void jit_decide_kinds(jit_builder *builder, jit_slot slot, uint32_t kinds);
// Jumps where the condition holds, and gives that edge, if there is one and it leads anywhere.
jit_edge *jit_jump_if(jit_builder *builder, ir_condition condition, int32_t distance);

// merge.c

// Ends the current block's part in the walk, and adds it to a list.
jit_edge *jit_leave_for(jit_builder *builder, jit_edge **list);
void jit_restore(jit_builder *builder, const jit_edge *edge);
// Goes on from all the edges of a list, and empties it. False if there are none.
bool jit_merge(jit_builder *builder, jit_edge **list);

// loops.c

void jit_walk_loop(jit_builder *builder, jit_loop *loop);

// analysis.c

void jit_analyse(jit_builder *builder, jit_frame *frame);
// Whether the instruction may change the local or the temporary that its operand a, or b, names.
bool jit_changes_operands(const zl_instruction *ip);

// walk.c

jit_frame *jit_new_frame(jit_builder *builder, const zl_function *function, jit_slot base);
void jit_visit(jit_builder *builder, uint32_t position);
void jit_walk(jit_builder *builder, uint32_t first, uint32_t last, const jit_loop *inside);
// The last pass is left as the current block, and the others are added to `done`.
void jit_attempt_with(jit_builder *builder, jit_lowering lowering, jit_lowering fallback, jit_edge **done);
// Leaves the current block for an instruction. NULL if that has never run.
jit_edge *jit_go(jit_builder *builder, uint32_t position);
jit_edge *jit_jump(jit_builder *builder, int64_t distance);
// How often the instruction has run while it was recorded.
uint32_t jit_count_at(const jit_frame *frame, uint32_t position);

// prologue.c: builds the whole graph. False if the function is too large.
bool jit_build(jit_builder *builder);

// generic.c

void jit_lower_generically(jit_builder *builder);
void jit_set_unknown_header(jit_builder *builder, jit_slot header);
void jit_publish_as_current(jit_builder *builder);
// Calls a function that may do anything.
ir_node *jit_call_runtime(jit_builder *builder, const void *function, uint32_t count, ir_node *const *arguments);
#define JIT_RUNTIME(builder, function, ...)                                                                            \
    jit_call_runtime(builder, function, IR_INPUTS(ir_context((builder)->graph), __VA_ARGS__))
void jit_raise_if_thrown(jit_builder *builder);

// dump.c
void jit_dump(const x86_emitter *emitter, const jit_entry *entry);

#pragma GCC visibility pop
