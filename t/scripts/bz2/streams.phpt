--TEST--
A bzip2 stream counts plain bytes, and reports a file that is damaged or cut short
--FILE--
<?php
$path = tempnam(sys_get_temp_dir(), 'bz');
$file = bzopen($path, 'w');
bzwrite($file, str_repeat('abc', 1000));
var_dump(ftell($file), fflush($file), ftell($file), stream_get_meta_data($file)['stream_type']);
bzclose($file);

$file = fopen("compress.bzip2://$path", 'r');
var_dump(fread($file, 4), fseek($file, 4, SEEK_CUR), ftell($file), strlen(stream_get_contents($file)), feof($file));

foreach (['not compressed at all', substr(bzcompress(implode(range(1, 999))), 0, 99), ''] as $bytes) {
    file_put_contents($path, $bytes);
    $file = bzopen($path, 'r');
    var_dump(bzread($file), bzerrstr($file));
}
unlink($path);
--EXPECT--
int(3000)
bool(true)
int(3000)
string(5) "BZip2"
string(4) "abca"
int(0)
int(8)
int(2992)
bool(true)
bool(false)
string(16) "DATA_ERROR_MAGIC"
bool(false)
string(14) "UNEXPECTED_EOF"
bool(false)
string(14) "UNEXPECTED_EOF"
