--TEST--
Flags, ties and errors of sprintf() and number_format()
--FILE--
<?php
echo sprintf("[%'*8s] [%-6d] [%+06.1f] [%e] [%g] [%u] [%b] [%2\$s]\n", 'ab', -12, 2.25, 1234.5, 1e-7, -1, 5);
echo sprintf('%.0f %.0f %.2f %.*f', 0.5, 1.5, 1.005, 3, 2), "\n";
echo number_format(-1234567.891, 2, ',', '.'), ' ', number_format(PHP_INT_MAX, -1), ' ', number_format(-0.01), "\n";
attempt(fn() => sprintf('%d %d', 1));
attempt(fn() => sprintf('%y', 1));
echo json_encode(sscanf('age: 25 0x1f ab', 'age: %d %i %[a-b]')), "\n";
function attempt(callable $action): void {
    try {
        var_dump($action());
    } catch (Throwable $error) {
        echo $error::class, ": ", $error->getMessage(), "\n";
    }
}
--EXPECT--
[******ab] [-12   ] [+002.2] [1.234500e+3] [1.0e-7] [18446744073709551615] [101] [-12]
0 2 1.00 2.000
-1.234.567,89 9,223,372,036,854,775,810 0
ArgumentCountError: 3 arguments are required, 2 given
ValueError: Unknown format specifier "y"
[25,31,"ab"]
