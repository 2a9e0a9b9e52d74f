--TEST--
parse_url(), query strings and the URI classes
--FILE--
<?php
foreach (['https://u:p@[::1]:8/a?b#c', 'host:80', '//h', 'mailto:a@b', 'http://h:99999', '?'] as $url) {
    echo json_encode(parse_url($url), JSON_UNESCAPED_SLASHES), "\n";
}
echo http_build_query([1, 'a b' => ['x' => 1.5, false, null]], 'n', ';', PHP_QUERY_RFC3986), "\n";
echo new Uri\Rfc3986\Uri('HTTP://Host/a/b')->resolve('../%7Ec?d')->withPort(81)->toString(), "\n";
echo new Uri\WhatWg\Url('..\\x y', new Uri\WhatWg\Url('https://bücher.example:443/a/b/c'))->toAsciiString(), "\n";
attempt(fn() => new Uri\WhatWg\Url('http://a:70000'));
attempt(fn() => new Uri\Rfc3986\Uri('a://b')->withQuery('#'));
function attempt(callable $action): void {
    try {
        var_dump($action());
    } catch (Throwable $error) {
        echo $error::class, ": ", $error->getMessage(), "\n";
    }
}
--EXPECT--
{"scheme":"https","host":"[::1]","port":8,"user":"u","pass":"p","path":"/a","query":"b","fragment":"c"}
{"host":"host","port":80}
{"host":"h"}
{"scheme":"mailto","path":"a@b"}
false
{"query":""}
n0=1;a%20b%5Bx%5D=1.5;a%20b%5B0%5D=0
http://host:81/~c?d
https://xn--bcher-kva.example/a/x%20y
Uri\WhatWg\InvalidUrlException: The specified URI is malformed (PortOutOfRange)
Uri\InvalidUriException: The specified query is malformed
