--TEST--
Files of unknown size, empty archives and progress on an implicit close
--FILE--
<?php
$path = tempnam(sys_get_temp_dir(), 'zip');
$zip = new ZipArchive();
$zip->open($path, ZipArchive::OVERWRITE);
$zip->addFile('/proc/self/status', 'status', 0, ZipArchive::LENGTH_UNCHECKED);
$zip->registerProgressCallback(0.01, function (float $done) { echo $done == 1 ? "done\n" : ''; });
unset($zip);
$zip = new ZipArchive();
$zip->open($path);
echo substr($zip->getFromName('status'), 0, 5), "\n";
$zip->deleteIndex(0);
$zip->setArchiveFlag(ZipArchive::AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE, 1);
$zip->close();
echo filesize($path), "\n";
unlink($path);
--EXPECT--
done
Name:
22
