--TEST--
The string form of a class
--FILE--
<?php
interface Sized { const UNIT = 'cm'; function size(): int; }
abstract class Box implements Sized {
    /** How many. */
    protected static ?int $made = null;
    function __construct(public readonly float $width = 1, private array $tags = ['a' => 1]) {}
    final static function &all(self ...$boxes) {}
}
echo new ReflectionClass(Box::class);
--EXPECTF--
Class [ <user> abstract class Box implements Sized ] {
  @@ %s 3-8

  - Constants [1] {
    Constant [ public string UNIT ] { cm }
  }

  - Static properties [1] {
    /** How many. */
    Property [ protected static ?int $made = NULL ]
  }

  - Static methods [1] {
    Method [ <user> final static public method &all ] {
      @@ %s 7 - 7

      - Parameters [1] {
        Parameter #0 [ <optional> Box ...$boxes ]
      }
    }
  }

  - Properties [2] {
    Property [ public protected(set) readonly float $width ]
    Property [ private array $tags ]
  }

  - Methods [2] {
    Method [ <user, ctor> public method __construct ] {
      @@ %s 6 - 6

      - Parameters [2] {
        Parameter #0 [ <optional> float $width = 1.0 ]
        Parameter #1 [ <optional> array $tags = ['a' => 1] ]
      }
    }

    Method [ <user, inherits Sized> abstract public method size ] {
      @@ %s 2 - 2

      - Parameters [0] {
      }
      - Return [ int ]
    }
  }
}
