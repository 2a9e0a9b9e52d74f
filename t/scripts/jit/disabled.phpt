--TEST--
zlife.jit=0 compiles nothing, and a script cannot change the JIT's settings
--INI--
zlife.jit_threshold=1
zlife.jit=0
zlife.jit_dump=list
--FILE--
<?php
foreach (['zlife.jit', 'zlife.jit_threshold', 'zlife.jit_stress', 'zlife.jit_dump'] as $name) {
    var_dump(ini_set($name, '1'));
}
for ($sum = $round = 0; $round < 1000; $round++) {
    $sum += $round;
}
echo $sum, "\n";
--EXPECT--
bool(false)
bool(false)
bool(false)
bool(false)
499500
