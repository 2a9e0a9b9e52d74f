--TEST--
An autoloader may change the stack while it is being walked
--FILE--
<?php
$late = function ($name) { echo "late $name\n"; };
$first = function ($name) use (&$first, $late) { echo "first $name\n"; spl_autoload_unregister($first); spl_autoload_register($late); };
spl_autoload_register(function ($name) { echo "second $name\n"; });
spl_autoload_register($first, prepend: true);
var_dump(class_exists('Missing'), class_exists('\Other'), class_exists('not valid'), count(spl_autoload_functions()));
--EXPECT--
first Missing
late Missing
second Other
late Other
bool(false)
bool(false)
bool(false)
int(2)
