// The memory of machine code. It is written through one view and run through another, so no page is ever both.
#include "jit/cache.h"
#include "base/pages.h"

#include <sys/mman.h>

enum { PAGE_SIZE = 4096, RELEASE_STEP = 128 << 10 };

static const size_t section_starts[JIT_SECTIONS + 1] = {0, ZL_CODE_AREA_SIZE / 4, ZL_CODE_AREA_SIZE / 8 * 3,
                                                        ZL_CODE_AREA_SIZE / 2, ZL_CODE_AREA_SIZE};

// With an old size of 0, mremap() makes a second view of shared memory.
static bool map_section(zl_jit *jit, jit_section section) {
    jit->used[section] = zl_round_up(jit->used[section], PAGE_SIZE);
    size_t start = section_starts[section] + jit->used[section];
    size_t size = section_starts[section + 1] - start;
    char *code = jit->generation->code_area + start;
    return size == 0 || (mremap(jit->writable + start, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, code) != MAP_FAILED &&
                         mprotect(code, size, PROT_READ | PROT_EXEC) == 0);
}

bool jit_map_cache(zl_jit *jit) {
    jit_unmap_cache(jit);
    void *view =
        mmap(NULL, ZL_CODE_AREA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (view == MAP_FAILED) return false;
    jit->writable = view;
    for (jit_section section = 0; section < JIT_SECTIONS && jit->writable; section++) {
        if (!map_section(jit, section)) jit_unmap_cache(jit);
    }
    return jit->writable;
}

void jit_unmap_cache(zl_jit *jit) {
    if (jit->writable) munmap(jit->writable, ZL_CODE_AREA_SIZE);
    jit->writable = NULL;
}

void jit_open_sections(zl_jit *jit, x86_section sections[JIT_SECTIONS]) {
    for (jit_section section = 0; section < JIT_SECTIONS; section++) {
        const char *address = jit->generation->code_area + section_starts[section] + jit->used[section];
        sections[section] = (x86_section){&jit->arena, (const uint8_t *)address};
    }
}

bool jit_commit_sections(zl_jit *jit, const x86_section sections[JIT_SECTIONS]) {
    for (jit_section section = 0; section < JIT_SECTIONS; section++) {
        size_t room = section_starts[section + 1] - section_starts[section] - jit->used[section];
        if (sections[section].bytes.count > room) return false;
    }
    for (jit_section section = 0; section < JIT_SECTIONS; section++) {
        size_t size = sections[section].bytes.count;
        if (size)
            memcpy(jit->writable + section_starts[section] + jit->used[section], sections[section].bytes.items, size);
        jit->used[section] += size;
        jit->unreleased += size;
    }
    // A flat profile runs through megabytes of code, which small pages would make miss the TLB all the time.
    zl_collapse_pages(jit->generation->code_area, &jit->collapsed, jit->used[JIT_HOT]);
    // A page in both views would count twice in the process's size.
    if (jit->unreleased > RELEASE_STEP) {
        madvise(jit->writable, ZL_CODE_AREA_SIZE, MADV_DONTNEED);
        jit->unreleased = 0;
    }
    return true;
}

x86_operand jit_target(zl_jit *jit, x86_section *section, const void *function) {
    enum { PROBE_LIMIT = 16 };
    for (size_t i = 0; i < PROBE_LIMIT && x86_reaches(section, jit->targets); i++) {
        const void **entry = &jit->targets[(((uintptr_t)function >> 4) + i) % JIT_TARGET_TABLE_SIZE];
        if (!*entry) *entry = function;
        if (*entry == function) return x86_absolute(entry);
    }
    x86_constant(section, RAX, (intptr_t)function);
    return x86_in(RAX);
}
