--TEST--
Running out of memory while a statement's rows are read leaves nothing behind
--INI--
memory_limit=4M
--FILE--
<?php
$db = new mysqli('p:localhost', 'root', '', 'mysql', null, getenv('ZLIFE_TEST_MYSQL'));
$held = $db->query('SELECT 1');
$db->execute_query('SELECT REPEAT(?, 1000) FROM seq_1_to_20000', ['x']);
--EXPECTF--
Fatal error: Allowed memory size of 4194304 bytes exhausted (tried to allocate %d bytes) in %s on line %d
