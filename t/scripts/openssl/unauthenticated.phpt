--TEST--
A CBC-HMAC cipher needs no tag, and only RSA takes a padding
--FILE--
<?php
set_error_handler(fn ($level, $message) => print "$message\n");
// OpenSSL offers the cipher only on processors with AES instructions.
$cipher = in_array('aes-128-cbc-hmac-sha1', openssl_get_cipher_methods()) ? 'aes-128-cbc-hmac-sha1' : 'aes-128-cbc';
var_dump(is_string(openssl_encrypt('0123456789abcdef', $cipher, 'key', 0, '0123456789abcdef')));

$key = openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']);
var_dump(openssl_sign('text', $signature, $key, 'sha256', OPENSSL_PKCS1_PSS_PADDING));
--EXPECT--
bool(true)
openssl_sign(): Padding parameter is only supported for RSA keys
bool(false)
