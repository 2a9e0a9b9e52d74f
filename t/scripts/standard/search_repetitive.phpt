--TEST--
Searches stay right and quick on repetitive text
--FILE--
<?php
function naive(string $text, string $needle): array
{
    $places = array_filter(range(0, strlen($text)), fn($at) => substr($text, $at, strlen($needle)) === $needle);
    return $places ? [min($places), max($places)] : [false, false];
}
mt_srand(5);
$wrong = 0;
for ($round = 0; $round < 1500; $round++) {
    $unit = substr(strtr(decbin(mt_rand()), '01', 'ab'), 1, mt_rand(1, 5));
    $text = str_repeat($unit, intdiv(1500, strlen($unit)));
    for ($flaws = mt_rand(0, 4); $flaws > 0; $flaws--) {
        $text[mt_rand(400, 1000)] = 'abc'[mt_rand(0, 2)];
    }
    $needle = substr($text, mt_rand(300, 900), mt_rand(100, 300));
    if ($round % 3 == 0) {
        $needle[mt_rand(1, 98)] = 'abc'[mt_rand(0, 2)];
    }
    [$first, $last] = naive($text, $needle);
    $upper = strtoupper($needle);
    $wrong += [stripos($text, $upper), strripos($text, $upper), strrpos($text, $needle)] !== [$first, $last, $last];
}
echo "$wrong wrong\n";

$text = str_repeat("a", 8000000);
$needle = str_repeat("a", 500000) . "b" . str_repeat("a", 500000);
echo json_encode([stripos($text, $needle), strripos($text, $needle), strrpos($text, $needle), mb_strrpos($text, $needle)]);
--EXPECT--
0 wrong
[false,false,false,false]
