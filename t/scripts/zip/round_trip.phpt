--TEST--
An archive is written, read back, and extracted without leaving its folder
--FILE--
<?php
$path = __DIR__ . '/a.zip';
$zip = new ZipArchive;
var_dump($zip->open($path), $zip->open($path, ZipArchive::CREATE));
$zip->addFromString('dir/one.txt', str_repeat('one ', 100));
$zip->addFromString('../../escape.txt', 'two');
$zip->addFromString('secret', 'three');
$zip->setEncryptionName('secret', ZipArchive::EM_AES_256, 'key');
var_dump($zip->close(), $zip->open($path), count($zip), $zip->getFromName('secret'));
$zip->setPassword('key');
var_dump($zip->getFromName('secret'), $zip->statIndex(0)['size'], strlen(file_get_contents("zip://$path#dir/one.txt")));
var_dump($zip->extractTo(__DIR__ . '/extracted'), array_map('basename', glob(__DIR__ . '/extracted/*')));
--EXPECT--
int(9)
bool(true)
bool(true)
bool(true)
int(3)
bool(false)
string(5) "three"
int(400)
int(400)
bool(true)
array(3) {
  [0]=>
  string(3) "dir"
  [1]=>
  string(10) "escape.txt"
  [2]=>
  string(6) "secret"
}
