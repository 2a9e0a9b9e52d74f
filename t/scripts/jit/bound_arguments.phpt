--TEST--
Named, spread, variadic and surplus arguments behave the same in compiled code
--INI--
zlife.jit_threshold=2
--FILE--
<?php
class Noisy {
    function __construct(public $name, public $throws = false) {}
    function __destruct() { if ($this->name > 20) echo "~$this->name "; if ($this->throws) throw new Exception('late'); }
}
function shown() { return json_encode(debug_backtrace()[1]['args']); }
function pick(int $a, $b = 'b', float $c = 1.5, $d = PHP_EOL) { return $a > 20 ? shown() . gettype($c) : ''; }
function rest($first, int ...$rest) { $rest[] = 0; return $first > 20 ? shown() . count($rest) : ''; }
function one($a) { return $a; }
function all() { return func_get_args(); }
function change($by, &$target) { $target += $by; }
function work($n) {
    $sum = 0;
    change(target: $sum, by: $n);
    $list = [$sum];
    change(1, ...$list);
    $text = pick(c: $n == 23 ? '2' : 3, a: $n) . pick($n, d: 'd') . pick($n, ...($n == 24 ? ['c' => 4] : [5]));
    $text .= rest($n) . rest($n, 1, $n == 25 ? 'x' : ($n == 22 ? '2' : 2)) . rest(...[$n, 3]);
    $text .= one($list[0], new Noisy($n, $n == 26), new Noisy(-$n)) . count(all($n, "$n."));
    return $text . (fn($a) => $a . $sum)('!', $text);
}
for ($n = 0; $n < 28; $n++) {
    try {
        $text = work($n);
        if ($n > 20) echo $text, "\n";
    } catch (Throwable $e) {
        echo explode(', called', $e->getMessage())[0], "\n";
    }
}
$calls = [
    fn() => pick(1, a: 2), fn() => pick(e: 1), fn() => pick(b: 1), fn() => change(target: 1, by: 1),
    fn() => pick(1, ...['a' => 1]), fn() => pick(...['b' => 1, 2]), fn() => pick(1, ...7),
    fn() => rest(21, x: 1), fn() => pick(21, ...new ArrayIterator(['c' => 2])), fn() => str_pad(length: 3, string: 'a'),
];
foreach ($calls as $call) {
    try { echo $call(), "|\n"; } catch (Error $e) { echo $e->getMessage(), "\n"; }
}
--EXPECT--
~21 [21,"b",3]double[21,"b",1.5,"d"]double[21,5]double[21]1[21,1,2]3[21,3]2222!21
~22 [22,"b",3]double[22,"b",1.5,"d"]double[22,5]double[22]1[22,1,2]3[22,3]2232!22
~23 [23,"b",2]double[23,"b",1.5,"d"]double[23,5]double[23]1[23,1,2]3[23,3]2242!23
~24 [24,"b",3]double[24,"b",1.5,"d"]double[24,"b",4]double[24]1[24,1,2]3[24,3]2252!24
rest(): Argument #3 must be of type int, string given
~26 late
~27 [27,"b",3]double[27,"b",1.5,"d"]double[27,5]double[27]1[27,1,2]3[27,3]2282!27
Named parameter $a overwrites previous argument
Unknown named parameter $e
pick(): Argument #1 ($a) not passed
change(): Argument #2 ($target) could not be passed by reference
Named parameter $a overwrites previous argument
Cannot use positional argument after named argument during unpacking
Only arrays and Traversables can be unpacked, int given
{"0":21,"x":1}2|
[21,"b",2]double|
a  |
