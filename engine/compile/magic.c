// The signatures that magic methods must have.
#include "compile/declaration.h"

enum { ANY_COUNT = -1, NO_RETURN_TYPE = UINT32_MAX };

typedef struct magic_rule {
    const char *name;
    int parameter_count;
    uint32_t flags; // ZL_STATIC if it must be; ZL_PUBLIC if it should be.
    uint32_t return_mask;
    uint32_t parameter_masks[2];
} magic_rule;

static const magic_rule magic_rules[] = {
    {"__construct", ANY_COUNT, 0, NO_RETURN_TYPE},
    {"__destruct", 0, 0, NO_RETURN_TYPE},
    {"__clone", 0, 0, ZL_TYPE_VOID},
    {"__get", 1, ZL_PUBLIC, 0, {ZL_TYPE_STRING}},
    {"__set", 2, ZL_PUBLIC, ZL_TYPE_VOID, {ZL_TYPE_STRING}},
    {"__unset", 1, ZL_PUBLIC, ZL_TYPE_VOID, {ZL_TYPE_STRING}},
    {"__isset", 1, ZL_PUBLIC, ZL_TYPE_BOOL, {ZL_TYPE_STRING}},
    {"__call", 2, ZL_PUBLIC, 0, {ZL_TYPE_STRING, ZL_TYPE_ARRAY}},
    {"__callStatic", 2, ZL_PUBLIC | ZL_STATIC, 0, {ZL_TYPE_STRING, ZL_TYPE_ARRAY}},
    {"__toString", 0, ZL_PUBLIC, ZL_TYPE_STRING},
    {"__debugInfo", 0, ZL_PUBLIC, ZL_TYPE_ARRAY | ZL_TYPE_NULL},
    {"__serialize", 0, ZL_PUBLIC, ZL_TYPE_ARRAY},
    {"__unserialize", 1, ZL_PUBLIC, ZL_TYPE_VOID, {ZL_TYPE_ARRAY}},
    {"__set_state", 1, ZL_PUBLIC | ZL_STATIC, ZL_TYPE_OBJECT, {ZL_TYPE_ARRAY}},
    {"__invoke", ANY_COUNT, ZL_PUBLIC},
    {"__sleep", 0, ZL_PUBLIC, ZL_TYPE_ARRAY},
    {"__wakeup", 0, ZL_PUBLIC, ZL_TYPE_VOID},
};

static void check_arity(zl_compiler *compiler, const zl_function *method, const magic_rule *rule, const char *name) {
    int count = rule->parameter_count;
    if (count == ANY_COUNT) return;
    if ((int)method->parameter_count != count) {
        if (count == 0) zl_compile_error(compiler, "Method %s() cannot take arguments", name);
        zl_compile_error(compiler, "Method %s() must take exactly %d argument%s", name, count, count == 1 ? "" : "s");
    }
    if (method->by_reference & ((1U << count) - 1)) {
        zl_compile_error(compiler, "Method %s() cannot take arguments by reference", name);
    }
}

static void check_types(zl_compiler *compiler, const zl_function *method, const magic_rule *rule, const char *name) {
    for (int i = 0; i < rule->parameter_count; i++) {
        zl_type wanted = {rule->parameter_masks[i]};
        if (!wanted.mask || method->parameters[i].accepts & wanted.mask) continue;
        zl_compile_error(compiler, "%s(): Parameter #%d ($%s) must be of type %s when declared", name, i + 1,
                         method->parameters[i].name->bytes, zl_compile_type_text(compiler, &wanted));
    }
    const zl_type *type = &method->return_type;
    zl_type wanted = {rule->return_mask};
    if (method->flags & ZL_FUNCTION_NO_DISCARD && wanted.mask & ZL_TYPE_VOID) {
        zl_compile_error(compiler, "Method %s cannot be #[\\NoDiscard]", name);
    }
    if (!wanted.mask || !zl_type_is_declared(type)) return;
    if (wanted.mask == NO_RETURN_TYPE) zl_compile_error(compiler, "Method %s() cannot declare a return type", name);
    uint32_t mask = type->mask & ~(ZL_TYPE_STATIC | ZL_TYPE_NEVER);
    if (type->class_count || type->mask & ZL_TYPE_STATIC) mask |= ZL_TYPE_OBJECT;
    if (mask & ~wanted.mask) {
        zl_compile_error(compiler, "%s(): Return type must be %s when declared", name,
                         zl_compile_type_text(compiler, &wanted));
    }
}

void zl_check_magic_method(zl_compiler *compiler, const zl_function *method) {
    if (strncmp(method->name->bytes, "__", 2) != 0) return;
    for (const magic_rule *rule = magic_rules; rule < magic_rules + ZL_COUNT_OF(magic_rules); rule++) {
        if (!zl_string_is_folded(method->name, rule->name)) continue;
        const char *name =
            zl_compile_format(compiler, "%s::%s", zl_current_class_name(compiler), method->name->bytes)->bytes;
        check_arity(compiler, method, rule, name);
        if ((method->flags ^ rule->flags) & ZL_STATIC) {
            zl_compile_error(compiler, "Method %s() %s be static", name, rule->flags & ZL_STATIC ? "must" : "cannot");
        }
        if (rule->flags & ~method->flags & ZL_PUBLIC) {
            zl_compile_warning(compiler, ZL_E_WARNING, "The magic method %s() must have public visibility", name);
        }
        check_types(compiler, method, rule, name);
    }
}
