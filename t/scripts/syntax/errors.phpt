--TEST--
Syntax errors name the token that was found and those that could follow
--FILE--
<?php
$sources = ['echo 1 2;', 'class A { const 1 = 2; }', 'f(1;', "if (1) {\n\n", '$a = "x$b[ ]";', 'use A\{};', '0128;',
    '"\u{110000}";', 'new class extends {};', "\x01", '/* open', 'function f(int $a, public static $b) {}', '$a = \'x\' \'y\';'];
foreach ($sources as $source) {
    try {
        eval($source);
    } catch (CompileError $error) {
        echo $error::class, ' ', $error->getLine(), ': ', $error->getMessage(), "\n";
    }
}
--EXPECT--
ParseError 1: syntax error, unexpected integer "2", expecting "," or ";"
ParseError 1: syntax error, unexpected integer "1"
ParseError 1: syntax error, unexpected token ";", expecting ")"
ParseError 3: Unclosed '{' on line 1
ParseError 1: syntax error, unexpected string content "", expecting "-" or identifier or variable or number
ParseError 1: syntax error, unexpected token "}", expecting identifier or namespaced name or "function" or "const"
ParseError 1: Invalid numeric literal
ParseError 1: Invalid UTF-8 codepoint escape sequence: Codepoint too large
ParseError 1: syntax error, unexpected token "{"
ParseError 1: syntax error, unexpected character 0x01, expecting end of file
ParseError 1: Unterminated comment starting line 1
CompileError 1: Cannot use the static modifier on a parameter
ParseError 1: syntax error, unexpected single-quoted string "y"
