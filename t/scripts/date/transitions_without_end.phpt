--TEST--
Transitions follow the zone's rule as far as asked, until memory_limit
--INI--
memory_limit=8M
--FILE--
<?php
echo count((new DateTimeZone('Asia/Tokyo'))->getTransitions(3, PHP_INT_MAX)), "\n";
$london = new DateTimeZone('Europe/London');
echo implode("\n", array_column($london->getTransitions(4102444800, 4133980800), 'time')), "\n";
$london->getTransitions(3, PHP_INT_MAX);
--EXPECTF--
1
2100-01-01T00:00:00+00:00
2100-03-28T01:00:00+00:00
2100-10-31T01:00:00+00:00

Fatal error: Allowed memory size of 8388608 bytes exhausted (tried to allocate %d bytes) in %s on line 5
