--TEST--
A finalized HashContext cannot be cloned
--FILE--
<?php
$context = hash_init('md5');
hash_final($context);
try {
    clone $context;
} catch (ValueError $error) {
    echo $error->getMessage(), "\n";
}
--EXPECT--
Cannot clone a finalized HashContext
