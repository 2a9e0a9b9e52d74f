--TEST--
Running out of memory in a fetch leaves the cache unlocked
--INI--
apc.enable_cli=1
memory_limit=8M
--FILE--
<?php
apcu_store(['large' => str_repeat('x', 3 << 20), 'small' => 'still there']);
register_shutdown_function(fn() => print apcu_fetch('small'));
for ($copies = []; ;) $copies[] = apcu_fetch('large');
--EXPECTF--
Fatal error: Allowed memory size of 8388608 bytes exhausted (tried to allocate %d bytes) in %s on line %d
still there
