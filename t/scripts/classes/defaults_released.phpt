--TEST--
Property defaults that are evaluated in vain are released
--FILE--
<?php
define('PART', str_repeat('x', 100000));

class Failing { public $first = PART . 'y'; public $second = MISSING; }
$before = memory_get_usage();
for ($i = 0; $i < 50; $i++) {
    try { new Failing; } catch (Error) {}
}
var_dump(memory_get_usage() - $before < 500000);

class Reentered { public $first = Late::NAME; public $second = PART . 'y'; }
spl_autoload_register(function () {
    class Late { const NAME = 'late'; }
    new Reentered;
});
$before = memory_get_usage();
var_dump((new Reentered)->first, memory_get_usage() - $before < 190000);
--EXPECT--
bool(true)
string(4) "late"
bool(true)
