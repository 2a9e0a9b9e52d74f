// ReflectionGenerator and ReflectionFiber.
#include "ext/reflection/reflection.h"

#include "vm/coroutine.h"

//@ function ReflectionGenerator::__construct(Generator $generator)
//@ function ReflectionFiber::__construct(Fiber $fiber)
static void coroutine_construct(zl_context *cx, zl_object *self, zl_object *coroutine) {
    zl_reflector_set(cx, self, (zl_reflector){coroutine, .held = zl_retain(zl_object_value(coroutine))}, NULL, NULL);
}

static zl_object *coroutine_of(zl_context *cx, zl_object *self) {
    return (zl_object *)zl_subject(cx, self);
}

// NULL on an exception.
static const zl_frame *generator_frame(zl_context *cx, zl_object *self) {
    const zl_frame *frame = coroutine_of(cx, self) ? zl_generator_frame(coroutine_of(cx, self)) : NULL;
    if (!frame) zl_reflection_throw(cx, 0, "Cannot fetch information from a closed Generator");
    return frame;
}

//@ function ReflectionGenerator::getExecutingLine(): int
static int64_t generator_get_executing_line(zl_context *cx, zl_object *self) {
    return generator_frame(cx, self) ? zl_frame_line(generator_frame(cx, self)) : 0;
}

//@ function ReflectionGenerator::getExecutingFile(): string
static zl_string *generator_get_executing_file(zl_context *cx, zl_object *self) {
    return generator_frame(cx, self) ? generator_frame(cx, self)->function->origin.file : NULL;
}

//@ function ReflectionGenerator::getTrace(int $options = DEBUG_BACKTRACE_PROVIDE_OBJECT): array
static zl_array *generator_get_trace(zl_context *cx, zl_object *self, int64_t options) {
    return generator_frame(cx, self) ? zl_generator_backtrace(cx, coroutine_of(cx, self), (uint32_t)options) : NULL;
}

//@ function ReflectionGenerator::getFunction(): ReflectionFunctionAbstract
static zl_object *generator_get_function(zl_context *cx, zl_object *self) {
    zl_object *generator = coroutine_of(cx, self);
    if (!generator) return NULL;
    const zl_function *function = zl_generator_function(generator);
    const zl_frame *frame = zl_generator_frame(generator);
    zl_object *closure = frame && frame->flags & ZL_FRAME_OWNS_CLOSURE ? frame->closure : NULL;
    bool is_method = function->scope && !closure && !(function->flags & ZL_FUNCTION_CLOSURE);
    return is_method ? zl_reflect_method(cx, function->scope, function, NULL)
                     : zl_reflect_function(cx, function, closure);
}

//@ function ReflectionGenerator::getThis(): ?object
static zl_object *generator_get_this(zl_context *cx, zl_object *self) {
    const zl_frame *frame = generator_frame(cx, self);
    return frame && zl_frame_this(frame) ? zl_object_retain(frame->this) : NULL;
}

//@ function ReflectionGenerator::getExecutingGenerator(): Generator
static zl_object *generator_get_executing_generator(zl_context *cx, zl_object *self) {
    return generator_frame(cx, self) ? zl_object_retain(zl_generator_innermost(cx, coroutine_of(cx, self))) : NULL;
}

//@ function ReflectionGenerator::isClosed(): bool
static bool generator_is_closed(zl_context *cx, zl_object *self) {
    return coroutine_of(cx, self) && !zl_generator_frame(coroutine_of(cx, self));
}

// The innermost frame of PHP code. NULL when there is none, or on an exception.
static const zl_frame *fiber_frame(zl_context *cx, zl_object *self) {
    const zl_frame *frame = coroutine_of(cx, self) ? zl_fiber_frame(cx, coroutine_of(cx, self)) : NULL;
    if (!frame && !cx->exception)
        zl_throw(cx, ZL_ERROR, "Cannot fetch information from a fiber that has not been started or is terminated");
    while (frame && !frame->function->body) {
        frame = frame->caller;
    }
    return frame;
}

//@ function ReflectionFiber::getFiber(): Fiber
static zl_object *fiber_get_fiber(zl_context *cx, zl_object *self) {
    return coroutine_of(cx, self) ? zl_object_retain(coroutine_of(cx, self)) : NULL;
}

//@ function ReflectionFiber::getExecutingFile(): ?string
static zl_string *fiber_get_executing_file(zl_context *cx, zl_object *self) {
    return fiber_frame(cx, self) ? fiber_frame(cx, self)->function->origin.file : NULL;
}

//@ function ReflectionFiber::getExecutingLine(): ?int
static zl_value fiber_get_executing_line(zl_context *cx, zl_object *self) {
    const zl_frame *frame = fiber_frame(cx, self);
    return frame ? zl_int(zl_frame_line(frame)) : zl_null();
}

//@ function ReflectionFiber::getCallable(): callable
static zl_value fiber_get_callable(zl_context *cx, zl_object *self) {
    zl_value callable = coroutine_of(cx, self) ? zl_fiber_callable(coroutine_of(cx, self)) : zl_null();
    if (!zl_is_defined(callable)) zl_throw(cx, ZL_ERROR, "Cannot fetch the callable from a fiber that has terminated");
    return zl_retain(callable);
}

//@ function ReflectionFiber::getTrace(int $options = DEBUG_BACKTRACE_PROVIDE_OBJECT): array
static zl_array *fiber_get_trace(zl_context *cx, zl_object *self, int64_t options) {
    fiber_frame(cx, self);
    return cx->exception ? NULL : zl_fiber_backtrace(cx, coroutine_of(cx, self), (uint32_t)options);
}
