--TEST--
Tags, derived facts and the thumbnail of a JPEG are read, and broken files are refused
--FILE--
<?php
$root = realpath(sys_get_temp_dir()) . '/zlife-test-' . bin2hex(random_bytes(6));
mkdir($root);
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($root)));
chdir($root);

function directory(array $entries, int $offset, int $next = 0): string {
    $table = pack('v', count($entries));
    $data = '';
    $start = $offset + 6 + 12 * count($entries);
    foreach ($entries as [$tag, $format, $count, $bytes]) {
        $table .= pack('vvV', $tag, $format, $count);
        $table .= strlen($bytes) <= 4 ? str_pad($bytes, 4, "\0") : pack('V', $start + strlen($data));
        if (strlen($bytes) > 4) $data .= $bytes;
    }
    return str_pad($table . pack('V', $next) . $data, 200, "\0");
}
function frame(int $width, int $height): string {
    return "\xff\xc0\0\x11\x08" . pack('nn', $height, $width) . "\3\1\x11\0\2\x11\0\3\x11\0";
}
$thumbnail = "\xff\xd8" . frame(6, 4) . "\xff\xd9";
$tiff = "II*\0\x08\0\0\0"
    . directory([[0x112, 3, 1, "\6\0"], [0x8298, 2, 8, "me\0edit\0"], [0x9c9b, 1, 6, "h\0i\0\0\0"],
                 [0x8769, 4, 1, pack('V', 208)], [0x8825, 4, 1, pack('V', 408)]], 8, 608)
    . directory([[0x829d, 5, 1, pack('VV', 28, 10)], [0x9286, 7, 11, "ASCII\0\0\0hey"],
                 [0x1235, 8, 2, "\xff\xff\1\0"]], 208)
    . directory([[1, 2, 2, "N\0"], [2, 5, 3, pack('V*', 52, 1, 31, 1, 125, 10)]], 408)
    . directory([[0x201, 4, 1, pack('V', 808)], [0x202, 4, 1, pack('V', strlen($thumbnail))]], 608)
    . $thumbnail;
$jpeg = "\xff\xd8\xff\xe1" . pack('n', strlen($tiff) + 8) . "Exif\0\0$tiff\xff\xfe\0\4hi" . frame(30, 20) . "\xff\xda\0\2";
file_put_contents('a.jpg', $jpeg);
touch('a.jpg', 1000000000);
foreach (exif_read_data('a.jpg', as_arrays: true) as $name => $section) echo "$name ", json_encode($section), "\n";
var_dump(exif_read_data(fopen('a.jpg', 'r'))['Orientation'], exif_read_data('a.jpg', 'APP12'));
var_dump(exif_thumbnail('a.jpg', $width, $height) === $thumbnail, $width, $height);
var_dump(exif_imagetype('a.jpg'), exif_imagetype(__FILE__), exif_tagname(0x112));

set_error_handler(function ($level, $message) { echo "$message\n"; });
file_put_contents('cut.jpg', substr($jpeg, 0, 100));
file_put_contents('text.jpg', 'plain text');
var_dump(exif_read_data('cut.jpg'), exif_read_data('text.jpg'), exif_read_data('missing.jpg'));
--EXPECT--
FILE {"FileName":"a.jpg","FileDateTime":1000000000,"FileSize":872,"FileType":2,"MimeType":"image\/jpeg","SectionsFound":"ANY_TAG, IFD0, THUMBNAIL, COMMENT, EXIF, GPS, WINXP"}
COMPUTED {"html":"width=\"30\" height=\"20\"","Height":20,"Width":30,"IsColor":1,"ByteOrderMotorola":0,"ApertureFNumber":"f\/2.8","UserComment":"hey","UserCommentEncoding":"ASCII","Copyright":"me, edit","Copyright.Photographer":"me","Copyright.Editor":"edit","Thumbnail.FileType":2,"Thumbnail.MimeType":"image\/jpeg"}
IFD0 {"Orientation":6,"Copyright":"me","Title":"h\u0000i\u0000\u0000\u0000","Exif_IFD_Pointer":208,"GPS_IFD_Pointer":408}
THUMBNAIL {"JPEGInterchangeFormat":808,"JPEGInterchangeFormatLength":23}
COMMENT ["hi"]
EXIF {"FNumber":"28\/10","UserComment":"ASCII\u0000\u0000\u0000hey","UndefinedTag:0x1235":[-1,1]}
GPS {"GPSLatitudeRef":"N","GPSLatitude":["52\/1","31\/1","125\/10"]}
WINXP {"Title":"hi"}
int(6)
bool(false)
bool(true)
int(6)
int(4)
int(2)
bool(false)
string(11) "Orientation"
exif_read_data(cut.jpg): Error reading from file: got=x005E(=94) != itemlen-2=x0345(=837)
exif_read_data(cut.jpg): Invalid JPEG file
exif_read_data(text.jpg): File not supported
exif_read_data(): Unable to open file
bool(false)
bool(false)
bool(false)
