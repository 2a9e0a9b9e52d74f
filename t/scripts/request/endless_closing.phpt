--TEST--
A wrapper that opens a stream and fails each time it is closed does not keep the request alive
--FILE--
<?php
class Hydra {
    public $context;
    function stream_open() { return true; }
    function stream_close() {
        $GLOBALS['heads'][] = fopen('hydra://', 'r');
        str_repeat('x', 1 << 40);
    }
}
stream_wrapper_register('hydra', Hydra::class);
ini_set('display_errors', 0);
$heads = [fopen('hydra://', 'r')];
echo "done\n";
--EXPECTF--
done
