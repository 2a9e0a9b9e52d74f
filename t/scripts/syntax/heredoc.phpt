--TEST--
Heredocs lose the indentation of their closing label, also when they nest
--FILE--
<?php
$name = 'x';
$outer = <<<A
    one\t$name
      two {${<<<B
        name
        B}}

    \x41\101\u{41}
    A;
echo $outer, "|\n", <<<'RAW'
  $name\n
  RAW, "|\n";
echo bin2hex(eval("return <<<E\r\n  a\r\n  b\r\n  E;")), "\n";
try {
    eval("<<<E\n a\n  E;");
} catch (ParseError $error) {
    echo $error->getMessage(), "\n";
}
--EXPECT--
one	x
  two x

AAA|
$name\n|
610d0a62
Invalid body indentation level (expecting an indentation level of at least 2)
