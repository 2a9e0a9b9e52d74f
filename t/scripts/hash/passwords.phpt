--TEST--
Passwords of any length verify, and only the right ones
--FILE--
<?php
$hash = password_hash($long = str_repeat('p', 600), PASSWORD_BCRYPT, ['cost' => 4]);
var_dump(password_verify($long, $hash), password_verify('q', $hash), password_needs_rehash($hash, null));
$hash = password_hash('secret', PASSWORD_ARGON2ID, ['memory_cost' => 64, 'time_cost' => 1]);
var_dump(password_verify('secret', $hash), password_get_info($hash)['options'], crypt('a', '$1$salt$'), crypt('a', '*0'));
--EXPECT--
bool(true)
bool(false)
bool(true)
bool(true)
array(3) {
  ["memory_cost"]=>
  int(64)
  ["time_cost"]=>
  int(1)
  ["threads"]=>
  int(1)
}
string(30) "$1$salt$M17PcHxFIEt5v7SAsS4v60"
string(2) "*1"
