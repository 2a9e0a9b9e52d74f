// What kind of file a path leads to, without the kernel's walk: applications ask that hundreds of times a request.
//
// A context remembers the answers that it is asked for often. Each folder on the way is watched, and an event adds to
// a counter chosen by its folder and name: an answer holds while the sum of its counters stands. Events are taken in
// before every use, so an answer is never older than the question.
#include "request/path_cache.h"

#include "code/unit_cache.h"
#include "request/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { COUNTER_COUNT = 16384, ANSWER_COUNT = 2048, MOST_STEPS = 19, MOST_WATCHES = 2048 };

// Setting up the watches costs about this many plain calls.
enum { WORTH_WATCHING = 16, HIGHEST_SCORE = 32 };

typedef struct zl_path_watcher {
    int inotify;
    int mounts; // inotify says nothing of a mount over a folder.
    int poller; // For both; -1 if any of them could not be opened.
    _Atomic bool is_draining;
    pthread_mutex_t lock; // For draining, and the next two.
    int newest_watch;
    int watch_count;
    _Atomic uint32_t upheavals; // It is part of every sum.
    _Atomic uint32_t counters[COUNTER_COUNT];
} zl_path_watcher;

typedef struct answer {
    XXH128_hash_t digest; // Of the path.
    uint32_t sum;
    uint16_t type;
    uint8_t score;
    uint8_t step_count; // 0 while it is only being counted.
    uint16_t steps[MOST_STEPS];
} answer;

//@ lasting state
typedef struct known_paths {
    answer answers[ANSWER_COUNT];
} known_paths;

static bool poll_for(int poller, int descriptor, uint32_t events) {
    return epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){events, {.fd = descriptor}}) == 0;
}

static void close_descriptors(zl_path_watcher *self) {
    if (self->poller >= 0) close(self->poller);
    if (self->mounts >= 0) close(self->mounts);
    if (self->inotify >= 0) close(self->inotify);
    self->poller = self->mounts = self->inotify = -1;
}

// On first use, and so after any fork. NULL if paths cannot be watched.
static zl_path_watcher *watcher_of(zl_engine *engine) {
    pthread_mutex_lock(&engine->lock);
    zl_path_watcher *self = engine->path_watcher;
    if (!self && (self = engine->path_watcher = calloc(1, sizeof *self))) {
        pthread_mutex_init(&self->lock, NULL);
        self->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        self->mounts = open("/proc/self/mounts", O_RDONLY | O_CLOEXEC);
        self->poller = epoll_create1(EPOLL_CLOEXEC);
        if (!poll_for(self->poller, self->inotify, EPOLLIN) || !poll_for(self->poller, self->mounts, EPOLLPRI))
            close_descriptors(self);
    }
    pthread_mutex_unlock(&engine->lock);
    return self && self->poller >= 0 ? self : NULL;
}

void zl_path_watcher_destroy(zl_path_watcher *self) {
    if (!self) return;
    close_descriptors(self);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

// Letter case is left out, for the file systems that ignore it.
static uint16_t counter_for(int watch, const char *name) {
    uint32_t hash = (uint32_t)watch;
    for (; *name; name++)
        hash = (hash + (uint8_t)zl_lower(*name)) * 0x9e3779b1;
    return (uint16_t)((hash >> 16) % COUNTER_COUNT);
}

static void take_event(zl_path_watcher *self, const struct inotify_event *event) {
    if (event->len > 0) {
        self->counters[counter_for(event->wd, event->name)]++;
    } else if (event->mask & IN_IGNORED) { // The folder is gone, which its parent has reported.
        self->watch_count--;
    } else { // The queue overflowed, or a folder's own permissions changed.
        self->upheavals++;
    }
}

static void take_events(zl_path_watcher *self) {
    struct epoll_event ready[2];
    int count = epoll_wait(self->poller, ready, ZL_COUNT_OF(ready), 0);
    // In this order: another thread may have read the events and not counted them yet.
    if (count == 0 && !self->is_draining) return;
    if (count < 0 || count == 2 || (count == 1 && ready[0].data.fd == self->mounts)) self->upheavals++;
    pthread_mutex_lock(&self->lock);
    self->is_draining = true;
    _Alignas(struct inotify_event) char events[4096];
    for (ssize_t length; (length = read(self->inotify, events, sizeof events)) > 0;) {
        for (const char *next = events; next < events + length;) {
            const struct inotify_event *event = (const struct inotify_event *)next;
            take_event(self, event);
            next += sizeof *event + event->len;
        }
    }
    self->is_draining = false;
    pthread_mutex_unlock(&self->lock);
}

// -1 on failure. Watches are the user's to share, and the unit cache needs them more.
static int watch_folder(zl_path_watcher *self, const char *folder) {
    if (!zl_reports_every_change(folder)) return -1;
    pthread_mutex_lock(&self->lock);
    int watch = inotify_add_watch(self->inotify, folder, IN_ONLYDIR | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB);
    if (watch > self->newest_watch) {
        self->newest_watch = watch;
        if (++self->watch_count > MOST_WATCHES && inotify_rm_watch(self->inotify, watch) == 0) watch = -1;
    }
    pthread_mutex_unlock(&self->lock);
    return watch;
}

// Follows `rest` from the folder `real`, which it changes, and watches each name before it looks at it. It stops
// where the path does. False if some step cannot be watched.
static bool watch_steps(zl_path_watcher *self, answer *known, char real[PATH_MAX], const char *rest) {
    if (*rest == '/') *real = '\0';
    for (size_t size; *(rest += strspn(rest, "/")); rest += size) {
        size_t length = strlen(real);
        size = strcspn(rest, "/");
        struct stat status;
        if (length > 0 && (lstat(real, &status) != 0 || !S_ISDIR(status.st_mode))) return true;
        int watch = watch_folder(self, length > 0 ? real : "/");
        if (watch < 0 || known->step_count == MOST_STEPS || length + size + 2 > PATH_MAX) return false;
        char *name = real + length + 1, target[NAME_MAX + 1];
        real[length] = '/';
        *(char *)mempcpy(name, rest, size) = '\0';
        known->sum += self->counters[known->steps[known->step_count++] = counter_for(watch, name)];

        ssize_t target_length = readlink(real, target, sizeof target);
        bool goes_up = strcmp(name, "..") == 0;
        if (target_length > 0 || goes_up || strcmp(name, ".") == 0) real[length] = '\0';
        if (goes_up && length > 0) *strrchr(real, '/') = '\0';
        if (target_length <= 0) continue;
        if ((size_t)target_length == sizeof target) return false;
        target[target_length] = '\0';
        if (!watch_steps(self, known, real, target)) return false;
    }
    return true;
}

static mode_t ask_kernel(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static ZL_NOINLINE mode_t remember(zl_context *cx, answer *known, const char *path) {
    zl_path_watcher *self = watcher_of(cx->engine);
    char real[PATH_MAX];
    if (self) known->sum = self->upheavals;
    bool is_watched = self && watch_steps(self, known, real, path);
    known->type = (uint16_t)ask_kernel(path);
    if (!is_watched || (!known->type && errno != ENOENT && errno != ENOTDIR)) known->step_count = known->score = 0;
    return known->type;
}

static bool still_holds(zl_path_watcher *self, const answer *known) {
    take_events(self);
    uint32_t sum = self->upheavals;
    for (size_t i = 0; i < known->step_count; i++)
        sum += atomic_load_explicit(&self->counters[known->steps[i]], memory_order_relaxed);
    return sum == known->sum;
}

// A path has two places. It wears down the weaker holder, so names that are asked for once evict nothing. May be NULL.
static answer *place_for(known_paths *paths, const char *path) {
    XXH128_hash_t digest = XXH3_128bits_withSeed(path, strlen(path), (uintptr_t)paths);
    answer *first = &paths->answers[digest.low64 % ANSWER_COUNT],
           *second = &paths->answers[digest.high64 % ANSWER_COUNT];
    if (XXH128_isEqual(first->digest, digest)) return first;
    if (XXH128_isEqual(second->digest, digest)) return second;
    answer *weaker = second->score < first->score ? second : first;
    if (weaker->score > 0) {
        weaker->score--;
        return NULL;
    }
    *weaker = (answer){digest};
    return weaker;
}

mode_t zl_path_type(zl_context *cx, const char *path) {
    bool remembers = cx->engine->options.serves_many && zl_shares_process(cx) && *path == '/' &&
                     cx->request->phase != ZL_PHASE_MODULE_STARTUP;
    answer *known = remembers ? place_for(ZL_LASTING_STATE(cx, known_paths), path) : NULL;
    if (!known) return ask_kernel(path);
    if (known->score < HIGHEST_SCORE) known->score++;
    if (known->step_count > 0) {
        if (still_holds(cx->engine->path_watcher, known)) return known->type;
        known->step_count = known->score = 0;
    }
    return known->score >= WORTH_WATCHING ? remember(cx, known, path) : ask_kernel(path);
}
