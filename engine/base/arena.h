// Scratch memory that is freed all at once. A zeroed arena is empty.
#pragma once
#include "base/common.h"

typedef struct zl_arena {
    char *next;
    char *end;
    struct zl_arena_chunk *chunks;
    struct zl_arena_chunk *spares;
} zl_arena;

void *zl_arena_grow(zl_arena *arena, size_t size);
void zl_arena_free(zl_arena *arena);
// Empties it, but keeps some memory for its next use: malloc would hand that back to the kernel each time.
void zl_arena_reset(zl_arena *arena);

// Uninitialised, aligned to 8 bytes.
static inline void *zl_arena_alloc(zl_arena *arena, size_t size) {
    size = zl_round_up(size, 8);
    if (ZL_UNLIKELY(size >= (size_t)(arena->end - arena->next))) return zl_arena_grow(arena, size);
    void *block = arena->next;
    arena->next += size;
    return block;
}

static inline void *zl_arena_zeroed(zl_arena *arena, size_t size) {
    return memset(zl_arena_alloc(arena, size), 0, size);
}

// A growing array in an arena. A zeroed vector is empty.
#define ZL_VECTOR(type)                                                                                                \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        uint32_t count;                                                                                                \
        uint32_t capacity;                                                                                             \
    }

void *zl_arena_grow_vector(zl_arena *arena, const void *items, uint32_t *capacity, size_t item_size);

// Adds an uninitialised item and gives its address, which holds until the next push.
#define ZL_PUSH(arena, vector)                                                                                         \
    ((vector).count == (vector).capacity                                                                               \
         ? (void)((vector).items =                                                                                     \
                      zl_arena_grow_vector(arena, (vector).items, &(vector).capacity, sizeof *(vector).items))         \
         : (void)0,                                                                                                    \
     &(vector).items[(vector).count++])
