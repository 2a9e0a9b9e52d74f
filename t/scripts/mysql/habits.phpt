--TEST--
What applications read from mysqli and PDO besides rows
--FILE--
<?php
function show(callable $action): void {
    try {
        echo json_encode($action(), JSON_PRESERVE_ZERO_FRACTION | JSON_INVALID_UTF8_SUBSTITUTE), "\n";
    } catch (Throwable $e) {
        echo $e::class, ': ', $e->getMessage(), "\n";
    }
}
$db = new mysqli('localhost', 'root', '', 'mysql', null, getenv('ZLIFE_TEST_MYSQL'));
$db->set_charset('utf8mb4');
$pdo = new PDO('mysql:dbname=mysql;charset=utf8mb4;unix_socket=' . getenv('ZLIFE_TEST_MYSQL'), 'root');
$table = "CREATE TEMPORARY TABLE t (a TINYINT, b BIGINT UNSIGNED, c FLOAT, d FLOAT(7,2), e DOUBLE, f DECIMAL(5,2), g YEAR, h INT(4) ZEROFILL, i BIT(64), j DATETIME(3), k TIME, l DATE, m MEDIUMINT, n TEXT, o INT UNSIGNED)";
$rows = "INSERT INTO t VALUES (-1, 18446744073709551615, 0.1, 1.255, 1e100, 1.5, 2020, 7, 5, '2020-01-02 03:04:05.06', '-100:00:01', '0000-00-00', -5, REPEAT('é', 3), 4294967295), (NULL, 1, 16777217, 0, 3, 0, 0, 12345, 18446744073709551615, NULL, '0:0:0', NULL, NULL, '', 0)";
$db->query($table);
$db->query($rows);
$pdo->exec("$table; $rows");
show(fn() => $db->query('SELECT * FROM t')->fetch_all());
show(fn() => $db->execute_query('SELECT * FROM t')->fetch_all());
show(fn() => $pdo->query('SELECT * FROM t')->fetchAll(PDO::FETCH_NUM));
show(fn() => array_map(fn($field) => "$field->type/$field->flags/$field->length", $db->query('SELECT * FROM t')->fetch_fields()));
show(fn() => [$pdo->query('SELECT a, n FROM t')->getColumnMeta(1), $pdo->query('SELECT g FROM t')->getColumnMeta(0)]);
$statement = $db->prepare('SELECT a, REPEAT(n, 500) FROM t');
$statement->execute();
show(fn() => [$statement->store_result(), $statement->num_rows, $statement->affected_rows, $statement->bind_result($a, $n), $statement->data_seek(1), $statement->fetch(), $a, $n, $statement->fetch()]);
show(fn() => [$statement->data_seek(0), $statement->bind_result($a, $n), $statement->fetch(), $a, strlen($n), $db->query('DO 1'), $statement->fetch(), $statement->free_result()]);
$statement->execute();
$first = $statement->get_result();
$statement->execute();
$second = $statement->get_result();
$statement->close();
show(fn() => [$first->num_rows, $first->fetch_row()[0], $second->data_seek(1), $second->fetch_row(), $first->fetch_row(), $first->fetch_row()]);
show(fn() => [$db->query('UPDATE t SET a = 2'), $db->affected_rows, $db->info, $db->insert_id, $db->query('SELECT 1')->num_rows, $db->affected_rows]);
show(fn() => [$db->multi_query('SELECT 1; SELECT x'), $db->store_result()->fetch_row(), $db->more_results(), $db->next_result()]);
show(fn() => [$db->errno, $db->more_results(), $db->real_escape_string("a'\"\\\0\n\r\x1a%_é")]);
show(fn() => [$db->set_charset('gbk'), bin2hex($db->real_escape_string("\xbf\x5c'\xbf'")), $db->set_charset('utf8mb4')]);
show(fn() => $db->set_charset('none'));
show(fn() => $db->begin_transaction(-1));
show(fn() => $db->savepoint(''));
show(fn() => [$db->query("SET sql_mode = 'NO_BACKSLASH_ESCAPES'"), $db->real_escape_string("a'\\")]);
$db->query('CREATE OR REPLACE PROCEDURE habits(n INT) BEGIN SELECT n; SELECT n + 1, 2; END');
$call = $db->prepare('CALL habits(?)');
$call->execute([1]);
show(fn() => [$call->get_result()->fetch_all(), $call->next_result(), $call->get_result()->fetch_all(), $call->next_result(), $call->get_result(), $call->more_results()]);
foreach ([true, false] as $emulates) {
    $pdo->setAttribute(PDO::ATTR_EMULATE_PREPARES, $emulates);
    $run = function (string $query, array $values = [], int $type = PDO::PARAM_STR) use ($pdo) {
        $statement = $pdo->prepare($query);
        foreach ($values as $key => $value) $statement->bindValue(is_int($key) ? $key + 1 : $key, $value, $type);
        $statement->execute();
        return $statement;
    };
    show(fn() => $run('SELECT * FROM t')->fetchAll(PDO::FETCH_NUM));
    foreach ([PDO::PARAM_STR, PDO::PARAM_INT, PDO::PARAM_BOOL] as $type) {
        show(fn() => $run('SELECT ?, ?, ?, ?, ?', [5, '7x', 1.5, false, null], $type)->fetch(PDO::FETCH_NUM));
    }
    $call = $run('CALL habits(?)', [3], PDO::PARAM_INT);
    show(fn() => [$call->fetchAll(), $call->nextRowset(), $call->fetchAll(PDO::FETCH_NUM), $call->nextRowset(), $call->columnCount(), $call->fetchAll(), $call->nextRowset()]);
    $outer = $run('SELECT o FROM t');
    show(fn() => [$outer->fetchColumn(), $run('SELECT 9')->fetchColumn(), $outer->fetchColumn(), $outer->rowCount(), $outer->closeCursor(), $outer->fetch()]);
    $pdo->setAttribute(PDO::ATTR_STRINGIFY_FETCHES, true);
    show(fn() => $run('SELECT c, d, e FROM t')->fetchAll(PDO::FETCH_NUM));
    $pdo->setAttribute(PDO::ATTR_STRINGIFY_FETCHES, false);
    show(fn() => [$pdo->setAttribute(PDO::ATTR_FETCH_TABLE_NAMES, true), $run('SELECT o, 1 FROM t')->fetch(PDO::FETCH_ASSOC), $pdo->setAttribute(PDO::ATTR_FETCH_TABLE_NAMES, false)]);
}
show(fn() => [$pdo->setAttribute(PDO::ATTR_DEFAULT_STR_PARAM, PDO::PARAM_STR_NATL), $pdo->quote('a'), $pdo->quote('a', PDO::PARAM_STR | PDO::PARAM_STR_CHAR), $pdo->getAttribute(PDO::ATTR_DEFAULT_STR_PARAM)]);
$db->query('DROP PROCEDURE habits');
--EXPECT--
[["-1","18446744073709551615","0.1","1.25","1e100","1.50","2020","0007","5","2020-01-02 03:04:05.060","-100:00:01","0000-00-00","-5","\u00e9\u00e9\u00e9","4294967295"],[null,"1","16777200","0.00","3","0.00","0000","12345","18446744073709551615",null,"00:00:00",null,null,"","0"]]
[[-1,"18446744073709551615",0.1,1.25,1.0e+100,"1.50","2020","0007",5,"2020-01-02 03:04:05.060","-100:00:01","0000-00-00",-5,"\u00e9\u00e9\u00e9",4294967295],[null,1,16777200.0,0.0,3.0,"0.00","0000","12345","18446744073709551615",null,"00:00:00",null,null,"",0]]
[[-1,"18446744073709551615",0.1,1.25,1.0e+100,"1.50","2020","0007",5,"2020-01-02 03:04:05.060","-100:00:01","0000-00-00",-5,"\u00e9\u00e9\u00e9",4294967295],[null,1,16777200.0,0.0,3.0,"0.00","0000","12345","18446744073709551615",null,"00:00:00",null,null,"",0]]
["1\/32768\/4","8\/32800\/20","4\/32768\/12","4\/32768\/7","5\/32768\/22","246\/0\/7","13\/32864\/4","3\/32864\/4","16\/32\/64","12\/128\/23","11\/128\/10","10\/128\/10","9\/32768\/9","252\/16\/262140","3\/32800\/10"]
[{"native_type":"BLOB","pdo_type":2,"flags":["blob"],"table":"t","name":"n","len":262140,"precision":0},{"native_type":"YEAR","pdo_type":1,"flags":[],"table":"t","name":"g","len":4,"precision":0}]
[true,2,2,true,null,true,null,"",null]
[null,true,true,-1,3000,true,true,null]
[2,-1,true,[null,""],[null,""],null]
[true,2,"Rows matched: 2  Changed: 2  Warnings: 0",0,1,1]
mysqli_sql_exception: Unknown column 'x' in 'SELECT'
[1054,false,"a\\'\\\"\\\\\\0\\n\\r\\Z%_\u00e9"]
[true,"bf5c5c275cbf5c27",true]
mysqli_sql_exception: Invalid character set was provided
ValueError: mysqli::begin_transaction(): Argument #1 ($flags) must be one of the MYSQLI_TRANS_* constants
ValueError: mysqli::savepoint(): Argument #1 ($name) must not be empty
[true,"a''\\"]
[[[1]],true,[[2,2]],true,false,false]
[[-1,"18446744073709551615",0.1,1.25,1.0e+100,"1.50","2020","0007",5,"2020-01-02 03:04:05.060","-100:00:01","0000-00-00",-5,"\u00e9\u00e9\u00e9",4294967295],[null,1,16777200.0,0.0,3.0,"0.00","0000","12345","18446744073709551615",null,"00:00:00",null,null,"",0]]
["5","7x","1.5","",null]
[5,7,1,0,null]
[1,1,1,0,null]
[[{"n":3,"0":3}],true,[[4,2]],true,0,[],false]
[4294967295,9,0,2,true,false]
[["0.1","1.25","1e100"],["16777200","0.00","3"]]
[true,{"t.o":4294967295,".1":1},true]
[[-1,"18446744073709551615",0.1,1.25,1.0e+100,"1.50","2020","0007",5,"2020-01-02 03:04:05.060","-100:00:01","0000-00-00",-5,"\u00e9\u00e9\u00e9",4294967295],[null,1,16777200.0,0.0,3.0,"0.00","0000","12345","18446744073709551615",null,"00:00:00",null,null,"",0]]
["5","7x","1.5","",null]
[5,"7x",1.5,0,null]
[5,"7x",1.5,0,null]
[[{"n":3,"0":3}],true,[[4,2]],true,0,[],false]
[4294967295,9,0,2,true,false]
[["0.1","1.25","1.0E+100"],["16777200","0","3"]]
[true,{"t.o":4294967295,".1":1},true]
[true,"N'a'","'a'",1073741824]
