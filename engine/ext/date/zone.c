// The system's zone database: TZif files (RFC 8536), with the POSIX rule that continues each.
#include "ext/date/zone.h"

#include "code/unit_cache.h"
#include "vm/builtin.h"

#include <endian.h>
#include <stdlib.h>
#include <strings.h>

enum { NAME_LIMIT = 64, HEADER_SIZE = 44, TYPE_SIZE = 6 };

typedef struct local_type {
    int32_t offset;
    bool dst;
    char abbreviation[11];
} local_type;

// When in a year a change happens: "Mm.w.d", or a day of the year when `month` is 0.
typedef struct change_rule {
    int month, week, day;
    bool skips_leap_day;
    int32_t time;
} change_rule;

struct zl_zone {
    zl_zone *next;
    char name[NAME_LIMIT];
    size_t count;
    const int64_t *times;
    const uint8_t *type_indexes;
    const local_type *types;
    bool has_rule; // For the years after the last of `times`.
    local_type standard, summer;
    change_rule summer_start, summer_end;
};

static const zl_zone utc = {.name = "UTC", .types = &(const local_type){.abbreviation = "UTC"}};

//@ lasting state
typedef struct zone_cache {
    zl_zone *zones;
    const char **names; // The text follows in the same block.
    size_t name_count;
} zone_cache;

//@ hook context_destroy
static void free_zones(zl_context *cx) {
    zone_cache *cache = ZL_LASTING_STATE(cx, zone_cache);
    for (zl_zone *zone = cache->zones, *next; zone; zone = next) {
        next = zone->next;
        free(zone);
    }
    free((void *)cache->names);
}

zl_string *zl_zone_read_table(zl_context *cx, const char *name) {
    zl_string *path = zl_string_format(cx, ZL_ZONE_FOLDER "/%s", name);
    struct stat status;
    zl_string *text = zl_read_whole_file(cx, path->bytes, &status);
    zl_string_release(cx, path);
    return text ? text : zl_empty_string();
}

static const char *parse_rule_name(const char *text, local_type *type) {
    bool quoted = *text == '<';
    size_t length = strcspn(text += quoted, quoted ? ">" : "0123456789+-,\n");
    memcpy(type->abbreviation, text, zl_min_size(length, sizeof type->abbreviation - 1));
    return text + length + (text[length] == '>');
}

static const char *parse_rule_time(const char *text, int32_t *seconds) {
    int sign = *text == '-' ? -1 : 1;
    char *end = (char *)text + (*text == '-' || *text == '+');
    *seconds = 0;
    for (int unit = 3600; unit > 0; unit /= 60) {
        *seconds += sign * unit * (int32_t)strtol(end, &end, 10);
        if (*end != ':') break;
        end++;
    }
    return end;
}

static const char *parse_change(const char *text, change_rule *rule) {
    if (*text++ != ',') return NULL;
    char *end;
    rule->skips_leap_day = *text == 'J';
    if (*text == 'M') {
        rule->month = (int)strtol(text + 1, &end, 10);
        if (*end != '.' || rule->month < 1 || rule->month > 12) return NULL;
        rule->week = (int)strtol(end + 1, &end, 10);
        if (*end != '.') return NULL;
        rule->day = (int)strtol(end + 1, &end, 10);
    } else {
        rule->day = (int)strtol(text + rule->skips_leap_day, &end, 10);
    }
    rule->time = 7200;
    return *end == '/' ? parse_rule_time(end + 1, &rule->time) : end;
}

// POSIX counts offsets westwards. A rule with no summer time adds nothing to the last transition.
static bool parse_rule(zl_zone *zone, const char *text) {
    int32_t west;
    text = parse_rule_time(parse_rule_name(text, &zone->standard), &west);
    zone->standard.offset = -west;
    if (*text == '\n' || !*text) return false;
    text = parse_rule_name(text, &zone->summer);
    west -= 3600;
    if (*text != ',') text = parse_rule_time(text, &west);
    zone->summer.offset = -west;
    zone->summer.dst = true;
    text = parse_change(text, &zone->summer_start);
    return text && parse_change(text, &zone->summer_end);
}

static uint32_t read_32(const char *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return be32toh(word);
}

typedef struct header {
    size_t times, types, characters;
    size_t size; // With its data.
} header;

static bool read_header(const char *start, const char *end, size_t time_size, header *counts) {
    if (end - start < HEADER_SIZE || memcmp(start, "TZif", 4) != 0) return false;
    *counts = (header){.times = read_32(start + 32), .types = read_32(start + 36), .characters = read_32(start + 40)};
    counts->size = HEADER_SIZE + counts->times * (time_size + 1) + counts->types * TYPE_SIZE + counts->characters +
                   read_32(start + 28) * (time_size + 4) + read_32(start + 24) + read_32(start + 20);
    return counts->size < (size_t)(end - start) && counts->types > 0;
}

static zl_zone *parse_zone(const zl_string *file) {
    const char *start = file->bytes, *end = start + file->length;
    header counts;
    if (!read_header(start, end, 4, &counts) || !read_header(start += counts.size, end, 8, &counts)) return NULL;
    zl_zone *zone = calloc(1, sizeof *zone + counts.times * (sizeof(int64_t) + 1) + counts.types * sizeof(local_type));
    if (!zone) return NULL;
    int64_t *times = (int64_t *)(zone + 1);
    local_type *types = (local_type *)(times + counts.times);
    uint8_t *indexes = (uint8_t *)(types + counts.types);
    const char *next = start + HEADER_SIZE;
    for (size_t i = 0; i < counts.times; i++, next += 8)
        times[i] = (int64_t)((uint64_t)read_32(next) << 32 | read_32(next + 4));
    for (size_t i = 0; i < counts.times; i++, next++)
        indexes[i] = (uint8_t)*next < counts.types ? (uint8_t)*next : 0;
    const char *characters = next + counts.types * TYPE_SIZE;
    for (size_t i = 0; i < counts.types; i++, next += TYPE_SIZE) {
        types[i] = (local_type){.offset = (int32_t)read_32(next), .dst = next[4]};
        if ((uint8_t)next[5] < counts.characters)
            strncpy(types[i].abbreviation, characters + (uint8_t)next[5], sizeof types[i].abbreviation - 1);
    }
    // For old readers, zic may end with a transition at the last 32-bit second that changes nothing.
    size_t count = counts.times - (counts.times > 1 && times[counts.times - 1] == INT32_MAX);
    *zone = (zl_zone){.count = count, .times = times, .type_indexes = indexes, .types = types};
    zone->has_rule = parse_rule(zone, start + counts.size + 1);
    return zone;
}

static const zl_zone *load_zone(zl_context *cx, const char *name) {
    zone_cache *cache = ZL_LASTING_STATE(cx, zone_cache);
    zl_string *file = zl_zone_read_table(cx, name);
    zl_zone *zone = parse_zone(file);
    zl_string_release(cx, file);
    if (!zone) return NULL;
    strncpy(zone->name, name, NAME_LIMIT - 1);
    zone->next = cache->zones;
    return cache->zones = zone;
}

static int compare_names(const void *left, const void *right) {
    return strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

// From the lines "Z name ..." and "L target name" of the database's source.
static size_t list_names(zl_context *cx, zl_buffer *names) {
    zl_string *source = zl_zone_read_table(cx, "tzdata.zi");
    size_t count = 0;
    for (const char *line = source->bytes; (line = strchr(line, '\n')) && *++line;) {
        if ((line[0] != 'Z' && line[0] != 'L') || line[1] != ' ') continue;
        const char *name = line + 2;
        if (line[0] == 'L') name += strcspn(name, " \n");
        name += *name == ' ';
        zl_buffer_add(cx, names, name, strcspn(name, " \n"));
        zl_buffer_add_byte(cx, names, '\0');
        count++;
    }
    zl_string_release(cx, source);
    return count;
}

const char *const *zl_zone_names(zl_context *cx, size_t *count) {
    zone_cache *cache = ZL_LASTING_STATE(cx, zone_cache);
    zl_buffer text = {0};
    size_t found = cache->names ? 0 : list_names(cx, &text);
    const char **names = found > 0 ? malloc(found * sizeof(char *) + text.length) : NULL;
    if (names) {
        const char *next = memcpy((void *)(names + found), text.bytes, text.length);
        for (size_t i = 0; i < found; i++, next += strlen(next) + 1)
            names[i] = next;
        qsort((void *)names, found, sizeof(char *), compare_names);
        cache->names = names;
        cache->name_count = found;
    }
    zl_buffer_free(cx, &text);
    *count = cache->name_count;
    return cache->names;
}

// Every name in the database starts with a capital, and nothing else in its folder does.
static bool could_be_file(const char *name) {
    return *name >= 'A' && *name <= 'Z' && !strchr(name, '.') && !strstr(name, "//");
}

const zl_zone *zl_zone_find(zl_context *cx, const char *bytes, size_t length) {
    if (length == 3 && zl_bytes_equal_folded(bytes, "UTC", 3)) return &utc;
    if (length == 0 || length >= NAME_LIMIT || memchr(bytes, '\0', length)) return NULL;
    const zone_cache *cache = ZL_LASTING_STATE(cx, zone_cache);
    for (const zl_zone *zone = cache->zones; zone; zone = zone->next) {
        if (!zone->name[length] && zl_bytes_equal_folded(zone->name, bytes, length)) return zone;
    }
    char name[NAME_LIMIT];
    *(char *)mempcpy(name, bytes, length) = '\0';
    const zl_zone *zone = !cache->names && could_be_file(name) ? load_zone(cx, name) : NULL;
    if (zone) return zone;
    size_t count;
    const char *const *names = zl_zone_names(cx, &count);
    const char *const *found =
        names ? bsearch(&(const char *){name}, (const void *)names, count, sizeof(char *), compare_names) : NULL;
    return found ? load_zone(cx, *found) : NULL;
}

const char *zl_zone_name(const zl_zone *zone) {
    return zone->name;
}

static int64_t change_in_year(const zl_zone *zone, int64_t year, bool to_summer) {
    const change_rule *rule = to_summer ? &zone->summer_start : &zone->summer_end;
    int64_t days = zl_days_of_date(year, rule->month ? rule->month : 1, 1);
    if (rule->month) {
        int day = (rule->day - zl_weekday_of_days(days) + 7) % 7 + (rule->week - 1) * 7;
        days += day < zl_days_in_month(year, rule->month) ? day : day - 7;
    } else {
        days += rule->day - (rule->skips_leap_day && (rule->day < 60 || !zl_is_leap_year(year)));
    }
    return days * ZL_DAY_SECONDS + rule->time - (to_summer ? zone->standard : zone->summer).offset;
}

static zl_zone_period period_of(const local_type *type, int64_t start) {
    return (zl_zone_period){start, type->offset, type->dst, type->abbreviation};
}

// How many of the listed transitions have happened.
static size_t count_transitions(const zl_zone *zone, int64_t time) {
    size_t low = 0, high = zone->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (zone->times[middle] <= time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

zl_zone_period zl_zone_at(const zl_zone *zone, int64_t time) {
    size_t past = count_transitions(zone, time);
    zl_zone_period period = past == 0 ? period_of(zone->types, INT64_MIN)
                                      : period_of(&zone->types[zone->type_indexes[past - 1]], zone->times[past - 1]);
    if (past < zone->count || !zone->has_rule) return period;
    int64_t year = zl_date_of_days(zl_floor_divide(time, ZL_DAY_SECONDS)).year;
    for (int i = 0; i < 6; i++) {
        int64_t change = change_in_year(zone, year - 1 + i / 2, i % 2);
        if (change <= time && change > period.start)
            period = period_of(i % 2 ? &zone->summer : &zone->standard, change);
    }
    return period;
}

int64_t zl_zone_next_transition(const zl_zone *zone, int64_t time) {
    size_t past = count_transitions(zone, time);
    if (past < zone->count) return zone->times[past];
    int64_t year = zl_date_of_days(zl_floor_divide(time, ZL_DAY_SECONDS)).year, next = INT64_MAX;
    for (int i = 0; zone->has_rule && i < 6; i++) {
        int64_t change = change_in_year(zone, year - 1 + i / 2, i % 2);
        if (change > time && change < next) next = change;
    }
    return next;
}
