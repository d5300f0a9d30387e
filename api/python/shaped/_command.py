"""Running the real command, with a second process that reads URLs for it. server/cli/files.c is the other end."""

import contextlib
import os
import signal
import socket
import struct
import sys
from pathlib import Path
from typing import NoReturn

from shaped._types import Store

ORDER = struct.Struct("=4Q")  # the operation, an offset, a size, and the size of the path that follows
RECEIPT = struct.Struct("=4Q")  # whether it failed, the kind of path, a file's size, and the size of what follows
LOOK, READ, LIST = range(3)
MISSING, FILE, FOLDER = range(3)


def find_binary() -> Path:
    """The `shaped` that was installed with this package, whatever is on PATH."""
    beside = Path(__file__).parents[1] / "bin/shaped"  # as `pip install --target` lays it out
    if beside.is_file():
        return beside
    from importlib import metadata

    for distribution in metadata.distributions(name="shaped-check"):
        for file in distribution.files or ():
            if file.parts[-2:] == ("bin", "shaped") and (path := Path(str(file.locate()))).is_file():
                return path
    raise FileNotFoundError("the command that belongs to this package is missing; install the package again")


def carry_out(store: Store, operation: int, path: str, offset: int, size: int) -> tuple[int, int, bytes]:
    """The kind of path, a file's size, and the content."""
    if operation == READ:
        return FILE, 0, store.read(path, offset, size)
    if operation == LIST:
        return FOLDER, 0, b"".join(os.fsencode(name) + b"\0" for name in store.names(path) or ())
    if (found := store.size(path)) is not None:
        return FILE, found, b""
    return MISSING if store.names(path) is None else FOLDER, 0, b""


def serve(link: socket.socket) -> None:
    """Answer the command's orders until it ends."""
    store = None
    with link.makefile("rb") as orders:
        while len(order := orders.read(ORDER.size)) == ORDER.size:
            operation, offset, size, path_size = ORDER.unpack(order)
            path = os.fsdecode(orders.read(path_size))
            try:
                from shaped.remote import RemoteStore

                store = store or RemoteStore()
                failed, (kind, file_size, content) = False, carry_out(store, operation, path, offset, size)
            except Exception as error:
                reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
                failed, kind, file_size, content = True, MISSING, 0, reason.encode(errors="replace")
            link.sendall(RECEIPT.pack(failed, kind, file_size, len(content)) + content)


def be_reader(link: socket.socket) -> NoReturn:
    """It keeps only standard error, for progress, so that a pipe sees the end of the output when the command ends."""
    try:
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 1)
        with contextlib.suppress(ConnectionError):
            serve(link)
    finally:
        os._exit(0)


def main() -> NoReturn:
    """This process becomes the command, so signals and the exit code are the command's own."""
    try:
        binary = find_binary()
    except FileNotFoundError as error:
        print(f"shaped: {error}", file=sys.stderr)
        sys.exit(2)
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        ours.close()
        be_reader(theirs)
    ours.set_inheritable(True)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the command would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execve(binary, ["shaped", *sys.argv[1:]], {**os.environ, "SHAPED_URL_SOCKET": str(ours.fileno())})
