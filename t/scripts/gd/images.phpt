--TEST--
Images are drawn, transformed, encoded and decoded
--FILE--
<?php
$root = realpath(sys_get_temp_dir()) . '/zlife-test-' . bin2hex(random_bytes(6));
mkdir($root);
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($root)));
chdir($root);

function digest(GdImage $image): string {
    $colors = [];
    for ($y = 0; $y < imagesy($image); $y++) {
        for ($x = 0; $x < imagesx($image); $x++) $colors[] = imagecolorat($image, $x, $y);
    }
    return imagesx($image) . 'x' . imagesy($image) . ' ' . hash('crc32b', implode(',', $colors));
}
function picture(): GdImage {
    $image = imagecreatetruecolor(60, 40);
    $red = imagecolorallocate($image, 220, 20, 20);
    imagefill($image, 0, 0, 0xffffff);
    imagefilledellipse($image, 20, 20, 30, 20, imagecolorallocatealpha($image, 0, 0, 255, 60));
    imagefilledarc($image, 40, 20, 30, 30, -45, 90, 0x00aa00, IMG_ARC_PIE);
    imagesetstyle($image, [$red, $red, 0]);
    imagerectangle($image, 2, 2, 57, 37, IMG_COLOR_STYLED);
    imageantialias($image, true);
    imageline($image, 3, 30, 50, 5, $red);
    imagepolygon($image, [5, 5, 25, 8, 12, 30], 0);
    imagestring($image, 3, 10, 22, 'zlife', 0);
    return $image;
}
$image = picture();
echo 'drawn ', digest($image), "\n";
foreach (['png', 'gif', 'bmp', 'jpeg', 'webp', 'wbmp'] as $format) {
    ("image$format")($image, "a.$format");
    ob_start();
    ("image$format")($image);
    $bytes = ob_get_clean();
    echo $format, ' ', digest(("imagecreatefrom$format")("a.$format")), ' ', digest(imagecreatefromstring($bytes)), "\n";
}
imagexbm($image, 'a.xbm', 0);
echo 'xbm ', digest(imagecreatefromxbm('a.xbm')), "\n";
$small = imagecreatetruecolor(30, 20);
imagecopyresampled($small, $image, 0, 0, 0, 0, 30, 20, 60, 40);
echo 'resampled ', digest($small), "\n";
echo 'rotated ', digest(imagerotate($image, 90, 0)), "\n";
echo 'scaled ', digest(imagescale($image, 24)), "\n";
echo 'cropped ', digest(imagecrop($image, ['x' => 5, 'y' => 5, 'width' => 20, 'height' => 10])), "\n";
echo 'trimmed ', digest(imagecropauto($image, IMG_CROP_WHITE)), "\n";
echo 'sheared ', digest(imageaffine($image, imageaffinematrixget(IMG_AFFINE_SHEAR_HORIZONTAL, 20))), "\n";
foreach ([[0], [1], [2, 40], [3, -20], [4, 9, 8, 7], [5], [6], [7], [8], [9], [10, 2.5], [11, 4, true]] as $filter) {
    imagefilter($copy = picture(), ...$filter);
    echo "filter $filter[0] ", digest($copy), "\n";
}
imageflip($image, IMG_FLIP_BOTH);
imagegammacorrect($image, 1, 1.6);
imageconvolution($image, [[1, 2, 1], [2, 4, 2], [1, 2, 1]], 16, 0);
imagetruecolortopalette($small, false, 8);
echo digest($image), ' ', json_encode(imagecolorsforindex($small, 0)), "\n";
imagesettile($image, $tile = imagecrop(picture(), ['x' => 10, 'y' => 10, 'width' => 7, 'height' => 7]));
imagefilledrectangle($image, 0, 0, 20, 20, IMG_COLOR_TILED);
echo 'tiled ', digest($image), "\n";

set_error_handler(function ($level, $message) { echo trim($message), "\n"; });
file_put_contents('bad.png', 'not an image at all');
var_dump(imagecreatefromgif('bad.png'), imagecreatefromstring('not an image at all'), imagecolorat($image, 60, 0));
foreach ([fn () => imagecreate(0, 1), fn () => imagecolorallocate($image, 256, 0, 0), fn () => new GdImage,
          fn () => imagepolygon($image, [1, 2, 3], 0), fn () => clone $image] as $mistake) {
    try {
        $mistake();
    } catch (Error $e) {
        echo $e->getMessage(), "\n";
    }
}
--EXPECT--
drawn 60x40 a0a46e28
png 60x40 a0a46e28 60x40 a0a46e28
gif 60x40 092b99b6 60x40 092b99b6
bmp 60x40 a0a46e28 60x40 a0a46e28
jpeg 60x40 d77fd80f 60x40 d77fd80f
webp 60x40 a6d588c9 60x40 a6d588c9
wbmp 60x40 d60de0fa 60x40 d60de0fa
xbm 60x40 d60de0fa
resampled 30x20 11c8cb0c
rotated 40x60 8df6a764
scaled 24x16 de4d5f5f
cropped 20x10 24117676
trimmed 56x36 aaccc3f0
sheared 75x40 9bcbf78d
filter 0 60x40 d1547aba
filter 1 60x40 83541a36
filter 2 60x40 7de6e748
filter 3 60x40 50eb26b4
filter 4 60x40 1335c03d
filter 5 60x40 3959ec42
filter 6 60x40 8fdb27d9
filter 7 60x40 aa681f34
filter 8 60x40 6544c265
filter 9 60x40 0bde300d
filter 10 60x40 f017966d
filter 11 60x40 8d1be566
60x40 797f9814 {"red":29,"green":20,"blue":42,"alpha":0}
tiled 60x40 3bebe35b
imagecreatefromgif(): "bad.png" is not a valid GIF file
imagecreatefromstring(): Data is not in a recognized format
imagecolorat(): 60,0 is out of bounds
bool(false)
bool(false)
bool(false)
imagecreate(): Argument #1 ($width) must be greater than 0
imagecolorallocate(): Argument #2 ($red) must be between 0 and 255 (inclusive)
You cannot initialize a GdImage object except through helper functions
imagepolygon(): Argument #2 ($points) must have an even number of elements
Trying to clone an uncloneable object of class GdImage
