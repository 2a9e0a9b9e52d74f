--TEST--
An archive that is dropped unclosed is written, or warns
--FILE--
<?php
set_error_handler(fn ($level, $message) => print substr($message, 0, strrpos($message, ':')) . "\n");
$path = tempnam(sys_get_temp_dir(), 'zip');
function fill(string $path, bool $loses_source): void {
    $zip = new ZipArchive;
    $zip->open($path, ZipArchive::OVERWRITE);
    file_put_contents("$path.txt", 'text');
    $zip->addFile("$path.txt", 'a.txt');
    if ($loses_source) unlink("$path.txt");
}
fill($path, false);
var_dump(filesize($path) > 0);
fill($path, true);
unlink($path);
--EXPECT--
bool(true)
main(): Cannot destroy the zip context: Can't open file
