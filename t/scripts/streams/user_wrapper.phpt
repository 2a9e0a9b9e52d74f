--TEST--
A wrapper serves includes, and cannot close its stream from inside
--FILE--
<?php
class Texts
{
    public static $stream;
    public $context;
    private $text;

    public function stream_open($path) { $this->text = substr($path, 8); return true; }
    public function stream_eof() { return $this->text === ''; }
    public function stream_stat() { return []; }
    public function stream_set_option() { return false; }
    public function stream_close() { echo "closed\n"; }

    public function stream_read($size)
    {
        if (self::$stream) var_dump(@fclose(self::$stream));
        [$piece, $this->text] = [$this->text, ''];
        return $piece;
    }
}
stream_wrapper_register('texts', Texts::class);
echo include 'texts://<?php return 6 * 7;', "\n";
Texts::$stream = fopen('texts://body', 'r');
echo fgets(Texts::$stream), "\n";
fclose(Texts::$stream);
--EXPECT--
closed
42
bool(false)
body
closed
