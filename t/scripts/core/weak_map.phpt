--TEST--
A WeakMap drops an entry with its key, in every map that has it
--FILE--
<?php
$key = new stdClass;
$other = new stdClass;
$map = new WeakMap;
$map[$key] = [1];
$map[$key][] = 2;
$map[$other] = 'kept';
$copy = clone $map;
$reference = WeakReference::create($key);
var_dump($map[$key], $reference === WeakReference::create($key));
unset($key);
var_dump(count($map), count($copy), $reference->get());
foreach ($map as $object => &$value) $value .= '!';
var_dump($map[$other], $copy[$other]);
--EXPECT--
array(2) {
  [0]=>
  int(1)
  [1]=>
  int(2)
}
bool(true)
int(1)
int(1)
NULL
string(5) "kept!"
string(4) "kept"
