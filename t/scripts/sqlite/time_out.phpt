--TEST--
A time-out in an aggregate, in the middle of a query, leaves nothing behind
--FILE--
<?php
$db = new SQLite3(':memory:');
$db->exec("CREATE TABLE t (a); INSERT INTO t VALUES (x'00'), (2); BEGIN");
$blob = $db->openBlob('t', 'a', 1);
$unread = $db->query('SELECT * FROM t');
$db->createAggregate('endless', function ($state, $row) {
    set_time_limit(1);
    while ($row > 1);
    return [$row];
}, fn($state) => 0);
$db->query('SELECT endless(a) FROM t');
--EXPECTF--
Fatal error: Maximum execution time of 1 second exceeded in %s on line %d
