--TEST--
The pg_* functions against a real server
--FILE--
<?php
$settings = 'dbname=postgres user=postgres host=' . getenv('ZLIFE_TEST_PGSQL');
$db = pg_connect($settings);
pg_query($db, 'CREATE TEMP TABLE t (id int, name text, data bytea)');
pg_query_params($db, 'INSERT INTO t VALUES ($1, $2, $3)', [1, "o'b", null]);
pg_query($db, 'INSERT INTO t VALUES (2, ' . pg_escape_literal($db, "\\'") . ", '" . pg_escape_bytea($db, "\0\xff") . "')");
pg_copy_from($db, 't', ["3\tthird\t\\N"]);
pg_prepare($db, 'from', 'SELECT * FROM t WHERE id >= $1 ORDER BY id');
$result = pg_execute($db, 'from', [1]);
echo json_encode([pg_fetch_all($result), pg_field_type($result, 2), pg_fetch_object($result, 2)->name]), "\n";
echo bin2hex(pg_unescape_bytea(pg_fetch_result($result, 1, 'data'))), ' ', count(pg_copy_to($db, 't')), "\n";
var_dump(@pg_query($db, 'SELECT 1/0'), pg_last_error($db));
pg_query($db, "DO $$ BEGIN RAISE NOTICE 'hello'; END $$; LISTEN news; NOTIFY news, 'today'");
echo pg_last_notice($db), ' ', pg_get_notify($db)['payload'], "\n";

pg_query($db, 'BEGIN');
$object = pg_lo_open($db, pg_lo_create($db), 'w+');
pg_lo_write($object, "large\n");
pg_lo_seek($object, 0, PGSQL_SEEK_SET);
pg_lo_read_all($object);
pg_close($db);
try {
    pg_lo_tell($object);
} catch (Error $e) {
    echo $e->getMessage(), ' ', pg_num_rows($result), "\n";
}

$db = pg_pconnect($settings);
$process = pg_get_pid($db);
pg_query($db, "SET application_name = 'first'; BEGIN");
pg_close($db);
$db = pg_pconnect($settings);
echo json_encode([pg_get_pid($db) === $process, pg_transaction_status($db), pg_fetch_row(pg_query($db, 'SHOW application_name'))]);
--EXPECT--
[[{"id":"1","name":"o'b","data":null},{"id":"2","name":"\\'","data":"\\x00ff"},{"id":"3","name":"third","data":null}],"bytea","third"]
00ff 3
bool(false)
string(24) "ERROR:  division by zero"
NOTICE:  hello today
large
PostgreSQL connection has already been closed 3
[true,0,[""]]
