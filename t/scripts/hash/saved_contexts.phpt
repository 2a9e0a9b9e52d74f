--TEST--
A serialised context has PHP's form and goes on where it stopped
--FILE--
<?php
foreach (['md4', 'md5', 'sha1', 'sha256', 'sha512/256', 'crc32b', 'adler32', 'fnv164'] as $name) {
    $context = hash_init($name);
    hash_update($context, 'abc');
    $saved = serialize($context);
    hash_update($context, $text = str_repeat('x', 200));
    $context = unserialize(serialize($context));
    hash_update($context, 'end');
    echo $name, ' ', md5($saved), ' ', var_export(hash_final($context) === hash($name, "abc{$text}end"), true), "\n";
}
attempt(fn() => serialize(hash_init('md5', HASH_HMAC, 'key')));
function attempt(callable $action): void {
    try {
        var_dump($action());
    } catch (Throwable $error) {
        echo $error::class, ": ", $error->getMessage(), "\n";
    }
}
--EXPECT--
md4 40202b866aa4f5826d7ff9ce7c2d00d3 true
md5 14ef2cbd2f95a83e6fb5f631b1340f39 true
sha1 809c1d6ff43868b01a004ea37b58008d true
sha256 e54a74a2d1373ef9e9d6dd71bdb00355 true
sha512/256 a6bbefba507688d906df15d338aaecbd true
crc32b b7a3c00d5dba311809f16541dfaa1b4d true
adler32 7c18e377df6a87f586994533cd4ee543 true
fnv164 577967461400f650c7514e1f644a577d true
Exception: HashContext with HASH_HMAC option cannot be serialized
