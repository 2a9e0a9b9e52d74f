--TEST--
php://temp keeps working once it has moved to a file, until the wrappers that use it have closed
--FILE--
<?php
$temp = fopen('php://temp/maxmemory:4', 'w+');
$count = count(get_resources('stream'));
fwrite($temp, 'abc');
fseek($temp, 1);
fwrite($temp, 'BCDEF');
var_dump(count(get_resources('stream')) - $count, ftell($temp), fstat($temp)['size'], fseek($temp, -9, SEEK_CUR));
rewind($temp);
var_dump(fread($temp, 6), feof($temp), fread($temp, 1), feof($temp), ftruncate($temp, 2));
var_dump(stream_get_contents($temp, null, 0));

class Upload {
    public $context, $buffer;
    function stream_open() { return (bool) $this->buffer = fopen('php://temp/maxmemory:4', 'a+'); }
    function stream_write($text) { return fwrite($this->buffer, $text); }
    function stream_flush() { return true; }
    function stream_close() { echo stream_get_contents($this->buffer, null, 0), "\n"; }
}
stream_wrapper_register('upload', Upload::class);
$left_open = fopen('upload://', 'w');
fwrite($left_open, 'all of ');
fwrite($left_open, 'the text');
--EXPECTF--
int(0)
int(6)
int(6)
int(-1)
string(6) "aBCDEF"
bool(false)
string(0) ""
bool(true)
bool(true)
string(2) "aB"
all of the text
