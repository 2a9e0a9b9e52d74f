--TEST--
Properties and keys with computed names behave the same in compiled code
--INI--
zlife.jit_threshold=2
--FILE--
<?php
#[AllowDynamicProperties]
class Row {
    public int $id = 1;
    public float $price = 0.5;
    public readonly int $fixed;
    private $secret = 's';
    public $hooked = 1 { get => $this->hooked + 9; }
    function __construct() { $this->fixed = 1; $this->extra = 'e'; }
}
function copy_field($row, $name, $value) {
    $before = isset($row->$name) ? $row->$name : 'unset';
    $row->$name = $value;
    return [$name => $before, 'after' => $row->$name, $value];
}
$odd = ['price', 'fixed', 'secret', 'hooked', 'other', 'id', 'extra'];
for ($n = 0; $n < 27; $n++) {
    try {
        $row = new Row;
        $shared = get_object_vars($row);
        $result = copy_field($row, $odd[$n - 20] ?? ($n & 1 ? 'id' : 'extra'), $n == 25 ? 'x' : $n);
        if ($n > 17) echo json_encode($result, JSON_PRESERVE_ZERO_FRACTION), $shared['extra'], "\n";
    } catch (Error $e) {
        echo $e->getMessage(), "\n";
    }
}
--EXPECT--
{"extra":"e","after":18,"0":18}e
{"id":1,"after":19,"0":19}e
{"price":0.5,"after":20.0,"0":20}e
Cannot modify readonly property Row::$fixed
Cannot access private property Row::$secret
{"hooked":10,"after":32,"0":23}e
{"other":"unset","after":24,"0":24}e
Cannot assign string to property Row::$id of type int
{"extra":"e","after":26,"0":26}e
