--TEST--
A callback sees PHP's comparisons, even one that contradicts itself or changes the array
--FILE--
<?php
foreach ([3, 4, 5, 6, 16, 17, 1100] as $count) {
    mt_srand($count);
    $list = range(1, $count);
    $seen = '';
    usort($list, function ($a, $b) use (&$seen) {
        $seen .= "$a,$b;";
        return mt_rand(-1, 1);
    });
    echo $count, ' ', crc32($seen), ' ', crc32(implode(',', $list)), "\n";
}
$list = ['b', 'c', 'a'];
usort($list, function ($a, $b) use (&$list) {
    $list = null;
    return strcmp($a, $b);
});
echo implode($list), "\n";
$names = ['x10', 'X9', 'x010', 'x 2', 'x1.5'];
natcasesort($names);
echo json_encode($names), "\n";
[$ages, $people] = [[30, 20, 30], ['k' => 'b', 'c', 'a']];
array_multisort($ages, SORT_DESC, $people);
echo json_encode([$ages, $people]), "\n";
--EXPECT--
3 536345142 1733039946
4 4206863482 3971713895
5 2934184161 716934631
6 1770456462 1717235054
16 824200488 1064095284
17 2198761018 279572381
1100 4257319241 3285327229
abc
{"2":"x010","4":"x1.5","3":"x 2","1":"X9","0":"x10"}
[[30,30,20],{"0":"a","k":"b","1":"c"}]
