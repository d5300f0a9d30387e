"""The public types that need slow imports. `shaped` loads them when they are first named."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Finding:
    """One thing that a check found."""

    ok: bool | None
    """False for a failure, None for what could not be told, and True for what was assumed."""
    rule: str | None
    """A stable id, such as "input-range". A waiver names the rule and the path."""
    path: str | None
    """The place, such as "/inputs/ids"."""
    reason: str
    fix: str | None
    expected: str | None
    """In a comparison, the old side."""
    found: str | None
    """In a comparison, the new side."""
    example: str | None
    """Inputs that show it."""
    check: str | None
    """In a list of checks, the name of the one that it belongs to."""
    waived: bool


class Store(Protocol):
    """Files that you read for shaped. An exception from a method ends the query, and is raised from it.

    A store has every path, unless it has a true attribute `urls_only`: then other paths are this machine's files.
    """

    def size(self, path: str, /) -> int | None:
        """The size of a file in bytes, or None if the path is no file."""

    def names(self, path: str, /) -> Iterable[str] | None:
        """The names in a folder, or None if the path is no folder."""

    def read(self, path: str, offset: int, size: int, /) -> bytes:
        """Exactly `size` bytes of a file, which lie within it."""
