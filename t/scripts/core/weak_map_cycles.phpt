--TEST--
An entry whose value is all that holds its key is collected
--FILE--
<?php
$map = new WeakMap;
$kept = new stdClass;
$chained = new stdClass;
$lost = new stdClass;
$map[$chained] = [$chained];
$map[$kept] = $chained;
$map[$lost] = [$lost];
unset($chained, $lost);
gc_collect_cycles();
var_dump(count($map));
unset($kept);
gc_collect_cycles();
var_dump(count($map));
--EXPECT--
int(2)
int(0)
