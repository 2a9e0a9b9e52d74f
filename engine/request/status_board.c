// The status board. Its memory is shared between processes, so it holds no pointers and no locks.
#include "request/engine.h"

#include "code/unit_cache.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum { LINE_WORDS = 28, REFUSAL_SIZE = 512 };

// One worker's request. `version` is odd while a request runs, and a reader keeps only what it read under one version.
typedef struct zl_status_slot {
    _Alignas(64) _Atomic pid_t owner;
    _Atomic uint32_t version;
    _Atomic uint32_t phase;
    _Atomic int64_t start_time;
    _Atomic uint64_t memory;
    _Atomic uint64_t line[LINE_WORDS]; // The method, a NUL, the URI, a NUL.
} zl_status_slot;

typedef struct zl_status_summary {
    _Alignas(64) _Atomic pid_t owner;
    _Atomic uint64_t requests, contexts, generation, scripts, compilations, code_bytes, dead_bytes;
    _Atomic uint64_t checkpoints, checkpoint_bytes;
    _Atomic char refusal[REFUSAL_SIZE];
} zl_status_summary;

// The summaries follow, then the slots.
struct zl_status_board {
    _Alignas(64) _Atomic uint64_t epoch;
    size_t summary_count;
    size_t slot_count;
};

#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static zl_status_summary *summaries_of(zl_status_board *board) {
    return (zl_status_summary *)(board + 1);
}

static zl_status_slot *slots_of(zl_status_board *board) {
    return (zl_status_slot *)(summaries_of(board) + board->summary_count);
}

size_t zl_status_board_size(size_t processes, size_t requests) {
    return _Alignof(zl_status_board) + sizeof(zl_status_board) + processes * sizeof(zl_status_summary) +
           requests * sizeof(zl_status_slot);
}

zl_status_board *zl_status_board_create(void *memory, size_t processes, size_t requests) {
    zl_status_board *board = __builtin_align_up(memory, _Alignof(zl_status_board));
    board->summary_count = processes;
    board->slot_count = requests;
    return board;
}

uint64_t zl_status_epoch(zl_status_board *board) {
    return board->epoch;
}

void zl_status_advance_epoch(zl_status_board *board) {
    board->epoch++;
}

static bool is_alive(pid_t owner) {
    return owner != 0 && (kill(owner, 0) == 0 || errno != ESRCH);
}

// A process that was killed leaves its entries behind; they are taken over only when no free one is left.
static void *claim(void *entries, size_t count, size_t size) {
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < count; i++) {
            _Atomic pid_t *owner = (_Atomic pid_t *)((char *)entries + i * size);
            pid_t seen = *owner;
            bool available = pass == 0 ? seen == 0 : !is_alive(seen);
            if (available && atomic_compare_exchange_strong(owner, &seen, getpid())) return (void *)owner;
        }
    }
    return NULL;
}

zl_status_slot *zl_status_claim_slot(zl_status_board *board) {
    zl_status_slot *slot = claim(slots_of(board), board->slot_count, sizeof *slot);
    if (slot) slot->version = (slot->version + 1) & ~1U;
    return slot;
}

void zl_status_publish(zl_engine *engine) {
    zl_status_board *board = engine->options.board;
    if (!engine->summary) {
        engine->summary = claim(summaries_of(board), board->summary_count, sizeof *engine->summary);
        if (engine->summary) STORE(engine->summary->refusal[0], '\0');
    }
    zl_status_summary *summary = engine->summary;
    const zl_generation *generation = engine->generation;
    if (!summary || !generation) return;
    zl_unit_cache_counts counts = zl_unit_cache_count(generation->units);
    STORE(summary->requests, engine->request_count);
    STORE(summary->contexts, engine->context_count);
    STORE(summary->generation, generation->serial);
    STORE(summary->scripts, counts.scripts);
    STORE(summary->compilations, counts.compilations);
    STORE(summary->code_bytes, generation->used);
    STORE(summary->dead_bytes, generation->dead_bytes);
    STORE(summary->checkpoints, engine->checkpoints.count);
    STORE(summary->checkpoint_bytes, engine->checkpoints.bytes);
}

void zl_status_set_refusal(zl_engine *engine, const char *text) {
    size_t length = strnlen(text, REFUSAL_SIZE - 1);
    pthread_mutex_lock(&engine->lock);
    for (size_t i = 0; engine->summary && i <= length; i++)
        STORE(engine->summary->refusal[i], i < length ? text[i] : '\0');
    pthread_mutex_unlock(&engine->lock);
}

void zl_status_leave(zl_engine *engine) {
    if (engine->summary) engine->summary->owner = 0;
    for (zl_worker *worker = engine->workers; worker; worker = worker->next) {
        if (worker->status) worker->status->owner = 0;
    }
}

static void advance_version(zl_status_slot *slot) {
    uint32_t version = atomic_load_explicit(&slot->version, memory_order_relaxed);
    atomic_store_explicit(&slot->version, version + 1, memory_order_release);
}

void zl_status_begin(zl_status_slot *slot, const zl_request_options *options) {
    if (!slot) return;
    uint64_t words[LINE_WORDS] = {0};
    const char *method = options->method ? options->method : "";
    const char *uri = options->uri ? options->uri : "";
    char *end = (char *)mempcpy(words, method, strnlen(method, 15)) + 1;
    end = mempcpy(end, uri, strnlen(uri, sizeof words - 17));
    for (size_t i = 0; i <= (size_t)(end - (char *)words) / 8; i++)
        STORE(slot->line[i], words[i]);
    STORE(slot->start_time, options->start_time);
    STORE(slot->memory, 0);
    advance_version(slot);
}

void zl_status_set_phase(zl_status_slot *slot, zl_phase phase) {
    if (slot) STORE(slot->phase, phase);
}

void zl_status_set_memory(zl_status_slot *slot, size_t bytes) {
    if (slot) STORE(slot->memory, bytes);
}

void zl_status_end(zl_status_slot *slot) {
    if (slot) advance_version(slot);
}

void zl_status_each_process(zl_status_board *board, void (*visit)(void *sink, const zl_status_process *), void *sink) {
    for (size_t i = 0; i < board->summary_count; i++) {
        const zl_status_summary *summary = &summaries_of(board)[i];
        char refusal[REFUSAL_SIZE];
        for (size_t at = 0; at < REFUSAL_SIZE; at++)
            refusal[at] = summary->refusal[at];
        zl_status_process process = {
            .pid = summary->owner,
            .requests = summary->requests,
            .contexts = summary->contexts,
            .generation = summary->generation,
            .scripts = summary->scripts,
            .compilations = summary->compilations,
            .code_bytes = summary->code_bytes,
            .dead_bytes = summary->dead_bytes,
            .checkpoints = summary->checkpoints,
            .checkpoint_bytes = summary->checkpoint_bytes,
            .refusal = refusal,
        };
        if (is_alive(process.pid)) visit(sink, &process);
    }
}

void zl_status_each_request(zl_status_board *board, void (*visit)(void *sink, const zl_status_request *), void *sink) {
    static const char *const phase_names[] = {
        [ZL_PHASE_MODULE_STARTUP] = "startup",  [ZL_PHASE_STARTUP] = "startup",
        [ZL_PHASE_SCRIPT] = "script",           [ZL_PHASE_SHUTDOWN_FUNCTIONS] = "shutdown functions",
        [ZL_PHASE_DESTRUCTORS] = "destructors", [ZL_PHASE_OUTPUT] = "output",
        [ZL_PHASE_EXTENSIONS] = "extensions",   [ZL_PHASE_RESOURCES] = "resources",
        [ZL_PHASE_RESPONSE] = "response",
    };
    for (size_t i = 0; i < board->slot_count; i++) {
        const zl_status_slot *slot = &slots_of(board)[i];
        uint32_t version = slot->version;
        if (version % 2 == 0) continue;
        uint64_t words[LINE_WORDS + 1] = {0};
        for (size_t word = 0; word < LINE_WORDS; word++)
            words[word] = slot->line[word];
        zl_status_request request = {
            .pid = slot->owner,
            .seconds = (double)(zl_now() - slot->start_time) / 1e6,
            .memory = slot->memory,
            .phase = phase_names[slot->phase % ZL_COUNT_OF(phase_names)],
            .method = (const char *)words,
            .uri = (const char *)words + strlen((const char *)words) + 1,
        };
        if (slot->version == version && is_alive(request.pid)) visit(sink, &request);
    }
}
