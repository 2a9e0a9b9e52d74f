--TEST--
Endless distinct eval() texts end in memory_limit, and the same text again costs nothing
--INI--
memory_limit=8M
--FILE--
<?php
$padding = str_repeat('a', 100000);
for ($i = 0; $i < 2000; $i++) eval("return '$padding';");
echo "same text\n";
for ($i = 0; $i < 2000; $i++) eval("return '$padding$i';");
echo "not reached\n";
--EXPECTF--
same text

Fatal error: Allowed memory size of 8388608 bytes exhausted (tried to allocate %d bytes) in %s on line 5
