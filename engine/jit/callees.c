// The instructions that prepare a call. The new frame's header exists only in the model until something needs it.
#include "jit/lowering.h"

static void open_header_at(jit_builder *builder, jit_slot header, ir_node *function, ir_node *flags) {
    jit_set_unknown_header(builder, header);
    jit_at(builder, header + JIT_FLAGS)->tag = flags;
    jit_at(builder, header + JIT_FLAGS)->flags |= JIT_TAG_DIRTY;
    jit_at(builder, header + JIT_CLOSURE)->flags |= JIT_NO_COUNT;
    jit_value *callee = jit_at(builder, header + JIT_CALLEE);
    callee->tag = function;
    callee->flags |= JIT_TAG_DIRTY | JIT_NO_COUNT;
    if (ir_is_constant(function) && !((const zl_function *)function->constant)->by_reference)
        callee->flags |= JIT_TAKES_VALUES;
}

static jit_slot open_header(jit_builder *builder, ir_node *function, ir_node *flags) {
    jit_slot header = jit_register(builder, builder->at.ip->c);
    open_header_at(builder, header, function, flags);
    return header;
}

// Takes over the result hand, which may only borrow if the header is to have no count.
static void put_object(jit_builder *builder, jit_slot slot, bool has_count) {
    const jit_value *object = jit_at(builder, JIT_RESULT_HAND);
    jit_value *word = jit_at(builder, slot);
    word->payload = jit_word(builder, JIT_RESULT_HAND);
    word->class = object->class;
    word->lender = object->lender;
    word->flags = (uint16_t)((word->flags & ~JIT_NO_COUNT) | (object->flags & JIT_EXACT) | JIT_PAYLOAD_DIRTY |
                             (has_count ? 0 : JIT_NO_COUNT));
    jit_relend(builder, JIT_RESULT_HAND, slot);
    jit_kill(builder, JIT_RESULT_HAND);
}

void jit_open_method_header(jit_builder *builder, jit_slot header, ir_node *method, uint32_t flags) {
    open_header_at(builder, header, method, jit_number(builder, flags | ZL_FRAME_HAS_THIS | ZL_FRAME_OWNS_THIS));
    put_object(builder, header, true);
}

static void prepare_on_operand(jit_builder *builder, ir_node *method, uint32_t flags) {
    jit_copy_operand(builder, JIT_A, JIT_RESULT_HAND);
    jit_open_method_header(builder, jit_register(builder, builder->at.ip->c), method, flags);
}

static void put_uncounted(jit_builder *builder, jit_slot slot, ir_node *pointer) {
    jit_at(builder, slot)->payload = pointer;
    jit_at(builder, slot)->flags |= JIT_PAYLOAD_DIRTY;
}

static void prepare_on_this(jit_builder *builder, ir_node *method) {
    jit_set(builder, JIT_RESULT_HAND, jit_object_in_header(builder, builder->at.frame->base));
    jit_consume(builder);
    put_object(builder, open_header(builder, method, jit_number(builder, ZL_FRAME_HAS_THIS)), false);
}

static void prepare_function(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    if (jit_target_count(builder) != 1) jit_give_up(builder);
    const zl_function *function = jit_target_at(builder, 0);
    // A racing thread can lose the trait, and nothing below would notice that of a built-in.
    const zl_global_name *names = jit_literal(builder, ip->a).pointer;
    bool is_global = function->body ? jit_has(builder, JIT_GLOBAL_NAME) : !names->name.symbol->native;
    if (is_global) jit_require_definition(builder, (uint32_t)ip->d, NULL);
    if (function->body) jit_require_definition(builder, is_global ? ip->e : (uint32_t)ip->d, function);
    open_header(builder, ir_pointer(builder->graph, function), jit_number(builder, 0));
}

static const zl_function *method_named(jit_builder *builder, const zl_class *class) {
    const zl_string *name = jit_literal(builder, builder->at.ip->b).string;
    zl_string *key = zl_arena_alloc(builder->arena, sizeof *key + name->length + 1);
    *key = (zl_string){.length = name->length};
    for (size_t i = 0; i <= name->length; i++)
        key->bytes[i] = zl_lower(name->bytes[i]);
    return zl_table_find(&class->methods, key);
}

// NULL unless it is one that the scope can call on an object as it is.
static const zl_function *plain_method(jit_builder *builder, const zl_class *class) {
    const zl_class *scope = builder->at.frame->function->scope;
    const zl_function *method = class ? method_named(builder, class) : NULL;
    if (method && scope && method->scope != scope && method->flags & ZL_SHADOWS_PRIVATE && zl_class_is(class, scope)) {
        const zl_function *own = method_named(builder, scope);
        if (own && own->flags & ZL_PRIVATE && own->scope == scope) method = own;
    }
    return method && !(method->flags & (ZL_STATIC | ZL_ABSTRACT)) && zl_method_is_visible(method, scope) ? method
                                                                                                         : NULL;
}

static const zl_function *method_of_any_subclass(jit_builder *builder, const jit_value *object) {
    const zl_function *method = plain_method(builder, object->class);
    bool is_fixed = method && (object->flags & JIT_EXACT || object->class->flags & ZL_FINAL ||
                               method->flags & (ZL_FINAL | ZL_PRIVATE));
    return is_fixed ? method : NULL;
}

// Several classes that have all inherited one method need one test each, and share the rest.
static const zl_function *method_of_all_seen(jit_builder *builder, jit_slot object) {
    uint32_t count = jit_has(builder, JIT_MANY) ? 0 : jit_target_count(builder);
    const zl_function *method = count > 1 ? plain_method(builder, jit_target_at(builder, 0)) : NULL;
    for (uint32_t i = 1; i < count; i++) {
        if (plain_method(builder, jit_target_at(builder, i)) != method) return NULL;
    }
    if (!method) return NULL;
    jit_word(builder, object);
    ir_node *is_seen = jit_number(builder, 0);
    for (uint32_t i = 0; i < count; i++)
        is_seen = ir_binary(builder->graph, IR_OR, is_seen,
                            ir_test(builder->graph, jit_class_test(builder, object, jit_target_at(builder, i))));
    jit_require(builder, jit_compare(builder, is_seen, IR_NOT_EQUAL, 0));
    return method;
}

// As zl_site_word() does.
static ir_node *look_up_method(jit_builder *builder, jit_slot object) {
    ir_graph *graph = builder->graph;
    const zl_instruction *ip = builder->at.ip;
    ir_node *id = JIT_FIELD(builder, jit_word(builder, object), zl_object, class_id, IR_IMMUTABLE);
    ir_node *mix = ir_binary_with(graph, IR_ADD, ir_binary_with(graph, IR_MULTIPLY, id, ZL_SITE_CLASS_STRIDE),
                                  (int64_t)zl_site_index(ip, 0));
    ir_address entry = ir_indexed(graph, ir_context(graph), ir_binary_with(graph, IR_AND, mix, ZL_SITE_CACHE_SIZE - 1),
                                  sizeof(struct zl_site_entry), offsetof(zl_context, site_cache));
    ir_address word = ir_past(entry, offsetof(struct zl_site_entry, word));
    ir_join missed = {.is_cold = true};
    ir_join found = {0};
    ir_join_if(graph, &missed, ir_compare(ir_load(graph, entry, 8, IR_UNTRACKED), IR_NOT_EQUAL, ir_pointer(graph, ip)),
               NULL, NULL);
    ir_join_if(graph, &missed, ir_compare(ir_load(graph, word, 4, IR_UNTRACKED), IR_NOT_EQUAL, id), NULL, NULL);
    ir_join_with(graph, &found,
                 ir_binary_with(graph, IR_ADD, ir_load(graph, ir_past(word, 4), 4, IR_UNTRACKED),
                                (intptr_t)builder->jit->generation->base),
                 NULL);
    graph->block = missed.block;
    ir_node *method = JIT_HELPER(builder, jit_look_up_method, ir_pointer(graph, ip), jit_class_of(builder, object),
                                 ir_pointer(graph, builder->at.frame->function->scope));
    jit_require(builder, jit_compare(builder, method, IR_NOT_EQUAL, 0));
    return ir_join_end(graph, &found, method, NULL);
}

static ir_node *choose_method(jit_builder *builder, jit_slot object) {
    const zl_function *method = method_of_any_subclass(builder, jit_at(builder, object));
    if (!method && !(jit_at(builder, object)->flags & JIT_EXACT)) method = method_of_all_seen(builder, object);
    if (method) return ir_pointer(builder->graph, method);
    const zl_class *class = jit_choose_class(builder, object);
    if (!class) return look_up_method(builder, object);
    method = plain_method(builder, class);
    if (!method) jit_give_up(builder);
    return ir_pointer(builder->graph, method);
}

static void prepare_method(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    if (zl_kind_b(ip) != ZL_CONSTANT) jit_give_up(builder);
    if (zl_kind_a(ip) == ZL_NONE) {
        prepare_on_this(builder, choose_method(builder, jit_this(builder)));
        return;
    }
    jit_slot object = jit_operand_slot(builder, JIT_A);
    JIT_CHOOSE(builder, object, jit_seen(builder, JIT_A), ZL_TYPE_OBJECT);
    prepare_on_operand(builder, choose_method(builder, object), 0);
}

static void prepare_static(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    const zl_function *caller = builder->at.frame->function;
    if (zl_kind_b(ip) != ZL_CONSTANT || caller->flags & ZL_FUNCTION_FOREIGN_THIS) jit_give_up(builder);
    const zl_class *class = jit_class_operand(builder);
    const zl_function *method = method_named(builder, class);
    if (!method || method->flags & ZL_ABSTRACT || method->scope->flags & ZL_CLASS_TRAIT ||
        !zl_method_is_visible(method, caller->scope))
        jit_give_up(builder);
    if (method->flags & ZL_STATIC) {
        bool forwards = zl_kind_a(ip) == ZL_NONE && ip->a != ZL_REFERENCE_STATIC;
        ir_node *called = forwards ? jit_called_class(builder) : ir_pointer(builder->graph, class);
        put_uncounted(builder, open_header(builder, ir_pointer(builder->graph, method), jit_number(builder, 0)),
                      called);
        return;
    }
    if (!caller->scope || !zl_class_is(caller->scope, class) || !jit_has_this(builder)) jit_give_up(builder);
    prepare_on_this(builder, ir_pointer(builder->graph, method));
}

#define CLOSURE_FIELD(builder, closure, member)                                                                        \
    ir_load(                                                                                                           \
        (builder)->graph,                                                                                              \
        ir_at(closure, (int64_t)offsetof(zl_closure, callable.member) - (int64_t)zl_round_up(sizeof(zl_closure), 16)), \
        8, IR_IMMUTABLE)

static void prepare_closure(jit_builder *builder, ir_node *closure) {
    ir_graph *graph = builder->graph;
    jit_require(builder, jit_compare(builder, CLOSURE_FIELD(builder, closure, magic_name), IR_EQUAL, 0));
    ir_node *this = CLOSURE_FIELD(builder, closure, this);
    ir_condition has_this = jit_compare(builder, this, IR_NOT_EQUAL, 0);
    if (jit_has(builder, JIT_WITH_THIS) != jit_has(builder, JIT_WITHOUT_THIS))
        jit_require(builder, jit_has(builder, JIT_WITH_THIS) ? has_this : ir_not(has_this));
    ir_node *flags = ir_binary_with(graph, IR_OR, ir_test(graph, has_this), ZL_FRAME_OWNS_CLOSURE | ZL_FRAME_DYNAMIC);
    ir_node *receiver = ir_select(graph, has_this, this, CLOSURE_FIELD(builder, closure, called_class));
    jit_copy_operand(builder, JIT_A, JIT_RESULT_HAND);
    jit_slot header = open_header(builder, CLOSURE_FIELD(builder, closure, function), flags);
    put_object(builder, header + JIT_CLOSURE, true);
    put_uncounted(builder, header, receiver);
    jit_at(builder, header)->lender = (uint16_t)(header + JIT_CLOSURE);
}

static void prepare_callable_object(jit_builder *builder) {
    jit_slot slot = jit_operand_slot(builder, JIT_A);
    JIT_CHOOSE(builder, slot, jit_seen(builder, JIT_A), ZL_TYPE_OBJECT);
    const zl_class *class = jit_choose_class(builder, slot);
    if (class && class->handlers == &zl_closure_handlers) {
        prepare_closure(builder, jit_word(builder, slot));
    } else if (class && class->magic[ZL_MAGIC_INVOKE]) {
        prepare_on_operand(builder, ir_pointer(builder->graph, class->magic[ZL_MAGIC_INVOKE]), ZL_FRAME_DYNAMIC);
    } else {
        jit_give_up(builder);
    }
}

static void set_known(jit_builder *builder, ir_node *object, size_t offset, uint32_t width, int64_t constant) {
    ir_note_contents(builder->graph, ir_at(object, (int64_t)offset), width, jit_number(builder, constant));
}

// As zl_object_blank() does, when there is a free block and a free handle.
static ir_node *allocate_object(jit_builder *builder, const zl_class *class) {
    ir_graph *graph = builder->graph;
    ir_node *cx = ir_context(graph);
    uint32_t size_class = zl_size_class(sizeof(zl_object) + class->slot_count * sizeof(zl_value));
    ir_join slow = {.is_cold = true};
    ir_join done = {0};
    ir_node *object = ir_load(graph, jit_free_list(builder, size_class), 8, IR_UNTRACKED);
    ir_join_if(graph, &slow, jit_compare(builder, object, IR_EQUAL, 0), NULL, NULL);
    ir_node *handle = JIT_CONTEXT_FIELD(builder, objects.first_free);
    ir_join_if(graph, &slow, jit_compare(builder, handle, IR_EQUAL, 0), NULL, NULL);
    ir_join_if(graph, &slow, jit_compare(builder, JIT_CONTEXT_FIELD(builder, objects.keep_handles), IR_NOT_EQUAL, 0),
               NULL, NULL);
    jit_take_block(builder, object, size_class);
    ir_address entry = ir_indexed(graph, JIT_CONTEXT_FIELD(builder, objects.table), handle, sizeof(void *), 0);
    JIT_SET_FIELD(builder, cx, zl_context, objects.first_free,
                  ir_binary_with(graph, IR_SHIFT_RIGHT, ir_load(graph, entry, 8, IR_UNTRACKED), 1));
    ir_store(graph, entry, 8, object);
    ir_store(graph, ir_at(object, offsetof(zl_object, refs)), 8, jit_number(builder, 1));
    JIT_SET_FIELD(builder, object, zl_object, handle, handle);
    JIT_SET_FIELD(builder, object, zl_object, class_id, jit_number(builder, class->id));
    JIT_SET_FIELD(builder, object, zl_object, class, ir_pointer(graph, class));
    JIT_SET_FIELD(builder, object, zl_object, dynamic, jit_number(builder, 0));
    ir_join_with(graph, &done, object, NULL);
    graph->block = slow.block;
    return ir_join_end(graph, &done, JIT_HELPER(builder, jit_blank_object, ir_pointer(graph, class)), NULL);
}

static ir_node *instantiate(jit_builder *builder, const zl_class *class) {
    enum { INLINE_SLOT_LIMIT = 12 };
    if (class->handlers != &zl_standard_handlers || class->flags & ZL_CLASS_LAZY_INITIALIZERS ||
        class->slot_count > INLINE_SLOT_LIMIT) {
        ir_node *object = JIT_RUNTIME(builder, zl_instantiate, ir_pointer(builder->graph, class));
        jit_raise_if(builder, jit_compare(builder, object, IR_EQUAL, 0));
        return object;
    }
    ir_node *object = allocate_object(builder, class);
    set_known(builder, object, offsetof(zl_object, flags), sizeof(uint16_t), 0);
    for (uint32_t i = 0; i < class->slot_count; i++)
        jit_initialize(builder, jit_slot_of(object, i), jit_constant(builder, class->defaults[i]));
    return object;
}

static void lower_new(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    const zl_class *class = jit_class_operand(builder);
    const zl_function *constructor = class->magic[ZL_MAGIC_CONSTRUCT];
    if (class->flags & ZL_CLASS_NOT_INSTANTIABLE ||
        (constructor && !zl_method_is_visible(constructor, builder->at.frame->function->scope)))
        jit_give_up(builder);
    jit_slot slot = jit_register(builder, ip->c) - 1;
    jit_value object = jit_typed(builder, ZL_OBJECT, instantiate(builder, class));
    object.class = class;
    object.flags = JIT_EXACT;
    jit_set(builder, slot, object);
    if (!constructor && ip->flags) {
        jit_jump(builder, 2 * sizeof *ip);
        return;
    }
    jit_set(builder, JIT_RESULT_HAND, jit_borrow(builder, slot));
    ir_node *function = ir_pointer(builder->graph, constructor ? constructor : &zl_missing_constructor);
    put_object(builder, open_header(builder, function, jit_number(builder, ZL_FRAME_HAS_THIS)), false);
}

ir_node *jit_reference_mask(jit_builder *builder, jit_slot header) {
    if (jit_at(builder, header)->flags & JIT_TAKES_VALUES) return jit_number(builder, 0);
    ir_node *function = jit_tag(builder, header);
    if (ir_is_constant(function))
        return jit_number(builder, (int64_t)((const zl_function *)function->constant)->by_reference);
    return JIT_FIELD(builder, function, zl_function, by_reference, IR_IMMUTABLE);
}

static bool takes_reference(jit_builder *builder) {
    enum { MASK_LIMIT = 31 };
    const zl_instruction *ip = builder->at.ip;
    if (ip->e >= MASK_LIMIT) jit_give_up(builder);
    jit_slot header = jit_register(builder, ip->d);
    ir_node *mask = jit_reference_mask(builder, header);
    if (zl_kind_b(ip) == ZL_NONE && (ir_is_constant(mask) || jit_has(builder, JIT_BY_REFERENCE | JIT_MANY)))
        return jit_follow(builder, jit_compare(builder, mask, IR_SHARES_BITS, 1 << ip->e),
                          jit_has(builder, JIT_BY_REFERENCE), jit_has(builder, JIT_BY_VALUE));
    jit_require(builder, jit_compare(builder, mask, IR_EQUAL, 0));
    jit_at(builder, header)->flags |= JIT_TAKES_VALUES;
    return false;
}

static void pass_local(jit_builder *builder) {
    if (takes_reference(builder)) {
        jit_slot local = jit_register(builder, builder->at.ip->a);
        jit_make_reference(builder, local, jit_seen(builder, JIT_A));
        jit_produce(builder, jit_borrow(builder, local));
        return;
    }
    jit_read(builder, JIT_A);
    jit_copy_operand(builder, JIT_A, JIT_RESULT_HAND);
    jit_deliver(builder);
}

void jit_lower_prepare(jit_builder *builder) {
    if (jit_has(builder, JIT_MISSING)) builder->at.site.traits |= JIT_FALLS_BACK;
    switch (builder->at.ip->opcode) {
    case ZL_OP_PREPARE_FUNCTION: prepare_function(builder); break;
    case ZL_OP_PREPARE_METHOD: prepare_method(builder); break;
    case ZL_OP_PREPARE_STATIC: prepare_static(builder); break;
    case ZL_OP_NEW: lower_new(builder); break;
    case ZL_OP_TAKES_REFERENCE: jit_decide(builder, ir_always(builder->graph, takes_reference(builder))); break;
    case ZL_OP_PASS_LOCAL: pass_local(builder); break;
    default: prepare_callable_object(builder);
    }
}
