// Property declarations, promoted ones included, and their hooks.
#include "compile/declaration.h"

#include "value/convert.h"

// "Class::$name", for messages.
static const char *full_name(zl_compiler *compiler, const zl_string *name) {
    return zl_compile_format(compiler, "%s::$%s", zl_current_class_name(compiler), name->bytes)->bytes;
}

static uint32_t complete_visibility(zl_compiler *compiler, const zl_string *name, uint32_t flags, const zl_type *type) {
    if (!(flags & ZL_VISIBILITY)) flags |= ZL_PUBLIC;
    if (!(flags & ZL_SET_VISIBILITY))
        return flags & ZL_READONLY && flags & ZL_PUBLIC ? flags | ZL_PROTECTED_SET : flags;
    if (!zl_type_is_declared(type)) {
        zl_compile_error(compiler, "Property with asymmetric visibility %s must have type", full_name(compiler, name));
    }
    uint32_t same_visibility = (flags & ZL_VISIBILITY) * ZL_PUBLIC_SET;
    if (same_visibility > (flags & ZL_SET_VISIBILITY)) {
        zl_compile_error(compiler, "Visibility of property %s must not be weaker than set visibility",
                         full_name(compiler, name));
    }
    flags &= ~same_visibility;
    return flags & ZL_PRIVATE_SET ? flags | ZL_FINAL : flags;
}

zl_property *zl_declare_property(zl_compiler *compiler, const zl_string *name, uint32_t flags, zl_type type) {
    zl_class_declaration *class = compiler->class->declaration;
    zl_property *property = zl_generation_alloc(compiler->cx, sizeof *property);
    property->name = zl_compile_intern(compiler, name);
    if (type.mask & (ZL_TYPE_VOID | ZL_TYPE_NEVER | ZL_TYPE_CALLABLE)) {
        zl_compile_error(compiler, "Property %s cannot have type %s", full_name(compiler, name),
                         zl_compile_type_text(compiler, &type));
    }
    if (zl_table_find(&class->properties, property->name)) {
        zl_compile_error(compiler, "Cannot redeclare %s", full_name(compiler, name));
    }
    flags |= class->flags & ZL_READONLY;
    if (flags & ZL_READONLY && !zl_type_is_declared(&type)) {
        zl_compile_error(compiler, "Readonly property %s must have type", full_name(compiler, name));
    }
    if (flags & ZL_READONLY && flags & ZL_STATIC) {
        zl_compile_error(compiler, "Static property %s cannot be readonly", full_name(compiler, name));
    }
    property->flags = complete_visibility(compiler, name, flags, &type);
    property->type = type;
    property->accepts = zl_type_accepts(&type);
    property->origin = class->origin;
    property->origin.doc_comment = NULL;
    property->origin.attributes = (zl_attributes){0};
    zl_table_set(compiler->cx, &class->properties, property->name, property);
    return property;
}

static void complete_hook_flags(zl_compiler *compiler, const zl_property *property, zl_node *hook) {
    bool has_body = hook->child[ZL_FUNCTION_BODY];
    if (property->flags & ZL_STATIC) zl_compile_error(compiler, "Cannot declare hooks for static property");
    hook->flags |= property->flags & ZL_VISIBILITY;
    if (hook->flags & ZL_FINAL && hook->flags & ZL_PRIVATE) {
        zl_compile_error(compiler, "Property hook cannot be both final and private");
    }
    if (!(compiler->class->declaration->flags & ZL_CLASS_INTERFACE) && (has_body || !(property->flags & ZL_ABSTRACT))) {
        if (!has_body) zl_compile_error(compiler, "Non-abstract property hook must have a body");
        return;
    }
    hook->flags |= ZL_ABSTRACT;
    if (has_body) zl_compile_error(compiler, "Abstract property hook cannot have body");
    if (hook->flags & (ZL_PRIVATE | ZL_FINAL)) {
        zl_compile_error(compiler, "Property hook cannot be both abstract and %s",
                         hook->flags & ZL_PRIVATE ? "private" : "final");
    }
}

static zl_node *wrap(zl_compiler *compiler, zl_node_kind kind, zl_node *first, zl_node *second) {
    return zl_node_new(compiler->arena, kind, first->line, second ? 2 : 1, (zl_node *[]){first, second});
}

static void spell_out_get(zl_compiler *compiler, const zl_property *property, zl_node *hook, zl_node *type) {
    if (hook->child[ZL_FUNCTION_PARAMETERS]) {
        zl_compile_error(compiler, "get hook of property %s must not have a parameter list",
                         full_name(compiler, property->name));
    }
    hook->child[ZL_FUNCTION_PARAMETERS] = zl_synthetic_node(compiler, ZL_NODE_LIST, 0);
    hook->child[ZL_FUNCTION_RETURN_TYPE] = type;
    zl_node **body = &hook->child[ZL_FUNCTION_BODY];
    if (*body && (*body)->kind != ZL_NODE_LIST) {
        *body = wrap(compiler, ZL_NODE_LIST, wrap(compiler, ZL_NODE_RETURN, *body, NULL), NULL);
    }
}

static void check_set_parameters(zl_compiler *compiler, const zl_property *property, const zl_node *list) {
    const char *name = full_name(compiler, property->name);
    if (list->count != 1)
        zl_compile_error(compiler, "set hook of property %s must accept exactly one parameters", name);
    const zl_node *parameter = list->child[0];
    const char *parameter_name = parameter->child[ZL_PARAMETER_NAME]->value.string->bytes;
    const char *fault = parameter->flags & ZL_NODE_BY_REFERENCE  ? "be pass-by-reference"
                        : parameter->flags & ZL_NODE_VARIADIC    ? "be variadic"
                        : parameter->child[ZL_PARAMETER_DEFAULT] ? "have a default value"
                                                                 : NULL;
    if (fault) zl_compile_error(compiler, "Parameter $%s of set hook %s must not %s", parameter_name, name, fault);
    if (!parameter->child[ZL_PARAMETER_TYPE] == zl_type_is_declared(&property->type)) {
        zl_compile_error(compiler, "Type of parameter $%s of hook %s::set must be compatible with property type",
                         parameter_name, name);
    }
}

static void spell_out_set(zl_compiler *compiler, const zl_property *property, zl_node *hook, zl_node *type) {
    if (hook->child[ZL_FUNCTION_PARAMETERS]) {
        check_set_parameters(compiler, property, hook->child[ZL_FUNCTION_PARAMETERS]);
    } else {
        hook->child[ZL_FUNCTION_PARAMETERS] = zl_synthetic_value_parameter(compiler, type);
    }
    hook->child[ZL_FUNCTION_RETURN_TYPE] = zl_synthetic_text(compiler, ZL_NODE_NAME, ZL_STR("void"));
    zl_node **body = &hook->child[ZL_FUNCTION_BODY];
    if (*body && (*body)->kind != ZL_NODE_LIST) {
        zl_node *this =
            wrap(compiler, ZL_NODE_VARIABLE, zl_synthetic_text(compiler, ZL_NODE_LITERAL, ZL_STR("this")), NULL);
        zl_node *target =
            wrap(compiler, ZL_NODE_PROPERTY, this, zl_synthetic_text(compiler, ZL_NODE_LITERAL, property->name));
        *body = wrap(compiler, ZL_NODE_LIST, wrap(compiler, ZL_NODE_ASSIGN, target, *body), NULL);
    }
}

static void compile_hook(zl_compiler *compiler, zl_property *property, zl_node *hook, zl_node *type) {
    compiler->line = hook->line;
    complete_hook_flags(compiler, property, hook);
    const zl_string *word = hook->child[ZL_FUNCTION_NAME]->value.string;
    zl_hook_kind kind = zl_string_is_folded(word, "get") ? ZL_HOOK_GET : ZL_HOOK_SET;
    if (kind == ZL_HOOK_SET && !zl_string_is_folded(word, "set")) {
        zl_compile_error(compiler, "Unknown hook \"%s\" for property %s, expected \"get\" or \"set\"", word->bytes,
                         full_name(compiler, property->name));
    }
    if (property->hooks[kind]) zl_compile_error(compiler, "Cannot redeclare property hook \"%s\"", word->bytes);
    (kind == ZL_HOOK_GET ? spell_out_get : spell_out_set)(compiler, property, hook, type);
    zl_string *name =
        zl_compile_format(compiler, "$%s::%s", property->name->bytes, kind == ZL_HOOK_GET ? "get" : "set");
    property->hooks[kind] = zl_compile_function(compiler, hook, name);
}

static void compile_hooks(zl_compiler *compiler, zl_property *property, const zl_node *hooks, zl_node *type) {
    if (!hooks) return;
    if (property->flags & ZL_READONLY) zl_compile_error(compiler, "Hooked properties cannot be readonly");
    if (hooks->count == 0) zl_compile_error(compiler, "Property hook list must not be empty");
    zl_class_state *class = compiler->class;
    class->property = property->name;
    class->property_is_used = false;
    for (uint32_t i = 0; i < hooks->count; i++) {
        compile_hook(compiler, property, hooks->child[i], type);
    }
    if (!class->property_is_used) property->flags |= ZL_VIRTUAL;
    class->declaration->flags |= ZL_CLASS_HAS_HOOKS;
    class->property = NULL;
}

static _Noreturn void reject_default(zl_compiler *compiler, const zl_property *property) {
    const zl_type *type = &property->type;
    const char *type_text = zl_compile_type_text(compiler, type);
    bool is_intersection =
        !type->mask && zl_type_group_size(type->classes) == type->class_count && type->class_count > 1;
    if (zl_is(property->default_value.value, ZL_NULL) && !is_intersection) {
        zl_type nullable = {type->mask | ZL_TYPE_NULL, type->class_count, type->classes};
        zl_compile_error(compiler,
                         "Default value for property of type %s may not be null. Use the nullable type %s to allow "
                         "null default value",
                         type_text, zl_compile_type_text(compiler, &nullable));
    }
    zl_compile_error(compiler, "Cannot use %s as default value for property %s of type %s",
                     zl_type_name(property->default_value.value), full_name(compiler, property->name), type_text);
}

static void compile_default(zl_compiler *compiler, zl_property *property, zl_node *value) {
    compiler->class->property = property->name;
    property->default_value = zl_compile_initializer(compiler, value, false);
    compiler->class->property = NULL;
    if (!zl_fit_initializer(&property->type, &property->default_value)) reject_default(compiler, property);
    if (property->flags & ZL_READONLY) {
        zl_compile_error(compiler, "Readonly property %s cannot have default value",
                         full_name(compiler, property->name));
    }
}

static uint32_t check_modifiers(zl_compiler *compiler, uint32_t flags) {
    uint32_t class_flags = compiler->class->declaration->flags;
    if (class_flags & ZL_CLASS_ENUM) {
        zl_compile_error(compiler, "Enum %s cannot include properties", zl_current_class_name(compiler));
    }
    if (flags & ZL_FINAL && flags & ZL_PRIVATE) zl_compile_error(compiler, "Property cannot be both final and private");
    if (!(class_flags & ZL_CLASS_INTERFACE)) return flags;
    if (flags & ZL_FINAL) zl_compile_error(compiler, "Property in interface cannot be final");
    if (flags & (ZL_PROTECTED | ZL_PRIVATE))
        zl_compile_error(compiler, "Property in interface cannot be protected or private");
    if (flags & ZL_ABSTRACT) {
        zl_compile_error(compiler, "Property in interface cannot be explicitly abstract. All interface members are "
                                   "implicitly abstract");
    }
    return flags | ZL_ABSTRACT;
}

void zl_compile_properties(zl_compiler *compiler, const zl_node *node) {
    uint32_t flags = check_modifiers(compiler, node->flags);
    zl_type type = zl_compile_type(compiler, node->child[2]);
    compiler->class->property = zl_compile_intern(compiler, node->child[0]->child[0]->child[0]->value.string);
    zl_attributes attributes = zl_compile_attributes(compiler, node->child[1], ZL_TARGET_PROPERTY, &flags);
    compiler->class->property = NULL;
    for (uint32_t i = 0; i < node->child[0]->count; i++) {
        const zl_node *definition = node->child[0]->child[i];
        const zl_node *hooks = definition->child[2];
        if (!hooks && flags & ZL_ABSTRACT) {
            bool in_interface = compiler->class->declaration->flags & ZL_CLASS_INTERFACE;
            zl_compile_error(compiler, in_interface ? "Interfaces may only include hooked properties"
                                                    : "Only hooked properties may be declared abstract");
        }
        zl_property *property = zl_declare_property(compiler, definition->child[0]->value.string, flags, type);
        property->origin = zl_origin_of(compiler, definition, definition->line);
        property->origin.attributes = attributes;
        if (definition->child[1]) {
            compile_default(compiler, property, definition->child[1]);
        } else if (!hooks && !zl_type_is_declared(&type)) {
            property->default_value.value = zl_null();
        }
        compile_hooks(compiler, property, hooks, node->child[2]);
    }
}

void zl_promote_parameter(zl_compiler *compiler, const zl_parameter *parameter, const zl_node *node, uint32_t flags) {
    if (flags & ZL_FINAL && flags & ZL_PRIVATE) zl_compile_error(compiler, "Property cannot be both final and private");
    zl_property *property = zl_declare_property(compiler, parameter->name, flags | ZL_PROMOTED, parameter->type);
    property->origin = zl_origin_of(compiler, node, node->end_line);
    property->origin.attributes = parameter->attributes;
    compile_hooks(compiler, property, node->child[ZL_PARAMETER_HOOKS], node->child[ZL_PARAMETER_TYPE]);
}
