<?php
// Calls every built-in with awkward arguments, in child processes, and reports each child that crashes.
// Usage, through t/fuzz/run, which confines it: calls.php SECONDS SEED [PATTERN_OF_NAMES]

require __DIR__ . '/values.php';

// These reach the network, a service, the terminal, another process or the process's own rights.
const EXCLUDED_EXTENSIONS = ['curl', 'ftp', 'mysqli', 'pgsql', 'pdo_mysql', 'pdo_pgsql', 'sockets', 'pcntl', 'posix',
    'readline', 'shmop', 'sysvmsg', 'sysvsem', 'sysvshm'];
const EXCLUDED = '/^(exec|system|passthru|shell_exec|popen|proc_.*|mail|mb_send_mail|error_log|syslog|openlog|dl|chroot'
    . '|p?fsockopen|stream_socket_.*|dns_.*|checkdnsrr|getmxrr|gethostby.*|get_headers|net_get_interfaces|chdir'
    // These end the child, wait, or take as long as they are asked to.
    . '|exit|die|.*sleep.*|set_time_limit|stream_select|.*pbkdf2|sodium_crypto_pwhash.*|openssl_(pkey|csr)_new'
    . '|pdo::(__construct|connect))$/i';
const CALLS_EACH = 12;
const FUNCTIONS_IN_GROUP = 20;
const CHILD_CPU_SECONDS = 2;

function pick(array $choices): mixed
{
    return $choices[$GLOBALS['random']->getInt(0, count($choices) - 1)];
}

function one_in(int $count): bool
{
    return $GLOBALS['random']->getInt(1, $count) === 1;
}

function subject(): object
{
    return $GLOBALS['subject'] ?? new stdClass();
}

// Changes or frees whatever the running built-in can reach, and calls the object that it belongs to.
function meddle(): int
{
    global $held, $is_meddling, $subject, $methods;
    if ($is_meddling ?? true) {
        return 0;
    }
    $is_meddling = true;
    try {
        foreach ($held as &$value) {
            match (true) {
                is_resource($value) => one_in(2) && fclose($value),
                is_array($value) && one_in(2) => array_push($value, ...range(1, 40)),
                default => $value = pick([null, [], 'text']),
            };
        }
        if ($subject && $methods) {
            call(pick($methods));
        }
        one_in(8) && gc_collect_cycles();
    } catch (Throwable) {
    }
    $is_meddling = false;
    return pick([-1, 0, 1]);
}

// An object or resource that an earlier call gave, or a new one.
function made(string $type): mixed
{
    $fits = fn($value) => $type === gettype($value) || $value instanceof $type;
    $earlier = array_values(array_filter($GLOBALS['results'], $fits));
    if ($earlier && !one_in(4)) {
        return pick($earlier);
    }
    $recipes = array_keys(array_filter($GLOBALS['recipe_classes'], fn($class) => is_a($class, $type, true)));
    return $recipes ? evaluate(pick($recipes)) : construct(new ReflectionClass($type));
}

// Without its constructor having run.
function blank(string $name): object
{
    $class = new ReflectionClass($name);
    return $class->newInstanceWithoutConstructor();
}

function construct(ReflectionClass $class): object
{
    $constructor = $class->getConstructor();
    if ($constructor && is_excluded($constructor)) {
        return blank($class->name);
    }
    $sources = $constructor ? arguments_for($constructor) : [];
    note("new $class->name(" . implode(', ', $sources) . ')');
    return $class->newInstanceArgs(array_map('evaluate', $sources));
}

function evaluate(string $source): mixed
{
    return eval("return $source;");
}

function source_of_type(string $type): string
{
    return match ($type) {
        'int' => pick(one_in(2) ? INTEGERS : array_slice(INTEGERS, 0, 6)),
        'float' => pick(FLOATS),
        'string' => pick(STRINGS),
        'bool', 'true', 'false' => pick(['true', 'false']),
        'null' => 'null',
        'array', 'iterable' => pick(ARRAYS),
        'callable', 'Closure' => pick(CALLABLES),
        'object' => pick(OBJECTS),
        'resource' => pick(RESOURCES),
        'mixed' => source_of_type(pick(['int', 'float', 'string', 'bool', 'null', 'array', 'array', 'object',
            'resource'])),
        default => (one_in(10) ? 'blank' : 'made') . "('$type')",
    };
}

function source_for(ReflectionParameter $parameter): string
{
    $type = str_replace('?', 'null|', $parameter->getType() ?? pick(['resource', 'mixed']));
    $type = pick(explode('|', $type));
    foreach ($type === 'string' && !one_in(4) ? PLAUSIBLE : [] as $pattern => $sources) {
        if (preg_match($pattern, $parameter->name)) {
            return pick($sources);
        }
    }
    return source_of_type($type);
}

function arguments_for(ReflectionFunctionAbstract $function): array
{
    $sources = [];
    foreach ($function->getParameters() as $parameter) {
        if ($parameter->isOptional() && one_in(4)) {
            break;
        }
        do {
            $sources[] = source_for($parameter);
        } while ($parameter->isVariadic() && one_in(2));
    }
    return $sources;
}

function note(string $line): void
{
    file_put_contents('journal', ($GLOBALS['is_meddling'] ? '    ' : '') . "$line\n", FILE_APPEND);
}

function name_of(ReflectionFunctionAbstract $function): string
{
    return $function instanceof ReflectionMethod ? "$function->class::$function->name" : $function->name;
}

function is_excluded(ReflectionFunctionAbstract $function): bool
{
    return preg_match(EXCLUDED, name_of($function));
}

function keep(mixed $result): void
{
    if (is_object($result) || is_resource($result)) {
        $GLOBALS['results'][$GLOBALS['random']->getInt(0, 15)] = $result;
    }
}

function call(ReflectionFunctionAbstract $function): void
{
    $sources = arguments_for($function);
    note(name_of($function) . '(' . implode(', ', $sources) . ')');
    $arguments = array_map('evaluate', $sources);
    foreach (array_slice($function->getParameters(), 0, count($arguments)) as $index => $parameter) {
        if ($parameter->isPassedByReference()) {
            $GLOBALS['held'][$index] = &$arguments[$index];
        }
    }
    $is_method = $function instanceof ReflectionMethod && !$function->isStatic();
    keep($is_method ? subject()->{$function->name}(...$arguments) : name_of($function)(...$arguments));
}

// What the language itself does to an object.
function operate(): void
{
    $names = array_column(new ReflectionObject(subject())->getProperties(), 'name');
    $property = '$it->' . pick([...$names, 'a']);
    $value = source_of_type('mixed');
    $source = pick(['keep(clone $it)', 'var_dump($it)', 'var_export($it)', 'keep(unserialize(serialize($it)))',
        'json_encode($it)', '(array) $it', '"$it"', '$it == made($it::class)', 'count($it)', "keep(\$it[$value])",
        "\$it[$value] = new Meddler()", "unset(\$it[$value])", "keep($property)", "keep($property)",
        "$property = $value",
        "unset($property)", '$turns = 0; foreach ($it as $item) { keep($item); meddle(); if (++$turns > 5) break; }']);
    note($source);
    eval("\$it = subject(); $source;");
}

function attempt(callable $action): void
{
    try {
        $action();
    } catch (Throwable) {
    }
}

function sweep_class(ReflectionClass $class): void
{
    global $subject, $methods;
    $methods = $class->getMethods(ReflectionMethod::IS_PUBLIC);
    $methods = array_values(array_filter($methods, fn($method) => !is_excluded($method)));
    for ($turn = 0; $turn < 10 + count($methods) * CALLS_EACH / 3; $turn++) {
        if (!$subject || one_in(25)) {
            $source = (one_in(5) ? 'blank' : 'made') . "('$class->name')";
            note("\$it = $source");
            attempt(fn() => $GLOBALS['subject'] = evaluate($source));
        }
        attempt(fn() => $methods && !one_in(5) ? call(pick($methods)) : operate());
    }
}

function sweep_functions(array $functions): void
{
    for ($turn = 0; $turn < count($functions) * CALLS_EACH; $turn++) {
        attempt(fn() => call(pick($functions)));
    }
}

function run_child(ReflectionClass|array $group, int $seed): never
{
    posix_setrlimit(POSIX_RLIMIT_CPU, CHILD_CPU_SECONDS, CHILD_CPU_SECONDS);
    pcntl_alarm(10 * CHILD_CPU_SECONDS);
    $GLOBALS['random'] = new Random\Randomizer(new Random\Engine\Xoshiro256StarStar($seed));
    $GLOBALS['is_meddling'] = false;
    set_error_handler(fn() => one_in(2) && meddle());
    is_array($group) ? sweep_functions($group) : sweep_class($group);
    note('// The end');
    exit;
}

function groups(string $pattern): array
{
    $groups = [];
    $is_wanted = fn($named) => preg_match("/$pattern/i", $named->name);
    foreach (array_diff(get_loaded_extensions(), EXCLUDED_EXTENSIONS) as $name) {
        $extension = new ReflectionExtension($name);
        $functions = array_filter($extension->getFunctions(), fn($function) => !is_excluded($function));
        foreach (array_chunk($functions, FUNCTIONS_IN_GROUP) as $chunk) {
            if (array_any($chunk, $is_wanted)) {
                $groups[$chunk[0]->name] = $chunk;
            }
        }
        $groups += array_filter($extension->getClasses(), fn($class) => !$class->isInterface() && $is_wanted($class));
    }
    return $groups;
}

function remove(string $path): void
{
    if (is_link($path) || !is_dir($path)) {
        unlink($path);
        return;
    }
    chmod($path, 0700);
    foreach (array_diff(scandir($path), ['.', '..']) as $name) {
        remove("$path/$name");
    }
    rmdir($path);
}

// Gives the child's last calls if it crashed.
function run_group(ReflectionClass|array $group, int $seed): ?string
{
    mkdir('child/folder', recursive: true);
    file_put_contents('child/file.txt', "one,two\n\nthree\n");
    $child = pcntl_fork();
    if ($child === 0) {
        chdir('child');
        run_child($group, $seed);
    }
    pcntl_waitpid($child, $status);
    $calls = array_slice(file('child/journal'), -6);
    remove('child');
    $GLOBALS['completed'] += in_array("// The end\n", $calls);
    $signal = pcntl_wifsignaled($status) ? pcntl_wtermsig($status) : 0;
    if (in_array($signal, [SIGKILL, SIGXCPU, SIGALRM])) {
        fwrite(STDERR, 'Out of time in ' . end($calls));
        return null;
    }
    return $signal && $signal !== SIGXFSZ ? implode($calls) : null;
}

[, $seconds, $seed] = $argv;
$held = $results = $methods = $recipe_classes = [];
$subject = null;
mkdir('folder');
touch('file.txt');
foreach (RECIPES as $recipe) {
    $recipe_classes[$recipe] = evaluate($recipe)::class;
}
$groups = groups($argv[3] ?? '');
$end = microtime(true) + $seconds;
for ($runs = $completed = $crashes = 0; microtime(true) < $end; $seed++) {
    $random = new Random\Randomizer(new Random\Engine\Xoshiro256StarStar((int) $seed));
    foreach ($random->shuffleArray(array_keys($groups)) as $name) {
        if (microtime(true) >= $end) {
            break;
        }
        $runs++;
        if ($calls = run_group($groups[$name], $seed << 32 | crc32($name))) {
            $crashes++;
            fwrite(STDERR, "FAIL SEED=$seed ONLY='^" . addslashes($name) . "$', after:\n$calls\n");
        }
    }
}
fwrite(STDERR, "$runs runs of " . count($groups) . " groups, $completed to their end, $crashes crashed\n");
exit($crashes ? 1 : 0);
