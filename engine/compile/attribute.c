// Attributes: their arguments, and the checks and effects of the built-in ones.
#include "compile/declaration.h"

typedef struct builtin_attribute {
    const char *name;
    uint32_t targets;
    uint32_t flags;
} builtin_attribute;

enum { CALLABLE_TARGETS = ZL_TARGET_FUNCTION | ZL_TARGET_METHOD };

static const builtin_attribute public_attributes[] = {
    {"Attribute", ZL_TARGET_CLASS},
    {"ReturnTypeWillChange", ZL_TARGET_METHOD},
    {"AllowDynamicProperties", ZL_TARGET_CLASS, ZL_CLASS_ALLOWS_DYNAMIC},
    {"SensitiveParameter", ZL_TARGET_PARAMETER, ZL_PARAMETER_SENSITIVE},
    {"Override", ZL_TARGET_METHOD | ZL_TARGET_PROPERTY, ZL_OVERRIDE},
    {"Deprecated", ZL_TARGET_CLASS | CALLABLE_TARGETS | ZL_TARGET_CLASS_CONSTANT | ZL_TARGET_CONSTANT, ZL_DEPRECATED},
    {"NoDiscard", CALLABLE_TARGETS, ZL_FUNCTION_NO_DISCARD},
    {"DelayedTargetValidation", ZL_TARGET_ALL},
    {NULL},
};

// Only built-ins have these, and they leave nothing but their flag.
static const builtin_attribute private_attributes[] = {
    {"Tentative", ZL_TARGET_METHOD, ZL_FUNCTION_TENTATIVE_RETURN},
    {"StrictProperties", ZL_TARGET_CLASS, ZL_CLASS_FORBIDS_DYNAMIC},
    {"NotSerializable", ZL_TARGET_CLASS, ZL_CLASS_NOT_SERIALIZABLE},
    {"NotCloneable", ZL_TARGET_CLASS, ZL_CLASS_NOT_CLONEABLE},
    {"KeepsThis", ZL_TARGET_METHOD, ZL_FUNCTION_KEEPS_THIS},
    {"Virtual", ZL_TARGET_PROPERTY, ZL_VIRTUAL},
    {"Unchecked", ZL_TARGET_PARAMETER, ZL_PARAMETER_UNCHECKED},
    {"PreferReference", ZL_TARGET_PARAMETER, ZL_PARAMETER_PREFER_REFERENCE},
    {"HiddenType", ZL_TARGET_PARAMETER, ZL_PARAMETER_HIDDEN_TYPE},
    {NULL},
};

static const builtin_attribute *find_builtin(const builtin_attribute *table, const zl_string *name) {
    while (table->name && !zl_string_is_folded(name, table->name)) {
        table++;
    }
    return table->name ? table : NULL;
}

const zl_attribute *zl_find_attribute(zl_attributes attributes, const char *name) {
    for (uint32_t i = 0; i < attributes.count; i++) {
        if (zl_string_is_folded(attributes.items[i].name, name)) return &attributes.items[i];
    }
    return NULL;
}

static void print_targets(zl_context *cx, zl_buffer *buffer, uint32_t targets) {
    static const char *const names[] = {"class",          "function",  "method",  "property",
                                        "class constant", "parameter", "constant"};
    for (size_t i = 0; i < ZL_COUNT_OF(names); i++) {
        if (targets >> i & 1) zl_buffer_format(cx, buffer, "%s%s", targets & ((1 << i) - 1) ? ", " : "", names[i]);
    }
}

zl_string *zl_wrong_target_message(zl_context *cx, const zl_string *attribute, uint32_t target, uint32_t allowed) {
    zl_buffer buffer = {0};
    zl_buffer_format(cx, &buffer, "Attribute \"%s\" cannot target ", attribute->bytes);
    print_targets(cx, &buffer, target);
    zl_buffer_add_text(cx, &buffer, " (allowed targets: ");
    print_targets(cx, &buffer, allowed);
    zl_buffer_add_byte(cx, &buffer, ')');
    return zl_buffer_finish(cx, &buffer);
}

static void compile_arguments(zl_compiler *compiler, zl_attribute *attribute, const zl_node *list) {
    if (list->kind == ZL_NODE_CALLABLE_MARKER)
        zl_compile_error(compiler, "Cannot create Closure as attribute argument");
    if (list->count == 0) return;
    zl_attribute_argument *arguments = zl_generation_alloc(compiler->cx, list->count * sizeof *arguments);
    for (uint32_t i = 0; i < list->count; i++) {
        zl_node *value = list->child[i];
        if (value->kind == ZL_NODE_SPREAD)
            zl_compile_error(compiler, "Cannot use unpacking in attribute argument list");
        if (value->kind == ZL_NODE_NAMED_ARGUMENT) {
            arguments[i].name = zl_compile_intern(compiler, value->child[0]->value.string);
            value = value->child[1];
        } else if (i > 0 && arguments[i - 1].name) {
            zl_compile_error(compiler, "Cannot use positional argument after named argument");
        }
        for (uint32_t earlier = 0; arguments[i].name && earlier < i; earlier++) {
            if (arguments[earlier].name == arguments[i].name) {
                zl_compile_error(compiler, "Duplicate named parameter $%s", arguments[i].name->bytes);
            }
        }
        arguments[i].value = zl_compile_initializer(compiler, value, true);
    }
    attribute->arguments = arguments;
    attribute->argument_count = list->count;
}

static zl_attributes compile_groups(zl_compiler *compiler, const zl_node *groups, uint32_t *flags) {
    zl_attributes attributes = {0};
    size_t capacity = 0;
    for (uint32_t i = 0; i < groups->count; i++) {
        capacity += groups->child[i]->count;
    }
    zl_attribute *items = NULL;
    for (uint32_t i = 0; i < groups->count; i++) {
        for (uint32_t j = 0; j < groups->child[i]->count; j++) {
            const zl_node *node = groups->child[i]->child[j];
            compiler->line = node->line;
            zl_string *name = zl_resolve_class_name(compiler, node->child[0]);
            const builtin_attribute *private = compiler->file ? NULL : find_builtin(private_attributes, name);
            if (private) {
                *flags |= private->flags;
                continue;
            }
            if (!items) attributes.items = items = zl_generation_alloc(compiler->cx, capacity * sizeof *items);
            zl_attribute *attribute = &items[attributes.count++];
            *attribute = (zl_attribute){
                .name = name, .file = compiler->file, .line = node->line, .strict_types = compiler->strict_types};
            if (node->child[1]) compile_arguments(compiler, attribute, node->child[1]);
        }
    }
    return attributes;
}

// What a class with these flags is called if it may not have the attribute, else NULL.
static const char *unfit_class_kind(const builtin_attribute *builtin, uint32_t flags) {
    if (builtin->flags == ZL_DEPRECATED) return flags & ZL_CLASS_TRAIT ? NULL : zl_class_kind_name(flags);
    if (builtin->targets != ZL_TARGET_CLASS) return NULL;
    if (flags & (ZL_CLASS_TRAIT | ZL_CLASS_INTERFACE | ZL_CLASS_ENUM)) return zl_class_kind_name(flags);
    if (builtin->flags == ZL_CLASS_ALLOWS_DYNAMIC) return flags & ZL_READONLY ? "readonly class" : NULL;
    return flags & ZL_ABSTRACT ? "abstract class" : NULL;
}

static zl_string *find_misuse(zl_compiler *compiler, const builtin_attribute *builtin, uint32_t target,
                              uint32_t flags) {
    if (builtin->flags == ZL_FUNCTION_NO_DISCARD && target == ZL_TARGET_METHOD && compiler->class->property) {
        return ZL_STR("#[\\NoDiscard] is not supported for property hooks");
    }
    const char *kind = target == ZL_TARGET_CLASS && compiler->file ? unfit_class_kind(builtin, flags) : NULL;
    if (!kind) return NULL;
    return zl_compile_format(compiler, "Cannot apply #[\\%s] to %s %s", builtin->name, kind,
                             zl_current_class_name(compiler));
}

// An attribute that suits `other_target` instead is passed over.
static void apply_builtins(zl_compiler *compiler, zl_attributes attributes, uint32_t target, uint32_t other_target,
                           uint32_t *flags) {
    bool delayed = zl_find_attribute(attributes, "DelayedTargetValidation");
    for (uint32_t i = 0; i < attributes.count; i++) {
        zl_attribute *attribute = (zl_attribute *)&attributes.items[i];
        const builtin_attribute *builtin = find_builtin(public_attributes, attribute->name);
        if (!builtin) continue;
        if (!(builtin->targets & (target | other_target)) && !delayed) {
            zl_string *message = zl_wrong_target_message(compiler->cx, attribute->name, target, builtin->targets);
            const zl_string *copy = zl_compile_intern(compiler, message);
            zl_string_release(compiler->cx, message);
            zl_compile_error(compiler, "%s", copy->bytes);
        }
        if (zl_find_attribute((zl_attributes){attribute + 1, attributes.count - i - 1}, builtin->name)) {
            zl_compile_error(compiler, "Attribute \"%s\" must not be repeated", attribute->name->bytes);
        }
        if (!(builtin->targets & target)) continue;
        attribute->validation_error = find_misuse(compiler, builtin, target, *flags);
        if (!attribute->validation_error) {
            *flags |= builtin->flags;
        } else if (!delayed) {
            zl_compile_error(compiler, "%s", attribute->validation_error->bytes);
        }
    }
}

zl_attributes zl_compile_attributes(zl_compiler *compiler, const zl_node *groups, zl_attribute_target target,
                                    uint32_t *flags) {
    if (!groups) return (zl_attributes){0};
    uint32_t line = compiler->line;
    zl_attributes attributes = compile_groups(compiler, groups, flags);
    compiler->line = line;
    apply_builtins(compiler, attributes, target, 0, flags);
    return attributes;
}

zl_attributes zl_compile_promoted_attributes(zl_compiler *compiler, const zl_node *groups, uint32_t *parameter_flags,
                                             uint32_t *property_flags) {
    if (!groups) return (zl_attributes){0};
    uint32_t line = compiler->line;
    zl_attributes attributes = compile_groups(compiler, groups, parameter_flags);
    compiler->line = line;
    apply_builtins(compiler, attributes, ZL_TARGET_PARAMETER, ZL_TARGET_PROPERTY, parameter_flags);
    apply_builtins(compiler, attributes, ZL_TARGET_PROPERTY, ZL_TARGET_PARAMETER, property_flags);
    return attributes;
}
