"""Waiting for a server: never for ever, and with progress on a terminal."""

import errno
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 0.2  # a query that is quicker than this shows nothing
REDRAW_SECONDS = 0.1


def within(seconds: float, work: Callable[[], T]) -> T:
    """File systems have no common timeout, so the work runs on a thread that can be left behind."""
    outcome: queue.SimpleQueue[tuple[T] | BaseException] = queue.SimpleQueue()

    def run() -> None:
        try:
            outcome.put((work(),))
        except BaseException as error:
            outcome.put(error)

    threading.Thread(target=run, name="shaped-fetch", daemon=True).start()
    try:
        result = outcome.get(timeout=seconds)
    except queue.Empty:
        reason = f"the server gave no answer in {seconds:g} seconds; SHAPED_TIMEOUT sets that limit"
        raise TimeoutError(errno.ETIMEDOUT, reason) from None
    if isinstance(result, BaseException):
        raise result
    return result[0]


class Progress:
    """One line on standard error. It is there only while shaped waits, so it never meets other output."""

    def __init__(self, shown: bool | None) -> None:
        self._shown = bool(sys.stderr and sys.stderr.isatty()) if shown is None else shown
        self._started = time.monotonic()
        self._lock = threading.Lock()
        self._files: set[str] = set()
        self._drawn = False
        self.fetched = 0

    def count(self, url: str, size: int) -> None:
        with self._lock:
            self._files.add(url)
            self.fetched += size

    def _draw(self) -> None:
        if time.monotonic() - self._started >= QUIET_SECONDS:
            files = f"{len(self._files)} file{'' if len(self._files) == 1 else 's'}"
            print(
                f"\r\x1b[Kreading headers: {files}, {self.fetched / 1024:,.0f} KiB", end="", file=sys.stderr, flush=True
            )
            self._drawn = True

    def _redraw_until(self, done: threading.Event) -> None:
        self._draw()
        while not done.wait(REDRAW_SECONDS):
            self._draw()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        if not self._shown:
            yield
            return
        done = threading.Event()
        drawer = threading.Thread(target=self._redraw_until, args=(done,), name="shaped-progress", daemon=True)
        drawer.start()
        try:
            yield
        finally:
            done.set()
            drawer.join()
            if self._drawn:
                self._drawn = False
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)
