--TEST--
Conversion keeps mounted files, and an empty archive is not written
--INI--
phar.readonly=0
--FILE--
<?php
$folder = sys_get_temp_dir() . '/phar-conversions-' . getmypid();
mkdir($folder);
$empty = new Phar("$folder/empty.phar");
$empty->setMetadata('nothing yet');
var_dump(file_exists("$folder/empty.phar"));

file_put_contents("$folder/outside", 'from outside');
$phar = new Phar("$folder/a.phar");
$phar['inside'] = 'x';
Phar::mount("phar://$folder/a.phar/mounted", "$folder/outside");
var_dump($phar->convertToExecutable(Phar::TAR)['mounted']->getContent());

$zip = new PharData("$folder/c.zip");
$zip['file'] = 'x';
$zip['file']->chmod(0640);
var_dump(bin2hex(substr(file_get_contents("$folder/c.zip"), 42, 2)));
array_map('unlink', glob("$folder/*"));
rmdir($folder);
--EXPECT--
bool(false)
string(12) "from outside"
string(4) "a001"
