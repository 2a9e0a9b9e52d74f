--TEST--
Descriptors, redirections and texts that are not what they should be
--FILE--
<?php
class Plain {
    public $context;
    function stream_open() { return true; }
    function stream_eof() { return true; }
}
stream_wrapper_register('plain', Plain::class);
var_dump(stream_isatty(fopen('plain://', 'r')), posix_isatty(new stdClass) && false);
var_dump(convert_uudecode(''), parse_ini_file('absent.ini', false, 9));
try {
    proc_open(['true'], [2 => ['redirect', 'one']], $pipes);
} catch (ValueError $e) {
    echo $e->getMessage(), "\n";
}
$before = (int) fopen('php://memory', 'r');
$process = proc_open(['cat'], [['null'], ['pipe', 'w']], $pipes);
var_dump((int) $pipes[1] - $before, stream_get_contents($pipes[1]), proc_close($process));
--EXPECTF--
Warning: posix_isatty(): Argument #1 ($file_descriptor) must be of type int|resource, stdClass given in %s on line 8
bool(false)
bool(false)

Warning: convert_uudecode(): Argument #1 ($data) is not a valid uuencoded string in %s on line 9

Warning: parse_ini_file(absent.ini): Failed to open stream: No such file or directory in %s on line 9
bool(false)
bool(false)
Redirection target must be of type int, string given
int(1)
string(0) ""
int(0)
