<?php
// Prints the `//@` declarations (see docs/builtins.md) of the functions, classes or extensions named as arguments.

function attributes(Reflector $subject): string
{
    $text = '';
    foreach ($subject->getAttributes() as $attribute) {
        $arguments = [];
        foreach ($attribute->getArguments() as $name => $value) {
            $arguments[] = (is_string($name) ? "$name: " : '') . var_export($value, true);
        }
        $text .= '#[' . $attribute->getName() . ($arguments ? '(' . implode(', ', $arguments) . ')' : '') . '] ';
    }
    return $text;
}

function parameter(ReflectionParameter $parameter): string
{
    $preferred = $parameter->isPassedByReference() && $parameter->canBePassedByValue();
    preg_match('/> (.*) \]$/s', (string) $parameter, $match);
    return attributes($parameter) . ($preferred ? '#[PreferReference] ' : '')
        . str_replace('<default>', 'UNKNOWN', $match[1]);
}

function signature(ReflectionFunctionAbstract $function, string $modifiers, string $name): void
{
    $result = match (true) {
        $function->hasReturnType() => ': ' . $function->getReturnType(),
        $function->hasTentativeReturnType() => ': ~' . $function->getTentativeReturnType(),
        default => '',
    };
    $parameters = implode(', ', array_map(parameter(...), $function->getParameters()));
    echo '//@ ', attributes($function), $modifiers, "function $name($parameters)$result\n";
}

function modifiers(int $flags): string
{
    return ltrim(implode(' ', Reflection::getModifierNames($flags)) . ' ');
}

function constant_line(string $name, mixed $value): void
{
    echo '//@ const ', get_debug_type($value), " $name = ", json_encode($value) ?: var_export($value, true), "\n";
}

function class_lines(ReflectionClass $class): void
{
    $parent = $class->getParentClass();
    $interfaces = array_diff($class->getInterfaceNames(), $parent ? $parent->getInterfaceNames() : []);
    foreach ($class->getInterfaces() as $interface) {
        $interfaces = array_diff($interfaces, $interface->getInterfaceNames());
    }
    $own = fn($member) => $member->class === $class->name;
    echo '//@ ', attributes($class), match (true) {
        $class->isEnum() => "enum $class->name",
        $class->isInterface() => "interface $class->name",
        default => modifiers($class->getModifiers()) . "class $class->name",
    }, $parent ? " extends $parent->name" : '';
    if ($interfaces && !$class->isEnum()) {
        echo $class->isInterface() ? ' extends ' : ' implements ', implode(', ', $interfaces);
    }
    echo "\n";
    foreach (array_filter($class->getReflectionConstants(), $own) as $constant) {
        if ($constant->isEnumCase()) {
            echo "//@ case $class->name::$constant->name\n";
        } else {
            constant_line("$class->name::$constant->name", $constant->getValue());
        }
    }
    if ($class->isEnum()) {
        return;
    }
    foreach (array_filter($class->getProperties(), $own) as $property) {
        echo '//@ ', modifiers($property->getModifiers()), ltrim($property->getType() . ' '),
            "$class->name::\$$property->name",
            $property->hasDefaultValue() ? ' = ' . json_encode($property->getDefaultValue()) : '', "\n";
    }
    foreach (array_filter($class->getMethods(), $own) as $method) {
        $implied = ReflectionMethod::IS_PUBLIC | ($class->isInterface() ? ReflectionMethod::IS_ABSTRACT : 0);
        signature($method, modifiers($method->getModifiers() & ~$implied), "$class->name::$method->name");
    }
}

function extension_lines(ReflectionExtension $extension): void
{
    foreach ($extension->getConstants() as $name => $value) {
        constant_line($name, $value);
    }
    foreach (ini_get_all(strtolower($extension->name)) ?: [] as $name => $setting) {
        $access = [1 => 'user', 4 => 'system', 6 => 'perdir', 7 => 'all'][$setting['access']] ?? $setting['access'];
        echo "//@ ini $name = ", json_encode($setting['global_value'], JSON_UNESCAPED_SLASHES), " $access\n";
    }
    foreach ($extension->getFunctions() as $function) {
        signature($function, '', $function->name);
    }
    array_map(class_lines(...), $extension->getClasses());
}

foreach (array_slice($argv, 1) as $name) {
    if (extension_loaded($name)) {
        extension_lines(new ReflectionExtension($name));
    } elseif (function_exists($name)) {
        signature(new ReflectionFunction($name), '', $name);
    } else {
        class_lines(new ReflectionClass($name));
    }
}
