"""zlife-fpm: pools, limits, pages and signals, directly and behind nginx and httpd."""

import fcntl
import hashlib
import json
import os
import signal
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from xml.etree import ElementTree

from cluster import free_port, httpd
from support import BUILD, ROOT, Case, fetch, read_reply

AS_ROOT = unittest.skipUnless(os.geteuid() == 0, "changes user")
FPM = BUILD / "zlife-fpm"
UPLOAD = b"--x\r\nContent-Disposition: form-data; name=f; filename=a\r\n\r\n%b\r\n--x--\r\n"


class Pool(Case):
    def configure(self, *lines: str) -> None:
        common = ["[global]", "error_log = fpm.log", "pid = fpm.pid", "[www]", "listen = $pool.sock", "pm = static",
                  "pm.max_children = 4", "pm.status_path = /status", "ping.path = /ping"]
        self.write("fpm.conf", "\n".join([*common, *lines, ""]))

    def serve(self, *lines: str) -> None:
        self.configure(*lines)
        self.write("pid.php", "<?php echo getmypid();")
        self.write("wait.php", "<?php touch('began' . $_SERVER['QUERY_STRING']); "
                               "while (!file_exists('go')) usleep(10000); echo 'done';")
        self.master = self.start(FPM, "-FR", "-p", self.folder, "-y", self.folder / "fpm.conf", "-d", "precision=5")
        self.eventually(lambda: "ready to handle" in self.read("fpm.log"))

    def status(self, name: str) -> object:
        return json.loads(self.ask("/status?json").body)[name]

    def workers(self) -> list[str]:
        return Path(f"/proc/{self.master.pid}/task/{self.master.pid}/children").read_text().split()

    def reload(self) -> None:
        count = self.read("fpm.log").count("ready to handle")
        self.master.send_signal(signal.SIGUSR2)
        self.eventually(lambda: self.read("fpm.log").count("ready to handle") > count)


class Configuration(Pool):
    def test_mistakes_are_named(self) -> None:
        mistakes = {
            "pm.max_childs = 1": "'pm.max_childs' is an unknown entry",
            "pm.max_children = many": "'pm.max_children' is not a number",
            "request_terminate_timeout = 5x": "is not a time",
            "clear_env = perhaps": "is neither yes nor no",
            "pm = dynamic": "pm.min_spare_servers must be a positive value",
            "user = no-such-user": "cannot get uid for user 'no-such-user'",
            "request_slowlog_timeout = 1": "'slowlog' must be specified",
            "access.format = %z": "access.format is wrong at '%z'",
            "listen.allowed_clients = localhost": "must be IP addresses",
            "[other]\nlisten = www.sock": "already used by another pool",
            "include = fpm.conf": "nested too deeply",
            "a = (": "syntax error",
        }
        for line, message in mistakes.items():
            self.configure(line)
            done = self.run_program(FPM, "-tRn", "-p", self.folder, "-y", "fpm.conf")
            self.assertEqual(done.returncode, 78, line)
            self.assertIn(message, done.stderr)

    @AS_ROOT
    def test_it_does_not_run_scripts_as_root_unasked(self) -> None:
        self.configure()
        self.assertIn("other than root", self.run_program(FPM, "-tn", "-y", "fpm.conf").stderr)

    def test_the_shipped_pool_is_sound_even_with_a_bom_and_crlf(self) -> None:
        self.write("pool.d/www.conf", "\ufeff" + (ROOT / "conf/www.conf").read_text().replace("\n", "\r\n"))
        self.write("fpm.conf", "error_log = fpm.log\ninclude = pool.d/*.conf\n")
        self.assertIn("successful", self.run_program(FPM, "-tn", "-p", self.folder, "-y", "fpm.conf").stderr)

    def test_each_pool_has_its_own_settings_and_environment(self) -> None:
        self.write("php.ini", "disable_functions = system\n")
        self.write("show.php", """<?php echo json_encode([PHP_SAPI, getenv('SITE'), getenv('PATH'),
            ini_get('precision'), ini_get('memory_limit'), ini_set('memory_limit', '1G'),
            ini_set('display_errors', '0'), array_map('function_exists', ['system', 'exec'])]);""")
        self.serve("env[SITE] = $pool-site", "php_admin_value[memory_limit] = 32M", "php_flag[display_errors] = on",
                   "php_admin_value[disable_functions] = exec",
                   "[two]", "listen = two.sock", "pm = static", "pm.max_children = 1", "clear_env = no")
        self.assertEqual(json.loads(self.ask("/show.php").body),
                         ["fpm-fcgi", "www-site", False, "5", "32M", False, "1", [False, False]])
        self.assertEqual(json.loads(self.ask("/show.php", "two").body),
                         ["fpm-fcgi", False, os.environ["PATH"], "5", "128M", "128M", "0", [False, True]])

    @AS_ROOT
    def test_a_pool_has_its_user_and_its_socket_an_owner(self) -> None:
        self.write("who.php", "<?php echo posix_geteuid(), ' ', implode(',', posix_getgroups()), ' ', getenv('USER');")
        self.serve("user = nobody", "listen.owner = www-data", "listen.mode = 0640")
        self.assertEqual(self.ask("/who.php").body, "65534 65534 nobody")
        path = self.folder / "www.sock"
        self.assertEqual((path.owner(), path.stat().st_mode & 0o777), ("www-data", 0o640))

    @AS_ROOT
    def test_a_pool_may_be_in_a_chroot(self) -> None:
        self.write("jail/in.php", "<?php echo implode(' ', scandir('/')), ' ', gmp_strval(gmp_pow(2, 8));")
        self.serve("user = nobody", "chroot = jail")
        self.assertEqual(self.ask("/in.php", SCRIPT_FILENAME="/in.php").body, ". .. in.php 256")

    def test_user_ini_and_parameters_change_settings_but_not_an_administrators(self) -> None:
        self.write(".user.ini", "precision = 7\nmemory_limit = 1G\n")
        self.write("a/.user.ini", "precision = 8\n")
        self.write("a/show.php", "<?php echo implode(' ', array_map('ini_get', ['precision', 'memory_limit', "
                                 "'user_agent', 'allow_url_fopen']));")
        self.serve("php_admin_value[memory_limit] = 32M")
        reply = self.ask("/a/show.php", PHP_VALUE="user_agent=me\nmemory_limit=2G", PHP_ADMIN_VALUE="allow_url_fopen=0")
        self.assertEqual(reply.body, "8 32M me 0")
        self.assertEqual(self.ask("/a/show.php").body, "8 32M  1")

    def test_user_ini_can_only_narrow_open_basedir(self) -> None:
        for name, value in ("wider", "/"), ("emptied", ""), ("narrower", f"{self.folder}/narrower"):
            self.write(f"{name}/.user.ini", f'open_basedir = "{value}"')
            self.write(f"{name}/show.php", "<?php echo ini_get('open_basedir');")
        self.serve(f"php_value[open_basedir] = {self.folder}")
        self.assertEqual([self.ask(f"/{name}/show.php").body for name in ("wider", "emptied", "narrower")],
                         [str(self.folder), str(self.folder), f"{self.folder}/narrower"])
        self.assertEqual(self.ask("/wider/show.php", PHP_VALUE="open_basedir=/").body, "/")

    def test_logged_messages_stay_apart(self) -> None:
        self.write("log.php", "<?php error_log('one'); error_log('two');")
        self.serve()
        self.assertEqual([self.ask("/log.php").errors for _ in range(2)], ["PHP message: one; PHP message: two"] * 2)

    def test_text_from_a_wrapper_compiles_once_and_edits_are_seen(self) -> None:
        self.write("main.php", "<?php include 'php://filter/resource=part.php'; echo part(), part();")
        self.serve()
        for word in "a", "b", "a", "a":
            self.write("part.php", f"<?php function part() {{ static $count = 0; return '{word}' . ++$count; }}")
            self.assertEqual(self.ask("/main.php").body, f"{word}1{word}2")

    def test_only_listed_extensions_run(self) -> None:
        self.write("upload.jpg", "<?php echo 'ran';")
        self.serve()
        for url in "/upload.jpg", "/upload.jpg/x.php", "/upload.jpg\0.php":
            reply = self.ask(url)
            self.assertEqual((reply.head[:11], reply.body), ("Status: 403", "Access denied.\n"))
            self.assertIn("security.limit_extensions", reply.errors)
        self.assertEqual(self.ask("/none.php").body, "File not found.\n")

    def test_only_allowed_clients_are_served(self) -> None:
        port = free_port()
        self.serve(f"listen = 127.0.0.1:{port}", "listen.allowed_clients = 127.0.0.2")
        front = self.nginx(f"127.0.0.1:{port}")
        self.assertEqual(fetch(front, "/ping")[0], 502)
        self.configure(f"listen = 127.0.0.1:{port}", "listen.allowed_clients = ::1, 127.0.0.1")
        self.reload()
        self.assertEqual(fetch(front, "/ping"), (200, b"pong"))

    def test_it_becomes_a_daemon_once_it_is_ready(self) -> None:
        self.configure()
        self.output(FPM, "-Rn", "-p", self.folder, "-y", "fpm.conf")
        try:
            self.assertEqual(self.ask("/ping").body, "pong")
            self.assertIn("Address already in use", self.run_program(FPM, "-Rn", "-p", ".", "-y", "fpm.conf").stderr)
        finally:
            os.kill(int(self.read("fpm.pid")), signal.SIGTERM)
        self.eventually(lambda: "bye-bye" in self.read("fpm.log"))
        self.assertFalse((self.folder / "fpm.pid").exists() or (self.folder / "www.sock").exists())


class Workers(Pool):
    def test_a_dynamic_pool_grows_to_its_limit_and_shrinks(self) -> None:
        self.serve("pm = dynamic", "pm.min_spare_servers = 1", "pm.max_spare_servers = 2", "pm.status_listen = st.sock")
        connections = [self.send(f"/wait.php?{number}") for number in range(6)]
        self.eventually(lambda: len(list(self.folder.glob("began*"))) == 4)
        time.sleep(0.2)
        status = json.loads(self.ask("/status?json", "st").body)
        self.assertEqual((status["active processes"], status["total processes"]), (4, 4))
        self.assertGreater(status["max children reached"], 0)
        self.write("go", "")
        self.assertEqual([read_reply(connection).body for connection in connections], ["done"] * 6)
        self.eventually(lambda: json.loads(self.ask("/status?json", "st").body)["total processes"] == 2)

    def test_an_ondemand_pool_has_a_worker_only_while_it_is_used(self) -> None:
        self.serve("pm = ondemand", "pm.process_idle_timeout = 1s")
        for _ in range(2):
            self.eventually(lambda: not self.workers())
            self.assertEqual([self.ask("/pid.php").body], self.workers())

    def test_a_worker_is_replaced_after_max_requests(self) -> None:
        self.serve("pm.max_children = 1", "pm.max_requests = 3")
        pids = [self.ask("/pid.php").body for _ in range(9)]
        self.assertEqual([pids.count(pid) for pid in pids], [3] * 9)

    def test_a_dead_worker_is_replaced(self) -> None:
        self.serve()
        first = self.ask("/pid.php").body
        os.kill(int(first), signal.SIGKILL)
        self.eventually(lambda: f"[pool www] child {first} exited on signal 9" in self.read("fpm.log"))
        self.assertEqual([self.ask("/pid.php").body], self.workers())
        self.assertEqual(self.status("total processes"), 4)

    def test_a_request_past_its_time_is_terminated_and_its_neighbours_are_not(self) -> None:
        self.write("sleep.php", "<?php sleep(100); touch('survived');")
        self.write("loop.php", "<?php register_shutdown_function(function () { while (true); }); while (true);")
        self.serve("request_terminate_timeout = 1s")
        pid = self.ask("/pid.php").body
        for connection in [self.send("/sleep.php"), self.send("/loop.php")]:
            self.assertFalse(read_reply(connection).is_complete)
        self.eventually(lambda: self.status("active processes") == 1)
        self.assertEqual(self.ask("/pid.php").body, pid)
        self.assertEqual(self.read("fpm.log").count("execution timed out"), 2)
        self.assertFalse((self.folder / "survived").exists())

    def test_a_thread_that_cannot_be_stopped_costs_its_process(self) -> None:
        self.write("stuck.php", "<?php password_hash('', PASSWORD_BCRYPT, ['cost' => 22]);")
        self.serve("request_terminate_timeout = 1s")
        pid = self.ask("/pid.php").body
        self.assertFalse(self.ask("/stuck.php").is_complete)
        self.eventually(lambda: pid not in self.workers())
        self.assertEqual([self.ask("/pid.php").body], self.workers())

    def test_a_script_runs_on_after_finishing_its_request(self) -> None:
        self.write("early.php", "<?php echo 'early'; fastcgi_finish_request(); require 'wait.php'; touch('ended');")
        self.serve()
        connection = self.connect()
        for url, body in ("/early.php", "early"), ("/ping", "pong"):
            connection.sendall(self.request(url, True))
            self.assertEqual(read_reply(connection).body, body)
        self.write("go", "")
        self.eventually((self.folder / "ended").exists)


class Reports(Pool):
    @unittest.skipIf(os.environ.get("ZLIFE_ALLOC") == "system", "a checkpoint copies the engine's own heap")
    def test_a_checkpoint_skips_the_boot_and_keeps_clients_apart(self) -> None:
        self.write("boot.php", "<?php $seen = ['boot']; $resumed = zlife_checkpoint(); $seen[] = $_GET['who']; "
                               "echo $resumed ? 'resumed ' : 'booted ', implode(',', $seen), $_COOKIE['c'] ?? '';")
        self.serve()
        self.eventually(lambda: self.ask("/boot.php?who=ann", HTTP_COOKIE="c=1").body == "resumed boot,ann1")
        self.eventually(lambda: self.ask("/boot.php?who=bob").body == "resumed boot,bob")
        self.write("boot.php", "<?php zlife_checkpoint(); echo 'edited';")
        self.assertEqual(self.ask("/boot.php").body, "edited")

    def test_the_status_page_keeps_a_visitors_text_as_text(self) -> None:
        self.write("own.php", "<?php $s = fpm_get_status(); echo $s['pool'], count($s['procs']) + $s['slow-requests'];")
        self.serve()
        self.assertEqual(self.ask("/own.php").body, "www4")
        query = '&a="<b>\\'
        self.assertRegex(self.ask("/status").body, r"^pool: {17}www\nprocess manager: {6}static\n")
        workers = json.loads(self.ask("/status?json&full" + query).body)["processes"]
        self.assertIn("/status?json&full" + query, [worker["request uri"] for worker in workers])
        tree = ElementTree.fromstring(self.ask("/status?xml&full" + query).body)
        self.assertIn("/status?xml&full" + query, [item.text for item in tree.iter("request-uri")])
        self.assertNotIn("<b>", self.ask("/status?html&full" + query).body)
        self.assertIn("phpfpm_accepted_connections 6\n", self.ask("/status?openmetrics").body)

    def test_the_slow_log_has_the_stack(self) -> None:
        self.write("slow.php", "<?php function dawdle() { usleep(1400000); } dawdle(); echo 'done';")
        self.serve("slowlog = slow.log", "request_slowlog_timeout = 1")
        self.assertEqual(self.ask("/slow.php").body, "done")
        self.assertRegex(self.read("slow.log"), r"(?s)\[pool www\] pid \d+\nscript_filename = .*usleep\(\).*dawdle\(\)")
        self.assertIn("executing too slow", self.read("fpm.log"))
        self.assertEqual(self.status("slow requests"), 1)

    def test_a_script_that_was_blocked_is_logged_and_ended_where_it_waited(self) -> None:
        self.write("lock.php", "<?php function take() {\nflock(fopen('lock', 'c'), LOCK_EX);\ntouch('went'); } take();")
        self.serve("slowlog = slow.log", "request_slowlog_timeout = 1", "request_terminate_timeout = 2")
        with open(self.folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.assertFalse(self.ask("/lock.php").is_complete)
        self.eventually(lambda: self.status("active processes") == 1)
        self.assertRegex(self.read("slow.log"), r"lock.php on line 2\nStack trace:\n#0 .*take\(\)")
        self.assertFalse((self.folder / "went").exists())

    def test_logs_are_written_and_reopened(self) -> None:
        self.write("log.php", "<?php header('X-A: b'); error_log('noted'); file_put_contents('php://stderr', 'said');")
        self.serve("access.log = access.log", "access.format = '%n %m %r%Q%q %s %{X-A}o %{NONE}e 100%%'",
                   "access.suppress_path[] = /ping", "catch_workers_output = yes")
        self.ask("/ping")
        self.assertEqual(self.ask("/log.php?a\nb").errors, "PHP message: noted")
        self.eventually(lambda: self.read("access.log") == "www GET /log.php?a\\x0Ab 200 b - 100%\n")
        self.eventually(lambda: 'said into stderr: "said"' in self.read("fpm.log"))
        old = self.workers()[0]
        (self.folder / "access.log").rename(self.folder / "access.old")
        self.master.send_signal(signal.SIGUSR1)
        self.eventually(lambda: old not in self.workers())
        self.ask("/none.php")
        self.eventually(lambda: self.read("access.log") == "www GET /none.php 404 - - 100%\n")


class Signals(Pool):
    def test_a_graceful_stop_finishes_requests(self) -> None:
        self.serve()
        connection = self.send("/wait.php")
        self.eventually((self.folder / "began").exists)
        self.master.send_signal(signal.SIGQUIT)
        self.eventually(lambda: not (self.folder / "www.sock").exists())
        self.write("go", "")
        self.assertEqual(read_reply(connection).body, "done")
        self.assertEqual(self.master.wait(30), 0)

    def test_a_reload_takes_new_settings_and_keeps_connections_and_requests(self) -> None:
        self.serve()
        idle = [self.connect() for _ in range(400)]
        running = self.send("/wait.php")
        self.eventually((self.folder / "began").exists)
        self.configure("ping.response = again")
        self.reload()
        for connection in idle:
            connection.sendall(self.request("/ping"))
            self.assertEqual(read_reply(connection).body, "again")
        self.write("go", "")
        self.assertEqual(read_reply(running).body, "done")

    def test_a_reload_of_a_broken_configuration_changes_nothing(self) -> None:
        self.serve()
        pid = self.ask("/pid.php").body
        self.configure("pm = sometimes")
        self.master.send_signal(signal.SIGUSR2)
        self.eventually(lambda: "the reload failed" in self.read("fpm.log"))
        self.assertIn("the process manager is missing", self.read("fpm.log"))
        self.assertEqual(self.ask("/pid.php").body, pid)

    def reload_under_load(self, keeps: bool) -> None:
        self.serve("pm.max_requests = 200")
        port, done = self.nginx(f"unix:{self.folder}/www.sock", keeps), Event()

        def load() -> list[tuple[int, bytes]]:
            return [fetch(port, "/pid.php", b"a=1") for _ in iter(done.is_set, True)]

        with ThreadPoolExecutor(4) as clients:
            loads = [clients.submit(load) for _ in range(4)]
            try:
                for _ in range(3):
                    self.reload()
                    time.sleep(0.2)
            finally:
                done.set()
        replies = [reply for client in loads for reply in client.result()]
        self.assertEqual({status for status, _ in replies}, {200}, self.read("nginx.log"))
        self.assertGreater(len(set(replies)), 2)

    def test_a_reload_under_load_loses_no_request(self) -> None:
        self.reload_under_load(False)

    def test_nor_does_one_on_kept_connections(self) -> None:
        self.reload_under_load(True)


class WebServers(Pool):
    def check_site(self, port: int) -> None:
        self.write("app.php", """<?php http_response_code(201); echo implode(' ', [$_SERVER['SCRIPT_NAME'],
            $_SERVER['PATH_INFO'], $_SERVER['PHP_SELF'], $_SERVER['SCRIPT_FILENAME'] === __FILE__, $_GET['a'],
            $_COOKIE['c'], getallheaders()['X-Own'], (int) getenv('HTTP_PROXY')]);""")
        self.assertEqual(fetch(port, "/app.php/b/c?a=1", Cookie="c=2", X_Own="3", Proxy="4"),
                         (201, b"/app.php /b/c /app.php/b/c 1 1 2 3 0"))
        self.write("upload.php", "<?php readfile($_FILES['f']['tmp_name']);")
        content = os.urandom(1500000)
        status, echoed = fetch(port, "/upload.php", UPLOAD % content, Content_Type="multipart/form-data; boundary=x")
        self.assertEqual((status, hashlib.sha1(echoed).digest()), (200, hashlib.sha1(content).digest()))
        self.assertEqual(fetch(port, "/pid.php", content, Content_Type="text/plain")[0], 200)
        self.write("fatal.php", "<?php missing();")
        self.assertEqual(fetch(port, "/fatal.php"), (500, b""))
        self.assertEqual(fetch(port, "/none.php"), (404, b"File not found.\n"))

    def test_behind_nginx(self) -> None:
        self.serve()
        self.check_site(self.nginx(f"unix:{self.folder}/www.sock"))
        self.assertIn("PHP message: PHP Fatal error:  Uncaught Error", self.read("nginx.log"))

    def behind_httpd(self, directive: str) -> None:
        with httpd(Path("/usr/sbin/apache2"), self.folder, ["proxy", "proxy_fcgi"], [directive]) as port:
            self.check_site(port)

    def test_behind_httpd_as_a_handler(self) -> None:
        self.serve("listen.mode = 0666")
        self.behind_httpd(f'SetHandler "proxy:unix:{self.folder}/www.sock|fcgi://localhost"')

    def test_behind_httpd_as_a_proxy_that_keeps_connections(self) -> None:
        port = free_port()
        self.serve(f"listen = 127.0.0.1:{port}")
        self.behind_httpd(f"ProxyPass / fcgi://127.0.0.1:{port}{self.folder}/ enablereuse=on")
