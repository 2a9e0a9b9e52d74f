// Declaring a class in a request: loading what it names, finding or building the linked class, and settling its checks.
#include "code/linker.h"

#include "code/definitions.h"
#include "code/generation.h"
#include "value/convert.h"

// What a clean run of the checks relied on.
typedef struct zl_certificate {
    uint32_t count;
    zl_consulted consulted[];
} zl_certificate;

typedef struct zl_linkage {
    struct zl_linkage *next;
    zl_class *class;
    const zl_certificate *_Atomic certificate;
    const zl_check *checks;
    uint32_t check_count;
    const zl_class *sources[]; // The traits, then the interfaces.
} zl_linkage;

//@ state
typedef struct link_state {
    zl_linker *innermost;
    ZL_LINK_LIST(const zl_name *) autoloads;
    uint32_t next_autoload;
} link_state;

zl_linker *zl_find_linker(zl_context *cx, const zl_string *name) {
    const link_state *state = ZL_STATE_IF_USED(cx, link_state);
    for (zl_linker *linker = state ? state->innermost : NULL; linker; linker = linker->outer) {
        if (!linker->is_defined && zl_string_equals_folded(linker->declaration->name.text, name)) return linker;
    }
    return NULL;
}

bool zl_class_is_being_declared(zl_context *cx, const zl_string *name) {
    return zl_find_linker(cx, name);
}

void zl_request_autoload(zl_context *cx, const zl_name *name) {
    link_state *state = ZL_STATE(cx, link_state);
    for (uint32_t i = state->next_autoload; i < state->autoloads.count; i++) {
        if (state->autoloads.items[i]->symbol == name->symbol) return;
    }
    ZL_LINK_ADD(cx, state->autoloads, name);
}

// A rough size of a linked class, for one that no later request can use.
static void count_as_dead(const zl_linker *linker) {
    const zl_class *class = linker->class;
    size_t members = class->methods.count + class->properties.count + class->constants.count;
    linker->cx->generation->dead_bytes += sizeof *class + members * sizeof(zl_function);
}

void zl_link_error(zl_linker *linker, const zl_origin *origin, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    zl_string *message = zl_string_vformat(linker->cx, format, arguments);
    va_end(arguments);
    if (linker->class && !linker->is_built) {
        count_as_dead(linker);
        // The diagnostics of the checks that passed come first.
        uint32_t count = linker->checks.count;
        linker->checks.count = 0;
        for (uint32_t i = 0; i < count; i++) {
            zl_run_check(linker, &linker->checks.items[i], false);
        }
    }
    if (!origin || !origin->file) origin = &linker->declaration->origin;
    zl_fatal_at(linker->cx, ZL_E_COMPILE_ERROR, origin->file, origin->line, "%s", message->bytes);
}

static zl_string *describe_redeclaration(zl_context *cx, const zl_class_declaration *old, const zl_string *name) {
    const char *kind = zl_class_kind_name(old->flags);
    if (!old->origin.file) return zl_string_format(cx, "Cannot redeclare %s %s", kind, name->bytes);
    return zl_string_format(cx, "Cannot redeclare %s %s (previously declared in %s:%u)", kind, name->bytes,
                            old->origin.file->bytes, old->origin.line);
}

zl_string *zl_redeclaration_message(zl_context *cx, const zl_class *old, const zl_string *name) {
    return describe_redeclaration(cx, old->declaration, name);
}

static _Noreturn void reject_redeclaration(zl_context *cx, const zl_class_declaration *declaration,
                                           const zl_class_declaration *old) {
    zl_fatal_at(cx, ZL_E_COMPILE_ERROR, declaration->origin.file, declaration->origin.line, "%s",
                describe_redeclaration(cx, old, old->name.text)->bytes);
}

static const zl_class *known_class(zl_context *cx, const zl_name *name) {
    return zl_resolve_symbol(cx, ZL_SYMBOL_CLASS, name->symbol);
}

static bool certificate_holds(zl_context *cx, const zl_linkage *linkage) {
    if (linkage->check_count == 0) return true;
    const zl_certificate *certificate = atomic_load_explicit(&linkage->certificate, memory_order_acquire);
    for (uint32_t i = 0; certificate && i < certificate->count; i++) {
        const zl_consulted *consulted = &certificate->consulted[i];
        if (zl_resolve_symbol(cx, ZL_SYMBOL_CLASS, consulted->symbol) != consulted->class) return false;
    }
    return certificate;
}

// The path of a warm request: everything is loaded, and an earlier request linked just these classes.
static const zl_class *find_ready_class(zl_context *cx, const zl_class_declaration *declaration) {
    const zl_class *parent = declaration->parent.text ? known_class(cx, &declaration->parent) : NULL;
    const zl_linkage *linkage = atomic_load_explicit(&declaration->linkages, memory_order_acquire);
    for (; linkage; linkage = linkage->next) {
        bool matches = linkage->class->parent == parent;
        for (uint32_t i = 0; matches && i < declaration->trait_count; i++) {
            const zl_class *trait = linkage->sources[i];
            matches = trait == known_class(cx, &declaration->traits[i]) && !(trait->flags & ZL_DEPRECATED);
        }
        for (uint32_t i = 0; matches && i < declaration->interface_count; i++) {
            matches = linkage->sources[declaration->trait_count + i] == known_class(cx, &declaration->interfaces[i]);
        }
        if (matches) return certificate_holds(cx, linkage) ? linkage->class : NULL;
    }
    return NULL;
}

static size_t sources_size(const zl_class_declaration *declaration) {
    return (declaration->trait_count + declaration->interface_count) * sizeof(zl_class *);
}

static zl_linker *new_linker(zl_context *cx, const zl_class_declaration *declaration) {
    zl_linker *linker = zl_alloc(cx, sizeof *linker + sources_size(declaration));
    *linker = (zl_linker){
        .cx = cx, .declaration = declaration, .traits = (const zl_class **)(linker + 1), .is_cacheable = true};
    linker->interfaces = linker->traits + declaration->trait_count;
    return linker;
}

static zl_linker *begin_linking(zl_context *cx, const zl_class_declaration *declaration) {
    link_state *state = ZL_STATE(cx, link_state);
    zl_linker *linker = new_linker(cx, declaration);
    linker->outer = state->innermost;
    return state->innermost = linker;
}

static void end_linking(zl_linker *linker) {
    zl_context *cx = linker->cx;
    // An autoloader may switch fibers, so links need not end in the order that they began.
    zl_linker **link = &ZL_STATE(cx, link_state)->innermost;
    while (*link != linker) {
        link = &(*link)->outer;
    }
    *link = linker->outer;
    zl_free(cx, linker->checks.items);
    zl_free(cx, linker->waiting.items);
    zl_free(cx, linker->consulted.items);
    zl_free(cx, linker);
}

static _Noreturn void die_of_exception(const zl_linker *linker, const char *circumstance) {
    zl_context *cx = linker->cx;
    zl_object *exception = cx->exception;
    cx->exception = NULL;
    zl_string *text = zl_to_string(cx, zl_object_value(exception));
    zl_fatal(cx, "During inheritance of %s%s: Uncaught %s", linker->declaration->name.text->bytes, circumstance,
             text->bytes);
}

// A class whose checks are still waiting will do.
static const zl_class *load_source(zl_context *cx, const zl_name *name, const char *kind) {
    const zl_class *class = known_class(cx, name);
    if (class) return class;
    const zl_linker *linker = zl_find_linker(cx, name->text);
    class = !linker ? zl_load_named_class(cx, name) : linker->is_built ? linker->class : NULL;
    if (!class && !cx->exception) zl_throw(cx, ZL_ERROR, "%s \"%s\" not found", kind, name->text->bytes);
    return cx->exception ? NULL : class;
}

static bool accept_trait(const zl_linker *linker, const zl_class *trait) {
    zl_context *cx = linker->cx;
    const char *name = linker->declaration->name.text->bytes;
    if (!(trait->flags & ZL_CLASS_TRAIT)) {
        zl_throw(cx, ZL_ERROR, "%s cannot use %s - it is not a trait", name, trait->name->bytes);
    } else if (trait->flags & ZL_DEPRECATED) {
        zl_string *suffix = zl_deprecation_suffix(cx, trait->declaration->origin.attributes, trait);
        if (!suffix) return false;
        zl_raise(cx, ZL_E_USER_DEPRECATED, "Trait %s used by %s is deprecated%s", trait->name->bytes, name,
                 suffix->bytes);
        zl_string_release(cx, suffix);
    }
    return !cx->exception;
}

static bool load_sources(zl_linker *linker) {
    const zl_class_declaration *declaration = linker->declaration;
    if (declaration->parent.text) {
        linker->parent = load_source(linker->cx, &declaration->parent, "Class");
        if (!linker->parent) return false;
    }
    for (uint32_t i = 0; i < declaration->trait_count; i++) {
        linker->traits[i] = load_source(linker->cx, &declaration->traits[i], "Trait");
        if (!linker->traits[i] || !accept_trait(linker, linker->traits[i])) return false;
    }
    for (uint32_t i = 0; i < declaration->interface_count; i++) {
        linker->interfaces[i] = load_source(linker->cx, &declaration->interfaces[i], "Interface");
        if (!linker->interfaces[i]) return false;
    }
    return true;
}

static zl_linkage *build_linkage(zl_linker *linker) {
    zl_context *cx = linker->cx;
    zl_class_declaration *declaration = (zl_class_declaration *)linker->declaration;
    zl_build_class(linker);
    zl_linkage *linkage = zl_generation_alloc(cx, sizeof *linkage + sources_size(declaration));
    memcpy(linkage->sources, linker->traits, sources_size(declaration));
    linkage->class = linker->class;
    linkage->check_count = linker->checks.count;
    if (linkage->check_count) {
        linkage->checks = zl_generation_copy(cx, linker->checks.items, linkage->check_count * sizeof(zl_check));
    }
    if (!linker->is_cacheable) {
        count_as_dead(linker);
        return linkage;
    }
    // If two threads build the same class, later requests find the newer one.
    linkage->next = atomic_load(&declaration->linkages);
    while (!atomic_compare_exchange_weak(&declaration->linkages, &linkage->next, linkage)) {
    }
    return linkage;
}

static zl_linkage *find_or_build(zl_linker *linker) {
    zl_linkage *linkage = atomic_load_explicit(&linker->declaration->linkages, memory_order_acquire);
    while (linkage && (linkage->class->parent != linker->parent ||
                       memcmp(linkage->sources, linker->traits, sources_size(linker->declaration)) != 0)) {
        linkage = linkage->next;
    }
    if (!linkage) linkage = build_linkage(linker);
    linker->class = linkage->class;
    linker->is_built = true;
    linker->consulted.count = 0;
    return linkage;
}

static void run_autoloads(const zl_linker *linker) {
    zl_context *cx = linker->cx;
    link_state *state = ZL_STATE(cx, link_state);
    if (cx->exception) die_of_exception(linker, "");
    while (state->next_autoload < state->autoloads.count) {
        const zl_name *name = state->autoloads.items[state->next_autoload++];
        zl_load_named_class(cx, name);
        if (cx->exception)
            die_of_exception(linker, zl_string_format(cx, ", while autoloading %s", name->text->bytes)->bytes);
    }
    state->next_autoload = state->autoloads.count = 0;
}

// The linker of the first ancestor or interface that is not defined yet.
static zl_linker *find_unsettled_source(const zl_linker *linker) {
    for (zl_linker *other = ZL_STATE(linker->cx, link_state)->innermost; other; other = other->outer) {
        if (other != linker && other->is_built && !other->is_defined && zl_class_is(linker->class, other->class))
            return other;
    }
    return NULL;
}

// Runs the checks that waited, its ancestors' first, and defines the class.
static void settle(zl_linker *linker) {
    for (zl_linker *source; (source = find_unsettled_source(linker));) {
        settle(source);
    }
    for (uint32_t i = 0; i < linker->waiting.count; i++) {
        zl_run_check(linker, &linker->waiting.items[i], true);
    }
    const zl_class *old = known_class(linker->cx, &linker->declaration->name);
    if (old) reject_redeclaration(linker->cx, linker->declaration, old->declaration);
    linker->is_defined = true;
    zl_define_symbol(linker->cx, ZL_SYMBOL_CLASS, linker->declaration->name.symbol, linker->class);
}

static void certify(const zl_linker *linker, zl_linkage *linkage) {
    if (linker->must_recheck || linkage->check_count == 0 || atomic_load(&linkage->certificate)) return;
    size_t size = linker->consulted.count * sizeof(zl_consulted);
    zl_certificate *certificate = zl_generation_alloc(linker->cx, sizeof *certificate + size);
    certificate->count = linker->consulted.count;
    if (size) memcpy(certificate->consulted, linker->consulted.items, size);
    atomic_store(&linkage->certificate, certificate);
}

static void check_and_define(zl_linker *linker, zl_linkage *linkage) {
    uint32_t check_count = certificate_holds(linker->cx, linkage) ? 0 : linkage->check_count;
    for (uint32_t i = 0; i < check_count; i++) {
        if (!zl_run_check(linker, &linkage->checks[i], false))
            ZL_LINK_ADD(linker->cx, linker->waiting, linkage->checks[i]);
    }
    if (linker->waiting.count || find_unsettled_source(linker)) run_autoloads(linker);
    if (!linker->is_defined) settle(linker);
    certify(linker, linkage);
}

const zl_class *zl_declare_class(zl_context *cx, const zl_class_declaration *declaration) {
    const zl_class *class = known_class(cx, &declaration->name);
    if (class && declaration->flags & ZL_CLASS_ANONYMOUS) return class;
    if (class) reject_redeclaration(cx, declaration, class->declaration);
    const zl_linker *rival = zl_find_linker(cx, declaration->name.text);
    if (rival) reject_redeclaration(cx, declaration, rival->declaration);
    class = find_ready_class(cx, declaration);
    if (class) {
        zl_define_symbol(cx, ZL_SYMBOL_CLASS, declaration->name.symbol, class);
        return class;
    }
    zl_linker *linker = begin_linking(cx, declaration);
    if (load_sources(linker)) {
        check_and_define(linker, find_or_build(linker));
    } else if (linker->was_consulted) {
        die_of_exception(linker, " with variance dependencies");
    }
    class = cx->exception ? NULL : linker->class;
    end_linking(linker);
    return class;
}

bool zl_declare_class_early(zl_context *cx, const zl_class_declaration *declaration) {
    if (known_class(cx, &declaration->name) || zl_find_linker(cx, declaration->name.text)) return false;
    const zl_class *class = find_ready_class(cx, declaration);
    if (class) {
        zl_define_symbol(cx, ZL_SYMBOL_CLASS, declaration->name.symbol, class);
        return true;
    }
    const zl_class *parent = declaration->parent.text ? known_class(cx, &declaration->parent) : NULL;
    if (declaration->parent.text && !parent) return false;
    zl_linker *linker = begin_linking(cx, declaration);
    linker->parent = parent;
    zl_linkage *linkage = find_or_build(linker);
    bool is_ready = true;
    for (uint32_t i = 0; is_ready && i < linkage->check_count; i++) {
        is_ready = !zl_check_must_wait(linker, &linkage->checks[i]);
    }
    if (is_ready) check_and_define(linker, linkage);
    end_linking(linker);
    return is_ready;
}

static const zl_class *builtin_named(zl_context *cx, const zl_name *name) {
    if (!name->symbol->native) zl_fatal(cx, "Built-in class %s does not exist", name->text->bytes);
    return zl_builtin_class(cx, name->symbol->native);
}

const zl_class *zl_link_builtin(zl_context *cx, const zl_class_declaration *declaration) {
    zl_linker *linker = new_linker(cx, declaration);
    if (declaration->parent.text) linker->parent = builtin_named(cx, &declaration->parent);
    for (uint32_t i = 0; i < declaration->interface_count; i++) {
        linker->interfaces[i] = builtin_named(cx, &declaration->interfaces[i]);
    }
    zl_build_class(linker);
    const zl_class *class = linker->class;
    zl_free(cx, linker);
    return class;
}
