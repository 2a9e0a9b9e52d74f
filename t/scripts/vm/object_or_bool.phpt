--TEST--
Compiled code keeps the object that a function of type Class|bool returns
--INI--
zlife.jit_threshold=5
--FILE--
<?php
function name_of(string $name, $key): string
{
    $request = openssl_csr_new(['commonName' => $name], $key);
    return openssl_csr_get_subject($request)['CN'];
}

$key = openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']);
for ($right = $i = 0; $i < 200; $i++) $right += name_of("n$i", $key) === "n$i";
echo $right;
--EXPECT--
200
