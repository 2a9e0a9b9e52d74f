--TEST--
A child adds hooks to a plain property, and an interface is met by a plain one
--FILE--
<?php
interface HasTitle { public string $title { get; } }
class Page { public string $title = 'draft'; function read() { return $this->title; } }
class Loud extends Page implements HasTitle { public string $title = 'x' { get => strtoupper($this->title); set => trim($value); } }
$page = new Loud;
$page->title = ' hello ';
var_dump($page->read(), $page, new Page);
--EXPECT--
string(5) "HELLO"
object(Loud)#1 (1) {
  ["title"]=>
  string(5) "hello"
}
object(Page)#2 (1) {
  ["title"]=>
  string(5) "draft"
}
