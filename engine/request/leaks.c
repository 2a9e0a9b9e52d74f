// The leak report. A request's end frees everything, so a leak shows only in a script that runs for long; this finds
// it in a short one, as a block that no word of the context's memory leads to.
#include "request/inspect.h"

#include "request/request.h"
#include "value/blocks.h"
#include "vm/builtin.h"

#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>

//@ ini zlife.report_leaks = "0" system

#ifdef NDEBUG
static const bool is_debug_build = false;
#else
static const bool is_debug_build = true;
#endif

enum { MOST_LISTED = 20, PREVIEW_SIZE = 40 };

typedef struct block {
    char *start;
    size_t size;
    const zl_object *object;
    struct block *next_to_scan;
    bool is_reached;
} block;

typedef struct search {
    zl_arena arena;
    ZL_VECTOR(block) blocks; // By address.
    block *to_scan;
} search;

static void add_block(void *data, char *start, size_t size) {
    search *self = data;
    *ZL_PUSH(&self->arena, self->blocks) = (block){start, size};
}

static int compare_blocks(const void *left, const void *right) {
    uintptr_t first = (uintptr_t)((const block *)left)->start, second = (uintptr_t)((const block *)right)->start;
    return (first > second) - (first < second);
}

static int compare_address(const void *address, const void *candidate) {
    uintptr_t start = (uintptr_t)((const block *)candidate)->start;
    return (uintptr_t)address<start ? -1 : (uintptr_t)address - start>((const block *)candidate)->size;
}

static block *block_at(search *self, const void *address) {
    return address ? bsearch(address, self->blocks.items, self->blocks.count, sizeof(block), compare_address) : NULL;
}

static void scan(search *self, const void *start, size_t size) {
    for (void *const *word = start; size >= sizeof *word; word++, size -= sizeof *word) {
        block *found = block_at(self, *word);
        if (!found || found->is_reached) continue;
        found->is_reached = true;
        found->next_to_scan = self->to_scan;
        self->to_scan = found;
    }
}

static void mark(zl_context *cx, search *self) {
    // The table of handles lists every object, leaked or not.
    block *handles = block_at(self, (void *)cx->objects.table);
    if (handles) handles->is_reached = true;
    for (uint32_t handle = 1; handle < cx->objects.used; handle++) {
        const zl_object *object = cx->objects.table[handle];
        block *found = (uintptr_t)object & 1 ? NULL : block_at(self, object);
        if (found) found->object = object;
    }
    scan(self, &cx->frame, offsetof(zl_context, memory) - offsetof(zl_context, frame));
    for (size_t i = 0; i < cx->undo.count; i++)
        scan(self, &cx->slots[cx->undo.slots[i]], sizeof(void *));
    while (self->to_scan) {
        block *next = self->to_scan;
        self->to_scan = next->next_to_scan;
        scan(self, next->start, next->size);
    }
}

static void describe(const block *leaked, char *text, size_t size) {
    const zl_string *string = (const zl_string *)leaked->start;
    size_t room = leaked->size - zl_min_size(leaked->size, sizeof *string);
    char preview[PREVIEW_SIZE + 1] = "";
    bool is_string = room > 0 && string->length > 0 && string->length < room && !string->bytes[string->length];
    for (size_t i = 0; is_string && i < zl_min_size(string->length, PREVIEW_SIZE); i++)
        preview[i] = string->bytes[i] >= ' ' && string->bytes[i] <= '~' ? string->bytes[i] : '.';
    const char *kind = leaked->object ? ", an object of class " : is_string ? ", probably the string " : "";
    snprintf(text, size, "PHP Leak:  %zu bytes at %p%s%s", leaked->size, (void *)leaked->start, kind,
             leaked->object ? leaked->object->class->name->bytes : preview);
}

static void report(zl_context *cx, const search *self) {
    const zl_request_options *options = &cx->request->options;
    size_t count = 0, bytes = 0;
    char text[512];
    for (const block *next = self->blocks.items; next < self->blocks.items + self->blocks.count; next++) {
        if (next->is_reached) continue;
        bytes += next->size;
        if (count++ >= MOST_LISTED) continue;
        describe(next, text, sizeof text);
        options->host->log(options->host_data, LOG_WARNING, text);
    }
    snprintf(text, sizeof text, "PHP Leak:  %zu bytes in %zu block%s in all", bytes, count, count == 1 ? "" : "s");
    if (count > 0) options->host->log(options->host_data, LOG_WARNING, text);
}

void zl_report_leaks(zl_context *cx) {
    if (!zl_ini_bool(cx, ZL_INI(zlife_report_leaks))) return;
    if (!is_debug_build || cx->heap.reserved)
        return zl_log(cx, LOG_WARNING, "zlife.report_leaks needs a debug build, and ZLIFE_ALLOC=system");
    // These abandon whatever the C code held.
    if (cx->request->had_fatal_error || cx->request->connection & ZL_CONNECTION_ABORTED) return;
    zl_objects_mark_destructed(cx);
    zl_collect_cycles(cx);
    search self = {0};
    zl_heap_each_lone_block(&cx->heap, add_block, &self);
    qsort(self.blocks.items, self.blocks.count, sizeof(block), compare_blocks);
    mark(cx, &self);
    report(cx, &self);
    zl_arena_free(&self.arena);
}
