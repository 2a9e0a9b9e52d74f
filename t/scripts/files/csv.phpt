--TEST--
CSV survives quotes, line ends inside fields and blank lines
--FILE--
<?php
$stream = fopen('php://memory', 'w+');
fputcsv($stream, ['plain', 'a "quote"', "two\r\nlines", '', 'back\\"slash'], escape: '');
fwrite($stream, "\r\n  \"padded\"tail;x,\"open\n");
rewind($stream);
while (($record = fgetcsv($stream, escape: '')) !== false) echo json_encode($record), "\n";
echo json_encode(str_getcsv('"a\\"b",c', ',', '"', '\\')), "\n";
--EXPECT--
["plain","a \"quote\"","two\r\nlines","","back\\\"slash"]
[null]
["paddedtail;x","open\n"]
["a\\\"b","c"]
