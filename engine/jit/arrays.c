// Finding and reading elements.
#include "jit/lowering.h"

// A static array's header never changes.
ir_node *jit_array_field(jit_builder *builder, ir_node *array, size_t offset, uint32_t width) {
    if (!ir_is_constant(array)) return ir_load(builder->graph, ir_at(array, (int64_t)offset), width, JIT_MEMORY_ARRAY);
    int64_t field = 0;
    memcpy(&field, (const char *)array->constant + offset, width);
    return jit_number(builder, field);
}

ir_node *jit_array_count(jit_builder *builder, ir_node *array) {
    return JIT_ARRAY_FIELD(builder, array, count);
}

ir_address jit_element_at(jit_builder *builder, ir_node *array, ir_node *position) {
    return ir_indexed(builder->graph, JIT_ARRAY_FIELD(builder, array, values), position, sizeof(zl_value), 0);
}

jit_key jit_read_key(jit_builder *builder, jit_operand operand) {
    jit_slot slot = jit_operand_slot(builder, operand);
    bool is_int = JIT_CHOOSE(builder, slot, jit_seen(builder, operand), ZL_TYPE_INT, ZL_TYPE_STRING) == ZL_TYPE_INT;
    ir_node *key = jit_word(builder, slot);
    if (is_int || !ir_is_constant(key)) return (jit_key){key, is_int ? JIT_KEY_INT : JIT_KEY_STRING};
    zl_value constant = zl_key_of((zl_string *)key->constant);
    return (jit_key){jit_number(builder, constant.integer), constant.tag == ZL_INT ? JIT_KEY_INT : JIT_KEY_NAME};
}

static ir_address find_packed(jit_builder *builder, ir_node *array, ir_node *index) {
    ir_graph *graph = builder->graph;
    jit_require(builder, jit_compare(builder, JIT_ARRAY_FIELD(builder, array, keys), IR_EQUAL, 0));
    ir_condition is_inside = ir_compare(index, IR_BELOW, JIT_ARRAY_FIELD(builder, array, used));
    if (!jit_has(builder, JIT_MISSING)) jit_require(builder, is_inside);
    ir_address element = jit_element_at(builder, array, index);
    if (!jit_has(builder, JIT_MISSING)) return element;
    return ir_at(ir_select(graph, is_inside, ir_address_of(graph, element), ir_pointer(graph, &jit_absent)), 0);
}

// Two threads may each have recorded one half of the pair, and no guard would notice.
static bool has_key_at(const zl_keys *table, int64_t position, const ir_node *key) {
    if (!table || position >= table->used) return false;
    return table->entries[position].hash & ZL_HASH_STRING_BIT && table->entries[position].integer == key->constant;
}

// The key has always been in one position, and perhaps in one literal's table.
static ir_address find_in_place(jit_builder *builder, ir_node *array, ir_node *key) {
    const uint32_t *feedback = builder->at.site.targets;
    int64_t position = feedback[0] - 1;
    ir_node *keys = JIT_ARRAY_FIELD(builder, array, keys);
    const zl_keys *table = jit_in_generation(builder, feedback[1]);
    bool is_literal = !jit_has(builder, JIT_VARIED) && has_key_at(table, position, key);
    jit_require(builder, ir_compare(keys, is_literal ? IR_EQUAL : IR_NOT_EQUAL,
                                    ir_pointer(builder->graph, is_literal ? table : NULL)));
    jit_require(builder, jit_compare(builder, JIT_ARRAY_FIELD(builder, array, used), IR_ABOVE, position));
    if (!is_literal) {
        ir_address entry = ir_at(keys, (int64_t)(offsetof(zl_keys, entries) + (size_t)position * sizeof(zl_key_entry)));
        jit_require(builder, ir_compare(ir_load(builder->graph, entry, 8, JIT_MEMORY_ARRAY), IR_EQUAL, key));
        ir_node *top_of_hash =
            ir_load(builder->graph, ir_past(entry, offsetof(zl_key_entry, hash) + 3), 1, JIT_MEMORY_ARRAY);
        jit_require(builder, jit_compare(builder, top_of_hash, IR_SHARES_BITS, ZL_HASH_STRING_BIT >> 24));
    }
    return jit_element_at(builder, array, jit_number(builder, position));
}

bool jit_finds_inline(const jit_builder *builder, jit_key key) {
    if (key.kind == JIT_KEY_INT) return jit_has(builder, JIT_PACKED) && !jit_has(builder, JIT_HASHED);
    return key.kind == JIT_KEY_NAME && builder->at.site.targets[0] && !jit_has(builder, JIT_MANY | JIT_MISSING);
}

ir_address jit_find(jit_builder *builder, ir_node *array, jit_key key) {
    static const void *const helpers[] = {jit_find_int, jit_find_name, jit_find_string};
    if (jit_finds_inline(builder, key))
        return (key.kind == JIT_KEY_INT ? find_packed : find_in_place)(builder, array, key.node);
    ir_key search = {IR_CALL, array, key.node, key.kind};
    ir_node *element = ir_recall(builder->graph, search, JIT_MEMORY_ARRAY);
    if (!element) ir_note(builder->graph, search, element = JIT_LEAF(builder, helpers[key.kind], array, key.node));
    return ir_at(element, 0);
}

// A hole where a key was does not mean that it has not been added again further on.
ir_address jit_find_if_present(jit_builder *builder, ir_node *array, jit_key key) {
    ir_address element = jit_find(builder, array, key);
    if (key.kind == JIT_KEY_NAME && jit_finds_inline(builder, key))
        jit_require(builder, jit_is_present(builder, element));
    return element;
}

ir_condition jit_is_present(jit_builder *builder, ir_address element) {
    ir_node *tag = ir_load(builder->graph, ir_past(element, offsetof(zl_value, tag)), 4, JIT_MEMORY_ELEMENT);
    return jit_compare(builder, tag, IR_NOT_EQUAL, ZL_UNDEFINED);
}

void jit_lend_element(jit_builder *builder, jit_place element, jit_slot array) {
    jit_value *value = jit_at(builder, element.slot);
    if (element.reference || value->lender == JIT_OWNED) return;
    value->lender = (uint16_t)array;
    if (jit_at(builder, array)->kinds & JIT_COUNTED) return;
    value->lender = JIT_OWNED;
    value->kinds &= JIT_KINDS;
    jit_narrow(builder, value, JIT_KINDS);
}

void jit_null_if_undefined(jit_builder *builder, jit_value *value) {
    if (!(value->kinds & JIT_UNDEFINED)) return;
    ir_node *is_undefined = ir_test(builder->graph, jit_compare(builder, value->tag, IR_EQUAL, ZL_UNDEFINED));
    value->tag = ir_binary(builder->graph, IR_ADD, value->tag, is_undefined);
    value->kinds = (value->kinds & ~JIT_UNDEFINED) | ZL_TYPE_NULL;
}

static void fetch_element(jit_builder *builder, jit_slot array) {
    uint32_t seen = jit_seen(builder, JIT_RESULT);
    bool is_quiet = builder->at.ip->flags == ZL_FETCH_QUIET;
    jit_key key = jit_read_key(builder, JIT_B);
    ir_address address = jit_find(builder, jit_word(builder, array), key);
    jit_place element = jit_open(builder, JIT_RESULT_HAND, address, JIT_MEMORY_ELEMENT,
                                 seen || !is_quiet ? seen : JIT_UNDEFINED | ZL_TYPE_MIXED);
    if (!is_quiet) JIT_CHOOSE(builder, JIT_RESULT_HAND, seen, ZL_TYPE_MIXED);
    jit_null_if_undefined(builder, jit_at(builder, JIT_RESULT_HAND));
    jit_lend_element(builder, element, array);
    jit_deliver(builder);
}

static void decide_presence(jit_builder *builder, ir_address address, uint32_t memory, zl_presence presence) {
    uint32_t seen = jit_seen(builder, JIT_RESULT);
    if (presence == ZL_PRESENCE_NOT_EMPTY) {
        jit_decide(builder, jit_truth(builder, jit_open(builder, JIT_OLD_HAND, address, memory, seen).slot, seen));
        return;
    }
    jit_open(builder, JIT_OLD_HAND, address, memory, seen | JIT_PLAIN | JIT_UNDEFINED | ZL_TYPE_MIXED);
    jit_decide_kinds(builder, JIT_OLD_HAND, ZL_TYPE_MIXED & ~ZL_TYPE_NULL);
}

static void read_byte(jit_builder *builder, ir_node *string) {
    const zl_instruction *ip = builder->at.ip;
    jit_slot key = jit_operand_slot(builder, JIT_B);
    JIT_CHOOSE(builder, key, jit_seen(builder, JIT_B), ZL_TYPE_INT);
    ir_node *index = jit_word(builder, key);
    ir_condition is_inside = ir_compare(index, IR_BELOW, jit_length(builder, string));
    bool is_quiet = ip->flags == (ip->opcode == ZL_OP_HAS_DIMENSION ? ZL_PRESENCE_SET : ZL_FETCH_QUIET);
    if (!is_quiet && (ip->opcode == ZL_OP_HAS_DIMENSION || ip->flags)) jit_give_up(builder);
    if (is_quiet) jit_require(builder, jit_compare(builder, index, IR_NOT_LESS, 0));
    if (ip->opcode == ZL_OP_HAS_DIMENSION) {
        jit_decide(builder, is_inside);
    } else if (jit_follow(builder, is_inside, true, is_quiet && jit_has(builder, JIT_MISSING))) {
        jit_produce(builder, jit_byte_string(builder, jit_byte_at(builder, string, index)));
    } else if (is_quiet) {
        jit_produce(builder, jit_constant(builder, zl_null()));
    } else {
        jit_give_up(builder);
    }
}

static void lower_dimension(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    bool tests = ip->opcode == ZL_OP_HAS_DIMENSION;
    if (zl_kind_b(ip) == ZL_NONE || (!tests && ip->flags & ZL_FETCH_IN_CONSTANT)) jit_give_up(builder);
    if (jit_call_offset_method(builder)) return;
    jit_slot container = jit_operand_slot(builder, JIT_A);
    uint16_t nothing = tests || ip->flags == ZL_FETCH_QUIET ? JIT_UNDEFINED | ZL_TYPE_NULL : 0;
    uint32_t kinds = JIT_CHOOSE(builder, container, jit_seen(builder, JIT_A), ZL_TYPE_ARRAY, ZL_TYPE_STRING, nothing);
    if (kinds == ZL_TYPE_STRING) {
        read_byte(builder, jit_word(builder, container));
    } else if (kinds == ZL_TYPE_ARRAY && tests) {
        jit_key key = jit_read_key(builder, JIT_B);
        decide_presence(builder, jit_find_if_present(builder, jit_word(builder, container), key), JIT_MEMORY_ELEMENT,
                        ip->flags);
    } else if (kinds == ZL_TYPE_ARRAY) {
        fetch_element(builder, container);
    } else {
        jit_read_key(builder, JIT_B);
        if (tests) jit_decide(builder, ir_always(builder->graph, false));
        if (!tests) jit_produce(builder, jit_constant(builder, zl_null()));
    }
}

void jit_lower_array_read(jit_builder *builder) {
    zl_opcode opcode = builder->at.ip->opcode;
    if (opcode != ZL_OP_COUNT && opcode != ZL_OP_KEY_EXISTS) {
        lower_dimension(builder);
        return;
    }
    jit_require_builtin(builder);
    jit_operand operand = opcode == ZL_OP_COUNT ? JIT_A : JIT_B;
    jit_slot array = jit_operand_slot(builder, operand);
    JIT_CHOOSE(builder, array, jit_seen(builder, operand), ZL_TYPE_ARRAY);
    if (opcode == ZL_OP_COUNT) {
        jit_produce(builder, jit_typed(builder, ZL_INT, jit_array_count(builder, jit_word(builder, array))));
        return;
    }
    jit_key key = jit_read_key(builder, JIT_A);
    jit_decide(builder, jit_is_present(builder, jit_find_if_present(builder, jit_word(builder, array), key)));
}
