--TEST--
Walking and splicing keep their place while the array changes
--FILE--
<?php
$list = [1, 2, 3, 4];
array_walk($list, function (&$value, $key) use (&$list) {
    if ($key === 0) unset($list[1]);
    if ($key === 2) $list[] = 5;
    $value *= 10;
});
echo json_encode($list), "\n";

$tree = [[1, 2]];
array_walk_recursive($tree, function () use (&$tree, &$copy) {
    $copy ??= $tree[0];
});
echo count([$copy], COUNT_RECURSIVE), "\n";

$cycle = [1];
$cycle[] = &$cycle;
try {
    array_walk_recursive($cycle, fn () => null);
} catch (Error $error) {
    echo $error->getMessage(), "\n";
}

$list = ['a', 'b', 'c', 'd'];
foreach ($list as &$value) {
    echo $value;
    if ($value === 'b') array_splice($list, 0, 3, ['x']);
}
--EXPECT--
{"0":10,"2":30,"3":40,"4":50}
3
Recursion detected
abd
