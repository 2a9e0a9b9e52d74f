// The autoloader stack, and SPL's functions about classes and objects.
#include "vm/builtin.h"

#include "code/link.h"
#include "request/path.h"

typedef struct autoloader {
    zl_callable callable;
    int64_t rank;   // Grows along the list, so that a walk can find its place again after the list has changed.
    bool is_object; // Registered as an object, not as a method of one.
} autoloader;

//@ state
typedef struct autoload_state {
    autoloader *loaders;
    size_t count;
    int64_t registrations;
    zl_string *extensions; // NULL for the default.
} autoload_state;

static const autoloader *loader_after(const autoload_state *state, int64_t rank) {
    for (size_t i = 0; i < state->count; i++) {
        if (state->loaders[i].rank > rank) return &state->loaders[i];
    }
    return NULL;
}

static const zl_class *call_loaders(zl_context *cx, zl_string *name) {
    const autoload_state *state = ZL_STATE(cx, autoload_state);
    int64_t rank = INT64_MIN;
    for (const autoloader *loader; (loader = loader_after(state, rank));) {
        rank = loader->rank;
        zl_callable callable = zl_callable_retain(&loader->callable);
        zl_value argument = zl_string_value(name);
        zl_release(cx, zl_call(cx, &callable, 1, &argument));
        zl_callable_release(cx, &callable);
        const zl_class *class = cx->exception ? NULL : zl_find_class(cx, name);
        if (class || cx->exception) return class;
    }
    return NULL;
}

const zl_class *zl_run_autoloaders(zl_context *cx, zl_string *name) {
    return zl_class_is_being_declared(cx, name) ? NULL : call_loaders(cx, name);
}

//@ function spl_autoload_call(string $class): void
static void fn_spl_autoload_call(zl_context *cx, zl_string *name) {
    call_loaders(cx, name);
}

//@ function spl_autoload_extensions(?string $file_extensions = null): string
static zl_string *fn_spl_autoload_extensions(zl_context *cx, zl_string *extensions) {
    autoload_state *state = ZL_STATE(cx, autoload_state);
    if (extensions) {
        zl_string_release(cx, state->extensions);
        state->extensions = zl_string_retain(extensions);
    }
    return zl_string_retain(state->extensions ?: ZL_STR(".inc,.php"));
}

static void include_class_file(zl_context *cx, const zl_string *name, const char *extension, size_t extension_length) {
    zl_string *file = zl_string_blank(cx, name->length + extension_length);
    for (size_t i = 0; i < name->length; i++) {
        file->bytes[i] = name->bytes[i] == '\\' ? '/' : zl_lower(name->bytes[i]);
    }
    memcpy(file->bytes + name->length, extension, extension_length);
    zl_string *path = zl_string_has_nul(file) ? NULL : zl_path_find_included(cx, file);
    bool already_included;
    const zl_unit *unit = path ? zl_open_included(cx, path, ZL_INCLUDE_ONCE, &already_included) : NULL;
    if (unit) zl_release(cx, zl_run_script(cx, unit));
    zl_string_release(cx, path);
    zl_string_release(cx, file);
}

//@ function spl_autoload(string $class, ?string $file_extensions = null): void
static void fn_spl_autoload(zl_context *cx, zl_string *name, zl_string *extensions) {
    extensions = extensions ? zl_string_retain(extensions) : fn_spl_autoload_extensions(cx, NULL);
    for (const char *at = extensions->bytes; *at && !cx->exception; at += *at == ',') {
        size_t length = strcspn(at, ",");
        include_class_file(cx, name, at, length);
        if (zl_find_class(cx, name)) break;
        at += length;
    }
    zl_string_release(cx, extensions);
}

static bool is_spl_autoload_call(const zl_callable *callable) {
    const zl_function *function = callable->function;
    return !callable->closure && !function->scope && zl_string_is(function->name, "spl_autoload_call");
}

// `count` when it is not registered.
static size_t position_of(const autoload_state *state, const zl_callable *callable) {
    size_t position = 0;
    while (position < state->count && !zl_callable_equals(&state->loaders[position].callable, callable)) {
        position++;
    }
    return position;
}

//@ function spl_autoload_register(?callable $callback = null, bool $throw = true, bool $prepend = false): bool
static bool fn_spl_autoload_register(zl_context *cx, zl_callable *callback, bool throw, bool prepend) {
    if (!throw)
        zl_complain(cx, ZL_E_NOTICE,
                    "Argument #2 ($do_throw) has been ignored, spl_autoload_register() will always throw");
    if (callback && is_spl_autoload_call(callback)) {
        zl_throw_argument(cx, ZL_VALUE_ERROR, 1, "must not be the spl_autoload_call() function");
        return false;
    }
    zl_callable callable = callback ? *callback : (zl_callable){zl_find_function(cx, ZL_STR("spl_autoload"))};
    autoload_state *state = ZL_STATE(cx, autoload_state);
    if (!callable.function) return false;
    if (position_of(state, &callable) < state->count) return true;
    state->loaders = zl_realloc(cx, state->loaders, (state->count + 1) * sizeof(autoloader));
    if (prepend) memmove(state->loaders + 1, state->loaders, state->count * sizeof(autoloader));
    int64_t rank = ++state->registrations;
    bool is_object = callback && zl_is(zl_frame_argument(cx->frame, 0), ZL_OBJECT) && !callable.closure;
    state->loaders[prepend ? 0 : state->count] =
        (autoloader){zl_callable_retain(&callable), prepend ? -rank : rank, is_object};
    state->count++;
    return true;
}

static void remove_loader(zl_context *cx, autoload_state *state, size_t position) {
    zl_callable callable = state->loaders[position].callable;
    memmove(state->loaders + position, state->loaders + position + 1, (--state->count - position) * sizeof(autoloader));
    zl_callable_release(cx, &callable);
}

//@ function spl_autoload_unregister(callable $callback): bool
static bool fn_spl_autoload_unregister(zl_context *cx, zl_callable *callback) {
    autoload_state *state = ZL_STATE(cx, autoload_state);
    if (is_spl_autoload_call(callback)) {
        zl_complain(
            cx, ZL_E_DEPRECATED,
            "Using spl_autoload_call() as a callback for spl_autoload_unregister() is deprecated, to remove all "
            "registered autoloaders, call spl_autoload_unregister() for all values returned from "
            "spl_autoload_functions()");
        while (state->count) {
            remove_loader(cx, state, state->count - 1);
        }
        return true;
    }
    size_t position = position_of(state, callback);
    if (position == state->count) return false;
    remove_loader(cx, state, position);
    return true;
}

//@ function spl_autoload_functions(): array
static zl_array *fn_spl_autoload_functions(zl_context *cx) {
    const autoload_state *state = ZL_STATE(cx, autoload_state);
    zl_array *functions = zl_array_new(cx, state->count);
    for (size_t i = 0; i < state->count; i++) {
        const zl_callable *callable = &state->loaders[i].callable;
        zl_array_push(cx, functions,
                      state->loaders[i].is_object ? zl_retain(zl_object_value(callable->this))
                                                  : zl_callable_to_value(cx, callable));
    }
    return functions;
}

static const zl_class *class_argument(zl_context *cx, zl_value subject, bool autoload) {
    if (zl_is(subject, ZL_OBJECT)) return subject.object->class;
    if (!zl_is(subject, ZL_STRING)) {
        zl_throw_argument(cx, ZL_TYPE_ERROR, 1, "must be of type object|string, %s given", zl_value_name(subject));
        return NULL;
    }
    const zl_class *class = autoload ? zl_load_class(cx, subject.string) : zl_find_class(cx, subject.string);
    if (!class && !cx->exception) {
        zl_warn(cx, "Class %s does not exist%s", subject.string->bytes, autoload ? " and could not be loaded" : "");
    }
    return class;
}

static zl_array *name_set(zl_context *cx, const zl_class *const *classes, uint32_t count) {
    zl_array *names = zl_array_new_map(cx, count);
    for (uint32_t i = 0; i < count; i++) {
        zl_array_set(cx, names, classes[i]->name, zl_string_value(classes[i]->name));
    }
    return names;
}

//@ function class_implements($object_or_class, bool $autoload = true): array|false
static zl_array *fn_class_implements(zl_context *cx, zl_value subject, bool autoload) {
    const zl_class *class = class_argument(cx, subject, autoload);
    return class ? name_set(cx, class->interfaces, class->interface_count) : NULL;
}

//@ function class_uses($object_or_class, bool $autoload = true): array|false
static zl_array *fn_class_uses(zl_context *cx, zl_value subject, bool autoload) {
    const zl_class *class = class_argument(cx, subject, autoload);
    return class ? name_set(cx, class->traits, class->declaration->trait_count) : NULL;
}

//@ function class_parents($object_or_class, bool $autoload = true): array|false
static zl_array *fn_class_parents(zl_context *cx, zl_value subject, bool autoload) {
    const zl_class *class = class_argument(cx, subject, autoload);
    if (!class) return NULL;
    zl_array *names = zl_array_new_map(cx, 0);
    while ((class = class->parent)) {
        zl_array_set(cx, names, class->name, zl_string_value(class->name));
    }
    return names;
}

//@ function spl_object_id(object $object): int
static int64_t fn_spl_object_id(zl_context *cx, zl_object *object) {
    return object->handle;
}

//@ function spl_object_hash(object $object): string
static zl_string *fn_spl_object_hash(zl_context *cx, zl_object *object) {
    zl_string *hash = zl_string_blank(cx, 32);
    memset(hash->bytes, '0', hash->length);
    for (uint32_t handle = object->handle, at = 15; handle; handle >>= 4, at--) {
        hash->bytes[at] = "0123456789abcdef"[handle & 15];
    }
    return hash;
}
