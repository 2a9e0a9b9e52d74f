// Built-in functions and classes, compiled from their descriptors the first time that a generation needs them.
// Threads may race to do so: the first to publish wins, and the others' work is never used.
#include "code/native.h"

#include "code/catalog.h"
#include "code/generation.h"
#include "code/library.h"
#include "code/link.h"
#include "compile/compile.h"
#include "compile/observe.h"

const void *zl_native_find(const zl_native_list *list, const char *key, size_t length) {
    if (memchr(key, '\0', length)) return NULL;
    for (uint32_t low = 0, high = list->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const char *candidate = list->entries[middle].key;
        int order = strncmp(candidate, key, length) ?: candidate[length] != '\0';
        if (order == 0) return list->entries[middle].item;
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return NULL;
}

static const zl_early_declaration *compile_native(zl_context *cx, const char *name, const char *source,
                                                  const char *extension) {
    const zl_unit *unit = zl_compile_builtin(cx, source, extension);
    if (unit->declaration_count == 0) {
        zl_fatal(cx, "Built-in %s is misdeclared: %s", name,
                 unit->diagnostics[unit->diagnostic_count - 1].message->bytes);
    }
    return &unit->declarations[0];
}

static void attach(const zl_function *compiled, zl_native_glue glue, uint32_t flags) {
    zl_function *function = (zl_function *)compiled;
    function->native = glue;
    function->flags |= flags;
    zl_prepare_function(function);
}

bool zl_function_is_disabled(zl_context *cx, const char *name) {
    const char *list = zl_catalog_of(cx)->disabled_functions;
    // The language constructs among the functions cannot be switched off.
    return list && zl_word_list_has(list, name) && !zl_word_list_has("exit die clone", name);
}

const zl_function *zl_builtin_function(zl_context *cx, const zl_symbol *symbol) {
    const zl_function *known = atomic_load_explicit(&symbol->builtin, memory_order_acquire);
    const zl_native_function *native = symbol->native;
    if (known || !native || zl_function_is_disabled(cx, native->name)) return known;
    const zl_function *function = compile_native(cx, native->name, native->source, native->extension)->function;
    ((zl_function *)function)->name = zl_intern(cx, native->name, strlen(native->name));
    attach(function, native->glue, native->flags);
    zl_observe_function(cx, (zl_function *)function);
    return atomic_compare_exchange_strong(&((zl_symbol *)symbol)->builtin, &known, function) ? function : known;
}

static ZL_NOINLINE const zl_class *compile_class(zl_context *cx, const zl_native_class *native) {
    zl_class_declaration *declaration =
        (zl_class_declaration *)compile_native(cx, native->name, native->source, native->extension)->class;
    declaration->handlers =
        native->library ? zl_library_symbol(cx, native->library, native->handlers_symbol) : native->handlers;
    for (uint32_t i = 0; i < native->method_count; i++) {
        const zl_native_method *method = &native->methods[i];
        zl_string *key = zl_intern(cx, method->key, strlen(method->key));
        attach(zl_table_find(&declaration->methods, key), method->glue, method->flags);
    }
    const zl_class *class = zl_link_builtin(cx, declaration);
    const zl_class *known = NULL;
    return atomic_compare_exchange_strong(&cx->generation->builtin_classes[native->index], &known, class) ? class
                                                                                                          : known;
}

const zl_class *zl_builtin_class(zl_context *cx, const zl_native_class *native) {
    const zl_class *class = atomic_load_explicit(&cx->generation->builtin_classes[native->index], memory_order_acquire);
    return ZL_LIKELY(class) ? class : compile_class(cx, native);
}

const zl_native_constant *zl_native_constant_loaded(zl_context *cx, const zl_native_constant *native) {
    return native && native->library ? zl_library_symbol(cx, native->library, native->text) : native;
}

static zl_value interned_text(zl_context *cx, const char *text, size_t length) {
    return zl_string_value(zl_intern(cx, text, length));
}

static zl_value static_value(zl_context *cx, const zl_native_constant *native) {
    return zl_is(native->value, ZL_STRING) ? interned_text(cx, native->text, strlen(native->text)) : native->value;
}

zl_value zl_builtin_constant_value(zl_context *cx, const zl_string *name) {
    const zl_native_constant *native;
    if (strstr(name->bytes, "::")) {
        native = zl_native_find(&zl_catalog_of(cx)->class_constants, name->bytes, name->length);
    } else {
        zl_string *key = zl_symbol_key(cx, ZL_SYMBOL_CONSTANT, (zl_string *)name);
        native = zl_native_find(&zl_catalog_of(cx)->symbols[ZL_SYMBOL_CONSTANT], key->bytes, key->length);
        zl_string_release(cx, key);
    }
    native = zl_native_constant_loaded(cx, native);
    return native && !native->compute && !native->deprecation ? static_value(cx, native) : zl_undefined();
}

typedef struct deprecation {
    zl_attribute attribute;
    zl_attribute_argument arguments[2];
} deprecation;

static zl_attributes fill_deprecation(zl_context *cx, deprecation *storage, const char *text) {
    zl_attribute *attribute = &storage->attribute;
    zl_attribute_argument *arguments = storage->arguments;
    *attribute = (zl_attribute){.name = ZL_STR("Deprecated"), .arguments = arguments};
    if (strncmp(text, " since ", strlen(" since ")) == 0) {
        text += strlen(" since ");
        size_t length = strcspn(text, ",");
        arguments[attribute->argument_count++] =
            (zl_attribute_argument){ZL_STR("since"), {interned_text(cx, text, length)}};
        text += length;
    }
    if (*text) {
        text += strspn(text, ", ");
        arguments[attribute->argument_count++] =
            (zl_attribute_argument){ZL_STR("message"), {interned_text(cx, text, strlen(text))}};
    }
    return (zl_attributes){attribute, 1};
}

void zl_describe_builtin_constant(zl_context *cx, const zl_string *class_name, zl_class_constant *constant) {
    zl_string *key = zl_string_format(cx, "%s::%s", class_name->bytes, constant->name->bytes);
    const zl_native_constant *native = zl_native_find(&zl_catalog_of(cx)->class_constants, key->bytes, key->length);
    zl_string_release(cx, key);
    native = zl_native_constant_loaded(cx, native);
    constant->value.value = static_value(cx, native);
    if (!native->deprecation) return;
    constant->flags |= ZL_DEPRECATED;
    constant->origin.attributes =
        fill_deprecation(cx, zl_generation_alloc(cx, sizeof(deprecation)), native->deprecation);
}

zl_attributes zl_native_deprecation(zl_context *cx, const zl_native_constant *constant) {
    return fill_deprecation(cx, zl_alloc(cx, sizeof(deprecation)), constant->deprecation);
}
