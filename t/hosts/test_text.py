"""A visitor's text stays text in headers, cookies, logs, mail and commands."""

import re

from support import BUILD, Case

TEXTS = r"""["a\r\nInjected: 1", "a\nInjected: 1", "a\rInjected: 1", "a\0\nInjected: 1", "a\r\n\r\nInjected: 1",
    "a; Injected=1"]"""


class Text(Case):
    def each_text(self, code: str, *settings: str) -> list[str]:
        """What zlife-cgi answers when the code runs with each of the texts."""
        script = self.write("page.php", f"<?php $text = {TEXTS}[$_GET['n']]; {code}")
        options = [f"-d{setting}" for setting in ["display_errors=0", *settings]]
        return [self.run_program(BUILD / "zlife-cgi", "-n", *options, script, f"n={n}").stdout for n in range(6)]

    def assert_no_header(self, *messages: str) -> None:
        for message in messages:
            self.assertNotRegex(message, r"(?m)^Injected")

    def test_headers(self) -> None:
        for code in [
            'header("A: $text");',
            'header("HTTP/1.1 200 $text");',
            'header("Status: 200 $text");',
            'header("Location: $text");',
            "ini_set('default_charset', $text);",
            "ini_set('default_charset', $text); header('Content-Type: text/plain');",
            "ini_set('default_mimetype', $text);",
            "session_cache_limiter($text); session_start();",
            "mb_http_output($text); ob_start('mb_output_handler'); echo 1;",
            "ini_set('output_encoding', $text); ob_start('ob_iconv_handler'); echo 1;",
        ]:
            with self.subTest(code):
                answers = self.each_text(code, f"session.save_path={self.folder}")
                self.assert_no_header(*answers)
                self.assertTrue(all("\n\n" in answer for answer in answers))

    def test_cookies(self) -> None:
        calls = ["setcookie($text, 'b')", "setcookie('a', $text)", "setrawcookie('a', $text)"]
        calls += [f"setcookie('a', 'b', ['{option}' => $text])" for option in ("path", "domain", "samesite")]
        calls += ["session_name($text); session_start()", "session_id($text); session_start()"]
        calls += [f"session_start(['cookie_{option}' => $text])" for option in ("path", "domain", "samesite")]
        for call in calls:
            with self.subTest(call):
                answers = self.each_text(f"{call};", f"session.save_path={self.folder}")
                self.assert_no_header(*answers)
                if "samesite" not in call and "cookie_" not in call:  # PHP lets these carry further attributes.
                    self.assertNotIn("; Injected", answers[-1])
        self.assertIn("Set-Cookie: a=a%3B%20Injected%3D1", self.each_text("setcookie('a', $text);")[-1])

    def test_mail(self) -> None:
        calls = ["($text, 's', 'm')", "('t', $text, 'm')", "('t', 's', 'm', ['A' => $text])"]
        calls += ["('t', 's', 'm', [$text => 'a'])", "('t', 's', 'm', ['A' => [$text]])"]
        for call in [function + call for function in ("mail", "mb_send_mail") for call in calls]:
            self.each_text(f"{call};", 'sendmail_path="cat >>sent"', "mail.log=mail.log")
        self.assertIn("Subject: s", self.read("sent"))
        self.assert_no_header(self.read("sent"), self.read("mail.log"))

    def test_mail_parameters_start_no_command(self) -> None:
        self.each_text("mail('t', 's', 'm', [], 'a; echo >made $(echo >made)');", 'sendmail_path="cat >sent; true"')
        self.assertIn("Subject: s", self.read("sent"))
        self.assertFalse((self.folder / "made").exists())

    def test_logs_take_no_format(self) -> None:
        self.each_text("error_log('%s%n'); trigger_error('%s%n');", "log_errors=1", "error_log=log")
        self.assertEqual(len(re.findall("%s%n", self.read("log"))), 12)

    def test_error_pages(self) -> None:
        for code in ["fopen('<i>', 'r');", "throw new Exception('<i>');", "[]['<i>'];", "new ('<i>');"]:
            answer = self.each_text(code, "display_errors=1", "html_errors=1")[0]
            self.assertIn("&lt;i&gt;", answer)
            self.assertNotIn("<i>", answer)

    def test_shell_quoting(self) -> None:
        script = self.write("quote.php", r"""<?php
            $texts = array_map(fn($byte) => 'a' . chr($byte) . 'b' . chr($byte), range(1, 127));
            $texts = [...$texts, '', "'\\''", '$(echo a)', '`echo a`', 'é'];
            $printed = shell_exec("printf '%s\\0' " . implode(' ', array_map('escapeshellarg', $texts)));
            var_dump($printed === implode("\0", $texts) . "\0");
            echo shell_exec(escapeshellcmd('echo a; echo $(echo b) `echo c` | cat >d & *'));
        """)
        self.assertEqual(self.output(BUILD / "zlife", "-n", script),
                         "bool(true)\na; echo $(echo b) `echo c` | cat >d & *\n")
