// Huge pages, for memory that is used from its start onwards.
#pragma once
#include "base/common.h"

enum {
    ZL_HUGE_PAGE_SIZE = 2 << 20,
    ZL_WORTH_A_HUGE_PAGE = ZL_HUGE_PAGE_SIZE / 4 * 3,
};

// Gives a huge page to each block after `*collapsed` bytes that is mostly in use, and moves that mark on.
void zl_collapse_pages(char *base, size_t *collapsed, size_t used);
