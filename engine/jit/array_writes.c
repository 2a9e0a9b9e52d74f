// Making arrays, and changing them.
#include "jit/lowering.h"

enum { ARRAY_MEMORY = JIT_MEMORY_ARRAY | JIT_MEMORY_ELEMENT | JIT_MEMORY_ELEMENT_NUMBER };

ir_address jit_free_list(jit_builder *builder, uint32_t size_class) {
    return ir_at(ir_context(builder->graph),
                 (int64_t)(offsetof(zl_context, heap.free_lists) + size_class * sizeof(void *)));
}

void jit_take_block(jit_builder *builder, ir_node *block, uint32_t size_class) {
    ir_graph *graph = builder->graph;
    ir_store(graph, jit_free_list(builder, size_class), 8, ir_load(graph, ir_at(block, 0), 8, IR_UNTRACKED));
    ir_add_to_memory(graph, ir_at(ir_context(graph), offsetof(zl_context, heap.used)), 8,
                     (int32_t)zl_class_sizes[size_class]);
}

ir_node *jit_allocate(jit_builder *builder, size_t size, uint32_t size_class) {
    ir_graph *graph = builder->graph;
    ir_node *block = ir_load(graph, jit_free_list(builder, size_class), 8, IR_UNTRACKED);
    ir_block *slow = ir_branch(graph, jit_compare(builder, block, IR_NOT_EQUAL, 0), true);
    ir_join join = {0};
    jit_take_block(builder, block, size_class);
    ir_join_with(graph, &join, block, NULL);
    graph->block = slow;
    return ir_join_end(
        graph, &join,
        JIT_HELPER(builder, jit_allocate_slowly, jit_number(builder, (int64_t)size), jit_number(builder, size_class)),
        NULL);
}

void jit_initialize(jit_builder *builder, ir_address address, jit_value value) {
    jit_store_value(builder, address, IR_UNTRACKED, value);
}

static void set_field(jit_builder *builder, ir_node *array, size_t offset, uint32_t width, ir_node *value) {
    ir_store(builder->graph, ir_at(array, (int64_t)offset), width, value);
    ir_note_contents(builder->graph, ir_at(array, (int64_t)offset), width, value);
}

#define SET_FIELD(builder, array, member, value)                                                                       \
    set_field(builder, array, offsetof(zl_array, member), sizeof(((zl_array *)0)->member), value)

jit_value jit_gather(jit_builder *builder, const zl_array *model, jit_slot first, uint32_t length, bool consumes) {
    ir_graph *graph = builder->graph;
    size_t size = sizeof(zl_array) + length * sizeof(zl_value);
    ir_node *array = jit_allocate(builder, size, zl_size_class(size));
    ir_node *count = jit_number(builder, length);
    ir_node *values = ir_address_of(graph, ir_at(array, sizeof(zl_array)));
    ir_store(graph, ir_at(array, offsetof(zl_array, refs)), 8, jit_number(builder, 1));
    SET_FIELD(builder, array, count, count);
    SET_FIELD(builder, array, used, count);
    SET_FIELD(builder, array, values, values);
    SET_FIELD(builder, array, keys, ir_pointer(graph, model->keys));
    ir_store(graph, ir_at(array, offsetof(zl_array, capacity)), 8, count);
    SET_FIELD(builder, array, next_index, jit_number(builder, model->next_index));
    for (uint32_t i = 0; i < length; i++)
        jit_initialize(builder, ir_at(values, i * sizeof(zl_value)), jit_take(builder, first + i, consumes));
    return jit_typed(builder, ZL_ARRAY, array);
}

void jit_lower_make_array(jit_builder *builder) {
    enum { INLINE_LIMIT = 16 };
    const zl_instruction *ip = builder->at.ip;
    if (ip->e > INLINE_LIMIT) jit_give_up(builder);
    const zl_array *model = zl_kind_a(ip) == ZL_NONE ? zl_empty_array() : jit_literal(builder, ip->a).array;
    jit_produce(builder, jit_gather(builder, model, jit_register(builder, ip->d), ip->e, true));
}

static ir_node *copy_into(jit_builder *builder, jit_place place, ir_node *array) {
    array = JIT_HELPER(builder, jit_unshare, array);
    if (place.slot < JIT_HANDS)
        jit_store_value(builder, place.address, place.memory, jit_typed(builder, ZL_ARRAY, array));
    return array;
}

static ir_node *separate(jit_builder *builder, jit_place place, ir_node *array) {
    ir_graph *graph = builder->graph;
    if (ir_is_constant(array)) return copy_into(builder, place, array);
    ir_condition is_unshared =
        jit_compare(builder, JIT_FIELD(builder, array, zl_array, refs, IR_UNTRACKED), IR_EQUAL, 1);
    if (!jit_has(builder, JIT_SHARED | JIT_FALLS_BACK)) {
        jit_require(builder, is_unshared);
        return array;
    }
    ir_block *shared = ir_branch(graph, is_unshared, true);
    ir_join join = {0};
    ir_join_with(graph, &join, array, NULL);
    graph->block = shared;
    return ir_join_end(graph, &join, copy_into(builder, place, array), NULL);
}

// Operand a's array, unshared. Making it so changes nothing that the interpreter would mind if a guard failed next.
static ir_node *writable_array(jit_builder *builder, bool creates) {
    jit_place place = jit_open_target(builder);
    bool exists = JIT_CHOOSE(builder, place.slot, jit_seen(builder, JIT_A), ZL_TYPE_ARRAY,
                             creates ? JIT_UNDEFINED | ZL_TYPE_NULL : 0) == ZL_TYPE_ARRAY;
    if (!exists) jit_require_untyped(builder, place.reference);
    ir_node *old = exists ? jit_word(builder, place.slot) : ir_pointer(builder->graph, zl_empty_array());
    if (place.slot < JIT_HANDS) {
        jit_release_shared(builder, place.slot);
        jit_call_in(builder, JIT_HEAP, ZL_TYPE_ARRAY, JIT_NO_SLOT);
        return separate(builder, place, old);
    }
    jit_own(builder, place.slot);
    jit_call_in(builder, place.slot, JIT_KINDS, JIT_NO_SLOT);
    // What is borrowed from the heap may have been given to this very array.
    jit_call_in(builder, JIT_HEAP, ZL_TYPE_ARRAY, JIT_NO_SLOT);
    ir_node *array = separate(builder, place, old);
    if (array != old) jit_set(builder, place.slot, jit_typed(builder, ZL_ARRAY, array));
    return array;
}

// The new element is for the caller to set.
static ir_address append(jit_builder *builder, ir_node *array) {
    ir_graph *graph = builder->graph;
    ir_node *top_of_index = ir_load(graph, ir_at(array, offsetof(zl_array, next_index) + 4), 4, IR_UNTRACKED);
    jit_require(builder, jit_compare(builder, top_of_index, IR_NOT_EQUAL, INT32_MAX));
    ir_join slow = {.is_cold = !jit_has(builder, JIT_HASHED)};
    ir_join done = {0};
    ir_node *used = JIT_ARRAY_FIELD(builder, array, used);
    ir_join_if(graph, &slow, jit_compare(builder, JIT_ARRAY_FIELD(builder, array, keys), IR_NOT_EQUAL, 0), NULL, NULL);
    ir_join_if(graph, &slow, ir_compare(used, IR_EQUAL, JIT_ARRAY_FIELD(builder, array, capacity)), NULL, NULL);
    ir_join_if(graph, &slow, ir_compare(used, IR_LESS, JIT_ARRAY_FIELD(builder, array, next_index)), NULL, NULL);
    ir_add_to_memory(graph, ir_at(array, offsetof(zl_array, used)), 4, 1);
    ir_add_to_memory(graph, ir_at(array, offsetof(zl_array, count)), 4, 1);
    ir_join_with(graph, &done, ir_address_of(graph, jit_element_at(builder, array, used)), NULL);
    graph->block = slow.block;
    ir_node *element =
        ir_join_end(graph, &done, slow.block ? JIT_HELPER(builder, jit_appended_element, array) : NULL, NULL);
    ir_forget(graph, ARRAY_MEMORY);
    return ir_at(element, 0);
}

static ir_address element_to_write(jit_builder *builder, ir_node *array, jit_key key, bool creates) {
    static const void *const helpers[] = {jit_element_for_int, jit_element_for_name, jit_element_for_string};
    if (!creates || (jit_finds_inline(builder, key) && !jit_has(builder, JIT_MISSING))) {
        ir_address element = jit_find(builder, array, key);
        uint32_t seen = jit_seen(builder, JIT_RESULT);
        if (builder->at.ip->opcode == ZL_OP_TARGET_DIMENSION || seen & JIT_UNDEFINED || !seen)
            jit_require(builder, jit_is_present(builder, element));
        return element;
    }
    ir_key search = {IR_CALL | 1 << 8, array, key.node, key.kind};
    ir_node *element = ir_recall(builder->graph, search, JIT_MEMORY_ARRAY);
    if (element) return ir_at(element, 0);
    element = JIT_HELPER(builder, helpers[key.kind], array, key.node);
    ir_forget(builder->graph, ARRAY_MEMORY);
    ir_note(builder->graph, search, element);
    return ir_at(element, 0);
}

jit_value jit_target_value(jit_builder *builder, ir_address address, uint32_t memory, ir_node *owner, bool is_object) {
    ir_node *tag = owner ? ir_append(builder->graph, IR_OWNER_TAG, IR_INPUTS(owner)) : jit_number(builder, 0);
    tag->constant = (int64_t)zl_indirect(NULL, NULL, is_object).tag;
    return (jit_value){ir_address_of(builder->graph, address), tag, .memory = memory, .kinds = JIT_INDIRECT};
}

static void lower_target(jit_builder *builder, jit_key key) {
    bool creates = (builder->at.ip->flags & ZL_FETCH_ACCESS) == ZL_ACCESS_WRITE;
    if (!key.node && !creates) jit_give_up(builder);
    ir_node *array = writable_array(builder, creates);
    ir_address element = key.node ? element_to_write(builder, array, key, creates) : append(builder, array);
    if (!key.node) jit_initialize(builder, element, jit_constant(builder, zl_null()));
    jit_produce(builder, jit_target_value(builder, element, JIT_MEMORY_ELEMENT, array, false));
}

static void lower_update(jit_builder *builder, jit_key key) {
    const zl_instruction *ip = builder->at.ip;
    bool assigns = zl_update_assigns(ip);
    if (!key.node && !assigns) jit_give_up(builder);
    jit_slot source = jit_read(builder, JIT_C);
    ir_node *array = writable_array(builder, assigns);
    if (key.node) {
        uint32_t seen = jit_seen(builder, JIT_RESULT);
        ir_address element = element_to_write(builder, array, key, assigns);
        jit_update(builder, jit_open(builder, JIT_OLD_HAND, element, JIT_MEMORY_ELEMENT, seen & ~JIT_UNDEFINED), seen,
                   NULL);
        return;
    }
    ir_address element = append(builder, array);
    bool consumes = source < JIT_HANDS || (zl_kind_c(ip) == ZL_TEMPORARY && !(ip->flags & ZL_UPDATE_RESULT));
    jit_initialize(builder, element, jit_take(builder, source, consumes));
    jit_consume(builder);
}

static void lower_unset(jit_builder *builder, jit_key key) {
    ir_node *array = writable_array(builder, false);
    ir_node *element = ir_address_of(builder->graph, jit_find_if_present(builder, array, key));
    // A key may go with it.
    jit_call_in(builder, JIT_HEAP, JIT_KINDS, JIT_NO_SLOT);
    ir_node *taken = JIT_LEAF(builder, jit_take_element, ir_context(builder->graph), array, element);
    jit_set(builder, JIT_OLD_HAND, jit_returned(builder, taken, ZL_TYPE_MIXED | JIT_REFERENCE));
    ir_forget(builder->graph, ARRAY_MEMORY);
    jit_consume(builder);
}

void jit_lower_array_write(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    if (ip->opcode == ZL_OP_ADD_ELEMENT && !zl_update_assigns(ip)) jit_give_up(builder);
    if (jit_call_offset_method(builder)) return;
    if (ip->opcode == ZL_OP_UPDATE_DIMENSION && (jit_seen(builder, JIT_A) & ZL_TYPE_MIXED) == ZL_TYPE_STRING) {
        jit_assign_byte(builder);
        return;
    }
    jit_key key = zl_kind_b(ip) == ZL_NONE ? (jit_key){0} : jit_read_key(builder, JIT_B);
    (ip->opcode == ZL_OP_TARGET_DIMENSION  ? lower_target
     : ip->opcode == ZL_OP_UNSET_DIMENSION ? lower_unset
                                           : lower_update)(builder, key);
}
