"""Two replicas behind HAProxy, with the configuration in deploy/, restarted in turn under load."""

import contextlib
import http.client
import os
import subprocess
import tempfile
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import ROOT, Daemon, encoded, free_port, shaped, wait_for_port
from samples import NO, YES, numbered_lines, wide

RESTARTS = 6


@contextlib.contextmanager
def haproxy(replica_ports):
    port = free_port()
    with tempfile.NamedTemporaryFile("w") as backend:
        backend.write("backend replicas\n" + "".join(f"  server r{each} 127.0.0.1:{each}\n" for each in replica_ports))
        backend.flush()
        command = ["/usr/sbin/haproxy", "-q", "-f", ROOT / "deploy/haproxy/haproxy.cfg", "-f", backend.name]
        with subprocess.Popen(command, env=os.environ | {"LISTEN": f"127.0.0.1:{port}"}) as process:
            try:
                wait_for_port(port, process)
                yield port
            finally:
                process.terminate()


def load(port, work, stop):
    """Ask until told to stop, with no retry. Returns how many were answered; any other outcome raises."""
    count = 0
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        while not stop.is_set():
            path, body, expected = work[count % len(work)]
            connection.request("POST", path, body)
            response = connection.getresponse()
            assert (response.status, response.read()) == (200, expected), f"{path} answered {response.status}"
            count += 1
    return count


class Replicas(unittest.TestCase):
    def test_restarting_in_turn_loses_nothing(self):
        asked = [("subtype", YES), ("subtype", NO)] * 5 + [("type", wide(3000))]
        work = [(f"/v1/{name}", encoded(body), shaped("query", name, stdin=body).stdout) for name, body in asked]
        work.append(("/v1/batch", encoded(numbered_lines(1500)), shaped("batch", stdin=numbered_lines(1500)).stdout))
        replicas = [Daemon("--drain-delay", 2) for _ in range(2)]
        self.addCleanup(lambda: [replica.stop() for replica in replicas])
        stop = threading.Event()
        with haproxy([replica.port for replica in replicas]) as port, ThreadPoolExecutor(8) as pool:
            clients = [pool.submit(load, port, work, stop) for _ in range(8)]
            try:
                for turn in range(RESTARTS):
                    time.sleep(2)
                    old = replicas[turn % 2]
                    self.assertGreater(old.metrics()['shaped_requests_total{query="subtype",outcome="yes"}'], 0)
                    old.stop()
                    replicas[turn % 2] = Daemon("--drain-delay", 2, port=old.port)
            finally:
                stop.set()
            print(f"{sum(client.result() for client in clients)} requests, {RESTARTS} restarts", end=" ", flush=True)
