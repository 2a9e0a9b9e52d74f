--TEST--
The value of an assignment keeps its counts right in compiled code
--INI--
zlife.jit_threshold=2
--FILE--
<?php
class Text {
    public string $text = 'a';
    function double() {
        $this->text .= match (1) { 1 => $before = $this->text };
        $other = str_repeat('-', strlen($before));
        return $before . $other;
    }
}
for ($i = 0; $i < 6; $i++) {
    $text = new Text;
    $text->text = str_repeat('ab', $i + 1);
    echo $text->double(), ' ';
}
echo "|\n";

class Item {
    function __construct(public int $number) {}
    function __destruct() {
        echo "~$this->number ";
        if ($this->number == 4) throw new Exception;
    }
}
function keep($number) {
    static $kept = new Item(-1);
    return $kept = new Item($number);
}
for ($i = 0; $i < 8; $i++) {
    try {
        keep($i);
    } catch (Exception) {
        echo 'caught ';
    }
}
?>
--EXPECT--
ab-- abab---- ababab------ abababab-------- ababababab---------- abababababab------------ |
~-1 ~0 ~1 ~2 ~3 ~4 caught ~5 ~6 ~7
