"""What is wrong in the refused cases, and the rules that may report it. See tests/support/refusals.py.

The patterns are matched against `QUERY ID: DETAIL`. Write a row from the recorder's damage and from the meaning of the
rule in docs/reference, never from what shaped answers.
"""

import re
from typing import Any

from refusals import ABOUT_DTYPES, ABOUT_SHAPES, Cause

# The other queries answer with a reason and a path, but no rule id.
QUERIES_WITH_RULES = ("verify", "graph", "compat")

# These ids start with the model's operators, and end with what was changed.
OPS = r"^verify ([\w.]+::)?(?P<op>[A-Z][\w+]*)/"
WITH_BODY = r"^verify \S*\b(Loop|Scan)\b"
LONE_NODES = (
    # A changed input contradicts what the body declares, or fails at a node inside it.
    Cause(rf"{WITH_BODY}\S*/dtype-\d+:", "graph-malformed node-refused", ABOUT_DTYPES),
    Cause(rf"{WITH_BODY}\S*/(rank|size)-\d+:", "declared-type node-refused", ABOUT_SHAPES),
    Cause(r"^verify com\.microsoft::\w+Search/\d+: .*running (?P<op>\w+) node", "node-refused"),
    Cause(r"^verify com\.microsoft::\w+Search/\d+: .*Attempting to broadcast", "node-refused", "broadcast"),
    Cause(rf"{OPS}(\S*/)?(\d+-)?dtype(-\d+)?:", "node-refused", ABOUT_DTYPES),
    Cause(rf"{OPS}(\S*/)?((rank|size)(-\d+)?|\d+-(wider\d+|unit\d+|deeper|flatter)):", "node-refused", ABOUT_SHAPES),
    Cause(rf"{OPS}\d+/empty-\w+:", "node-refused", rf"empty|{ABOUT_SHAPES}"),
    Cause(OPS, "node-refused"),
    # ONNX's own tests, which are not kept here. Some are functions expanded into many nodes.
    Cause(r"^verify \S+/wrong-dtype:", "node-refused", ABOUT_DTYPES),
    Cause(r"^verify \S+/wrong-(rank|size|operand):", "node-refused", ABOUT_SHAPES),
)

GRAPHS = (
    Cause(r"^verify reshape-pins-dimension:", "declared-dynamic"),
    Cause(r"^verify declared-(size|name)-false:", "declared-type"),
    Cause(r"^verify (reshape-|split-heads|\S+-wrong-reshape:)", "node-refused", ABOUT_SHAPES),
    Cause(r"^verify (conv|convtranspose|concat)-", "node-refused", ABOUT_SHAPES),
    Cause(r"^verify matmul-dtypes-differ:", "node-refused", ABOUT_DTYPES),
    Cause(r"^verify (\S+-wrong-weight|export/\S+/broken):", "node-refused", ABOUT_SHAPES),
    Cause(r"^graph \S+/broken:", "node-refused"),
)

INTERFACES = (
    Cause(r"^compat .*: input (?P<place>\w+) is new$", "input-added"),
    Cause(r"^compat .*: output (?P<place>\w+) is gone$", "output-removed"),
    Cause(r"^compat .*: the sizes of input (?P<place>\w+) differ$", "input-size input-tie input-range"),
    Cause(r"^compat .*: the ranges differ$", "input-range"),
    Cause(r"^compat .*: the sizes of output (?P<place>\w+) differ$", "output-size"),
    Cause(r"^compat report/new-required-input:", "input-added"),
    Cause(r"^compat report/vocabulary-grew:", "weight-resized"),
)

# The id names the edit, which was made to either side. An added parameter may also move the `*`.
SIGNATURES = (
    Cause(
        r"^compat compat/(add|remove)/\d+: backward, with more parameters",
        "required-parameter-added parameter-inserted keyword-only-changed out-parameter-changed",
    ),
    Cause(r"^compat compat/(add|remove)/\d+: backward, with fewer parameters", "parameter-removed"),
    Cause(
        r"^compat compat/(add|remove)/\d+: forward, with more parameters",
        "parameter-added container-default-added keyword-only-changed out-parameter-changed",
    ),
    Cause(
        r"^compat compat/(add|remove)/\d+: forward, with fewer parameters",
        "required-parameter-removed parameter-dropped keyword-only-changed out-parameter-changed",
    ),
    Cause(r"^compat compat/default/", "default-changed default-removed default-added"),
    Cause(r"^compat compat/rename/", "parameter-renamed name-changed"),
    Cause(r"^compat compat/returns/", "return-widened return-narrowed return-count-changed"),
    Cause(r"^compat compat/retype/\d+: backward", "parameter-narrowed alias-changed"),
    Cause(r"^compat compat/retype/\d+: forward", "parameter-widened alias-changed"),
    Cause(r"^compat compat/star/", "keyword-only-changed out-parameter-changed"),
    Cause(r"^compat compat/swap/", "parameter-moved"),
)

CAUSES = (*LONE_NODES, *GRAPHS, *INTERFACES, *SIGNATURES)


def plain_sizes(interface: dict[str, Any]) -> tuple[dict[str, list[str]], dict[str, Any]]:
    """The sizes of each input and output, and the range of each name, with names replaced in order of appearance."""
    numbers: dict[str, str] = {}
    sizes, ranges = {}, {}

    def plain(dim: Any) -> str:
        text = str(dim["name"] if isinstance(dim, dict) else dim)
        return re.sub(r"[a-z]\w*", lambda name: numbers.setdefault(name[0], f"n{len(numbers)}"), text)

    for role in ("input", "output"):
        for entry in interface[f"{role}s"]:
            shape = entry["type"]["shape"]
            sizes[f"{role} {entry['name']}"] = [plain(dim) for dim in shape]
            ranges |= {plain(dim): (dim.get("min"), dim.get("max")) for dim in shape if isinstance(dim, dict)}
    return sizes, ranges


def interface_change(old: dict[str, Any], new: dict[str, Any]) -> str:
    """The one change that record/dimensions.py made."""
    (before, old_ranges), (after, new_ranges) = plain_sizes(old), plain_sizes(new)
    inputs = [name for name in after if name.startswith("input")]
    changes = [
        *(f"{name} is new" for name in inputs if name not in before),
        *(f"{name} is gone" for name in before if name not in after),
        *(f"the sizes of {name} differ" for name in inputs if before.get(name) != after[name]),
        *(["the ranges differ"] if old_ranges != new_ranges else []),
        *(f"the sizes of {name} differ" for name in before if before[name] != after.get(name)),
    ]
    return changes[0] if changes else ""


def signature_change(request: dict[str, Any]) -> str:
    old, new = (
        len(re.findall(r"[\w\])?] \w+[,=)]", request[side].partition(") -> ")[0] + ")")) for side in ("old", "new")
    )
    count = "more" if new > old else "fewer" if new < old else "as many"
    return f"{request.get('direction', 'backward')}, with {count} parameters"


def describe(case: dict[str, Any]) -> str:
    request = case.get("request", {})
    if case["id"].startswith("compat/interfaces/"):
        detail = interface_change(request["old"], request["new"])
    elif isinstance(request.get("old"), str):
        detail = signature_change(request)
    else:
        detail = case.get("why", "")
    return f"{case['query']} {case['id']}: {detail}"
