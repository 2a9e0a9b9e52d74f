--TEST--
memory_limit in an inlined function is reported with its line
--INI--
zlife.jit_threshold=3
memory_limit=16M
--FILE--
<?php
register_shutdown_function(fn () => print "shut down\n");
function block(int $size) {
    return str_repeat('x', $size);
}
function hoard() {
    for ($round = 0; $round < 1000; $round++) {
        $kept = block($round < 900 ? 10 : 32 << 20);
    }
    return $kept;
}
hoard();
--EXPECTF--
Fatal error: Allowed memory size of 16777216 bytes exhausted (tried to allocate %d bytes) in %s on line 4
shut down
