--TEST--
Names in constants, attributes, generators and callable types
--INI--
fatal_error_backtraces=0
--FILE--
<?php
try {
    constant('\Missing::VALUE');
} catch (Error $e) {
    echo $e->getMessage(), "\n";
}
class Shelf {
    const SIZE = 3;
    #[Label(__PROPERTY__)]
    public int $width = 0;
    static function take(callable $action): void {}
    static function run(): void { self::take('self::run'); }
}
echo constant('\Shelf::SIZE'), new ReflectionProperty('Shelf', 'width')->getAttributes()[0]->getArguments()[0], "\n";
Shelf::run();
$object = new class { function items() { yield 1; } };
var_dump($object->items()->__debugInfo()['function'] === $object::class . '::items');
eval('class Crate extends Shelf { function RUN(): void {} }');
--EXPECTF--
Class "Missing" not found
3width

Deprecated: Use of "self" in callables is deprecated in %s on line 11
bool(true)

Fatal error: Cannot make static method Shelf::RUN() non static in class Crate in %s(18) : eval()'d code on line 1
