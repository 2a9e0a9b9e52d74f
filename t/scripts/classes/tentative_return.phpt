--TEST--
A tentative return type is a deprecation that the attribute silences
--FILE--
<?php
class Loose implements Countable { function count() { return 1; } }
class Excused implements Countable { #[ReturnTypeWillChange] function count() { return 2; } }
echo count(new Loose) + count(new Excused), "\n";
--EXPECTF--
Deprecated: Return type of Loose::count() should either be compatible with Countable::count(): int, or the #[\ReturnTypeWillChange] attribute should be used to temporarily suppress the notice in %s on line 2
3
