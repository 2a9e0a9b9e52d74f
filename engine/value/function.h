// Types, attributes and functions as the compiler leaves them. All of it lives in a generation and is immutable.
#pragma once
#include "value/value.h"

// A function, class or constant name, with the context slot that holds this request's definition.
typedef struct zl_symbol {
    zl_string *key; // No leading backslash. Lower case, except for the last part of a constant's name.
    uint32_t slot;
    const void *native;                 // The built-in's descriptor (see code/native.h), or NULL.
    const zl_function *_Atomic builtin; // A built-in function, once it has been compiled.
} zl_symbol;

typedef struct zl_name {
    zl_string *text; // As written, fully qualified, with no leading backslash.
    const zl_symbol *symbol;
} zl_name;

enum {
    ZL_TYPE_NULL = 1 << ZL_NULL,
    ZL_TYPE_FALSE = 1 << ZL_FALSE,
    ZL_TYPE_TRUE = 1 << ZL_TRUE,
    ZL_TYPE_BOOL = ZL_TYPE_FALSE | ZL_TYPE_TRUE,
    ZL_TYPE_INT = 1 << ZL_INT,
    ZL_TYPE_FLOAT = 1 << ZL_FLOAT,
    ZL_TYPE_STRING = 1 << ZL_STRING,
    ZL_TYPE_ARRAY = 1 << ZL_ARRAY,
    ZL_TYPE_OBJECT = 1 << ZL_OBJECT,
    ZL_TYPE_RESOURCE = 1 << ZL_RESOURCE,
    ZL_TYPE_MIXED = (1 << ZL_REFERENCE) - (1 << ZL_NULL),
    ZL_TYPE_CALLABLE = 1 << 12,
    ZL_TYPE_VOID = 1 << 13,
    ZL_TYPE_NEVER = 1 << 14,
    ZL_TYPE_STATIC = 1 << 15,
    ZL_TYPE_ITERABLE = 1 << 16, // Written as `iterable`; the type also has ZL_TYPE_ARRAY and the class Traversable.
};

typedef enum zl_relative : uint8_t { ZL_RELATIVE_NONE, ZL_RELATIVE_SELF, ZL_RELATIVE_PARENT } zl_relative;

typedef struct zl_type_class {
    zl_name name;         // `symbol` is NULL when relative.
    zl_relative relative; // Only where the compiler cannot know the class: in traits and closures.
    bool joins_next;      // `A&B` is A, joined to the next, then B.
} zl_type_class;

// A union of kinds, classes and intersections of classes. A zeroed type is no declaration.
typedef struct zl_type {
    uint32_t mask;
    uint32_t class_count;
    const zl_type_class *classes;
} zl_type;

static inline bool zl_type_is_declared(const zl_type *type) {
    return type->mask || type->class_count;
}

// How many classes, from this one on, form one intersection.
static inline uint32_t zl_type_group_size(const zl_type_class *first) {
    uint32_t size = 1;
    while (first[size - 1].joins_next) {
        size++;
    }
    return size;
}

// A constant expression: folded, or compiled to a function with no parameters. A zeroed one is absent.
typedef struct zl_initializer {
    zl_value value;           // Static; undefined when there is a thunk.
    const zl_function *thunk; // Without a scope: zl_evaluate() supplies one.
    zl_string *source;        // Its PHP text with names resolved. Set with a thunk, and for any constant's name.
    zl_string *constant_name; // When it is only a constant: "N\\FOO" or "self::BAR".
} zl_initializer;

static inline bool zl_initializer_is_present(const zl_initializer *initializer) {
    return initializer->thunk || zl_is_defined(initializer->value);
}

typedef struct zl_attribute_argument {
    zl_string *name; // NULL when positional.
    zl_initializer value;
} zl_attribute_argument;

typedef struct zl_attribute {
    zl_string *name;
    zl_string *file;             // NULL on a built-in.
    zl_string *validation_error; // Held back by #[DelayedTargetValidation].
    const zl_attribute_argument *arguments;
    uint32_t argument_count;
    uint32_t line;
    bool strict_types;
} zl_attribute;

typedef struct zl_attributes {
    const zl_attribute *items;
    uint32_t count;
} zl_attributes;

// The first one of that class, or NULL.
const zl_attribute *zl_find_attribute(zl_attributes attributes, const char *name);

// Where and how something was declared. Built-ins have no file.
typedef struct zl_origin {
    zl_string *file;
    zl_string *doc_comment;
    uint32_t line;
    uint32_t end_line;
    zl_attributes attributes;
    const char *extension; // A built-in's.
} zl_origin;

// Modifiers of members and classes, with the values that Reflection shows, then flags of our own.
enum {
    ZL_PUBLIC = 1 << 0,
    ZL_PROTECTED = 1 << 1,
    ZL_PRIVATE = 1 << 2,
    ZL_VISIBILITY = ZL_PUBLIC | ZL_PROTECTED | ZL_PRIVATE,
    ZL_SHADOWS_PRIVATE = 1 << 3, // An ancestor has a private member of this name.
    ZL_STATIC = 1 << 4,
    ZL_FINAL = 1 << 5,
    ZL_ABSTRACT = 1 << 6,
    ZL_READONLY = 1 << 7,
    ZL_PROMOTED = 1 << 8,
    ZL_VIRTUAL = 1 << 9,
    ZL_PUBLIC_SET = 1 << 10,
    ZL_PROTECTED_SET = 1 << 11, // Also implied by a public readonly property.
    ZL_PRIVATE_SET = 1 << 12,
    ZL_SET_VISIBILITY = ZL_PUBLIC_SET | ZL_PROTECTED_SET | ZL_PRIVATE_SET,
    ZL_DEPRECATED = 1 << 13,
    ZL_OVERRIDE = 1 << 14,
    ZL_ENUM_CASE = 1 << 15,
};

// Further flags of a function.
enum {
    ZL_FUNCTION_VARIADIC = 1 << 16,
    ZL_FUNCTION_RETURNS_REFERENCE = 1 << 17,
    ZL_FUNCTION_GENERATOR = 1 << 18,
    ZL_FUNCTION_CLOSURE = 1 << 19,
    ZL_FUNCTION_STRICT_TYPES = 1 << 20,
    ZL_FUNCTION_USES_THIS = 1 << 21,
    ZL_FUNCTION_NO_DISCARD = 1 << 22,
    ZL_FUNCTION_TENTATIVE_RETURN = 1 << 23,
    ZL_FUNCTION_SCRIPT = 1 << 24,       // The top level of a file or of eval().
    ZL_FUNCTION_THUNK = 1 << 25,        // A constant expression.
    ZL_FUNCTION_FOREIGN_THIS = 1 << 26, // A closure whose $this need not be an instance of its scope.
    ZL_FUNCTION_FROM_TRAIT = 1 << 27,
    ZL_FUNCTION_PURE = 1 << 28,        // A built-in with no effect but its result, errors aside.
    ZL_FUNCTION_TAKES_NAMED = 1 << 29, // A variadic built-in that accepts unknown named arguments.
    ZL_FUNCTION_TRAMPOLINE = 1 << 30,  // Stands for a method that __call or __callStatic will serve.
    ZL_FUNCTION_KEEPS_THIS = 1u << 31, // A static built-in that sees the object it is called on, if any.
};

enum {
    ZL_PARAMETER_BY_REFERENCE = 1 << 0,
    ZL_PARAMETER_VARIADIC = 1 << 1,
    ZL_PARAMETER_PROMOTED = 1 << 2,
    ZL_PARAMETER_SENSITIVE = 1 << 3,
    ZL_PARAMETER_PREFER_REFERENCE = 1 << 4, // Built-ins: by reference when the argument is a variable.
    ZL_PARAMETER_PATH = 1 << 5,             // Built-ins: a string with no NUL.
    ZL_PARAMETER_HIDDEN_TYPE = 1 << 6,      // Built-ins: checked, but Reflection shows no type (`resource`).
    ZL_PARAMETER_UNKNOWN_DEFAULT = 1 << 7,  // Built-ins: optional with no default value.
    ZL_PARAMETER_UNCHECKED = 1 << 8,        // Built-ins: the type is only shown.
};

typedef struct zl_parameter {
    uint32_t accepts; // Kinds that need no further check: the type's, or every kind when there is none.
    uint32_t flags;
    zl_type type;
    zl_string *name;
    zl_initializer default_value;
    zl_attributes attributes;
    uint32_t line;
} zl_parameter;

typedef struct zl_instruction zl_instruction;

// Only instruction handlers and the trampoline in vm/call.c may call a function of this convention.
#define ZL_VM_CALL __attribute__((preserve_none))
typedef ZL_VM_CALL zl_value (*zl_handler)(zl_context *cx, zl_frame *frame, const zl_instruction *ip);
typedef zl_value (*zl_native_glue)(zl_context *cx, zl_frame *frame);

struct zl_function {
    zl_handler entry;
    const zl_instruction *code; // Until it first runs, one instruction that unpacks the real ones.
    zl_handler direct;          // For compiled callers, which have checked the arguments and filled in the defaults.
    zl_handler interpreted;     // The entry for as long as there is no machine code.
    uint64_t by_reference;      // A bit for each of the first 63 arguments; the top one says "look at the parameters".
    uint32_t flags;
    uint32_t parameter_count; // Without a variadic one, which follows the others in `parameters`.
    uint32_t required_count;
    uint32_t local_count; // Parameters first, then captured variables, then the rest.
    uint32_t frame_size;  // Bytes, with the header.
    uint32_t capture_count;
    const zl_parameter *parameters;
    const zl_class *scope;
    zl_native_glue native;      // NULL for PHP code and abstract methods.
    const struct zl_body *body; // NULL for built-ins. See compile/bytecode.h.
    zl_type return_type;
    zl_string *name;
    const zl_function *prototype;
    zl_string *hooked_property; // For a property hook.
    uint32_t statics_slot;      // Context slot of its static variables.
    zl_origin origin;
    const zl_function *original;         // The compiler's function, of which this one is a scoped copy; or itself.
    const zl_function *_Atomic variants; // From `original`: the copies that closures and thunks run.
    struct zl_profile *_Atomic profile;  // Once it is warm; see jit/tiers.c.
    uint32_t heat;
    _Atomic bool is_claimed; // See zl_claim_method().
};

// The parameter that receives argument `index`, or NULL.
static inline const zl_parameter *zl_parameter_for(const zl_function *function, uint32_t index) {
    if (index < function->parameter_count) return &function->parameters[index];
    return function->flags & ZL_FUNCTION_VARIADIC ? &function->parameters[function->parameter_count] : NULL;
}

static inline bool zl_function_is_builtin(const zl_function *function) {
    return !function->origin.file;
}

// As PHP prints it, such as "?int" or "(A&B)|null". With a scope, self and parent become class names.
ZL_MUST_USE zl_string *zl_type_to_string(zl_context *cx, const zl_type *type, const zl_class *scope);
