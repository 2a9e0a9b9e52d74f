--TEST--
An attribute's constructor is called from where the attribute is written
--FILE--
<?php
#[Attribute] class Limit { function __construct(int $most) {} }
#[Limit('many')]
function limited() {}
try {
    new ReflectionFunction('limited')->getAttributes()[0]->newInstance();
} catch (TypeError $error) {
    echo $error->getTrace()[0]['line'], ' ', $error->getTrace()[1]['function'], "\n";
}
--EXPECT--
3 newInstance
