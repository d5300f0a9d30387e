"""What files of rows share: the row, and ways to time servers, processes and peers. Times are in seconds."""

import contextlib
import json
import os
import random
import re
import shlex
import socket
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from harness import SHAPED, encoded, free_port, read_response, request_head, wait_for_port
from peak_memory import peak_memory

HERE = Path(__file__).parent
PROGRAMS = SHAPED.parent / "bench"
CORES = sorted(os.sched_getaffinity(0))
SERVER_CORE, CLIENT_CORE = CORES[0], CORES[-1]


@dataclass
class Row:
    """Two costs of the same work, from one run. The ratio is theirs over ours, so higher is better."""

    work: str
    ours: float
    beside: str = ""
    theirs: float | None = None  # None if the peer is not installed
    reach: float | None = None  # the ratio aimed at
    unit: str = "s"  # or "B"


def memory_row(most_mib, *arguments):
    return Row("  its peak memory", peak_memory(*arguments), "the limit", most_mib << 20, 1, "B")


@dataclass
class Bench:
    """What a file of rows is given."""

    random: random.Random
    folder: Path  # for inputs; removed afterwards
    peer_python: str

    def has_peer(self, *modules):
        probe = f"import importlib.util as u; raise SystemExit(not all(map(u.find_spec, {modules})))"
        return subprocess.run([self.peer_python, "-c", probe], check=False).returncode == 0

    def peer(self, script, *arguments):
        """The JSON that a script in this folder prints, under the peers' Python."""
        return json.loads(subprocess.check_output([self.peer_python, HERE / script, *map(str, arguments)]))

    def write_lines(self, name, items):
        """A file with each item on a line, as compact JSON."""
        path = self.folder / name
        path.write_bytes(b"".join(encoded(json.dumps(item, separators=(",", ":"))) + b"\n" for item in items))
        return path


def pinned(core, command):
    return ["taskset", "--cpu-list", str(core), *map(str, command)]


@dataclass
class Server:
    port: int
    pid: int

    def resident_bytes(self):
        return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[1]) * 1024

    def posting_time(self, path, body):
        """The median time of one request after another, on one connection."""
        times = []
        with socket.create_connection(("127.0.0.1", self.port)) as client:
            message = request_head(path, len(body)) + body
            while len(times) < 3 or (sum(times) < 0.3 and len(times) < 500):
                start = time.perf_counter()
                client.sendall(message)
                client.recv(1, socket.MSG_PEEK)
                first_byte = time.perf_counter()
                response = read_response(client)
                times.append((time.perf_counter() if response.chunked else first_byte) - start)
                assert response.status == 200, response.data
        return statistics.median(times)

    def request_time(self, path, bodies, seconds=2, connections=32):
        """The time per request while wrk posts the lines of a file. Every answer must be a success."""
        load = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=20s", "-s", HERE / "post.lua"]
        report = subprocess.check_output(
            pinned(CLIENT_CORE, [*load, f"http://127.0.0.1:{self.port}{path}", "--", bodies])
        )
        assert b"Non-2xx" not in report and b"errors" not in report, report.decode()
        return 1 / float(re.search(rb"Requests/sec:\s*(\S+)", report)[1])


@contextlib.contextmanager
def server(*command):
    """A server on one core. The command is given a free port as its last argument."""
    port = free_port()
    with subprocess.Popen(pinned(SERVER_CORE, [*command, port]), stderr=subprocess.DEVNULL) as process:
        try:
            wait_for_port(port, process)
            yield Server(port, process.pid)
        finally:
            process.terminate()


def daemon(*options):
    return server(SHAPED, "serve", *options, "--port")


def floor():
    return server(PROGRAMS / "floor")


def process_time(*command, runs=5):
    """The median time of a whole process, which must exit with 0."""
    words = shlex.join(map(str, command))
    timer = ["hyperfine", "--shell=none", "--style=none", "--warmup=1", f"--runs={runs}", "--export-json=/dev/stdout"]
    report = subprocess.run([*timer, words], capture_output=True, check=True).stdout
    return json.loads(report)["results"][0]["median"]


def best_in_turns(*timings, turns=3):
    """Each function's least time. They take turns, so that a busy moment does not fall on one alone."""
    return [min(times) for times in zip(*([timing() for timing in timings] for _ in range(turns)))]
