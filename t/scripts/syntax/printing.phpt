--TEST--
A failed assertion prints its expression back as source
--FILE--
<?php
ini_set('assert.exception', 1);
if (ini_get('zend.assertions') < 0) exit;
try {
    assert(false && (1 + 2) * 3 ** -$a[0] . "x{$b}y" && fn(int|string ...$c): ?A => match ($c) { 1, 2 => new B(d: 1), default => $e?->f });
} catch (AssertionError $error) {
    echo $error->getMessage(), "\n";
}
--EXPECT--
assert(false && (1 + 2) * 3 ** (-$a[0]) . "x{$b}y" && fn(int|string ...$c): ?A => match ($c) {
    1, 2 => new B(d: 1),
    default => $e?->f,
})
