--TEST--
Endless recursion in PHP code alone meets memory_limit
--INI--
memory_limit=32M
--FILE--
<?php
function direct() { direct(); }
direct();
--EXPECTF--
Fatal error: Allowed memory size of 33554432 bytes exhausted %s
