--TEST--
Dates, intervals and periods serialise, parse by format and iterate
--FILE--
<?php
$date = DateTime::createFromFormat('!d/m/Y H:i T', '31/01/2024 09:05 CEST');
echo $text = serialize($date), "\n";
var_dump(unserialize($text) == $date, DateTime::createFromFormat('Y-m-d', '2024-02-x'), DateTime::getLastErrors()['errors']);
foreach (new DatePeriod($date, DateInterval::createFromDateString('last day of next month'), 2, DatePeriod::EXCLUDE_START_DATE) as $key => $day) {
    echo $key, $day->format(' l jS F o-W'), "\n";
}
try {
    new DateTime('half past nine');
} catch (DateMalformedStringException $error) {
    echo $error->getMessage(), "\n";
}
--EXPECT--
O:8:"DateTime":3:{s:4:"date";s:26:"2024-01-31 09:05:00.000000";s:13:"timezone_type";i:2;s:8:"timezone";s:4:"CEST";}
bool(true)
bool(false)
array(1) {
  [8]=>
  string(34) "A two digit day could not be found"
}
0 Thursday 29th February 2024-09
1 Sunday 31st March 2024-13
Failed to parse time string (half past nine) at position 0 (h): The timezone could not be found in the database
