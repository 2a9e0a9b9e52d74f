// Finding `?` and `:name` in a query, outside its strings, quoted names and comments.
#include "ext/pdo/pdo.h"

static bool is_name_byte(char byte) {
    return zl_is_digit(byte) || byte == '_' || zl_lower(byte) != zl_upper(byte);
}

static size_t name_length(const char *at) {
    size_t length = 0;
    while (is_name_byte(at[length]))
        length++;
    return length;
}

static const char *skip_dollar_string(const char *at, const char *end) {
    size_t tag = zl_is_digit(at[1]) ? 0 : name_length(at + 1) + 2;
    const char *close = tag && at[tag - 1] == '$' ? memmem(at + tag, (size_t)(end - at) - tag, at, tag) : NULL;
    return close ? close + tag : at;
}

// Past the string, name or comment that starts here; or `at` itself.
static const char *skip_quoted(const char *start, const char *at, const char *end, bool standard) {
    if (standard && *at == '$') return skip_dollar_string(at, end);
    bool escapes = standard ? *at == '\'' && at > start && zl_lower(at[-1]) == 'e' : *at != '`';
    if (*at == '\'' || *at == '"' || (*at == '`' && !standard)) {
        const char *close = at + 1;
        while (close < end && *close != *at)
            close += *close == '\\' && escapes ? 2 : 1;
        return close < end ? close + 1 : at + 1;
    }
    bool dashes = at[0] == '-' && at[1] == '-' && (standard || (unsigned char)at[2] <= ' ');
    if ((*at == '#' && !standard) || dashes) return memchr(at, '\n', (size_t)(end - at)) ?: end;
    const char *close = at[0] == '/' && at[1] == '*' ? memmem(at + 2, (size_t)(end - at - 2), "*/", 2) : NULL;
    if (close) return close + 2;
    if (*at == ':' && at > start && at[-1] != '_' && is_name_byte(at[-1]))
        return at + strspn(at, ":"); // As in list[1:2].
    return at[0] == ':' && at[1] == ':' ? at + strspn(at, ":") : at;
}

static const zl_pdo_binding *find_parameter(const zl_pdo_statement *statement, const char *at, size_t length,
                                            int64_t position) {
    const zl_array *index = statement->parameters.index;
    if (!index) return NULL;
    const zl_value *found = *at == ':' ? zl_array_find_bytes(index, at, length) : NULL;
    if (!found) found = zl_array_find_int(index, position);
    return found ? &statement->parameters.items[found->integer] : NULL;
}

zl_string *zl_pdo_substitute(zl_context *cx, zl_pdo_statement *statement, bool needs_values,
                             bool (*write)(zl_context *cx, zl_pdo_statement *statement, const zl_pdo_binding *parameter,
                                           zl_buffer *query)) {
    const char *end = statement->query->bytes + statement->query->length;
    const char *problem = NULL;
    zl_buffer query = {0};
    int64_t count = 0;
    char style = '\0';
    bool written = true;
    for (const char *at = statement->query->bytes; at < end && written && !problem;) {
        const char *next = skip_quoted(statement->query->bytes, at, end, statement->pdo->driver->has_standard_quoting);
        size_t length = next == at && *at == ':' ? name_length(at + 1) : 0;
        if (next == at && at[0] == '?' && at[1] == '?') at++;
        if (next != at || (*at != '?' && length == 0)) {
            if (next <= at) next = at + 1 + strcspn(at + 1, "?:'\"`$#-/");
            zl_buffer_add(cx, &query, at, (size_t)(next - at));
            at = next;
            continue;
        }
        const zl_pdo_binding *parameter = find_parameter(statement, at, length + 1, count++);
        if (style && style != *at) problem = "mixed named and positional parameters";
        if (!parameter && needs_values)
            problem = count > statement->parameters.count ? "number of bound variables does not match number of tokens"
                                                          : "parameter was not defined";
        style = *at;
        written = problem || write(cx, statement, parameter, &query);
        at += length + 1;
    }
    if (!problem && written && needs_values && count > 0 && count < statement->parameters.count)
        problem = "number of bound variables does not match number of tokens";
    if (written && !problem) return zl_buffer_finish(cx, &query);
    zl_buffer_free(cx, &query);
    if (problem) zl_pdo_refuse(cx, statement->pdo, &statement->error, "HY093", problem);
    return NULL;
}
