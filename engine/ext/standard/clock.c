// Reading clocks, and sleeping.
#include "ext/standard/clock.h"

#include "request/engine.h"
#include "vm/builtin.h"

#include <math.h>
#include <sys/random.h>
#include <time.h>

enum { MICROSECONDS = 1000000, NANOSECONDS = 1000000000 };

//@ function microtime(bool $as_float = false): string|float
static zl_value fn_microtime(zl_context *cx, bool as_float) {
    int64_t now = zl_now();
    if (as_float) return zl_float((double)now / MICROSECONDS);
    return zl_string_value(zl_string_format(cx, "0.%06d00 %" PRId64, (int)(now % MICROSECONDS), now / MICROSECONDS));
}

//@ function hrtime(bool $as_number = false): array|int|float|false
static zl_value fn_hrtime(zl_context *cx, bool as_number) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (as_number) return zl_int(now.tv_sec * NANOSECONDS + now.tv_nsec);
    return zl_array_value(zl_array_from_values(cx, (zl_value[]){zl_int(now.tv_sec), zl_int(now.tv_nsec)}, 2));
}

static bool check_not_negative(zl_context *cx, int64_t value, uint32_t number) {
    if (value < 0) zl_throw_argument(cx, ZL_VALUE_ERROR, number, "must be greater than or equal to 0");
    return value >= 0;
}

// Gives what is left, when a signal cuts it short. Others may edit files meanwhile.
static struct timespec pause_for(zl_context *cx, int64_t seconds, int64_t nanoseconds) {
    struct timespec left = {0};
    zl_note_file_change(cx);
    // A server's thread looks up each second, since it may be told to end its request.
    for (; seconds > 0 && zl_shares_process(cx); seconds--) {
        if (nanosleep(&(struct timespec){1}, &left) != 0) return (struct timespec){seconds - 1, left.tv_nsec};
        zl_serve_clocks(cx);
    }
    if (nanosleep(&(struct timespec){seconds, nanoseconds}, &left) == 0) left = (struct timespec){0};
    zl_serve_clocks(cx);
    return left;
}

//@ function sleep(int $seconds): int
static int64_t fn_sleep(zl_context *cx, int64_t seconds) {
    return check_not_negative(cx, seconds, 1) ? pause_for(cx, seconds, 0).tv_sec : 0;
}

//@ function usleep(int $microseconds): void
static void fn_usleep(zl_context *cx, int64_t time) {
    if (check_not_negative(cx, time, 1)) pause_for(cx, time / MICROSECONDS, time % MICROSECONDS * 1000);
}

//@ function time_nanosleep(int $seconds, int $nanoseconds): array|bool
static zl_value fn_time_nanosleep(zl_context *cx, int64_t seconds, int64_t nanoseconds) {
    if (!check_not_negative(cx, seconds, 1) || !check_not_negative(cx, nanoseconds, 2)) return zl_undefined();
    if (nanoseconds >= NANOSECONDS) {
        zl_throw(cx, ZL_VALUE_ERROR, "Nanoseconds was not in the range 0 to 999 999 999 or seconds was negative");
        return zl_undefined();
    }
    struct timespec left = pause_for(cx, seconds, nanoseconds);
    if (left.tv_sec == 0 && left.tv_nsec == 0) return zl_bool(true);
    zl_array *result = zl_array_new_map(cx, 2);
    zl_array_set(cx, result, ZL_STR("seconds"), zl_int(left.tv_sec));
    zl_array_set(cx, result, ZL_STR("nanoseconds"), zl_int(left.tv_nsec));
    return zl_array_value(result);
}

//@ function time_sleep_until(float $timestamp): bool
static bool fn_time_sleep_until(zl_context *cx, double timestamp) {
    const uint64_t latest = UINT64_MAX / NANOSECONDS;
    if (!(timestamp >= 0 && timestamp <= (double)latest)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be between 0 and %" PRIu64, latest);
        return false;
    }
    int64_t target = (int64_t)ceil(timestamp * MICROSECONDS);
    if (target <= zl_now()) {
        zl_warn(cx, "Argument #1 ($timestamp) must be greater than or equal to the current time");
        return false;
    }
    for (int64_t left; (left = target - zl_now()) > 0;)
        fn_usleep(cx, left);
    return true;
}

//@ function uniqid(string $prefix = "", bool $more_entropy = false): string
static zl_string *fn_uniqid(zl_context *cx, zl_string *prefix, bool more_entropy) {
    // No two calls in the process get the same microsecond.
    int64_t last = cx->engine->last_unique_time, now;
    do {
        now = zl_now();
    } while (now == last || !atomic_compare_exchange_weak(&cx->engine->last_unique_time, &last, now));
    unsigned seconds = (unsigned)(now / MICROSECONDS), fraction = (unsigned)(now % MICROSECONDS);
    uint64_t noise = 0;
    if (!more_entropy || getrandom(&noise, sizeof noise, 0) < 0) {
        return zl_string_format(cx, "%s%08x%05x", prefix->bytes, seconds, fraction);
    }
    return zl_string_format(cx, "%s%08x%05x%u.%08u", prefix->bytes, seconds, fraction, (unsigned)(noise % 10),
                            (unsigned)(noise / 10 % 100000000));
}

//@ function getrusage(int $mode = 0): array|false
static zl_array *fn_getrusage(zl_context *cx, int64_t mode) {
    struct rusage usage;
    // In a server the thread is what a process would be to PHP.
    int own = cx->engine->options.serves_many ? RUSAGE_THREAD : RUSAGE_SELF;
    return getrusage(mode == 1 ? RUSAGE_CHILDREN : own, &usage) == 0 ? zl_resource_usage(cx, &usage) : NULL;
}

zl_array *zl_resource_usage(zl_context *cx, const struct rusage *usage) {
    zl_array *result = zl_array_new_map(cx, 17);
#define ADD(field) zl_array_set(cx, result, ZL_STR(#field), zl_int(usage->field))
    ADD(ru_oublock);
    ADD(ru_inblock);
    ADD(ru_msgsnd);
    ADD(ru_msgrcv);
    ADD(ru_maxrss);
    ADD(ru_ixrss);
    ADD(ru_idrss);
    ADD(ru_minflt);
    ADD(ru_majflt);
    ADD(ru_nsignals);
    ADD(ru_nvcsw);
    ADD(ru_nivcsw);
    ADD(ru_nswap);
    ADD(ru_utime.tv_usec);
    ADD(ru_utime.tv_sec);
    ADD(ru_stime.tv_usec);
    ADD(ru_stime.tv_sec);
#undef ADD
    return result;
}
