--TEST--
An assignment's result is released when the old value's destructor throws
--FILE--
<?php
class Thrower { function __destruct() { throw new Exception('thrown'); } }
class Value { function __destruct() { echo "freed\n"; } }
class Holder { public $property; public static $shared; }

$cases = [
    'local' => function () { $old = new Thrower; var_dump($old = new Value); },
    'element' => function () { $list = [new Thrower]; var_dump($list[0] = new Value); },
    'property' => function () {
        $holder = new Holder;
        $holder->property = new Thrower;
        var_dump($holder->property = new Value);
    },
    'static' => function () {
        Holder::$shared = new Thrower;
        try { var_dump(Holder::$shared = new Value); } finally { Holder::$shared = null; }
    },
];
foreach ($cases as $name => $case) {
    // The second turn finds the instruction's cache filled.
    for ($turn = 0; $turn < 2; $turn++) {
        try { $case(); } catch (Exception) { echo "$name\n"; }
    }
}
--EXPECT--
freed
local
freed
local
freed
element
freed
element
freed
property
freed
property
freed
static
freed
static
