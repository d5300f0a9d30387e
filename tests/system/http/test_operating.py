"""What an operator relies on: addresses, settings, the token, logs, metrics and draining."""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, SHAPED, Daemon, encoded, needs, read_response, request_head, shaped, skip_unless, wait_until
from samples import NO, YES, numbered

PRIVATELY = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
MOUNT = "mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir cpu"


def has_mount_namespaces():
    return (
        shutil.which("unshare") and not subprocess.run([*PRIVATELY, MOUNT], capture_output=True, check=False).returncode
    )


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


class Addresses(unittest.TestCase):
    def serve(self, *arguments, **environment):
        """The process, and the line in which it says where it is serving."""
        process = subprocess.Popen([SHAPED, "serve", *arguments], stderr=subprocess.PIPE, env=os.environ | environment)
        self.addCleanup(process.communicate)
        self.addCleanup(process.terminate)
        return process, process.stderr.readline().decode()

    def test_loopback_is_the_default_and_a_flag_beats_its_variable(self):
        _, announcement = self.serve("--threads", "3", SHAPED_PORT="0", SHAPED_THREADS="5")
        self.assertRegex(announcement, r"on http://127\.0\.0\.1:[1-9]\d* with 3 threads")

    def test_sizes_as_people_write_them(self):
        for size in ("2097152", "2048k", "2M", "2Mi", "2MB", "2MiB"):
            with Daemon("--max-memory", size) as daemon:
                self.assertEqual(daemon.metrics()["shaped_in_flight_limit_bytes"], 2 << 20)

    def test_threads_follow_the_cores_allowed(self):
        with Daemon(preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])) as daemon:
            self.assertEqual(daemon.metrics()["shaped_threads"], 1)

    @skip_unless(has_mount_namespaces(), "needs mount namespaces")
    def test_threads_follow_a_cpu_quota(self):
        """The control group's files are made up, in a mount namespace that only the daemon sees."""
        cores = len(os.sched_getaffinity(0))
        for files, threads in [
            ("echo 50000 100000 >cpu.max", 1),
            ("echo 150000 100000 >cpu.max", min(cores, 2)),
            ("echo max 100000 >cpu.max", cores),
            ("echo 100000 | tee cpu/cpu.cfs_quota_us >cpu/cpu.cfs_period_us", 1),
        ]:
            command = [*PRIVATELY, f'{MOUNT} && {files} && exec "$0" serve --port 0', SHAPED]
            with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
                announcement = process.stderr.readline().decode()
                process.terminate()
            self.assertIn(f"with {threads} thread", announcement)

    @skip_unless(has_ipv6(), "needs an IPv6 loopback")
    def test_ipv6(self):
        _, announcement = self.serve("--host", "::1", "--port", "0")
        port = re.search(r"http://\[::1\]:(\d+)", announcement)[1]
        self.assertEqual(shaped("health", "--host", "[::1]", "--port", port).returncode, 0)

    def test_a_unix_socket_replaces_only_a_stale_one_and_is_removed(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "shaped.sock")
            path.write_text("not a socket")
            self.assertEqual(shaped("serve", "--socket", path).returncode, 2)
            path.unlink()
            with socket.socket(socket.AF_UNIX) as stale:
                stale.bind(str(path))
            process, _ = self.serve("--socket", path)
            self.assertIn(b"already in use", shaped("serve", "--socket", path).stderr)
            command = ["curl", "-s", "--unix-socket", path, "http://localhost/v1/subtype", "-d", json.dumps(YES)]
            self.assertTrue(json.loads(subprocess.check_output(command))["ok"])
            process.terminate()
            self.assertEqual((process.wait(), path.exists()), (0, False))

    def test_a_port_in_use_is_explained(self):
        with Daemon() as daemon:
            self.assertIn(b"choose another with --port", shaped("serve", "--port", daemon.port).stderr)


class Watching(unittest.TestCase):
    def test_the_token_guards_all_but_probes_and_the_page(self):
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_text("\ufeffs3cret\r\n")
            daemon = Daemon("--token-file", file.name)
        with daemon:
            for given in ("", "Bearer", "Bearer s3cre", "Bearer s3crets3cret", "Basic s3cret", "s3cret"):
                response = daemon.request("POST", "/v1/subtype", YES, {"Authorization": given})
                self.assertEqual((response.status, response.getheader("WWW-Authenticate")), (401, "Bearer"), given)
            self.assertEqual(daemon.request("POST", "/v1/subtype", YES, {"Authorization": "bearer s3cret"}).status, 200)
            paths = ["/healthz", "/readyz", "/", "/openapi.json", "/metrics", "/v1", "/nothing"]
            self.assertEqual([daemon.request("GET", path).status for path in paths], [200] * 4 + [401] * 3)

    def test_the_access_log_is_json_and_off_by_default(self):
        for switch, count in [("", 0), ("true", 2)]:
            daemon = Daemon("--threads", 1, stdout=subprocess.PIPE, env=os.environ | {"SHAPED_ACCESS_LOG": switch})
            size = len(daemon.request("POST", "/v1/subtype?fail", NO).data)
            daemon.request("GET", "/%22%0a%1b%ff")
            daemon.process.terminate()
            entries = [json.loads(entry) for entry in daemon.wait().splitlines()]
            self.assertEqual(len(entries), count)
        expected = {"client": "127.0.0.1", "method": "POST", "path": "/v1/subtype", "status": 422, "outcome": "no"}
        self.assertEqual(entries[0], entries[0] | expected | {"bytes_in": len(encoded(NO)), "bytes_out": size})
        self.assertEqual(entries[1]["path"], '/"\n\x1b\ufffd')

    def test_an_access_log_that_nobody_reads_holds_nothing_up(self):
        daemon = Daemon("--threads", 1, "--access-log", stdout=subprocess.PIPE)
        connection, sent = daemon.connect(), 0
        self.addCleanup(connection.close)
        while not daemon.metrics()["shaped_access_log_dropped_total"]:
            for _ in range(500):
                connection.request("GET", "/" + "%01" * 250)
                self.assertIn(b"unknown path", connection.getresponse().read())
            sent += 500
        self.assertGreater(sent, 1000)
        self.assertEqual(daemon.request("GET", "/healthz").status, 200)
        daemon.process.terminate()
        self.assertEqual(daemon.process.wait(timeout=20), 0)
        self.assertEqual({json.loads(entry)["method"] for entry in daemon.wait().splitlines()}, {"GET"})

    def test_an_access_log_whose_reader_has_gone_is_counted_as_dropped(self):
        reading, writing = os.pipe()
        os.close(reading)
        with os.fdopen(writing) as output, Daemon("--access-log", stdout=output) as daemon:
            wait_until(lambda: daemon.metrics()["shaped_access_log_dropped_total"] > 3)

    def test_metrics_count_by_query(self):
        with Daemon("--threads", 1) as daemon:
            for request in (YES, YES, YES, NO, "{"):
                daemon.post("/v1/subtype", request)
            metrics = daemon.metrics()
        counts = [
            metrics[f'shaped_requests_total{{query="subtype",outcome="{name}"}}'] for name in ("yes", "no", "invalid")
        ]
        self.assertEqual(counts, [3, 1, 1])
        self.assertEqual(metrics['shaped_request_duration_seconds_bucket{query="subtype",le="+Inf"}'], 5)
        self.assertEqual(metrics['shaped_memo_hits_total{query="subtype"}'], 1)
        self.assertGreater(metrics['shaped_query_memory_bytes_total{query="subtype"}'], 0)
        self.assertGreater(metrics["process_resident_memory_bytes"], 1 << 20)

    @needs("promtool")
    def test_promtool_accepts_the_metrics(self):
        with Daemon() as daemon:
            daemon.post("/v1/subtype", YES)
            subprocess.run(["promtool", "check", "metrics"], input=daemon.request("GET", "/metrics").data, check=True)

    def test_a_full_memo_and_no_memo_give_the_same_answers(self):
        for size, remembers in [("4K", True), ("0", False)]:
            with Daemon("--threads", 1, "--memo", size) as daemon:
                for number in [number for number in range(1, 30) for _ in range(3)] * 2:
                    self.assertEqual(daemon.post("/v1/type", numbered(number))[1]["type"]["shape"], [number, 3])
                self.assertEqual(daemon.metrics()['shaped_memo_hits_total{query="type"}'] > 0, remembers)

    def test_the_docs_give_every_option_and_limit_with_its_default(self):
        page = (ROOT / "docs/guides/operating.md").read_text()
        rows = dict(re.findall(r"^\| `([\w-]+)[^`]*` \| ([^|]*) \|", page, re.MULTILINE))
        options = re.findall(
            r"^  (--[\w-]+).*?(?:\(default: (.*)\))?$", shaped("serve", "--help").stdout.decode(), re.M
        )
        self.assertGreater(len(options), 10)
        for option, default in options:
            self.assertEqual(rows.get(option), f"`{default}`" if default else "", option)
        limits = re.findall(r'X\(\w+, "(\w+)", (\d+)(?: << (\d+))?,', (ROOT / "core/base/limit.h").read_text())
        self.assertGreater(len(limits), 9)
        for name, number, shift in limits:
            unit = {"": "", "10": " KiB", "20": " MiB", "30": " GiB"}[shift]
            self.assertEqual(rows.get(name), f"{int(number):,}{unit}", name)


class Draining(unittest.TestCase):
    def half_sent(self, daemon):
        """A client whose request the daemon has begun, and what it has yet to send."""
        client, body = daemon.socket(), encoded(YES)
        self.addCleanup(client.close)
        client.sendall(request_head("/v1/subtype", len(body), "Expect: 100-continue\r\n"))
        client.recv(100)
        return client, body

    def test_a_request_in_flight_is_finished(self):
        daemon = Daemon()
        client, rest = self.half_sent(daemon)
        with daemon.socket() as idle:
            daemon.process.terminate()
            wait_until(lambda: b"refused" in shaped("health", "--port", daemon.port).stdout)
            client.sendall(rest)
            response = read_response(client)
            self.assertEqual((response.status, response.getheader("Connection")), (200, "close"))
            daemon.wait()
            self.assertEqual(idle.recv(1), b"")

    def test_readiness_fails_during_the_delay_and_a_second_signal_ends_it(self):
        with Daemon("--drain-delay", 600) as daemon:
            self.assertEqual(shaped("health", "--port", daemon.port).returncode, 0)
            daemon.process.terminate()
            wait_until(lambda: daemon.request("GET", "/readyz").status == 503)
            self.assertEqual(shaped("health", "--port", daemon.port).returncode, 1)
            self.assertEqual(daemon.request("GET", "/healthz").status, 200)
            self.assertEqual(daemon.post("/v1/subtype", YES)[0], 200)

    def test_a_request_that_never_ends_is_cut_off(self):
        daemon = Daemon("--drain-timeout", 1)
        self.half_sent(daemon)
        daemon.stop(expected=1)
