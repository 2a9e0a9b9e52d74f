--TEST--
MessageFormatter formats, parses and reports errors
--FILE--
<?php
date_default_timezone_set('Asia/Tokyo');
$files = '{who} has {n, plural, =0{no file} one{# file} other{# files}}';
foreach ([0, 1, 1200] as $n) {
    echo MessageFormatter::formatMessage('en', $files, ['who' => 'Zoë', 'n' => $n]), "\n";
}
$formatter = new MessageFormatter('de', '{0,number,integer} / {1,number} am {2,date,yyyy-MM-dd HH}');
echo $formatter->format([1234.9, 0.5, new DateTime('@0')]), "\n";
echo json_encode((clone $formatter)->parse('12 / 1,5 am 1970-01-02 09')), "\n";
var_dump(MessageFormatter::create('en', 'a {0 b'), intl_get_error_message());
var_dump($formatter->format([1, 2, 'soon']), $formatter->getErrorMessage());
echo (new IntlListFormatter('en', IntlListFormatter::TYPE_OR))->format(['a', 2, 'c']), "\n";
echo (new IntlDatePatternGenerator('de'))->getBestPattern('yMMMd'), "\n";
--EXPECT--
Zoë has no file
Zoë has 1 file
Zoë has 1,200 files
1.234 / 0,5 am 1970-01-01 09
[12,1.5,86400]
NULL
string(131) "MessageFormatter::create(): pattern syntax error (parse error at offset 3, after "a {", before or at "0 b"): U_PATTERN_SYNTAX_ERROR"
bool(false)
string(111) "MessageFormatter::format(): The argument for key '2' cannot be used as a date or time: U_ILLEGAL_ARGUMENT_ERROR"
a, 2, or c
d. MMM y
