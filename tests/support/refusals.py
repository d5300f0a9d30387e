"""Decides whether a "no" was given for the real reason, by a table from causes to rule ids.

A runner describes a recorded case in one line, from what its recorder knew. The first row that matches the line is the
case's cause. One finding of the answer must then fit that row. Other findings may stand beside it, because a framework
stops at the first fault and shaped does not.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

Finding = dict[str, Any]

# The rule of an answer that refuses the file as unreadable, which has no rule id.
UNREADABLE = "(unreadable)"

# `node-refused` stands for any fault of a node, so its reason must show which kind it is.
ABOUT_DTYPES = r"\b(b?float|u?int|complex)\d|\b(bool|string|dtypes?)\b"
ABOUT_SHAPES = (
    r"\b(sizes?|ranks?|axis|axes|dimensions?|elements?|shape|index|entries|values|width|length|channels|features|scores"
    r"|keys|position|to scan|must be from)\b|\w\["
)


class Cause(NamedTuple):
    """A row. Its pattern may capture more that the finding must have, in groups with these names:

    op, damaged_op  the operator that failed, and the one that was damaged; the finding may be at either
    place           the end of its path: a tensor, a key or a file
    word            text in its reason, for a row without `says`
    """

    pattern: str
    rules: str  # the ids that may report it, with spaces between
    says: str = ""  # a pattern for the finding's reason


class Expected(NamedTuple):
    rules: list[str]
    says: str
    ops: list[str]
    place: str | None

    def __str__(self) -> str:
        details = (("at", " or ".join(self.ops)), ("about", self.place), ("saying", self.says))
        return " ".join([" or ".join(self.rules), *(f"{word} {value}" for word, value in details if value)])


def expected_of(causes: Iterable[Cause], description: str) -> Expected | None:
    for cause in causes:
        if match := re.search(cause.pattern, description):
            captured = match.groupdict()
            ops = re.findall(r"\w+", f"{captured.get('op') or ''} {captured.get('damaged_op') or ''}")
            says = cause.says or re.escape(captured.get("word") or "")
            return Expected(cause.rules.split(), says, ops, captured.get("place"))
    return None


def failures(answer: dict[str, Any]) -> list[Finding]:
    """The findings that make the answer a no."""
    if "detail" in answer:
        # The file's name comes first, and often spells the damage.
        return [{"rule": UNREADABLE, "reason": answer["detail"].split(": ", 1)[-1]}]
    checks = [finding for result in answer.get("results", []) for finding in result.get("findings", [])]
    return [*answer.get("errors", []), *answer.get("breaks", []), *(f for f in checks if f.get("ok") is False)]


def places(finding: Finding) -> set[str]:
    """A tie is between two inputs, and its reason names the second."""
    paths = finding.get("paths", [finding.get("path", "")])
    tied = re.findall(r'of "(.+?)" makes', finding["reason"]) if finding["rule"] == "input-tie" else []
    return {*tied, *(path.rpartition("/")[2].replace("~1", "/").replace("~0", "~") for path in paths)}


def is_at(finding: Finding, ops: list[str]) -> bool:
    """A condition on the inputs has no operator to compare."""
    if "op" not in finding:
        return finding["rule"] != "node-refused"
    return finding["op"].rpartition("::")[2] in ops


def fits(finding: Finding, expected: Expected) -> bool:
    return (
        finding["rule"] in expected.rules
        and re.search(expected.says, finding["reason"]) is not None
        and (not expected.ops or is_at(finding, expected.ops))
        and (not expected.place or expected.place in places(finding))
    )


def wrong_reason(causes: Iterable[Cause], description: str, answer: dict[str, Any]) -> str | None:
    """How the answer misses the cause of the described case, or None if it names it."""
    expected = expected_of(causes, description)
    if not expected:
        return f"no row of causes.py matches {description}"
    found = failures(answer)
    if any(fits(finding, expected) for finding in found):
        return None
    given = "; ".join(f"{f['rule']} {f.get('op') or f.get('path', '')}: {f['reason']}" for f in found)
    return f"expected {expected}, got {given or 'no finding'}"
