--TEST--
APCu keeps values whole, counts across processes, and makes room when it is full
--INI--
apc.enable_cli=1
apc.shm_size=2M
--FILE--
<?php
apcu_store(['list' => [1, 'é', null], 'object' => new ArrayObject([2.5])]);
echo json_encode([apcu_fetch(['list', 'object', 'absent']), apcu_add('list', 0), apcu_delete(['object', 'absent'])]), "\n";
for ($children = 0; $children < 3; $children++) {
    if (pcntl_fork() > 0) continue;
    for ($i = 0; $i < 2000; $i++) apcu_inc('count');
    exit;
}
while (pcntl_wait($status) > 0);
var_dump(apcu_fetch('count'), apcu_cas('count', 1, 2), apcu_cas('count', 6000, -1), apcu_dec('count'));

for ($i = 0; $i < 500; $i++) apcu_store('rewritten', str_repeat("$i", 10000));
echo json_encode([apcu_fetch('list'), strlen(apcu_fetch('rewritten')), array_column(apcu_cache_info()['cache_list'], 'info')]), "\n";
var_dump(apcu_store('rewritten', str_repeat('x', 3 << 20)), apcu_exists('rewritten'));
for ($i = 0; $i < 100; $i++) apcu_store("key $i", str_repeat('x', 50000));
var_dump(apcu_exists('key 99'), apcu_exists('key 0'), apcu_entry('made', 'strtoupper'), apcu_entry('made', 'strrev'));
--EXPECT--
[{"list":[1,"\u00e9",null],"object":{"0":2.5}},false,["absent"]]
int(6000)
bool(false)
bool(true)
int(-2)
[[1,"\u00e9",null],30000,["list","count","rewritten"]]
bool(false)
bool(false)
bool(true)
bool(false)
string(4) "MADE"
string(4) "MADE"
