--TEST--
IntlChar takes numbers or strings, and answers in kind
--FILE--
<?php
var_dump(IntlChar::toupper('é'), IntlChar::toupper(0xE9), IntlChar::charName('€'), IntlChar::isalpha('1'));
var_dump(IntlChar::getBlockCode('ж') === IntlChar::BLOCK_CODE_CYRILLIC, IntlChar::ord('ab'), intl_get_error_message());
IntlChar::enumCharNames(0x7D, 0xA1, fn($character, $type, $name) => print("$character $name\n"));
--EXPECT--
string(2) "É"
int(201)
string(9) "EURO SIGN"
bool(false)
bool(true)
NULL
string(143) "IntlChar::ord(): Passing a UTF-8 character for codepoint requires a string which is exactly one UTF-8 codepoint long.: U_ILLEGAL_ARGUMENT_ERROR"
125 RIGHT CURLY BRACKET
126 TILDE
160 NO-BREAK SPACE
