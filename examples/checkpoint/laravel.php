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
    zlife_checkpoint();
}

$request = Request::capture();
$kernel->terminate($request, $kernel->handle($request)->send());
