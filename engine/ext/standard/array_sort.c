// sort() and its kin.
#include "ext/standard/arrays.h"
#include "ext/standard/sorting.h"

void zl_sort_items_of(zl_context *cx, zl_sort_items *list, const zl_array *array, bool of_keys) {
    list->count = array->count;
    list->items =
        list->count <= ZL_COUNT_OF(list->small) ? list->small : zl_alloc_array(cx, list->count, sizeof *list->items);
    zl_sort_item *out = list->items;
    ZL_ARRAY_EACH (array, position) {
        zl_value value = of_keys ? zl_array_key_at(array, position) : array->values[position];
        *out++ = (zl_sort_item){.payload = value.pointer, .tag = (uint32_t)value.tag, .position = position};
    }
}

static bool is_in_order(const zl_sort_items *list) {
    for (uint32_t i = 1; i < list->count; i++) {
        if (list->items[i].position < list->items[i - 1].position) return false;
    }
    return true;
}

static zl_array *arrange(zl_context *cx, zl_array *array, const zl_sort_items *list, bool keeps_keys) {
    if (keeps_keys ? array->pointer == 0 : zl_array_is_pristine_list(array)) {
        if (is_in_order(list)) return zl_array_retain(array);
    }
    if (keeps_keys) {
        zl_array *map = zl_array_new_map(cx, list->count);
        for (uint32_t i = 0; i < list->count; i++)
            zl_array_add_from(cx, map, array, list->items[i].position);
        if (array->next_index > map->next_index) map->next_index = array->next_index;
        return map;
    }
    zl_array *result = zl_array_new(cx, list->count);
    zl_value *out = result->values;
    for (uint32_t i = 0; i < list->count; i++)
        *out++ = zl_retain_element(array->values[list->items[i].position]);
    return zl_list_end(result, out);
}

void zl_sort_variable(zl_context *cx, zl_reference *variable, zl_order order, bool by_keys, bool keeps_keys) {
    // Finding a callback can run an autoloader, which may have changed the variable.
    if (!zl_check_arrays(cx, &variable->value, 1, 1) || variable->value.array->count == 0) return;
    zl_array *array = zl_array_retain(variable->value.array); // Comparisons may run PHP code that changes the variable.
    zl_sort_items list;
    zl_sort_items_of(cx, &list, array, by_keys);
    if (!zl_sort_by_rank(cx, list.items, list.count, &order)) zl_sort_by_comparing(cx, list.items, list.count, &order);
    zl_array *sorted = arrange(cx, array, &list, keeps_keys);
    zl_sort_items_free(cx, &list);
    zl_array_release(cx, array);
    zl_array_install(cx, variable, sorted);
}

//@ function sort(array &$array, int $flags = SORT_REGULAR): true
static void fn_sort(zl_context *cx, zl_reference *variable, int64_t flags) {
    zl_sort_variable(cx, variable, zl_order_of_flags(flags, false), false, false);
}

//@ function rsort(array &$array, int $flags = SORT_REGULAR): true
static void fn_rsort(zl_context *cx, zl_reference *variable, int64_t flags) {
    zl_sort_variable(cx, variable, zl_order_of_flags(flags, true), false, false);
}

//@ function asort(array &$array, int $flags = SORT_REGULAR): true
static void fn_asort(zl_context *cx, zl_reference *variable, int64_t flags) {
    zl_sort_variable(cx, variable, zl_order_of_flags(flags, false), false, true);
}

//@ function arsort(array &$array, int $flags = SORT_REGULAR): true
static void fn_arsort(zl_context *cx, zl_reference *variable, int64_t flags) {
    zl_sort_variable(cx, variable, zl_order_of_flags(flags, true), false, true);
}

//@ function ksort(array &$array, int $flags = SORT_REGULAR): true
static void fn_ksort(zl_context *cx, zl_reference *variable, int64_t flags) {
    zl_sort_variable(cx, variable, zl_order_of_flags(flags, false), true, true);
}

//@ function krsort(array &$array, int $flags = SORT_REGULAR): true
static void fn_krsort(zl_context *cx, zl_reference *variable, int64_t flags) {
    zl_sort_variable(cx, variable, zl_order_of_flags(flags, true), true, true);
}

//@ function natsort(array &$array): true
static void fn_natsort(zl_context *cx, zl_reference *variable) {
    fn_asort(cx, variable, SORT_NATURAL);
}

//@ function natcasesort(array &$array): true
static void fn_natcasesort(zl_context *cx, zl_reference *variable) {
    fn_asort(cx, variable, SORT_NATURAL | SORT_FLAG_CASE);
}

//@ function usort(array &$array, callable $callback): true
static void fn_usort(zl_context *cx, zl_reference *variable, zl_callable *compare) {
    zl_sort_variable(cx, variable, zl_order_of_callback(compare), false, false);
}

//@ function uasort(array &$array, callable $callback): true
static void fn_uasort(zl_context *cx, zl_reference *variable, zl_callable *compare) {
    zl_sort_variable(cx, variable, zl_order_of_callback(compare), false, true);
}

//@ function uksort(array &$array, callable $callback): true
static void fn_uksort(zl_context *cx, zl_reference *variable, zl_callable *compare) {
    zl_sort_variable(cx, variable, zl_order_of_callback(compare), true, true);
}

typedef struct column {
    zl_value argument;
    zl_array *array;
    zl_order order;
    zl_sort_items cells;
} column;

typedef struct table {
    zl_order order; // Of its rows, whose items have only a position.
    column *columns;
    uint32_t width;
} table;

static int compare_rows(zl_context *cx, zl_order *order, zl_sort_item left, zl_sort_item right) {
    const table *rows = (const table *)order;
    for (column *each = rows->columns; each < rows->columns + rows->width; each++) {
        int result =
            each->order.compare(cx, &each->order, each->cells.items[left.position], each->cells.items[right.position]);
        if (result) return each->order.descending ? -result : result;
    }
    return 0;
}

// Gives NULL, or what is wrong with the flag. `seen` has a bit for a direction and one for a kind of comparison.
static const char *apply_flag(column *last, int64_t flag, unsigned *seen) {
    int64_t plain = flag & ~SORT_FLAG_CASE;
    if (plain < SORT_REGULAR || plain > SORT_NATURAL) return "must be a valid sort flag";
    bool is_direction = plain == SORT_ASC || plain == SORT_DESC;
    if (*seen & (1U << is_direction)) return "must be an array or a sort flag that has not already been specified";
    *seen |= 1U << is_direction;
    last->order = is_direction ? zl_order_of_flags(last->order.flags, flag == SORT_DESC)
                               : zl_order_of_flags(flag, last->order.descending);
    return NULL;
}

static bool read_columns(zl_context *cx, table *rows, zl_value first, zl_arguments rest) {
    unsigned seen = 3;
    for (uint32_t i = 0; i <= rest.count; i++) {
        zl_value argument = i ? rest.values[i - 1] : first;
        zl_value value = zl_deref(argument);
        if (zl_is(value, ZL_ARRAY)) {
            column *added = &rows->columns[rows->width++];
            *added = (column){argument, zl_array_retain(value.array), zl_order_of_flags(SORT_REGULAR, false)};
            zl_sort_items_of(cx, &added->cells, added->array, false);
            seen = 0;
            continue;
        }
        const char *fault = "must be an array or a sort flag";
        if (value.tag == ZL_INT)
            fault = apply_flag(&rows->columns[rows->width ? rows->width - 1 : 0], value.integer, &seen);
        if (!fault) continue;
        zl_throw_argument(cx, strstr(fault, "valid") ? ZL_VALUE_ERROR : ZL_TYPE_ERROR, i + 1, "%s", fault);
        return false;
    }
    for (uint32_t i = 1; i < rows->width && !cx->exception; i++) {
        if (rows->columns[i].array->count != rows->columns[0].array->count) {
            zl_throw(cx, ZL_VALUE_ERROR, "Array sizes are inconsistent");
        }
    }
    return !cx->exception;
}

// Stable sorts by each column, the last first. False, with the rows in any order, if a column has no ranks.
static bool sort_rows_by_rank(zl_context *cx, table *rows, zl_sort_item *items, uint32_t count) {
    uint32_t *before = zl_alloc_array(cx, count, sizeof *before);
    bool has_ranks = true;
    for (column *each = rows->columns + rows->width; has_ranks && each-- > rows->columns;) {
        for (uint32_t i = 0; i < count; i++) {
            before[i] = items[i].position;
            items[i] = each->cells.items[before[i]];
            items[i].position = i;
        }
        has_ranks = zl_sort_by_rank(cx, items, count, &each->order);
        for (uint32_t i = 0; i < count; i++)
            items[i].position = before[items[i].position];
    }
    zl_free(cx, before);
    return has_ranks;
}

static void number_rows(zl_sort_item *items, uint32_t count) {
    for (uint32_t row = 0; row < count; row++)
        items[row] = (zl_sort_item){.position = row};
}

static void sort_table(zl_context *cx, table *rows) {
    uint32_t count = rows->columns[0].array->count;
    zl_sort_item *items = zl_alloc_array(cx, count, sizeof *items);
    number_rows(items, count);
    if (!sort_rows_by_rank(cx, rows, items, count)) {
        number_rows(items, count);
        zl_sort_by_comparing(cx, items, count, &rows->order);
    }
    for (column *each = rows->columns; each < rows->columns + rows->width && !cx->exception; each++) {
        if (!zl_is(each->argument, ZL_REFERENCE)) continue;
        zl_array *sorted = zl_array_new(cx, count);
        for (uint32_t row = 0; row < count; row++) {
            zl_sort_item cell = each->cells.items[items[row].position];
            zl_array_add_renumbered(cx, sorted, zl_array_key_at(each->array, cell.position),
                                    zl_retain_element(zl_item_value(cell)));
        }
        zl_array_install(cx, each->argument.reference, sorted);
    }
    zl_free(cx, items);
}

//@ function array_multisort(#[PreferReference] &$array, #[PreferReference] &...$rest): true
static void fn_array_multisort(zl_context *cx, zl_value first, zl_arguments rest) {
    table rows = {{compare_rows}, zl_alloc_array(cx, rest.count + 1, sizeof(column))};
    if (read_columns(cx, &rows, first, rest) && rows.columns[0].array->count) sort_table(cx, &rows);
    for (column *each = rows.columns; each < rows.columns + rows.width; each++) {
        zl_sort_items_free(cx, &each->cells);
        zl_array_release(cx, each->array);
    }
    zl_free(cx, rows.columns);
}
