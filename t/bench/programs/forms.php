<?php
// Sign-up forms are normalised and validated against a schema of nested arrays. Usage: forms.php [SCALE]

declare(strict_types=1);

namespace Forms;

final class Errors implements \Countable
{
    private array $messages = [];

    public function add(array $path, string $template, array $parameters = []): void
    {
        $this->messages[implode('.', $path)][] = strtr($template, $parameters);
    }

    public function count(): int
    {
        return count($this->messages);
    }

    public function toArray(): array
    {
        return $this->messages;
    }
}

abstract class Field
{
    private bool $required = true;
    private mixed $default = null;
    private array $checks = [];

    public function optional(mixed $default = null): static
    {
        $this->required = false;
        $this->default = $default;
        return $this;
    }

    public function check(callable $test, string $message): static
    {
        $this->checks[] = ['test' => $test, 'message' => $message];
        return $this;
    }

    public function process(mixed $input, array $path, Errors $errors): mixed
    {
        if ($input === null || $input === '' || $input === []) {
            if ($this->required) {
                $errors->add($path, 'is required');
            }
            return $this->default;
        }
        $value = $this->convert($input, $path, $errors);
        if ($value === null) {
            $errors->add($path, 'cannot be this {type}', ['{type}' => get_debug_type($input)]);
            return null;
        }
        foreach ($this->checks as ['test' => $test, 'message' => $message]) {
            if (!$test($value)) {
                $errors->add($path, $message);
            }
        }
        return $value;
    }

    abstract protected function convert(mixed $input, array $path, Errors $errors): mixed;
}

class Text extends Field
{
    public function length(int $least, int $most): static
    {
        $fits = fn (string $text) => mb_strlen($text) >= $least && mb_strlen($text) <= $most;
        return $this->check($fits, "must have $least to $most characters");
    }

    public function oneOf(string ...$choices): static
    {
        return $this->check(fn (string $text) => in_array($text, $choices, true), 'is not one of the choices');
    }

    protected function convert(mixed $input, array $path, Errors $errors): ?string
    {
        return is_scalar($input) ? preg_replace('/\s{2,}/', ' ', trim((string) $input)) : null;
    }
}

final class Email extends Text
{
    protected function convert(mixed $input, array $path, Errors $errors): ?string
    {
        $parts = explode('@', parent::convert($input, $path, $errors) ?? '');
        return count($parts) === 2 && str_contains($parts[1], '.') ? $parts[0] . '@' . strtolower($parts[1]) : null;
    }
}

final class Number extends Field
{
    public function between(int|float $least, int|float $most): static
    {
        return $this->check(fn ($number) => $number >= $least && $number <= $most, "must be from $least to $most");
    }

    protected function convert(mixed $input, array $path, Errors $errors): int|float|null
    {
        if (is_string($input)) {
            $input = str_replace(',', '.', trim($input));
        }
        return is_numeric($input) ? $input + 0 : null;
    }
}

final class Flag extends Field
{
    protected function convert(mixed $input, array $path, Errors $errors): ?bool
    {
        return match (is_string($input) ? strtolower($input) : $input) {
            true, 1, '1', 'on', 'yes' => true,
            false, 0, '0', 'off', 'no' => false,
            default => null,
        };
    }
}

final class ListOf extends Field
{
    public function __construct(private Field $item) {}

    protected function convert(mixed $input, array $path, Errors $errors): ?array
    {
        if (!is_array($input)) {
            return null;
        }
        $items = [];
        foreach (array_values($input) as $index => $item) {
            $items[] = $this->item->process($item, [...$path, $index], $errors);
        }
        return array_values(array_filter($items, fn ($item) => $item !== null));
    }
}

final class Group extends Field
{
    /** @param array<string, Field> $fields */
    public function __construct(private array $fields) {}

    protected function convert(mixed $input, array $path, Errors $errors): ?array
    {
        if (!is_array($input)) {
            return null;
        }
        foreach (array_keys(array_diff_key($input, $this->fields)) as $name) {
            $errors->add($path, 'has no field {name}', ['{name}' => $name]);
        }
        $values = [];
        foreach ($this->fields as $name => $field) {
            $values[$name] = $field->process($input[$name] ?? null, [...$path, $name], $errors);
        }
        return $values;
    }
}

function flatten(array $values, string $prefix = ''): array
{
    $flat = [];
    foreach ($values as $key => $value) {
        if (is_array($value)) {
            $flat += flatten($value, "$prefix$key.");
        } else {
            $flat[$prefix . $key] = $value;
        }
    }
    return $flat;
}

function pick(mixed ...$choices): mixed
{
    return $choices[mt_rand(0, count($choices) - 1)];
}

function submission(int $number): array
{
    $address = fn () => [
        'street' => mt_rand(1, 200) . pick(' High Street', '  Rue de l’Église ', ' Hauptstraße'),
        'postcode' => mt_rand(0, 20) ? (string) mt_rand(10000, 99999) : 'none',
        'country' => mt_rand(0, 20) ? pick('DE', 'FR', 'GB') : 'Atlantis',
    ];
    return [
        'name' => pick(' Zoë', 'Amir ', 'Mary  Ann', 'José') . " $number",
        'email' => "member$number" . (mt_rand(0, 15) ? pick('@Example.org', '@example.com ') : ''),
        'age' => mt_rand(0, 15) ? pick(mt_rand(16, 90), (string) mt_rand(16, 90)) : 'old',
        'newsletter' => pick('on', 'No', true, null, '0'),
        'addresses' => array_map($address, range(1, mt_rand(1, 3))),
        'profile' => ['height' => pick('1,82', 1.65, ''), 'tags' => array_slice(['php', ' c ', 'sql'], mt_rand(0, 3))],
    ] + (mt_rand(0, 30) ? [] : ['admin' => '1']);
}

$schema = new Group([
    'name' => (new Text())->length(2, 40),
    'email' => (new Email())->length(5, 80),
    'age' => (new Number())->between(18, 120)->check('is_int', 'must be whole'),
    'newsletter' => (new Flag())->optional(false),
    'addresses' => new ListOf(new Group([
        'street' => (new Text())->length(3, 60),
        'postcode' => (new Text())->check(ctype_digit(...), 'must be digits'),
        'country' => (new Text())->oneOf('DE', 'FR', 'GB'),
    ])),
    'profile' => new Group([
        'height' => (new Number())->between(0.5, 2.5)->optional(),
        'tags' => (new ListOf((new Text())->length(1, 12)))->optional([]),
    ]),
]);

mt_srand(3);
$submissions = array_map(submission(...), range(1, 1000));
$checksum = 0;
for ($left = (int) (130000 * (float) ($argv[1] ?? 1)); $left > 0; $left--) {
    $errors = new Errors();
    $values = $schema->process($submissions[$left % 1000], [], $errors);
    $checksum = crc32($checksum . json_encode(count($errors) ? $errors->toArray() : flatten($values)));
}
echo $checksum, "\n";
