"""One URL as fsspec sees it. HTTP has a class of its own, since its servers promise the least."""

import errno
import io
import posixpath
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote, urlsplit

import fsspec

# How far into a file to go by reading all that comes before, where a server sends only whole files.
STREAM_LIMIT = 64 << 20


class Source:
    """`size` is None unless the URL is a file. Each call may wait for the server."""

    def __init__(self, system: Any, path: str) -> None:
        self._system, self._path = system, path
        self._file: Any = None
        self.size: int | None = None
        self.is_folder = False
        self.fetched = 0
        self._look()

    def _look(self) -> None:
        try:
            info = self._system.info(self._path)
        except (FileNotFoundError, NotADirectoryError):
            return
        self.is_folder = info["type"] == "directory"
        self.size = None if self.is_folder else int(info["size"])

    def names(self) -> list[str]:
        own = self._path.strip("/")
        paths = (path.strip("/") for path in self._system.ls(self._path, detail=False))
        return [posixpath.basename(path) for path in paths if path != own]

    def _open(self, **options: object) -> Any:
        """Without a cache, a read fetches just what it asks for."""
        return self._system.open(self._path, "rb", cache_type="none", **options)

    def fetch(self, start: int, end: int) -> bytes:
        self._file = self._file or self._open()
        self._file.seek(start)
        data: bytes = self._file.read(end - start)
        self.fetched += len(data)
        return data

    def close(self) -> None:
        if self._file:
            self._file.close()


class HttpSource(Source):
    """A server that ignores Range, or gives no size, is read from the start of the file."""

    def _look(self) -> None:
        self._start: io.BytesIO | None = None  # what has been read, if the file comes as a stream
        # Ranges count the bytes as they are sent.
        self._headers = {**self._system.kwargs.get("headers", {}), "Accept-Encoding": "identity"}
        if "#" in self._path:  # the server would never see what follows it
            return
        try:
            info = self._system.info(self._path)
        except FileNotFoundError as error:
            # fsspec calls every failure a missing file.
            if error.__cause__ and getattr(error.__cause__, "status", None) not in (404, 410):
                raise error.__cause__ from None
            return
        self.is_folder = info.get("mimetype") == "text/html" and urlsplit(info["url"]).path.endswith("/")
        if not self.is_folder:
            self.size = info["size"] if info["size"] is not None else self._stream_to(STREAM_LIMIT + 1)
        if info["size"] is None and (self.size or 0) > STREAM_LIMIT:
            raise OSError(errno.EFBIG, "the server does not say how large the file is; download it first")

    def names(self) -> list[str]:
        """The links of the folder's page."""
        folder = self._path.rstrip("/") + "/"
        links = (link.removeprefix(folder).rstrip("/") for link in self._system.ls(folder, detail=False))
        return sorted({unquote(link) for link in links if link and "/" not in link and link[0] not in "?#"})

    def _stream_to(self, end: int) -> int:
        """Returns how many bytes there now are."""
        if self._start is None:
            self._start, self._file = io.BytesIO(), self._open(block_size=0, size=1, headers=self._headers)
        while (lacking := end - self._start.seek(0, io.SEEK_END)) > 0 and (data := self._file.read(lacking)):
            self.fetched += self._start.write(data)
        return self._start.tell()

    def fetch(self, start: int, end: int) -> bytes:
        if self._start is None:
            self._file = self._file or self._open(size=self.size, headers=self._headers)
            try:
                return super().fetch(start, end)
            except ValueError:  # the answer was not the range
                pass
        if end > STREAM_LIMIT:
            reason = "the server ignores Range requests, and this file's headers are too far in; download it first"
            raise OSError(errno.ESPIPE, reason)
        self._stream_to(end)
        assert self._start is not None
        self._start.seek(start)
        return self._start.read(end - start)


def locate(url: str, options: Mapping[str, Mapping[str, object]]) -> Source:
    """`options` are fsspec's, by protocol."""
    protocol = url.partition("://")[0]
    if "::" in url:
        return Source(*fsspec.url_to_fs(url, **options))
    if protocol not in ("http", "https"):
        return Source(*fsspec.url_to_fs(url, **options.get(protocol, {})))
    configured = {**fsspec.config.conf.get("http", {}), **fsspec.config.conf.get(protocol, {})}
    given = {**configured, **options.get(protocol, {})}
    # aiohttp would otherwise ignore the proxy that the environment names.
    given["client_kwargs"] = {"trust_env": True, **given.get("client_kwargs", {})}
    return HttpSource(fsspec.filesystem(protocol, **given), url)
