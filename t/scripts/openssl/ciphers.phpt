--TEST--
Encryption, and its refusal of a changed message
--FILE--
<?php
$key = str_repeat('k', 32);
var_dump($sealed = openssl_encrypt('secret', 'aes-256-gcm', $key, 0, '123456789012', $tag, 'header'), bin2hex($tag));
var_dump(openssl_decrypt($sealed, 'aes-256-gcm', $key, 0, '123456789012', $tag, 'header'));
var_dump(openssl_decrypt($sealed, 'aes-256-gcm', $key, 0, '123456789012', $tag, 'other'));
var_dump(openssl_encrypt('secret', 'aes-128-cbc', 'short', 0, 'iv'), openssl_cipher_iv_length('none'));
--EXPECTF--
string(8) "AYOmVVwa"
string(32) "f3d7f9aae3c63cfed9c18fdab4738c17"
string(6) "secret"
bool(false)

Warning: openssl_encrypt(): IV passed is only 2 bytes long, cipher expects an IV of precisely 16 bytes, padding with \0 in %s on line 6

Warning: openssl_cipher_iv_length(): Unknown cipher algorithm in %s on line 6
string(24) "ffu1hRX0sGYPzbhk8+woTg=="
bool(false)
