--TEST--
Reflection shows parameters, types and attributes as declared
--FILE--
<?php
#[Attribute(Attribute::TARGET_PARAMETER)] class Tag { function __construct(public string $label, public int $weight = 1) {} }
const LIMIT = 3;
function sample(?iterable $a, (Countable&Traversable)|int|null $b, #[Tag('x', weight: LIMIT)] int $c = LIMIT, &...$rest) {}
[$a, $b, $c] = $parameters = new ReflectionFunction('sample')->getParameters();
echo implode("\n", $parameters), "\n", $a->getType(), ' ', implode(' ', $b->getType()->getTypes()), "\n";
var_dump($c->getDefaultValueConstantName(), $c->getDefaultValue(), $c->getAttributes()[0]->newInstance());
foreach (new ReflectionFunction('strncmp')->getParameters() as $parameter) echo $parameter, "\n";
--EXPECT--
Parameter #0 [ <required> Traversable|array|null $a ]
Parameter #1 [ <required> (Countable&Traversable)|int|null $b ]
Parameter #2 [ <optional> int $c = LIMIT ]
Parameter #3 [ <optional> &...$rest ]
?iterable Countable&Traversable int null
string(5) "LIMIT"
int(3)
object(Tag)#7 (2) {
  ["label"]=>
  string(1) "x"
  ["weight"]=>
  int(3)
}
Parameter #0 [ <required> string $string1 ]
Parameter #1 [ <required> string $string2 ]
Parameter #2 [ <required> int $length ]
