// What a connection, and all those of a request, have done.
#include "ext/mysqli/mysqli.h"
#include "request/pool.h"

//@ state
typedef struct mysql_totals {
    uint64_t counts[ZL_MYSQL_COUNTER_COUNT];
} mysql_totals;

void zl_mysql_tally(zl_context *cx, zl_mysql *link, zl_mysql_counter counter, int64_t amount) {
    link->counts[counter] += (uint64_t)amount;
    ZL_STATE(cx, mysql_totals)->counts[counter] += (uint64_t)amount;
}

void zl_mysql_tally_answer(zl_context *cx, zl_mysql *link, bool has_rows) {
    unsigned status = link->handle->server_status;
    zl_mysql_tally(cx, link, has_rows ? ZL_MYSQL_RESULT_SET_QUERIES : ZL_MYSQL_NON_RESULT_SET_QUERIES, 1);
    if (status & SERVER_QUERY_NO_GOOD_INDEX_USED) zl_mysql_tally(cx, link, ZL_MYSQL_BAD_INDEX_USED, 1);
    if (status & SERVER_QUERY_NO_INDEX_USED) zl_mysql_tally(cx, link, ZL_MYSQL_NO_INDEX_USED, 1);
    if (status & SERVER_QUERY_WAS_SLOW) zl_mysql_tally(cx, link, ZL_MYSQL_SLOW_QUERIES, 1);
}

static zl_array *list_counts(zl_context *cx, const uint64_t *counts) {
    zl_string *const names[] = {
        [ZL_MYSQL_RESULT_SET_QUERIES] = ZL_STR("result_set_queries"),
        [ZL_MYSQL_NON_RESULT_SET_QUERIES] = ZL_STR("non_result_set_queries"),
        [ZL_MYSQL_NO_INDEX_USED] = ZL_STR("no_index_used"),
        [ZL_MYSQL_BAD_INDEX_USED] = ZL_STR("bad_index_used"),
        [ZL_MYSQL_SLOW_QUERIES] = ZL_STR("slow_queries"),
        [ZL_MYSQL_BUFFERED_SETS] = ZL_STR("buffered_sets"),
        [ZL_MYSQL_UNBUFFERED_SETS] = ZL_STR("unbuffered_sets"),
        [ZL_MYSQL_PREPARED_SETS] = ZL_STR("ps_buffered_sets"),
        [ZL_MYSQL_BUFFERED_ROWS] = ZL_STR("rows_buffered_from_client_normal"),
        [ZL_MYSQL_PREPARED_ROWS] = ZL_STR("rows_buffered_from_client_ps"),
        [ZL_MYSQL_CONNECTED] = ZL_STR("connect_success"),
        [ZL_MYSQL_NOT_CONNECTED] = ZL_STR("connect_failure"),
        [ZL_MYSQL_REUSED] = ZL_STR("connection_reused"),
        [ZL_MYSQL_ACTIVE] = ZL_STR("active_connections"),
        [ZL_MYSQL_ACTIVE_PERSISTENT] = ZL_STR("active_persistent_connections"),
        [ZL_MYSQL_QUERIES] = ZL_STR("com_query"),
        [ZL_MYSQL_EXECUTIONS] = ZL_STR("com_stmt_execute"),
    };
    zl_array *list = zl_array_new_map(cx, ZL_MYSQL_COUNTER_COUNT);
    for (size_t i = 0; i < ZL_MYSQL_COUNTER_COUNT; i++)
        zl_array_set(cx, list, names[i], zl_string_value(zl_string_from_int(cx, (int64_t)counts[i])));
    return list;
}

//@ function mysqli_get_connection_stats(mysqli $mysql): array
//@ function mysqli::get_connection_stats(): ~array
static zl_array *connection_statistics(zl_context *cx, zl_object *self) {
    const zl_mysql *link = zl_mysqli_link_of(cx, self);
    return link ? list_counts(cx, link->counts) : NULL;
}

//@ function mysqli_get_client_stats(): array
static zl_array *client_statistics(zl_context *cx) {
    return list_counts(cx, ZL_STATE(cx, mysql_totals)->counts);
}

//@ function mysqli_get_links_stats(): array
static zl_array *link_statistics(zl_context *cx) {
    const uint64_t *counts = ZL_STATE(cx, mysql_totals)->counts;
    zl_array *list = zl_array_new_map(cx, 3);
    zl_array_set(cx, list, ZL_STR("total"), zl_int((int64_t)counts[ZL_MYSQL_ACTIVE]));
    zl_array_set(cx, list, ZL_STR("active_plinks"), zl_int((int64_t)counts[ZL_MYSQL_ACTIVE_PERSISTENT]));
    zl_array_set(cx, list, ZL_STR("cached_plinks"), zl_int((int64_t)zl_pool_count("mysql ")));
    return list;
}
