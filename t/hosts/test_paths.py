"""A server remembers what file_exists() and its kin have said, and must never answer from an older state."""

import os
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import BUILD, Case

CHANGES = """<?php
chdir('area');
$paths = ['a', 'a/b', 'a/b/', 'a/b/.', 'a/b/c', 'a/b/../b/c', 'link', 'link/c', 'link/../b', 'link/../link/c', 'loop'];
$changes = [
    fn() => mkdir('a'), fn() => touch('a/b'), fn() => unlink('a/b'), fn() => symlink('a/b', 'link'),
    fn() => mkdir('a/b'), fn() => touch('a/b/c'), fn() => chmod('a', 0), fn() => chmod('a', 0755),
    fn() => rename('a', 'z'), fn() => symlink(getcwd() . '/z', 'a'), fn() => rename('z/b/c', 'c'),
    fn() => link('c', 'z/b/c'), fn() => symlink('.', 'new') && rename('new', 'link'), fn() => symlink('loop', 'loop'),
    fn() => exec('rm -r z') === '', fn() => exec('mkdir -p z/b/c') === '',
    function () { for ($i = 0; $i < 9000; $i++) touch('x') && unlink('x'); return rmdir('z/b/c'); },
];
foreach ($changes as $step => $change) {
    if (!$change()) echo "step $step failed\\n";
    foreach ($paths as $path) {
        $type = (int) @fileperms($path) >> 12;
        for ($i = 0; $i < 20; $i++) {
            if ([file_exists($path), is_file($path), is_dir($path)] !== [$type > 0, $type == 8, $type == 4]) {
                echo "step $step: $path\\n";
            }
        }
    }
}
echo 'done';
"""
TURNS = """<?php
$lock = fopen('lock', 'c+');
for ($turn = 0, $wrong = 0; $turn < 400; $turn++) {
    for ($i = 0; $i < 20; $i++) file_exists('index.php');
    flock($lock, LOCK_EX);
    $exists = @fileinode('flag') !== false;
    for ($i = 0; $i < 20; $i++) $wrong += file_exists('flag') !== $exists;
    $exists ? unlink('flag') : touch('flag');
    flock($lock, LOCK_UN);
}
echo $wrong;
"""


class Existence(Case):
    def serve(self, *wrapper: str) -> None:
        (self.folder / "area").mkdir()
        (self.folder / "area").chmod(0o777)
        self.write("fpm.conf", "error_log = fpm.log\n[www]\nlisten = www.sock\npm = static\npm.max_children = 1\n"
                               "user = nobody\nenv[PATH] = /usr/bin:/bin\n")
        self.write("ask.php", "<?php for ($i = 0; $i < $_GET['times']; $i++) $seen = is_file('area/a'); echo +$seen;")
        self.master = self.start(*wrapper, BUILD / "zlife-fpm", "-Fn", "-p", ".", "-y", "fpm.conf")
        self.eventually((self.folder / "www.sock").exists)

    def test_every_kind_of_change_is_seen_at_once(self) -> None:
        self.serve()
        self.write("changes.php", CHANGES)
        self.assertEqual(self.ask("/changes.php").body, "done")

    def test_another_process_s_change_is_seen(self) -> None:
        self.serve()
        self.assertEqual(self.ask("/ask.php?times=50").body, "0")
        self.write("area/a", "")
        self.assertEqual(self.ask("/ask.php?times=1").body, "1")

    def test_threads_see_each_other_s_changes(self) -> None:
        self.write("index.php", TURNS)
        self.start(BUILD / "zlife-cgi", "-n", "-b", "www.sock")
        self.eventually((self.folder / "www.sock").exists)
        with ThreadPoolExecutor(6) as clients:
            self.assertEqual(list(clients.map(lambda _: self.ask("/index.php").body, range(12))), ["0"] * 12)

    @unittest.skipUnless(os.system("unshare --mount true 2>/dev/null") == 0, "needs a mount namespace")
    def test_a_mount_is_seen(self) -> None:
        self.serve("unshare", "--mount")
        self.write("area/a", "")
        self.assertEqual(self.ask("/ask.php?times=50").body, "1")
        self.output("nsenter", "-m", f"-t{self.master.pid}", "mount", "-t", "tmpfs", "none", self.folder / "area")
        self.assertEqual(self.ask("/ask.php?times=1").body, "0")
