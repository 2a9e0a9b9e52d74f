// A generation's machine code: the memory that holds it, and the thread that compiles it.
#pragma once
#include "code/generation.h"
#include "jit/profile.h"
#include "jit/x86.h"

#pragma GCC visibility push(hidden)

// Code that runs is kept apart from code that seldom does, and both from the ways out of it.
typedef enum jit_section { JIT_HOT, JIT_COLD, JIT_RELEASES, JIT_EXITS, JIT_SECTIONS } jit_section;

enum { JIT_TARGET_TABLE_SIZE = 1024 };

typedef struct jit_stubs {
    const uint8_t *exit;
    const uint8_t *destroy[2]; // The second keeps the float registers too.
    const uint8_t *free;
} jit_stubs;

enum { JIT_DUMP_EXITS = 16 };

typedef struct jit_settings {
    bool is_enabled;
    bool stresses;
    bool in_background;
    uint32_t threshold;     // The call that compiles a function.
    uint32_t recorded_runs; // How many of those before it are recorded.
    uint32_t dumps;
} jit_settings;

typedef struct zl_jit {
    zl_generation *generation;
    jit_settings settings;

    pthread_mutex_t compiling; // Guards these:
    zl_arena arena;
    uint8_t *writable; // Another view of the generation's code area; NULL when the system refuses one.
    size_t used[JIT_SECTIONS];
    size_t collapsed;  // How far the hot section has been moved to huge pages.
    size_t unreleased; // Bytes written since the writable view last gave up its pages.
    jit_stubs stubs;
    const void *targets[JIT_TARGET_TABLE_SIZE]; // C functions, which are too far away to call directly.

    pthread_mutex_t waiting; // Guards these:
    pthread_cond_t wake;
    jit_entry *first_queued;
    jit_entry *last_queued;
    bool has_thread;
    bool is_stopping;
    pthread_t thread;
} zl_jit;

// cache.c

// Makes what is unused of the code area this process's own. False when the system refuses.
bool jit_map_cache(zl_jit *jit);
void jit_unmap_cache(zl_jit *jit);
void jit_open_sections(zl_jit *jit, x86_section sections[JIT_SECTIONS]);
// False when the cache is full.
bool jit_commit_sections(zl_jit *jit, const x86_section sections[JIT_SECTIONS]);
// An operand that holds the address of a C function. May use RAX.
x86_operand jit_target(zl_jit *jit, x86_section *section, const void *function);

// queue.c

zl_jit *jit_of(zl_context *cx);
// Compiles the entry, at once or in the background.
void jit_request(zl_jit *jit, jit_entry *entry);

// dump.c

uint32_t jit_dumps_named(const char *names);
void jit_dump_exit(const zl_function *function, uint32_t position);

// compile.c
void jit_compile(zl_jit *jit, jit_entry *entry);
// Maps the cache now, which the first compilation would otherwise do.
void jit_prepare(zl_jit *jit);

// stubs.c
void jit_emit_stubs(zl_jit *jit, x86_section *section);

#pragma GCC visibility pop
