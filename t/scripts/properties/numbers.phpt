--TEST--
Numbers survive the trip through text, in the fewest digits
--FILE--
<?php
$random = new Random\Randomizer(new Random\Engine\Xoshiro256StarStar(7));
$checked = 0;
for ($i = 0; $i < 20000; $i++, $checked++) {
    $int = unpack('q', $random->getBytes(8))[1] >> $i % 64;
    if ((int) "$int" !== $int || " $int " + 0 !== $int || array_key_first(["$int" => 1]) !== $int) exit("int $int");
    if (array_key_first(["0$int" => 1]) !== "0$int") exit("key 0$int");

    $float = unpack('e', $random->getBytes(8))[1];
    if (!is_finite($float)) continue;
    $text = var_export($float, true);
    if ((float) $text !== $float || !is_numeric($text) || $text != $float) exit("float $text");
    $digits = strlen(trim(preg_replace('/E.*|\D/', '', $text), '0'));
    if ($digits > 1 && (float) sprintf('%.' . ($digits - 2) . 'e', $float) === $float) exit("$text is too long");
}
echo $checked;
--EXPECT--
20000
