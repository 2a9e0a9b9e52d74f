--TEST--
A date formatter that was made from a pattern knows its locale
--FILE--
<?php
$formatter = new IntlDateFormatter('de_DE', pattern: 'd MMM');
var_dump($formatter->getLocale(), $formatter->getLocale(Locale::VALID_LOCALE));
--EXPECT--
string(2) "de"
string(5) "de_DE"
