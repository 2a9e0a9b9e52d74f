// Reading and checking php-fpm's configuration files.
#include "sapi_fastcgi/fpm.h"

#include <arpa/inet.h>
#include <errno.h>
#include <glob.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_NESTED_INCLUDES = 5, MOST_CHILDREN = 16384 };

const char *const fpm_manager_names[3] = {"static", "dynamic", "ondemand"};

typedef enum kind { TEXT, NUMBER, TIME, FLAG, IGNORED } kind;

typedef struct directive {
    const char *name;
    kind kind;
    size_t offset;
} directive;

#define GLOBAL(field) offsetof(fpm, field)
static const directive global_directives[] = {
    {"pid", TEXT, GLOBAL(pid_path)},
    {"error_log", TEXT, GLOBAL(error_log)},
    {"log_level", TEXT, GLOBAL(level_name)},
    {"log_limit", NUMBER, GLOBAL(log.limit)},
    {"syslog.ident", TEXT, GLOBAL(syslog_ident)},
    {"syslog.facility", TEXT, GLOBAL(syslog_facility)},
    {"process_control_timeout", TIME, GLOBAL(control_timeout)},
    {"process.priority", NUMBER, GLOBAL(priority)},
    {"daemonize", FLAG, GLOBAL(daemonizes)},
    {"rlimit_files", NUMBER, GLOBAL(file_limit)},
    {"rlimit_core", TEXT, GLOBAL(core_limit)},
    {"log_buffering", IGNORED},
    {"emergency_restart_threshold", IGNORED},
    {"emergency_restart_interval", IGNORED},
    {"process.max", IGNORED},
    {"events.mechanism", IGNORED},
    {"systemd_interval", IGNORED},
    {NULL},
};

#define POOL(field) offsetof(fpm_pool, field)
static const directive pool_directives[] = {
    {"prefix", TEXT, POOL(prefix)},
    {"user", TEXT, POOL(user)},
    {"group", TEXT, POOL(group)},
    {"listen", TEXT, POOL(sockets[0].address)},
    {"listen.backlog", NUMBER, POOL(backlog)},
    {"listen.owner", TEXT, POOL(socket_owner)},
    {"listen.group", TEXT, POOL(socket_group)},
    {"listen.mode", TEXT, POOL(socket_mode)},
    {"listen.acl_users", TEXT, POOL(acl_users)},
    {"listen.acl_groups", TEXT, POOL(acl_groups)},
    {"listen.allowed_clients", TEXT, POOL(allowed_clients)},
    {"process.priority", NUMBER, POOL(priority)},
    {"process.dumpable", FLAG, POOL(dumpable)},
    {"pm", TEXT, POOL(manager_name)},
    {"pm.max_children", NUMBER, POOL(max_children)},
    {"pm.start_servers", NUMBER, POOL(start_servers)},
    {"pm.min_spare_servers", NUMBER, POOL(min_spare)},
    {"pm.max_spare_servers", NUMBER, POOL(max_spare)},
    {"pm.process_idle_timeout", TIME, POOL(idle_timeout)},
    {"pm.max_requests", NUMBER, POOL(max_requests)},
    {"pm.status_path", TEXT, POOL(status_path)},
    {"pm.status_listen", TEXT, POOL(sockets[1].address)},
    {"ping.path", TEXT, POOL(ping_path)},
    {"ping.response", TEXT, POOL(ping_response)},
    {"access.log", TEXT, POOL(access_log)},
    {"access.format", TEXT, POOL(access_format)},
    {"slowlog", TEXT, POOL(slow_log)},
    {"request_slowlog_timeout", TIME, POOL(slow_timeout)},
    {"request_terminate_timeout", TIME, POOL(terminate_timeout)},
    {"request_terminate_timeout_track_finished", FLAG, POOL(tracks_finished)},
    {"rlimit_files", NUMBER, POOL(file_limit)},
    {"rlimit_core", TEXT, POOL(core_limit)},
    {"chroot", TEXT, POOL(chroot)},
    {"chdir", TEXT, POOL(chdir)},
    {"catch_workers_output", FLAG, POOL(catches_output)},
    {"decorate_workers_output", FLAG, POOL(decorates_output)},
    {"clear_env", FLAG, POOL(clears_environment)},
    {"security.limit_extensions", TEXT, POOL(extensions)},
    {"pm.max_spawn_rate", IGNORED},
    {"request_slowlog_trace_depth", IGNORED},
    {NULL},
};

typedef struct entry {
    const char *name; // NULL for a section's heading.
    const char *offset;
    const char *value;
} entry;

typedef struct file {
    zl_arena *arena;
    ZL_VECTOR(entry) entries;
} file;

typedef struct reader {
    fpm *master;
    fpm_pool *pool; // NULL in [global].
    int depth;
} reader;

static const char *keep(zl_arena *arena, const char *text) {
    return text ? arena_format(arena, "%s", text) : NULL;
}

static void collect(void *sink, const char *name, const char *offset, const char *value) {
    file *self = sink;
    entry kept = {keep(self->arena, name), keep(self->arena, offset), keep(self->arena, value)};
    *ZL_PUSH(self->arena, self->entries) = kept;
}

static fpm_pool *pool_named(fpm *self, const char *name) {
    fpm_pool **link = &self->first_pool;
    for (; *link; link = &(*link)->next) {
        if (strcasecmp((*link)->name, name) == 0) return *link;
    }
    fpm_pool *pool = zl_arena_alloc(&self->arena, sizeof *pool);
    *pool = (fpm_pool){
        .name = name,
        .socket_mode = "0660",
        .ping_response = "pong",
        .access_format = "%R - %u %t \"%m %r\" %s",
        .extensions = ".php .phar",
        .backlog = -1,
        .priority = FPM_NO_PRIORITY,
        .idle_timeout = 10,
        .decorates_output = true,
        .clears_environment = true,
        .sockets = {{NULL, -1, {-1, -1}}, {NULL, -1, {-1, -1}}},
        .access_descriptor = -1,
        .slow_descriptor = -1,
        .control = -1,
    };
    self->pool_count++;
    return *link = pool;
}

static const char *expand_pool_name(const reader *self, const char *text) {
    const char *found = self->pool ? strstr(text, "$pool") : NULL;
    if (!found) return text;
    return arena_format(&self->master->arena, "%.*s%s%s", (int)(found - text), text, self->pool->name,
                        expand_pool_name(self, found + strlen("$pool")));
}

// The parser has turned On, Off and their kin into "1" and "".
static bool is_flag(const char *value) {
    return !*value || strcmp(value, "0") == 0 || strcmp(value, "1") == 0;
}

static const char *store_number(int *field, const char *value, bool is_time) {
    static const char units[] = "smhd";
    static const int seconds[] = {1, 60, 3600, 86400};
    char *end;
    long long number = strtoll(value, &end, 10);
    const char *unit = is_time && *end && !end[1] ? strchr(units, *end) : NULL;
    if (end == value || (*end && !unit) || (is_time && number < 0))
        return is_time ? "is not a time, such as 30, 30s, 5m, 1h or 1d" : "is not a number";
    int scale = unit ? seconds[unit - units] : 1;
    if (number > INT_MAX / 1000 * (is_time ? 1LL : 1000) / scale || number < INT_MIN) return "is too large";
    *field = (int)number * scale;
    return NULL;
}

// These two give NULL, or what is wrong.
static const char *store(const directive *table, void *target, const char *name, const char *value) {
    while (table->name && strcasecmp(table->name, name) != 0)
        table++;
    if (!table->name) return "is an unknown entry in this section";
    void *field = (char *)target + table->offset;
    if (table->kind == NUMBER || table->kind == TIME) return store_number(field, value, table->kind == TIME);
    if (table->kind == FLAG && !is_flag(value)) return "is neither yes nor no";
    if (table->kind == FLAG) *(bool *)field = *value == '1';
    if (table->kind == TEXT) *(const char **)field = *value ? value : NULL;
    return NULL;
}

static const char *store_item(zl_arena *arena, fpm_pool *pool, const char *name, const char *offset,
                              const char *value) {
    bool is_admin = strcmp(name, "php_admin_value") == 0 || strcmp(name, "php_admin_flag") == 0;
    bool takes_flag = strcmp(name, "php_flag") == 0 || strcmp(name, "php_admin_flag") == 0;
    if (strcmp(name, "access.suppress_path") == 0) {
        *ZL_PUSH(arena, pool->unlogged_paths) = value;
    } else if (!*offset) {
        return "needs a name between its brackets";
    } else if (strcmp(name, "env") == 0) {
        const char *inherited = *value == '$' ? getenv(value + 1) : value;
        *ZL_PUSH(arena, pool->environment) = (zl_pair){offset, inherited ? inherited : ""};
    } else if (is_admin || takes_flag || strcmp(name, "php_value") == 0) {
        if (takes_flag && !is_flag(value)) return "is neither On nor Off";
        *ZL_PUSH(arena, pool->settings) = (zl_request_setting){offset, takes_flag && !*value ? "0" : value, is_admin};
    } else {
        return "is an unknown entry in this section";
    }
    return NULL;
}

// Without -p, `usual` is the prefix.
static const char *absolute(fpm *self, const char *path, const char *usual) {
    if (!path || *path == '/') return path;
    return arena_format(&self->arena, "%s/%s", self->prefix ? self->prefix : usual, path);
}

static const char *configuration_folder(fpm *self) {
    const char *slash = strrchr(self->path, '/');
    return slash ? arena_format(&self->arena, "%.*s", (int)(slash - self->path), self->path) : ".";
}

static bool read_file(reader *self, const char *path);

static bool include(reader *self, const char *pattern) {
    fpm *master = self->master;
    if (self->depth == MOST_NESTED_INCLUDES)
        return fpm_report(&master->log, FPM_ERROR, NULL, "includes are nested too deeply at '%s'", pattern);
    glob_t found;
    pattern = absolute(master, pattern, configuration_folder(master));
    int error = glob(pattern, GLOB_MARK, NULL, &found);
    if (error) fpm_report(&master->log, FPM_WARNING, NULL, "Nothing matches the include pattern '%s'", pattern);
    bool is_sound = true;
    self->depth++;
    for (size_t i = 0; !error && is_sound && i < found.gl_pathc; i++) {
        if (strchr(found.gl_pathv[i], '\0')[-1] != '/') is_sound = read_file(self, found.gl_pathv[i]);
    }
    self->depth--;
    globfree(&found);
    return is_sound;
}

static bool take_entry(reader *self, const char *path, const entry *given) {
    fpm *master = self->master;
    if (!given->name) {
        self->pool = strcasecmp(given->value, "global") == 0 ? NULL : pool_named(master, given->value);
        return true;
    }
    if (strcmp(given->name, "include") == 0) return include(self, given->value);
    const char *value = expand_pool_name(self, given->value), *problem;
    if (!self->pool) {
        problem = store(global_directives, master, given->offset ? "" : given->name, value);
    } else if (given->offset) {
        problem = store_item(&master->arena, self->pool, given->name, given->offset, value);
    } else {
        problem = store(pool_directives, self->pool, given->name, value);
    }
    return !problem || fpm_report(&master->log, FPM_ERROR, self->pool, "%s: '%s' %s", path, given->name, problem);
}

static bool read_file(reader *self, const char *path) {
    file contents = {&self->master->arena};
    bool is_sound = zl_engine_read_ini(self->master->engine, path, collect, &contents);
    for (uint32_t i = 0; is_sound && i < contents.entries.count; i++)
        is_sound = take_entry(self, path, &contents.entries.items[i]);
    return is_sound;
}

static bool is_number(const char *text, const char *digits) {
    return *text && !text[strspn(text, digits)];
}

// Leaves -1 for what is not given. The group is the user's own unless one is named.
static bool find_identity(fpm *self, const fpm_pool *pool, const char *user, const char *group, uid_t *uid,
                          gid_t *gid) {
    bool is_id = user && is_number(user, "0123456789");
    *uid = is_id ? (uid_t)strtoul(user, NULL, 10) : (uid_t)-1;
    *gid = (gid_t)-1;
    const struct passwd *account = !user ? NULL : is_id ? getpwuid(*uid) : getpwnam(user);
    if (user && !account && (!is_id || !group))
        return fpm_report(&self->log, FPM_ERROR, pool, "cannot get uid for user '%s'", user);
    if (account) {
        *uid = account->pw_uid;
        *gid = account->pw_gid;
    }
    if (!group) return true;
    const struct group *team = getgrnam(group);
    if (!team && !is_number(group, "0123456789"))
        return fpm_report(&self->log, FPM_ERROR, pool, "cannot get gid for group '%s'", group);
    *gid = team ? team->gr_gid : (gid_t)strtoul(group, NULL, 10);
    return true;
}

static const char *check_manager(fpm_pool *pool) {
    while (pool->manager <= FPM_ONDEMAND &&
           (!pool->manager_name || strcasecmp(pool->manager_name, fpm_manager_names[pool->manager]) != 0)) {
        pool->manager++;
    }
    if (pool->manager > FPM_ONDEMAND) return "the process manager is missing (static, dynamic or ondemand)";
    if (pool->max_children < 1) return "pm.max_children must be a positive value";
    if (pool->max_children > MOST_CHILDREN) return "pm.max_children must be at most 16384";
    if (pool->max_requests < 0) return "pm.max_requests must not be negative";
    if (pool->manager == FPM_ONDEMAND && pool->idle_timeout < 1) return "pm.process_idle_timeout must be at least 1s";
    if (pool->manager != FPM_DYNAMIC) return NULL;
    if (pool->min_spare < 1) return "pm.min_spare_servers must be a positive value";
    if (pool->max_spare < pool->min_spare) return "pm.max_spare_servers must not be less than pm.min_spare_servers";
    if (pool->max_spare > pool->max_children) return "pm.max_spare_servers cannot be greater than pm.max_children";
    if (pool->start_servers <= 0) pool->start_servers = (pool->min_spare + pool->max_spare) / 2;
    if (pool->start_servers >= pool->min_spare && pool->start_servers <= pool->max_spare) return NULL;
    return "pm.start_servers must not be less than pm.min_spare_servers and not greater than pm.max_spare_servers";
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool are_addresses(const char *list) {
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        char text[INET6_ADDRSTRLEN], bytes[16];
        length = strcspn(list, ", ");
        snprintf(text, sizeof text, "%.*s", (int)length, list);
        if (inet_pton(AF_INET, text, bytes) != 1 && inet_pton(AF_INET6, text, bytes) != 1) return false;
    }
    return true;
}

static bool shares_address(const fpm *self, const fpm_socket *socket) {
    FPM_EACH_POOL (self, pool) {
        for (const fpm_socket *other = pool->sockets; other < pool->sockets + 2; other++) {
            if (other == socket) return false;
            if (socket->address && other->address && strcmp(other->address, socket->address) == 0) return true;
        }
    }
    return false;
}

static void resolve_paths(fpm *self, fpm_pool *pool) {
    const char *prefix = absolute(self, pool->prefix ? pool->prefix : ".", configuration_folder(self));
    const char **paths[] = {&pool->sockets[0].address,
                            &pool->sockets[1].address,
                            &pool->access_log,
                            &pool->slow_log,
                            &pool->chroot,
                            &pool->chdir};
    for (size_t i = 0; i < ZL_COUNT_OF(paths); i++) {
        const char *path = *paths[i];
        if (!path || *path == '/' || (i < 2 && !is_socket_path(path))) continue;
        *paths[i] = arena_format(&self->arena, "%s/%s", paths[i] == &pool->chdir && pool->chroot ? "" : prefix, path);
    }
}

static const char *check_pool(fpm *self, fpm_pool *pool) {
    resolve_paths(self, pool);
    if (!pool->sockets[0].address) return "no listen address has been defined";
    if (shares_address(self, &pool->sockets[0]) || shares_address(self, &pool->sockets[1]))
        return "its listen address is already used by another pool";
    if (!pool->socket_mode || !is_number(pool->socket_mode, "01234567")) return "listen.mode must be an octal number";
    if (pool->allowed_clients && !are_addresses(pool->allowed_clients))
        return "listen.allowed_clients must be IP addresses between commas";
    if (geteuid() == 0 && !self->allows_root && (!pool->user || pool->uid == 0 || pool->gid == 0))
        return "please specify user and group other than root";
    if ((pool->status_path && *pool->status_path != '/') || (pool->ping_path && *pool->ping_path != '/'))
        return "pm.status_path and ping.path must start with a '/'";
    if (pool->slow_timeout && !pool->slow_log)
        return "'slowlog' must be specified for use with 'request_slowlog_timeout'";
    if (pool->chroot && !is_folder(pool->chroot)) return "the chroot path does not exist or is not a directory";
    if (pool->chdir && !is_folder(arena_format(&self->arena, "%s%s", pool->chroot ? pool->chroot : "", pool->chdir)))
        return "the chdir path does not exist or is not a directory";
    const char *wrong = fpm_check_access_format(pool->access_format ? pool->access_format : "%");
    if (wrong) return arena_format(&self->arena, "access.format is wrong at '%s'", wrong);
    return check_manager(pool);
}

static bool settle_pool(fpm *self, fpm_pool *pool) {
    if (!find_identity(self, pool, pool->user, pool->group, &pool->uid, &pool->gid)) return false;
    if (!find_identity(self, pool, pool->socket_owner, pool->socket_group, &pool->socket_uid, &pool->socket_gid))
        return false;
    const char *problem = check_pool(self, pool);
    if (problem) return fpm_report(&self->log, FPM_ERROR, pool, "%s", problem);
    if (geteuid() != 0 && pool->user && pool->uid != geteuid())
        fpm_report(&self->log, FPM_NOTICE, pool, "'user' directive is ignored when FPM is not running as root");
    if (pool->slow_timeout) {
        const char *seconds = arena_format(&self->arena, "%d", pool->slow_timeout);
        *ZL_PUSH(&self->arena, pool->settings) = (zl_request_setting){"zlife.slow_log_timeout", seconds, true};
    }
    return true;
}

static bool settle_globals(fpm *self) {
    self->pid_path = absolute(self, self->pid_path, "/var");
    if (!self->error_log) self->error_log = "log/zlife-fpm.log";
    if (strcasecmp(self->error_log, "syslog") != 0) self->error_log = absolute(self, self->error_log, "/var");
    if (self->log.limit < 512) return fpm_report(&self->log, FPM_ERROR, NULL, "log_limit must be at least 512");
    if (self->first_pool) return true;
    return fpm_report(&self->log, FPM_ERROR, NULL, "No pool defined. At least one pool section must be specified");
}

bool fpm_read_configuration(fpm *self) {
    bool is_sound = read_file(&(reader){self}, self->path) && settle_globals(self);
    FPM_EACH_POOL (self, pool) {
        is_sound = is_sound && settle_pool(self, pool);
    }
    return is_sound || fpm_report(&self->log, FPM_ERROR, NULL, "failed to load configuration file '%s'", self->path);
}
