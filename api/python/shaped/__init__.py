"""Check types, tensor shapes and models without running them.

>>> import shaped
>>> print(shaped.query("unify", types=["f32[2,3]", "f32[4,3]"]))
the common type is f32[?,3]

Each function sends one request to the C library, and its keywords are that request's fields. A no is a Result, as a
yes is. Only a wrong request or a file that cannot be read raises Error.
"""

from __future__ import annotations

from shaped import _native
from shaped._result import Error, Result
from shaped._values import describe as _describe

# Importing `typing` would take longer than all the rest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal

    from shaped._types import Finding, Store

__all__ = ["Error", "Finding", "Result", "Store", "assert_ok", "compat", "cost", "fits", "query", "verify"]
__version__ = _native.version

_FORMATS = {"text": 0, "json": 1, "junit": 2, "github": 3, "markdown": 4}


def _remote_store() -> Store:
    from shaped.remote import RemoteStore

    return RemoteStore()


def _model(model: object) -> object:
    return {"file": model} if isinstance(model, str) else model


def query(
    name: str,
    /,
    *,
    store: Store | None = None,
    format: Literal["text", "json", "junit", "github", "markdown"] = "text",
    **request: object,
) -> Result:
    """Answer any query. An array stands for its type, and a pathlib.Path or `bytes` for a file.

    `store` reads the files in place of this machine, and `format` is that of the result's text.
    """
    if format not in _FORMATS:
        raise ValueError(f"the format must be one of {', '.join(_FORMATS)}, not {format!r}")
    report = _native.ask(name, request, _FORMATS[format], store, _describe, _remote_store)
    if report[0] != 200:
        raise Error(report[2])
    return Result(name, report)


def verify(model: object, /, **request: Any) -> Result:
    """Whether a graph can run, or weights will load. The model is a path, a URL or a file's bytes."""
    request.update({field: _model(request[field]) for field in ("base", "template") if field in request})
    return query("verify", file=model, **{"values": False, **request})


def fits(model: object, inputs: Mapping[str, object], /, **request: Any) -> Result:
    """Whether a model accepts these inputs, and what comes out. Each is an array, a type or a number."""
    return query("fits", model=_model(model), inputs=inputs, **request)


def compat(old: object, new: object, /, **request: Any) -> Result:
    """Whether `new` can stand in for `old`. Each may also be an nn.Module, or an interface as a dict."""
    return query("compat", old=_model(old), new=_model(new), **request)


def cost(model: object, /, **request: Any) -> Result:
    """A graph's operations and bytes. With a `budget`, the answer says whether they are within it."""
    return query("cost", file=model, **request)


def assert_ok(result: Result, /) -> Result:
    """Raise AssertionError with the whole report unless the answer is yes. "Cannot tell" fails too."""
    __tracebackhide__ = True  # pytest then shows the test's line, and not this one
    if not result:
        raise AssertionError(f"shaped {result.query}: {'no' if result.ok is False else 'cannot tell'}\n{result}")
    return result


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in ("Finding", "Store"):
            raise AttributeError(f"module 'shaped' has no attribute {name!r}")
        from shaped import _types

        return getattr(_types, name)
