--TEST--
Endless recursion through built-ins is an Error
--INI--
memory_limit=1G
--FILE--
<?php
function through_builtin() { array_map('through_builtin', [1]); }
function through_generator() { foreach (through_generator() as $value) yield $value; }
foreach (['through_builtin', fn() => through_generator()->current()] as $start) {
    try {
        $start();
    } catch (Error $e) {
        echo substr($e->getMessage(), 0, 26), "\n";
    }
}
--EXPECTF--
Maximum call stack size of
Maximum call stack size of
