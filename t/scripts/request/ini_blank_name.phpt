--TEST--
A variable's name in ini text may be blank, even with a tab after it
--FILE--
<?php
echo json_encode([parse_ini_string('a=${  }x'), @parse_ini_string("a=\${ \t }")]);
--EXPECT--
[{"a":"x"},false]
