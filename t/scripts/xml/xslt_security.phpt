--TEST--
A stylesheet may not write files unless that is allowed
--FILE--
<?php
$file = sys_get_temp_dir() . '/' . uniqid('xslt');
$processor = new XSLTProcessor;
$processor->importStylesheet(simplexml_load_string('<x:stylesheet version="1.0" xmlns:x="http://www.w3.org/1999/XSL/Transform"
 xmlns:e="http://exslt.org/common" extension-element-prefixes="e">
<x:template match="/"><e:document href="' . $file . '" method="text">written</e:document></x:template></x:stylesheet>'));
@$processor->transformToXml(simplexml_load_string('<r/>'));
var_dump(file_exists($file), $processor->setSecurityPrefs(XSL_SECPREF_NONE));
$processor->transformToXml(simplexml_load_string('<r/>'));
var_dump(file_get_contents($file), unlink($file));
--EXPECT--
bool(false)
int(44)
string(7) "written"
bool(true)
