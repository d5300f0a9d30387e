"""The pages about Python print what they show."""

import doctest
import importlib.util
import re
import subprocess
import sys

import pytest
from harness import ROOT

GUIDE, REFERENCE = ROOT / "docs/guides/python.md", ROOT / "docs/reference/python.md"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [GUIDE, REFERENCE], ids=["guide", "reference"])
def test_examples(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    runnable = [block for block in blocks(page, "pycon") if "torch" not in block or importlib.util.find_spec("torch")]
    examples = doctest.DocTestParser().get_doctest("\n".join(runnable), {}, page.name, str(page), 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert outcome.attempted and not outcome.failed


def test_the_pytest_example(tmp_path):
    (tmp_path / "test_export.py").write_text(*blocks(GUIDE, "python"))
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "test_export.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert blocks(GUIDE, "text")[0] in done.stdout
    assert "1 failed, 1 passed" in done.stdout
    assert "def assert_ok" not in done.stdout
