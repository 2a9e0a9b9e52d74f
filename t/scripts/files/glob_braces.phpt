--TEST--
Each alternative in glob()'s braces is a pattern of its own, absolute or relative
--FILE--
<?php
$directory = sys_get_temp_dir() . '/glob-braces-' . getmypid();
mkdir($directory);
chdir($directory);
$names = ['a', 'b', 'c,d', '{}'];
array_map(touch(...), $names);
foreach (['{a,DIR/b*}', '{DIR/b*,a}', '{,DIR/}{b,a}', '{x,{b,y}}', '{c\,d,a}', '{[a,b]}', '{}'] as $pattern) {
    $paths = glob(str_replace('DIR', $directory, $pattern), GLOB_BRACE | GLOB_NOCHECK);
    echo $pattern, ': ', str_replace($directory, 'DIR', implode(' ', $paths)), "\n";
}
array_map(unlink(...), $names);
rmdir($directory);
--EXPECT--
{a,DIR/b*}: a DIR/b
{DIR/b*,a}: DIR/b a
{,DIR/}{b,a}: b a DIR/b DIR/a
{x,{b,y}}: x b y
{c\,d,a}: c,d a
{[a,b]}: a b
{}: {}
