--TEST--
file_put_contents() with LOCK_EX leaves nothing of the old contents
--FILE--
<?php
$path = tempnam(sys_get_temp_dir(), 'zlife');
foreach ([str_repeat('long', 5000), 'short', 'a little longer', '', ['a', 'b'], 7] as $data) {
    $count = file_put_contents($path, $data, LOCK_EX);
    echo $count, ' ', filesize($path), ' ', substr(file_get_contents($path), -6), "\n";
}
unlink($path);
--EXPECT--
20000 20000 nglong
5 5 short
15 15 longer
0 0 
2 2 ab
1 1 7
