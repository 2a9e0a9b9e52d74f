--TEST--
Base64 and hexadecimal round trips, through every vector width
--FILE--
<?php
mt_srand(1);
$all = '';
for ($bytes = ''; strlen($bytes) < 700; $bytes .= chr(mt_rand(0, 255))) {
    $all .= $encoded = base64_encode($bytes);
    if (base64_decode(chunk_split($encoded, 300), true) !== $bytes || hex2bin(bin2hex($bytes)) !== $bytes) {
        echo "Lost ", strlen($bytes), "\n";
    }
}
var_dump(md5($all), base64_decode(str_repeat('QUJD', 100) . '*', true), base64_decode('QQ=', true));
--EXPECT--
string(32) "687f8c2a240cb380da97d12a13a6f230"
bool(false)
bool(false)
