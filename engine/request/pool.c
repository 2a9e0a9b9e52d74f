// The pool of idle connections.
#include "request/pool.h"

#include <pthread.h>
#include <stdlib.h>

enum { MOST_IDLE = 64 };

static struct {
    pthread_mutex_t lock;
    size_t count;
    struct idle {
        char *key;
        void *connection;
    } items[MOST_IDLE];
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

void *zl_pool_take(const char *key) {
    void *connection = NULL;
    pthread_mutex_lock(&pool.lock);
    for (size_t i = pool.count; i-- > 0 && !connection;) {
        if (strcmp(pool.items[i].key, key) != 0) continue;
        connection = pool.items[i].connection;
        free(pool.items[i].key);
        pool.items[i] = pool.items[--pool.count];
    }
    pthread_mutex_unlock(&pool.lock);
    return connection;
}

size_t zl_pool_count(const char *prefix) {
    size_t count = 0;
    pthread_mutex_lock(&pool.lock);
    for (size_t i = 0; i < pool.count; i++)
        count += strncmp(pool.items[i].key, prefix, strlen(prefix)) == 0;
    pthread_mutex_unlock(&pool.lock);
    return count;
}

bool zl_pool_keep(const char *key, void *connection) {
    pthread_mutex_lock(&pool.lock);
    char *copy = pool.count < MOST_IDLE ? strdup(key) : NULL;
    if (copy) pool.items[pool.count++] = (struct idle){copy, connection};
    pthread_mutex_unlock(&pool.lock);
    return copy;
}
