--TEST--
A collator's sort survives an error handler that replaces the element being compared
--FILE--
<?php
$text = str_repeat('7', 3) . ' and more';
$list = [new stdClass, &$text];
set_error_handler(function () use (&$text) { $text = str_repeat('x', 11); });
var_dump((new Collator('en'))->sort($list, Collator::SORT_NUMERIC), get_debug_type($list[0]));
--EXPECT--
bool(true)
string(8) "stdClass"
