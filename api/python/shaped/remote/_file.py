"""One URL with what has been fetched of it. Several threads may use it, and each byte is fetched once."""

import errno
import threading
from collections.abc import Callable, Mapping
from typing import TypeVar

from shaped.remote._sources import Source, locate
from shaped.remote._waiting import Progress, within

T = TypeVar("T")

BLOCK = 4 << 10
LEAST_FETCH = 16 << 10  # a round trip costs more than this many bytes do
MOST_AHEAD = 1 << 20
LARGEST_FETCH = 4 << 20  # so that the timeout means the same for a long header


def as_os_error(error: Exception, url: str) -> OSError:
    """Each file system has exceptions of its own, and few of them name the file."""
    number = error.errno if isinstance(error, OSError) else None
    return OSError(number or errno.EIO, getattr(error, "strerror", None) or str(error) or type(error).__name__, url)


class RemoteFile:
    """After a failure it asks the server nothing more, and raises the same error again."""

    def __init__(
        self, url: str, options: Mapping[str, Mapping[str, object]], timeout: float, progress: Progress
    ) -> None:
        self._url, self._options, self._timeout, self._progress = url, options, timeout, progress
        self._lock = threading.RLock()
        self._source: Source | None = None
        self._names: list[str] | None = None
        self._failure: Exception | None = None
        self._blocks: dict[int, bytes] = {}
        self._run = range(0)  # the offsets of the latest fetches that followed one another
        self._counted = 0

    def _ask(self, work: Callable[[], T]) -> T:
        if self._failure:
            raise self._failure
        try:
            return within(self._timeout, work)
        except ImportError as error:
            self._failure = error
            raise
        except Exception as error:
            self._failure = as_os_error(error, self._url)
            raise self._failure from error
        finally:
            if self._source and self._source.fetched > self._counted:
                self._progress.count(self._url, self._source.fetched - self._counted)
                self._counted = self._source.fetched

    def source(self) -> Source:
        with self._lock:
            self._source = self._source or self._ask(lambda: locate(self._url, self._options))
            return self._source

    def names(self) -> list[str] | None:
        with self._lock:
            if self._names is None and self.source().is_folder:
                self._names = self._ask(self.source().names)
            return self._names

    def holds(self, offset: int, size: int) -> bool:
        return all(index in self._blocks for index in range(offset // BLOCK, (offset + size - 1) // BLOCK + 1))

    def _fetch(self, start: int, wanted_end: int) -> None:
        """A reader that has gone straight on is likely to keep going, so the longer its run, the more is fetched."""
        source = self.source()
        run_start = self._run.start if start == self._run.stop else start
        ahead = min(max(start - run_start, LEAST_FETCH), MOST_AHEAD)
        end = min(max(wanted_end, start + ahead), start + LARGEST_FETCH)
        held = (index for index in range(start // BLOCK, -(-end // BLOCK)) if index in self._blocks)
        end = min(next(held, -(-end // BLOCK)) * BLOCK, source.size or 0)

        def fetch() -> bytes:
            data = source.fetch(start, end)
            if len(data) != end - start:
                raise OSError(errno.EIO, f"the server sent {len(data)} bytes of the {end - start} that were asked for")
            return data

        data = self._ask(fetch)
        self._blocks.update(((start + at) // BLOCK, data[at : at + BLOCK]) for at in range(0, len(data), BLOCK))
        self._run = range(run_start, end)

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            if not 0 <= offset <= offset + size <= (self.source().size or 0):
                raise ValueError(f"{self._url} has no {size} bytes at {offset}")
            indices = range(offset // BLOCK, -(-(offset + size) // BLOCK))
            for index in indices:
                if index not in self._blocks:
                    self._fetch(index * BLOCK, offset + size)
            return b"".join(self._blocks[index] for index in indices)[offset % BLOCK : offset % BLOCK + size]

    def close(self) -> None:
        """One that another thread is waiting on is left to be collected."""
        if self._lock.acquire(blocking=False):
            try:
                if self._source and not self._failure:
                    self._source.close()
            finally:
                self._lock.release()
