// Call frames. A frame's registers follow its header; a callee's frame lies over its caller's top temporaries.
#pragma once
#include "value/error.h"

enum {
    ZL_FRAME_HAS_THIS = 1 << 0,
    ZL_FRAME_OWNS_THIS = 1 << 1,
    ZL_FRAME_OWNS_CLOSURE = 1 << 2,
    ZL_FRAME_EXTRA_ARGUMENTS = 1 << 3, // They lie just below the frame.
    ZL_FRAME_NAMED_ARGUMENTS = 1 << 4, // An array of unknown named arguments follows the positional ones.
    ZL_FRAME_NAME_TABLE = 1 << 5,
    ZL_FRAME_MAGIC_NAME = 1 << 6,
    ZL_FRAME_DYNAMIC = 1 << 7, // Called through a value, which compact() and its kin refuse.
    ZL_FRAME_FROM_C = 1 << 8,  // Called back by the engine, so its arguments are checked weakly.
    ZL_FRAME_LEAVING = 1 << 9, // Its locals are being released; it is no longer part of the call chain.
    ZL_FRAME_GENERATOR = 1 << 10,
    ZL_FRAME_ARGUMENT_GAPS = 1 << 11, // A named call left some arguments undefined.
    ZL_FRAME_BORROWS = 1 << 12,       // A built-in that compiled code has lent some of its arguments.
    ZL_FRAME_INCLUDE_SHIFT = 13,      // A script's frame has its zl_include_kind, plus one, from here up.
};

struct zl_frame {
    const zl_function *function;
    union {
        zl_object *this;              // With ZL_FRAME_HAS_THIS.
        const zl_class *called_class; // Otherwise; meaningless when the function has no scope.
    };
    uint32_t flags;
    uint32_t argument_count;
    zl_frame *caller;
    union {
        const zl_instruction *ip;        // Stored before anything that may look at it.
        const zl_function *magic_method; // With ZL_FRAME_MAGIC_NAME, which goes before the frame runs.
    };
    union {
        zl_object *closure;    // With ZL_FRAME_OWNS_CLOSURE.
        zl_string *magic_name; // With ZL_FRAME_MAGIC_NAME.
    };
    zl_value registers[];
};

static inline zl_object *zl_frame_this(const zl_frame *frame) {
    return frame->flags & ZL_FRAME_HAS_THIS ? frame->this : NULL;
}

// What `static` means there, or NULL.
static inline const zl_class *zl_frame_called_class(const zl_frame *frame) {
    if (frame->flags & ZL_FRAME_HAS_THIS) return frame->this->class;
    return frame->function->scope ? frame->called_class : NULL;
}

// The current value of argument `index`, below `argument_count`. Borrowed; may be a reference or undefined.
zl_value zl_frame_argument(const zl_frame *frame, uint32_t index);
// The named arguments that no parameter took, or NULL. Borrowed.
zl_array *zl_frame_named_arguments(const zl_frame *frame);
uint32_t zl_frame_line(const zl_frame *frame);

// The innermost frame that runs PHP code, or NULL.
zl_frame *zl_script_frame(zl_context *cx);
// The class whose private members the running code may use; built-in functions have their caller's.
const zl_class *zl_current_scope(zl_context *cx);
// Whether the running built-in was called from a strict_types file.
bool zl_caller_is_strict(zl_context *cx);
// "name" or "Class::name".
ZL_MUST_USE zl_string *zl_function_display_name(zl_context *cx, const zl_function *function);
