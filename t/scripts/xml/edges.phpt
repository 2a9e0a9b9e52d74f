--TEST--
Live lists, namespaces and canonical forms at the edges of the DOM
--FILE--
<?php
$document = new DOMDocument();
$document->loadXML('<r><a/></r>');
$list = $document->getElementsByTagName('a');
var_dump($list->length);
$document->loadXML('<r xmlns:p="urn:1"><a n="0"><b><a n="1"/></b></a><a n="2"/>text<a n="3"><a n="4"/></a></r>');
for ($i = $list->length; $i-- > 0;) {
    echo $list[$i]->getAttribute('n');
}
$list[1]->textContent = '';
$list[2]->nodeValue = '';
$list[2]->setAttributeNS('urn:2', 'p:k', 'v');
echo "\n", $document->saveXML($document);

$modern = Dom\XMLDocument::createFromString('<r xmlns:p="urn:1" xml:lang="en"><a/><b><c/></b></r>');
$inner = $modern->getElementsByTagName('c')[0];
echo $inner->C14N(), $inner->C14N(true), $inner->C14N(xpath: ['query' => '/r/a']), "\n";
$inner->append($modern->createElementNS('urn:3', 'q:d'));
echo simplexml_import_dom($modern)->b->asXML(), "\n";

$inner->className = 'a b';
$tokens = $inner->classList->getIterator();
$tokens->next();
$inner->className = 'c d';
var_dump($tokens->current(), simplexml_load_string('junk', options: LIBXML_RECOVER | LIBXML_NOERROR)::class);
--EXPECT--
int(1)
43210
<?xml version="1.0" encoding="UTF-8"?>
<r xmlns:p="urn:1"><a n="0"><b><a n="1"></a></b></a><a xmlns:p="urn:2" n="2" p:k="v"/>text<a n="3"><a n="4"/></a></r>
<c xmlns:p="urn:1" xml:lang="en"></c><c></c><a xml:lang="en"></a>
<b><c><q:d xmlns:q="urn:3"/></c></b>
string(1) "d"
string(16) "SimpleXMLElement"
