// What a boot has looked at.
#include "request/boot.h"

#include "code/unit_cache.h"
#include "request/checkpoint.h"
#include "request/engine.h"
#include "request/ini.h"
#include "request/lifecycle.h"
#include "vm/builtin.h"
#include "vm/runtime.h"
#include "vm/variables.h"

#include <errno.h>
#include <strings.h>

// How something outside the engine looks now. `bytes` may point into `file`.
typedef struct sight {
    const void *bytes;
    size_t size;
    struct {
        int64_t error;
        zl_file_identity identity;
    } file;
    bool is_fresh;
    const zl_unit *unit;
} sight;

static const char *host_variable(zl_context *cx, const char *name) {
    const zl_request_options *options = &cx->request->options;
    return options->host->variable ? options->host->variable(options->host_data, name) : NULL;
}

static void look_at_file(const char *path, sight *seen) {
    struct stat status;
    int error = errno;
    int64_t now = zl_now();
    bool exists = stat(path, &status) == 0;
    seen->is_fresh = exists && !zl_file_has_settled(&status, 1000 * now);
    seen->file = exists ? (typeof(seen->file)){0, zl_identity_of(&status)} : (typeof(seen->file)){errno};
    errno = error;
    seen->bytes = &seen->file;
    seen->size = sizeof seen->file;
}

static void look_at(zl_context *cx, zl_condition_kind kind, const char *name, sight *seen) {
    if (kind == ZL_CONDITION_FILE) {
        look_at_file(name, seen);
    } else if (kind == ZL_CONDITION_VARIABLE) {
        const char *value = host_variable(cx, name);
        *seen = (sight){value ? value : "", value ? strlen(value) + 1 : 0};
    } else {
        zl_string *path = zl_string_from_c(cx, name);
        *seen = (sight){&seen->unit, sizeof(void *), .unit = zl_unit_of_path(cx, path)};
        zl_string_release(cx, path);
    }
}

static zl_string *key_for(zl_context *cx, zl_condition_kind kind, const char *name) {
    return zl_string_format(cx, "%c%s", kind, name);
}

// The first sight counts: if the boot itself changes the thing, the condition fails and the boot runs again.
static void add_condition(zl_context *cx, zl_condition_kind kind, const char *name, const sight *seen) {
    zl_string *key = key_for(cx, kind, name);
    if (!zl_array_find(cx->boot->conditions, key))
        zl_array_set(cx, cx->boot->conditions, key, zl_string_value(zl_string_new(cx, seen->bytes, seen->size)));
    zl_string_release(cx, key);
}

static bool is_open(const zl_boot *boot) {
    return boot && !boot->obstacle;
}

static void obstruct(zl_context *cx, const char *prefix, const char *what) {
    if (!is_open(cx->boot)) return;
    const zl_frame *frame = zl_script_frame(cx);
    cx->boot->obstacle = !frame ? zl_string_format(cx, "it uses %s%s", prefix, what)
                                : zl_string_format(cx, "it uses %s%s in %s on line %u", prefix, what,
                                                   frame->function->origin.file->bytes, zl_frame_line(frame));
}

void zl_note_client_use(zl_context *cx, const char *what) {
    if (!cx->request->client_use) cx->request->client_use = what;
    obstruct(cx, "", what);
}

// As conditions these would be right too, but would hardly ever hold.
static bool varies_by_client(const char *name) {
    static const char *const prefixes[] = {
        "HTTP_",    "REQUEST_",  "REMOTE_",   "QUERY_STRING", "CONTENT_",  "PATH_INFO", "PATH_TRA", "PHP_AUTH",
        "PHP_SELF", "REDIRECT_", "SCRIPT_UR", "SSL_",         "UNIQUE_ID", "AUTH_TYPE", "argv",     "argc"};
    for (size_t i = 0; i < ZL_COUNT_OF(prefixes); i++) {
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0) return strcmp(name, "HTTP_HOST") != 0;
    }
    return false;
}

void zl_boot_note_variable(zl_context *cx, const char *name) {
    if (varies_by_client(name)) obstruct(cx, "the variable ", name);
    if (!is_open(cx->boot)) return;
    sight seen;
    look_at(cx, ZL_CONDITION_VARIABLE, name, &seen);
    add_condition(cx, ZL_CONDITION_VARIABLE, name, &seen);
}

void zl_boot_note_script(zl_context *cx, const zl_string *path, const zl_unit *unit) {
    int error = errno;
    if (!unit) zl_boot_note_file(cx, path->bytes);
    if (unit && is_open(cx->boot)) add_condition(cx, ZL_CONDITION_SCRIPT, path->bytes, &(sight){&unit, sizeof(void *)});
    errno = error;
}

void zl_boot_note_file(zl_context *cx, const char *path) {
    if (!is_open(cx->boot) || !*path) return;
    sight seen;
    look_at_file(path, &seen);
    if (seen.is_fresh && !cx->boot->fresh_file) cx->boot->fresh_file = zl_string_from_c(cx, path);
    add_condition(cx, ZL_CONDITION_FILE, path, &seen);
}

// The constant key if the next instruction only reads one element, else NULL.
static const zl_string *key_read_after(const zl_instruction *ip) {
    const zl_instruction *next = ip + 1;
    bool reads = next->opcode == ZL_OP_FETCH_DIMENSION || next->opcode == ZL_OP_HAS_DIMENSION;
    if (!reads || zl_kind_a(next) != ZL_TEMPORARY || next->a != ip->c || zl_kind_b(next) != ZL_CONSTANT) return NULL;
    zl_value key = zl_peek(NULL, next, ZL_CONSTANT, next->b);
    return zl_is(key, ZL_STRING) ? key.string : NULL;
}

static bool is_overwritten_after(const zl_instruction *ip) {
    const zl_instruction *next = ip + 1;
    return next->opcode == ZL_OP_UPDATE && (next->flags & ZL_UPDATE_KIND) == ZL_UPDATE_ASSIGN &&
           zl_kind_a(next) == ZL_TEMPORARY && next->a == ip->c;
}

void zl_boot_note_global(zl_context *cx, const zl_instruction *ip, const zl_string *name) {
    zl_superglobal which = name ? zl_superglobal_named(name) : ZL_SUPERGLOBAL_COUNT;
    if (!name) obstruct(cx, "", "the table of globals");
    if (which == ZL_SUPERGLOBAL_COUNT || cx->boot->replaced & 1U << which) return;
    bool is_variables =
        (which == ZL_SUPERGLOBAL_SERVER || which == ZL_SUPERGLOBAL_ENV) && ip->opcode == ZL_OP_FETCH_VARIABLE;
    const zl_string *key = is_variables ? key_read_after(ip) : NULL;
    if (key) {
        zl_boot_note_variable(cx, key->bytes);
    } else if (is_variables && is_overwritten_after(ip)) {
        cx->boot->replaced |= 1U << which;
    } else {
        obstruct(cx, "$", name->bytes);
    }
}

static void add_text(zl_context *cx, zl_buffer *buffer, const char *bytes, size_t size) {
    zl_buffer_add(cx, buffer, (const char *)&size, sizeof size);
    zl_buffer_add(cx, buffer, bytes, size);
}

zl_string *zl_boot_identity(zl_context *cx) {
    static const char *const site[] = {"SERVER_NAME", "SERVER_ADDR", "SERVER_PORT", "DOCUMENT_ROOT"};
    const zl_request *request = cx->request;
    zl_buffer text = {0};
    zl_buffer_add(cx, &text, request->options.script, strlen(request->options.script) + 1);
    add_text(cx, &text, (const char *)&request->options.status, sizeof request->options.status);
    for (size_t i = 0; i < ZL_COUNT_OF(site); i++) {
        sight seen;
        look_at(cx, ZL_CONDITION_VARIABLE, site[i], &seen);
        add_text(cx, &text, seen.bytes, seen.size);
    }
    for (uint32_t i = 0; request->ini_changes && i < cx->engine->catalog.settings.count; i++) {
        const zl_ini_entry *entry = request->ini_changes[i];
        if (!entry) continue;
        zl_buffer_format(cx, &text, "%u,%d,", i, entry->locked);
        add_text(cx, &text, entry->value ? entry->value->bytes : "", entry->value ? entry->value->length + 1 : 0);
    }
    return zl_buffer_finish(cx, &text);
}

// A large body would be copied for ever, a complaint about the input would be shown to others, and an upload's progress
// leaves a session behind. A later request may do better, so none of these is reported.
static bool is_plain_request(zl_context *cx) {
    enum { LARGEST_START = 1 << 20 };
    const zl_last_error *error = ZL_STATE_IF_USED(cx, zl_last_error);
    if (error && error->message) return false;
    zl_compile_free_workspaces(cx);
    if (!cx->request->options.content_type) return true;
    return !cx->cleanups && !cx->request->client_use && cx->heap.top <= LARGEST_START;
}

void zl_boot_begin(zl_context *cx, const char *path, const zl_unit *unit) {
    const char *script = cx->request->options.script;
    bool is_wanted = unit->main && unit->main->body->has_checkpoint && script && strcmp(script, path) == 0;
    if (!is_wanted || !zl_keeps_checkpoints(cx) || !is_plain_request(cx)) return;
    zl_boot boot = {unit->main, zl_boot_identity(cx), zl_array_new_map(cx, 64)};
    // Only FastCGI puts a request's variables there.
    if (!zl_is_fastcgi(zl_current_sapi(cx))) boot.replaced = 1U << ZL_SUPERGLOBAL_ENV;
    cx->boot = memcpy(zl_alloc(cx, sizeof boot), &boot, sizeof boot);
    if (cx->request->client_use) obstruct(cx, "", cx->request->client_use);
    add_condition(cx, ZL_CONDITION_SCRIPT, path, &(sight){&unit, sizeof(void *)});
}

// The unit cache watches a script that was found, at no system call.
static bool is_watched_as_script(zl_context *cx, const zl_boot *boot, const zl_string *key) {
    if (key->bytes[0] != ZL_CONDITION_FILE) return false;
    zl_string *as_script = key_for(cx, ZL_CONDITION_SCRIPT, key->bytes + 1);
    bool is_watched = zl_array_find(boot->conditions, as_script);
    zl_string_release(cx, as_script);
    return is_watched;
}

zl_string *zl_boot_pack_conditions(zl_context *cx, const zl_boot *boot) {
    zl_buffer packed = {0};
    ZL_ARRAY_EACH (boot->conditions, position) {
        const zl_string *key = zl_array_key_at(boot->conditions, position).string;
        const zl_string *seen = boot->conditions->values[position].string;
        if (is_watched_as_script(cx, boot, key)) continue;
        zl_buffer_add(cx, &packed, key->bytes, strlen(key->bytes) + 1);
        add_text(cx, &packed, seen->bytes, seen->length);
    }
    return zl_buffer_finish(cx, &packed);
}

const char *zl_find_broken_condition(zl_context *cx, const char *packed, size_t size, bool trusts_scripts) {
    size_t length;
    for (const char *next = packed; next < packed + size; next += length) {
        zl_condition_kind kind = *next;
        const char *name = next + 1;
        next += strlen(next) + 1;
        memcpy(&length, next, sizeof length);
        next += sizeof length;
        if (trusts_scripts && kind == ZL_CONDITION_SCRIPT) continue;
        sight seen;
        look_at(cx, kind, name, &seen);
        if (seen.size != length || memcmp(seen.bytes, next, length) != 0) return name;
    }
    return NULL;
}
