// This request's functions, classes and constants.
#include "code/definitions.h"
#include "code/generation.h"
#include "code/native.h"
#include "compile/compile.h"

//@ state
typedef struct definitions_state {
    struct {
        zl_definition *items;
        size_t count;
    } declared[ZL_SYMBOL_KINDS];
    // Names that no unit mentions, so that they have no symbol. Values are pointers posing as integers.
    zl_array *unnumbered[ZL_SYMBOL_KINDS];
    zl_array *autoloading; // Keys of the classes being loaded.
} definitions_state;

static const void *find_unnumbered(zl_context *cx, zl_symbol_kind kind, zl_string *key) {
    const definitions_state *state = ZL_STATE_IF_USED(cx, definitions_state);
    const zl_value *found = state && state->unnumbered[kind] ? zl_array_find(state->unnumbered[kind], key) : NULL;
    return found ? found->pointer : NULL;
}

static const zl_constant *builtin_constant(zl_context *cx, const zl_native_constant *native) {
    zl_value value = native->value;
    if (native->compute) {
        value = native->compute(cx);
        if (!zl_is_defined(value)) return NULL;
    } else if (zl_is(value, ZL_STRING)) {
        value = zl_string_value(zl_string_from_c(cx, native->text));
    }
    zl_constant *constant = zl_alloc(cx, sizeof *constant);
    *constant = (zl_constant){
        .value = value,
        .name = zl_string_from_c(cx, native->name),
        .flags = native->deprecation ? ZL_DEPRECATED : 0,
        .native = native,
    };
    return constant;
}

static const void *builtin_definition(zl_context *cx, zl_symbol_kind kind, const zl_symbol *symbol) {
    if (kind == ZL_SYMBOL_FUNCTION) return zl_builtin_function(cx, symbol);
    if (kind == ZL_SYMBOL_CLASS) return zl_builtin_class(cx, symbol->native);
    return builtin_constant(cx, zl_native_constant_loaded(cx, symbol->native));
}

const void *zl_resolve_symbol_slow(zl_context *cx, zl_symbol_kind kind, const zl_symbol *symbol) {
    const void *definition = symbol->native ? builtin_definition(cx, kind, symbol) : NULL;
    // Built-in functions and classes are the same in every request.
    if (definition && kind != ZL_SYMBOL_CONSTANT) {
        zl_slot_keep(cx, symbol->slot, definition);
        return definition;
    }
    if (!definition) definition = find_unnumbered(cx, kind, symbol->key);
    if (definition) zl_slot_set(cx, symbol->slot, definition);
    return definition;
}

static const void *find_by_key(zl_context *cx, zl_symbol_kind kind, zl_string *key) {
    const zl_symbol *symbol = zl_symbol_find(cx, kind, key);
    return symbol ? zl_resolve_symbol(cx, kind, symbol) : find_unnumbered(cx, kind, key);
}

static const void *find(zl_context *cx, zl_symbol_kind kind, zl_string *name) {
    // A static name comes back often, and its address identifies it. The site table's sites are never strings.
    struct zl_site_entry *entry = &cx->site_cache[((uintptr_t)name >> 4) % ZL_SITE_CACHE_SIZE];
    const void *site = (const char *)name + kind;
    if (entry->site == site) return zl_resolve_symbol(cx, kind, (const zl_symbol *)entry->word);

    zl_string *key = zl_symbol_key(cx, kind, name);
    const zl_symbol *symbol = zl_symbol_find(cx, kind, key);
    if (symbol && name->refs == 0) *entry = (struct zl_site_entry){site, (uintptr_t)symbol};
    const void *definition = symbol ? zl_resolve_symbol(cx, kind, symbol) : find_unnumbered(cx, kind, key);
    zl_string_release(cx, key);
    return definition;
}

const zl_function *zl_find_function(zl_context *cx, zl_string *name) {
    return find(cx, ZL_SYMBOL_FUNCTION, name);
}

const zl_class *zl_find_class(zl_context *cx, zl_string *name) {
    return find(cx, ZL_SYMBOL_CLASS, name);
}

const zl_constant *zl_find_constant(zl_context *cx, zl_string *name) {
    if (zl_string_is_folded(name, "true")) name = ZL_STR("TRUE");
    if (zl_string_is_folded(name, "false")) name = ZL_STR("FALSE");
    if (zl_string_is_folded(name, "null")) name = ZL_STR("NULL");
    return find(cx, ZL_SYMBOL_CONSTANT, name);
}

static bool is_valid_class_name(const zl_string *name) {
    for (size_t i = 0; i < name->length; i++) {
        char byte = name->bytes[i];
        bool letter = zl_lower(byte) != zl_upper(byte) || (unsigned char)byte >= 0x80;
        if (!letter && !zl_is_digit(byte) && byte != '_' && byte != '\\') return false;
    }
    return name->length > 0;
}

static const zl_class *autoload(zl_context *cx, zl_string *name, zl_string *key) {
    definitions_state *state = ZL_STATE(cx, definitions_state);
    if (!state->autoloading) state->autoloading = zl_array_new_map(cx, 8);
    if (cx->exception || zl_array_find(state->autoloading, key)) return NULL;
    zl_array_set(cx, state->autoloading, key, zl_null());
    const zl_class *class = zl_run_autoloaders(cx, name);
    zl_array_remove(cx, state->autoloading, zl_string_value(key));
    return class;
}

const zl_class *zl_load_class(zl_context *cx, zl_string *name) {
    const zl_class *class = zl_find_class(cx, name);
    if (class || !is_valid_class_name(name)) return class;
    size_t start = name->bytes[0] == '\\';
    zl_string *plain = zl_string_slice(cx, name, start, name->length - start);
    zl_string *key = zl_symbol_key(cx, ZL_SYMBOL_CLASS, name);
    class = autoload(cx, plain, key);
    zl_string_release(cx, key);
    zl_string_release(cx, plain);
    return class;
}

const zl_class *zl_load_named_class(zl_context *cx, const zl_name *name) {
    const zl_class *class = zl_resolve_symbol(cx, ZL_SYMBOL_CLASS, name->symbol);
    return class ? class : autoload(cx, name->text, name->symbol->key);
}

static void record(zl_context *cx, zl_symbol_kind kind, zl_string *key, const void *definition) {
    definitions_state *state = ZL_STATE(cx, definitions_state);
    size_t count = state->declared[kind].count;
    if ((count & (count - 1)) == 0) {
        size_t size = zl_max_size(2 * count, 16) * sizeof(zl_definition);
        state->declared[kind].items = zl_realloc(cx, state->declared[kind].items, size);
    }
    state->declared[kind].items[state->declared[kind].count++] = (zl_definition){key, definition};
}

void zl_define_symbol(zl_context *cx, zl_symbol_kind kind, const zl_symbol *symbol, const void *definition) {
    record(cx, kind, symbol->key, definition);
    zl_slot_set(cx, symbol->slot, definition);
}

void zl_define_name(zl_context *cx, zl_symbol_kind kind, zl_string *name, const void *definition) {
    zl_string *key = zl_symbol_key(cx, kind, name);
    // Code falls back to a global constant when the namespaced one's slot is empty, so that one needs its slot.
    bool shadows = kind == ZL_SYMBOL_CONSTANT && memchr(key->bytes, '\\', key->length);
    const zl_symbol *symbol = shadows ? zl_symbol_for(cx, kind, key) : zl_symbol_find(cx, kind, key);
    if (symbol) {
        zl_define_symbol(cx, kind, symbol, definition);
        zl_string_release(cx, key);
        return;
    }
    definitions_state *state = ZL_STATE(cx, definitions_state);
    if (!state->unnumbered[kind]) state->unnumbered[kind] = zl_array_new_map(cx, 8);
    zl_array_set(cx, state->unnumbered[kind], key, zl_int((intptr_t)definition));
    record(cx, kind, key, definition);
}

zl_constant *zl_define_constant(zl_context *cx, zl_string *name, zl_value value) {
    zl_string *key = zl_symbol_key(cx, ZL_SYMBOL_CONSTANT, name);
    bool reserved = zl_string_is(name, "__COMPILER_HALT_OFFSET__") || zl_string_is_folded(name, "true") ||
                    zl_string_is_folded(name, "false") || zl_string_is_folded(name, "null");
    zl_constant *constant = NULL;
    if (reserved || find_by_key(cx, ZL_SYMBOL_CONSTANT, key)) {
        zl_raise(cx, ZL_E_WARNING, "Constant %s already defined, this will be an error in PHP 9", key->bytes);
        zl_release(cx, value);
    } else {
        constant = zl_alloc(cx, sizeof *constant);
        *constant = (zl_constant){.value = value, .name = zl_string_retain(name), .file = zl_current_file(cx)};
        zl_define_name(cx, ZL_SYMBOL_CONSTANT, key, constant);
    }
    zl_string_release(cx, key);
    return constant;
}

void zl_declare_function(zl_context *cx, const zl_symbol *symbol, const zl_function *function) {
    const zl_function *old = cx->slots[symbol->slot];
    if (!old && symbol->native) old = zl_builtin_function(cx, symbol);
    if (ZL_LIKELY(!old)) {
        zl_define_symbol(cx, ZL_SYMBOL_FUNCTION, symbol, function);
        return;
    }
    const zl_origin *origin = &function->origin;
    if (zl_function_is_builtin(old)) {
        zl_fatal_at(cx, ZL_E_COMPILE_ERROR, origin->file, origin->line, "Cannot redeclare function %s()",
                    function->name->bytes);
    }
    zl_fatal_at(cx, ZL_E_COMPILE_ERROR, origin->file, origin->line,
                "Cannot redeclare function %s() (previously declared in %s:%u)", function->name->bytes,
                old->origin.file->bytes, old->origin.line);
}

const zl_definition *zl_user_definitions(zl_context *cx, zl_symbol_kind kind, size_t *count) {
    const definitions_state *state = ZL_STATE(cx, definitions_state);
    *count = state->declared[kind].count;
    return state->declared[kind].items;
}
