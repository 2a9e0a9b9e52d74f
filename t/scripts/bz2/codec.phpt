--TEST--
bzip2 of strings, files and filters
--FILE--
<?php
$text = implode(' ', range(1, 50000));
$packed = bzcompress($text);
var_dump(md5($packed), bzdecompress($packed) === $text, bzdecompress('nonsense'), bzdecompress(bzcompress('')));

$path = tempnam(sys_get_temp_dir(), 'bz');
$file = bzopen($path, 'w');
var_dump(bzwrite($file, 'hello '), bzflush($file), bzwrite($file, $text), bzerror($file), bzclose($file));
var_dump(file_get_contents("compress.bzip2://$path") === "hello $text");
$file = bzopen(fopen($path, 'r'), 'r');
var_dump(bzread($file, 9), bzerrstr($file));

file_put_contents("php://filter/write=bzip2.compress/resource=$path", 'one');
file_put_contents($path, bzcompress('two'), FILE_APPEND);
$file = fopen($path, 'r');
stream_filter_append($file, 'bzip2.decompress', STREAM_FILTER_READ, ['concatenated' => true]);
var_dump(stream_get_contents($file));
unlink($path);
--EXPECT--
string(32) "32af5a0b81b12e9f3ba216995ad96877"
bool(true)
int(-5)
string(0) ""
int(6)
bool(true)
int(288893)
array(2) {
  ["errno"]=>
  int(0)
  ["errstr"]=>
  string(2) "OK"
}
bool(true)
bool(true)
string(9) "hello 1 2"
string(2) "OK"
string(6) "onetwo"
