--TEST--
Children get the descriptors that they are given
--FILE--
<?php
$process = proc_open(['sh', '-c', 'cat; echo $WORD >&2; echo extra >&5; exit 3'],
    [['pipe', 'r'], ['pipe', 'w'], ['redirect', 1], 5 => ['socket']], $pipes, '/', ['WORD' => 'given']);
fwrite($pipes[0], "typed\n");
fclose($pipes[0]);
echo stream_get_contents($pipes[1]), fgets($pipes[5]), proc_close($process), "\n";
$argument = "it's \$HOME; `x` \"y\"";
echo exec('printf %s ' . escapeshellarg($argument), $lines, $code) === $argument ? "same $code\n" : "changed\n";
var_dump(pclose(popen('exit 7', 'r')));
--EXPECT--
typed
given
extra
3
same 0
int(7)
