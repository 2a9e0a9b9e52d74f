--TEST--
An ArrayObject's iterators keep their place while it changes
--FILE--
<?php
$object = new ArrayObject(array_combine(range('a', 'h'), range(1, 8)));
$iterator = $object->getIterator();
$iterator->seek(6);
foreach (range('a', 'e') as $key) unset($object[$key]);
for ($i = 0; $i < 50; $i++) $object["k$i"] = $i;
echo $iterator->key(), ' ', count($iterator), "\n";
$object = new ArrayObject(['list' => [1]], ArrayObject::ARRAY_AS_PROPS);
$object->list[] = 2;
$object['other']['deep'] = 3;
echo json_encode($object), ' ', serialize($object), "\n";
try {
    $object->uksort(fn () => $object['x'] = 1);
} catch (Error $error) {
    echo $error->getMessage(), "\n";
}
--EXPECT--
g 53
{"list":[1,2],"other":{"deep":3}} O:11:"ArrayObject":4:{i:0;i:2;i:1;a:2:{s:4:"list";a:2:{i:0;i:1;i:1;i:2;}s:5:"other";a:1:{s:4:"deep";i:3;}}i:2;a:0:{}i:3;N;}
Modification of ArrayObject during sorting is prohibited
