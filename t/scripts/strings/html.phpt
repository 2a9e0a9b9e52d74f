--TEST--
Entities in each document type and charset
--FILE--
<?php
foreach ([ENT_HTML401, ENT_XML1, ENT_XHTML, ENT_HTML5] as $type) {
    echo htmlentities("'é≂̸ &amp; &apos; \x01", ENT_QUOTES | ENT_DISALLOWED | $type, null, false), "\n";
    echo html_entity_decode('&apos;&eacute;&NotEqualTilde;&#x41;&#1;&#', ENT_QUOTES | $type), "\n";
}
var_dump(htmlspecialchars("a\xFF", ENT_QUOTES), htmlentities("\x80", ENT_QUOTES, 'cp1252'));
--EXPECT--
&#039;&eacute;≂̸ &amp; &amp;apos; �
&apos;é&NotEqualTilde;A&#1;&#
&apos;é≂̸ &amp; &apos; �
'&eacute;&NotEqualTilde;A&#1;&#
&#039;&eacute;≂̸ &amp; &apos; �
'é&NotEqualTilde;A&#1;&#
&apos;&eacute;&nesim; &amp; &apos; �
'é≂̸A&#1;&#
string(0) ""
string(6) "&euro;"
