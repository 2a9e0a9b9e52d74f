--TEST--
Strict mode replaces an id that the store does not know, and a bad id makes no file
--INI--
session.use_cookies=0
--FILE--
<?php
ob_start();
session_save_path(__DIR__);
session_id('../escape');
var_dump(@session_start(), glob(__DIR__ . '/sess_*'));
session_id('planted');
session_start(['use_strict_mode' => true]);
var_dump(session_id() !== 'planted', strlen(session_id()), session_destroy());
--EXPECT--
bool(false)
array(0) {
}
bool(true)
int(32)
bool(true)
