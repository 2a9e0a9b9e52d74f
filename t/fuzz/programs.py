"""Random PHP programs whose every effect shows in their output.

Variables mostly keep the type that their name suggests, so that the JIT has something to guess, and now and then do
not. Each function runs for many rounds, and some of its values change only in late ones.
"""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field

PRELUDE = r"""<?php
%(declare)s
echo "start\n";
gc_disable();
set_error_handler(function ($level, $message, $file, $line) {
    echo "[$message @$line]";
    $GLOBALS['m0'] = $line;
});
function show($value, $depth = 0) {
    if (is_object($value)) return get_class($value) . '#' . spl_object_id($value);
    if (!is_array($value)) return var_export($value, true);
    if ($depth > 1) return count($value);
    $parts = [];
    foreach (array_slice($value, 0, 6, true) as $key => $each) $parts[] = "$key:" . show($each, $depth + 1);
    return '[' . implode(',', $parts) . ']' . count($value);
}
function trace() {
    foreach (debug_backtrace() as $frame) echo $frame['function'], $frame['line'] ?? '', show($frame['args'] ?? []);
}
function steps($count) {
    for ($i = 0; $i < $count; $i++) yield "k$i" => $i * 3;
}
const LIMIT = 5;
enum Color: int { case Red = 1; case Blue = 2; }
interface Shape { function area($scale); }
class Noisy {
    public $i = 1, $f = 0.5, $s = 'noisy', $a = [], $o, $m;
    function __construct(public $mood = 0) {}
    function area($scale) { return $this->mood; }
    function __destruct() {
        echo '~', spl_object_id($this);
        if ($this->mood === 1) trace();
        if ($this->mood === 2) { Base::$list = [$this->mood]; Base::$text = "gone{$this->mood}"; $GLOBALS['a0'] = [7]; }
        if ($this->mood === 3 && Base::$catches) throw new LogicException('late');
    }
}
class Magic {
    private $values = ['i' => 4, 'f' => 1.5, 's' => 'magic', 'a' => [1], 'o' => null];
    function __get($name) { return $this->values[$name] ?? null; }
    function __set($name, $value) { $this->values[$name] = $value; }
    function __isset($name) { return isset($this->values[$name]); }
    function __call($name, $arguments) { return count($arguments); }
}
class Hooked implements ArrayAccess {
    public $m { get => $this->m ?? new Noisy($this->i & 3); }
    public $o { set { if ($this->i === 3) trace(); $this->o = $value; } }
    public int $i = 3 { get => $this->i; set => $value & 7; }
    public float $f { get => $this->i / 2; set { $this->i = (int) $value; } }
    public string $s = 'hooked' { set => substr($value, 0, 9); }
    public $a = [5];
    function __construct() { $this->o = null; }
    function area($scale) { return $this[$scale]; }
    function __invoke($value, ...$more) { return $more ? $more[0] : $value; }
    function offsetGet($key): mixed { return $this->a[$key]; }
    function offsetSet($key, $value): void { $this->a[$key] = $value; }
    function offsetExists($key): bool { return isset($this->a[$key]); }
    function offsetUnset($key): void {}
}
function hooked() { static $one = new Hooked; return $one; }
final class Point {
    function __construct(public readonly int $x, public readonly float $y = 2) {}
    function plus(Point $other): Point { return new Point($this->x + $other->x, $this->y + $other->y); }
}
class Base implements Shape {
    const STEP = 3, NAMES = ['x', 'y' => 'z'], TWICE = LIMIT * 2;
    public static $catches = true, $list = [1], $text = '', $any;
    public static int $count = 0;
    public int $i = 2;
    public float $f = 1.25;
    public string $s = 'base';
    public array $a = [3, 4];
    public ?object $o = null;
    public $m;
    function __construct(private $companion = null) {}
    function area($scale) { return $this->i; }
    static function make(): static { return new static; }
%(base)s
}
class Child extends Base {
    const STEP = 4;
    public $extra = 1;
    function area($scale) { return parent::area($scale) . 'c'; }
%(child)s
}
class Third extends Base { function area($scale) { return $scale; } }
class Fourth extends Child {}
class Fifth extends Base { function area($scale) { return [$scale]; } }
class Plain { public $m, $o, $a = ['x' => 1], $s = 'plain', $f = 2.5, $i = 7; function area($scale) { return 0.5; } }
"""

TYPES = "ifsaom"
DECLARED = {"i": "int", "f": "float", "s": "string", "a": "array", "o": "object", "m": "mixed"}
LITERALS = {
    "i": ["0", "1", "2", "3", "-1", "7", "100", "255", "-13", "LIMIT", "Base::STEP", "Base::TWICE", "1000000007"],
    "f": ["0.0", "1.5", "-2.25", "0.1", "3.0", "1e3"],
    "s": ["''", "'a'", "'0'", "'x'", "'12'", "'k1'", "'1.5'", "'longer text'", "'a text of over twenty-four bytes'"],
    "a": ["[]", "[1, 2, 3]", "['x' => 1, 'y' => 2]", "[[1], [2, 3]]", "Base::NAMES", "[5 => 'a', 'k1' => 1.5]"],
    "o": ["new Base", "new Child", "new Base(new Noisy)", "new Child(new Noisy(1))", "Child::make()",
          "new Hooked"],
    "m": ["null", "true", "false"],
}
EXTREMES = {
    "i": ["PHP_INT_MAX", "PHP_INT_MIN", "PHP_INT_MAX - 1", "4294967296", "64"],
    "f": ["NAN", "INF", "-0.0", "1e19"],
    "s": ["'abc' . $n", "' 1'", "'-5'", "'1e1'"],
    "a": ["[PHP_INT_MAX => 1]", "[null]", "range(0, 20)"],
    "o": ["new Third", "new Fourth", "new Fifth", "new Magic", "new stdClass", "new Plain", "new Noisy",
          "new Base(new Noisy(2))", "new Base(new Noisy(3))"],
    "m": ["Color::Red", "Color::Blue", "$unset"],
}
KEYS = ["0", "1", "2", "5", "'x'", "'y'", "'k1'", "'1'"]


@dataclass
class Signature:
    name: str
    parameters: list[str]
    result: str
    required: int
    by_reference: bool = False


@dataclass
class Scope:
    in_class: bool = False
    result: str | None = None
    is_generator: bool = False
    loops: int = 0
    counters: int = 0


@dataclass
class Generator:
    dice: random.Random
    oddness: float
    functions: list[Signature] = field(default_factory=list)
    methods: list[Signature] = field(default_factory=list)
    generators: list[str] = field(default_factory=list)
    scope: Scope = field(default_factory=Scope)

    def pick(self, *choices: Callable[[], str]) -> str:
        return self.dice.choice(choices)()

    def one_of(self, words: str) -> str:
        return self.dice.choice(words.split())

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def variable(self, kind: str) -> str:
        return f"${kind}{self.dice.randrange(2)}"

    def holder(self) -> str:
        return "$this" if self.scope.in_class and self.chance(0.6) else self.variable("o")

    def key(self) -> str:
        return self.pick(lambda: self.dice.choice(KEYS), lambda: self.dice.choice(KEYS),
                         lambda: f"{self.variable('i')} & 3", lambda: self.variable("s"))

    def place(self, kind: str) -> str:
        statics = {"i": "Base::$count", "s": "Base::$text", "a": "Base::$list", "m": "Base::$any"}
        choices = [self.variable(kind)] * 4 + [f"{self.holder()}->{kind}", statics.get(kind, self.variable(kind))]
        if kind in "im":
            choices.append(f"{self.place('a')}[{self.key()}]")
        if kind == "m":
            choices += [f"{self.variable('a')}['n'][{self.key()}]", f"{self.holder()}->o->m"]
        return self.dice.choice(choices)

    def value(self, kind: str, depth: int = 0) -> str:
        if self.chance(self.oddness):
            odd = self.pick(lambda: self.dice.choice(EXTREMES[kind]),
                            lambda: self.value(self.dice.choice(TYPES), depth + 2))
            test = self.one_of("$n>9 $n%7==6 $n==5 $n>25 $n&1")
            return f"({test} ? {odd} : {self.value(kind, depth + 1)})"
        if depth > 2 or self.chance(0.3):
            return self.pick(lambda: self.variable(kind), lambda: self.variable(kind),
                             lambda: f"({self.dice.choice(LITERALS[kind])})")
        special = {"i": self.integer, "f": self.real, "s": self.text, "a": self.array, "o": self.instance,
                   "m": self.anything}[kind]
        return "(" + (special(depth + 1) if self.chance(0.7) else self.general(kind, depth + 1)) + ")"

    def general(self, kind: str, depth: int) -> str:
        return self.pick(
            lambda: f"{self.place(kind)} ?? {self.value(kind, depth)}",
            lambda: f"{self.condition(depth)} ? {self.value(kind, depth)} : {self.value(kind, depth)}",
            lambda: f"{self.value(kind, depth)} ?: {self.value(kind, depth)}",
            lambda: f"{self.place(kind)} = {self.value(kind, depth)}",
            lambda: f"{self.place(kind)} ??= {self.value(kind, depth)}",
            lambda: f"(fn($p) => $p ?: {self.variable(kind)})({self.value(kind, depth)})",
            lambda: f"match ({self.variable('i')} & 3) {{0, 1 => {self.value(kind, depth)}, 2 => "
                    f"{self.value(kind, depth)}, default => {self.variable(kind)}}}",
            lambda: self.call(kind, depth), lambda: self.call(kind, depth), lambda: self.call(kind, depth),
        )

    def call(self, kind: str, depth: int) -> str:
        known = [(each, "") for each in self.functions] + [(each, f"{self.holder()}->") for each in self.methods]
        fitting = [pair for pair in known if kind in (pair[0].result, "m")]
        if not fitting or self.scope.loops > 1:
            return self.variable(kind)
        callee, receiver = self.dice.choice(fitting)
        count = self.dice.randint(callee.required, len(callee.parameters))
        arguments = [self.value(each, depth) for each in callee.parameters[:count]]
        if callee.by_reference:
            arguments[0] = self.place(callee.parameters[0])
        elif self.chance(0.05):
            arguments = [f"...[{', '.join(arguments)}]"]
        elif count == len(callee.parameters) and self.chance(0.3):
            arguments += [self.value("m", depth) for _ in range(self.dice.randint(1, 2))]
        elif self.chance(0.3):
            named = [f"{each}0: {text}" for each, text in zip(callee.parameters, arguments)]
            arguments = self.dice.sample(named, self.dice.randint(max(count - 1, 0), count))
        return f"{receiver}{callee.name}({', '.join(['$n'] + arguments)})"

    def integer(self, depth: int) -> str:
        def number() -> str:
            return self.value("i", depth)
        return self.pick(
            lambda: f"{number()} {self.one_of('+ - * & | ^ + - <=>')} {number()}",
            lambda: f"{number()} {self.one_of('+ - * & | ^ % << >>')} {number()}",
            lambda: f"{number()} {self.one_of('% << >> *')} {self.one_of('1 2 3 7 8 31')}",
            lambda: self.one_of("++%s %s++ --%s %s--") % self.place("i"),
            lambda: f"{self.one_of('~ -')}{number()}",
            lambda: f"(int) {self.value(self.one_of('f m s'), depth)}",
            lambda: f"count({self.value('a', depth)})",
            lambda: f"{self.one_of('strlen crc32')}({self.value('s', depth)})",
            lambda: f"ord({self.variable('s')}[0] ?? 'a')",
            lambda: f"{self.one_of('min max intdiv')}({number()}, {number()})",
            lambda: f"abs({number()})",
            lambda: f"{self.holder()}->i",
            lambda: f"(new Point({number()}))->plus(new Point(1, {self.value('f', depth)}))->x",
            lambda: "static::STEP" if self.scope.in_class else "$n",
        )

    def real(self, depth: int) -> str:
        return self.pick(
            lambda: f"{self.value('f', depth)} {self.one_of('+ - * /')} {self.value(self.one_of('f f i'), depth)}",
            lambda: f"{self.value('i', depth)} / {self.one_of('2 3 4')}",
            lambda: f"{self.one_of('sqrt floor ceil abs')}({self.value('f', depth)})",
            lambda: f"(float) {self.value('i', depth)}",
            lambda: f"{self.holder()}->f",
        )

    def text(self, depth: int) -> str:
        return self.pick(
            lambda: f"substr({self.value('s', depth)} . {self.value(self.one_of('s s i f'), depth)}, -30)",
            lambda: f"'<' . {self.value('i', depth)} . {self.variable('s')}[0] . '>'",
            lambda: f"{self.variable('s')}[{self.value('i', depth)} & 1] ?? ''",
            lambda: f"chr(97 + ({self.value('i', depth)} & 7))",
            lambda: f"(string) {self.value('i', depth)}",
            lambda: f"{self.one_of('strtoupper trim strrev')}({self.value('s', depth)})",
            lambda: f"{self.holder()}->s",
            lambda: f"get_class({self.value('o', depth)})",
        )

    def array(self, depth: int) -> str:
        return self.pick(
            lambda: f"[{self.value('i', depth)}, {self.value('m', depth)}]",
            lambda: f"['x' => {self.value('i', depth)}, 'y' => {self.value('m', depth)}]",
            lambda: f"[{self.key()} => {self.value('m', depth)}, 1]",
            lambda: f"[&{self.variable('i')}, {self.value('s', depth)}]",
            lambda: f"array_slice({self.value('a', depth)}, 0, 4)",
            lambda: f"{self.value('a', depth)} + {self.value('a', depth)}",
            lambda: f"array_map(fn($p) => {self.value('i', depth)}, [1, 2])",
            lambda: f"{self.holder()}->a",
        )

    def instance(self, depth: int) -> str:
        return self.pick(lambda: f"clone {self.holder()}", lambda: f"{self.holder()}->o ?? new Base", self.holder,
                         lambda: self.dice.choice(LITERALS["o"]))

    def anything(self, depth: int) -> str:
        return self.pick(
            lambda: self.value(self.dice.choice(TYPES), depth), lambda: self.value(self.dice.choice(TYPES), depth),
            lambda: self.condition(depth),
            lambda: f"{self.value('a', depth)}[{self.key()}]",
            lambda: f"{self.value('o', depth)}->area({self.value('m', depth)})",
            lambda: f"{self.holder()}->o?->m",
            lambda: f"{self.dice.choice(['hooked()', '(new Hooked)'])}[{self.key()}]",
            lambda: f"hooked()[{self.key()}] = {self.value('m', depth)}",
            lambda: f"hooked()({self.value('m', depth)}{self.dice.choice(['', ', $n', ', 1, [$n]'])})",
            lambda: f"{self.holder()}->{{['i', 's', 'm', 'x'][$n & 3]}}",
            lambda: f"{self.value('o', depth)}->{self.dice.choice(TYPES)}",
            lambda: f"yield {self.value('m', depth)}" if self.scope.is_generator else "null",
        )

    def condition(self, depth: int = 0) -> str:
        kind = self.one_of("i i i f s s m a o")
        order = "< <= > >= == != === !==" if kind in "ifs" else "=== !=="
        return "(" + self.pick(
            lambda: f"{self.value(kind, depth + 1)} {self.one_of(order)} {self.value(kind, depth + 1)}"
                    if kind not in "ma" else f"{self.value(kind, depth + 1)} === {self.one_of('null [] 1 false')}",
            lambda: f"{self.value('i', depth + 1)} {self.one_of('< > == !==')} {self.value('i', depth + 1)}",
            lambda: f"{self.one_of('isset empty')}({self.place(self.dice.choice(TYPES))})",
            lambda: f"{self.one_of('! (bool)')}{self.value(kind, depth + 1)}",
            lambda: f"{self.one_of('is_int is_string is_array is_object is_null')}({self.value('m', depth + 1)})",
            lambda: f"{self.value(self.one_of('o m'), depth + 1)} instanceof {self.one_of('Base Child Shape Gone')}",
            lambda: f"array_key_exists({self.key()}, {self.value('a', depth + 1)})",
            lambda: f"{self.condition(depth + 1)} {self.one_of('&& ||')} $n & 2",
        ) + ")"

    def block(self, depth: int, most: int = 3) -> str:
        return "{\n" + "".join(self.statement(depth + 1) + "\n" for _ in range(self.dice.randint(1, most))) + "}"

    def simple_statement(self) -> str:
        kind = self.dice.choice(TYPES)
        text = self.place("s")
        return self.pick(
            lambda: f"{self.place(kind)} = {self.value(kind)};", lambda: f"{self.variable(kind)} = {self.value(kind)};",
            lambda: f"{self.place('i')} {self.one_of('+= -= *= |= ^= %=')} {self.value('i')};",
            lambda: f"{self.place('f')} {self.one_of('+= -= *= /=')} {self.value('f')};",
            lambda: f"{text} .= {self.value(self.one_of('s s i'))}; if (isset({text}[40])) {text} = 'cut';",
            lambda: f"{text}[{self.one_of('0 1 $n&3')}] = {self.value('s')}[0] ?? 'z';",
            lambda: f"$m0 = new stdClass; $m1 = (array) $m0; $m0->{kind} = {self.value(kind)}; echo show($m0->{kind});",
            lambda: f"{self.place('a')}[] = {self.value('m')};",
            lambda: f"{self.place('a')}[{self.key()}] = {self.value('m')};",
            lambda: f"unset({self.place('a')}[{self.key()}]);",
            lambda: "unset(%s); %s = $n;" % ((f"{self.variable('a')}[{self.one_of('0 1')} ? 'x' : 'y']",) * 2),
            lambda: f"{self.one_of('array_pop array_shift ksort')}({self.place('a')});",
            lambda: f"[{self.place(kind)}, {self.variable('m')}] = [{self.value(kind)}, {self.variable(kind)}];",
            lambda: f"[{self.variable('m')}, 1 => {self.variable('m')}] = {self.value('a')};".replace(
                "[$", "[0 => $", 1),
            lambda: f"echo show({self.value(kind)});", lambda: f"echo {self.value('s')};",
            lambda: f"{self.call('m', 0)};",
            lambda: f"hooked()[{self.key()}] = {self.value('m')};", lambda: f"hooked()->{kind} = {self.value(kind)};",
            lambda: f"{self.holder()}->{{$n & 1 ? '{kind}' : 'm'}} = {self.value(kind)};",
        )

    def odd_statement(self) -> str:
        kind = self.dice.choice(TYPES)
        name = self.variable(kind)
        return self.pick(
            lambda: f"{name} = &{self.place(kind)};", lambda: f"{self.place(kind)} = &{name};",
            lambda: f"if ($n % 5 == 4) unset({self.place(kind).replace('Base::', '')});",
            lambda: f"global {name};", lambda: "if ($n % 9 == 8) trace();",
            lambda: f"if ({self.condition()}) throw new RuntimeException('thrown');",
            lambda: f"(function () use (&{name}) {{ {name} = {self.dice.choice(LITERALS[kind])}; }})();",
            lambda: f"$m0 = function () use ({name}) {{ return {name}; }}; {name} = $m0();",
            lambda: f"echo show(compact('{name[1:]}'));" if self.chance(0.3) else "",
            lambda: f"if ({self.condition()}) return {self.value(self.scope.result)};" if self.scope.result else "",
            lambda: f"if ({self.condition()}) {self.one_of('break continue')};" if self.scope.loops else "",
        )

    def loop(self, depth: int) -> str:
        self.scope.counters += 1
        counter = f"$c{self.scope.counters}"
        key = f"{self.variable('m')} => " if self.chance(0.5) else ""
        value = self.one_of("$m0 $m1 $i0 $i1 &$m1" if self.oddness else "$m0 $m1")
        source = self.one_of("steps(3) " + " ".join(f"{name}($n)" for name in self.generators))
        head = self.pick(
            lambda: f"for ({counter} = 0; {counter} < {self.one_of('2 3 9')}; {counter}++) %s",
            lambda: f"{counter} = 3; while ({counter}-- > 0) %s",
            lambda: f"{counter} = 0; do %s while (++{counter} < 3);",
            lambda: f"foreach (array_slice({self.value('a')}, 0, 4, true) as {key}{value.lstrip('&')}) %s",
            lambda: f"{counter} = 0; foreach ({self.place('a')} as {key}{value}) {{ if (++{counter} > 4) break; %s }}",
            lambda: f"foreach ({source if not self.scope.loops else 'steps(2)'} as {key}$m1) %s",
        )
        self.scope.loops += 1
        before, after = head.rsplit("%s", 1)
        body = self.block(depth)
        self.scope.loops -= 1
        return before + body + after

    def guarded(self, depth: int) -> str:
        text = f"try {self.block(depth)} "
        text += f"catch ({self.one_of('Throwable Error RuntimeException')} $e) {{ echo $e->getLine(); }}"
        loops, self.scope.loops = self.scope.loops, 0
        ending = f" finally {{ {self.simple_statement()} }}" if self.chance(0.4) else ""
        self.scope.loops = loops
        return text + ending

    def selection(self, depth: int) -> str:
        kind, labels = self.dice.choice([("i", "0 1 2 3 7 100 -1 4 5 6"), ("s", "'a' 'x' '' 'k1' 'b' 'c'")])
        chosen = labels.split()[:self.dice.randint(2, 10)]
        cases = "".join(f"case {label}: {self.simple_statement()} {self.one_of('break; break; ;')}\n"
                        for label in chosen)
        return f"switch ({self.value(kind)}) {{\n{cases}default: {self.simple_statement()}\n}}"

    def statement(self, depth: int) -> str:
        if self.chance(0.04 + self.oddness):
            return self.odd_statement()
        if depth > 2 or self.chance(0.65):
            return self.simple_statement()
        return self.pick(
            lambda: f"if {self.condition()} {self.block(depth)}",
            lambda: f"if {self.condition()} {self.block(depth)} else {self.block(depth)}",
            lambda: self.loop(depth), lambda: self.loop(depth), lambda: self.guarded(depth),
            lambda: self.selection(depth) if self.chance(0.4) else self.simple_statement(),
        )

    def body(self, head: str, scope: Scope, parameters: list[str]) -> str:
        self.scope = scope
        is_small = self.chance(0.4)
        count = self.dice.randint(0, 1 if is_small else 6)
        text = "".join(self.statement(3 if is_small else 0) + "\n" for _ in range(count))
        if scope.is_generator:
            text += f"yield {self.value('m')};\n{self.statement(0)}\nyield from [1, 2];\n"
        if not is_small:
            text += f"echo show([{', '.join(self.variable(kind) for kind in TYPES)}]);\n"
        text += f"return {self.value(scope.result or 'm', 2 * is_small)};\n"
        return f"{head} {{\n{self.initializers(text, parameters)}{text}}}\n"

    def initializers(self, text: str, given: list[str]) -> str:
        names = [f"${kind}{index}" for kind in TYPES for index in range(2)]
        wanted = [name for name in names if name in text and name not in given]
        statics = self.oddness and self.chance(0.1)
        prefix = "static " if statics else ""
        return "".join(f"{prefix}{name} = {self.dice.choice(LITERALS[name[1]])}; " for name in wanted) + "\n"

    def define(self, name: str, in_class: bool) -> tuple[Signature, Callable[[], str]]:
        kinds = self.dice.sample(TYPES, self.dice.randint(0, 3))
        signature = Signature(name, kinds, self.dice.choice(TYPES), self.dice.randint(0, len(kinds)))
        signature.by_reference = signature.required > 0 and self.chance(0.2)
        is_typed = self.chance(0.5)
        parts = ["$n"]
        for index, kind in enumerate(kinds):
            default = f" = {LITERALS[kind][1]}" if index >= signature.required else ""
            reference = "&" if signature.by_reference and not index else ""
            parts.append(f"{DECLARED[kind] if is_typed else ''} {reference}${kind}0{default}")
        if self.chance(0.2):
            parts.append("...$a1")
        head = f"function {name}({', '.join(parts)}){': ' + DECLARED[signature.result] if is_typed else ''}"
        given = re.findall(r"\$\w+", head)
        return signature, lambda: self.body(head, Scope(in_class, signature.result), given)

    def main(self) -> str:
        self.scope = Scope()
        steps = [f"echo show({self.call('m', 1)});" for _ in range(4)] + [self.statement(1) for _ in range(2)]
        text = "".join(f"try {{ {step} }} catch (Throwable $e) {{ echo $e->getMessage(), $e->getLine(); }}\n"
                       for step in steps)
        names = " ".join(f"${kind}{index}" for kind in TYPES for index in range(2))
        start = f"try {{ {self.initializers(names, [])} }} catch (LogicException) {{}}"
        return f"for ($n = 0; $n < 40; $n++) {{\n{start}\n{text}echo \"\\n\";\n}}\nBase::$catches = false;\n"

    def program(self) -> str:
        parts = {"declare": "declare(strict_types=1);" if self.chance(0.2) else "", "base": "", "child": ""}
        functions = ""
        for index in range(self.dice.randint(2, 6)):
            in_class = self.chance(0.4)
            signature, body = self.define(f"f{index}", in_class)
            if in_class:
                parts["base"] += body()
                parts["child"] += body() if self.chance(0.5) else ""
            else:
                functions += body()
            (self.methods if in_class else self.functions).append(signature)
            if self.chance(0.15):
                functions += self.body(f"function g{index}($n)", Scope(is_generator=True), [])
                self.generators.append(f"g{index}")
        return PRELUDE % parts + functions + self.main()


def generate(seed: int) -> str:
    dice = random.Random(seed)
    return Generator(dice, dice.choice([0, 0.01, 0.03, 0.1])).program()
