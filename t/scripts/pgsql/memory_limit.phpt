--TEST--
Running out of memory in the middle of COPY leaves nothing behind
--INI--
memory_limit=4M
--FILE--
<?php
$db = pg_pconnect('dbname=postgres user=postgres host=' . getenv('ZLIFE_TEST_PGSQL'));
pg_trace('/dev/null', 'w', $db);
$held = pg_query($db, "BEGIN; DO 'BEGIN RAISE NOTICE ''kept''; END'");
pg_copy_to($db, "(SELECT repeat('x', 1000) FROM generate_series(1, 20000))");
--EXPECTF--
Fatal error: Allowed memory size of 4194304 bytes exhausted (tried to allocate %d bytes) in %s on line %d
