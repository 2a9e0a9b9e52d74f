--TEST--
Reading through two containers: absent keys, references, strings, objects, and a result that replaces its source
--FILE--
<?php
class Holder {
    public $rows = ['a' => [1, 2]];
    function read($key) { return $this->rows[$key] ?? 'none'; }
    function has($key) { return isset($this->rows[$key]); }
}
function read(array $grid, $row, $column) { return $grid[$row][$column]; }
function descend(array $tree) { $tree = $tree[0][0]; return $tree; }
set_error_handler(fn($level, $message) => print "$message\n");
$row = [5];
$holder = new Holder;
foreach ([['a' => 1], 'text', new ArrayObject([1 => 'kept']), null] as $holder->rows) {
    echo json_encode([$holder->read('a'), $holder->read(1), $holder->has(1)]), "\n";
}
echo json_encode([read([&$row], 0, 0), read(['ab'], '0', 1), read([[]], 0, 3), read([], 1, 2), descend([[[$row]]])]);
--EXPECT--
[1,"none",false]
["none","e",true]
["none","kept",true]
["none","none",false]
Undefined array key 3
Undefined array key 1
Trying to access array offset on null
[5,"b",null,null,[[5]]]
