// Finding and loading the extensions that are shared objects.
#include "code/library.h"

#include "folders.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void zl_library_path(const char *name, char *path) {
    Dl_info info;
    struct link_map *self;
    char origin[PATH_MAX];
    dladdr1((void *)zl_library_path, &info, (void **)&self, RTLD_DL_LINKMAP);
    if (!realpath(self->l_name[0] ? self->l_name : "/proc/self/exe", origin)) origin[0] = '\0';
    const char *slash = strrchr(origin, '/');
    snprintf(path, PATH_MAX, "%.*s/ext/%s.so", slash ? (int)(slash - origin) : 0, origin, name);
    if (!slash || access(path, F_OK) != 0) snprintf(path, PATH_MAX, "%s/%s.so", ZL_EXTENSION_FOLDER, name);
}

static void *open_library(const char *name) {
    char path[PATH_MAX];
    zl_library_path(name, path);
    return dlopen(path, RTLD_LAZY | RTLD_NODELETE);
}

// One that is loaded is found by its soname, even when its file can no longer be read.
static void *find_library(const char *name) {
    char soname[NAME_MAX];
    snprintf(soname, sizeof soname, "%s.so", name);
    void *handle = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);
    return handle ? handle : open_library(name);
}

// Loading read pages of some hundred libraries, most of which a site never calls. They come back when touched.
static int drop_clean_pages(struct dl_phdr_info *object, size_t size, void *unused) {
    uintptr_t page = (uintptr_t)getpagesize();
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD || segment->p_flags & PF_W || object->dlpi_name[0] != '/') continue;
        uintptr_t start = zl_round_up(object->dlpi_addr + segment->p_vaddr, page);
        uintptr_t end = (object->dlpi_addr + segment->p_vaddr + segment->p_filesz) / page * page;
        if (start < end) madvise((void *)start, end - start, MADV_DONTNEED);
    }
    return 0;
}

const char *zl_load_libraries(void) {
    for (const char *const *name = zl_native_libraries; *name; name++) {
        if (!open_library(*name)) return dlerror();
    }
    dl_iterate_phdr(drop_clean_pages, NULL);
    return NULL;
}

// The dynamic linker takes a lock and compares the name with that of every library.
//@ lasting state
typedef struct found_symbols {
    struct found_symbol {
        const char *library;
        const char *symbol;
        void *address;
    } items[64];
} found_symbols;

void *zl_library_symbol(zl_context *cx, const char *library, const char *symbol) {
    found_symbols *found = ZL_LASTING_STATE(cx, found_symbols);
    struct found_symbol *item =
        &found->items[((uintptr_t)library + 31 * (uintptr_t)symbol) % ZL_COUNT_OF(found->items)];
    if (item->library == library && item->symbol == symbol) return item->address;
    void *handle = find_library(library);
    void *address = handle ? dlsym(handle, symbol) : NULL;
    if (!address) zl_fatal(cx, "Unable to load extension %s: %s", library, dlerror());
    *item = (struct found_symbol){library, symbol, address};
    return address;
}
