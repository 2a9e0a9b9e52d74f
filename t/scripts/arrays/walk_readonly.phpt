--TEST--
array_walk() does not change a readonly property
--FILE--
<?php
class Point { function __construct(public readonly int $x = 1) {} }
$point = new Point();
try {
    array_walk($point, fn(&$value) => $value++);
} catch (Error $e) {
    echo $e->getMessage(), "\n";
}
echo $point->x, "\n";
--EXPECT--
Cannot modify readonly property Point::$x
1
