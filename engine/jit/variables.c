// Locals as variables: unsetting them, binding them to references, and capturing them.
#include "jit/lowering.h"

void jit_make_reference(jit_builder *builder, jit_slot local, uint32_t seen) {
    uint32_t kinds =
        seen & JIT_KINDS ? (seen & JIT_REFERENCE) | (seen & JIT_PLAIN ? JIT_KINDS & ~JIT_REFERENCE : 0) : JIT_KINDS;
    if (JIT_CHOOSE(builder, local, kinds, JIT_REFERENCE, JIT_KINDS & ~JIT_REFERENCE) == JIT_REFERENCE) return;
    ir_node *reference = jit_allocate(builder, sizeof(zl_reference), ZL_REFERENCE_CLASS);
    ir_store(builder->graph, ir_at(reference, offsetof(zl_reference, refs)), 8, jit_number(builder, 1));
    ir_address sources = ir_at(reference, offsetof(zl_reference, sources));
    ir_store(builder->graph, sources, 8, jit_number(builder, 0));
    ir_note_contents(builder->graph, sources, 8, jit_number(builder, 0));
    jit_value value = jit_take(builder, local, true);
    jit_null_if_undefined(builder, &value);
    jit_initialize(builder, ir_at(reference, offsetof(zl_reference, value)), value);
    jit_set(builder, local, jit_typed(builder, ZL_REFERENCE, reference));
}

static jit_value borrowed_reference(jit_builder *builder, ir_node *reference, uint32_t lender) {
    jit_value value = jit_typed(builder, ZL_REFERENCE, reference);
    value.lender = (uint16_t)lender;
    return value;
}

// A reference that only an array holds is copied as a value, so one from the heap takes its count at once.
static void lower_make_reference(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    jit_slot slot = jit_register(builder, ip->a);
    if (zl_kind_a(ip) == ZL_LOCAL) {
        jit_make_reference(builder, slot, jit_seen(builder, JIT_A));
        jit_produce(builder, jit_borrow(builder, slot));
        return;
    }
    JIT_CHOOSE(builder, slot, jit_seen(builder, JIT_A) & JIT_INDIRECT ? JIT_INDIRECT : jit_seen(builder, JIT_A),
               JIT_INDIRECT);
    if (builder->exposed_end && !jit_at(builder, slot)->memory) jit_give_up(builder);
    jit_set(builder, JIT_RESULT_HAND,
            borrowed_reference(builder, JIT_HELPER(builder, jit_reference_to, jit_word(builder, slot)), JIT_HEAP));
    jit_own(builder, JIT_RESULT_HAND);
    ir_forget(builder->graph, JIT_MEMORY_ANY);
    jit_deliver(builder);
}

static void bind(jit_builder *builder, ir_node *reference, uint32_t lender) {
    jit_set(builder, JIT_RESULT_HAND, borrowed_reference(builder, reference, lender));
    if (lender == JIT_HEAP) jit_own(builder, JIT_RESULT_HAND);
    jit_replace_local(builder, jit_register(builder, builder->at.ip->a), JIT_RESULT_HAND);
}

// Once it has been bound, a static variable is a reference for the rest of the request.
static void lower_static(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    const zl_function *function = builder->at.frame->function;
    if (function->flags & ZL_FUNCTION_CLOSURE || zl_kind_b(ip) > ZL_CONSTANT) jit_give_up(builder);
    if (jit_has(builder, JIT_MISSING)) builder->at.site.traits |= JIT_FALLS_BACK;
    ir_node *variable = ir_address_of(
        builder->graph, ir_at(jit_require_defined(builder, function->statics_slot), ip->e * sizeof(zl_value)));
    jit_require(builder, jit_compare(builder, JIT_FIELD(builder, variable, zl_value, tag, IR_UNTRACKED), IR_EQUAL,
                                     ZL_TAG_REFERENCE));
    bind(builder, JIT_FIELD(builder, variable, zl_value, reference, IR_IMMUTABLE), JIT_LASTING);
    jit_jump(builder, ip->d);
}

static const zl_function *existing_variant(const zl_function *function, const zl_class *scope) {
    while (function && (function->scope != scope || function->flags & ZL_FUNCTION_FOREIGN_THIS))
        function = atomic_load_explicit(&function->variants, memory_order_acquire);
    return function;
}

static void lower_closure(jit_builder *builder) {
    const zl_function *enclosing = builder->at.frame->function;
    const zl_function *function =
        existing_variant(((const zl_function *)builder->at.ip->pointer)->original, enclosing->scope);
    if (!function || enclosing->flags & ZL_FUNCTION_FOREIGN_THIS || !builder->at.site.count) jit_give_up(builder);
    const zl_capture *captures = function->body->captures;
    for (uint32_t i = 0; i < function->capture_count; i++) {
        jit_slot source = jit_register(builder, captures[i].source);
        if (captures[i].by_reference) jit_make_reference(builder, source, 0);
        if (!captures[i].by_reference)
            jit_expect(builder, source, ZL_TYPE_MIXED | (captures[i].implicit ? JIT_UNDEFINED : 0));
    }
    ir_node *this = !(function->flags & ZL_STATIC) && jit_has_this(builder) ? jit_word(builder, builder->at.frame->base)
                                                                            : jit_number(builder, 0);
    ir_node *called_class = jit_called_class(builder);
    ir_node *closure = JIT_HELPER(builder, jit_blank_closure, ir_pointer(builder->graph, function), this, called_class);
    for (uint32_t i = 0; i < function->capture_count; i++) {
        jit_set(builder, JIT_OLD_HAND, jit_borrow(builder, jit_register(builder, captures[i].source)));
        jit_initialize(builder, jit_slot_of(closure, i), jit_take(builder, JIT_OLD_HAND, true));
    }
    jit_produce(builder, jit_typed(builder, ZL_OBJECT, closure));
}

// The name and its usual position go along, since the instruction itself is seldom in the processor's cache.
static ir_node *global_reference(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    return JIT_HELPER(builder, jit_global_reference, ir_pointer(builder->graph, ip),
                      ir_pointer(builder->graph, jit_literal(builder, ip->b).string),
                      jit_number(builder, (int64_t)zl_cache_word(ip)));
}

void jit_lower_variable(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    switch (ip->opcode) {
    case ZL_OP_MAKE_REFERENCE: lower_make_reference(builder); break;
    case ZL_OP_BIND_STATIC: lower_static(builder); break;
    case ZL_OP_MAKE_CLOSURE: lower_closure(builder); break;
    case ZL_OP_BIND_GLOBAL:
        if (builder->exposed_end) jit_give_up(builder);
        bind(builder, global_reference(builder), JIT_HEAP);
        break;
    case ZL_OP_THIS:
        if (!jit_has_this(builder)) jit_give_up(builder);
        jit_produce(builder, jit_object_in_header(builder, builder->at.frame->base));
        break;
    default:
        if (zl_kind_a(ip) != ZL_LOCAL) jit_give_up(builder);
        jit_release(builder, jit_register(builder, ip->a));
    }
}
