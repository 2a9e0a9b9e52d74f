--TEST--
mysqli against a real server: queries, statements, errors and transactions
--FILE--
<?php
$db = new mysqli('localhost', 'root', '', null, null, getenv('ZLIFE_TEST_MYSQL'));
$db->query('CREATE DATABASE with_mysqli');
$db->select_db('with_mysqli');
$db->query('CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, name TEXT, score DOUBLE, flags BIT(4))');
$db->query("INSERT INTO t VALUES (NULL, '" . $db->real_escape_string("o'\0b") . "', 0.1, 5)");
echo $db->insert_id, ' ', $db->affected_rows, "\n";

$insert = $db->prepare('INSERT INTO t (name, score) VALUES (?, ?)');
$insert->bind_param('sd', $name, $score);
foreach ([[str_repeat('x', 5000), 1 / 3], [null, 2]] as [$name, $score]) $insert->execute();

echo json_encode($db->query('SELECT * FROM t WHERE id = 1')->fetch_assoc()), "\n";
foreach ($db->execute_query('SELECT id, LENGTH(name) n, score FROM t WHERE id > ?', [1]) as $row) echo json_encode($row), "\n";
$select = $db->prepare('SELECT name FROM t WHERE id = 2');
$select->execute();
$select->bind_result($found);
var_dump($select->fetch(), $found === str_repeat('x', 5000), $select->fetch());

try {
    $db->query('SELECT 1; DROP TABLE t');
} catch (mysqli_sql_exception $e) {
    echo $e->getCode(), ' ', $e->getSqlState(), "\n";
}
$db->multi_query('SELECT 1; SELECT 2');
do echo $db->store_result()->fetch_column(); while ($db->next_result());
$db->begin_transaction();
$db->query('DELETE FROM t');
$db->rollback();
mysqli_report(MYSQLI_REPORT_OFF);
var_dump($db->prepare('SELECT nothing'), $db->errno, $db->query('SELECT 1; SELECT 2'));

$streaming = mysqli_query($db, 'SELECT id FROM t', MYSQLI_USE_RESULT);
echo $streaming->fetch_object()->id, "\n";
$db->close();
var_dump($streaming->fetch_row(), @$select->execute());
--EXPECT--
1 1
{"id":"1","name":"o'\u0000b","score":"0.1","flags":"5"}
{"id":2,"n":5000,"score":0.3333333333333333}
{"id":3,"n":null,"score":2}
bool(true)
bool(true)
NULL
1064 42000
12bool(false)
int(1054)
bool(false)
1
NULL
bool(false)
