--TEST--
filter_var() accepts and refuses numbers and addresses
--FILE--
<?php
foreach ([
    [FILTER_VALIDATE_INT, FILTER_FLAG_ALLOW_HEX, [' 12 ', '012', '0x1F', '-0', '9223372036854775808']],
    [FILTER_VALIDATE_FLOAT, FILTER_FLAG_ALLOW_THOUSAND, ['1,000.5', '1,00', '1e3', '1e999', '.']],
    [FILTER_VALIDATE_BOOL, FILTER_NULL_ON_FAILURE, ['Yes', 'off', '', 'maybe']],
    [FILTER_VALIDATE_EMAIL, 0, ['a.b+c@example.org', 'a..b@example.org', '"a b"@example.org', 'a@[IPv6:::1]', 'a@b']],
    [FILTER_VALIDATE_IP, FILTER_FLAG_NO_PRIV_RANGE, ['192.0.2.1', '10.0.0.1', '1.2.3.04', 'fd00::1', '::1']],
    [FILTER_VALIDATE_URL, 0, ['https://example.org/a?b', 'http://-a.org', 'mailto:a@example.org', '/path']],
] as [$filter, $flags, $texts]) {
    echo json_encode(filter_var($texts, $filter, $flags | FILTER_REQUIRE_ARRAY)), "\n";
}
--EXPECT--
[12,false,31,0,false]
[1000.5,false,1000,false,false]
[true,false,false,null]
["a.b+c@example.org",false,false,"a@[IPv6:::1]",false]
["192.0.2.1",false,false,false,"::1"]
["https:\/\/example.org\/a?b",false,"mailto:a@example.org",false]
