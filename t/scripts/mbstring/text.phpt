--TEST--
Cutting, case, conversion and detection
--FILE--
<?php
$text = "straße ΟΔΟΣ l'été 東京";
echo mb_convert_case($text, MB_CASE_TITLE), '|', mb_strtoupper($text), '|', mb_strimwidth($text, 14, 6, '…'), "\n";
var_dump(mb_substr("a\xFFé", 1), mb_stripos($text, 'ÉTÉ'), mb_str_pad('é', 4, '東京', STR_PAD_BOTH), mb_trim("\u{3000}a "));
foreach (['UTF-16LE', 'UTF-7', 'SJIS', 'ISO-2022-JP', 'GB18030', 'ISO-8859-1'] as $encoding) {
    echo $encoding, ' ', bin2hex(mb_convert_encoding('a東京😀', $encoding)), "\n";
}
echo mb_detect_encoding("\x93\x8C\x8B\x9E", 'UTF-8,EUC-JP,SJIS'), ' ', mb_convert_kana('ｶﾞ１', 'KVn'), "\n";
echo mb_decode_mimeheader(mb_encode_mimeheader("Re: $text $text $text")), ' ', mb_ereg_replace('(é)t', '[\1]', $text), "\n";
var_dump(iconv('UTF-8', 'ASCII//IGNORE', 'aéb'), iconv_strpos('aéb', 'b'), iconv_mime_decode('=?latin1?Q?=E9_a?='));
--EXPECT--
Straße Οδος L'été 東京|STRASSE ΟΔΟΣ L'ÉTÉ 東京|été …
string(3) "?é"
int(14)
string(11) "東é東京"
string(1) "a"
UTF-16LE 61007167ac4e3dd800de
UTF-7 612b5a33464f724e67393367412d
SJIS 61938c8b9e3f
ISO-2022-JP 611b2442456c357e1b28423f
GB18030 61967cbea99439fc36
ISO-8859-1 613f3f3f
SJIS ガ1
Re: straße ΟΔΟΣ l'été 東京 straße ΟΔΟΣ l'été 東京 straße ΟΔΟΣ l'été 東京 straße ΟΔΟΣ l'[é]é 東京
string(2) "ab"
int(2)
string(4) "é a"
