--TEST--
open_basedir holds against links, dots, prefixes and attempts to widen it
--FILE--
<?php
$root = realpath(sys_get_temp_dir()) . '/zlife-test-' . bin2hex(random_bytes(6));
mkdir($root);
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($root)));
chdir($root);

mkdir('site');
mkdir('site2');
file_put_contents('site/page', 'page');
file_put_contents('site2/secret', 'secret');
symlink('../site2/secret', 'site/link');
symlink('../site2/new', 'site/dangling');
ini_set('open_basedir', "$root/site");
chdir('site');
$paths = ['page', 'link', '../site2/secret', 'missing/../../site2/secret', 'php://filter/resource=link'];
foreach ([...$paths, "file://$root/site2/secret"] as $path) echo json_encode(@file_get_contents($path)), ' ';
echo json_encode([
    @file_put_contents('dangling', 'x'), @copy('link', 'copy'), @rename('page', '../site2/page'), @scandir('..'),
    @chdir('..'), @symlink('../site2', 'out'), @realpath('link'), ini_set('open_basedir', $root),
    ini_set('open_basedir', ''),
]), "\n";
--EXPECT--
"page" false false false false false [false,false,false,false,false,false,false,false,false]
