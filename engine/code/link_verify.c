// The rules for a finished class: abstract members, hooks, enums, #[Override] and the special interfaces.
#include "code/linker.h"

static void verify_hooked_property(zl_linker *linker, const zl_property *property) {
    const char *class_name = linker->class->name->bytes;
    const char *name = property->name->bytes;
    const zl_function *get = property->hooks[ZL_HOOK_GET];
    const zl_function *set = property->hooks[ZL_HOOK_SET];
    bool is_virtual = property->flags & ZL_VIRTUAL;
    if (is_virtual && zl_initializer_is_present(&property->default_value)) {
        zl_link_error(linker, NULL, "Cannot specify default value for virtual hooked property %s::$%s", class_name,
                      name);
    }
    if (!is_virtual && set && get && get->flags & ZL_FUNCTION_RETURNS_REFERENCE) {
        zl_link_error(linker, NULL, "Get hook of backed property %s::%s with set hook may not return by reference",
                      class_name, name);
    }
    if (property->flags & ZL_ABSTRACT && !(((get ? get->flags : 0) | (set ? set->flags : 0)) & ZL_ABSTRACT)) {
        zl_link_error(linker, NULL, "Abstract property %s::$%s must specify at least one abstract hook", class_name,
                      name);
    }
    if (is_virtual && property->flags & ZL_SET_VISIBILITY && !(get && set)) {
        zl_link_error(linker, NULL, "%s virtual property %s::$%s must not specify asymmetric visibility",
                      get ? "Read-only" : "Write-only", class_name, name);
    }
    if (set && set->scope == linker->class && zl_type_is_declared(&property->type)) {
        zl_add_check(linker, (zl_check){ZL_CHECK_OWN_SET_TYPE, property, property, linker->class, linker->class});
    }
}

void zl_verify_hooked_properties(zl_linker *linker) {
    if (!(linker->class->flags & ZL_CLASS_HAS_HOOKS)) return;
    ZL_TABLE_EACH (&linker->class->properties, entry) {
        const zl_property *property = entry->item;
        if (property->owner == linker->class && zl_property_has_hooks(property))
            verify_hooked_property(linker, property);
    }
}

enum { LISTED_ABSTRACT_METHODS = 3 };

typedef struct abstract_list {
    zl_buffer names;
    uint32_t count;
} abstract_list;

static void note_if_abstract(zl_linker *linker, abstract_list *list, const zl_function *method) {
    if (!method || !(method->flags & ZL_ABSTRACT)) return;
    // No subclass could implement a private one.
    if (linker->class->flags & ZL_ABSTRACT && !(method->flags & ZL_PRIVATE)) return;
    if (list->count < LISTED_ABSTRACT_METHODS) {
        zl_buffer_format(linker->cx, &list->names, "%s%s::%s", list->count ? ", " : "", method->scope->name->bytes,
                         method->name->bytes);
    }
    if (list->count++ == LISTED_ABSTRACT_METHODS) zl_buffer_add_text(linker->cx, &list->names, ", ...");
}

static void verify_nothing_abstract(zl_linker *linker) {
    const zl_class *class = linker->class;
    abstract_list list = {0};
    ZL_TABLE_EACH (&class->methods, entry) {
        note_if_abstract(linker, &list, entry->item);
    }
    ZL_TABLE_EACH (&class->properties, entry) {
        const zl_property *property = entry->item;
        note_if_abstract(linker, &list, property->hooks[ZL_HOOK_GET]);
        note_if_abstract(linker, &list, property->hooks[ZL_HOOK_SET]);
    }
    if (list.count == 0) return;
    const char *names = zl_buffer_finish(linker->cx, &list.names)->bytes;
    const char *plural = list.count == 1 ? "" : "s";
    if (class->flags & (ZL_ABSTRACT | ZL_CLASS_ENUM | ZL_CLASS_ANONYMOUS)) {
        zl_link_error(linker, NULL, "%s %s must implement %u abstract method%s (%s)", zl_capitalized_kind(class->flags),
                      class->name->bytes, list.count, plural, names);
    }
    zl_link_error(linker, NULL,
                  "Class %s contains %u abstract method%s and must therefore be declared abstract or implement the "
                  "remaining method%s (%s)",
                  class->name->bytes, list.count, plural, plural, names);
}

static void verify_enum(zl_linker *linker) {
    static const char *const forbidden[] = {"__construct",   "__destruct", "__clone",    "__get",       "__set",
                                            "__unset",       "__isset",    "__toString", "__debugInfo", "__serialize",
                                            "__unserialize", "__sleep",    "__wakeup",   "__set_state"};
    const zl_class *class = linker->class;
    if (class->properties.count > linker->declaration->properties.count) {
        ZL_TABLE_EACH (&class->properties, entry) {
            if (((const zl_property *)entry->item)->owner != class ||
                zl_table_find(&linker->declaration->properties, entry->key))
                continue;
            zl_link_error(linker, NULL, "Enum %s cannot include properties", class->name->bytes);
        }
    }
    for (size_t i = 0; i < ZL_COUNT_OF(forbidden); i++) {
        ZL_TABLE_EACH (&class->methods, entry) {
            if (!zl_string_is_folded(entry->key, forbidden[i])) continue;
            zl_link_error(linker, NULL, "Enum %s cannot include magic method %s", class->name->bytes, forbidden[i]);
        }
    }
    if (zl_implements_named(class, "Serializable")) {
        zl_link_error(linker, NULL, "Enum %s cannot implement the Serializable interface", class->name->bytes);
    }
}

static bool has_builtin_root(const zl_class *class, const char *interface) {
    while (class && !zl_class_is_builtin(class)) {
        class = class->parent;
    }
    return class && zl_implements_named(class, interface);
}

static void verify_traversable(zl_linker *linker) {
    const zl_class *class = linker->class;
    int ways = zl_implements_named(class, "Iterator") + zl_implements_named(class, "IteratorAggregate");
    if (ways == 2) {
        zl_link_error(linker, NULL, "Class %s cannot implement both Iterator and IteratorAggregate at the same time",
                      class->name->bytes);
    }
    if (ways == 0 && !(class->flags & ZL_ABSTRACT)) {
        zl_fatal_at(linker->cx, ZL_E_CORE_ERROR, ZL_STR("Unknown"), 0,
                    "%s %s must implement interface Traversable as part of either Iterator or IteratorAggregate",
                    zl_capitalized_kind(class->flags), class->name->bytes);
    }
}

static void verify_builtin_interface(zl_linker *linker, const zl_string *interface) {
    const zl_class *class = linker->class;
    const char *name = class->name->bytes;
    if (zl_string_is(interface, "Traversable")) {
        verify_traversable(linker);
    } else if (zl_string_is(interface, "Throwable") && !has_builtin_root(class, "Throwable")) {
        zl_link_error(linker, NULL, "%s %s cannot implement interface Throwable%s", zl_capitalized_kind(class->flags),
                      name, class->flags & ZL_CLASS_ENUM ? "" : ", extend Exception or Error instead");
    } else if (zl_string_is(interface, "DateTimeInterface") && !has_builtin_root(class, "DateTimeInterface")) {
        zl_link_error(linker, NULL, "DateTimeInterface can't be implemented by user classes");
    } else if (zl_string_is(interface, "Serializable")) {
        bool has_successor = class->magic[ZL_MAGIC_SERIALIZE] && class->magic[ZL_MAGIC_UNSERIALIZE];
        if (!has_successor && !(class->flags & ZL_ABSTRACT)) zl_add_check(linker, (zl_check){ZL_CHECK_SERIALIZABLE});
    } else if (zl_string_is(interface, "UnitEnum") || zl_string_is(interface, "BackedEnum")) {
        if (!(class->flags & ZL_CLASS_ENUM)) {
            zl_link_error(linker, NULL, "Non-enum class %s cannot implement interface %s", name, interface->bytes);
        }
        if (zl_string_is(interface, "BackedEnum") && !class->declaration->backing_kind) {
            zl_link_error(linker, NULL, "Non-backed enum %s cannot implement interface BackedEnum", name);
        }
    }
}

// Inheritance clears the flag of whatever overrides something.
static void verify_overrides_method(zl_linker *linker, const zl_function *method) {
    if (!method || !(method->flags & ZL_OVERRIDE)) return;
    zl_link_error(linker, &method->origin, "%s::%s() has #[\\Override] attribute, but no matching parent method exists",
                  method->scope->name->bytes, method->name->bytes);
}

static void verify_overrides(zl_linker *linker) {
    ZL_TABLE_EACH (&linker->class->methods, entry) {
        verify_overrides_method(linker, entry->item);
    }
    ZL_TABLE_EACH (&linker->class->properties, entry) {
        const zl_property *property = entry->item;
        if (property->flags & ZL_OVERRIDE) {
            zl_link_error(linker, NULL, "%s::$%s has #[\\Override] attribute, but no matching parent property exists",
                          linker->class->name->bytes, property->name->bytes);
        }
        verify_overrides_method(linker, property->hooks[ZL_HOOK_GET]);
        verify_overrides_method(linker, property->hooks[ZL_HOOK_SET]);
    }
}

void zl_verify_class(zl_linker *linker) {
    const zl_class *class = linker->class;
    if (class->flags & ZL_CLASS_TRAIT) return;
    if (!(class->flags & ZL_CLASS_INTERFACE)) {
        for (uint32_t i = 0; i < class->interface_count; i++) {
            if (zl_class_is_builtin(class->interfaces[i])) verify_builtin_interface(linker, class->interfaces[i]->name);
        }
        verify_nothing_abstract(linker);
    }
    if (class->flags & ZL_CLASS_ENUM) verify_enum(linker);
    verify_overrides(linker);
}
