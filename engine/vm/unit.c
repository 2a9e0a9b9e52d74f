// Running units: scripts, includes and eval, their declarations, and the destructors that end a request.
#include "code/generation.h"
#include "code/link.h"
#include "code/text_cache.h"
#include "vm/runtime.h"
#include "vm/variables.h"

//@ state
typedef struct unit_state {
    zl_array *halt_offsets; // By file.
} unit_state;

zl_string *zl_include_name(zl_include_kind kind) {
    switch (kind) {
    case ZL_INCLUDE: return ZL_STR("include");
    case ZL_INCLUDE_ONCE: return ZL_STR("include_once");
    case ZL_REQUIRE: return ZL_STR("require");
    case ZL_REQUIRE_ONCE: return ZL_STR("require_once");
    default: return ZL_STR("eval");
    }
}

int64_t zl_current_halt_offset(zl_context *cx) {
    const zl_array *offsets = ZL_STATE(cx, unit_state)->halt_offsets;
    const zl_value *offset = offsets && zl_current_file(cx) ? zl_array_find(offsets, zl_current_file(cx)) : NULL;
    return offset ? offset->integer : -1;
}

static void throw_compile_error(zl_context *cx, const zl_unit *unit, const zl_diagnostic *error) {
    const zl_class *class = error->level == ZL_E_PARSE ? ZL_CLASS(cx, ParseError) : ZL_CLASS(cx, CompileError);
    zl_object *exception = zl_exception_new(cx, class, error->message, 0);
    zl_replace(cx, &exception->slots[ZL_THROWABLE_FILE], zl_string_value(unit->file));
    exception->slots[ZL_THROWABLE_LINE] = zl_int(error->line);
    zl_throw_object(cx, exception);
}

bool zl_unit_load(zl_context *cx, const zl_unit *unit) {
    for (uint32_t i = 0; i < unit->diagnostic_count; i++) {
        const zl_diagnostic *diagnostic = &unit->diagnostics[i];
        if (unit->error_is_thrown && i + 1 == unit->diagnostic_count) {
            throw_compile_error(cx, unit, diagnostic);
        } else {
            zl_raise_at(cx, diagnostic->level, unit->file, diagnostic->line, diagnostic->message);
        }
    }
    for (uint32_t i = 0; i < unit->declaration_count && !cx->exception; i++) {
        const zl_early_declaration *declaration = &unit->declarations[i];
        if (declaration->function) {
            zl_declare_function(cx, declaration->symbol, declaration->function);
        } else {
            zl_declare_class_early(cx, declaration->class);
        }
    }
    if (unit->superglobals) zl_provide_superglobals(cx, unit->superglobals);
    if (unit->halt_offset >= 0 && unit->main) {
        unit_state *state = ZL_STATE(cx, unit_state);
        if (!state->halt_offsets) state->halt_offsets = zl_array_new_map(cx, 2);
        zl_array_set(cx, state->halt_offsets, unit->file, zl_int(unit->halt_offset));
    }
    return !cx->exception;
}

// `includer`, which may be NULL, lends its variables, its class and its $this.
static zl_value run_unit(zl_context *cx, const zl_unit *unit, const zl_frame *includer, uint32_t flags) {
    if (!zl_unit_load(cx, unit) || !zl_check_depth(cx)) return zl_undefined();
    const zl_function *function = unit->main;
    zl_frame header = {.flags = flags, .caller = cx->frame};
    if (includer) {
        bool foreign = includer->function->flags & ZL_FUNCTION_FOREIGN_THIS;
        // Code that is only declarations and a `return` behaves the same in any class, and needs no copy.
        if (function->body->runs_anything)
            function = zl_function_variant(cx, function, includer->function->scope, foreign);
        header.called_class = includer->called_class;
        header.flags |= includer->flags & ZL_FRAME_HAS_THIS;
    }
    header.function = function;
    zl_array *table = !includer ? cx->globals : function->body->runs_anything ? zl_caller_variables(cx) : NULL;
    zl_frame *frame = zl_stack_top(cx);
    *frame = header;
    if (!zl_enter_frame(cx, frame)) return zl_undefined();
    if (table) zl_attach_names(cx, frame, table);
    return zl_invoke(cx, frame, function->code->handler, function->code);
}

zl_value zl_run_script(zl_context *cx, const zl_unit *unit) {
    return run_unit(cx, unit, NULL, 0);
}

zl_value zl_run_included(zl_context *cx, const zl_unit *unit, zl_include_kind kind) {
    return run_unit(cx, unit, zl_script_frame(cx), (uint32_t)(kind + 1) << ZL_FRAME_INCLUDE_SHIFT);
}

static const zl_unit *compile_eval(zl_context *cx, const zl_frame *frame, zl_string *source) {
    zl_string *file =
        zl_string_format(cx, "%s(%u) : eval()'d code", frame->function->origin.file->bytes, zl_frame_line(frame));
    zl_parse_options options = {.starts_in_php = true, .short_open_tag = cx->settings.short_open_tag};
    const zl_unit *unit = zl_compile_cached(cx, source, file, options, false);
    zl_string_release(cx, file);
    return unit;
}

ZL_RUNTIME(include) {
    zl_value operand = zl_take_a(cx, frame, ip);
    zl_string *text = zl_to_string(cx, operand);
    zl_include_kind kind = (zl_include_kind)ip->flags;
    bool already_included = false;
    const zl_unit *unit = NULL;
    if (!cx->exception)
        unit = kind == ZL_EVAL ? compile_eval(cx, frame, text) : zl_open_included(cx, text, kind, &already_included);
    zl_string_release(cx, text);
    zl_release(cx, operand);
    return zl_finish(cx, frame, ip,
                     unit && !cx->exception ? zl_run_included(cx, unit, kind) : zl_bool(already_included));
}

ZL_RUNTIME(declare_function) {
    const zl_early_declaration *declaration = ip->pointer;
    zl_declare_function(cx, declaration->symbol, declaration->function);
    return ip + 1;
}

ZL_RUNTIME(declare_class) {
    const zl_class_declaration *declaration = ((const zl_early_declaration *)ip->pointer)->class;
    const zl_class *present = cx->slots[declaration->name.symbol->slot];
    if (!declaration->hoisted || !present || present->declaration != declaration) zl_declare_class(cx, declaration);
    return zl_proceed(cx, ip);
}

ZL_RUNTIME(declare_constant) {
    const zl_constant_declaration *declaration = ip->pointer;
    zl_value value = zl_evaluate(cx, &declaration->value, frame->function->scope);
    zl_constant *constant = zl_is_defined(value) ? zl_define_constant(cx, declaration->name, value) : NULL;
    if (constant) {
        constant->flags = declaration->flags & ZL_DEPRECATED;
        constant->origin = &declaration->origin;
    }
    return zl_proceed(cx, ip);
}

static bool destruct_unshared_globals(zl_context *cx) {
    zl_array *globals = cx->globals;
    uint32_t count;
    do {
        count = globals->count;
        for (uint32_t at = zl_array_previous(globals, globals->used); at != ZL_NO_POSITION;
             at = zl_array_previous(globals, at)) {
            zl_value value = globals->values[at];

            if (value.tag != ZL_TAG_OBJECT || value.object->refs != 1) continue;
            zl_release(cx, zl_array_take_at(cx, globals, at));
            if (!zl_handle_uncaught(cx)) return false;
        }
    } while (count != globals->count);
    return true;
}

static bool has_destructor(const zl_object *object) {
    return object && !(object->flags & ZL_OBJECT_DESTRUCTED) &&
           (object->class->magic[ZL_MAGIC_DESTRUCT] || object->class->handlers->destruct);
}

void zl_run_destructors(zl_context *cx) {
    // With no destructor anywhere, nobody can tell whether the globals were freed.
    uint32_t first = 1;
    while (first < cx->objects.used && !has_destructor(zl_object_by_handle(cx, first)))
        first++;
    if (first == cx->objects.used && !cx->newest_resource) return;

    bool going = destruct_unshared_globals(cx);
    cx->objects.keep_handles = true;
    for (uint32_t handle = 1; going && handle < cx->objects.used; handle++) {
        zl_object *object = zl_object_by_handle(cx, handle);
        if (!has_destructor(object)) continue;
        zl_object_destruct(cx, zl_object_retain(object));
        zl_object_release(cx, object);
        going = zl_handle_uncaught(cx);
    }
    if (!going) zl_objects_mark_destructed(cx);
}
