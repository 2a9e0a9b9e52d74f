--TEST--
Decimal arithmetic cuts to the scale
--FILE--
<?php
var_dump(bcdiv('-1', '3', 5), bcmul('-0.001', '0.1', 2), bcpow('1.5', '-3', 6), bcsqrt('2', 30), bcmod('7.55', '2', 1));
echo (new BcMath\Number('1.50') + 2) ** 2 / 8, ' ', bcpowmod('4', '13', '497'), "\n";
attempt(fn() => bcadd('1e3', '1'));
attempt(fn() => new BcMath\Number(1) % 0);
function attempt(callable $action): void {
    try {
        var_dump($action());
    } catch (Throwable $error) {
        echo $error::class, ": ", $error->getMessage(), "\n";
    }
}
--EXPECT--
string(8) "-0.33333"
string(4) "0.00"
string(8) "0.296296"
string(32) "1.414213562373095048801688724209"
string(3) "1.5"
1.53125 445
ValueError: bcadd(): Argument #1 ($num1) is not well-formed
DivisionByZeroError: Modulo by zero
