--TEST--
Iterators nest, filter and draw trees, also over directories
--FILE--
<?php
$root = realpath(sys_get_temp_dir()) . '/zlife-test-' . bin2hex(random_bytes(6));
mkdir($root);
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($root)));
chdir($root);

$tree = new RecursiveArrayIterator(['a' => 1, 'b' => ['c' => 2, 'd' => ['e' => 3]], 'f' => 4]);
foreach (new RecursiveTreeIterator($tree, 0) as $line => $value) echo $line, "\n";
$all = new AppendIterator;
$all->append(new RecursiveIteratorIterator($tree));
$all->append(new ArrayIterator(['g' => 5]));
$odd = new CallbackFilterIterator($all, fn ($value) => $value % 2);
echo json_encode(iterator_to_array(new LimitIterator($odd, 1))), "\n";

mkdir('src/deep', 0777, true);
file_put_contents('src/deep/rows.csv', "a,b\n\nc,d\n");
touch('src/notes.txt');
$files = new RecursiveIteratorIterator(new RecursiveDirectoryIterator('src', FilesystemIterator::SKIP_DOTS));
foreach (new RegexIterator($files, '/\.csv$/') as $path => $info) {
    $file = $info->openFile();
    $file->setCsvControl(escape: '');
    $file->setFlags($file::READ_CSV | $file::READ_AHEAD | $file::SKIP_EMPTY | $file::DROP_NEW_LINE);
    echo $path, ' ', $info->getSize(), ' ', json_encode(iterator_to_array($file)), "\n";
}
--EXPECT--
|-a
|-b
| |-c
| \-d
|   \-e
\-f
{"e":3,"g":5}
src/deep/rows.csv 9 {"0":["a","b"],"2":["c","d"]}
