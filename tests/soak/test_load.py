"""How promptly and in how much memory the daemon holds. Each test prints its figure."""

import contextlib
import resource
import statistics
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import Daemon, encoded, read_response, request_head, shaped
from samples import EXPLOSIONS, YES, numbered_lines, wide
from system.http.test_under_pressure import SMALL, cap_address_space, checkpoint


def seconds_for(action):
    start = time.monotonic()
    return action(), time.monotonic() - start


def small_latencies(daemon, count=500):
    with daemon.socket() as client:
        return [seconds_for(lambda: client.sendall(SMALL) or read_response(client))[1] for _ in range(count)]


class Promptness(unittest.TestCase):
    def assert_prompt(self, latencies):
        median, worst = statistics.median(latencies), max(latencies)
        print(f"median {median * 1e3:.2f} ms, worst {worst * 1e3:.1f} ms", end=" ", flush=True)
        self.assertLess(median, 0.01)
        self.assertLess(worst, 0.2)

    def test_refusals_take_under_a_second_in_4_gib(self):
        bodies = {name: encoded(body) for name, body in EXPLOSIONS.items()} | {"size": bytes(100 << 20)}
        times = []
        with Daemon(preexec_fn=cap_address_space) as daemon:
            for name, body in bodies.items():
                response, seconds = seconds_for(lambda body=body: daemon.request("POST", "/v1/type", body))
                self.assertEqual(response.status, 413, name)
                times.append(seconds)
        print(f"slowest {max(times):.3f} s", end=" ", flush=True)
        self.assertLess(max(times), 1)

    def test_with_5000_connections_open(self):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
        with Daemon() as daemon, contextlib.ExitStack() as stack:
            clients = [stack.enter_context(daemon.socket()) for _ in range(5000)]
            for client in clients:
                client.sendall(SMALL)
            self.assertEqual({read_response(client).status for client in clients}, {200})
            self.assert_prompt(small_latencies(daemon))
            print(f"in {daemon.metrics()['process_resident_memory_bytes'] / 2**20:.0f} MiB", end=" ", flush=True)

    def test_with_a_heavy_request_running(self):
        body = encoded(wide(800_000))
        with Daemon("--threads", 1) as daemon:
            heavy = threading.Thread(target=daemon.request, args=("POST", "/v1/type", body))
            heavy.start()
            latencies = []
            while heavy.is_alive():
                latencies += small_latencies(daemon, 20)
            self.assert_prompt(latencies)


class Memory(unittest.TestCase):
    def test_two_million_distinct_types_leave_64_mib_and_the_same_answers(self):
        probe = numbered_lines(1000)
        with Daemon() as daemon:
            at_rest = daemon.metrics()["process_resident_memory_bytes"]
            before = daemon.request("POST", "/v1/batch", probe).data
            for start in range(0, 1_000_000, 100):
                self.assertEqual(daemon.request("POST", "/v1/type", wide(100, start)).status, 200)
            for start in range(1_000_000, 2_000_000, 50_000):
                answers = daemon.request("POST", "/v1/batch", numbered_lines(50_000, start)).data
                self.assertEqual(answers.count(b'{"ok":true'), 50_000)
            resident = daemon.metrics()["process_resident_memory_bytes"]
            print(f"{at_rest / 2**20:.1f} MiB at rest, {resident / 2**20:.1f} MiB after", end=" ", flush=True)
            self.assertLessEqual(resident, 64 << 20)
            self.assertEqual(daemon.request("POST", "/v1/batch", probe).data, before)

    def test_many_large_requests_at_once_are_answered_or_told_to_retry(self):
        body = ('{"type":[' + "{}," * 1_500_000 + "{}]}").encode()
        with Daemon("--threads", 8, preexec_fn=cap_address_space) as daemon, contextlib.ExitStack() as stack:
            clients = [stack.enter_context(daemon.socket()) for _ in range(16)]
            for client in clients:
                client.sendall(request_head("/v1/type", len(body)) + body[:-1])
            for client in clients:
                client.sendall(body[-1:])
            self.assertEqual({read_response(client).status for client in clients}, {400, 503})
            self.assertEqual(daemon.post("/v1/subtype", YES)[0], 200)

    def test_of_uploads_that_do_not_fit_together_some_are_answered(self):
        body = checkpoint(1).ljust(100 << 20)
        with Daemon("--threads", 8, "--max-memory", "256M") as daemon, ThreadPoolExecutor(8) as pool:
            statuses = set(pool.map(lambda _: daemon.request("POST", "/v1/model", body).status, range(8)))
            self.assertEqual(statuses - {503}, {daemon.request("POST", "/v1/model", body).status})

    def test_a_batch_line_without_end_is_refused_and_the_rest_go_on(self):
        answers = shaped("batch", stdin=b"x" * (400 << 20) + b"\n" + numbered_lines(1).encode()).stdout.splitlines()
        self.assertEqual([b"json_memory" in answer for answer in answers], [True, False])
