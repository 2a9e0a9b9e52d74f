--TEST--
max_execution_time ends a compiled loop that calls nothing
--INI--
zlife.jit_threshold=3
max_execution_time=1
--FILE--
<?php
register_shutdown_function(fn () => print "shut down\n");
function spin() {
    for ($state = 1; $state !== 0; $state = $state * 5 & 0xffff);
}
spin();
--EXPECTF--
Fatal error: Maximum execution time of 1 second exceeded in %s on line 4
shut down
