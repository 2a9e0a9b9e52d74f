// zlife-fpm: a master that owns the sockets, and for each pool a worker process whose threads run the requests.
#pragma once
#include "sapi_fastcgi/server.h"

#include <stdio.h>

typedef enum fpm_level { FPM_DEBUG, FPM_NOTICE, FPM_WARNING, FPM_ERROR, FPM_ALERT } fpm_level;

typedef struct fpm_log {
    int descriptor; // -1 for the system's logger.
    int terminal;   // Where a copy goes, or -1.
    fpm_level level;
    int limit;
} fpm_log;

typedef enum fpm_manager { FPM_STATIC, FPM_DYNAMIC, FPM_ONDEMAND } fpm_manager;
extern const char *const fpm_manager_names[3];

// The scoreboard is shared by a pool's processes. It takes no lock, so a reader must not trust a text's NUL.

typedef struct fpm_slot {
    _Alignas(64) _Atomic pid_t owner; // 0 when free.
    _Atomic bool is_busy;
    int64_t start_time; // Microseconds since 1970, as is the next.
    int64_t request_time;
    int64_t duration;
    uint64_t requests;
    int64_t content_length;
    size_t memory;
    double cpu; // Per cent.
    char method[16];
    char user[32];
    char uri[128];
    char query[512];
    char script[256];
} fpm_slot;

typedef struct fpm_scoreboard {
    int64_t start_time;
    _Atomic uint64_t accepted;
    _Atomic uint64_t most_queued;
    _Atomic uint64_t most_active;
    _Atomic uint64_t saturations;
    _Atomic uint64_t slow_requests;
    _Atomic uint64_t memory_peak;
    fpm_slot slots[];
} fpm_scoreboard;

// It outlives a reload.
typedef struct fpm_socket {
    const char *address; // May be NULL.
    int listener;
    int handover[2];
} fpm_socket;

typedef struct fpm_pool {
    struct fpm_pool *next;

    // From the configuration. A text is NULL when it is not given, and a time is in seconds.
    const char *name;
    const char *prefix;
    const char *user;
    const char *group;
    const char *socket_owner;
    const char *socket_group;
    const char *socket_mode;
    const char *acl_users;
    const char *acl_groups;
    const char *allowed_clients;
    const char *manager_name;
    const char *status_path;
    const char *ping_path;
    const char *ping_response;
    const char *access_log;
    const char *access_format;
    const char *slow_log;
    const char *chroot;
    const char *chdir;
    const char *extensions;
    const char *core_limit;
    int backlog;
    int priority;
    int file_limit;
    int max_children;
    int start_servers;
    int min_spare;
    int max_spare;
    int idle_timeout;
    int max_requests;
    int slow_timeout;
    int terminate_timeout;
    bool tracks_finished;
    bool dumpable;
    bool catches_output;
    bool decorates_output;
    bool clears_environment;
    ZL_VECTOR(zl_pair) environment;
    ZL_VECTOR(zl_request_setting) settings;
    ZL_VECTOR(const char *) unlogged_paths;
    fpm_manager manager;
    uid_t uid;
    gid_t gid;
    uid_t socket_uid;
    gid_t socket_gid;

    fpm_socket sockets[2]; // For requests, and pm.status_listen.
    int access_descriptor;
    int slow_descriptor;
    fpm_scoreboard *scoreboard; // NULL when the pool could not start.
    int control;                // To its worker, or -1. Closing either end retires the worker.
    pid_t worker;
    pid_t former_worker;
    int64_t start_time;       // Of `worker`.
    uint64_t accepted_before; // It started.
    int64_t resume_time;      // No worker starts before it.
} fpm_pool;

typedef struct fpm {
    const char *path;
    const char *prefix;
    const char *pid_path;
    const char *error_log;
    const char *level_name;
    const char *syslog_ident;
    const char *syslog_facility;
    const char *core_limit;
    int control_timeout;
    int priority;
    int file_limit;
    bool daemonizes;
    bool allows_root;
    bool logs_to_terminal;
    fpm_pool *first_pool;
    size_t pool_count;

    zl_arena arena;
    zl_engine *engine;
    fpm_log log;
    char *program;
    char **arguments;
    char *title; // The memory that ps shows.
    size_t title_size;
} fpm;

enum { FPM_NO_PRIORITY = 64, FPM_CONFIGURATION_ERROR = 78, FPM_MICROSECONDS = 1000000 };

#define FPM_EACH_POOL(self, pool) for (fpm_pool *pool = (self)->first_pool; pool; pool = pool->next)

// False after logging what is wrong.
bool fpm_read_configuration(fpm *self);
// Gives the exit status.
int fpm_run_master(fpm *self);
_Noreturn void fpm_run_worker(fpm *self, fpm_pool *pool, int control);
ZL_PRINTF(2) void fpm_set_title(fpm *self, const char *format, ...);
// Applies rlimit_files, rlimit_core and process.priority.
void fpm_limit_process(fpm *self, int file_limit, const char *core_limit, int priority);

// Takes over the sockets that the master had before it reloaded. False if it did not.
bool fpm_inherit_sockets(fpm *self);
bool fpm_open_sockets(fpm *self, fpm_pool *pool);
void fpm_bequeath_sockets(fpm *self, bool bequeaths);
void fpm_close_sockets(fpm_pool *pool, bool removes);

// Microseconds since 1970.
int64_t fpm_now(void);
// By strftime(); a NULL format is that of access logs.
void fpm_print_time(FILE *out, const char *format, int64_t time);
// Gives false, for a caller that fails. `pool` may be NULL.
ZL_PRINTF(4) bool fpm_report(const fpm_log *log, fpm_level level, const fpm_pool *pool, const char *format, ...);
bool fpm_is_standard_error(const char *path);
bool fpm_open_logs(fpm *self);
void fpm_log_bare(const fpm_log *log, const char *bytes, size_t length);
void fpm_log_slow(const fpm_pool *pool, const char *script, const char *message);
// NULL, or the part of an access.format that is wrong.
const char *fpm_check_access_format(const char *format);
void fpm_log_access(const fpm_pool *pool, gateway *request, const fpm_slot *slot);

size_t fpm_scoreboard_size(const fpm_pool *pool);
// NULL when it is full.
fpm_slot *fpm_claim_slot(fpm_pool *pool);
void fpm_free_slots(fpm_pool *pool, pid_t owner);
void fpm_record_start(fpm_pool *pool, fpm_slot *slot, gateway *request);
void fpm_raise_to(_Atomic uint64_t *most, uint64_t value);
// As zl_host.each_status.
void fpm_each_fact(fpm_pool *pool, zl_pair_visitor visit, void *sink);
// False unless the request is for the status or ping page.
bool fpm_answer_status(fpm_pool *pool, gateway *request);
