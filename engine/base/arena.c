// Scratch memory that is freed all at once.
#include "base/arena.h"

#include <stdlib.h>
#include <sys/mman.h>

// Chunks after the first are mapped, since malloc would keep what one large job has used for the life of the process.
enum { FIRST_CHUNK_SIZE = 64 << 10, CHUNK_SIZE = 1 << 20, SPARE_LIMIT = 5 };

typedef struct zl_arena_chunk {
    struct zl_arena_chunk *previous;
    size_t size; // With this header.
    char bytes[];
} zl_arena_chunk;

static zl_arena_chunk *make_chunk(size_t size) {
    zl_arena_chunk *chunk = size == FIRST_CHUNK_SIZE
                                ? malloc(size)
                                : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!chunk || chunk == MAP_FAILED) abort();
    chunk->size = size;
    return chunk;
}

static void free_chunk(zl_arena_chunk *chunk) {
    if (chunk->size == FIRST_CHUNK_SIZE) {
        free(chunk);
    } else {
        munmap(chunk, chunk->size);
    }
}

static zl_arena_chunk *take_chunk(zl_arena *arena, size_t size) {
    zl_arena_chunk *spare = arena->spares;
    size += sizeof *spare;
    if (spare && size <= spare->size) {
        arena->spares = spare->previous;
        return spare;
    }
    return make_chunk(!arena->chunks && size <= FIRST_CHUNK_SIZE ? FIRST_CHUNK_SIZE : zl_max_size(size, CHUNK_SIZE));
}

void *zl_arena_grow(zl_arena *arena, size_t size) {
    zl_arena_chunk *chunk = take_chunk(arena, size);
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    if (chunk->size <= CHUNK_SIZE) {
        arena->next = chunk->bytes + size;
        arena->end = (char *)chunk + chunk->size;
    }
    return chunk->bytes;
}

// Gives the spares with up to `limit` of the chunks added, and frees the others.
static zl_arena_chunk *recycle(zl_arena_chunk *chunks, zl_arena_chunk *spares, size_t limit) {
    while (chunks) {
        zl_arena_chunk *chunk = chunks;
        chunks = chunk->previous;
        if (limit == 0 || chunk->size > CHUNK_SIZE) {
            free_chunk(chunk);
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
