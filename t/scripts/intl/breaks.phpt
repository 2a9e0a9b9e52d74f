--TEST--
Break iterators and UConverter
--FILE--
<?php
$words = IntlBreakIterator::createWordInstance('en');
$words->setText("Ça va, 42?");
echo json_encode(iterator_to_array($words->getPartsIterator(IntlPartsIterator::KEY_LEFT))), "\n";
echo $words->following(4), ' ', $words->getRuleStatus(), ' ', $words->next(-2), "\n";
$points = IntlBreakIterator::createCodePointInstance();
$points->setText("a€😀");
echo json_encode([iterator_to_array($points), $points->preceding(6), $points->getLastCodePoint()]), "\n";
$rules = new IntlRuleBasedBreakIterator('[a-z]+{7};');
$copy = new IntlRuleBasedBreakIterator($rules->getBinaryRules(), true);
$copy->setText('abc1');
echo $copy->getRules(), ' ', $copy->next(), ' ', json_encode($copy->getRuleStatusVec()), "\n";

echo bin2hex(UConverter::transcode('é€', 'ISO-8859-1', 'UTF-8', ['to_subst' => '?'])), "\n";
class Escaper extends UConverter
{
    public function fromUCallback(int $reason, array $source, int $codePoint, &$error): array|string|int|null
    {
        $error = U_ZERO_ERROR;
        return $reason === self::REASON_UNASSIGNED ? "&#$codePoint;" : null;
    }
}
echo (new Escaper('ascii', 'utf-8'))->convert("a😀b"), "\n";
--EXPECT--
{"0":"\u00c7a","3":" ","4":"va","6":",","7":" ","8":"42","10":"?"}
6 200 3
[[0,1,4,8],1,8364]
[a-z]+{7}; 3 [7]
e93f
a&#128512;b
