// For tools that look over the heap.
#pragma once
#include "value/context.h"

// Under ZLIFE_ALLOC=system, every block is a lone one.
void zl_heap_each_lone_block(zl_heap *heap, void (*visit)(void *data, char *block, size_t size), void *data);
