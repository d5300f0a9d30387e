"""How much memory a command takes."""

import os
import subprocess
from pathlib import Path

from harness import SHAPED


def peak_memory(*arguments):
    """The command's own high-water mark, read while it waits to write to a full pipe. A child's rusage would count
    this interpreter too."""
    source, sink = os.pipe()
    os.set_blocking(sink, False)
    os.write(sink, bytes(1 << 20))
    os.set_blocking(sink, True)
    with open(source, "rb") as output, subprocess.Popen([SHAPED, *arguments], stdout=sink) as process:
        os.close(sink)
        status = Path(f"/proc/{process.pid}/status")
        while "State:\tS" not in (text := status.read_text()) and process.poll() is None:
            pass
        output.read()
    return int(text.split("VmHWM:")[1].split()[0]) << 10
