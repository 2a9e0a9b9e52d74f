// Scratch memory that is freed all at once.
#include "base/arena.h"

#include <stdlib.h>

enum { CHUNK_SIZE = 64 << 10, SPARE_LIMIT = 64 };

typedef struct zl_arena_chunk {
    struct zl_arena_chunk *previous;
    size_t capacity;
    char bytes[];
} zl_arena_chunk;

static zl_arena_chunk *take_chunk(zl_arena *arena, size_t size) {
    zl_arena_chunk *chunk = arena->spares;
    if (chunk && size <= CHUNK_SIZE) {
        arena->spares = chunk->previous;
        return chunk;
    }
    size_t capacity = zl_max_size(size, CHUNK_SIZE);
    chunk = malloc(sizeof *chunk + capacity);
    if (!chunk) abort();
    chunk->capacity = capacity;
    return chunk;
}

void *zl_arena_grow(zl_arena *arena, size_t size) {
    zl_arena_chunk *chunk = take_chunk(arena, size);
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    if (size < CHUNK_SIZE) {
        arena->next = chunk->bytes + size;
        arena->end = chunk->bytes + CHUNK_SIZE;
    }
    return chunk->bytes;
}

// Gives the spares with up to `limit` of the chunks added, and frees the others.
static zl_arena_chunk *recycle(zl_arena_chunk *chunks, zl_arena_chunk *spares, size_t limit) {
    while (chunks) {
        zl_arena_chunk *chunk = chunks;
        chunks = chunk->previous;
        if (limit == 0 || chunk->capacity != CHUNK_SIZE) {
            free(chunk);
            continue;
        }
        chunk->previous = spares;
        spares = chunk;
        limit--;
    }
    return spares;
}

void zl_arena_reset(zl_arena *arena) {
    *arena = (zl_arena){.spares = recycle(arena->chunks, arena->spares, SPARE_LIMIT)};
}

void zl_arena_free(zl_arena *arena) {
    recycle(arena->chunks, NULL, 0);
    recycle(arena->spares, NULL, 0);
    *arena = (zl_arena){0};
}

void *zl_arena_grow_vector(zl_arena *arena, const void *items, uint32_t *capacity, size_t item_size) {
    size_t old_size = *capacity * item_size;
    *capacity = *capacity ? *capacity * 2 : 8;
    void *grown = zl_arena_alloc(arena, *capacity * item_size);
    if (old_size) memcpy(grown, items, old_size);
    return grown;
}
