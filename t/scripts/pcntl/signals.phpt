--TEST--
A child's exit status is collected, and a signal runs its handler
--FILE--
<?php
$child = pcntl_fork();
if ($child === 0) exit(7);
var_dump(pcntl_waitpid($child, $status) === $child, pcntl_wexitstatus($status));
pcntl_signal(SIGUSR1, fn($number, $info) => var_dump($number === SIGUSR1, $info['pid'] === posix_getpid()));
posix_kill(posix_getpid(), SIGUSR1);
echo "queued\n";
pcntl_signal_dispatch();
--EXPECT--
bool(true)
int(7)
queued
bool(true)
bool(true)
