--TEST--
sendmsg() and recvmsg() pass data, addresses, descriptors and credentials
--FILE--
<?php
function show(callable $action): void {
    try {
        echo json_encode($action(), JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE), "\n";
    } catch (Throwable $e) {
        echo $e::class, ': ', $e->getMessage(), "\n";
    }
}
socket_create_pair(AF_UNIX, SOCK_DGRAM, 0, $pair);
socket_set_option($pair[1], SOL_SOCKET, SO_PASSCRED, 1);
$file = fopen(__FILE__, 'r');
$rights = ['level' => SOL_SOCKET, 'type' => SCM_RIGHTS, 'data' => [$file, $pair[0]]];
show(fn() => socket_sendmsg($pair[0], ['iov' => ['one ', 2], 'control' => [$rights]]));
$space = socket_cmsg_space(SOL_SOCKET, SCM_RIGHTS, 2) + socket_cmsg_space(SOL_SOCKET, SCM_CREDENTIALS);
$message = ['buffer_size' => 100, 'controllen' => $space];
$count = socket_recvmsg($pair[1], $message);
[$credentials, $rights] = $message['control'];
show(fn() => [$space, $count, array_keys($message), $message['iov'], $message['flags'], $credentials['data']['pid'] === getmypid()]);
show(fn() => [fread($rights['data'][0], 5), $rights['data'][1]::class]);

$udp = socket_create(AF_INET, SOCK_DGRAM, 0);
socket_bind($udp, '127.0.0.1');
socket_getsockname($udp, $address, $port);
socket_sendmsg($udp, ['name' => ['addr' => $address, 'port' => $port], 'iov' => ['too long']]);
$message = ['name' => [], 'buffer_size' => 3, 'controllen' => 64];
socket_recvmsg($udp, $message);
show(fn() => [$message['name']['addr'], $message['name']['port'] === $port, $message['iov'], $message['flags'] === MSG_TRUNC]);
show(fn() => @socket_sendmsg($udp, ['control' => [['level' => 5, 'type' => 5, 'data' => 1]]]));
show(fn() => socket_cmsg_space(5, 5));
--EXPECT--
5
[56,5,["name","control","iov","flags"],["one 2"],0,true]
["<?php","Socket"]
["127.0.0.1",true,["too"],true]
false
ValueError: Pair level 5 and/or type 5 is not supported
