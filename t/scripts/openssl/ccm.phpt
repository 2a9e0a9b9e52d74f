--TEST--
CCM works with every length of nonce
--FILE--
<?php
foreach ([7, 12, 13] as $length) {
    echo bin2hex(openssl_encrypt('text', 'aes-128-ccm', 'sixteen byte key', 1, str_repeat('n', $length), $tag, '', 8)), "\n";
}
--EXPECT--
6c3daaad
e0f973c7
e8561e56
