--TEST--
sodium encrypts, signs and hashes
--FILE--
<?php
$key = str_repeat('k', SODIUM_CRYPTO_SECRETBOX_KEYBYTES);
$nonce = str_repeat('n', SODIUM_CRYPTO_SECRETBOX_NONCEBYTES);
$box = sodium_crypto_secretbox('hello', $nonce, $key);
echo sodium_bin2hex($box), "\n";
var_dump(sodium_crypto_secretbox_open($box, $nonce, $key), sodium_crypto_secretbox_open("x$box", $nonce, $key));

$pair = sodium_crypto_sign_seed_keypair($key);
$signature = sodium_crypto_sign_detached('hello', sodium_crypto_sign_secretkey($pair));
var_dump(sodium_crypto_sign_verify_detached($signature, 'hello', sodium_crypto_sign_publickey($pair)));

$state = sodium_crypto_generichash_init();
sodium_crypto_generichash_update($state, 'hello');
echo sodium_bin2base64(sodium_crypto_generichash_final($state), SODIUM_BASE64_VARIANT_URLSAFE_NO_PADDING), "\n";

try {
    sodium_crypto_secretbox('hello', 'short', $key);
} catch (SodiumException $e) {
    echo $e->getMessage(), "\n";
}
--EXPECT--
e6b47d009f1337480b1986d4bfcd3cf6a0ad3cb9fd
string(5) "hello"
bool(false)
bool(true)
Mk3PAn3UowqTLEQfNlol6GsXPe-kuOWJSCU0cbgbcs8
sodium_crypto_secretbox(): Argument #2 ($nonce) must be SODIUM_CRYPTO_SECRETBOX_NONCEBYTES bytes long
