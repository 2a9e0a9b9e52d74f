// zlife-fpm's command line.
#include "sapi_fastcgi/fpm.h"

#include "sapi_cli/command.h"

#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <syslog.h>
#include <unistd.h>

enum { USAGE_ERROR = 64 };

static const char usage[] = "Usage: zlife-fpm [options]\n\n"
                            "  -y, --fpm-config <file>  Read this in place of " ZL_CONFIG_FOLDER "/php-fpm.conf\n"
                            "  -t, --test               Check the configuration, and stop\n"
                            "  -F, --nodaemonize        Stay in the foreground\n"
                            "  -D, --daemonize          Go into the background\n"
                            "  -O, --force-stderr       Log to standard error too\n"
                            "  -p, --prefix <folder>    Where relative paths start\n"
                            "  -g, --pid <file>         Write the master's process id here\n"
                            "  -R, --allow-to-run-as-root\n"
                            "  -c <path>                Read this php.ini, or the one in this folder\n"
                            "  -n                       Read no other php.ini\n"
                            "  -d name[=value]          Change a setting\n"
                            "  -i                       Describe the build and its settings\n"
                            "  -m                       List the extensions\n"
                            "  -v                       Print the version\n"
                            "  -h                       Print this help\n";

static const struct option long_options[] = {
    {"fpm-config", required_argument, NULL, 'y'},
    {"test", no_argument, NULL, 't'},
    {"nodaemonize", no_argument, NULL, 'F'},
    {"daemonize", no_argument, NULL, 'D'},
    {"force-stderr", no_argument, NULL, 'O'},
    {"prefix", required_argument, NULL, 'p'},
    {"pid", required_argument, NULL, 'g'},
    {"allow-to-run-as-root", no_argument, NULL, 'R'},
    {"php-ini", required_argument, NULL, 'c'},
    {"no-php-ini", no_argument, NULL, 'n'},
    {"define", required_argument, NULL, 'd'},
    {"info", no_argument, NULL, 'i'},
    {"modules", no_argument, NULL, 'm'},
    {"version", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {NULL},
};

// What the command line says that the configuration may say too.
typedef struct flags {
    const char *pid_path;
    int daemonizes; // -1 when it does not say.
    bool only_tests;
    command php;
} flags;

static char **copy_list(zl_arena *arena, char *const *list) {
    size_t count = 0;
    while (list[count])
        count++;
    char **copy = zl_arena_zeroed(arena, (count + 1) * sizeof(char *));
    for (size_t i = 0; i < count; i++)
        copy[i] = arena_format(arena, "%s", list[i]);
    return copy;
}

// The kernel's copy of the arguments, and of the environment after them, becomes the room for a title.
static void make_room_for_title(fpm *self, int count, char **arguments) {
    char *end = strchr(arguments[count - 1], '\0');
    for (char **entry = environ; *entry == end + 1; entry++)
        end = strchr(*entry, '\0');
    self->arguments = copy_list(&self->arena, arguments);
    environ = copy_list(&self->arena, environ);
    self->title = arguments[0];
    self->title_size = (size_t)(end - arguments[0]);
}

void fpm_set_title(fpm *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(memset(self->title, 0, self->title_size), self->title_size, format, arguments);
    va_end(arguments);
}

static bool parse_flags(fpm *self, flags *given, int count) {
    ZL_VECTOR(char *) shared = {0}; // Those that php has too.
    *ZL_PUSH(&self->arena, shared) = self->arguments[0];
    for (int option;
         (option = getopt_long(count, self->arguments, "+y:tFDOp:g:Rc:nd:imvh", long_options, NULL)) != -1;) {
        switch (option) {
        case 'y': self->path = optarg; break;
        case 't': given->only_tests = true; break;
        case 'F':
        case 'D': given->daemonizes = option == 'D'; break;
        case 'O': self->logs_to_terminal = true; break;
        case 'p': self->prefix = optarg; break;
        case 'g': given->pid_path = optarg; break;
        case 'R': self->allows_root = true; break;
        case '?': return false;
        default:
            *ZL_PUSH(&self->arena, shared) = arena_format(&self->arena, "-%c", option);
            if (option == 'c' || option == 'd') *ZL_PUSH(&self->arena, shared) = optarg;
        }
    }
    if (optind < count) return false;
    optind = 1;
    return command_parse(&given->php, (int)shared.count, shared.items, "");
}

// Given Debian's configuration for php-fpm, the sites keep the php.ini beside it, and all that it protects.
static void choose_ini_files(fpm *self, zl_engine_options *options) {
    const char *slash = strrchr(self->path, '/');
    const char *folder = arena_format(&self->arena, "%.*s", slash ? (int)(slash + 1 - self->path) : 0, self->path);
    const char *beside = arena_format(&self->arena, "%sphp.ini", folder);
    if (options->ini_path || options->no_ini_files || getenv("PHPRC") || access(beside, F_OK) != 0) return;
    options->ini_path = *folder ? folder : ".";
    options->ini_scan_path = arena_format(&self->arena, "%sconf.d", folder);
}

static void log_startup_message(void *data, int priority, const char *message) {
    fpm_report(&((fpm *)data)->log, priority < LOG_WARNING ? FPM_ERROR : FPM_WARNING, NULL, "%s", message);
}

static const zl_host startup_host = {.write = write_standard_output, .log = log_startup_message};

static int report(fpm *self, const command *line) {
    zl_request_options options = {.host = &startup_host, .host_data = self, .no_headers = true};
    zl_context *cx = zl_request_start(self->engine, &options);
    if (!cx) return 1;
    command_report(cx, line);
    return zl_request_shutdown(cx).exit_status;
}

static int run(fpm *self, const flags *given) {
    if (given->php.mode == MODE_REPORT) return report(self, &given->php);
    if (!fpm_read_configuration(self)) return FPM_CONFIGURATION_ERROR;
    if (given->pid_path) self->pid_path = given->pid_path;
    if (given->daemonizes >= 0) self->daemonizes = given->daemonizes;
    if (!given->only_tests) return fpm_run_master(self);
    fpm_log terminal = self->log;
    if (!fpm_open_logs(self)) return FPM_CONFIGURATION_ERROR;
    fpm_report(&terminal, FPM_NOTICE, NULL, "configuration file %s test is successful", self->path);
    return 0;
}

static int start_and_run(fpm *self, flags *given) {
    zl_engine_options *options = &given->php.engine;
    options->sapi = ZL_SAPI_FPM;
    options->serves_many = true;
    options->host = &startup_host;
    options->host_data = self;
    choose_ini_files(self, options);
    signal(SIGPIPE, SIG_IGN);
    self->program = realpath("/proc/self/exe", NULL);
    self->engine = zl_engine_startup(options);
    if (!self->engine) return !fpm_report(&self->log, FPM_ERROR, NULL, "the system refused the memory to start");
    int status = run(self, given);
    zl_engine_shutdown(self->engine);
    return status;
}

int main(int count, char **arguments) {
    if (count < 1) return USAGE_ERROR;
    fpm self = {
        .path = ZL_CONFIG_FOLDER "/php-fpm.conf",
        .priority = FPM_NO_PRIORITY,
        .daemonizes = true,
        .log = {.descriptor = STDERR_FILENO, .terminal = -1, .level = FPM_NOTICE, .limit = 1024},
    };
    make_room_for_title(&self, count, arguments);
    flags given = {.daemonizes = -1};
    int status = parse_flags(&self, &given, count) ? 0 : USAGE_ERROR;
    if (status != 0 || given.php.mode == MODE_HELP) {
        fputs(usage, status ? stderr : stdout);
    } else if (given.php.mode == MODE_VERSION) {
        command_print_version("fpm-fcgi");
    } else {
        status = start_and_run(&self, &given);
    }
    free(given.php.overrides);
    free(self.program);
    clearenv();
    zl_arena_free(&self.arena);
    return status;
}
