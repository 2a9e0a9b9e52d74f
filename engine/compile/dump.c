// Listing a unit's instructions.
#include "compile/dump.h"

#include "compile/bytecode.h"
#include "syntax/dump.h"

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
    zl_buffer_add_byte(cx, buffer, ' ');
    if (zl_kind_of(value) == ZL_UNDEFINED) {
        zl_buffer_add_text(cx, buffer, ((const zl_name *)value.pointer)->text->bytes);
    } else {
        zl_dump_literal(cx, buffer, value);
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
        const zl_instruction *ip = &zl_code_of(cx, function)[i];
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
        if (ip->opcode == ZL_OP_CALL_BUILTIN)
            zl_buffer_format(cx, buffer, " %s()", ((const zl_function *)(cx->code_base + ip->e))->name->bytes);
        if (ip->flags) zl_buffer_format(cx, buffer, " [%u]", ip->flags);
        zl_buffer_add_byte(cx, buffer, '\n');
    }
}

static void add_function(zl_context *cx, zl_buffer *buffer, const zl_function *function, const zl_string *owner);

static void add_declaration(zl_context *cx, zl_buffer *buffer, const zl_early_declaration *declaration) {
    const zl_class_declaration *class = declaration->class;
    if (!class) return add_function(cx, buffer, declaration->function, NULL);
    ZL_TABLE_EACH (&class->methods, method) {
        add_function(cx, buffer, method->item, class->name.text);
    }
    ZL_TABLE_EACH (&class->properties, property) {
        for (size_t i = 0; i < ZL_HOOK_COUNT; i++)
            add_function(cx, buffer, ((const zl_property *)property->item)->hooks[i], class->name.text);
    }
}

static void add_function(zl_context *cx, zl_buffer *buffer, const zl_function *function, const zl_string *owner) {
    if (!function || !function->body || cx->exception || !zl_check_depth(cx)) return;
    zl_buffer_format(cx, buffer, "%s%s%s%s: %u locals, a frame of %u bytes\n", buffer->length ? "\n" : "",
                     owner ? owner->bytes : "", owner ? "::" : "", (function->name ?: function->origin.file)->bytes,
                     function->local_count, function->frame_size);
    zl_dump_function(cx, buffer, function);
    for (const zl_instruction *ip = function->code; ip < function->code + function->body->instruction_count; ip++) {
        if (ip->opcode == ZL_OP_MAKE_CLOSURE) add_function(cx, buffer, ip->pointer, NULL);
        if (ip->opcode == ZL_OP_DECLARE_FUNCTION || ip->opcode == ZL_OP_DECLARE_CLASS)
            add_declaration(cx, buffer, ip->pointer);
    }
}

void zl_dump_unit(zl_context *cx, zl_buffer *buffer, const zl_unit *unit) {
    add_function(cx, buffer, unit->main, NULL);
    // A class has an instruction too, even when it is declared early.
    for (uint32_t i = 0; i < unit->declaration_count; i++)
        add_function(cx, buffer, unit->declarations[i].function, NULL);
}
