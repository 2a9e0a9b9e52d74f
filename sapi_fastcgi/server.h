// Threads that serve a FastCGI socket. A connection has a thread only while it carries a request.
#pragma once
#include "sapi_fastcgi/protocol.h"

#include <pthread.h>

typedef struct server server;

// A thread, and its request. This is the host's data.
typedef struct exchange {
    gateway gateway;
    server *server;
    void *own;            // The host's.
    pthread_mutex_t lock; // Held to change `has_socket`, and by the host for what it shares with other threads.
    bool has_socket;
    bool is_finished; // The response has ended.
    bool has_logged;
    struct exchange *next;
    fastcgi connection;
} exchange;

typedef struct server_options {
    zl_engine *engine;
    const zl_host *host;
    int listener;
    const int *handover; // A pair of datagram sockets that takes idle connections to the next process. May be NULL.
    const char *allowed_clients; // Addresses between commas; NULL allows any.
    int first_threads;
    int most_threads;
    int least_idle;
    int most_idle;
    int idle_milliseconds; // After which a thread beyond `most_idle` ends.
    void *data;
    void (*respond)(exchange *self);
    // These may be NULL.
    void (*begin_thread)(exchange *self);
    void (*end_thread)(exchange *self);
    void (*saturated)(void *data); // The last thread that it may have has become busy.
    void (*deserted)(void *data);  // It has had no connection for `idle_milliseconds`.
} server_options;

struct server {
    server_options options;
    int poller;
    int stop_event; // Readable once it drains.

    pthread_mutex_t lock; // For the rest.
    exchange *exchanges;
    int thread_count;
    int idle_count;
    bool is_draining;
    bool *parked; // By descriptor: the idle connections.
    int parked_capacity;
    int parked_count;
};

// False, with errno set, on failure.
bool server_start(server *self, const server_options *options);
// Takes no more requests; each thread ends after its own. False if it was draining already.
bool server_drain(server *self);
int server_thread_count(server *self);

// The script that the request names; or NULL, after refusing it.
const char *exchange_find_script(exchange *self, const char *missing);
// Gives its peak memory.
size_t exchange_run(exchange *self, const char *script, const char *missing);

size_t exchange_read_body(void *data, char *bytes, size_t size);
bool exchange_write(void *data, const char *bytes, size_t length);
bool exchange_flush(void *data);
void exchange_finish(void *data, const char *bytes, size_t length, bool early);
// To the web server's log. False if that is turned off, or the response has ended.
bool exchange_log(exchange *self, const char *message);

// The members of a zl_host that every server has.
#define EXCHANGE_CALLBACKS                                                                                             \
    .read_body = exchange_read_body, .send_head = gateway_send_head, .write = exchange_write, .flush = exchange_flush, \
    .finish = exchange_finish, .each_variable = gateway_each_variable, .variable = gateway_variable,                   \
    .each_header = gateway_each_header, .header = gateway_header

// A socket that listens on "/path", "host:port", "[host]:port" or "port". -1 on failure, with `*problem` set.
int listen_on(const char *address, int backlog, const char **problem);
bool is_socket_path(const char *address);
bool client_is_allowed(int connection, const char *allowed_clients);
