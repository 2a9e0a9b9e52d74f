--TEST--
An incompatible method is shown with both signatures
--FILE--
<?php
interface Shape { function scale(int|float $factor, string $unit = 'millimetres!', array $options = []): static; }
echo "before\n";
class Square implements Shape { function scale(int $factor, string $unit = PHP_EOL, array $options = [1]): static {} }
--EXPECTF--
before

Fatal error: Declaration of Square::scale(int $factor, string $unit = PHP_EOL, array $options = [...]): static must be compatible with Shape::scale(int|float $factor, string $unit = 'millimetre...', array $options = []): static in %s on line 4
