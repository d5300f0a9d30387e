#!/usr/bin/env python3
"""Checks that the messages of shape rules get arguments of the types that core/graph/step.h gives their conversions.

usage: messages.py COMPILER FLAG...

Each file is preprocessed, each argument is wrapped in a _Generic that takes only its types, and the compiler decides.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CORE = Path(__file__).resolve().parent.parent / "core"
TENSOR = ["struct tensor *", "const struct tensor *"]
PROMOTED = ["int", "unsigned", "_Bool", "char", "unsigned char", "short", "unsigned short"]
TYPES = {
    "s": ["char *", "const char *"],
    "d": PROMOTED,
    "zu": ["size_t"],
    "l": ["int64_t"],
    "D": ["struct dim"],
    "Y": PROMOTED,
    "T": TENSOR,
    "N": TENSOR,
    "V": ["struct value *", "const struct value *"],
    "A": PROMOTED,
}
STRING = r'"(?:[^"\\\n]|\\.)*"'
TOKEN = re.compile(rf"^#.*|{STRING}|'(?:[^'\\]|\\.)*'|\w+|\S", re.MULTILINE)


def format_positions() -> dict[str, int]:
    """Of each function that takes a message, the position of its format."""
    declared = re.findall(r"(\w+)\((struct step \*[^;()]*), \.\.\.\);", (CORE / "graph/step.h").read_text())
    return {name: parameters.count(",") for name, parameters in declared}


def arguments_after(tokens: list[re.Match[str]], opening: int) -> Iterator[list[re.Match[str]]]:
    depth, first = 0, opening + 1
    for at in range(opening, len(tokens)):
        depth += (tokens[at][0] in "([{") - (tokens[at][0] in ")]}")
        if not depth or (depth == 1 and tokens[at][0] == ","):
            yield tokens[first:at]
            first = at + 1
        if not depth:
            return


def spelt_out(message: list[re.Match[str]], text: str) -> list[re.Match[str]]:
    """The tokens of a format, or of what a variable that stands for it was last set to."""
    if len(message) != 1 or not message[0][0].isidentifier():
        return message
    values = re.findall(rf"\b{message[0][0]}(?:\[\])? =((?:{STRING}|[^;])*);", text[: message[0].start()])
    return list(TOKEN.finditer(values[-1])) if values else []


def conversions(format_tokens: list[re.Match[str]]) -> set[tuple[str, ...]]:
    """Those of each literal that the expression may choose. Literals side by side are one."""
    choices = "".join(token[0] if token[0][0] == '"' else "\0" for token in format_tokens).split("\0")
    return {tuple(c for c in re.findall(r"%(zu|.)", text) if c != "%") for text in choices if text}


def insertions(text: str, positions: dict[str, int]) -> Iterator[tuple[int, str]]:
    tokens = [token for token in TOKEN.finditer(text) if token[0][0] != "#"]
    for at, token in enumerate(tokens):
        if token[0] not in positions or tokens[at + 1][0] != "(" or tokens[at + 2][0] == "struct":
            continue
        message, *given = list(arguments_after(tokens, at + 1))[positions[token[0]] :] or [[]]
        choices = conversions(spelt_out(message, text))
        if (given and not choices) or (choices and max(map(len, choices)) != len(given)):
            yield token.start(), "message_needs_a_literal_with_a_conversion_for_each_argument_"
        for place, argument in enumerate(given):
            allowed = [set(TYPES.get(wanted[place], [])) for wanted in choices if place < len(wanted)] or [set()]
            types = ", ".join(f"{name}: 0" for name in set.intersection(*allowed) or ["struct no_such_conversion *"])
            yield argument[0].start(), "_Generic(("
            yield argument[-1].end(), f"), {types})"


def check(path: Path, compiler: list[str], positions: dict[str, int]) -> bool:
    text = subprocess.run([*compiler, "-E", str(path)], check=True, capture_output=True, text=True).stdout
    pieces, done = [], 0
    for place, inserted in sorted(insertions(text, positions), key=lambda pair: pair[0]):
        pieces += [text[done:place], inserted]
        done = place
    judge = [compiler[0], "-fsyntax-only", "-Werror=implicit-function-declaration", "-x", "cpp-output", "-"]
    return (
        not pieces or not subprocess.run(judge, input="".join(pieces) + text[done:], text=True, check=False).returncode
    )


def main() -> int:
    positions = format_positions()
    paths = [path for path in sorted(CORE.rglob("*.c")) if "struct step *" in path.read_text()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        wrong = sum(not sound for sound in pool.map(lambda path: check(path, sys.argv[1:], positions), paths))
    print(f"messages: {len(paths) - wrong} of {len(paths)} files in order")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
