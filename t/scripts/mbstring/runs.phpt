--TEST--
Runs of ASCII, repeated patterns and early matches
--FILE--
<?php
$text = str_repeat('plain text, café 日本 ', 3);
echo mb_encode_mimeheader($text, 'UTF-8', 'B', "\n"), "\n";
echo mb_decode_mimeheader("a long plain run\r\n = then =?UTF-8?B?w6k=?= more"), "\n";
echo $entities = mb_encode_numericentity($text, [0x80, 0xFFFF, 0, 0xFFFF], 'UTF-8', true), "\n";
var_dump(mb_decode_numericentity($entities, [0x80, 0xFFFF, 0, 0xFFFF]) === $text);
foreach (['sixteen or more bytes é', "é😀\xFF"] as $sample) {
    echo bin2hex(mb_convert_encoding($sample, 'UTF-16BE')), "\n";
}
echo mb_convert_kana('abc ｶﾞ def'), mb_convert_kana('abc ｶﾞ def', 'RK'), "\n";
var_dump(mb_ereg('A', 'a'), mb_eregi('A', 'a'), mb_ereg('A', 'a'));
var_dump(iconv_strpos("abc\xFF", 'b'), @iconv_strpos("abc\xFF", 'c'));
?>
--EXPECT--
plain text, =?UTF-8?B?Y2Fmw6kg5pel5pysIHBsYWluIHRleHQsIGNhZsOpIOaXpQ==?=
 =?UTF-8?B?5pysIHBsYWluIHRleHQsIGNhZsOpIOaXpeacrCA=?=
a long plain run = then é more
plain text, caf&#xE9; &#x65E5;&#x672C; plain text, caf&#xE9; &#x65E5;&#x672C; plain text, caf&#xE9; &#x65E5;&#x672C; 
bool(true)
007300690078007400650065006e0020006f00720020006d006f00720065002000620079007400650073002000e9
00e9d83dde00003f
abc ガ defａｂｃ カ゛ ｄｅｆ
bool(false)
bool(true)
bool(false)
int(1)
bool(false)
