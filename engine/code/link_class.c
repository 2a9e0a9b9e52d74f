// Building a linked class: the order of the steps, its list of interfaces, and the tables that the VM reads.
#include "code/linker.h"

#include "compile/compile.h"

enum {
    INHERITED_FLAGS = ZL_CLASS_ALLOWS_DYNAMIC | ZL_CLASS_FORBIDS_DYNAMIC | ZL_CLASS_NOT_SERIALIZABLE |
                      ZL_CLASS_NOT_CLONEABLE | ZL_CLASS_HAS_HOOKS | ZL_CLASS_LAZY_INITIALIZERS,
};

static zl_string *mangle(zl_context *cx, const zl_property *property) {
    if (property->flags & ZL_PUBLIC) return property->name;
    zl_buffer buffer = {0};
    zl_buffer_add_byte(cx, &buffer, '\0');
    zl_buffer_add_string(cx, &buffer, property->flags & ZL_PRIVATE ? property->owner->name : ZL_STR("*"));
    zl_buffer_add_byte(cx, &buffer, '\0');
    zl_buffer_add_string(cx, &buffer, property->name);
    zl_string *mangled = zl_intern(cx, buffer.bytes, buffer.length);
    zl_buffer_free(cx, &buffer);
    return mangled;
}

zl_property *zl_adopt_property(zl_linker *linker, const zl_property *model) {
    zl_context *cx = linker->cx;
    zl_class *class = linker->class;
    zl_property *property = zl_generation_copy(cx, model, sizeof *model);
    property->owner = class;
    property->prototype = property;
    property->mangled_name = mangle(cx, property);
    property->slot = property->flags & ZL_STATIC ? zl_new_slot(cx) : ZL_NO_SLOT;
    for (zl_hook_kind kind = 0; kind < ZL_HOOK_COUNT; kind++) {
        if (!model->hooks[kind]) continue;
        property->hooks[kind] = zl_function_copy(cx, model->hooks[kind], class);
        class->flags |= ZL_CLASS_HAS_HOOKS;
    }
    if (property->default_value.thunk) class->flags |= ZL_CLASS_LAZY_INITIALIZERS;
    zl_table_set(cx, &class->properties, property->name, property);
    return property;
}

static bool is_computed(const zl_class_constant *constant) {
    return constant->value.thunk || constant->flags & ZL_ENUM_CASE;
}

void zl_adopt_constant(zl_linker *linker, const zl_class_constant *model) {
    zl_class_constant *constant = zl_generation_copy(linker->cx, model, sizeof *model);
    constant->owner = linker->class;
    if (is_computed(constant)) constant->slot = zl_new_slot(linker->cx);
    if (constant->value.thunk) linker->class->flags |= ZL_CLASS_LAZY_INITIALIZERS;
    zl_table_set(linker->cx, &linker->class->constants, constant->name, constant);
}

static void reserve(zl_context *cx, zl_table *table, const zl_table *own, const zl_table *inherited) {
    uint32_t count = own->count + (inherited ? inherited->count : 0);
    if (count) zl_table_reserve(cx, table, count);
}

static void adopt_members(zl_linker *linker) {
    zl_context *cx = linker->cx;
    zl_class *class = linker->class;
    const zl_class *parent = linker->parent;
    const zl_class_declaration *declaration = linker->declaration;
    reserve(cx, &class->constants, &declaration->constants, parent ? &parent->constants : NULL);
    reserve(cx, &class->properties, &declaration->properties, parent ? &parent->properties : NULL);
    reserve(cx, &class->methods, &declaration->methods, parent ? &parent->methods : NULL);
    ZL_TABLE_EACH (&declaration->constants, entry) {
        zl_adopt_constant(linker, entry->item);
    }
    ZL_TABLE_EACH (&declaration->properties, entry) {
        zl_adopt_property(linker, entry->item);
    }
    ZL_TABLE_EACH (&declaration->methods, entry) {
        zl_table_set(cx, &class->methods, entry->key, zl_claim_method(cx, entry->item, class));
    }
}

static void check_parent(zl_linker *linker) {
    const zl_class *parent = linker->parent;
    const char *name = linker->class->name->bytes;
    if (!linker->declaration->origin.file) return;
    if (parent->flags & (ZL_CLASS_INTERFACE | ZL_CLASS_TRAIT | ZL_CLASS_ENUM | ZL_FINAL)) {
        bool is_class = !(parent->flags & (ZL_CLASS_INTERFACE | ZL_CLASS_TRAIT | ZL_CLASS_ENUM));
        zl_link_error(linker, NULL, "Class %s cannot extend %s %s", name,
                      is_class ? "final class" : zl_class_kind_name(parent->flags), parent->name->bytes);
    }
    if ((linker->class->flags ^ parent->flags) & ZL_READONLY) {
        bool readonly_parent = parent->flags & ZL_READONLY;
        zl_link_error(linker, NULL, "%s class %s cannot extend %s class %s",
                      readonly_parent ? "Non-readonly" : "Readonly", name,
                      readonly_parent ? "readonly" : "non-readonly", parent->name->bytes);
    }
}

static void add_interface(zl_class *class, const zl_class *interface) {
    for (uint32_t i = 0; i < class->interface_count; i++) {
        if (class->interfaces[i] == interface) return;
    }
    ((const zl_class **)class->interfaces)[class->interface_count++] = interface;
}

static void add_interfaces_reversed(zl_class *class, const zl_class *source) {
    for (uint32_t i = source->interface_count; i-- > 0;) {
        add_interface(class, source->interfaces[i]);
    }
}

static const zl_class *builtin_interface(zl_linker *linker, zl_string *name) {
    return zl_builtin_class(linker->cx, zl_symbol_for(linker->cx, ZL_SYMBOL_CLASS, name)->native);
}

// Whether a trait will bring __toString, under that name or as an alias.
static bool gets_to_string_from_trait(const zl_linker *linker) {
    const zl_class_declaration *declaration = linker->declaration;
    bool found = false;
    for (uint32_t i = 0; i < declaration->trait_count; i++) {
        found |= linker->traits[i]->magic[ZL_MAGIC_TO_STRING] != NULL;
    }
    for (uint32_t i = 0; i < declaration->trait_rule_count; i++) {
        found |=
            declaration->trait_rules[i].alias && zl_string_is_folded(declaration->trait_rules[i].alias, "__toString");
    }
    return found && !(declaration->flags & ZL_CLASS_TRAIT);
}

// PHP's order, which scripts can see: inherited lists are reversed in most cases.
static void list_interfaces(zl_linker *linker) {
    zl_class *class = linker->class;
    const zl_class *parent = linker->parent;
    uint32_t count = linker->declaration->interface_count;
    bool is_builtin = zl_class_is_builtin(class);
    size_t capacity = 1 + (parent ? parent->interface_count : 0);
    for (uint32_t i = 0; i < count; i++) {
        capacity += 1 + linker->interfaces[i]->interface_count;
    }
    class->interfaces = zl_generation_alloc(linker->cx, capacity * sizeof(zl_class *));
    if (is_builtin && count && zl_table_find(&linker->declaration->methods, ZL_STR("__tostring"))) {
        add_interface(class, builtin_interface(linker, ZL_STR("Stringable")));
    }
    if (parent && (is_builtin || count == 0)) add_interfaces_reversed(class, parent);
    for (uint32_t i = 0; parent && i < parent->interface_count; i++) {
        add_interface(class, parent->interfaces[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        add_interface(class, linker->interfaces[i]);
        if (is_builtin) add_interfaces_reversed(class, linker->interfaces[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        add_interfaces_reversed(class, linker->interfaces[i]);
    }
    if (gets_to_string_from_trait(linker)) add_interface(class, builtin_interface(linker, ZL_STR("Stringable")));
}

static bool place_id(uint32_t *table, uint32_t mask, const zl_class *class) {
    uint32_t *entry = &table[class->id & mask];
    if (*entry && *entry != class->id) return false;
    *entry = class->id;
    return true;
}

static bool fill_supertypes(uint32_t *table, uint32_t mask, const zl_class *class) {
    for (const zl_class *ancestor = class; ancestor; ancestor = ancestor->parent) {
        if (!place_id(table, mask, ancestor)) return false;
    }
    for (uint32_t i = 0; i < class->interface_count; i++) {
        if (!place_id(table, mask, class->interfaces[i])) return false;
    }
    return true;
}

static void build_supertypes(zl_context *cx, zl_class *class) {
    uint32_t mask = class->parent ? class->parent->supertype_mask : 0;
    for (; !class->supertypes; mask = mask * 2 + 1) {
        size_t size = ((size_t)mask + 1) * sizeof(uint32_t);
        uint32_t *table = zl_alloc_zeroed(cx, size);
        if (fill_supertypes(table, mask, class)) class->supertypes = zl_generation_copy(cx, table, size);
        class->supertype_mask = mask;
        zl_free(cx, table);
    }
}

static void implement_interfaces(zl_linker *linker) {
    const zl_class *class = linker->class;
    uint32_t count = linker->declaration->interface_count;
    for (uint32_t i = 0; i < count && !zl_class_is_builtin(class); i++) {
        const zl_class *interface = linker->interfaces[i];
        if (!(interface->flags & ZL_CLASS_INTERFACE)) {
            zl_link_error(linker, NULL, "%s cannot implement %s - it is not an interface", class->name->bytes,
                          interface->name->bytes);
        }
        if (class->parent && zl_class_is(class->parent, interface)) continue;
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            if (linker->interfaces[earlier] != interface) continue;
            zl_link_error(linker, NULL, "%s %s cannot implement previously implemented interface %s",
                          zl_capitalized_kind(class->flags), class->name->bytes, interface->name->bytes);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        const zl_class *interface = linker->interfaces[i];
        if (class->parent && zl_class_is(class->parent, interface)) {
            zl_recheck_interface_constants(linker, interface);
        } else {
            zl_inherit_members(linker, interface);
        }
    }
}

static bool is_own_instance_property(const zl_class *class, const zl_property *property) {
    return property->owner == class && !(property->flags & ZL_STATIC);
}

// What stands in the place of an ancestor's property: its redeclaration, or itself.
static const zl_property *successor(const zl_class *class, const zl_property *inherited) {
    return inherited->flags & ZL_PRIVATE ? inherited : zl_table_find(&class->properties, inherited->name);
}

static void list_layout(zl_context *cx, zl_class *class) {
    const zl_class *parent = class->parent;
    size_t capacity = (parent ? parent->layout_count : 0) + class->properties.count;
    if (capacity == 0) return;
    const zl_property **layout = zl_generation_alloc(cx, capacity * sizeof *layout);
    for (uint32_t i = 0; parent && i < parent->layout_count; i++) {
        layout[class->layout_count++] = successor(class, parent->layout[i]);
    }
    class->slot_count = parent ? parent->slot_count : 0;
    ZL_TABLE_EACH (&class->properties, entry) {
        zl_property *property = (zl_property *)entry->item;
        if (!is_own_instance_property(class, property)) continue;
        if (property->slot == ZL_NO_SLOT && !(property->flags & ZL_VIRTUAL)) property->slot = class->slot_count++;
        const zl_property *replaced = parent ? zl_table_find(&parent->properties, property->name) : NULL;
        if (!replaced || replaced->flags & ZL_PRIVATE) layout[class->layout_count++] = property;
    }
    class->layout = layout;
}

static zl_value initial_value(const zl_property *property) {
    if (zl_is_defined(property->default_value.value)) return property->default_value.value;
    if (!property->default_value.thunk && !zl_type_is_declared(&property->type)) return zl_null();
    return (zl_value){.tag = ZL_UNDEFINED | ZL_SLOT_UNINITIALIZED};
}

static void fill_slots(zl_context *cx, zl_class *class) {
    zl_value *defaults = zl_generation_alloc(cx, class->slot_count * sizeof *defaults);
    const zl_property **properties = zl_generation_alloc(cx, class->slot_count * sizeof *properties);
    for (uint32_t i = 0; i < class->layout_count; i++) {
        const zl_property *property = class->layout[i];
        if (property->slot == ZL_NO_SLOT) continue;
        properties[property->slot] = property;
        defaults[property->slot] = initial_value(property);
    }
    class->defaults = defaults;
    class->slot_properties = properties;
}

static void find_magic_methods(zl_class *class) {
    zl_string *const keys[ZL_MAGIC_TOTAL] = {
        ZL_STR("__construct"),  ZL_STR("__destruct"),    ZL_STR("__clone"),    ZL_STR("__get"),
        ZL_STR("__set"),        ZL_STR("__isset"),       ZL_STR("__unset"),    ZL_STR("__call"),
        ZL_STR("__callstatic"), ZL_STR("__invoke"),      ZL_STR("__tostring"), ZL_STR("__debuginfo"),
        ZL_STR("__serialize"),  ZL_STR("__unserialize"), ZL_STR("offsetget"),  ZL_STR("offsetset"),
        ZL_STR("offsetexists"), ZL_STR("offsetunset"),   ZL_STR("count"),      ZL_STR("getiterator"),
        ZL_STR("rewind"),       ZL_STR("valid"),         ZL_STR("current"),    ZL_STR("key"),
        ZL_STR("next"),
    };
    static const struct {
        const char *interface;
        zl_magic first;
        zl_magic last;
    } groups[] = {
        {NULL, ZL_MAGIC_CONSTRUCT, ZL_MAGIC_UNSERIALIZE},
        {"ArrayAccess", ZL_MAGIC_OFFSET_GET, ZL_MAGIC_OFFSET_UNSET},
        {"Countable", ZL_MAGIC_COUNT, ZL_MAGIC_COUNT},
        {"IteratorAggregate", ZL_MAGIC_GET_ITERATOR, ZL_MAGIC_GET_ITERATOR},
        {"Iterator", ZL_MAGIC_REWIND, ZL_MAGIC_NEXT},
    };
    for (size_t i = 0; i < ZL_COUNT_OF(groups); i++) {
        if (groups[i].interface && !zl_implements_named(class, groups[i].interface)) continue;
        for (zl_magic magic = groups[i].first; magic <= groups[i].last; magic++) {
            class->magic[magic] = zl_table_find(&class->methods, keys[magic]);
        }
    }
}

void zl_build_class(zl_linker *linker) {
    zl_context *cx = linker->cx;
    const zl_class_declaration *declaration = linker->declaration;
    const zl_class *parent = linker->parent;
    zl_class *class = linker->class = zl_generation_alloc(cx, sizeof *class);
    class->id = zl_new_class_id(cx);
    class->state_slot = zl_new_slot(cx);
    class->flags = declaration->flags | (parent ? parent->flags & INHERITED_FLAGS : 0);
    class->name = declaration->name.text;
    class->declaration = declaration;
    class->parent = parent;
    class->handlers = declaration->handlers ?: parent ? parent->handlers : &zl_standard_handlers;
    if (declaration->trait_count) {
        class->traits = zl_generation_copy(cx, linker->traits, declaration->trait_count * sizeof(zl_class *));
    }
    list_interfaces(linker);
    build_supertypes(cx, class);

    adopt_members(linker);
    zl_use_traits(linker);
    if (parent) {
        check_parent(linker);
        zl_inherit_members(linker, parent);
    }
    zl_verify_hooked_properties(linker);
    zl_use_abstract_trait_methods(linker);
    implement_interfaces(linker);

    list_layout(cx, class);
    fill_slots(cx, class);
    find_magic_methods(class);
    if (!zl_class_is_builtin(class)) zl_verify_class(linker);
}
