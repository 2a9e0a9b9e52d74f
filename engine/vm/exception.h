// Exceptions, backtraces and the handlers that scripts install.
#pragma once
#include "value/error.h"
#include "vm/frame.h"

// The slots that Exception and Error declare, in this order.
typedef enum zl_throwable_slot {
    ZL_THROWABLE_MESSAGE,
    ZL_THROWABLE_STRING,
    ZL_THROWABLE_CODE,
    ZL_THROWABLE_FILE,
    ZL_THROWABLE_LINE,
    ZL_THROWABLE_TRACE,
    ZL_THROWABLE_PREVIOUS,
} zl_throwable_slot;

// With file, line and trace filled in, and no constructor run.
ZL_MUST_USE zl_object *zl_exception_new(zl_context *cx, const zl_class *class, zl_string *message, int64_t code);
// Hands the pending exception, or NULL, to the caller.
ZL_MUST_USE zl_object *zl_exception_take(zl_context *cx);
// Takes `previous` over and hangs it at the end of the chain.
void zl_exception_chain(zl_context *cx, zl_object *exception, zl_object *previous);

// Starts to unwind for exit(): no catch or finally runs, but locals are released.
void zl_throw_exit(zl_context *cx);
// Whether this is that, or the unwinding of a destroyed fiber: C code must not swallow either.
bool zl_exception_is_exit(const zl_object *exception);

// Deals with whatever is pending when no PHP code is left to catch it: clears an exit, or calls the script's handler,
// or reports "Uncaught ..." without bailing out. True if nothing was pending or the handler took it.
bool zl_handle_uncaught(zl_context *cx);

enum { ZL_BACKTRACE_PROVIDE_OBJECT = 1, ZL_BACKTRACE_IGNORE_ARGUMENTS = 2 };

// The calls that led to `frame`, starting with its own. A limit of 0 is none.
ZL_MUST_USE zl_array *zl_backtrace(zl_context *cx, const zl_frame *frame, uint32_t options, int64_t limit);
// "#0 file(line): f()\n" and so on; with `main`, ends in "#n {main}".
ZL_MUST_USE zl_string *zl_backtrace_to_string(zl_context *cx, zl_array *trace, bool main);
// A scalar or enum case as traces show it; false, with nothing added, for any other value.
bool zl_buffer_add_scalar(zl_context *cx, zl_buffer *buffer, zl_value value, size_t string_limit);

// While `class` is not NULL, warnings become exceptions of it. Gives the class that was set before.
const zl_class *zl_warnings_throw(zl_context *cx, const zl_class *class);

// What set_error_handler() and set_exception_handler() have installed. Undefined is none.
//@ state
typedef struct zl_script_handlers {
    zl_value error;
    zl_value exception;
    int64_t error_mask;
    zl_array *error_stack; // Earlier handlers (null for none) and masks, in pairs; or NULL.
    zl_array *exception_stack;
    const zl_class *warning_class;
} zl_script_handlers;
