--TEST--
A class lists at most three of the methods that it lacks
--FILE--
<?php
interface Many { function a(); function b(); function c(); function d(); }
class Few implements Many {}
--EXPECTF--
Fatal error: Class Few contains 4 abstract methods and must therefore be declared abstract or implement the remaining methods (Many::a, Many::b, Many::c, ...) in %s on line 3
