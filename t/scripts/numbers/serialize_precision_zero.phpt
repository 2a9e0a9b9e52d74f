--TEST--
With serialize_precision 0, whole digits get an exponent
--FILE--
<?php
ini_set('serialize_precision', 0);
foreach ([3.3, 0.5, 0.0, -7.0, 12.0] as $number) echo serialize($number), ' ', json_encode($number), "\n";
echo serialize([INF, NAN]), "\n";
--EXPECTF--
d:3.0E+0; 3.0e+0
d:0.5; 0.5
d:0.0E+0; 0.0e+0
d:-7.0E+0; -7.0e+0
d:1.0E+1; 1.0e+1
a:2:{i:0;d:INF;i:1;d:NAN;}
