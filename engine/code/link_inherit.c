// Inheriting the members of a parent or an interface, and the rules for overriding them.
#include "code/linker.h"

static const char *or_weaker(uint32_t flags) {
    return flags & ZL_PUBLIC ? "" : " or weaker";
}

static bool is_narrower(uint32_t child_flags, uint32_t parent_flags) {
    return (child_flags & ZL_VISIBILITY) > (parent_flags & ZL_VISIBILITY);
}

static bool is_constructor(const zl_function *method) {
    return zl_string_is_folded(method->name, "__construct");
}

static void check_method_modifiers(zl_linker *linker, const zl_function *child, const zl_function *parent) {
    const char *owner = parent->scope->name->bytes;
    const char *name = parent->name->bytes;
    const char *child_owner = child->scope->name->bytes;
    if (parent->flags & ZL_FINAL) {
        zl_link_error(linker, &child->origin, "Cannot override final %s %s::%s()",
                      parent->hooked_property ? "property hook" : "method", owner, name);
    }
    if ((child->flags ^ parent->flags) & ZL_STATIC) {
        bool was_static = parent->flags & ZL_STATIC;
        zl_link_error(linker, &child->origin, "Cannot make %sstatic method %s::%s() %sstatic in class %s",
                      was_static ? "" : "non ", owner, child->name->bytes, was_static ? "non " : "", child_owner);
    }
    if (child->flags & ~parent->flags & ZL_ABSTRACT) {
        zl_link_error(linker, &child->origin, "Cannot make non abstract method %s::%s() abstract in class %s", owner,
                      child->name->bytes, child_owner);
    }
}

// Gives the method that the class has afterwards: `child`, or a copy if an ancestor shares it and it must change.
static const zl_function *override_method(zl_linker *linker, const zl_function *child, const zl_function *parent) {
    const zl_class *class = linker->class;
    zl_function *own = child->scope == class ? (zl_function *)child : NULL;
    if (own && parent->flags & (ZL_PRIVATE | ZL_SHADOWS_PRIVATE)) own->flags |= ZL_SHADOWS_PRIVATE;
    if (parent->flags & ZL_PRIVATE && !(parent->flags & ZL_ABSTRACT) && !is_constructor(parent)) return child;
    if (!zl_class_is_builtin(class)) check_method_modifiers(linker, child, parent);

    const zl_function *prototype = parent->prototype ?: parent;
    if (is_constructor(parent)) {
        if (!(prototype->flags & ZL_ABSTRACT)) return child;
        parent = prototype;
    }
    if (is_narrower(child->flags, parent->flags) && !child->hooked_property && !zl_class_is_builtin(class)) {
        zl_link_error(linker, &child->origin, "Access level to %s::%s() must be %s (as in class %s)%s",
                      child->scope->name->bytes, child->name->bytes, zl_visibility_name(parent->flags),
                      parent->scope->name->bytes, or_weaker(parent->flags));
    }
    zl_add_check(linker, (zl_check){ZL_CHECK_METHOD, child, parent, child->scope, parent->scope});
    if (own) own->flags &= ~ZL_OVERRIDE;
    if (child->prototype == prototype || class->flags & ZL_CLASS_INTERFACE) return child;
    if (!own) own = zl_generation_copy(linker->cx, child, sizeof *child);
    own->prototype = prototype;
    return own;
}

void zl_implement_trait_method(zl_linker *linker, const zl_function *method, const zl_function *abstract) {
    check_method_modifiers(linker, method, abstract);
    const zl_class *scope = method->scope->flags & ZL_CLASS_TRAIT ? linker->class : method->scope;
    zl_add_check(linker, (zl_check){ZL_CHECK_METHOD, method, abstract, scope, linker->class});
    if (method->scope == linker->class) ((zl_function *)method)->flags &= ~ZL_OVERRIDE;
}

static void inherit_method(zl_linker *linker, zl_string *key, const zl_function *parent) {
    zl_table *methods = &linker->class->methods;
    const zl_function *child = zl_table_find(methods, key);
    if (child != parent)
        zl_table_set(linker->cx, methods, key, child ? override_method(linker, child, parent) : parent);
}

static bool supports(const zl_property *property, zl_hook_kind kind) {
    if (property->hooks[kind]) return true;
    return !(property->flags & ZL_VIRTUAL) && (kind == ZL_HOOK_GET || !(property->flags & ZL_READONLY));
}

static void inherit_hook(zl_linker *linker, zl_property *child, const zl_property *parent, zl_hook_kind kind) {
    const zl_function *hook = child->hooks[kind];
    const zl_function *inherited = parent->hooks[kind];
    if (hook && hook->scope == linker->class && supports(parent, kind)) ((zl_function *)hook)->flags &= ~ZL_OVERRIDE;
    if (!inherited || hook == inherited) return;
    if (hook) {
        override_method(linker, hook, inherited);
    } else if (!(inherited->flags & ZL_ABSTRACT) || !supports(child, kind)) {
        child->hooks[kind] = inherited;
        linker->class->flags |= ZL_CLASS_HAS_HOOKS;
    }
}

static void check_set_visibility(zl_linker *linker, const zl_property *child, const zl_property *parent) {
    if (parent->flags & ZL_VIRTUAL && !parent->hooks[ZL_HOOK_SET]) return;
    uint32_t written = parent->flags & ZL_SET_VISIBILITY;
    if ((child->flags & ZL_SET_VISIBILITY) <= (written ?: (parent->flags & ZL_VISIBILITY) * ZL_PUBLIC_SET)) return;
    zl_link_error(linker, NULL, "Set access level of %s::$%s must be %s (as in class %s)%s", linker->class->name->bytes,
                  child->name->bytes, written ? "protected(set)" : "omitted", parent->owner->name->bytes,
                  written ? " or weaker" : "");
}

static void check_property_modifiers(zl_linker *linker, const zl_property *child, const zl_property *parent) {
    const char *class_name = linker->class->name->bytes;
    const char *owner = parent->owner->name->bytes;
    const char *name = child->name->bytes;
    uint32_t changed = child->flags ^ parent->flags;
    if (changed & ZL_STATIC) {
        bool was_static = parent->flags & ZL_STATIC;
        zl_link_error(linker, NULL, "Cannot redeclare %sstatic %s::$%s as %sstatic %s::$%s", was_static ? "" : "non ",
                      owner, name, was_static ? "non " : "", class_name, name);
    }
    if (changed & ZL_READONLY && !(parent->flags & ZL_ABSTRACT)) {
        bool was_readonly = parent->flags & ZL_READONLY;
        zl_link_error(linker, NULL, "Cannot redeclare %sreadonly property %s::$%s as %sreadonly %s::$%s",
                      was_readonly ? "" : "non-", owner, name, was_readonly ? "non-" : "", class_name, name);
    }
    check_set_visibility(linker, child, parent);
    if (is_narrower(child->flags, parent->flags)) {
        zl_link_error(linker, NULL, "Access level to %s::$%s must be %s (as in class %s)%s", class_name, name,
                      zl_visibility_name(parent->flags), owner, or_weaker(parent->flags));
    }
}

static void check_property_type(zl_linker *linker, const zl_property *child, const zl_property *parent,
                                bool had_set_hook) {
    if (!zl_type_is_declared(&parent->type)) {
        if (!zl_type_is_declared(&child->type)) return;
        zl_link_error(linker, NULL, "Type of %s::$%s must be omitted to match the parent definition in class %s",
                      linker->class->name->bytes, child->name->bytes, parent->owner->name->bytes);
    }
    zl_check check = {ZL_CHECK_PROPERTY, child, parent, child->owner, parent->owner};
    zl_add_check(linker, check);
    check.kind = ZL_CHECK_INHERITED_SET_TYPE;
    if (parent->hooks[ZL_HOOK_SET] && !had_set_hook) zl_add_check(linker, check);
}

static void redeclare_property(zl_linker *linker, zl_property *child, const zl_property *parent) {
    if (!(parent->flags & (ZL_VIRTUAL | ZL_STATIC))) {
        child->flags &= ~ZL_VIRTUAL;
        if (zl_property_has_hooks(parent) || !zl_property_has_hooks(child)) child->slot = parent->slot;
    }
    child->flags &= ~ZL_OVERRIDE;
    if (!(parent->owner->flags & ZL_CLASS_INTERFACE) || child->prototype == child) child->prototype = parent->prototype;
    for (zl_hook_kind kind = 0; kind < ZL_HOOK_COUNT; kind++) {
        inherit_hook(linker, child, parent, kind);
    }
}

// An ancestor's property is to satisfy an interface. It is replaced only if it gains an abstract hook.
static void satisfy_with_inherited(zl_linker *linker, const zl_property *child, const zl_property *parent) {
    zl_property copy = *child;
    for (zl_hook_kind kind = 0; kind < ZL_HOOK_COUNT; kind++) {
        inherit_hook(linker, &copy, parent, kind);
    }
    if (memcmp(copy.hooks, child->hooks, sizeof copy.hooks) == 0) return;
    zl_table_set(linker->cx, &linker->class->properties, child->name,
                 zl_generation_copy(linker->cx, &copy, sizeof copy));
}

static void inherit_property(zl_linker *linker, const zl_property *parent) {
    zl_class *class = linker->class;
    const zl_property *child = zl_table_find(&class->properties, parent->name);
    if (child == parent) return;
    if (!child) {
        if (zl_property_has_hooks(parent)) class->flags |= ZL_CLASS_HAS_HOOKS;
        zl_table_set(linker->cx, &class->properties, parent->name, parent);
        return;
    }
    zl_property *own = child->owner == class ? (zl_property *)child : NULL;
    if (own && parent->flags & (ZL_PRIVATE | ZL_SHADOWS_PRIVATE)) own->flags |= ZL_SHADOWS_PRIVATE;
    if (parent->flags & ZL_FINAL) {
        zl_link_error(linker, NULL, "Cannot override final property %s::$%s", parent->owner->name->bytes,
                      parent->name->bytes);
    }
    if (parent->flags & ZL_PRIVATE) return;
    check_property_modifiers(linker, child, parent);
    if (own) {
        redeclare_property(linker, own, parent);
    } else {
        satisfy_with_inherited(linker, child, parent);
    }
    check_property_type(linker, child, parent, child->hooks[ZL_HOOK_SET]);
}

static void override_constant(zl_linker *linker, const zl_class_constant *child, const zl_class_constant *parent) {
    const zl_class *class = linker->class;
    const char *name = child->name->bytes;
    const char *owner = parent->owner->name->bytes;
    if (child->owner == parent->owner) return;
    if (parent->flags & ZL_FINAL) {
        zl_link_error(linker, NULL, "%s::%s cannot override final constant %s::%s", child->owner->name->bytes, name,
                      owner, name);
    }
    if (child->owner != class) {
        zl_link_error(linker, NULL, "%s %s inherits both %s::%s and %s::%s, which is ambiguous",
                      zl_capitalized_kind(class->flags), class->name->bytes, child->owner->name->bytes, name, owner,
                      name);
    }
    if (is_narrower(child->flags, parent->flags)) {
        zl_link_error(linker, NULL, "Access level to %s::%s must be %s (as in %s %s)%s", class->name->bytes, name,
                      zl_visibility_name(parent->flags), zl_class_kind_name(parent->owner->flags), owner,
                      or_weaker(parent->flags));
    }
    if (zl_type_is_declared(&parent->type)) {
        zl_add_check(linker, (zl_check){ZL_CHECK_CONSTANT, child, parent, class, parent->owner});
    }
}

static void inherit_constant(zl_linker *linker, const zl_class_constant *parent) {
    zl_class *class = linker->class;
    if (parent->flags & ZL_PRIVATE) return;
    const zl_class_constant *child = zl_table_find(&class->constants, parent->name);
    if (child) {
        override_constant(linker, child, parent);
        return;
    }
    if (parent->value.thunk) class->flags |= ZL_CLASS_LAZY_INITIALIZERS;
    zl_table_set(linker->cx, &class->constants, parent->name, parent);
}

void zl_recheck_interface_constants(zl_linker *linker, const zl_class *interface) {
    ZL_TABLE_EACH (&interface->constants, entry) {
        inherit_constant(linker, entry->item);
    }
}

void zl_inherit_members(zl_linker *linker, const zl_class *ancestor) {
    ZL_TABLE_EACH (&ancestor->properties, entry) {
        inherit_property(linker, entry->item);
    }
    ZL_TABLE_EACH (&ancestor->constants, entry) {
        inherit_constant(linker, entry->item);
    }
    ZL_TABLE_EACH (&ancestor->methods, entry) {
        inherit_method(linker, entry->key, entry->item);
    }
}
