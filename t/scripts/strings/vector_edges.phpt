--TEST--
Scanning functions agree with byte-by-byte models at every length and position
--FILE--
<?php
$faults = 0;
for ($length = 0; $length < 70; $length++) {
    for ($at = 0; $at <= $length; $at++) {
        [$left, $right] = [str_repeat('a', $at), str_repeat('b', $length - $at)];
        $faults += htmlspecialchars("$left<é$right") !== "$left&lt;é$right";
        $faults += urldecode(urlencode("$left &$right")) !== "$left &$right";
        $faults += stripslashes(addslashes("$left'\0$right")) !== "$left'\0$right";
        $faults += strpos("{$left}xyz$right", 'xyz') !== $at || strripos("{$left}xYz$right", 'XyZ') !== $at;
        $faults += explode(',', "$left,$right") !== [$left, $right];
        $faults += json_decode(json_encode("$left\"😀$right")) !== "$left\"😀$right";
        $faults += mb_check_encoding("é$left\xE3\x81$right") || !mb_check_encoding("é{$left}東$right");
    }
}
var_dump($faults);
--EXPECT--
int(0)
