"""URLs as a store. The library reads shards one after another, so their headers are fetched ahead of it, all at once.

That is only ever a guess about what will be read. It decides how soon an answer comes, and never what it is.
"""

import contextlib
import json
import os
import re
import threading
from collections import deque
from collections.abc import Iterable, Mapping

import shaped
from shaped.remote._file import RemoteFile
from shaped.remote._waiting import Progress

WORKERS = 16
TIMEOUT = 60.0
NUMBERED = re.compile(r"(.*-)(\d{1,6})(-of-(\d{1,6})\.\w+)")
MOST_NUMBERED = 4096


def numbered_shards(url: str) -> list[str]:
    """All that a name such as model-00001-of-00004.gguf speaks of."""
    if not (found := NUMBERED.fullmatch(url)) or int(found[4]) > MOST_NUMBERED:
        return []
    return [f"{found[1]}{number:0{len(found[2])}}{found[3]}" for number in range(1, int(found[4]) + 1)]


def indexed_shards(url: str, index: bytes) -> list[str]:
    """Those beside an index that it names."""
    try:
        names = dict.fromkeys(json.loads(index)["weight_map"].values())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []
    return [f"{url.rpartition('/')[0]}/{name}" for name in names if re.fullmatch(r"\w[\w.+=-]*", str(name))]


def default_timeout() -> float:
    text = os.environ.get("SHAPED_TIMEOUT") or str(TIMEOUT)
    with contextlib.suppress(ValueError):
        if 0 < float(text) <= threading.TIMEOUT_MAX:
            return float(text)
    raise ValueError(f"SHAPED_TIMEOUT must be a number of seconds above 0, not {text!r}")


class OneFile:
    """A store that has nothing else."""

    def __init__(self, url: str, file: RemoteFile, closed: threading.Event) -> None:
        self._url, self._file, self._closed = url, file, closed

    def size(self, path: str, /) -> int | None:
        return self._file.source().size if path == self._url else None

    def names(self, path: str, /) -> None:
        return None

    def read(self, path: str, offset: int, size: int, /) -> bytes:
        if self._closed.is_set():
            raise ValueError("the store is closed")
        return self._file.read(offset, size)


class RemoteStore:
    """A shaped.Store for URLs. It keeps what it has fetched until it is closed, so queries that share one fetch less.

    `options` are fsspec's, by protocol: {"s3": {"anon": True}}. `timeout` is the seconds that one request may take;
    the default is SHAPED_TIMEOUT, or 60. `progress` shows a line on standard error, by default only on a terminal.
    """

    urls_only = True

    def __init__(
        self,
        options: Mapping[str, Mapping[str, object]] | None = None,
        *,
        timeout: float | None = None,
        progress: bool | None = None,
    ) -> None:
        self._options, self._timeout = options or {}, default_timeout() if timeout is None else timeout
        self._progress = Progress(progress)
        self._lock = threading.Lock()
        self._files: dict[str, RemoteFile] = {}
        self._expected: set[str] = set()
        self._closed = threading.Event()

    @property
    def fetched(self) -> int:
        """The bytes that have come so far."""
        return self._progress.fetched

    def _file(self, url: str) -> RemoteFile:
        with self._lock:
            if self._closed.is_set():
                raise ValueError("the store is closed")
            if url not in self._files:
                self._files[url] = RemoteFile(url, self._options, self._timeout, self._progress)
            return self._files[url]

    def _read_ahead(self, urls: deque[str]) -> None:
        """Reading a shard as a model fetches just its header, whatever its format. A failure is met again in turn."""
        while urls and not self._closed.is_set():
            with contextlib.suppress(Exception):
                url = urls.popleft()
                shaped.query("model", file=url, store=OneFile(url, self._file(url), self._closed), format="json")

    def _expect(self, urls: Iterable[str]) -> None:
        with self._lock:
            new = deque(url for url in urls if url not in self._expected)
            self._expected.update(new)
        for _ in range(min(len(new), WORKERS)):
            threading.Thread(target=self._read_ahead, args=(new,), name="shaped-read-ahead", daemon=True).start()

    def size(self, path: str, /) -> int | None:
        file = self._file(path)
        # Someone who names one shard may want that alone, but a reader that goes on to a second wants them all.
        shards = [] if path in self._expected else numbered_shards(path)
        if sum(shard in self._files for shard in shards) > 1:
            self._expect(shards)
        with self._progress.waiting():
            return file.source().size

    def names(self, path: str, /) -> list[str] | None:
        file = self._file(path)
        with self._progress.waiting():
            return file.names()

    def read(self, path: str, offset: int, size: int, /) -> bytes:
        file = self._file(path)
        with contextlib.nullcontext() if file.holds(offset, size) else self._progress.waiting():
            data = file.read(offset, size)
        if path.endswith(".json") and ".index." in path and size == file.source().size:
            self._expect(indexed_shards(path, data))
        return data

    def close(self) -> None:
        """Stop reading ahead, and drop what was fetched."""
        with self._lock:
            self._closed.set()
            files, self._files = self._files, {}
        for file in files.values():
            file.close()

    def __enter__(self) -> "RemoteStore":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
