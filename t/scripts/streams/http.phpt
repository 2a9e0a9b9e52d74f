--TEST--
The HTTP wrapper posts, follows a redirect and decodes chunks
--FILE--
<?php
$code = <<<'SERVER'
    $server = stream_socket_server('tcp://127.0.0.1:0');
    echo stream_socket_get_name($server, false), "\n";
    $answers = [
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 303 See Other\r\nLocation: /next?a=b\r\n\r\n",
        "HTTP/1.1 200 OK\r\nX-Long: one\r\n  two\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n",
    ];
    foreach ($answers as $answer) {
        $client = stream_socket_accept($server, 20);
        echo preg_replace('/:\d+|\r/', '', fread($client, 8192)), "\n";
        fwrite($client, $answer);
        fclose($client);
    }
    SERVER;
$process = proc_open([PHP_BINARY, '-n', '-r', $code], [1 => ['pipe', 'w']], $pipes);
$options = ['method' => 'POST', 'header' => ['Content-Type: text/plain', ['not text'], 7], 'content' => 'body'];
$url = 'http://me:p%40ss@' . trim(fgets($pipes[1])) . '/form';
echo file_get_contents($url, false, stream_context_create(['http' => $options])), "\n";
echo implode("\n", http_get_last_response_headers()), "\n";
echo rtrim(stream_get_contents($pipes[1])), "\n", proc_close($process), "\n";
--EXPECT--
hello
HTTP/1.1 303 See Other
Location: /next?a=b
HTTP/1.1 200 OK
X-Long: one two
POST /form HTTP/1.1
Authorization: Basic bWU6cEBzcw==
Host: 127.0.0.1
Connection: close
Content-Length: 4
Content-Type: text/plain

body
GET /next?a=b HTTP/1.1
Host: 127.0.0.1
Connection: close
0
