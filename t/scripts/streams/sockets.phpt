--TEST--
Sockets time out, select and report their end
--FILE--
<?php
$server = stream_socket_server('tcp://127.0.0.1:0');
$client = stream_socket_client('tcp://' . stream_socket_get_name($server, false));
$peer = stream_socket_accept($server, 5, $name);
var_dump($name === stream_socket_get_name($client, false));
stream_set_timeout($client, 0, 1000);
var_dump(fgets($client), stream_get_meta_data($client)['timed_out']);
stream_set_timeout($client, 5);
fwrite($peer, "one\ntwo\n");
echo fgets($client);
[$read, $none] = [['buffered' => $client, 'idle' => $peer], null];
echo stream_select($read, $none, $none, 5), ' ', key($read), "\n";
fclose($peer);
var_dump(stream_get_contents($client), feof($client));
--EXPECT--
bool(true)
bool(false)
bool(true)
one
1 buffered
string(4) "two
"
bool(true)
