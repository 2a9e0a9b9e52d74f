"""A server's requests take turns on the processors, and none is ever kept out for long."""

import os
from pathlib import Path
from statistics import median

from support import read_reply
from test_fpm import Pool

CLIENTS = 8


class Turns(Pool):
    def setUp(self) -> None:
        super().setUp()
        usable = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(usable)})  # The server inherits it, and so has two turns.
        try:
            self.serve(f"pm.max_children = {CLIENTS + 1}")
        finally:
            os.sched_setaffinity(0, usable)
        self.ask("/pid.php")

    def ask_at_once(self, url: str) -> list[str]:
        return [read_reply(each).body for each in [self.send(f"{url}?{i}") for i in range(CLIENTS)]]

    def test_busy_requests_run_a_few_at_a_time(self) -> None:
        self.write("busy.php", "<?php echo $start = hrtime(true), ' '; "
                               "while (($now = hrtime(true)) < $start + 2e7); echo $now;")

        def usual_overlap() -> float:
            spans = [[int(time) for time in body.split()] for body in self.ask_at_once("/busy.php")]
            return median(sum(start <= instant < end for start, end in spans) for instant, _ in spans)

        self.eventually(lambda: usual_overlap() <= 2)

    def test_blocked_requests_keep_nobody_out(self) -> None:
        self.write("sleep.php", "<?php echo hrtime(true); usleep(90000);")

        def spread() -> int:
            starts = [int(body) for body in self.ask_at_once("/sleep.php")]
            return max(starts) - min(starts)

        self.eventually(lambda: spread() < 80e6)  # All began before the first had ended.

    def test_nor_do_endless_ones(self) -> None:
        self.write("spin.php", "<?php touch('began' . $_SERVER['QUERY_STRING']); while (!is_file('go')); echo 'done';")
        self.write("go.php", "<?php touch('go');")
        spinning = [self.send(f"/spin.php?{i}") for i in range(CLIENTS)]
        self.eventually(lambda: len(list(self.folder.glob("began*"))) == CLIENTS)
        self.ask("/go.php")
        self.assertEqual([read_reply(each).body for each in spinning], ["done"] * CLIENTS)

    def test_the_memory_of_a_burst_is_given_back(self) -> None:
        self.write("fill.php", "<?php for ($i = 0; $i < 6000; $i++) $all[] = str_repeat('x', 900 + $i % 2); "
                               "require 'wait.php';")
        status = Path(f"/proc/{self.ask('/pid.php').body}/statm")
        waiting = [self.send(f"/fill.php?{i}") for i in range(CLIENTS)]
        self.eventually(lambda: len(list(self.folder.glob("began*"))) == CLIENTS)
        pages = int(status.read_text().split()[1])
        self.write("go", "")
        self.assertEqual([read_reply(each).body for each in waiting], ["done"] * CLIENTS)
        if os.environ.get("ZLIFE_ALLOC") != "system":
            self.eventually(lambda: int(status.read_text().split()[1]) < pages - 5 * 1400)
        self.assertEqual(self.ask_at_once("/fill.php"), ["done"] * CLIENTS)
