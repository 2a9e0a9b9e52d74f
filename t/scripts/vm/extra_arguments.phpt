--TEST--
Arguments past the parameters outlive the calls that their function makes, in a generator too
--FILE--
<?php
function busy($a, $b) { $c = [$a]; $d = 4; $e = 5; $f = 6; }
function plain() { busy(7, 8); return func_get_args(); }
function generator($first) { busy(7, 8); yield 0; busy(9, 9); yield func_get_args(); }
echo json_encode([plain(1, str_repeat('a', 2)), iterator_to_array(generator(1, 2, [3]))[1], call_user_func('plain', 4)]);
--EXPECT--
[[1,"aa"],[1,2,[3]],[4]]
