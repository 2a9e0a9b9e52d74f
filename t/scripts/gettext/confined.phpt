--TEST--
gettext reads nothing outside open_basedir or the domain's folder
--FILE--
<?php
mkdir('outside/de/LC_MESSAGES', recursive: true);
mkdir('inside');
file_put_contents('outside/de/LC_MESSAGES/shop.mo', pack('V11', 0x950412de, 0, 1, 28, 36, 0, 0, 1, 44, 6, 46) . "a\0secret\0");
setlocale(LC_ALL, 'C.UTF-8');
bindtextdomain('shop', 'inside');
putenv('LANGUAGE=../outside/de');
echo dgettext('shop', 'a'), "\n";
bindtextdomain('shop', 'outside');
ini_set('open_basedir', getcwd() . '/inside');
putenv('LANGUAGE=de');
echo dgettext('shop', 'a'), "\n";
--EXPECT--
a
a
