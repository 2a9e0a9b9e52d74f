// The interpreter's shared handlers, and the choice of a handler for each instruction.
#include "compile/packing.h"
#include "vm/handler.h"

zl_next (*const zl_runtime_functions[ZL_OPCODE_COUNT])(zl_context *, zl_frame *, const zl_instruction *) = {
#define ENTRY(opcode, function, traits) zl_run_##function,
    ZL_RUNTIME_OPCODES(ENTRY)
#undef ENTRY
};

static ZL_HANDLER(unwind) {
    zl_next next = zl_unwind(cx, frame);
    if (next) ZL_TAIL next->handler(cx, frame, next);
    zl_leave_frame(cx, frame);
    return zl_undefined();
}

const zl_instruction zl_raising = {.handler = unwind};

ZL_HANDLER(zl_raise_here) {
    frame->ip = ip;
    ZL_TAIL unwind(cx, frame, ip);
}

ZL_NOINLINE ZL_HANDLER(zl_run_generic) {
    frame->ip = ip;
    zl_next next = zl_runtime_functions[ip->opcode](cx, frame, ip);
    if (ZL_UNLIKELY(!next)) ZL_TAIL unwind(cx, frame, ip);
    ZL_TAIL next->handler(cx, frame, next);
}

// An assignment leaves its temporary in place as the result, which no live range covers until the next instruction.
ZL_COLD static zl_next raise_from_destructor(zl_context *cx, zl_frame *frame, const zl_instruction *ip) {
    bool assigns = zl_consumes_c(ip) && (ip->flags & ZL_UPDATE_KIND) == ZL_UPDATE_ASSIGN;
    if (assigns && zl_kind_c(ip) == ZL_TEMPORARY && ip->flags & ZL_UPDATE_RESULT)
        zl_release(cx, *zl_register(frame, ip->c));
    return &zl_raising;
}

ZL_NOINLINE zl_next zl_destroy_then(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value value,
                                    zl_next next) {
    if (value.tag == ZL_TAG_STRING) {
        zl_free(cx, value.string);
        return next;
    }
    frame->ip = ip;
    zl_destroy(cx, value);
    return ZL_UNLIKELY(cx->exception) ? raise_from_destructor(cx, frame, ip) : next;
}

ZL_COLD zl_next zl_interrupt_then(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_next next) {
    frame->ip = ip;
    return zl_finish_jump(cx, next) ? next : &zl_raising;
}

ZL_NOINLINE zl_next zl_produce_slowly(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value result,
                                      zl_counted *spent, uint64_t spent_tag) {
    frame->ip = ip;
    zl_release_inline(cx, (zl_value){.counted = spent, .tag = spent_tag});
    return zl_finish(cx, frame, ip, result) ? ip + 1 : &zl_raising;
}

zl_handler zl_choose_single_handler(const zl_instruction *ip) {
    zl_handler handler = zl_choose_operator_handler(ip);
    if (!handler) handler = zl_choose_call_handler(ip);
    if (!handler) handler = zl_choose_array_handler(ip);
    if (!handler) handler = zl_choose_object_handler(ip);
    return handler ? handler : zl_run_generic;
}

zl_handler zl_choose_handler(const zl_instruction *ip) {
    zl_handler handler = zl_choose_nested_handler(ip);
    return handler ? handler : zl_choose_single_handler(ip);
}

// A caller may have read the function's code before another thread unpacked it, so this can run at any time.
static ZL_HANDLER(unpack_and_run) {
    frame->ip = ip;
    ip = zl_code_of(cx, frame->function);
    frame->ip = ip;
    ZL_TAIL ip->handler(cx, frame, ip);
}

const zl_instruction zl_packed_code = {.handler = unpack_and_run};

// If two threads race, one's work is simply never used. The readers' loads are plain, so ThreadSanitizer must not
// see the exchange.
__attribute__((disable_sanitizer_instrumentation)) const zl_instruction *
zl_unpack_function(zl_context *cx, const zl_function *function) {
    zl_instruction *code = zl_unpack_code(cx, function->body);
    for (uint32_t i = 0; i < function->body->instruction_count; i++)
        code[i].handler = zl_choose_handler(&code[i]);
    zl_jit_watch_code(&(zl_function){.code = code, .flags = function->flags, .body = function->body});
    __sync_bool_compare_and_swap(&((zl_function *)function)->code, &zl_packed_code, code);
    return function->code;
}

void zl_prepare_function(zl_function *function) {
    function->entry = function->interpreted = zl_choose_entry(function);
    function->direct = zl_enter_by_entry;
    if (!function->body) return;
    function->code = &zl_packed_code;
    zl_jit_watch_entry(function);
}
