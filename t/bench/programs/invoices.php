<?php
// A shop turns orders into invoices: value objects, enums, discount rules and tax. Usage: invoices.php [SCALE]

declare(strict_types=1);

namespace Shop;

enum Currency: string
{
    case Euro = 'EUR';
    case Pound = 'GBP';

    public function symbol(): string
    {
        return match ($this) {
            self::Euro => '€',
            self::Pound => '£',
        };
    }
}

enum TaxClass: int
{
    case Exempt = 0;
    case Reduced = 7;
    case Standard = 19;
}

enum Status
{
    case Draft;
    case Placed;
    case Invoiced;
    case Cancelled;

    public function allows(self $next): bool
    {
        return in_array($next, match ($this) {
            self::Draft => [self::Placed, self::Cancelled],
            self::Placed => [self::Invoiced, self::Cancelled],
            default => [],
        }, true);
    }
}

final readonly class Money implements \Stringable
{
    public function __construct(public int $cents, public Currency $currency) {}

    public static function zero(Currency $currency): self
    {
        return new self(0, $currency);
    }

    public function plus(self $other): self
    {
        if ($other->currency !== $this->currency) {
            throw new \InvalidArgumentException('The currencies differ');
        }
        return new self($this->cents + $other->cents, $this->currency);
    }

    public function minus(self $other): self
    {
        return $this->plus($other->times(-1));
    }

    public function times(int|float $factor): self
    {
        return new self((int) round($this->cents * $factor), $this->currency);
    }

    public function __toString(): string
    {
        return $this->currency->symbol() . number_format($this->cents / 100, 2);
    }
}

final readonly class Product
{
    public function __construct(public string $sku, public int $cents, public TaxClass $tax) {}
}

final readonly class Customer
{
    public function __construct(public string $name, public Currency $currency, public int $years) {}
}

final readonly class Line
{
    public function __construct(public Product $product, public int $quantity, public Money $unitPrice) {}

    public function total(): Money
    {
        return $this->unitPrice->times($this->quantity);
    }
}

final class Order
{
    /** @var array<string, Line> */
    private array $lines = [];
    public private(set) Status $status = Status::Draft;

    public function __construct(public readonly int $number, public readonly Customer $customer) {}

    public function add(Product $product, int $quantity): void
    {
        $quantity += $this->lines[$product->sku]->quantity ?? 0;
        $price = new Money($product->cents, $this->customer->currency);
        $this->lines[$product->sku] = new Line($product, $quantity, $price);
    }

    public function lines(): array
    {
        return array_values($this->lines);
    }

    public function moveTo(Status $next): void
    {
        if (!$this->status->allows($next)) {
            throw new \DomainException("Order {$this->number} is {$this->status->name}, so cannot be {$next->name}");
        }
        $this->status = $next;
    }
}

interface Discount
{
    public function on(Line $line, Customer $customer): ?Money;
}

final class BulkDiscount implements Discount
{
    public function __construct(private int $minimum, private float $rate) {}

    public function on(Line $line, Customer $customer): ?Money
    {
        return $line->quantity >= $this->minimum ? $line->total()->times($this->rate) : null;
    }
}

final class LoyaltyDiscount implements Discount
{
    public function on(Line $line, Customer $customer): ?Money
    {
        return $customer->years > 2 ? $line->total()->times(min($customer->years, 8) / 100) : null;
    }
}

final class ThreeForTwo implements Discount
{
    public function __construct(private string $prefix) {}

    public function on(Line $line, Customer $customer): ?Money
    {
        if (!str_starts_with($line->product->sku, $this->prefix)) {
            return null;
        }
        return $line->unitPrice->times(intdiv($line->quantity, 3));
    }
}

final readonly class Invoice
{
    /** @param array<int, Money> $taxes */
    public function __construct(public string $reference, public Money $net, public array $taxes) {}

    public function gross(): Money
    {
        return array_reduce($this->taxes, fn (Money $sum, Money $tax) => $sum->plus($tax), $this->net);
    }
}

final class Billing
{
    /** @param list<Discount> $discounts */
    public function __construct(private array $discounts) {}

    public function invoice(Order $order): Invoice
    {
        $order->moveTo(Status::Invoiced);
        $net = $zero = Money::zero($order->customer->currency);
        $taxes = [];
        foreach ($order->lines() as $line) {
            $amount = $line->total()->minus($this->bestDiscount($line, $order->customer) ?? $zero);
            $rate = $line->product->tax->value;
            $taxes[$rate] = ($taxes[$rate] ?? $zero)->plus($amount->times($rate / 100));
            $net = $net->plus($amount);
        }
        ksort($taxes);
        return new Invoice(reference: sprintf('INV-%06d', $order->number), net: $net, taxes: $taxes);
    }

    private function bestDiscount(Line $line, Customer $customer): ?Money
    {
        $best = null;
        foreach ($this->discounts as $discount) {
            $offer = $discount->on($line, $customer);
            if ($offer !== null && $offer->cents > ($best?->cents ?? 0)) {
                $best = $offer;
            }
        }
        return $best;
    }
}

mt_srand(1);
$products = $customers = $revenue = [];
for ($index = 0; $index < 300; $index++) {
    $sku = ['BOOK', 'FOOD', 'TOOL', 'TOYS'][$index % 4] . "-$index";
    $products[] = new Product($sku, mt_rand(99, 19999), TaxClass::cases()[mt_rand(0, 2)]);
    $customers[] = new Customer("Customer $index", Currency::from($index % 5 ? 'EUR' : 'GBP'), mt_rand(0, 12));
}

$billing = new Billing([new BulkDiscount(10, 0.12), new LoyaltyDiscount(), new ThreeForTwo('BOOK')]);
$checksum = 0;
for ($number = 1, $count = (int) (120000 * (float) ($argv[1] ?? 1)); $number <= $count; $number++) {
    $order = new Order($number, $customers[mt_rand(0, 299)]);
    for ($left = mt_rand(1, 9); $left > 0; $left--) {
        $order->add($products[mt_rand(0, 299)], mt_rand(1, 14));
    }
    $order->moveTo(mt_rand(0, 40) ? Status::Placed : Status::Cancelled);
    try {
        $invoice = $billing->invoice($order);
        $gross = $invoice->gross();
        $revenue[$gross->currency->value] = ($revenue[$gross->currency->value] ?? 0) + $gross->cents;
        $summary = "{$invoice->reference} {$order->customer->name}: $gross";
    } catch (\DomainException $refusal) {
        $summary = $refusal->getMessage();
    }
    $checksum = crc32($checksum . $summary);
}
echo crc32($checksum . json_encode($revenue)), "\n";
