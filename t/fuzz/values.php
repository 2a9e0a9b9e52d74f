<?php
// Awkward arguments for calls.php. Each is PHP source, so that the journal of a crash reads as a script.
// No text here names a host, a program, or a path outside the current folder.

const INTEGERS = ['0', '1', '-1', '2', '3', '4', '7', '8', '16', '64', '-2', '255', '1000', '65536', '2147483647',
    '-2147483648', '4294967296', 'PHP_INT_MAX', 'PHP_INT_MIN', 'PHP_INT_MAX - 1', 'PHP_INT_MIN + 1', '1 << 62'];
const FLOATS = ['0.0', '-0.0', '0.5', '-1.5', 'NAN', 'INF', '-INF', '1e308', '-1e308', '5e-324', '9.3e18', '1e15'];
const STRINGS = ['""', '"a"', '"abc"', '"b"', '"\0"', '"a\0b"', '" "', '"0"', '"-1"', '"12.5"', '"1e1000"',
    '"\xff\xfe"',
    '"9223372036854775808"', '"é€😀"', '"\xf0\x9f"', '"a\r\nb,\"c"', '"%s%1\$d%"', '"a..z"', '"\\\\"', '"a=1&b[]=2"',
    '"<a b=\'c\'>d&amp;</a>"', '"file.txt"', '"folder"', '"r+"', '"UTF-8"', '"stdClass"', '"a:b"',
    'str_repeat("ab", 16)', 'str_repeat("x", 5000)', 'str_repeat("é ", 9000)', 'new Meddler()'];
const ARRAYS = ['[]', '[1, 2, 3]', 'range(9, 1)', '["a" => 1, "b" => [2], 5 => null]', '[[]]', '[[1, 2], [3]]',
    '["b", "", "a\0"]', '[PHP_INT_MAX => 1]', '[PHP_INT_MIN => NAN, -1 => INF]', '[PHP_INT_MAX, PHP_INT_MIN]',
    'recursive_array()', 'with_references()', 'with_holes()', 'nested(300)',
    '[new Meddler(), new Meddler(), "c$GLOBALS[argc]"]',
    '["a" => new Meddler(), "b" => new stdClass()]', '[0, [], [], null]', '[a_stream(), 1.5, true]'];
const CALLABLES = ['meddle(...)', 'meddle(...)', 'fn(...$all) => $all[0] ?? null', 'fn() => true', 'fn() => [1]',
    'fn() => throw new Exception()', 'function (&...$all) { $all = array_fill(0, 3, 0); return -1; }', '"strlen"',
    'new Meddler()', '[new Meddler(), "absent"]'];
const OBJECTS = ['new stdClass()', 'new Meddler()', 'recursive_object()', 'Suit::Hearts', 'subject()', 'numbers()',
    'new ArrayObject([1, 2])', 'fn() => 1', 'made("object")', 'lazy_object()'];
const RESOURCES = ['a_stream()', 'a_stream()', 'fopen("file.txt", "r+")', 'closed_stream()', 'opendir("folder")',
    'stream_context_create()', 'made("resource")'];

// What gets a function past its first check, by the name of the parameter.
const PLAUSIBLE = [
    '/pattern|regex/' => ['"/(a)|(?<n>b)*/"', '"//u"', '"(a)|b*"', '"#,##0.0"', '"{0} {a,number}"'],
    '/encoding|charset/' => ['"UTF-8"', '"UTF-16"', '"SJIS"', '"ISO-2022-JP"', '"UTF-7"', '"ISO-8859-1"'],
    '/^algo/' => ['"md5"', '"sha3-256"', '"xxh3"', '"crc32"'],
    '/cipher/' => ['"aes-128-cbc"', '"aes-256-gcm"'],
    '/locale/' => ['"en_US"', '"de@collation=phonebook"'],
    '/format/' => ['"Y-m-d H:i:s.u e z"', '"%5\$s %*d %.60f"', '"a*NX2@9"', '"%a %R %s"', '"U"'],
    '/datetime|modifier|duration/' => ['"2024-02-29 12:00"', '"@9223372036854775807"', '"+99999999999 weekdays"',
        '"P1D"'],
    '/timezone/' => ['"Europe/Paris"', '"+05:30"'],
    '/class/i' => ['"Meddler"', '"ArrayIterator"', '"Suit"', '"Closure"'],
    '/^(num|exponent|modulus)/' => ['"123456789012345678901234567890"', '"-0.001"', '"7"'],
    '/file|path|directory/' => ['"file.txt"', '"folder"', '"new.txt"'],
    '/name|key|property/i' => ['"a"', '"b"', '"value"'],
    '/expression|selector/' => ['"//*"', '"*"'],
];

const DOCUMENT = '<a xmlns:n="urn:n" b="c"><b>text</b><!--c--><n:b id="a"/><?p i?></a>';
const RECIPES = [
    'new ArrayObject([3, 1, "a" => [2]])', 'new ArrayIterator([3, 1, 2])', 'new RecursiveArrayIterator([1, [2, [3]]])',
    'SplFixedArray::fromArray([1, new Meddler(), 3])', 'new SplFileObject("file.txt", "r+")', 'numbers()',
    'fn($a = 1) => $a',
    'new DirectoryIterator("folder")', 'new RecursiveDirectoryIterator("folder")', 'dir("folder")',
    'new DateTime("2024-01-31")', 'new DateTimeImmutable("2024-03-31 Europe/Paris")', 'new DateTimeZone("Asia/Tokyo")',
    'new DateInterval("P1M2D")', 'DatePeriod::createFromISO8601String("R2/2024-01-01T00:00:00Z/P1D")',
    'hash_init("sha256")',
    'new ReflectionClass("Meddler")', 'new ReflectionMethod("Meddler", "__call")', 'new ReflectionFunction("nested")',
    'new ReflectionProperty("Meddler", "value")', 'new ReflectionParameter("nested", 0)', 'new ReflectionEnum("Suit")',
    'new ReflectionEnumBackedCase("Suit", "Hearts")', 'new ReflectionExtension("ctype")',
    'new ReflectionConstant("E_ALL")',
    'WeakReference::create(subject())', 'deflate_init(ZLIB_ENCODING_RAW)', 'inflate_init(ZLIB_ENCODING_RAW)',
    'gmp_init("123456789012345678901")', 'new BcMath\Number("-12.50")', 'imagecreatetruecolor(9, 7)',
    'imagecreate(5, 5)',
    'simplexml_load_string(DOCUMENT)', 'dom_import_simplexml(simplexml_load_string(DOCUMENT))', 'xml_parser_create()',
    'dom_import_simplexml(simplexml_load_string(DOCUMENT))->ownerDocument',
    'Dom\XMLDocument::createFromString(DOCUMENT)',
    'Dom\HTMLDocument::createFromString("<p class=a>b<i>c", LIBXML_NOERROR)', 'XMLReader::fromString(DOCUMENT)',
    'Dom\HTMLDocument::createFromString("<p class=a>b<i>c", LIBXML_NOERROR)->body', 'XMLWriter::toMemory()',
    'new SQLite3(":memory:")', 'new SQLite3(":memory:")->prepare("SELECT ?")', 'new Pdo\Sqlite("sqlite::memory:")',
    'new PDO("sqlite::memory:")->query("SELECT 1 a, 2 b")', 'new PharData("archive.tar")', 'an_archive()',
    'new NumberFormatter("en", 1)', 'new Collator("en")', 'new IntlDateFormatter("en")',
    'IntlCalendar::createInstance()',
    'new MessageFormatter("en", "{0} {a}")', 'IntlTimeZone::getGMT()', 'Transliterator::create("Lower")',
    'IntlBreakIterator::createWordInstance()', 'new Uri\Rfc3986\Uri("a:b?c#d")', 'new Uri\WhatWg\Url("a:b?c#d")',
];

enum Suit: string
{
    case Hearts = 'H';
}

// Whenever a built-in touches one, it changes what the built-in is working on.
class Meddler implements Countable, JsonSerializable
{
    public $value = [1];

    public function __toString(): string
    {
        return meddle() . 'a';
    }

    public function __call(string $name, array $arguments): mixed
    {
        return meddle();
    }

    public function __invoke(): mixed
    {
        return meddle();
    }

    public function __serialize(): array
    {
        return [meddle()];
    }

    public function __destruct()
    {
        meddle();
    }

    public function count(): int
    {
        return meddle();
    }

    public function jsonSerialize(): mixed
    {
        return meddle();
    }
}

function recursive_array(): array
{
    $array = [1];
    $array['a'] = &$array;
    return $array;
}

function recursive_object(): object
{
    $object = new stdClass();
    return $object->a = $object;
}

function lazy_object(): object
{
    return new ReflectionClass('Meddler')->newLazyGhost(function () {
        meddle();
    });
}

function with_references(): array
{
    $GLOBALS['held']['first'] = str_repeat('a', 3);
    $GLOBALS['held']['second'] = range(1, 3);
    return [&$GLOBALS['held']['first'], 'a' => &$GLOBALS['held']['second'], new Meddler(), &$GLOBALS['held']['first']];
}

function with_holes(): array
{
    $array = range(0, 9);
    unset($array[0], $array[4], $array[9]);
    return $array;
}

function nested(int $depth = 1): array
{
    for ($array = []; $depth > 0; $depth--) {
        $array = [$array];
    }
    return $array;
}

function numbers(): Generator
{
    yield 1;
    yield 'a' => meddle();
    yield [] => [2];
}

function a_stream(): mixed
{
    $stream = fopen('php://memory', 'r+');
    fwrite($stream, "one,\"two\"\nthree");
    rewind($stream);
    return $GLOBALS['held']['stream'] = $stream;
}

function closed_stream(): mixed
{
    fclose($stream = a_stream());
    return $stream;
}

function an_archive(): ZipArchive
{
    $archive = new ZipArchive();
    $archive->open('archive.zip', ZipArchive::CREATE);
    $archive->addFromString('a', 'text');
    return $archive;
}
