--TEST--
A variance check waits for classes that extend the one being linked
--FILE--
<?php
spl_autoload_register(function (string $name) {
    echo "loading $name\n";
    if ($name === 'Base') {
        class Base { function make(): Middle { return new Middle; } }
    } elseif ($name === 'Middle') {
        class Middle extends Base { function make(): Leaf { return new Leaf; } }
    } else {
        class Leaf extends Middle {}
    }
    echo "loaded $name\n";
});
var_dump(new Middle()->make());
--EXPECT--
loading Middle
loading Base
loaded Base
loading Leaf
loaded Leaf
loaded Middle
object(Leaf)#3 (0) {
}
