--TEST--
Hostile HTML makes a tree that is at most proportional to it
--FILE--
<?php
function count_elements(string $page): int
{
    return Dom\HTMLDocument::createFromString($page, LIBXML_NOERROR)->getElementsByTagName('*')->length;
}

var_dump(count_elements(str_repeat('<div>', 100000)));
$formatting = implode(array_map(fn($number) => "<b a=$number>", range(1, 2000)));
var_dump(count_elements("<p>$formatting" . str_repeat('<p>x', 10000)) < 100000);
--EXPECT--
int(100003)
bool(true)
