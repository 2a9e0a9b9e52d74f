--TEST--
BCMath's sums and close divisions, done in decimal, agree with its products, done in binary
--FILE--
<?php
mt_srand(3);
function digits(int $count): string {
    for ($text = (string) mt_rand(1, 9); --$count;) $text .= ['0', '9', '9', mt_rand(0, 9)][mt_rand(0, 3)];
    return $text;
}
for ($i = 0; $i < 2000; $i++) {
    [$divisor, $quotient, $remainder] = [digits(mt_rand(130, 150)), digits(mt_rand(1, 45)), digits(mt_rand(1, 129))];
    $product = bcmul($divisor, $quotient);
    $dividend = bcadd($product, $remainder);
    if (bcsub($remainder, $dividend) !== "-$product" || bcsub($dividend, $dividend, 1) !== '0.0') exit("sum $i");
    if (bcdivmod("-$dividend", $divisor) !== ["-$quotient", "-$remainder"]) exit("division $i");
}
echo $i;
--EXPECT--
2000
