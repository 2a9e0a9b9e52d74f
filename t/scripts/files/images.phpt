--TEST--
Image headers give their size, and cut ones give false
--FILE--
<?php
$images = [
    "GIF89a" . pack('vvC', 300, 200, 0x87) . "\0\0",
    "\x89PNG\r\n\x1a\n" . pack('N', 13) . 'IHDR' . pack('NNC', 640, 480, 8) . "\2\0\0\0",
    "\xff\xd8\xff\xe0" . pack('n', 4) . "ab\xff\xc2" . pack('nCnnC', 11, 8, 20, 30, 1) . "\1\x11\0\xff\xd9",
    'RIFF' . pack('V', 22) . 'WEBPVP8X' . pack('VV', 10, 0) . "\x63\0\0\x31\0\0",
];
foreach ($images as $image) {
    $facts = getimagesizefromstring($image);
    echo $facts['mime'], ' ', $facts[3], ' ', json_encode(@getimagesizefromstring(substr($image, 0, 8))), "\n";
}
--EXPECT--
image/gif width="300" height="200" false
image/png width="640" height="480" false
image/jpeg width="30" height="20" false
image/webp width="100" height="50" false
