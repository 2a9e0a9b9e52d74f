// Class declarations: their heritage, methods, constants, enum cases and trait rules.
#include "compile/declaration.h"

#include "value/convert.h"

// The lists that grow while the members are compiled.
typedef struct class_builder {
    zl_compiler *compiler;
    zl_class_declaration *class;
    ZL_VECTOR(zl_name) interfaces;
    ZL_VECTOR(zl_name) traits;
    ZL_VECTOR(zl_trait_rule) trait_rules;
} class_builder;

static const char *capitalized_kind(uint32_t flags) {
    return flags & ZL_CLASS_INTERFACE ? "Interface" : flags & ZL_CLASS_ENUM ? "Enum" : "Class";
}

static void imply_interface(class_builder *builder, zl_string *name) {
    zl_name interface = zl_class_name(builder->compiler, zl_compile_intern(builder->compiler, name));
    *ZL_PUSH(builder->compiler->arena, builder->interfaces) = interface;
}

static void imply_stringable(class_builder *builder) {
    if (builder->class->flags & ZL_CLASS_TRAIT || zl_string_is(builder->class->name.text, "Stringable")) return;
    for (uint32_t i = 0; i < builder->interfaces.count; i++) {
        if (zl_string_is_folded(builder->interfaces.items[i].text, "Stringable")) return;
    }
    imply_interface(builder, ZL_STR("Stringable"));
}

static void check_abstract_allowed(zl_compiler *compiler, const char *name) {
    uint32_t class_flags = compiler->class->declaration->flags;
    const char *class_name = zl_current_class_name(compiler);
    if (class_flags & (ZL_ABSTRACT | ZL_CLASS_TRAIT)) return;
    if (class_flags & ZL_CLASS_ANONYMOUS)
        zl_compile_error(compiler, "Anonymous class method %s() must not be abstract", name);
    if (class_flags & (ZL_CLASS_ENUM | ZL_CLASS_INTERFACE)) {
        zl_compile_error(compiler, "%s method %s::%s() must not be abstract", capitalized_kind(class_flags), class_name,
                         name);
    }
    zl_compile_error(compiler, "Class %s declares abstract method %s() and must therefore be declared abstract",
                     class_name, name);
}

static void check_method_modifiers(zl_compiler *compiler, zl_node *node, const zl_string *method_name) {
    uint32_t class_flags = compiler->class->declaration->flags;
    const char *class_name = zl_current_class_name(compiler);
    const char *name = method_name->bytes;
    if (node->flags & ZL_PRIVATE && node->flags & ZL_FINAL && !zl_string_is_folded(method_name, "__construct") &&
        compiler->file) {
        zl_compile_warning(compiler, ZL_E_COMPILE_WARNING,
                           "Private methods cannot be final as they are never overridden by other classes");
    }
    if (node->flags & ZL_ABSTRACT && compiler->file) check_abstract_allowed(compiler, name);
    if (class_flags & ZL_CLASS_INTERFACE) {
        if (!(node->flags & ZL_PUBLIC)) {
            zl_compile_error(compiler, "Access type for interface method %s::%s() must be public", class_name, name);
        }
        if (node->flags & ZL_FINAL)
            zl_compile_error(compiler, "Interface method %s::%s() must not be final", class_name, name);
        node->flags |= ZL_ABSTRACT;
    }
    bool has_body = node->child[ZL_FUNCTION_BODY];
    if (node->flags & ZL_ABSTRACT) {
        const char *kind = class_flags & ZL_CLASS_INTERFACE ? "Interface" : "Abstract";
        if (node->flags & ZL_PRIVATE && !(class_flags & ZL_CLASS_TRAIT)) {
            zl_compile_error(compiler, "%s function %s::%s() cannot be declared private", kind, class_name, name);
        }
        if (has_body) zl_compile_error(compiler, "%s function %s::%s() cannot contain body", kind, class_name, name);
    } else if (!has_body && compiler->file) {
        zl_compile_error(compiler, "Non-abstract method %s::%s() must contain body", class_name, name);
    }
}

static zl_function *compile_method(class_builder *builder, zl_node *node) {
    zl_compiler *compiler = builder->compiler;
    zl_string *name = zl_compile_intern(compiler, node->child[ZL_FUNCTION_NAME]->value.string);
    zl_string *key = zl_intern_lower(compiler->cx, name->bytes, name->length);
    check_method_modifiers(compiler, node, name);
    if (zl_table_find(&builder->class->methods, key)) {
        zl_compile_error(compiler, "Cannot redeclare %s::%s()", zl_current_class_name(compiler),
                         compiler->file ? name->bytes : key->bytes);
    }
    if (zl_string_is(key, "__tostring")) imply_stringable(builder);
    zl_function *method = zl_compile_function(compiler, node, name);
    zl_table_set(compiler->cx, &builder->class->methods, key, method);
    compiler->line = node->line;
    if (compiler->file) zl_check_magic_method(compiler, method);
    return method;
}

// `node` is a DEFINITION or an ENUM_CASE.
static zl_class_constant *declare_constant(zl_compiler *compiler, const zl_node *node, uint32_t flags,
                                           zl_attributes attributes) {
    zl_class_declaration *class = compiler->class->declaration;
    zl_class_constant *constant = zl_generation_alloc(compiler->cx, sizeof *constant);
    constant->name = zl_compile_intern(compiler, node->child[0]->value.string);
    constant->flags = flags;
    constant->origin = zl_origin_of(compiler, node, node->line);
    constant->origin.attributes = attributes;
    const char *class_name = class->name.text->bytes;
    const char *name = constant->name->bytes;
    if (flags & ZL_PRIVATE && flags & ZL_FINAL) {
        zl_compile_error(compiler, "Private constant %s::%s cannot be final as it is not visible to other classes",
                         class_name, name);
    }
    if (class->flags & ZL_CLASS_INTERFACE && !(flags & ZL_PUBLIC)) {
        zl_compile_error(compiler, "Access type for interface constant %s::%s must be public", class_name, name);
    }
    if (zl_string_is_folded(constant->name, "class")) {
        zl_compile_error(compiler,
                         "A class constant must not be called 'class'; it is reserved for class name fetching");
    }
    if (zl_table_find(&class->constants, constant->name)) {
        zl_compile_error(compiler, "Cannot redefine class constant %s::%s", class_name, name);
    }
    if (!compiler->file && !(flags & ZL_ENUM_CASE)) {
        zl_describe_builtin_constant(compiler->cx, class->name.text, constant);
    } else if (node->child[1]) {
        constant->value = zl_compile_initializer(compiler, node->child[1], false);
    }
    zl_table_set(compiler->cx, &class->constants, constant->name, constant);
    return constant;
}

static void compile_constants(zl_compiler *compiler, const zl_node *node) {
    uint32_t flags = node->flags;
    zl_type type = zl_compile_type(compiler, node->child[2]);
    zl_attributes attributes = zl_compile_attributes(compiler, node->child[1], ZL_TARGET_CLASS_CONSTANT, &flags);
    for (uint32_t i = 0; i < node->child[0]->count; i++) {
        zl_class_constant *constant = declare_constant(compiler, node->child[0]->child[i], flags, attributes);
        constant->type = type;
        if (type.mask & (ZL_TYPE_CALLABLE | ZL_TYPE_VOID | ZL_TYPE_NEVER)) {
            zl_compile_error(compiler, "Class constant %s::%s cannot have type %s", zl_current_class_name(compiler),
                             constant->name->bytes, zl_compile_type_text(compiler, &type));
        }
        if (!zl_fit_initializer(&type, &constant->value)) {
            zl_compile_error(compiler, "Cannot use %s as value for class constant %s::%s of type %s",
                             zl_type_name(constant->value.value), zl_current_class_name(compiler),
                             constant->name->bytes, zl_compile_type_text(compiler, &type));
        }
    }
}

static void compile_enum_case(zl_compiler *compiler, const zl_node *node) {
    const zl_class_declaration *class = compiler->class->declaration;
    const char *name = node->child[0]->value.string->bytes;
    if (!(class->flags & ZL_CLASS_ENUM)) zl_compile_error(compiler, "Case can only be used in enums");
    if (class->backing_kind && !node->child[1]) {
        zl_compile_error(compiler, "Case %s of backed enum %s must have a value", name, class->name.text->bytes);
    }
    if (!class->backing_kind && node->child[1]) {
        zl_compile_error(compiler, "Case %s of non-backed enum %s must not have a value", name,
                         class->name.text->bytes);
    }
    uint32_t flags = ZL_PUBLIC | ZL_ENUM_CASE;
    zl_attributes attributes = zl_compile_attributes(compiler, node->child[2], ZL_TARGET_CLASS_CONSTANT, &flags);
    declare_constant(compiler, node, flags, attributes);
}

static zl_trait_rule compile_trait_rule(zl_compiler *compiler, const zl_node *node) {
    zl_trait_rule rule = {.method = zl_compile_intern(compiler, node->child[1]->value.string),
                          .modifiers = node->flags};
    if (rule.modifiers & (ZL_STATIC | ZL_ABSTRACT)) {
        zl_compile_error(compiler, "Cannot use \"%s\" as method modifier in trait alias",
                         zl_modifier_name(rule.modifiers));
    }
    if (node->child[0]) rule.trait = zl_resolve_fixed_class(compiler, node->child[0], "trait name");
    const zl_node *last = node->child[2];
    if (node->kind == ZL_NODE_TRAIT_ALIAS) {
        rule.alias = last ? zl_compile_intern(compiler, last->value.string) : NULL;
        return rule;
    }
    zl_name *excluded = zl_generation_alloc(compiler->cx, last->count * sizeof *excluded);
    for (uint32_t i = 0; i < last->count; i++) {
        excluded[i] = zl_resolve_fixed_class(compiler, last->child[i], "trait name");
    }
    rule.excluded = excluded;
    rule.excluded_count = last->count;
    return rule;
}

static void compile_trait_use(class_builder *builder, const zl_node *node) {
    zl_compiler *compiler = builder->compiler;
    for (uint32_t i = 0; i < node->child[0]->count; i++) {
        const zl_node *name = node->child[0]->child[i];
        if (builder->class->flags & ZL_CLASS_INTERFACE) {
            zl_compile_error(compiler, "Cannot use traits inside of interfaces. %s is used in %s",
                             name->value.string->bytes, zl_current_class_name(compiler));
        }
        zl_name trait = zl_resolve_fixed_class(compiler, name, "trait name");
        *ZL_PUSH(compiler->arena, builder->traits) = trait;
    }
    for (uint32_t i = 0; node->child[1] && i < node->child[1]->count; i++) {
        zl_trait_rule rule = compile_trait_rule(compiler, node->child[1]->child[i]);
        *ZL_PUSH(compiler->arena, builder->trait_rules) = rule;
    }
}

static void compile_members(class_builder *builder, const zl_node *members) {
    zl_compiler *compiler = builder->compiler;
    for (uint32_t i = 0; i < members->count; i++) {
        zl_node *member = members->child[i];
        compiler->line = member->line;
        switch (member->kind) {
        case ZL_NODE_METHOD: compile_method(builder, member); break;
        case ZL_NODE_PROPERTIES: zl_compile_properties(compiler, member); break;
        case ZL_NODE_CONSTANTS: compile_constants(compiler, member); break;
        case ZL_NODE_ENUM_CASE: compile_enum_case(compiler, member); break;
        default: compile_trait_use(builder, member);
        }
    }
}

static void begin_enum(class_builder *builder, const zl_node *backing_node) {
    zl_compiler *compiler = builder->compiler;
    imply_interface(builder, ZL_STR("UnitEnum"));
    zl_declare_property(compiler, ZL_STR("name"), ZL_PUBLIC | ZL_READONLY, (zl_type){ZL_TYPE_STRING});
    if (!backing_node) return;
    zl_type type = zl_compile_type(compiler, backing_node);
    if (type.class_count || (type.mask != ZL_TYPE_INT && type.mask != ZL_TYPE_STRING)) {
        zl_compile_error(compiler, "Enum backing type must be int or string, %s given",
                         zl_compile_type_text(compiler, &type));
    }
    builder->class->backing_kind = type.mask == ZL_TYPE_INT ? ZL_INT : ZL_STRING;
    imply_interface(builder, ZL_STR("BackedEnum"));
    zl_declare_property(compiler, ZL_STR("value"), ZL_PUBLIC | ZL_READONLY, type);
}

static void add_enum_method(class_builder *builder, zl_string *name, zl_node *parameters, zl_node *result,
                            zl_native_glue native) {
    zl_compiler *compiler = builder->compiler;
    zl_node *node = zl_synthetic_node(compiler, ZL_NODE_METHOD, ZL_FUNCTION_ATTRIBUTES + 1);
    node->flags = ZL_PUBLIC | ZL_STATIC;
    node->child[ZL_FUNCTION_NAME] = zl_synthetic_text(compiler, ZL_NODE_LITERAL, name);
    node->child[ZL_FUNCTION_PARAMETERS] = parameters;
    node->child[ZL_FUNCTION_RETURN_TYPE] = result;
    zl_function *method = compile_method(builder, node);
    method->native = native;
    zl_prepare_function(method);
}

static void add_enum_methods(class_builder *builder) {
    zl_compiler *compiler = builder->compiler;
    zl_string *file = compiler->file;
    compiler->file = NULL; // They are built-ins.
    add_enum_method(builder, ZL_STR("cases"), zl_synthetic_node(compiler, ZL_NODE_LIST, 0),
                    zl_synthetic_text(compiler, ZL_NODE_NAME, ZL_STR("array")), zl_enum_cases);
    if (builder->class->backing_kind) {
        zl_node *backing = zl_synthetic_node(compiler, ZL_NODE_UNION_TYPE, 2);
        backing->child[0] = zl_synthetic_text(compiler, ZL_NODE_NAME, ZL_STR("int"));
        backing->child[1] = zl_synthetic_text(compiler, ZL_NODE_NAME, ZL_STR("string"));
        zl_node *parameters = zl_synthetic_value_parameter(compiler, backing);
        zl_node *nullable = zl_synthetic_node(compiler, ZL_NODE_NULLABLE_TYPE, 1);
        nullable->child[0] = zl_synthetic_text(compiler, ZL_NODE_NAME, ZL_STR("static"));
        add_enum_method(builder, ZL_STR("from"), parameters, nullable->child[0], zl_enum_from);
        add_enum_method(builder, ZL_STR("tryFrom"), parameters, nullable, zl_enum_try_from);
    }
    compiler->file = file;
}

// What follows the NUL makes it unique, also among the classes that one eval() declares each time it runs.
static zl_string *anonymous_name(const class_builder *builder) {
    zl_compiler *compiler = builder->compiler;
    const zl_string *prefix = builder->class->parent.text;
    if (!prefix) prefix = builder->interfaces.count ? builder->interfaces.items[0].text : ZL_STR("class");
    zl_string *text = zl_string_format(compiler->cx, "%s@anonymous%c%s:%u$%x", prefix->bytes, '\0',
                                       compiler->file->bytes, compiler->line, zl_new_class_id(compiler->cx));
    zl_string *name = zl_compile_intern(compiler, text);
    zl_string_release(compiler->cx, text);
    return name;
}

static void compile_heading(class_builder *builder, const zl_node *node) {
    zl_compiler *compiler = builder->compiler;
    zl_class_declaration *class = builder->class;
    zl_string *name = NULL;
    if (node->child[ZL_CLASS_NAME]) {
        if (compiler->class) zl_compile_error(compiler, "Class declarations may not be nested");
        const zl_string *written = node->child[ZL_CLASS_NAME]->value.string;
        zl_check_class_name(compiler, written,
                            class->flags & ZL_CLASS_ENUM        ? "an enum name"
                            : class->flags & ZL_CLASS_INTERFACE ? "an interface name"
                            : class->flags & ZL_CLASS_TRAIT     ? "a trait name"
                                                                : "a class name");
        name = zl_declare_name(compiler, ZL_SYMBOL_CLASS, written);
    }
    if (node->child[ZL_CLASS_PARENT])
        class->parent = zl_resolve_fixed_class(compiler, node->child[ZL_CLASS_PARENT], "class name");
    const zl_node *interfaces = node->child[ZL_CLASS_INTERFACES];
    for (uint32_t i = 0; interfaces && i < interfaces->count; i++) {
        zl_name interface = zl_resolve_fixed_class(compiler, interfaces->child[i], "interface name");
        *ZL_PUSH(compiler->arena, builder->interfaces) = interface;
    }
    class->name = zl_class_name(compiler, name ?: anonymous_name(builder));
}

static uint32_t implied_flags(uint32_t flags) {
    if (flags & ZL_CLASS_ENUM) return ZL_CLASS_FORBIDS_DYNAMIC | ZL_CLASS_NOT_CLONEABLE;
    return (flags & ZL_READONLY ? ZL_CLASS_FORBIDS_DYNAMIC : 0) |
           (flags & ZL_CLASS_ANONYMOUS ? ZL_CLASS_NOT_SERIALIZABLE : 0);
}

static const void *keep(zl_compiler *compiler, const void *items, size_t size) {
    return size ? zl_generation_copy(compiler->cx, items, size) : NULL;
}

static void finish(const class_builder *builder, bool top_level) {
    zl_class_declaration *class = builder->class;
    class->interface_count = builder->interfaces.count;
    class->trait_count = builder->traits.count;
    class->trait_rule_count = builder->trait_rules.count;
    class->interfaces = keep(builder->compiler, builder->interfaces.items, class->interface_count * sizeof(zl_name));
    class->traits = keep(builder->compiler, builder->traits.items, class->trait_count * sizeof(zl_name));
    class->trait_rules =
        keep(builder->compiler, builder->trait_rules.items, class->trait_rule_count * sizeof(zl_trait_rule));
    class->hoisted = top_level && !class->interface_count && !class->trait_count;
}

const zl_class_declaration *zl_compile_class(zl_compiler *compiler, zl_node *node, bool top_level) {
    zl_class_declaration *class = zl_generation_alloc(compiler->cx, sizeof *class);
    class_builder builder = {compiler, class};
    compiler->line = node->line;
    class->flags = node->flags | implied_flags(node->flags);
    class->origin = zl_origin_of(compiler, node, node->end_line);
    compile_heading(&builder, node);

    zl_class_state *outer = compiler->class;
    zl_class_state state = {class};
    compiler->class = &state;
    class->origin.attributes =
        zl_compile_attributes(compiler, node->child[ZL_CLASS_ATTRIBUTES], ZL_TARGET_CLASS, &class->flags);
    if (class->flags & ZL_CLASS_ENUM) begin_enum(&builder, node->child[ZL_CLASS_BACKING_TYPE]);
    compile_members(&builder, node->child[ZL_CLASS_MEMBERS]);
    compiler->line = node->line;
    if (class->flags & ZL_CLASS_ENUM) add_enum_methods(&builder);
    compiler->class = outer;
    finish(&builder, top_level);
    return class;
}
