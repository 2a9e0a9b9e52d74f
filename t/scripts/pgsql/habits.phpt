--TEST--
What applications pass to and read from PDO on PostgreSQL besides plain rows
--INI--
pdo.dsn.scratch=sqlite::memory:
--FILE--
<?php
function show(callable $action): void {
    try {
        echo json_encode($action(), JSON_PRESERVE_ZERO_FRACTION), "\n";
    } catch (Throwable $e) {
        echo $e::class, ': ', $e->getMessage(), "\n";
    }
}
$host = getenv('ZLIFE_TEST_PGSQL');
file_put_contents('source', "pgsql:host=$host");
show(fn() => (new PDO('uri:file://' . getcwd() . '/source', 'postgres'))->query('SELECT 1')->fetchColumn());
show(fn() => (new PDO('scratch'))->getAttribute(PDO::ATTR_DRIVER_NAME));
$pdo = new PDO("pgsql:host=$host;user=postgres");
foreach ([true, false] as $emulates) {
    $pdo->setAttribute(PDO::ATTR_EMULATE_PREPARES, $emulates);
    $run = function (string $query, array $values = [], int $type = PDO::PARAM_STR) use ($pdo) {
        $statement = $pdo->prepare($query);
        foreach ($values as $key => $value) $statement->bindValue(is_int($key) ? $key + 1 : $key, $value, $type);
        $statement->execute();
        return $statement->fetch(PDO::FETCH_NUM);
    };
    foreach ([PDO::PARAM_STR, PDO::PARAM_INT, PDO::PARAM_BOOL] as $type) {
        show(fn() => $run('SELECT ?::text, ?::text, ?::text, ?::text, ?::text', [5, '7x', 1.5, false, 'f'], $type));
    }
    show(fn() => $run("SELECT '{\"a\":1}'::jsonb ?? :k, (ARRAY[1,2,3])[1:2], $$ :no ? $$, :k::text -- :x", ['k' => 'a']));
    show(fn() => $run('SELECT 1; SELECT 2'));
}
show(fn() => [$pdo->query('SELECT 1::int2 a')->getColumnMeta(0), $pdo->query('SELECT oid FROM pg_class')->getColumnMeta(0)]);
show(fn() => $pdo->lastInsertId('none'));
$db = pg_connect("host=$host user=postgres");
show(fn() => [pg_send_query($db, 'SELECT 1; SELECT 2'), pg_fetch_row(pg_query($db, 'SELECT 3'))]);
show(fn() => [@pg_query($db, ''), pg_fetch_row(pg_query_params($db, 'SELECT $1::text, $2::text', [true, 1.5]))]);
show(fn() => pg_connect("host=$host user=postgres dbname=postgres") !== $db && pg_connect("host=$host user=postgres") === $db);
--EXPECTF--
Deprecated: Looking up the DSN from a URI is deprecated due to possible security concerns with DSNs coming from remote URIs in %s on line %d
1
"sqlite"
["5","7x","1.5","","f"]
["5","7","1","0","0"]
["t","7x","1.5","f","f"]
[true,"{1,2}"," :no ? ","a"]
[2]
["5","7x","1.5","","f"]
["5","7x","1.5","0","f"]
["t","7x","1.5","f","f"]
[true,"{1,2}"," :no ? ","a"]
PDOException: SQLSTATE[42601]: Syntax error: 7 ERROR:  cannot insert multiple commands into a prepared statement
[{"pgsql:oid":21,"pgsql:table_oid":0,"native_type":"int2","pdo_type":1,"name":"a","len":2,"precision":-1},{"pgsql:oid":26,"pgsql:table_oid":1259,"table":"pg_class","native_type":"oid","pdo_type":3,"name":"oid","len":4,"precision":-1}]
PDOException: SQLSTATE[42P01]: Undefined table: 7 ERROR:  relation "none" does not exist
CONTEXT:  unnamed portal parameter $1 = '...'

Notice: pg_query(): Found results on this connection. Use pg_get_result() to get these results first in %s on line %d
[true,["3"]]
[false,["1","1.5"]]
true
