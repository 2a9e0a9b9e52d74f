--TEST--
Every way out of a compiled try block runs its finally block
--INI--
zlife.jit_threshold=3
--FILE--
<?php
function leave(int $way, string &$log) {
    foreach ([1, 2] as $pass) {
        try {
            try {
                if ($way === 0) continue;
                if ($way === 1) break;
                if ($way === 2) return "returned $pass";
                if ($way >= 3) throw new LogicException('inner');
            } finally {
                $log .= "inner$pass ";
                if ($way === 4) return 'overridden';
                if ($way === 5) throw new RuntimeException('outer');
            }
        } catch (LogicException) {
            $log .= 'caught ';
        } finally {
            $log .= "outer$pass ";
        }
    }
    return 'ended';
}
$results = [];
for ($round = 0; $round < 180; $round++) {
    $log = '';
    try {
        $result = leave(intdiv($round, 30), $log);
    } catch (RuntimeException $error) {
        $result = "{$error->getMessage()} after {$error->getPrevious()->getMessage()}";
    }
    $results[] = $log . $result;
}
print_r(array_count_values($results));
--EXPECT--
Array
(
    [inner1 outer1 inner2 outer2 ended] => 30
    [inner1 outer1 ended] => 30
    [inner1 outer1 returned 1] => 30
    [inner1 caught outer1 inner2 caught outer2 ended] => 30
    [inner1 outer1 overridden] => 30
    [inner1 outer1 outer after inner] => 30
)
