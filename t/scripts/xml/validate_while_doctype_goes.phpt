--TEST--
Validation survives a stream wrapper that removes the doctype being loaded
--FILE--
<?php
class Remover {
    public $context;
    function url_stat() { return []; }
    function stream_open() {
        global $document;
        $document->removeChild($document->doctype);
        return false;
    }
}
stream_wrapper_register('remover', Remover::class);
$document = new DOMDocument;
$document->loadXML('<!DOCTYPE a SYSTEM "remover://a.dtd"><a/>');
var_dump(@$document->validate(), $document->doctype);
echo error_get_last()['message'], "\n";
--EXPECT--
bool(false)
NULL
DOMDocument::validate(): Could not load the external subset "remover://a.dtd"
