--TEST--
parse_str() reads brackets, dots and spaces as a form's fields are read
--INI--
max_input_nesting_level=2
--FILE--
<?php
parse_str('a[]=1&a[5]=2&a[]=3&b.c=4&+d+e=5&f[g.h]=6&i[j=7&k[l]m=8&n[1][2][3]=9&o&=p&..Host-q=10', $fields);
echo json_encode($fields), "\n";
--EXPECT--
{"a":{"0":"1","5":"2","6":"3"},"b_c":"4","d_e":"5","f":{"g.h":"6"},"i_j":"7","k":{"l":"8"},"o":""}
