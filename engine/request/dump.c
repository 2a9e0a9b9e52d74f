// A script's tree and bytecode, as text.
#include "request/inspect.h"

#include "compile/dump.h"
#include "request/lifecycle.h"
#include "syntax/dump.h"
#include "vm/builtin.h"

typedef struct tree_memory {
    zl_cleanup cleanup;
    zl_arena arena;
} tree_memory;

static void free_tree(void *arena) {
    zl_arena_free(arena);
}

zl_string *zl_describe_tree(zl_context *cx, const zl_string *source, zl_string *name) {
    tree_memory *memory = zl_alloc_zeroed(cx, sizeof *memory);
    zl_cleanup_register(cx, &memory->cleanup, free_tree, &memory->arena);
    zl_parse_result parsed = zl_parse(&memory->arena, source, zl_file_parse_options(cx));
    if (!parsed.tree) zl_fatal_at(cx, parsed.error.level, name, parsed.error.line, "%s", parsed.error.message->bytes);
    zl_buffer text = {0};
    zl_dump_tree(cx, &text, parsed.tree);
    zl_cleanup_run(&memory->cleanup);
    zl_free(cx, memory);
    return zl_buffer_finish(cx, &text);
}

zl_string *zl_describe_bytecode(zl_context *cx, const zl_string *source, zl_string *name) {
    const zl_unit *unit = zl_compile_text(cx, source, name, false);
    zl_buffer text = {0};
    if (unit->main) {
        zl_dump_unit(cx, &text, unit);
    } else {
        zl_unit_load(cx, unit);
    }
    return zl_buffer_finish(cx, &text);
}
