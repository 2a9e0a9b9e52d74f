// Compiling a file or a string to a unit, and the compiler's diagnostics.
#include "compile/emitter.h"
#include "compile/observe.h"

zl_superglobal zl_superglobal_named(const zl_string *name) {
    static const char names[][12] = {"_GET", "_POST", "_COOKIE", "_FILES", "_SERVER", "_ENV", "_REQUEST", "_SESSION"};
    if (name->bytes[0] != '_') return ZL_SUPERGLOBAL_COUNT;
    zl_superglobal index = 0;
    while (index < ZL_SUPERGLOBAL_COUNT && !zl_string_is(name, names[index]))
        index++;
    return index;
}

static zl_string *intern_formatted(zl_compiler *compiler, const char *format, va_list arguments) {
    zl_string *text = zl_string_vformat(compiler->cx, format, arguments);
    zl_string *interned = zl_compile_intern(compiler, text);
    zl_string_release(compiler->cx, text);
    return interned;
}

static void add_diagnostic(zl_compiler *compiler, zl_level level, uint32_t line, const zl_string *message) {
    zl_diagnostic diagnostic = {level, line, zl_compile_intern(compiler, message)};
    *ZL_PUSH(compiler->arena, compiler->diagnostics) = diagnostic;
}

zl_string *zl_compile_format(zl_compiler *compiler, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    zl_string *text = intern_formatted(compiler, format, arguments);
    va_end(arguments);
    return text;
}

void zl_compile_warning(zl_compiler *compiler, zl_level level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_diagnostic(compiler, level, compiler->line, intern_formatted(compiler, format, arguments));
    va_end(arguments);
}

void zl_compile_error(zl_compiler *compiler, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_diagnostic(compiler, ZL_E_COMPILE_ERROR, compiler->line, intern_formatted(compiler, format, arguments));
    va_end(arguments);
    longjmp(compiler->on_error, 1);
}

static int64_t find_halt_offset(const zl_node *statements) {
    const zl_node *last = statements->count ? statements->child[statements->count - 1] : NULL;
    return last && last->kind == ZL_NODE_HALT_COMPILER ? last->child[0]->value.integer : -1;
}

static void compile_script(zl_compiler *compiler, uint32_t last_line, bool is_eval) {
    if (setjmp(compiler->on_error)) return;
    zl_function *function = zl_new_function(compiler, NULL, ZL_FUNCTION_SCRIPT);
    function->origin.line = 1;
    function->origin.end_line = last_line;
    compiler->unit->halt_offset = find_halt_offset(compiler->tree);
    zl_emitter emitter;
    zl_begin_function(compiler, &emitter, function);
    zl_compile_top_statement(compiler, compiler->tree);
    compiler->line = last_line;
    zl_operand result = zl_constant_operand(compiler, is_eval ? zl_null() : zl_int(1));
    zl_emit(compiler, ZL_OP_RETURN, result, ZL_NO_OPERAND, ZL_NO_OPERAND, 0)->d = ZL_TYPE_MIXED;
    if (compiler->strict_types) function->flags |= ZL_FUNCTION_STRICT_TYPES;
    zl_end_function(compiler);
    compiler->unit->main = function;
}

// A fatal error can jump over the compiler, whose arena is on malloc's heap.
typedef struct workspace {
    zl_arena arena;
    zl_cleanup cleanup;
    zl_compiler compiler;
    size_t size_before; // The generation's, while a compilation is under way; else 0.
    struct workspace *next_idle;
} workspace;

// Workspaces stay until the request ends. It needs several, since compiling a call may compile a built-in.
//@ state
typedef struct compile_state {
    workspace *idle;
} compile_state;

static void close_workspace(void *data) {
    workspace *space = data;
    zl_arena_free(&space->arena);
    if (space->size_before) zl_generation_abandon(space->compiler.cx, space->size_before);
}

static workspace *take_workspace(zl_context *cx) {
    compile_state *state = ZL_STATE(cx, compile_state);
    workspace *space = state->idle;
    if (space) {
        state->idle = space->next_idle;
        return space;
    }
    space = zl_alloc_zeroed(cx, sizeof *space);
    zl_cleanup_register(cx, &space->cleanup, close_workspace, space);
    return space;
}

void zl_compile_free_workspaces(zl_context *cx) {
    compile_state *state = ZL_STATE(cx, compile_state);
    for (workspace *space; (space = state->idle); zl_free(cx, space)) {
        state->idle = space->next_idle;
        zl_cleanup_run(&space->cleanup);
    }
}

static void return_workspace(zl_context *cx, workspace *space) {
    compile_state *state = ZL_STATE(cx, compile_state);
    zl_arena_reset(&space->arena);
    space->next_idle = state->idle;
    state->idle = space;
}

// The arena is outside the heap, but memory_limit must bound it too. PHP needs more than this for each token.
static zl_parse_result parse_within_limit(zl_context *cx, zl_arena *arena, const zl_string *source,
                                          zl_parse_options options) {
    enum { BYTES_FOR_TOKEN = 16, ALWAYS_ALLOWED = 1 << 20 };
    size_t most_tokens = zl_max_size(cx->heap.limit / BYTES_FOR_TOKEN, ALWAYS_ALLOWED);
    options.most_tokens = (uint32_t)zl_min_size(most_tokens, UINT32_MAX);
    zl_parse_result parsed = zl_parse(arena, source, options);
    if (parsed.has_too_many_tokens) {
        zl_fatal(cx, "Allowed memory size of %zu bytes exhausted (tried to compile more than %zu tokens)",
                 cx->heap.limit, most_tokens);
    }
    return parsed;
}

static const zl_unit *compile(zl_context *cx, const zl_string *source, zl_string *file, const char *extension,
                              zl_parse_options options) {
    workspace *space = take_workspace(cx);
    zl_unit *unit = zl_generation_alloc(cx, sizeof *unit);
    unit->file = file;
    zl_compiler *compiler = &space->compiler;
    *compiler = (zl_compiler){.cx = cx, .arena = &space->arena, .file = file, .extension = extension, .unit = unit};
    space->size_before = zl_generation_size(cx) - sizeof *unit;

    zl_parse_result parsed = parse_within_limit(cx, &space->arena, source, options);
    for (uint32_t i = 0; i < parsed.warnings.count; i++) {
        zl_diagnostic warning = parsed.warnings.items[i];
        add_diagnostic(compiler, warning.level, warning.line, warning.message);
    }
    if (parsed.tree) {
        compiler->tree = parsed.tree;
        compile_script(compiler, parsed.last_line, options.starts_in_php);
    } else {
        add_diagnostic(compiler, parsed.error.level, parsed.error.line, parsed.error.message);
        unit->error_is_thrown = true;
    }
    unit->diagnostic_count = compiler->diagnostics.count;
    unit->diagnostics =
        zl_generation_copy(cx, compiler->diagnostics.items, unit->diagnostic_count * sizeof(zl_diagnostic));
    unit->declaration_count = compiler->declarations.count;
    unit->declarations =
        zl_generation_copy(cx, compiler->declarations.items, unit->declaration_count * sizeof(zl_early_declaration));
    unit->size += zl_generation_size(cx) - space->size_before;
    space->size_before = 0;
    return_workspace(cx, space);
    return unit;
}

const zl_unit *zl_compile(zl_context *cx, const zl_string *source, const zl_string *file, zl_parse_options options) {
    zl_string *text = zl_before_compile(cx, file, source);
    const zl_unit *unit = compile(cx, text, zl_intern(cx, file->bytes, file->length), NULL, options);
    zl_after_compile(cx, unit, text);
    return unit;
}

const zl_unit *zl_compile_builtin(zl_context *cx, const char *source, const char *extension) {
    zl_string *text = zl_string_from_c(cx, source);
    const zl_unit *unit = compile(cx, text, NULL, extension, (zl_parse_options){.starts_in_php = true});
    zl_string_release(cx, text);
    if (!unit->main) {
        const char *message = unit->diagnostics[unit->diagnostic_count - 1].message->bytes;
        zl_fatal(cx, "Bad built-in declaration: %s, in %.200s", message, source);
    }
    return unit;
}

static zl_function *give_scope(zl_context *cx, zl_function *function, const zl_class *scope) {
    function->scope = scope;
    zl_prepare_function(function);
    zl_observe_function(cx, function);
    return function;
}

// Another thread may be linking or running the model. Whatever it changes is set afresh here, or by the caller.
__attribute__((no_sanitize("thread"))) zl_function *zl_function_copy(zl_context *cx, const zl_function *function,
                                                                     const zl_class *scope) {
    enum { START = offsetof(zl_function, by_reference), SIZE = offsetof(zl_function, variants) - START };
    zl_function *copy = zl_generation_alloc(cx, sizeof *copy);
    __builtin_memcpy_inline((char *)copy + START, (const char *)function + START, SIZE);
    if (copy->body && copy->body->static_count) copy->statics_slot = zl_new_slot(cx);
    return give_scope(cx, copy, scope);
}

zl_function *zl_claim_method(zl_context *cx, const zl_function *declared, const zl_class *scope) {
    zl_function *method = (zl_function *)declared;
    // Linking would clear ZL_OVERRIDE, which the next class still needs.
    if (!atomic_exchange(&method->is_claimed, true) && !(method->flags & ZL_OVERRIDE))
        return give_scope(cx, method, scope);
    method = zl_function_copy(cx, declared, scope);
    method->flags &= ~ZL_SHADOWS_PRIVATE;
    method->prototype = NULL;
    return method;
}
