--TEST--
The class of a qualified property name reaches the autoloader as it is written
--FILE--
<?php
spl_autoload_register(var_dump(...));
try {
    new ReflectionClass('stdClass')->getProperty('App\Model::id');
} catch (ReflectionException $exception) {
    echo $exception->getMessage(), "\n";
}
--EXPECT--
string(9) "App\Model"
Class "App\Model" does not exist
