// A function's signature: its flags, parameters and return type.
#include "compile/declaration.h"

#include "value/convert.h"

enum { PROMOTING_MODIFIERS = ZL_VISIBILITY | ZL_SET_VISIBILITY | ZL_READONLY | ZL_FINAL };

typedef struct signature {
    zl_compiler *compiler;
    zl_function *function;
    const zl_node *node;
    zl_parameter *parameters;
    const zl_node *last_required; // The last PARAMETER with no default, or NULL.
} signature;

static bool is_member(const zl_node *node) {
    return node->kind == ZL_NODE_METHOD || node->kind == ZL_NODE_HOOK;
}

static const char *display_name(const signature *signature) {
    const char *name = signature->function->name->bytes;
    if (!is_member(signature->node)) return name;
    return zl_compile_format(signature->compiler, "%s::%s", zl_current_class_name(signature->compiler), name)->bytes;
}

static bool is_name(const zl_node *node, const char *text) {
    return node->kind == ZL_NODE_NAME && zl_string_is(node->value.string, text);
}

// Whether a built-in's type has this word in it.
static bool mentions(const zl_node *type, const char *word) {
    if (type->kind == ZL_NODE_NAME) return is_name(type, word);
    for (uint32_t i = 0; i < type->count; i++) {
        if (mentions(type->child[i], word)) return true;
    }
    return false;
}

static void compile_builtin_parameter(zl_compiler *compiler, zl_parameter *parameter, const zl_node *node) {
    const zl_node *type = node->child[ZL_PARAMETER_TYPE];
    if (type && mentions(type, "path")) parameter->flags |= ZL_PARAMETER_PATH;
    if (type && mentions(type, "resource")) parameter->flags |= ZL_PARAMETER_HIDDEN_TYPE;
    zl_node *value = node->child[ZL_PARAMETER_DEFAULT];
    if (!value) return;
    if (value->kind == ZL_NODE_CONSTANT && is_name(value->child[0], "UNKNOWN")) {
        parameter->flags |= ZL_PARAMETER_UNKNOWN_DEFAULT;
        return;
    }
    parameter->default_value = zl_compile_initializer(compiler, value, true);
    zl_fit_initializer(&parameter->type, &parameter->default_value);
}

void zl_print_builtin_default(zl_context *cx, zl_buffer *buffer, const zl_initializer *initializer) {
    if (initializer->source || !zl_is_defined(initializer->value)) {
        zl_buffer_add_string(cx, buffer, initializer->source ?: ZL_STR("<default>"));
        return;
    }
    zl_node *literal = &(zl_node){.kind = ZL_NODE_LITERAL, .value = initializer->value};
    zl_node double_quoted = {.kind = ZL_NODE_TEMPLATE, .count = 1, .child = &literal};
    zl_node_print(cx, buffer, zl_node_is_string(literal) ? &double_quoted : literal);
}

static void make_implicitly_nullable(const signature *signature, zl_parameter *parameter) {
    zl_compile_warning(signature->compiler, ZL_E_DEPRECATED,
                       "%s(): Implicitly marking parameter $%s as nullable is deprecated, the explicit nullable type "
                       "must be used instead",
                       display_name(signature), parameter->name->bytes);
    parameter->type.mask |= ZL_TYPE_NULL;
}

static void compile_default(const signature *signature, zl_parameter *parameter, zl_node *node, bool is_optional) {
    zl_compiler *compiler = signature->compiler;
    zl_initializer initializer = zl_compile_initializer(compiler, node, true);
    bool implies_null = zl_is(initializer.value, ZL_NULL) && !(zl_type_accepts(&parameter->type) & ZL_TYPE_NULL) &&
                        !(parameter->flags & ZL_PARAMETER_PROMOTED);
    if (implies_null) make_implicitly_nullable(signature, parameter);
    if (!is_optional && !implies_null) {
        zl_compile_warning(compiler, ZL_E_DEPRECATED,
                           "%s(): Optional parameter $%s declared before required parameter $%s is implicitly treated "
                           "as a required parameter",
                           display_name(signature), parameter->name->bytes,
                           signature->last_required->child[ZL_PARAMETER_NAME]->value.string->bytes);
    }
    // A constant of the wrong type may still be coerced when the function is called.
    if (!zl_fit_initializer(&parameter->type, &initializer) && !initializer.constant_name) {
        zl_compile_error(compiler, "Cannot use %s as default value for parameter $%s of type %s",
                         zl_type_name(initializer.value), parameter->name->bytes,
                         zl_compile_type_text(compiler, &parameter->type));
    }
    if (is_optional) parameter->default_value = initializer;
}

static void check_parameter_name(const signature *signature, uint32_t index) {
    zl_compiler *compiler = signature->compiler;
    const zl_string *name = signature->parameters[index].name;
    if (zl_superglobal_named(name) != ZL_SUPERGLOBAL_COUNT || zl_string_is(name, "GLOBALS")) {
        zl_compile_error(compiler, "Cannot re-assign auto-global variable %s", name->bytes);
    }
    for (uint32_t i = 0; i < index; i++) {
        if (signature->parameters[i].name == name)
            zl_compile_error(compiler, "Redefinition of parameter $%s", name->bytes);
    }
    if (zl_string_is(name, "this")) zl_compile_error(compiler, "Cannot use $this as parameter");
}

static void promote(const signature *signature, zl_parameter *parameter, const zl_node *node) {
    zl_compiler *compiler = signature->compiler;
    uint32_t flags = node->flags & PROMOTING_MODIFIERS;
    parameter->attributes =
        zl_compile_promoted_attributes(compiler, node->child[ZL_PARAMETER_ATTRIBUTES], &parameter->flags, &flags);
    if (signature->node->kind != ZL_NODE_METHOD || !zl_string_is_folded(signature->function->name, "__construct")) {
        zl_compile_error(compiler, "Cannot declare promoted property outside a constructor");
    }
    if (signature->function->flags & ZL_ABSTRACT) {
        zl_compile_error(compiler, "Cannot declare promoted property in an abstract constructor");
    }
    if (parameter->flags & ZL_PARAMETER_VARIADIC)
        zl_compile_error(compiler, "Cannot declare variadic promoted property");
    zl_promote_parameter(compiler, parameter, node, flags);
}

static void compile_parameter(const signature *signature, uint32_t index, const zl_node *node) {
    zl_compiler *compiler = signature->compiler;
    zl_function *function = signature->function;
    zl_parameter *parameter = &signature->parameters[index];
    compiler->line = parameter->line = node->line;
    parameter->name = zl_compile_intern(compiler, node->child[ZL_PARAMETER_NAME]->value.string);
    check_parameter_name(signature, index);
    if (function->flags & ZL_FUNCTION_VARIADIC) zl_compile_error(compiler, "Only the last parameter can be variadic");
    zl_node *default_value = node->child[ZL_PARAMETER_DEFAULT];
    if (node->flags & ZL_NODE_VARIADIC) {
        if (default_value) zl_compile_error(compiler, "Variadic parameter cannot have a default value");
        function->flags |= ZL_FUNCTION_VARIADIC;
        parameter->flags |= ZL_PARAMETER_VARIADIC;
    }
    if (node->flags & ZL_NODE_BY_REFERENCE) parameter->flags |= ZL_PARAMETER_BY_REFERENCE;
    if (node->flags & PROMOTING_MODIFIERS || node->child[ZL_PARAMETER_HOOKS]) parameter->flags |= ZL_PARAMETER_PROMOTED;

    parameter->type = zl_compile_type(compiler, node->child[ZL_PARAMETER_TYPE]);
    if (parameter->type.mask & (ZL_TYPE_VOID | ZL_TYPE_NEVER)) {
        zl_compile_error(compiler, "%s cannot be used as a parameter type",
                         zl_compile_type_text(compiler, &parameter->type));
    }
    if (!compiler->file) {
        compile_builtin_parameter(compiler, parameter, node);
    } else if (default_value) {
        compile_default(signature, parameter, default_value, index >= function->required_count);
    }
    parameter->accepts = zl_type_accepts(&parameter->type);
    if (parameter->flags & ZL_PARAMETER_PROMOTED) {
        promote(signature, parameter, node);
    } else {
        parameter->attributes = zl_compile_attributes(compiler, node->child[ZL_PARAMETER_ATTRIBUTES],
                                                      ZL_TARGET_PARAMETER, &parameter->flags);
    }
}

static uint64_t reference_mask(const zl_parameter *parameters, uint32_t count) {
    uint64_t mask = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!(parameters[i].flags & ZL_PARAMETER_BY_REFERENCE)) continue;
        mask |= (parameters[i].flags & ZL_PARAMETER_VARIADIC ? UINT64_MAX : 1) << zl_min_size(i, 63);
    }
    return mask;
}

static void compile_parameters(signature *signature, const zl_node *list) {
    zl_function *function = signature->function;
    if (list->count == 0) return;
    for (uint32_t i = 0; i < list->count; i++) {
        const zl_node *node = list->child[i];
        if (node->child[ZL_PARAMETER_DEFAULT] || node->flags & ZL_NODE_VARIADIC) continue;
        signature->last_required = node;
        function->required_count = i + 1;
    }
    function->parameters = signature->parameters =
        zl_generation_alloc(signature->compiler->cx, list->count * sizeof(zl_parameter));
    for (uint32_t i = 0; i < list->count; i++) {
        compile_parameter(signature, i, list->child[i]);
    }
    function->parameter_count = list->count - !!(function->flags & ZL_FUNCTION_VARIADIC);
    function->by_reference = reference_mask(function->parameters, list->count);
}

static bool may_be_generator(const zl_type *type) {
    for (uint32_t i = 0; i < type->class_count; i++) {
        const zl_string *name = type->classes[i].name.text;
        if (zl_string_is_folded(name, "Traversable") || zl_string_is_folded(name, "Iterator") ||
            zl_string_is_folded(name, "Generator")) {
            return true;
        }
    }
    return zl_type_accepts(type) & ZL_TYPE_OBJECT;
}

static void compile_return_type(const signature *signature) {
    zl_compiler *compiler = signature->compiler;
    zl_function *function = signature->function;
    const zl_type *type = &function->return_type;
    function->return_type = zl_compile_type(compiler, signature->node->child[ZL_FUNCTION_RETURN_TYPE]);
    if (!zl_type_is_declared(type) && signature->node->kind == ZL_NODE_METHOD &&
        zl_string_is_folded(function->name, "__toString")) {
        function->return_type.mask = ZL_TYPE_STRING;
    }
    if (function->flags & ZL_FUNCTION_RETURNS_REFERENCE && type->mask & ZL_TYPE_VOID) {
        zl_compile_warning(compiler, ZL_E_DEPRECATED, "%s(): Returning by reference from a void function is deprecated",
                           display_name(signature));
    }
    if (function->flags & ZL_FUNCTION_GENERATOR && !may_be_generator(type)) {
        zl_compile_error(compiler, "Generator return type must be a supertype of Generator, %s given",
                         zl_compile_type_text(compiler, type));
    }
    if (function->flags & ZL_FUNCTION_NO_DISCARD && type->mask & (ZL_TYPE_VOID | ZL_TYPE_NEVER)) {
        zl_compile_error(compiler, "A %s %s does not return a value, but #[\\NoDiscard] requires a return value",
                         type->mask & ZL_TYPE_VOID ? "void" : "never returning",
                         is_member(signature->node) ? "method" : "function");
    }
}

void zl_compile_signature(zl_compiler *compiler, zl_function *function, zl_node *node) {
    compiler->line = node->line;
    function->flags |= node->flags | (compiler->strict_types ? ZL_FUNCTION_STRICT_TYPES : 0);
    if (node->kind == ZL_NODE_CLOSURE || node->kind == ZL_NODE_ARROW_FUNCTION) function->flags |= ZL_FUNCTION_CLOSURE;
    if (node->kind == ZL_NODE_HOOK) function->hooked_property = compiler->class->property;
    function->origin = zl_origin_of(compiler, node, node->end_line);
    function->origin.attributes =
        zl_compile_attributes(compiler, node->child[ZL_FUNCTION_ATTRIBUTES],
                              is_member(node) ? ZL_TARGET_METHOD : ZL_TARGET_FUNCTION, &function->flags);
    signature signature = {compiler, function, node};
    compile_return_type(&signature);
    compile_parameters(&signature, node->child[ZL_FUNCTION_PARAMETERS]);
    compiler->line = node->line;
}

zl_node *zl_synthetic_value_parameter(zl_compiler *compiler, zl_node *type) {
    zl_node *parameter = zl_synthetic_node(compiler, ZL_NODE_PARAMETER, ZL_PARAMETER_HOOKS + 1);
    parameter->child[ZL_PARAMETER_NAME] = zl_synthetic_text(compiler, ZL_NODE_LITERAL, ZL_STR("value"));
    parameter->child[ZL_PARAMETER_TYPE] = type;
    return zl_node_new(compiler->arena, ZL_NODE_LIST, compiler->line, 1, &parameter);
}
