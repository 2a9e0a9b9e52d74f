--TEST--
memory_limit holds when only a library's built-ins allocate
--INI--
memory_limit=4M
--FILE--
<?php
$kept = array_fill(0, 20000, null);
register_shutdown_function(fn() => var_dump(memory_get_usage() < 4.2 * 1024 * 1024));
for ($i = 0; $i < 20000; $i++) $kept[$i] = openssl_random_pseudo_bytes(1000);
echo "not reached\n";
--EXPECTF--
Fatal error: Allowed memory size of 4194304 bytes exhausted (tried to allocate %d bytes) in %s on line 4
bool(true)
