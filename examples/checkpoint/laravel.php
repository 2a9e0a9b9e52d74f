<?php
// Laravel's public/index.php, with a checkpoint.

use Illuminate\Contracts\Http\Kernel;
use Illuminate\Http\Request;

// The boot looks its settings up in $_SERVER. The checkpoint fills it again for each client.
if (function_exists('zlife_checkpoint')) {
    $_SERVER = $_ENV = [];
}

require_once __DIR__ . '/../vendor/autoload.php';
$app = require __DIR__ . '/../bootstrap/app.php';
$kernel = $app->make(Kernel::class);

if (function_exists('zlife_checkpoint')) {
    // Providers expect a request. The kernel puts the real one in its place.
    $app->instance('request', Request::create('/'));
    $kernel->bootstrap();
    // Making these opens no connection and reads no session.
    foreach (['auth', 'cookie', 'db', 'encrypter', 'files', 'session', 'translator', 'url', 'view'] as $service) {
        $app->make($service);
    }
    $app['view']->getEngineResolver()->resolve('blade');
    Illuminate\Support\Str::plural('model'); // Builds the rules that Eloquent names its tables by.
    preload_classes($app->bootstrapPath('cache/classes.txt'));
    zlife_checkpoint();
}

$request = Request::capture();
$kernel->terminate($request, $kernel->handle($request)->send());

// Loads the classes that earlier requests needed, and lists those that later ones need. A longer list is an edit, so
// it leads to a new checkpoint.
function preload_classes(string $list): void
{
    $listed = is_file($list) ? array_unique(file($list, FILE_IGNORE_NEW_LINES)) : [];
    array_map('class_exists', $listed);
    $asked = [];
    spl_autoload_register(function (string $name) use (&$asked) {
        $asked[] = $name;
    }, prepend: true);
    register_shutdown_function(function () use ($list, $listed, &$asked) {
        $loaded = array_filter($asked, fn ($name) => class_exists($name, false) && (new ReflectionClass($name))->name === $name);
        if ($loaded && ($new = array_diff($loaded, $listed)) && is_writable(dirname($list))) {
            file_put_contents($list, implode("\n", $new) . "\n", FILE_APPEND | LOCK_EX);
        }
    });
}
