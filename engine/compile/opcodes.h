// The instruction set, listed once for the compiler and the VM.
//
// An instruction has operands a, b and c, the small number `flags`, and the word d and e (or a cache, or a pointer).
// It consumes its temporaries, even when it fails. "Target" is a local, or a temporary that a write fetch made.
// "Class" is a constant name, a value, or no operand with a zl_class_reference in its place.
#pragma once

enum {
    ZL_MAKES_C = 1 << 0,     // Stores a result in c, a temporary, if there is one.
    ZL_MAKES_LOCAL = 1 << 1, // Its result can be assigned straight to a local.
    ZL_TESTS = 1 << 2,       // Has a truth value: the kind of c says whether to store it or jump to c.
    ZL_JUMPS_D = 1 << 3,
    ZL_REGISTER_D = 1 << 4,
    ZL_CACHES = 1 << 5, // The word is an inline cache.
    ZL_MAKES_ANY = ZL_MAKES_C | ZL_MAKES_LOCAL,
};

// X(opcode, its runtime function, traits)
#define ZL_RUNTIME_OPCODES(X)                                                                                          \
    /* c = a OP b, in the order of zl_operator. CONCAT: d is how much more a chain will probably append. */            \
    X(ADD, operate, ZL_MAKES_ANY)                                                                                      \
    X(SUBTRACT, operate, ZL_MAKES_ANY)                                                                                 \
    X(MULTIPLY, operate, ZL_MAKES_ANY)                                                                                 \
    X(DIVIDE, operate, ZL_MAKES_ANY)                                                                                   \
    X(MODULO, operate, ZL_MAKES_ANY)                                                                                   \
    X(POWER, operate, ZL_MAKES_ANY)                                                                                    \
    X(SHIFT_LEFT, operate, ZL_MAKES_ANY)                                                                               \
    X(SHIFT_RIGHT, operate, ZL_MAKES_ANY)                                                                              \
    X(BIT_AND, operate, ZL_MAKES_ANY)                                                                                  \
    X(BIT_OR, operate, ZL_MAKES_ANY)                                                                                   \
    X(BIT_XOR, operate, ZL_MAKES_ANY)                                                                                  \
    X(CONCAT, concat, ZL_MAKES_ANY)                                                                                    \
    X(BIT_NOT, bit_not, ZL_MAKES_ANY)                                                                                  \
    X(SPACESHIP, spaceship, ZL_MAKES_ANY)                                                                              \
    X(CAST, cast, ZL_MAKES_ANY) /* flags: the zl_kind */                                                               \
    X(NOTHING, nothing, 0)                                                                                             \
    X(MOVE, move, ZL_MAKES_ANY) /* c = a; with ZL_FETCH_QUIET an undefined local is null */                            \
    X(FREE, free, 0)            /* a, in place, leaving it undefined; flags: the zl_live_kind */                       \
    X(ECHO, echo, 0)                                                                                                   \
    /* Tests. Those that stand for built-in functions have the function in d and a guard slot in e. */                 \
    X(TRUTH, truth, ZL_TESTS)                                                                                          \
    X(IDENTICAL, compare, ZL_TESTS)                                                                                    \
    X(EQUAL, compare, ZL_TESTS)                                                                                        \
    X(LESS, compare, ZL_TESTS)                                                                                         \
    X(LESS_OR_EQUAL, compare, ZL_TESTS)                                                                                \
    X(HAS_TYPE, has_type, ZL_TESTS) /* flags: a mask of kinds */                                                       \
    X(IS_SET, is_set, ZL_TESTS)                                                                                        \
    X(INSTANCE_OF, instance_of, ZL_TESTS) /* b instanceof class a */                                                   \
    X(KEY_EXISTS, intrinsic, ZL_TESTS)                                                                                 \
    X(LENGTH, intrinsic, ZL_MAKES_ANY)                                                                                 \
    X(COUNT, intrinsic, ZL_MAKES_ANY)                                                                                  \
    X(ORD, intrinsic, ZL_MAKES_ANY)                                                                                    \
    X(ASSERTS, asserts, ZL_TESTS)                                                                                      \
    /* Jumps */                                                                                                        \
    X(JUMP, jump, ZL_JUMPS_D)                                                                                          \
    X(KEEP_IF_SET, keep_if, ZL_MAKES_C | ZL_JUMPS_D)       /* `??`: c = a and jump, unless a is null */                \
    X(KEEP_IF_TRUE, keep_if, ZL_MAKES_C | ZL_JUMPS_D)      /* `?:` */                                                  \
    X(SKIP_IF_NULL, skip_if_null, ZL_MAKES_C | ZL_JUMPS_D) /* `?->`: c = null and jump, if a is null */                \
    X(SWITCH, switch, ZL_JUMPS_D) /* table b maps a to a distance, d is the default; flags: the kind of its keys */    \
    X(NO_MATCH, no_match, 0)                                                                                           \
    X(THROW, throw, 0)                          /* flags: a is the message of a new Error */                           \
    X(CATCH, catch, ZL_MAKES_ANY | ZL_JUMPS_D)  /* class a, else jump; flags: it is the last */                        \
    X(ENTER_FINALLY, enter_finally, ZL_JUMPS_D) /* b gets the way back, and the register after it gets a */            \
    X(LEAVE_FINALLY, leave_finally, 0)                                                                                 \
    X(CHECK_RETURN, check_return, ZL_MAKES_C)                                                                          \
    X(ITERATE, iterate, ZL_MAKES_C | ZL_JUMPS_D) /* c and the register after it walk a; flags: by reference */         \
    X(ITERATE_NEXT, iterate_next, ZL_JUMPS_D)    /* if a has more: c = value, b = key, and jump */                     \
    X(BEGIN_SILENCE, begin_silence, ZL_MAKES_C)                                                                        \
    X(TICK, tick, 0)                                                                                                   \
    /* Variables. Fetches have zl_fetch_flags; one that writes gives a target. Updates have zl_update_flags. */        \
    X(THIS, this, ZL_MAKES_ANY)                                                                                        \
    X(GLOBALS, globals, ZL_MAKES_ANY)                                                                                  \
    X(FETCH_VARIABLE, fetch_variable, ZL_MAKES_C | ZL_CACHES)                                                          \
    X(UNSET_VARIABLE, unset_variable, 0)          /* local a, or the one named b */                                    \
    X(UPDATE, update, 0)                          /* target a with c */                                                \
    X(MAKE_REFERENCE, make_reference, ZL_MAKES_C) /* to target a; flags: a zl_reference_use for a call's result */     \
    X(BIND_GLOBAL, bind_global, ZL_CACHES)                                                                             \
    X(BIND_STATIC, bind_static, ZL_JUMPS_D) /* local a to static e, and jump; if it is new, first set it to b */       \
    X(FETCH_DIMENSION, fetch_dimension, ZL_MAKES_ANY | ZL_CACHES)                                                      \
    X(TARGET_DIMENSION, target_dimension, ZL_MAKES_C | ZL_CACHES)                                                      \
    X(UPDATE_DIMENSION, update_dimension, ZL_CACHES)                                                                   \
    X(HAS_DIMENSION, has_dimension, ZL_TESTS | ZL_CACHES)                                                              \
    X(UNSET_DIMENSION, unset_dimension, 0)                                                                             \
    /* No operand a means $this. */                                                                                    \
    X(FETCH_PROPERTY, fetch_property, ZL_MAKES_ANY | ZL_CACHES)                                                        \
    X(TARGET_PROPERTY, target_property, ZL_MAKES_C | ZL_CACHES)                                                        \
    X(UPDATE_PROPERTY, update_property, ZL_CACHES)                                                                     \
    X(HAS_PROPERTY, has_property, ZL_TESTS | ZL_CACHES)                                                                \
    X(UNSET_PROPERTY, unset_property, 0)                                                                               \
    X(FETCH_STATIC, fetch_static, ZL_MAKES_ANY | ZL_CACHES)                                                            \
    X(TARGET_STATIC, target_static, ZL_MAKES_C | ZL_CACHES)                                                            \
    X(UPDATE_STATIC, update_static, ZL_CACHES)                                                                         \
    X(UNSET_STATIC, unset_static, 0)                                                                                   \
    X(CONSTANT, constant, ZL_MAKES_ANY) /* a: zl_global_name, whose slots are d and e */                               \
    X(CLASS_CONSTANT, class_constant, ZL_MAKES_ANY | ZL_CACHES)                                                        \
    X(CLASS_NAME, class_name, ZL_MAKES_ANY) /* flags: __CLASS__, which is empty outside a class */                     \
    /* Arrays and objects */                                                                                           \
    X(MAKE_ARRAY, make_array, ZL_MAKES_ANY | ZL_REGISTER_D) /* e values from d on, with the keys of a if given */      \
    X(NEW_ARRAY, new_array, ZL_MAKES_C)                     /* with room for e */                                      \
    X(ADD_ELEMENT, add_element, 0) /* a[b] = c; flags: ASSIGN if that is all there is to it */                         \
    X(SPREAD_ELEMENTS, spread_elements, 0)                                                                             \
    X(MAKE_CLOSURE, make_closure, ZL_MAKES_ANY)                                                                        \
    X(CLONE, clone, ZL_MAKES_ANY)                                                                                      \
    /* Calls. A PREPARE fills in the header of a frame at c; arguments are the temporaries after it. */                \
    X(PREPARE_FUNCTION, prepare_function, 0) /* as CONSTANT */                                                         \
    X(PREPARE_METHOD, prepare_method, ZL_CACHES)                                                                       \
    X(PREPARE_STATIC, prepare_static, ZL_CACHES)                                                                       \
    X(PREPARE_PARENT_HOOK, prepare_parent_hook, ZL_CACHES) /* of property a; flags: the zl_hook_kind */                \
    X(PREPARE_CALLBACK, prepare_callback, 0) /* for call_user_func(); flags: for call_user_func_array() */             \
    X(PREPARE_DYNAMIC, prepare_dynamic, 0)   /* flags: a is a literal */                                               \
    X(NEW, new, ZL_CACHES) /* the object goes just before the frame; flags: a bare CALL follows, and may be skipped */ \
    /* For the frame at d and argument e, or the one named b. */                                                       \
    X(TAKES_REFERENCE, takes_reference, ZL_TESTS | ZL_REGISTER_D)                                                      \
    X(PASS_LOCAL, pass_local, ZL_MAKES_C | ZL_REGISTER_D)                                                              \
    X(ADD_ARGUMENT, add_argument, ZL_REGISTER_D) /* c to the array in the frame's first register */                    \
    X(SPREAD_ARGUMENTS, spread_arguments, ZL_REGISTER_D)                                                               \
    X(MAKE_CALLABLE, make_callable, ZL_MAKES_C | ZL_REGISTER_D)                                                        \
    X(INCLUDE, include, ZL_MAKES_C) /* flags: the zl_include_kind */                                                   \
    /* Declarations: the pointer is a zl_early_declaration, or a zl_constant_declaration. */                           \
    X(DECLARE_FUNCTION, declare_function, 0)                                                                           \
    X(DECLARE_CLASS, declare_class, 0)                                                                                 \
    X(DECLARE_CONSTANT, declare_constant, 0)

// These enter or leave a frame, so they exist only as handlers.
#define ZL_CONTROL_OPCODES(X)                                                                                          \
    /* The frame at d, with a and b as its last arguments; flags: zl_call_flags; e: a bit for each argument that is    \
       a call's result. CALL_BUILTIN needs no PREPARE: e is the function. CALL_BOUND has all in place, the last of     \
       them named by the keys of a; or more of them in the array b. */                                                 \
    X(CALL, call, ZL_MAKES_ANY | ZL_REGISTER_D)                                                                        \
    X(CALL_BUILTIN, call_builtin, ZL_MAKES_ANY | ZL_REGISTER_D)                                                        \
    X(CALL_BOUND, call_bound, ZL_MAKES_ANY | ZL_REGISTER_D)                                                            \
    X(RETURN, return, 0) /* flags: check the return type, unless a is of a kind in the mask d */                       \
    X(START_GENERATOR, start_generator, 0)                                                                             \
    X(YIELD, yield,                                                                                                    \
      ZL_MAKES_C | ZL_REGISTER_D) /* value a, key b; the registers below d are kept; e: the count of locals */         \
    X(YIELD_FROM, yield_from, ZL_MAKES_C | ZL_REGISTER_D)                                                              \
    X(FINISH_GENERATOR, finish_generator, 0)

#define ZL_OPCODES(X) ZL_RUNTIME_OPCODES(X) ZL_CONTROL_OPCODES(X)

typedef enum zl_opcode : unsigned char {
#define ZL_OPCODE_ENUMERATOR(opcode, function, traits) ZL_OP_##opcode,
    ZL_OPCODES(ZL_OPCODE_ENUMERATOR) ZL_OPCODE_COUNT
#undef ZL_OPCODE_ENUMERATOR
} zl_opcode;

extern const unsigned char zl_opcode_traits[ZL_OPCODE_COUNT];
