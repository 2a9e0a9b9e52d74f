--TEST--
Arrays behave as an ordered list of pairs, through random changes, and copies stay as they were
--FILE--
<?php
// The model is a string of "key=value" pairs, so it owes nothing to arrays.
final class Model {
    public string $pairs = ';';
    public int $next = 0;

    function set(int|string $key, int $value): void {
        $this->pairs = preg_replace("/;$key=\d+;/", ";$key=$value;", $this->pairs, 1, $found);
        if (!$found) $this->pairs .= "$key=$value;";
        if (is_int($key) && $key >= $this->next) $this->next = $key + 1;
    }

    function remove(int|string $key): void {
        $this->pairs = preg_replace("/;$key=\d+;/", ';', $this->pairs);
    }
}

function pairs(array $array): string {
    $text = ';';
    foreach ($array as $key => $value) $text .= "$key=$value;";
    return $text;
}

$steps = 0;
for ($seed = 1; $seed <= 60; $seed++) {
    mt_srand($seed);
    $array = [];
    $model = new Model;
    $copies = new SplQueue;
    $range = 2 + $seed;
    for ($step = 0; $step < 200; $step++, $steps++) {
        $key = $seed % 3 && mt_rand(0, 2) == 0 ? 'k' . mt_rand(0, $range) : mt_rand(0, $range);
        switch (mt_rand(0, 6)) {
            case 0: $array[] = $step; $model->set($model->next, $step); break;
            case 1: $array[$key] = $step; $model->set($key, $step); break;
            case 2: $array["$key"] = $step; $model->set($key, $step); break;
            case 3: unset($array[$key]); $model->remove($key); break;
            case 4: $slot = &$array[$key]; $slot = $step; unset($slot); $model->set($key, $step); break;
            case 5: $copies[] = (object) ['array' => $array, 'pairs' => $model->pairs]; break;
            case 6: if (isset($array[$key]) !== str_contains($model->pairs, ";$key=")) exit("isset, seed $seed");
        }
        if (pairs($array) !== $model->pairs) exit("seed $seed, step $step");
        if (count($array) !== substr_count($model->pairs, '=')) exit("count, seed $seed");
    }
    foreach ($copies as $copy) {
        if (pairs($copy->array) !== $copy->pairs) exit("a copy changed, seed $seed");
    }
}
echo $steps;
--EXPECT--
12000
