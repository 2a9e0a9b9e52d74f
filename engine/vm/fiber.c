// Fibers. Each has a native stack and a stack of frames, in one mapping that is pooled within the request.
#include "base/stack.h"
#include "vm/coroutine.h"
#include "vm/runtime.h"

#include <errno.h>

enum {
    FRAME_STACK_SIZE = 256 << 20,
    NATIVE_STACK_SIZE = 256 << 20,
    NATIVE_ALLOWANCE = 2 << 20,
    CHARGE = 16 << 10, // What a fiber's stacks count against memory_limit before they grow.
    POOL_LIMIT = 16,
};

typedef struct fiber_stack {
    zl_stack native;
    zl_cleanup cleanup;
    struct fiber_stack *next;
} fiber_stack;

// What belongs to one line of execution.
typedef struct strand {
    zl_frame *frame;
    zl_vm_stack stack;
    struct zl_guard *guard;
    uint32_t destroy_depth;
    int32_t error_reporting;
} strand;

typedef struct fiber {
    enum { UNSTARTED, RUNNING, SUSPENDED, ENDED } status;
    bool threw;
    bool bailed_out;
    bool closing;
    bool stack_grew; // So it is not worth pooling.
    zl_context *cx;
    zl_callable callable;
    zl_value callback; // As it was given.
    zl_value transfer; // Passed by a switch in either direction; in the end, the result.
    const zl_frame *starter;
    fiber_stack *stack;
    zl_frame *bottom;
    zl_object *resumer; // The fiber that this one runs in, or NULL.
    strand other;       // Its own while it is suspended, its resumer's while it runs.
} fiber;

//@ state
typedef struct fiber_state {
    zl_object *current;
    uint32_t blocks;
    uint32_t pooled;
    fiber_stack *pool;
    // While the collector waits for them: the objects still to be destructed, and the fiber that is to do it.
    const zl_value *garbage;
    size_t garbage_count;
    const zl_object *destructing;
    zl_function destructor_loop;
} fiber_state;

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class Fiber handlers(fiber_handlers)
//@ final class FiberError extends Error

// The first frame of every fiber, which links it to the call chain of whoever resumes it.
static const zl_function fiber_base = {.frame_size = sizeof(zl_frame)};

static fiber *fiber_of(const zl_object *object) {
    return ZL_DATA(fiber, object);
}

bool zl_in_fiber(zl_context *cx) {
    return ZL_STATE(cx, fiber_state)->current;
}

uint32_t *zl_fiber_blocks(zl_context *cx) {
    return &ZL_STATE(cx, fiber_state)->blocks;
}

static zl_value refuse(zl_context *cx, const char *message) {
    zl_throw_class(cx, ZL_CLASS(cx, FiberError), 0, "%s", message);
    return zl_undefined();
}

static bool may_switch(zl_context *cx) {
    if (*zl_fiber_blocks(cx)) refuse(cx, "Cannot switch fibers in current execution context");
    return !cx->exception;
}

static void destroy_stack(void *stack) {
    zl_stack_destroy(stack);
}

static fiber_stack *take_stack(zl_context *cx) {
    fiber_state *state = ZL_STATE(cx, fiber_state);
    fiber_stack *stack = state->pool;
    if (stack) {
        state->pool = stack->next;
        state->pooled--;
        return stack;
    }
    stack = zl_alloc_zeroed(cx, sizeof *stack);
    zl_heap_claim(cx, CHARGE);
    if (zl_stack_create(&stack->native, (size_t)FRAME_STACK_SIZE + NATIVE_STACK_SIZE)) {
        zl_cleanup_register(cx, &stack->cleanup, destroy_stack, &stack->native);
        return stack;
    }
    zl_throw(cx, ZL_EXCEPTION, "Fiber stack allocate failed: mmap failed: %m (%d)", errno);
    zl_heap_unclaim(cx, CHARGE);
    zl_free(cx, stack);
    return NULL;
}

static void return_stack(zl_context *cx, fiber_stack *stack, bool reusable) {
    fiber_state *state = ZL_STATE(cx, fiber_state);
    if (reusable && state->pooled < POOL_LIMIT) {
        stack->next = state->pool;
        state->pool = stack;
        state->pooled++;
        return;
    }
    zl_cleanup_run(&stack->cleanup);
    zl_heap_unclaim(cx, CHARGE);
    zl_free(cx, stack);
}

static void swap_strands(zl_context *cx, strand *other) {
    strand own = {cx->frame, cx->stack, cx->guard, cx->destroy_depth, cx->settings.error_reporting};
    cx->frame = other->frame;
    cx->stack = other->stack;
    cx->guard = other->guard;
    cx->destroy_depth = other->destroy_depth;
    cx->settings.error_reporting = other->error_reporting;
    *other = own;
}

static void call_fiber_function(zl_context *cx, void *data) {
    fiber *self = data;
    const zl_frame *starter = self->starter;
    self->transfer = zl_call_with(cx, &self->callable, starter->argument_count, starter->registers,
                                  zl_frame_named_arguments(starter));
    if (cx->exception && zl_exception_is_closing(cx->exception)) cx->exception = NULL;
    self->threw = cx->exception != NULL;
}

static void run_fiber(void *data) {
    fiber *self = data;
    self->bailed_out = !zl_run_guarded(self->cx, call_fiber_function, self);
    const zl_vm_stack *stack = &self->cx->stack;
    const char *last_limit = stack->limit;
    zl_give_back_stack(self->cx);
    self->stack_grew = stack->limit != last_limit;
    self->status = ENDED;
}

static void forget_callable(zl_context *cx, fiber *self) {
    zl_callable_release(cx, &self->callable);
    zl_replace(cx, &self->callback, zl_undefined());
}

// Runs the fiber until it suspends or ends. A pending exception passes along in both directions.
static zl_value switch_into(zl_context *cx, zl_object *object) {
    fiber *self = fiber_of(object);
    fiber_state *state = ZL_STATE(cx, fiber_state);
    self->resumer = state->current;
    state->current = object;
    self->status = RUNNING;
    self->bottom->caller = cx->frame;
    swap_strands(cx, &self->other);
    zl_stack_resume(&self->stack->native);
    swap_strands(cx, &self->other);
    self->bottom->caller = NULL;
    state->current = self->resumer;
    if (self->status != ENDED) {
        zl_value value = self->transfer;
        self->transfer = zl_undefined();
        return value;
    }
    return_stack(cx, self->stack, !self->stack_grew);
    self->stack = NULL;
    if (self->bailed_out) zl_bail_out(cx);
    forget_callable(cx, self);
    return zl_null();
}

//@ function Fiber::__construct(callable $callback)
static void fiber_construct(zl_context *cx, zl_object *object, zl_callable *callback) {
    fiber *self = fiber_of(object);
    if (self->status != UNSTARTED || self->callable.function) {
        refuse(cx, "Cannot call constructor twice");
        return;
    }
    self->callable = zl_callable_retain(callback);
    self->callback = zl_retain(cx->frame->registers[0]);
}

// A fiber does not inherit an `@` around its start.
static int32_t configured_error_reporting(zl_context *cx) {
    const zl_string *level = zl_ini_string(cx, ZL_INI(error_reporting));
    return level ? (int32_t)zl_ini_parse_int(level) : ZL_E_ALL;
}

// With the arguments of the frame `starter`.
static zl_value start(zl_context *cx, zl_object *object, const zl_frame *starter) {
    fiber *self = fiber_of(object);
    self->stack = take_stack(cx);
    if (!self->stack) return zl_undefined();
    zl_stack *native = &self->stack->native;
    self->cx = cx;
    self->starter = starter;
    self->bottom = (zl_frame *)native->base;
    *self->bottom = (zl_frame){.function = &fiber_base};
    self->other = (strand){.frame = self->bottom, .error_reporting = configured_error_reporting(cx)};
    zl_init_vm_stack(&self->other.stack, native->base, FRAME_STACK_SIZE, native->base + FRAME_STACK_SIZE,
                     native->size - FRAME_STACK_SIZE, NATIVE_ALLOWANCE);
    zl_stack_prepare(native, run_fiber, self);
    return switch_into(cx, object);
}

//@ named function Fiber::start(mixed ...$args): mixed
static zl_value fiber_start(zl_context *cx, zl_object *object, zl_arguments arguments) {
    const fiber *self = fiber_of(object);
    if (!may_switch(cx)) return zl_undefined();
    if (self->status != UNSTARTED || !self->callable.function)
        return refuse(cx, "Cannot start a fiber that has already been started");
    return start(cx, object, cx->frame);
}

// Once a destructor has suspended it, the rest are another fiber's job.
static zl_value destruct_in_turn(zl_context *cx, zl_frame *frame) {
    fiber_state *state = ZL_STATE(cx, fiber_state);
    while (state->destructing == state->current && state->garbage_count > 0) {
        zl_object *object = zl_object_retain(state->garbage++->object);
        state->garbage_count--;
        zl_object_destruct(cx, object);
        zl_object_release(cx, object);
    }
    return zl_null();
}

// False if it could not run any, for want of a stack.
static bool destruct_in_new_fiber(zl_context *cx, fiber_state *state) {
    static const zl_frame no_arguments;
    size_t left = state->garbage_count;
    zl_object *pending = zl_exception_take(cx);
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, Fiber));
    state->destructor_loop = (zl_function){.entry = zl_enter_builtin,
                                           .frame_size = sizeof(zl_frame),
                                           .native = destruct_in_turn,
                                           .name = ZL_STR("gc_destructor_fiber")};
    fiber_of(object)->callable.function = &state->destructor_loop;
    state->destructing = object;
    zl_value outcome = start(cx, object, &no_arguments);
    state->destructing = NULL;
    bool has_progressed = state->garbage_count < left;
    zl_release(cx, outcome);
    zl_object_release(cx, object);
    zl_resume_exception(cx, pending);
    return has_progressed;
}

void zl_destruct_garbage(zl_context *cx, const zl_value *objects, size_t count) {
    fiber_state *state = ZL_STATE(cx, fiber_state);
    state->garbage = objects;
    state->garbage_count = count;
    while (state->current && !state->blocks && state->garbage_count > 0 && destruct_in_new_fiber(cx, state)) {
    }
    for (size_t i = count - state->garbage_count; i < count; i++)
        zl_object_destruct(cx, objects[i].object);
}

static bool may_resume(zl_context *cx, const fiber *self) {
    if (may_switch(cx) && self->status != SUSPENDED) refuse(cx, "Cannot resume a fiber that is not suspended");
    return !cx->exception;
}

//@ function Fiber::resume(mixed $value = null): mixed
static zl_value fiber_resume(zl_context *cx, zl_object *object, zl_value value) {
    if (!may_resume(cx, fiber_of(object))) return zl_undefined();
    fiber_of(object)->transfer = zl_retain(value);
    return switch_into(cx, object);
}

//@ function Fiber::getReturn(): mixed
static zl_value fiber_get_return(zl_context *cx, zl_object *object) {
    const fiber *self = fiber_of(object);
    if (self->status == UNSTARTED) return refuse(cx, "Cannot get fiber return value: The fiber has not been started");
    if (self->status != ENDED) return refuse(cx, "Cannot get fiber return value: The fiber has not returned");
    if (self->threw) return refuse(cx, "Cannot get fiber return value: The fiber threw an exception");
    if (self->bailed_out) return refuse(cx, "Cannot get fiber return value: The fiber exited with a fatal error");
    return zl_is_defined(self->transfer) ? zl_retain(self->transfer) : zl_null();
}

//@ function Fiber::isStarted(): bool
static bool fiber_is_started(zl_context *cx, zl_object *object) {
    return fiber_of(object)->status != UNSTARTED;
}

//@ function Fiber::isSuspended(): bool
static bool fiber_is_suspended(zl_context *cx, zl_object *object) {
    return fiber_of(object)->status == SUSPENDED;
}

//@ function Fiber::isRunning(): bool
static bool fiber_is_running(zl_context *cx, zl_object *object) {
    return fiber_of(object)->status == RUNNING;
}

//@ function Fiber::isTerminated(): bool
static bool fiber_is_terminated(zl_context *cx, zl_object *object) {
    return fiber_of(object)->status == ENDED;
}

//@ function Fiber::throw(Throwable $exception): mixed
static zl_value fiber_throw(zl_context *cx, zl_object *object, zl_object *exception) {
    if (!may_resume(cx, fiber_of(object))) return zl_undefined();
    zl_throw_object(cx, zl_object_retain(exception));
    return switch_into(cx, object);
}

//@ static function Fiber::suspend(mixed $value = null): mixed
static zl_value fiber_suspend(zl_context *cx, zl_value value) {
    zl_object *object = ZL_STATE(cx, fiber_state)->current;
    if (!object) return refuse(cx, "Cannot suspend outside of a fiber");
    fiber *self = fiber_of(object);
    if (self->closing) return refuse(cx, "Cannot suspend in a force-closed fiber");
    if (!may_switch(cx)) return zl_undefined();
    self->status = SUSPENDED;
    self->transfer = zl_retain(value);
    zl_stack_suspend(&self->stack->native);
    value = self->transfer;
    self->transfer = zl_undefined();
    return value;
}

//@ static function Fiber::getCurrent(): ?Fiber
static zl_object *fiber_get_current(zl_context *cx) {
    zl_object *current = ZL_STATE(cx, fiber_state)->current;
    return current ? zl_object_retain(current) : NULL;
}

//@ function FiberError::__construct()
static void fiber_error_construct(zl_context *cx, zl_object *self) {
    zl_throw(cx, ZL_ERROR, "The \"FiberError\" class is reserved for internal use and cannot be manually instantiated");
}

static void destruct_fiber(zl_context *cx, zl_object *object) {
    fiber *self = fiber_of(object);
    if (self->status != SUSPENDED) return;
    zl_object *pending = zl_exception_take(cx);
    self->closing = true;
    zl_throw_closing(cx);
    zl_release(cx, switch_into(cx, object));
    zl_resume_exception(cx, pending);
}

// After a fatal error a fiber can go while suspended. Name tables may still point into its stack, which therefore
// stays until the request ends.
static void release_fiber(zl_context *cx, zl_object *object) {
    forget_callable(cx, fiber_of(object));
    zl_replace(cx, &fiber_of(object)->transfer, zl_undefined());
}

static void traverse_fiber(zl_visitor *visitor, zl_object *object) {
    const fiber *self = fiber_of(object);
    zl_callable_traverse(visitor, &self->callable);
    zl_visit(visitor, self->callback);
    zl_visit(visitor, self->transfer);
    for (const zl_frame *frame = self->status == SUSPENDED ? self->other.frame : NULL; frame; frame = frame->caller) {
        zl_traverse_frame(visitor, frame);
    }
}

static const zl_object_handlers fiber_handlers = {
    .data_size = sizeof(fiber),
    .destruct = destruct_fiber,
    .release = release_fiber,
    .traverse = traverse_fiber,
};

zl_frame *zl_fiber_frame(zl_context *cx, zl_object *object) {
    if (fiber_of(object)->status != RUNNING)
        return fiber_of(object)->status == SUSPENDED ? fiber_of(object)->other.frame : NULL;
    zl_frame *frame = cx->frame;
    for (zl_object *inner = ZL_STATE(cx, fiber_state)->current; inner != object; inner = fiber_of(inner)->resumer) {
        frame = fiber_of(inner)->other.frame;
    }
    return frame;
}

zl_value zl_fiber_callable(zl_object *object) {
    return fiber_of(object)->callback;
}

zl_array *zl_fiber_backtrace(zl_context *cx, zl_object *object, uint32_t options) {
    zl_frame *bottom = fiber_of(object)->bottom;
    zl_frame *caller = bottom->caller;
    bottom->caller = NULL;
    zl_array *trace = zl_backtrace(cx, zl_fiber_frame(cx, object), options, 0);
    bottom->caller = caller;
    return trace;
}
