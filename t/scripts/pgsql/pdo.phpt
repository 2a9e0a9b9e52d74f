--TEST--
PDO's PostgreSQL driver: types, quoting rules and errors, with and without emulation
--FILE--
<?php
$db = PDO::connect('pgsql:dbname=postgres;host=' . getenv('ZLIFE_TEST_PGSQL'), 'postgres');
$db->exec('CREATE TEMP TABLE t (id serial, name text, data bytea, flag bool)');
foreach ([false, true] as $emulates) {
    $db->setAttribute(PDO::ATTR_EMULATE_PREPARES, $emulates);
    $insert = $db->prepare('INSERT INTO t (name, data, flag) VALUES (:name || :name, :data, :flag)');
    $insert->bindValue('name', "\\'");
    $insert->bindValue('data', "\0\xff", PDO::PARAM_LOB);
    $insert->bindValue('flag', false, PDO::PARAM_BOOL);
    $insert->execute();
    $select = $db->prepare("SELECT '\\' a, \$q\$ ? \$q\$ b, '{}'::jsonb ?? 'k' c, name, flag, data FROM t WHERE id = ?");
    $select->execute([$db->lastInsertId()]);
    $row = $select->fetch(PDO::FETCH_NUM);
    echo bin2hex(stream_get_contents(array_pop($row))), json_encode($row), "\n";
}
try {
    $db->query('SELECT * FROM missing');
} catch (PDOException $e) {
    echo $e->getCode();
}
--EXPECT--
00ff["\\"," ? ",false,"\\'\\'",false]
00ff["\\"," ? ",false,"\\'\\'",false]
42P01
