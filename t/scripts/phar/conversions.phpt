--TEST--
Conversion keeps links and mounted files, and an empty archive is not written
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

$header = str_pad('link', 100, "\0") . "0000777\0" . str_repeat("\0", 16) . "00000000000\0" . "00000000000\0";
$header = str_pad($header . '        2target', 257, "\0") . "ustar\00000";
$header = str_pad($header, 512, "\0");
$header = substr_replace($header, sprintf("%07o\0", array_sum(unpack('C*', $header))), 148, 8);
file_put_contents("$folder/b.tar", $header . str_repeat("\0", 1024));
(new PharData("$folder/b.tar"))->compress(Phar::GZ);
var_dump(filetype("phar://$folder/b.tar.gz/link"));

$zip = new PharData("$folder/c.zip");
$zip['file'] = 'x';
$zip['file']->chmod(0640);
var_dump(bin2hex(substr(file_get_contents("$folder/c.zip"), 42, 2)));
array_map('unlink', glob("$folder/*"));
rmdir($folder);
--EXPECT--
bool(false)
string(12) "from outside"
string(4) "file"
string(4) "a001"
