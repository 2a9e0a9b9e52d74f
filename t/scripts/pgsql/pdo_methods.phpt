--TEST--
PDO on PostgreSQL: large objects, copying through files, notices, scrolling and statements that run again
--FILE--
<?php
function show(callable $action): void {
    try {
        echo json_encode($action(), JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE), "\n";
    } catch (Throwable $e) {
        echo $e::class, ': ', $e->getMessage(), "\n";
    }
}
$db = PDO::connect('pgsql:dbname=postgres;user=postgres;host=' . getenv('ZLIFE_TEST_PGSQL'));
$db->exec('CREATE TEMP TABLE t (id int PRIMARY KEY, name text, picture oid)');
file_put_contents('in', "1,one\n2,-\n3,three");
show(fn() => [$db->copyFromFile('t', 'in', ',', '-', 'id, name'), $db->copyToFile('t', 'out'), file_get_contents('out')]);
show(fn() => $db->copyFromFile('t', 'none'));
show(fn() => $db->copyFromArray('t', ["1\tagain\t\\N"]));
show(fn() => $db->query('SELECT * FROM nowhere'));

$db->beginTransaction();
$oid = $db->lobCreate();
$stream = $db->lobOpen($oid, 'w');
show(fn() => [fwrite($stream, "large\0object"), fseek($stream, 6), fread($stream, 100)]);
$update = $db->prepare('UPDATE t SET picture = ? WHERE id = 1');
$update->bindValue(1, $stream, PDO::PARAM_LOB);
$update->execute();
$select = $db->query("SELECT picture, 'bytes'::bytea FROM t WHERE id = 1");
$select->bindColumn('picture', $picture, PDO::PARAM_LOB);
$select->bindColumn(2, $bytes, PDO::PARAM_LOB);
$select->fetch(PDO::FETCH_BOUND);
show(fn() => [stream_get_contents($picture), stream_get_contents($bytes)]);
unset($stream, $picture, $select, $update);
show(fn() => $db->lobUnlink($oid));
$db->commit();
show(fn() => $db->lobOpen('1'));

$db->setNoticeCallback(fn($notice) => print "got $notice");
$db->exec("DO 'BEGIN RAISE NOTICE ''hello''; END'");
$db->setNoticeCallback(null);
$db->exec("DO 'BEGIN RAISE NOTICE ''unheard''; END'");

$cursor = $db->prepare('SELECT id FROM t ORDER BY id', [PDO::ATTR_CURSOR => PDO::CURSOR_SCROLL]);
$cursor->execute();
$moves = [[PDO::FETCH_ORI_LAST, 0], [PDO::FETCH_ORI_NEXT, 0], [PDO::FETCH_ORI_PRIOR, 0], [PDO::FETCH_ORI_REL, -2], [PDO::FETCH_ORI_ABS, 2], [PDO::FETCH_ORI_ABS, -1], [PDO::FETCH_ORI_ABS, 0], [PDO::FETCH_ORI_FIRST, 0]];
show(fn() => array_map(fn($move) => $cursor->fetch(PDO::FETCH_COLUMN, ...$move), $moves));

$kept = fn() => $db->query('SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE \'%- $%\'')->fetchColumn();
$difference = $db->prepare('SELECT :a::int - :b::int');
foreach ([['a' => 5, 'b' => 1], ['a' => 6, 'b' => 1], ['b' => 1, 'a' => 7], ['a' => 8, 'b' => 1]] as $values) {
    $difference->execute($values);
    echo $difference->fetchColumn(), ' ';
}
$before = $kept();
unset($difference);
show(fn() => $before - $kept());
$db->setAttribute(PDO::ATTR_STRINGIFY_FETCHES, true);
show(fn() => [$db->query("SELECT true, false, 1.5::float8, 'x'::bytea")->fetch(PDO::FETCH_NUM), $db->pgsqlGetPid() === $db->getPid()]);
--EXPECTF--
[true,true,"1\tone\t\\N\n2\t\\N\t\\N\n3\tthree\t\\N\n"]
PDOException: SQLSTATE[HY000]: General error: 7 Unable to open the file
PDOException: SQLSTATE[23505]: Unique violation: 7 ERROR:  duplicate key value violates unique constraint "t_pkey"
DETAIL:  Key (id)=(1) already exists.
CONTEXT:  COPY t, line 1
PDOException: SQLSTATE[42P01]: Undefined table: 7 ERROR:  relation "nowhere" does not exist
LINE 1: SELECT * FROM nowhere
                      ^
[12,0,"object"]
["large\u0000object","bytes"]
true
PDOException: SQLSTATE[HY000]: General error: 7 ERROR:  large object 1 does not exist
got NOTICE:  hello
[3,false,3,1,2,3,false,1]
4 5 6 7 1

Deprecated: Method PDO::pgsqlGetPid() is deprecated since 8.5, use Pdo\Pgsql::getPid() instead in %s on line %d
[["1","0","1.5","x"],true]
