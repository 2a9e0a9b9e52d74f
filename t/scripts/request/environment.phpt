--TEST--
putenv() reaches getenv() and child processes
--FILE--
<?php
putenv('ZLIFE_OWN=one');
var_dump(getenv('ZLIFE_OWN'), getenv()['ZLIFE_OWN'], exec('echo $ZLIFE_OWN'));
putenv('ZLIFE_OWN');
var_dump(getenv('ZLIFE_OWN'), exec('echo $ZLIFE_OWN'));
--EXPECT--
string(3) "one"
string(3) "one"
string(3) "one"
bool(false)
string(0) ""
