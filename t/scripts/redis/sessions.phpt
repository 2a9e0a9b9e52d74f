--TEST--
Sessions in Redis pass between processes, and with locking no update is lost
--INI--
session.save_handler=redis
session.use_cookies=0
session.cache_limiter=
redis.session.locking_enabled=1
redis.session.lock_retries=-1
redis.session.lock_wait_time=500
--FILE--
<?php
session_save_path('unix://' . getenv('ZLIFE_TEST_REDIS') . '?database=2&prefix=site:');
for ($children = 0; $children < 3; $children++) {
    if (pcntl_fork() > 0) continue;
    for ($i = 0; $i < 30; $i++) {
        session_id('visitor');
        session_start();
        $_SESSION = ['count' => ($_SESSION['count'] ?? 0) + 1, 'bytes' => "%s \0"];
        session_write_close();
    }
    exit;
}
while (pcntl_wait($status) > 0);
session_id('visitor');
session_start();
$log[] = $_SESSION;
session_destroy();
session_id('visitor');
session_start(['read_and_close' => true]);
$log[] = $_SESSION;
session_save_path('unix://' . __DIR__ . '/nobody');
$log[] = @session_start();
echo json_encode($log);
--EXPECT--
[{"count":90,"bytes":"%s \u0000"},[],false]
