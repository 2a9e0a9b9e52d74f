--TEST--
memory_limit stops objects that compiled code allocates
--INI--
zlife.jit_threshold=3
memory_limit=16M
--FILE--
<?php
class Link {
    public $next;
}
function chain() {
    for ($head = null, $count = 0; $count < 5000000; $count++) {
        $link = new Link;
        $link->next = $head;
        $head = $link;
    }
}
chain();
--EXPECTF--
Fatal error: Allowed memory size of 16777216 bytes exhausted (tried to allocate %d bytes) in %s on line 7
