// Classes: declarations as compiled, and classes as linked. Both live in a generation and are immutable.
#pragma once
#include "value/function.h"
#include "value/table.h"

// Flags of a class, beside ZL_FINAL, ZL_ABSTRACT (as written), ZL_READONLY and ZL_DEPRECATED.
enum {
    ZL_CLASS_INTERFACE = 1 << 16,
    ZL_CLASS_TRAIT = 1 << 17,
    ZL_CLASS_ENUM = 1 << 18,
    ZL_CLASS_ANONYMOUS = 1 << 19,
    ZL_CLASS_ALLOWS_DYNAMIC = 1 << 20,    // #[AllowDynamicProperties]; inherited, like all those below.
    ZL_CLASS_FORBIDS_DYNAMIC = 1 << 21,   // Enums, readonly classes and #[StrictProperties] built-ins.
    ZL_CLASS_NOT_SERIALIZABLE = 1 << 22,  // Anonymous classes and #[NotSerializable] built-ins.
    ZL_CLASS_NOT_CLONEABLE = 1 << 23,     // Enums and #[NotCloneable] built-ins.
    ZL_CLASS_HAS_HOOKS = 1 << 24,         // Some property has a hook.
    ZL_CLASS_LAZY_INITIALIZERS = 1 << 25, // Some constant or property default has a thunk.
    ZL_CLASS_NOT_INSTANTIABLE = ZL_CLASS_INTERFACE | ZL_CLASS_TRAIT | ZL_CLASS_ENUM | ZL_ABSTRACT,
};

enum { ZL_NO_SLOT = UINT32_MAX };

// In an object's slot, beside the kind ZL_UNDEFINED. A slot that was unset() has neither, and consults __get.
enum {
    ZL_SLOT_UNINITIALIZED = 0x200,
    ZL_SLOT_LAZY = 0x400,
};

typedef enum zl_hook_kind { ZL_HOOK_GET, ZL_HOOK_SET, ZL_HOOK_COUNT } zl_hook_kind;

struct zl_property {
    uint32_t accepts; // As in zl_parameter.
    uint32_t flags;
    zl_type type;
    // An instance property's index in the object, or ZL_NO_SLOT if it is virtual. A redeclaration keeps its parent's
    // index unless it adds hooks to a plain property: then it gets a new one and the old stays undefined for good, so
    // that `$this->name` in the parent can read its slot with no class check.
    // A static property's context slot, which a child shares unless it redeclares the property.
    uint32_t slot;
    zl_string *name;
    zl_string *mangled_name; // As an array cast shows it: "\0*\0name" or "\0Class\0name".
    const zl_class *owner;
    const zl_property *prototype;            // The first declaration up the hierarchy; may be itself.
    const zl_function *hooks[ZL_HOOK_COUNT]; // Own or inherited.
    zl_initializer default_value;            // An untyped property without one defaults to null.
    zl_origin origin;
};

static inline bool zl_property_has_hooks(const zl_property *property) {
    return property->hooks[ZL_HOOK_GET] || property->hooks[ZL_HOOK_SET];
}

typedef struct zl_class_constant {
    zl_initializer value; // An enum case's backing value, or absent.
    uint32_t flags;
    uint32_t slot; // Context slot of the evaluated value, when there is a thunk or it is an enum case.
    zl_string *name;
    const zl_class *owner;
    zl_type type;
    zl_origin origin;
} zl_class_constant;

// `Trait::method as modifiers alias`, or `Trait::method insteadof excluded...`.
typedef struct zl_trait_rule {
    zl_name trait; // `text` is NULL when not given.
    zl_string *method;
    zl_string *alias;
    uint32_t modifiers;
    uint32_t excluded_count;
    const zl_name *excluded;
} zl_trait_rule;

typedef struct zl_object_handlers zl_object_handlers;

// Members here have no owner, scope or slot yet.
typedef struct zl_class_declaration {
    zl_name name;
    uint32_t flags;
    zl_kind backing_kind; // An enum's: ZL_INT, ZL_STRING or ZL_UNDEFINED.
    bool hoisted;         // Top-level code may link it before the script starts, if its parent is known by then.
    zl_name parent;       // `text` is NULL when there is none.
    const zl_name *interfaces;
    const zl_name *traits;
    const zl_trait_rule *trait_rules;
    uint32_t interface_count;
    uint32_t trait_count;
    uint32_t trait_rule_count;
    zl_table constants;
    zl_table properties;
    zl_table methods;
    const zl_object_handlers *handlers;
    zl_origin origin;
    struct zl_linkage *_Atomic linkages; // The classes linked from it so far.
} zl_class_declaration;

typedef enum zl_magic {
    ZL_MAGIC_CONSTRUCT,
    ZL_MAGIC_DESTRUCT,
    ZL_MAGIC_CLONE,
    ZL_MAGIC_GET,
    ZL_MAGIC_SET,
    ZL_MAGIC_ISSET,
    ZL_MAGIC_UNSET,
    ZL_MAGIC_CALL,
    ZL_MAGIC_CALL_STATIC,
    ZL_MAGIC_INVOKE,
    ZL_MAGIC_TO_STRING,
    ZL_MAGIC_DEBUG_INFO,
    ZL_MAGIC_SERIALIZE,
    ZL_MAGIC_UNSERIALIZE,
    // The rest are set only when the class implements the method's interface.
    ZL_MAGIC_OFFSET_GET,
    ZL_MAGIC_OFFSET_SET,
    ZL_MAGIC_OFFSET_EXISTS,
    ZL_MAGIC_OFFSET_UNSET,
    ZL_MAGIC_COUNT,
    ZL_MAGIC_GET_ITERATOR,
    ZL_MAGIC_REWIND,
    ZL_MAGIC_VALID,
    ZL_MAGIC_CURRENT,
    ZL_MAGIC_KEY,
    ZL_MAGIC_NEXT,
    ZL_MAGIC_TOTAL,
} zl_magic;

struct zl_class {
    uint32_t id; // Never 0, and never reused in the generation.
    uint32_t flags;
    // The ids of the class, its ancestors and its interfaces, each at `id & supertype_mask`, with no collision.
    const uint32_t *supertypes;
    uint32_t supertype_mask;
    uint32_t slot_count;
    // What a new object's slots hold: static values, or undefined with ZL_SLOT_UNINITIALIZED (also for a thunk).
    const zl_value *defaults;
    const zl_object_handlers *handlers; // Own or inherited; zl_standard_handlers when there are none.
    const zl_function *magic[ZL_MAGIC_TOTAL];
    zl_string *name;
    const zl_class *parent;
    uint32_t state_slot; // Context slot for this request's evaluated defaults.
    uint32_t interface_count;
    const zl_class *const *interfaces; // All of them, in the order PHP lists them.
    const zl_class *const *traits;     // One for each of the declaration's.
    // Every instance property in the order that objects show them: ancestors' first, their private ones and virtual
    // ones included, a redeclaration in the place of what it replaces.
    const zl_property *const *layout;
    uint32_t layout_count;
    const zl_property *const *slot_properties; // By slot; NULL for a slot given up to a hooked redeclaration.
    // In the order that Reflection lists them. Properties and methods include ancestors' private ones.
    zl_table constants;  // zl_class_constant
    zl_table properties; // zl_property, static or not
    zl_table methods;    // zl_function, by lower-case name
    const zl_class_declaration *declaration;
};

ZL_INLINE bool zl_class_is(const zl_class *class, const zl_class *ancestor) {
    return class->supertypes[ancestor->id & class->supertype_mask] == ancestor->id;
}

static inline bool zl_class_is_builtin(const zl_class *class) {
    return !class->declaration->origin.file;
}

// "class", "interface", "trait" or "enum".
static inline const char *zl_class_kind_name(uint32_t flags) {
    if (flags & ZL_CLASS_INTERFACE) return "interface";
    if (flags & ZL_CLASS_TRAIT) return "trait";
    return flags & ZL_CLASS_ENUM ? "enum" : "class";
}

static inline const char *zl_visibility_name(uint32_t flags) {
    if (flags & ZL_PRIVATE) return "private";
    return flags & ZL_PROTECTED ? "protected" : "public";
}
