--TEST--
Compiled code follows values whose types change in a hot loop
--INI--
zlife.jit_threshold=3
--FILE--
<?php
function twice($value) {
    return $value + $value;
}
function total(array $values) {
    $sum = 0;
    foreach ($values as $value) {
        $sum += twice($value);
    }
    return $sum;
}
foreach ([1, 0.25, "3", "1.5", true, null, 1] as $late) {
    var_dump(total([...range(1, 100), $late, 1]));
}
function drift() {
    $value = 0;
    for ($round = 0; $round < 400; $round++) {
        $value++;
        if ($round % 100 === 99) {
            var_dump($value);
            $value = [0.5, "7", null, 0][intdiv($round, 100)];
        }
    }
}
drift();
function fill($key) {
    $list = [];
    for ($index = 0; $index < 100; $index++) {
        $list[$index === 98 ? $key : $index] = $index;
    }
    return json_encode(array_slice($list, -3, null, true));
}
foreach ([98, "98", "name", -1, 500] as $key) {
    echo fill($key), "\n";
}
--EXPECT--
int(10104)
float(10102.5)
int(10108)
float(10105)
int(10104)
int(10102)
int(10104)
int(100)
float(100.5)
int(107)
int(100)
{"97":97,"98":98,"99":99}
{"97":97,"98":98,"99":99}
{"97":97,"name":98,"99":99}
{"97":97,"-1":98,"99":99}
{"97":97,"500":98,"99":99}
