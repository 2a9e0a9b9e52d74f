--TEST--
Every relative name starts from the request's directory
--FILE--
<?php
mkdir('odd#?%41');
chdir('odd#?%41');
$db = new PDO('sqlite:file:uri.db');
$db->exec("CREATE TABLE t (n); ATTACH 'attached.db' AS other; CREATE TABLE other.t (n); VACUUM INTO 'copy.db'");

$one = new PDO('sqlite:file:shared?mode=memory&cache=shared');
$one->exec('CREATE TABLE t AS SELECT 7');
echo new PDO('sqlite:file:shared?mode=memory&cache=shared')->query('SELECT * FROM t')->fetchColumn(), "\n";

ini_set('open_basedir', getcwd());
$db->exec("ATTACH 'inside.db' AS inside; CREATE TABLE inside.t (n)");
foreach (["ATTACH '../outside.db' AS outside", "VACUUM INTO '../outside.db'"] as $escape) {
    try {
        @$db->exec($escape);
    } catch (PDOException) {
        echo "refused\n";
    }
}
echo implode(' ', glob('*')), "\n";
--EXPECT--
7
refused
refused
attached.db copy.db inside.db uri.db
