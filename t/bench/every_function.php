<?php
// Times every function that only computes a value, on a tiny and a large input, and lists the worst ratios to PHP.
// Usage: build/zlife t/bench/every_function.php PATH_OF_PHP [PATTERN_OF_NAMES]

const EXTENSIONS = ['standard', 'ctype', 'json', 'pcre', 'hash', 'mbstring', 'iconv', 'bcmath', 'calendar'];
// What prints, waits, keeps state, calls back, or reaches outside the process.
const EXCLUDED = '/^(ob_|stream_|socket_|proc_|dns_|password_|header|ini_|output_|cli_|set|get(?!type|_debug|_html)|php'
    . '|f(?!loor|mod|div|pow|loatval|rench)|is_(up|wr|re|ex|fi|di|li)|disk|net_|http_(?!build)|connection|ignore|mem'
    . '|time|call_|forward|(un)?register|error_|v?f?print|link|var_d|debug|highlight|show_|assert|.*(sleep|dir|link|log|stat'
    . '|exec|file|own|grp|chmod|root|open|close|mail|time|_handler|_language|_order|_output|_character|_options)$'
    . '|system|passthru|touch|copy|rename|te?mp|glob|umask|realpath|clearstat|checkdns|dl$|putenv|crypt|uniqid|rewind'
    . '|extract|compact|constant|parse_ini|request_|move_|sys_|iptc|mb_(internal|regex|ereg_search)|iconv_set|bcscale'
    . '|similar_text|hash_pbkdf2|array_product|range)/';
const SIZES = ['tiny' => 1, 'large' => 400];

function argument(string $function, ReflectionParameter $parameter, int $size): mixed
{
    $text = str_repeat('The <b>quick</b> café & "fox" 42. ', $size);
    $list = array_map(fn($number) => $number * 7919 % 1009, range(1, 4 * $size));
    $name = $parameter->name;
    $type = (string) $parameter->getType();
    return match (true) {
        $name === 'pattern' => str_starts_with($function, 'mb_') ? '[a-z]+' : '/[a-z]+/',
        $name === 'algo' => 'sha256',
        str_ends_with($name, 'encoding') => $name === 'to_encoding' ? 'UTF-16LE' : 'UTF-8',
        $name === 'format' && $type === 'string' => str_ends_with($function, 'pack') ? 'a*' : 'Result: 100%%',
        $name === 'json' => json_encode([$list, $text]),
        $name === 'url' => 'https://example.org/' . rawurlencode($text) . '?page=2',
        $name === 'map' => [0x80, 0xFFFF, 0, 0xFFFF],
        $function === 'unserialize' => serialize([$list, $text]),
        $function === 'base64_decode' => base64_encode($text),
        $function === 'hex2bin' => bin2hex($text),
        $function === 'strtr' && $name === 'from' => ['fox' => 'dog', 'quick' => 'slow'],
        $function === 'var_export' && $name === 'return' => true,
        str_starts_with($function, 'bc') => $name === 'exponent' ? '3' : str_repeat('1234', $size),
        str_starts_with($function, 'ctype') => str_repeat($function === 'ctype_digit' ? '1234' : 'abcd', $size),
        in_array($name, ['needle', 'search', 'separator', 'replace', 'replacement', 'characters', 'string2']) => 'fox',
        $type === 'callable' || $type === '?callable' => fn($first) => $first,
        str_contains($type, 'string') => $text,
        str_contains($type, 'array') || $type === 'mixed' && $size > 1 => $list,
        str_contains($type, 'float') => 0.75 * $size,
        default => $name === 'year' ? 2024 : 2,
    };
}

// Nanoseconds for one call, or null if these arguments do not suit the function.
function measure(ReflectionFunction $function, int $size): ?float
{
    $names = $arguments = [];
    foreach ($function->getParameters() as $index => $parameter) {
        if (!$parameter->isOptional() || $parameter->name === 'return') {
            $arguments[] = argument($function->name, $parameter, $size);
            $names[] = $parameter->isPassedByReference() ? "\$copy[$index]" : "\$arguments[$index]";
        }
    }
    $reset = str_contains(implode($names), 'copy') ? '$copy = $arguments;' : '';
    $call = $function->name . '(' . implode(', ', $names) . ')';
    $run = eval("return function (\$count) use (\$arguments) { while (\$count--) { $reset \$result = $call; } };");
    try {
        $best = INF;
        for ($count = 1, $rounds = 0; $rounds < 5;) {
            $start = hrtime(true);
            $run($count);
            $taken = hrtime(true) - $start;
            [$count, $rounds, $best] = $taken < 2e5 ? [$count * 4, $rounds, $best]
                : [$count, $rounds + 1, min($best, $taken / $count)];
        }
        return $best;
    } catch (Throwable) {
        return null;
    }
}

function measure_all(string $pattern): array
{
    set_error_handler(fn($level, $message) => throw new ErrorException($message));
    $times = [];
    foreach (array_filter(EXTENSIONS, 'extension_loaded') as $extension) {
        foreach (new ReflectionExtension($extension)->getFunctions() as $name => $function) {
            foreach (preg_match(EXCLUDED, $name) || !preg_match("/$pattern/", $name) ? [] : SIZES as $label => $size) {
                $times["$name $label"] = measure($function, $size);
            }
        }
    }
    return array_filter($times);
}

function times_on(string $program, string $pattern): array
{
    $command = array_map('escapeshellarg', [$program, '-n', __FILE__, '--measure', $pattern]);
    return json_decode(shell_exec(implode(' ', $command)), true, flags: JSON_THROW_ON_ERROR);
}

if ($argc < 2) {
    exit("Usage: zlife every_function.php PATH_OF_PHP [PATTERN_OF_NAMES]\n");
}
if ($argv[1] === '--measure') {
    exit(json_encode(measure_all($argv[2])));
}
// A case is timed for only a millisecond, so each engine has several turns and its best one counts.
$theirs = $ours = [];
for ($turn = 0; $turn < 3; $turn++) {
    foreach (times_on($argv[1], $argv[2] ?? '') as $case => $time) {
        $theirs[$case] = min($theirs[$case] ?? INF, $time);
    }
    foreach (array_intersect_key(times_on(PHP_BINARY, $argv[2] ?? ''), $theirs) as $case => $time) {
        $ours[$case] = min($ours[$case] ?? INF, $time);
    }
}
$ratios = [];
foreach ($ours as $case => $time) {
    $ratios[$case] = $theirs[$case] / $time;
}
asort($ratios);
foreach (array_slice($ratios, 0, 60) as $case => $ratio) {
    printf("%-36s %5.2f %10.0f ns, PHP %10.0f ns\n", $case, $ratio, $ours[$case], $theirs[$case]);
}
printf("%d cases, geometric mean %.2f\n", count($ratios), exp(array_sum(array_map('log', $ratios)) / count($ratios)));
