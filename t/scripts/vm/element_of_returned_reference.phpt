--TEST--
An element of an array that a call returns by reference can be passed either way
--FILE--
<?php
class Box {
    public $items = [0, ['deep' => 0]];
    public $child;
    function &items() { return $this->items; }
    function &child() { return $this->child; }
    function copy() { return $this->items; }
}
function increment(&$number) { $number++; }
function same($value) { return $value; }

$box = new Box;
$box->child = (object) ['count' => 0];
for ($i = $sum = 0; $i < 500; $i++) {
    increment($box->items()[0]);
    increment($box->items()[1]['deep']);
    increment($box->child()->count);
    increment($box->copy()[0]);
    $sum += same($box->items()[0]) + same($box->child()->count) + same($box->items()[1]['deep']);
}
echo json_encode($box), " $sum\n";
--EXPECT--
{"items":[500,{"deep":500}],"child":{"count":500}} 375750
