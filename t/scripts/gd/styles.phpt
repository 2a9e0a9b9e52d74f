--TEST--
A style may name itself, and images that are each other's brush and tile are collected
--FILE--
<?php
$image = imagecreatetruecolor(4, 1);
imagesetstyle($image, [0xff, IMG_COLOR_STYLED]);
imageline($image, 0, 0, 3, 0, IMG_COLOR_STYLED);
echo implode(' ', array_map(fn ($x) => imagecolorat($image, $x, 0), range(0, 3))), "\n";

$other = imagecreatetruecolor(1, 1);
imagesetbrush($image, $other);
imagesettile($other, $image);
$weak = WeakReference::create($image);
unset($image, $other);
gc_collect_cycles();
var_dump($weak->get());
--EXPECT--
255 0 255 0
NULL
