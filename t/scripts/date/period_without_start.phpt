--TEST--
A period may be restored with no start, and listed zones can be parsed
--FILE--
<?php
$period = DatePeriod::__set_state(['start' => null, 'end' => null, 'current' => null, 'recurrences' => 1,
    'interval' => new DateInterval('P1D'), 'include_start_date' => false, 'include_end_date' => false]);
var_dump($period->start);
try {
    iterator_to_array($period);
} catch (Error $e) {
    echo $e::class, "\n";
}
$zones = array_filter(array_column(array_merge(...array_values(timezone_abbreviations_list())), 'timezone_id'));
var_dump(array_filter($zones, fn($zone) => !date_create("2020-01-01 $zone")));
--EXPECT--
NULL
DateObjectError
array(0) {
}
