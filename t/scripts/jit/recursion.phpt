--TEST--
Compiled recursion may go deep, and ends in memory_limit when it runs away
--INI--
zlife.jit_threshold=3
memory_limit=16M
--FILE--
<?php
function depth(int $left) {
    return $left === 0 ? 0 : 1 + depth($left - 1);
}
var_dump(depth(20000));
depth(-1);
--EXPECTF--
int(20000)

Fatal error: Allowed memory size of 16777216 bytes exhausted (tried to allocate %d bytes) in %s on line 3
