"""Extensions and programs built outside the tree, from what `make install` has put in BUILD/stage."""

import os
import re
import shutil
from pathlib import Path
from unittest.mock import patch

from cluster import httpd
from support import BUILD, Case, fetch

STAGE = BUILD / "stage"
SANITIZED = "ZLIFE_ALLOC" in os.environ
HEAD = '#include "code/module.h"\n#include "vm/builtin.h"\n#include <stdio.h>\n'
SPY = HEAD + r"""
//@ module spy version "2"
static zl_string *rewrite(zl_context *cx, const zl_string *file, const zl_string *source) {
    return strncmp(source->bytes, "secret", 6) ? NULL : zl_string_from_c(cx, "return 'decoded';");
}
static bool watches(const zl_function *function) {
    return function->scope || !zl_string_is(function->name, "quiet");
}
static void before(zl_context *cx, const zl_function *function, uint32_t count, const zl_value *arguments) {
    dprintf(1, "%s/%u(", function->flags & ZL_FUNCTION_CLOSURE ? "fn" : function->name->bytes, count);
}
static void after(zl_context *cx, const zl_function *function, zl_value result) {
    dprintf(1, zl_is_defined(result) ? ")" : "!)");
}
//@ observer
static const zl_observer observer = {rewrite, NULL, watches, before, after};
"""


class Installed(Case):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(patch.dict(os.environ, PKG_CONFIG_PATH=str(next(STAGE.rglob("pkgconfig"))),
                                     PKG_CONFIG_SYSROOT_DIR=str(STAGE)))
        self.tool = next(STAGE.rglob("bin/zlife-extension"))
        for example in STAGE.rglob("examples/*/*"):
            shutil.copy(example, self.folder)

    def build(self, name: str, source: str) -> None:
        self.output(self.tool, self.write(f"{name}.c", source))

    def php(self, code: str, *settings: str) -> str:
        flags = [f"-d{setting}" for setting in ("log_errors=0", "extension_dir=.", *settings)]
        done = self.run_program(BUILD / "zlife", "-n", *flags, "-r", code)
        return done.stdout + done.stderr


class Extensions(Installed):
    def test_the_example_is_like_any_other_extension(self) -> None:
        self.output(self.tool, "tally.c", "-Wall", "-Werror")
        code = """function tallied_once() {} tallied_once(); array_map('tallied_once', [1, 2]);
            echo tally_words('a b,c'), ini_set('tally.separators', ' '), tally_words('a b,c'), ' ';
            class Mine extends ArrayObject {} echo count(new Tally()->add('a b')->add('c')), ' ', TALLY_MOST_WORDS, ' ';
            try { tally_words([]); } catch (TypeError $error) { echo $error->getMessage(), ' '; }
            $extension = new ReflectionExtension('Tally');
            echo json_encode([tally_report(), phpversion('tally'), get_extension_funcs('tally'),
                $extension->getClassNames(), $extension->getDependencies(), count($extension->getINIEntries())]);"""
        self.assertEqual(self.php(code, "extension=tally", "tally.separators=,"),
                         '2,2 3 1000 tally_words(): Argument #1 ($text) must be of type string, array given '
                         '[{"calls":3,"compilations":1},"1.0.0",["tally_report","tally_words"],["Tally"],'
                         '{"standard":"Required"},2]')

    def test_each_request_of_each_server_has_its_own_state(self) -> None:
        self.output(self.tool, "tally.c")
        self.write("index.php", "<?php function tallied_a() {} tallied_a(); echo implode(tally_report());")
        self.write("php.ini", f"extension = {self.folder}/tally.so\n")
        self.write("fpm.conf", "error_log = fpm.log\n[www]\nlisten = www.sock\npm = static\npm.max_children = 1\n"
                               "php_admin_value[extension] = ./tally.so\n")
        self.start(BUILD / "zlife-fpm", "-FRn", "-p", ".", "-y", "fpm.conf")
        self.eventually((self.folder / "www.sock").exists)
        self.assertEqual([self.ask("/index.php").body for _ in range(2)], ["11", "10"])
        if SANITIZED:  # httpd would need the sanitizer's library.
            return
        directives = [f"LoadModule zlife_module {BUILD}/mod_zlife.so", f"PHPIniDir {self.folder}", "ServerLimit 1",
                      "SetHandler application/x-httpd-php", "MaxRequestWorkers 25"]
        with httpd(Path("/usr/sbin/apache2"), self.folder, [], directives) as port:
            self.assertEqual([fetch(port, "/index.php")[1] for _ in range(2)], [b"11", b"10"])

    def test_hooks_run_in_the_order_of_dependencies_and_unwind_in_reverse(self) -> None:
        points = ["module_startup", "request_startup", "request_shutdown", "post_shutdown", "module_shutdown"]
        for name, requires in ("a", " requires b json"), ("b", ""):
            hooks = [f'//@ hook {point}\nstatic void {point}(zl_context *cx) {{ dprintf(1, "{name}{number} "); }}\n'
                     for number, point in enumerate(points)]
            self.build(name, f'{HEAD}//@ module {name} version "1"{requires}\n\n{"".join(hooks)}')
        self.assertEqual(self.php("echo 'run '; missing();", "extension=a", "extension=b.so", "display_errors=0"),
                         "b0 a0 b1 a1 run a2 b2 a3 b3 a4 b4 ")
        self.assertIn('module "a" because required module "b" is not loaded', self.php("", "extension=a"))

    def test_an_observer_sees_every_kind_of_call(self) -> None:
        self.build("spy", SPY)
        code = """function quiet() {} function f($a = 1, $b = 2) { return strlen("$a"); }
            class A { function quiet() { throw new Error(); } function __call($name, $arguments) {} }
            quiet(); f(b: 3); f(...[1, 2]); array_map(fn() => 1, [1]); new A()->other();
            try { new A()->quiet(); } catch (Error) {} echo eval('secret');"""
        self.assertEqual(self.php(code, "extension=spy"),
                         "f/2(strlen/1())f/2(strlen/1())array_map/2(fn/1())__call/2()quiet/0(__construct/0()!)decoded")

    def test_what_does_not_fit_is_refused_and_the_script_runs(self) -> None:
        self.build("clash", HEAD + '//@ module clash version "1"\n\n//@ function strlen(): void\n'
                                   "static void own(zl_context *cx) {}\n")
        older = re.sub(rb"(module for zlife )\d", rb"\g<1>X", (self.folder / "clash.so").read_bytes())
        (self.folder / "older.so").write_bytes(older)
        self.write("zend.c", "extern int executor_globals; void *get_module(void) { return &executor_globals; }")
        self.output("clang-19", "-shared", "-fPIC", "zend.c", "-o", "zend.so")
        self.write("empty.so", "")
        messages = {"clash": "because strlen is taken", "older": "built for another version", "absent": "no such",
                    "zend": "built for PHP's Zend engine", "empty": "not an extension for zlife"}
        for name, message in messages.items():
            self.assertRegex(self.php("echo strlen('ran');", f"extension={name}"), f"(?s){message}.*3$")

    def test_the_tool_names_a_mistake(self) -> None:
        self.assertIn("//@ module NAME", self.run_program(self.tool, self.write("a.c", "int a;\n")).stderr)
        wrong = self.write("b.c", '//@ module b version "1"\n\n//@ funtcion b(): void\n')
        self.assertIn("b.c:3: error: cannot read", self.run_program(self.tool, wrong).stderr)

    def test_a_debug_build_reports_a_leak_and_nothing_else(self) -> None:
        self.build("leaky", HEAD + '//@ module leaky version "1"\n\n//@ function leak(mixed $value): void\n'
                                   "static void leak(zl_context *cx, zl_value value) { (void)zl_retain(value); }\n")
        code = "$a = new stdClass; $a->a = $a; unset($a); $b = [uniqid()]; function f() { static $s; $s = [rand()]; }"
        with patch.dict(os.environ, ZLIFE_ALLOC="system"):
            sound = self.php(code + " f(); exit;", "zlife.report_leaks=1")
            report = self.php("leak(new stdClass); leak(str_repeat('ab', rand(2, 2)));", "extension=leaky",
                              "zlife.report_leaks=1")
        if "needs a debug build" in sound:
            self.skipTest("a release build")
        self.assertEqual(sound, "")
        for text in "an object of class stdClass", "probably the string abab", "in 2 blocks":
            self.assertIn(text, report)


class Embedding(Installed):
    def test_the_example_runs_scripts_on_threads(self) -> None:
        self.output(self.tool, "-o", "functions.o", "functions.c")
        flags = self.output("pkg-config", "--cflags", "--libs", "zlife").split()
        flags += [f"-Wl,-rpath,{BUILD}", *["-fsanitize=address,undefined"] * SANITIZED]
        self.output("clang-19", "-Wall", "-Werror", "main.c", "functions.o", *flags, "-o", "jobs")
        self.assertEqual(self.output("./jobs").splitlines(),
                         [f"job {number} of embed: {sum(range(100 * number + 1))}" for number in range(1, 5)])
