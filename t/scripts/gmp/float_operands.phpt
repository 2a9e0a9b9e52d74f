--TEST--
An operator refuses a float that no int holds
--FILE--
<?php
foreach ([2.0, 1e30, NAN] as $operand) {
    try {
        echo gmp_init(1) + $operand, "\n";
    } catch (TypeError $e) {
        echo $e->getMessage(), "\n";
    }
}
--EXPECT--
3
Number must be of type GMP|string|int, float given
Number must be of type GMP|string|int, float given
