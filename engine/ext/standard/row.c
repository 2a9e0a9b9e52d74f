// The names and keys of a result's columns.
#include "ext/standard/row.h"

void zl_columns_release(zl_context *cx, zl_columns *columns) {
    zl_array_release(cx, columns->names);
    zl_array_release(cx, columns->layout);
    *columns = (zl_columns){0};
}

void zl_columns_describe(zl_context *cx, zl_columns *columns, uint32_t count,
                         const char *(*name_of)(const void *source, uint32_t column), const void *source) {
    bool is_current = columns->names && columns->names->count == count;
    for (uint32_t i = 0; i < count && is_current; i++)
        is_current = strcmp(columns->names->values[i].string->bytes, name_of(source, i)) == 0;
    if (is_current) return;
    zl_columns_release(cx, columns);
    columns->names = zl_array_new(cx, count);
    for (uint32_t i = 0; i < count; i++) {
        const char *text = name_of(source, i);
        size_t length = strlen(text);
        // An interned name is the very string that scripts ask for, so their caches hit.
        zl_string *name = zl_find_interned(cx, text, length) ?: zl_string_new(cx, text, length);
        zl_array_push(cx, columns->names, zl_string_value(name));
    }
}

void zl_columns_lay_out(zl_context *cx, zl_columns *columns, int64_t mode) {
    uint32_t count = columns->names->count;
    zl_array *layout = mode & ZL_ROW_BY_NAME ? zl_array_new_map(cx, mode & ZL_ROW_BY_NUMBER ? 2 * count : count)
                                             : zl_array_new(cx, count);
    for (uint32_t i = 0; i < count; i++) {
        if (mode & ZL_ROW_BY_NUMBER && !(mode & ZL_ROW_NAME_FIRST)) zl_array_set_int(cx, layout, i, zl_int(i));
        if (mode & ZL_ROW_BY_NAME) zl_array_set_key(cx, layout, zl_key_of(columns->names->values[i].string), zl_int(i));
        if (mode & ZL_ROW_NAME_FIRST && !zl_array_find_int(layout, i)) zl_array_set_int(cx, layout, i, zl_int(i));
    }
    zl_array_release(cx, columns->layout);
    columns->layout = layout;
    columns->mode = mode;
}
