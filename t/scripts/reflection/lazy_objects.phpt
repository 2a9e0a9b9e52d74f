--TEST--
A ghost is rolled back when its initializer throws, and a proxy forwards
--FILE--
<?php
class Row { public int $id; public $name = 'none'; }
$class = new ReflectionClass(Row::class);
$attempts = 0;
$ghost = $class->newLazyGhost(function (Row $row) use (&$attempts) {
    $row->name = 'loaded';
    if (++$attempts === 1) throw new Exception('not yet');
});
$class->getProperty('id')->setRawValueWithoutLazyInitialization($ghost, 4);
try {
    echo $ghost->id, "\n", $ghost->name;
} catch (Exception $exception) {
    echo $exception->getMessage(), "\n";
}
var_dump($class->isUninitializedLazyObject($ghost), (array) $ghost, $ghost->name);
$real = new Row;
$proxy = $class->newLazyProxy(fn() => $real);
$proxy->name = 'through';
$copy = clone $proxy;
$copy->name = 'apart';
var_dump($real->name, $proxy->name, $copy->name);
--EXPECT--
4
not yet
bool(true)
array(1) {
  ["id"]=>
  int(4)
}
string(6) "loaded"
string(7) "through"
string(7) "through"
string(5) "apart"
