--TEST--
Arithmetic across the changes to and from summer time
--FILE--
<?php
$zone = new DateTimeZone('America/New_York');
foreach (['2021-03-14 01:30', '2021-11-07 00:30', '2050-03-12 02:30'] as $text) {
    $start = new DateTimeImmutable($text, $zone);
    foreach (['PT1H', 'PT2H', 'P1D', 'P1M1DT1H'] as $step) {
        $end = $start->add(new DateInterval($step));
        echo $end->format('c T'), ' ', $start->diff($end)->format('%R %m %d %h:%I %a'), "\n";
    }
}
--EXPECT--
2021-03-14T03:30:00-04:00 EDT + 0 0 1:00 0
2021-03-14T04:30:00-04:00 EDT + 0 0 2:00 0
2021-03-15T01:30:00-04:00 EDT + 0 1 0:00 1
2021-04-15T02:30:00-04:00 EDT + 1 1 1:00 32
2021-11-07T01:30:00-04:00 EDT + 0 0 1:00 0
2021-11-07T01:30:00-05:00 EST + 0 0 2:00 0
2021-11-08T00:30:00-05:00 EST + 0 1 0:00 1
2021-12-08T01:30:00-05:00 EST + 1 1 1:00 31
2050-03-12T03:30:00-05:00 EST + 0 0 1:00 0
2050-03-12T04:30:00-05:00 EST + 0 0 2:00 0
2050-03-13T03:30:00-04:00 EDT + 0 1 1:00 1
2050-04-13T03:30:00-04:00 EDT + 1 1 1:00 32
