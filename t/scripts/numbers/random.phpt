--TEST--
Seeded generators give PHP's sequences
--FILE--
<?php
mt_srand(42);
echo mt_rand(), ' ', mt_rand(1, 100), ' ', mt_rand(0, PHP_INT_MAX), ' ', str_shuffle('abcdef'), "\n";
foreach (['Mt19937', 'PcgOneseq128XslRr64', 'Xoshiro256StarStar'] as $name) {
    $random = unserialize(serialize(new Random\Randomizer(new ("Random\\Engine\\$name")(7))));
    echo $random->getInt(1, 1000), ' ', $random->getFloat(-1, 2), ' ', $random->getBytesFromString('xyz', 5), ' ',
        implode($random->pickArrayKeys(range(0, 9), 3)), "\n";
}
--EXPECT--
804318771 68 3383774586484163420 bdcefa
616 -0.54738733991535 zyxyz 789
547 1.4963770907845 zxzyz 127
611 0.23496407537932 zyxyy 236
