--TEST--
Every algorithm, in one piece and in several
--FILE--
<?php
foreach (array_diff(hash_algos(), ['snefru', 'snefru256']) as $name) {
    $context = hash_init($name);
    foreach (str_split($text = str_repeat('abcdefg', 43), 37) as $piece) {
        hash_update($context, $piece);
    }
    echo $name, ' ', substr(hash($name, $text), 0, 16), hash_final($context) === hash($name, $text) ? '' : '!', "\n";
}
echo hash_hmac('sha256', 'text', str_repeat('k', 99)), "\n", hash_pbkdf2('sha1', 'p', 's', 9, 50), "\n";
attempt(fn() => hash_equals('', null));
function attempt(callable $action): void {
    try {
        var_dump($action());
    } catch (Throwable $error) {
        echo $error::class, ": ", $error->getMessage(), "\n";
    }
}
--EXPECT--
md2 2435a8dcd1afa939
md4 b869870d09d63792
md5 28277ea78c184091
sha1 5349062a821f3250
sha224 87ba6eeca4d18d15
sha256 4371568d8fd47f32
sha384 0b8f245e9bf9864d
sha512/224 df5cf527b81da526
sha512/256 a9dc5ac89761226d
sha512 ad6a2c64625ea810
sha3-224 e402366d67e7e305
sha3-256 0b6a45d2a8391142
sha3-384 65f208b8a2a039e4
sha3-512 c392448296831fca
ripemd128 af1fb471cf05f126
ripemd160 38640ba54ac47008
ripemd256 2d7c2877e394295a
ripemd320 dc5fe66e6f5733c4
whirlpool afb73ca43e6ce028
tiger128,3 ee9040df0fc1ad12
tiger160,3 ee9040df0fc1ad12
tiger192,3 ee9040df0fc1ad12
tiger128,4 922c7bfb421f61f5
tiger160,4 922c7bfb421f61f5
tiger192,4 922c7bfb421f61f5
gost 2646b38b0dfe5458
gost-crypto df607e071c152673
adler32 5ad07595
crc32 ba960b47
crc32b 7575214f
crc32c c4947545
fnv132 d0fe402f
fnv1a32 20d352f7
fnv164 4b4a741553f68eef
fnv1a64 2a25dc99b82cbdf7
joaat 4559f759
murmur3a 15637c52
murmur3c bdcb15e8d09a16d8
murmur3f 608abfa4fef7c5b7
xxh32 9f413d55
xxh64 cf85e38ad7ec475a
xxh3 990766931c458597
xxh128 a67b0283ad0f0990
haval128,3 536271f59b267278
haval160,3 4f7fcd892d723276
haval192,3 5e6f729b1d5b4d91
haval224,3 69f6fd851ce8eb81
haval256,3 bf1875fb6a756e9f
haval128,4 40b03ddc6145178e
haval160,4 401e9a74a191d522
haval192,4 66ff796009b0d466
haval224,4 e351c286663d0448
haval256,4 b7d337bab3df74e2
haval128,5 6914e7faaf7e4a4d
haval160,5 bdccbe5bd65aa885
haval192,5 19349266bd9d544a
haval224,5 4c32f3e65cf6194b
haval256,5 65048114f33c4de3
f6e38524632a37880b3fd2fd04d6751770094116636e588501686be91e008fd0
83cab67cde75ff772d9caba290633973cf3662c129513596eb
TypeError: hash_equals(): Argument #2 ($user_string) must be of type string, null given
