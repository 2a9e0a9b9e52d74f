--TEST--
LOAD DATA LOCAL reads only within open_basedir
--FILE--
<?php
mkdir('site');
mkdir('outside');
file_put_contents('site/rows', "1\n");
file_put_contents('outside/rows', "2\n");
symlink('../outside', 'site/door');
chdir('site');
ini_set('open_basedir', getcwd());
$db = mysqli_init();
$db->options(MYSQLI_OPT_LOCAL_INFILE, 1);
$db->real_connect('localhost', 'root', '', 'mysql', null, getenv('ZLIFE_TEST_MYSQL'));
$pdo = new PDO('mysql:dbname=mysql;unix_socket=' . getenv('ZLIFE_TEST_MYSQL'), 'root', '', [Pdo\Mysql::ATTR_LOCAL_INFILE => true]);
foreach ([$db, $pdo] as $link) {
    $link->query('CREATE TEMPORARY TABLE t (n INT)');
    foreach (['rows', '../outside/rows', 'door/rows'] as $path) {
        try {
            $link->query("LOAD DATA LOCAL INFILE '$path' INTO TABLE t");
        } catch (Exception) {
            echo "refused $path\n";
        }
    }
    foreach ($link->query('SELECT n FROM t') as $row) echo $row['n'], "\n";
}
--EXPECT--
refused ../outside/rows
refused door/rows
1
refused ../outside/rows
refused door/rows
1
