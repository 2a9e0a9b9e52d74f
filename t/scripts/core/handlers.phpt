--TEST--
Error handlers form a stack, each with its own mask
--FILE--
<?php
set_error_handler(function ($level, $message) { echo "outer: $message\n"; }, E_USER_NOTICE);
var_dump(set_error_handler(null) instanceof Closure, get_error_handler());
restore_error_handler();
trigger_error('heard');
@trigger_error('not heard', E_USER_WARNING);
$list = [1];
define('FROZEN', [&$list]);
$list[] = 2;
var_dump(FROZEN, defined('FROZEN'), constant('PHP_INT_SIZE'));
--EXPECT--
bool(true)
NULL
outer: heard
array(1) {
  [0]=>
  array(1) {
    [0]=>
    int(1)
  }
}
bool(true)
int(8)
