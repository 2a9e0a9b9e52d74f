--TEST--
SQL cannot name a folder for temporary files, nor attach past an open_basedir that was set after connecting
--FILE--
<?php
mkdir('site');
mkdir('outside');
$outside = getcwd() . '/outside';
$inside = getcwd() . '/site';
$base = new SQLite3(':memory:');
$pdo = new PDO('sqlite::memory:', options: [PDO::ATTR_ERRMODE => PDO::ERRMODE_SILENT]);
var_dump($base->exec("PRAGMA TEMP_STORE_DIRECTORY = '$outside'"), $pdo->query('PRAGMA temp_store_directory')->fetchAll());
ini_set('open_basedir', $inside);
var_dump(@$base->exec("ATTACH '$outside/a.db' AS a"), $pdo->exec("ATTACH '$outside/a.db' AS a"));
var_dump($base->exec("ATTACH '$inside/a.db' AS a"), $pdo->exec("ATTACH '$inside/a.db' AS a"));
--EXPECT--
bool(true)
array(0) {
}
bool(false)
bool(false)
bool(true)
int(0)
