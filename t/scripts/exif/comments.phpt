--TEST--
A user comment is converted as the settings say
--FILE--
<?php
function comment(string $bytes): string
{
    $tiff = "II*\0" . pack('VvvvVVV', 8, 1, 0x9286, 7, strlen($bytes), 26, 0) . $bytes;
    $jpeg = "\xFF\xD8\xFF\xE1" . pack('n', strlen($tiff) + 8) . "Exif\0\0$tiff\xFF\xDA\0\2\xFF\xD9";
    return exif_read_data('data:;base64,' . base64_encode($jpeg))['COMPUTED']['UserComment'];
}
echo bin2hex(comment("UNICODE\0\xE9\0\xAC\x20")), "\n";
ini_set('exif.encode_unicode', 'UTF-8');
echo comment("UNICODE\0\xE9\0\xAC\x20"), "\n";
ini_set('exif.encode_jis', 'UTF-8');
echo comment("JIS\0\0\0\0\0\e\$B\$\"\e(B"), "\n";
--EXPECT--
e9a4
é€
あ
