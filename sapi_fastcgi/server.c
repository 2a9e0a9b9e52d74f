// The threads wait in one epoll set, for the listener and the idle connections. Linux wakes the thread that slept
// last, so a quiet server keeps to a few warm ones.
#include "sapi_fastcgi/server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

static bool watch(server *self, int operation, int descriptor) {
    struct epoll_event event = {EPOLLIN | EPOLLONESHOT, {.fd = descriptor}};
    return epoll_ctl(self->poller, operation, descriptor, &event) == 0;
}

typedef union descriptor_message {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} descriptor_message;

// A web server that keeps its connections may be sending a request on one just now, so it is passed on, not closed.
static void hand_over(server *self, int connection) {
    descriptor_message control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &connection, sizeof connection);
    struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof control};
    if (self->options.handover) sendmsg(self->options.handover[1], &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(connection);
}

static int take_over(server *self) {
    descriptor_message control;
    struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof control};
    int connection = -1;
    if (recvmsg(self->options.handover[0], &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) >= 0 && CMSG_FIRSTHDR(&message))
        memcpy(&connection, CMSG_DATA(&control.header), sizeof connection);
    watch(self, EPOLL_CTL_MOD, self->options.handover[0]);
    return connection;
}

static bool make_room_to_park(server *self, int connection) {
    if (connection < self->parked_capacity) return true;
    int capacity = 2 * connection + 1;
    bool *larger = realloc(self->parked, (size_t)capacity);
    if (!larger) return false;
    memset(larger + self->parked_capacity, 0, (size_t)(capacity - self->parked_capacity));
    self->parked = larger;
    self->parked_capacity = capacity;
    return true;
}

static void park(server *self, int connection) {
    pthread_mutex_lock(&self->lock);
    if (self->is_draining) {
        hand_over(self, connection);
    } else if (make_room_to_park(self, connection) && watch(self, EPOLL_CTL_ADD, connection)) {
        self->parked[connection] = true;
        self->parked_count++;
    } else {
        close(connection);
    }
    pthread_mutex_unlock(&self->lock);
}

// Under the lock. It leaves the set, which would otherwise hold it for as long as any process has it open.
static bool unpark(server *self, int connection) {
    if (!self->parked[connection]) return false;
    self->parked[connection] = false;
    self->parked_count--;
    epoll_ctl(self->poller, EPOLL_CTL_DEL, connection, NULL);
    return true;
}

bool server_drain(server *self) {
    pthread_mutex_lock(&self->lock);
    bool begins = !self->is_draining;
    self->is_draining = true;
    if (begins) {
        eventfd_write(self->stop_event, 1);
        epoll_ctl(self->poller, EPOLL_CTL_DEL, self->options.listener, NULL);
        if (self->options.handover) epoll_ctl(self->poller, EPOLL_CTL_DEL, self->options.handover[0], NULL);
        // This closes the listener, yet a thread that is about to use its number meets nothing else there.
        dup3(self->stop_event, self->options.listener, O_CLOEXEC);
    }
    for (int connection = 0; connection < self->parked_capacity; connection++) {
        if (unpark(self, connection)) hand_over(self, connection);
    }
    pthread_mutex_unlock(&self->lock);
    return begins;
}

int server_thread_count(server *self) {
    pthread_mutex_lock(&self->lock);
    int count = self->thread_count;
    pthread_mutex_unlock(&self->lock);
    return count;
}

static int accept_connection(server *self) {
    int connection = accept4(self->options.listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (connection < 0 && (errno == EMFILE || errno == ENFILE)) usleep(20000); // It stays readable meanwhile.
    watch(self, EPOLL_CTL_MOD, self->options.listener);
    const char *allowed = self->options.allowed_clients;
    if (connection < 0 || !allowed || client_is_allowed(connection, allowed)) return connection;
    close(connection);
    return -1;
}

static void set_has_socket(exchange *self, bool has_socket) {
    pthread_mutex_lock(&self->lock);
    self->has_socket = has_socket;
    pthread_mutex_unlock(&self->lock);
}

static void release_socket(exchange *self, bool stays_open) {
    set_has_socket(self, false);
    if (stays_open) {
        park(self->server, self->connection.socket);
    } else {
        close(self->connection.socket);
    }
}

size_t exchange_read_body(void *data, char *bytes, size_t size) {
    exchange *self = data;
    return self->is_finished ? 0 : fastcgi_read_body(&self->connection, bytes, size);
}

static bool queue_output(void *data, const char *bytes, size_t length) {
    exchange *self = data;
    return self->is_finished || self->gateway.refused ||
           fastcgi_queue(&self->connection, FASTCGI_OUTPUT, bytes, length);
}

bool exchange_flush(void *data) {
    exchange *self = data;
    return self->is_finished || fastcgi_flush(&self->connection);
}

bool exchange_write(void *data, const char *bytes, size_t length) {
    return queue_output(data, bytes, length) && exchange_flush(data);
}

// The connection goes back at once, so its next request need not wait for a script that runs on.
void exchange_finish(void *data, const char *bytes, size_t length, bool early) {
    exchange *self = data;
    if (self->is_finished) return;
    queue_output(self, bytes, length);
    self->is_finished = true;
    bool stays_open = fastcgi_finish(&self->connection);
    if (!stays_open || !fastcgi_has_input(&self->connection)) release_socket(self, stays_open);
}

bool exchange_log(exchange *self, const char *message) {
    if (self->is_finished || !self->gateway.logs_to_server) return false;
    // The web server sees one stream, not records.
    if (self->has_logged) fastcgi_queue(&self->connection, FASTCGI_ERRORS, "; ", strlen("; "));
    self->has_logged = true;
    return fastcgi_queue(&self->connection, FASTCGI_ERRORS, message, strlen(message));
}

const char *exchange_find_script(exchange *self, const char *missing) {
    const char *script = gateway_find_script(&self->gateway);
    if (script) return script;
    exchange_log(self, "Primary script unknown");
    gateway_refuse(&self->gateway, 404, missing);
    return NULL;
}

size_t exchange_run(exchange *self, const char *script, const char *missing) {
    zl_request_options options = gateway_options(&self->gateway, script);
    zl_context *cx = zl_request_start(self->server->options.engine, &options);
    if (!cx) {
        gateway_refuse(&self->gateway, 503, "The system refused the memory for a request.");
        return 0;
    }
    gateway_run(&self->gateway, cx, &(zl_script){ZL_RUN_FILE, script}, missing);
    return zl_request_shutdown(cx).peak_memory;
}

static void serve_connection(exchange *self, int connection) {
    fastcgi_open(&self->connection, connection);
    set_has_socket(self, true);
    while (self->has_socket) {
        if (fastcgi_receive(&self->connection, &self->gateway)) {
            self->is_finished = self->has_logged = false;
            self->server->options.respond(self);
            exchange_finish(self, NULL, 0, false);
        } else {
            release_socket(self, !self->connection.is_broken);
        }
        gateway_reset(&self->gateway);
    }
}

static void *run_thread(void *data);

// Under the lock.
static bool add_thread(server *self) {
    exchange *added = calloc(1, sizeof *added);
    if (!added) return false;
    added->gateway = (gateway){.host = self->options.host, .write_head = queue_output};
    gateway_configure(&added->gateway, self->options.engine);
    added->server = self;
    added->connection.most_at_once = self->options.most_threads;
    pthread_mutex_init(&added->lock, NULL);
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, run_thread, added)) != 0) {
        free(added);
        return false;
    }
    pthread_detach(thread);
    added->next = self->exchanges;
    self->exchanges = added;
    self->thread_count++;
    self->idle_count++;
    if (self->options.begin_thread) self->options.begin_thread(added);
    return true;
}

// Under the lock.
static void remove_thread(server *self, exchange *removed) {
    if (self->options.end_thread) self->options.end_thread(removed);
    exchange **link = &self->exchanges;
    while (*link != removed)
        link = &(*link)->next;
    *link = removed->next;
    self->thread_count--;
    self->idle_count--;
    zl_arena_free(&removed->gateway.arena);
    pthread_mutex_destroy(&removed->lock);
    free(removed);
}

static bool is_source(const server *self, int descriptor) {
    return descriptor == self->options.listener || (self->options.handover && descriptor == self->options.handover[0]);
}

static void become_busy(server *self) {
    const server_options *options = &self->options;
    self->idle_count--;
    if (self->idle_count < options->least_idle && self->thread_count < options->most_threads) add_thread(self);
    if (self->idle_count == 0 && options->saturated) options->saturated(options->data);
}

static void serve_event(exchange *self, int descriptor) {
    server *owner = self->server;
    int connection = descriptor;
    if (is_source(owner, descriptor))
        connection = descriptor == owner->options.listener ? accept_connection(owner) : take_over(owner);
    if (connection >= 0) serve_connection(self, connection);
}

static void *run_thread(void *data) {
    exchange *self = data;
    server *owner = self->server;
    const server_options *options = &owner->options;
    pthread_mutex_lock(&owner->lock);
    while (!owner->is_draining) {
        pthread_mutex_unlock(&owner->lock);
        struct epoll_event event;
        int count = epoll_wait(owner->poller, &event, 1, options->idle_milliseconds);
        pthread_mutex_lock(&owner->lock);
        if (owner->is_draining || (count == 0 && owner->idle_count > options->most_idle)) break;
        if (count == 0 && options->deserted && owner->thread_count == 1 && owner->parked_count == 0) {
            pthread_mutex_unlock(&owner->lock);
            options->deserted(options->data);
            pthread_mutex_lock(&owner->lock);
        } else if (count > 0 && (is_source(owner, event.data.fd) || unpark(owner, event.data.fd))) {
            become_busy(owner);
            pthread_mutex_unlock(&owner->lock);
            serve_event(self, event.data.fd);
            pthread_mutex_lock(&owner->lock);
            owner->idle_count++;
        }
    }
    remove_thread(owner, self);
    pthread_mutex_unlock(&owner->lock);
    return NULL;
}

bool server_start(server *self, const server_options *options) {
    *self = (server){*options, epoll_create1(EPOLL_CLOEXEC), eventfd(0, EFD_CLOEXEC)};
    pthread_mutex_init(&self->lock, NULL);
    struct epoll_event stop = {EPOLLIN, {.fd = self->stop_event}};
    bool started = fcntl(options->listener, F_SETFL, O_NONBLOCK) == 0 &&
                   epoll_ctl(self->poller, EPOLL_CTL_ADD, self->stop_event, &stop) == 0 &&
                   watch(self, EPOLL_CTL_ADD, options->listener) &&
                   (!options->handover || watch(self, EPOLL_CTL_ADD, options->handover[0]));
    pthread_mutex_lock(&self->lock);
    while (started && self->thread_count < options->first_threads)
        started = add_thread(self);
    pthread_mutex_unlock(&self->lock);
    return started;
}
