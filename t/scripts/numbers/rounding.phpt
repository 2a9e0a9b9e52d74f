--TEST--
round() in each mode, and other bases
--FILE--
<?php
foreach (RoundingMode::cases() as $mode) {
    echo $mode->name, ' ', round(0.285, 2, $mode), ' ', round(-2.5, 0, $mode), ' ', bcround('-1250', -2, $mode), "\n";
}
var_dump(base_convert('zz', 36, 2), hexdec('0xFFFFFFFFFFFFFFFF'), 0.1 + 0.2, 1e17, (string) 1e14);
--EXPECT--
HalfAwayFromZero 0.29 -3 -1300
HalfTowardsZero 0.28 -2 -1200
HalfEven 0.28 -2 -1200
HalfOdd 0.29 -3 -1300
TowardsZero 0.28 -2 -1200
AwayFromZero 0.29 -3 -1300
NegativeInfinity 0.28 -3 -1300
PositiveInfinity 0.29 -2 -1200
string(11) "10100001111"
float(1.8446744073709552E+19)
float(0.30000000000000004)
float(1.0E+17)
string(7) "1.0E+14"
