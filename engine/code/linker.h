// What the files of the class linker share.
//
// Linking has two parts. Building the class depends only on the declaration, the parent, the interfaces and the
// traits, so it is done once for them. Some checks depend on other classes too, or raise diagnostics: these are kept
// with the class, and run again in a request where the classes that they consulted are not the same.
#pragma once
#include "code/link.h"

// Ordered so that "and" is the minimum and "or" the maximum.
typedef enum zl_verdict { ZL_INCOMPATIBLE, ZL_UNRESOLVED, ZL_COMPATIBLE } zl_verdict;

static inline zl_verdict zl_both(zl_verdict left, zl_verdict right) {
    return left < right ? left : right;
}

typedef enum zl_check_kind {
    ZL_CHECK_METHOD,
    ZL_CHECK_PROPERTY,
    ZL_CHECK_INHERITED_SET_TYPE, // A property against the parameter of its parent's set hook.
    ZL_CHECK_OWN_SET_TYPE,
    ZL_CHECK_CONSTANT,
    ZL_CHECK_SERIALIZABLE, // Only a deprecation.
} zl_check_kind;

// A member against the one that it overrides. The scopes give self, parent and static their meaning.
typedef struct zl_check {
    zl_check_kind kind;
    const void *child;
    const void *parent;
    const zl_class *child_scope;
    const zl_class *parent_scope;
} zl_check;

typedef struct zl_consulted {
    const zl_symbol *symbol;
    const zl_class *class;
} zl_consulted;

// A growing array in request memory.
#define ZL_LINK_LIST(type)                                                                                             \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        uint32_t count;                                                                                                \
    }

#define ZL_LINK_ADD(cx, list, item)                                                                                    \
    do {                                                                                                               \
        (list).items = zl_realloc(cx, (list).items, ((list).count + 1) * sizeof *(list).items);                        \
        (list).items[(list).count++] = (item);                                                                         \
    } while (0)

// One declaration on its way to being a class in this request.
typedef struct zl_linker {
    zl_context *cx;
    const zl_class_declaration *declaration;
    const zl_class *parent;
    const zl_class **traits;     // The interfaces follow them in the same block.
    const zl_class **interfaces; // Those that the declaration names.
    zl_class *class;             // NULL while the three above are being loaded.
    bool is_built;               // Other classes may extend it, though checks may be waiting.
    bool is_defined;
    bool is_cacheable;      // Building evaluated no constant expression.
    bool must_recheck;      // A check raised a diagnostic, or looked at a class that was not built.
    bool was_consulted;     // Another class relied on it before it was built.
    const zl_name *missing; // The first class that the current check could not find.
    ZL_LINK_LIST(zl_check) checks;
    ZL_LINK_LIST(zl_check) waiting; // For classes to be loaded.
    ZL_LINK_LIST(zl_consulted) consulted;
    struct zl_linker *outer;
} zl_linker;

static inline const char *zl_capitalized_kind(uint32_t flags) {
    if (flags & ZL_CLASS_INTERFACE) return "Interface";
    return flags & ZL_CLASS_TRAIT ? "Trait" : flags & ZL_CLASS_ENUM ? "Enum" : "Class";
}

// For a built-in interface, whose name no other class can have.
static inline bool zl_implements_named(const zl_class *class, const char *interface) {
    for (uint32_t i = 0; i < class->interface_count; i++) {
        if (zl_string_is(class->interfaces[i]->name, interface)) return true;
    }
    return false;
}

// link.c

// The linker that is at work on a class of this name, or NULL.
zl_linker *zl_find_linker(zl_context *cx, const zl_string *name);
// Asks for a class to be autoloaded before waiting checks run again.
void zl_request_autoload(zl_context *cx, const zl_name *name);
// A fatal error at `origin`, or at the class if that is NULL or a built-in's.
_Noreturn void zl_link_error(zl_linker *linker, const zl_origin *origin, const char *format, ...) ZL_PRINTF(3);

// link_class.c

// Sets `linker->class`.
void zl_build_class(zl_linker *linker);
// The class's own copy of a declared or a trait's member.
zl_property *zl_adopt_property(zl_linker *linker, const zl_property *model);
void zl_adopt_constant(zl_linker *linker, const zl_class_constant *model);

// link_inherit.c

void zl_inherit_members(zl_linker *linker, const zl_class *ancestor);
// For an interface that the parent implements already.
void zl_recheck_interface_constants(zl_linker *linker, const zl_class *interface);
// Checks a method against an abstract one of a trait.
void zl_implement_trait_method(zl_linker *linker, const zl_function *method, const zl_function *abstract);

// link_trait.c

void zl_use_traits(zl_linker *linker);
// After the parent, which may implement them.
void zl_use_abstract_trait_methods(zl_linker *linker);

// link_verify.c

// The rules that concern the finished class.
void zl_verify_class(zl_linker *linker);
void zl_verify_hooked_properties(zl_linker *linker);

// link_variance.c

// Whether every value of the first type is one of the second. Loads no class.
zl_verdict zl_is_subtype(zl_linker *linker, const zl_type *type, const zl_class *scope, const zl_type *supertype,
                         const zl_class *supertype_scope);
void zl_request_missing_classes(zl_linker *linker, const zl_type *type, const zl_class *scope);

// link_check.c

// While building: fails at once if the check does, and keeps it if it must run again.
void zl_add_check(zl_linker *linker, zl_check check);
// Raises the check's diagnostics. False if it must wait for a class, which is an error when it is the `last_chance`.
bool zl_run_check(zl_linker *linker, const zl_check *check, bool last_chance);
// The same with no diagnostics.
bool zl_check_must_wait(zl_linker *linker, const zl_check *check);
