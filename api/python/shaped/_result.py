"""What a query gives. Nothing is parsed until it is asked for, since parsing takes longer than most queries."""

from __future__ import annotations

from shaped import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from shaped._types import Finding


def _parsed(data: bytes) -> dict[str, Any]:
    import json

    answer: dict[str, Any] = json.loads(data)
    return answer


def _findings(rows: tuple[_native.FindingRow, ...]) -> list[Finding]:
    from shaped._types import Finding

    return [Finding(*row) for row in rows]


class Error(ValueError):
    """The request is wrong, a file cannot be read, or a limit is passed. The command would exit with 2."""

    __module__ = "shaped"

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.problem = _parsed(data)
        """The daemon's problem object: `status`, `detail`, and a `pointer` into the request."""

    def __str__(self) -> str:
        detail, pointer = self.problem["detail"], self.problem.get("pointer")
        return f"{detail} (at {pointer})" if pointer else str(detail)


class Result:
    """A query's answer. It is true only if the answer is yes, and `result["name"]` reads a field of it."""

    __module__ = "shaped"
    __slots__ = ("_answer", "_report", "query")

    def __init__(self, query: str, report: _native.ReportRow) -> None:
        self.query = query
        self._report = report
        self._answer: dict[str, Any] | None = None

    @property
    def ok(self) -> bool | None:
        """True for yes, False for no, and None for "cannot tell"."""
        return self._report[1]

    @property
    def data(self) -> bytes:
        """The bytes that the daemon would send: JSON, or for the query `array` a .npy file."""
        return self._report[2]

    @property
    def answer(self) -> dict[str, Any]:
        """Those bytes, parsed."""
        if self._answer is None:
            self._answer = _parsed(self.data) if self.data.startswith(b"{") else {"ok": self.ok}
        return self._answer

    @property
    def text(self) -> str:
        """What the command prints."""
        text = self._report[3]
        if text is None and not self.data.startswith(b"{"):
            return f"a file of {len(self.data):,} bytes\n"
        return _native.answer_text(self.query, self.data) if text is None else text

    @property
    def findings(self) -> list[Finding]:
        """Why the answer is not yes: each failure, then each thing that could not be told."""
        return _findings(self._report[4])

    @property
    def notes(self) -> list[Finding]:
        """What was assumed or waived."""
        return _findings(self._report[5])

    def __getitem__(self, field: str) -> Any:
        return self.answer[field]

    def __contains__(self, field: str) -> bool:
        return field in self.answer

    def __bool__(self) -> bool:
        return self._report[1] is True

    def __str__(self) -> str:
        return self.text.rstrip("\n")

    def __repr__(self) -> str:
        verdict = {True: "yes", False: "no", None: "cannot tell"}[self.ok]
        reasons = [finding.reason for finding in self.findings]
        more = f" (and {len(reasons) - 1} more)" if len(reasons) > 1 else ""
        return f"<shaped.Result {self.query}: {verdict}{': ' + reasons[0] if reasons else ''}{more}>"
