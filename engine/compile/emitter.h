// Building one function's instructions. Private to compile/.
//
// Temporaries are a stack: a result goes right above the highest one still in use. So an argument lands where its
// callee wants it, and all that lies above a call's frame is dead.
#pragma once
#include "compile/compiler.h"

enum { ZL_BORROWED = ZL_TEMPORARY + 1 }; // A temporary that the instruction only looks at.

typedef struct zl_operand {
    uint32_t kind;
    uint32_t index; // Of a constant, a local or a temporary; or a plain number.
} zl_operand;

typedef uint32_t zl_label; // Never 0.

// An instruction before registers and jumps have their final offsets.
typedef struct zl_draft {
    zl_opcode opcode;
    uint16_t flags;
    uint32_t line;
    zl_operand a, b, c;
    union {
        struct {
            uint32_t d; // A label, a temporary or a number.
            uint32_t e;
        };
        const void *pointer;
    };
} zl_draft;

// A construct that break, continue, return and goto have to leave properly.
typedef struct zl_control {
    enum { ZL_CONTROL_LOOP, ZL_CONTROL_SWITCH, ZL_CONTROL_TRY, ZL_CONTROL_FINALLY } kind;
    const struct zl_control *outer;
    zl_operand held; // A temporary to free on the way out; for a try, the registers of its finally.
    zl_live_kind held_kind;
    zl_label break_label;
    zl_label continue_label;
    zl_label finally_label;
} zl_control;

typedef struct zl_goto_site {
    zl_string *name;
    const zl_control *control;
    uint32_t position; // Where a goto starts: one instruction for each control, then its jump.
    uint32_t line;
    zl_label label;
} zl_goto_site;

typedef struct zl_temporary {
    zl_live_kind kind;
    uint32_t start;
} zl_temporary;

typedef struct zl_switch_table {
    uint32_t position;
    zl_array *labels;
} zl_switch_table;

typedef struct zl_emitter {
    struct zl_emitter *outer;
    zl_function *function;
    const zl_class_state *class;
    bool has_this; // $this exists whenever the code runs.
    bool in_constant;
    bool has_checkpoint;
    bool shows_variables;       // It calls compact() or the like.
    bool knows_response_header; // It has assigned $http_response_header, or been told not to read it.
    uint32_t last_label_position;
    ZL_VECTOR(zl_draft) code;
    ZL_VECTOR(zl_value) constants;
    ZL_VECTOR(zl_string *) locals;
    zl_array *local_index; // Once there are too many to search.
    ZL_VECTOR(zl_temporary) temporaries;
    uint32_t temporary_peak;
    ZL_VECTOR(uint32_t) labels;
    ZL_VECTOR(zl_live_range) live_ranges;
    ZL_VECTOR(zl_try_region) try_regions;
    ZL_VECTOR(zl_capture) captures;
    ZL_VECTOR(zl_static_variable) statics;
    ZL_VECTOR(zl_switch_table) switches;
    ZL_VECTOR(zl_goto_site) gotos;
    ZL_VECTOR(zl_goto_site) goto_labels;
    zl_array *goto_label_index; // By name; NULL before the first.
    const zl_control *control;
    struct zl_chain *chain; // The `?->` chain being compiled.
} zl_emitter;

#define ZL_NO_OPERAND ((zl_operand){ZL_NONE, 0})

static inline zl_operand zl_temporary_at(uint32_t index) {
    return (zl_operand){ZL_TEMPORARY, index};
}

static inline zl_operand zl_borrow(zl_operand operand) {
    return operand.kind == ZL_TEMPORARY ? (zl_operand){ZL_BORROWED, operand.index} : operand;
}

static inline uint32_t zl_position(const zl_compiler *compiler) {
    return compiler->emitter->code.count;
}

static inline zl_draft *zl_last_draft(zl_compiler *compiler) {
    return &compiler->emitter->code.items[zl_position(compiler) - 1];
}

static inline zl_value zl_constant_of(const zl_compiler *compiler, zl_operand operand) {
    return compiler->emitter->constants.items[operand.index];
}

// emitter.c

void zl_begin_function(zl_compiler *compiler, zl_emitter *emitter, zl_function *function);
void zl_end_function(zl_compiler *compiler);
zl_operand zl_constant_operand(zl_compiler *compiler, zl_value value);
// For the engine's own data; `slot` may be 0.
zl_operand zl_pointer_operand(zl_compiler *compiler, const void *pointer, uint32_t slot);
zl_operand zl_local_operand(zl_compiler *compiler, zl_string *name);
// No operand when the function has no such local yet.
zl_operand zl_find_local(const zl_emitter *emitter, zl_string *name);

// The index that the next result will get.
uint32_t zl_next_temporary(zl_compiler *compiler);
// The frame owns the temporary from the next instruction on, or no longer does.
zl_operand zl_define_temporary(zl_compiler *compiler, uint32_t index, zl_live_kind kind);
void zl_kill_temporary(zl_compiler *compiler, zl_operand operand);
// Takes `count` registers; the first is of the given kind, and the others are reserved.
zl_operand zl_reserve_temporaries(zl_compiler *compiler, uint32_t count, zl_live_kind kind);
void zl_kill_temporaries_from(zl_compiler *compiler, uint32_t index);

// Consumes the temporaries among the operands. The draft holds until the next instruction is added.
zl_draft *zl_emit(zl_compiler *compiler, zl_opcode opcode, zl_operand a, zl_operand b, zl_operand c, uint32_t flags);
// With a new temporary as c.
zl_operand zl_emit_value(zl_compiler *compiler, zl_opcode opcode, zl_operand a, zl_operand b, uint32_t flags);
// Gives the last instruction a new temporary as c.
zl_operand zl_give_result(zl_compiler *compiler);
// A copy in a temporary, unless it is one.
zl_operand zl_to_temporary(zl_compiler *compiler, zl_operand operand);
zl_operand zl_move_to(zl_compiler *compiler, zl_operand operand, uint32_t index);
void zl_assign_local(zl_compiler *compiler, zl_operand local, zl_operand value);
void zl_discard(zl_compiler *compiler, zl_operand operand);
// Frees a temporary on one path, and leaves it live for the code that follows.
void zl_emit_free(zl_compiler *compiler, zl_operand temporary, zl_live_kind kind);

zl_label zl_new_label(zl_compiler *compiler);
void zl_bind_label(zl_compiler *compiler, zl_label label);
void zl_emit_jump(zl_compiler *compiler, zl_label label);
// Jumps if the operand's truth is `sense`. A test that has just made it does the jumping itself.
void zl_emit_branch(zl_compiler *compiler, zl_operand operand, bool sense, zl_label label);
zl_operand zl_emit_not(zl_compiler *compiler, zl_operand operand);

// fold.c

// Replaces the node by a LITERAL if its value is known now and computing it raises nothing.
bool zl_fold(zl_compiler *compiler, zl_node *node);

// expression.c

zl_operand zl_compile_expression(zl_compiler *compiler, zl_node *node);
void zl_compile_effect(zl_compiler *compiler, zl_node *node);
void zl_compile_branch(zl_compiler *compiler, zl_node *node, bool sense, zl_label label);
zl_operand zl_compile_class_operand(zl_compiler *compiler, zl_node *node);
// Adds the name and its slots to the instruction that is emitted.
zl_draft *zl_emit_global_name(zl_compiler *compiler, zl_opcode opcode, zl_symbol_kind kind, const zl_node *name);
void zl_check_nesting(zl_compiler *compiler);

// path.c: variables, elements and properties

// One link of a path, with its operands already evaluated.
typedef struct zl_path_step {
    zl_node_kind kind; // VARIABLE, DIMENSION, PROPERTY or STATIC_PROPERTY
    uint32_t flags;
    uint32_t line;
    zl_operand class;
    zl_operand key;
} zl_path_step;

// All keys are evaluated before any step is taken.
typedef struct zl_path {
    zl_operand base;
    ZL_VECTOR(zl_path_step) steps;
    bool may_write; // Although it is compiled for reading.
} zl_path;

bool zl_is_variable(const zl_node *node);
bool zl_is_call(const zl_node *node);
bool zl_is_variable_named(const zl_node *node, const char *name);
// Whether it is `$name` for an ordinary local.
bool zl_is_local(const zl_node *node);
bool zl_is_short_circuited(const zl_node *node);
void zl_check_writable(zl_compiler *compiler, const zl_node *node);

zl_path zl_compile_path(zl_compiler *compiler, zl_node *node, zl_access access);
// For one that is walked to read or to write, as the callee decides.
zl_path zl_compile_argument_path(zl_compiler *compiler, zl_node *node);
// Takes all the steps. `flags` are the last step's zl_fetch_flags.
zl_operand zl_walk_path(zl_compiler *compiler, const zl_path *path, uint32_t flags);
// Takes all but the last step, and gives the operand a for that one.
zl_operand zl_walk_to_last(zl_compiler *compiler, const zl_path *path, zl_access access);
// Calls `visit` on each operand that the path holds.
void zl_each_path_operand(zl_compiler *compiler, zl_path *path, void (*visit)(zl_compiler *, zl_operand *));
// A variable or a call: as a value, quietly, or as a link of the enclosing chain.
zl_operand zl_compile_read(zl_compiler *compiler, zl_node *node, zl_access access);
zl_operand zl_compile_link(zl_compiler *compiler, zl_node *node, zl_access access);
zl_operand zl_compile_class_link(zl_compiler *compiler, zl_node *class);
// A call that ends its chain, with zl_call_flags.
zl_operand zl_compile_whole_call(zl_compiler *compiler, zl_node *node, uint32_t flags);
// The object of a method call; no operand for a $this that is certain.
zl_operand zl_compile_receiver(zl_compiler *compiler, zl_node *call);
zl_operand zl_compile_isset(zl_compiler *compiler, zl_node *node);
zl_operand zl_compile_empty(zl_compiler *compiler, zl_node *node);
void zl_compile_unset(zl_compiler *compiler, zl_node *node);
// A temporary with a reference to a variable, or with what a call or any other expression gives.
zl_operand zl_compile_reference(zl_compiler *compiler, zl_node *node, zl_reference_use use);

// assign.c

// ASSIGN, ASSIGN_REFERENCE, ASSIGN_OPERATION, ASSIGN_COALESCE or STEP.
zl_operand zl_compile_assignment(zl_compiler *compiler, zl_node *node, bool wants_result);
// Assigns a value, or with ZL_UPDATE_BIND a reference, to a variable or an array pattern.
void zl_assign_to(zl_compiler *compiler, zl_node *target, zl_operand value, zl_update_flags kind);
bool zl_pattern_has_references(const zl_node *pattern);
// For a second branch that consumes the same path.
void zl_revive_path(zl_compiler *compiler, zl_path *path);

// call.c

// As a link of the enclosing chain. `flags` are zl_call_flags.
zl_operand zl_compile_call(zl_compiler *compiler, zl_node *node, uint32_t flags);
// After a call in write context: an error if it became an instruction of its own.
void zl_refuse_intrinsic_target(zl_compiler *compiler);
zl_operand zl_compile_new(zl_compiler *compiler, zl_node *node);

// arguments.c

// Compiles the arguments and the call of a frame that has been prepared, or that `builtin` (else NULL) needs no
// preparing for.
zl_operand zl_compile_arguments(zl_compiler *compiler, zl_operand frame, zl_node *arguments, const zl_function *builtin,
                                uint32_t flags);
// For a callback: the arguments after the first, by value; or `with_array`, the elements of the second.
zl_operand zl_compile_forwarded_arguments(zl_compiler *compiler, zl_operand frame, zl_node *arguments, bool with_array);
// Whether they are few and all positional.
bool zl_arguments_are_direct(const zl_node *arguments);

// array.c

zl_operand zl_compile_array(zl_compiler *compiler, zl_node *node);

// selection.c

void zl_compile_switch(zl_compiler *compiler, zl_node *node);
zl_operand zl_compile_match(zl_compiler *compiler, zl_node *node);

// control.c

// Makes a copy of the control the innermost, until the caller restores `emitter->control`.
void zl_push_control(zl_compiler *compiler, zl_control control);
void zl_compile_loop(zl_compiler *compiler, zl_node *node);
void zl_compile_foreach(zl_compiler *compiler, zl_node *node);
void zl_compile_break(zl_compiler *compiler, zl_node *node);
void zl_compile_return(zl_compiler *compiler, zl_node *value);
void zl_compile_final_return(zl_compiler *compiler);
void zl_compile_try(zl_compiler *compiler, zl_node *node);
void zl_compile_goto(zl_compiler *compiler, zl_node *node);
void zl_resolve_gotos(zl_compiler *compiler);

// statement.c

void zl_compile_statement(zl_compiler *compiler, zl_node *node);
void zl_compile_top_statement(zl_compiler *compiler, zl_node *node);

// function.c

zl_function *zl_new_function(zl_compiler *compiler, zl_string *name, uint32_t flags);
zl_operand zl_compile_closure(zl_compiler *compiler, zl_node *node);
zl_operand zl_compile_yield(zl_compiler *compiler, zl_node *node);
