// Switching between native stacks.
#include "t/unit/support.h"

#include "base/stack.h"

typedef struct counter {
    zl_stack stack;
    int count;
} counter;

static void count_to_three(void *data) {
    counter *state = data;
    while (++state->count < 3)
        zl_stack_suspend(&state->stack);
}

ZL_TEST(stack_goes_on_where_it_was_suspended) {
    counter state = {0};
    ck_assert(zl_stack_create(&state.stack, 1 << 20));
    zl_stack_prepare(&state.stack, count_to_three, &state);
    for (int expected = 1; expected <= 3; expected++) {
        ck_assert(!state.stack.finished);
        zl_stack_resume(&state.stack);
        ck_assert_int_eq(state.count, expected);
    }
    ck_assert(state.stack.finished);
    zl_stack_destroy(&state.stack);
}

ZL_TEST(preparing_a_stack_forgets_what_was_suspended_there) {
    counter state = {0};
    ck_assert(zl_stack_create(&state.stack, 1 << 20));
    zl_stack_prepare(&state.stack, count_to_three, &state);
    zl_stack_resume(&state.stack);

    state.count = 10;
    zl_stack_prepare(&state.stack, count_to_three, &state);
    zl_stack_resume(&state.stack);

    ck_assert_int_eq(state.count, 11);
    ck_assert(state.stack.finished);
    zl_stack_destroy(&state.stack);
}
