--TEST--
Repeated writes to dynamic properties leave copies alone, and references to typed ones stay typed
--FILE--
<?php
function change(stdClass $object) { $object->count++; $object->text .= 7; $object->list[] = 1; $object->flag = true; }
$object = (object) ['count' => 0, 'text' => '', 'list' => [], 'flag' => false];
for ($i = 0; $i < 3; $i++) {
    $copies[] = (array) $object;
    $clones[] = clone $object;
    change($object);
}
echo json_encode([$object, $copies[1], $clones[2]]), "\n";

class Counter { public int $value = 0; public static int $shared = 0; }
function set(&$place, $value) { $place = $value; }
$counter = new Counter;
foreach ([1, '2', 'x'] as $value) {
    try { set($counter->value, $value); } catch (TypeError) { echo 'refused '; }
    try { set(Counter::$shared, $value); } catch (TypeError) { echo 'refused '; }
}
echo json_encode([$counter->value, Counter::$shared]);
--EXPECT--
[{"count":3,"text":"777","list":[1,1,1],"flag":true},{"count":1,"text":"7","list":[1],"flag":true},{"count":2,"text":"77","list":[1,1],"flag":true}]
refused refused [2,2]
