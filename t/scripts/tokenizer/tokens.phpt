--TEST--
Tokens cover the source exactly, and parsing turns keywords into names
--FILE--
<?php
$source = "a<?php /** d */ X::class . \"\$b[0] {\$c}\" . <<<E\n e\n E; __halt_compiler(); rest";
foreach ([0, TOKEN_PARSE] as $flags) {
    $tokens = PhpToken::tokenize($source, $flags);
    echo implode(' ', array_map(fn($token) => $token->getTokenName() . ':' . $token->line, $tokens)), "\n";
    var_dump(implode($tokens) === $source);
}
echo highlight_string('<b><?php echo "<$x>"; // & ?>', true), "\n";
--EXPECT--
T_INLINE_HTML:1 T_OPEN_TAG:1 T_DOC_COMMENT:1 T_WHITESPACE:1 T_STRING:1 T_DOUBLE_COLON:1 T_CLASS:1 T_WHITESPACE:1 .:1 T_WHITESPACE:1 ":1 T_VARIABLE:1 [:1 T_NUM_STRING:1 ]:1 T_ENCAPSED_AND_WHITESPACE:1 T_CURLY_OPEN:1 T_VARIABLE:1 }:1 ":1 T_WHITESPACE:1 .:1 T_WHITESPACE:1 T_START_HEREDOC:1 T_ENCAPSED_AND_WHITESPACE:2 T_END_HEREDOC:3 ;:3 T_WHITESPACE:3 T_HALT_COMPILER:3 (:3 ):3 ;:3 T_INLINE_HTML:3
bool(true)
T_INLINE_HTML:1 T_OPEN_TAG:1 T_DOC_COMMENT:1 T_WHITESPACE:1 T_STRING:1 T_DOUBLE_COLON:1 T_STRING:1 T_WHITESPACE:1 .:1 T_WHITESPACE:1 ":1 T_VARIABLE:1 [:1 T_NUM_STRING:1 ]:1 T_ENCAPSED_AND_WHITESPACE:1 T_CURLY_OPEN:1 T_VARIABLE:1 }:1 ":1 T_WHITESPACE:1 .:1 T_WHITESPACE:1 T_START_HEREDOC:1 T_ENCAPSED_AND_WHITESPACE:2 T_END_HEREDOC:3 ;:3 T_WHITESPACE:3 T_HALT_COMPILER:3 (:3 ):3 ;:3 T_INLINE_HTML:3
bool(true)
<pre><code style="color: #000000">&lt;b&gt;<span style="color: #0000BB">&lt;?php </span><span style="color: #007700">echo </span><span style="color: #DD0000">"&lt;</span><span style="color: #0000BB">$x</span><span style="color: #DD0000">&gt;"</span><span style="color: #007700">; </span><span style="color: #FF8000">// &amp; </span><span style="color: #0000BB">?&gt;</span></code></pre>
