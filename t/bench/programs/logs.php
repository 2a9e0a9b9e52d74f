<?php
// An access log streams through generators into reports on routes, visits and browsers. Usage: logs.php [SCALE]

declare(strict_types=1);

namespace Logs;

use Generator;

final readonly class Entry
{
    public function __construct(
        public string $client,
        public int $second,
        public string $method,
        public string $path,
        public array $query,
        public int $status,
        public float $milliseconds,
        public string $agent,
    ) {}

    public function isAsset(): bool
    {
        return str_ends_with($this->path, '.css') || str_ends_with($this->path, '.png');
    }

    public function route(): string
    {
        $segments = explode('/', trim($this->path, '/'));
        return '/' . implode('/', array_map(fn (string $part) => ctype_digit($part) ? '{id}' : $part, $segments));
    }
}

final class Parser
{
    private const LINE = '/^(?<client>\S+) \[(?<time>[\d:]+)\] "(?<request>[^"]+)" (?<status>\d{3}) (?<rest>.*)$/';

    public int $rejected = 0;

    public function entries(iterable $lines): Generator
    {
        foreach ($lines as $number => $line) {
            if (!preg_match(self::LINE, $line, $match)) {
                $this->rejected++;
                continue;
            }
            [$hours, $minutes, $seconds] = array_map(intval(...), explode(':', $match['time']));
            [$method, $target] = explode(' ', $match['request']);
            [$path, $query] = array_pad(explode('?', $target, 2), 2, '');
            [$duration, $agent] = explode(' ', $match['rest'], 2);
            yield $number => new Entry(
                $match['client'],
                $hours * 3600 + $minutes * 60 + $seconds,
                $method,
                $path,
                iterator_to_array(self::parameters($query)),
                (int) $match['status'],
                (float) $duration,
                trim($agent, '"'),
            );
        }
    }

    private static function parameters(string $query): Generator
    {
        foreach ($query === '' ? [] : explode('&', $query) as $pair) {
            $equals = strpos($pair, '=');
            yield substr($pair, 0, $equals) => urldecode(substr($pair, $equals + 1));
        }
    }
}

interface Report
{
    public function record(Entry $entry): void;

    public function rows(): iterable;
}

final class Latency implements Report
{
    private array $routes = [];

    public function record(Entry $entry): void
    {
        $route = &$this->routes["{$entry->method} {$entry->route()}"];
        $route ??= ['count' => 0, 'failures' => 0, 'total' => 0.0, 'slowest' => 0.0];
        $route['count']++;
        $route['failures'] += $entry->status >= 500 ? 1 : 0;
        $route['total'] += $entry->milliseconds;
        $route['slowest'] = max($route['slowest'], $entry->milliseconds);
    }

    public function rows(): iterable
    {
        ksort($this->routes);
        foreach ($this->routes as $name => $route) {
            $mean = $route['total'] / $route['count'];
            yield sprintf('%-30s %7.2f %7.1f %5d', $name, $mean, $route['slowest'], $route['failures']);
        }
    }
}

final class Visits implements Report
{
    private array $lastSeen = [];
    private int $visits = 0;

    public function record(Entry $entry): void
    {
        if (abs($entry->second - ($this->lastSeen[$entry->client] ?? -3600)) > 1800) {
            $this->visits++;
        }
        $this->lastSeen[$entry->client] = $entry->second;
    }

    public function rows(): iterable
    {
        return ["{$this->visits} visits by " . count($this->lastSeen) . ' clients'];
    }
}

final class Ranking implements Report
{
    private array $counts = [];

    public function __construct(private \Closure $keysOf) {}

    public function record(Entry $entry): void
    {
        foreach (($this->keysOf)($entry) as $key) {
            $this->counts[$key] = ($this->counts[$key] ?? 0) + 1;
        }
    }

    public function rows(): iterable
    {
        arsort($this->counts);
        foreach (array_slice($this->counts, 0, 10, true) as $key => $count) {
            yield str_pad(ucfirst($key), 20, '.') . $count;
        }
    }
}

function browser(string $agent): string
{
    return match (true) {
        stripos($agent, 'bot') !== false => 'robot',
        str_contains($agent, 'Firefox/') => 'firefox',
        str_contains($agent, 'Chrome/') => 'chrome',
        default => strtolower(strstr($agent, '/', true)),
    };
}

function lines(iterable $chunks): Generator
{
    $pending = '';
    foreach ($chunks as $chunk) {
        $pending .= $chunk;
        for ($start = 0; ($end = strpos($pending, "\n", $start)) !== false; $start = $end + 1) {
            yield rtrim(substr($pending, $start, $end - $start), "\r");
        }
        $pending = substr($pending, $start);
    }
}

function reject(iterable $items, callable $test): Generator
{
    foreach ($items as $key => $item) {
        if (!$test($item)) {
            yield $key => $item;
        }
    }
}

function chunks(string $log, int $times): Generator
{
    while ($times-- > 0) {
        yield from str_split($log, 8192);
    }
}

function sampleLine(int $second): string
{
    $agents = ['Mozilla/5.0 (X11; Linux) Firefox/140.0', 'Mozilla/5.0 Chrome/139.0', 'curl/8.14', 'SearchBot/2.1'];
    $id = mt_rand(1, 900);
    $targets = ["/products/$id", "/users/$id/orders", '/site.css', '/search?q=Red+garden%20chair&page=2', '/'];
    return mt_rand(0, 99) === 0 ? "-- restarted --\n" : sprintf(
        "192.0.2.%d [%s] \"%s %s HTTP/1.1\" %d %.1f \"%s\"\n",
        mt_rand(1, 250),
        gmdate('H:i:s', $second),
        mt_rand(0, 5) ? 'GET' : 'POST',
        $targets[mt_rand(0, 4)],
        mt_rand(0, 30) ? 200 : 503,
        mt_rand(5, 9000) / 10,
        $agents[mt_rand(0, 3)],
    );
}

mt_srand(5);
$log = implode(array_map(sampleLine(...), range(0, 80000, 40)));
$parser = new Parser();
$reports = [
    new Latency(),
    new Visits(),
    new Ranking(fn (Entry $entry) => [browser($entry->agent)]),
    new Ranking(fn (Entry $entry) => str_word_count(strtolower($entry->query['q'] ?? ''), 1)),
];
$entries = $parser->entries(lines(chunks($log, (int) ceil(220 * (float) ($argv[1] ?? 1)))));
foreach (reject($entries, fn (Entry $entry) => $entry->isAsset()) as $entry) {
    foreach ($reports as $report) {
        $report->record($entry);
    }
}
$checksum = $parser->rejected;
foreach ($reports as $report) {
    foreach ($report->rows() as $row) {
        $checksum = crc32($checksum . $row);
    }
}
echo $checksum, "\n";
