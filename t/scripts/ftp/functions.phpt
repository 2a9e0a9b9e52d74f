--TEST--
The ftp_* functions against a real server: active and passive, in the clear and with TLS
--FILE--
<?php
function show(callable $action): void {
    try {
        echo json_encode($action(), JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE), "\n";
    } catch (Throwable $e) {
        echo $e::class, ': ', $e->getMessage(), "\n";
    }
}
$port = (int) getenv('ZLIFE_TEST_FTP');
$bytes = str_repeat("line\n\0\xff", 50000);
file_put_contents('big', $bytes);
foreach (['ftp_connect', 'ftp_ssl_connect'] as $connect) {
    foreach ([false, true] as $passive) {
        $ftp = $connect('127.0.0.1', $port);
        ftp_login($ftp, 'ada', 'p@ss');
        show(fn() => [
            ftp_pasv($ftp, $passive),
            ftp_put($ftp, 'big', 'big'),
            ftp_size($ftp, 'big'),
            ftp_get($ftp, 'copy', 'big') && file_get_contents('copy') === $bytes,
            ftp_nlist($ftp, 'big'),
            ftp_delete($ftp, 'big'),
            ftp_close($ftp),
        ]);
    }
}
show(fn() => ftp_pwd($ftp));

$ftp = ftp_connect('127.0.0.1', $port);
show(fn() => ftp_login($ftp, 'ada', 'wrong'));
show(fn() => [ftp_login($ftp, 'ada', 'p@ss'), ftp_systype($ftp), ftp_mkdir($ftp, 'a b'), ftp_chdir($ftp, 'a b'), ftp_pwd($ftp), ftp_nlist($ftp, '')]);
file_put_contents('text', "one\ntwo\n");
show(fn() => [ftp_put($ftp, 'text', 'text', FTP_ASCII), ftp_append($ftp, 'text', 'text'), ftp_rename($ftp, 'text', 'new'), ftp_chmod($ftp, 0600, 'new')]);
show(fn() => [ftp_mlsd($ftp, '')[0]['size'], substr(ftp_rawlist($ftp, '')[0], 0, 10), abs(ftp_mdtm($ftp, 'new') - time()) < 60, ftp_size($ftp, 'none')]);
$memory = fopen('php://memory', 'w+');
show(fn() => [ftp_fget($ftp, $memory, 'new', FTP_ASCII), stream_get_contents($memory, offset: 0)]);
file_put_contents('part', 'ONE');
show(fn() => [ftp_get($ftp, 'part', 'new', FTP_BINARY, FTP_AUTORESUME), file_get_contents('part')]);
for ($state = ftp_nb_put($ftp, 'big', 'big'); $state === FTP_MOREDATA;) $state = ftp_nb_continue($ftp);
for ($state = ftp_nb_get($ftp, 'copy', 'big'); $state === FTP_MOREDATA;) $state = ftp_nb_continue($ftp);
show(fn() => [$state === FTP_FINISHED, file_get_contents('copy') === $bytes, ftp_nb_continue($ftp)]);
show(fn() => [ftp_get($ftp, 'text', 'none'), @file_get_contents('text')]);
show(fn() => [ftp_raw($ftp, 'NOOP'), ftp_raw($ftp, "NOOP\r\nDELE new"), count(ftp_raw($ftp, 'FEAT')) > 2, ftp_alloc($ftp, 5, $answer), $answer]);
show(fn() => [ftp_cdup($ftp), ftp_rmdir($ftp, 'a b'), ftp_site($ftp, 'HELP'), ftp_set_option($ftp, FTP_TIMEOUT_SEC, 5), ftp_get_option($ftp, FTP_TIMEOUT_SEC)]);
show(fn() => ftp_set_option($ftp, FTP_AUTOSEEK, 1));
show(fn() => ftp_get($ftp, 'a', 'b', 9));
--EXPECTF--
[true,true,350000,true,["big"],true,true]
[true,true,350000,true,["big"],true,true]
[true,true,350000,true,["big"],true,true]
[true,true,350000,true,["big"],true,true]
ValueError: FTP\Connection is already closed

Warning: ftp_login(): Authentication failed. in %s on line %d
false
[true,"UNIX","/a b",true,"/a b",[]]
[true,true,true,384]
["16","-rw-------",true,-1]
[true,"one\ntwo\none\ntwo\n"]
[true,"ONE\ntwo\none\ntwo\n"]

Warning: ftp_nb_continue(): No non-blocking transfer to continue in %s on line %d
[true,true,0]

Warning: ftp_get(): No such file or directory. in %s on line %d
[false,"one\ntwo\n"]
[["200 I successfully did nothing'."],null,true,true,"No storage allocation necessary."]

Warning: ftp_rmdir(): Directory not empty. in %s on line %d
[true,false,true,true,5]
TypeError: ftp_set_option(): Argument #3 ($value) must be of type bool for the FTP_AUTOSEEK option, int given
ValueError: ftp_get(): Argument #4 ($mode) must be either FTP_ASCII or FTP_BINARY
