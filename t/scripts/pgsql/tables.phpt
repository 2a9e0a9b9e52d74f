--TEST--
Statements written from arrays, notices, the socket and the trace
--FILE--
<?php
function show(callable $action): void {
    try {
        echo json_encode($action(), JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE), "\n";
    } catch (Throwable $e) {
        echo $e::class, ': ', $e->getMessage(), "\n";
    }
}
$db = pg_connect('dbname=postgres user=postgres host=' . getenv('ZLIFE_TEST_PGSQL'));
pg_query($db, 'BEGIN; CREATE SCHEMA s; CREATE TABLE s.t (id int NOT NULL DEFAULT 9, "a ""b" text, ok bool, x numeric, data bytea, at timestamp)');
show(fn() => pg_meta_data($db, 's.t', true)['id']);
show(fn() => pg_meta_data($db, 'none'));
show(fn() => pg_convert($db, 's.t', ['id' => null, 'a "b' => "o'\\", 'ok' => 'Yes', 'x' => '1e3', 'data' => "\0'", 'at' => 'now()']));
show(fn() => pg_convert($db, 's.t', ['id' => 1.5, 'a "b' => '', 'ok' => 0, 'x' => '-inf', 'at' => ''], PGSQL_CONV_FORCE_NULL));
foreach ([['id' => '1; DROP'], ['ok' => 'maybe'], ['none' => 1], [1], ['x' => []]] as $bad) show(fn() => pg_convert($db, 's.t', $bad));
$row = ['id' => 1, 'a "b' => "it's"];
foreach ([PGSQL_DML_STRING, PGSQL_DML_STRING | PGSQL_DML_ESCAPE, PGSQL_DML_EXEC] as $flags) {
    show(fn() => [
        pg_insert($db, 's.t', $row, $flags),
        pg_update($db, 's.t', ['x' => 2], $row, $flags),
        pg_select($db, 's.t', $row, $flags),
        pg_delete($db, 's.t', $row, $flags),
    ]);
}
show(fn() => [pg_insert($db, '"s"."t"', [], PGSQL_DML_STRING), pg_delete($db, 's.t', []), pg_select($db, 's.t', ['x' => null], PGSQL_DML_STRING)]);
show(fn() => pg_fetch_all(pg_query($db, 'SELECT 1 a, 2 "0", NULL a'), PGSQL_BOTH));

ini_set('pgsql.log_notice', 1);
pg_query($db, "DO 'BEGIN RAISE NOTICE ''one''; RAISE NOTICE ''two''; END'");
show(fn() => [pg_last_notice($db), pg_last_notice($db, PGSQL_NOTICE_ALL), pg_last_notice($db, PGSQL_NOTICE_CLEAR), pg_last_notice($db)]);

pg_trace('trace', 'w', $db, PGSQL_TRACE_SUPPRESS_TIMESTAMPS);
pg_send_query($db, 'SELECT 42');
$read = [pg_socket($db)];
show(fn() => [stream_select($read, $none, $none, 10), pg_socket_poll($read[0], 1, 0, 10), pg_fetch_row(pg_get_result($db)), pg_get_result($db)]);
pg_untrace($db);
show(fn() => str_contains(file_get_contents('trace'), "Query\t \"SELECT 42\""));

pg_prepare($db, 'A b', 'SELECT 1');
pg_query($db, 'CREATE USER "o\'b"');
show(fn() => [pg_result_status(pg_close_stmt($db, 'A b')), pg_result_status(pg_close_stmt($db, 'A b')), pg_change_password($db, "o'b", 'x'), array_keys(pg_jit($db))]);
show(fn() => pg_fetch_row(pg_query($db, "SELECT (SELECT count(*) FROM pg_prepared_statements), left(rolpassword, 5) FROM pg_authid WHERE rolname = 'o''b'")));
--EXPECTF--
{"num":1,"type":"int4","len":4,"not null":true,"has default":true,"array dims":0,"is enum":false,"is base":true,"is composite":false,"is pseudo":false,"description":""}

Warning: pg_meta_data(): Table 'none' doesn't exists in %s on line %d
false
{"\"a \"\"b\"":"'o''\\'","\"ok\"":"'t'","\"x\"":"1e3","\"data\"":"'\\x0027'","\"at\"":"NOW()"}
{"\"id\"":1,"\"a \"\"b\"":"NULL","\"ok\"":"'f'","\"x\"":"'-inf'","\"at\"":"NULL"}
TypeError: pg_convert(): Field "id" must be of type int|null, int4 given
TypeError: pg_convert(): Field "ok" must be of type string|null|int|bool, bool given

Notice: pg_convert(): Invalid field name (none) in values in %s on line %d
false
ValueError: Array of values must be an associative array with string keys
TypeError: Values must be of type string|int|float|bool|null, array given
["INSERT INTO \"s\".\"t\" (\"id\",\"a \"\"b\") VALUES (1,'it''s');","UPDATE \"s\".\"t\" SET \"x\"=2 WHERE \"id\"=1 AND \"a \"\"b\"='it''s';","SELECT * FROM \"s\".\"t\" WHERE \"id\"=1 AND \"a \"\"b\"='it''s';","DELETE FROM \"s\".\"t\" WHERE \"id\"=1 AND \"a \"\"b\"='it''s';"]
["INSERT INTO \"s\".\"t\" (\"id\",\"a \"\"b\") VALUES (1,'it''s');","UPDATE \"s\".\"t\" SET \"x\"=2 WHERE \"id\"=1 AND \"a \"\"b\"='it''s';","SELECT * FROM \"s\".\"t\" WHERE \"id\"=1 AND \"a \"\"b\"='it''s';","DELETE FROM \"s\".\"t\" WHERE \"id\"=1 AND \"a \"\"b\"='it''s';"]
[{},true,[{"id":"1","a \"b":"it's","ok":null,"x":"2","data":null,"at":null}],true]
["INSERT INTO \"s\".\"t\" DEFAULT VALUES",false,"SELECT * FROM \"s\".\"t\" WHERE \"x\" IS NULL;"]
[{"a":null,"0":"2","1":"2","2":null}]

Notice: pg_query(): NOTICE:  one in %s on line %d

Notice: pg_query(): NOTICE:  two in %s on line %d
["NOTICE:  two",["NOTICE:  one","NOTICE:  two"],true,""]
[1,1,["42"],false]
true
[1,1,true,["jit_provider","jit"]]
["0","SCRAM"]
