--TEST--
Records that share keys stay independent; limits and errors
--FILE--
<?php
$rows = json_decode('[{"a":1,"bb":2},{"a":3,"bb":4},{"a":5,"a":6},{"7":1e2,"":-0}]', true);
$rows[0]['c'] = 0;
unset($rows[1]['a']);
echo json_encode($rows), json_encode(json_decode('{"a":1,"bb":2}')), "\n";
foreach (['[[1]]', '[1}', '"\ud800"', "\"\xFF\"", "\"\n\"", '[1,]'] as $text) {
    attempt(fn() => json_decode($text, true, 2, JSON_THROW_ON_ERROR));
}
echo json_encode(['</é', 1.0, '12'], JSON_HEX_TAG | JSON_PRESERVE_ZERO_FRACTION | JSON_NUMERIC_CHECK), "\n";
var_dump(count(json_decode(json_encode(range(1, 3000)))));
function attempt(callable $action): void {
    try {
        var_dump($action());
    } catch (Throwable $error) {
        echo $error::class, ": ", $error->getMessage(), "\n";
    }
}
--EXPECT--
[{"a":1,"bb":2,"c":0},{"bb":4},{"a":6},{"7":100,"":0}]{"a":1,"bb":2}
JsonException: Maximum stack depth exceeded
JsonException: State mismatch (invalid or malformed JSON)
JsonException: Single unpaired UTF-16 surrogate in unicode escape
JsonException: Malformed UTF-8 characters, possibly incorrectly encoded
JsonException: Control character error, possibly incorrectly encoded
JsonException: Syntax error
["\u003C\/\u00e9",1.0,12]
int(3000)
