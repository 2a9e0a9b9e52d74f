--TEST--
A destructor that suspends holds up neither the collector nor the fiber that ran it
--FILE--
<?php
class Loop {
    public $self;
    function __construct(public $name) { $this->self = $this; }
    function __destruct() {
        if ($this->name === 'waits') {
            $GLOBALS['waiting'] = Fiber::getCurrent();
            Fiber::suspend();
        }
        echo "$this->name is gone\n";
    }
}
$outer = new Fiber(function () {
    new Loop('waits');
    gc_collect_cycles();
    new Loop('later');
    gc_collect_cycles();
});
$outer->start();
var_dump($outer->isTerminated(), $waiting === $outer);
$waiting->resume();
--EXPECT--
later is gone
bool(true)
bool(false)
waits is gone
