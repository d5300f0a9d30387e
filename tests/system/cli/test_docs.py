"""The README and docs/ are true: examples print what they show, links resolve, and every query is covered.

An example is a `console` block of `$ command` lines, each followed by its output. There `...` stands for any text.
A command goes on after a line that ends in a backslash.
"""

import json
import os
import re
import shutil
import subprocess
import unittest
from urllib.parse import unquote

from harness import ROOT, SHAPED, Daemon, temporary_folder

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)


def examples(page):
    """Each command, with the output shown for it."""
    for language, block in FENCED.findall(page.read_text()):
        if language == "console":
            before, *parts = COMMAND.split(block)
            assert not before, f"{page.name}: a console block starts with no command: {before}"
            yield from zip(parts[::2], parts[1::2], strict=True)


def shows(shown, output):
    return re.fullmatch(".*".join(map(re.escape, shown.rstrip("\n").split("..."))), output.rstrip("\n"), re.DOTALL)


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def copy_example_files(folder):
    """Examples name files as from the repository's root, and may write more."""
    shutil.copytree(ROOT / "docs", folder / "docs")


class Docs(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.daemon = Daemon()
        cls.addClassCleanup(cls.daemon.stop)

    def test_examples_print_what_they_show(self):
        folder = temporary_folder(self)
        copy_example_files(folder)
        # On a terminal, curl shows no progress meter.
        (folder / ".curlrc").write_text('no-progress-meter\nnoproxy = "*"\n')
        environment = {**os.environ, "PATH": f"{SHAPED.parent}{os.pathsep}{os.environ['PATH']}", "CURL_HOME": folder}
        found = [(page, *example) for page in PAGES for example in examples(page)]
        self.assertTrue(found)
        for page, command, shown in found:
            with self.subTest(page.name, command=command):
                output = subprocess.run(
                    ["bash", "-c", re.sub(r"(localhost|127\.0\.0\.1):8080", f"127.0.0.1:{self.daemon.port}", command)],
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                    timeout=120,
                    check=False,
                ).stdout
                self.assertTrue(shows(shown, output), f"\nThe page shows:\n{shown}It prints:\n{output:.3000}")

    def test_examples_use_no_file_of_the_tests(self):
        """Commands for contributors, which do run the tests, are in `sh` blocks."""
        for page in PAGES:
            for language, block in FENCED.findall(page.read_text()):
                if language != "sh":
                    with self.subTest(page.name):
                        self.assertEqual(re.findall(r"\btests/\S*", block), [], "put the file under docs/examples")

    def test_only_an_ellipsis_is_loose(self):
        self.assertTrue(shows('{"ok":true,...}\n...\nend\n', '{"ok":true,"a":[1]}\none\ntwo\nend\n'))
        self.assertFalse(shows("f32[2,3]\n", "f32[2,3]\nmore\n"))
        self.assertFalse(shows("1..8\n", "1248\n"))

    def test_links_resolve(self):
        for page in PAGES:
            for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
                with self.subTest(page.name, link=link):
                    path, _, anchor = unquote(link).partition("#")
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_lists_every_page(self):
        readme = (ROOT / "README.md").read_text()
        for page in ROOT.glob("docs/**/*.md"):
            self.assertTrue(f"]({page.relative_to(ROOT)})" in readme, f"README.md has no link to {page.name}")

    def test_every_query_has_an_example_or_a_heading(self):
        text = "\n".join(page.read_text() for page in PAGES if page.name != "README.md")
        for query in json.loads(self.daemon.request("GET", "/v1").data)["queries"]:
            mention = rf"(shaped query |/v1/|^#+ (.*`)?){query['name']}\b"
            self.assertTrue(re.search(mention, text, re.MULTILINE), query["name"])
