// What the interpreter learns about a warm function, and where its machine code can be entered.
//
// Threads write these without locks. A lost update only makes a guess worse, since compiled code checks every guess.
#pragma once
#include "vm/handler.h"

#pragma GCC visibility push(hidden)

#define JIT_RACY __attribute__((no_sanitize("thread")))

// Sets of kinds: a bit for each zl_kind, and these.
enum {
    JIT_UNDEFINED = 1 << ZL_UNDEFINED,
    JIT_REFERENCE = 1 << ZL_REFERENCE,
    JIT_INDIRECT = 1 << ZL_INDIRECT,
    JIT_KINDS = (JIT_INDIRECT << 1) - 1,
    JIT_COUNTED = JIT_INDIRECT << 1, // Some of them may have a count.
    JIT_PLAIN = JIT_COUNTED << 1,    // In feedback, where a reference also adds the kind that it holds: not always one.

    JIT_NUMBER = ZL_TYPE_INT | ZL_TYPE_FLOAT,
    JIT_TAG_ONLY = JIT_UNDEFINED | ZL_TYPE_NULL | ZL_TYPE_BOOL,
    JIT_SCALAR = JIT_TAG_ONLY | JIT_NUMBER,
    JIT_DEFINED = ZL_TYPE_MIXED | JIT_COUNTED,
    JIT_ANYTHING = JIT_DEFINED | JIT_UNDEFINED | JIT_REFERENCE,
};

typedef enum jit_trait : uint16_t {
    JIT_FALLS_BACK = 1 << 0, // Guards keep failing for a reason that no other feedback shows.
    JIT_MANY = 1 << 1,       // More targets than fit, a constant key in several positions, or extra arguments.
    JIT_MISSING = 1 << 2,    // No such element; or a name that this request had not yet used.
    JIT_PACKED = 1 << 3,
    JIT_HASHED = 1 << 4,
    JIT_SHARED = 1 << 5, // An array had to be copied before a write.
    JIT_HOLES = 1 << 6,
    JIT_INT_KEYS = 1 << 7,
    JIT_STRING_KEYS = 1 << 8,
    JIT_WITH_THIS = JIT_INT_KEYS, // Of closures.
    JIT_WITHOUT_THIS = JIT_STRING_KEYS,
    JIT_BY_REFERENCE = 1 << 9,
    JIT_BY_VALUE = 1 << 10,
    JIT_COERCES = 1 << 11,       // An argument or a result needed more than a look at its type.
    JIT_VARIED = 1 << 12,        // Callees' frames had different flags; or arrays, different key tables.
    JIT_GLOBAL_NAME = 1 << 13,   // A namespaced name fell back on the global one.
    JIT_UNUSUAL_FRAME = 1 << 14, // It returned from a call through a closure that it is not.
    JIT_IMPLIES_CALL = 1 << 15,  // Of a hook, or of a method of ArrayAccess.
} jit_trait;

typedef enum jit_operand { JIT_A, JIT_B, JIT_C, JIT_RESULT, JIT_OPERANDS } jit_operand;

enum { JIT_TARGET_LIMIT = 4, JIT_FIRST_CONTAINER_CLASS = 2 };

// A function's start, a loop's head, a catch, or the instruction after a yield.
typedef struct jit_entry {
    const zl_function *function;
    uint32_t position;
    bool is_call;
    bool is_loop;
    uint8_t version; // How often it has been compiled.
    _Atomic bool is_queued;
    uint32_t heat;
    uint32_t exits; // Failed guards since it was last compiled.
    zl_handler _Atomic code;
    struct jit_entry *next_queued;
} jit_entry;

typedef struct jit_site {

    jit_entry *entry;
    uint16_t count;
    uint16_t traits;
    uint16_t kinds[JIT_OPERANDS]; // Before the instruction; the result may instead be an element or a property.
    uint16_t arguments[2];        // A call's first.
    uint16_t frame_flags;
    uint8_t unexplained; // Failed guards after which nothing new was recorded.
    uint8_t hits[JIT_TARGET_LIMIT];
    // Classes or functions, as offsets in the generation. For a constant key: its position plus one, and the table;
    // the classes of objects that are indexed come after those.
    uint32_t targets[JIT_TARGET_LIMIT];
} jit_site;

typedef struct zl_profile {
    jit_entry call;
    uint32_t turns;                 // Of its loops, since the last call.
    _Atomic uint32_t waiting_count; // Entries in the queue.
    bool is_recording;
    jit_site sites[];
} zl_profile;

static inline zl_profile *jit_profile_of(const zl_function *function) {
    return atomic_load_explicit(&function->profile, memory_order_acquire);
}

// Whether its arguments are all that a call has to check.
static inline JIT_RACY bool jit_is_plain_code(const zl_function *function) {
    return function->body && !(function->flags & ZL_DEPRECATED) && function->entry != zl_enter_observed;
}

static inline bool jit_has_direct_entry(const zl_function *function) {
    return jit_is_plain_code(function) && !(function->flags & ZL_FUNCTION_VARIADIC);
}

// record.c

// Notes what the instruction is about to meet.
void jit_record(zl_context *cx, zl_frame *frame, const zl_instruction *ip, jit_site *site);
uint16_t jit_kinds_of(zl_value value);
// The hook that a plain read or assignment of the property calls from inside `function`, or NULL.
const zl_function *jit_hook_for(const zl_function *function, const zl_instruction *ip, const zl_property *property);
// Likewise offsetGet() or offsetSet(), if it is PHP code.
const zl_function *jit_offset_method_for(const zl_instruction *ip, const zl_class *class);
// Changes whenever something new has been recorded.
uint16_t jit_digest(const jit_site *site);

// tiers.c

// Runs the instruction in the interpreter, even if compiled code starts there.
ZL_HANDLER(jit_interpret);
// A small function that recorded code calls is recorded too, warm or not, so that it can be inlined.
void jit_notice_callee(zl_context *cx, const zl_function *function);
// A guard of the entry's code has failed at that instruction, which may be an inlined function's.
void jit_count_exit(zl_context *cx, jit_entry *entry, const zl_function *function, uint32_t position, uint16_t digest);
// Either may be NULL, when the function cannot be compiled.
void jit_install(jit_entry *entry, zl_handler code, zl_handler direct);

#pragma GCC visibility pop
