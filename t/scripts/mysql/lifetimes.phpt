--TEST--
A statement's rows outlive its connection, and closing a statement disturbs no other
--FILE--
<?php
$connect = fn() => new mysqli('localhost', 'root', '', 'mysql', null, getenv('ZLIFE_TEST_MYSQL'));
$db = $connect();
$statement = $db->prepare('SELECT seq FROM seq_1_to_3');
$statement->execute();
$statement->store_result();
$statement->bind_result($number);
$statement->fetch();
$db->close();
do echo $number; while ($statement->fetch());
echo "\n";

$db = $connect();
$finished = function () use ($db) {
    $statement = $db->prepare('SELECT seq FROM seq_1_to_3');
    $statement->execute();
    $statement->store_result();
    return $statement;
};
$old = $finished();
$db->multi_query('SELECT 1; SELECT 2');
echo $db->store_result()->fetch_column();
unset($old);
echo $db->next_result() ? $db->store_result()->fetch_column() : 'lost', "\n";
$old = $finished();
$streaming = $db->query('SELECT seq FROM seq_1_to_3', MYSQLI_USE_RESULT);
echo $streaming->fetch_column();
unset($old);
echo $streaming->fetch_column(), $streaming->fetch_column(), "\n";
unset($streaming);

$db->query('CREATE OR REPLACE PROCEDURE lifetimes() BEGIN SELECT 1; SELECT 2; END');
$pdo = new PDO('mysql:dbname=mysql;unix_socket=' . getenv('ZLIFE_TEST_MYSQL'), 'root', '', [PDO::ATTR_EMULATE_PREPARES => false]);
$call = $pdo->query('SELECT seq FROM seq_1_to_3');
$call = $pdo->query('CALL lifetimes()');
echo $call->fetchColumn(), $call->nextRowset() ? $call->fetchColumn() : 'lost', "\n";
$call = null;
echo $pdo->query('SELECT 3')->fetchColumn(), "\n";
$db->query('DROP PROCEDURE lifetimes');
--EXPECT--
123
12
123
12
3
