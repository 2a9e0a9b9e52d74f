--TEST--
A time-out amid unread rows, a transaction and an unanswered query leaves nothing behind
--FILE--
<?php
$connect = fn(string $host) => new mysqli($host, 'root', '', 'mysql', null, getenv('ZLIFE_TEST_MYSQL'));
$streaming = $connect('p:localhost');
$streaming->begin_transaction();
$statement = $streaming->prepare('SELECT ?');
$statement->execute([1]);
$statement->store_result();
$rows = $streaming->query('SELECT seq FROM seq_1_to_100000', MYSQLI_USE_RESULT);
echo $rows->fetch_column(), "\n";
$awaiting = $connect('p:localhost');
$unused = $awaiting->prepare('SELECT 1');
$awaiting->query('SELECT SLEEP(3)', MYSQLI_ASYNC);
$several = $connect('p:localhost');
$several->multi_query('SELECT 1; SELECT 2');
$pdo = new PDO('mysql:dbname=mysql;unix_socket=' . getenv('ZLIFE_TEST_MYSQL'), 'root');
$unread = $pdo->query('SELECT 1; SELECT 2');
set_time_limit(1);
for (;;);
--EXPECTF--
1

Fatal error: Maximum execution time of 1 second exceeded in %s on line %d
