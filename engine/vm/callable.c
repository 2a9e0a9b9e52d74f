// Resolving the values that PHP accepts as callbacks.
#include "vm/runtime.h"

typedef struct resolver {
    zl_context *cx;
    const zl_frame *frame; // Whose scope and $this count; may be NULL.
    bool quiet;
    zl_string **error;
    zl_callable *callable;
    const zl_class *class; // Where to look for the method.
    bool class_is_exact;   // It was named outright, so no private method of the caller can take over.
} resolver;

static ZL_PRINTF(2) bool fail(resolver *state, const char *format, ...) {
    if (!state->error) return false;
    va_list arguments;
    va_start(arguments, format);
    *state->error = zl_string_vformat(state->cx, format, arguments);
    va_end(arguments);
    return false;
}

static const zl_class *caller_scope(const resolver *state) {
    return state->frame ? state->frame->function->scope : NULL;
}

static bool resolve_relative(resolver *state, const char *word, const zl_class *scope, bool announce) {
    const zl_class *called = state->frame ? zl_frame_called_class(state->frame) : NULL;
    const zl_class *class = strcmp(word, "static") == 0 ? called : scope;
    if (!class) return fail(state, "cannot access \"%s\" when no class scope is active", word);
    if (strcmp(word, "parent") == 0) class = class->parent;
    if (!class) return fail(state, "cannot access \"parent\" when current class scope has no parent");
    if (announce && !state->quiet)
        zl_raise(state->cx, ZL_E_DEPRECATED, "Use of \"%s\" in callables is deprecated", word);
    state->class = class;
    state->class_is_exact = strcmp(word, "self") != 0;
    state->callable->called_class = called && zl_class_is(called, class) ? called : class;
    if (!state->callable->this && state->frame) state->callable->this = zl_frame_this(state->frame);
    return true;
}

static bool resolve_class(resolver *state, zl_string *name, const zl_class *scope, bool announce) {
    static const char *const words[] = {"self", "parent", "static"};
    for (size_t i = 0; i < ZL_COUNT_OF(words); i++) {
        if (zl_string_is_folded(name, words[i])) return resolve_relative(state, words[i], scope, announce);
    }
    const zl_class *class = zl_load_class(state->cx, name);
    if (!class) return fail(state, "class \"%s\" not found", name->bytes);
    zl_callable *callable = state->callable;
    const zl_class *own = caller_scope(state);
    zl_object *this = own ? zl_frame_this(state->frame) : NULL;
    if (!callable->this && this && zl_class_is(this->class, own) && zl_class_is(own, class)) callable->this = this;
    callable->called_class = callable->this ? callable->this->class : class;
    state->class = class;
    state->class_is_exact = true;
    return true;
}

static bool resolve_magic(resolver *state, zl_string *name) {
    zl_callable *callable = state->callable;
    const zl_class *class = state->class;
    const zl_function *fallback = class->magic[ZL_MAGIC_CALL_STATIC];
    zl_object *this = callable->this;
    if (!this && state->frame) this = zl_frame_this(state->frame);
    if (this && zl_class_is(this->class, class) && class->magic[ZL_MAGIC_CALL]) {
        *callable = (zl_callable){this->class->magic[ZL_MAGIC_CALL], this, this->class};
    } else if (fallback && !(fallback->flags & ZL_ABSTRACT) && (!callable->this || state->class_is_exact)) {
        callable->function = fallback;
        callable->this = NULL;
    } else {
        return false;
    }
    callable->magic_name = zl_string_retain(name);
    return true;
}

static bool resolve_method(resolver *state, zl_string *name) {
    zl_context *cx = state->cx;
    zl_callable *callable = state->callable;
    const zl_class *class = state->class;
    const zl_class *scope = caller_scope(state);
    const zl_function *method = zl_method_for_scope(cx, class, name, state->class_is_exact ? NULL : scope);
    if (!method && callable->this && zl_is_closure(callable->this) && zl_string_is_folded(name, "__invoke")) {
        *callable = zl_closure_callable(callable->this);
        return true;
    }
    if ((!method || !zl_method_is_visible(method, scope)) && resolve_magic(state, name)) return true;
    if (!method) {
        bool delegates = callable->this && class->handlers->method_delegate;
        zl_object *other = delegates ? class->handlers->method_delegate(cx, callable->this) : NULL;
        if (!other || !zl_check_depth(cx))
            return fail(state, "class %s does not have a method \"%s\"", class->name->bytes, name->bytes);
        *callable = (zl_callable){.this = other, .called_class = other->class};
        state->class = other->class;
        return resolve_method(state, name);
    }
    if (method->flags & ZL_ABSTRACT)
        return fail(state, "cannot call abstract method %s::%s()", class->name->bytes, method->name->bytes);
    if (callable->this && !zl_class_is(callable->this->class, method->scope)) callable->this = NULL;
    if (!callable->this && !(method->flags & ZL_STATIC)) {
        return fail(state, "non-static method %s::%s() cannot be called statically", class->name->bytes, name->bytes);
    }
    if (!zl_method_is_visible(method, scope)) {
        return fail(state, "cannot access %s method %s::%s()", zl_visibility_name(method->flags), class->name->bytes,
                    name->bytes);
    }
    if (callable->this) callable->called_class = callable->this->class;
    if (method->flags & ZL_STATIC) callable->this = NULL;
    callable->function = method;
    return true;
}

const char *zl_find_scope_separator(const zl_string *text) {
    const char *colon = memrchr(text->bytes, ':', text->length);
    return colon && colon > text->bytes && colon[-1] == ':' ? colon - 1 : NULL;
}

// "Class::method", on its own or as the second member of an array.
static bool resolve_qualified(resolver *state, zl_string *text, const char *separator) {
    zl_context *cx = state->cx;
    size_t class_length = (size_t)(separator - text->bytes);
    if (class_length == 0) return fail(state, "invalid function name");
    const zl_class *outer = state->class;
    zl_string *class_name = zl_string_new(cx, text->bytes, class_length);
    zl_string *method_name = zl_string_new(cx, separator + 2, text->length - class_length - 2);
    bool found = resolve_class(state, class_name, outer ? outer : caller_scope(state), !outer);
    if (found && outer && !zl_class_is(outer, state->class)) {
        found = fail(state, "class %s is not a subclass of %s", outer->name->bytes, state->class->name->bytes);
    } else if (found && outer && !state->quiet) {
        zl_raise(cx, ZL_E_DEPRECATED, "Callables of the form [\"%s\", \"%s\"] are deprecated", outer->name->bytes,
                 text->bytes);
    }
    found = found && resolve_method(state, method_name);
    zl_string_release(cx, method_name);
    zl_string_release(cx, class_name);
    return found;
}

static bool resolve_pair(resolver *state, const zl_array *pair) {
    if (pair->count != 2) return fail(state, "array callback must have exactly two members");
    const zl_value *first = zl_array_find_int(pair, 0);
    const zl_value *second = zl_array_find_int(pair, 1);
    if (!first || !second) return fail(state, "array callback has to contain indices 0 and 1");
    zl_value target = zl_deref(*first);
    zl_value name = zl_deref(*second);
    if (!zl_accepts(ZL_TYPE_STRING | ZL_TYPE_OBJECT, target))
        return fail(state, "first array member is not a valid class name or object");
    if (!zl_is(name, ZL_STRING)) return fail(state, "second array member is not a valid method");
    zl_retain(name); // Loading the class can change what a reference in the pair holds.
    bool found = true;
    if (target.tag == ZL_TAG_OBJECT) {
        state->callable->this = target.object;
        state->callable->called_class = state->class = target.object->class;
    } else {
        found = resolve_class(state, zl_retain(target).string, caller_scope(state), true);
        zl_release(state->cx, target);
    }
    const char *separator = zl_find_scope_separator(name.string);
    found =
        found && (separator ? resolve_qualified(state, name.string, separator) : resolve_method(state, name.string));
    zl_release(state->cx, name);
    return found;
}

static bool resolve(resolver *state, zl_value value) {
    value = zl_deref(value);
    if (value.tag == ZL_TAG_OBJECT && zl_is_closure(value.object)) {
        *state->callable = zl_closure_callable(value.object);
        return true;
    }
    *state->callable = (zl_callable){0};
    if (value.tag == ZL_TAG_OBJECT && value.object->class->magic[ZL_MAGIC_INVOKE]) {
        *state->callable =
            (zl_callable){value.object->class->magic[ZL_MAGIC_INVOKE], value.object, value.object->class};
        return true;
    }
    state->frame = zl_script_frame(state->cx);
    if (zl_is(value, ZL_ARRAY)) return resolve_pair(state, value.array);
    if (!zl_is(value, ZL_STRING)) return fail(state, "no array or string given");
    state->callable->function = zl_find_function(state->cx, value.string);
    if (state->callable->function) return true;
    const char *separator = zl_find_scope_separator(value.string);
    if (separator) return resolve_qualified(state, value.string, separator);
    return fail(state, "function \"%s\" not found or invalid function name", value.string->bytes);
}

bool zl_resolve_callable(zl_context *cx, zl_value value, zl_callable *callable, zl_string **error) {
    return resolve(&(resolver){.cx = cx, .error = error, .callable = callable}, value);
}

bool zl_resolve_callback(zl_context *cx, zl_value value, zl_callable *callable) {
    zl_string *error;
    if (zl_resolve_callable(cx, value, callable, &error)) return true;
    zl_string *name = zl_callable_name(cx, value);
    if (!cx->exception) zl_throw(cx, ZL_ERROR, "Invalid callback %s, %s", name->bytes, error->bytes);
    zl_string_release(cx, name);
    zl_string_release(cx, error);
    return false;
}

static bool is_callable(zl_context *cx, zl_value value, bool quiet) {
    zl_callable callable;
    bool found = resolve(&(resolver){.cx = cx, .quiet = quiet, .callable = &callable}, value);
    if (found) zl_callable_finish(cx, &callable);
    return found;
}

bool zl_is_callable(zl_context *cx, zl_value value) {
    return is_callable(cx, value, false);
}

bool zl_is_callable_quietly(zl_context *cx, zl_value value) {
    return is_callable(cx, value, true);
}

zl_callable zl_callable_retain(const zl_callable *callable) {
    if (callable->this) zl_object_retain(callable->this);
    if (callable->closure) zl_object_retain(callable->closure);
    if (callable->magic_name) zl_string_retain(callable->magic_name);
    return *callable;
}

void zl_callable_release(zl_context *cx, zl_callable *callable) {
    zl_callable old = *callable;
    *callable = (zl_callable){0};
    zl_string_release(cx, old.magic_name);
    zl_object_release(cx, old.this);
    zl_object_release(cx, old.closure);
}

void zl_callable_traverse(zl_visitor *visitor, const zl_callable *callable) {
    if (callable->this) zl_visit(visitor, zl_object_value(callable->this));
    if (callable->closure) zl_visit(visitor, zl_object_value(callable->closure));
}

bool zl_callable_equals(const zl_callable *left, const zl_callable *right) {
    if (left->function != right->function || left->this != right->this || left->closure != right->closure) return false;
    if (left->function && left->function->scope && !left->this && left->called_class != right->called_class)
        return false;
    if (!left->magic_name || !right->magic_name) return left->magic_name == right->magic_name;
    return zl_string_equals(left->magic_name, right->magic_name);
}

zl_value zl_callable_to_value(zl_context *cx, const zl_callable *callable) {
    if (callable->closure) return zl_object_value(zl_object_retain(callable->closure));
    zl_value name = zl_string_value(callable->magic_name ? callable->magic_name : callable->function->name);
    if (!callable->function->scope) return zl_retain(name);
    zl_value target = callable->this ? zl_object_value(callable->this) : zl_string_value(callable->called_class->name);
    return zl_array_value(zl_array_from_values(cx, (zl_value[]){target, name}, 2));
}

static zl_string *join_names(zl_context *cx, const zl_string *class, const zl_string *method) {
    zl_buffer buffer = {0};
    zl_buffer_add_string(cx, &buffer, class);
    zl_buffer_add_text(cx, &buffer, "::");
    zl_buffer_add_string(cx, &buffer, method);
    return zl_buffer_finish(cx, &buffer);
}

zl_string *zl_callable_name(zl_context *cx, zl_value value) {
    value = zl_deref(value);
    if (value.tag == ZL_TAG_OBJECT && zl_is_closure(value.object)) {
        const zl_closure *closure = ZL_DATA(zl_closure, value.object);
        const zl_function *function = closure->callable.function;
        zl_string *name = closure->callable.magic_name ? closure->callable.magic_name : function->name;
        return closure->from_callable && function->scope ? join_names(cx, function->scope->name, name)
                                                         : zl_string_retain(name);
    }
    if (value.tag == ZL_TAG_OBJECT) return join_names(cx, value.object->class->name, ZL_STR("__invoke"));
    if (!zl_is(value, ZL_ARRAY)) return zl_to_string(cx, value);
    const zl_value *first = zl_array_find_int(value.array, 0);
    const zl_value *second = zl_array_find_int(value.array, 1);
    if (value.array->count != 2 || !first || !second || !zl_is(zl_deref(*second), ZL_STRING)) return ZL_STR("Array");
    zl_value target = zl_deref(*first);
    if (target.tag == ZL_TAG_OBJECT) return join_names(cx, target.object->class->name, zl_deref(*second).string);
    return zl_is(target, ZL_STRING) ? join_names(cx, target.string, zl_deref(*second).string) : ZL_STR("Array");
}
