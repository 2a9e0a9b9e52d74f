--TEST--
mysqli's warnings, attributes, asynchronous queries, statistics and local files
--INI--
error_reporting=8191
--FILE--
<?php
function show(callable $action): void {
    try {
        echo json_encode($action(), JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE), "\n";
    } catch (Throwable $e) {
        echo $e::class, ': ', $e->getMessage(), "\n";
    }
}
$connect = fn(string $user = 'root') => new mysqli('localhost', $user, '', null, null, getenv('ZLIFE_TEST_MYSQL'));
$db = $connect();
$db->query('CREATE DATABASE with_commands');
$db->select_db('with_commands');
show(fn() => $db->get_warnings());
$db->query("SELECT 1 / 0, CAST('x' AS INT)");
$warning = $db->get_warnings();
do {
    echo "$warning->errno $warning->sqlstate $warning->message\n";
} while ($warning->next());
$statement = $db->prepare('DO 1 / ?');
$statement->execute([0]);
show(fn() => [$statement->get_warnings()->errno, $statement->attr_set(MYSQLI_STMT_ATTR_CURSOR_TYPE, 1), $statement->attr_get(MYSQLI_STMT_ATTR_CURSOR_TYPE)]);
show(fn() => $statement->attr_set(MYSQLI_STMT_ATTR_UPDATE_MAX_LENGTH, 5));
foreach ([MYSQLI_ASSOC, MYSQLI_NUM, MYSQLI_BOTH] as $mode) show(fn() => $db->query("SELECT 'x' a, 'y' `0`, 'z' a")->fetch_all($mode));

$idle = $connect();
$db->query('SELECT SLEEP(0.3), 7', MYSQLI_ASYNC);
show(fn() => $db->query('SELECT 1'));
unset($statement);
foreach ([0, 10] as $seconds) {
    [$read, $error, $rejected] = [[$db, $idle], null, []];
    show(fn() => [mysqli::poll($read, $error, $rejected, $seconds), count($read), $rejected === [$idle]]);
}
show(fn() => [$db->reap_async_query()->fetch_row(), $db->query('SELECT 8')->fetch_row()]);
$db->query('SELECT nothing', MYSQLI_ASYNC);
show(fn() => $db->reap_async_query());

$idle->query('SELECT 1 UNION SELECT 2');
$idle->query('DO 1');
$wanted = array_flip(['result_set_queries', 'non_result_set_queries', 'buffered_sets', 'com_query', 'connect_success']);
show(fn() => array_intersect_key($idle->get_connection_stats(), $wanted));
show(fn() => [mysqli_get_links_stats(), $db->refresh(MYSQLI_REFRESH_TABLES), $db->kill($idle->thread_id)]);
usleep(100000);
show(fn() => $idle->query('SELECT 1'));
show(fn() => new PDO('mysql:unix_socket=' . getenv('ZLIFE_TEST_MYSQL'), 'nobody', 'wrong'));
show(fn() => new PDO('mysql:unix_socket=' . __DIR__ . '/none'));

$db->query('CREATE TABLE t (n INT)');
mkdir('allowed');
file_put_contents('allowed/rows', "1\n2\n");
file_put_contents('rows', "3\n");
$loader = mysqli_init();
$loader->options(MYSQLI_OPT_LOAD_DATA_LOCAL_DIR, __DIR__ . '/allowed');
$loader->real_connect('localhost', 'root', '', 'with_commands', null, getenv('ZLIFE_TEST_MYSQL'));
chdir('allowed');
foreach ([[$loader, 'rows'], [$loader, '../rows'], [$db, 'rows']] as [$link, $path]) {
    try {
        $link->query("LOAD DATA LOCAL INFILE '$path' INTO TABLE t");
    } catch (mysqli_sql_exception $e) {
        echo "refused $path: {$e->getCode()}\n";
    }
}
$pdo = new PDO('mysql:dbname=with_commands;unix_socket=' . getenv('ZLIFE_TEST_MYSQL'), 'root', '', [PDO::MYSQL_ATTR_LOCAL_INFILE => true]);
show(fn() => [$pdo->exec("LOAD DATA LOCAL INFILE '../rows' INTO TABLE t"), $pdo->query('SELECT n, n + 1 `0` FROM t')->fetchAll()]);
mysqli_report(MYSQLI_REPORT_ALL);
show(fn() => $db->query('SELECT * FROM t'));
$db->query('DROP DATABASE with_commands');
--EXPECT--
false
1365 HY000 Division by 0
1292 HY000 Truncated incorrect INTEGER value: 'x'
[1365,true,1]
ValueError: mysqli_stmt::attr_set(): Argument #2 ($value) must be 0 or 1 for attribute MYSQLI_STMT_ATTR_UPDATE_MAX_LENGTH
[{"a":"z","0":"y"}]
[["x","y","z"]]
[{"0":"y","a":"z","1":"y","2":"z"}]
mysqli_sql_exception: Commands out of sync; you can't run this command now
[0,0,true]
[1,1,true]
[["0","7"],["8"]]
mysqli_sql_exception: Unknown column 'nothing' in 'SELECT'
{"result_set_queries":"1","non_result_set_queries":"1","buffered_sets":"1","connect_success":"1","com_query":"2"}
[{"total":2,"active_plinks":0,"cached_plinks":0},true,true]
mysqli_sql_exception: MySQL server has gone away
PDOException: SQLSTATE[HY000] [1045] Access denied for user 'nobody'@'localhost' (using password: YES)
PDOException: SQLSTATE[HY000] [2002] No such file or directory
refused ../rows: 2068
refused rows: 4166
[1,[{"n":1,"0":2,"1":2},{"n":2,"0":3,"1":3},{"n":3,"0":4,"1":4}]]
mysqli_sql_exception: No index used in query/prepared statement SELECT * FROM t
