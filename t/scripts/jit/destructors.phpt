--TEST--
Destructors run at the same moments in compiled code
--INI--
zlife.jit_threshold=3
--FILE--
<?php
class Guard {
    public static string $log = '';
    public function __construct(public string $name) {}
    public function __destruct() {
        self::$log .= "~$this->name ";
    }
}
function name(Guard $guard) {
    return $guard->name;
}
function scope(bool $fails) {
    $first = new Guard('first');
    $second = new Guard('second');
    Guard::$log .= name(new Guard('argument')) . ' ';
    $first = new Guard('replacement');
    $list = [new Guard('element')];
    Guard::$log .= 'listed ';
    $list[0] = null;
    if ($fails) {
        throw new Exception;
    }
    return $second;
}
$logs = [];
for ($round = 0; $round < 100; $round++) {
    Guard::$log = '';
    try {
        $kept = scope($round % 40 === 39);
        Guard::$log .= 'returned ';
        unset($kept);
    } catch (Exception) {
        Guard::$log .= 'caught ';
    }
    $logs[] = Guard::$log . 'end';
}
print_r(array_count_values($logs));
--EXPECT--
Array
(
    [~argument argument ~first listed ~element ~replacement returned ~second end] => 98
    [~argument argument ~first listed ~element ~replacement ~second caught end] => 2
)
