--TEST--
Rows keep their keys right when names repeat, look like numbers, or change with the schema
--FILE--
<?php
$db = new SQLite3(':memory:');
$db->exec('CREATE TABLE t (a); INSERT INTO t VALUES (1), (2)');
foreach ([SQLITE3_ASSOC, SQLITE3_NUM, SQLITE3_BOTH, 0] as $mode) {
    echo json_encode($db->query("SELECT a, 'x' AS \"0\", 'y' AS a FROM t")->fetchArray($mode)), "\n";
}
$all = $db->prepare('SELECT * FROM t');
$result = $all->execute();
$first = $result->fetchArray(SQLITE3_ASSOC);
$first['added'] = true;
echo json_encode([$first, $result->fetchArray(SQLITE3_ASSOC), $result->fetchArray()]), "\n";
$db->exec('ALTER TABLE t ADD b DEFAULT 5');
echo json_encode($all->execute()->fetchArray()), "\n";

$pdo = new PDO('sqlite::memory:', options: [PDO::ATTR_CASE => PDO::CASE_UPPER]);
$statement = $pdo->prepare('SELECT 1 AS name, 2 AS "2", 3 AS Name, 4 AS x');
foreach ([PDO::FETCH_BOTH, PDO::FETCH_ASSOC, PDO::FETCH_NUM, PDO::FETCH_NAMED, PDO::FETCH_OBJ] as $mode) {
    $statement->execute();
    echo json_encode($statement->fetch($mode)), "\n";
}
--EXPECT--
{"a":"y","0":"x"}
[1,"x","y"]
{"0":"x","a":"y","1":"x","2":"y"}
[]
[{"a":1,"added":true},{"a":2},false]
{"0":1,"a":1,"1":5,"b":5}
{"NAME":3,"0":1,"2":2,"1":2,"X":4,"3":4}
{"NAME":3,"2":2,"X":4}
[1,2,3,4]
{"NAME":[1,3],"2":2,"X":4}
{"NAME":3,"2":2,"X":4}
