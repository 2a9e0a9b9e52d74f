--TEST--
A time-out in a notice callback, with a large object and a prepared statement open, leaves nothing behind
--FILE--
<?php
$db = PDO::connect('pgsql:dbname=postgres;user=postgres;host=' . getenv('ZLIFE_TEST_PGSQL'), options: [PDO::ATTR_PERSISTENT => true]);
$db->beginTransaction();
$stream = $db->lobOpen($db->lobCreate(), 'w');
$statement = $db->prepare('SELECT 1');
$statement->execute();
$statement->execute();
$db->setNoticeCallback(function () {
    set_time_limit(1);
    for (;;);
});
$db->query("DO 'BEGIN RAISE NOTICE ''hello''; END'");
--EXPECTF--
Fatal error: Maximum execution time of 1 second exceeded in %s on line %d
