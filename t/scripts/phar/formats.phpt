--TEST--
Archives of each format are written, read back, included from and extracted
--INI--
phar.readonly=0
--FILE--
<?php
$root = realpath(sys_get_temp_dir()) . '/zlife-test-' . bin2hex(random_bytes(6));
mkdir($root);
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($root)));
chdir($root);

foreach (['a.phar', 'b.phar.tar', 'c.phar.zip'] as $name) {
    $phar = new Phar(getcwd() . "/$name");
    $phar['lib/value.php'] = '<?php return require "other.php";';
    $phar['lib/other.php'] = '<?php return basename(Phar::running(false));';
    $phar['notes.txt'] = str_repeat('note ', 100);
    $phar->setMetadata(['version' => 2]);
    $phar->setStub('<?php echo "stub\n"; __HALT_COMPILER();');
    unset($phar);
    copy($name, "copy-$name");
    $url = 'phar://' . getcwd() . "/copy-$name";
    include "copy-$name";
    echo require "$url/lib/value.php", "\n";
    echo implode(' ', scandir($url)), ' ', filesize("$url/notes.txt"), "\n";
    $copy = new Phar("copy-$name");
    echo json_encode($copy->getMetadata()), "\n";
    $copy->extractTo("out-$name");
    echo filesize("out-$name/notes.txt"), "\n";
}
file_put_contents('bad.phar', str_replace('note note', 'nope nope', file_get_contents('a.phar')));
try {
    new Phar('bad.phar');
} catch (UnexpectedValueException $e) {
    echo str_replace(getcwd(), '', $e->getMessage()), "\n";
}
--EXPECT--
stub
copy-a.phar
lib notes.txt 500
{"version":2}
500
stub
copy-b.phar.tar
lib notes.txt 500
{"version":2}
500
stub
copy-c.phar.zip
lib notes.txt 500
{"version":2}
500
phar "/bad.phar" SHA256 signature could not be verified: broken signature
