// zlife-cgi as a FastCGI server: on the address of -b, or on the socket that a web server gave as standard input.
#include "sapi_fastcgi/cgi_server.h"

#include "sapi_fastcgi/server.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { USUAL_THREADS = 8, MOST_THREADS = 4096 };

static const char missing[] = "No input file specified.";

static void respond(exchange *self) {
    const char *script = exchange_find_script(self, missing);
    if (script) exchange_run(self, script, missing);
}

static void log_message(void *data, int priority, const char *message) {
    if (!exchange_log(data, message)) log_to_standard_error(NULL, priority, message);
}

static const zl_host host = {EXCHANGE_CALLBACKS, .log = log_message};

bool input_is_listener(void) {
    int listens = 0;
    getsockopt(STDIN_FILENO, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
    return listens;
}

static int open_listener(const char *address) {
    if (address) {
        const char *problem;
        int listener = listen_on(address, SOMAXCONN, &problem);
        if (listener < 0) fprintf(stderr, "Couldn't create FastCGI listen socket on port %s: %s\n", address, problem);
        return listener;
    }
    // The programs that scripts start must not inherit it.
    int listener = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return freopen("/dev/null", "r", stdin) ? listener : -1;
}

int serve_fastcgi(zl_engine *engine, const char *address) {
    const char *children = getenv("PHP_FCGI_CHILDREN");
    long threads = children ? strtol(children, NULL, 10) : USUAL_THREADS;
    if (threads < 0 || threads > MOST_THREADS) {
        fprintf(stderr, "PHP_FCGI_CHILDREN is not valid\n");
        return 1;
    }
    server_options options = {
        .engine = engine,
        .host = &host,
        .listener = open_listener(address),
        .allowed_clients = getenv("FCGI_WEB_SERVER_ADDRS"),
        .first_threads = 1,
        .most_threads = threads ? (int)threads : 1,
        .least_idle = 1,
        .idle_milliseconds = -1,
        .respond = respond,
    };
    if (options.listener < 0) return 1;
    sigset_t stops;
    sigemptyset(&stops);
    for (const int *number = (int[]){SIGTERM, SIGINT, SIGQUIT, SIGUSR1, 0}; *number; number++)
        sigaddset(&stops, *number);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    server running;
    if (!server_start(&running, &options)) {
        perror("Cannot start the FastCGI server");
        _exit(1);
    }
    sigwait(&stops, &(int){0});
    server_drain(&running);
    if (address && is_socket_path(address)) unlink(address);
    // A second signal does not wait for the requests.
    while (server_thread_count(&running) > 0) {
        if (sigtimedwait(&stops, NULL, &(struct timespec){.tv_nsec = 10000000}) > 0) _exit(1);
    }
    free(running.parked);
    return 0;
}
