#!/usr/bin/env python3
"""Asks the daemon each case of the suites in three ways, and compares its answers with the command's, byte for byte.

The ways are a path under `--root`, a form with the files, and ranges of the files. It needs tests/support on its path.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from forms import Dropped, send_files, tree
from harness import Daemon, shaped

Request = dict[str, Any]

# Some suites' files are terabytes of holes.
LARGEST_FORM = 64 << 20
OPERANDS = {"compat": ["old", "new"], "fits": ["model"]}
ONLY_FOR_PRINTING = ("all", "json")  # the options that take no value


def input_value(folder: Path, text: str) -> object:
    if (folder / text).is_file():
        return {"file": text}
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return text


def add_option(request: Request, folder: Path, name: str, value: str) -> None:
    if name in ("dim", "waive", "operators"):
        request.setdefault(name, []).append((folder / value).read_text() if name == "operators" else value)
    else:
        request[name.replace("-", "_")] = {"file": value} if name in ("base", "template") else value


def request_for(folder: Path, command: str, arguments: list[str]) -> Request:
    """What the command asks, given `--json`."""
    request: Request = {"model": {"saved": True}, "fits": {"inputs": {}}}.get(command, {})
    fields = [*OPERANDS.get(command, ["file"])]
    words = iter(arguments)
    for word in words:
        if word.startswith("--"):
            name, joined, value = word.removeprefix("--").partition("=")
            if name not in ONLY_FOR_PRINTING:
                add_option(request, folder, name, value if joined else next(words))
        elif fields:
            field = fields.pop(0)
            request[field] = word if field == "file" else {"file": word}
        else:
            name, _, text = word.partition("=")
            request["inputs"][name] = input_value(folder, text)
    return request


def paths_in(value: object) -> list[str]:
    if not isinstance(value, dict):
        return []
    return [path for key, inner in value.items() for path in ([inner] if key == "file" else paths_in(inner))]


class Replay:
    """One suite, in a folder that it may write to."""

    def __init__(self, folder: Path, plain: Daemon, rooted: Daemon) -> None:
        self.folder, self.plain, self.rooted = folder, plain, rooted
        self.cases = [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()]
        self.subjects = {word.removeprefix("baseline:") for case in self.cases for word in case["run"]}

    def surroundings(self, path: str) -> list[str]:
        """All of a folder; or a file, and those beside it that are not other cases' models."""
        while not (self.folder / path).exists() and (cut := max(path.rfind("#"), path.rfind("@"))) > 0:
            path = path[:cut]
        if (self.folder / path).is_dir():
            return tree(self.folder, path)
        return [near for near in tree(self.folder, os.path.dirname(path)) if near == path or near not in self.subjects]

    def saved(self, word: str, number: int, place: int) -> str:
        if not word.startswith("baseline:"):
            return word
        path = self.folder / f"baseline-{number}-{place}/saved.json"
        path.parent.mkdir()
        path.write_bytes(shaped("model", "--json", word.removeprefix("baseline:"), cwd=self.folder).stdout)
        return str(path.relative_to(self.folder))

    def run(self, number: int) -> Counter[str]:
        case = self.cases[number]
        command, *arguments = (self.saved(word, number, place) for place, word in enumerate(case["run"]))
        expected = shaped(command, "--json", *arguments, cwd=self.folder).stdout
        request = request_for(self.folder, command, arguments)
        paths = sorted({near for path in paths_in(request) for near in self.surroundings(path)})
        dropped = Dropped(self.folder, paths)
        responses = {
            "root": self.rooted.request("POST", f"/v1/{command}", request),
            "ranges": dropped.ask(self.plain, command, request),
        }
        if sum(dropped.sizes.values()) <= LARGEST_FORM:
            responses["form"] = send_files(self.plain, command, request, self.folder, paths)
        counts = Counter({"round trips": dropped.rounds})
        for way, response in responses.items():
            counts[way if response.data == expected else "different"] += 1
            if response.data != expected:
                print(f"{case['id']} by {way}:\n  command {expected!r:.400}\n  daemon  {response.data!r:.400}")
        return counts


def replay(suite: Path, most: int) -> bool:
    with tempfile.TemporaryDirectory() as folder, Daemon() as plain, Daemon("--root", folder) as rooted:
        unpack = ["cp", "-R", f"{suite}/.", folder] if suite.is_dir() else ["tar", "xf", str(suite), "-C", folder]
        subprocess.run(unpack, check=True)
        cases = Replay(Path(folder), plain, rooted)
        numbers = range(0, len(cases.cases), (len(cases.cases) - 1) // most + 1)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            counts = sum(pool.map(cases.run, numbers), Counter[str]())
    same = ", ".join(f"by {way} {counts[way]}" for way in ("root", "form", "ranges"))
    trips = f"{counts['round trips'] / len(numbers):.1f} round trips each"
    print(f"{suite.name}: of {len(numbers)} cases, the same {same} ({trips}); {counts['different']} different")
    return not counts["different"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+", type=Path)
    parser.add_argument("--most", type=int, default=sys.maxsize, help="how many of each suite's cases to run")
    options = parser.parse_args()
    passed = [replay(suite, options.most) for suite in options.suites]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
