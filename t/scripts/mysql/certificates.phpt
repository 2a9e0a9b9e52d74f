--TEST--
Certificates and sockets are found from the request's directory, and a client's certificate serves no other
--FILE--
<?php
$server = dirname(getenv('ZLIFE_TEST_MYSQL'));
mkdir('site');
chdir('site');
foreach (['key.pem', 'certificate.pem', 'socket'] as $name) symlink("$server/$name", $name);
$root = new mysqli('localhost', 'root', '', null, null, 'socket');
$root->query('CREATE USER certified@localhost REQUIRE X509');

function log_in(array $options): string {
    try {
        $options += [Pdo\Mysql::ATTR_SSL_CA => 'certificate.pem', PDO::ATTR_PERSISTENT => true];
        return new PDO('mysql:unix_socket=socket', 'certified', '', $options)->query('SELECT USER()')->fetchColumn();
    } catch (PDOException $e) {
        return "refused with {$e->getCode()}";
    }
}
echo log_in([Pdo\Mysql::ATTR_SSL_KEY => 'key.pem', Pdo\Mysql::ATTR_SSL_CERT => 'certificate.pem']), "\n";
echo log_in([]), "\n";

$db = mysqli_init();
$db->ssl_set('key.pem', 'certificate.pem', 'certificate.pem', null, null);
$db->real_connect('localhost', 'certified', '', null, null, 'socket');
echo $db->query('SELECT USER()')->fetch_column(), "\n";
$root->query('DROP USER certified@localhost');
--EXPECT--
certified@localhost
refused with 1045
certified@localhost
