--TEST--
Compiled generators keep their state across yield, send, throw and destruction
--INI--
zlife.jit_threshold=3
--FILE--
<?php
function numbers(int $count) {
    try {
        for ($number = 0; $number < $count; $number++) {
            yield "key$number" => $number === 90 ? 0.5 : $number;
        }
        return $number;
    } finally {
        echo "closed at $number\n";
    }
}
function both() {
    return (yield from numbers(100)) + (yield from numbers(50));
}
$sum = 0;
foreach ($generator = both() as $key => $number) {
    $sum += $number;
}
var_dump($sum, $key, $generator->getReturn());
foreach (numbers(100) as $number) {
    if ($number === 70) {
        break;
    }
}
function accumulator() {
    for ($total = 0;;) {
        try {
            $total += yield $total;
        } catch (Exception) {
            $total = -$total;
        }
    }
}
$accumulator = accumulator();
for ($round = 0; $round < 100; $round++) {
    $last = $round % 30 === 29 ? $accumulator->throw(new Exception) : $accumulator->send($round);
}
var_dump($last);
--EXPECT--
closed at 100
closed at 50
float(6085.5)
string(5) "key49"
int(150)
closed at 70
int(-331)
