// Checking a member's types against those of the member that it overrides, and the messages when they do not fit.
#include "code/linker.h"

#include "compile/compile.h"
#include "value/convert.h"

typedef struct evaluation {
    zl_linker *linker;
    const zl_check *check;
    bool requests_classes; // Asks for the missing ones to be autoloaded.
    bool is_deprecated;    // It fails only against a tentative return type.
    bool names_classes;    // The outcome may differ in another request.
} evaluation;

static bool names_same_classes(const zl_type *left, const zl_type *right) {
    if (left->class_count != right->class_count) return false;
    for (uint32_t i = 0; i < left->class_count; i++) {
        const zl_type_class *class = &left->classes[i];
        if (class->relative || class->name.symbol != right->classes[i].name.symbol ||
            class->joins_next != right->classes[i].joins_next) {
            return false;
        }
    }
    return true;
}

static zl_verdict subtype(evaluation *evaluation, const zl_type *type, const zl_class *scope, const zl_type *supertype,
                          const zl_class *supertype_scope) {
    if (!(type->mask & ~supertype->mask) && names_same_classes(type, supertype)) return ZL_COMPATIBLE;
    evaluation->names_classes |= type->class_count || type->mask & ZL_TYPE_STATIC;
    zl_verdict verdict = zl_is_subtype(evaluation->linker, type, scope, supertype, supertype_scope);
    if (verdict == ZL_UNRESOLVED && evaluation->requests_classes) {
        zl_request_missing_classes(evaluation->linker, type, scope);
        zl_request_missing_classes(evaluation->linker, supertype, supertype_scope);
    }
    return verdict;
}

static zl_verdict covariant(evaluation *evaluation, const zl_type *child, const zl_type *parent) {
    if (!zl_type_is_declared(child)) return ZL_INCOMPATIBLE;
    return subtype(evaluation, child, evaluation->check->child_scope, parent, evaluation->check->parent_scope);
}

static zl_verdict contravariant(evaluation *evaluation, const zl_type *child, const zl_type *parent) {
    if (!zl_type_is_declared(child) || child->mask == ZL_TYPE_MIXED) return ZL_COMPATIBLE;
    if (!zl_type_is_declared(parent)) return ZL_INCOMPATIBLE;
    return subtype(evaluation, parent, evaluation->check->parent_scope, child, evaluation->check->child_scope);
}

static const zl_type *visible_type(const zl_parameter *parameter) {
    static const zl_type none;
    return parameter->flags & ZL_PARAMETER_HIDDEN_TYPE ? &none : &parameter->type;
}

static zl_verdict evaluate_parameters(evaluation *evaluation, const zl_function *child, const zl_function *parent) {
    zl_verdict verdict = ZL_COMPATIBLE;
    size_t count = zl_max_size(child->parameter_count, parent->parameter_count) + 1;
    for (uint32_t i = 0; i < count && verdict != ZL_INCOMPATIBLE; i++) {
        const zl_parameter *inherited = zl_parameter_for(parent, i);
        const zl_parameter *parameter = zl_parameter_for(child, i);
        if (!inherited) break;
        if (!parameter || (parameter->flags ^ inherited->flags) & ZL_PARAMETER_BY_REFERENCE) return ZL_INCOMPATIBLE;
        verdict = zl_both(verdict, contravariant(evaluation, visible_type(parameter), visible_type(inherited)));
    }
    return verdict;
}

static zl_verdict evaluate_method(evaluation *evaluation, const zl_function *child, const zl_function *parent) {
    if (child->required_count > parent->required_count) return ZL_INCOMPATIBLE;
    if (parent->flags & ~child->flags & ZL_FUNCTION_RETURNS_REFERENCE) return ZL_INCOMPATIBLE;
    zl_verdict verdict = evaluate_parameters(evaluation, child, parent);
    if (verdict == ZL_INCOMPATIBLE || !zl_type_is_declared(&parent->return_type)) return verdict;
    zl_verdict result = covariant(evaluation, &child->return_type, &parent->return_type);
    if (result != ZL_INCOMPATIBLE || !(parent->flags & ZL_FUNCTION_TENTATIVE_RETURN)) return zl_both(verdict, result);
    evaluation->is_deprecated = !zl_find_attribute(child->origin.attributes, "ReturnTypeWillChange");
    return verdict;
}

// Whether the parent's property can only be read, or only be written.
static bool has_only(const zl_property *property, zl_hook_kind kind) {
    return property->flags & ZL_VIRTUAL && property->hooks[kind] &&
           !property->hooks[kind == ZL_HOOK_GET ? ZL_HOOK_SET : ZL_HOOK_GET];
}

static zl_verdict evaluate_property(evaluation *evaluation, const zl_property *child, const zl_property *parent) {
    if (!zl_type_is_declared(&child->type)) return ZL_INCOMPATIBLE;
    zl_verdict verdict =
        has_only(parent, ZL_HOOK_SET) ? ZL_COMPATIBLE : covariant(evaluation, &child->type, &parent->type);
    if (has_only(parent, ZL_HOOK_GET)) return verdict;
    return zl_both(verdict, contravariant(evaluation, &child->type, &parent->type));
}

static const zl_parameter *set_parameter(const zl_property *property) {
    return &property->hooks[ZL_HOOK_SET]->parameters[0];
}

static zl_verdict evaluate(evaluation *evaluation) {
    const zl_check *check = evaluation->check;
    const zl_property *property = check->child;
    const zl_class_constant *constant = check->child;
    switch (check->kind) {
    case ZL_CHECK_METHOD: return evaluate_method(evaluation, check->child, check->parent);
    case ZL_CHECK_PROPERTY: return evaluate_property(evaluation, property, check->parent);
    case ZL_CHECK_INHERITED_SET_TYPE:
        return contravariant(evaluation, &property->type, &set_parameter(check->parent)->type);
    case ZL_CHECK_OWN_SET_TYPE: return contravariant(evaluation, &set_parameter(property)->type, &property->type);
    case ZL_CHECK_CONSTANT:
        return covariant(evaluation, &constant->type, &((const zl_class_constant *)check->parent)->type);
    case ZL_CHECK_SERIALIZABLE: evaluation->is_deprecated = true;
    }
    return ZL_COMPATIBLE;
}

static void print_type(zl_context *cx, zl_buffer *buffer, const zl_type *type, const zl_class *scope) {
    zl_string *text = zl_type_to_string(cx, type, scope);
    zl_buffer_add_string(cx, buffer, text);
    zl_string_release(cx, text);
}

static void print_default(zl_context *cx, zl_buffer *buffer, const zl_initializer *initializer) {
    enum { SHOWN_BYTES = 10 };
    zl_value value = initializer->value;
    if (zl_is(value, ZL_NULL) || zl_is_bool(value)) {
        zl_buffer_add_text(cx, buffer, zl_value_name(value));
    } else if (initializer->constant_name) {
        zl_buffer_add_string(cx, buffer, initializer->constant_name);
    } else if (!zl_is_defined(value)) {
        zl_buffer_add_text(cx, buffer, "<expression>");
    } else if (zl_is(value, ZL_ARRAY)) {
        zl_buffer_add_text(cx, buffer, value.array->count ? "[...]" : "[]");
    } else if (zl_is(value, ZL_STRING)) {
        zl_buffer_format(cx, buffer, "'%.*s%s'", SHOWN_BYTES, value.string->bytes,
                         value.string->length > SHOWN_BYTES ? "..." : "");
    } else {
        zl_string *text = zl_to_string(cx, value);
        zl_buffer_add_string(cx, buffer, text);
        zl_string_release(cx, text);
    }
}

static zl_string *describe_method(zl_context *cx, const zl_function *method, const zl_class *scope) {
    zl_buffer buffer = {0};
    zl_buffer_format(cx, &buffer, "%s%s::%s(", method->flags & ZL_FUNCTION_RETURNS_REFERENCE ? "& " : "",
                     method->scope->name->bytes, method->name->bytes);
    for (uint32_t i = 0; i < method->parameter_count + !!(method->flags & ZL_FUNCTION_VARIADIC); i++) {
        const zl_parameter *parameter = &method->parameters[i];
        if (i) zl_buffer_add_text(cx, &buffer, ", ");
        if (zl_type_is_declared(visible_type(parameter))) {
            print_type(cx, &buffer, &parameter->type, scope);
            zl_buffer_add_byte(cx, &buffer, ' ');
        }
        zl_buffer_format(cx, &buffer, "%s%s$%s", parameter->flags & ZL_PARAMETER_BY_REFERENCE ? "&" : "",
                         i == method->parameter_count ? "..." : "", parameter->name->bytes);
        if (i < method->required_count || i == method->parameter_count) continue;
        zl_buffer_add_text(cx, &buffer, " = ");
        (zl_function_is_builtin(method) ? zl_print_builtin_default : print_default)(cx, &buffer,
                                                                                    &parameter->default_value);
    }
    zl_buffer_add_text(cx, &buffer, zl_type_is_declared(&method->return_type) ? "): " : ")");
    print_type(cx, &buffer, &method->return_type, scope);
    return zl_buffer_finish(cx, &buffer);
}

static _Noreturn void reject_method(zl_linker *linker, const zl_check *check, zl_verdict verdict) {
    const zl_function *method = check->child;
    const char *child = describe_method(linker->cx, method, check->child_scope)->bytes;
    const char *parent = describe_method(linker->cx, check->parent, check->parent_scope)->bytes;
    if (verdict == ZL_INCOMPATIBLE) {
        zl_link_error(linker, &method->origin, "Declaration of %s must be compatible with %s", child, parent);
    }
    zl_link_error(linker, &method->origin,
                  "Could not check compatibility between %s and %s, because class %s is not available", child, parent,
                  linker->missing->text->bytes);
}

static _Noreturn void reject_property(zl_linker *linker, const zl_check *check) {
    const zl_property *parent = check->parent;
    const char *owner = check->child_scope->name->bytes;
    const char *name = parent->name->bytes;
    if (check->kind == ZL_CHECK_OWN_SET_TYPE) {
        zl_link_error(linker, NULL, "Type of parameter $%s of hook %s::$%s::set must be compatible with property type",
                      set_parameter(parent)->name->bytes, owner, name);
    }
    if (check->kind == ZL_CHECK_INHERITED_SET_TYPE) {
        zl_link_error(linker, NULL, "Set type of %s::$%s must be supertype of %s (as in %s %s)", owner, name,
                      zl_type_to_string(linker->cx, &set_parameter(parent)->type, parent->owner)->bytes,
                      zl_class_kind_name(parent->owner->flags), parent->owner->name->bytes);
    }
    zl_link_error(linker, NULL, "Type of %s::$%s must be %s%s (as in class %s)", owner, name,
                  has_only(parent, ZL_HOOK_GET)   ? "subtype of "
                  : has_only(parent, ZL_HOOK_SET) ? "supertype of "
                                                  : "",
                  zl_type_to_string(linker->cx, &parent->type, parent->owner)->bytes, parent->owner->name->bytes);
}

static _Noreturn void reject(zl_linker *linker, const zl_check *check, zl_verdict verdict) {
    if (check->kind == ZL_CHECK_METHOD) reject_method(linker, check, verdict);
    if (check->kind != ZL_CHECK_CONSTANT) reject_property(linker, check);
    const zl_class_constant *parent = check->parent;
    zl_link_error(linker, NULL, "Type of %s::%s must be compatible with %s::%s of type %s",
                  check->child_scope->name->bytes, parent->name->bytes, parent->owner->name->bytes, parent->name->bytes,
                  zl_type_to_string(linker->cx, &parent->type, NULL)->bytes);
}

static zl_string *describe_deprecation(zl_linker *linker, const zl_check *check) {
    zl_context *cx = linker->cx;
    if (check->kind == ZL_CHECK_SERIALIZABLE) {
        return zl_string_format(
            cx,
            "%s implements the Serializable interface, which is deprecated. Implement __serialize() "
            "and __unserialize() instead (or in addition, if support for old PHP versions is necessary)",
            linker->class->name->bytes);
    }
    zl_string *child = describe_method(cx, check->child, check->child_scope);
    zl_string *parent = describe_method(cx, check->parent, check->parent_scope);
    zl_string *message =
        zl_string_format(cx,
                         "Return type of %s should either be compatible with %s, or the "
                         "#[\\ReturnTypeWillChange] attribute should be used to temporarily suppress the notice",
                         child->bytes, parent->bytes);
    zl_string_release(cx, child);
    zl_string_release(cx, parent);
    return message;
}

static void deprecate(zl_linker *linker, const zl_check *check) {
    const zl_function *method = check->child;
    const zl_origin *origin = method && method->origin.file ? &method->origin : &linker->declaration->origin;
    zl_string *message = describe_deprecation(linker, check);
    linker->must_recheck = true;
    if (!linker->cx->exception) zl_raise_at(linker->cx, ZL_E_DEPRECATED, origin->file, origin->line, message);
    zl_string_release(linker->cx, message);
}

void zl_add_check(zl_linker *linker, zl_check check) {
    if (zl_class_is_builtin(linker->class)) return;
    evaluation evaluation = {linker, &check};
    if (evaluate(&evaluation) == ZL_INCOMPATIBLE) reject(linker, &check, ZL_INCOMPATIBLE);
    if (evaluation.names_classes || evaluation.is_deprecated) ZL_LINK_ADD(linker->cx, linker->checks, check);
}

bool zl_run_check(zl_linker *linker, const zl_check *check, bool last_chance) {
    evaluation evaluation = {linker, check, .requests_classes = true};
    linker->missing = NULL;
    zl_verdict verdict = evaluate(&evaluation);
    if (verdict == ZL_UNRESOLVED && !last_chance) return false;
    if (verdict != ZL_COMPATIBLE) reject(linker, check, verdict);
    if (evaluation.is_deprecated) deprecate(linker, check);
    return true;
}

bool zl_check_must_wait(zl_linker *linker, const zl_check *check) {
    evaluation evaluation = {linker, check};
    return evaluate(&evaluation) == ZL_UNRESOLVED;
}
