--TEST--
Calendars and time zones, and their trade with ext/date and IntlDateFormatter
--FILE--
<?php
$calendar = IntlCalendar::fromDateTime(new DateTime('2024-01-31 12:00 Europe/Paris'), 'fr_FR');
$calendar->add(IntlCalendar::FIELD_MONTH, 1);
echo $calendar->toDateTime()->format('c e'), ' ', $calendar->getFirstDayOfWeek(), "\n";
echo $calendar->getActualMaximum(IntlCalendar::FIELD_DAY_OF_YEAR), "\n";
echo (clone $calendar)->fieldDifference(1735686000000, IntlCalendar::FIELD_MONTH), "\n";
$hebrew = IntlCalendar::createInstance('UTC', 'en@calendar=hebrew');
$hebrew->setTime($calendar->getTime());
echo get_class($hebrew), ' ', IntlDateFormatter::formatObject($hebrew, 'y/d', 'en'), "\n";
$formatter = new IntlDateFormatter('en', 0, 0, null, $calendar, 'yyyy-MM-dd HH:mm VV');
echo $formatter->format(0), ' ', $formatter->getTimeZone()->getDSTSavings(), "\n";
$zone = IntlTimeZone::fromDateTimeZone(new DateTimeZone('+05:30'));
$zone->getOffset(0, false, $raw, $dst);
echo $zone->getID(), " $raw $dst ", $zone->toDateTimeZone()->getName(), "\n";
echo IntlTimeZone::getCanonicalID('Portugal'), ' ', IntlTimeZone::getWindowsID('Asia/Tokyo'), "\n";
echo json_encode(iterator_to_array(IntlTimeZone::createEnumeration('NL'))), "\n";
var_dump(IntlGregorianCalendar::createFromDate(2000, 0, 1)->isLeapYear(1900));
try {
    $calendar->setTimeZone('Nowhere');
} catch (IntlException $e) {
    echo $e->getMessage(), "\n";
}
--EXPECT--
2024-02-29T12:00:00+01:00 Europe/Paris 2
366
10
IntlCalendar 5784/20
1970-01-01 01:00 Europe/Paris 3600000
GMT+05:30 19800000 0 +05:30
Europe/Lisbon Tokyo Standard Time
["Europe\/Amsterdam"]
bool(false)
IntlCalendar::setTimeZone(): No such time zone: "Nowhere"
