--TEST--
A result that is returned by reference is checked again after finally
--FILE--
<?php
function &held($late): int {
    $kept = 1;
    foreach ([1] as $once) {
        try {
            return $kept;
        } finally {
            $kept = $late;
        }
    }
}
foreach (['12', 'word'] as $late) {
    try {
        var_dump(held($late));
    } catch (TypeError $e) {
        echo $e->getMessage(), "\n";
    }
}
--EXPECT--
int(12)
held(): Return value must be of type int, string returned
