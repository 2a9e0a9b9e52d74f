--TEST--
Lists, heaps and storages behave under nested loops and changes
--FILE--
<?php
$queue = new SplQueue;
foreach ([1, 2, 3] as $value) $queue[] = $value;
foreach ($queue as $outer) foreach ($queue as $inner) echo "$outer$inner ";
foreach ($queue as $key => $value) {
    if ($value < 3) $queue[] = $value + 10;
    echo "$key=$value ";
}
$queue->add(1, 'x');
unset($queue[3]);
echo json_encode(iterator_to_array($queue)), "\n";

$heap = new SplPriorityQueue;
foreach (str_split('abcdefghij') as $index => $letter) $heap->insert($letter, $index % 3);
echo implode(iterator_to_array(clone $heap)), ' ', count($heap), "\n";

$fixed = SplFixedArray::fromArray([2 => 'c']);
$copy = $fixed->toArray();
$fixed[0] = 'a';
$fixed->setSize(2);
echo json_encode([$fixed, $copy]), "\n";

$storage = new SplObjectStorage;
$storage[$queue] = 'first';
$storage[$heap] = 'second';
$other = clone $storage;
$other[$heap] = 'changed';
$other->removeAllExcept($storage);
echo $storage[$heap], ' ', $other[$heap], "\n";
--EXPECT--
11 12 13 21 22 23 31 32 33 0=1 1=2 2=3 3=11 4=12 [1,"x",2,11,12]
cifehbadjg 10
[["a",null],[null,null,"c"]]
second changed
