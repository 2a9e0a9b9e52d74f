// Finding the method that a call means, with PHP's rules of visibility and its errors.
#include "vm/runtime.h"

static bool are_related(const zl_class *one, const zl_class *other) {
    return other && (zl_class_is(other, one) || zl_class_is(one, other));
}

bool zl_is_visible(uint32_t flags, const zl_class *owner, const zl_class *scope) {
    if (flags & ZL_PRIVATE) return owner == scope;
    return !(flags & ZL_PROTECTED) || are_related(owner, scope);
}

bool zl_method_is_visible(const zl_function *method, const zl_class *scope) {
    if (method->flags & ZL_PUBLIC || method->scope == scope) return true;
    return method->flags & ZL_PROTECTED && are_related((method->prototype ? method->prototype : method)->scope, scope);
}

const char *zl_scope_prefix(const zl_class *scope) {
    return scope ? "scope " : "global scope";
}

const char *zl_scope_name(const zl_class *scope) {
    return scope ? scope->name->bytes : "";
}

// A name computed at run time is usually a literal of some other place, so its address can stand for it.
static const zl_function *method_named(zl_context *cx, const zl_class *class, zl_string *name) {
    if (name->refs != 0) return zl_table_find_folded(cx, &class->methods, name);
    const void *site = (const char *)name + ZL_SYMBOL_KINDS; // Symbols use the addresses before this one.
    struct zl_site_entry *entry = zl_site_entry(cx, site, class->id);
    if (entry->site != site || (uint32_t)entry->word != class->id) {
        const char *method = zl_table_find_folded(cx, &class->methods, name);
        *entry = (struct zl_site_entry){site, (uint64_t)(method ? method - cx->code_base : 0) << 32 | class->id};
    }
    return entry->word >> 32 ? zl_cached_member(cx, entry->word) : NULL;
}

const zl_function *zl_method_for_scope(zl_context *cx, const zl_class *class, zl_string *name, const zl_class *scope) {
    const zl_function *method = method_named(cx, class, name);
    if (!method || !scope || method->scope == scope || !(method->flags & ZL_SHADOWS_PRIVATE)) return method;
    const zl_function *own = zl_class_is(class, scope) ? method_named(cx, scope, name) : NULL;
    return own && own->flags & ZL_PRIVATE && own->scope == scope ? own : method;
}

static bool refuse_method(zl_context *cx, const zl_class *class, const zl_function *method, zl_string *name,
                          const zl_class *scope) {
    if (method) {
        zl_throw(cx, ZL_ERROR, "Call to %s method %s::%s() from %s%s", zl_visibility_name(method->flags),
                 method->scope->name->bytes, name->bytes, zl_scope_prefix(scope), zl_scope_name(scope));
    } else if (!cx->exception) {
        zl_throw(cx, ZL_ERROR, "Call to undefined method %s::%s()", class->name->bytes, name->bytes);
    }
    return false;
}

static bool refuse_abstract(zl_context *cx, const zl_function *method, const zl_string *name) {
    zl_throw(cx, ZL_ERROR, "Cannot call abstract method %s::%s()", method->scope->name->bytes, name->bytes);
    return false;
}

bool zl_find_method(zl_context *cx, zl_object *object, zl_string *name, const zl_class *scope, zl_callable *callable) {
    const zl_class *class = object->class;
    const zl_function *method = zl_method_for_scope(cx, class, name, scope);
    if (method && zl_method_is_visible(method, scope)) {
        bool drops_this = (method->flags & (ZL_STATIC | ZL_FUNCTION_KEEPS_THIS)) == ZL_STATIC;
        *callable = (zl_callable){method, drops_this ? NULL : object, class};
        return !(method->flags & ZL_ABSTRACT) || refuse_abstract(cx, method, method->name);
    }
    if (zl_is_closure(object) && zl_string_is_folded(name, "__invoke")) {
        *callable = zl_closure_callable(object);
        return true;
    }
    if (class->magic[ZL_MAGIC_CALL]) {
        *callable = (zl_callable){class->magic[ZL_MAGIC_CALL], object, class, .magic_name = zl_string_retain(name)};
        return true;
    }
    zl_object *delegate =
        !method && class->handlers->method_delegate ? class->handlers->method_delegate(cx, object) : NULL;
    if (delegate && (zl_method_for_scope(cx, delegate->class, name, scope) || delegate->class->magic[ZL_MAGIC_CALL] ||
                     delegate->class->handlers->method_delegate)) {
        return zl_check_depth(cx) && zl_find_method(cx, delegate, name, scope, callable);
    }
    return refuse_method(cx, class, method, name, scope);
}

bool zl_find_static_method(zl_context *cx, const zl_class *class, zl_string *name, const zl_frame *frame,
                           zl_callable *callable) {
    const zl_class *scope = frame ? frame->function->scope : NULL;
    zl_object *this = frame ? zl_frame_this(frame) : NULL;
    if (this && !zl_class_is(this->class, class)) this = NULL;
    const zl_function *method = method_named(cx, class, name);
    if (method && zl_method_is_visible(method, scope)) {
        *callable = (zl_callable){method, method->flags & ZL_STATIC ? NULL : this, class};
    } else if (this && class->magic[ZL_MAGIC_CALL]) {
        *callable = (zl_callable){this->class->magic[ZL_MAGIC_CALL], this, class, .magic_name = name};
    } else if (class->magic[ZL_MAGIC_CALL_STATIC]) {
        *callable = (zl_callable){class->magic[ZL_MAGIC_CALL_STATIC], NULL, class, .magic_name = name};
    } else {
        return refuse_method(cx, class, method, name, scope);
    }
    method = callable->function;
    const zl_string *shown = callable->magic_name ? name : method->name;
    if (method->flags & ZL_ABSTRACT) return refuse_abstract(cx, method, shown);
    if (method->scope->flags & ZL_CLASS_TRAIT) {
        zl_raise(
            cx, ZL_E_DEPRECATED,
            "Calling static trait method %s::%s is deprecated, it should only be called on a class using the trait",
            method->scope->name->bytes, shown->bytes);
    }
    if (!cx->exception && !callable->this && !(method->flags & ZL_STATIC)) {
        zl_throw(cx, ZL_ERROR, "Non-static method %s::%s() cannot be called statically", method->scope->name->bytes,
                 shown->bytes);
    }
    if (callable->magic_name && !cx->exception) zl_string_retain(name);
    return !cx->exception;
}

const zl_function *zl_constructor_for(zl_context *cx, const zl_class *class, const zl_class *scope) {
    const zl_function *constructor = class->magic[ZL_MAGIC_CONSTRUCT];
    if (!constructor || zl_method_is_visible(constructor, scope)) return constructor;
    zl_throw(cx, ZL_ERROR, "Call to %s %s::%s() from %s%s", zl_visibility_name(constructor->flags),
             constructor->scope->name->bytes, constructor->name->bytes, zl_scope_prefix(scope), zl_scope_name(scope));
    return NULL;
}

zl_object *zl_instantiate(zl_context *cx, const zl_class *class) {
    if (class->handlers->refuse_new) class->handlers->refuse_new(cx, class);
    return cx->exception ? NULL : zl_object_new(cx, class);
}
