// Compiling one entry, from bytecode to installed code.
#include "jit/builder.h"

// Each version has taken in what made the one before it fail. After this many, nothing is left to guards.
enum { LAST_SPECULATING_VERSION = 12, STACK_SLOT_LIMIT = 2000, CODE_ALIGNMENT = 16 };

static bool open_cache(zl_jit *jit) {
    if (jit->stubs.exit) return jit->writable;
    if (!jit_map_cache(jit)) return false;
    x86_section sections[JIT_SECTIONS];
    jit_open_sections(jit, sections);
    jit_emit_stubs(jit, &sections[JIT_HOT]);
    return jit_commit_sections(jit, sections);
}

void jit_prepare(zl_jit *jit) {
    pthread_mutex_lock(&jit->compiling);
    open_cache(jit);
    pthread_mutex_unlock(&jit->compiling);
}

static bool generate(jit_builder *builder, x86_emitter *emitter) {
    if (!jit_build(builder)) return false;
    ir_finish(builder->graph);
    jit_open_sections(builder->jit, emitter->sections);
    x86_align(&emitter->sections[JIT_HOT], CODE_ALIGNMENT);
    emitter->start = x86_here(&emitter->sections[JIT_HOT]);
    builder->at.frame->scope->native_size = x86_emit_graph(emitter);
    return emitter->stack_slots < STACK_SLOT_LIMIT && jit_commit_sections(builder->jit, emitter->sections);
}

void jit_compile(zl_jit *jit, jit_entry *entry) {
    pthread_mutex_lock(&jit->compiling);
    ir_graph graph = {&jit->arena};
    jit_builder builder = {&graph, &jit->arena, jit, entry};
    x86_emitter emitter = {jit, &graph};
    builder.speculates = jit->settings.recorded_runs > 0 && entry->version < LAST_SPECULATING_VERSION;
    if (open_cache(jit) && generate(&builder, &emitter)) {
        jit_dump(&emitter, entry);
        jit_install(entry, (zl_handler)(uintptr_t)emitter.start, (zl_handler)(uintptr_t)emitter.direct_entry);
    } else {
        jit_install(entry, NULL, NULL);
    }
    zl_arena_reset(&jit->arena);
    pthread_mutex_unlock(&jit->compiling);
}
