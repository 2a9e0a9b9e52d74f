--TEST--
An autoloader may add another while the stack is being walked
--FILE--
<?php
$late = function ($name) { echo "late $name\n"; };
$first = function ($name) use ($late) { echo "first $name\n"; spl_autoload_register($late); };
spl_autoload_register(function ($name) { echo "second $name\n"; });
spl_autoload_register($first, prepend: true);
var_dump(class_exists('Missing'), spl_autoload_unregister($first), class_exists('\Other'), class_exists('not valid'));
--EXPECT--
first Missing
second Missing
late Missing
second Other
late Other
bool(false)
bool(true)
bool(false)
bool(false)
