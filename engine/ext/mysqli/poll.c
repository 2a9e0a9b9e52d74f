// Waiting for the answers to queries that were sent with MYSQLI_ASYNC.
#include "ext/mysqli/mysqli.h"

#include <poll.h>

enum { READ_SET, ERROR_SET, SET_COUNT };

static const short ready_events[SET_COUNT] = {POLLIN | POLLHUP | POLLERR, POLLPRI};

// One that awaits nothing gets a negative descriptor, which poll() skips.
static bool list_connections(zl_context *cx, const zl_array *set, uint32_t number, struct pollfd **next) {
    ZL_ARRAY_EACH (set, position) {
        zl_value value = zl_deref(set->values[position]);
        if (!zl_instance_of(value, ZL_CLASS(cx, mysqli))) {
            zl_throw_argument(cx, ZL_TYPE_ERROR, number + 1, "must only contain objects of type mysqli, %s given",
                              zl_value_name(value));
            return false;
        }
        const zl_mysql *link = zl_mysqli_link_of(cx, value.object);
        if (!link) return false;
        *(*next)++ =
            (struct pollfd){zl_mysql_is_awaiting(link) ? mysql_get_socket(link->handle) : -1, ready_events[number]};
    }
    return true;
}

// Sorts a set into those that are ready and, if `idle` is given, those that await nothing.
static zl_array *keep_ready(zl_context *cx, const zl_array *set, uint32_t number, struct pollfd **next,
                            zl_array *idle) {
    zl_array *ready = zl_array_new(cx, 0);
    ZL_ARRAY_EACH (set, position) {
        const struct pollfd *watched = (*next)++;
        zl_array *list = watched->revents & ready_events[number] ? ready : watched->fd < 0 ? idle : NULL;
        if (list) zl_array_push(cx, list, zl_retain(zl_deref(set->values[position])));
    }
    return ready;
}

static zl_value wait_for(zl_context *cx, zl_reference **references, const zl_array **sets, zl_reference *rejected,
                         struct pollfd *watched, const struct timespec *timeout) {
    struct pollfd *end = watched;
    for (uint32_t i = 0; i < SET_COUNT; i++) {
        if (!list_connections(cx, sets[i], i, &end)) return zl_undefined();
    }
    bool awaits = false;
    for (const struct pollfd *each = watched; each < end; each++)
        awaits |= each->fd >= 0;
    if (awaits) ppoll(watched, (nfds_t)(end - watched), timeout, NULL);
    const char *complaint = end == watched ? "No stream arrays were passed" : "All arrays passed are clear";
    zl_array *idle = zl_array_new(cx, 0);
    zl_array *ready[SET_COUNT];
    for (uint32_t i = 0; i < SET_COUNT; i++)
        ready[i] = keep_ready(cx, sets[i], i, &watched, i == READ_SET ? idle : NULL);
    int64_t count = ready[READ_SET]->count + ready[ERROR_SET]->count;
    for (uint32_t i = 0; i < SET_COUNT; i++) {
        if (zl_is(references[i]->value, ZL_ARRAY)) {
            zl_reference_assign(cx, references[i], zl_array_value(ready[i]));
        } else {
            zl_array_release(cx, ready[i]);
        }
    }
    zl_reference_assign(cx, rejected, zl_array_value(idle));
    if (!awaits) zl_warn(cx, "%s", complaint);
    return awaits ? zl_int(count) : zl_bool(false);
}

//@ function mysqli_poll(?array &$read, ?array &$error, array &$reject, int $seconds, int $microseconds = 0): int|false
//@ static function mysqli::poll(?array &$read, ?array &$error, array &$reject, int $seconds, int $microseconds = 0):
//@     ~int|false
static zl_value poll_connections(zl_context *cx, zl_reference *read, zl_reference *error, zl_reference *rejected,
                                 int64_t seconds, int64_t microseconds) {
    enum { MILLION = 1000000 };
    if (seconds < 0 || microseconds < 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, seconds < 0 ? 4 : 5, "must be greater than or equal to 0");
        return zl_undefined();
    }
    zl_reference *references[SET_COUNT] = {read, error};
    const zl_array *sets[SET_COUNT];
    for (uint32_t i = 0; i < SET_COUNT; i++)
        sets[i] = zl_is(references[i]->value, ZL_ARRAY) ? references[i]->value.array : zl_empty_array();
    struct timespec timeout = {(time_t)zl_min_size((size_t)seconds + (size_t)microseconds / MILLION, INT32_MAX),
                               microseconds % MILLION * 1000};
    struct pollfd *watched = zl_alloc_array(cx, sets[READ_SET]->count + sets[ERROR_SET]->count + 1, sizeof *watched);
    zl_value result = wait_for(cx, references, sets, rejected, watched, &timeout);
    zl_free(cx, watched);
    return result;
}
