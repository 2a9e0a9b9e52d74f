--TEST--
Semaphores, queues and shared memory
--FILE--
<?php
$lock = sem_get(0);
var_dump(sem_acquire($lock), sem_acquire($lock, true), sem_release($lock), @sem_release($lock), sem_remove($lock));

$queue = msg_get_queue(0);
msg_send($queue, 2, ['a' => 1.5]);
msg_send($queue, 3, 1.5, false);
echo msg_stat_queue($queue)['msg_qnum'], "\n";
var_dump(msg_receive($queue, 3, $type, 100, $message, false), $type, $message);
var_dump(msg_receive($queue, 0, $type, 100, $message), $type, $message);
var_dump(msg_receive($queue, 0, $type, 100, $message, true, MSG_IPC_NOWAIT, $error), $error === MSG_ENOMSG);
msg_remove_queue($queue);

$bytes = shmop_open(0, 'c', 0600, 8);
var_dump(shmop_write($bytes, 'abcdefghij', 2), shmop_read($bytes, 3, 0), shmop_delete($bytes));
try {
    shmop_read($bytes, 4, 5);
} catch (ValueError $e) {
    echo $e->getMessage(), "\n";
}

$memory = shm_attach(0, 200);
shm_put_var($memory, 1, 'one');
shm_put_var($memory, 2, [2]);
shm_put_var($memory, 1, 'uno');
var_dump(shm_get_var($memory, 1), shm_get_var($memory, 2), @shm_put_var($memory, 3, str_repeat('x', 200)));
var_dump(shm_remove_var($memory, 2), shm_has_var($memory, 2), shm_remove($memory), shm_detach($memory));
try {
    shm_has_var($memory, 1);
} catch (Error $e) {
    echo $e->getMessage(), "\n";
}
--EXPECT--
bool(true)
bool(false)
bool(true)
bool(false)
bool(true)
2
bool(true)
int(3)
string(8) "1.500000"
bool(true)
int(2)
array(1) {
  ["a"]=>
  float(1.5)
}
bool(false)
bool(true)
int(6)
string(5) "bcdef"
bool(true)
shmop_read(): Argument #3 ($size) is out of range
string(3) "uno"
array(1) {
  [0]=>
  int(2)
}
bool(false)
bool(true)
bool(false)
bool(true)
bool(true)
Shared memory block has already been destroyed
