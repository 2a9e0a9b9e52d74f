// Namespaces and imports: what a name in the source stands for.
#include "compile/declaration.h"

static zl_class_reference reference_named(const zl_string *name) {
    if (zl_string_is_folded(name, "self")) return ZL_REFERENCE_SELF;
    if (zl_string_is_folded(name, "parent")) return ZL_REFERENCE_PARENT;
    return zl_string_is_folded(name, "static") ? ZL_REFERENCE_STATIC : ZL_REFERENCE_NAMED;
}

zl_class_reference zl_class_reference_of(const zl_node *name) {
    return name->flags == ZL_NAME_FULLY_QUALIFIED ? ZL_REFERENCE_NAMED : reference_named(name->value.string);
}

bool zl_scope_is_known(const zl_compiler *compiler) {
    uint32_t flags = zl_current_function_flags(compiler);
    if (flags & ZL_FUNCTION_CLOSURE) return false;
    if (!compiler->class) return !(flags & (ZL_FUNCTION_SCRIPT | ZL_FUNCTION_THUNK));
    return !(compiler->class->declaration->flags & ZL_CLASS_TRAIT);
}

void zl_check_class_reference(zl_compiler *compiler, zl_class_reference reference) {
    static const char *const words[] = {
        [ZL_REFERENCE_SELF] = "self", [ZL_REFERENCE_PARENT] = "parent", [ZL_REFERENCE_STATIC] = "static"};
    if (reference == ZL_REFERENCE_NAMED || !zl_scope_is_known(compiler)) return;
    if (!compiler->class)
        zl_compile_error(compiler, "Cannot use \"%s\" when no class scope is active", words[reference]);
    if (reference == ZL_REFERENCE_PARENT && !compiler->class->declaration->parent.text) {
        zl_compile_error(compiler, "Cannot use \"parent\" when current class scope has no parent");
    }
}

static zl_string *join(zl_compiler *compiler, const zl_string *prefix, const char *rest, size_t rest_length) {
    if (!prefix) return zl_intern(compiler->cx, rest, rest_length);
    char *bytes = zl_arena_alloc(compiler->arena, prefix->length + 1 + rest_length);
    memcpy(bytes, prefix->bytes, prefix->length);
    bytes[prefix->length] = '\\';
    memcpy(bytes + prefix->length + 1, rest, rest_length);
    return zl_intern(compiler->cx, bytes, prefix->length + 1 + rest_length);
}

static zl_string *in_namespace(zl_compiler *compiler, const zl_string *name) {
    return join(compiler, compiler->namespace, name->bytes, name->length);
}

static zl_string *find_import(const zl_compiler *compiler, zl_symbol_kind kind, const char *alias, size_t length) {
    for (uint32_t i = 0; i < compiler->imports[kind].count; i++) {
        const zl_import *import = &compiler->imports[kind].items[i];
        if (import->alias->length != length) continue;
        const char *bytes = import->alias->bytes;
        if (kind == ZL_SYMBOL_CONSTANT ? !memcmp(bytes, alias, length) : zl_bytes_equal_folded(bytes, alias, length)) {
            return import->name;
        }
    }
    return NULL;
}

bool zl_is_imported(const zl_compiler *compiler, zl_symbol_kind kind, const zl_string *alias) {
    return find_import(compiler, kind, alias->bytes, alias->length);
}

// NULL for a bare name that nothing imports.
static zl_string *resolve_explicit(zl_compiler *compiler, zl_symbol_kind kind, const zl_node *name) {
    const zl_string *text = name->value.string;
    if (name->flags == ZL_NAME_FULLY_QUALIFIED) return zl_compile_intern(compiler, text);
    if (name->flags == ZL_NAME_RELATIVE) return in_namespace(compiler, text);
    const char *separator = memchr(text->bytes, '\\', text->length);
    if (!separator) return find_import(compiler, kind, text->bytes, text->length);
    size_t head_length = separator - text->bytes;
    const zl_string *prefix = find_import(compiler, ZL_SYMBOL_CLASS, text->bytes, head_length);
    return prefix ? join(compiler, prefix, separator + 1, text->length - head_length - 1)
                  : in_namespace(compiler, text);
}

zl_string *zl_resolve_class_name(zl_compiler *compiler, const zl_node *name) {
    const zl_string *text = name->value.string;
    if (reference_named(text) == ZL_REFERENCE_NAMED) {
        return resolve_explicit(compiler, ZL_SYMBOL_CLASS, name) ?: in_namespace(compiler, text);
    }
    if (name->flags != ZL_NAME_PLAIN) {
        zl_compile_error(compiler, "'%s\\%s' is an invalid class name",
                         name->flags == ZL_NAME_RELATIVE ? "namespace" : "", text->bytes);
    }
    return zl_compile_intern(compiler, text);
}

zl_name zl_resolve_fixed_class(zl_compiler *compiler, const zl_node *name, const char *role) {
    if (zl_class_reference_of(name) != ZL_REFERENCE_NAMED) {
        zl_compile_error(compiler, "Cannot use \"%s\" as %s, as it is reserved", name->value.string->bytes, role);
    }
    return zl_class_name(compiler, zl_resolve_class_name(compiler, name));
}

zl_string *zl_resolve_name(zl_compiler *compiler, zl_symbol_kind kind, const zl_node *name, zl_string **fallback) {
    zl_string *resolved = resolve_explicit(compiler, kind, name);
    *fallback = !resolved && compiler->namespace ? zl_compile_intern(compiler, name->value.string) : NULL;
    return resolved ?: in_namespace(compiler, name->value.string);
}

zl_string *zl_declare_name(zl_compiler *compiler, zl_symbol_kind kind, const zl_string *name) {
    zl_string *full_name = in_namespace(compiler, name);
    const zl_string *imported = find_import(compiler, kind, name->bytes, name->length);
    if (imported && kind == ZL_SYMBOL_CONSTANT && imported != full_name) {
        zl_compile_error(compiler, "Cannot declare const %s because the name is already in use", full_name->bytes);
    }
    if (imported && !zl_string_equals_folded(imported, full_name)) {
        bool is_class = kind == ZL_SYMBOL_CLASS;
        zl_compile_error(compiler, "Cannot redeclare %s %s%s (previously declared as local import)",
                         is_class ? "class" : "function", full_name->bytes, is_class ? "" : "()");
    }
    if (compiler->file) {
        zl_table_set(compiler->cx, &compiler->seen[kind], zl_symbol_for(compiler->cx, kind, full_name)->key, full_name);
    }
    return full_name;
}

static const char *last_part(const zl_string *name) {
    const char *separator = memrchr(name->bytes, '\\', name->length);
    return separator ? separator + 1 : name->bytes;
}

bool zl_is_reserved_class_name(const zl_string *name) {
    static const char reserved[][9] = {"bool",  "false",    "float",  "int",   "null",    "parent",
                                       "self",  "static",   "string", "true",  "void",    "never",
                                       "mixed", "iterable", "object", "array", "callable"};
    const char *word = last_part(name);
    size_t length = name->bytes + name->length - word;
    for (size_t i = 0; i < ZL_COUNT_OF(reserved) && length < sizeof reserved[0]; i++) {
        if (zl_bytes_equal_folded(word, reserved[i], length + 1)) return true;
    }
    return false;
}

void zl_check_class_name(zl_compiler *compiler, const zl_string *name, const char *role) {
    if (zl_is_reserved_class_name(name)) {
        zl_compile_error(compiler, "Cannot use \"%s\" as %s as it is reserved", name->bytes, role);
    }
    if (zl_string_is(name, "_")) {
        zl_compile_warning(compiler, ZL_E_DEPRECATED, "Using \"_\" as %s is deprecated since 8.4", role);
    }
}

// Whether the file has declared something else under the name that an import would take.
static bool hides_declaration(zl_compiler *compiler, zl_symbol_kind kind, zl_import import) {
    if (compiler->seen[kind].count == 0) return false;
    zl_string *key = zl_symbol_for(compiler->cx, kind, in_namespace(compiler, import.alias))->key;
    return zl_table_find(&compiler->seen[kind], key) && !zl_string_equals_folded(key, import.name);
}

static void compile_import(zl_compiler *compiler, const zl_node *node) {
    static const char *const kind_words[] = {
        [ZL_SYMBOL_FUNCTION] = " function", [ZL_SYMBOL_CLASS] = "", [ZL_SYMBOL_CONSTANT] = " const"};
    zl_symbol_kind kind = node->flags;
    zl_import import = {.name = zl_compile_intern(compiler, node->child[0]->value.string)};
    const char *word = last_part(import.name);
    import.alias = node->child[1] ? node->child[1]->value.string : zl_arena_string(compiler->arena, word, strlen(word));
    if (!node->child[1] && word == import.name->bytes && !compiler->namespace) {
        zl_compile_warning(compiler, ZL_E_WARNING, "The use statement with non-compound name '%s' has no effect", word);
    }
    if (kind == ZL_SYMBOL_CLASS && zl_is_reserved_class_name(import.alias)) {
        zl_compile_error(compiler, "Cannot use %s as %s because '%s' is a special class name", import.name->bytes,
                         import.alias->bytes, import.alias->bytes);
    }
    if (zl_is_imported(compiler, kind, import.alias) || hides_declaration(compiler, kind, import)) {
        zl_compile_error(compiler, "Cannot use%s %s as %s because the name is already in use", kind_words[kind],
                         import.name->bytes, import.alias->bytes);
    }
    *ZL_PUSH(compiler->arena, compiler->imports[kind]) = import;
}

void zl_compile_use(zl_compiler *compiler, const zl_node *node) {
    for (uint32_t i = 0; i < node->count; i++) {
        compile_import(compiler, node->child[i]);
    }
}

void zl_reset_imports(zl_compiler *compiler) {
    for (zl_symbol_kind kind = 0; kind < ZL_SYMBOL_KINDS; kind++) {
        compiler->imports[kind].count = 0;
        compiler->seen[kind] = (zl_table){0};
    }
}
