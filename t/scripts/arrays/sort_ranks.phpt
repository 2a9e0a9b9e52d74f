--TEST--
Sorting by rank agrees with sorting by comparison, and is stable
--FILE--
<?php
mt_srand(7);
$makers = [
    'small ints' => fn () => mt_rand(-5, 5),
    'wide ints' => fn () => [PHP_INT_MIN, PHP_INT_MAX, mt_rand() << mt_rand(0, 32), -mt_rand()][mt_rand(0, 3)],
    'floats' => fn () => [0.0, -0.0, INF, -INF, mt_rand(-9, 9), mt_rand() / 7, -1 / mt_rand(1, 99)][mt_rand(0, 6)],
    'short strings' => fn () => substr(str_shuffle("aab\0\0\xff"), 0, mt_rand(0, 6)),
    'long prefixes' => fn () => str_repeat('p', [6, 7, 8, 14, 300][mt_rand(0, 4)]) . str_repeat("\0", mt_rand(0, 2)),
    'numeric strings' => fn () => mt_rand(0, 30) . ['', '.0', 'e1'][mt_rand(0, 2)],
];
foreach ($makers as $name => $make) {
    $agrees = true;
    foreach ([0, 1, 2, 24, 25, 33, 300, 5000] as $count) {
        for ($list = []; count($list) < $count;) $list[] = $make();
        [$up, $down, $upExpected, $downExpected] = [$list, $list, $list, $list];
        asort($up);
        arsort($down);
        uasort($upExpected, fn ($a, $b) => $a <=> $b);
        uasort($downExpected, fn ($a, $b) => $b <=> $a);
        $agrees = $agrees && array_keys($up) === array_keys($upExpected) && array_keys($down) === array_keys($downExpected);
    }
    echo $name, ': ', $agrees ? 'agree' : 'differ', "\n";
}
--EXPECT--
small ints: agree
wide ints: agree
floats: agree
short strings: agree
long prefixes: agree
numeric strings: agree
