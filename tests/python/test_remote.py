"""URLs, against a loopback server that can misbehave."""

import contextlib
import json
import os
import pty
import re
import shutil
import subprocess
import sys
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import model_files
import pytest
import shaped
from harness import ROOT
from shaped.remote import RemoteStore

TEN_GIGABYTES = {f"layers.{layer}.weight": [5000, 1000] for layer in range(500)}


class Handler(SimpleHTTPRequestHandler):
    """Files with ranges. That is also all of S3 that reading one needs."""

    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        self.answer()

    def answer(self):
        server, path = self.server, Path(self.translate_path(self.path))
        if not path.is_file():
            return getattr(super(), f"do_{self.command}")()
        size = path.stat().st_size
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")) if server.has_ranges else None
        start, end = (int(asked[1]), min(int(asked[2]) + 1, size)) if asked else (0, size)
        if status := server.before(self):
            return self.send_error(status)
        self.send_response(206 if asked else 200)
        self.send_header("Content-Length", str(end - start))
        if asked:
            self.send_header("Content-Range", f"bytes {start}-{end - 1}/{size}")
        self.end_headers()
        end -= server.shortfall
        with path.open("rb") as file, contextlib.suppress(ConnectionError):
            file.seek(start)
            while self.command == "GET" and (chunk := file.read(min(end - file.tell(), 1 << 16))):
                server.sent += len(chunk)
                self.wfile.write(chunk)


class Server(ThreadingHTTPServer):
    request_queue_size = 64
    has_ranges, shortfall, sent = True, 0, 0

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), lambda *arguments: Handler(*arguments, directory=folder))
        self.folder, self.url, self.ending = folder, f"http://127.0.0.1:{self.server_port}", threading.Event()

    def before(self, request):
        """Runs before each answer about a file, and may return a status to fail with."""

    def handle_error(self, *_):
        pass

    def put(self, name, parts):
        model_files.write(self.folder / name, parts)
        return f"{self.url}/{name}"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    shutil.copytree(ROOT / "docs/examples", tmp_path, dirs_exist_ok=True)
    with Server(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.ending.set()
        server.shutdown()


def command(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([sys.executable, "-m", "shaped", *arguments], text=True, timeout=60, **options)


@pytest.mark.parametrize("has_ranges", [True, False])
@pytest.mark.parametrize(
    "path", ["exports/traced.onnx", "folders/resized", "folders/llama/", "contradicted.gguf", "training.ckpt#ema"]
)
def test_a_url_gives_what_its_path_does(server, path, has_ranges):
    server.has_ranges = has_ranges
    assert shaped.verify(f"{server.url}/{path}").data == shaped.verify(f"{server.folder}/{path}").data


@pytest.mark.parametrize(
    "name, parts",
    [
        ("large.safetensors", model_files.safetensors(TEN_GIGABYTES)),
        ("large.pt", model_files.checkpoint({f"w{index}": [50000, 5000] for index in range(10)})),
    ],
)
def test_ten_gigabytes_cost_under_one_megabyte(server, name, parts):
    assert shaped.query("model", file=server.put(name, parts))["nbytes"] == 10**10
    print(f"{name}: {server.sent:,} bytes")
    assert server.sent < 10**6


def test_without_ranges_only_the_start_is_read(server):
    server.has_ranges = False
    with RemoteStore() as store:
        url = server.put("large.safetensors", model_files.safetensors(TEN_GIGABYTES))
        assert shaped.query("model", file=url, store=store)["nbytes"] == 10**10
        assert store.fetched < 10**6
    assert server.sent < 10**8  # sockets' buffers fill before the server sees the close


def test_without_ranges_a_header_at_the_end_is_refused(server):
    server.has_ranges = False
    with pytest.raises(OSError, match="ignores Range"):
        shaped.verify(server.put("large.pt", model_files.checkpoint({"w": [50000, 50000]})))


def test_shards_are_fetched_at_once(server):
    names = {f"w{index}": f"model-{index + 1:05}-of-00008.safetensors" for index in range(8)}
    for weight, name in names.items():
        server.put(f"sharded/{name}", model_files.safetensors({weight: [1000, 1000]}))
    server.put("sharded/model.safetensors.index.json", [json.dumps({"weight_map": names}).encode()])
    together = threading.Barrier(len(names), timeout=20)

    def wait_for_all(request):
        if request.command == "GET" and request.path.endswith(".safetensors"):
            together.wait()

    server.before = wait_for_all
    assert len(shaped.query("model", file=f"{server.url}/sharded")["weights"]) == len(names)


@pytest.mark.parametrize("status", [403, 500])
def test_a_config_that_the_server_fails_to_send_is_not_taken_for_missing(server, status):
    server.before = lambda request: request.path.endswith("config.json") and status
    url = f"{server.url}/folders/resized/model.safetensors"
    with pytest.raises(OSError, match=f"config.json.*{status}|{status}.*config.json"):
        shaped.verify(url)
    done = command("verify", url)
    assert (done.returncode, done.stdout) == (2, "")
    assert str(status) in done.stderr


def test_a_missing_file(server):
    with pytest.raises(shaped.Error, match="missing.onnx"):
        shaped.verify(f"{server.url}/missing.onnx")


def test_an_answer_that_is_cut_short(server):
    server.shortfall = 10
    with pytest.raises(OSError, match="net.onnx"):
        shaped.verify(f"{server.url}/exports/net.onnx")


def test_a_server_that_stalls(server, monkeypatch):
    server.before = lambda request: request.command == "GET" and server.ending.wait(60) and 500
    url = f"{server.url}/exports/net.onnx"
    with RemoteStore(timeout=0.5) as store, pytest.raises(TimeoutError):
        shaped.verify(url, store=store)
    monkeypatch.setenv("SHAPED_TIMEOUT", "0.5")
    done = command("verify", url)
    assert done.returncode == 2
    assert "no answer in 0.5 seconds" in done.stderr


def test_s3(server):
    with RemoteStore({"s3": {"anon": True, "endpoint_url": server.url}}) as store:
        assert shaped.verify("s3://exports/traced.onnx", store=store).findings[0].rule == "declared-dynamic"


def test_the_command_mixes_paths_and_urls(server):
    baseline = server.folder / "exports/baseline.json"
    done = command("compat", baseline, f"{server.url}/exports/wider.onnx")
    local = shaped.compat(baseline, server.folder / "exports/wider.onnx")
    assert (done.returncode, done.stdout, done.stderr) == (1, local.text, "")


def test_progress_is_shown_on_a_terminal_and_then_erased(server):
    server.before = lambda _: time.sleep(0.3)
    ours, theirs = pty.openpty()
    assert command("verify", f"{server.url}/exports/net.onnx", stderr=theirs).returncode == 0
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        shown = terminal.read(65536)
    assert b"reading headers" in shown
    assert shown.endswith(b"\r\x1b[K")
