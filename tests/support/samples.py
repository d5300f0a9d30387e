"""Requests that the tests of the command and the daemon share."""

import json

YES = {"sub": "int", "super": "Optional[int]"}
NO = {"sub": "f32[2,3]", "super": "f32[2,4]"}


def line(query, request):
    return json.dumps({"query": query, "request": request}) + "\n"


def numbered(number):
    """A `type` request whose answer holds the number."""
    return {"type": f"f32[{number},3]"}


def numbered_lines(count, start=0):
    return "".join(line("type", numbered(number)) for number in range(start, start + count))


def numbers_in(answers):
    """What a batch of numbered requests answered, in order."""
    return [json.loads(answer)["type"]["shape"][0] for answer in answers.splitlines()]


def wide(count, start=0):
    """A `type` request for a tuple of that many distinct tensors."""
    return {"type": {"kind": "tuple", "elements": [numbered(start + index)["type"] for index in range(count)]}}


# Bodies for `type`, each past a limit.
EXPLOSIONS = {
    "nested JSON": "[" * 100_000,
    "nested annotation": {"type": "List[" * 5000 + "int" + "]" * 5000},
    "nested parentheses": {"type": "f32[" + "(" * 5000 + "n" + ")" * 5000 + "]"},
    "rank": {"type": {"kind": "tensor", "shape": [1] * 100_000}},
    "expression": {"type": "f32[" + "*".join(f"(a{i}+b{i})" for i in range(40)) + "]"},
    "union": {"type": {"kind": "union", "members": [f"Literal[{i}]" for i in range(100_000)]}},
    "parse tree": '{"type":[' + "{}," * 3_000_000 + "{}]}",
}
