// Reading dates: free text as strtotime() takes it, text in a given format, and ISO 8601 intervals.
#pragma once
#include "ext/date/moment.h"

typedef struct zl_parse_notes {
    zl_array *messages; // By position; NULL when there are none.
    int64_t count;
} zl_parse_notes;

typedef struct zl_parsed_time {
    zl_clock clock;
    zl_timezone timezone;
    zl_shift shift;
    int time_count; // How often each was given.
    int zone_count;
    bool has_date;
    bool has_shift;
    zl_parse_notes warnings;
    zl_parse_notes errors;
    struct {
        const char *message;
        int position;
        char byte;
    } first_error;
} zl_parsed_time;

// End each with zl_parsed_time_free().
void zl_parse_time(zl_context *cx, const zl_string *text, zl_parsed_time *parsed);
void zl_parse_time_in_format(zl_context *cx, const zl_string *format, const zl_string *text, zl_parsed_time *parsed);
void zl_parsed_time_free(zl_context *cx, zl_parsed_time *parsed);
// "(text) at position 1 (x)": where the first error is.
ZL_MUST_USE zl_string *zl_parsed_time_error_place(zl_context *cx, const zl_parsed_time *parsed, const zl_string *text);
// Takes what was not given from `now`. With `keeps_time`, a date alone does not mean midnight.
zl_clock zl_parsed_time_reading(const zl_parsed_time *parsed, const zl_moment *now, bool keeps_time);
zl_moment zl_parsed_time_resolve(const zl_parsed_time *parsed, const zl_moment *now, bool keeps_time);

typedef struct zl_iso_interval {
    zl_moment start, end; // Each has no zone when it was not given.
    zl_interval period;
    bool has_period;
    int64_t recurrences;
} zl_iso_interval;

bool zl_parse_iso_interval(const zl_string *text, zl_iso_interval *parsed);

// What the parsers share.

void zl_parsed_time_start(zl_parsed_time *parsed);
void zl_parsed_time_note(zl_context *cx, zl_parsed_time *parsed, bool is_error, ptrdiff_t position, char byte,
                         const char *message);
// Warns of a reading that no clock or calendar has.
void zl_parsed_time_check(zl_context *cx, zl_parsed_time *parsed, ptrdiff_t position, bool checks_time,
                          bool checks_date);
// Skips to the next digit and reads at most `limit`. ZL_UNSET at the end of the text.
int64_t zl_read_digits(const char **cursor, int limit, int *count);
// The same with signs before it. False if there is no number or it is too large.
bool zl_read_signed(const char **cursor, int limit, int64_t *number);
// These read a word. The first gives 0 and the second -1 when it is not such a name.
int zl_read_month(const char **cursor);
int zl_read_weekday(const char **cursor);
// Skips to "am" or "p.m." and gives the hours to add to `hour`; ZL_UNSET if there is none.
int zl_read_meridian(const char **cursor, int64_t hour);

// grammar.re: moves past the longest token at the cursor, and says how to read it. See read_step() in parse.c.
const char *zl_next_date_token(const char **cursor);
