--TEST--
A script whose reading fails before its end does not run
--FILE--
<?php
class Source {
    public $context, $reads = 0;
    static $size;
    function stream_open() { return true; }
    function stream_set_option() { return false; }
    function stream_stat() { return ['size' => self::$size]; }
    function stream_eof() { return false; }
    function stream_read() { return $this->reads++ ? false : '<?php return 7;'; }
}
stream_wrapper_register('source', Source::class);
foreach ([0, 15, 30] as Source::$size) var_dump(@include 'source://');
--EXPECTF--
bool(false)
int(7)
bool(false)
