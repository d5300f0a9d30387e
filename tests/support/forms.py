"""A client for the daemon's forms and ranges, written from docs/reference/api.md."""

import json
import os
from pathlib import Path

from harness import encoded

BOUNDARY = "a-boundary-that-no-file-holds"
FORM = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
FORM_END = f"--{BOUNDARY}--\r\n".encode()
NEEDS_RANGES = 202


def part_head(name, filename=None):
    named = "" if filename is None else f'; filename="{filename}"'
    return f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"{named}\r\n\r\n'.encode()


def form(parts):
    """The body for parts that are (name, contents) or (name, filename, contents)."""
    return b"".join(part_head(*names) + encoded(contents) + b"\r\n" for *names, contents in parts) + FORM_END


def send_form(daemon, query, parts):
    return daemon.request("POST", f"/v1/{query}", form(parts), FORM)


def tree(folder, path="."):
    """The paths, from `folder`, of the files and folders under `path`. A folder's ends in a slash."""
    found = []
    for parent, _, names in os.walk(Path(folder, path), followlinks=True):
        place = Path(parent).relative_to(folder)
        found += [f"{place}/", *(str(place / name) for name in sorted(names) if Path(parent, name).is_file())]
    return found


def send_files(daemon, query, request, folder, paths):
    files = [("files", path, b"" if path.endswith("/") else Path(folder, path).read_bytes()) for path in paths]
    return send_form(daemon, query, [("request", request), *files])


class Dropped:
    """Files that a client holds, and the ranges of them that the daemon has asked for."""

    def __init__(self, folder, paths=None):
        self.folder = Path(folder)
        self.sizes = {
            path: 0 if path.endswith("/") else (self.folder / path).stat().st_size for path in paths or tree(folder)
        }
        self.ranges = {path: {} for path in self.sizes}
        self.rounds = 0

    def add(self, path, start, end):
        with (self.folder / path).open("rb") as file:
            self.ranges[path][start, end] = os.pread(file.fileno(), end - start, start)

    def bytes(self):
        return b"".join(data for ranges in self.ranges.values() for data in ranges.values())

    def send(self, daemon, query, request):
        """One round trip."""
        self.rounds += 1
        listing = {path: {"size": size, "ranges": [*self.ranges[path]]} for path, size in self.sizes.items()}
        return send_form(daemon, query, [("request", request), ("listing", listing), ("bytes", "blob", self.bytes())])

    def ask(self, daemon, query, request):
        """The first response that is no call for more."""
        while (response := self.send(daemon, query, request)).status == NEEDS_RANGES:
            needed = json.loads(response.data)["ranges"]
            assert needed, "the daemon asks for nothing"
            for path, ranges in needed.items():
                for start, end in ranges:
                    assert 0 <= start < end <= self.sizes[path], (path, start, end)
                    assert not any(start < stop and first < end for first, stop in self.ranges[path]), "sent already"
                    self.add(path, start, end)
        return response
