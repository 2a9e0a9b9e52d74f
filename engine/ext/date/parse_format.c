// Reading a date in a given format, as DateTime::createFromFormat() does; and ISO 8601 intervals.
#include "ext/date/parse.h"

#include "ext/standard/text.h"

typedef struct reader {
    zl_context *cx;
    zl_parsed_time *parsed;
    const char *text;
    const char *next;
    const char *field; // Where the current letter began to read.
    bool allows_more;
} reader;

static void complain(reader *in, const char *message) {
    zl_parsed_time_note(in->cx, in->parsed, true, in->field - in->text, *in->field, message);
}

// Reads `least` to `most` digits into `field`. Gives how many, or 0 after the complaint.
static int read_number(reader *in, int64_t *field, int least, int most, const char *complaint) {
    if (!zl_is_digit(*in->next)) complain(in, "Unexpected data found.");
    int count;
    int64_t number = zl_read_digits(&in->next, most, &count);
    if (count >= least) {
        *field = number;
        return count;
    }
    complain(in, complaint);
    return 0;
}

static int64_t read_signed(reader *in, int limit) {
    if (!zl_is_digit(*in->next) && *in->next != '+' && *in->next != '-') complain(in, "Unexpected data found.");
    int64_t number;
    if (zl_read_signed(&in->next, limit, &number)) return number;
    complain(in, zl_is_digit(in->next[-1]) ? "Number out of range" : "Found unexpected data");
    return 0;
}

static void read_fraction(reader *in, int most, const char *complaint) {
    int64_t *microsecond = &in->parsed->clock.microsecond;
    for (int count = read_number(in, microsecond, 1, most, complaint); count > 0 && count < 6; count++)
        *microsecond *= 10;
}

static void set_clock(zl_clock *clock, int64_t time) {
    zl_clock read = zl_local_time_of(&(zl_moment){.time = time}).clock;
    read.microsecond = clock->microsecond;
    *clock = read;
}

static void read_day_of_year(reader *in) {
    zl_clock *clock = &in->parsed->clock;
    int64_t day;
    if (clock->year == ZL_UNSET) complain(in, "A 'day of year' can only come after a year has been found");
    if (read_number(in, &day, 1, 3, "A three digit day-of-year could not be found") && clock->year != ZL_UNSET) {
        zl_date date = zl_date_of_days(zl_days_of_date(clock->year, 1, day + 1));
        clock->year = date.year;
        clock->month = date.month;
        clock->day = date.day;
    }
}

static void read_meridian(reader *in) {
    int64_t *hour = &in->parsed->clock.hour;
    if (*hour == ZL_UNSET) complain(in, "Meridian can only come after an hour has been found");
    int hours = zl_read_meridian(&in->next, *hour);
    if (hours == ZL_UNSET) {
        complain(in, "A meridian could not be found");
    } else if (*hour != ZL_UNSET) {
        *hour += hours;
    }
}

static void read_day_name(reader *in) {
    int weekday = zl_read_weekday(&in->next);
    if (weekday < 0) {
        complain(in, "A textual day could not be found");
        return;
    }
    in->parsed->has_shift = true;
    in->parsed->shift = (zl_shift){.has_weekday = true, .weekday = weekday, .search = ZL_FROM_TODAY};
}

static void read_month_name(reader *in) {
    int month = zl_read_month(&in->next);
    if (month == 0) complain(in, "A textual month could not be found");
    if (month != 0) in->parsed->clock.month = month;
}

static void expect(reader *in, bool found, const char *complaint) {
    if (found) {
        in->next++;
    } else {
        complain(in, complaint);
    }
}

static void skip_spaces(reader *in) {
    for (size_t size; (size = *in->next == ' ' || *in->next == '\t'       ? 1
                              : strncmp(in->next, "\xc2\xa0", 2) == 0     ? 2
                              : strncmp(in->next, "\xe2\x80\xaf", 3) == 0 ? 3
                                                                          : 0);)
        in->next += size;
}

static void fill_unset(int64_t *field, int64_t value) {
    if (*field == ZL_UNSET) *field = value;
}

static void fill_time(zl_clock *clock) {
    fill_unset(&clock->hour, 0);
    fill_unset(&clock->minute, 0);
    fill_unset(&clock->second, 0);
    fill_unset(&clock->microsecond, 0);
}

// The letters that read nothing, and so may stand after the end of the text.
static bool apply_control(reader *in, char letter) {
    zl_clock *clock = &in->parsed->clock;
    if (letter == '!') {
        *clock = (zl_clock){.year = 1970, .month = 1, .day = 1};
        in->parsed->timezone = (zl_timezone){0};
    } else if (letter == '|') {
        fill_unset(&clock->year, 1970);
        fill_unset(&clock->month, 1);
        fill_unset(&clock->day, 1);
        fill_time(clock);
    } else if (letter == '+') {
        in->allows_more = true;
    } else {
        return false;
    }
    return true;
}

static void read_letter(reader *in, char letter) {
    zl_parsed_time *parsed = in->parsed;
    zl_clock *clock = &parsed->clock;
    switch (letter) {
    case 'D':
    case 'l': read_day_name(in); break;
    case 'd':
    case 'j': read_number(in, &clock->day, 1, 2, "A two digit day could not be found"); break;
    case 'S':
        if (in->next[1] && memmem("st nd rd th", 11, (char[]){zl_lower(in->next[0]), zl_lower(in->next[1])}, 2) &&
            zl_is_letter(in->next[0]) && zl_is_letter(in->next[1])) {
            in->next += 2;
        }
        break;
    case 'z': read_day_of_year(in); break;
    case 'm':
    case 'n': read_number(in, &clock->month, 1, 2, "A two digit month could not be found"); break;
    case 'M':
    case 'F': read_month_name(in); break;
    case 'y':
        if (read_number(in, &clock->year, 1, 2, "A two digit year could not be found"))
            clock->year += clock->year < 70 ? 2000 : 1900;
        break;
    case 'Y': read_number(in, &clock->year, 1, 4, "A four digit year could not be found"); break;
    case 'x':
    case 'X': clock->year = read_signed(in, 19); break;
    case 'g':
    case 'h':
    case 'G':
    case 'H':
        if (read_number(in, &clock->hour, 1, 2, "A two digit hour could not be found") && letter >= 'a' &&
            clock->hour > 12) {
            complain(in, "Hour cannot be higher than 12");
        }
        break;
    case 'a':
    case 'A': read_meridian(in); break;
    case 'i': read_number(in, &clock->minute, 2, 2, "A two digit minute could not be found"); break;
    case 's': read_number(in, &clock->second, 2, 2, "A two digit second could not be found"); break;
    case 'u': read_fraction(in, 6, "A six digit microsecond could not be found"); break;
    case 'v': read_fraction(in, 3, "A three digit millisecond could not be found"); break;
    case 'U':
        set_clock(clock, read_signed(in, 24));
        parsed->timezone = (zl_timezone){.kind = ZL_ZONE_OFFSET};
        parsed->zone_count = 1;
        break;
    case 'e':
    case 'P':
    case 'p':
    case 'T':
    case 'O':
        parsed->zone_count = 1;
        if (!zl_timezone_parse(in->cx, &in->next, &parsed->timezone))
            complain(in, "The timezone could not be found in the database");
        break;
    case ' ': skip_spaces(in); break;
    case '#': expect(in, strchr(";:/.,-()", *in->next), "The separation symbol ([;:/.,-]) could not be found"); break;
    case '?': in->next++; break;
    case '*': in->next += 1 + strcspn(in->next + 1, " \t.,:;/-0123456789"); break;
    default:
        if (strchr(";:/.,-()", letter)) {
            expect(in, *in->next == letter, "The separation symbol could not be found");
        } else if (!apply_control(in, letter) && *in->next++ != letter) {
            complain(in, "The format separator does not match");
        }
    }
}

void zl_parse_time_in_format(zl_context *cx, const zl_string *format, const zl_string *text, zl_parsed_time *parsed) {
    zl_parsed_time_start(parsed);
    reader in = {.cx = cx, .parsed = parsed, .text = text->bytes, .next = text->bytes};
    const char *letter = format->bytes;
    for (; *letter && *(in.field = in.next); letter++) {
        if (*letter != '\\') {
            read_letter(&in, *letter);
        } else if (!letter[1]) {
            complain(&in, "Escaped character expected");
        } else {
            expect(&in, *in.next == *++letter, "The escaped character could not be found");
        }
    }
    in.field = in.next;
    if (*in.next) zl_parsed_time_note(cx, parsed, !in.allows_more, in.next - in.text, *in.next, "Trailing data");
    while (*letter && apply_control(&in, *letter))
        letter++;
    if (*letter) complain(&in, "Not enough data available to satisfy format");

    zl_clock *clock = &parsed->clock;
    bool has_time = clock->hour != ZL_UNSET || clock->minute != ZL_UNSET || clock->second != ZL_UNSET ||
                    clock->microsecond != ZL_UNSET;
    if (has_time) fill_time(clock);
    zl_parsed_time_check(cx, parsed, in.next - in.text, has_time,
                         clock->year != ZL_UNSET && clock->month != ZL_UNSET && clock->day != ZL_UNSET);
}

// In `pattern` a 9 is any digit. The digits go into year, month and so on, with four for the year and two for the rest.
static bool match_clock(const char **cursor, const char *pattern, zl_clock *clock) {
    const char *text = *cursor;
    for (size_t i = 0; pattern[i]; i++) {
        if (pattern[i] == '9' ? !zl_is_digit(text[i]) : text[i] != pattern[i]) return false;
    }
    int64_t *const fields[] = {&clock->year, &clock->month, &clock->day, &clock->hour, &clock->minute, &clock->second};
    for (size_t i = 0; i < ZL_COUNT_OF(fields); i++)
        *fields[i] = zl_read_digits(&text, i == 0 ? 4 : 2, NULL);
    *cursor += strlen(pattern);
    return clock->month <= 12 && clock->day <= 31 && clock->hour <= 24 && clock->minute < 60 && clock->second < 60;
}

static bool read_duration(const char **cursor, zl_clock *span) {
    if (match_clock(cursor, "P9999-99-99T99:99:99", span)) return true;
    const char *next = *cursor + 1, *units = "YMWD";
    bool in_time = false;
    do {
        if (*next == 'T' && !in_time) {
            in_time = true;
            units = "HMS";
            next++;
        }
        if (!zl_is_digit(*next)) return false;
        int64_t amount = zl_read_digits(&next, 12, NULL);
        if (!*next || !(units = strchr(units, *next++))) return false;
        switch (*units++) {
        case 'Y': span->year = amount; break;
        case 'M': *(in_time ? &span->minute : &span->month) = amount; break;
        case 'W': span->day += amount * 7; break;
        case 'D': span->day += amount; break;
        case 'H': span->hour = amount; break;
        default: span->second = amount;
        }
    } while (zl_is_digit(*next) || *next == 'T');
    *cursor = next;
    return true;
}

static bool read_iso_part(const char **cursor, zl_iso_interval *parsed) {
    if (**cursor == 'R' && zl_is_digit((*cursor)[1])) {
        parsed->recurrences = zl_read_digits(cursor, 9, NULL);
        *cursor += strspn(*cursor, "0123456789");
        return true;
    }
    if (**cursor == 'P') return parsed->has_period = read_duration(cursor, &parsed->period.shift.amounts);
    zl_clock clock = {0};
    if (!match_clock(cursor, "9999-99-99T99:99:99Z", &clock) && !match_clock(cursor, "99999999T999999Z", &clock))
        return false;
    bool is_end = parsed->start.timezone.kind != ZL_ZONE_NONE || parsed->has_period;
    *(is_end ? &parsed->end : &parsed->start) = zl_moment_at(clock, (zl_timezone){.kind = ZL_ZONE_OFFSET});
    return clock.month > 0 && clock.day > 0;
}

bool zl_parse_iso_interval(const zl_string *text, zl_iso_interval *parsed) {
    *parsed = (zl_iso_interval){.period = {.days = ZL_UNSET, .counts_elapsed = true}};
    for (const char *next = text->bytes; *(next += strspn(next, " .,\t/\n\r\v\f"));) {
        if (!read_iso_part(&next, parsed)) return false;
    }
    return text->length > 0;
}
