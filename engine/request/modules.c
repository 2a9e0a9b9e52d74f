// Loading the outside extensions that `extension=` names, and those that a host brings.
#include "request/engine.h"

#include "code/library.h"
#include "module_build.h"
#include "request/ini.h"
#include "vm/builtin.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct loader {
    zl_engine *engine;
    ZL_VECTOR(const zl_module *) waiting; // For their dependencies.
} loader;

// No request runs now, so the next one reports it.
ZL_PRINTF(2) static void note_problem(zl_engine *engine, const char *format, ...) {
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *kept = zl_engine_keep(engine, text);
    *ZL_PUSH(&engine->arena, engine->startup_problems) = kept;
}

static void refuse(zl_engine *engine, const char *given, const char *reason) {
    note_problem(engine, "PHP Startup: Unable to load dynamic library '%s' (%s)", given, reason);
}

static const char other_build[] =
    "it was built for another version than this one, zlife " ZL_MODULE_VERSION "; build it again with zlife-extension";

// The file is judged before it is loaded: a stranger's code must not run, and the loader would only name a symbol.
static const char *judge_file(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return errno == ENOENT ? "zlife has no such extension" : strerrordesc_np(errno);
    struct stat status;
    size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    const char *problem = "it is not an extension for zlife";
    if (bytes == MAP_FAILED) return problem;
    if (memmem(bytes, size, ZL_MODULE_BUILD, sizeof ZL_MODULE_BUILD)) {
        problem = NULL;
    } else if (memmem(bytes, size, ZL_MODULE_MARK, strlen(ZL_MODULE_MARK))) {
        problem = other_build;
    } else if (memmem(bytes, size, "get_module", sizeof "get_module") ||
               memmem(bytes, size, "zend_extension_entry", sizeof "zend_extension_entry")) {
        problem = "it was built for PHP's Zend engine, whose extensions zlife cannot run";
    }
    munmap(bytes, size);
    return problem;
}

static void locate(const zl_engine *engine, const char *given, const char *name, char path[PATH_MAX]) {
    const char *folder = zl_engine_configured(engine, "extension_dir");
    if (strchr(given, '/')) {
        snprintf(path, PATH_MAX, "%s", given);
        return;
    }
    if (folder && *folder) snprintf(path, PATH_MAX, "%s/%s.so", folder, name);
    if (!folder || !*folder || access(path, F_OK) != 0) zl_library_path(name, path);
}

static void open_module(loader *self, const char *given) {
    zl_engine *engine = self->engine;
    const char *slash = strrchr(given, '/'), *start = slash ? slash + 1 : given;
    char name[NAME_MAX], path[PATH_MAX];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "."), start);
    if (!*name || zl_extension_is_loaded(engine, strcasecmp(name, "opcache") == 0 ? "Zend OPcache" : name)) return;
    locate(engine, given, name, path);
    const char *problem = judge_file(path);
    void *library = problem ? NULL : dlopen(path, RTLD_NOW | RTLD_NODELETE);
    const zl_module *module = library ? dlsym(library, "zl_module_entry") : NULL;
    if (module) {
        *ZL_PUSH(&engine->arena, self->waiting) = module;
    } else {
        refuse(engine, given, problem ? problem : dlerror());
    }
}

static const char *missing_dependency(const zl_engine *engine, const zl_module *module) {
    const char *const *name = module->
                                  requires;
    while (*name && zl_extension_is_loaded(engine, *name))
        name++;
    return *name;
}

static void take_in(zl_engine *engine, const zl_module *module) {
    if (zl_extension_is_loaded(engine, module->name)) {
        note_problem(engine, "Module \"%s\" is already loaded", module->name);
        return;
    }
    const char *clash = zl_catalog_add(&engine->catalog, &engine->arena, module);
    if (clash) {
        note_problem(engine, "Cannot load module \"%s\" because %s is taken", module->name,
                     *clash ? clash : "all the room for extensions' states");
        return;
    }
    zl_ini_add_settings(engine, &module->settings);
    for (uint32_t i = 0; i < module->hook_count; i++)
        *ZL_PUSH(&engine->arena, engine->hooks[module->hooks[i].point]) = module->hooks[i];
}

// Each goes in after those that it requires, and otherwise in the order given.
static void take_in_waiting(loader *self) {
    const zl_module **modules = self->waiting.items;
    for (uint32_t i = 0; i < self->waiting.count;) {
        if (!modules[i] || missing_dependency(self->engine, modules[i])) {
            i++;
            continue;
        }
        take_in(self->engine, modules[i]);
        modules[i] = NULL;
        i = 0;
    }
    for (uint32_t i = 0; i < self->waiting.count; i++) {
        if (!modules[i]) continue;
        note_problem(self->engine, "Cannot load module \"%s\" because required module \"%s\" is not loaded",
                     modules[i]->name, missing_dependency(self->engine, modules[i]));
    }
}

void zl_modules_load(zl_engine *engine) {
    loader self = {engine};
    for (const zl_module *const *module = engine->options.modules; module && *module; module++) {
        if (strcmp((*module)->build, ZL_MODULE_BUILD) == 0) {
            *ZL_PUSH(&engine->arena, self.waiting) = *module;
        } else {
            note_problem(engine, "Cannot load a module of this program because %s", other_build);
        }
    }
    engine->options.modules = NULL;
    for (uint32_t i = engine->applied_count; i < engine->configured.count; i++) {
        const zl_configured *entry = &engine->configured.items[i];
        if (strcasecmp(entry->name, "extension") == 0 || strcasecmp(entry->name, "zend_extension") == 0)
            open_module(&self, entry->value);
    }
    take_in_waiting(&self);
}
