--TEST--
version_compare() with trailing punctuation, and hebrev() with a negative width
--FILE--
<?php
foreach ([['1.0.', '1.0'], ['1.0-', '1.0'], ['a', '.'], ['#0', '0']] as [$left, $right]) {
    echo "$left $right ", version_compare($left, $right), "\n";
}
echo hebrev('abc', -1), "\n";
--EXPECT--
1.0. 1.0 0
1.0- 1.0 0
a . -1
#0 0 0
cba
