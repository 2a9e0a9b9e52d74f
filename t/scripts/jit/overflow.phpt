--TEST--
Integers overflow into floats in compiled code
--INI--
zlife.jit_threshold=3
--FILE--
<?php
function climb(int $value, int $step) {
    for ($round = 0; $round < 100; $round++) {
        $value += $step;
    }
    return $value;
}
var_dump(climb(0, 1), climb(PHP_INT_MAX - 100, 1), climb(PHP_INT_MAX - 99, 1), climb(PHP_INT_MIN + 99, -1));
function power(int $times) {
    for ($value = 1; $times > 0; $times--) {
        $value *= 3;
    }
    return $value;
}
var_dump(power(39), power(40));
function edges(int $left, int $right) {
    $up = $down = $left;
    return [++$up, --$down, -$left, abs($left), $left % $right, $left / $right, $left << 64, $left >> 64];
}
for ($round = 1; $round < 50; $round++) {
    edges($round, 1);
}
echo json_encode(edges(PHP_INT_MIN, -1)), "\n", json_encode(edges(PHP_INT_MAX, 2)), "\n";
class Counter {
    public int $count = PHP_INT_MAX - 50;
}
$counter = new Counter;
try {
    for ($round = 0; $round < 100; $round++) {
        $counter->count++;
    }
} catch (TypeError $error) {
    echo $round, ": ", $error->getMessage(), "\n";
}
--EXPECT--
int(100)
int(9223372036854775807)
float(9.223372036854776E+18)
float(-9.223372036854776E+18)
int(4052555153018976267)
float(1.2157665459056929E+19)
[-9223372036854775807,-9.223372036854776e+18,9.223372036854776e+18,9.223372036854776e+18,0,9.223372036854776e+18,0,-1]
[9.223372036854776e+18,9223372036854775806,-9223372036854775807,9223372036854775807,1,4.611686018427388e+18,0,0]
50: Cannot increment property Counter::$count of type int past its maximal value
