--TEST--
parse_ini_string() in its three modes, with CRLF and a BOM
--FILE--
<?php
$text = "\u{FEFF}; comment\r\n[main]\r\nplain = two words ; note\r\nquoted = \"a \\\"b\\\" ; c\"\r\nraw = 'x\\y'\r\n"
    . "on = 1\r\n";
var_dump(@parse_ini_string($text));
$text = str_replace('on = 1', "flag\t=\tYes\r\nnothing = null\r\nmask = E_ALL & ~(E_NOTICE | 2)\r\nlist[] = 010\r\n"
    . "list[k] = -5\r\nfloat = 1.50\r\nhome = \${ZLIFE_NOT_SET:-/tmp}/x", $text);
foreach ([INI_SCANNER_NORMAL, INI_SCANNER_RAW, INI_SCANNER_TYPED] as $mode) {
    echo json_encode(parse_ini_string($text, true, $mode)), "\n";
}
foreach (['a = "open', "[open\na = 1", 'a = (1', 'a = b = c'] as $bad) {
    @parse_ini_string($bad);
    echo error_get_last()['message'];
}
--EXPECT--
bool(false)
{"main":{"plain":"two words","quoted":"a \"b\" ; c","raw":"x\\y","flag":"1","nothing":"","mask":"30709","list":{"0":"010","k":"-5"},"float":"1.50","home":"\/tmp\/x"}}
{"main":{"plain":"two words","quoted":"a \\\"b\\\" ; c","raw":"'x\\y'","flag":"Yes","nothing":"null","mask":"E_ALL & ~(E_NOTICE | 2)","list":{"0":"010","k":"-5"},"float":"1.50","home":"${ZLIFE_NOT_SET:-\/tmp}\/x"}}
{"main":{"plain":"two words","quoted":"a \"b\" ; c","raw":"x\\y","flag":true,"nothing":null,"mask":30709,"list":{"0":10,"k":-5},"float":1.5,"home":"\/tmp\/x"}}
syntax error, unexpected end of file, expecting TC_DOLLAR_CURLY or TC_QUOTED_STRING or '"' in Unknown on line 1
syntax error, unexpected end of file, expecting ']' in Unknown on line 1
syntax error, unexpected END_OF_LINE, expecting '^' or '|' or '&' or ')' in Unknown on line 1
syntax error, unexpected '=' in Unknown on line 1
