--TEST--
A session's data survives in PHP's three formats
--INI--
session.use_cookies=0
session.cache_limiter=
--FILE--
<?php
ob_start();
session_save_path(__DIR__);
foreach (['php', 'php_binary', 'php_serialize'] as $format) {
    session_id('one');
    session_start(['serialize_handler' => $format]);
    $_SESSION['n'] = 1;
    $_SESSION['same'] = &$_SESSION['n'];
    session_write_close();
    echo addcslashes(file_get_contents(__DIR__ . '/sess_one'), "\0..\37"), "\n";
    $_SESSION = [];
    session_start();
    $_SESSION['n']++;
    var_dump($_SESSION['same'], session_destroy(), file_exists(__DIR__ . '/sess_one'));
}
--EXPECT--
n|i:1;same|R:1;
int(2)
bool(true)
bool(false)
\001ni:1;\004sameR:1;
int(2)
bool(true)
bool(false)
a:2:{s:1:"n";i:1;s:4:"same";R:2;}
int(2)
bool(true)
bool(false)
