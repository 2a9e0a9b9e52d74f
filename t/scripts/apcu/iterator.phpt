--TEST--
APCUIterator walks, adds up and deletes the entries that match
--INI--
apc.enable_cli=1
--FILE--
<?php
function show(callable $action): void {
    try {
        echo json_encode($action(), JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE), "\n";
    } catch (Throwable $e) {
        echo $e::class, ': ', $e->getMessage(), "\n";
    }
}
apcu_store(['user:1' => 'Ada', 'user:2' => [2], 'page' => 3], null, 100);
apcu_fetch('user:1');
$sorted = function (APCUIterator $entries): array {
    $all = iterator_to_array($entries);
    ksort($all);
    return $all;
};
show(fn() => $sorted(new APCUIterator('/^user:/', APC_ITER_VALUE | APC_ITER_NUM_HITS | APC_ITER_TTL)));
show(fn() => $sorted(new APCUIterator(['page', 'none'], APC_ITER_KEY | APC_ITER_TYPE)));
$all = new APCUIterator();
show(fn() => [$all->getTotalCount(), $all->getTotalHits(), $all->getTotalSize() > 0, array_keys($all->current())]);
show(fn() => [apcu_delete(new APCUIterator('/1$/', APC_ITER_KEY)), array_keys($sorted(new APCUIterator()))]);
foreach ($rest = new APCUIterator() as $key => $entry) apcu_delete($key);
show(fn() => [apcu_cache_info(true)['num_entries'], $rest->valid()]);
show(fn() => $rest->current());
show(fn() => (new ReflectionClass(APCUIterator::class))->newInstanceWithoutConstructor()->valid());
--EXPECT--
{"user:1":{"value":"Ada","num_hits":1,"ttl":100},"user:2":{"value":[2],"num_hits":0,"ttl":100}}
{"page":{"type":"user","key":"page"}}
[3,1,true,["type","key","value","num_hits","mtime","creation_time","deletion_time","access_time","ref_count","mem_size","ttl"]]
[true,["page","user:2"]]
[0,false]
Error: Cannot call current() on invalid iterator
Error: Trying to use uninitialized APCUIterator
