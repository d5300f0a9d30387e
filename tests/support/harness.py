"""What the system tests share: the built command, and a daemon on loopback."""

import atexit
import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHAPED = Path(os.environ.get("SHAPED", ROOT / "build/shaped"))
CASES = ROOT / "tests/conformance/cases"
SANITIZED = SHAPED.parent.name in ("sanitized", "race")


def encoded(body):
    """Bytes as they are, text as UTF-8, and anything else as JSON."""
    if isinstance(body, bytes):
        return body
    return (body if isinstance(body, str) else json.dumps(body)).encode()


def shaped(*arguments, stdin=b"", **options):
    """Run the command to its end. Output is bytes."""
    command = [SHAPED, *map(str, arguments)]
    return subprocess.run(command, input=encoded(stdin), capture_output=True, timeout=120, check=False, **options)


def ask(query, request):
    """The answer or problem that the command gives."""
    return json.loads(shaped("query", query, stdin=request).stdout)


def ask_all(lines):
    """The answers to (query, request) pairs, from one batch."""
    text = "".join(json.dumps({"query": query, "request": request}) + "\n" for query, request in lines)
    return [json.loads(line) for line in shaped("batch", stdin=text).stdout.splitlines()]


def skip_unless(condition, reason):
    """As unittest's, but it gives the reason even in a quiet run."""

    def decorate(test):
        if not condition:
            print(f"Skipping {test.__qualname__}: {reason}", file=sys.stderr)
        return unittest.skipUnless(condition, reason)(test)

    return decorate


def needs(*programs):
    return skip_unless(all(map(shutil.which, programs)), f"needs {', '.join(programs)}")


def temporary_folder(test):
    """A new folder, which is removed when the test ends."""
    folder = Path(tempfile.mkdtemp())
    test.addCleanup(shutil.rmtree, folder)
    return folder


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)
    return value


def request_head(path, size=None, extra=""):
    """The start of a POST, for a raw socket. Without a size, the body is chunked."""
    framing = "Transfer-Encoding: chunked" if size is None else f"Content-Length: {size}"
    return f"POST {path} HTTP/1.1\r\nHost: test\r\n{framing}\r\n{extra}\r\n".encode()


def read_response(client):
    """The next response on a raw socket, with its whole body as `data`."""
    with http.client.HTTPResponse(client) as response:
        response.begin()
        response.data = response.read()
        return response


def wait_for_port(port, process):
    deadline = time.monotonic() + 30
    while True:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            return
        except OSError:
            if process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


class Daemon:
    """`shaped serve` on a free loopback port. It must exit cleanly when stopped, which a sanitizer's finding spoils."""

    def __init__(self, *arguments, port=0, **options):
        command = [SHAPED, "serve", "--host", "127.0.0.1", "--port", str(port), *map(str, arguments)]
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115 - stop() closes it
        self.process = subprocess.Popen(command, stderr=self.errors, **{"stdout": subprocess.DEVNULL, **options})
        atexit.register(self.process.kill)
        self.port = wait_until(self.announced_port)
        self.url = f"http://127.0.0.1:{self.port}"

    def announced_port(self):
        running = self.process.poll() is None
        errors = os.pread(self.errors.fileno(), 4096, 0).decode(errors="replace")
        assert running, f"the daemon did not start\n{errors}"
        found = re.search(r"http://127\.0\.0\.1:(\d+) ", errors)
        return found and int(found[1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self, expected=0):
        self.process.terminate()
        self.wait(expected)

    def wait(self, expected=0):
        """Wait for it to exit, and return what it printed if that was piped."""
        if self.errors.closed:
            return None
        output, _ = self.process.communicate(timeout=60)
        with self.errors:
            self.errors.seek(0)
            errors = self.errors.read().decode(errors="replace")
        assert self.process.returncode == expected, f"the daemon exited with {self.process.returncode}\n{errors}"
        return output

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def metrics(self):
        """Each sample's value, by its name and labels."""
        lines = self.request("GET", "/metrics").data.decode().splitlines()
        return {line.split()[0]: float(line.split()[1]) for line in lines if not line.startswith("#")}

    def request(self, method, path, body=None, headers=None):
        """The response, with its whole body as `data`."""
        connection = self.connect()
        try:
            connection.request(method, path, None if body is None else encoded(body), headers or {})
            response = connection.getresponse()
            response.data = response.read()
            return response
        finally:
            connection.close()

    def post(self, path, body):
        """The status and the parsed answer."""
        response = self.request("POST", path, body)
        return response.status, json.loads(response.data)
