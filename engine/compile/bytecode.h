// The form of compiled code. A function's constants follow its instructions in one block. Each copy of a function
// unpacks a block of its own, with its own inline caches, when it first runs.
#pragma once
#include "compile/opcodes.h"
#include "value/object.h"

// A register is a byte offset from the frame; a constant or a jump, one from the instruction.
typedef enum zl_operand_kind {
    ZL_NONE,
    ZL_CONSTANT,
    ZL_LOCAL, // Read in place, and may be undefined or a reference. Also a temporary that is only borrowed.
    ZL_TEMPORARY,
    // What a test does with its outcome.
    ZL_STORE_NEGATED = ZL_NONE,
    ZL_JUMP_IF_TRUE = ZL_CONSTANT,
    ZL_JUMP_IF_FALSE = ZL_LOCAL,
    ZL_STORE = ZL_TEMPORARY,
} zl_operand_kind;

enum { ZL_FRAME_HEADER_REGISTERS = 3, ZL_FRAME_HEADER_SIZE = ZL_FRAME_HEADER_REGISTERS * sizeof(zl_value) };

struct zl_instruction {
    zl_handler handler;
    int32_t a;
    int32_t b;
    int32_t c;
    zl_opcode opcode;
    uint8_t kinds; // Two bits each for a, b and c.
    uint16_t flags;
    union {
        struct {
            int32_t d;
            uint32_t e;
        };
        uint64_t cache; // Shared by threads: read and written whole, with relaxed atomics.
        const void *pointer;
    };
};

static inline zl_operand_kind zl_kind_a(const zl_instruction *ip) {
    return ip->kinds & 3;
}

static inline zl_operand_kind zl_kind_b(const zl_instruction *ip) {
    return ip->kinds >> 2 & 3;
}

static inline zl_operand_kind zl_kind_c(const zl_instruction *ip) {
    return ip->kinds >> 4;
}

// False if it never jumps. A finally block's own jumps count as none.
static inline bool zl_jump_distance(const zl_instruction *ip, int32_t *distance) {
    uint32_t traits = zl_opcode_traits[ip->opcode];
    bool branches = traits & ZL_TESTS && (zl_kind_c(ip) == ZL_JUMP_IF_TRUE || zl_kind_c(ip) == ZL_JUMP_IF_FALSE);
    bool is_last_catch = ip->opcode == ZL_OP_CATCH && ip->flags;
    *distance = branches ? ip->c : ip->d;
    return branches || (traits & ZL_JUMPS_D && ip->opcode != ZL_OP_ENTER_FINALLY && !is_last_catch);
}

typedef enum zl_class_reference {
    ZL_REFERENCE_NAMED,
    ZL_REFERENCE_SELF,
    ZL_REFERENCE_PARENT,
    ZL_REFERENCE_STATIC,
} zl_class_reference;

// A class operand's constant points at a zl_name, and has the symbol's slot in the top half of its tag.
enum { ZL_SLOT_SHIFT = 32 };

// A function's or constant's name, and the global one to fall back on (whose `symbol` may be NULL).
typedef struct zl_global_name {
    zl_name name;
    zl_name fallback;
} zl_global_name;

typedef enum zl_fetch_flags {
    ZL_FETCH_ACCESS = 7, // A zl_access.
    ZL_FETCH_QUIET = ZL_ACCESS_QUIET,
    // What a target is wanted for.
    ZL_FOR_DIMENSION = 0 << 3,
    ZL_FOR_PROPERTY = 1 << 3,
    ZL_FOR_STEP = 2 << 3,
    ZL_FOR_REFERENCE = 3 << 3,
    ZL_FETCH_PURPOSE = 3 << 3,
    ZL_FETCH_LIST = 1 << 5,
    ZL_FETCH_GLOBAL = 1 << 6,
    ZL_FETCH_IN_CONSTANT = 1 << 7, // In a constant expression, which may do less.
} zl_fetch_flags;

// A zl_operator or one of these, and bits above.
typedef enum zl_update_flags {
    ZL_UPDATE_ASSIGN = ZL_CONCAT + 1,
    ZL_UPDATE_BIND, // To the reference in c.
    ZL_UPDATE_INCREMENT,
    ZL_UPDATE_DECREMENT,
    ZL_UPDATE_KIND = 31,
    ZL_UPDATE_RESULT = 32,  // The new value is left in c, a temporary. A step has no other use for c.
    ZL_UPDATE_POSTFIX = 64, // The old value instead.
} zl_update_flags;

// Whether operand c is a value that the instruction takes.
static inline bool zl_consumes_c(const zl_instruction *ip) {
    bool is_update = ip->opcode == ZL_OP_UPDATE || ip->opcode == ZL_OP_UPDATE_DIMENSION ||
                     ip->opcode == ZL_OP_UPDATE_PROPERTY || ip->opcode == ZL_OP_UPDATE_STATIC;
    if (is_update) return (ip->flags & ZL_UPDATE_KIND) < ZL_UPDATE_INCREMENT;
    return ip->opcode == ZL_OP_ADD_ELEMENT || ip->opcode == ZL_OP_ADD_ARGUMENT;
}

// Which notice to give when a value is not the reference that was asked for.
typedef enum zl_reference_use {
    ZL_USE_VARIABLE,
    ZL_USE_ASSIGNED,
    ZL_USE_PASSED,
    ZL_USE_RETURNED,
    ZL_USE_YIELDED,
    ZL_USE_DESTRUCTURED,
} zl_reference_use;

typedef enum zl_call_flags {
    ZL_CALL_ARGUMENT_COUNT = 255,
    ZL_CALL_KEEPS_REFERENCE = 1 << 8,
    ZL_CALL_IS_ARGUMENT = 1 << 9,   // Keeps a reference if the enclosing call takes one there.
    ZL_CALL_IS_FORWARDED = 1 << 10, // Stands for call_user_func() or call_user_func_array().
    ZL_CALL_SPREADS = 1 << 11,      // Operand b follows a `...`, so it may be anything.
} zl_call_flags;

// How many arguments a call's word e can tell about. A CALL_BOUND has no more than that in place.
enum { ZL_RESULT_MASK_BITS = 32 };

typedef enum zl_live_kind : uint8_t {
    ZL_LIVE_NOTHING,
    ZL_LIVE_VALUE,
    ZL_LIVE_CALL,      // A prepared frame's header.
    ZL_LIVE_NEW,       // An object whose constructor has not returned.
    ZL_LIVE_ITERATION, // Two registers.
    ZL_LIVE_SILENCE,
    ZL_LIVE_FINALLY, // Two registers: the way back or a pending exception, and a pending result.
    ZL_LIVE_RESERVED,
} zl_live_kind;

// The frame owns the register while it is at instructions `start` to before `end`.
typedef struct zl_live_range {
    uint32_t start;
    uint32_t end;
    int32_t offset;
    zl_live_kind kind;
} zl_live_range;

// Outer ones come first. A part that is missing is at 0.
typedef struct zl_try_region {
    uint32_t start;
    uint32_t catch_start;
    uint32_t finally_start;
    uint32_t finally_end; // Its LEAVE_FINALLY.
    int32_t finally_offset;
} zl_try_region;

typedef struct zl_capture {
    int32_t source; // The enclosing function's register.
    bool by_reference;
    bool implicit; // An arrow function's, so it may be undefined.
} zl_capture;

typedef struct zl_static_variable {
    zl_string *name;
    zl_value initial; // Undefined when it is computed.
} zl_static_variable;

typedef struct zl_constant_declaration {
    zl_string *name;
    zl_initializer value;
    uint32_t flags;
    zl_origin origin;
} zl_constant_declaration;

typedef struct zl_body {
    uint32_t instruction_count;
    uint32_t constant_count;
    uint32_t live_range_count;
    uint32_t try_count;
    uint32_t static_count;
    bool runs_anything;  // More than declarations and the return of a constant.
    bool uses_names;     // Its variables can be reached by name.
    bool has_checkpoint; // It calls zlife_checkpoint(), which only the interpreter can return from twice.
    const uint8_t *packed_code;
    const uint32_t *lines;
    zl_string *const *local_names;
    const zl_live_range *live_ranges; // In the order that they end.
    const zl_try_region *try_regions;
    const zl_capture *captures;
    const zl_static_variable *statics;
} zl_body;
