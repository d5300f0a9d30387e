"""The daemon holds against large, slow and many clients. The timed and long versions are in tests/soak."""

import contextlib
import json
import os
import resource
import select
import signal
import socket
import struct
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import SANITIZED, Daemon, ask, encoded, read_response, request_head, shaped, wait_until
from samples import EXPLOSIONS, YES, line, numbered_lines, wide

SMALL = request_head("/v1/subtype", len(encoded(YES))) + encoded(YES)
SLOW_MATCH = {"formals": ["f32[a*b*c+d,a+b+c+d]"], "actuals": ["f32[100000007,100000]"]}


def cap_address_space():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


def burst(daemon, clients):
    """The statuses of small requests that all become ready at once."""
    daemon.process.send_signal(signal.SIGSTOP)
    for client in clients:
        client.sendall(SMALL)
    daemon.process.send_signal(signal.SIGCONT)
    return {read_response(client).status for client in clients}


def checkpoint(count):
    """A safetensors file that is all header."""
    header = encoded({f"t{index}": {"dtype": "F32", "shape": [0], "data_offsets": [0, 0]} for index in range(count)})
    return struct.pack("<Q", len(header)) + header


def crowded_archive(count):
    """A zip file that lists one empty member that many times."""
    member = b"PK\3\4" + bytes(22) + struct.pack("<HH", 1, 0) + b"a"
    directory = (b"PK\1\2" + bytes(24) + struct.pack("<H", 1) + bytes(16) + b"a") * count
    end = struct.pack("<4xHHIIH", count % 65536, count % 65536, len(directory), len(member), 0)
    return member + directory + b"PK\5\6" + end


def refusal(response):
    return response.status, json.loads(response.data).get("limit")


class Limits(unittest.TestCase):
    def test_explosions_name_their_limit(self):
        with Daemon("--threads", 2, preexec_fn=cap_address_space) as daemon:
            for name, body in EXPLOSIONS.items():
                with self.subTest(name):
                    response = daemon.request("POST", "/v1/type", body)
                    status, limit = refusal(response)
                    self.assertEqual(status, 413)
                    self.assertIn(limit, json.loads(response.data)["detail"])
                    self.assertEqual(response.data, shaped("query", "type", stdin=body).stdout)

    def test_an_archive_of_a_million_members_names_its_limit(self):
        self.assertEqual(ask("model", crowded_archive(1_000_000))["limit"], "zip_directory")
        self.assertIn("zip archive, but", ask("model", crowded_archive(3))["detail"])

    def test_an_oversized_body_is_refused_however_it_is_sent(self):
        with Daemon("--max-body", "1M", "--max-upload", "2M") as daemon:
            self.assertEqual(daemon.post("/v1/subtype", encoded(YES).ljust(1 << 20))[0], 200)
            self.assertEqual(refusal(daemon.request("POST", "/v1/type", bytes((1 << 20) + 1))), (413, "max_body"))
            self.assertEqual(refusal(daemon.request("POST", "/v1/batch", bytes(40 << 20))), (413, "max_upload"))
            chunk = b"10000\r\n" + bytes(1 << 16) + b"\r\n"
            # Neither of these bodies ever ends.
            for sent in (request_head("/v1/type", 1 << 50), request_head("/v1/type") + chunk * 400):
                with daemon.socket() as client:
                    client.sendall(sent)
                    self.assertEqual(refusal(read_response(client)), (413, "max_body"))

    def test_memory_in_flight_is_bounded(self):
        # Each of these fits until it is parsed.
        growing = [("/v1/type", wide(40_000)), ("/v1/model", checkpoint(15_000))]
        with Daemon("--max-memory", "64M", "--request-timeout", 600) as daemon:
            with daemon.socket() as holder:
                holder.sendall(request_head("/v1/model", 64 << 20) + bytes(62 << 20))
                wait_until(lambda: daemon.metrics()["shaped_in_flight_bytes"] == 62 << 20)
                with daemon.socket() as chunked:
                    chunked.sendall(request_head("/v1/type") + b"300000\r\n" + bytes(3 << 20))
                    responses = [read_response(chunked)]
                responses += [daemon.request("POST", *each) for each in [("/v1/type", bytes(3 << 20)), *growing]]
                for response in responses:
                    self.assertEqual((*refusal(response), response.getheader("Retry-After")), (503, "max_memory", "1"))
                self.assertEqual(daemon.post("/v1/subtype", YES)[0], 200)
            for path, body in growing:
                wait_until(lambda: daemon.metrics()["shaped_in_flight_bytes"] == 0)
                self.assertEqual(daemon.post(path, body)[0], 200)

    def test_what_could_never_fit_in_memory_is_not_told_to_retry(self):
        with Daemon("--max-memory", "4M", "--threads", 1) as daemon:
            for path, body in [
                ("/v1/type", bytes(5 << 20)),
                ("/v1/type", wide(60_000)),
                ("/v1/model", checkpoint(20_000)),
                ("/v1/batch?fail", numbered_lines(40_000)),
            ]:
                self.assertEqual(refusal(daemon.request("POST", path, body)), (413, "max_memory"), path)
                wait_until(lambda: daemon.metrics()["shaped_in_flight_bytes"] == 0)
            answers = daemon.request("POST", "/v1/batch", line("type", wide(60_000)) + numbered_lines(1)).data
            self.assertEqual([json.loads(answer).get("limit") for answer in answers.splitlines()], ["max_memory", None])

    def test_of_models_that_do_not_fit_together_some_are_answered(self):
        body = checkpoint(20_000)
        with Daemon("--max-memory", "64M", "--threads", 6) as daemon, ThreadPoolExecutor(6) as pool:
            responses = list(pool.map(lambda _: daemon.request("POST", "/v1/model", body), range(6)))
            answers = {response.data for response in responses if response.status != 503}
            self.assertEqual(answers, {shaped("query", "model", stdin=body).stdout})
            wait_until(lambda: daemon.metrics()["shaped_in_flight_bytes"] == 0)

    def test_the_body_of_a_get_holds_no_memory(self):
        with Daemon("--max-memory", "1M") as daemon, daemon.socket() as client:
            head = request_head("/healthz").replace(b"POST", b"GET")
            client.sendall(head + b"200000\r\n" + bytes(2 << 20) + b"\r\n0\r\n\r\n")
            self.assertEqual(read_response(client).status, 200)

    def test_many_cores_fit_in_4_gib_of_addresses(self):
        as_on_64_cores = os.environ | {"MALLOC_ARENA_MAX": "512"}
        with Daemon("--threads", 64, preexec_fn=cap_address_space, env=as_on_64_cores) as daemon:
            self.assertEqual(daemon.request("POST", "/v1/batch?fail", numbered_lines(20_000)).status, 200)


class Clients(unittest.TestCase):
    def test_silent_dripping_idle_and_unreading_clients_are_dropped(self):
        batch = b"x\n" * 500_000
        openings = [b"", b"POST /v1/type HTTP/1.1\r\nX: ", request_head("/v1/type", 5000), SMALL]
        openings.append(request_head("/v1/batch", len(batch)) + batch)
        with Daemon("--request-timeout", 1, "--idle-timeout", 1) as daemon, contextlib.ExitStack() as stack:
            clients = [stack.enter_context(daemon.socket()) for _ in openings]
            for client, opening in zip(clients, openings):
                with contextlib.suppress(OSError):
                    client.sendall(opening)

            def only_the_watcher_is_left():
                time.sleep(0.1)
                for dripping in clients[1:3]:
                    with contextlib.suppress(OSError):
                        dripping.send(b" ")
                # On a busy machine the watcher may be late too.
                with contextlib.suppress(OSError):
                    metrics = daemon.metrics()
                    return (metrics["shaped_connections"], metrics["shaped_in_flight_bytes"]) == (1, 0)

            wait_until(only_the_watcher_is_left)

    def test_clients_that_close_with_their_last_bytes_are_let_go_at_once(self):
        openings = [request_head("/v1/model", 1 << 20) + bytes(20_000), b"POST /v1/type HTTP/1.1\r\n", SMALL]
        with Daemon("--request-timeout", 600, "--idle-timeout", 600) as daemon, contextlib.ExitStack() as stack:
            clients = [stack.enter_context(daemon.socket()) for _ in range(300)]
            wait_until(lambda: daemon.metrics()["shaped_connections"] == len(clients) + 1)
            daemon.process.send_signal(signal.SIGSTOP)
            for client, opening in zip(clients, openings * 100):
                client.sendall(opening)
                client.shutdown(socket.SHUT_WR)
            daemon.process.send_signal(signal.SIGCONT)
            wait_until(lambda: daemon.metrics()["shaped_connections"] == 1, seconds=20)
            self.assertEqual(daemon.metrics()["shaped_in_flight_bytes"], 0)
            self.assertEqual({read_response(client).status for client in clients[2::3]}, {200})

    def test_a_client_that_has_finished_sending_still_gets_a_slow_answer(self):
        body = encoded(line("match", SLOW_MATCH) * 40)
        with Daemon("--threads", 1) as daemon, daemon.socket() as client:
            client.sendall(request_head("/v1/batch", len(body)) + body)
            client.shutdown(socket.SHUT_WR)
            self.assertEqual(read_response(client).data.count(b"\n"), 40)

    def test_no_stall_when_a_multiple_of_128_connections_is_ready(self):
        for count in (128, 256):
            with Daemon("--threads", 1) as daemon, contextlib.ExitStack() as stack:
                clients = [stack.enter_context(daemon.socket()) for _ in range(count)]
                wait_until(lambda count=count: daemon.metrics()["shaped_connections"] == count + 1)
                self.assertEqual(burst(daemon, clients), {200})

    def test_clients_past_the_limit_wait_their_turn(self):
        with Daemon("--max-connections", 1) as daemon:
            first = daemon.socket()
            with daemon.socket() as second:
                second.sendall(SMALL)
                self.assertEqual(select.select([second], [], [], 0.2)[0], [])
                first.close()
                self.assertEqual(read_response(second).status, 200)

    def test_the_one_loop_goes_on_answering_while_a_heavy_request_runs(self):
        minutes_of_work = encoded(line("match", SLOW_MATCH) * 100_000)
        with Daemon("--threads", 1, "--drain-timeout", 1) as daemon, daemon.socket() as heavy:
            heavy.sendall(request_head("/v1/batch?fail", len(minutes_of_work)) + minutes_of_work)
            wait_until(lambda: daemon.metrics()["shaped_in_flight_bytes"] > len(minutes_of_work))
            self.assertEqual(daemon.post("/v1/subtype", YES)[0], 200)
            self.assertEqual(select.select([heavy], [], [], 0)[0], [])
            daemon.stop(expected=1)

    def test_a_small_request_that_turns_out_heavy_moves_to_a_worker_and_keeps_its_answer(self):
        long_answer = {"formals": ["T"], "actuals": [f"Tuple[{'int,' * 500}int]"], "result": f"Tuple[{'T,' * 900}T]"}
        with Daemon("--threads", 1) as daemon:
            for request in (SLOW_MATCH, long_answer):
                expected = shaped("query", "match", stdin=request).stdout
                self.assertEqual(daemon.request("POST", "/v1/match", request).data, expected)
            # Only what a loop answers itself is counted there.
            self.assertEqual(daemon.metrics()['shaped_memo_misses_total{query="match"}'], 0)
