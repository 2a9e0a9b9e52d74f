// The unit cache.
//
// A record says which unit a path led to, and how to tell that it still does. With inotify, every folder, symbolic
// link and file on the way is watched, and each event adds to a counter chosen by its watch: the record holds while
// the sum of its counters stands. A watch is always added before its inode is looked at, so no change falls between.
// Without inotify, the record holds while stat() gives the same answer.
#include "code/unit_cache.h"

#include "code/generation.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { COUNTER_COUNT = 8192, WATCH_LIMIT = 64, LINK_LIMIT = 40, VARIANT_COUNT = 4, ZFS_MAGIC = 0x2fc12fc1 };
enum { NOT_OPENED = -2 };

// Time stamps are coarse: a file this fresh can change again and keep its stamp.
static const int64_t SETTLING_NANOSECONDS = 20000000;

typedef struct record {
    const zl_unit *unit;
    XXH128_hash_t digest;
    zl_file_identity identity;
    uint32_t distrust_count;
    uint32_t counter_sum;
    bool settled;
    bool awaits_watches;
    uint16_t watch_count; // 0 when it is not watched.
    uint16_t counters[];
} record;

typedef struct path_entry {
    zl_string *key;
    const record *_Atomic records[VARIANT_COUNT];
    struct path_entry *next_script;
    _Atomic bool listed;
} path_entry;

struct zl_unit_cache {
    zl_shared_set paths;
    path_entry *_Atomic scripts; // The entries of real paths.
    _Atomic uint64_t script_count;
    _Atomic uint64_t compilations;
    _Atomic uint32_t distrust_count;
    _Atomic uint64_t event_count;
    _Atomic bool has_unwatched;
    _Atomic int inotify; // Opened on first use, and so after any fork.
    _Atomic bool draining;
    pthread_mutex_t lock; // For opening and draining it.
    struct {
        _Atomic uint32_t events;
        _Atomic uint32_t unit_size; // What dies with the file.
    } counters[];
};

// Where a path leads.
typedef struct route {
    char real[PATH_MAX];
    bool watched;
    uint32_t counter_sum;
    uint16_t watch_count;
    uint16_t counters[WATCH_LIMIT];
} route;

zl_unit_cache *zl_unit_cache_create(bool watches) {
    zl_unit_cache *cache = calloc(1, sizeof *cache + (watches ? COUNTER_COUNT * sizeof cache->counters[0] : 0));
    if (!cache) return NULL;
    cache->inotify = watches ? NOT_OPENED : -1;
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void zl_unit_cache_destroy(zl_unit_cache *cache) {
    if (cache->inotify >= 0) close(cache->inotify);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static void take_event(zl_generation *generation, const struct inotify_event *event) {
    zl_unit_cache *cache = generation->units;
    if (event->len == 0) cache->event_count++;
    if (event->mask & IN_Q_OVERFLOW) {
        cache->distrust_count++;
    } else if (event->len == 0) { // One with a name is about a folder's child, which has its own watch if it matters.
        cache->counters[event->wd % COUNTER_COUNT].events++;
        if (event->mask & IN_DELETE_SELF) {
            generation->dead_bytes += atomic_exchange(&cache->counters[event->wd % COUNTER_COUNT].unit_size, 0);
        }
    }
}

void zl_unit_cache_refresh(zl_context *cx) {
    zl_unit_cache *cache = cx->generation->units;
    int inotify = cache->inotify, waiting = 0;
    if (inotify < 0) return;
    // In this order: another thread may have read the events and not counted them yet.
    if (ioctl(inotify, FIONREAD, &waiting) == 0 && waiting == 0 && !cache->draining) return;

    pthread_mutex_lock(&cache->lock);
    cache->draining = true;
    _Alignas(struct inotify_event) char events[4096];
    for (ssize_t length; (length = read(inotify, events, sizeof events)) > 0;) {
        for (const char *next = events; next < events + length;) {
            const struct inotify_event *event = (const struct inotify_event *)next;
            take_event(cx->generation, event);
            next += sizeof *event + event->len;
        }
    }
    cache->draining = false;
    pthread_mutex_unlock(&cache->lock);
}

static int open_inotify(zl_unit_cache *cache) {
    if (cache->inotify != NOT_OPENED) return cache->inotify;
    pthread_mutex_lock(&cache->lock);
    if (cache->inotify == NOT_OPENED) cache->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    pthread_mutex_unlock(&cache->lock);
    return cache->inotify;
}

bool zl_reports_every_change(const char *path) {
    static const int64_t local[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,       BTRFS_SUPER_MAGIC,
                                    TMPFS_MAGIC,      OVERLAYFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
                                    SQUASHFS_MAGIC,   EROFS_SUPER_MAGIC_V1,  ZFS_MAGIC};
    struct statfs system;
    if (statfs(path, &system) != 0) return false;
    for (size_t i = 0; i < ZL_COUNT_OF(local); i++) {
        if (system.f_type == local[i]) return true;
    }
    return false;
}

// Watches what `route->real` names so far. A folder is not asked about writes, since its children's would come too.
static void watch(zl_unit_cache *cache, route *route, bool is_last) {
    if (!route->watched) return;
    uint32_t mask = IN_DONT_FOLLOW | IN_MASK_ADD | IN_ATTRIB | IN_MOVE_SELF | IN_DELETE_SELF;
    int descriptor = inotify_add_watch(cache->inotify, route->real, is_last ? mask | IN_MODIFY | IN_CLOSE_WRITE : mask);
    route->watched = descriptor >= 0 && route->watch_count < WATCH_LIMIT;
    if (!route->watched) return;
    route->counters[route->watch_count++] = (uint16_t)(descriptor % COUNTER_COUNT);
    route->counter_sum += cache->counters[descriptor % COUNTER_COUNT].events;
}

static bool fail_with(int error) {
    errno = error;
    return false;
}

// realpath(), with a watch on each step.
static bool walk_watching(zl_unit_cache *cache, route *route, const zl_string *path) {
    char rest[PATH_MAX], target[PATH_MAX];
    if (path->length >= PATH_MAX) return fail_with(ENAMETOOLONG);
    // The rest of the path sits at the end of its buffer, so that a link's target can go before it.
    char *next = memcpy(rest + PATH_MAX - path->length - 1, path->bytes, path->length + 1);
    size_t length = 0;
    dev_t device = 0;
    for (int links = 0; *(next += strspn(next, "/"));) {
        size_t size = strcspn(next, "/"), parent = length;
        const char *name = next;
        next += size;
        if (size == 1 && name[0] == '.') continue;
        if (size == 2 && name[0] == '.' && name[1] == '.') {
            while (length > 0 && route->real[--length] != '/') {
            }
            continue;
        }
        if (length + size + 2 > PATH_MAX) return fail_with(ENAMETOOLONG);
        route->real[length++] = '/';
        memcpy(route->real + length, name, size);
        route->real[length += size] = '\0';

        watch(cache, route, !*next);
        struct stat status;
        if (lstat(route->real, &status) != 0) return false;
        if (!S_ISLNK(status.st_mode)) {
            if (status.st_dev != device && !zl_reports_every_change(route->real)) route->watched = false;
            device = status.st_dev;
            continue;
        }
        ssize_t target_length = readlink(route->real, target, sizeof target);
        if (target_length <= 0) return false;
        if (++links > LINK_LIMIT || target_length > next - rest) return fail_with(ELOOP);
        next = memcpy(next - target_length, target, (size_t)target_length);
        length = target[0] == '/' ? 0 : parent;
    }
    route->real[length] = '\0';
    return true;
}

//@ state
typedef struct real_folders {
    zl_array *by_spelling;
} real_folders;

// realpath() makes a system call for each part, and files come many to a folder. What this request found for the
// folder before still holds if it leads to the same file, which `status` describes.
static bool resolve_unwatched(zl_context *cx, const zl_string *path, const struct stat *status, char real[PATH_MAX]) {
    real_folders *folders = ZL_STATE(cx, real_folders);
    if (!folders->by_spelling) folders->by_spelling = zl_array_new_map(cx, 8);
    const char *name = strrchr(path->bytes, '/');
    const zl_value *known = zl_array_find_bytes(folders->by_spelling, path->bytes, (size_t)(name - path->bytes));
    struct stat found;
    if (known && known->string->length + strlen(name) < PATH_MAX) {
        stpcpy(stpcpy(real, known->string->bytes), name);
        if (lstat(real, &found) == 0 && found.st_ino == status->st_ino && found.st_dev == status->st_dev) return true;
    }
    if (!realpath(path->bytes, real)) return false;
    if (lstat(path->bytes, &found) != 0 || S_ISLNK(found.st_mode)) return true;
    zl_string *spelling = zl_string_new(cx, path->bytes, (size_t)(name - path->bytes));
    zl_array_set(cx, folders->by_spelling, spelling,
                 zl_string_value(zl_string_new(cx, real, (size_t)(strrchr(real, '/') - real))));
    zl_string_release(cx, spelling);
    return true;
}

static bool find_route(zl_context *cx, route *route, const zl_string *path, const struct stat *status) {
    zl_unit_cache *cache = cx->generation->units;
    route->watched = open_inotify(cache) >= 0;
    route->counter_sum = 0;
    route->watch_count = 0;
    if (!route->watched) return resolve_unwatched(cx, path, status, route->real);
    bool found = walk_watching(cache, route, path);
    if (!route->watched) route->watch_count = 0;
    return found;
}

zl_file_identity zl_identity_of(const struct stat *status) {
    return (zl_file_identity){status->st_dev, status->st_ino, status->st_size,
                              status->st_ctim.tv_sec * 1000000000 + status->st_ctim.tv_nsec};
}

bool zl_file_has_settled(const struct stat *status, int64_t now) {
    int64_t settling = status->st_ctim.tv_nsec == 0 ? 2000000000 : SETTLING_NANOSECONDS;
    return now - zl_identity_of(status).changed > settling;
}

static bool has_identity(const record *known, const struct stat *status) {
    zl_file_identity identity = zl_identity_of(status);
    return known->settled && memcmp(&known->identity, &identity, sizeof identity) == 0;
}

static void close_descriptor(void *data) {
    close((int)(intptr_t)data);
}

zl_string *zl_read_whole_file(zl_context *cx, const char *path, struct stat *status) {
    zl_cleanup *cleanup = zl_alloc_zeroed(cx, sizeof *cleanup);
    zl_buffer text = {0};
    ssize_t length = -1;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor >= 0) zl_cleanup_register(cx, cleanup, close_descriptor, (void *)(intptr_t)descriptor);
    if (descriptor >= 0 && fstat(descriptor, status) == 0) {
        // Asking for a byte more than a regular file has shows its end without another call.
        size_t wanted = S_ISREG(status->st_mode) && status->st_size > 0 ? (size_t)status->st_size + 1 : 8192;
        do {
            length = read(descriptor, zl_buffer_reserve(cx, &text, wanted), wanted);
            if (length > 0) text.length += (size_t)length;
        } while (length < 0 ? errno == EINTR : length > 0 && text.length != (size_t)status->st_size);
    }
    int error = errno;
    zl_cleanup_run(cleanup);
    zl_free(cx, cleanup);
    if (length >= 0) return zl_buffer_finish(cx, &text);
    zl_buffer_free(cx, &text);
    errno = error;
    return NULL;
}

static uint32_t variant_of(zl_context *cx, zl_parse_options options) {
    return (uint32_t)options.short_open_tag | (uint32_t)(cx->settings.assertions < 0) << 1;
}

static path_entry *find_entry(zl_unit_cache *cache, zl_string *path) {
    return zl_shared_set_find(&cache->paths, path->bytes, path->length, zl_string_hash(path));
}

static path_entry *add_entry(zl_context *cx, const char *path, size_t length) {
    zl_unit_cache *cache = cx->generation->units;
    zl_string *key = zl_intern(cx, path, length);
    path_entry *entry = find_entry(cache, key);
    if (entry) return entry;
    entry = zl_generation_alloc(cx, sizeof *entry);
    entry->key = key;
    return zl_shared_set_add(cx, &cache->paths, entry);
}

static void list_script(zl_unit_cache *cache, path_entry *entry) {
    if (atomic_exchange(&entry->listed, true)) return;
    entry->next_script = cache->scripts;
    while (!atomic_compare_exchange_weak(&cache->scripts, &entry->next_script, entry)) {
    }
    cache->script_count++;
}

// Fills in all that depends on the file's text, and compiles it unless `known` has the same.
static bool read_unit(zl_context *cx, record *fresh, const record *known, zl_string *file, zl_parse_options options) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct stat status;
    zl_string *source = zl_read_whole_file(cx, file->bytes, &status);
    if (!source) return false;
    fresh->digest = XXH3_128bits(source->bytes, source->length);
    fresh->identity = zl_identity_of(&status);
    fresh->settled = zl_file_has_settled(&status, now.tv_sec * 1000000000 + now.tv_nsec);
    if (known && XXH128_isEqual(known->digest, fresh->digest)) {
        fresh->unit = known->unit;
    } else {
        fresh->unit = zl_compile(cx, source, file, options);
        cx->generation->units->compilations++;
        if (known) zl_generation_count_dead(cx, known->unit->size);
    }
    zl_string_release(cx, source);
    return true;
}

static void publish(zl_context *cx, const record *_Atomic *place, const record *model, const route *route) {
    size_t size = sizeof(record) + (route ? route->watch_count : 0) * sizeof route->counters[0];
    record *copy = zl_generation_alloc(cx, size);
    *copy = *model;
    copy->awaits_watches = !route;
    if (route) {
        copy->counter_sum = route->counter_sum;
        copy->watch_count = route->watch_count;
        memcpy(copy->counters, route->counters, size - sizeof(record));
    }
    if (atomic_exchange(place, copy)) cx->generation->dead_bytes += size;
}

static ZL_NOINLINE const zl_unit *load(zl_context *cx, zl_string *path, const struct stat *status,
                                       zl_parse_options options) {
    zl_unit_cache *cache = cx->generation->units;
    record fresh = {.distrust_count = cache->distrust_count};
    route route;
    if (!find_route(cx, &route, path, status)) return NULL;
    if (route.watch_count == 0) cache->has_unwatched = true;

    uint32_t variant = variant_of(cx, options);
    path_entry *real = add_entry(cx, route.real, strlen(route.real));
    const record *known = real->records[variant];
    if (!read_unit(cx, &fresh, known, real->key, options)) return NULL;
    list_script(cache, real);
    if (route.watch_count > 0)
        cache->counters[route.counters[route.watch_count - 1]].unit_size = (uint32_t)fresh.unit->size;
    if (zl_string_equals(real->key, path)) {
        publish(cx, &real->records[variant], &fresh, &route);
        return fresh.unit;
    }
    if (!known || known->unit != fresh.unit) publish(cx, &real->records[variant], &fresh, NULL);
    // A client may choose among endless spellings of one path, so each counts towards a new generation.
    cx->generation->dead_bytes += sizeof(path_entry) + sizeof(record) + path->length;
    publish(cx, &add_entry(cx, path->bytes, path->length)->records[variant], &fresh, &route);
    return fresh.unit;
}

static bool counters_stand(const zl_unit_cache *cache, const record *known) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < known->watch_count; i++)
        sum += atomic_load_explicit(&cache->counters[known->counters[i]].events, memory_order_relaxed);
    return sum == known->counter_sum;
}

const zl_unit *zl_unit_cache_get(zl_context *cx, zl_string *path, zl_parse_options options) {
    zl_unit_cache *cache = cx->generation->units;
    const path_entry *entry = find_entry(cache, path);
    const record *known = entry ? entry->records[variant_of(cx, options)] : NULL;
    if (known && known->distrust_count != cache->distrust_count) known = NULL;
    if (known && known->watch_count > 0 && counters_stand(cache, known)) return known->unit;

    struct stat status;
    if (stat(path->bytes, &status) != 0) return NULL;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
        return NULL;
    }
    // A real path that was only ever reached by another name has a record but no watches yet.
    bool can_watch = cache->inotify >= 0 && known && known->awaits_watches;
    if (known && known->watch_count == 0 && !can_watch && has_identity(known, &status)) return known->unit;
    return load(cx, path, &status, options);
}

uint64_t zl_unit_cache_epoch(zl_context *cx) {
    zl_unit_cache_refresh(cx);
    const zl_unit_cache *cache = cx->generation->units;
    return cache->has_unwatched ? 0 : cache->event_count + 1;
}

const zl_unit *zl_unit_cache_peek(zl_context *cx, zl_string *path, zl_parse_options options) {
    const path_entry *entry = find_entry(cx->generation->units, path);
    const record *known = entry ? entry->records[variant_of(cx, options)] : NULL;
    return known ? known->unit : NULL;
}

zl_unit_cache_counts zl_unit_cache_count(const zl_unit_cache *cache) {
    return (zl_unit_cache_counts){cache->script_count, cache->compilations};
}

zl_array *zl_unit_cache_list(zl_context *cx) {
    zl_array *sizes = zl_array_new_map(cx, 0);
    for (const path_entry *entry = cx->generation->units->scripts; entry; entry = entry->next_script) {
        size_t size = 0;
        for (size_t i = 0; i < VARIANT_COUNT; i++) {
            const record *known = entry->records[i];
            if (known) size += known->unit->size;
        }
        zl_array_set(cx, sizes, entry->key, zl_int((int64_t)size));
    }
    return sizes;
}
