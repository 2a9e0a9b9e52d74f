// Asking the kernel for huge pages.
#include "base/pages.h"

#include <linux/mman.h>
#include <sys/mman.h>

void zl_collapse_pages(char *base, size_t *collapsed, size_t used) {
    for (; *collapsed + ZL_WORTH_A_HUGE_PAGE <= used; *collapsed += ZL_HUGE_PAGE_SIZE)
        madvise(base + *collapsed, ZL_HUGE_PAGE_SIZE, MADV_COLLAPSE);
}
