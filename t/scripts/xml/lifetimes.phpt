--TEST--
Nodes outlive their document's object, their parents and their reader
--FILE--
<?php
$document = new DOMDocument;
$document->loadXML('<a xmlns:p="urn:p"><b><p:c p:d="1">text</p:c></b></a>');
$inner = $document->getElementsByTagName('c')[0];
$simple = simplexml_import_dom($inner);
$document->documentElement->textContent = 'gone';
unset($document);
var_dump($inner->namespaceURI, $inner->parentNode, (string) $simple, $inner->ownerDocument->saveXML());
$other = new DOMDocument;
$other->append($other->adoptNode($inner));
echo $other->saveXML();
$reader = new XMLReader;
$reader->XML('<list><item id="1">x</item></list>');
$reader->read();
$reader->read();
$item = $reader->expand();
$reader->close();
$other->documentElement->append($other->importNode($item, true));
echo $other->saveXML();
--EXPECT--
string(5) "urn:p"
NULL
string(4) "text"
string(50) "<?xml version="1.0"?>
<a xmlns:p="urn:p">gone</a>
"
<?xml version="1.0"?>
<p:c xmlns:p="urn:p" p:d="1">text</p:c>
<?xml version="1.0"?>
<p:c xmlns:p="urn:p" p:d="1">text<item id="1">x</item></p:c>
