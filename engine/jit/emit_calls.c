// Machine code for calls, counts, exits, and a function's own beginning and end.
#include "jit/emitter.h"
#include "jit/packing.h"

enum { WORD = sizeof(uint64_t) };

static int32_t float_area_size(uint32_t registers, bool pads) {
    return (__builtin_popcount(registers & X86_FLOATS) + pads) * WORD;
}

int32_t x86_save(x86_section *section, uint32_t registers, bool pads) {
    if (registers & X86_FLOATS) {
        x86_immediate(section, X86_SUB, 8, x86_in(RSP), float_area_size(registers, pads));
    } else if (pads) {
        x86_push(section, RAX);
    }
    int32_t offset = -WORD;
    X86_EACH_REGISTER(registers & X86_FLOATS, which) x86_move(section, x86_at(RSP, offset += WORD), x86_in(which));
    for (x86_register which = R15; which > RAX; which--) {
        if (registers >> which & 1) x86_push(section, which);
    }
    return (__builtin_popcount(registers) + pads) * WORD;
}

void x86_restore(x86_section *section, uint32_t registers, bool pads) {
    X86_EACH_REGISTER(registers & X86_GENERAL, which) x86_pop(section, which);
    int32_t offset = -WORD;
    X86_EACH_REGISTER(registers & X86_FLOATS, which) x86_move(section, x86_in(which), x86_at(RSP, offset += WORD));
    if (registers & X86_FLOATS || pads)
        x86_immediate(section, X86_ADD, 8, x86_in(RSP), float_area_size(registers, pads));
}

static jit_step locate(const x86_emitter *emitter, jit_step step, const ir_node *node) {
    uint64_t offset = (uint64_t)node->constant - (uintptr_t)emitter->jit->generation->base;
    if (!ir_is_constant(node)) {
        step.source = node->place == X86_NONE ? JIT_FROM_STACK : JIT_FROM_REGISTER;
        step.value = node->place == X86_NONE ? node->spill - 1 : node->place;
    } else {
        step.source = offset <= UINT32_MAX ? JIT_FROM_GENERATION : JIT_FROM_VALUE;
        step.value = offset <= UINT32_MAX ? (int64_t)offset : node->constant;
    }
    return step;
}

static void write_record(x86_emitter *emitter, const ir_snapshot *values, uint32_t saved) {
    x86_section *exits = &emitter->sections[JIT_EXITS];
    const jit_snapshot *snapshot = (const jit_snapshot *)values;
    jit_exit record = *snapshot->record;
    record.saved = saved;
    jit_pack_record(exits, &record);
    for (uint32_t i = 0; i < record.step_count; i++) {
        jit_step step = snapshot->steps[i];
        if (step.source == JIT_FROM_NODE) step = locate(emitter, step, values->nodes[step.value]);
        jit_pack_step(exits, &step, i ? snapshot->steps[i - 1].word : 0);
    }
}

// After a call in `code`, before the record is written.
static void mark_record(x86_emitter *emitter, x86_section *code) {
    x86_number(code, JIT_RECORD_MARK, 1 + sizeof(int32_t));
    x86_aim(code, code->bytes.count, x86_here(&emitter->sections[JIT_EXITS]));
}

const uint8_t *x86_exit_for(x86_emitter *emitter, const ir_snapshot *snapshot) {
    if (snapshot == emitter->last_taken) return emitter->last_exit;
    emitter->last_taken = snapshot;
    emitter->last_exit = x86_here(&emitter->sections[JIT_EXITS]);
    x86_call(&emitter->sections[JIT_EXITS], emitter->jit->stubs.exit);
    write_record(emitter, snapshot, X86_GENERAL | X86_FLOATS);
    return emitter->last_exit;
}

// Out of line: the count has reached zero.
static void emit_destruction(x86_emitter *emitter, const ir_node *node, x86_register payload) {
    x86_section *code = emitter->code;
    x86_section *aside = emitter->code = &emitter->sections[JIT_RELEASES];
    bool has_floats = emitter->allocation.occupied & X86_FLOATS;
    x86_move(aside, x86_in(RAX), x86_in(payload));
    if (node->operation == IR_RELEASE) x86_load(emitter, R11, node->inputs[1]);
    x86_call(aside, node->operation == IR_RELEASE ? emitter->jit->stubs.destroy[has_floats] : emitter->jit->stubs.free);
    if (node->snapshot) mark_record(emitter, aside);
    x86_aim(aside, x86_jump_forward(aside, X86_ALWAYS), x86_here(code));
    if (node->snapshot) write_record(emitter, node->snapshot, X86_GENERAL | (has_floats ? X86_FLOATS : 0));
    emitter->code = code;
}

void x86_emit_count(x86_emitter *emitter, ir_node *node) {
    x86_section *code = emitter->code;
    x86_register payload = x86_register_of(emitter, node->inputs[0], RAX);
    bool may_be_static = !ir_is_constant(node->inputs[1]);
    assert(may_be_static || node->inputs[1]->constant & ZL_COUNTED);
    if (may_be_static) x86_immediate(code, X86_TEST, 4, x86_operand_of(emitter, node->inputs[1], R11), ZL_COUNTED);
    uint32_t skip = may_be_static ? x86_skip(code, X86_EQUAL) : 0;
    x86_unary_op(code, node->operation == IR_RETAIN ? X86_INC : X86_DEC, 4, x86_at(payload, 0));
    if (node->operation > IR_RELEASE_SHARED) {
        x86_aim(code, x86_jump_forward(code, X86_EQUAL), x86_here(&emitter->sections[JIT_RELEASES]));
        emit_destruction(emitter, node, payload);
    }
    if (may_be_static) x86_land(code, skip);
}

static uint32_t registers_of(const ir_snapshot *snapshot) {
    uint32_t registers = 0;
    for (uint32_t i = 0; snapshot && i < snapshot->count; i++) {
        if (snapshot->nodes[i]->place != X86_NONE) registers |= 1U << snapshot->nodes[i]->place;
    }
    return registers;
}

static uint32_t registers_needed_later(const x86_emitter *emitter) {
    uint32_t registers = 0;
    X86_EACH_REGISTER(emitter->allocation.occupied, which) {
        if (x86_is_needed_later(emitter, emitter->allocation.values[which])) registers |= 1U << which;
    }
    return registers;
}

static ir_node *second_result(const ir_node *call) {
    return call->next->operation == IR_SECOND ? call->next : NULL;
}

static void place_results(x86_emitter *emitter, ir_node *node, x86_register second_place) {
    ir_node *second = second_result(node);
    if (second) x86_move(emitter->code, x86_in(x86_define(emitter, second, RDX)), x86_in(second_place));
    if (node->uses) x86_move(emitter->code, x86_in(x86_define(emitter, node, X86_NONE)), x86_in(RAX));
}

void x86_emit_call(x86_emitter *emitter, ir_node *node) {
    static const x86_register parameters[] = {RDI, RSI, RDX, RCX, R8, R9};
    x86_section *code = emitter->code;
    uint32_t saved = (registers_needed_later(emitter) & ~X86_KEPT_BY_C) | registers_of(node->snapshot);
    bool pads = __builtin_parity(saved);
    emitter->pushed = x86_save(code, saved, pads);
    x86_transfer arguments[ZL_COUNT_OF(parameters)];
    for (uint32_t i = 0; i < node->input_count; i++)
        arguments[i] = (x86_transfer){x86_in(parameters[i]), node->inputs[i]};
    x86_move_all(emitter, arguments, node->input_count);
    x86_unary_op(code, X86_CALL, 4, jit_target(emitter->jit, code, (const void *)node->constant));
    if (node->snapshot) {
        mark_record(emitter, code);
        write_record(emitter, node->snapshot, saved);
    }
    bool restores_rdx = saved >> RDX & 1 && second_result(node);
    if (restores_rdx) x86_move(code, x86_in(R11), x86_in(RDX));
    x86_restore(code, saved, pads);
    emitter->pushed = 0;
    place_results(emitter, node, restores_rdx ? R11 : RDX);
}

// The first stack slot keeps the context, since a handler keeps no register but RBP.
void x86_emit_enter(x86_emitter *emitter, ir_node *node) {
    x86_section *code = emitter->code;
    x86_register function = x86_register_of(emitter, node->inputs[0], RAX);
    if (function == R13 || function == R14) x86_move(code, x86_in(RAX), x86_in(function));
    if (function == R13 || function == R14) function = RAX;
    x86_free_dead_registers(emitter);
    X86_EACH_REGISTER(emitter->allocation.occupied, which) x86_evict(emitter, which);
    x86_load(emitter, R13, node->inputs[1]);
    if (node->constant == offsetof(zl_function, entry))
        x86_move(code, x86_in(R14), x86_at(function, offsetof(zl_function, code)));
    x86_unary_op(code, X86_CALL, 4, x86_at(function, (int32_t)node->constant));
    x86_move(code, x86_in(R12), x86_at(RSP, 0));
    place_results(emitter, node, RDX);
}

static void adjust_stack(x86_emitter *emitter, x86_opcode opcode) {
    x86_immediate(emitter->code, opcode, 8, x86_in(RSP), INT32_MAX);
    x86_add_patch(emitter, &emitter->frame_sizes, emitter->code->bytes.count);
}

void x86_emit_prologue(x86_emitter *emitter) {
    x86_section *code = emitter->code;
    emitter->direct_entry = x86_here(code);
    x86_push(code, RBP);
    adjust_stack(emitter, X86_SUB);
    x86_op(code, X86_LEA, 8, RBP, x86_at(R13, JIT_FRAME_BIAS));
    if (emitter->stack_slots) x86_move(code, x86_at(RSP, 0), x86_in(R12));
}

void x86_emit_leave(x86_emitter *emitter, ir_node *node) {
    x86_section *code = emitter->code;
    if (node->operation == IR_RETURN) {
        if (node->inputs[0]) x86_load(emitter, RAX, node->inputs[0]);
        x86_load(emitter, RDX, node->inputs[1]);
    } else if (emitter->has_frame) {
        x86_load(emitter, R14, node->inputs[0]);
        x86_op(code, X86_LEA, 8, R13, x86_frame_at(emitter, 0));
    }
    if (emitter->has_frame) {
        adjust_stack(emitter, X86_ADD);
        x86_pop(code, RBP);
    }
    if (node->operation == IR_RETURN) {
        x86_return(code);
    } else {
        x86_unary_op(code, X86_JMP, 4, jit_target(emitter->jit, code, (const void *)node->constant));
    }
}
