// Reading the tokens that grammar.re finds, and making a moment of what they said.
#include "ext/date/parse.h"

#include "ext/standard/text.h"
#include "value/array.h"

#include <stdlib.h>
#include <strings.h>

typedef struct reader {
    zl_context *cx;
    zl_parsed_time *parsed;
    const char *next; // In a copy of the token, which ends with a NUL.
    ptrdiff_t position;
    char first_byte;
} reader;

void zl_parsed_time_start(zl_parsed_time *parsed) {
    *parsed = (zl_parsed_time){.clock = {ZL_UNSET, ZL_UNSET, ZL_UNSET, ZL_UNSET, ZL_UNSET, ZL_UNSET, ZL_UNSET}};
}

void zl_parsed_time_free(zl_context *cx, zl_parsed_time *parsed) {
    zl_array_release(cx, parsed->warnings.messages);
    zl_array_release(cx, parsed->errors.messages);
}

void zl_parsed_time_note(zl_context *cx, zl_parsed_time *parsed, bool is_error, ptrdiff_t position, char byte,
                         const char *message) {
    zl_parse_notes *notes = is_error ? &parsed->errors : &parsed->warnings;
    if (notes->count++ == 0) notes->messages = zl_array_new(cx, 0);
    zl_array_set_int(cx, notes->messages, position, zl_string_value(zl_string_from_c(cx, message)));
    if (!is_error || notes->count > 1) return;
    parsed->first_error.message = message;
    parsed->first_error.position = (int)position;
    parsed->first_error.byte = byte ? byte : ' ';
}

zl_string *zl_parsed_time_error_place(zl_context *cx, const zl_parsed_time *parsed, const zl_string *text) {
    return zl_string_format(cx, "(%s) at position %d (%c)", text->bytes, parsed->first_error.position,
                            parsed->first_error.byte);
}

void zl_parsed_time_check(zl_context *cx, zl_parsed_time *parsed, ptrdiff_t position, bool checks_time,
                          bool checks_date) {
    const zl_clock *clock = &parsed->clock;
    if (checks_time && (clock->hour < 0 || clock->hour > 23 || clock->minute > 59 || clock->second > 59)) {
        zl_parsed_time_note(cx, parsed, false, position, 0, "The parsed time was invalid");
    }
    if (checks_date && !zl_date_is_valid(clock->year, clock->month, clock->day)) {
        zl_parsed_time_note(cx, parsed, false, position, 0, "The parsed date was invalid");
    }
}

int64_t zl_read_digits(const char **cursor, int limit, int *count) {
    const char *start = *cursor + strcspn(*cursor, "0123456789"), *end = start;
    int64_t number = 0;
    while (end - start < limit && zl_is_digit(*end))
        number = number * 10 + (*end++ - '0');
    *cursor = end;
    if (count) *count = (int)(end - start);
    return end > start ? number : ZL_UNSET;
}

bool zl_read_signed(const char **cursor, int limit, int64_t *number) {
    bool negative = false, overflow = false;
    const char *next = *cursor + strcspn(*cursor, "0123456789+-");
    for (; *next == '+' || *next == '-'; next++)
        negative ^= *next == '-';
    const char *start = next += strcspn(next, "0123456789");
    *number = 0;
    for (; next - start < limit && zl_is_digit(*next); next++) {
        overflow |= __builtin_mul_overflow(*number, 10, number);
        overflow |= __builtin_add_overflow(*number, negative ? '0' - *next : *next - '0', number);
    }
    *cursor = next;
    if (overflow) *number = 0;
    return next > start && !overflow;
}

static size_t take_letters(const char **cursor) {
    const char *start = *cursor;
    while (zl_is_letter(**cursor))
        ++*cursor;
    return (size_t)(*cursor - start);
}

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && zl_bytes_equal_folded(text, word, length);
}

int zl_read_month(const char **cursor) {
    static const char numerals[12][5] = {"i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"};
    const char *word = *cursor;
    size_t length = take_letters(cursor);
    for (int i = 0; i < 12; i++) {
        bool short_form = length == 3 || (length == 4 && i == 8);
        if (short_form && zl_bytes_equal_folded(word, zl_month_names[i], length)) return i + 1;
        if (is_word(word, length, zl_month_names[i]) || is_word(word, length, numerals[i])) return i + 1;
    }
    return 0;
}

static size_t take_word(const char **cursor) {
    size_t length = strcspn(*cursor, " ,\t;:/.-()");
    *cursor += length;
    return length;
}

static int weekday_named(const char *word, size_t length) {
    static const char other_forms[7][7] = {[2] = "tues", [3] = "wednes", [4] = "thurs"};
    for (int i = 0; i < 7 && length >= 3; i++) {
        size_t stem = length - (zl_lower(word[length - 1]) == 's');
        bool short_form = length == 3 || (length == 4 && i == 4);
        if (short_form && zl_bytes_equal_folded(word, zl_day_names[i], length)) return i;
        if (is_word(word, stem, zl_day_names[i]) || is_word(word, length, other_forms[i])) return i;
    }
    return -1;
}

int zl_read_weekday(const char **cursor) {
    const char *word = *cursor;
    return weekday_named(word, take_word(cursor));
}

int zl_read_meridian(const char **cursor, int64_t hour) {
    const char *letter = *cursor += strcspn(*cursor, "AaPp");
    if (!*letter) return ZL_UNSET;
    bool dotted = letter[1] == '.';
    *cursor += 1 + dotted;
    if (zl_lower(**cursor) != 'm') return ZL_UNSET;
    ++*cursor;
    if (dotted && **cursor == '.') ++*cursor;
    return zl_lower(*letter) == 'a' ? (hour == 12 ? -12 : 0) : (hour == 12 ? 0 : 12);
}

// "H", "HH", "HMM", "HHMM", "H:M" to "HH:MM", "HHMMSS" or "HH:MM:SS".
static bool parse_offset(const char **cursor, int32_t *seconds) {
    const char *text = *cursor;
    size_t length = strspn(text, "0123456789:");
    *cursor += length;
    if (length == 0 || length == 7 || length > 8) return false;
    char *end;
    long first = strtol(text, &end, 10);
    if (length <= 2) {
        *seconds = (int32_t)first * 3600;
    } else if (length == 6) {
        *seconds = (int32_t)(first / 10000 * 3600 + first / 100 % 100 * 60 + first % 100);
    } else if (text[1] == ':' || text[2] == ':') {
        *seconds =
            (int32_t)(first * 3600 + strtol(end + 1, NULL, 10) * 60 + (length == 8 ? strtol(text + 6, NULL, 10) : 0));
    } else {
        *seconds = (int32_t)(first / 100 * 3600 + first % 100 * 60);
    }
    return length < 5 || length == 6 || (text[2] == ':' && (length == 5 || text[5] == ':'));
}

static bool parse_zone_word(zl_context *cx, const char **cursor, zl_timezone *timezone) {
    const char *word = *cursor;
    while (zl_digit_value(**cursor) < 36 || (**cursor && strchr("/_-+", **cursor)))
        ++*cursor;
    size_t length = (size_t)(*cursor - word);
    const zl_abbreviation *known =
        length == 3 && memcmp(word, "UTC", 3) == 0 ? NULL : zl_abbreviation_find(word, length);
    if (known) {
        *timezone = (zl_timezone){.kind = ZL_ZONE_ABBREVIATION, .offset = known->offset, .dst = known->dst};
        for (size_t i = 0; i < length; i++)
            timezone->abbreviation[i] = zl_upper(word[i]);
        return true;
    }
    const zl_zone *zone = zl_zone_find(cx, word, length);
    if (zone) *timezone = zl_named_timezone(zone);
    return zone;
}

bool zl_timezone_parse(zl_context *cx, const char **cursor, zl_timezone *timezone) {
    *cursor += strspn(*cursor, " \t(");
    if (strncmp(*cursor, "GMT+", 4) == 0 || strncmp(*cursor, "GMT-", 4) == 0) *cursor += 3;
    char sign = **cursor;
    bool found;
    if (sign == '+' || sign == '-') {
        ++*cursor;
        *timezone = (zl_timezone){.kind = ZL_ZONE_OFFSET};
        found = parse_offset(cursor, &timezone->offset);
        if (sign == '-') timezone->offset = -timezone->offset;
    } else {
        found = parse_zone_word(cx, cursor, timezone);
    }
    *cursor += strspn(*cursor, ")");
    return found;
}

static bool complain(reader *in, bool is_error, const char *message) {
    zl_parsed_time_note(in->cx, in->parsed, is_error, in->position, in->first_byte, message);
    return false;
}

static int64_t number(reader *in, int limit) {
    return zl_read_digits(&in->next, limit, NULL);
}

static int64_t signed_number(reader *in, int limit) {
    int64_t value;
    if (!zl_read_signed(&in->next, limit, &value)) complain(in, true, "Number out of range");
    return value;
}

static void skip_spaces(reader *in) {
    in->next += strspn(in->next, " \t");
    while (strncmp(in->next, "\xc2\xa0", 2) == 0 || strncmp(in->next, "\xe2\x80\xaf", 3) == 0)
        in->next += *in->next == '\xc2' ? 2 : 3;
}

static void reset_time(zl_parsed_time *parsed) {
    parsed->clock.hour = parsed->clock.minute = parsed->clock.second = parsed->clock.microsecond = 0;
    parsed->time_count = 0;
}

static int64_t read_year(reader *in) {
    int count;
    int64_t year = zl_read_digits(&in->next, 4, &count);
    return year == ZL_UNSET || count == 4 || year >= 100 ? year : year + (year < 70 ? 2000 : 1900);
}

static int64_t read_fraction(reader *in) {
    int64_t microseconds = 0;
    in->next++;
    for (int place = ZL_MICROSECONDS / 10; zl_is_digit(*in->next); place /= 10)
        microseconds += (int64_t)(*in->next++ - '0') * place;
    return microseconds;
}

static bool count_zone(reader *in) {
    int earlier = in->parsed->zone_count++;
    return earlier == 0 || complain(in, earlier > 1, "Double timezone specification");
}

static bool read_zone(reader *in) {
    skip_spaces(in);
    if (!*in->next) return true;
    return count_zone(in) && (zl_timezone_parse(in->cx, &in->next, &in->parsed->timezone) ||
                              complain(in, true, "The timezone could not be found in the database"));
}

static bool read_timestamp(reader *in) {
    zl_parsed_time *parsed = in->parsed;
    parsed->has_shift = true;
    parsed->has_date = false;
    parsed->clock.year = parsed->clock.month = parsed->clock.day = 0;
    reset_time(parsed);
    if (!count_zone(in)) return false;
    int sign = in->next[1] == '-' ? -1 : 1;
    parsed->shift.amounts.second += signed_number(in, 24);
    if (*in->next == '.') parsed->shift.amounts.microsecond = sign * read_fraction(in);
    parsed->clock = (zl_clock){.year = 1970, .month = 1, .day = 1};
    parsed->timezone = (zl_timezone){.kind = ZL_ZONE_OFFSET};
    return true;
}

// Four digits are a time, or the year when there has been one.
static bool read_time_or_year(reader *in) {
    zl_parsed_time *parsed = in->parsed;
    if (parsed->time_count > 1) return complain(in, true, "Double time specification");
    if (parsed->time_count == 1) {
        parsed->clock.year = number(in, 4);
    } else {
        parsed->clock.second = 0;
        parsed->clock.hour = number(in, 2);
        parsed->clock.minute = number(in, 2);
    }
    parsed->time_count++;
    return true;
}

static void read_quarter(reader *in) {
    zl_clock *clock = &in->parsed->clock;
    bool past = *in->next == 'b';
    clock->hour = number(in, 2) - !past;
    clock->minute = past ? 15 : 45;
    if (*in->next) clock->hour += zl_read_meridian(&in->next, clock->hour);
}

static void read_iso_week(reader *in) {
    zl_parsed_time *parsed = in->parsed;
    int64_t week = number(in, 2), day = number(in, 1), year = parsed->clock.year;
    parsed->has_shift = true;
    parsed->clock.month = parsed->clock.day = 1;
    parsed->shift.amounts.day =
        zl_days_of_iso_week(year, week, day == ZL_UNSET ? 1 : day) - zl_days_of_date(year, 1, 1);
}

static int read_ordinal(reader *in) {
    static const char words[][9] = {"last",  "this",    "first",  "second", "third", "fourth",   "fifth",
                                    "sixth", "seventh", "eighth", "ninth",  "tenth", "eleventh", "twelfth"};
    const char *word = in->next;
    size_t length = take_letters(&in->next);
    for (int i = 0; i < (int)ZL_COUNT_OF(words); i++) {
        if (is_word(word, length, words[i])) return i - 1;
    }
    return is_word(word, length, "next") ? 1 : is_word(word, length, "eight") ? 8 : -1;
}

static int64_t *amount_named(zl_clock *amounts, const char *word, size_t length, int64_t *factor) {
    static const struct {
        const char *name;
        size_t field;
        int factor;
    } units[] = {
#define UNIT(name, field, factor) {name, offsetof(zl_clock, field), factor}
        UNIT("day", day, 1),
        UNIT("hour", hour, 1),
        UNIT("week", day, 7),
        UNIT("month", month, 1),
        UNIT("year", year, 1),
        UNIT("minute", minute, 1),
        UNIT("min", minute, 1),
        UNIT("second", second, 1),
        UNIT("sec", second, 1),
        UNIT("fortnight", day, 14),
        UNIT("forthnight", day, 14),
        UNIT("m", microsecond, 1000),
        UNIT("msec", microsecond, 1000),
        UNIT("millisecond", microsecond, 1000),
        UNIT("usec", microsecond, 1),
        UNIT("microsecond", microsecond, 1),
        UNIT("\xc2\xb5", microsecond, 1),
        UNIT("\xc2\xb5sec", microsecond, 1),
#undef UNIT
    };
    length -= length > 0 && zl_lower(word[length - 1]) == 's';
    for (size_t i = 0; i < ZL_COUNT_OF(units); i++) {
        if (!is_word(word, length, units[i].name)) continue;
        *factor = units[i].factor;
        return (int64_t *)((char *)amounts + units[i].field);
    }
    return NULL;
}

static void add_units(reader *in, int64_t count, zl_weekday_search search, bool keeps_time) {
    zl_shift *shift = &in->parsed->shift;
    in->parsed->has_shift = true;
    skip_spaces(in);
    const char *word = in->next;
    size_t length = take_word(&in->next);
    int64_t factor, *amount = amount_named(&shift->amounts, word, length, &factor);
    if (amount) {
        if (__builtin_add_overflow(*amount, count * factor, amount)) complain(in, true, "Number out of range");
        return;
    }
    if (!keeps_time) reset_time(in->parsed);
    int weekday = weekday_named(word, length);
    if (weekday < 0) {
        shift->anchor = ZL_ANCHOR_WORKING_DAYS;
        shift->working_days = count;
        return;
    }
    shift->has_weekday = true;
    shift->weekday = weekday;
    shift->search = search;
    shift->amounts.day += (count > 0 ? count - 1 : count) * 7;
}

static void read_relative_words(reader *in, bool of_month) {
    int count = read_ordinal(in);
    if (of_month) in->parsed->shift.anchor = count > 0 ? ZL_ANCHOR_MONTH_START : ZL_ANCHOR_MONTH_END;
    add_units(in, count, count == 0 || (of_month && count > 0) ? ZL_FROM_TODAY : ZL_AFTER_TODAY, false);
}

static void read_day_name(reader *in) {
    zl_shift *shift = &in->parsed->shift;
    int weekday = zl_read_weekday(&in->next);
    reset_time(in->parsed);
    in->parsed->has_shift = shift->has_weekday = true;
    shift->weekday = weekday < 0 ? 1 : weekday;
    if (shift->search != ZL_IN_THIS_WEEK) shift->search = ZL_FROM_TODAY;
}

static void keep_to_week(zl_shift *shift) {
    shift->search = ZL_IN_THIS_WEEK;
    if (!shift->has_weekday) shift->weekday = 1;
    shift->has_weekday = true;
}

static void reverse(zl_shift *shift) {
    zl_clock was = shift->amounts;
    shift->amounts = (zl_clock){-was.year, -was.month, -was.day, -was.hour, -was.minute, -was.second, -was.microsecond};
    shift->weekday = shift->weekday == 0 ? -7 : -shift->weekday;
    shift->working_days = -shift->working_days;
}

static void skip_day_suffix(reader *in) {
    static const char suffixes[][3] = {"st", "nd", "rd", "th"};
    for (size_t i = 0; i < ZL_COUNT_OF(suffixes); i++) {
        if (strncasecmp(in->next, suffixes[i], 2) != 0) continue;
        in->next += 2;
        return;
    }
}

// One letter of a recipe. `previous` is the letter before it. False ends the token.
static bool read_step(reader *in, char step, char previous) {
    zl_parsed_time *parsed = in->parsed;
    zl_clock *clock = &parsed->clock;
    switch (step) {
    case 'D': // A date begins.
        if (parsed->has_date) return complain(in, true, "Double date specification");
        parsed->has_date = true;
        break;
    case 'T': // A time begins.
        if (parsed->time_count > 0) return complain(in, true, "Double time specification");
        reset_time(parsed);
        parsed->time_count = 1;
        break;
    case '0': reset_time(parsed); break;
    case 'N': clock->hour = 12; break;
    case '[': // The day before, or after.
    case ']':
        parsed->has_shift = true;
        parsed->shift.amounts.day = step == '[' ? -1 : 1;
        break;
    case 'Y': clock->year = read_year(in); break;
    case 'y': clock->year = number(in, 4); break;
    case 'X': clock->year = signed_number(in, 19); break;
    case '/': // A year, if there is one.
        if (*in->next == '/') clock->year = read_year(in);
        break;
    case 'm': clock->month = number(in, 2); break;
    case 'M':
        in->next += strspn(in->next, " \t-./");
        clock->month = zl_read_month(&in->next);
        break;
    case 'd':
        clock->day = number(in, 2);
        skip_day_suffix(in);
        break;
    case '1': clock->day = 1; break;
    case 'j': // The day of the year.
        clock->month = 1;
        clock->day = number(in, 3);
        break;
    case 'W': read_iso_week(in); break;
    case 'h': clock->hour = number(in, 2); break;
    case 'i': clock->minute = number(in, 2); break;
    case 's': clock->second = number(in, 2); break;
    case ':': // The minutes, and then the seconds, if there are any.
        if (*in->next == ':' || *in->next == '.') *(previous == ':' ? &clock->second : &clock->minute) = number(in, 2);
        break;
    case '.': // A fraction, if there is one.
    case ',':
        if (*in->next == '.' || step == ',') clock->microsecond = read_fraction(in);
        break;
    case 'a': clock->hour += zl_read_meridian(&in->next, clock->hour); break;
    case '4': return read_time_or_year(in);
    case 'Q': read_quarter(in); break;
    case 'z': return read_zone(in);
    case '@': return read_timestamp(in);
    case 'E':
        parsed->has_shift = true;
        parsed->shift.edge = zl_lower(*in->next) == 'l' ? ZL_EDGE_LAST_DAY : ZL_EDGE_FIRST_DAY;
        break;
    case 'w': read_day_name(in); break;
    case 'R':
    case 'O': read_relative_words(in, step == 'O'); break;
    case 'K': keep_to_week(&parsed->shift); break;
    case '+': add_units(in, signed_number(in, 24), ZL_FROM_TODAY, true); break;
    default: reverse(&parsed->shift);
    }
    return true;
}

static void read_tokens(reader *in, char *text, size_t length) {
    const char *cursor = text;
    while (cursor <= text + length) {
        in->next = cursor;
        in->position = cursor - text;
        in->first_byte = *cursor;
        const char *recipe = zl_next_date_token(&cursor);
        if (!recipe) complain(in, true, "Unexpected character");
        char *end = text + (cursor - text), following = *end;
        *end = '\0';
        for (char previous = 0; recipe && *recipe && read_step(in, *recipe, previous);)
            previous = *recipe++;
        *end = following;
    }
    zl_parsed_time_check(in->cx, in->parsed, cursor - text, in->parsed->time_count > 0, in->parsed->has_date);
}

void zl_parse_time(zl_context *cx, const zl_string *text, zl_parsed_time *parsed) {
    zl_parsed_time_start(parsed);
    reader in = {.cx = cx, .parsed = parsed};
    if (text->length == 0) {
        complain(&in, true, "Empty string");
        return;
    }
    const char *start = text->bytes, *end = start + text->length;
    while (start < end - 1 && zl_is_white_space(*start))
        start++;
    while (end - 1 > start && zl_is_white_space(end[-1]))
        end--;
    // A token may end with the text's NUL, and the scanner then looks at the byte after that.
    size_t length = (size_t)(end - start);
    char *copy = zl_alloc(cx, length + 4);
    memset(mempcpy(copy, start, length), 0, 4);
    read_tokens(&in, copy, length);
    zl_free(cx, copy);
}

static int64_t given_or(int64_t given, int64_t otherwise) {
    return given == ZL_UNSET ? otherwise : given;
}

zl_clock zl_parsed_time_reading(const zl_parsed_time *parsed, const zl_moment *now, bool keeps_time) {
    zl_clock given = parsed->clock, clock = zl_local_time_of(now).clock;
    if (parsed->has_date && parsed->time_count == 0 && !keeps_time)
        given.hour = given.minute = given.second = given.microsecond = 0;
    bool says_when =
        given.year != ZL_UNSET || given.month != ZL_UNSET || given.day != ZL_UNSET || given.hour != ZL_UNSET;
    clock = (zl_clock){given_or(given.year, clock.year),
                       given_or(given.month, clock.month),
                       given_or(given.day, clock.day),
                       given_or(given.hour, clock.hour),
                       given_or(given.minute, clock.minute),
                       given_or(given.second, clock.second),
                       given_or(given.microsecond, says_when ? 0 : clock.microsecond)};
    return parsed->has_shift ? zl_clock_shifted(clock, &parsed->shift) : clock;
}

zl_moment zl_parsed_time_resolve(const zl_parsed_time *parsed, const zl_moment *now, bool keeps_time) {
    zl_clock clock = zl_parsed_time_reading(parsed, now, keeps_time);
    if (parsed->timezone.kind != ZL_ZONE_NONE) return zl_first_moment_at(clock, parsed->timezone);
    bool is_now = !parsed->has_shift && parsed->clock.hour == ZL_UNSET && !parsed->has_date;
    return is_now ? zl_moment_near(clock, now) : zl_moment_at(clock, now->timezone);
}
