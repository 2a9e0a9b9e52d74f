--TEST--
strtotime() reads absolute and relative formats
--INI--
date.timezone=Europe/Amsterdam
--FILE--
<?php
$base = mktime(14, 30, 15, 1, 31, 2024);
foreach ([
    '2024-02-29T12:00:00+05:30', 'Thu, 21 Dec 2000 16:01:07 -0200', '10/Oct/2000:13:55:36 -0700', '5/12/69 4pm',
    '22.12.1978 08:15', 'May 9th, 2011 noon EST', '2021-W01-7', '2008.197', '@86400.5', '+1 month', 'last day of next month',
    'second friday of march', 'monday next week', '3 weekdays ago', 'back of 7pm', 'yesterday 1530', '14 III 1879',
    'next thursdy', '',
] as $text) {
    $time = strtotime($text, $base);
    echo str_pad($text, 34), $time === false ? 'false' : date('D c', $time), "\n";
}
--EXPECT--
2024-02-29T12:00:00+05:30         Thu 2024-02-29T07:30:00+01:00
Thu, 21 Dec 2000 16:01:07 -0200   Thu 2000-12-21T19:01:07+01:00
10/Oct/2000:13:55:36 -0700        Tue 2000-10-10T22:55:36+02:00
5/12/69 4pm                       Sun 2069-05-12T16:00:00+02:00
22.12.1978 08:15                  Fri 1978-12-22T08:15:00+01:00
May 9th, 2011 noon EST            Mon 2011-05-09T19:00:00+02:00
2021-W01-7                        Sun 2021-01-10T00:00:00+01:00
2008.197                          Tue 2008-07-15T00:00:00+02:00
@86400.5                          Fri 1970-01-02T01:00:00+01:00
+1 month                          Sat 2024-03-02T14:30:15+01:00
last day of next month            Thu 2024-02-29T14:30:15+01:00
second friday of march            Fri 2024-03-08T00:00:00+01:00
monday next week                  Mon 2024-02-05T00:00:00+01:00
3 weekdays ago                    Fri 2024-01-26T14:30:15+01:00
back of 7pm                       Wed 2024-01-31T19:15:00+01:00
yesterday 1530                    Tue 2024-01-30T15:30:00+01:00
14 III 1879                       Fri 1879-03-14T00:00:00+00:19
next thursdy                      false
                                  false
