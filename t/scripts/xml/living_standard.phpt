--TEST--
Templates, encodings, IDs and selectors of the Dom namespace
--FILE--
<?php
$page = Dom\HTMLDocument::createFromString('<!DOCTYPE html><body><template>a<p>b</p></template><i id=y></i><b id=x></b>');
$template = $page->body->firstChild;
var_dump($template->firstChild, $page->querySelector('p'), $page->getElementById('x')->tagName);
$page->querySelector('i')->id = 'x';
echo $page->getElementById('x')->tagName, "\n";
$other = Dom\HTMLDocument::createEmpty('latin1');
$other->append($other->adoptNode($template));
unset($page, $template);
$other->firstChild->innerHTML = '€ ☃';
echo bin2hex($other->saveHtml()), "\n";
$other->charset = 'SJIS';
echo $other->charset, "\n";
try {
    $other->querySelector('p::before');
} catch (DOMException $e) {
    echo $e->getMessage(), "\n";
}
libxml_use_internal_errors(true);
Dom\HTMLDocument::createFromString("<title>t</title>");
echo libxml_get_last_error()->message, "\n";

$classic = new DOMDocument();
$classic->loadXML('<a xmlns:n="urn:n"><b><n:c n:d="1"/></b></a>');
$classic->documentElement->removeAttribute('xmlns:n');
echo $classic->saveXML();
--EXPECT--
NULL
NULL
string(1) "B"
I
3c74656d706c6174653e80203f3c2f74656d706c6174653e
Shift_JIS
Invalid selector (Selectors. Not supported: before)
tree error unexpected-token-in-initial-mode in Entity, line: 1, column: 2-6
<?xml version="1.0"?>
<a><b><n:c xmlns:n="urn:n" n:d="1"/></b></a>
