// Checkpoints. Each belongs to one worker, since its image holds that worker's addresses.
#include "request/checkpoint.h"

#include "code/unit_cache.h"
#include "request/boot.h"
#include "request/engine.h"
#include "request/input.h"
#include "request/lifecycle.h"
#include "request/response.h"
#include "request/stream.h"
#include "vm/builtin.h"
#include "vm/handler.h"
#include "vm/image.h"
#include "vm/runtime.h"

#include <stdlib.h>
#include <syslog.h>

//@ ini zlife.checkpoint_memory = "256M" system

enum { MOST_IN_WORKER = 8 };

typedef struct zl_checkpoint {
    struct zl_checkpoint *next; // Less recently used.
    uint64_t generation;
    size_t size;
    size_t identity_size;
    size_t conditions_size;
    zl_image *image;
    uint64_t epoch; // The unit cache's, when the scripts were last found unchanged.
    char text[];    // The identity, which starts with the script's path; the conditions; the image.
} zl_checkpoint;

bool zl_keeps_checkpoints(zl_context *cx) {
    zl_sapi sapi = zl_current_sapi(cx);
    return cx->engine->options.serves_many && (sapi == ZL_SAPI_APACHE || zl_is_fastcgi(sapi)) &&
           zl_ini_int(cx, ZL_INI(zlife_checkpoint_memory)) > 0;
}

static void drop(zl_engine *engine, zl_checkpoint **link) {
    zl_checkpoint *checkpoint = *link;
    *link = checkpoint->next;
    engine->checkpoints.bytes -= checkpoint->size;
    engine->checkpoints.count--;
    free(checkpoint);
}

void zl_checkpoints_free(zl_engine *engine, zl_worker *worker) {
    while (worker->checkpoints)
        drop(engine, &worker->checkpoints);
}

// NULL if there is none. Those of other generations go on the way.
static zl_checkpoint **find(zl_context *cx) {
    zl_string *identity = NULL;
    zl_checkpoint **link = &cx->request->worker->checkpoints;
    for (zl_checkpoint *checkpoint; (checkpoint = *link);) {
        if (checkpoint->generation != cx->generation->serial) {
            drop(cx->engine, link);
            continue;
        }
        if (strcmp(checkpoint->text, cx->request->options.script) == 0) {
            if (!identity) identity = zl_boot_identity(cx);
            if (identity->length == checkpoint->identity_size &&
                memcmp(identity->bytes, checkpoint->text, identity->length) == 0)
                break;
        }
        link = &checkpoint->next;
    }
    zl_string_release(cx, identity);
    return *link ? link : NULL;
}

// Interning tells whether this generation has said it before.
static void refuse(zl_context *cx, const zl_string *reason) {
    const char *script = cx->request->options.script;
    zl_string *text = zl_string_format(cx, "No checkpoint for %s: %s", script ? script : "-", reason->bytes);
    if (!zl_find_interned(cx, text->bytes, text->length)) {
        zl_intern(cx, text->bytes, text->length);
        cx->generation->dead_bytes += text->length;
        zl_log(cx, LOG_NOTICE, text->bytes);
        zl_status_set_refusal(cx->engine, text->bytes);
    }
    zl_string_release(cx, text);
}

// One change is an edit. Many, with no checkpoint used between them, mean that there never will be a useful one.
static void note_change(zl_context *cx, const char *name) {
    enum { SUSPICIOUS_COUNT = 100 };
    if (++cx->request->worker->wasted_boots != SUSPICIOUS_COUNT) return;
    zl_string *reason = zl_string_format(cx, "it looks at %s, which keeps changing", name);
    refuse(cx, reason);
    zl_string_release(cx, reason);
}

// The first client's input lies in the image, but nothing leads to it once these are gone and the superglobals
// replaced.
static void forget_first_request(zl_context *cx) {
    for (const uint32_t *const *index = zl_native_fresh_states; *index; index++)
        cx->states[**index] = NULL;
}

bool zl_checkpoint_restore(zl_context *cx) {
    zl_worker *worker = cx->request->worker;
    zl_checkpoint **link = worker->checkpoints && cx->request->options.script ? find(cx) : NULL;
    if (!link) return false;
    zl_checkpoint *checkpoint = *link;
    uint64_t epoch = zl_unit_cache_epoch(cx);
    cx->request->files_changed = false;
    const char *changed = zl_find_broken_condition(cx, checkpoint->text + checkpoint->identity_size,
                                                   checkpoint->conditions_size, epoch && epoch == checkpoint->epoch);
    checkpoint->epoch = epoch;
    if (changed) {
        note_change(cx, changed);
        drop(cx->engine, link);
        return false;
    }
    *link = checkpoint->next;
    checkpoint->next = worker->checkpoints;
    worker->checkpoints = checkpoint;

    worker->wasted_boots = 0;
    zl_request present = *cx->request;
    zl_image_restore(cx, checkpoint->image);
    forget_first_request(cx);
    cx->request->options = present.options;
    cx->request->phase = present.phase;
    cx->request->files_changed = present.files_changed;

    return true;
}

void zl_checkpoint_take_input(zl_context *cx) {
    uint32_t provided = cx->request->superglobals;
    cx->request->superglobals &= cx->boot->replaced;
    cx->boot = NULL;
    zl_input_startup(cx);
    zl_provide_superglobals(cx, provided);
    zl_input_complete_variables(cx);
    // Until it goes on it is not running, so that a fatal error then unwinds it.
    cx->request->restored_frame = cx->frame;
    cx->frame = NULL;
}

zl_value zl_checkpoint_resume(zl_context *cx) {
    zl_frame *frame = cx->frame = cx->request->restored_frame;
    cx->request->restored_frame = NULL;
    zl_next next = zl_finish_call(cx, frame, frame->ip, zl_bool(true));
    if (!next) next = &zl_raising;
    return zl_invoke(cx, frame, next->handler, next);
}

static const zl_resource *open_resource(const zl_context *cx) {
    for (const zl_resource *resource = cx->newest_resource; resource; resource = resource->older) {
        if (resource->type && resource->type != &zl_stream_context_type) return resource;
    }
    return NULL;
}

// NULL if nothing is in the way.
static zl_string *find_obstacle(zl_context *cx, const zl_boot *boot) {
    if (boot->obstacle) return zl_string_retain(boot->obstacle);
    if (zl_response_of(cx)->headers_sent) return ZL_STR("it has sent output");
    const zl_resource *resource = open_resource(cx);
    if (resource) return zl_string_format(cx, "a resource of type %s is open", resource->type->name);
    zl_compile_free_workspaces(cx);
    if (cx->cleanups) return ZL_STR("it holds a fiber, a connection, a locale or another object of a library");
    return cx->heap.lone_blocks ? ZL_STR("it holds a string or an array of more than 4 MiB") : NULL;
}

static void make_room_in_worker(zl_context *cx) {
    zl_checkpoint **link = &cx->request->worker->checkpoints;
    for (int i = 1; *link && i < MOST_IN_WORKER; i++)
        link = &(*link)->next;
    if (*link) drop(cx->engine, link);
}

// Other workers' checkpoints cannot be touched, so only this one's give way.
static bool claim(zl_context *cx, size_t size) {
    zl_engine *engine = cx->engine;
    size_t limit = (size_t)zl_ini_int(cx, ZL_INI(zlife_checkpoint_memory));
    zl_checkpoint **own = &cx->request->worker->checkpoints;
    while (atomic_fetch_add(&engine->checkpoints.bytes, size) + size > limit) {
        engine->checkpoints.bytes -= size;
        if (!*own || size > limit) return false;
        zl_checkpoint **last = own;
        while ((*last)->next)
            last = &(*last)->next;
        drop(engine, last);
    }
    return true;
}

static bool take(zl_context *cx, const zl_boot *boot, zl_frame *frame) {
    zl_string *conditions = zl_boot_pack_conditions(cx, boot);
    if (cx->heap.lone_blocks) return false;
    size_t offset = zl_round_up(sizeof(zl_checkpoint) + boot->identity->length + conditions->length, 16);
    size_t size = offset + zl_image_size(cx, frame);
    make_room_in_worker(cx);
    if (!claim(cx, size)) return false;
    zl_checkpoint *checkpoint = malloc(size);
    if (!checkpoint) {
        cx->engine->checkpoints.bytes -= size;
        return false;
    }
    zl_worker *worker = cx->request->worker;
    *checkpoint =
        (zl_checkpoint){worker->checkpoints,    cx->generation->serial, size,
                        boot->identity->length, conditions->length,     (zl_image *)((char *)checkpoint + offset)};
    memcpy(mempcpy(checkpoint->text, boot->identity->bytes, boot->identity->length), conditions->bytes,
           conditions->length);
    zl_image_save(cx, frame, checkpoint->image);
    worker->checkpoints = checkpoint;
    cx->engine->checkpoints.count++;
    return true;
}

static void try_to_take(zl_context *cx, zl_frame *caller) {
    const zl_boot *boot = cx->boot;
    bool is_in_place = caller && !caller->caller && caller->function->body->has_checkpoint;
    if (!is_in_place || (boot && caller->function != boot->main)) {
        refuse(cx, ZL_STR("zlife_checkpoint() must be called by name from the main script's top level"));
        return;
    }
    if (!boot) return;
    zl_string *obstacle = find_obstacle(cx, boot);
    if (!obstacle && boot->fresh_file) {
        note_change(cx, boot->fresh_file->bytes);
    } else if (!obstacle && !take(cx, boot, caller)) {
        obstacle = ZL_STR("zlife.checkpoint_memory is used up");
    }
    if (obstacle) refuse(cx, obstacle);
    zl_string_release(cx, obstacle);
}

extern const uint32_t zl_state_twister_state;

//@ function zlife_checkpoint(): bool
static bool fn_zlife_checkpoint(zl_context *cx) {
    if (zl_keeps_checkpoints(cx)) try_to_take(cx, cx->frame->caller);
    cx->boot = NULL;
    cx->states[zl_state_twister_state] = NULL; // A seed of the boot's is gone here too, as in the requests that resume.
    zl_input_complete_variables(cx);
    return false;
}
