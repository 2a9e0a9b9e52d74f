--TEST--
finfo names the types of buffers, files and streams
--FILE--
<?php
$info = new finfo(FILEINFO_MIME_TYPE);
var_dump($info->buffer("GIF89a\1\0\1\0\0\0\0"), $info->file(__FILE__), $info->file(__DIR__), $info->buffer(''));
var_dump($info->buffer("caf\u{e9} au lait\n", FILEINFO_MIME_ENCODING));
$stream = fopen(__FILE__, 'r');
fread($stream, 7);
var_dump(mime_content_type($stream), ftell($stream));
--EXPECT--
string(9) "image/gif"
string(10) "text/x-php"
string(9) "directory"
string(19) "application/x-empty"
string(5) "utf-8"
string(10) "text/x-php"
int(7)
