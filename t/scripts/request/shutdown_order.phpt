--TEST--
Shutdown functions, destructors and output handlers run in order after exit
--FILE--
<?php
class Traced {
    function __construct(public string $name) {}
    function __destruct() { echo "destruct $this->name\n"; }
}
$first = new Traced('first');
$second = new Traced('second');
ob_start(fn($text) => strtoupper($text));
register_shutdown_function(function () {
    echo "one\n";
    register_shutdown_function(fn() => print "three\n");
});
register_shutdown_function(fn($word) => print "$word\n", 'two');
exit("exit\n");
--EXPECT--
EXIT
ONE
TWO
THREE
DESTRUCT SECOND
DESTRUCT FIRST
