// The files that turn instructions into nodes, each for one kind, and what they share.
#pragma once
#include "jit/builder.h"
#include "jit/helpers.h"

#pragma GCC visibility push(hidden)

// arithmetic.c

// Any update but a binding. `seen` is the feedback on the place's old value; `property` may be NULL.
void jit_update(jit_builder *builder, jit_place place, uint32_t seen, const zl_property *property);
void jit_lower_arithmetic(jit_builder *builder);
void jit_lower_cast(jit_builder *builder);
void jit_lower_update(jit_builder *builder);

// tests.c

ir_condition jit_truth(jit_builder *builder, jit_slot slot, uint32_t seen);
// For an instruction that stands for a built-in: that no function of the namespace has taken its place.
void jit_require_builtin(jit_builder *builder);
void jit_lower_test(jit_builder *builder);

// strings.c

ir_node *jit_length(jit_builder *builder, ir_node *string);
ir_node *jit_byte_at(jit_builder *builder, ir_node *string, ir_node *index);
jit_value jit_byte_string(jit_builder *builder, ir_node *byte);
// A string that may be static or counted.
jit_value jit_string_at(jit_builder *builder, ir_node *string);
ir_condition jit_same_strings(jit_builder *builder, ir_node *left, ir_node *right);
void jit_append(jit_builder *builder, jit_place place, uint32_t seen, jit_operand operand);
// `$string[$index] = $byte`
void jit_assign_byte(jit_builder *builder);
void jit_lower_string(jit_builder *builder);

// control.c
void jit_lower_control(jit_builder *builder);

// arrays.c

typedef struct jit_key {
    ir_node *node;
    enum { JIT_KEY_INT, JIT_KEY_NAME, JIT_KEY_STRING } kind; // A name is a constant that does not look like an integer.
} jit_key;

ir_node *jit_array_field(jit_builder *builder, ir_node *array, size_t offset, uint32_t width);
#define JIT_ARRAY_FIELD(builder, array, member)                                                                        \
    jit_array_field(builder, array, offsetof(zl_array, member), sizeof(((zl_array *)0)->member))
ir_node *jit_array_count(jit_builder *builder, ir_node *array);
ir_address jit_element_at(jit_builder *builder, ir_node *array, ir_node *position);
jit_key jit_read_key(jit_builder *builder, jit_operand operand);
bool jit_finds_inline(const jit_builder *builder, jit_key key);
// The element's address, or that of an undefined value. Only after the second does that mean that there is none.
ir_address jit_find(jit_builder *builder, ir_node *array, jit_key key);
ir_address jit_find_if_present(jit_builder *builder, ir_node *array, jit_key key);
ir_condition jit_is_present(jit_builder *builder, ir_address element);
// An element stays alive for as long as its array's slot is left alone.
void jit_lend_element(jit_builder *builder, jit_place element, jit_slot array);
void jit_null_if_undefined(jit_builder *builder, jit_value *value);
void jit_lower_array_read(jit_builder *builder);

// array_writes.c

ir_address jit_free_list(jit_builder *builder, uint32_t size_class);
// For the block at the head of that list.
void jit_take_block(jit_builder *builder, ir_node *block, uint32_t size_class);
ir_node *jit_allocate(jit_builder *builder, size_t size, uint32_t size_class);
// Stores a value where nothing has been read yet.
void jit_initialize(jit_builder *builder, ir_address address, jit_value value);
// `owner` may be NULL.
jit_value jit_target_value(jit_builder *builder, ir_address address, uint32_t memory, ir_node *owner, bool is_object);
// Of the values in `length` slots, with the keys of `model`.
jit_value jit_gather(jit_builder *builder, const zl_array *model, jit_slot first, uint32_t length, bool consumes);
void jit_lower_array_write(jit_builder *builder);
void jit_lower_make_array(jit_builder *builder);

// iteration.c
void jit_lower_iteration(jit_builder *builder);

// classes.c

// These take a slot of the context. NULL requires it to be empty.
void jit_require_definition(jit_builder *builder, uint32_t slot, const void *definition);
ir_node *jit_require_defined(jit_builder *builder, uint32_t slot);
bool jit_has_this(jit_builder *builder);
// Borrowed from a header's slot.
jit_value jit_object_in_header(jit_builder *builder, jit_slot slot);
// Puts $this in the first hand.
jit_slot jit_this(jit_builder *builder);
ir_node *jit_class_of(jit_builder *builder, jit_slot object);
ir_node *jit_called_class(jit_builder *builder);
jit_value jit_name_of(jit_builder *builder, ir_node *class);
uint32_t jit_target_count(const jit_builder *builder);
const void *jit_target_at(const jit_builder *builder, uint32_t index);
// Operand a, which is a class. Gives up unless it is known or the feedback names it.
const zl_class *jit_class_operand(jit_builder *builder);
ir_condition jit_class_test(jit_builder *builder, jit_slot object, const zl_class *class);
// One of the classes that the site has seen, which the object then is. NULL if they are too many.
const zl_class *jit_choose_class(jit_builder *builder, jit_slot object);
const zl_class *jit_choose_class_from(jit_builder *builder, jit_slot object, uint32_t first_target);
ir_condition jit_instance_test(jit_builder *builder, jit_slot object, ir_node *class);
// Adds what is known of a value that has passed a type's check.
void jit_assume_type(jit_builder *builder, jit_value *value, const zl_type *type, const zl_class *scope);
// Requires a value that the type takes as it is. False, with nothing done, if that takes more than a quick test.
bool jit_require_type(jit_builder *builder, jit_slot slot, const zl_type *type, const zl_class *scope);
// Makes an integer the float that the type wants: in its slot or, for a local, in the hand. Gives where it is.
jit_slot jit_widen_int(jit_builder *builder, jit_slot slot, const zl_type *type, jit_slot hand);
void jit_lower_named(jit_builder *builder);

// properties.c

// In the order of their opcodes.
typedef enum jit_access { JIT_FETCH, JIT_TARGET, JIT_UPDATE, JIT_TEST } jit_access;

// Where a property is, static or not.
typedef struct jit_member {
    const zl_property *property; // NULL for a dynamic one.
    ir_node *owner;
    ir_address address;
    uint32_t memory;
    bool is_plainly_absent; // If it is undefined, no magic method has a say.
} jit_member;

ir_address jit_slot_of(ir_node *object, uint32_t slot);
// Operand a, which for a write may be a target that holds the object. JIT_NO_SLOT if it is quietly something else.
jit_slot jit_object_operand(jit_builder *builder, jit_access access);
void jit_access_member(jit_builder *builder, const jit_member *member, jit_access access);
void jit_lower_property(jit_builder *builder);

// variables.c
void jit_make_reference(jit_builder *builder, jit_slot local, uint32_t seen);
void jit_lower_variable(jit_builder *builder);

// callees.c

// Which of its arguments the prepared callee takes by reference.
ir_node *jit_reference_mask(jit_builder *builder, jit_slot header);
// Makes a header for a method of the object in the result hand.
void jit_open_method_header(jit_builder *builder, jit_slot header, ir_node *method, uint32_t flags);
void jit_lower_prepare(jit_builder *builder);

// arguments.c

typedef struct jit_call {
    const zl_function *function; // NULL if it is not known.
    jit_slot header;
    uint32_t count;
    uint32_t slot_count;    // The model's, before the call made room.
    const jit_slot *places; // If some arguments are named: where each parameter's is. A gap has JIT_NO_SLOT.
} jit_call;

// Where the callee's frame has it.
static inline jit_slot jit_place_of(const jit_call *call, uint32_t index) {
    return call->header + ZL_FRAME_HEADER_REGISTERS + index;
}

// Where the argument is, until jit_place_arguments().
jit_slot jit_argument(jit_builder *builder, const jit_call *call, uint32_t index);
void jit_read_arguments(jit_builder *builder, jit_call *call);
void jit_place_arguments(jit_builder *builder, const jit_call *call);
// From this parameter on, all have defaults that can be stored as they are.
uint32_t jit_first_plain_default(const zl_function *function);
// As jit_require_type().
bool jit_check_argument(jit_builder *builder, jit_slot slot, const zl_function *function, uint32_t index);
// True if the callee has no types left to check, and no defaults to compute.
bool jit_check_arguments(jit_builder *builder, const jit_call *call);

// calls.c

// Stores the result that is in hand.
void jit_finish_call(jit_builder *builder, const jit_call *call);
// Calls or inlines PHP code whose arguments are checked and in place.
void jit_call_checked(jit_builder *builder, const jit_call *call, bool inlines);
void jit_lower_call(jit_builder *builder);

// implied.c: each is false, with nothing done, if the instruction calls nothing.

bool jit_call_hook(jit_builder *builder, jit_slot object, const zl_property *property);
bool jit_call_offset_method(jit_builder *builder);

// inline.c

bool jit_should_inline(jit_builder *builder, const zl_function *function, uint32_t argument_count);
void jit_inline(jit_builder *builder, const jit_call *call);
// These two set up the innermost frame, apart from its parameters.
void jit_start_locals(jit_builder *builder);
void jit_learn_this(jit_builder *builder);
// Ends a header, and leaves what it has counts of in the first two hands.
void jit_take_header(jit_builder *builder, jit_slot header);
void jit_lower_return(jit_builder *builder);

// intrinsics.c: false, with nothing done, for a built-in that has to be called.
bool jit_lower_intrinsic(jit_builder *builder, const jit_call *call, jit_value *result);

#pragma GCC visibility pop
