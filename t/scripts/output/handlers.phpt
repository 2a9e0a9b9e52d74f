--TEST--
Output handlers get their modes, chunks and flags
--FILE--
<?php
ob_start(fn($text, $mode) => "[$mode:$text]", 4);
echo 'ab';
echo 'cd';
echo 'e';
ob_flush();
echo 'lost';
ob_clean();
ob_end_flush();
ob_start(fn() => false);
echo " passed on\n";
ob_end_flush();
ob_start(null, 0, PHP_OUTPUT_HANDLER_CLEANABLE);
var_dump(ob_end_clean(), ob_get_level(), ob_list_handlers());
--EXPECTF--
[1:abcd][4:e][0:lost][8:] passed on

Notice: ob_end_clean(): Failed to discard buffer of default output handler (0) in %s on line 14
bool(false)
int(1)
array(1) {
  [0]=>
  string(22) "default output handler"
}
