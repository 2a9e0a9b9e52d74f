--TEST--
PDO's fetch modes without their arguments, grouped rows, lazy rows and bindings
--FILE--
<?php
function attempt(callable $work): void {
    try {
        echo json_encode($work()), "\n";
    } catch (Throwable $e) {
        echo $e->getMessage(), "\n";
    }
}
$db = new PDO('sqlite::memory:');
$row = fn() => $db->query('SELECT 1 AS a, 2 AS b');
attempt(fn() => $row()->fetchAll(PDO::FETCH_BOTH | PDO::FETCH_GROUP));
attempt(fn() => $row()->fetchAll(PDO::FETCH_CLASS, null));
attempt(fn() => $row()->fetchObject('Absent'));
attempt(fn() => $row()->fetch(PDO::FETCH_LAZY));
attempt(fn() => $row()->bindColumn('absent', $variable));

$echo = $db->prepare('SELECT ?');
$echo->bindValue(1, fopen('data:,bytes', 'r'), PDO::PARAM_LOB);
attempt(fn() => [$echo->execute(), $echo->fetchColumn(), $echo->execute(), $echo->fetchColumn()]);

$db->setAttribute(PDO::ATTR_DEFAULT_FETCH_MODE, PDO::FETCH_FUNC);
attempt(fn() => $row()->fetch());
attempt(fn() => $row()->fetchAll());
--EXPECT--
{"1":[{"b":2,"1":2}]}
[{"a":1,"b":2}]
PDOStatement::fetchObject(): Argument #1 ($class) must be a valid class name, Absent given
{}
SQLSTATE[HY000]: General error: Did not find column name 'absent' in the defined columns; it will not be bound
[true,"bytes",true,"bytes"]
PDOStatement::fetch(): Argument #1 ($mode) PDO::FETCH_FUNC can only be used with PDOStatement::fetchAll()
SQLSTATE[HY000]: General error: No fetch function specified
