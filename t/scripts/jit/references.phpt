--TEST--
Compiled code sees writes made through references
--INI--
zlife.jit_threshold=3
--FILE--
<?php
function add(&$total, $amount) {
    $total += $amount;
}
function aliased(&$left, &$right) {
    $left = 1;
    $right = 2;
    return $left;
}
function bump() {
    $GLOBALS['shared'] += 0.5;
}
function run() {
    $total = $seen = $calls = 0;
    $count = function () use (&$calls) {
        $calls++;
    };
    for ($round = 0; $round < 100; $round++) {
        add($total, $round);
        $count();
        if ($round === 80) {
            $right = &$left;
        }
        $seen += aliased($left, $right);
    }
    return [$total, $seen, $calls];
}
echo json_encode(run()), "\n";
for ($shared = $round = 0; $round < 100; $round++) {
    $shared++;
    if ($round > 90) {
        bump();
    }
}
var_dump($shared);
$numbers = range(1, 100);
$copy = $numbers;
foreach ($numbers as &$number) {
    $number *= 2;
}
$number = 0;
var_dump(array_sum($numbers), array_sum($copy));
class Typed {
    public int $value = 0;
}
$typed = new Typed;
try {
    for ($round = 0; $round < 100; $round++) {
        add($typed->value, $round < 90 ? 1 : PHP_INT_MAX);
    }
} catch (TypeError $error) {
    echo $typed->value, ": ", $error->getMessage(), "\n";
}
--EXPECT--
[4950,120,100]
float(104.5)
int(9900)
int(5050)
90: Cannot assign float to reference held by property Typed::$value of type int
