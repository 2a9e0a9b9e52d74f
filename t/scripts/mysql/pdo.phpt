--TEST--
PDO's MySQL driver gives the same rows with emulated and with real prepared statements
--FILE--
<?php
$db = PDO::connect('mysql:charset=utf8mb4;unix_socket=' . getenv('ZLIFE_TEST_MYSQL'), 'root');
$db->exec('CREATE DATABASE with_pdo; USE with_pdo; CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, name TEXT)');
foreach ([true, false] as $emulates) {
    $db->setAttribute(PDO::ATTR_EMULATE_PREPARES, $emulates);
    $db->beginTransaction();
    $db->prepare('INSERT INTO t (name) VALUES (:name)')->execute(['name' => "é'); -- ?"]);
    $select = $db->prepare("SELECT ':x' mark, name, 1.5e0 f FROM t WHERE id = ?");
    $select->execute([$db->lastInsertId()]);
    echo json_encode($select->fetchAll(PDO::FETCH_ASSOC), JSON_UNESCAPED_UNICODE), "\n";
    $db->rollBack();
    try {
        $db->query('SELECT * FROM missing');
    } catch (PDOException $e) {
        echo $e->getCode(), ' ', $db->query('SELECT COUNT(*) FROM t')->fetchColumn(), "\n";
    }
}
try {
    new PDO('mysql:unix_socket=' . __DIR__ . '/nobody');
} catch (PDOException $e) {
    echo $e->getCode(), "\n";
}
--EXPECT--
[{"mark":":x","name":"é'); -- ?","f":1.5}]
42S02 0
[{"mark":":x","name":"é'); -- ?","f":1.5}]
42S02 0
2002
