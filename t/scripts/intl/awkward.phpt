--TEST--
Offsets outside the text, extreme steps, and elements that change while they are sorted
--FILE--
<?php
$formatter = new NumberFormatter('en', NumberFormatter::CURRENCY);
foreach ([9, -1] as $offset) var_dump($formatter->parseCurrency('$1', $currency, $offset));
var_dump($formatter->parseCurrency('', $currency));
try {
    IntlBreakIterator::createWordInstance('en')->next(PHP_INT_MIN);
} catch (ValueError) {
    echo "refused\n";
}
$text = str_repeat('a', 3);
$list = [new class { function __toString() { $GLOBALS['text'] = null; return 'b'; } }, &$text];
var_dump(new Collator('en')->sort($list, Collator::SORT_STRING), $list[0]);
--EXPECT--
bool(false)
bool(false)
bool(false)
refused
bool(true)
NULL
