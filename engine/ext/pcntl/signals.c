// Signal handlers. A signal is queued where it arrives, and its PHP handler runs at a point where PHP code can.
#include "ext/pcntl/pcntl.h"

#include "request/lifecycle.h"

#include <unistd.h>

//@ const int SIG_IGN = 1
//@ const int SIG_DFL = 0
//@ const int SIG_ERR = -1
//@ const int SIGBABY = SIGSYS
//@ const int SIGRTMIN = 34
//@ const int SIGRTMAX = 64
//@ const int SIGHUP
//@ const int SIGINT
//@ const int SIGQUIT
//@ const int SIGILL
//@ const int SIGTRAP
//@ const int SIGABRT
//@ const int SIGIOT
//@ const int SIGBUS
//@ const int SIGFPE
//@ const int SIGKILL
//@ const int SIGUSR1
//@ const int SIGSEGV
//@ const int SIGUSR2
//@ const int SIGPIPE
//@ const int SIGALRM
//@ const int SIGTERM
//@ const int SIGSTKFLT
//@ const int SIGCLD
//@ const int SIGCHLD
//@ const int SIGCONT
//@ const int SIGSTOP
//@ const int SIGTSTP
//@ const int SIGTTIN
//@ const int SIGTTOU
//@ const int SIGURG
//@ const int SIGXCPU
//@ const int SIGXFSZ
//@ const int SIGVTALRM
//@ const int SIGPROF
//@ const int SIGWINCH
//@ const int SIGPOLL
//@ const int SIGIO
//@ const int SIGPWR
//@ const int SIGSYS
//@ const int SIG_BLOCK
//@ const int SIG_UNBLOCK
//@ const int SIG_SETMASK
//@ const int SI_USER
//@ const int SI_KERNEL
//@ const int SI_QUEUE
//@ const int SI_TIMER
//@ const int SI_MESGQ
//@ const int SI_ASYNCIO
//@ const int SI_SIGIO
//@ const int SI_TKILL
//@ const int CLD_EXITED
//@ const int CLD_KILLED
//@ const int CLD_DUMPED
//@ const int CLD_TRAPPED
//@ const int CLD_STOPPED
//@ const int CLD_CONTINUED
//@ const int TRAP_BRKPT
//@ const int TRAP_TRACE
//@ const int POLL_IN
//@ const int POLL_OUT
//@ const int POLL_MSG
//@ const int POLL_ERR
//@ const int POLL_PRI
//@ const int POLL_HUP
//@ const int ILL_ILLOPC
//@ const int ILL_ILLOPN
//@ const int ILL_ILLADR
//@ const int ILL_ILLTRP
//@ const int ILL_PRVOPC
//@ const int ILL_PRVREG
//@ const int ILL_COPROC
//@ const int ILL_BADSTK
//@ const int FPE_INTDIV
//@ const int FPE_INTOVF
//@ const int FPE_FLTDIV
//@ const int FPE_FLTOVF
//@ const int FPE_FLTUND
//@ const int FPE_FLTRES
//@ const int FPE_FLTINV
//@ const int FPE_FLTSUB
//@ const int SEGV_MAPERR
//@ const int SEGV_ACCERR
//@ const int BUS_ADRALN
//@ const int BUS_ADRERR
//@ const int BUS_OBJERR

enum { QUEUE_SIZE = 128 };

//@ state
typedef struct signal_state {
    zl_value handlers[NSIG];
    struct sigaction originals[NSIG]; // Of those that have a handler.
    siginfo_t queue[QUEUE_SIZE];
    _Atomic uint32_t queued;
    _Atomic uint32_t taken;
    _Atomic uint32_t *interrupt;
    _Atomic bool asynchronous;
    bool dispatching;
    zl_cleanup cleanup;
} signal_state;

// A signal handler takes no argument of ours, so this one variable has to be global. Only one request runs in a
// process that has these functions.
static signal_state *_Atomic receiver;

static void queue_signal(int number, siginfo_t *info, void *unused) {
    signal_state *state = receiver;
    if (!state || state->queued - state->taken == QUEUE_SIZE) return;
    state->queue[state->queued % QUEUE_SIZE] = *info;
    state->queued++;
    if (state->asynchronous) *state->interrupt |= ZL_INTERRUPT_SIGNAL;
}

static void restore_signals(void *data) {
    const signal_state *state = data;
    for (int number = 1; number < NSIG; number++) {
        if (zl_is_defined(state->handlers[number])) sigaction(number, &state->originals[number], NULL);
    }
    receiver = NULL;
}

zl_array *zl_pcntl_describe_signal(zl_context *cx, const siginfo_t *info) {
    zl_array *result = zl_array_new_map(cx, 8);
    int number = info->si_signo;
#define ADD(name, value) zl_array_set(cx, result, ZL_STR(name), zl_int(value))
    ADD("signo", number);
    ADD("errno", info->si_errno);
    ADD("code", info->si_code);
    if (number == SIGCHLD) {
        ADD("status", info->si_status);
        ADD("utime", info->si_utime);
        ADD("stime", info->si_stime);
    }
    if (number == SIGCHLD || number == SIGUSR1 || number == SIGUSR2 || number >= SIGRTMIN) {
        ADD("pid", info->si_pid);
        ADD("uid", info->si_uid);
    } else if (number == SIGILL || number == SIGFPE || number == SIGSEGV || number == SIGBUS) {
        ADD("addr", (intptr_t)info->si_addr);
    } else if (number == SIGPOLL) {
        ADD("band", info->si_band);
        ADD("fd", info->si_fd);
    }
#undef ADD
    return result;
}

static void call_handler(zl_context *cx, zl_value handler, const siginfo_t *info) {
    zl_callable callable;
    if (zl_kind_of(handler) <= ZL_INT || !zl_resolve_callable(cx, zl_retain(handler), &callable, NULL)) return;
    zl_value arguments[] = {zl_int(info->si_signo), zl_array_value(zl_pcntl_describe_signal(cx, info))};
    zl_release(cx, zl_call(cx, &callable, 2, arguments));
    zl_callable_finish(cx, &callable);
    zl_release(cx, arguments[1]);
    zl_release(cx, handler);
}

static void dispatch(zl_context *cx) {
    signal_state *state = ZL_STATE_IF_USED(cx, signal_state);
    if (!state || state->dispatching) return;
    state->dispatching = true;
    while (state->taken != state->queued && !cx->exception) {
        siginfo_t info = state->queue[state->taken % QUEUE_SIZE];
        state->taken++;
        call_handler(cx, state->handlers[info.si_signo], &info);
    }
    state->dispatching = false;
}

//@ function pcntl_signal_dispatch(): bool
static bool fn_pcntl_signal_dispatch(zl_context *cx) {
    dispatch(cx);
    return true;
}

static signal_state *start_receiving(zl_context *cx) {
    signal_state *state = ZL_STATE(cx, signal_state);
    if (state->interrupt) return state;
    state->interrupt = &cx->interrupt;
    cx->request->serve_signals = dispatch;
    zl_cleanup_register(cx, &state->cleanup, restore_signals, state);
    zl_callable tick = {.function = zl_find_function(cx, ZL_STR("pcntl_signal_dispatch"))};
    if (tick.function) zl_register_tick_function(cx, &tick, 0, NULL);
    receiver = state;
    return state;
}

static bool check_handler(zl_context *cx, int64_t number, zl_value handler) {
    if (number < 1) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be greater than or equal to 1");
    } else if (number >= NSIG) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be less than %d", NSIG);
    } else if (zl_is(handler, ZL_INT) && handler.integer != 0 && handler.integer != 1) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 2, "must be either SIG_DFL or SIG_IGN when an integer value is given");
    } else if (!zl_is(handler, ZL_INT) && !zl_is_callable(cx, handler)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 2, "must be of type callable|int, %s given", zl_value_name(handler));
    }
    return !cx->exception;
}

//@ function pcntl_signal(int $signal, $handler, bool $restart_syscalls = true): bool
static bool fn_pcntl_signal(zl_context *cx, int64_t number, zl_value handler, bool restarts) {
    if (!check_handler(cx, number, handler)) return false;
    // An alarm is there to interrupt.
    if (number == SIGALRM && cx->frame->argument_count < 3) restarts = false;
    signal_state *state = start_receiving(cx);
    struct sigaction action = {.sa_sigaction = queue_signal, .sa_flags = SA_SIGINFO | (restarts ? SA_RESTART : 0)};
    if (zl_is(handler, ZL_INT)) action = (struct sigaction){.sa_handler = handler.integer ? SIG_IGN : SIG_DFL};
    sigfillset(&action.sa_mask);
    struct sigaction *original = zl_is_defined(state->handlers[number]) ? NULL : &state->originals[number];
    if (!zl_pcntl_check(cx, sigaction((int)number, &action, original) == 0)) {
        zl_warn(cx, "Error assigning signal");
        return false;
    }
    zl_replace(cx, &state->handlers[number], zl_retain(handler));
    return true;
}

//@ function pcntl_signal_get_handler(int $signal)
static zl_value fn_pcntl_signal_get_handler(zl_context *cx, int64_t number) {
    if (number < 1 || number >= NSIG) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be between 1 and %d", NSIG - 1);
        return zl_undefined();
    }
    zl_value handler = ZL_STATE(cx, signal_state)->handlers[number];
    return zl_is_defined(handler) ? zl_retain(handler) : zl_int(0);
}

//@ function pcntl_async_signals(?bool $enable = null): bool
static bool fn_pcntl_async_signals(zl_context *cx, zl_optional_bool enable) {
    signal_state *state = ZL_STATE(cx, signal_state);
    return enable.present ? atomic_exchange(&state->asynchronous, enable.value) : state->asynchronous;
}

//@ function pcntl_alarm(int $seconds): int
static int64_t fn_pcntl_alarm(zl_context *cx, int64_t seconds) {
    return alarm((unsigned)seconds);
}

static bool read_signals(zl_context *cx, const zl_array *signals, uint32_t argument, bool may_be_empty, sigset_t *set) {
    sigemptyset(set);
    if (signals->count == 0 && !may_be_empty) zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "must not be empty");
    ZL_ARRAY_EACH (signals, position) {
        zl_value given = zl_deref(signals->values[position]);
        zl_value number = zl_is(given, ZL_STRING) ? zl_numeric_value(given.string) : given;
        if (!zl_is_defined(number) || zl_kind_of(number) > ZL_FLOAT) {
            zl_throw_argument(cx, ZL_TYPE_ERROR, argument, "signals must be of type int, %s given",
                              zl_value_name(given));
            break;
        }
        int64_t signal = zl_to_int(cx, number);
        if (signal < 1 || signal >= NSIG) {
            zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "signals must be between 1 and %d", NSIG - 1);
            break;
        }
        sigaddset(set, (int)signal);
    }
    return !cx->exception;
}

//@ function pcntl_sigprocmask(int $mode, array $signals, &$old_signals = null): bool
static bool fn_pcntl_sigprocmask(zl_context *cx, int64_t mode, zl_array *signals, zl_reference *old_signals) {
    if (mode != SIG_BLOCK && mode != SIG_UNBLOCK && mode != SIG_SETMASK) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must be one of SIG_BLOCK, SIG_UNBLOCK, or SIG_SETMASK");
        return false;
    }
    sigset_t set, old;
    if (!read_signals(cx, signals, 2, mode == SIG_SETMASK, &set) || pthread_sigmask((int)mode, &set, &old) != 0)
        return false;
    if (!old_signals) return true;
    zl_array *list = zl_array_new(cx, 0);
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(&old, number) == 1) zl_array_push(cx, list, zl_int(number));
    }
    return zl_reference_assign(cx, old_signals, zl_array_value(list));
}

static zl_value wait_for_signal(zl_context *cx, zl_array *signals, zl_reference *details,
                                const struct timespec *timeout) {
    sigset_t set;
    siginfo_t info;
    if (!read_signals(cx, signals, 1, false, &set)) return zl_undefined();
    int number = sigtimedwait(&set, &info, timeout);
    if (number < 0 && errno != EAGAIN) zl_pcntl_check(cx, false);
    if (number < 0) return zl_bool(false);
    if (details) zl_reference_assign(cx, details, zl_array_value(zl_pcntl_describe_signal(cx, &info)));
    return zl_int(number);
}

//@ function pcntl_sigwaitinfo(array $signals, &$info = []): int|false
static zl_value fn_pcntl_sigwaitinfo(zl_context *cx, zl_array *signals, zl_reference *details) {
    return wait_for_signal(cx, signals, details, NULL);
}

//@ function pcntl_sigtimedwait(array $signals, &$info = [], int $seconds = 0, int $nanoseconds = 0): int|false
static zl_value fn_pcntl_sigtimedwait(zl_context *cx, zl_array *signals, zl_reference *details, int64_t seconds,
                                      int64_t nanoseconds) {
    if (seconds < 0) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 3, "must be greater than or equal to 0");
    } else if (nanoseconds < 0 || nanoseconds >= 1000000000) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 4, "must be between 0 and 1e9");
    } else if (seconds == 0 && nanoseconds == 0) {
        zl_throw(cx, ZL_VALUE_ERROR,
                 "pcntl_sigtimedwait(): At least one of argument #3 ($seconds) or argument #4 ($nanoseconds) must be "
                 "greater than 0");
    }
    return cx->exception ? zl_undefined()
                         : wait_for_signal(cx, signals, details, &(struct timespec){seconds, nanoseconds});
}
