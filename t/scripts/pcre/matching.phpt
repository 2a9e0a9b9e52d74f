--TEST--
Groups, empty matches, nested callbacks and errors
--FILE--
<?php
preg_match('/(?<word>[a-z]+)(\d)?(!)/', '-ab!', $groups, PREG_OFFSET_CAPTURE | PREG_UNMATCHED_AS_NULL);
echo json_encode([$groups, preg_split('//u', 'aé'), preg_replace('/x*/', '[${0}]', 'axb')]), "\n";
// The callback fills the cache of patterns while the outer one is in use.
echo preg_replace_callback('/\d/', function ($match) {
    for ($i = 0; $i < 2500; $i++) {
        preg_match("/$match[0]-$i/", '');
    }
    return $match[0] * 2;
}, '1 2 3'), "\n";
var_dump(preg_match('/./u', "\xFF"), preg_last_error_msg(), preg_match('/a/q', ''));
--EXPECTF--
[{"0":["ab!",1],"word":["ab",1],"1":["ab",1],"2":[null,-1],"3":["!",3]},["","a","\u00e9",""],"[]a[x][]b[]"]
2 4 6

Warning: preg_match(): Unknown modifier 'q' in %s on line 11
bool(false)
string(56) "Malformed UTF-8 characters, possibly incorrectly encoded"
bool(false)
