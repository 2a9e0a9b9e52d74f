--TEST--
An ArrayIterator gives no reference to a readonly property
--FILE--
<?php
class Point { function __construct(public int $x = 1, public readonly int $y = 2) {} }
$point = new Point();
try {
    foreach (@new ArrayIterator($point) as &$value) $value *= 10;
} catch (Error $e) {
    echo $e->getMessage(), "\n";
}
echo "$point->x $point->y\n";
--EXPECT--
Cannot acquire reference to readonly property Point::$y
10 2
