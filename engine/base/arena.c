// Scratch memory that is freed all at once.
#include "base/arena.h"

#include <stdlib.h>

enum { FIRST_CHUNK_SIZE = 16 << 10, LARGEST_CHUNK_SIZE = 64 << 10 };

struct zl_arena_chunk {
    struct zl_arena_chunk *previous;
    char bytes[];
};

void *zl_arena_grow(zl_arena *arena, size_t size) {
    size_t usual = arena->chunks ? LARGEST_CHUNK_SIZE : FIRST_CHUNK_SIZE;
    size_t capacity = zl_max_size(size, usual);
    struct zl_arena_chunk *chunk = malloc(sizeof *chunk + capacity);
    if (!chunk) abort();
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    if (size < usual) {
        arena->next = chunk->bytes + size;
        arena->end = chunk->bytes + capacity;
    }
    return chunk->bytes;
}

void zl_arena_free(zl_arena *arena) {
    while (arena->chunks) {
        struct zl_arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        free(chunk);
    }
    *arena = (zl_arena){0};
}

void *zl_arena_grow_vector(zl_arena *arena, const void *items, uint32_t *capacity, size_t item_size) {
    size_t old_size = *capacity * item_size;
    *capacity = *capacity ? *capacity * 2 : 8;
    void *grown = zl_arena_alloc(arena, *capacity * item_size);
    if (old_size) memcpy(grown, items, old_size);
    return grown;
}
