--TEST--
Differences and intersections compare values as text, or by callbacks
--FILE--
<?php
$values = [1, '1', 1.0, '01', true, null, '', 'a', 'A', 2.5];
echo json_encode(array_unique($values)), "\n";
echo json_encode(array_diff($values, ['1', ''])), "\n";
echo json_encode(array_intersect($values, [1, 'a'], ['1', 'a', 'z'])), "\n";
echo json_encode(array_udiff(['a', 'B', 'b', 'c'], ['b'], 'strcasecmp')), "\n";
$other = ['K' => 'A', 'L' => 'c'];
echo json_encode(array_uintersect_uassoc(['k' => 'a', 'l' => 'b'], $other, 'strcasecmp', 'strcasecmp')), "\n";
echo json_encode(array_merge_recursive(['k' => 1, 5 => 2], ['k' => ['x' => 3], 5 => 4])), "\n";
echo json_encode(array_replace_recursive(['k' => [1, 2]], ['k' => [1 => 'b']])), "\n";
--EXPECT--
{"0":1,"3":"01","5":null,"7":"a","8":"A","9":2.5}
{"3":"01","7":"a","8":"A","9":2.5}
{"0":1,"1":"1","2":1,"4":true,"7":"a"}
{"0":"a","3":"c"}
{"k":"a"}
{"k":{"0":1,"x":3},"0":2,"1":4}
{"k":[1,"b"]}
