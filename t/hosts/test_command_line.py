"""zlife's flags that run code for each line of input."""

import subprocess

from support import BUILD, Case


class Lines(Case):
    def process(self, text: str, *flags: str) -> tuple[str, int]:
        command = [str(BUILD / "zlife"), "-n", *flags]
        done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)
        return done.stdout, done.returncode

    def test_the_script_cannot_disturb_the_count(self) -> None:
        self.assertEqual(self.process("a\nb\n", "-R", "echo json_encode([$argi, $argn]); $argi = 7;"),
                         ('[1,"a"][2,"b"]', 0))

    def test_the_end_code_runs_after_an_exit(self) -> None:
        self.assertEqual(self.process("a\nb\n", "-R", "echo $argn; exit(3);", "-E", "echo 'end';"), ("aend", 3))

    def test_long_input_takes_no_more_memory(self) -> None:
        flags = ["-d", "memory_limit=4M", "-B", "$sum = 0;", "-R", "$sum += $argn;", "-E", "echo $sum;"]
        self.assertEqual(self.process("1\n" * 200000, *flags), ("200000", 0))
