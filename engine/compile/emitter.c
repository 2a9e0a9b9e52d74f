// Building one function's instructions, and laying them out in the generation.
#include "compile/emitter.h"
#include "compile/observe.h"
#include "compile/packing.h"

const unsigned char zl_opcode_traits[ZL_OPCODE_COUNT] = {
#define TRAITS(opcode, function, traits) traits,
    ZL_OPCODES(TRAITS)
#undef TRAITS
};

enum { LINEAR_SEARCH_LIMIT = 24, INSTRUCTION_LIMIT = 1 << 25 };

void zl_begin_function(zl_compiler *compiler, zl_emitter *emitter, zl_function *function) {
    *emitter = (zl_emitter){.outer = compiler->emitter, .function = function, .last_label_position = UINT32_MAX};
    emitter->class = compiler->class;
    *ZL_PUSH(compiler->arena, emitter->labels) = 0;
    compiler->emitter = emitter;
}

static zl_operand add_constant(zl_compiler *compiler, zl_value value) {
    *ZL_PUSH(compiler->arena, compiler->emitter->constants) = value;
    return (zl_operand){ZL_CONSTANT, compiler->emitter->constants.count - 1};
}

zl_operand zl_constant_operand(zl_compiler *compiler, zl_value value) {
    return add_constant(compiler, zl_intern_value(compiler->cx, value));
}

zl_operand zl_pointer_operand(zl_compiler *compiler, const void *pointer, uint32_t slot) {
    return add_constant(compiler, (zl_value){.pointer = (void *)pointer, .tag = (uint64_t)slot << ZL_SLOT_SHIFT});
}

zl_operand zl_find_local(const zl_emitter *emitter, zl_string *name) {
    if (emitter->local_index) {
        const zl_value *index = zl_array_find(emitter->local_index, name);
        return index ? (zl_operand){ZL_LOCAL, (uint32_t)index->integer} : ZL_NO_OPERAND;
    }
    for (uint32_t i = 0; i < emitter->locals.count; i++) {
        if (zl_string_equals(emitter->locals.items[i], name)) return (zl_operand){ZL_LOCAL, i};
    }
    return ZL_NO_OPERAND;
}

zl_operand zl_local_operand(zl_compiler *compiler, zl_string *name) {
    zl_emitter *emitter = compiler->emitter;
    zl_operand local = zl_find_local(emitter, name);
    if (local.kind == ZL_LOCAL) return local;
    name = zl_compile_intern(compiler, name);
    *ZL_PUSH(compiler->arena, emitter->locals) = name;
    uint32_t count = emitter->locals.count;
    if (count > LINEAR_SEARCH_LIMIT) {
        if (!emitter->local_index) emitter->local_index = zl_array_new_map(compiler->cx, 2 * (size_t)count);
        for (uint32_t i = emitter->local_index->count; i < count; i++) {
            zl_array_set(compiler->cx, emitter->local_index, emitter->locals.items[i], zl_int(i));
        }
    }
    return (zl_operand){ZL_LOCAL, count - 1};
}

uint32_t zl_next_temporary(zl_compiler *compiler) {
    zl_emitter *emitter = compiler->emitter;
    uint32_t count = emitter->temporaries.count;
    while (count > 0 && emitter->temporaries.items[count - 1].kind == ZL_LIVE_NOTHING)
        count--;
    return emitter->temporaries.count = count;
}

zl_operand zl_define_temporary(zl_compiler *compiler, uint32_t index, zl_live_kind kind) {
    zl_emitter *emitter = compiler->emitter;
    while (emitter->temporaries.count <= index)
        *ZL_PUSH(compiler->arena, emitter->temporaries) = (zl_temporary){0};
    emitter->temporaries.items[index] = (zl_temporary){kind, zl_position(compiler)};
    if (index >= emitter->temporary_peak) emitter->temporary_peak = index + 1;
    return zl_temporary_at(index);
}

void zl_kill_temporary(zl_compiler *compiler, zl_operand operand) {
    zl_emitter *emitter = compiler->emitter;
    if (operand.kind != ZL_TEMPORARY || operand.index >= emitter->temporaries.count) return;
    zl_temporary *temporary = &emitter->temporaries.items[operand.index];
    uint32_t end = zl_position(compiler);
    if (temporary->start < end && temporary->kind != ZL_LIVE_NOTHING && temporary->kind != ZL_LIVE_RESERVED) {
        zl_live_range range = {temporary->start, end, (int32_t)operand.index, temporary->kind};
        *ZL_PUSH(compiler->arena, emitter->live_ranges) = range;
    }
    temporary->kind = ZL_LIVE_NOTHING;
}

zl_operand zl_reserve_temporaries(zl_compiler *compiler, uint32_t count, zl_live_kind kind) {
    uint32_t first = zl_next_temporary(compiler);
    for (uint32_t i = 0; i < count; i++)
        zl_define_temporary(compiler, first + i, i == 0 ? kind : ZL_LIVE_RESERVED);
    return zl_temporary_at(first);
}

void zl_kill_temporaries_from(zl_compiler *compiler, uint32_t index) {
    for (uint32_t i = compiler->emitter->temporaries.count; i-- > index;) {
        zl_kill_temporary(compiler, zl_temporary_at(i));
    }
}

zl_draft *zl_emit(zl_compiler *compiler, zl_opcode opcode, zl_operand a, zl_operand b, zl_operand c, uint32_t flags) {
    zl_kill_temporary(compiler, a);
    zl_kill_temporary(compiler, b);
    zl_kill_temporary(compiler, c);
    zl_draft *draft = ZL_PUSH(compiler->arena, compiler->emitter->code);
    *draft = (zl_draft){opcode, (uint16_t)flags, compiler->line, a, b, c};
    return draft;
}

zl_operand zl_give_result(zl_compiler *compiler) {
    return zl_last_draft(compiler)->c = zl_define_temporary(compiler, zl_next_temporary(compiler), ZL_LIVE_VALUE);
}

zl_operand zl_emit_value(zl_compiler *compiler, zl_opcode opcode, zl_operand a, zl_operand b, uint32_t flags) {
    zl_emit(compiler, opcode, a, b, ZL_NO_OPERAND, flags);
    return zl_give_result(compiler);
}

zl_operand zl_to_temporary(zl_compiler *compiler, zl_operand operand) {
    return operand.kind == ZL_TEMPORARY ? operand : zl_emit_value(compiler, ZL_OP_MOVE, operand, ZL_NO_OPERAND, 0);
}

// The last instruction, if it alone makes this temporary and has one of the traits.
static zl_draft *producer_of(zl_compiler *compiler, zl_operand operand, uint32_t traits) {
    if (operand.kind != ZL_TEMPORARY || compiler->emitter->last_label_position == zl_position(compiler)) return NULL;
    zl_draft *draft = zl_last_draft(compiler);
    uint32_t has = zl_opcode_traits[draft->opcode];
    bool stores = draft->c.kind == ZL_TEMPORARY || (has & ZL_TESTS && draft->c.kind == ZL_STORE_NEGATED);
    return has & traits && stores && draft->c.index == operand.index ? draft : NULL;
}

zl_operand zl_move_to(zl_compiler *compiler, zl_operand operand, uint32_t index) {
    if (operand.kind == ZL_TEMPORARY && operand.index == index) return operand;
    zl_emit(compiler, ZL_OP_MOVE, operand, ZL_NO_OPERAND, ZL_NO_OPERAND, 0);
    return zl_last_draft(compiler)->c = zl_define_temporary(compiler, index, ZL_LIVE_VALUE);
}

void zl_assign_local(zl_compiler *compiler, zl_operand local, zl_operand value) {
    zl_draft *producer = producer_of(compiler, value, ZL_MAKES_LOCAL);
    if (producer) {
        producer->c = local;
        zl_kill_temporary(compiler, value);
    } else {
        zl_emit(compiler, ZL_OP_MOVE, value, ZL_NO_OPERAND, local, 0);
    }
}

void zl_emit_free(zl_compiler *compiler, zl_operand temporary, zl_live_kind kind) {
    zl_emit(compiler, ZL_OP_FREE, zl_borrow(temporary), ZL_NO_OPERAND, ZL_NO_OPERAND, kind);
}

void zl_discard(zl_compiler *compiler, zl_operand operand) {

    if (operand.kind != ZL_TEMPORARY) return;
    zl_draft *producer = producer_of(compiler, operand, ZL_MAKES_C);
    zl_kill_temporary(compiler, operand);
    if (producer && producer->opcode >= ZL_OP_CALL) {
        producer->c = ZL_NO_OPERAND;
    } else {
        zl_emit_free(compiler, operand, ZL_LIVE_VALUE);
    }
}

zl_label zl_new_label(zl_compiler *compiler) {
    *ZL_PUSH(compiler->arena, compiler->emitter->labels) = 0;
    return compiler->emitter->labels.count - 1;
}

void zl_bind_label(zl_compiler *compiler, zl_label label) {
    zl_emitter *emitter = compiler->emitter;
    emitter->labels.items[label] = emitter->last_label_position = zl_position(compiler);
}

void zl_emit_jump(zl_compiler *compiler, zl_label label) {
    zl_emit(compiler, ZL_OP_JUMP, ZL_NO_OPERAND, ZL_NO_OPERAND, ZL_NO_OPERAND, 0)->d = label;
}

static zl_draft *test_of(zl_compiler *compiler, zl_operand operand) {
    zl_draft *test = producer_of(compiler, operand, ZL_TESTS);
    if (test) return test;
    zl_emit_value(compiler, ZL_OP_TRUTH, operand, ZL_NO_OPERAND, 0);
    return zl_last_draft(compiler);
}

void zl_emit_branch(zl_compiler *compiler, zl_operand operand, bool sense, zl_label label) {
    zl_draft *test = test_of(compiler, operand);
    zl_kill_temporary(compiler, zl_temporary_at(test->c.index));
    test->c = (zl_operand){sense == (test->c.kind == ZL_STORE) ? ZL_JUMP_IF_TRUE : ZL_JUMP_IF_FALSE, label};
}

zl_operand zl_emit_not(zl_compiler *compiler, zl_operand operand) {
    zl_draft *test = test_of(compiler, operand);
    test->c.kind = test->c.kind == ZL_STORE ? ZL_STORE_NEGATED : ZL_STORE;
    return zl_temporary_at(test->c.index);
}

static int32_t temporary_offset(const zl_emitter *emitter, uint32_t index) {
    return (int32_t)(ZL_FRAME_HEADER_SIZE + (emitter->locals.count + index) * sizeof(zl_value));
}

static int32_t jump_offset(const zl_emitter *emitter, uint32_t position, zl_label label) {
    enum { HOP_LIMIT = 4 };
    uint32_t target = emitter->labels.items[label];
    for (int hops = 0; hops < HOP_LIMIT && emitter->code.items[target].opcode == ZL_OP_JUMP; hops++) {
        target = emitter->labels.items[emitter->code.items[target].d];
    }
    return ((int32_t)target - (int32_t)position) * (int32_t)sizeof(zl_instruction);
}

static int32_t operand_offset(const zl_emitter *emitter, uint32_t position, zl_operand operand) {
    switch (operand.kind) {
    case ZL_NONE: return (int32_t)operand.index;
    case ZL_CONSTANT:
        return (int32_t)((emitter->code.count - position) * sizeof(zl_instruction) + operand.index * sizeof(zl_value));
    case ZL_LOCAL: return (int32_t)(ZL_FRAME_HEADER_SIZE + operand.index * sizeof(zl_value));
    default: return temporary_offset(emitter, operand.index);
    }
}

static uint32_t final_kind(zl_operand operand) {
    return operand.kind == ZL_BORROWED ? ZL_LOCAL : operand.kind;
}

static zl_instruction lay_out(const zl_emitter *emitter, uint32_t position) {
    const zl_draft *draft = &emitter->code.items[position];
    uint32_t traits = zl_opcode_traits[draft->opcode];
    zl_instruction instruction = {
        .a = operand_offset(emitter, position, draft->a),
        .b = operand_offset(emitter, position, draft->b),
        .c = operand_offset(emitter, position, draft->c),
        .opcode = draft->opcode,
        .kinds = (uint8_t)(final_kind(draft->a) | final_kind(draft->b) << 2 | final_kind(draft->c) << 4),
        .flags = draft->flags,
        .pointer = draft->pointer,
    };
    if (traits & ZL_TESTS) {
        bool jumps = draft->c.kind == ZL_JUMP_IF_TRUE || draft->c.kind == ZL_JUMP_IF_FALSE;
        instruction.c =
            jumps ? jump_offset(emitter, position, draft->c.index) : temporary_offset(emitter, draft->c.index);
    }
    if (traits & ZL_JUMPS_D) instruction.d = jump_offset(emitter, position, draft->d);
    if (traits & ZL_REGISTER_D) instruction.d = temporary_offset(emitter, draft->d);
    if (draft->opcode == ZL_OP_YIELD) instruction.e = emitter->locals.count;
    return instruction;
}

static void finish_switch_tables(zl_compiler *compiler) {
    zl_emitter *emitter = compiler->emitter;
    for (uint32_t i = 0; i < emitter->switches.count; i++) {
        zl_switch_table table = emitter->switches.items[i];
        ZL_ARRAY_EACH (table.labels, at) {
            zl_value *label = &table.labels->values[at];
            label->integer = jump_offset(emitter, table.position, (zl_label)label->integer);
        }
        emitter->code.items[table.position].b = zl_constant_operand(compiler, zl_array_value(table.labels));
        zl_array_release(compiler->cx, table.labels);
    }
}

#define KEEP(cx, vector) zl_generation_copy(cx, (vector).items, (vector).count * sizeof *(vector).items)

static bool runs_anything(const zl_emitter *emitter) {
    for (uint32_t i = 0; i < emitter->code.count; i++) {
        zl_opcode opcode = emitter->code.items[i].opcode;
        if (opcode != ZL_OP_DECLARE_CLASS && opcode != ZL_OP_DECLARE_FUNCTION && opcode != ZL_OP_RETURN) return true;
    }
    return emitter->locals.count > 0;
}

static bool uses_names(const zl_emitter *emitter) {
    for (uint32_t i = 0; i < emitter->code.count; i++) {
        const zl_draft *draft = &emitter->code.items[i];
        bool is_named = draft->opcode == ZL_OP_FETCH_VARIABLE ||
                        (draft->opcode == ZL_OP_UNSET_VARIABLE && draft->a.kind == ZL_NONE);
        if (draft->opcode == ZL_OP_INCLUDE || (is_named && !(draft->flags & ZL_FETCH_GLOBAL))) return true;
    }
    return emitter->shows_variables || emitter->function->flags & ZL_FUNCTION_SCRIPT ||
           zl_find_local(emitter, ZL_STR("http_response_header")).kind == ZL_LOCAL;
}

static const uint8_t *pack_code(zl_compiler *compiler) {
    const zl_emitter *emitter = compiler->emitter;
    size_t most = ((size_t)emitter->code.count + emitter->constants.count) * ZL_MOST_PACKED_SIZE;
    if (most > compiler->packing.size) {
        compiler->packing.size = 2 * most;
        compiler->packing.bytes = zl_arena_alloc(compiler->arena, 2 * most);
    }
    uint8_t *end = compiler->packing.bytes;
    for (uint32_t i = 0; i < emitter->code.count; i++) {
        zl_instruction instruction = lay_out(emitter, i);
        end = zl_pack_instruction(end, &instruction);
    }
    for (uint32_t i = 0; i < emitter->constants.count; i++)
        end = zl_pack_constant(compiler->cx, end, emitter->constants.items[i]);
    return zl_generation_copy(compiler->cx, compiler->packing.bytes, (size_t)(end - compiler->packing.bytes));
}

static zl_body *make_body(zl_compiler *compiler) {
    zl_context *cx = compiler->cx;
    zl_emitter *emitter = compiler->emitter;
    for (uint32_t i = 0; i < emitter->live_ranges.count; i++) {
        zl_live_range *range = &emitter->live_ranges.items[i];
        range->offset = temporary_offset(emitter, (uint32_t)range->offset);
    }
    for (uint32_t i = 0; i < emitter->try_regions.count; i++) {
        zl_try_region *region = &emitter->try_regions.items[i];
        region->finally_offset = temporary_offset(emitter, (uint32_t)region->finally_offset);
    }
    uint32_t count = emitter->code.count;
    zl_body *body = zl_generation_alloc(cx, sizeof *body + count * sizeof(uint32_t));
    uint32_t *lines = (uint32_t *)(body + 1);
    for (uint32_t i = 0; i < count; i++)
        lines[i] = emitter->code.items[i].line;
    *body = (zl_body){
        .instruction_count = count,
        .constant_count = emitter->constants.count,
        .live_range_count = emitter->live_ranges.count,
        .try_count = emitter->try_regions.count,
        .static_count = emitter->statics.count,
        .runs_anything = runs_anything(emitter),
        .uses_names = uses_names(emitter),
        .has_checkpoint = emitter->has_checkpoint,
        .packed_code = pack_code(compiler),
        .lines = lines,
        .local_names = KEEP(cx, emitter->locals),
        .live_ranges = KEEP(cx, emitter->live_ranges),
        .try_regions = KEEP(cx, emitter->try_regions),
        .captures = KEEP(cx, emitter->captures),
        .statics = KEEP(cx, emitter->statics),
    };
    return body;
}

void zl_end_function(zl_compiler *compiler) {
    zl_context *cx = compiler->cx;
    zl_emitter *emitter = compiler->emitter;
    zl_function *function = emitter->function;
    if (emitter->code.count > INSTRUCTION_LIMIT || emitter->constants.count > INSTRUCTION_LIMIT) {
        zl_compile_error(compiler, "Function is too large: more than %d instructions", INSTRUCTION_LIMIT);
    }
    zl_resolve_gotos(compiler);
    finish_switch_tables(compiler);
    function->body = make_body(compiler);
    compiler->unit->size += zl_unpacked_size(function->body);
    function->local_count = emitter->locals.count;
    function->capture_count = emitter->captures.count;
    function->frame_size = (uint32_t)temporary_offset(emitter, emitter->temporary_peak);
    if (emitter->statics.count) function->statics_slot = zl_new_slot(cx);
    zl_prepare_function(function);
    zl_observe_function(cx, function);
    zl_array_release(cx, emitter->local_index);
    zl_array_release(cx, emitter->goto_label_index);
    compiler->emitter = emitter->outer;
}
