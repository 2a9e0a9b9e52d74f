--TEST--
An expression of constants gives what it gives from variables: value, diagnostics and exceptions
--FILE--
<?php
const LEAVES = ['0', '1', '-1', '7', '64', 'PHP_INT_MAX', 'PHP_INT_MIN', '0.5', '-0.0', '1e100', 'INF', 'null', 'true',
    'false', '""', '"0"', '"12"', '" 3"', '"1e2"', '"4x"', '"abc"', '[]', '[1, 2]'];
const INFIX = ['+', '-', '*', '/', '%', '**', '.', '<<', '>>', '&', '|', '^', '&&', '||', 'xor', '??', '?:', '==',
    '===', '!=', '<', '<=', '>', '<=>'];
const PREFIX = ['-', '+', '!', '~', '(int)', '(float)', '(string)', '(bool)'];

function pick(array $choices): string {
    return $choices[mt_rand(0, count($choices) - 1)];
}

// Each leaf stands in braces.
function expression(int $depth): string {
    if ($depth == 0) return '{' . pick(LEAVES) . '}';
    if (mt_rand(0, 3) == 0) return '(' . pick(PREFIX) . expression($depth - 1) . ')';
    return '(' . expression($depth - 1) . ' ' . pick(INFIX) . ' ' . expression(mt_rand(0, $depth - 1)) . ')';
}

function opaque(mixed $value): mixed {
    return $value;
}

function outcome(string $code): string {
    $log = '';
    set_error_handler(function ($level, $message) use (&$log) { $log .= "$message\n"; });
    try {
        $value = serialize(eval("return $code;"));
    } catch (Error $e) {
        $value = $e::class;
    }
    restore_error_handler();
    return $log . $value;
}

mt_srand(11);
for ($i = 0; $i < 4000; $i++) {
    $code = expression(1 + $i % 3);
    $folded = outcome(strtr($code, '{}', '()'));
    $run = outcome(strtr($code, ['{' => 'opaque(', '}' => ')']));
    if ($folded !== $run) exit("$code\n$folded\n$run");
}
echo $i;
--EXPECT--
4000
