// What ICU offers only in C++, for C callers. ICU's C handles are pointers to its C++ objects.
#include "ext/intl/bridge.h"

#include <map>
#include <memory>
#include <unicode/curramt.h>
#include <unicode/gregocal.h>
#include <unicode/messagepattern.h>
#include <unicode/msgfmt.h>
#include <unicode/numfmt.h>
#include <unicode/smpdtfmt.h>
#include <unicode/ustring.h>
#include <vector>

using icu::Calendar;
using icu::Formattable;
using icu::GregorianCalendar;
using icu::MessagePattern;
using icu::TimeZone;
using icu::UnicodeString;

struct zl_icu_message {
    std::unique_ptr<icu::MessageFormat> format;
    std::map<UnicodeString, zl_icu_kind> kinds;
    bool is_inconsistent = false;
    bool has_dates = false;
    UnicodeString output;
    std::unique_ptr<Formattable[]> parsed;
};

namespace {

const TimeZone &native(const zl_icu_zone *zone) {
    return *reinterpret_cast<const TimeZone *>(zone);
}

// Shares the units, so it must not outlive them.
UnicodeString view(zl_icu_text text) {
    return {false, text.units, text.count};
}

zl_icu_text text_of(const UnicodeString &string) {
    return {string.getBuffer(), string.length()};
}

// Of the argument that starts at a part of the pattern.
zl_icu_kind kind_at(const MessagePattern &pattern, int32_t start) {
    UMessagePatternArgType form = pattern.getPart(start).getArgType();
    if (form == UMSGPAT_ARG_TYPE_NONE || form == UMSGPAT_ARG_TYPE_SELECT) return ZL_ICU_STRING;
    if (form != UMSGPAT_ARG_TYPE_SIMPLE) return ZL_ICU_DOUBLE;
    UnicodeString type = pattern.getSubstring(pattern.getPart(start + 2)).toLower(icu::Locale::getRoot());
    if (type == u"date" || type == u"time") return ZL_ICU_DATE;
    const MessagePattern::Part &style = pattern.getPart(start + 3);
    bool is_integer = type == u"number" && style.getType() == UMSGPAT_PART_TYPE_ARG_STYLE &&
                      pattern.getSubstring(style).trim() == u"integer";
    if (!is_integer) return ZL_ICU_DOUBLE;
    return pattern.hasNamedArguments() ? ZL_ICU_INT64 : ZL_ICU_INT32;
}

void find_kinds(zl_icu_message *message, const MessagePattern &pattern) {
    for (int32_t i = 0; i < pattern.countParts(); i++) {
        if (pattern.getPartType(i) != UMSGPAT_PART_TYPE_ARG_START) continue;
        zl_icu_kind kind = kind_at(pattern, i);
        const UnicodeString name = pattern.getSubstring(pattern.getPart(i + 1)); // An alias, until it is copied.
        auto entry = message->kinds.emplace(name, kind).first;
        message->is_inconsistent |= entry->second != kind;
        message->has_dates |= kind == ZL_ICU_DATE;
    }
}

Formattable formattable(const zl_icu_argument &argument) {
    switch (argument.kind) {
    case ZL_ICU_STRING: return {view(argument.text)};
    case ZL_ICU_DOUBLE: return {argument.real};
    case ZL_ICU_DATE: return {argument.real, Formattable::kIsDate};
    default: return {argument.integer};
    }
}

} // namespace

bool zl_icu_locale_is_bogus(const char *name) {
    return icu::Locale(name).isBogus();
}

double zl_icu_parse_currency(const UNumberFormat *format, const UChar *text, int32_t length, int32_t *position,
                             UChar *code, UErrorCode *status) {
    icu::ParsePosition place(*position);
    std::unique_ptr<icu::CurrencyAmount> amount(
        reinterpret_cast<const icu::NumberFormat *>(format)->parseCurrency(UnicodeString(text, length), place));
    if (!amount) {
        if (place.getErrorIndex() >= 0) *position = place.getErrorIndex();
        *status = U_PARSE_ERROR;
        return 0;
    }
    *position = place.getIndex();
    u_strncpy(code, amount->getISOCurrency(), 4);
    return amount->getNumber().getDouble(*status);
}

zl_icu_zone *zl_icu_zone_open(const UChar *name, int32_t length) {
    return reinterpret_cast<zl_icu_zone *>(TimeZone::createTimeZone(UnicodeString(name, length)));
}

zl_icu_zone *zl_icu_zone_clone(const zl_icu_zone *zone) {
    return reinterpret_cast<zl_icu_zone *>(native(zone).clone());
}

void zl_icu_zone_close(void *zone) {
    delete static_cast<TimeZone *>(zone);
}

bool zl_icu_zone_is_known(const zl_icu_zone *zone) {
    return native(zone) != TimeZone::getUnknown();
}

bool zl_icu_zone_equals(const zl_icu_zone *left, const zl_icu_zone *right) {
    return native(left) == native(right);
}

bool zl_icu_zone_same_rules(const zl_icu_zone *left, const zl_icu_zone *right) {
    return native(left).hasSameRules(native(right));
}

bool zl_icu_zone_uses_dst(const zl_icu_zone *zone) {
    return native(zone).useDaylightTime();
}

int32_t zl_icu_zone_raw_offset(const zl_icu_zone *zone) {
    return native(zone).getRawOffset();
}

int32_t zl_icu_zone_dst_savings(const zl_icu_zone *zone) {
    return native(zone).getDSTSavings();
}

void zl_icu_zone_offsets(const zl_icu_zone *zone, UDate date, bool local, int32_t *raw, int32_t *dst,
                         UErrorCode *status) {
    native(zone).getOffset(date, local, *raw, *dst, *status);
}

int32_t zl_icu_zone_name(const zl_icu_zone *zone, UChar *out, int32_t room, UErrorCode *status) {
    UnicodeString name;
    return native(zone).getID(name).extract(out, room, *status);
}

int32_t zl_icu_zone_display_name(const zl_icu_zone *zone, bool dst, int style, const char *locale, UChar *out,
                                 int32_t room, UErrorCode *status) {
    UnicodeString name;
    native(zone).getDisplayName(dst, static_cast<TimeZone::EDisplayType>(style), icu::Locale(locale), name);
    return name.extract(out, room, *status);
}

int32_t zl_icu_zone_count_equivalents(const UChar *name, int32_t length) {
    return TimeZone::countEquivalentIDs(view({name, length}));
}

int32_t zl_icu_zone_equivalent(const UChar *name, int32_t length, int32_t index, UChar *out, int32_t room,
                               UErrorCode *status) {
    return TimeZone::getEquivalentID(view({name, length}), index).extract(out, room, *status);
}

int32_t zl_icu_zone_region(const UChar *name, int32_t length, char *out, int32_t room, UErrorCode *status) {
    return TimeZone::getRegion(view({name, length}), out, room, *status);
}

UCalendar *zl_icu_calendar_open(const zl_icu_zone *zone, const char *locale, UCalendarType type, UErrorCode *status) {
    std::unique_ptr<Calendar> calendar(type == UCAL_GREGORIAN
                                           ? new GregorianCalendar(native(zone), icu::Locale(locale), *status)
                                           : Calendar::createInstance(native(zone), icu::Locale(locale), *status));
    return U_SUCCESS(*status) ? reinterpret_cast<UCalendar *>(calendar.release()) : nullptr;
}

void zl_icu_calendar_set_zone(UCalendar *calendar, const zl_icu_zone *zone) {
    reinterpret_cast<Calendar *>(calendar)->setTimeZone(native(zone));
}

void zl_icu_date_format_set_zone(UDateFormat *format, const zl_icu_zone *zone) {
    reinterpret_cast<icu::DateFormat *>(format)->setTimeZone(native(zone));
}

const zl_icu_zone *zl_icu_calendar_zone(const UCalendar *calendar) {
    return reinterpret_cast<const zl_icu_zone *>(&reinterpret_cast<const Calendar *>(calendar)->getTimeZone());
}

bool zl_icu_calendar_is_gregorian(const UCalendar *calendar) {
    return reinterpret_cast<const Calendar *>(calendar)->getDynamicClassID() == GregorianCalendar::getStaticClassID();
}

bool zl_icu_calendar_is_leap_year(const UCalendar *gregorian, int32_t year) {
    return reinterpret_cast<const GregorianCalendar *>(gregorian)->isLeapYear(year);
}

zl_icu_message *zl_icu_message_open(zl_icu_text pattern, const char *locale, UParseError *place, UErrorCode *status) {
    UnicodeString source(pattern.units, pattern.count);
    auto message = std::make_unique<zl_icu_message>();
    message->format = std::make_unique<icu::MessageFormat>(source, icu::Locale(locale), *place, *status);
    MessagePattern parts(source, nullptr, *status);
    if (U_FAILURE(*status)) return nullptr;
    find_kinds(message.get(), parts);
    return message.release();
}

zl_icu_message *zl_icu_message_clone(const zl_icu_message *message) {
    return new zl_icu_message{std::unique_ptr<icu::MessageFormat>(message->format->clone()), message->kinds,
                              message->is_inconsistent, message->has_dates};
}

void zl_icu_message_close(void *message) {
    delete static_cast<zl_icu_message *>(message);
}

const char *zl_icu_message_locale(const zl_icu_message *message) {
    return message->format->getLocale().getName();
}

bool zl_icu_message_is_inconsistent(const zl_icu_message *message) {
    return message->is_inconsistent;
}

bool zl_icu_message_has_dates(const zl_icu_message *message) {
    return message->has_dates;
}

void zl_icu_message_set_zone(zl_icu_message *message, const zl_icu_zone *zone) {
    int32_t count = 0;
    const icu::Format **formats = message->format->getFormats(count);
    for (int32_t i = 0; i < count; i++) {
        if (!formats[i] || formats[i]->getDynamicClassID() != icu::SimpleDateFormat::getStaticClassID()) continue;
        static_cast<icu::SimpleDateFormat *>(const_cast<icu::Format *>(formats[i]))->setTimeZone(native(zone));
    }
}

zl_icu_kind zl_icu_message_kind(const zl_icu_message *message, zl_icu_text name) {
    auto entry = message->kinds.find(view(name));
    return entry == message->kinds.end() ? ZL_ICU_UNUSED : entry->second;
}

zl_icu_text zl_icu_message_format(zl_icu_message *message, const zl_icu_argument *arguments, int32_t count,
                                  UErrorCode *status) {
    // With no array at all, ICU would look arguments up by position.
    std::vector<UnicodeString> names(count + 1);
    std::vector<Formattable> values(count + 1);
    for (int32_t i = 0; i < count; i++) {
        names[i].setTo(false, arguments[i].name.units, arguments[i].name.count);
        values[i] = formattable(arguments[i]);
    }
    return text_of(message->format->format(names.data(), values.data(), count, message->output.remove(), *status));
}

int32_t zl_icu_message_parse(zl_icu_message *message, zl_icu_text text, UErrorCode *status) {
    int32_t count = 0;
    message->parsed.reset(message->format->parse(UnicodeString(text.units, text.count), count, *status));
    return message->parsed ? count : 0;
}

zl_icu_argument zl_icu_message_parsed(const zl_icu_message *message, int32_t index) {
    const Formattable &value = message->parsed[index];
    zl_icu_argument argument{};
    if (value.getType() == Formattable::kString) {
        argument.kind = ZL_ICU_STRING;
        argument.text = text_of(value.getString());
    } else if (value.getType() == Formattable::kDate) {
        argument.kind = ZL_ICU_DATE;
        argument.real = value.getDate();
    } else if (value.getType() == Formattable::kDouble) {
        argument.kind = ZL_ICU_DOUBLE;
        argument.real = value.getDouble();
    } else {
        argument.kind = ZL_ICU_INT64;
        argument.integer = value.getInt64();
    }
    return argument;
}
