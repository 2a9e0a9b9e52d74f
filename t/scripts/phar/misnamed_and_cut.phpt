--TEST--
A phar under the name of another format, and a tar that ends inside a block, are refused
--INI--
phar.readonly=0
--FILE--
<?php
new Phar('real.phar')->addFromString('a', 'text');
new PharData('whole.tar')->addFromString('a', 'text');
copy('real.phar', 'false.phar.tar');
copy('real.phar', 'false.phar.zip');
file_put_contents('cut.tar', substr(file_get_contents('whole.tar'), 0, 700));
foreach (['false.phar.tar' => 'Phar', 'false.phar.zip' => 'Phar', 'cut.tar' => 'PharData'] as $name => $class) {
    try {
        new $class(__DIR__ . "/$name");
    } catch (UnexpectedValueException $e) {
        echo $e->getMessage(), "\n";
    }
}
mkdir('phar://' . __DIR__ . '/real.phar/');
--EXPECTF--
phar tar error: "%s/false.phar.tar" already exists as a regular phar and must be deleted from disk prior to creating as a tar-based phar
phar zip error: phar "%s/false.phar.zip" already exists as a regular phar and must be deleted from disk prior to creating as a zip-based phar
phar error: "%s/cut.tar" is a corrupted tar file (truncated)

Warning: mkdir(): phar error: cannot create directory "" in phar "%s/real.phar", phar error: invalid path "" must not be empty in %s on line 14
