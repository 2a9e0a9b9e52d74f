--TEST--
Strings, increments and files come back as they were, within a limit
--FILE--
<?php
$root = realpath(sys_get_temp_dir()) . '/zlife-test-' . bin2hex(random_bytes(6));
mkdir($root);
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($root)));
chdir($root);

$text = str_repeat(implode(' ', range(1, 3000)) . "\n", 5);
var_dump(gzdecode(gzencode($text)) === $text, zlib_decode(gzdeflate($text)) === $text, @gzinflate(gzdeflate($text), 100));
$inflater = inflate_init(ZLIB_ENCODING_DEFLATE);
var_dump(implode(array_map(fn ($piece) => inflate_add($inflater, $piece), str_split(gzcompress($text), 5))) === $text);
file_put_contents('compress.zlib://log.gz', $text);
file_put_contents('compress.zlib://log.gz', 'appended', FILE_APPEND);
$file = gzopen('log.gz', 'r');
gzseek($file, strlen($text) - 5);
echo gzread($file, 99), "\n";
gzseek($file, 2);
echo gzread($file, 5), "\n";
--EXPECT--
bool(true)
bool(true)
bool(false)
bool(true)
3000
appended
2 3 4
