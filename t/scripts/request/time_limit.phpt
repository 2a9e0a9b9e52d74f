--TEST--
A time limit ends an endless loop, and shutdown functions still run
--FILE--
<?php
register_shutdown_function(fn() => var_dump(connection_status(), error_get_last()['type']));
set_time_limit(1);
for (;;);
--EXPECTF--

Fatal error: Maximum execution time of 1 second exceeded in %s on line 4
int(2)
int(1)
