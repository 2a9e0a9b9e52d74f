--TEST--
Hot functions and running loops are compiled, and cold ones are not
--INI--
zlife.jit_threshold=10
zlife.jit_dump=list
--FILE--
<?php
function cold() {
    return 1;
}
function hot(int $number) {
    return $number * 2;
}
function looping() {
    for ($sum = $round = 0; $round < 1000; $round++) {
        $sum += $round;
    }
    return $sum;
}
echo cold(), "\n";
echo array_sum(array_map(hot(...), range(1, 100))), "\n";
echo looping(), "\n";
--EXPECTF--
1
compiled hot:%d from its start, version 1: %d hot, %d cold and %d exit bytes
10100
%Acompiled looping:%d for a running frame, version 1: %d hot, %d cold and %d exit bytes
499500
