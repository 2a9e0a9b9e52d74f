--TEST--
Input on which ICU itself would crash
--FILE--
<?php
$spelled = new NumberFormatter('en', NumberFormatter::SPELLOUT);
$offset = 2;
var_dump($spelled->parseCurrency("none", $code, $offset));
var_dump(IntlDatePatternGenerator::create("@=")->getBestPattern("y"));
var_dump(MessageFormatter::create("en", str_repeat("{0,select,other{", 20000) . str_repeat("}}", 20000)));
--EXPECT--
bool(false)
string(1) "y"
NULL
