--TEST--
A compiled call site follows each new class and kind of callable
--INI--
zlife.jit_threshold=3
--FILE--
<?php
class Shape {
    public $size = 2;
    public function area() { return 1; }
    public static function kind() { return static::class; }
}
class Square extends Shape {
    public function area() { return $this->size ** 2; }
}
class Circle extends Shape {
    public function area() { return $this->size * 1.5; }
}
class Framed extends Square {
    public function area() { return parent::area() + 1; }
}
class Unrelated {
    public $padding = 0, $size = 7;
    public function area() { return "9"; }
    public static function kind() { return 'other'; }
}
class Magic {
    public function __call($name, $arguments) { return strlen($name); }
    public function __get($name) { return 11; }
    public static function __callStatic($name, $arguments) { return $name; }
}
function survey(array $shapes) {
    $area = $size = 0;
    for ($round = 0; $round < 120; $round++) {
        $shape = $shapes[$round % count($shapes)];
        $area += $shape->area();
        $size += $shape->size;
    }
    return "$area $size " . $shape::kind();
}
$shapes = [];
foreach ([new Shape, new Square, new Circle, new Framed, new Unrelated, new Magic] as $shapes[]) {
    echo survey($shapes), "\n";
}
function repeat(callable $function) {
    for ($sum = $round = 0; $round < 50; $round++) {
        $sum += $function(-$round);
    }
    return $sum;
}
$times = fn ($factor) => fn ($number) => $number * $factor;
foreach ([$times(2), $times(3), 'abs', abs(...), [new Square, 'area'], (new Magic)->missing(...)] as $function) {
    echo repeat($function), "\n";
}
--EXPECT--
120 240 Shape
300 240 Square
320 240 Circle
390 240 Framed
528 360 other
520 520 kind
-2450
-3675
1225
1225
200
350
