--TEST--
Buffered reads, writes and seeks agree on the position in every kind of stream
--FILE--
<?php
$root = realpath(sys_get_temp_dir()) . '/zlife-test-' . bin2hex(random_bytes(6));
mkdir($root);
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($root)));
chdir($root);

foreach (['file', 'php://memory', 'php://temp/maxmemory:5000'] as $name) {
    mt_srand(3);
    $stream = fopen($name, 'w+');
    $log = '';
    for ($i = 0; $i < 400; $i++) {
        $log .= match (mt_rand(0, 4)) {
            0 => fwrite($stream, str_repeat(chr(mt_rand(97, 122)), mt_rand(0, 9000)) . "\n"),
            1 => fseek($stream, mt_rand(0, fstat($stream)['size'])),
            2 => fread($stream, mt_rand(1, 20000)),
            3 => fgets($stream),
            4 => stream_get_line($stream, 12000, "\n"),
        } . ftell($stream);
    }
    echo crc32($log), "\n";
}
file_put_contents('lines', "a\r\n\r\nb\nlast");
echo json_encode([file('lines'), file('lines', FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES)]), "\n";
--EXPECT--
2791598245
2791598245
2791598245
[["a\r\n","\r\n","b\n","last"],["a","b","last"]]
