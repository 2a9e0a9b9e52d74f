// The context: all the state of one request, and what the early layers need from the later ones.
#pragma once
#include "value/object.h"
#include "value/resource.h"

typedef struct zl_generation zl_generation;
typedef struct zl_engine zl_engine;

enum {
    ZL_STATE_LIMIT = 128,
    ZL_SLOT_LIMIT = 1 << 24,
    ZL_KEY_TRANSITION_COUNT = 256,
    ZL_SITE_CACHE_SIZE = 2048,
};

// Bits of `interrupt`, which loops and callbacks test.
enum { ZL_INTERRUPT_TIMEOUT = 1, ZL_INTERRUPT_COLLECT = 2, ZL_INTERRUPT_SIGNAL = 4, ZL_INTERRUPT_SLOW_LOG = 8 };

// The ini settings that the core reads often. Their on_change functions keep these current.
typedef struct zl_settings {
    int32_t error_reporting; // As the @ operator leaves it.
    int32_t precision;
    int32_t serialize_precision;
    int32_t assertions;
    int64_t exception_string_length;
    int64_t native_stack_size; // zend.max_allowed_stack_size
    bool exception_ignore_arguments;
    bool short_open_tag;
    bool collector_enabled;
} zl_settings;

typedef struct zl_object_store {
    zl_object **table; // By handle. A free handle holds the next free one, shifted left, with the low bit set.
    uint32_t used;
    uint32_t capacity;
    uint32_t first_free;
    uint32_t collect_at;
    bool keep_handles; // While the final destructors run, so that new objects come last.
} zl_object_store;

// Remembers which key table an array got when it added a literal key, so that like arrays share one.
typedef struct zl_key_transition {
    zl_keys *from;
    zl_keys *to;
    uint32_t position;
} zl_key_transition;

// The stack of PHP frames that the request, or its running fiber, is on.
typedef struct zl_vm_stack {
    char *limit; // How far it has been claimed against memory_limit.
    char *base;
    char *end;
    char *native_limit; // Native frames may not go below this.
    char *native_top;
    char *native_end;
} zl_vm_stack;

struct zl_context {
    zl_heap heap;         // First: see zl_heap_of().
    zl_frame *frame;      // The innermost running function, or NULL.
    zl_object *exception; // Pending; exit() is one too.
    _Atomic uint32_t interrupt;
    uint32_t destroy_depth;
    struct zl_hidden_frames *hidden_frames; // See zl_reveal_frames().
    int32_t guards_to_pass;                 // Under zlife.jit_stress, like the next.
    uint32_t stress_state;
    char *code_base; // Of the generation's memory; inline caches hold offsets from it.
    zl_vm_stack stack;
    zl_object_store objects;
    zl_settings settings;

    zl_engine *engine;
    zl_generation *generation;
    struct zl_request *request;
    struct zl_guard *guard;
    struct zl_boot *boot; // While a script runs towards its zlife_checkpoint().
    zl_array *globals;    // A name table: see vm/variables.h.
    zl_resource *newest_resource;
    int64_t last_resource_id;
    zl_cleanup *cleanups;
    struct zl_cursor_binding *cursors;
    struct {
        zl_value *items;
        size_t count;
    } doomed; // Too deeply nested to free by recursion.
    struct {
        size_t runs;
        size_t collected;
        bool running;
    } collector;
    struct {
        uint32_t *slots;
        size_t count;
    } undo; // The slots that this request has set.
    zl_key_transition key_transitions[ZL_KEY_TRANSITION_COUNT];
    void *states[ZL_STATE_LIMIT]; // See ZL_STATE.

    // Everything from here on outlives the request.
    struct zl_context_memory *memory;
    void *lasting_states[ZL_STATE_LIMIT];
    uint64_t cached_generation; // The serial number, plus one, of the generation that the rest is about.
    size_t kept_slot_count;
    struct zl_site_entry {
        const void *site;
        uint64_t word;
    } site_cache[ZL_SITE_CACHE_SIZE]; // Takes over from inline caches that see many classes.
    void *slots[];                    // This request's definitions, by number; slot 0 is always NULL.
};

// Provided by jit/.
void zl_jit_reveal(zl_context *cx);

// Compiled code frees and allocates with its frames half written. Whatever that can lead to calls this before it
// looks at frames or runs PHP code.
ZL_INLINE void zl_reveal_frames(zl_context *cx) {
    if (ZL_UNLIKELY(cx->hidden_frames)) zl_jit_reveal(cx);
}

// Sets a slot until the request ends.
void zl_slot_set(zl_context *cx, uint32_t slot, const void *definition);
// Sets an empty slot for as long as the context stays with this generation.
void zl_slot_keep(zl_context *cx, uint32_t slot, const void *definition);

// A module's request state: a struct declared with `//@ state`, zeroed on first use.
#define ZL_STATE(cx, type)                                                                                             \
    ({                                                                                                                 \
        extern const uint32_t zl_state_##type;                                                                         \
        (type *)zl_state(cx, zl_state_##type, sizeof(type));                                                           \
    })

// NULL if this request has not used it.
#define ZL_STATE_IF_USED(cx, type)                                                                                     \
    ({                                                                                                                 \
        extern const uint32_t zl_state_##type;                                                                         \
        (type *)(cx)->states[zl_state_##type];                                                                         \
    })

// The same for a `//@ lasting state`, which is on malloc's heap and stays with the context between requests.
#define ZL_LASTING_STATE(cx, type)                                                                                     \
    ({                                                                                                                 \
        extern const uint32_t zl_lasting_state_##type;                                                                 \
        (type *)zl_lasting_state(cx, zl_lasting_state_##type, sizeof(type));                                           \
    })

ZL_INLINE void *zl_state(zl_context *cx, uint32_t index, size_t size) {
    if (ZL_UNLIKELY(!cx->states[index])) cx->states[index] = zl_alloc_zeroed(cx, size);
    return cx->states[index];
}

void *zl_lasting_state(zl_context *cx, uint32_t index, size_t size);

// Provided by code/: memory that lasts as long as the generation. Only compiling and linking may take it.

// Zeroed, aligned to 16 bytes.
void *zl_generation_alloc(zl_context *cx, size_t size);
void *zl_generation_copy(zl_context *cx, const void *bytes, size_t size);
zl_string *zl_intern(zl_context *cx, const char *bytes, size_t length);
zl_string *zl_intern_lower(zl_context *cx, const char *bytes, size_t length);
// The interned string with these bytes, or NULL. Decoders use it for keys, so that constant-key caches hit.
zl_string *zl_find_interned(zl_context *cx, const char *bytes, size_t length);
// A static copy of a value made of scalars, strings and arrays.
zl_value zl_intern_value(zl_context *cx, zl_value value);
size_t zl_generation_size(zl_context *cx);
// Counts all that was added since it had that size as dead.
void zl_generation_abandon(zl_context *cx, size_t earlier_size);
uint32_t zl_new_slot(zl_context *cx);
uint32_t zl_new_class_id(zl_context *cx);

typedef enum zl_symbol_kind { ZL_SYMBOL_FUNCTION, ZL_SYMBOL_CLASS, ZL_SYMBOL_CONSTANT, ZL_SYMBOL_KINDS } zl_symbol_kind;

// For a fully qualified name in any case, with no leading backslash.
const zl_symbol *zl_symbol_for(zl_context *cx, zl_symbol_kind kind, const zl_string *name);

// A built-in class by its C name, in which `_` stands for `\`: ZL_CLASS(cx, Random_Engine).
#define ZL_CLASS(cx, name)                                                                                             \
    ({                                                                                                                 \
        extern const struct zl_native_class zl_native_class_##name;                                                    \
        zl_builtin_class(cx, &zl_native_class_##name);                                                                 \
    })

struct zl_native_class;
const zl_class *zl_builtin_class(zl_context *cx, const struct zl_native_class *native);
