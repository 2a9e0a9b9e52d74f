// What the VM's own files share. Private to vm/ and jit/.
//
// Each instruction has a runtime function that does all of its job; handlers add fast paths in front of it.
// A runtime function finds `frame->ip` stored, and gives the next instruction, or NULL when an exception is pending.
#pragma once
#include "compile/bytecode.h"
#include "compile/observe.h"
#include "value/lifetime.h"
#include "vm/builtin.h"

typedef const zl_instruction *zl_next;

#define ZL_RUNTIME(function) zl_next zl_run_##function(zl_context *cx, zl_frame *frame, const zl_instruction *ip)
#define ZL_DECLARE_RUNTIME(opcode, function, traits) ZL_RUNTIME(function);
ZL_RUNTIME_OPCODES(ZL_DECLARE_RUNTIME)
#undef ZL_DECLARE_RUNTIME

extern zl_next (*const zl_runtime_functions[ZL_OPCODE_COUNT])(zl_context *, zl_frame *, const zl_instruction *);
// The same for the three kinds of call, and a quicker one for ITERATE_NEXT.
ZL_RUNTIME(any_call);
zl_next zl_step_iteration(zl_context *cx, zl_frame *frame, const zl_instruction *ip);

// Provided by jit/: these put counters in front of a function's entry, and of the instructions where code may start.
void zl_jit_watch_entry(zl_function *function);
void zl_jit_watch_code(zl_function *function);

_Static_assert(sizeof(zl_frame) == ZL_FRAME_HEADER_SIZE, "the compiler lays frames out");

// frame.c: operands and results

ZL_INLINE zl_value *zl_register(const zl_frame *frame, int32_t offset) {
    return (zl_value *)((char *)frame + offset);
}

ZL_INLINE zl_frame *zl_frame_at(const zl_frame *frame, int32_t offset) {
    return (zl_frame *)((char *)frame + offset);
}

ZL_INLINE zl_next zl_jump(const zl_instruction *ip, int64_t offset) {
    return (zl_next)((const char *)ip + offset);
}

// As it lies there: it may be undefined or a reference.
ZL_INLINE zl_value zl_peek(const zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind, int32_t offset) {
    return *(const zl_value *)((kind == ZL_CONSTANT ? (const char *)ip : (const char *)frame) + offset);
}

ZL_COLD void zl_warn_undefined_local(zl_context *cx, const zl_frame *frame, int32_t offset);
ZL_COLD void zl_warn_undefined_variable(zl_context *cx, zl_string *name, bool is_global);

// An operand's plain value, owned, so that PHP code may run while it is held. Undefined when there is no operand.
ZL_INLINE zl_value zl_take(zl_context *cx, const zl_frame *frame, const zl_instruction *ip, zl_operand_kind kind,
                           int32_t offset, bool quiet) {
    if (kind == ZL_NONE) return zl_undefined();
    zl_value value = zl_peek(frame, ip, kind, offset);
    if (kind == ZL_TEMPORARY) return ZL_UNLIKELY(value.tag == ZL_TAG_REFERENCE) ? zl_unwrap(cx, value) : value;
    if (ZL_LIKELY(zl_is_defined(value))) return zl_retain(zl_deref(value));
    if (!quiet) zl_warn_undefined_local(cx, frame, offset);
    return zl_null();
}

zl_value zl_take_a(zl_context *cx, const zl_frame *frame, const zl_instruction *ip);
zl_value zl_take_a_quietly(zl_context *cx, const zl_frame *frame, const zl_instruction *ip, bool quiet);
zl_value zl_take_b(zl_context *cx, const zl_frame *frame, const zl_instruction *ip);
// A temporary that holds a reference keeps it.
zl_value zl_take_c(zl_context *cx, const zl_frame *frame, const zl_instruction *ip);
// Operand b as a name.
zl_string *zl_take_name(zl_context *cx, const zl_frame *frame, const zl_instruction *ip);

ZL_INLINE zl_next zl_proceed(const zl_context *cx, const zl_instruction *ip) {
    return cx->exception ? NULL : ip + 1;
}

// Takes the result over and stores it in c, unless an exception is pending.
zl_next zl_finish(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value result);
zl_next zl_finish_test(zl_context *cx, zl_frame *frame, const zl_instruction *ip, bool outcome);
// For an update, whose result is stored only on request.
zl_next zl_finish_update(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value result);
// Every jump that may go backwards serves interrupts.
zl_next zl_finish_jump(zl_context *cx, zl_next target);
void zl_handle_interrupts(zl_context *cx);

ZL_INLINE bool zl_is_strict(const zl_frame *frame) {
    return frame && frame->function->flags & ZL_FUNCTION_STRICT_TYPES;
}

// The frame itself or, if it is being left, the nearest one that is not.
ZL_INLINE zl_frame *zl_live_frame(const zl_frame *frame) {
    while (frame && frame->flags & ZL_FRAME_LEAVING)
        frame = frame->caller;
    return (zl_frame *)frame;
}

// Whether a frame of PHP code is at one of its instructions. While its arguments are checked it is not yet: `ip`
// then counts parameters past the end of the code.
ZL_INLINE bool zl_frame_is_running(const zl_frame *frame) {
    return (size_t)(frame->ip - frame->function->code) < frame->function->body->instruction_count;
}

// unit.c

// Where the data after __halt_compiler() starts in the running file, or -1.
int64_t zl_current_halt_offset(zl_context *cx);
// "include", "eval" and so on.
zl_string *zl_include_name(zl_include_kind kind);

// Inline caches. A word has a class's id in its low half. The first class that a site meets gets the word in the
// instruction; others get one in the context's table, so that shared memory is written once.

ZL_INLINE uint64_t zl_cache_word(const zl_instruction *ip) {
    return __atomic_load_n(&ip->cache, __ATOMIC_ACQUIRE);
}

ZL_INLINE void zl_set_cache_word(const zl_instruction *ip, uint64_t word) {
    __atomic_store_n((uint64_t *)&ip->cache, word, __ATOMIC_RELEASE);
}

enum { ZL_SITE_CLASS_STRIDE = 73 };

ZL_INLINE size_t zl_site_index(const zl_instruction *ip, uint32_t class_id) {
    return (((uintptr_t)ip >> 5) + (uintptr_t)class_id * ZL_SITE_CLASS_STRIDE) % ZL_SITE_CACHE_SIZE;
}

ZL_INLINE struct zl_site_entry *zl_site_entry(zl_context *cx, const zl_instruction *ip, uint32_t class_id) {
    return &cx->site_cache[zl_site_index(ip, class_id)];
}

// 0 on a miss.
ZL_INLINE uint64_t zl_site_word(zl_context *cx, const zl_instruction *ip, uint32_t class_id) {
    const struct zl_site_entry *entry = zl_site_entry(cx, ip, class_id);
    return entry->site == ip && (uint32_t)entry->word == class_id ? entry->word : 0;
}

ZL_INLINE uint64_t zl_cached(zl_context *cx, const zl_instruction *ip, uint32_t class_id) {
    uint64_t word = zl_cache_word(ip);
    return ZL_LIKELY((uint32_t)word == class_id) ? word : zl_site_word(cx, ip, class_id);
}

// Most words have a method, constant or property of the generation in their high half.
ZL_INLINE const void *zl_cached_member(const zl_context *cx, uint64_t word) {
    return cx->code_base + (word >> 32);
}

void zl_cache_for_class(zl_context *cx, const zl_instruction *ip, uint64_t word);
void zl_cache_member(zl_context *cx, const zl_instruction *ip, const zl_class *class, const void *member);

// A property site's word instead has the slot's offset in the object, the kinds that it accepts, and these.
enum {
    ZL_PROPERTY_ACCEPTS_SHIFT = 48,
    ZL_PROPERTY_WRITABLE_BIT = 60,
    ZL_PROPERTY_INITIALIZABLE_BIT = 61,
    ZL_PROPERTY_DYNAMIC_BIT = 62, // Not declared: look among the dynamic properties.
};

// The element for a constant string key, if it is at that position.
ZL_INLINE zl_value *zl_find_at(const zl_array *array, const zl_string *key, uint64_t position) {
    const zl_keys *keys = array->keys;
    if (ZL_LIKELY(keys && position < array->used)) {
        const zl_key_entry *entry = &keys->entries[position];
        zl_value *element = &array->values[position];
        if (ZL_LIKELY(entry->string == key && entry->hash & ZL_HASH_STRING_BIT && zl_is_defined(*element)))
            return element;
    }
    return NULL;
}

// The word is where it was last found.
ZL_INLINE zl_value *zl_find_remembered(const zl_array *array, const zl_string *key, const zl_instruction *ip) {
    return zl_find_at(array, key, zl_cache_word(ip));
}

zl_value *zl_find_and_remember(const zl_array *array, zl_string *key, const zl_instruction *ip);

// update.c: targets and assignment

// A write fetch leaves a pointer to the slot, and in the top of the tag the array or object that it lies in.
ZL_INLINE zl_value zl_indirect(zl_value *slot, const void *owner, bool owner_is_object) {
    return (zl_value){.target = slot, .tag = ((uintptr_t)owner | owner_is_object) << 16 | ZL_INDIRECT};
}

// Operand a of a write, with whatever it lies in pinned, so that the slot stays valid while PHP code runs.
typedef struct zl_target {
    zl_value *slot;
    zl_value pinned; // The owner; or the value itself, for a temporary that is no pointer.
    bool is_local;
} zl_target;

void zl_open_target(const zl_frame *frame, const zl_instruction *ip, zl_target *target);
// If the target was all that kept it alive, an indirect `result` comes back as a copy.
zl_value zl_close_target(zl_context *cx, zl_target *target, zl_value result);

// Takes `value` over and stores it, through a reference and its types. Gives the value as stored, owned.
zl_value zl_assign(zl_context *cx, zl_value *slot, zl_value value, bool strict);
// Any update, by zl_update_flags, of a slot that stays valid. `property` may be NULL. Takes `operand` over.
zl_value zl_update_slot(zl_context *cx, zl_value *slot, const zl_property *property, uint32_t flags, zl_value operand,
                        bool strict);
// Operand c of an update; a step has none.
zl_value zl_take_update_operand(zl_context *cx, const zl_frame *frame, const zl_instruction *ip);
// The new value for an operator or a step.
zl_value zl_updated_value(zl_context *cx, zl_value old, uint32_t flags, zl_value operand);

// dimension.c

ZL_INLINE bool zl_is_present(zl_context *cx, zl_value value, zl_presence presence) {
    if (presence == ZL_PRESENCE_NOT_EMPTY) return zl_to_bool(cx, value);
    return presence == ZL_PRESENCE_EXISTS || zl_kind_of(zl_deref(value)) > ZL_NULL;
}

// Takes the values over. `model`, if given, is a static array with the keys.
ZL_INLINE zl_array *zl_gather_array(zl_context *cx, const zl_array *model, const zl_value *values, uint32_t count) {
    zl_array *array = zl_alloc(cx, sizeof *array + count * sizeof(zl_value));
    *array = (zl_array){
        .refs = 1,
        .count = count,
        .used = count,
        .values = (zl_value *)(array + 1),
        .keys = model ? model->keys : NULL,
        .capacity = count,
        .next_index = model ? model->next_index : INT64_MIN,
    };
    zl_copy_values((zl_value *)(array + 1), values, count);
    return array;
}

void zl_refuse_unpacking(zl_context *cx, zl_error_class class, zl_value source);

// types.c

bool zl_type_accepts_object(zl_context *cx, const zl_type *type, const zl_object *object, const zl_class *scope);

// The usual case of the above: one class, which is loaded.
ZL_INLINE bool zl_type_surely_accepts(const zl_context *cx, const zl_type *type, const zl_object *object) {
    if (type->class_count == 0) return false;
    const zl_type_class *first = type->classes;
    const zl_class *class = ZL_LIKELY(first->name.symbol) ? cx->slots[first->name.symbol->slot] : NULL;
    return class && !first->joins_next && zl_class_is(object->class, class);
}

// These throw PHP's TypeError when they fail.
bool zl_verify_property(zl_context *cx, const zl_property *property, zl_value *value, bool strict);
bool zl_verify_reference(zl_context *cx, zl_reference *reference, zl_value *value, bool strict);
bool zl_verify_binding(zl_context *cx, const zl_property *property, zl_reference *reference, bool strict);
bool zl_verify_argument(zl_context *cx, zl_frame *frame, uint32_t index, zl_value *argument);
bool zl_verify_return(zl_context *cx, zl_frame *frame, zl_value *result);
// Whether null or false may become an array there.
bool zl_verify_array_property(zl_context *cx, const zl_property *property);
bool zl_verify_array_reference(zl_context *cx, const zl_reference *reference);
// "Class::$name of type T", for messages.
zl_string *zl_typed_property_label(zl_context *cx, const zl_property *property);

// property.c

typedef enum zl_lookup_outcome { ZL_DECLARED, ZL_DYNAMIC, ZL_INACCESSIBLE } zl_lookup_outcome;

typedef struct zl_lookup {
    zl_lookup_outcome outcome;
    const zl_property *property; // Set when declared, even if inaccessible or static.
} zl_lookup;

zl_lookup zl_look_up_property(const zl_class *class, zl_string *name, const zl_class *scope);
bool zl_has_special_property(zl_context *cx, zl_object *object, zl_string *name);
// Whether an entry of the layout is what its name means in that scope.
bool zl_sees_property(const zl_class *class, const zl_property *property, const zl_class *scope);
bool zl_may_set(const zl_property *property, const zl_class *scope);
void zl_throw_set_visibility(zl_context *cx, const zl_property *property, const zl_class *scope, const char *verb);

// A property's storage. With no slot and no exception, it has to be read and written through hooks or magic.
typedef struct zl_place {
    zl_value *slot;
    const zl_property *property;
    zl_value owner; // Borrowed.
} zl_place;

zl_place zl_property_place(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope, zl_access access);
// Readies a declared property's slot for what zl_fetch_flags say comes next.
bool zl_prepare_property_slot(zl_context *cx, zl_value *slot, const zl_property *property, uint32_t flags);
// Gives the value as stored, owned.
zl_value zl_store_property(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope, zl_value value);
zl_value zl_call_hook(zl_context *cx, zl_object *object, const zl_function *hook, zl_value value);

// clone.c: whether a clone in progress may still set this readonly property; `use` spends that chance.
bool zl_may_reinitialize(zl_context *cx, const zl_object *object, const zl_property *property, bool use);

// class_state.c

// With its access checks and deprecation. `shown` is the name of the class for messages.
const zl_class_constant *zl_find_class_constant(zl_context *cx, const zl_class *class, const char *shown,
                                                zl_string *name, const zl_class *scope);
// Borrowed. Inside a constant expression it also detects a definition that depends on itself.
zl_value zl_use_class_constant(zl_context *cx, const zl_class_constant *constant, const char *shown, bool in_constant);

// names.c

// Resolves operand a, a class. NULL on an exception.
const zl_class *zl_take_class(zl_context *cx, const zl_frame *frame, const zl_instruction *ip);
const zl_class *zl_relative_class(zl_context *cx, const zl_frame *frame, zl_class_reference reference);
// NULL if there is none that the scope can see.
const zl_property *zl_visible_static_property(const zl_class *class, zl_string *name, const zl_class *scope);
// ", message" or "". NULL on an exception.
zl_string *zl_no_discard_suffix(zl_context *cx, zl_attributes attributes, const zl_class *scope);
// Raises "what is deprecated" with the attribute's text.
void zl_raise_deprecation(zl_context *cx, const zl_string *what, const zl_origin *origin, const zl_class *scope);

// context.c

// Gives back all that the request holds outside its heap's range, and clears its definitions.
void zl_context_let_go(zl_context *cx);

// Where the next frame can go.
ZL_INLINE zl_frame *zl_stack_top(const zl_context *cx) {
    const zl_frame *frame = cx->frame;
    if (!frame) return (zl_frame *)cx->stack.base;
    return (zl_frame *)((char *)frame + frame->function->frame_size + (frame->argument_count + 1) * sizeof(zl_value));
}

void zl_init_vm_stack(zl_vm_stack *stack, char *base, size_t size, char *native_base, size_t native_size,
                      size_t allowance);
// Claims the stack up to `end`; false, with an Error, when there is no more.
bool zl_grow_stack(zl_context *cx, const char *end);
// Stops counting the stack's depth against memory_limit; no frame may be on it.
void zl_give_back_stack(zl_context *cx);

ZL_INLINE bool zl_ensure_stack(zl_context *cx, const zl_frame *frame, size_t size) {
    const char *end = (const char *)frame + size;
    return ZL_LIKELY(end <= cx->stack.limit) || zl_grow_stack(cx, end);
}

// call.c and enter.c

// Runs a handler from C.
zl_value zl_invoke(zl_context *cx, zl_frame *frame, zl_handler handler, const zl_instruction *ip);
// Fills in a frame's header, with counts of what the callable holds.
void zl_prepare_frame(zl_frame *frame, const zl_callable *callable, uint32_t flags);
void zl_release_header(zl_context *cx, const zl_frame *frame);
// For a call that will not happen: releases its header and first `count` arguments.
void zl_abandon_call(zl_context *cx, zl_frame *frame, uint32_t count);
// Adds an array's elements, positional and named, to the frame's arguments. False, with all released, on an exception.
bool zl_bind_arguments(zl_context *cx, zl_frame *frame, const zl_array *arguments);
// The index of the parameter with that name; else that of the variadic one; else UINT32_MAX.
uint32_t zl_parameter_named(const zl_function *function, const zl_string *name);
bool zl_takes_reference(const zl_function *function, uint32_t index);
bool zl_needs_reference(const zl_function *function, uint32_t index);
// "f(): Argument #1 ($name)", for messages.
zl_string *zl_argument_label(zl_context *cx, const zl_function *function, uint32_t index);
// Warns of each argument that a callback wants by reference and gets by value.
void zl_warn_of_values(zl_context *cx, const zl_function *function, uint32_t count, const zl_value *arguments,
                       const zl_array *more);
// As zl_call_with(), but a function that returns a reference gives it.
zl_value zl_call_for_reference(zl_context *cx, const zl_callable *callable, uint32_t count, const zl_value *arguments,
                               zl_array *more);
// Calls a function as the running code's own call would. Takes the arguments over.
zl_value zl_call_directly(zl_context *cx, const zl_function *function, uint32_t count, const zl_value *arguments);

// Everything that entering PHP code can take. Gives the frame, which may have moved; or NULL, with the frame left
// again, on an exception.
zl_frame *zl_enter_frame(zl_context *cx, zl_frame *frame);
// Releases the locals and all else that the running frame owns, and makes its caller current.
void zl_leave_frame(zl_context *cx, zl_frame *frame);
// The arguments beyond the parameters, then any array of named ones.
zl_value *zl_frame_extras(const zl_frame *frame, uint32_t *count);
void zl_warn_deprecated_call(zl_context *cx, const zl_function *function);
// Turns a call of a missing method into one of __call or __callStatic.
void zl_redirect_to_magic(zl_context *cx, zl_frame *frame);
// The copy of a closure's or thunk's function that runs in a scope.
const zl_function *zl_function_variant(zl_context *cx, const zl_function *function, const zl_class *scope,
                                       bool foreign_this);

extern const zl_function zl_magic_trampoline;
extern const zl_function zl_missing_constructor;

ZL_VM_CALL zl_value zl_enter_slowly(zl_context *cx, zl_frame *frame, const zl_instruction *ip);
// What `direct` is until there is machine code.
ZL_VM_CALL zl_value zl_enter_by_entry(zl_context *cx, zl_frame *frame, const zl_instruction *ip);
ZL_VM_CALL zl_value zl_enter_builtin(zl_context *cx, zl_frame *frame, const zl_instruction *ip);
ZL_VM_CALL zl_value zl_enter_magic(zl_context *cx, zl_frame *frame, const zl_instruction *ip);
// Handles the pending exception as if the instruction had thrown it.
ZL_VM_CALL zl_value zl_raise_here(zl_context *cx, zl_frame *frame, const zl_instruction *ip);

// The fast entries see neither gaps nor named arguments.
ZL_INLINE bool zl_needs_slow_entry(const zl_frame *frame) {
    return frame->flags & (ZL_FRAME_ARGUMENT_GAPS | ZL_FRAME_NAMED_ARGUMENTS) && frame->function->body;
}

ZL_INLINE zl_handler zl_entry_for_bound(const zl_frame *frame) {
    zl_handler entry = frame->function->entry;
    return zl_needs_slow_entry(frame) && entry != zl_enter_observed ? zl_enter_slowly : entry;
}

// prepare.c

// self::, parent:: and static:: pass on the class that the caller was called for.
ZL_INLINE const zl_class *zl_forwarded_class(const zl_frame *frame, const zl_class *class) {
    const zl_class *called = zl_frame_called_class(frame);
    return called && zl_class_is(called, class) ? called : class;
}

// The end of NEW. The constructor's frame borrows the object from the register before it.
ZL_INLINE zl_next zl_start_construction(zl_frame *frame, const zl_instruction *ip, zl_object *object,
                                        const zl_function *constructor) {
    zl_register(frame, ip->c)[-1] = zl_object_value(object);
    if (!constructor && ip->flags) return ip + 2;
    zl_frame *callee = zl_frame_at(frame, ip->c);
    callee->function = constructor ? constructor : &zl_missing_constructor;
    callee->this = object;
    callee->flags = ZL_FRAME_HAS_THIS;
    return ip + 1;
}

// arguments.c

// The slow parts of a CALL.
bool zl_place_arguments(zl_context *cx, zl_frame *frame, const zl_instruction *ip);
// The parameter that a CALL_BOUND's argument in place is for, as zl_parameter_named() gives it.
uint32_t zl_parameter_at(const zl_instruction *ip, const zl_function *function, uint32_t position);
// For a CALL_BOUND: gives each named or spread argument its place.
bool zl_bind_call(zl_context *cx, zl_frame *frame, const zl_instruction *ip);

zl_next zl_finish_call(zl_context *cx, zl_frame *frame, const zl_instruction *ip, zl_value result);

// method.c

// What `$object->name()` and `Class::name()` reach from a frame (which may be NULL). Borrowed, but for `magic_name`.
bool zl_find_method(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope, zl_callable *callable);
bool zl_find_static_method(zl_context *cx, const zl_class *class, zl_string *name, const zl_frame *frame,
                           zl_callable *callable);
// The method that `scope` means by a name: its own private one wins. NULL if there is none, visible or not.
const zl_function *zl_method_for_scope(zl_context *cx, const zl_class *class, zl_string *name, const zl_class *scope);
// NULL, with or without an exception, when there is none to call.
const zl_function *zl_constructor_for(zl_context *cx, const zl_class *class, const zl_class *scope);
// `new` without the constructor call.
zl_object *zl_instantiate(zl_context *cx, const zl_class *class);
// "scope Name" or "global scope" is the first of these, then the second.
const char *zl_scope_prefix(const zl_class *scope);
const char *zl_scope_name(const zl_class *scope);

// callable.c

// As zl_is_callable(), with no deprecation raised.
bool zl_is_callable_quietly(zl_context *cx, zl_value value);
// The last "::", or NULL.
const char *zl_find_scope_separator(const zl_string *text);

// closure.c

extern const zl_object_handlers zl_closure_handlers;

ZL_INLINE bool zl_is_closure(const zl_object *object) {
    return object->class->handlers == &zl_closure_handlers;
}

// Its captured variables are left for the caller to set.
zl_object *zl_closure_blank(zl_context *cx, const zl_function *function, zl_object *this, const zl_class *called_class);
zl_object *zl_closure_copy(zl_context *cx, zl_object *closure);

// End it with zl_callable_finish().
ZL_INLINE zl_callable zl_closure_callable(zl_object *closure) {
    zl_callable callable = ZL_DATA(zl_closure, closure)->callable;
    if (ZL_UNLIKELY(callable.magic_name)) zl_string_retain(callable.magic_name);
    return callable;
}

// variables.c

// Makes the frame's locals the table's variables of those names.
void zl_attach_names(zl_context *cx, zl_frame *frame, zl_array *table);
void zl_detach_names(zl_context *cx, zl_frame *frame);
void zl_move_names(zl_context *cx, const zl_frame *from, zl_frame *to);
// After a fatal error: moves the variables of the frames above `survivor` back to their tables.
void zl_rescue_names(zl_context *cx, const zl_frame *survivor);
// The global variable that a BIND_GLOBAL names, made if need be.
zl_value *zl_global_bound_by(zl_context *cx, const zl_instruction *ip);
// A function's static variables in this request; each closure object has its own.
zl_value *zl_statics_of(zl_context *cx, const zl_function *function, zl_object *closure);

// unwind.c

// Finds where the frame handles the pending exception. NULL means nowhere; its temporaries are then released.
zl_next zl_unwind(zl_context *cx, zl_frame *frame);
// Makes an exception that was put aside (or NULL) pending again, as the previous one of any thrown since.
void zl_resume_exception(zl_context *cx, zl_object *earlier);
// Starts an unwinding that runs finally blocks but no catch, to close a generator or a fiber.
void zl_throw_closing(zl_context *cx);
bool zl_exception_is_closing(const zl_object *exception);
// Reports "Uncaught ..." at a level, without bailing out, and releases the exception.
void zl_report_exception(zl_context *cx, zl_object *exception, zl_level level);

// iteration.c

// In the second register of an iteration, when it is not a plain position in an array.
enum { ZL_TAG_CURSOR = ZL_INDIRECT };

void zl_end_iteration(zl_context *cx, zl_value *registers);

// Gives a loop's variable its owned value.
ZL_INLINE void zl_deliver(zl_context *cx, zl_frame *frame, zl_operand_kind kind, int32_t offset, zl_value value,
                          bool binds) {
    zl_value *slot = zl_register(frame, offset);
    if (kind == ZL_NONE || (cx->exception && kind == ZL_TEMPORARY)) {
        zl_release(cx, value);
    } else if (kind == ZL_TEMPORARY) {
        *slot = value;
    } else if (binds || slot->tag != ZL_TAG_REFERENCE) {
        zl_replace(cx, slot, value);
    } else {
        zl_release(cx, zl_assign(cx, slot, value, zl_is_strict(frame)));
    }
}

// generator.c

extern const zl_object_handlers zl_generator_handlers;

ZL_INLINE bool zl_is_generator(const zl_object *object) {
    return object->class->handlers == &zl_generator_handlers;
}

// Shows the collector what a frame that is not running owns.
void zl_traverse_frame(zl_visitor *visitor, const zl_frame *frame);
// The steps of an iteration. The value and the key are borrowed, and the value may be a reference.
void zl_generator_rewind(zl_context *cx, zl_object *object);
void zl_generator_next(zl_context *cx, zl_object *object);
// False once it has finished.
bool zl_generator_peek(zl_context *cx, zl_object *object, zl_value *value, zl_value *key);
// Throws unless foreach may start on it.
bool zl_generator_check_iterable(zl_context *cx, zl_object *object, bool by_reference);
// For a running generator's frame: the frames of those that delegate to it, innermost first, then NULL.
const zl_frame *zl_delegating_frame(const zl_frame *frame, uint32_t index);

// The bodies of the control instructions. Each leaves the frame and gives what the handler returns; but undefined
// with the frame still current means that the instruction has thrown.
zl_value zl_start_generator(zl_context *cx, zl_frame *frame);

zl_value zl_finish_generator(zl_context *cx, zl_frame *frame, const zl_instruction *ip);

// fiber.c: while this count is above 0, fibers cannot switch.
uint32_t *zl_fiber_blocks(zl_context *cx);
