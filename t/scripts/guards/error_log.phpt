--TEST--
chdir() does not move a relative error_log out of open_basedir
--FILE--
<?php
$root = sys_get_temp_dir() . '/' . uniqid('zlife-log-', true);
mkdir("$root/site/inner", recursive: true);
chdir("$root/site/inner");
ini_set('open_basedir', "$root/site");
ini_set('error_log', '../log');
chdir('..');
error_log('noted');
echo shell_exec('cd ' . escapeshellarg($root) . ' && find . -type f && rm -r "$PWD"');
--EXPECTF--
./site/log
