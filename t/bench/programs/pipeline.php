<?php
// A small framework serves requests: a service container, middleware, routes and events. Usage: pipeline.php [SCALE]

declare(strict_types=1);

namespace Framework;

use Closure;

final class Container
{
    private array $factories = [];
    private array $shared = [];
    private array $instances = [];

    public function bind(string $id, Closure $factory, bool $shared = true): void
    {
        $this->factories[$id] = $factory;
        $this->shared[$id] = $shared;
    }

    public function get(string $id): object
    {
        if (isset($this->instances[$id])) {
            return $this->instances[$id];
        }
        $factory = $this->factories[$id] ?? throw new \OutOfBoundsException("No service $id");
        $service = $factory($this);
        return $this->shared[$id] ? $this->instances[$id] = $service : $service;
    }
}

trait HasHeaders
{
    private array $headers = [];

    public function header(string $name, ?string $default = null): ?string
    {
        return $this->headers[strtolower($name)] ?? $default;
    }

    public function withHeader(string $name, string $value): static
    {
        $copy = clone $this;
        $copy->headers[strtolower($name)] = $value;
        return $copy;
    }
}

final class Request
{
    use HasHeaders;

    public function __construct(public readonly string $method, public readonly string $path) {}
}

final class Response
{
    use HasHeaders;

    public function __construct(public readonly int $status, public readonly string $body = '') {}
}

final class HttpError extends \RuntimeException {}

abstract class Event
{
    public bool $stopped = false;
}

final class RequestHandled extends Event
{
    public function __construct(public readonly Request $request, public readonly Response $response) {}
}

final class ArticleViewed extends Event
{
    public function __construct(public readonly int $id, public readonly string $reader) {}
}

final class Dispatcher
{
    private array $listeners = [];
    private array $sorted = [];

    public function listen(string $event, callable $listener, int $priority = 0): void
    {
        $this->listeners[$event][$priority][] = $listener;
        unset($this->sorted[$event]);
    }

    public function dispatch(Event $event): void
    {
        foreach ($this->sorted[$event::class] ??= $this->sort($event::class) as $listener) {
            if ($event->stopped) {
                break;
            }
            $listener($event);
        }
    }

    private function sort(string $event): array
    {
        $groups = $this->listeners[$event] ?? [];
        krsort($groups);
        return array_merge(...$groups);
    }
}

final class Metrics
{
    public array $counters = [];

    public function increment(string $name, int $by = 1): void
    {
        $this->counters[$name] = ($this->counters[$name] ?? 0) + $by;
    }

    public function onHandled(RequestHandled $event): void
    {
        $this->increment("{$event->request->method}.{$event->response->status}");
        $this->increment('bytes', strlen($event->response->body));
    }
}

interface Middleware
{
    public function process(Request $request, Closure $next): Response;
}

final class CatchErrors implements Middleware
{
    public function process(Request $request, Closure $next): Response
    {
        try {
            return $next($request);
        } catch (HttpError $error) {
            return new Response($error->getCode(), $error->getMessage());
        }
    }
}

final class Authenticate implements Middleware
{
    public function __construct(private array $users) {}

    public function process(Request $request, Closure $next): Response
    {
        [$scheme, $token] = explode(' ', $request->header('Authorization', 'None -'), 2);
        if ($scheme === 'Bearer' && !isset($this->users[$token])) {
            throw new HttpError('Unknown token', 401);
        }
        return $next($request->withHeader('X-User', $this->users[$token] ?? 'guest'));
    }
}

final class Throttle implements Middleware
{
    private array $hits = [];

    public function process(Request $request, Closure $next): Response
    {
        $user = $request->header('X-User');
        $this->hits[$user] = $hits = ($this->hits[$user] ?? 0) % 100 + 1;
        return $hits > 98 ? new Response(429) : $next($request)->withHeader('X-Remaining', (string) (98 - $hits));
    }
}

final class ArticleController
{
    public function __construct(private Dispatcher $events) {}

    public function show(Request $request, string $id): Response
    {
        $this->events->dispatch(new ArticleViewed((int) $id, $request->header('X-User')));
        return (new Response(200, "<h1>Article $id</h1>"))->withHeader('Content-Type', 'text/html');
    }

    public function comment(Request $request, string $id): Response
    {
        return new Response(201, json_encode(['article' => (int) $id, 'by' => $request->header('X-User')]));
    }
}

final class Kernel
{
    private const ROUTES = [
        ['GET', '#^/articles/(\d+)$#', ArticleController::class, 'show'],
        ['POST', '#^/articles/(\d+)/comments$#', ArticleController::class, 'comment'],
    ];
    private const MIDDLEWARE = [CatchErrors::class, Authenticate::class, Throttle::class];

    public function __construct(private Container $container) {}

    public function handle(Request $request): Response
    {
        $pipeline = array_reduce(
            array_reverse(self::MIDDLEWARE),
            fn (Closure $next, string $id) => fn (Request $in) => $this->container->get($id)->process($in, $next),
            $this->route(...),
        );
        $response = $pipeline($request);
        $this->container->get(Dispatcher::class)->dispatch(new RequestHandled($request, $response));
        return $response;
    }

    private function route(Request $request): Response
    {
        foreach (self::ROUTES as [$method, $pattern, $controller, $action]) {
            if ($method === $request->method && preg_match($pattern, $request->path, $matches)) {
                return $this->container->get($controller)->$action($request, ...array_slice($matches, 1));
            }
        }
        throw new HttpError("Nothing at {$request->path}", 404);
    }
}

mt_srand(2);
$users = [];
for ($index = 0; $index < 50; $index++) {
    $users["token$index"] = "user$index";
}
$container = new Container();
$container->bind(Metrics::class, fn () => new Metrics());
$container->bind(CatchErrors::class, fn () => new CatchErrors());
$container->bind(Authenticate::class, fn () => new Authenticate($users));
$container->bind(Throttle::class, fn () => new Throttle());
$container->bind(ArticleController::class, fn ($from) => new ArticleController($from->get(Dispatcher::class)), false);
$container->bind(Dispatcher::class, function (Container $from) {
    $metrics = $from->get(Metrics::class);
    $events = new Dispatcher();
    $events->listen(RequestHandled::class, [$metrics, 'onHandled']);
    $events->listen(ArticleViewed::class, fn (ArticleViewed $event) => $metrics->increment("views.{$event->id}"));
    $events->listen(ArticleViewed::class, fn (ArticleViewed $event) => $event->stopped = $event->reader === 'guest', 9);
    return $events;
});

$kernel = new Kernel($container);
$checksum = 0;
for ($left = (int) (320000 * (float) ($argv[1] ?? 1)); $left > 0; $left--) {
    $path = mt_rand(0, 50) ? '/articles/' . mt_rand(1, 400) : '/favicon.ico';
    $request = mt_rand(0, 4) ? new Request('GET', $path) : new Request('POST', "$path/comments");
    if (mt_rand(0, 2)) {
        $request = $request->withHeader('Authorization', 'Bearer token' . mt_rand(0, 50));
    }
    $response = $kernel->handle($request);
    $checksum = crc32("$checksum {$response->status} {$response->header('X-Remaining')} {$response->body}");
}
echo crc32($checksum . json_encode($container->get(Metrics::class)->counters)), "\n";
