//@ extension sysvsem
#include "ext/sysv/sysv.h"

#include <sys/sem.h>

// A set has three members, so that only its first user gives it its value.
enum { PERMITS, USERS, SETUP_LOCK, MEMBER_COUNT };

typedef struct semaphore {
    int id;
    int key;
    short held;
    zl_cleanup cleanup;
} semaphore;

static int operate(int id, struct sembuf *operations, size_t count) {
    int status;
    do {
        status = semop(id, operations, count);
    } while (status != 0 && errno == EINTR);
    return status;
}

static void give_back(void *data) {
    const semaphore *self = data;
    struct sembuf operations[] = {{USERS, -1, SEM_UNDO | IPC_NOWAIT}, {PERMITS, self->held, SEM_UNDO}};
    operate(self->id, operations, self->held ? 2 : 1);
}

static void release(zl_context *cx, zl_object *object) {
    zl_cleanup_run(&ZL_DATA(semaphore, object)->cleanup);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(semaphore), .release = release, .refuse_new = zl_sysv_refuse_new};

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class SysvSemaphore handlers(handlers)

static bool join(int id, int permits) {
    struct sembuf lock[] = {{SETUP_LOCK, 0, 0}, {SETUP_LOCK, 1, SEM_UNDO}, {USERS, 1, SEM_UNDO}};
    if (operate(id, lock, ZL_COUNT_OF(lock)) != 0) return false;
    bool is_set = semctl(id, USERS, GETVAL) != 1 || semctl(id, PERMITS, SETVAL, permits) == 0;
    return operate(id, &(struct sembuf){SETUP_LOCK, -1, SEM_UNDO}, 1) == 0 && is_set;
}

//@ function sem_get(int $key, int $max_acquire = 1, int $permissions = 0666, bool $auto_release = true):
//@     SysvSemaphore|false
static zl_object *fn_sem_get(zl_context *cx, int64_t key, int64_t permits, int64_t permissions, bool auto_release) {
    zl_object *object = zl_object_new(cx, ZL_CLASS(cx, SysvSemaphore));
    semaphore *self = ZL_DATA(semaphore, object);
    self->key = (int)key;
    self->id = semget(self->key, MEMBER_COUNT, (int)permissions | IPC_CREAT);
    if (self->id < 0 || !join(self->id, (int)permits)) {
        zl_sysv_warn_about_key(cx, key);
        zl_object_release(cx, object);
        return NULL;
    }
    if (auto_release) zl_cleanup_register(cx, &self->cleanup, give_back, self);
    return object;
}

static bool take(zl_context *cx, semaphore *self, short count, short flags) {
    if (operate(self->id, &(struct sembuf){PERMITS, (short)-count, (short)(SEM_UNDO | flags)}, 1) == 0) {
        self->held += count;
        return true;
    }
    if (errno == EAGAIN) return false;
    zl_warn(cx, "Failed to %s key 0x%x: %s", count > 0 ? "acquire" : "release", self->key, zl_error_text(errno));
    return false;
}

//@ function sem_acquire(SysvSemaphore $semaphore, bool $non_blocking = false): bool
static bool fn_sem_acquire(zl_context *cx, zl_object *object, bool non_blocking) {
    return take(cx, ZL_DATA(semaphore, object), 1, non_blocking ? IPC_NOWAIT : 0);
}

//@ function sem_release(SysvSemaphore $semaphore): bool
static bool fn_sem_release(zl_context *cx, zl_object *object) {
    semaphore *self = ZL_DATA(semaphore, object);
    if (self->held) return take(cx, self, -1, 0);
    zl_warn(cx, "SysV semaphore for key 0x%x is not currently acquired", self->key);
    return false;
}

//@ function sem_remove(SysvSemaphore $semaphore): bool
static bool fn_sem_remove(zl_context *cx, zl_object *object) {
    semaphore *self = ZL_DATA(semaphore, object);
    if (semctl(self->id, 0, IPC_RMID) == 0) return true;
    if (errno == EINVAL) {
        zl_warn(cx, "SysV semaphore for key 0x%x does not (any longer) exist", self->key);
    } else {
        zl_warn(cx, "Failed for SysV semaphore for key 0x%x: %s", self->key, zl_error_text(errno));
    }
    return false;
}
