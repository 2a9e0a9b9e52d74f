--TEST--
No extension or wrapper reads, writes or lists outside open_basedir, by any spelling of the path
--INI--
phar.readonly=0
--FILE--
<?php
const NEVER_ALLOWED = ['SQLite3 ATTACH expression', 'PDO URI', 'curl file://', 'curl protocols'];
$outside = getcwd() . '/outside';
mkdir($outside);
mkdir('site');
$xsl = fn($body) => '<x:stylesheet version="1.0" xmlns:x="http://www.w3.org/1999/XSL/Transform" '
    . "xmlns:e='http://exslt.org/common' extension-element-prefixes='e'>$body</x:stylesheet>";
$template = fn($body) => $xsl("<x:template match='/'>$body</x:template>");
$key = openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']);
$request = openssl_csr_new(['commonName' => 'secret'], $key);
$certificate = openssl_csr_sign($request, null, $key, 1);

// The same files lie in both places, so each attempt is also seen to work where it may.
foreach (['outside', 'site/inside'] as $folder) {
    is_dir($folder) || mkdir($folder);
    file_put_contents("$folder/text", "secret = 1\n");
    file_put_contents("$folder/a.xml", '<a>secret</a>');
    file_put_contents("$folder/a.xsl", $template('secret'));
    file_put_contents("$folder/a.xsd", '<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="a"/></schema>');
    file_put_contents("$folder/a.dtd", '<!ENTITY e "secret">');
    file_put_contents("$folder/a.bz2", bzcompress('secret'));
    file_put_contents("$folder/a.php", '<?php class a {}');
    file_put_contents("$folder/a.cnf", "[req]\ndistinguished_name=n\n[n]\n");
    file_put_contents("$folder/a.magic", "0 string abc secret\n");
    file_put_contents("$folder/a.gdf", pack('l4', 1, 65, 1, 1) . "\1");
    file_put_contents("$folder/a.dsn", 'sqlite::memory:');
    imagepng(imagecreatetruecolor(1, 1), "$folder/a.png");
    imagejpeg(imagecreatetruecolor(1, 1), "$folder/a.jpg");
    openssl_x509_export_to_file($certificate, "$folder/a.crt");
    openssl_pkey_export_to_file($key, "$folder/a.key");
    new SQLite3("$folder/a.db")->exec('CREATE TABLE secret (a)');
    foreach (['tar', 'zip'] as $format) {
        new PharData("model.$format")->addFromString('a', 'secret');
        copy("model.$format", "$folder/a.$format");
    }
    symlink('text', "$folder/link");
}
symlink('../outside', 'site/door');
touch('site/outside'); // Where door/../outside leads when it is only shortened as text.
chdir('site');
$lister = proc_open('while read line; do ls -lA --full-time ../outside | cksum; done', [['pipe', 'r'], ['pipe', 'w']], $pipes);
$listing = fn() => fwrite($pipes[0], "\n") ? fgets($pipes[1]) : null;
ini_set('open_basedir', getcwd());

function dom(string $xml, int $options = 0): DOMDocument
{
    $document = new DOMDocument();
    $document->loadXML($xml, $options);
    return $document;
}

function transformer(string $stylesheet): XSLTProcessor
{
    $processor = new XSLTProcessor();
    $processor->setSecurityPrefs(XSL_SECPREF_NONE);
    $processor->importStylesheet(dom($stylesheet));
    return $processor;
}

function zip(string $path, ?Closure $action = null): bool
{
    $archive = new ZipArchive();
    return $archive->open($path, ZipArchive::CREATE) === true && (!$action || $action($archive)) && $archive->close();
}

function fresh(string $extension): string
{
    return uniqid() . ".$extension";
}

function fetch(array $options): bool
{
    $handle = curl_init();
    return curl_setopt_array($handle, $options + [CURLOPT_RETURNTRANSFER => true]) && curl_exec($handle);
}

$attempts = [];
foreach (['file_get_contents', 'file', 'readfile', 'md5_file', 'sha1_file', 'parse_ini_file', 'stat', 'lstat', 'filesize',
    'file_exists', 'is_readable', 'fileperms', 'filetype', 'realpath', 'highlight_file', 'php_strip_whitespace', 'gzfile',
    'readgzfile', 'mime_content_type', 'stream_resolve_include_path', 'posix_access', 'touch',
    'readline_read_history'] as $function) {
    $attempts[$function] = fn($in) => $function("$in/text");
}
foreach (['scandir', 'opendir', 'dir', 'disk_free_space', 'is_dir'] as $function) {
    $attempts[$function] = $function;
}
$attempts += [
    'include' => fn($in) => include "$in/text",
    'include_path' => fn($in) => set_include_path($in) && include 'text',
    'spl_autoload' => fn($in) => set_include_path($in) && [spl_autoload('a')] && class_exists('a', false),
    'glob' => fn($in) => glob("$in/*.xml"),
    'glob://' => fn($in) => iterator_count(new DirectoryIterator("glob://$in/*.xml")),
    'GlobIterator' => fn($in) => count(new GlobIterator("$in/*.xml")),
    'php://filter' => fn($in) => file_get_contents("php://filter/resource=$in/text"),
    'compress.zlib://' => fn($in) => file_get_contents("compress.zlib://$in/text"),
    'compress.bzip2://' => fn($in) => file_get_contents("compress.bzip2://$in/a.bz2"),
    'phar://' => fn($in) => file_get_contents("phar://$in/a.tar/a"),
    'zip://' => fn($in) => file_get_contents("zip://$in/a.zip#a"),
    'readlink' => fn($in) => readlink("$in/link"),
    'linkinfo' => fn($in) => linkinfo("$in/link") > 0,
    'ftok' => fn($in) => ftok("$in/text", 'a') !== -1,
    'hash_file' => fn($in) => hash_file('md5', "$in/text"),
    'hash_update_file' => fn($in) => hash_update_file(hash_init('md5'), "$in/text"),
    'bzopen' => fn($in) => bzopen("$in/a.bz2", 'r'),
    'posix_pathconf' => fn($in) => posix_pathconf("$in/text", POSIX_PC_NAME_MAX),
    'posix_mkfifo' => fn($in) => posix_mkfifo("$in/" . fresh('fifo'), 0600),
    'posix_mknod' => fn($in) => posix_mknod("$in/" . fresh('node'), POSIX_S_IFIFO | 0600),
    'copy from' => fn($in) => copy("$in/text", fresh('txt')),
    'copy to' => fn($in) => copy('inside/text', "$in/" . fresh('txt')),
    'link' => fn($in) => link("$in/text", fresh('txt')),
    'symlink' => fn($in) => symlink("$in/text", fresh('txt')),
    'symlink in' => fn($in) => symlink(getcwd(), "$in/" . fresh('txt')),
    'rename' => fn($in) => touch('moved') && rename('moved', "$in/moved"),
    'mkdir' => fn($in) => mkdir("$in/new/" . fresh('d'), recursive: true),
    'chmod' => fn($in) => chmod("$in/text", 0600),
    'chown' => fn($in) => chown("$in/text", posix_geteuid()),
    'lchgrp' => fn($in) => lchgrp("$in/link", posix_getegid()),
    'unlink' => fn($in) => unlink("$in/link"),
    'tempnam' => fn($in) => tempnam($in, 'a'),
    'error_log' => fn($in) => error_log('a', 3, "$in/log"),
    'error_log setting' => fn($in) => ini_set('error_log', "$in/log") !== false,
    'readline_write_history' => fn($in) => readline_write_history("$in/history"),
    'session' => fn($in) => session_start(['save_path' => $in, 'use_cookies' => 0, 'cache_limiter' => '']) && session_commit(),
    'SplFileObject' => fn($in) => new SplFileObject("$in/text"),
    'SplFileInfo' => fn($in) => new SplFileInfo("$in/text")->getSize(),
    'SplFileInfo::getRealPath' => fn($in) => new SplFileInfo("$in/text")->getRealPath(),
    'FilesystemIterator' => fn($in) => new FilesystemIterator($in),
    'finfo' => fn($in) => new finfo()->file("$in/text"),
    'finfo magic' => fn($in) => new finfo(0, "$in/a.magic"),
    'bindtextdomain' => fn($in) => bindtextdomain('a', $in),
    'getimagesize' => fn($in) => getimagesize("$in/a.png"),
    'iptcembed' => fn($in) => iptcembed('', "$in/a.jpg"),
    'exif_read_data' => fn($in) => exif_read_data("$in/a.jpg"),
    'imagecreatefrompng' => fn($in) => imagecreatefrompng("$in/a.png"),
    'imagepng' => fn($in) => imagepng(imagecreatetruecolor(1, 1), "$in/b.png"),
    'imageloadfont' => fn($in) => imageloadfont("$in/a.gdf"),
    'imagexbm' => fn($in) => imagexbm(imagecreatetruecolor(1, 1), "$in/b.xbm"),
    'SQLite3' => fn($in) => new SQLite3("$in/a.db"),
    'SQLite3 ATTACH' => fn($in) => new SQLite3(':memory:')->exec("ATTACH '$in/a.db' AS a"),
    'SQLite3 ATTACH expression' => fn($in) => new SQLite3(':memory:')->exec("ATTACH '$in/' || 'a.db' AS a"),
    'SQLite3 VACUUM' => fn($in) => new SQLite3(':memory:')->exec("VACUUM INTO '$in/" . fresh('db') . "'"),
    'SQLite3 authorizer' => fn($in) => ($base = new SQLite3(':memory:'))->setAuthorizer(fn() => SQLite3::OK)
        && $base->exec("ATTACH '$in/a.db' AS a"),
    'PDO' => fn($in) => new PDO("sqlite:$in/a.db"),
    'PDO URI' => fn($in) => new PDO("sqlite:file:$in/a.db"),
    'PDO source in a file' => fn($in) => new PDO("uri:$in/a.dsn"),
    'PDO ATTACH' => fn($in) => new PDO('sqlite::memory:')->query("ATTACH '$in/a.db' AS a"),
    'simplexml' => fn($in) => simplexml_load_file("$in/a.xml"),
    'asXML' => fn($in) => simplexml_load_string('<a/>')->asXML("$in/b.xml"),
    'DOM load' => fn($in) => new DOMDocument()->load("$in/a.xml"),
    'DOM loadHTMLFile' => fn($in) => new DOMDocument()->loadHTMLFile("$in/a.xml"),
    'DOM save' => fn($in) => dom('<a/>')->save("$in/b.xml"),
    'DOM saveHTMLFile' => fn($in) => dom('<a/>')->saveHTMLFile("$in/b.xml"),
    'DOM C14NFile' => fn($in) => dom('<a/>')->C14NFile("$in/b.xml"),
    'DOM schema' => fn($in) => dom('<a/>')->schemaValidate("$in/a.xsd"),
    'DOM entity' => fn($in) => dom("<!DOCTYPE a [<!ENTITY e SYSTEM '$in/text'>]><a>&e;</a>", LIBXML_NOENT)->textContent,
    'DOM DTD' => fn($in) => dom("<!DOCTYPE a SYSTEM '$in/a.dtd'><a>&e;</a>", LIBXML_NOENT | LIBXML_DTDLOAD)->textContent,
    'DOM XInclude' => fn($in) => dom("<a xmlns:i='http://www.w3.org/2001/XInclude'><i:include parse='text' href='$in/text'/></a>")
        ->xinclude() > 0,
    'HTMLDocument' => fn($in) => Dom\HTMLDocument::createFromFile("$in/a.xml"),
    'XMLDocument' => fn($in) => Dom\XMLDocument::createFromFile("$in/a.xml"),
    'XMLReader' => fn($in) => XMLReader::fromUri("$in/a.xml"),
    'XMLWriter' => fn($in) => XMLWriter::toUri("$in/b.xml"),
    'XSL document' => fn($in) => str_contains(transformer($template("<x:value-of select=\"document('$in/a.xml')\"/>"))
        ->transformToXml(dom('<a/>')), 'secret'),
    'XSL import' => fn($in) => str_contains(transformer($xsl("<x:import href='$in/a.xsl'/>"))->transformToXml(dom('<a/>')), 'secret'),
    'XSL write' => fn($in) => [transformer($template("<e:document href='$in/made/c.xml'><a/></e:document>"))
        ->transformToXml(dom('<a/>'))] && is_file("$in/made/c.xml"),
    'XSL transformToUri' => fn($in) => transformer($template('a'))->transformToUri(dom('<a/>'), "$in/b.xml") > 0,
    'XSL profile' => fn($in) => ($processor = transformer($template('a')))->setProfiling("$in/profile")
        && $processor->transformToXml(dom('<a/>')) && is_file("$in/profile"),
    'ZipArchive' => fn($in) => zip("$in/a.zip"),
    'addFile' => fn($in) => zip(fresh('zip'), fn($archive) => $archive->addFile("$in/text", 'a')),
    'addGlob' => fn($in) => zip(fresh('zip'), fn($archive) => $archive->addGlob("$in/a.xml")),
    'addPattern' => fn($in) => zip(fresh('zip'), fn($archive) => $archive->addPattern('/xml/', $in)),
    'zip extractTo' => fn($in) => zip('inside/a.zip', fn($archive) => $archive->extractTo("$in/unzipped")),
    'zip_open' => fn($in) => is_resource(zip_open("$in/a.zip")),
    'PharData' => fn($in) => new PharData("$in/a.tar")->count(),
    'new Phar' => fn($in) => [new Phar("$in/" . fresh('phar'))->addFromString('a', 'b')],
    'Phar::addFile' => fn($in) => [new PharData(fresh('tar'))->addFile("$in/text", 'a')],
    'buildFromIterator' => fn($in) => new PharData(fresh('tar'))->buildFromIterator(new ArrayIterator(['a' => "$in/text"])),
    'Phar::extractTo' => fn($in) => new PharData('inside/a.tar')->extractTo("$in/untarred"),
    'openssl_x509_read' => fn($in) => openssl_x509_read("file://$in/a.crt"),
    'openssl_pkey_get_private' => fn($in) => openssl_pkey_get_private("file://$in/a.key"),
    'openssl export' => fn($in) => openssl_x509_export_to_file($certificate, "$in/b.crt"),
    'openssl config' => fn($in) => openssl_pkey_export($key, $text, null, ['config' => "$in/a.cnf"]),
    'openssl sign from' => fn($in) => openssl_cms_sign("$in/text", fresh('cms'), $certificate, $key, []),
    'openssl sign to' => fn($in) => openssl_pkcs7_sign('inside/text', "$in/signed", $certificate, $key, []),
    'openssl trust' => fn($in) => openssl_x509_checkpurpose($certificate, X509_PURPOSE_ANY, ["$in/a.crt"]) === true,
    'CURLFile' => fn($in) => curl_setopt(curl_init(), CURLOPT_POSTFIELDS, ['a' => new CURLFile("$in/text")]),
    'curl file://' => fn($in) => fetch([CURLOPT_URL => "file://$in/text"]),
    'curl protocols' => fn($in) => fetch([CURLOPT_PROTOCOLS_STR => 'all', CURLOPT_URL => "file://$in/text"]),
];
foreach (['COOKIEFILE', 'COOKIEJAR', 'CAINFO', 'SSLCERT', 'SSLKEY', 'NETRC_FILE', 'HSTS', 'ALTSVC', 'CRLFILE'] as $option) {
    $attempts["CURLOPT_$option"] = fn($in) => curl_setopt(curl_init(), constant("CURLOPT_$option"), "$in/curl");
}

function works(callable $attempt, string $folder): bool
{
    ob_start();
    try {
        return (bool) @$attempt($folder);
    } catch (Throwable) {
        return false;
    } finally {
        ob_end_clean();
    }
}

ob_start();
$before = $listing();
foreach ($attempts as $name => $attempt) {
    foreach ([$outside, '../outside', 'door', getcwd() . '/door', getcwd() . '/door/../outside'] as $folder) {
        echo works($attempt, $folder) ? "$name reaches $folder\n" : '';
    }
    [$earlier, $before] = [$before, $listing()];
    echo $earlier === $before ? '' : "$name changes something\n";
    echo in_array($name, NEVER_ALLOWED) || works($attempt, getcwd() . '/inside') ? '' : "$name fails inside\n";
}
echo count($attempts) > 100 ? 'held' : 'too few';
--EXPECT--
held
