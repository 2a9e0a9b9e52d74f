--TEST--
memory_limit bounds the tokens of one source text
--INI--
memory_limit=16M
--FILE--
<?php
echo count(eval('return [' . str_repeat('1,', 50000) . '];')), "\n";
eval('return [' . str_repeat('1,', 2000000) . '];');
--EXPECTF--
50000

Fatal error: Allowed memory size of 16777216 bytes exhausted (tried to %s) in %s on line %d
