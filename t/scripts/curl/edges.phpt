--TEST--
curl takes objects as text, does without closed streams and checks what callbacks give
--FILE--
<?php
$code = <<<'SERVER'
    $server = stream_socket_server('tcp://127.0.0.1:0');
    echo stream_socket_get_name($server, false), "\n";
    while ($client = stream_socket_accept($server, 20)) {
        $head = stream_get_line($client, 9999, "\r\n\r\n");
        $body = preg_match('/Content-Length: (\d+)/', $head, $match) ? stream_get_contents($client, $match[1]) : '';
        $encoding = str_contains($head, 'Accept-Encoding') ? 'encodings' : 'plain';
        if (preg_match('/filename="(\W*)/', $body, $match)) $body = $match[1];
        @fwrite($client, "HTTP/1.0 200 OK\r\n\r\n$encoding $body\n");
        fclose($client);
    }
    SERVER;
$process = proc_open([PHP_BINARY, '-n', '-r', $code], [1 => ['pipe', 'w']], $pipes);
$url = 'http://' . trim(fgets($pipes[1]));
set_error_handler(fn ($level, $message) => print "$message\n");

function fetch(array $options, ?Closure $before = null): CurlHandle {
    $handle = curl_init($GLOBALS['url']);
    try {
        curl_setopt_array($handle, $options + [CURLOPT_PROXY => '', CURLOPT_HTTPHEADER => ['Expect:']]);
        if ($before) $before($handle);
        curl_exec($handle);
    } catch (Error $error) {
        echo $error::class, ': ', $error->getMessage(), "\n";
    }
    return $handle;
}

fetch([CURLOPT_POSTFIELDS => new class { function __toString() { return 'a=b'; } }]);
fetch([CURLOPT_ENCODING => '']);
fetch([CURLOPT_ENCODING => ''], fn ($handle) => curl_setopt($handle, CURLOPT_ENCODING, null));
chdir(__DIR__);
fetch([CURLOPT_POSTFIELDS => [new CURLFile('./' . basename(__FILE__))]]);
foreach ([CURLOPT_FILE, CURLOPT_INFILE, CURLOPT_WRITEHEADER, CURLOPT_STDERR] as $option) {
    $stream = tmpfile();
    fetch([$option => $stream], fn () => fclose($stream));
}
fetch([CURLOPT_RETURNTRANSFER => true, CURLOPT_PREREQFUNCTION => fn () => null]);
fetch([CURLOPT_RETURNTRANSFER => true, CURLOPT_PREREQFUNCTION => fn () => 42]);
fetch([CURLOPT_DEBUGFUNCTION => fn () => 0, CURLINFO_HEADER_OUT => true]);
fetch([CURLOPT_HTTPHEADER => 'text']);
var_dump(isset(curl_getinfo(fetch([CURLOPT_VERBOSE => true, CURLOPT_STDERR => tmpfile()]))['request_header']));
proc_terminate($process);
--EXPECT--
plain a=b
encodings 
plain 
plain ./
curl_exec(): CURLOPT_FILE resource has gone away, resetting to default
plain 
curl_exec(): CURLOPT_INFILE resource has gone away, resetting to default
plain 
curl_exec(): CURLOPT_WRITEHEADER resource has gone away, resetting to default
plain 
curl_exec(): CURLOPT_STDERR resource has gone away, resetting to stderr
plain 
TypeError: The CURLOPT_PREREQFUNCTION callback must return either CURL_PREREQFUNC_OK or CURL_PREREQFUNC_ABORT
ValueError: The CURLOPT_PREREQFUNCTION callback must return either CURL_PREREQFUNC_OK or CURL_PREREQFUNC_ABORT
ValueError: CURLINFO_HEADER_OUT option must not be set when the CURLOPT_DEBUGFUNCTION option is set
TypeError: curl_setopt_array(): The CURLOPT_HTTPHEADER option must have an array value
plain 
bool(false)
