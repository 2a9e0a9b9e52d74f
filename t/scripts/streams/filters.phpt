--TEST--
Filters give the same result wherever the input is cut
--FILE--
<?php
function filtered(string $filter, string $text, int $size): string
{
    $stream = fopen('php://memory', 'w+');
    $handle = stream_filter_append($stream, $filter, STREAM_FILTER_WRITE);
    foreach (str_split($text, $size) as $piece) fwrite($stream, $piece);
    stream_filter_remove($handle);
    return stream_get_contents($stream, null, 0);
}
$text = str_repeat("Grüße, line = one \r\n\0\u{1F642}", 40);
$pairs = [
    'convert.base64-encode' => 'convert.base64-decode',
    'convert.quoted-printable-encode' => 'convert.quoted-printable-decode',
    'convert.iconv.UTF-8/UTF-16BE' => 'convert.iconv.UTF-16BE/UTF-8',
    'zlib.deflate' => 'zlib.inflate',
    'string.rot13' => 'string.rot13',
];
foreach ($pairs as $there => $back) {
    echo $there;
    foreach ([4, 7, 9999] as $size) {
        echo ' ', filtered($back, filtered($there, $text, $size), $size) === $text ? 'same' : 'changed';
    }
    echo "\n";
}
echo filtered('dechunk', "3;x=y\r\nabc\r\nA\r\n0123456789\r\n0\r\n\r\n", 1), "\n";
--EXPECT--
convert.base64-encode same same same
convert.quoted-printable-encode same same same
convert.iconv.UTF-8/UTF-16BE same same same
zlib.deflate same same same
string.rot13 same same same
abc0123456789
