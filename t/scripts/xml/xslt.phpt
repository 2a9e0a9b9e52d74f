--TEST--
XSLTProcessor with parameters, keys, EXSLT and PHP functions
--FILE--
<?php
$style = new DOMDocument;
$style->loadXML('<x:stylesheet version="1.0" xmlns:x="http://www.w3.org/1999/XSL/Transform" xmlns:php="http://php.net/xsl"
 xmlns:m="http://exslt.org/math" xmlns:my="urn:my" exclude-result-prefixes="php m my">
<x:param name="title"/><x:key name="k" match="i" use="@n"/>
<x:template match="/"><out title="{$title}" max="{m:max(//@n)}" key="{key(\'k\', 2)}">
<x:value-of select="php:functionString(\'strtoupper\', //i)"/><x:copy-of select="my:last(//i)"/></out></x:template>
</x:stylesheet>');
$data = new DOMDocument;
$data->loadXML('<r><i n="1">one</i><i n="2">two</i></r>');
$processor = new XSLTProcessor;
try {
    $processor->transformToXml($data);
} catch (Error $e) {
    echo $e->getMessage(), "\n";
}
var_dump($processor->importStylesheet($style));
$processor->setParameter('', 'title', 'both \' and "');
$processor->registerPHPFunctions(['strtoupper']);
$processor->registerPHPFunctionNS('urn:my', 'last', fn(array $nodes) => end($nodes));
echo $processor->transformToXml($data);
var_dump($processor->removeParameter('', 'title'), $processor->getParameter('', 'title'));
echo $processor->transformToDoc($data)->documentElement->textContent, "\n";
echo $processor->transformToDoc(simplexml_import_dom($data), SimpleXMLElement::class)::class, "\n";
echo $processor->transformToDoc(Dom\XMLDocument::createFromString('<i n="7">x</i>'))->documentElement->textContent, "\n";
$processor->transformToUri($data, 'php://output');
--EXPECT--
XSLTProcessor::transformToXml() can only be called after a stylesheet has been imported
bool(true)
<?xml version="1.0"?>
<out title="both ' and &quot;" max="2" key="two">ONE<i n="2">two</i></out>
bool(true)
bool(false)
ONEtwo
SimpleXMLElement
Xx
<?xml version="1.0"?>
<out title="" max="2" key="two">ONE<i n="2">two</i></out>
