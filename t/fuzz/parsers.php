<?php
// The targets of parsers.c, which sets $target and $input. Run by itself, it writes each one's seeds into a folder.

function parse(string $target, string $input): mixed
{
    [$first, $second] = explode("\n", $input, 2) + ['', ''];
    return match ($target) {
        'cookies', 'form', 'multipart' => json_encode([$_COOKIE, $_POST, $_FILES, $_REQUEST, $_SERVER]),
        'unserialize' => serialize(unserialize($input, ['allowed_classes' => ['stdClass', 'ArrayObject',
            'ArrayIterator',
            'SplObjectStorage', 'SplDoublyLinkedList', 'SplFixedArray', 'SplMinHeap', 'DateTime', 'DateInterval',
            'DatePeriod', 'DateTimeZone', 'Exception', 'HashContext', 'Random\Engine\Mt19937']])),
        'json' => [json_validate($input), json_encode(json_decode($input)), json_decode($input, true, 9, 0x200002)],
        'ini' => array_map(fn($mode) => parse_ini_string($input, true, $mode), [0, INI_SCANNER_RAW, INI_SCANNER_TYPED]),
        'date' => [date_parse($input), date_parse_from_format($first, $second), strtotime($input, 86400),
            (date_create($second) ?: null)?->format($first), new DateInterval($input)],
        'format' => [sprintf($first, $second, -1.5, PHP_INT_MIN, 7), sscanf($second, $first)],
        'pack' => [unpack($first, $second), pack($first, $second, 1, -2.5)],
        'url' => [parse_url($input), parse_str($input, $fields), filter_var($input, FILTER_VALIDATE_URL),
            filter_var($input, FILTER_VALIDATE_EMAIL), filter_var($input, FILTER_VALIDATE_IP)],
        'text' => [strip_tags($input, '<b>'), html_entity_decode($input), str_getcsv($input, escape: '\\'),
            quoted_printable_decode($input), convert_uudecode($input), iconv_mime_decode_headers($input),
            mb_decode_mimeheader($input), stripcslashes($input)],
        'image' => [getimagesizefromstring($input), iptcparse($input), exif_read_data(stream_of($input), null, true,
            true)],
        'phar' => read_archive($input),
        'html' => read_page($first, $second),
    };
}

function stream_of(string $bytes): mixed
{
    $stream = fopen('php://memory', 'r+');
    fwrite($stream, $bytes);
    rewind($stream);
    return $stream;
}

function read_archive(string $bytes): void
{
    ini_set('phar.require_hash', '0');
    file_put_contents('input.phar', $bytes);
    foreach (new RecursiveIteratorIterator(new Phar('input.phar')) as $entry) {
        $entry->getContent();
    }
}

function read_page(string $context, string $text): void
{
    $page = Dom\HTMLDocument::createFromString($text, LIBXML_NOERROR);
    $page->saveHtml();
    $element = $page->createElement(ctype_alpha($context) ? $context : 'div');
    $element->innerHTML = $text;
    $page->querySelectorAll($context);
}

function archive_seed(int $format): string
{
    $archive = new Phar("seed$format.phar");
    $archive->setStub('<?php __HALT_COMPILER();');
    $archive['a/b.txt'] = 'some text';
    $archive['a/b.txt']->setMetadata([1]);
    return file_get_contents(($format === Phar::PHAR ? $archive : $archive->convertToExecutable($format))->getPath());
}

function record(int $type, string $content): string
{
    return pack('CCnnCx', 1, $type, 1, strlen($content), 2) . "$content\0\0";
}

function seeds(): array
{
    $tiff = "II*\0" . pack('Vv', 8, 3) . pack('vvVV', 0x100, 3, 1, 9) . pack('vvVV', 0x101, 3, 1, 7)
        . pack('vvVV', 0x8769, 4, 1, 50) . pack('Vv', 0, 1) . pack('vvVV', 0x9286, 7, 12, 68)
            . "\0\0\0\0UNICODE\0a\0b\0";
    $shared = new stdClass();
    $storage = new SplObjectStorage();
    $storage[$shared] = 1;
    $values = [[1, -2.5, 'a' => null, true, $shared, $shared, &$shared, &$shared], new ArrayObject([1]), $storage,
        new SplDoublyLinkedList(), new SplFixedArray(2), new SplMinHeap(), new DateTime('2024-01-01 Europe/Paris'),
        DatePeriod::createFromISO8601String('R2/2024-01-01T00:00:00Z/P1D'), new Exception('a'), hash_init('md5'),
            RoundingMode::HalfEven];
    return [
        'source' => array_map(
            fn($path) => preg_split('/^--[A-Z]+--\n/m', strstr(file_get_contents($path), '--FILE--'))[1],
            glob(__DIR__ . '/../scripts/{syntax,vm,classes,properties,values}/*.phpt', GLOB_BRACE),
        ),
        'fastcgi' => [record(1, "\0\1\1\0\0\0\0\0") . record(4, "\1\2Abc\x80\0\0\1\0D") . record(4, '') . record(5,
            'body')
            . record(5, ''), record(9, "\x0e\0FCGI_MAX_CONNS") . record(2, '')],
        'cookies' => ['a=1; b[c][]=%41+; __Host-d="e";f', 'Basic YTpi', 'Digest a="b"'],
        'form' => ['a=1&b[]=2&b[c][9223372036854775807]=%00&d.e+f[=3&b[c][]'],
        'multipart' => ["--B\r\nContent-Disposition: form-data; name=\"MAX_FILE_SIZE\"\r\n\r\n9\r\n--B\r\n"
            . "Content-Disposition: form-data; name=\"f[a][]\";\r\n filename=\"a\\\"/b\"\r\n"
            . "Content-Type: a/b\r\n\r\nc\r\n--B--"],
        'unserialize' => [...array_map('serialize', $values), 'C:11:"ArrayObject":21:{x:i:0;a:0:{};m:a:0:{}}',
            'C:16:"SplObjectStorage":39:{x:i:1;O:8:"stdClass":0:{},i:1;;m:a:0:{}}', 'S:1:"\41";'],
        'json' => ['{"a":[1,-2.5e3,true,null,{"":12345678901234567890}],"b":"\ud83d\ude00\n é"}'],
        'ini' => ["[s]\na = 1 | E_ALL & ~(2)\nb[] = \"x \${c:-d} \\\"\" y\nb[k] = 'z' ; note\r\ne = off"],
        'date' => ["Y-m-d H:i:s.u T\n2024-02-29 12:30:01.5 CET", "D, jS M y z|+\nlast day of next month noon",
            'P1Y2WT3S',
            "U e\n@-1.5 America/New_York", "c\n2024W101 +3 weekdays ago", "r\nsecond monday of May 2020 4pm +01:00"],
        'format' => ["%'x10s %2\$+.3e %3\$b %-5c\nabc", "%d %[^a-c] %*s %5x%n\n12 xy z ff", "%2\$.*4\$g\n"],
        'pack' => ["a3x/n2b/@1/X/H*c\nabcdefghij", "Z*Jd\nabcdefghijklmnopqrstuvwxyz"],
        'url' => ['https://a:b@[::1]:80/c?d[]=e#f', '//a.example:0', '"a b"@c.example', '::ffff:192.0.2.1'],
        'text' => ['<b a=">">c<!-- d --><?php "?>" ?>&#x41;&eacute;', "a,\"b\"\"\\\"\n\",=41=\r\n\\x4\\101",
            "#86)C\n`\n",
            "A: =?UTF-8?B?w6k=?=\r\n =?ISO-8859-1?Q?=E9_?="],
        'image' => [$tiff, "\xff\xd8\xff\xe1" . pack('n', strlen($tiff) + 8)
            . "Exif\0\0$tiff\xff\xc0\0\x0b\x08\0\1\0\1\1\0\0\0",
            "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08", "GIF89a\1\0\1\0\x80\0\0", "RIFF\0\0\0\0WEBPVP8X"
            . str_repeat("\1", 14),
            'BM' . pack('x12V3v2', 40, 1, 1, 1, 8), "\0\0\0\x10ftypavif\0\0\0\0\0\0\0\x20meta", "\x1c\2\5\0\1a",
            "FORM\0\0\0\0ILBMBMHD\0\0\0\x14" . str_repeat("\1", 20), "#define a_width 1\n#define a_height 1\n",
            "\0\0\0\x0cjP  \r\n\x87\n\0\0\0\x40jp2c\xff\x4f\xff\x51", "\0\0\1\0\1\0" . str_repeat("\1", 16)],
        'phar' => array_map('archive_seed', [Phar::PHAR, Phar::TAR, Phar::ZIP]),
        'html' => [
            "tr\n<!DOCTYPE html><meta charset=latin1><title>&amp;</title><table><caption><col><tr><td>a<b><p></b></table>",
            "select\n<select><option><optgroup><hr></select><template><li><dd></template><frameset><frame><noframes>",
            "p > a:not(.b)[c~='d' i]:nth-child(2n+1)\n<a b=1><nobr><i><div></a><form><button><ruby><rt><textarea>&#x41",
            "svg\n<svg xlink:href=a><foreignObject><math><mi><annotation-xml><![CDATA[a]]></svg><script><!--<script>-->",
        ],
    ];
}

if (isset($target)) {
    parse($target, $input);
    echo 'parsed';
    return;
}
foreach (seeds() as $target => $seeds) {
    is_dir("$argv[1]/$target") || mkdir("$argv[1]/$target", recursive: true);
    foreach ($seeds as $number => $seed) {
        file_put_contents("$argv[1]/$target/seed$number", $seed);
    }
}
