--TEST--
Modes and arguments outside the documented ones
--FILE--
<?php
array_filter(['key' => 'value'], fn(...$given) => print json_encode($given) . "\n", 8);
echo count(get_html_translation_table(4)), "\n";
echo http_build_query((object) [5 => 'a'], 'n'), ' ', http_build_query([5 => 'a'], 'n'), "\n";
try {
    array_udiff([1]);
} catch (ArgumentCountError $e) {
    echo $e->getMessage(), "\n";
}
stream_wrapper_unregister('absent');
stream_filter_append(STDOUT, 'absent');
stream_filter_append(STDOUT, 'convert.absent');
--EXPECTF--
["value"]
253
5=a n5=a
array_udiff() expects at least 2 arguments, 1 given

Warning: stream_wrapper_unregister(): Unable to unregister protocol absent:// in %s on line %d

Warning: stream_filter_append(): Unable to locate filter "absent" in %s on line %d

Warning: stream_filter_append(): Unable to create or locate filter "convert.absent" in %s on line %d
