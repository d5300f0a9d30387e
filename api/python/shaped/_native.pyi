from collections.abc import Callable
from typing import TypeAlias

from shaped._types import Store

_Text: TypeAlias = str | None

# The fields of a Finding, in order.
FindingRow: TypeAlias = tuple[bool | None, _Text, _Text, str, _Text, _Text, _Text, _Text, _Text, bool]

# The HTTP status, the verdict, the answer's bytes, the text, the findings and the notes.
ReportRow: TypeAlias = tuple[int, bool | None, bytes, _Text, tuple[FindingRow, ...], tuple[FindingRow, ...]]

version: str

def ask(
    name: str,
    request: object,
    format: int,
    store: Store | None,
    describe: Callable[[object, str | None], object],
    make_store: Callable[[], Store],
    /,
) -> ReportRow:
    """Run a query without the GIL. Where no store is given, `make_store` makes one at the first URL."""

def answer_text(name: str, answer: bytes, /) -> str:
    """The answer of a query about types, in words."""
