// The library's errors, in the words of PHP's own client: applications decide by them whether to connect again.
#include "ext/mysqli/client.h"
#include "request/path.h"

#include <errno.h>
#include <mariadb/errmsg.h>

// The library ends its message with the system's error number in brackets.
static const char *reason_in(const char *message) {
    const char *bracket = strrchr(message, '(');
    int number = bracket ? (int)strtol(bracket + 1, NULL, 10) : 0;
    return number > 0 ? zl_error_text(number == EINPROGRESS ? ECONNREFUSED : number) : message;
}

static zl_mysql_error reworded(unsigned code, const char *state, const char *message) {
    switch (code) {
    case CR_SERVER_LOST:
    case CR_SERVER_GONE_ERROR: return (zl_mysql_error){CR_SERVER_GONE_ERROR, "HY000", "MySQL server has gone away"};
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR: return (zl_mysql_error){CR_CONNECTION_ERROR, "HY000", reason_in(message)};
    case CR_CANT_READ_CHARSET: return (zl_mysql_error){code, state, "Invalid character set was provided"};
    default: return (zl_mysql_error){code, state, message};
    }
}

zl_mysql_error zl_mysql_link_error(const zl_mysql *link) {
    if (!link || !link->handle) return (zl_mysql_error){0, "00000", ""};
    unsigned code = mysql_errno(link->handle);
    return reworded(code, code && !link->connected ? "HY000" : mysql_sqlstate(link->handle), mysql_error(link->handle));
}

zl_mysql_error zl_mysql_statement_error(const zl_mysql_statement *statement) {
    MYSQL_STMT *handle = statement->handle;
    if (!handle) return zl_mysql_link_error(NULL);
    return reworded(mysql_stmt_errno(handle), mysql_stmt_sqlstate(handle), mysql_stmt_error(handle));
}
