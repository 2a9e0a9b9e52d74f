--TEST--
Leaving a loop by return, break or exception releases its subject once, in order with finally
--FILE--
<?php
function numbers(string $name) {
    try { yield 1; yield 2; } finally { echo "$name closed\n"; }
}
function returning() {
    try {
        foreach (numbers('outer') as $a) {
            try { foreach (numbers('inner') as $b) return 'result'; } finally { echo "inner finally\n"; }
        }
    } finally {
        echo "outer finally\n";
    }
}
echo returning(), "\n";
foreach (numbers('broken') as $a) foreach ([1] as $b) break 2;
try {
    foreach (numbers('thrown') as $a) throw new Exception('caught');
} catch (Exception $e) {
    echo $e->getMessage(), "\n";
}
--EXPECT--
inner closed
inner finally
outer closed
outer finally
result
broken closed
thrown closed
caught
