// Generators. A suspended generator keeps a copy of its frame, which goes back on the stack for each run, so that the
// calls it makes are ordinary ones.
#include "vm/coroutine.h"
#include "vm/handler.h"

typedef struct generator {
    zl_frame *saved; // NULL once finished.
    zl_frame *running;
    const zl_function *function;
    size_t saved_size; // How much of the frame is in use.
    zl_value value;
    zl_value key;
    zl_value sent; // What the suspended yield will give.
    zl_value result;
    int64_t next_key;
    zl_value delegate; // What `yield from` is walking.
    uint32_t delegate_position;
    uint32_t extra_count; // Of the arguments below the frame.
    bool started;
    bool advanced; // Past its first yield.
    bool closing;
    zl_array *chain;   // The generators below it through `yield from`, outermost first, as last seen.
    zl_object *driver; // While it runs: the generator that was asked to go on.
} generator;

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class Generator implements Iterator handlers(zl_generator_handlers)
//@ class ClosedGeneratorException extends Exception

static generator *generator_of(const zl_object *object) {
    return ZL_DATA(generator, object);
}

// The frame's first temporary.
static zl_object **owner_of(const zl_frame *frame) {
    return &((zl_frame *)frame)->registers[frame->function->local_count].object;
}

static ZL_NOINLINE void move_belongings(zl_context *cx, zl_frame *to, const zl_frame *from) {
    uint32_t count;
    const zl_value *extras = zl_frame_extras(from, &count);
    zl_copy_values(zl_frame_extras(to, &count), extras, count);
    if (to->flags & ZL_FRAME_NAME_TABLE) zl_move_names(cx, from, to);
}

// Not all of a header can change, so `to` may have most of it already.
ZL_INLINE void move_frame(zl_context *cx, zl_frame *to, const zl_frame *from, size_t size, bool has_header) {
    uint32_t flags = from->flags;
    if (!has_header)
        *to = (zl_frame){from->function, .this = from->this, .argument_count = from->argument_count,
                         .closure = from->closure};
    to->flags = flags;
    to->ip = from->ip;
    zl_copy_values(to->registers, from->registers, (size - sizeof *from) / sizeof(zl_value));
    if (ZL_UNLIKELY(flags & (ZL_FRAME_EXTRA_ARGUMENTS | ZL_FRAME_NAMED_ARGUMENTS | ZL_FRAME_NAME_TABLE)))
        move_belongings(cx, to, from);
}

ZL_INLINE zl_value suspend(zl_context *cx, generator *self, zl_frame *frame, size_t size) {
    self->saved_size = size;
    move_frame(cx, self->saved, frame, size, true);
    cx->frame = frame->caller;
    return zl_bool(true);
}

zl_value zl_start_generator(zl_context *cx, zl_frame *frame) {
    uint32_t extra_count;
    zl_frame_extras(frame, &extra_count);
    zl_value *block = zl_alloc(cx, frame->function->frame_size + extra_count * sizeof(zl_value));
    zl_object *object = zl_object_allocate(cx, ZL_CLASS(cx, Generator), NULL);
    if ((frame->flags & (ZL_FRAME_HAS_THIS | ZL_FRAME_OWNS_THIS | ZL_FRAME_OWNS_CLOSURE)) == ZL_FRAME_HAS_THIS) {
        zl_object_retain(frame->this);
        frame->flags |= ZL_FRAME_OWNS_THIS;
    }
    frame->flags |= ZL_FRAME_GENERATOR;
    *owner_of(frame) = object;
    generator_of(object)->saved = (zl_frame *)(block + extra_count);
    *generator_of(object)->saved = *frame;
    generator_of(object)->extra_count = extra_count;
    generator_of(object)->function = frame->function;
    suspend(cx, generator_of(object), frame, sizeof *frame + (frame->function->local_count + 1) * sizeof(zl_value));
    return zl_object_value(object);
}

static zl_value yield_value(zl_context *cx, zl_frame *frame, const zl_instruction *ip) {
    generator *self = generator_of(*owner_of(frame));
    zl_value key = zl_take(cx, frame, ip, zl_kind_b(ip), ip->b, false);
    zl_value value = zl_kind_a(ip) == ZL_TEMPORARY ? *zl_register(frame, ip->a)
                                                   : zl_take(cx, frame, ip, zl_kind_a(ip), ip->a, false);
    if (!zl_is_defined(key)) key = zl_int(self->next_key);
    if (key.tag == ZL_INT && key.integer >= self->next_key && key.integer < INT64_MAX) self->next_key = key.integer + 1;
    zl_replace(cx, &self->value, value);
    zl_replace(cx, &self->key, key);
    if (ZL_UNLIKELY(self->closing)) zl_throw(cx, ZL_ERROR, "Cannot yield from finally in a force-closed generator");
    return cx->exception ? zl_undefined() : suspend(cx, self, frame, (size_t)ip->d);
}

static bool is_generator_value(zl_value value) {
    return value.tag == ZL_TAG_OBJECT && zl_is_generator(value.object);
}

static bool is_driven_by(const zl_object *inner, const zl_object *outer) {
    while (inner != outer && generator_of(inner)->saved && is_generator_value(generator_of(inner)->delegate)) {
        inner = generator_of(inner)->delegate.object;
    }
    return inner == outer;
}

static zl_value yield_from(zl_context *cx, zl_frame *frame, const zl_instruction *ip) {
    generator *self = generator_of(*owner_of(frame));
    zl_value source = zl_take_a(cx, frame, ip);
    if (self->closing) {
        zl_throw(cx, ZL_ERROR, "Cannot use \"yield from\" in a force-closed generator");
    } else if (is_generator_value(source)) {
        const generator *inner = generator_of(source.object);
        if (!inner->saved && !zl_is_defined(inner->result)) {
            zl_throw(cx, ZL_ERROR,
                     "Generator passed to yield from was aborted without proper return and is unable to continue");
        } else if (is_driven_by(source.object, *owner_of(frame))) {
            zl_throw(cx, ZL_ERROR, "Impossible to yield from the Generator being currently run");
        }
    } else if (zl_instance_of(source, ZL_CLASS(cx, Traversable))) {
        zl_object *iterator = zl_iterator_open(cx, source.object);
        zl_replace(cx, &source, iterator ? zl_object_value(iterator) : zl_undefined());
        if (iterator && !zl_is_generator(iterator)) zl_iterator_rewind(cx, iterator);
    } else if (!zl_is(source, ZL_ARRAY) && !cx->exception) {
        zl_throw(cx, ZL_ERROR, "Can use \"yield from\" only with arrays and Traversables");
    }
    if (cx->exception) {
        zl_release(cx, source);
        return zl_undefined();
    }
    self->delegate = source;
    self->delegate_position = 0;
    return suspend(cx, self, frame, (size_t)ip->d);
}

static ZL_NOINLINE ZL_HANDLER(yield_slowly) {
    frame->ip = ip;
    zl_value outcome = (ip->opcode == ZL_OP_YIELD ? yield_value : yield_from)(cx, frame, ip);
    if (ZL_UNLIKELY(!zl_is_defined(outcome))) ZL_TAIL zl_raise_here(cx, frame, ip);
    return outcome;
}

// False, with nothing done, where a warning, a destructor or an error may follow.
ZL_INLINE bool yield_quickly(generator *self, zl_frame *frame, const zl_instruction *ip, zl_operand_kind A,
                             zl_operand_kind B) {
    zl_value value = zl_look(frame, ip, A, ip->a);
    zl_value key = B == ZL_NONE ? zl_int(self->next_key) : zl_look(frame, ip, B, ip->b);
    bool frees = zl_is_counted(self->key) || (zl_is_counted(self->value) && self->value.counted->refs == 1);
    if (ZL_UNLIKELY(frees || self->closing || !zl_is_defined(value) || !zl_accepts(ZL_TYPE_MIXED, key))) return false;
    if (key.tag == ZL_INT && key.integer >= self->next_key && key.integer < INT64_MAX) self->next_key = key.integer + 1;
    if (zl_is_counted(self->value)) self->value.counted->refs--;
    self->value = zl_own(A, value);
    self->key = zl_own(B, key);
    return true;
}

#define YIELD(name, a, b, c)                                                                                           \
    static ZL_HANDLER(name##_##a##b) {                                                                                 \
        generator *self = generator_of(frame->registers[ip->e].object);                                                \
        if (!yield_quickly(self, frame, ip, a, b)) ZL_TAIL yield_slowly(cx, frame, ip);                                \
        frame->ip = ip;                                                                                                \
        return suspend(cx, self, frame, (size_t)ip->d);                                                                \
    }
#define YIELD_ENTRY(name, a, b, c) [(a) | (b) << 2] = name##_##a##b,

A_REGISTER(B_PLACE, C_NONE, YIELD, yield)

zl_handler zl_choose_yield_handler(const zl_instruction *ip) {
    static const zl_handler handlers[ZL_KIND_COMBINATIONS] = {A_REGISTER(B_PLACE, C_NONE, YIELD_ENTRY, yield)};
    zl_handler handler = ip->opcode == ZL_OP_YIELD ? handlers[zl_kind_a(ip) | zl_kind_b(ip) << 2] : NULL;
    return handler ? handler : yield_slowly;
}

zl_value zl_finish_generator(zl_context *cx, zl_frame *frame, const zl_instruction *ip) {
    generator *self = generator_of(*owner_of(frame));
    self->result = zl_take_a(cx, frame, ip);
    zl_leave_frame(cx, frame);
    return zl_null();
}

ZL_INLINE zl_frame *place_on_stack(const zl_context *cx, const generator *self) {
    return (zl_frame *)((zl_value *)zl_stack_top(cx) + self->extra_count);
}

// Runs the generator's own code to its next yield or its end. A pending exception is thrown at the suspended yield.
ZL_INLINE void run_from(zl_context *cx, generator *self, zl_object *driver, bool in_handler) {
    zl_frame *frame = place_on_stack(cx, self);
    zl_frame *saved = self->saved;
    if (!zl_check_depth(cx) || !zl_ensure_stack(cx, frame, saved->function->frame_size)) return;
    move_frame(cx, frame, saved, self->saved_size, false);
    frame->caller = cx->frame;
    cx->frame = self->running = frame;
    self->driver = driver;
    self->started = true;
    const zl_instruction *ip = frame->ip;
    zl_value sent = zl_is_defined(self->sent) ? self->sent : zl_null();
    self->sent = zl_undefined();
    if (zl_kind_c(ip) == ZL_TEMPORARY && !cx->exception) {
        *zl_register(frame, ip->c) = sent;
    } else {
        zl_release(cx, sent);
    }
    zl_handler handler = ZL_UNLIKELY(cx->exception) ? zl_raise_here : (++ip)->handler;
    zl_value outcome = in_handler ? handler(cx, frame, ip) : zl_invoke(cx, frame, handler, ip);
    self->running = NULL;
    if (outcome.tag == ZL_TRUE) return;
    self->saved = NULL;
    zl_free(cx, (zl_value *)saved - self->extra_count);
}

ZL_INLINE void run(zl_context *cx, generator *self, zl_object *driver) {
    run_from(cx, self, driver, false);
}

static bool delegates_to_live_generator(const generator *self) {
    return is_generator_value(self->delegate) && generator_of(self->delegate.object)->saved;
}

// Others may have moved the chain on since it was last seen, but only at its inner end.
static zl_object *find_innermost(zl_context *cx, zl_object *object) {
    generator *self = generator_of(object);
    zl_array *chain = self->chain;
    while (chain && chain->used > 0 && !generator_of(chain->values[chain->used - 1].object)->saved) {
        zl_release(cx, zl_array_pop(cx, chain));
    }
    zl_object *innermost = chain && chain->used > 0 ? chain->values[chain->used - 1].object : object;
    while (delegates_to_live_generator(generator_of(innermost))) {
        innermost = generator_of(innermost)->delegate.object;
        if (!self->chain) self->chain = zl_array_new(cx, 3);
        zl_array_push(cx, self->chain, zl_retain(zl_object_value(innermost)));
    }
    return innermost;
}

ZL_INLINE zl_object *innermost_of(zl_context *cx, zl_object *object) {
    return ZL_LIKELY(generator_of(object)->delegate.tag != ZL_TAG_OBJECT) ? object : find_innermost(cx, object);
}

// Takes the next element of an array or an iterator that is being delegated to.
static bool step_delegate(zl_context *cx, generator *self) {
    zl_value source = self->delegate;
    if (zl_is(source, ZL_ARRAY)) {
        uint32_t position = zl_array_skip_holes(source.array, self->delegate_position);
        if (position >= source.array->used) return false;
        self->delegate_position = position + 1;
        zl_replace(cx, &self->value, zl_retain(zl_deref(source.array->values[position])));
        zl_replace(cx, &self->key, zl_retain(zl_array_key_at(source.array, position)));
        return !cx->exception;
    }
    self->running = self->saved; // The iterator must not resume this generator.
    if (self->delegate_position) zl_iterator_next(cx, source.object);
    self->delegate_position = 1;
    bool valid = !cx->exception && zl_iterator_valid(cx, source.object);
    if (valid) zl_replace(cx, &self->value, zl_iterator_current(cx, source.object));
    if (valid && !cx->exception) zl_replace(cx, &self->key, zl_iterator_key(cx, source.object));
    self->running = NULL;
    return valid && !cx->exception;
}

// Whether the generator has a new element without running; otherwise its `yield from` is over.
static bool continue_delegation(zl_context *cx, generator *self) {
    bool to_generator = is_generator_value(self->delegate);
    if (!to_generator && !cx->exception && step_delegate(cx, self)) return true;
    zl_value result = to_generator ? generator_of(self->delegate.object)->result : zl_null();
    if (!zl_is_defined(result) && !cx->exception) {
        zl_throw_class(cx, ZL_CLASS(cx, ClosedGeneratorException), 0,
                       "Generator yielded from aborted, no return value available");
    }
    zl_replace(cx, &self->sent, zl_retain(result));
    zl_replace(cx, &self->delegate, zl_undefined());
    return false;
}

// Backtraces show the generator while its delegate runs, so a copy of its frame stands on the stack.
static bool continue_delegation_in_frame(zl_context *cx, generator *self, zl_object *driver) {
    const zl_frame *saved = self->saved;
    zl_frame *view = place_on_stack(cx, self);
    if (zl_is(self->delegate, ZL_ARRAY) || saved->flags & ZL_FRAME_NAME_TABLE) return continue_delegation(cx, self);
    if (!zl_ensure_stack(cx, view, saved->function->frame_size)) return false;
    move_frame(cx, view, saved, self->saved_size, false);
    view->caller = cx->frame;
    cx->frame = view;
    self->driver = driver;
    bool has_element = continue_delegation(cx, self);
    cx->frame = view->caller;
    return has_element;
}

static bool refuse_if_running(zl_context *cx, const generator *self) {
    if (self->running) zl_throw(cx, ZL_ERROR, "Cannot resume an already running generator");
    return self->running;
}

static ZL_NOINLINE void resume_chain(zl_context *cx, zl_object *object) {
    while (generator_of(object)->saved) {
        zl_object *innermost = innermost_of(cx, object);
        generator *current = generator_of(innermost);
        if (refuse_if_running(cx, current)) return;
        if (zl_is_defined(current->delegate) && continue_delegation_in_frame(cx, current, object)) return;
        zl_object_retain(innermost);
        run(cx, current, object);
        bool yielded = current->saved && !zl_is_defined(current->delegate);
        bool joined =
            current->saved && delegates_to_live_generator(current) && generator_of(find_innermost(cx, object))->started;
        zl_object_release(cx, innermost);
        if (yielded || joined) return;
    }
}

ZL_INLINE void resume_from(zl_context *cx, zl_object *object, bool in_handler) {
    generator *self = generator_of(object);
    self->advanced = self->started;
    if (!self->saved) return;
    if (ZL_LIKELY(!zl_is_defined(self->delegate) && !self->running)) {
        run_from(cx, self, object, in_handler);
        if (ZL_LIKELY(!zl_is_defined(self->delegate))) return;
        if (delegates_to_live_generator(self) && generator_of(find_innermost(cx, object))->started) return;
    }
    resume_chain(cx, object);
}

ZL_INLINE void resume(zl_context *cx, zl_object *object) {
    resume_from(cx, object, false);
}

static ZL_NOINLINE void resume_out_of_line(zl_context *cx, zl_object *object) {
    resume(cx, object);
}

ZL_INLINE void ensure_started(zl_context *cx, zl_object *object) {
    if (ZL_UNLIKELY(!generator_of(object)->started)) resume_out_of_line(cx, object);
}

//@ function Generator::rewind(): void
void zl_generator_rewind(zl_context *cx, zl_object *object) {
    ensure_started(cx, object);
    if (generator_of(object)->advanced && !cx->exception)
        zl_throw(cx, ZL_EXCEPTION, "Cannot rewind a generator that was already run");
}

//@ function Generator::next(): void
void zl_generator_next(zl_context *cx, zl_object *object) {
    ensure_started(cx, object);
    if (!cx->exception) resume(cx, object);
}

static ZL_NOINLINE bool peek_through_chain(zl_context *cx, zl_object *object, zl_value *value, zl_value *key) {
    ensure_started(cx, object);
    const generator *current = generator_of(innermost_of(cx, object));
    // Another consumer has exhausted the inner generator, whose last element stays the current one.
    if (ZL_UNLIKELY(is_generator_value(current->delegate))) {
        if (!zl_is_defined(generator_of(current->delegate.object)->result) && !current->running) {
            resume_out_of_line(cx, object);
            return !cx->exception && peek_through_chain(cx, object, value, key);
        }
        current = generator_of(current->delegate.object);
    }
    *value = zl_is_defined(current->value) ? current->value : zl_null();
    *key = zl_is_defined(current->key) ? current->key : zl_null();
    return generator_of(object)->saved;
}

ZL_INLINE bool peek(zl_context *cx, zl_object *object, zl_value *value, zl_value *key) {
    const generator *self = generator_of(object);
    if (ZL_UNLIKELY(!zl_is_defined(self->value) || self->delegate.tag == ZL_TAG_OBJECT)) {
        zl_value found[2];
        bool valid = peek_through_chain(cx, object, &found[0], &found[1]);
        *value = found[0];
        *key = found[1];
        return valid;
    }
    *value = self->value;
    *key = self->key;
    return self->saved;
}

bool zl_generator_peek(zl_context *cx, zl_object *object, zl_value *value, zl_value *key) {
    return peek(cx, object, value, key);
}

// foreach over anything but an array, of which a generator is worth a way of its own.
ZL_INLINE zl_next step_object_from(zl_context *cx, zl_frame *frame, const zl_instruction *ip, bool in_handler) {
    zl_value *registers = zl_register(frame, ip->a);
    zl_object *object = registers[0].object;
    bool usual = registers[0].tag == ZL_TAG_OBJECT && zl_is_generator(object) && generator_of(object)->started;
    if (!usual || atomic_load_explicit(&cx->interrupt, memory_order_relaxed)) return zl_run_iterate_next(cx, frame, ip);
    if (registers[1].integer++ > 0) resume_from(cx, object, in_handler);
    zl_value value, key;
    bool valid = !cx->exception && peek(cx, object, &value, &key);
    if (valid && !cx->exception) {
        if (zl_kind_b(ip) != ZL_NONE) key = zl_retain(key);
        zl_deliver(cx, frame, zl_kind_c(ip), ip->c, zl_retain(zl_deref(value)), false);
        if (zl_kind_b(ip) != ZL_NONE) zl_deliver(cx, frame, zl_kind_b(ip), ip->b, key, false);
    }
    return cx->exception ? NULL : valid ? zl_jump(ip, ip->d) : ip + 1;
}

zl_next zl_step_iteration(zl_context *cx, zl_frame *frame, const zl_instruction *ip) {
    return ip->flags ? zl_run_iterate_next(cx, frame, ip) : step_object_from(cx, frame, ip, false);
}

static ZL_HANDLER(step_object) {
    zl_next next = step_object_from(cx, frame, frame->ip, true);
    if (!next) next = &zl_raising;
    ZL_TAIL next->handler(cx, frame, next);
}

const zl_instruction zl_stepping_object = {.handler = step_object};

bool zl_generator_check_iterable(zl_context *cx, zl_object *object, bool by_reference) {
    const zl_frame *frame = generator_of(object)->saved;
    if (!frame) {
        zl_throw(cx, ZL_EXCEPTION, "Cannot traverse an already closed generator");
    } else if (by_reference && !(frame->function->flags & ZL_FUNCTION_RETURNS_REFERENCE)) {
        zl_throw(cx, ZL_EXCEPTION,
                 "You can only iterate a generator by-reference if it declared that it yields by-reference");
    }
    return !cx->exception;
}

//@ function Generator::valid(): bool
static bool generator_valid(zl_context *cx, zl_object *self) {
    zl_value value, key;
    return peek(cx, self, &value, &key);
}

//@ function Generator::current(): mixed
static zl_value generator_current(zl_context *cx, zl_object *self) {
    zl_value value, key;
    return peek(cx, self, &value, &key) ? zl_retain(zl_deref(value)) : zl_null();
}

//@ function Generator::key(): mixed
static zl_value generator_key(zl_context *cx, zl_object *self) {
    zl_value value, key;
    return peek(cx, self, &value, &key) ? zl_retain(key) : zl_null();
}

//@ function Generator::send(mixed $value): mixed
static zl_value generator_send(zl_context *cx, zl_object *self, zl_value value) {
    ensure_started(cx, self);
    if (cx->exception) return zl_undefined();
    generator *current = generator_of(innermost_of(cx, self));
    if (!current->running) zl_replace(cx, &current->sent, zl_retain(value));
    resume(cx, self);
    return generator_current(cx, self);
}

//@ function Generator::throw(Throwable $exception): mixed
static zl_value generator_throw(zl_context *cx, zl_object *self, zl_object *exception) {
    ensure_started(cx, self);
    zl_throw_object(cx, zl_object_retain(exception));
    resume_out_of_line(cx, self);
    return generator_current(cx, self);
}

//@ function Generator::getReturn(): mixed
static zl_value generator_get_return(zl_context *cx, zl_object *self) {
    ensure_started(cx, self);
    zl_value result = generator_of(self)->result;
    if (!zl_is_defined(result) && !cx->exception)
        zl_throw(cx, ZL_EXCEPTION, "Cannot get return value of a generator that hasn't returned");
    return zl_retain(result);
}

//@ function Generator::__debugInfo(): array
static zl_array *generator_debug_info(zl_context *cx, zl_object *self) {
    zl_array *info = zl_array_new(cx, 1);
    const zl_function *function = generator_of(self)->function;
    // Unlike a message, this shows the whole name of an anonymous class, which has a NUL in it.
    zl_buffer name = {0};
    if (function->scope) {
        zl_buffer_add_string(cx, &name, function->scope->name);
        zl_buffer_add_text(cx, &name, "::");
    }
    zl_buffer_add_string(cx, &name, function->name);
    zl_array_set(cx, info, ZL_STR("function"), zl_string_value(zl_buffer_finish(cx, &name)));
    return info;
}

// Unwinds the suspended frame, through its finally blocks or past them.
static void close_generator(zl_context *cx, zl_object *object, bool run_finally) {
    generator *self = generator_of(object);
    if (self->running) return; // In a suspended fiber, which unwinds it when it goes.
    zl_array *chain = self->chain;
    self->chain = NULL;
    zl_array_release(cx, chain);
    zl_replace(cx, &self->delegate, zl_undefined());
    if (!self->saved) return;
    zl_reveal_frames(cx);
    zl_object *pending = zl_exception_take(cx);
    self->closing = true;
    (run_finally ? zl_throw_closing : zl_throw_exit)(cx);
    run(cx, self, object);
    if (cx->exception && (!run_finally ? zl_exception_is_exit : zl_exception_is_closing)(cx->exception))
        cx->exception = NULL;
    zl_resume_exception(cx, pending);
}

static void destruct_generator(zl_context *cx, zl_object *object) {
    close_generator(cx, object, true);
}

static void release_generator(zl_context *cx, zl_object *object) {
    generator *self = generator_of(object);
    close_generator(cx, object, false);
    zl_replace(cx, &self->value, zl_undefined());
    zl_replace(cx, &self->key, zl_undefined());
    zl_replace(cx, &self->sent, zl_undefined());
    zl_replace(cx, &self->result, zl_undefined());
}

static void traverse_header(zl_visitor *visitor, const zl_frame *frame) {
    if (frame->flags & ZL_FRAME_OWNS_THIS) zl_visit(visitor, zl_object_value(frame->this));
    if (frame->flags & ZL_FRAME_OWNS_CLOSURE) zl_visit(visitor, zl_object_value(frame->closure));
}

void zl_traverse_frame(zl_visitor *visitor, const zl_frame *frame) {
    const zl_body *body = frame->function->body;
    if (frame->flags & (ZL_FRAME_LEAVING | ZL_FRAME_BORROWS)) return;
    traverse_header(visitor, frame);
    uint32_t count = body ? frame->function->local_count : frame->argument_count;
    for (uint32_t i = 0; i < count; i++)
        zl_visit(visitor, frame->registers[i]);
    if (!body) return;
    const zl_value *extras = zl_frame_extras(frame, &count);
    for (uint32_t i = 0; i < count; i++)
        zl_visit(visitor, extras[i]);
    size_t position = (size_t)(frame->ip - frame->function->code);
    for (uint32_t i = 0; i < body->live_range_count; i++) {
        const zl_live_range *range = &body->live_ranges[i];
        if (position < range->start || position >= range->end) continue;
        const zl_value *registers = zl_register(frame, range->offset);
        if (range->kind == ZL_LIVE_CALL) {
            traverse_header(visitor, (const zl_frame *)registers);
            continue;
        }
        zl_visit(visitor, registers[0]);
        if (range->kind == ZL_LIVE_FINALLY) zl_visit(visitor, registers[1]);
    }
}

static void traverse_generator(zl_visitor *visitor, zl_object *object) {
    const generator *self = generator_of(object);
    zl_visit(visitor, self->value);
    zl_visit(visitor, self->key);
    zl_visit(visitor, self->sent);
    zl_visit(visitor, self->result);
    zl_visit(visitor, self->delegate);
    if (self->chain) zl_visit(visitor, zl_array_value(self->chain));
    if (self->saved && !self->running) zl_traverse_frame(visitor, self->saved);
}

static void refuse_new_generator(zl_context *cx, const zl_class *class) {
    zl_throw(cx, ZL_ERROR, "The \"Generator\" class is reserved for internal use and cannot be manually instantiated");
}

const zl_object_handlers zl_generator_handlers = {
    .data_size = sizeof(generator),
    .goes_quietly = true,
    .destruct = destruct_generator,
    .release = release_generator,
    .traverse = traverse_generator,
    .refuse_new = refuse_new_generator,
};

const zl_frame *zl_delegating_frame(const zl_frame *frame, uint32_t index) {
    const zl_object *object = *owner_of(frame);
    const zl_object *driver = generator_of(object)->driver;
    const zl_array *chain = driver && driver != object ? generator_of(driver)->chain : NULL;
    if (!chain || index >= chain->used) return NULL;
    return generator_of(index + 1 == chain->used ? driver : chain->values[chain->used - 2 - index].object)->saved;
}

const zl_function *zl_generator_function(const zl_object *object) {
    return generator_of(object)->function;
}

zl_frame *zl_generator_frame(zl_object *object) {
    const generator *self = generator_of(object);
    return self->saved && self->running ? self->running : self->saved;
}

zl_object *zl_generator_innermost(zl_context *cx, zl_object *object) {
    return innermost_of(cx, object);
}

zl_array *zl_generator_backtrace(zl_context *cx, zl_object *object, uint32_t options) {
    zl_object *innermost = innermost_of(cx, object);
    zl_frame *frame = zl_generator_frame(innermost);
    zl_frame *caller = frame->caller;
    zl_object *driver = generator_of(innermost)->driver;
    frame->caller = NULL;
    generator_of(innermost)->driver = object;
    zl_array *trace = zl_backtrace(cx, frame, options, 0);
    generator_of(innermost)->driver = driver;
    frame->caller = caller;
    return trace;
}
