--TEST--
The ftp:// and ftps:// wrappers
--FILE--
<?php
function show(callable $action): void {
    try {
        echo json_encode($action(), JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE), "\n";
    } catch (Throwable $e) {
        echo $e::class, ': ', $e->getMessage(), "\n";
    }
}
$server = 'ada:p%40ss@127.0.0.1:' . getenv('ZLIFE_TEST_FTP');
$url = "ftp://$server/wrapped/inner";
$with = fn(array $options) => stream_context_create(['ftp' => $options, 'ssl' => ['verify_peer' => false, 'verify_peer_name' => false]]);
show(fn() => [mkdir($url, recursive: true), is_dir($url), file_exists("$url/file"), file_put_contents("$url/file", 'first')]);
show(fn() => [@file_put_contents("$url/file", 'second'), file_put_contents("$url/file", 'third', context: $with(['overwrite' => true]))]);
show(fn() => [file_put_contents("$url/file", '!', FILE_APPEND), file_get_contents("$url/file", context: $with(['resume_pos' => 2]))]);
show(fn() => [filesize("$url/file"), is_file("$url/file"), rename("$url/file", "$url/moved"), scandir($url)]);
$secure = "ftps://$server/wrapped/inner/moved";
show(fn() => [@file_get_contents($secure), file_get_contents($secure, context: $with([]))]);
show(fn() => [@fopen("$url/none", 'r'), strstr(error_get_last()['message'], 'Failed'), @fopen("$url/moved", 'r+')]);
show(fn() => [unlink("$url/moved"), rmdir($url), @rmdir($url)]);
--EXPECT--
[true,true,false,5]
[false,5]
[1,"ird!"]
[6,true,true,["moved"]]
[false,"third!"]
[false,"Failed to open stream: FTP server reports 550 No such file or directory.",false]
[true,true,false]
