--TEST--
Asian charsets: Windows's extensions in EUC and JIS, twins, and bytes that are not characters
--FILE--
<?php
foreach (['CP51932', 'CP50221', 'ISO-2022-JP-MS', 'eucJP-win'] as $encoding) {
    $bytes = mb_convert_encoding('髙﨑①ⅰ＇ｱ亜', $encoding, 'UTF-8');
    echo $encoding, ' ', bin2hex($bytes), ' ', mb_convert_encoding($bytes, 'UTF-8', $encoding), "\n";
}
foreach (['ISO-2022-JP', 'JIS', 'SJIS'] as $encoding) {
    echo bin2hex(mb_convert_encoding('～¯', $encoding, 'UTF-8')), "\n";
}
foreach (['EUC-JP', 'CP51932', 'EUC-KR', 'BIG-5'] as $encoding) {
    var_dump(mb_check_encoding("a\x80", $encoding), mb_convert_encoding("\u{85}", $encoding, 'UTF-8'));
}
echo bin2hex(mb_convert_encoding("\xAA\xA1", 'UTF-8', 'CP936')), ' ', bin2hex(mb_chr(0xE000, 'CP936')), "\n";
echo bin2hex(mb_convert_encoding('a한', 'ISO-2022-KR', 'UTF-8')), "\n";
echo mb_detect_encoding('Tōkyō', ['UTF-8', 'Windows-1251']), "\n";
--EXPECT--
CP51932 fce2f9f5ada1fcf1fcfd8eb1b0a1 髙﨑①ⅰ＇ｱ亜
CP50221 1b24427c6279752d217c717c7d1b2849311b244230211b2842 髙﨑①ⅰ＇ｱ亜
ISO-2022-JP-MS 1b24427c6279752d217c717c7d1b2849311b244230211b2842 髙﨑①ⅰ＇ｱ亜
eucJP-win 8ff4fb8ff4bdada18ff3f38ff4a98eb1b0a1 髙﨑①ⅰ＇ｱ亜
1b2442214121311b2842
1b2442214121311b2842
81608150
bool(false)
string(1) "?"
bool(false)
string(1) "?"
bool(false)
string(1) "?"
bool(false)
string(1) "?"
ee8080 aaa1
1b242943610e47510f
UTF-8
