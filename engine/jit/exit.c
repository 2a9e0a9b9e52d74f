// Rebuilding the interpreter's frames from compiled code: for good when a guard fails or something throws, and for a
// while when a destructor or a fatal error needs to see them.
#include "jit/packing.h"

// One exit's view of the machine.
typedef struct departure {
    zl_context *cx;
    const zl_hidden_frames *stack;
    jit_exit record;
    const uint8_t *steps;
    const jit_scope *scope;
    zl_frame *outermost;
    zl_value hands[JIT_HANDS];
} departure;

static const uint8_t *record_of_call(const zl_hidden_frames *stack) {
    const uint8_t *end = stack->return_address + 1 + sizeof(int32_t);
    int32_t distance;
    memcpy(&distance, stack->return_address + 1, sizeof distance);
    return end + distance;
}

static departure depart(zl_context *cx, const zl_hidden_frames *stack, const uint8_t *record) {
    departure from = {cx, stack, .outermost = (zl_frame *)(stack->frame_register - JIT_FRAME_BIAS)};
    from.steps = jit_unpack_record(record, &from.record);
    from.scope = (const jit_scope *)(cx->code_base + from.record.scope);
    return from;
}

static uint64_t *word_at(departure *from, uint32_t word) {
    return word < 2 * JIT_HANDS ? (uint64_t *)from->hands + word : (uint64_t *)from->outermost + word - 2 * JIT_HANDS;
}

// An odd number of saved registers is followed by padding, or by a stub's return address.
static const uint64_t *stack_slots(const departure *from) {
    return from->stack->saved + zl_round_up((size_t)__builtin_popcount(from->record.saved), 2);
}

static uint64_t source_of(const departure *from, const jit_step *step) {
    switch (step->source) {
    case JIT_FROM_REGISTER:
        return from->stack->saved[__builtin_popcount(from->record.saved & ((1U << step->value) - 1))];
    case JIT_FROM_STACK: return stack_slots(from)[step->value];
    case JIT_FROM_GENERATION: return (uintptr_t)from->cx->code_base + (uint32_t)step->value;

    default: return (uint64_t)step->value;
    }
}

typedef struct step_reader {
    const uint8_t *next;
    uint32_t left;
    jit_step step;
} step_reader;

static const jit_step *read_step(step_reader *reader) {
    if (reader->left-- == 0) return NULL;
    reader->next = jit_unpack_step(reader->next, &reader->step);
    return &reader->step;
}

#define EACH_STEP(from, step)                                                                                          \
    step_reader reader = {(from)->steps, (from)->record.step_count};                                                   \
    for (const jit_step *step; (step = read_step(&reader));)

static void apply(departure *from, const jit_step *step) {
    uint64_t *word = word_at(from, step->word);
    zl_value *value = (zl_value *)word;
    switch (step->action) {
    case JIT_SET_WORD: *word = source_of(from, step); break;
    case JIT_SET_HALF: *(uint32_t *)word = (uint32_t)source_of(from, step); break;
    case JIT_SET_ARRAY_OWNER:
    case JIT_SET_OBJECT_OWNER:
        *word = zl_indirect(NULL, (void *)source_of(from, step), step->action == JIT_SET_OBJECT_OWNER).tag;
        break;
    case JIT_UNDEFINE:
        for (int64_t i = 0; i < step->value; i++)
            value[i].tag = ZL_UNDEFINED;
        break;
    case JIT_RETAIN:
    case JIT_RETAIN_MARKED:
        value->tag &= ~ZL_BORROWED_MARK;
        zl_retain(*value);
        break;
    case JIT_RETAIN_OBJECT: zl_object_retain(value->object); break;
    case JIT_RELEASE: break;
    }
}

static zl_frame *frame_of(const departure *from, const jit_scope *scope) {
    return zl_frame_at(from->outermost, (int32_t)scope->offset);
}

static void rebuild_frames(departure *from) {
    EACH_STEP(from, step) apply(from, step);
    zl_frame *innermost = frame_of(from, from->scope);
    if (from->record.kind == JIT_EXIT_LEFT) return;
    innermost->ip = from->scope->function->code + from->record.position;
    if (from->record.kind == JIT_EXIT_LEAVING) innermost->flags |= ZL_FRAME_LEAVING;
    for (const jit_scope *scope = from->scope; scope->caller; scope = scope->caller) {
        zl_frame *frame = frame_of(from, scope);
        frame->function = scope->function;
        frame->argument_count = scope->argument_count;
        frame->caller = frame_of(from, scope->caller);
        frame->caller->ip = scope->caller->function->code + scope->call_position;
    }
    from->cx->frame = innermost;
}

// The frames keep what was written to them; only the hands have to be filled again.
static void recover_hands(departure *from) {
    EACH_STEP(from, step) {
        if (step->word < 2 * JIT_HANDS && step->action <= JIT_UNDEFINE) apply(from, step);
    }
}

static void give_back_counts(departure *from) {
    EACH_STEP(from, step) {
        zl_value *value = (zl_value *)word_at(from, step->word);
        bool is_value = step->action == JIT_RETAIN || step->action == JIT_RETAIN_MARKED;
        if (step->action == JIT_RETAIN_OBJECT || (is_value && zl_is_counted(*value))) value->counted->refs--;
        if (step->action == JIT_RETAIN_MARKED) value->tag |= ZL_BORROWED_MARK;
    }
}

void zl_jit_reveal(zl_context *cx) {
    departure from = depart(cx, cx->hidden_frames, record_of_call(cx->hidden_frames));
    cx->hidden_frames = NULL;
    rebuild_frames(&from);
}

static ZL_HANDLER(fail) {
    return zl_undefined();
}

static const jit_continuation raising_to_caller = {fail};

static jit_continuation continue_at(const zl_instruction *next) {
    return next ? (jit_continuation){next->handler, next} : (jit_continuation){zl_raising.handler, &zl_raising};
}

zl_next jit_finish_call_with(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value result) {
    if (jit_result_kind(ip) != ZL_NONE)
        return zl_finish_call(cx, frame, ip, zl_is_defined(result) ? result : zl_null());
    zl_release(cx, result);
    return zl_proceed(cx, ip);
}

static jit_continuation first_continuation(departure *from, zl_frame *frame) {
    zl_context *cx = from->cx;
    switch (from->record.kind) {
    case JIT_EXIT_BEFORE: return (jit_continuation){jit_interpret, frame->ip};
    case JIT_EXIT_FINISHING:
        return continue_at(jit_finish_call_with(cx, frame, frame->ip, from->hands[JIT_RESULT_HAND]));
    case JIT_EXIT_INTERRUPT:
        zl_ensure_stack(cx, frame, frame->function->frame_size);
        return continue_at(zl_finish_jump(cx, frame->function->code + from->record.target));
    case JIT_EXIT_RAISING: return continue_at(NULL);

    default: return raising_to_caller;
    }
}

// Inlined frames run to their ends here. The outermost one goes on once the code's native frame is gone.
static jit_continuation resume(departure *from) {
    if (from->record.kind == JIT_EXIT_LEAVING) zl_leave_frame(from->cx, frame_of(from, from->scope));
    EACH_STEP(from, step) {
        if (step->action == JIT_RELEASE) zl_release(from->cx, *(zl_value *)word_at(from, step->word));
    }
    const jit_scope *scope = from->scope;
    jit_continuation next = first_continuation(from, frame_of(from, scope));
    for (; scope->caller; scope = scope->caller) {
        zl_value result = zl_invoke(from->cx, frame_of(from, scope), next.handler, next.ip);
        zl_frame *caller = frame_of(from, scope->caller);
        next = continue_at(jit_finish_call_with(from->cx, caller, caller->ip, result));
    }
    ((zl_hidden_frames *)from->stack)->frame_register = (char *)stack_slots(from) + scope->native_size;
    return next;
}

static JIT_RACY void count(departure *from) {
    const jit_exit *record = &from->record;
    const zl_function *function = from->scope->function;
    jit_count_exit(from->cx, from->scope->entry, function, record->position, record->digest);
    if (record->kind == JIT_EXIT_FINISHING)
        jit_profile_of(function)->sites[record->position].kinds[JIT_RESULT] |=
            jit_kinds_of(from->hands[JIT_RESULT_HAND]);
}

// Under zlife.jit_stress. The sequence is the same on each run.
static int32_t next_stress_interval(zl_context *cx) {
    enum { LONGEST = 61 };
    cx->stress_state = cx->stress_state * 1664525 + 1013904223;
    return (int32_t)(cx->stress_state >> 16) % LONGEST + 1;
}

jit_continuation jit_take_exit(zl_context *cx, zl_hidden_frames *stack) {
    departure from = depart(cx, stack, stack->return_address);
    rebuild_frames(&from);
    if (from.record.counts && !cx->exception) count(&from);
    if (cx->guards_to_pass <= 0) cx->guards_to_pass = next_stress_interval(cx);
    return resume(&from);
}

static ZL_NOINLINE jit_continuation after_revealing(zl_context *cx, zl_hidden_frames *stack, zl_frame *current) {
    departure from = depart(cx, stack, record_of_call(stack));
    recover_hands(&from);
    if (cx->exception) return resume(&from);
    give_back_counts(&from);
    cx->frame = current;
    return (jit_continuation){0};
}

jit_continuation jit_destroy(zl_context *cx, void *payload, uint64_t tag, zl_hidden_frames *stack) {
    zl_frame *current = cx->frame;
    cx->hidden_frames = stack;
    zl_destroy(cx, (zl_value){.pointer = payload, .tag = tag});
    if (ZL_UNLIKELY(!cx->hidden_frames)) return after_revealing(cx, stack, current);
    cx->hidden_frames = NULL;
    return (jit_continuation){0};
}
