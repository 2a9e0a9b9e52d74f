--TEST--
An include sees what the script has just written, even at the same size
--FILE--
<?php
$path = __DIR__ . '/part.php';
foreach ([1, 2, 3] as $version) {
    file_put_contents($path, "<?php return $version;");
    echo include $path;
}
var_dump(include_once __DIR__ . '/./part.php', count(get_included_files()));
unlink($path);
var_dump(@include $path);
--EXPECT--
123bool(true)
int(2)
bool(false)
