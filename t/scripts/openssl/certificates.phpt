--TEST--
From a new key to a certificate, a signature and a signed message
--FILE--
<?php
$key = openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']);
$request = openssl_csr_new(['commonName' => 'example.test'], $key);
var_dump(isset(openssl_pkey_get_details(openssl_csr_get_public_key($request))['ec']['d']));
$certificate = openssl_csr_sign($request, null, $key, 1, null, 7);
$fields = openssl_x509_parse($certificate);
var_dump($fields['subject']['CN'], $fields['serialNumber'], openssl_x509_verify($certificate, $certificate));
openssl_pkey_export($key, $text, 'passphrase');
var_dump(openssl_pkey_get_private($text, 'wrong'), openssl_sign('data', $signature, [$text, 'passphrase'], 'sha256'));
var_dump(openssl_verify('data', $signature, $certificate, 'sha256'), openssl_verify('date', $signature, $certificate, 'sha256'));
file_put_contents($plain = tempnam(sys_get_temp_dir(), 'mail'), "Hello\n");
var_dump(openssl_pkcs7_sign($plain, "$plain.signed", $certificate, $key, []));
var_dump(openssl_pkcs7_verify("$plain.signed", PKCS7_NOVERIFY), openssl_pkcs7_verify("$plain.signed", 0));
unlink($plain);
unlink("$plain.signed");
--EXPECT--
bool(false)
string(12) "example.test"
string(1) "7"
int(1)
bool(false)
bool(true)
int(1)
int(0)
bool(true)
bool(true)
bool(false)
