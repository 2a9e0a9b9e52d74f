// Type declarations: compiling them, and printing them.
#include "compile/declaration.h"

// In the order that they are printed, which leaves null and iterable to other rules.
static const struct {
    const char *name;
    uint32_t mask;
} type_words[] = {
    {"mixed", ZL_TYPE_MIXED}, {"static", ZL_TYPE_STATIC}, {"callable", ZL_TYPE_CALLABLE}, {"object", ZL_TYPE_OBJECT},
    {"array", ZL_TYPE_ARRAY}, {"string", ZL_TYPE_STRING}, {"int", ZL_TYPE_INT},           {"float", ZL_TYPE_FLOAT},
    {"bool", ZL_TYPE_BOOL},   {"false", ZL_TYPE_FALSE},   {"true", ZL_TYPE_TRUE},         {"void", ZL_TYPE_VOID},
    {"never", ZL_TYPE_NEVER}, {"null", ZL_TYPE_NULL},
};

static const char *printed_class_name(const zl_type_class *class, const zl_class *scope) {
    if (scope && class->relative == ZL_RELATIVE_SELF) return scope->name->bytes;
    if (scope && class->relative == ZL_RELATIVE_PARENT && scope->parent) return scope->parent->name->bytes;
    return class->name.text->bytes;
}

static void print_classes(zl_context *cx, zl_buffer *buffer, const zl_type *type, const zl_class *scope) {
    for (uint32_t start = 0, size; start < type->class_count; start += size) {
        size = zl_min_size(zl_type_group_size(&type->classes[start]), type->class_count - start);
        bool bracketed = size > 1 && (type->mask || size < type->class_count);
        if (start) zl_buffer_add_byte(cx, buffer, '|');
        if (bracketed) zl_buffer_add_byte(cx, buffer, '(');
        for (uint32_t i = start; i < start + size; i++) {
            zl_buffer_format(cx, buffer, "%s%s", i > start ? "&" : "", printed_class_name(&type->classes[i], scope));
        }
        if (bracketed) zl_buffer_add_byte(cx, buffer, ')');
    }
}

zl_string *zl_type_to_string(zl_context *cx, const zl_type *type, const zl_class *scope) {
    zl_buffer buffer = {0};
    uint32_t mask = type->mask & ~ZL_TYPE_ITERABLE;
    uint32_t others = mask & ~ZL_TYPE_NULL;
    if (mask & ZL_TYPE_NULL && type->class_count + (others == ZL_TYPE_BOOL ? 1 : __builtin_popcount(others)) == 1) {
        zl_buffer_add_byte(cx, &buffer, '?');
        mask = others;
    }
    size_t start = buffer.length;
    print_classes(cx, &buffer, type, scope);
    for (size_t i = 0; i < ZL_COUNT_OF(type_words); i++) {
        if ((mask & type_words[i].mask) != type_words[i].mask) continue;
        mask &= ~type_words[i].mask;
        zl_buffer_format(cx, &buffer, "%s%s", buffer.length > start ? "|" : "", type_words[i].name);
    }
    if (mask & ZL_TYPE_RESOURCE) zl_buffer_add_text(cx, &buffer, buffer.length > start ? "|resource" : "resource");
    return zl_buffer_finish(cx, &buffer);
}

const char *zl_compile_type_text(zl_compiler *compiler, const zl_type *type) {
    zl_string *text = zl_type_to_string(compiler->cx, type, NULL);
    zl_string *copy = zl_arena_string(compiler->arena, text->bytes, text->length);
    zl_string_release(compiler->cx, text);
    return copy->bytes;
}

// 0 for a class name.
static uint32_t word_mask(const zl_compiler *compiler, const zl_string *word) {
    for (size_t i = 0; i < ZL_COUNT_OF(type_words); i++) {
        if (zl_lower(word->bytes[0]) == type_words[i].name[0] && zl_string_is_folded(word, type_words[i].name)) {
            return type_words[i].mask;
        }
    }
    if (zl_string_is_folded(word, "iterable")) return ZL_TYPE_ITERABLE | ZL_TYPE_ARRAY;
    if (compiler->file) return 0;
    return zl_string_is(word, "path") ? ZL_TYPE_STRING : zl_string_is(word, "resource") ? ZL_TYPE_RESOURCE : 0;
}

static void warn_if_confusable(zl_compiler *compiler, const zl_string *word, const zl_string *class_name) {
    static const char *const meant[][2] = {{"boolean", "bool"}, {"integer", "int"}, {"double", "float"}, {"resource"}};
    for (size_t i = 0; i < ZL_COUNT_OF(meant); i++) {
        if (!zl_string_is(word, meant[i][0]) || zl_is_imported(compiler, ZL_SYMBOL_CLASS, word)) continue;
        const zl_string *problem =
            meant[i][1]
                ? zl_compile_format(compiler, "will be interpreted as a class name. Did you mean \"%s\"?", meant[i][1])
                : ZL_STR("is not a supported builtin type and will be interpreted as a class name.");
        zl_compile_warning(compiler, ZL_E_COMPILE_WARNING, "\"%s\" %s Write \"\\%s\"%s to suppress this warning",
                           word->bytes, problem->bytes, class_name->bytes,
                           compiler->namespace ? " or import the class with \"use\"" : "");
    }
}

static zl_type_class compile_class_type(zl_compiler *compiler, const zl_node *node) {
    zl_class_reference reference = zl_class_reference_of(node);
    zl_string *name = zl_resolve_class_name(compiler, node);
    if (reference == ZL_REFERENCE_NAMED) {
        zl_check_class_name(compiler, name, "a type name");
        if (node->flags == ZL_NAME_PLAIN) warn_if_confusable(compiler, node->value.string, name);
        return (zl_type_class){zl_class_name(compiler, name)};
    }
    zl_check_class_reference(compiler, reference);
    bool is_self = reference == ZL_REFERENCE_SELF;
    const zl_class_declaration *class = zl_scope_is_known(compiler) ? compiler->class->declaration : NULL;
    if (class && !(is_self && class->flags & ZL_CLASS_ANONYMOUS)) {
        return (zl_type_class){is_self ? class->name : class->parent};
    }
    return (zl_type_class){{name}, is_self ? ZL_RELATIVE_SELF : ZL_RELATIVE_PARENT};
}

// The type so far, with its classes in the arena.
typedef struct type_builder {
    zl_compiler *compiler;
    uint32_t mask;
    ZL_VECTOR(zl_type_class) classes;
} type_builder;

static const char *part_text(type_builder *builder, uint32_t mask, uint32_t start, uint32_t count) {
    zl_type part = {mask, count, count ? &builder->classes.items[start] : NULL};
    return zl_compile_type_text(builder->compiler, &part);
}

// Adds the class that a NAME stands for, if any, and gives its mask.
static uint32_t add_name(type_builder *builder, const zl_node *node) {
    zl_compiler *compiler = builder->compiler;
    const zl_string *word = node->value.string;
    uint32_t mask = word_mask(compiler, word);
    if (mask && node->flags != ZL_NAME_PLAIN) {
        if (!(mask & (ZL_TYPE_STATIC | ZL_TYPE_CALLABLE)) && mask != ZL_TYPE_ARRAY) {
            zl_compile_error(compiler, "Type declaration '%s' must be unqualified",
                             zl_intern_lower(compiler->cx, word->bytes, word->length)->bytes);
        }
        mask = 0;
    }
    if (mask == ZL_TYPE_STATIC) zl_check_class_reference(compiler, ZL_REFERENCE_STATIC);
    if (mask && !(mask & ZL_TYPE_ITERABLE)) return mask;
    zl_type_class class =
        mask ? (zl_type_class){zl_class_name(compiler, zl_compile_intern(compiler, ZL_STR("Traversable")))}
             : compile_class_type(compiler, node);
    *ZL_PUSH(compiler->arena, builder->classes) = class;
    return mask;
}

static bool group_has(const zl_type_class *group, uint32_t size, const zl_type_class *class) {
    for (uint32_t i = 0; i < size; i++) {
        if (zl_string_equals_folded(group[i].name.text, class->name.text)) return true;
    }
    return false;
}

static void add_intersection(type_builder *builder, const zl_node *node) {
    uint32_t start = builder->classes.count;
    for (uint32_t i = 0; i < node->count; i++) {
        uint32_t mask = add_name(builder, node->child[i]);
        if (mask || builder->classes.items[start + i].relative) {
            zl_compile_error(builder->compiler, "Type %s cannot be part of an intersection type",
                             part_text(builder, mask, start + i, builder->classes.count - start - i));
        }
        zl_type_class *class = &builder->classes.items[start + i];
        if (group_has(class - i, i, class)) {
            zl_compile_error(builder->compiler, "Duplicate type %s is redundant", class->name.text->bytes);
        }
        class->joins_next = i + 1 < node->count;
    }
}

// Compares the class or intersection that was added last, at `newest`, with each earlier one.
static void reject_redundant_group(type_builder *builder, uint32_t newest) {
    const zl_type_class *classes = builder->classes.items;
    uint32_t newest_size = builder->classes.count - newest;
    for (uint32_t start = 0, size; start < newest; start += size) {
        size = zl_type_group_size(&classes[start]);
        uint32_t shared = 0;
        for (uint32_t i = 0; i < size; i++) {
            shared += group_has(&classes[newest], newest_size, &classes[start + i]);
        }
        if (shared < size && shared < newest_size) continue;
        const char *earlier = part_text(builder, 0, start, size);
        const char *later = part_text(builder, 0, newest, newest_size);
        if (size == 1 && newest_size == 1) zl_compile_error(builder->compiler, "Duplicate type %s is redundant", later);
        if (size == newest_size)
            zl_compile_error(builder->compiler, "Type %s is redundant with type %s", later, earlier);
        zl_compile_error(builder->compiler, "Type %s is redundant as it is more restrictive than type %s",
                         size > newest_size ? earlier : later, size > newest_size ? later : earlier);
    }
}

static void add_union_mask(type_builder *builder, uint32_t mask) {
    if (mask == ZL_TYPE_MIXED) zl_compile_error(builder->compiler, "Type mixed can only be used as a standalone type");
    if (builder->mask & mask) {
        zl_compile_error(builder->compiler, "Duplicate type %s is redundant",
                         part_text(builder, builder->mask & mask, 0, 0));
    }
    if (builder->mask & ZL_TYPE_BOOL && mask & ZL_TYPE_BOOL) {
        zl_compile_error(builder->compiler, "Type contains both true and false, bool must be used instead");
    }
    builder->mask |= mask;
}

static void add_union(type_builder *builder, const zl_node *node) {
    for (uint32_t i = 0; i < node->count; i++) {
        uint32_t start = builder->classes.count;
        if (node->child[i]->kind == ZL_NODE_INTERSECTION_TYPE) {
            add_intersection(builder, node->child[i]);
        } else {
            add_union_mask(builder, add_name(builder, node->child[i]));
        }
        if (builder->classes.count > start) reject_redundant_group(builder, start);
    }
    uint32_t written_classes = builder->classes.count - !!(builder->mask & ZL_TYPE_ITERABLE);
    if (builder->mask & ZL_TYPE_OBJECT && (written_classes || builder->mask & ZL_TYPE_STATIC)) {
        zl_compile_error(builder->compiler, "Type %s contains both object and a class type, which is redundant",
                         part_text(builder, builder->mask, 0, builder->classes.count));
    }
    builder->mask &= ~ZL_TYPE_ITERABLE;
}

static void add_nullable(type_builder *builder, const zl_node *node) {
    uint32_t mask = add_name(builder, node->child[0]);
    if (mask == ZL_TYPE_NULL) zl_compile_error(builder->compiler, "null cannot be marked as nullable");
    if (mask == ZL_TYPE_MIXED) {
        zl_compile_error(builder->compiler,
                         "Type mixed cannot be marked as nullable since mixed already includes null");
    }
    builder->mask = mask | ZL_TYPE_NULL;
}

zl_type zl_compile_type(zl_compiler *compiler, const zl_node *node) {
    if (!node) return (zl_type){0};
    type_builder builder = {compiler};
    switch (node->kind) {
    case ZL_NODE_UNION_TYPE: add_union(&builder, node); break;
    case ZL_NODE_INTERSECTION_TYPE: add_intersection(&builder, node); break;
    case ZL_NODE_NULLABLE_TYPE: add_nullable(&builder, node); break;
    default: builder.mask = add_name(&builder, node);
    }
    if (node->kind != ZL_NODE_NAME && builder.mask & (ZL_TYPE_VOID | ZL_TYPE_NEVER)) {
        zl_compile_error(compiler, "%s can only be used as a standalone type",
                         builder.mask & ZL_TYPE_VOID ? "Void" : "never");
    }
    size_t size = builder.classes.count * sizeof(zl_type_class);
    return (zl_type){builder.mask, builder.classes.count,
                     size ? zl_generation_copy(compiler->cx, builder.classes.items, size) : NULL};
}

bool zl_fit_initializer(const zl_type *type, zl_initializer *initializer) {
    zl_value value = initializer->value;
    if (!zl_is_defined(value) || zl_type_accepts(type) >> zl_kind_of(value) & 1) return true;
    if (!zl_is(value, ZL_INT) || !(type->mask & ZL_TYPE_FLOAT)) return false;
    initializer->value = zl_float((double)value.integer);
    return true;
}
