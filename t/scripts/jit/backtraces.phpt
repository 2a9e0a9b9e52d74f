--TEST--
Backtraces and exceptions show inlined calls and closures
--INI--
zlife.jit_threshold=3
zend.exception_ignore_args=0
--FILE--
<?php
final class Account {
    public function check(int $amount) {
        if ($amount === 70) {
            debug_print_backtrace();
        }
        return intdiv(1000, 80 - $amount);
    }
    public static function limit(int $amount) {
        return $amount < 90 ? $amount : throw new RangeException("$amount is too much");
    }
}
function apply(Closure $step, int $amount) {
    return $step($amount + 1);
}
function run(Account $account) {
    $step = fn (int $amount) => $account->check(Account::limit($amount));
    for ($sum = $round = 0; $round < 90; $round++) {
        try {
            $sum += apply($step, $round);
        } catch (Throwable $error) {
            echo $error->getMessage(), " on line ", $error->getLine(), "\n", $error->getTraceAsString(), "\n";
        }
    }
    return $sum;
}
var_dump(run(new Account));
--EXPECTF--
#0 %s(17): Account->check(70)
#1 %s(14): {closure:run():17}(70)
#2 %s(20): apply(Object(Closure), 69)
#3 %s(27): run(Object(Account))
Division by zero on line 7
#0 %s(7): intdiv(1000, 0)
#1 %s(17): Account->check(80)
#2 %s(14): {closure:run():17}(80)
#3 %s(20): apply(Object(Closure), 79)
#4 %s(27): run(Object(Account))
#5 {main}
90 is too much on line 10
#0 %s(17): Account::limit(90)
#1 %s(14): {closure:run():17}(90)
#2 %s(20): apply(Object(Closure), 89)
#3 %s(27): run(Object(Account))
#4 {main}
int(2090)
