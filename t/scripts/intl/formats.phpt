--TEST--
Numbers, dates and locales
--FILE--
<?php
$numbers = new NumberFormatter('de_DE', NumberFormatter::DECIMAL);
var_dump($numbers->format(1234567.891), $numbers->parse('1.234,5'), $numbers->parse('x'), $numbers->getErrorMessage());
$dates = new IntlDateFormatter('fr_FR', IntlDateFormatter::FULL, IntlDateFormatter::NONE, 'Europe/Paris');
var_dump($dates->format(new DateTime('2024-02-29 23:30 UTC')), $dates->parse('lundi 1 janvier 2024'));
var_dump(Locale::parseLocale('sr-Latn-RS'), Locale::lookup(['de', 'de-CH'], 'de_CH_1996'), Locale::getDisplayName('pt_BR', 'en'));
--EXPECT--
string(13) "1.234.567,891"
float(1234.5)
bool(false)
string(62) "NumberFormatter::parse(): Number parsing failed: U_PARSE_ERROR"
string(20) "vendredi 1 mars 2024"
int(1704063600)
array(3) {
  ["language"]=>
  string(2) "sr"
  ["script"]=>
  string(4) "Latn"
  ["region"]=>
  string(2) "RS"
}
string(5) "de-CH"
string(19) "Portuguese (Brazil)"
