// Idle connections to servers, which a process's threads share. A key starts with the kind of connection.
#pragma once
#include "base/common.h"

// NULL if there is none. The server may have closed it meanwhile.
void *zl_pool_take(const char *key);
// How many keys start with `prefix`.
size_t zl_pool_count(const char *prefix);
// For one with nothing left of its last user. False when the pool is full: the caller then closes it.
bool zl_pool_keep(const char *key, void *connection);
