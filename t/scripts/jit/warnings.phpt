--TEST--
A warning in an inlined function has that function's line
--INI--
zlife.jit_threshold=3
--FILE--
<?php
function price(array $row) {
    return $row['price'];
}
function name($owner) {
    return $owner->name;
}
function double($amount) {
    return $amount * 2;
}
function run() {
    $sum = 0;
    for ($round = 0; $round < 100; $round++) {
        $sum += price($round === 60 ? [] : ['price' => 1]);
        $sum += name($round === 70 ? null : (object) ['name' => 1]);
        $sum += double($round === 80 ? "5 apples" : 1);
        $local = 1;
        if ($round === 90) {
            unset($local);
        }
        $sum += $local;
    }
    return $sum;
}
var_dump(run());
set_error_handler(function ($level, $message, $file, $line) {
    echo "$line: $message in ", debug_backtrace()[1]['function'], "\n";
});
var_dump(run());
--EXPECTF--
Warning: Undefined array key "price" in %s on line 3

Warning: Attempt to read property "name" on null in %s on line 6

Warning: A non-numeric value encountered in %s on line 9

Warning: Undefined variable $local in %s on line 21
int(505)
3: Undefined array key "price" in price
6: Attempt to read property "name" on null in name
9: A non-numeric value encountered in double
21: Undefined variable $local in run
int(505)
