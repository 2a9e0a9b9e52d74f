--TEST--
GMP numbers work with functions, operators and serialisation
--FILE--
<?php
$big = gmp_init(2) ** 100;
echo $big, ' ', gmp_strval($big - 1, 16), ' ', -$big % 7, ' ', ~$big >> 98, ' ', gmp_powm(3, $big, '1000000007'), "\n";
var_dump(unserialize(serialize($big)) == $big, $big > PHP_INT_MAX, gmp_import(gmp_export($big, 4), 4) == $big);
echo implode(' ', gmp_div_qr(-7, 2, GMP_ROUND_MINUSINF)), "\n";
try {
    gmp_add('12x', 1);
} catch (ValueError $error) {
    echo $error->getMessage(), "\n";
}
--EXPECT--
1267650600228229401496703205376 fffffffffffffffffffffffff 5 -5 870513414
bool(true)
bool(true)
bool(true)
-4 1
gmp_add(): Argument #1 ($num1) is not an integer string
