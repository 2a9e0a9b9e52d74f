// The built-ins that wait for something outside the process. The VM looks at a request's clocks only in loops, so
// these are watched: the slow log and the profiler then name the call that waited, and a script whose time ran out
// meanwhile goes no further.
#include "request/inspect.h"

#include "request/engine.h"

static const char waiting_functions[] =
    "curl_exec curl_multi_select dns_get_record exec file_get_contents flock fopen fsockopen gethostbyaddr "
    "gethostbyname mail mysqli_connect mysqli_execute_query mysqli_multi_query mysqli_query mysqli_real_connect "
    "mysqli_real_query mysqli_stmt_execute passthru pg_connect pg_execute pg_query pg_query_params proc_close "
    "sem_acquire session_start shell_exec stream_select stream_socket_client system";
static const char waiting_extensions[] = "mysqli PDO pdo_mysql pdo_pgsql pdo_sqlite sqlite3";
static const char waiting_methods[] =
    "__construct commit connect exec execute execute_query multi_query query querySingle real_connect real_query";

static bool waits(const zl_function *function) {
    if (!function->native || !function->origin.extension) return false;
    if (!function->scope) return zl_word_list_has(waiting_functions, function->name->bytes);
    return zl_word_list_has(waiting_extensions, function->origin.extension) &&
           zl_word_list_has(waiting_methods, function->name->bytes);
}

static void look_at_clocks(zl_context *cx, const zl_function *function, zl_value result) {
    zl_profile_observer.after_call(cx, function, result);
    if (!cx->exception) zl_serve_clocks(cx);
}

const zl_observer zl_wait_observer = {.watches = waits, .after_call = look_at_clocks};
