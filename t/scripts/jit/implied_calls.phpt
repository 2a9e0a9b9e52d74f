--TEST--
Hooks, ArrayAccess and __invoke behave the same in compiled code
--INI--
zlife.jit_threshold=2
--FILE--
<?php
function where() { return implode(' ', array_map(fn($f) => $f['function'] . ':' . ($f['line'] ?? ''), debug_backtrace())); }
class Account {
    public int $cents = 0 {
        set {
            if ($value < 0) throw new RangeException(where());
            $this->cents = $value;
        }
    }
    public float $euros { get => $this->cents / 100; set { $this->cents = (int) ($value * 100); } }
    public private(set) string $name = 'a' { get => "<$this->name>"; set => "$value!"; }
    public int $endless { get => (new Account)->endless; }
    function rename($name) { $this->name = $name; }
}
class Doubled extends Account { public int $cents = 0 { get => 2 * parent::$cents::get(); } }
class Bag implements ArrayAccess {
    private $items = [];
    function offsetGet($key): mixed { return $this->items[$key] ?? throw new OutOfRangeException(where()); }
    function offsetSet($key, $value): void { $this->items[$key ?? 'none'] = $value; }
    function offsetExists($key): bool { return isset($this->items[$key]); }
    function offsetUnset($key): void {}
    function __invoke($key) { return $this[$key]; }
    function __destruct() { if (isset($this->items['loud'])) echo "gone\n"; }
}
function bag($n) { $bag = new Bag; $bag[$n == 28 ? 'loud' : 0] = "text $n"; $bag[0] = $n; return $bag; }
function work($account, $n) {
    $account->cents = $n == 25 ? -1 : ($n == 22 ? '7' : $n);
    $account->euros = $account->euros + 1;
    $account->rename("n$n");
    if ($n == 27) $account->name = 'b';
    $bag = new Bag;
    $bag[$n] = $account->cents;
    $bag[] = 1;
    return "$account->name " . $bag[$n == 26 ? 99 : $n] . ' ' . $bag('none') . ' ' . bag($n)[0] . ' ' . ($bag['x'] ?? '-');
}
for ($n = 0; $n < 30; $n++) {
    try {
        $text = work($n == 24 ? new Doubled : new Account, $n);
        if ($n > 20) echo $text, "\n";
    } catch (Throwable $e) {
        echo $e::class, ' ', $e->getMessage(), "\n";
    }
}
--EXPECT--
<n21!> 121 1 21 -
<n22!> 107 1 22 -
<n23!> 123 1 23 -
<n24!> 296 1 24 -
RangeException where:6 $cents::set:27 work:38
OutOfRangeException where:18 offsetGet:34 work:38
Error Cannot modify private(set) property Account::$name from global scope
gone
<n28!> 128 1 28 -
<n29!> 129 1 29 -
