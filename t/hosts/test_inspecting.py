"""The dumps, the probes and the profiler."""

import os
import re
from collections import Counter
from pathlib import Path

from cluster import httpd
from support import BUILD, Case, fetch

ZLIFE = BUILD / "zlife"
BUSY = """<?php
class Work { static function spin() { for ($end = hrtime(true) + 2e8; hrtime(true) < $end;); } }
function rest() { usleep(200000); }
Work::spin();
rest();
"""


class Dumps(Case):
    def test_the_tree_is_an_outline(self) -> None:
        self.write("a.php", '<?php\necho $a + 1.5, "x\\n";\nfor (;;$i);')
        lines = [line[7:] for line in self.output(ZLIFE, "-n", "--dump-tree", "a.php").splitlines()]
        self.assertEqual(lines, [
            "LIST", "  LIST", "    ECHO", "      BINARY", "        VARIABLE", '          LITERAL "a"',
            "        LITERAL float(1.5)", "    ECHO", '      LITERAL "x\\n"',
            "  FOR", "    -", "    -", "    LIST", "      VARIABLE", '        LITERAL "i"'])

    def test_the_bytecode_has_each_function_once_and_none_is_run(self) -> None:
        self.write("a.php", """<?php touch('ran'); function top($a) { return fn() => $a * 3; }
            if (rand()) { function inner() {} }
            abstract class A { abstract function none(); function m() {} public $p { get => 1; } }""")
        text = self.output(ZLIFE, "-n", "--dump-bytecode", "a.php")
        self.assertEqual(re.findall(r"^(.*): \d+ locals", text, re.MULTILINE),
                         ["a.php", "inner", "A::m", "A::$p::get", "top", "{closure:top():1}"])
        self.assertRegex(text, r"line 1 +MULTIPLY +\$a 3 t0")
        self.assertRegex(text, r'CALL_BUILTIN .*"ran".* touch\(\)')
        self.assertFalse((self.folder / "ran").exists())

    def test_an_error_is_reported(self) -> None:
        self.write("a.php", "<?php echo ;")
        for flag in "--dump-tree", "--dump-bytecode":
            done = self.run_program(ZLIFE, "-n", flag, "a.php")
            self.assertEqual(done.returncode, 255)
            self.assertIn("Parse error: syntax error", done.stdout)


class Probes(Case):
    def test_each_host_has_them(self) -> None:
        for name in "zlife", "zlife-fpm", "mod_zlife.so":
            notes = self.output("readelf", "-n", BUILD / name)
            self.assertEqual(set(re.findall(r"Provider: zlife\s+Name: (\w+)", notes)),
                             {"request__start", "request__shutdown", "compile__start", "compile__done", "error"})


class Profiler(Case):
    def samples(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for line in self.read("out/stacks").splitlines():
            stack, count = line.removeprefix(f"{self.folder}/").rsplit(" ", 1)
            counts[stack] += int(count)
        return counts

    def setUp(self) -> None:
        super().setUp()
        self.write("busy.php", BUSY)
        self.write("out/stacks", "").chmod(0o666)

    def check_busy_script(self) -> None:
        self.assertGreater(self.samples()["busy.php;Work::spin"], 100)
        self.assertGreater(self.samples()["busy.php;rest;usleep"], 100)

    def test_on_the_command_line(self) -> None:
        self.output(ZLIFE, "-n", "-dzlife.profile=out/stacks", "busy.php")
        self.check_busy_script()

    def test_under_apache(self) -> None:
        if "ZLIFE_ALLOC" in os.environ:
            self.skipTest("httpd would need the sanitizer's library")
        directives = [f"LoadModule zlife_module {BUILD}/mod_zlife.so", f"PHPIniDir {self.folder}",
                      "SetHandler application/x-httpd-php", f"php_admin_value zlife.profile {self.folder}/out/stacks"]
        with httpd(Path("/usr/sbin/apache2"), self.folder, [], directives) as port:
            self.assertEqual(fetch(port, "/busy.php"), (200, b""))
        self.check_busy_script()

    def test_a_query_is_charged_to_its_call(self) -> None:
        query = "with recursive n(i) as (values(1) union all select i + 1 from n where i < 1e6) select max(i) from n"
        self.write("query.php", f"<?php function f() {{ new PDO('sqlite::memory:')->query('{query}'); }} f();")
        self.output(ZLIFE, "-n", "-dzlife.profile=out/stacks", "query.php")
        self.assertGreater(self.samples()["query.php;f;PDO::query"], 10)

    def test_samples_at_calls_find_a_slow_built_in(self) -> None:
        self.write("hash.php", "<?php function f() { password_hash('', PASSWORD_BCRYPT); } f();")
        self.output(ZLIFE, "-n", "-dzlife.profile=out/stacks", "-dzlife.profile_calls=1", "hash.php")
        self.assertEqual(self.samples().most_common(1)[0][0], "hash.php;f;password_hash")
