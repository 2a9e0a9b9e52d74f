--TEST--
Numbers in every base, and keywords as member names
--FILE--
<?php
var_dump(1_000, 0x7fff_ffff_ffff_ffff, 0x8000000000000000, 0b101, 0o17, 017, 9223372036854775808, .5e1, 1.);
class Words { const LIST = 1; static function new() { return new self; } function class($for) { return $for; } }
var_dump(Words::LIST, Words::new()->class(for: 2));
$map = [-1 => 'a', '01' => 'b', 'k' => 'c'];
echo "$map[-1]$map[01]$map[k]\n";
--EXPECT--
int(1000)
int(9223372036854775807)
float(9.223372036854776E+18)
int(5)
int(15)
int(15)
float(9.223372036854776E+18)
float(5)
float(1)
int(1)
int(2)
abc
