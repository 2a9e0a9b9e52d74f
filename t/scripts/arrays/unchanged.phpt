--TEST--
A result that equals its argument still has a fresh pointer and next index
--FILE--
<?php
$list = [1, 2, 3, 4];
unset($list[3]);
next($list);
$results = [
    array_filter($list), array_slice($list, 0), array_diff($list, [9]),
    array_intersect_key($list, $list), array_map('intval', $list),
];
foreach ($results as $result) {
    echo key($result), ' ';
    $result[] = 'new';
    echo json_encode($result), "\n";
}
--EXPECT--
0 [1,2,3,"new"]
0 [1,2,3,"new"]
0 [1,2,3,"new"]
0 [1,2,3,"new"]
0 [1,2,3,"new"]
