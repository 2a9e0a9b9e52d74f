<?php
// A data mapper builds SQL, turns rows into entities and finds what changed in them. Usage: queries.php [SCALE]

declare(strict_types=1);

namespace Mapper;

interface Condition
{
    public function toSql(array &$bindings): string;
}

function quote(string $name): string
{
    return implode('.', array_map(fn (string $part) => $part === '*' ? $part : "`$part`", explode('.', $name)));
}

final readonly class Comparison implements Condition
{
    public function __construct(private string $column, private string $operator, private mixed $value) {}

    public function toSql(array &$bindings): string
    {
        if ($this->value === null) {
            return quote($this->column) . ($this->operator === '=' ? ' IS NULL' : ' IS NOT NULL');
        }
        $bindings[] = $this->value instanceof \BackedEnum ? $this->value->value : $this->value;
        return quote($this->column) . " {$this->operator} ?";
    }
}

final readonly class Membership implements Condition
{
    public function __construct(private string $column, private array $values) {}

    public function toSql(array &$bindings): string
    {
        array_push($bindings, ...$this->values);
        return sprintf('%s IN (%s)', quote($this->column), implode(', ', array_fill(0, count($this->values), '?')));
    }
}

final readonly class Junction implements Condition
{
    public function __construct(private string $word, private array $conditions) {}

    public function toSql(array &$bindings): string
    {
        $parts = [];
        foreach ($this->conditions as $condition) {
            $parts[] = $condition->toSql($bindings);
        }
        return count($parts) === 1 ? $parts[0] : '(' . implode(" {$this->word} ", $parts) . ')';
    }
}

final class Query
{
    private array $joins = [];
    private array $conditions = [];
    private array $order = [];
    private ?int $limit = null;

    public function __construct(private string $table, private array $columns = ['*']) {}

    public function join(string $table, string $left, string $right): self
    {
        $this->joins[] = compact('table', 'left', 'right');
        return $this;
    }

    public function where(string $column, string $operator, mixed $value): self
    {
        $this->conditions[] = is_array($value)
            ? new Membership($column, $value)
            : new Comparison($column, $operator, $value);
        return $this;
    }

    public function whereAny(\Closure $build): self
    {
        $this->conditions[] = new Junction('OR', $build(new self($this->table))->conditions);
        return $this;
    }

    public function when(bool $condition, \Closure $build): self
    {
        return $condition ? $build($this) : $this;
    }

    public function orderBy(string $column, bool $descending = false): self
    {
        $this->order[] = quote($column) . ($descending ? ' DESC' : ' ASC');
        return $this;
    }

    public function limit(int $limit): self
    {
        $this->limit = $limit;
        return $this;
    }

    public function compile(): array
    {
        $bindings = [];
        $sql = 'SELECT ' . implode(', ', array_map(quote(...), $this->columns)) . ' FROM ' . quote($this->table);
        foreach ($this->joins as $join) {
            $sql .= ' JOIN ' . quote($join['table']) . ' ON ' . quote($join['left']) . ' = ' . quote($join['right']);
        }
        if ($this->conditions) {
            $sql .= ' WHERE ' . (new Junction('AND', $this->conditions))->toSql($bindings);
        }
        if ($this->order) {
            $sql .= ' ORDER BY ' . implode(', ', $this->order);
        }
        return [$this->limit === null ? $sql : "$sql LIMIT {$this->limit}", $bindings];
    }
}

enum State: string
{
    case Open = 'open';
    case Waiting = 'waiting';
    case Closed = 'closed';
}

final class Ticket
{
    public int $id;
    public string $subject;
    public State $state;
    public ?int $ownerId;
    public float $hoursSpent;
    public bool $isUrgent;
    public array $labels;

    public function work(float $hours): void
    {
        $this->hoursSpent += $hours;
        if ($this->hoursSpent > 30 && !$this->isUrgent) {
            $this->state = State::Closed;
        }
    }
}

final class Hydrator
{
    private array $fields = [];
    private array $entities = [];
    private array $originals = [];

    public function __construct(private string $class)
    {
        foreach ((new \ReflectionClass($class))->getProperties() as $property) {
            $column = strtolower(preg_replace('/[A-Z]/', '_$0', $property->name));
            $this->fields[$column] = [$property->name, $property->getType()->getName()];
        }
    }

    public function hydrate(array $row): object
    {
        if (isset($this->entities[$row['id']])) {
            return $this->entities[$row['id']];
        }
        $entity = new $this->class();
        foreach ($this->fields as $column => [$property, $type]) {
            $entity->$property = $row[$column] === null ? null : self::cast($row[$column], $type);
        }
        $this->originals[spl_object_id($entity)] = get_object_vars($entity);
        return $this->entities[$row['id']] = $entity;
    }

    public function flush(): array
    {
        $changes = [];
        foreach ($this->entities as $id => $entity) {
            $original = $this->originals[spl_object_id($entity)];
            foreach ($this->fields as $column => [$property]) {
                if ($entity->$property !== $original[$property]) {
                    $changes[$id][$column] = $entity->$property;
                }
            }
        }
        $this->entities = $this->originals = [];
        return $changes;
    }

    private static function cast(string $value, string $type): mixed
    {
        return match ($type) {
            'int' => (int) $value,
            'float' => (float) $value,
            'bool' => $value === '1',
            'string' => $value,
            'array' => $value === '' ? [] : explode(',', $value),
            default => $type::from($value),
        };
    }
}

mt_srand(4);
$table = array_map(fn (int $id) => [
    'id' => (string) $id,
    'subject' => "Printer $id is out of paper",
    'state' => State::cases()[mt_rand(0, 2)]->value,
    'owner_id' => mt_rand(0, 3) ? (string) mt_rand(1, 40) : null,
    'hours_spent' => (string) (mt_rand(0, 160) / 4),
    'is_urgent' => (string) mt_rand(0, 1),
    'labels' => ['', 'hardware', 'hardware,office', 'billing,refund,vip'][mt_rand(0, 3)],
], range(1, 2000));

$hydrator = new Hydrator(Ticket::class);
$checksum = 0;
for ($left = (int) (45000 * (float) ($argv[1] ?? 1)); $left > 0; $left--) {
    $size = mt_rand(5, 20);
    [$sql, $bindings] = (new Query('tickets', ['tickets.*', 'users.name']))
        ->join('users', 'users.id', 'tickets.owner_id')
        ->where('tickets.state', '<>', State::Closed)
        ->when($left % 3 === 0, fn (Query $query) => $query->where('users.team', 'in', range(1, $size)))
        ->whereAny(fn (Query $any) => $any->where('owner_id', '=', null)->where('hours_spent', '>', $size))
        ->orderBy('is_urgent', descending: true)
        ->limit($size)
        ->compile();
    $tickets = array_map($hydrator->hydrate(...), array_slice($table, mt_rand(0, 1980), $size));
    usort($tickets, fn (Ticket $a, Ticket $b) => [$b->isUrgent, $a->id] <=> [$a->isUrgent, $b->id]);
    foreach (array_filter($tickets, fn (Ticket $ticket) => $ticket->state === State::Open) as $ticket) {
        $ticket->work(0.5 * count($ticket->labels));
    }
    $checksum = crc32($checksum . $sql . json_encode([$bindings, $tickets[0]->id, $hydrator->flush()]));
}
echo $checksum, "\n";
