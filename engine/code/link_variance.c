// Subtyping between declared types, with the classes that this request knows so far.
#include "code/linker.h"

#include "code/definitions.h"

// A class that a type names: built, or still loading what it extends, or neither.
typedef struct class_view {
    const zl_class *class;
    zl_linker *loading;
} class_view;

static const zl_name *resolved_name(const zl_type_class *class, const zl_class *scope) {
    if (class->relative == ZL_RELATIVE_SELF) return &scope->declaration->name;
    if (class->relative == ZL_RELATIVE_PARENT && scope->parent) return &scope->parent->declaration->name;
    return &class->name;
}

static void note_consulted(zl_linker *linker, const zl_symbol *symbol, const zl_class *class) {
    if (class == linker->class || symbol->native) return;
    for (uint32_t i = 0; i < linker->consulted.count; i++) {
        if (linker->consulted.items[i].symbol == symbol) return;
    }
    ZL_LINK_ADD(linker->cx, linker->consulted, ((zl_consulted){symbol, class}));
}

static class_view look_up(zl_linker *linker, const zl_name *name) {
    if (!name->symbol) return (class_view){0};
    const zl_class *class = zl_resolve_symbol(linker->cx, ZL_SYMBOL_CLASS, name->symbol);
    zl_linker *other = class ? NULL : zl_find_linker(linker->cx, name->text);
    if (other && !other->class) {
        linker->must_recheck = true;
        return (class_view){.loading = other};
    }
    if (other) class = other->class;
    if (class) note_consulted(linker, name->symbol, class);
    return (class_view){class};
}

static bool is_known(class_view view) {
    return view.class || view.loading;
}

static bool is_instance(zl_linker *linker, class_view view, class_view ancestor, uint32_t depth) {
    if (view.class) return ancestor.class && zl_class_is(view.class, ancestor.class);
    // The limit ends a cycle of declarations, which is an error found elsewhere.
    if (!view.loading || depth > 256) return false;
    view.loading->was_consulted = true;
    if (view.loading == ancestor.loading) return true;
    const zl_class_declaration *declaration = view.loading->declaration;
    if (is_instance(linker, look_up(linker, &declaration->parent), ancestor, depth + 1)) return true;
    for (uint32_t i = 0; i < declaration->interface_count; i++) {
        if (is_instance(linker, look_up(linker, &declaration->interfaces[i]), ancestor, depth + 1)) return true;
    }
    return false;
}

static zl_verdict either(zl_verdict left, zl_verdict right) {
    return left > right ? left : right;
}

static zl_verdict extends(zl_linker *linker, const zl_name *name, const zl_name *ancestor_name) {
    if (zl_string_equals_folded(name->text, ancestor_name->text)) return ZL_COMPATIBLE;
    class_view view = look_up(linker, name);
    class_view ancestor = look_up(linker, ancestor_name);
    if (!is_known(view) || !is_known(ancestor)) return ZL_UNRESOLVED;
    return is_instance(linker, view, ancestor, 0) ? ZL_COMPATIBLE : ZL_INCOMPATIBLE;
}

// A class against the parts of a type that are not classes.
static zl_verdict fits_mask(zl_linker *linker, const zl_name *name, const zl_class *scope, uint32_t mask) {
    bool stands_for_static = mask & ZL_TYPE_STATIC && scope->flags & ZL_FINAL;
    if (!(mask & (ZL_TYPE_OBJECT | ZL_TYPE_CALLABLE)) && !stands_for_static) return ZL_INCOMPATIBLE;
    class_view view = look_up(linker, name);
    if (!is_known(view)) return ZL_UNRESOLVED;
    bool is_closure = view.class && zl_string_is(view.class->name, "Closure");
    bool fits =
        mask & ZL_TYPE_OBJECT || (mask & ZL_TYPE_CALLABLE && is_closure) || (stands_for_static && view.class == scope);
    return fits ? ZL_COMPATIBLE : ZL_INCOMPATIBLE;
}

// One class or intersection against a whole type.
static zl_verdict group_fits(zl_linker *linker, const zl_type_class *group, const zl_class *scope,
                             const zl_type *supertype, const zl_class *supertype_scope) {
    uint32_t size = zl_type_group_size(group);
    zl_verdict verdict = ZL_INCOMPATIBLE;
    zl_verdict current = ZL_COMPATIBLE; // Against the supertype's intersection so far.
    for (uint32_t i = 0; i < supertype->class_count && verdict != ZL_COMPATIBLE; i++) {
        const zl_name *wanted = resolved_name(&supertype->classes[i], supertype_scope);
        zl_verdict found = ZL_INCOMPATIBLE;
        for (uint32_t j = 0; j < size && found != ZL_COMPATIBLE; j++) {
            found = either(found, extends(linker, resolved_name(&group[j], scope), wanted));
        }
        current = zl_both(current, found);
        if (supertype->classes[i].joins_next) continue;
        verdict = either(verdict, current);
        current = ZL_COMPATIBLE;
    }
    for (uint32_t j = 0; j < size && verdict != ZL_COMPATIBLE; j++) {
        verdict = either(verdict, fits_mask(linker, resolved_name(&group[j], scope), scope, supertype->mask));
    }
    return verdict;
}

// Whatever the class extends is loaded already, so a missing class is not among them.
static bool permits_self(zl_linker *linker, const zl_type *type, const zl_class *type_scope, const zl_class *self) {
    for (uint32_t i = 0; i < type->class_count; i++) {
        const zl_class *class = look_up(linker, resolved_name(&type->classes[i], type_scope)).class;
        if (class && zl_class_is(self, class)) return true;
    }
    return type->mask & ZL_TYPE_OBJECT;
}

zl_verdict zl_is_subtype(zl_linker *linker, const zl_type *type, const zl_class *scope, const zl_type *supertype,
                         const zl_class *supertype_scope) {
    if (supertype->mask == ZL_TYPE_MIXED && !(type->mask & ZL_TYPE_VOID)) return ZL_COMPATIBLE;
    uint32_t added = type->mask & ~supertype->mask & ~(ZL_TYPE_ITERABLE | ZL_TYPE_NEVER);
    if (added & ZL_TYPE_STATIC && permits_self(linker, supertype, supertype_scope, scope)) added &= ~ZL_TYPE_STATIC;
    zl_verdict verdict = added ? ZL_INCOMPATIBLE : ZL_COMPATIBLE;
    for (uint32_t i = 0; i < type->class_count && verdict != ZL_INCOMPATIBLE;
         i += zl_type_group_size(&type->classes[i])) {
        verdict = zl_both(verdict, group_fits(linker, &type->classes[i], scope, supertype, supertype_scope));
    }
    return verdict;
}

void zl_request_missing_classes(zl_linker *linker, const zl_type *type, const zl_class *scope) {
    for (uint32_t i = 0; i < type->class_count; i++) {
        const zl_name *name = resolved_name(&type->classes[i], scope);
        if (is_known(look_up(linker, name))) continue;
        if (!linker->missing) linker->missing = name;
        if (name->symbol) zl_request_autoload(linker->cx, name);
    }
}
