--TEST--
PHP functions that XSLT and XPath call see nodes in their tree, and may change, keep or move them
--FILE--
<?php
function transform(string $xml, Closure $function): void {
    $style = new DOMDocument;
    $style->loadXML('<x:stylesheet version="1.0" xmlns:x="http://www.w3.org/1999/XSL/Transform" xmlns:my="urn:my">
        <x:output method="text"/><x:strip-space elements="*"/>
        <x:template match="i"><x:value-of select="my:f(.)"/>;</x:template></x:stylesheet>');
    $data = new DOMDocument;
    $data->loadXML($xml);
    $processor = new XSLTProcessor;
    $processor->importStylesheet($style);
    $processor->registerPHPFunctionNS('urn:my', 'f', fn (array $nodes) => $function($nodes[0]));
    echo $processor->transformToXml($data), "\n";
}

$xml = '<!DOCTYPE r><r><i>one</i> <g><i>two</i></g></r>';
transform($xml, fn ($node) => $node->getNodePath() . ' in ' . $node->parentNode->nodeName);
transform($xml, fn ($node) => (new DOMXPath($node->ownerDocument))->evaluate('count(preceding::i)', $node));
transform($xml, fn ($node) => $node->parentNode);
transform($xml, fn ($node) => $node->textContent = 'changed');
transform($xml, function ($node) use (&$kept) {
    return ($kept = $node)->nodeName;
});
echo $kept->parentNode->parentNode->textContent, "\n";

$document = new DOMDocument;
$document->loadXML('<r><i>one</i><i>two</i></r>');
$xpath = new DOMXPath($document);
$xpath->registerNamespace('my', 'urn:my');
$xpath->registerPhpFunctionNS('urn:my', 'f', fn (array $nodes) => (bool) (new DOMDocument)->adoptNode($nodes[0]));
var_dump($xpath->evaluate('string(/r/i[my:f(.)])'), $document->documentElement->childElementCount);
--EXPECT--
/r/i in r;/r/g/i in g;
0;1;
onetwo;two;
changed;changed;
i;i;
onetwo
string(3) "one"
int(0)
