--TEST--
readline reads from a pipe and from a terminal, completes words, and keeps a history
--FILE--
<?php
readline_add_history('first');
readline_add_history('second line');
var_dump(readline_write_history('history'), file_get_contents('history'), readline_clear_history(), readline_list_history());
file_put_contents('saved', "from\r\nWindows\r\n");
echo json_encode([readline_read_history('saved'), readline_read_history('none'), readline_list_history()]), "\n";

// Types each answer when a prompt appears, and gives what the script wrote to its standard error.
function converse(string $code, array $input, array $answers): string {
    $child = proc_open([PHP_BINARY, '-n', '-r', $code], [$input, $input[0] === 'pty' ? $input : ['pipe', 'w'], ['pipe', 'w']], $pipes, null, ['TERM' => 'dumb'] + getenv());
    foreach ($answers as $answer) {
        for ($shown = ''; $input[0] === 'pty' && !str_ends_with($shown, '> ');) $shown .= fread($pipes[1], 1);
        usleep(100000);
        fwrite($pipes[0], $answer);
    }
    if ($input[0] === 'pipe') fclose($pipes[0]);
    $said = stream_get_contents($pipes[2]);
    proc_close($child);
    return "$said\n";
}
$plain = 'readline_completion_function(fn() => ["apple", "apricot"]); readline_add_history("old");
    while (($line = readline("> ")) !== false) fwrite(STDERR, "[$line]");';
echo converse($plain, ['pipe', 'r'], ["one\n\nlast"]);
echo converse($plain, ['pty'], ["an app\t\n", "a\tx\n", "\x10\n", "bc\x01a\n", "\x04"]);
$keyed = 'readline_callback_handler_install("> ", function ($line) { fwrite(STDERR, json_encode($line)); if ($line === null) exit; });
    for (;;) readline_callback_read_char();';
echo converse($keyed, ['pipe', 'r'], ["one\ntwo\n"]);
echo converse($keyed, ['pty'], ["onx\x7fe\n", "two\n", "\x04"]);
--EXPECT--
bool(true)
string(18) "first
second line
"
bool(true)
array(0) {
}
[true,false,["from","Windows"]]
[one][][last]
[an apple ][apx][old][abc]
"one""two"null
"one""two"null
