<?php
// Times the common calls of the database extensions and of APCu, beside the first given PHP that has each extension.
// Usage: build/zlife t/bench/databases.php MYSQL_SOCKET PGSQL_FOLDER PHP_COMMAND...
// Both servers must be private ones that let root and postgres in without a password.

const ROWS = 1000;
const ROUNDS = 5;
const SECONDS = 0.06;
const TABLE = 'CREATE TEMPORARY TABLE t (id int PRIMARY KEY, author int, score float8, title text, body text)';
const ONE_ROW = 'SELECT * FROM t WHERE id = ';
const ALL_ROWS = 'SELECT * FROM t';

function fill(callable $run): void
{
    $run(TABLE);
    $rows = array_map(fn($id) => "($id, $id * 7, $id.25, 'Title $id', '" . str_repeat('text ', 20) . "')", range(1, ROWS));
    $run('INSERT INTO t VALUES ' . implode(', ', $rows));
}

function drain(callable $fetch): void
{
    while ($fetch());
}

function pdo_calls(PDO $db): array
{
    fill($db->exec(...));
    $one = $db->prepare(ONE_ROW . '?');
    return [
        'query, one row' => fn() => $db->query(ONE_ROW . 5)->fetchAll(PDO::FETCH_ASSOC),
        'prepare and execute' => function () use ($db) {
            $statement = $db->prepare(ONE_ROW . ':id');
            $statement->execute(['id' => 5]);
            $statement->fetchAll(PDO::FETCH_OBJ);
        },
        'execute again' => fn() => $one->execute([5]) && $one->fetchAll(),
        'all rows, by name' => fn() => $db->query(ALL_ROWS)->fetchAll(PDO::FETCH_ASSOC),
        'all rows, both ways' => fn() => drain($db->query(ALL_ROWS)->fetch(...)),
        'all rows, objects' => fn() => $db->query(ALL_ROWS)->fetchAll(PDO::FETCH_OBJ),
        'quote' => fn() => $db->quote("It's a title of the usual length"),
    ];
}

function mysqli_calls(mysqli $db): array
{
    fill($db->query(...));
    $one = $db->prepare(ONE_ROW . '?');
    $all = $db->prepare(ALL_ROWS);
    return [
        'query, one row' => fn() => $db->query(ONE_ROW . 5)->fetch_assoc(),
        'prepare and execute' => fn() => $db->execute_query(ONE_ROW . '?', [5])->fetch_assoc(),
        'execute again' => fn() => $one->execute([5]) && $one->get_result()->fetch_assoc(),
        'all rows, by name' => fn() => $db->query(ALL_ROWS)->fetch_all(MYSQLI_ASSOC),
        'all rows, both ways' => fn() => drain($db->query(ALL_ROWS)->fetch_array(...)),
        'all rows, objects' => fn() => drain($db->query(ALL_ROWS)->fetch_object(...)),
        'all rows, prepared' => fn() => $all->execute() && $all->get_result()->fetch_all(MYSQLI_ASSOC),
        'all rows, bound' => fn() => $all->execute() && $all->bind_result($a, $b, $c, $d, $e) && drain($all->fetch(...)),
        'quote' => fn() => $db->real_escape_string("It's a title of the usual length"),
    ];
}

function pgsql_calls(PgSql\Connection $db): array
{
    fill(fn($query) => pg_query($db, $query));
    pg_prepare($db, 'one', ONE_ROW . '$1');
    $each = fn($result, $fetch) => drain(fn() => $fetch($result));
    return [
        'query, one row' => fn() => pg_fetch_assoc(pg_query($db, ONE_ROW . 5)),
        'prepare and execute' => fn() => pg_fetch_assoc(pg_query_params($db, ONE_ROW . '$1', [5])),
        'execute again' => fn() => pg_fetch_assoc(pg_execute($db, 'one', [5])),
        'all rows, by name' => fn() => pg_fetch_all(pg_query($db, ALL_ROWS)),
        'all rows, both ways' => fn() => $each(pg_query($db, ALL_ROWS), pg_fetch_array(...)),
        'all rows, objects' => fn() => $each(pg_query($db, ALL_ROWS), pg_fetch_object(...)),
        'quote' => fn() => pg_escape_string($db, "It's a title of the usual length"),
    ];
}

function sqlite3_calls(SQLite3 $db): array
{
    fill($db->exec(...));
    $one = $db->prepare(ONE_ROW . '?');
    return [
        'query, one row' => fn() => $db->querySingle(ONE_ROW . 5, true),
        'prepare and execute' => function () use ($db) {
            $statement = $db->prepare(ONE_ROW . ':id');
            $statement->bindValue('id', 5);
            $statement->execute()->fetchArray(SQLITE3_ASSOC);
        },
        'execute again' => fn() => $one->bindValue(1, 5) && $one->execute()->fetchArray(SQLITE3_ASSOC),
        'all rows, by name' => fn() => $db->query(ALL_ROWS)->fetchAll(SQLITE3_ASSOC),
        'all rows, both ways' => fn() => drain($db->query(ALL_ROWS)->fetchArray(...)),
        'quote' => fn() => SQLite3::escapeString("It's a title of the usual length"),
    ];
}

function apcu_calls(): array
{
    $text = str_repeat('text ', 200);
    $array = array_map(fn($id) => ['id' => $id, 'title' => "Title $id"], range(1, 50));
    apcu_store(['text' => $text, 'array' => $array, 'count' => 0]);
    return [
        'fetch a string' => fn() => apcu_fetch('text'),
        'fetch an array' => fn() => apcu_fetch('array'),
        'miss' => fn() => apcu_fetch('none'),
        'increment' => fn() => apcu_inc('count'),
        'store a string' => fn() => apcu_store('text', $text),
        'store an array' => fn() => apcu_store('array', $array),
    ];
}

// The server's time is left out: this is the processor time of the client, in the kernel too.
function processor_seconds(): float
{
    $used = getrusage();
    return $used['ru_utime.tv_sec'] + $used['ru_stime.tv_sec'] + ($used['ru_utime.tv_usec'] + $used['ru_stime.tv_usec']) / 1e6;
}

function seconds_for(callable $call): float
{
    $start = processor_seconds();
    for ($count = 0, $batch = 1; ($spent = processor_seconds() - $start) < SECONDS; $count += $batch) {
        for ($batch = $i = intdiv($count, 4) + 1; $i > 0; $i--) $call();
    }
    return $spent / $count;
}

[, $mysql, $pgsql] = $argv;
$mysql_source = "mysql:dbname=mysql;unix_socket=$mysql";
$subjects = [
    'mysqli' => fn() => mysqli_calls(new mysqli('localhost', 'root', '', 'mysql', null, $mysql)),
    'pdo_mysql' => fn() => pdo_calls(new PDO($mysql_source, 'root')),
    'pdo_mysql native' => fn() => pdo_calls(new PDO($mysql_source, 'root', '', [PDO::ATTR_EMULATE_PREPARES => false])),
    'pgsql' => fn() => pgsql_calls(pg_connect("host=$pgsql user=postgres")),
    'pdo_pgsql' => fn() => pdo_calls(new PDO("pgsql:host=$pgsql", 'postgres')),
    'sqlite3' => fn() => sqlite3_calls(new SQLite3(':memory:')),
    'pdo_sqlite' => fn() => pdo_calls(new PDO('sqlite::memory:')),
    'apcu' => apcu_calls(...),
];
if ($subject = getenv('SUBJECT')) {
    exit(json_encode(extension_loaded(strtok($subject, ' ')) ? array_map(seconds_for(...), $subjects[$subject]()) : []));
}

function measure(string $command, string $subject): array
{
    $arguments = implode(' ', array_map(escapeshellarg(...), array_slice($GLOBALS['argv'], 0, 3)));
    return json_decode(shell_exec("SUBJECT='$subject' $command -d apc.enable_cli=1 $arguments"), true);
}

foreach (array_keys($subjects) as $subject) {
    $peer = array_find(array_slice($argv, 3), fn($command) => measure($command, $subject));
    $best = [];
    for ($round = 0; $peer && $round < ROUNDS; $round++) {
        foreach ([PHP_BINARY, $peer] as $side => $command) {
            foreach (measure($command, $subject) as $call => $seconds) $best[$call][$side] = min($seconds, $best[$call][$side] ?? INF);
        }
    }
    foreach ($best as $call => [$ours, $theirs]) {
        printf("%-17s %-20s %9.3f us %9.3f us in PHP %6.2f\n", $subject, $call, $ours * 1e6, $theirs * 1e6, $theirs / $ours);
    }
}
