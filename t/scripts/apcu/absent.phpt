--TEST--
The command line has none of APCu's functions unless a setting asks for it
--FILE--
<?php
echo json_encode([extension_loaded('apcu'), preg_grep('/^apcu_/', get_defined_functions()['internal'])]);
--EXPECT--
[false,[]]
