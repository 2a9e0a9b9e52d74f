--TEST--
Fields out of order, short offsets, and a subclass's uninitialised property
--FILE--
<?php
foreach ([['z Y', '16 2016'], ['A g', 'pm 3']] as [$format, $text]) {
    echo json_encode(date_parse_from_format($format, $text)['errors']), "\n";
}
echo timezone_open('+11:')->getName(), ' ', gmdate('p', 0), "\n";
class Deadline extends DateTime { public int $days; }
var_dump(new Deadline('@0'));
--EXPECT--
["A 'day of year' can only come after a year has been found"]
["Meridian can only come after an hour has been found"]
+11:00 Z
object(Deadline)#1 (3) {
  ["date"]=>
  string(26) "1970-01-01 00:00:00.000000"
  ["timezone_type"]=>
  int(1)
  ["timezone"]=>
  string(6) "+00:00"
}
