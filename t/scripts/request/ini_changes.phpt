--TEST--
ini_set() checks access and values, and ini_restore() returns to the start
--INI--
precision=10
--FILE--
<?php
$one = $argc;
var_dump(ini_set('precision', 3), $one / 3 . '', ini_set('precision', -5), ini_set('post_max_size', '1M'));
ini_restore('precision');
var_dump($one / 3 . '', ini_get('no.such'), ini_parse_quantity('0x10K'), ini_parse_quantity('2 MB'));
--EXPECTF--
string(2) "10"
string(5) "0.333"
bool(false)
bool(false)

Warning: Invalid quantity "2 MB": unknown multiplier "B", interpreting as "2 " for backwards compatibility in %s on line 5
string(12) "0.3333333333"
bool(false)
int(16384)
int(2)
