--TEST--
What XMLWriter writes, the four readers read
--FILE--
<?php
$writer = XMLWriter::toMemory();
$writer->startElement('feed');
foreach (['a & b', '<é>'] as $i => $title) {
    $writer->startElement('entry');
    $writer->writeAttribute('id', $i);
    $writer->text($title);
    $writer->endElement();
}
$writer->endElement();
echo $text = $writer->outputMemory(), "\n";
echo json_encode(simplexml_load_string($text)), "\n";
xml_parse_into_struct(xml_parser_create(), $text, $values);
echo json_encode($values), "\n";
for ($reader = XMLReader::fromString($text); $reader->read();) echo "$reader->depth $reader->name $reader->value\n";
echo Dom\XMLDocument::createFromString($text)->querySelector('entry[id="1"]')->textContent, "\n";
libxml_use_internal_errors(true);
var_dump(simplexml_load_string('<a><b></a>'), libxml_get_errors()[0]->code);
--EXPECT--
<feed><entry id="0">a &amp; b</entry><entry id="1">&lt;é&gt;</entry></feed>
{"entry":["a & b","<\u00e9>"]}
[{"tag":"FEED","type":"open","level":1},{"tag":"ENTRY","type":"complete","level":2,"attributes":{"ID":"0"},"value":"a & b"},{"tag":"ENTRY","type":"complete","level":2,"attributes":{"ID":"1"},"value":"<\u00e9>"},{"tag":"FEED","type":"close","level":1}]
0 feed 
1 entry 
2 #text a & b
1 entry 
1 entry 
2 #text <é>
1 entry 
0 feed 
<é>
bool(false)
int(76)
