--TEST--
Normalising, collating, graphemes, domains and transliteration
--FILE--
<?php
var_dump(bin2hex(Normalizer::normalize("e\u{301}")), Normalizer::normalize("\xFF"), intl_get_error_message());
$words = ['Zebra', 'äpfel', 'Birne', '10', '9'];
new Collator('de')->sort($words);
echo implode(' ', $words), "\n";
var_dump(grapheme_strlen("e\u{301}🇩🇪x"), grapheme_substr("e\u{301}🇩🇪x", 1, 1), grapheme_stripos('xÉ', "e\u{301}"));
var_dump(idn_to_ascii('bücher.example'), transliterator_transliterate('Any-Latin; Latin-ASCII', str_repeat('Щи', 70)));
--EXPECT--
string(4) "c3a9"
bool(false)
string(86) "Normalizer::normalize(): Error converting input string to UTF-16: U_INVALID_CHAR_FOUND"
9 10 äpfel Birne Zebra
int(3)
string(8) "🇩🇪"
int(1)
string(21) "xn--bcher-kva.example"
string(140) "SiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSiSi"
