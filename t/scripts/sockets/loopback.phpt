--TEST--
Sockets between two ends in one script
--FILE--
<?php
$server = socket_create(AF_INET, SOCK_STREAM, SOL_TCP);
socket_set_option($server, SOL_SOCKET, SO_REUSEADDR, 1);
socket_bind($server, '127.0.0.1');
socket_listen($server);
socket_getsockname($server, $host, $port);
[$address] = socket_addrinfo_lookup($host, "$port", ['ai_socktype' => SOCK_STREAM]);
var_dump($host, socket_addrinfo_explain($address)['ai_addr']['sin_port'] === $port);
$client = socket_addrinfo_connect($address);
$peer = socket_accept($server);

socket_write($client, "one\ntwo");
[$read, $none] = [['server' => $server, 'peer' => $peer], null];
var_dump(socket_select($read, $none, $none, 5), array_keys($read));
var_dump(socket_read($peer, 100, PHP_NORMAL_READ), socket_recv($peer, $data, 100, 0), $data);
socket_set_nonblock($peer);
var_dump(socket_read($peer, 1), socket_strerror(socket_last_error($peer)));
socket_set_option($peer, SOL_SOCKET, SO_RCVTIMEO, ['sec' => 2, 'usec' => 0]);
var_dump(socket_get_option($peer, SOL_SOCKET, SO_RCVTIMEO));

$udp = socket_create(AF_INET, SOCK_DGRAM, SOL_UDP);
socket_bind($udp, '127.0.0.1');
socket_getsockname($udp, $host, $port);
socket_sendto($udp, 'datagram', 4, 0, $host, $port);
var_dump(socket_recvfrom($udp, $data, 100, 0, $from, $fromPort), $data, $from, $fromPort === $port);

socket_create_pair(AF_UNIX, SOCK_STREAM, 0, $pair);
$stream = socket_export_stream($pair[0]);
fwrite($stream, 'streamed');
var_dump(socket_read($pair[1], 100));
socket_close($pair[1]);
try {
    socket_read($pair[1], 1);
} catch (Error $e) {
    echo $e->getMessage(), "\n";
}
--EXPECT--
string(9) "127.0.0.1"
bool(true)
int(1)
array(1) {
  [0]=>
  string(4) "peer"
}
string(4) "one
"
int(3)
string(3) "two"
bool(false)
string(32) "Resource temporarily unavailable"
array(2) {
  ["sec"]=>
  int(2)
  ["usec"]=>
  int(0)
}
int(4)
string(4) "data"
string(9) "127.0.0.1"
bool(true)
string(8) "streamed"
socket_read(): Argument #1 ($socket) has already been closed
