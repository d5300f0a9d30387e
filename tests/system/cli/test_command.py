"""The command line: help, options, `query`, exit codes, and what reaches a terminal."""

import json
import os
import pty
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import SHAPED, encoded, free_port, shaped
from samples import NO, YES


def on_terminal(*arguments, **environment):
    """What the command prints when its output is a terminal."""
    ours, theirs = pty.openpty()
    clean = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    subprocess.run([SHAPED, *arguments], stdout=theirs, stderr=theirs, env=clean | environment, input=b"", check=False)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        return terminal.read(65536)


def command_names():
    listing = shaped("--help").stdout.decode().split("Commands:\n")[1].split("\n\n")[0]
    return [row.split()[0] for row in listing.splitlines()]


class Help(unittest.TestCase):
    def test_version(self):
        self.assertRegex(shaped("--version").stdout, rb"^shaped \d+\.\d+\.\d+\n$")

    def test_overview_has_examples_and_no_arguments_is_an_error(self):
        self.assertIn(b"| shaped query unify", shaped("--help").stdout)
        self.assertEqual((shaped("--help").returncode, shaped().returncode), (0, 2))

    def test_every_command_has_help_and_is_in_the_manual_and_the_completions(self):
        manual = shaped("manual").stdout.decode()
        completion = shaped("completion", "zsh").stdout.decode()
        self.assertIn("serve", command_names())
        for name in command_names():
            with self.subTest(name):
                result = shaped(name, "--help")
                self.assertEqual(result.returncode, 0)
                self.assertIn(f"Usage: shaped {name}", result.stdout.decode())
                self.assertEqual(result.stdout, shaped("help", name).stdout)
                self.assertIn(f".SS shaped {name}", manual)
                self.assertIn(f"{name}/*/-*)", completion)

    def test_bash_completes(self):
        script = shaped("completion", "bash").stdout.decode()
        for typed, expected in [
            ("ser", "serve"),
            ("query unif", "unify"),
            ("serve --max-b", "--max-body"),
            ("batch x", ""),
        ]:
            words = ["shaped", *typed.split()]
            call = f"COMP_WORDS=({' '.join(words)}) COMP_CWORD={len(words) - 1}; _shaped shaped {words[-1]} {words[-2]}"
            output = subprocess.check_output(["bash", "-c", f"{script}\n{call}; echo ${{COMPREPLY[*]}}"], text=True)
            self.assertEqual(output.strip(), expected)


class Mistakes(unittest.TestCase):
    def test_each_is_named_with_its_fix(self):
        for arguments, message in [
            (["serv"], 'did you mean "serve"?'),
            (["bind"], "run: shaped query bind"),
            (["unify"], "unify needs TYPE..."),
            (["query", "unfy"], 'did you mean "unify"?'),
            (["query", "batch"], "run: shaped batch"),
            (["query", "type", '{"type":"int"}'], "on standard input"),
            (["query"], "query needs NAME [FILE]"),
            (["query", "type", "a", "b"], 'unexpected argument "b"'),
            (["query", "type", "/no/such/file"], "cannot read /no/such/file: No such file"),
            (["query", "type", "/"], "cannot read /: Is a directory"),
            (["query", "type", "--", "--help"], "cannot read --help"),
            (["batch", "/"], "cannot read /: Is a directory"),
            (["serve", "--prot", "1"], 'did you mean "--port"?'),
            (["serve", "--port"], "--port needs a value"),
            (["serve", "--port=65536"], "--port must be a whole number from 0 to 65535"),
            (["serve", "--max-body", "9999999999999G"], "--max-body must be a whole number"),
            (["serve", "--access-log=yes"], "--access-log takes no value"),
            (["serve", "--token-file", "/dev/null"], "must hold one token"),
        ]:
            with self.subTest(arguments):
                result = shaped(*arguments)
                self.assertEqual((result.returncode, result.stdout), (2, b""))
                self.assertIn(message, result.stderr.decode())

    def test_a_bad_variable_is_named(self):
        self.assertIn(b"SHAPED_PORT must be", shaped("serve", env=os.environ | {"SHAPED_PORT": "http"}).stderr)

    def test_control_characters_are_made_visible(self):
        self.assertIn(rb"a\x1b[2J\x0a\u009b" + "\ufffdé".encode(), shaped("batch", "a\x1b[2J\n\x9b\udcffé").stderr)

    def test_output_that_cannot_be_written_is_an_error(self):
        for arguments in (["query", "subtype"], ["batch"]):
            with open("/dev/full", "wb") as full:
                result = subprocess.run(
                    [SHAPED, *arguments], input=encoded(YES), stdout=full, stderr=subprocess.PIPE, check=False
                )
            self.assertEqual(result.returncode, 2)
            self.assertIn(b"cannot write the output: No space", result.stderr)


class Query(unittest.TestCase):
    def test_exit_codes(self):
        for request, code, ok in [(YES, 0, True), (NO, 1, False), ("{", 2, None), ("", 2, None)]:
            result = shaped("query", "subtype", stdin=request)
            self.assertEqual((result.returncode, json.loads(result.stdout).get("ok")), (code, ok))

    def test_a_file_a_pipe_and_a_file_saved_on_windows_give_the_same(self):
        expected = shaped("query", "subtype", stdin=NO).stdout
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "request.json")
            path.write_text(json.dumps(NO, indent=2) + "\n\n", encoding="utf-8-sig", newline="\r\n")
            self.assertEqual(shaped("query", "subtype", path).stdout, expected)
        self.assertEqual(shaped("query", "subtype", "-", stdin=NO).stdout, expected)
        self.assertEqual(shaped("query", "subtype", "/dev/stdin", stdin=NO).stdout, expected)


class Terminal(unittest.TestCase):
    def test_colour_only_on_a_terminal_without_no_color(self):
        arguments = ["health", "--port", str(free_port())]
        self.assertIn(b"\x1b[31m", on_terminal(*arguments))
        self.assertNotIn(b"\x1b", on_terminal(*arguments, NO_COLOR="1"))
        self.assertNotIn(b"\x1b", shaped(*arguments).stdout)

    def test_a_binary_answer_is_kept_off_it(self):
        self.assertIn(b"send it somewhere", on_terminal("query", "array"))
