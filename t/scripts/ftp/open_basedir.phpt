--TEST--
Transfers read and write only within open_basedir
--FILE--
<?php
mkdir('site');
mkdir('outside');
file_put_contents('site/rows', "1\n");
file_put_contents('outside/rows', "2\n");
symlink('../outside', 'site/door');
chdir('site');
ini_set('open_basedir', getcwd());
$ftp = ftp_connect('127.0.0.1', (int) getenv('ZLIFE_TEST_FTP'));
ftp_login($ftp, 'ada', 'p@ss');
foreach (['.', '../outside', 'door'] as $in) {
    echo json_encode([
        @ftp_put($ftp, 'confined', "$in/rows"),
        @ftp_append($ftp, 'confined', "$in/rows"),
        @ftp_get($ftp, "$in/fetched", 'confined'),
    ]), "\n";
}
ftp_delete($ftp, 'confined');
--EXPECT--
[true,true,true]
[false,false,false]
[false,false,false]
