// A database's row as an array. The rows of a result share one key table.
#pragma once
#include "ext/standard/text.h"
#include "vm/builtin.h"

enum {
    ZL_ROW_BY_NAME = 1,
    ZL_ROW_BY_NUMBER = 2,
    ZL_ROW_BOTH = 3,
    ZL_ROW_NAME_FIRST = 4, // With both: a column's name comes before its number, which replaces no name.
};

// A zeroed one has not been described.
typedef struct zl_columns {
    zl_array *names;  // As a list.
    zl_array *layout; // A row of column numbers, for `mode`; NULL until needed.
    int64_t mode;
} zl_columns;

// Costs only comparisons when the names are those of last time, as they are for a statement that runs again.
void zl_columns_describe(zl_context *cx, zl_columns *columns, uint32_t count,
                         const char *(*name_of)(const void *source, uint32_t column), const void *source);
// Leaves it zeroed.
void zl_columns_release(zl_context *cx, zl_columns *columns);
void zl_columns_lay_out(zl_context *cx, zl_columns *columns, int64_t mode);

// `read` gives an owned value, and runs no PHP code.
ZL_INLINE ZL_MUST_USE zl_array *zl_row(zl_context *cx, zl_columns *columns, int64_t mode,
                                       zl_value (*read)(zl_context *cx, const void *source, uint32_t column),
                                       const void *source) {
    if (!columns->layout || columns->mode != mode) zl_columns_lay_out(cx, columns, mode);
    const zl_value *numbers = columns->layout->values;
    zl_array *row = zl_array_new_like(cx, columns->layout);
    for (uint32_t i = 0; i < row->used; i++) {
        bool repeats = i > 0 && numbers[i].integer == numbers[i - 1].integer;
        row->values[i] = repeats ? zl_retain(row->values[i - 1]) : read(cx, source, (uint32_t)numbers[i].integer);
    }
    return row;
}
