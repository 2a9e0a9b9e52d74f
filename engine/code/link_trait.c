// Composing a class from its traits: `insteadof` and `as`, and what may be declared twice.
#include "code/linker.h"

#include "code/definitions.h"
#include "compile/compile.h"
#include "value/convert.h"

// A trait that is named twice counts once.
static bool is_repeated(const zl_linker *linker, uint32_t index) {
    for (uint32_t i = 0; i < index; i++) {
        if (linker->traits[i] == linker->traits[index]) return true;
    }
    return false;
}

static const zl_class *trait_in_rule(zl_linker *linker, const zl_name *name) {
    const zl_class *trait = zl_resolve_symbol(linker->cx, ZL_SYMBOL_CLASS, name->symbol);
    if (!trait) zl_link_error(linker, NULL, "Could not find trait %s", name->text->bytes);
    if (!(trait->flags & ZL_CLASS_TRAIT)) {
        zl_link_error(linker, NULL,
                      "Class %s is not a trait, Only traits may be used in 'as' and 'insteadof' statements",
                      trait->name->bytes);
    }
    for (uint32_t i = 0; i < linker->declaration->trait_count; i++) {
        if (linker->traits[i] == trait) return trait;
    }
    zl_link_error(linker, NULL, "Required Trait %s wasn't added to %s", trait->name->bytes, linker->class->name->bytes);
}

static bool has_method(const zl_linker *linker, const zl_class *trait, zl_string *name) {
    return zl_table_find_folded(linker->cx, &trait->methods, name);
}

static uint32_t count_exclusions(zl_linker *linker, const zl_trait_rule *end, const zl_class *trait,
                                 const zl_string *method) {
    uint32_t count = 0;
    for (const zl_trait_rule *rule = linker->declaration->trait_rules; rule < end; rule++) {
        if (!zl_string_equals_folded(rule->method, method)) continue;
        for (uint32_t i = 0; i < rule->excluded_count; i++) {
            count += trait_in_rule(linker, &rule->excluded[i]) == trait;
        }
    }
    return count;
}

static void check_precedence(zl_linker *linker, const zl_trait_rule *rule) {
    const zl_class *chosen = trait_in_rule(linker, &rule->trait);
    const char *method = rule->method->bytes;
    if (!has_method(linker, chosen, rule->method)) {
        zl_link_error(linker, NULL, "A precedence rule was defined for %s::%s but this method does not exist",
                      chosen->name->bytes, method);
    }
    for (uint32_t i = 0; i < rule->excluded_count; i++) {
        const zl_class *excluded = trait_in_rule(linker, &rule->excluded[i]);
        if (count_exclusions(linker, rule + 1, excluded, rule->method) > 1) {
            zl_link_error(linker, NULL,
                          "Failed to evaluate a trait precedence (%s). Method of trait %s was defined to be excluded "
                          "multiple times",
                          method, excluded->name->bytes);
        }
        if (excluded == chosen) {
            zl_link_error(linker, NULL,
                          "Inconsistent insteadof definition. The method %s is to be used from %s, but %s is also on "
                          "the exclude list",
                          method, chosen->name->bytes, chosen->name->bytes);
        }
    }
}

static const zl_class *aliased_trait(zl_linker *linker, const zl_trait_rule *rule) {
    const char *method = rule->method->bytes;
    if (rule->trait.text) {
        const zl_class *trait = trait_in_rule(linker, &rule->trait);
        if (has_method(linker, trait, rule->method)) return trait;
        zl_link_error(linker, NULL, "An alias was defined for %s::%s but this method does not exist",
                      trait->name->bytes, method);
    }
    const zl_class *found = NULL;
    for (uint32_t i = 0; i < linker->declaration->trait_count; i++) {
        const zl_class *trait = linker->traits[i];
        if (trait == found || !has_method(linker, trait, rule->method)) continue;
        if (found) {
            zl_link_error(linker, NULL,
                          "An alias was defined for method %s(), which exists in both %s and %s. Use %s::%s or %s::%s "
                          "to resolve the ambiguity",
                          method, found->name->bytes, trait->name->bytes, found->name->bytes, method,
                          trait->name->bytes, method);
        }
        found = trait;
    }
    if (found) return found;
    if (!rule->alias) {
        zl_link_error(linker, NULL,
                      "The modifiers of the trait method %s() are changed, but this method does not exist. Error",
                      method);
    }
    zl_link_error(linker, NULL, "An alias (%s) was defined for method %s(), but this method does not exist",
                  rule->alias->bytes, method);
}

// The trait's method that one of the class's is a copy of.
static const zl_function *source_of(const zl_linker *linker, const zl_function *copy) {
    for (uint32_t i = 0; i < linker->declaration->trait_count; i++) {
        ZL_TABLE_EACH (&linker->traits[i]->methods, entry) {
            if (((const zl_function *)entry->item)->original == copy->original) return entry->item;
        }
    }
    return copy;
}

static void add_method(zl_linker *linker, const zl_function *model, zl_string *name, uint32_t modifiers) {
    zl_context *cx = linker->cx;
    zl_class *class = linker->class;
    uint32_t flags = (modifiers & ZL_VISIBILITY ? model->flags & ~ZL_VISIBILITY : model->flags) | modifiers;
    zl_string *key = zl_intern_lower(cx, name->bytes, name->length);
    const zl_function *existing = zl_table_find(&class->methods, key);
    if (existing) {
        bool is_from_trait = existing->scope == class && existing->flags & ZL_FUNCTION_FROM_TRAIT;
        if (is_from_trait && existing->original == model->original && !((existing->flags ^ flags) & ZL_VISIBILITY))
            return;
        if (model->flags & ZL_ABSTRACT) {
            zl_implement_trait_method(
                linker, is_from_trait && existing->flags & ZL_ABSTRACT ? source_of(linker, existing) : existing, model);
        } else if (is_from_trait) {
            const zl_function *rival = source_of(linker, existing);
            zl_link_error(linker, NULL,
                          "Trait method %s::%s has not been applied as %s::%s, because of collision with %s::%s",
                          model->scope->name->bytes, model->name->bytes, class->name->bytes, name->bytes,
                          rival->scope->name->bytes, existing->name->bytes);
        }
        return;
    }
    if (flags & ZL_PRIVATE && flags & ~model->flags & ZL_FINAL && !zl_string_is(key, "__construct")) {
        linker->is_cacheable = false;
        zl_raise_at(cx, ZL_E_COMPILE_WARNING, class->declaration->origin.file, class->declaration->origin.line,
                    ZL_STR("Private methods cannot be final as they are never overridden by other classes"));
    }
    zl_function *method = zl_function_copy(cx, model, class);
    method->name = name;
    method->flags = flags | ZL_FUNCTION_FROM_TRAIT;
    method->prototype = NULL;
    zl_table_set(cx, &class->methods, key, method);
}

static void use_method(zl_linker *linker, const zl_class *trait, const zl_function *method) {
    const zl_trait_rule *rules = linker->declaration->trait_rules;
    const zl_trait_rule *end = rules ? rules + linker->declaration->trait_rule_count : NULL;
    uint32_t modifiers = 0;
    for (const zl_trait_rule *rule = rules; rule != end; rule++) {
        if (rule->excluded || !zl_string_equals_folded(rule->method, method->name)) continue;
        if (aliased_trait(linker, rule) != trait) continue;
        if (rule->alias) {
            add_method(linker, method, rule->alias, rule->modifiers);
        } else {
            modifiers = rule->modifiers;
        }
    }
    if (!rules || count_exclusions(linker, end, trait, method->name) == 0)
        add_method(linker, method, method->name, modifiers);
}

static void use_methods(zl_linker *linker, uint32_t abstract_flag) {
    for (uint32_t i = 0; i < linker->declaration->trait_count; i++) {
        if (is_repeated(linker, i)) continue;
        ZL_TABLE_EACH (&linker->traits[i]->methods, entry) {
            const zl_function *method = entry->item;
            if ((method->flags & ZL_ABSTRACT) == abstract_flag) use_method(linker, linker->traits[i], method);
        }
    }
}

static bool have_same_value(zl_linker *linker, const zl_initializer *left, const zl_initializer *right) {
    zl_context *cx = linker->cx;
    if (!zl_initializer_is_present(left) || !zl_initializer_is_present(right)) {
        return zl_initializer_is_present(left) == zl_initializer_is_present(right);
    }
    if (!left->thunk && !right->thunk) return zl_identical(cx, left->value, right->value);
    if (left->thunk && right->thunk && zl_string_equals(left->source, right->source)) return true;
    linker->is_cacheable = false;
    zl_value left_value = zl_evaluate(cx, left, linker->class);
    zl_value right_value = cx->exception ? zl_undefined() : zl_evaluate(cx, right, linker->class);
    bool same = !cx->exception && zl_identical(cx, left_value, right_value);
    zl_release(cx, left_value);
    zl_release(cx, right_value);
    return same;
}

static bool have_same_type(zl_linker *linker, const zl_type *left, const zl_type *right) {
    if (!zl_type_is_declared(left) || !zl_type_is_declared(right))
        return zl_type_is_declared(left) == zl_type_is_declared(right);
    const zl_class *class = linker->class;
    return zl_is_subtype(linker, left, class, right, class) == ZL_COMPATIBLE &&
           zl_is_subtype(linker, right, class, left, class) == ZL_COMPATIBLE;
}

// The name of the class or the trait that first had this constant or property.
static const char *first_owner(const zl_linker *linker, zl_string *name, bool is_constant) {
    for (uint32_t i = 0;; i++) {
        const zl_class *trait = linker->traits[i];
        if (zl_table_find(is_constant ? &linker->declaration->constants : &linker->declaration->properties, name)) {
            return linker->class->name->bytes;
        }
        if (zl_table_find(is_constant ? &trait->constants : &trait->properties, name)) return trait->name->bytes;
    }
}

static _Noreturn void reject_conflict(zl_linker *linker, const zl_class *trait, zl_string *name, bool is_constant) {
    zl_link_error(linker, NULL,
                  "%s and %s define the same %s%s) in the composition of %s. However, the definition differs and is "
                  "considered incompatible. Class was composed",
                  first_owner(linker, name, is_constant), trait->name->bytes,
                  is_constant ? "constant (" : "property ($", name->bytes, linker->class->name->bytes);
}

static void use_constant(zl_linker *linker, const zl_class_constant *model) {
    const zl_class_constant *existing = zl_table_find(&linker->class->constants, model->name);
    if (!existing) {
        zl_adopt_constant(linker, model);
    } else if ((existing->flags ^ model->flags) & (ZL_VISIBILITY | ZL_FINAL | ZL_ENUM_CASE) ||
               !have_same_type(linker, &existing->type, &model->type) ||
               !have_same_value(linker, &existing->value, &model->value)) {
        reject_conflict(linker, model->owner, model->name, true);
    }
}

// An untyped property that is promoted has no default of its own, but starts as null all the same.
static zl_initializer effective_default(const zl_property *property) {
    if (zl_type_is_declared(&property->type) || zl_initializer_is_present(&property->default_value))
        return property->default_value;
    return (zl_initializer){.value = zl_null()};
}

static void use_property(zl_linker *linker, const zl_property *model) {
    const zl_class *class = linker->class;
    const zl_property *existing = zl_table_find(&class->properties, model->name);
    if (!existing) {
        if (class->flags & ~model->flags & ZL_READONLY) {
            zl_link_error(linker, NULL, "Readonly class %s cannot use trait with a non-readonly property %s::$%s",
                          class->name->bytes, model->owner->name->bytes, model->name->bytes);
        }
        zl_adopt_property(linker, model);
        return;
    }
    if (zl_property_has_hooks(existing) || zl_property_has_hooks(model)) {
        zl_link_error(linker, NULL,
                      "%s and %s define the same hooked property ($%s) in the composition of %s. Conflict resolution "
                      "between hooked properties is currently not supported. Class was composed",
                      first_owner(linker, model->name, false), model->owner->name->bytes, model->name->bytes,
                      class->name->bytes);
    }
    zl_initializer existing_default = effective_default(existing);
    zl_initializer model_default = effective_default(model);
    if ((existing->flags ^ model->flags) & (ZL_VISIBILITY | ZL_STATIC | ZL_READONLY) ||
        !have_same_type(linker, &existing->type, &model->type) ||
        !have_same_value(linker, &existing_default, &model_default)) {
        reject_conflict(linker, model->owner, model->name, false);
    }
}

void zl_use_traits(zl_linker *linker) {
    const zl_class_declaration *declaration = linker->declaration;
    for (uint32_t i = 0; i < declaration->trait_rule_count; i++) {
        if (declaration->trait_rules[i].excluded) check_precedence(linker, &declaration->trait_rules[i]);
    }
    for (uint32_t i = 0; i < declaration->trait_rule_count; i++) {
        if (!declaration->trait_rules[i].excluded) aliased_trait(linker, &declaration->trait_rules[i]);
    }
    use_methods(linker, 0);
    for (uint32_t i = 0; i < declaration->trait_count; i++) {
        ZL_TABLE_EACH (&linker->traits[i]->constants, entry) {
            use_constant(linker, entry->item);
        }
    }
    for (uint32_t i = 0; i < declaration->trait_count; i++) {
        if (is_repeated(linker, i)) continue;
        ZL_TABLE_EACH (&linker->traits[i]->properties, entry) {
            use_property(linker, entry->item);
        }
    }
}

void zl_use_abstract_trait_methods(zl_linker *linker) {
    use_methods(linker, ZL_ABSTRACT);
}
