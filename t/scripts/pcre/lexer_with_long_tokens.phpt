--TEST--
A lexer's UTF-8 subject is checked once, even if long tokens are searched in between
--FILE--
<?php
set_time_limit(10);
$text = str_repeat(str_repeat('é', 100) . ' ', 50000);
for ($offset = $words = 0; preg_match('/\G(\S+) /u', $text, $token, 0, $offset); $offset += strlen($token[0])) {
    $words += preg_match('/^é/u', $token[1]);
}
var_dump($words);
--EXPECT--
int(50000)
