--TEST--
Reflection reads, writes and calls private members
--FILE--
<?php
class Safe { private static $opened = 0; private int $code = 1; public $shown { get => 'hooked'; } private function open($a, $b = 2) { return "$a$b$this->code"; } }
$safe = new ReflectionClass(Safe::class)->newInstanceWithoutConstructor();
$code = new ReflectionProperty($safe, 'code');
$code->setValue($safe, '7');
new ReflectionClass($safe)->setStaticPropertyValue('opened', 5);
$open = new ReflectionMethod($safe, 'open');
var_dump($code->getValue($safe), $open->invoke($safe, b: 4, a: 3), $open->getClosure($safe)(1), new ReflectionClass($safe)->getStaticProperties());
try {
    new ReflectionProperty($safe, 'shown')->getRawValue($safe);
} catch (Error $error) {
    echo $error->getMessage(), "\n";
}
--EXPECT--
int(7)
string(3) "347"
string(3) "127"
array(1) {
  ["opened"]=>
  int(5)
}
Must not read from virtual property Safe::$shown
