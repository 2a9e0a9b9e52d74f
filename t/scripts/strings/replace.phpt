--TEST--
Replacing, wrapping and stripping
--FILE--
<?php
var_dump(strtr('hi all, hello', ['hi' => 'hello', 'hello' => 'hi', 'h' => '-', 1 => 'one']));
var_dump(str_ireplace(['A', 'b'], ['b'], 'aAbBc', $count), $count, substr_replace('abcdef', 'X', -4, -1));
var_dump(wordwrap('A very long woooooooooooord.', 8, '|', true), trim('abcxcba', 'a..c'));
var_dump(strip_tags('<p title="a>b">One <b>two</b><!-- <i> --><?php echo ">"; ?> 1 < 2</p>', ['b']));
var_dump(metaphone('Knight Thompson'), soundex('Tymczak'), levenshtein('kitten', 'sitting'));
var_dump(version_compare('1.0rc1', '1.0'), unpack('nfirst/a3text/c*', pack('na3c2', 258, 'abcd', -1, 2)));
--EXPECT--
string(13) "hello all, hi"
string(1) "c"
int(6)
string(4) "abXf"
string(29) "A very|long|wooooooo|ooooord."
string(1) "x"
string(20) "One <b>two</b> 1 < 2"
string(8) "NFT0MPSN"
string(4) "T522"
int(3)
int(-1)
array(4) {
  ["first"]=>
  int(258)
  ["text"]=>
  string(3) "abc"
  [1]=>
  int(-1)
  [2]=>
  int(2)
}
