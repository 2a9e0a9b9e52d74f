// The formats that strtotime() knows. The longest match wins, and of two equally long the first.
// Each gives a recipe, whose letters parse.c explains.
#include "ext/date/parse.h"

const char *zl_next_date_token(const char **cursor) {
    const unsigned char *marker = NULL;
    const unsigned char **next = (const unsigned char **)cursor;
    /*!re2c
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = "(*next)";
    re2c:define:YYMARKER = marker;
    re2c:yyfill:enable = 0;

    digit = [0-9];
    blank = [ \t];
    space = blank+ | ("\xc2\xa0")+ | ("\xe2\x80\xaf")+;
    fraction = "." digit+;

    hour24 = [01]? digit | "2" [0-4];
    hour24_padded = [01] digit | "2" [0-4];
    hour12 = "0"? [1-9] | "1" [0-2];
    minute = [0-5]? digit;
    minute_padded = [0-5] digit;
    second = minute | "60";
    second_padded = minute_padded | "60";
    meridian = [AaPp] "."? [Mm] "."? [\x00\t ];

    zone_name = "("? [A-Za-z]{1,6} ")"? | [A-Z] [a-z]+ [_/-] [A-Za-z]+ ([_/-] [A-Za-z]+)*;
    zone_offset = "GMT"? [+-] (hour24 (":"? minute)? | hour24_padded minute_padded second_padded
                              | hour24_padded ":" minute_padded ":" second_padded);
    zone = zone_offset | zone_name;

    month = "0"? digit | "1" [0-2];
    month_padded = "0" digit | "1" [0-2];
    day = ([0-2]? digit | "3" [01]) ("st" | "nd" | "rd" | "th")?;
    day_padded = [0-2] digit | "3" [01];
    year = digit{1,4};
    year2 = digit{2};
    year4 = digit{4};
    day_of_year = "00" [1-9] | "0" [1-9] digit | [12] digit digit | "3" [0-5] digit | "36" [0-6];
    week = "0" [1-9] | [1-4] digit | "5" [0-3];

    day_full = 'sunday' | 'monday' | 'tuesday' | 'wednesday' | 'thursday' | 'friday' | 'saturday';
    day_short = 'sun' | 'mon' | 'tue' | 'wed' | 'thu' | 'fri' | 'sat';
    day_name = day_full 's'? | day_short | 'weekday' 's'?;
    month_full = 'january' | 'february' | 'march' | 'april' | 'may' | 'june' | 'july' | 'august' | 'september'
               | 'october' | 'november' | 'december';
    month_short = 'jan' | 'feb' | 'mar' | 'apr' | 'may' | 'jun' | 'jul' | 'aug' | 'sep' | 'sept' | 'oct' | 'nov' | 'dec';
    month_roman = "I" | "II" | "III" | "IV" | "V" | "VI" | "VII" | "VIII" | "IX" | "X" | "XI" | "XII";
    month_name = month_full | month_short | month_roman;

    time12 = hour12 ([:.] minute_padded | [:.] minute [:.] second_padded)? space? meridian;
    time12_colon = hour12 ([:.] minute_padded | [:.] minute [:.] second_padded) space? meridian;
    time24 = 't'? hour24 [:.] minute ([:.] second)?;
    time24_zone = 't'? hour24 [:.] minute [:.] second_padded space? zone;
    iso_stamp = year4 "-" month_padded "-" day_padded "T" hour24_padded ":" minute_padded ":" second_padded;
    gap = [ .\t-]*;
    month_and_day = month_name gap day ([,.stndrh\t ]+ | [\x00]);

    ordinal = 'first' | 'second' | 'third' | 'fourth' | 'fifth' | 'sixth' | 'seventh' | 'eight' | 'eighth' | 'ninth'
            | 'tenth' | 'eleventh' | 'twelfth';
    direction = 'next' | 'last' | 'previous' | 'this';
    unit = 'ms' | "\xc2\xb5" 's' | ('msec' | 'millisecond' | "\xc2\xb5" 'sec' | 'microsecond' | 'usec' | 'sec' | 'second'
         | 'min' | 'minute' | 'hour' | 'day' | 'fortnight' | 'forthnight' | 'month' | 'year') 's'? | 'weeks' | day_name;

    'ago'                                                        { return "<"; }
    'yesterday'                                                  { return "0["; }
    'now'                                                        { return ""; }
    'noon'                                                       { return "0TN"; }
    'midnight' | 'today'                                         { return "0"; }
    'tomorrow'                                                   { return "0]"; }
    "@" "-"? digit+ ("." digit{0,6})?                            { return "@"; }
    'first day of' | 'last day of'                               { return "E"; }
    ('back of ' | 'front of ') hour24 (space? meridian)?         { return "0TQ"; }
    (ordinal | direction) space (day_full 's'? | day_short) space 'of' { return "O"; }
    time12                                                       { return "Th::a"; }
    hour12 ":" minute_padded ":" second_padded [:.] digit+ meridian { return "This,a"; }
    't' hour24 | time24 | 't'? hour24 [:.] minute [:.] second fraction { return "Th::."; }
    't'? hour24_padded minute_padded                             { return "4"; }
    't'? hour24_padded minute_padded second_padded               { return "This"; }
    month "/" day ("/" year)?                                    { return "Dmd/"; }
    [+-]? year4 "-" month_padded "-" day_padded | year4 "/" month_padded "/" day_padded "/"? | year4 "/" month "/" day
                                                                 { return "DXmd"; }
    year2 "-" month_padded "-" day_padded                        { return "DYmd"; }
    [+-] digit{5,19} "-" month_padded "-" day_padded             { return "DXmd"; }
    year4 "-" month                                              { return "DYm1"; }
    year "-" month "-" day                                       { return "DYmd"; }
    day gap month_name [ .-]* year                               { return "DdMY"; }
    day [.\t-] month [.-] year4 | day [.\t] month "." year2      { return "DdmY"; }
    month_name gap year4                                         { return "DMY1"; }
    year4 gap month_name                                         { return "DYM1"; }
    month_name gap day [,.stndrh\t ]+ year | month_and_day       { return "DMdY"; }
    day gap month_name                                           { return "DdM"; }
    year4 month_padded day_padded                                { return "Dymd"; }
    year4 month_padded day_padded ("T" hour24 ":" minute_padded ":" second_padded | 't' hour24 minute_padded second_padded)
    | iso_stamp fraction zone_offset?
    | year4 "-" month "-" day "T" hour24 ":" minute ":" second
    | year4 ":" month_padded ":" day_padded " " hour24_padded ":" minute_padded ":" second_padded
                                                                 { return "TDymdhis.z"; }
    year4 [.-]? day_of_year                                      { return "DYj"; }
    year4 "-"? "W" week ("-"? [0-7])?                            { return "DyW"; }
    month_short "-" day_padded "-" year                          { return "DMdY"; }
    year "-" month_short "-" day_padded                          { return "DYMd"; }
    day "/" month_short "/" year4 ":" hour24_padded ":" minute_padded ":" second_padded space zone_offset
                                                                 { return "TDdMyhisz"; }
    year4                                                        { return "y"; }
    day_name                                                     { return "w"; }
    direction space 'week'                                       { return "RK"; }
    (ordinal | direction) space unit                             { return "R"; }
    month_full | month_short                                     { return "DM"; }
    zone                                                         { return "z"; }
    month_and_day time12_colon                                   { return "DMdTh::a"; }
    month_and_day (time24 | time24_zone)                         { return "DMdTh::z"; }
    [+-]* blank* digit{1,13} space? (unit | 'week')              { return "+"; }
    [\x00\n.,] | space                                           { return ""; }
    *                                                            { return NULL; }
    */
}
