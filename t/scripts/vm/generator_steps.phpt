--TEST--
foreach takes a generator's keys and values, and each value is released when the next is yielded
--FILE--
<?php
class Noisy {
    function __construct(public int $number) {}
    function __destruct() { echo "~$this->number "; }
}
function source() {
    for ($i = 1; $i <= 2; $i++) yield "k$i" => new Noisy($i);
    yield from [10 => new Noisy(3)];
    $shared = new Noisy(4);
    yield $shared;
    throw new Exception('end');
}
try {
    foreach (source() as $key => $value) {
        echo "$key:$value->number ";
        unset($value);
    }
} catch (Exception $e) {
    echo $e->getMessage();
}
--EXPECT--
k1:1 ~1 k2:2 ~2 10:3 ~3 0:4 ~4 end
