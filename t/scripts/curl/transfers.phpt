--TEST--
curl posts forms, calls back, runs transfers together and stops on an exception
--FILE--
<?php
$root = realpath(sys_get_temp_dir()) . '/zlife-test-' . bin2hex(random_bytes(6));
mkdir($root);
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($root)));
chdir($root);

$code = <<<'SERVER'
    $server = stream_socket_server('tcp://127.0.0.1:0');
    echo stream_socket_get_name($server, false), "\n";
    while ($client = stream_socket_accept($server, 20)) {
        $head = stream_get_line($client, 9999, "\r\n\r\n");
        $body = preg_match('/Content-Length: (\d+)/', $head, $match) ? stream_get_contents($client, $match[1]) : '';
        $answer = strtok($head, "\r") . ' ' . preg_replace(['/-{9,}\w+-*/', '/\s+/'], ['|', ' '], $body);
        @fwrite($client, "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n$answer\n");
        fclose($client);
    }
    SERVER;
$process = proc_open([PHP_BINARY, '-n', '-r', $code], [1 => ['pipe', 'w']], $pipes);
$url = 'http://' . trim(fgets($pipes[1]));
file_put_contents('upload.txt', 'on disk');

$handle = curl_init("$url/form");
$fields = ['a' => ['1', '2'], 'file' => new CURLFile('upload.txt'), 'text' => new CURLStringFile('held', 'b.txt', 'a/b')];
curl_setopt_array($handle, [CURLOPT_PROXY => '', CURLOPT_POSTFIELDS => $fields, CURLOPT_HTTPHEADER => ['Expect:']]);
var_dump(curl_exec($handle), curl_getinfo($handle, CURLINFO_RESPONSE_CODE), curl_getinfo($handle)['content_type']);

$multi = curl_multi_init();
foreach (['one', 'two'] as $name) {
    $copies[$name] = clone $handle;
    curl_setopt_array($copies[$name], [CURLOPT_POSTFIELDS => $name, CURLOPT_RETURNTRANSFER => true, CURLOPT_PRIVATE => $name]);
    curl_multi_add_handle($multi, $copies[$name]);
}
while (curl_multi_exec($multi, $running) === CURLM_OK && $running) curl_multi_select($multi);
while ($message = curl_multi_info_read($multi)) $results[curl_getinfo($message['handle'], CURLINFO_PRIVATE)] = $message['result'];
ksort($results);
echo json_encode($results), implode(array_map('curl_multi_getcontent', $copies));

curl_reset($handle);
$sink = fopen('php://temp', 'w+');
curl_setopt_array($handle, [
    CURLOPT_URL => "$url/put", CURLOPT_PROXY => '', CURLOPT_UPLOAD => true, CURLOPT_INFILESIZE => 4, CURLOPT_FILE => $sink,
    CURLOPT_HTTPHEADER => ['Expect:'], CURLOPT_READFUNCTION => fn () => 'sent',
]);
curl_setopt($handle, CURLOPT_HEADERFUNCTION, function ($handle, $line) {
    echo trim($line), ';';
    return strlen($line);
});
curl_exec($handle);
echo stream_get_contents($sink, null, 0);

curl_setopt($handle, CURLOPT_WRITEFUNCTION, fn () => throw new Exception('stopped'));
try {
    curl_exec($handle);
} catch (Exception $exception) {
    echo $exception->getMessage(), "\n";
}
proc_terminate($process);

ini_set('open_basedir', "$root/inside");
$local = curl_init("file://$root/upload.txt");
var_dump(curl_exec($local), curl_errno($local), @curl_setopt($local, CURLOPT_COOKIEJAR, 'jar'));
--EXPECT--
POST /form HTTP/1.1 | Content-Disposition: form-data; name="a" 1 | Content-Disposition: form-data; name="a" 2 | Content-Disposition: form-data; name="file"; filename="upload.txt" Content-Type: application/octet-stream on disk | Content-Disposition: form-data; name="text"; filename="b.txt" Content-Type: a/b held | 
bool(true)
int(200)
string(10) "text/plain"
{"one":0,"two":0}POST /form HTTP/1.1 one
POST /form HTTP/1.1 two
HTTP/1.0 200 OK;Content-Type: text/plain;;PUT /put HTTP/1.1 sent
HTTP/1.0 200 OK;Content-Type: text/plain;;stopped
bool(false)
int(1)
bool(false)
