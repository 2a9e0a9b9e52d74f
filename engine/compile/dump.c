// A readable listing of a function's instructions.
#include "compile/bytecode.h"

static const char *const opcode_names[] = {
#define NAME(opcode, function, traits) #opcode,
    ZL_OPCODES(NAME)
#undef NAME
};

static void add_register(zl_context *cx, zl_buffer *buffer, const zl_function *function, int32_t offset) {
    uint32_t index = (uint32_t)(offset - ZL_FRAME_HEADER_SIZE) / sizeof(zl_value);
    if (index < function->local_count) {
        zl_buffer_format(cx, buffer, " $%s", function->body->local_names[index]->bytes);
    } else {
        zl_buffer_format(cx, buffer, " t%u", index - function->local_count);
    }
}

static void add_constant(zl_context *cx, zl_buffer *buffer, zl_value value) {
    switch (zl_kind_of(value)) {
    case ZL_UNDEFINED: zl_buffer_format(cx, buffer, " %s", ((const zl_name *)value.pointer)->text->bytes); break;
    case ZL_INT: zl_buffer_format(cx, buffer, " %" PRId64, value.integer); break;
    case ZL_FLOAT: zl_buffer_format(cx, buffer, " %g", value.real); break;
    case ZL_STRING:
        zl_buffer_format(cx, buffer, " \"%.*s\"", (int)zl_min_size(strcspn(value.string->bytes, "\r\n"), 40),
                         value.string->bytes);
        break;
    case ZL_ARRAY: zl_buffer_format(cx, buffer, " array(%u)", value.array->count); break;
    case ZL_NULL: zl_buffer_add_text(cx, buffer, " null"); break;
    default: zl_buffer_add_text(cx, buffer, value.tag == ZL_TRUE ? " true" : " false");
    }
}

static void add_operand(zl_context *cx, zl_buffer *buffer, const zl_function *function, const zl_instruction *ip,
                        zl_operand_kind kind, int32_t offset) {
    if (kind == ZL_NONE) {
        zl_buffer_add_text(cx, buffer, " _");
    } else if (kind == ZL_CONSTANT) {
        add_constant(cx, buffer, *(const zl_value *)((const char *)ip + offset));
    } else {
        add_register(cx, buffer, function, offset);
    }
}

void zl_dump_function(zl_context *cx, zl_buffer *buffer, const zl_function *function) {
    for (int32_t i = 0; i < (int32_t)function->body->instruction_count; i++) {
        const zl_instruction *ip = &function->code[i];
        uint32_t traits = zl_opcode_traits[ip->opcode];
        zl_buffer_format(cx, buffer, "%5d  line %-5u %-18s", i, function->body->lines[i], opcode_names[ip->opcode]);
        add_operand(cx, buffer, function, ip, zl_kind_a(ip), ip->a);
        add_operand(cx, buffer, function, ip, zl_kind_b(ip), ip->b);
        zl_operand_kind kind = zl_kind_c(ip);
        if (traits & ZL_TESTS && (kind == ZL_JUMP_IF_TRUE || kind == ZL_JUMP_IF_FALSE)) {
            zl_buffer_format(cx, buffer, " %s @%d", kind == ZL_JUMP_IF_TRUE ? "if" : "unless",
                             i + ip->c / (int32_t)sizeof *ip);
        } else {
            if (traits & ZL_TESTS && kind == ZL_STORE_NEGATED) zl_buffer_add_text(cx, buffer, " not");
            add_operand(cx, buffer, function, ip, traits & ZL_TESTS ? ZL_TEMPORARY : kind, ip->c);
        }
        if (traits & ZL_JUMPS_D) zl_buffer_format(cx, buffer, " @%d", i + ip->d / (int32_t)sizeof *ip);
        if (traits & ZL_REGISTER_D) add_register(cx, buffer, function, ip->d);
        if (ip->flags) zl_buffer_format(cx, buffer, " [%u]", ip->flags);
        zl_buffer_add_byte(cx, buffer, '\n');
    }
}
