--TEST--
Paths and children follow the request's directory and umask
--FILE--
<?php
$root = realpath(sys_get_temp_dir()) . '/zlife-test-' . bin2hex(random_bytes(6));
mkdir($root);
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($root)));
chdir($root);

umask(0);
mkdir('a/b', 0777, true);
touch('a/open');
umask(077);
file_put_contents('a/closed', 'x');
file_put_contents('a/open', 'still open');
printf("%o %o %o\n", fileperms('a/b'), fileperms('a/open'), fileperms('a/closed'));
symlink('a/b', 'link');
chdir('link');
echo str_replace($root, '', getcwd() . ' ' . realpath('../open') . ' ' . shell_exec('pwd; umask'));
echo json_encode([glob('../*'), glob('../{b,open}', GLOB_BRACE | GLOB_MARK), scandir('..')]), "\n";
echo file_get_contents('../missing/../open'), "\n";
--EXPECT--
40777 100666 100600
/a/b /a/open /a/b
0077
[["..\/b","..\/closed","..\/open"],["..\/b\/","..\/open"],[".","..","b","closed","open"]]
still open
