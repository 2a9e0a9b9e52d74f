--TEST--
Headers are replaced, refused and frozen as PHP does it
--FILE--
<?php
ob_start();
header('X-A: 1');
header('x-a: 2');
header('X-B: 1', false);
header('X-B: 2', false);
header("X-C: 1\r\nX-D: 1");
header('Location: /there');
setcookie('c', 'a b', ['path' => '/', 'httponly' => true]);
var_dump(headers_list(), http_response_code());
ob_end_flush();
header('X-Late: 1');
--EXPECTF--

Warning: Header may not contain more than a single header, new line detected in %s on line 7
array(0) {
}
int(302)

Warning: Cannot modify header information - headers already sent by (output started at %s:11) in %s on line 12
