// Strings: their bytes, comparing them, joining them and printing them.
#include "jit/lowering.h"

enum { WORD = sizeof(uint64_t), INLINE_COMPARISON_LIMIT = 3 * WORD, FIRST_ROOM = 13 };

static const zl_string *constant_string(const ir_node *string) {
    return ir_is_constant(string) ? (const zl_string *)string->constant : NULL;
}

// The byte that a string was made of by jit_byte_string(), or NULL.
static ir_node *byte_of(const ir_node *string) {
    bool is_short = string->operation == IR_ADD && ir_is_constant(string->inputs[1]) &&
                    string->inputs[1]->constant == (intptr_t)zl_short_strings;
    return is_short ? string->inputs[0]->inputs[0] : NULL;
}

jit_value jit_byte_string(jit_builder *builder, ir_node *byte) {
    ir_node *offset = ir_binary_with(builder->graph, IR_MULTIPLY, byte, sizeof(zl_short_string));
    ir_node *string = ir_binary_with(builder->graph, IR_ADD, offset, (intptr_t)zl_short_strings);
    return (jit_value){string, jit_number(builder, ZL_STRING), .kinds = ZL_TYPE_STRING};
}

// Appending in place gives a new node, so what has been read through the old one is never asked for again.
ir_node *jit_length(jit_builder *builder, ir_node *string) {
    if (constant_string(string)) return jit_number(builder, (int64_t)constant_string(string)->length);
    return byte_of(string) ? jit_number(builder, 1) : JIT_FIELD(builder, string, zl_string, length, IR_IMMUTABLE);
}

ir_node *jit_byte_at(jit_builder *builder, ir_node *string, ir_node *index) {
    if (ir_is_constant(index) && index->constant == 0) {
        if (byte_of(string)) return byte_of(string);
        if (constant_string(string)) return jit_number(builder, (unsigned char)constant_string(string)->bytes[0]);
    }
    return ir_load(builder->graph, ir_indexed(builder->graph, string, index, 1, offsetof(zl_string, bytes)), 1,
                   IR_IMMUTABLE);
}

jit_value jit_string_at(jit_builder *builder, ir_node *string) {
    ir_condition is_static =
        jit_compare(builder, JIT_FIELD(builder, string, zl_string, refs, IR_UNTRACKED), IR_EQUAL, 0);
    ir_node *tag =
        ir_select(builder->graph, is_static, jit_number(builder, ZL_STRING), jit_number(builder, ZL_TAG_STRING));
    return (jit_value){string, tag, .kinds = ZL_TYPE_STRING | JIT_COUNTED};
}

// Nonzero where up to eight bytes differ. A string's bytes are aligned, so its first word can always be read.
static ir_node *difference_at(jit_builder *builder, ir_node *string, const zl_string *text, size_t start) {
    size_t size = zl_min_size(text->length - start, WORD);
    int64_t expected = 0;
    memcpy(&expected, text->bytes + start, size);
    uint32_t width = size > 4 ? WORD : size > 2 ? 4 : (uint32_t)size;
    ir_node *word =
        ir_load(builder->graph, ir_at(string, (int64_t)(offsetof(zl_string, bytes) + start)), width, IR_IMMUTABLE);
    word = ir_binary_with(builder->graph, IR_XOR, word, expected);
    return ir_binary_with(builder->graph, IR_SHIFT_LEFT, word, size == width ? 0 : (int64_t)(WORD - size) * 8);
}

static ir_condition is_text(jit_builder *builder, ir_node *string, const zl_string *text) {
    ir_graph *graph = builder->graph;
    if (constant_string(string)) return ir_always(graph, zl_string_equals(constant_string(string), text));
    if (byte_of(string))
        return text->length == 1 ? jit_compare(builder, byte_of(string), IR_EQUAL, (unsigned char)text->bytes[0])
                                 : ir_always(graph, false);
    ir_node *difference = ir_binary_with(graph, IR_XOR, jit_length(builder, string), (int64_t)text->length);
    if (text->length > 0 && text->length <= WORD)
        difference = ir_binary(graph, IR_OR, difference, difference_at(builder, string, text, 0));
    if (text->length <= WORD) return jit_compare(builder, difference, IR_EQUAL, 0);
    ir_join join = {0};
    ir_join_if(graph, &join, jit_compare(builder, difference, IR_NOT_EQUAL, 0), difference, NULL);
    for (size_t start = 0; start < text->length; start += WORD)
        difference = ir_binary(graph, IR_OR, difference, difference_at(builder, string, text, start));
    return jit_compare(builder, ir_join_end(graph, &join, difference, NULL), IR_EQUAL, 0);
}

static bool is_short_text(const ir_node *string) {
    return constant_string(string) && constant_string(string)->length <= INLINE_COMPARISON_LIMIT;
}

ir_condition jit_same_strings(jit_builder *builder, ir_node *left, ir_node *right) {
    if (is_short_text(right)) return is_text(builder, left, constant_string(right));
    if (is_short_text(left)) return is_text(builder, right, constant_string(left));
    if (byte_of(left) && byte_of(right)) return ir_compare(byte_of(left), IR_EQUAL, byte_of(right));
    ir_join join = {0};
    ir_join_if(builder->graph, &join, ir_compare(left, IR_EQUAL, right), jit_number(builder, 1), NULL);
    ir_node *length = jit_length(builder, left);
    ir_join_if(builder->graph, &join, ir_compare(length, IR_NOT_EQUAL, jit_length(builder, right)),
               jit_number(builder, 0), NULL);
    return jit_compare(builder,
                       ir_join_end(builder->graph, &join, JIT_LEAF(builder, jit_same_bytes, left, right), NULL),
                       IR_NOT_EQUAL, 0);
}

static jit_slot read_text(jit_builder *builder, jit_operand operand) {
    jit_slot slot = jit_operand_slot(builder, operand);
    uint32_t seen = jit_seen(builder, operand);
    JIT_CHOOSE(builder, slot, seen, seen && !(seen & ZL_TYPE_INT) ? ZL_TYPE_STRING : ZL_TYPE_STRING | ZL_TYPE_INT);
    return slot;
}

// The helper takes the string in `left` over, and may change it in place.
static jit_value extended(jit_builder *builder, jit_slot left, jit_slot right, uint32_t room) {
    return jit_typed(builder, ZL_STRING,
                     JIT_HELPER(builder, jit_extend, jit_word(builder, left), jit_word(builder, right),
                                jit_tag(builder, right), jit_number(builder, room)));
}

// Gives the place's string, for a helper to take over. Only `spared` goes on borrowing it.
static ir_node *take_text(jit_builder *builder, jit_place place, jit_slot spared) {
    ir_node *string = jit_word(builder, place.slot);
    if (place.slot >= JIT_HANDS) {
        jit_surrender(builder, place.slot);
    } else {
        jit_release_shared(builder, place.slot);
        jit_call_in(builder, JIT_HEAP, ZL_TYPE_STRING, spared);
    }
    return string;
}

// A helper's result is a new node, so nothing that is known of the old bytes is taken for granted.
static void put_text(jit_builder *builder, jit_place place, ir_node *string) {
    if (place.slot >= JIT_HANDS) {
        jit_set(builder, place.slot, jit_typed(builder, ZL_STRING, string));
    } else {
        jit_store_value(builder, place.address, place.memory, jit_typed(builder, ZL_STRING, string));
    }
}

// The right side may well be the same string, which the helper notices, so it need not take a count.
void jit_append(jit_builder *builder, jit_place place, uint32_t seen, jit_operand operand) {
    jit_slot right = read_text(builder, operand);
    JIT_CHOOSE(builder, place.slot, seen, ZL_TYPE_STRING);
    bool is_brief = right < JIT_HANDS || builder->at.ip->kinds >> 2 * operand == ZL_TEMPORARY;
    ir_node *string = take_text(builder, place, is_brief ? right : JIT_NO_SLOT);
    put_text(builder, place,
             JIT_HELPER(builder, jit_extend, string, jit_word(builder, right), jit_tag(builder, right),
                        jit_number(builder, FIRST_ROOM)));
}

void jit_assign_byte(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    if (ip->flags != ZL_UPDATE_ASSIGN || zl_kind_b(ip) == ZL_NONE) jit_give_up(builder);
    jit_place place = jit_open_target(builder);
    jit_slot index = jit_operand_slot(builder, JIT_B);
    jit_slot source = jit_operand_slot(builder, JIT_C);
    jit_expect(builder, place.slot, ZL_TYPE_STRING);
    jit_expect(builder, index, ZL_TYPE_INT);
    jit_expect(builder, source, ZL_TYPE_STRING);
    jit_require(builder, jit_compare(builder, jit_length(builder, jit_word(builder, source)), IR_EQUAL, 1));
    jit_require(builder,
                ir_compare(jit_word(builder, index), IR_BELOW, jit_length(builder, jit_word(builder, place.slot))));
    ir_node *byte = jit_byte_at(builder, jit_word(builder, source), jit_number(builder, 0));
    ir_node *string = take_text(builder, place, JIT_NO_SLOT);
    put_text(builder, place, JIT_HELPER(builder, jit_set_byte, string, jit_word(builder, index), byte));
    if (zl_kind_c(ip) == ZL_TEMPORARY) jit_release(builder, source);
    jit_consume(builder);
}

static void lower_concat(jit_builder *builder) {
    const zl_instruction *ip = builder->at.ip;
    if (zl_kind_a(ip) == ZL_LOCAL && zl_kind_c(ip) == ZL_LOCAL && ip->a == ip->c) {
        jit_append(builder, jit_open_target(builder), jit_seen(builder, JIT_A), JIT_B);
        jit_consume(builder);
        return;
    }
    jit_slot left = read_text(builder, JIT_A);
    jit_slot right = read_text(builder, JIT_B);
    const jit_value *first = jit_at(builder, left);
    if (zl_kind_a(ip) == ZL_TEMPORARY && first->kinds == (ZL_TYPE_STRING | JIT_COUNTED) && first->lender == JIT_OWNED) {
        jit_call_in(builder, left, JIT_KINDS, JIT_NO_SLOT);
        jit_value result = extended(builder, left, right, (uint32_t)ip->d);
        jit_kill(builder, left);
        jit_produce(builder, result);
        return;
    }
    ir_node *joined = JIT_HELPER(builder, jit_join, jit_word(builder, left), jit_tag(builder, left),
                                 jit_word(builder, right), jit_tag(builder, right), jit_number(builder, ip->d));
    jit_produce(builder, jit_typed(builder, ZL_STRING, joined));
}

static void echo(zl_context *cx, const zl_string *text) {
    if (text->length > 0) zl_echo(cx, text);
}

void jit_lower_string(jit_builder *builder) {
    zl_opcode opcode = builder->at.ip->opcode;
    if (opcode == ZL_OP_CONCAT) {
        lower_concat(builder);
        return;
    }
    if (opcode != ZL_OP_ECHO) jit_require_builtin(builder);
    jit_slot slot = jit_operand_slot(builder, JIT_A);
    JIT_CHOOSE(builder, slot, jit_seen(builder, JIT_A), ZL_TYPE_STRING);
    ir_node *string = jit_word(builder, slot);
    if (opcode == ZL_OP_ECHO) {
        jit_copy_operand(builder, JIT_A, JIT_OLD_HAND);
        JIT_RUNTIME(builder, echo, string);
        jit_consume(builder);
        jit_raise_if_thrown(builder);
    } else if (opcode == ZL_OP_ORD) {
        jit_require(builder, jit_compare(builder, jit_length(builder, string), IR_EQUAL, 1));
        jit_produce(builder, jit_typed(builder, ZL_INT, jit_byte_at(builder, string, jit_number(builder, 0))));
    } else {
        jit_produce(builder, jit_typed(builder, ZL_INT, jit_length(builder, string)));
    }
}
