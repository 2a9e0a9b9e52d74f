<?php
// Prints the CPU time of the extensions' common calls, in microseconds. Run it with each engine and compare.
// Usage: time_extensions.php [PATTERN] [URL of a small file on a loopback server, for curl]

function cpu_time(): float
{
    $usage = getrusage();
    return ($usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']) * 1e6
        + $usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec'];
}

// The best of five rounds of about 20 ms.
function measure(Closure $work): float
{
    $work();
    $best = INF;
    for ($count = 1, $rounds = 0; $rounds < 5;) {
        $start = cpu_time();
        for ($i = 0; $i < $count; $i++) {
            $work();
        }
        $spent = cpu_time() - $start;
        if ($spent < 15000) {
            $count *= 2;
        } else {
            $best = min($best, $spent / $count);
            $rounds++;
        }
    }
    return $best;
}

function markup_cases(): Generator
{
    $items = $rows = '';
    for ($i = 0; $i < 200; $i++) {
        $items .= "<item id=\"i$i\" kind=\"k" . $i % 5 . "\"><name>Name &amp; $i</name><price>$i.5</price></item>";
        $rows .= "<div class=\"row c" . $i % 5 . "\"><a href=\"/p/$i\">Link $i</a><p>Some <b>text</b> é</p></div>\n";
    }
    $xml = "<list>$items</list>";
    $html = "<!DOCTYPE html><html><head><title>t</title></head><body>$rows</body></html>";
    $document = new DOMDocument();
    $document->loadXML($xml);
    $xpath = new DOMXPath($document);
    yield 'dom loadXML' => fn() => (new DOMDocument())->loadXML($xml);
    yield 'dom loadHTML' => fn() => (new DOMDocument())->loadHTML($html);
    yield 'dom saveXML' => fn() => $document->saveXML();
    yield 'dom query' => fn() => $xpath->query('//item[@kind="k1"]/name')->length;
    yield 'dom walk' => function () use ($document) {
        foreach ($document->getElementsByTagName('item') as $item) {
            [$item->getAttribute('id'), $item->nodeName, $item->firstChild->textContent, $item->nodeType];
            foreach ($item->childNodes as $child) {
                $child->nodeValue;
            }
        }
    };
    yield 'dom build' => function () {
        $document = new DOMDocument();
        $root = $document->appendChild($document->createElement('list'));
        for ($i = 0; $i < 200; $i++) {
            $item = $root->appendChild($document->createElement('item'));
            $item->setAttribute('n', 'v');
            $item->appendChild($document->createTextNode('text'));
        }
    };
    if (class_exists('Dom\HTMLDocument')) {
        $page = Dom\HTMLDocument::createFromString($html);
        yield 'dom HTML5 parse' => fn() => Dom\HTMLDocument::createFromString($html);
        yield 'dom HTML5 save' => fn() => $page->saveHtml();
        yield 'dom querySelectorAll' => fn() => $page->querySelectorAll('div.c1 > p b');
    }
    $simple = simplexml_load_string($xml);
    yield 'simplexml load' => fn() => simplexml_load_string($xml);
    yield 'simplexml json' => fn() => json_encode($simple);
    yield 'simplexml walk' => function () use ($simple) {
        foreach ($simple->item as $item) {
            [(string) $item['id'], (string) $item->name, (float) $item->price];
        }
    };
    yield 'xml parse' => function () use ($xml) {
        $parser = xml_parser_create();
        xml_set_element_handler($parser, fn($parser, $name, $attributes) => 0, fn($parser, $name) => 0);
        xml_set_character_data_handler($parser, fn($parser, $text) => 0);
        xml_parse($parser, $xml, true);
    };
    yield 'xml into struct' => fn() => xml_parse_into_struct(xml_parser_create(), $xml, $values);
    yield 'xmlreader read' => function () use ($xml) {
        for ($reader = XMLReader::XML($xml); $reader->read();) {
            [$reader->nodeType, $reader->name, $reader->value, $reader->getAttribute('id')];
        }
    };
    yield 'xmlwriter write' => function () {
        $writer = new XMLWriter();
        $writer->openMemory();
        for ($i = 0; $i < 200; $i++) {
            $writer->startElement('item');
            $writer->writeAttribute('n', 'v');
            $writer->writeElement('name', 'a & b');
            $writer->endElement();
        }
        $writer->outputMemory();
    };
    $processor = new XSLTProcessor();
    $processor->importStylesheet(simplexml_load_string(
        '<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform"><template match="item">'
        . '<element name="p"><value-of select="name"/></element></template></stylesheet>'
    ));
    yield 'xsl transform' => fn() => $processor->transformToXml($document);
}

function number_cases(): Generator
{
    [$key, $nonce, $text] = [str_repeat('k', 32), str_repeat('n', 24), str_repeat('t', 256)];
    $vector = substr($nonce, 0, 16);
    $pair = openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']);
    $public = openssl_pkey_get_details($pair)['key'];
    openssl_sign($text, $signature, $pair, 'sha256');
    yield 'openssl encrypt CBC' => fn() => openssl_encrypt($text, 'aes-256-cbc', $key, 0, $vector);
    yield 'openssl encrypt GCM' => fn() => openssl_encrypt($text, 'aes-256-gcm', $key, 1, 'twelve bytes', $tag);
    yield 'openssl digest' => fn() => openssl_digest($text, 'sha256');
    yield 'openssl random' => fn() => openssl_random_pseudo_bytes(32);
    yield 'openssl sign' => fn() => openssl_sign($text, $made, $pair, 'sha256');
    yield 'openssl verify PEM' => fn() => openssl_verify($text, $signature, $public, 'sha256');
    $secret = sodium_crypto_sign_secretkey(sodium_crypto_sign_keypair());
    yield 'sodium secretbox' => fn() => sodium_crypto_secretbox($text, $nonce, $key);
    yield 'sodium generichash' => fn() => sodium_crypto_generichash($text);
    yield 'sodium sign' => fn() => sodium_crypto_sign_detached($text, $secret);
    if (!extension_loaded('gmp')) {
        return;
    }
    $large = gmp_pow(7, 400);
    yield 'gmp operators' => fn() => ($large * $large + 12345) % $large;
    yield 'gmp text' => fn() => gmp_strval(gmp_add('123456789012345678901234567890', 1));
    yield 'gmp powm' => fn() => gmp_powm(3, $large, $large + 2);
}

function file_cases(string $folder, ?string $url): Generator
{
    $text = str_repeat("Some text in one line after another.\n", 100);
    yield 'zip write' => $write = function () use ($folder, $text) {
        $zip = new ZipArchive();
        $zip->open("$folder/a.zip", ZipArchive::CREATE | ZipArchive::OVERWRITE);
        for ($i = 0; $i < 20; $i++) {
            $zip->addFromString("f$i", $text);
        }
        $zip->close();
    };
    $write();
    yield 'zip read' => function () use ($folder) {
        $zip = new ZipArchive();
        $zip->open("$folder/a.zip");
        for ($i = 0; $i < $zip->numFiles; $i++) {
            $zip->getFromIndex($i);
        }
    };
    $tar = new PharData("$folder/a.tar");
    $tar['dir/f.txt'] = $text;
    yield 'phar read' => fn() => file_get_contents("phar://$folder/a.tar/dir/f.txt");
    yield 'phar stat' => fn() => [clearstatcache(), is_file("phar://$folder/a.tar/dir/f.txt")];
    $info = new finfo(FILEINFO_MIME_TYPE);
    yield 'fileinfo text' => fn() => $info->buffer($text);
    yield 'fileinfo open, zip' => fn() => (new finfo(FILEINFO_MIME_TYPE))->file("$folder/a.zip");
    if ($url) {
        $handle = curl_init($url);
        curl_setopt($handle, CURLOPT_RETURNTRANSFER, true);
        yield 'curl exec' => fn() => curl_exec($handle);
        yield 'curl init' => fn() => curl_setopt_array(curl_init($url), [CURLOPT_HTTPHEADER => ['A: b']]);
    }
    if (!extension_loaded('gd')) {
        return;
    }
    $image = imagecreatetruecolor(320, 240);
    yield 'gd pixels' => $paint = function () use ($image) {
        for ($i = 0; $i < 320 * 240; $i += 7) {
            imagesetpixel($image, $i % 320, intdiv($i, 320), imagecolorat($image, 0, 0) + $i);
        }
    };
    $paint();
    $small = imagecreatetruecolor(100, 75);
    yield 'gd resample' => fn() => imagecopyresampled($small, $image, 0, 0, 0, 0, 100, 75, 320, 240);
    yield 'gd JPEG' => fn() => [imagejpeg($image, "$folder/a.jpg"), imagecreatefromjpeg("$folder/a.jpg")];
    yield 'gd PNG' => fn() => [imagepng($image, "$folder/a.png"), imagecreatefrompng("$folder/a.png")];
}

function intl_cases(): Generator
{
    $text = str_repeat('Zoë née Müller, ', 8);
    $words = array_map(fn($i) => "Wört" . crc32("$i"), range(1, 200));
    $collator = new Collator('de');
    $numbers = new NumberFormatter('de', NumberFormatter::DECIMAL);
    $dates = new IntlDateFormatter('de', IntlDateFormatter::LONG, IntlDateFormatter::SHORT, 'Europe/Berlin');
    $date = new DateTime('2024-02-03 04:05:06');
    $latin = Transliterator::create('Any-Latin; Latin-ASCII');
    $pattern = '{who} has {n, plural, one{# file} other{# files}}';
    yield 'intl normalize' => fn() => Normalizer::normalize($text, Normalizer::FORM_D);
    yield 'intl compare' => fn() => $collator->compare($words[0], $words[1]);
    yield 'intl sort' => fn() => $collator->sort($words);
    yield 'intl number' => fn() => $numbers->format(1234567.891);
    yield 'intl new NumberFormatter' => fn() => new NumberFormatter('de', NumberFormatter::CURRENCY);
    yield 'intl date' => fn() => $dates->format($date);
    yield 'intl new IntlDateFormatter' => fn() => new IntlDateFormatter('de', 1, 3, 'Europe/Berlin');
    yield 'intl message' => fn() => MessageFormatter::formatMessage('en', $pattern, ['who' => 'Zoë', 'n' => 3]);
    yield 'intl transliterate' => fn() => $latin->transliterate($text);
    yield 'intl transliterate by name' => fn() => transliterator_transliterate('Any-Latin; Latin-ASCII', 'Zoë');
    yield 'intl grapheme_strlen' => fn() => grapheme_strlen($text);
    yield 'intl grapheme_substr' => fn() => grapheme_substr($text, 3, 10);
    yield 'intl grapheme_strpos' => fn() => grapheme_strpos($text, 'Müller');
    yield 'intl idn_to_ascii' => fn() => idn_to_ascii('müller.example');
}

$folder = sys_get_temp_dir() . '/time_extensions_' . getmypid();
mkdir($folder);
foreach ([markup_cases(), number_cases(), file_cases($folder, $argv[2] ?? null), intl_cases()] as $cases) {
    foreach ($cases as $name => $work) {
        if (preg_match('/' . ($argv[1] ?? '') . '/', $name)) {
            printf("%-28s\t%10.3f\n", $name, measure($work));
        }
    }
}
array_map('unlink', glob("$folder/*"));
rmdir($folder);
