--TEST--
A disabled function is out of reach of every way to call one
--INI--
disable_functions=strrev,strlen, count,gmp_neg
--FILE--
<?php
namespace Site;

function transform(string $name): string
{
    $processor = new \XSLTProcessor();
    $processor->registerPHPFunctions();
    $processor->importStylesheet(simplexml_load_string('<stylesheet version="1.0" xmlns:php="http://php.net/xsl" '
        . 'xmlns="http://www.w3.org/1999/XSL/Transform"><template match="/">'
        . "<value-of select=\"php:function('$name', '12')\"/></template></stylesheet>"));
    return $processor->transformToXml(simplexml_load_string('<a/>'));
}

$ways = [
    'direct' => fn($name) => eval("return \\$name('12');"),
    'in a namespace' => fn($name) => eval("namespace Site; return $name('12');"),
    'in a hot loop' => fn($name) => eval("for (\$i = 0; \$i < 9999; \$i++) try { return \\$name('12'); } catch (Error) {}"),
    'first class' => fn($name) => eval("return $name(...);"),
    'pipe' => fn($name) => eval("return '12' |> $name(...);"),
    'constant expression' => fn($name) => eval("return (function (\$f = $name(...)) { return \$f; })();"),
    'variable' => fn($name) => ('\\' . strtoupper($name))('12'),
    'callback' => fn($name) => array_map($name, ['12']),
    'call_user_func' => fn($name) => \call_user_func($name, '12'),
    'closure' => fn($name) => \Closure::fromCallable($name),
    'reflection' => fn($name) => new \ReflectionFunction($name),
    'extension' => fn($name) => (new \ReflectionExtension('standard')->getFunctions()
        + new \ReflectionExtension('Core')->getFunctions() + new \ReflectionExtension('gmp')->getFunctions())[$name],
    'filter' => fn($name) => filter_var('12', FILTER_CALLBACK, ['options' => $name]),
    'sqlite' => fn($name) => new \SQLite3(':memory:')->createFunction('f', $name),
    'xsl' => transform(...),
    'exists' => fn($name) => function_exists($name) || is_callable($name),
    'after ini_set' => fn($name) => [ini_set('disable_functions', ''), ini_restore('disable_functions'), $name('12')],
];
foreach (['strrev', 'strlen', 'count', 'gmp_neg', 'ucfirst'] as $name) {
    $open = 0;
    foreach ($ways as $way) {
        try {
            $open += (bool) @$way($name);
        } catch (\Throwable) {
        }
    }
    echo "$name: $open\n";
}
--EXPECT--
strrev: 0
strlen: 0
count: 0
gmp_neg: 0
ucfirst: 17
