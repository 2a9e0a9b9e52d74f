--TEST--
Asking again for a built-in constant's attributes takes no more memory
--FILE--
<?php
$constant = new ReflectionConstant('E_STRICT');
$first = $constant->getAttributes()[0];
$before = memory_get_usage();
for ($i = 0; $i < 5000; $i++) $constant->getAttributes();
var_dump(memory_get_usage() - $before < 100000, $first->getName(), $first->getArguments()['since']);
--EXPECT--
bool(true)
string(10) "Deprecated"
string(3) "8.4"
