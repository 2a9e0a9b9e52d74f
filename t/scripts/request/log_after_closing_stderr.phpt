--TEST--
Logging to a closed standard error takes no memory
--FILE--
<?php
function data_kilobytes(): int {
    preg_match('/^VmData:\s*(\d+)/m', file_get_contents('/proc/self/status'), $match);
    return $match[1];
}
function log_many(): void {
    for ($i = 0; $i < 10000; $i++) error_log('lost', 4);
}
fclose(STDERR);
log_many(); // The JIT maps its memory meanwhile.
$before = data_kilobytes();
log_many();
var_dump(data_kilobytes() - $before < 40000);
--EXPECT--
bool(true)
