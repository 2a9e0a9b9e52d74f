--TEST--
References, shared objects, typed properties and bad input
--FILE--
<?php
class Node { public ?Node $next = null; protected float $weight = 1; private $note = 'n'; }
$node = new Node();
$node->next = $node;
$data = [$node, 'number' => 1];
$data[] = &$data['number'];
echo addcslashes($text = serialize($data), "\0"), "\n";
var_dump(unserialize($text));
var_dump(unserialize('O:4:"Node":0:{}', ['allowed_classes' => false]));
attempt(fn() => unserialize('O:4:"Node":1:{s:4:"next";i:1;}'));
var_dump(unserialize('a:2:{i:0;i:1;i:1;R:9;}'), @unserialize(str_repeat('a:1:{i:0;', 5000)));
function attempt(callable $action): void {
    try {
        var_dump($action());
    } catch (Throwable $error) {
        echo $error::class, ": ", $error->getMessage(), "\n";
    }
}
--EXPECTF--
a:3:{i:0;O:4:"Node":3:{s:4:"next";r:2;s:9:"\000*\000weight";d:1;s:10:"\000Node\000note";s:1:"n";}s:6:"number";i:1;i:1;R:6;}
array(3) {
  [0]=>
  object(Node)#2 (3) {
    ["next"]=>
    *RECURSION*
    ["weight":protected]=>
    float(1)
    ["note":"Node":private]=>
    string(1) "n"
  }
  ["number"]=>
  &int(1)
  [1]=>
  &int(1)
}
object(__PHP_Incomplete_Class)#3 (1) {
  ["__PHP_Incomplete_Class_Name"]=>
  string(4) "Node"
}
TypeError: Cannot assign int to property Node::$next of type ?Node

Warning: unserialize(): Error at offset 21 of 22 bytes in %s on line 11
bool(false)
bool(false)
