--TEST--
A persistent connection is reused, with nothing left of its last user
--FILE--
<?php
function connect(): mysqli {
    return new mysqli('p:localhost', 'root', '', 'mysql', null, getenv('ZLIFE_TEST_MYSQL'));
}
$db = connect();
$first = $db->thread_id;
$db->query('SET @secret = 1');
$db->begin_transaction();
$db->close();
$db = connect();
var_dump($db->thread_id === $first, $db->query('SELECT @secret, @@in_transaction')->fetch_row());
--EXPECT--
bool(true)
array(2) {
  [0]=>
  NULL
  [1]=>
  string(1) "0"
}
