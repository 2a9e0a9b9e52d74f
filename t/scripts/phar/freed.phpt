--TEST--
Archives and entries that are gone give their memory back, but not while something uses them
--FILE--
<?php
function stays_level(callable $step): bool {
    $step();
    $before = memory_get_usage();
    for ($i = 0; $i < 100; $i++) $step();
    return memory_get_usage() - $before < 40000;
}

$long = str_repeat('n', 2000);
file_put_contents('corrupt.zip', "PK\3\4" . $long);
var_dump(stays_level(function () {
    try { new PharData('corrupt.zip'); } catch (UnexpectedValueException) {}
}));
var_dump(stays_level(fn() => new PharData('never_saved.tar')));
var_dump(stays_level(function () use ($long) {
    new PharData('unlinked.zip')->addFromString($long, 'text');
    Phar::unlinkArchive('unlinked.zip');
}));
$url = 'phar://' . getcwd() . '/kept.zip';
new PharData('kept.zip')->addFromString('stays', 'text');
var_dump(stays_level(function () use ($long) {
    $archive = new PharData('kept.zip');
    $archive[$long] = 'text';
    unset($archive[$long]);
}));

$info = new PharFileInfo("$url/stays");
$stream = fopen("$url/stays", 'r');
new PharData('other.zip')->addFromString('stays', 'other text');
rename('other.zip', 'kept.zip');
file_get_contents("$url/stays");
var_dump($info->getCompressedSize(), fstat($stream)['size'], fread($stream, 9));
--EXPECT--
bool(true)
bool(true)
bool(true)
bool(true)
int(4)
int(4)
string(4) "text"
