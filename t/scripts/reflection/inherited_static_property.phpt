--TEST--
An uninitialized static property is named by the class that was asked
--FILE--
<?php
class Base { public static int $count; }
class Child extends Base {}
try {
    new ReflectionClass('Child')->getStaticPropertyValue('count');
} catch (Error $error) {
    echo $error->getMessage(), "\n";
}
--EXPECT--
Typed property Child::$count must not be accessed before initialization
