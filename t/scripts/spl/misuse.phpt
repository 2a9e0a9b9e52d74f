--TEST--
Errors name the class that was misused
--FILE--
<?php
class Bag extends ArrayIterator {}
class Walk extends RecursiveIteratorIterator { function __construct() {} }
foreach ([fn() => new Bag()[[]], fn() => new Walk()->valid(), function () { foreach (new Walk() as $value); }] as $use) {
    try {
        $use();
    } catch (Error $e) {
        echo $e->getMessage(), "\n";
    }
}
--EXPECT--
Cannot access offset of type array on Bag
The Walk instance wasn't initialized properly
Object is not initialized
