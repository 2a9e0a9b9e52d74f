// When code is watched, recorded and compiled.
//
// A function counts its calls and its loops' turns. Once warm it gets a profile, and its handlers are swapped for one
// that records. An entry that has then run often enough is compiled; one whose guards keep failing is compiled again.
// The counters are shared by threads, but only until the code is compiled.
#include "jit/cache.h"

enum { TURNS_PER_CALL = 8, LOOP_WEIGHT = 4, UNEXPLAINED_LIMIT = 3, CONTAGIOUS_SIZE = 60 };

// Handlers are read with plain loads, and no_sanitize would still show this store to ThreadSanitizer.
__attribute__((disable_sanitizer_instrumentation)) static ZL_NOINLINE void set_handler(const zl_handler *place,
                                                                                       zl_handler handler) {
    __atomic_store_n((zl_handler *)place, handler, __ATOMIC_RELEASE);
}

static jit_site *site_of(const zl_frame *frame, const zl_instruction *ip) {
    return &jit_profile_of(frame->function)->sites[ip - frame->function->code];
}

static ZL_HANDLER(record) {
    jit_record(cx, frame, ip, site_of(frame, ip));
    ZL_TAIL zl_choose_single_handler(ip)(cx, frame, ip);
}

JIT_RACY ZL_HANDLER(jit_interpret) {
    if (jit_profile_of(frame->function)->is_recording) ZL_TAIL record(cx, frame, ip);
    ZL_TAIL zl_choose_single_handler(ip)(cx, frame, ip);
}

static JIT_RACY void set_recording(const zl_function *function, bool is_recording) {
    zl_profile *profile = jit_profile_of(function);
    if (profile->is_recording == is_recording) return;
    profile->is_recording = is_recording;
    for (uint32_t i = 0; i < function->body->instruction_count; i++) {
        const zl_instruction *ip = &function->code[i];
        if (!profile->sites[i].entry) set_handler(&ip->handler, is_recording ? record : zl_choose_single_handler(ip));
    }
}

typedef void (*entry_visitor)(const zl_function *function, uint32_t position, bool is_loop, void *data);

static void visit_entries(const zl_function *function, entry_visitor visit, void *data) {
    const zl_body *body = function->body;
    if (body->has_checkpoint) return;
    if (function->flags & ZL_FUNCTION_SCRIPT && body->runs_anything) visit(function, 0, false, data);
    for (uint32_t i = 0; i < body->try_count; i++) {
        if (body->try_regions[i].catch_start) visit(function, body->try_regions[i].catch_start, false, data);
    }
    for (uint32_t at = 0; at < body->instruction_count; at++) {
        const zl_instruction *ip = &function->code[at];
        int32_t distance;
        if (zl_jump_distance(ip, &distance) && distance <= 0)
            visit(function, (uint32_t)(zl_jump(ip, distance) - function->code), true, data);
        if (ip->opcode >= ZL_OP_START_GENERATOR && ip->opcode <= ZL_OP_YIELD_FROM) visit(function, at + 1, false, data);
    }
}

static void add_entry(const zl_function *function, uint32_t position, bool is_loop, void *data) {
    struct {
        zl_context *cx;
        zl_profile *profile;
    } *making = data;
    jit_entry **entry = &making->profile->sites[position].entry;
    if (*entry) return;
    *entry = zl_generation_alloc(making->cx, sizeof **entry);
    **entry = (jit_entry){function, position, .is_loop = is_loop};
}

static void make_profile(zl_context *cx, const zl_function *function) {
    uint32_t count = function->body->instruction_count;
    zl_profile *profile = zl_generation_alloc(cx, sizeof *profile + count * sizeof(jit_site));
    profile->call = (jit_entry){function, .is_call = true};

    visit_entries(function, add_entry, (void *[]){cx, profile});
    atomic_compare_exchange_strong(&((zl_function *)function)->profile, &(zl_profile *){NULL}, profile);
}

static void start_recording(zl_context *cx, const zl_function *function) {
    zl_code_of(cx, function);
    if (!jit_profile_of(function)) make_profile(cx, function);
    set_recording(function, true);
}

void jit_notice_callee(zl_context *cx, const zl_function *function) {
    bool may_be_inlined = jit_is_plain_code(function) && function->body->instruction_count <= CONTAGIOUS_SIZE &&
                          !(function->flags & ZL_FUNCTION_GENERATOR);
    if (may_be_inlined && !jit_profile_of(function)) start_recording(cx, function);
}

// While it waits, the function runs at the interpreter's full speed.
static void request(zl_jit *jit, jit_entry *entry) {
    if (atomic_exchange(&entry->is_queued, true)) return;
    jit_profile_of(entry->function)->waiting_count++;
    set_recording(entry->function, false);
    jit_request(jit, entry);
}

static ZL_HANDLER(watch_call);

static JIT_RACY ZL_NOINLINE void heat_call(zl_context *cx, const zl_function *function) {
    zl_jit *jit = jit_of(cx);
    if (!jit->settings.is_enabled) set_handler(&function->entry, function->interpreted);
    if (!jit->settings.is_enabled || (function->heat < cx->generation->warm_heat && !jit_profile_of(function))) return;
    start_recording(cx, function);
    zl_profile *profile = jit_profile_of(function);
    profile->turns = 0;
    if (profile->call.heat++ < jit->settings.recorded_runs) return;
    set_handler(&function->entry, function->interpreted);
    request(jit, &profile->call);
}

static JIT_RACY ZL_HANDLER(watch_call) {
    zl_function *function = (zl_function *)frame->function;
    if (++function->heat >= cx->generation->warm_heat || jit_profile_of(function)) heat_call(cx, function);
    ZL_TAIL(function->entry == watch_call ? function->interpreted : function->entry)(cx, frame, ip);
}

// A short loop is compiled with its function, unless that is compiled already and keeps coming back here.
static JIT_RACY ZL_NOINLINE void heat_entry(zl_context *cx, zl_profile *profile, jit_entry *entry) {
    zl_jit *jit = jit_of(cx);
    uint32_t needed = jit->settings.recorded_runs * (entry->is_loop ? LOOP_WEIGHT : 1);
    if (entry->is_loop && ++profile->turns % TURNS_PER_CALL == 0) profile->call.heat++;
    if (!profile->call.is_queued) set_recording(entry->function, true);
    if (entry->heat++ >= needed && (!entry->is_loop || profile->turns > needed || profile->call.code))
        request(jit, entry);
}

// The instruction's own handler has no room in it, so the context remembers it.
static zl_handler cold_handler(zl_context *cx, const zl_instruction *ip) {
    struct zl_site_entry *entry = zl_site_entry(cx, ip, 0);
    const void *site = (const char *)ip + 1;
    if (entry->site != site) *entry = (struct zl_site_entry){site, (uintptr_t)zl_choose_handler(ip)};
    return (zl_handler)entry->word;
}

static JIT_RACY ZL_NOINLINE zl_handler handler_of_watched(zl_context *cx, const zl_frame *frame,
                                                          const zl_instruction *ip) {
    zl_function *function = (zl_function *)frame->function;
    if (!jit_profile_of(function)) {
        if (++function->heat < cx->generation->warm_heat) return cold_handler(cx, ip);
        if (!jit_of(cx)->settings.is_enabled) set_handler(&ip->handler, zl_choose_handler(ip));
        if (!jit_of(cx)->settings.is_enabled || function->heat < cx->generation->warm_heat) return cold_handler(cx, ip);
        start_recording(cx, function);
    }
    jit_entry *entry = site_of(frame, ip)->entry;
    // Once one entry has code, frames may no longer come by the others.
    if (!entry->is_queued && !entry->code && !jit_profile_of(function)->waiting_count)
        heat_entry(cx, jit_profile_of(function), entry);
    zl_handler code = entry->code;
    return code ? code : jit_interpret;
}

static ZL_HANDLER(watch_instruction) {
    ZL_TAIL handler_of_watched(cx, frame, ip)(cx, frame, ip);
}

static JIT_RACY void watch(const zl_function *function, uint32_t position, bool is_loop, void *data) {
    ((zl_instruction *)function->code)[position].handler = watch_instruction;
}

void zl_jit_watch_entry(zl_function *function) {
    if (!(function->flags & ZL_FUNCTION_GENERATOR)) function->entry = watch_call;
}

void zl_jit_watch_code(zl_function *function) {
    visit_entries(function, watch, NULL);
}

JIT_RACY void jit_count_exit(zl_context *cx, jit_entry *entry, const zl_function *function, uint32_t position,
                             uint16_t digest) {
    zl_jit *jit = jit_of(cx);
    if (jit->settings.dumps & JIT_DUMP_EXITS) jit_dump_exit(function, position);
    if (entry->is_queued) return;
    zl_profile *profile = jit_profile_of(function);
    jit_site *site = &profile->sites[position];
    if (jit_digest(site) != digest) {
        site->unexplained = 0;
    } else if (profile->is_recording && ++site->unexplained >= UNEXPLAINED_LIMIT) {
        site->traits |= JIT_FALLS_BACK;
    }
    if (++entry->exits > (jit->settings.recorded_runs / 2 + UNEXPLAINED_LIMIT + 1U) << entry->version / 2)
        request(jit, entry);
    if (!entry->is_queued) set_recording(function, true);
}

// An entry that cannot be compiled stays queued for good.
JIT_RACY void jit_install(jit_entry *entry, zl_handler code, zl_handler direct) {
    const zl_function *function = entry->function;
    zl_profile *profile = jit_profile_of(function);
    profile->waiting_count--;
    if (!code) {
        const zl_instruction *ip = &function->code[entry->position];
        if (!entry->is_call && !entry->code) set_handler(&ip->handler, zl_choose_single_handler(ip));
        return;
    }
    entry->code = code;
    entry->exits = 0;
    entry->version++;
    for (uint32_t i = 0; (entry->is_call || entry->is_loop) && i < function->body->instruction_count; i++) {
        if (profile->sites[i].entry) profile->sites[i].entry->heat = 0;
    }
    if (entry->is_call) set_handler(&function->direct, direct);
    if (entry->is_call && jit_has_direct_entry(function)) set_handler(&function->entry, code);
    if (!entry->is_call) set_handler(&function->code[entry->position].handler, code);
    entry->is_queued = false;
}
