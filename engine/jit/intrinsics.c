// Built-in functions that become a few instructions. Each handles its usual arguments, and calls the function
// otherwise.
#include "jit/lowering.h"

typedef struct arguments {
    jit_slot slots[2];
    uint32_t kinds[2]; // The one kind that each has been seen to be, which has been required; or 0.
} arguments;

typedef bool (*intrinsic)(jit_builder *builder, const arguments *given, jit_value *result);

static ir_node *word_of(jit_builder *builder, const arguments *given, int index) {
    return jit_word(builder, given->slots[index]);
}

static bool absolute(jit_builder *builder, const arguments *given, jit_value *result) {
    ir_graph *graph = builder->graph;
    ir_node *word = word_of(builder, given, 0);
    if (given->kinds[0] == ZL_TYPE_FLOAT) {
        *result = jit_typed(builder, ZL_FLOAT, ir_as(graph, ir_binary_with(graph, IR_AND, word, INT64_MAX), true));
        return true;
    }
    jit_require(builder, ir_compare(jit_number(builder, 0), IR_DIFFERENCE_FITS, word));
    ir_node *negated = ir_binary(graph, IR_SUBTRACT, jit_number(builder, 0), word);
    *result = jit_typed(builder, ZL_INT, ir_select(graph, jit_compare(builder, word, IR_LESS, 0), negated, word));
    return true;
}

static bool extreme(jit_builder *builder, const arguments *given, jit_value *result, ir_comparison wins) {
    ir_node *first = word_of(builder, given, 0);
    ir_node *second = word_of(builder, given, 1);
    *result = jit_typed(builder, ZL_INT, ir_select(builder->graph, ir_compare(second, wins, first), second, first));
    return true;
}

static bool minimum(jit_builder *builder, const arguments *given, jit_value *result) {
    return extreme(builder, given, result, IR_LESS);
}

static bool maximum(jit_builder *builder, const arguments *given, jit_value *result) {
    return extreme(builder, given, result, IR_GREATER);
}

static bool quotient(jit_builder *builder, const arguments *given, jit_value *result) {
    jit_require(builder, jit_compare(builder, word_of(builder, given, 1), IR_GREATER, 0));
    *result = jit_typed(builder, ZL_INT,
                        ir_binary(builder->graph, IR_DIVIDE, word_of(builder, given, 0), word_of(builder, given, 1)));
    return true;
}

static bool on_float(jit_builder *builder, const arguments *given, jit_value *result, ir_operation operation) {
    *result = jit_typed(builder, ZL_FLOAT, ir_unary(builder->graph, operation, jit_float(builder, given->slots[0])));
    return true;
}

static bool square_root(jit_builder *builder, const arguments *given, jit_value *result) {
    return on_float(builder, given, result, IR_SQUARE_ROOT);
}

static bool round_down(jit_builder *builder, const arguments *given, jit_value *result) {
    return on_float(builder, given, result, IR_FLOOR);
}

static bool round_up(jit_builder *builder, const arguments *given, jit_value *result) {
    return on_float(builder, given, result, IR_CEILING);
}

static bool character(jit_builder *builder, const arguments *given, jit_value *result) {
    jit_require(builder, jit_compare(builder, word_of(builder, given, 0), IR_BELOW, UINT8_MAX + 1));
    *result = jit_byte_string(builder, word_of(builder, given, 0));
    return true;
}

static bool class_name(jit_builder *builder, const arguments *given, jit_value *result) {
    *result = jit_name_of(builder, jit_class_of(builder, given->slots[0]));
    return true;
}

static const struct {
    const char *name;
    intrinsic lower;
    uint16_t kinds[2]; // Of its arguments.
} intrinsics[] = {
    {"abs", absolute, {JIT_NUMBER}},
    {"min", minimum, {ZL_TYPE_INT, ZL_TYPE_INT}},
    {"max", maximum, {ZL_TYPE_INT, ZL_TYPE_INT}},
    {"intdiv", quotient, {ZL_TYPE_INT, ZL_TYPE_INT}},
    {"sqrt", square_root, {JIT_NUMBER}},
    {"floor", round_down, {JIT_NUMBER}},
    {"ceil", round_up, {JIT_NUMBER}},
    {"chr", character, {ZL_TYPE_INT}},
    {"get_class", class_name, {ZL_TYPE_OBJECT}},
};

static bool settle_arguments(jit_builder *builder, const jit_call *call, const uint16_t wanted[2], arguments *given) {
    if (call->count != 1U + !!wanted[1]) return false;
    for (uint32_t i = 0; i < call->count; i++) {
        given->slots[i] = jit_argument(builder, call, i);
        uint32_t known = jit_at(builder, given->slots[i])->kinds & JIT_KINDS;
        given->kinds[i] = known & builder->at.site.arguments[i] ? known & builder->at.site.arguments[i] : known;
        if (given->kinds[i] & ~wanted[i]) return false;
    }
    for (uint32_t i = 0; i < call->count; i++) {
        uint16_t first = wanted[i] & -wanted[i];
        given->kinds[i] = JIT_CHOOSE(builder, given->slots[i], given->kinds[i], first, wanted[i] & ~first);
    }
    return true;
}

bool jit_lower_intrinsic(jit_builder *builder, const jit_call *call, jit_value *result) {
    for (size_t i = 0; i < ZL_COUNT_OF(intrinsics) && call->function->name && !call->function->scope; i++) {
        arguments given;
        if (call->function->name->bytes[0] != intrinsics[i].name[0] ||
            !zl_string_is(call->function->name, intrinsics[i].name))
            continue;
        return settle_arguments(builder, call, intrinsics[i].kinds, &given) &&
               intrinsics[i].lower(builder, &given, result);
    }
    return false;
}
