--TEST--
Traits: precedence, aliases, static state and abstract methods
--FILE--
<?php
trait Counts { public static int $count = 0; const STEP = 2; abstract function label(): string;
    function tick() { static $calls = 0; self::$count += self::STEP; return ++$calls; } function name() { return 'counts'; } }
trait Named { function name() { return 'named'; } function __toString() { return $this->label(); } }
class Root { function label(): string { return 'root'; } }
class First extends Root { use Counts, Named { Named::name insteadof Counts; Counts::name as protected hidden; } }
class Second extends Root { use Counts; }
$first = new First;
var_dump($first->tick(), $first->tick(), new Second()->tick(), First::$count, Second::$count, $first->name());
var_dump($first instanceof Stringable, "$first", get_class_methods($first));
--EXPECT--
int(1)
int(2)
int(1)
int(4)
int(2)
string(5) "named"
bool(true)
string(4) "root"
array(4) {
  [0]=>
  string(4) "tick"
  [1]=>
  string(4) "name"
  [2]=>
  string(10) "__toString"
  [3]=>
  string(5) "label"
}
