--TEST--
SQLite calls PHP functions, and a fatal error inside one ends the request cleanly
--INI--
memory_limit=8M
--FILE--
<?php
$db = new SQLite3(':memory:');
$db->exec('CREATE TABLE t (n); INSERT INTO t VALUES (1), (2.5), (NULL)');
$db->createAggregate('joined', fn($all, $row, $n) => "$all<$n>", fn($all) => $all);
echo $db->querySingle('SELECT joined(n) FROM t'), "\n";
$insert = $db->prepare('INSERT INTO t VALUES (:n)');
$insert->bindValue('n', 'once');
$insert->execute();
echo json_encode($db->query('SELECT n FROM t')->fetchAll(SQLITE3_NUM)), "\n";

$pdo = PDO::connect('sqlite::memory:');
$pdo->createFunction('huge', fn() => str_repeat('x', 1 << 26));
$pdo->query('SELECT huge()');
--EXPECTF--
<1><2.5><>
[[1],[2.5],[null],["once"]]

Fatal error: Allowed memory size of 8388608 bytes exhausted %s
