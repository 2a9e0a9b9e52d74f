--TEST--
Large objects and traces read and write only within open_basedir
--FILE--
<?php
mkdir('site');
mkdir('outside');
file_put_contents('site/rows', "1\n");
file_put_contents('outside/rows', "2\n");
symlink('../outside', 'site/door');
chdir('site');
ini_set('open_basedir', getcwd());
$db = pg_connect('dbname=postgres user=postgres host=' . getenv('ZLIFE_TEST_PGSQL'));
$pdo = new Pdo\Pgsql('pgsql:dbname=postgres;user=postgres;host=' . getenv('ZLIFE_TEST_PGSQL'));
$pdo->exec('CREATE TEMP TABLE t (n int)');
pg_query($db, 'BEGIN');
$object = pg_lo_import($db, 'rows');
function works(Closure $attempt): bool
{
    try {
        return (bool) @$attempt();
    } catch (PDOException) {
        return false;
    }
}
foreach (['.', '../outside', 'door'] as $in) {
    echo json_encode(array_map(works(...), [
        fn() => pg_lo_import($db, "$in/rows"),
        fn() => pg_lo_export($db, $object, "$in/exported"),
        fn() => pg_trace("$in/trace", 'w', $db),
        fn() => $pdo->copyFromFile('t', "$in/rows"),
        fn() => $pdo->copyToFile('t', "$in/copied"),
    ])), "\n";
}
--EXPECT--
[true,true,true,true,true]
[false,false,false,false,false]
[false,false,false,false,false]
