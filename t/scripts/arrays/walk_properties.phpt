--TEST--
array_walk() visits what hooked and readonly properties store, and runs no hook
--FILE--
<?php
class Gauge {
    public $doubled = 1 { set => $value * 2; }
    public $shifted = 3 { get => $this->shifted + 1; }
    public $computed { get => 5; }
    public int $plain = 2;
}
$gauge = new Gauge();
array_walk($gauge, function (&$value, $name) {
    echo "$name=$value\n";
    $value = 9;
});
print_r($gauge);

enum Suit: string { case Hearts = 'h'; }
$suit = Suit::Hearts;
array_walk($suit, fn($value, $name) => print "$name=$value\n");
--EXPECT--
doubled=1
shifted=3
plain=2
Gauge Object
(
    [doubled] => 9
    [shifted] => 9
    [plain] => 9
)
name=Hearts
value=h
