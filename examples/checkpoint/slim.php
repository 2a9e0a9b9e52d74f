<?php
// A Slim application's index.php, with a checkpoint. Slim reads the request only in run().

require 'Slim/autoload.php';

$app = new Slim\App();
$app->get('/hello/{name}', function ($request, $response, array $arguments) {
    return $response->withJson(['hello' => $arguments['name'], 'query' => $request->getQueryParams()]);
});

$resumed = function_exists('zlife_checkpoint') && zlife_checkpoint();
header('X-Resumed: ' . (int) $resumed);
$app->run();
