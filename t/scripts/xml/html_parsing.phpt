--TEST--
Dom\HTMLDocument builds the standard's tree from tag soup, and reports parse errors
--FILE--
<?php
$pages = [
    '<table><svg><th><title><select></table>', '<table><math><select><mi><select></table>',
    '<table><svg><title><![CDATA[x]]>y', '<b>1<p>2<i>3</b>4</i>5<a>6<div>7<a>8',
    '<table>a<tr>b<td>c<table><col></table><caption>d', '<p><b><b><b><b><p>x', '<ul><li>a<div><li>b<dd>c<dt>d',
    "<pre>\r\n\r\na\rb</pre><textarea>\n&lt;<b></textarea>", '<script><!--<script></script>--></script>x',
    '<svg viewbox=1><clippath xlink:href=a /><foreignobject><p>x</svg><math definitionurl><mi><b>y',
    '<template><td>a</template><select><option>b<optgroup><option>c<hr></select>', '<b><frameset> x <frame></html> ',
    '&notit; &amp &AMP; &#x41 &#128; &#0; &bne; &nope; <a href="?a&copy=1&copy;&copy" A=1 a=2>', "a\0b<svg>\0<g\0>\xff",
    '<!--><!--a--!><?b><!c></1><!--d--', '<body a=1><html b=2><body a=3 c=4></body><!--e--></html><!--f-->g',
    '<!doctype html><p><table>', '<!doctype html public "html"><p><table>',
];
foreach ($pages as $page) {
    echo Dom\HTMLDocument::createFromString($page, LIBXML_NOERROR)->saveHtml(), "\n";
}

$document = Dom\HTMLDocument::createEmpty();
foreach (['div', 'tr', 'select', 'title', 'script', 'template', 'html'] as $name) {
    $element = $document->createElement($name);
    $element->innerHTML = '<td>a&amp;</title><input><option>b';
    echo $element->outerHTML, "\n";
}

libxml_use_internal_errors(true);
$document = Dom\HTMLDocument::createFromString("<!doctype html>\n<p a='1'b>é&#0;<b></p>\n</div>\n<i id=x></i>\n");
echo implode("\n", array_column(libxml_get_errors(), 'message')), "\n";
var_dump($document->getElementById('x')->getLineNo());
var_dump(Dom\HTMLDocument::createFromString('<a name=x>', LIBXML_NOERROR)->getElementById('x'));
--EXPECT--
<html><head></head><body><svg><th><title><select></select></title></th></svg><table></table></body></html>
<html><head></head><body><math><select><mi><select></select></mi></select></math><table></table></body></html>
<html><head></head><body><svg><title>xy</title></svg><table></table></body></html>
<html><head></head><body><b>1</b><p><b>2<i>3</i></b><i>4</i>5<a>6</a></p><div><a>7</a><a>8</a></div></body></html>
<html><head></head><body>ab<table><tbody><tr><td>c<table><colgroup><col></colgroup></table></td></tr></tbody><caption>d</caption></table></body></html>
<html><head></head><body><p><b><b><b><b></b></b></b></b></p><p><b><b><b>x</b></b></b></p></body></html>
<html><head></head><body><ul><li>a<div></div></li><li>b<dd>c</dd><dt>d</dt></li></ul></body></html>
<html><head></head><body><pre>
a
b</pre><textarea>&lt;&lt;b&gt;</textarea></body></html>
<html><head><script><!--<script></script>--></script></head><body>x</body></html>
<html><head></head><body><svg viewBox="1"><clipPath xlink:href="a"></clipPath><foreignObject><p>x<math definitionURL=""><mi><b>y</b></mi></math></p></foreignObject></svg></body></html>
<html><head><template><td>a</td></template></head><body><select><option>b</option><optgroup><option>c</option></optgroup><hr></select></body></html>
<html><head></head><frameset>  <frame> </frameset></html>
<html><head></head><body>¬it; &amp; &amp; A € � =⃥ &amp;nope; <a href="?a&amp;copy=1©©" a="1"></a></body></html>
<html><head></head><body>ab<svg>�<g�>�</g�></svg></body></html>
<!----><!--a--><!--?b--><!--c--><!--1--><!--d--><html><head></head><body></body></html>
<html b="2"><head></head><body a="1" c="4">g</body><!--e--></html><!--f-->
<!DOCTYPE html><html><head></head><body><p></p><table></table></body></html>
<!DOCTYPE html><html><head></head><body><p><table></table></p></body></html>
<div>a&amp;<input><option>b</option></div>
<tr><td>a&amp;<input><option>b</option></td></tr>
<select>a&amp;<option>b</option></select>
<title>&lt;td&gt;a&amp;&lt;/title&gt;&lt;input&gt;&lt;option&gt;b</title>
<script><td>a&amp;</title><input><option>b</script>
<template><td>a&amp;<input><option>b</option></td></template>
<html><head></head><body>a&amp;<input><option>b</option></body></html>
tokenizer error missing-whitespace-between-attributes in Entity, line: 2, column: 9
tokenizer error null-character-reference in Entity, line: 2, column: 13
tree error unexpected-element-in-open-elements-stack in Entity, line: 2, column: 21
tree error unexpected-closed-token in Entity, line: 3, column: 3-5
int(3)
NULL
