// Shared memory: as bytes (shmop), and as numbered variables (sysvshm).
#include "ext/sysv/sysv.h"

#include <sys/shm.h>

typedef struct segment {
    int id;
    int key;
    char *bytes; // NULL once detached.
    size_t size;
    bool is_read_only;
    zl_cleanup cleanup;
} segment;

static void detach(void *data) {
    segment *self = data;
    shmdt(self->bytes);
    self->bytes = NULL;
}

static void release(zl_context *cx, zl_object *object) {
    zl_cleanup_run(&ZL_DATA(segment, object)->cleanup);
}

static const zl_object_handlers handlers = {
    .data_size = sizeof(segment), .release = release, .refuse_new = zl_sysv_refuse_new};

// NULL, with errno set, on failure.
static zl_object *attach(zl_context *cx, const zl_class *class, int key, int id, bool is_read_only) {
    zl_object *object = zl_object_new(cx, class);
    struct shmid_ds status;
    char *bytes = id >= 0 && shmctl(id, IPC_STAT, &status) == 0 ? shmat(id, NULL, is_read_only ? SHM_RDONLY : 0) : NULL;
    if (!bytes || (intptr_t)bytes == -1) {
        zl_object_release(cx, object);
        return NULL;
    }
    segment *self = ZL_DATA(segment, object);
    *self = (segment){id, key, bytes, status.shm_segsz, is_read_only};
    zl_cleanup_register(cx, &self->cleanup, detach, self);
    return object;
}

static void *refuse(zl_context *cx, uint32_t argument, const char *complaint) {
    zl_throw_argument(cx, ZL_VALUE_ERROR, argument, "%s", complaint);
    return NULL;
}

//@ extension shmop

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class Shmop handlers(handlers)

//@ function shmop_open(int $key, string $mode, int $permissions, int $size): Shmop|false
static zl_object *fn_shmop_open(zl_context *cx, int64_t key, zl_string *mode, int64_t permissions, int64_t size) {
    char letter = mode->bytes[0];
    if (mode->length != 1 || !letter || !strchr("acnw", letter)) return refuse(cx, 2, "must be a valid access mode");
    int flags = letter == 'c' ? IPC_CREAT : letter == 'n' ? IPC_CREAT | IPC_EXCL : 0;
    if (flags && size < 1) return refuse(cx, 4, "must be greater than 0 for the \"c\" and \"n\" access modes");
    int id = shmget((key_t)key, flags ? (size_t)size : 0, flags | (int)permissions);
    zl_object *object = attach(cx, ZL_CLASS(cx, Shmop), (int)key, id, letter == 'a');
    if (!object) {
        zl_warn(cx, "Unable to attach %s shared memory segment \"%s\"", id < 0 ? "or create" : "to",
                zl_error_text(errno));
    }
    return object;
}

//@ function shmop_read(Shmop $shmop, int $offset, int $size): string
static zl_string *fn_shmop_read(zl_context *cx, zl_object *object, int64_t offset, int64_t size) {
    const segment *self = ZL_DATA(segment, object);
    if ((size_t)offset > self->size) return refuse(cx, 2, "must be between 0 and the segment size");
    size_t rest = self->size - (size_t)offset;
    if ((size_t)size > rest) return refuse(cx, 3, "is out of range");
    return zl_string_new(cx, self->bytes + offset, size ? (size_t)size : rest);
}

//@ #[Deprecated(since: '8.0', message: 'as Shmop objects are freed automatically')] function shmop_close(Shmop $shmop):
//@     void
static void fn_shmop_close(zl_context *cx, zl_object *object) {
}

//@ function shmop_size(Shmop $shmop): int
static int64_t fn_shmop_size(zl_context *cx, zl_object *object) {
    return (int64_t)ZL_DATA(segment, object)->size;
}

//@ function shmop_write(Shmop $shmop, string $data, int $offset): int
static int64_t fn_shmop_write(zl_context *cx, zl_object *object, zl_string *data, int64_t offset) {
    const segment *self = ZL_DATA(segment, object);
    if (self->is_read_only) zl_throw(cx, ZL_ERROR, "Read-only segment cannot be written");
    if (!self->is_read_only && (size_t)offset > self->size) refuse(cx, 3, "is out of range");
    if (cx->exception) return 0;
    size_t length = zl_min_size(data->length, self->size - (size_t)offset);
    memcpy(self->bytes + offset, data->bytes, length);
    return (int64_t)length;
}

//@ function shmop_delete(Shmop $shmop): bool
static bool fn_shmop_delete(zl_context *cx, zl_object *object) {
    if (shmctl(ZL_DATA(segment, object)->id, IPC_RMID, NULL) == 0) return true;
    zl_warn(cx, "Can't mark segment for deletion (are you the owner?)");
    return false;
}

//@ extension sysvshm

//@ #[StrictProperties] #[NotSerializable] #[NotCloneable] final class SysvSharedMemory handlers(handlers)

// Records follow the header without gaps. Another process may write at any time: a number is read once, then checked.
typedef struct header {
    char magic[8];
    size_t start;
    size_t end;
    size_t free;
    size_t total;
} header;

typedef struct record {
    int64_t key;
    size_t length; // Of the serialized value that follows.
    size_t size;   // Of it all, with padding.
} record;

static const char MAGIC[8] = "PHP_SM";
enum { DEFAULT_SIZE = 10000 };

static size_t end_of(const segment *self) {
    size_t end = ((volatile header *)self->bytes)->end;
    return end < sizeof(header) ? sizeof(header) : zl_min_size(end, self->size);
}

static void set_end(const segment *self, size_t end) {
    header *head = (header *)self->bytes;
    head->end = end;
    head->free = self->size - end;
}

// Its offset, or 0.
static size_t find(const segment *self, size_t end, int64_t key, record *found) {
    for (size_t at = sizeof(header); end - at >= sizeof *found; at += found->size) {
        memcpy(found, self->bytes + at, sizeof *found);
        if (found->size < sizeof *found || found->size > end - at || found->length > found->size - sizeof *found) break;
        if (found->key == key) return at;
    }
    return 0;
}

static bool erase(const segment *self, int64_t key) {
    record found;
    size_t end = end_of(self);
    size_t at = find(self, end, key, &found);
    if (!at) return false;
    memmove(self->bytes + at, self->bytes + at + found.size, end - at - found.size);
    set_end(self, end - found.size);
    return true;
}

static segment *attached(zl_context *cx, zl_object *object) {
    segment *self = ZL_DATA(segment, object);
    if (!self->bytes) zl_throw(cx, ZL_ERROR, "Shared memory block has already been destroyed");
    return self->bytes ? self : NULL;
}

//@ function shm_attach(int $key, ?int $size = null, int $permissions = 0666): SysvSharedMemory|false
static zl_object *fn_shm_attach(zl_context *cx, int64_t key, zl_optional_int wanted, int64_t permissions) {
    int64_t size = wanted.present ? wanted.value : DEFAULT_SIZE;
    if (size < 1) return refuse(cx, 2, "must be greater than 0");
    int id = shmget((key_t)key, 0, 0);
    bool is_too_small = id < 0 && (size_t)size < sizeof(header);
    if (id < 0 && !is_too_small) id = shmget((key_t)key, (size_t)size, (int)permissions | IPC_CREAT);
    zl_object *object = attach(cx, ZL_CLASS(cx, SysvSharedMemory), (int)key, id, false);
    const segment *self = object ? ZL_DATA(segment, object) : NULL;
    if (is_too_small || (self && self->size < sizeof(header))) {
        if (object) zl_object_release(cx, object);
        zl_warn(cx, "Failed for key 0x%" PRIx64 ": memorysize too small", key);
        return NULL;
    }
    if (!self) zl_sysv_warn_about_key(cx, key);
    if (self && memcmp(self->bytes, MAGIC, sizeof MAGIC) != 0) {
        *(header *)self->bytes = (header){.start = sizeof(header), .total = self->size};
        set_end(self, sizeof(header));
        memcpy(self->bytes, MAGIC, sizeof MAGIC);
    }
    return object;
}

//@ function shm_detach(SysvSharedMemory $shm): true
static void fn_shm_detach(zl_context *cx, zl_object *object) {
    if (attached(cx, object)) release(cx, object);
}

//@ function shm_has_var(SysvSharedMemory $shm, int $key): bool
static bool fn_shm_has_var(zl_context *cx, zl_object *object, int64_t key) {
    const segment *self = attached(cx, object);
    return self && find(self, end_of(self), key, &(record){0});
}

//@ function shm_remove(SysvSharedMemory $shm): bool
static bool fn_shm_remove(zl_context *cx, zl_object *object) {
    const segment *self = attached(cx, object);
    if (self && shmctl(self->id, IPC_RMID, NULL) == 0) return true;
    if (self) zl_warn(cx, "Failed for key 0x%x, id %d: %s", self->key, self->id, zl_error_text(errno));
    return false;
}

static bool append(const segment *self, int64_t key, const zl_string *text) {
    size_t end = end_of(self);
    record added = {key, text->length, (sizeof added + text->length + 7) & ~(size_t)7};
    if (added.size > self->size - end) return false;
    memcpy(mempcpy(self->bytes + end, &added, sizeof added), text->bytes, text->length);
    set_end(self, end + added.size);
    return true;
}

//@ function shm_put_var(SysvSharedMemory $shm, int $key, mixed $value): bool
static bool fn_shm_put_var(zl_context *cx, zl_object *object, int64_t key, zl_value value) {
    zl_string *text = zl_sysv_serialize(cx, value);
    const segment *self = text ? attached(cx, object) : NULL;
    if (self) erase(self, key);
    bool stored = self && append(self, key, text);
    zl_string_release(cx, text);
    if (self && !stored) zl_warn(cx, "Not enough shared memory left");
    return stored;
}

static bool miss(zl_context *cx, int64_t key) {
    zl_warn(cx, "Variable key %" PRId64 " doesn't exist", key);
    return false;
}

//@ function shm_get_var(SysvSharedMemory $shm, int $key): mixed
static zl_value fn_shm_get_var(zl_context *cx, zl_object *object, int64_t key) {
    const segment *self = attached(cx, object);
    if (!self) return zl_undefined();
    record found;
    size_t at = find(self, end_of(self), key, &found);
    if (!at) return zl_bool(miss(cx, key));
    zl_value value = zl_sysv_unserialize(cx, zl_string_new(cx, self->bytes + at + sizeof found, found.length));
    if (zl_is_defined(value)) return value;
    zl_warn(cx, "Variable data in shared memory is corrupted");
    return zl_bool(false);
}

//@ function shm_remove_var(SysvSharedMemory $shm, int $key): bool
static bool fn_shm_remove_var(zl_context *cx, zl_object *object, int64_t key) {
    const segment *self = attached(cx, object);
    return self && (erase(self, key) || miss(cx, key));
}
