--TEST--
TLS refuses a peer that is not trusted or has another name
--FILE--
<?php
$root = realpath(sys_get_temp_dir()) . '/zlife-test-' . bin2hex(random_bytes(6));
mkdir($root);
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($root)));
chdir($root);

exec('openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site.test'
    . ' -keyout key.pem -out cert.pem 2>&1');
$code = <<<'SERVER'
    $context = stream_context_create(['ssl' => ['local_cert' => 'cert.pem', 'local_pk' => 'key.pem']]);
    $server = stream_socket_server('tls://127.0.0.1:0', context: $context);
    echo stream_socket_get_name($server, false), "\n";
    for ($i = 0; $i < 6; $i++) {
        if ($client = @stream_socket_accept($server, 20)) @fwrite($client, 'secret');
        $client = null;
    }
    SERVER;
$process = proc_open([PHP_BINARY, '-n', '-r', $code], [1 => ['pipe', 'w']], $pipes);
$address = 'tls://' . trim(fgets($pipes[1]));
$choices = [
    'untrusted' => ['peer_name' => 'site.test'],
    'other name' => ['cafile' => 'cert.pem', 'peer_name' => 'other.test'],
    'address' => ['cafile' => 'cert.pem'],
    'other print' => ['verify_peer' => false, 'verify_peer_name' => false, 'peer_fingerprint' => str_repeat('0', 40)],
    'trusted' => ['cafile' => 'cert.pem', 'peer_name' => 'site.test'],
    'self-signed' => ['allow_self_signed' => true, 'peer_name' => 'site.test'],
];
foreach ($choices as $name => $options) {
    $client = @stream_socket_client($address, context: stream_context_create(['ssl' => $options]));
    echo $name, ': ', $client ? fread($client, 99) : 'refused', "\n";
}
proc_close($process);
--EXPECT--
untrusted: refused
other name: refused
address: refused
other print: refused
trusted: secret
self-signed: secret
