// Turns on the processors. A server's requests run a few at a time, in the order that they came, since more at once
// would only share the same processors while each holds a context's memory and evicts the others from the caches.
#pragma once
#include "zlife.h"

#include <stdatomic.h>
#include <sys/types.h>

// All of it is under the engine's lock. Times are in microseconds, by the monotonic clock.
typedef struct zl_turns {
    uint32_t processors; // 0 when requests do not take turns.
    uint32_t allowed;    // Grows while requests block and leave a processor idle.
    uint32_t taken;
    uint32_t idle_looks; // In a row, that found a processor without work.
    uint32_t busy_looks; // Since `allowed` last grew.
    int64_t usual_length;
    int64_t last_waited;
    struct zl_waiter *first;
    struct zl_waiter *last;
} zl_turns;

// A worker's. Only the watchdog reads it without the lock.
typedef struct zl_turn {
    _Atomic pid_t thread; // 0 when it holds none.
    int64_t start;
} zl_turn;

void zl_turns_configure(zl_context *cx);
// How many requests run at once when none of them blocks.
uint32_t zl_turns_least(const zl_turns *turns);

// These are called under the engine's lock. The first gives it up while it waits, and is followed by one of the next
// two.
void zl_turn_await(zl_engine *engine);
void zl_turn_begin(zl_turn *turn);
void zl_turn_pass(zl_engine *engine);
void zl_turn_end(zl_engine *engine, zl_turn *turn, int64_t now);

// For the watchdog: lets more requests in where waiting does harm. Gives the nanoseconds until the next look, or -1.
int64_t zl_turns_review(zl_engine *engine);
