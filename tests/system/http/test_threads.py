"""Every path between threads at once. `make test-race` runs this, and the other tests of the doors, under TSan."""

import json
import random
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import Daemon, encoded, request_head, shaped
from samples import line, numbered_lines, wide


def client(daemon, work, seed):
    """Send requests in a random order, walking out on some. Returns (index, answer) pairs."""
    chance, answers = random.Random(seed), []
    for _ in range(60):
        index = chance.randrange(len(work))
        path, body = work[index]
        if chance.random() < 0.2:
            with daemon.socket() as leaver:
                leaver.sendall(request_head(path, len(body)) + body)
            daemon.metrics()
        else:
            answers.append((index, daemon.request("POST", path, body).data))
    return answers


class Threads(unittest.TestCase):
    def test_many_clients_on_many_threads_get_the_answers_of_one(self):
        with Daemon("--threads", 1, "--memo", 0) as alone:
            queries = [query for query in json.loads(alone.request("GET", "/v1").data)["queries"] if "example" in query]
            lines = "".join(line(query["name"], query["example"]) + numbered_lines(60) for query in queries).encode()
            work = [(f"/v1/{query['name']}", encoded(query["example"])) for query in queries]
            work += [("/v1/type", encoded(wide(1000))), ("/v1/batch", lines), ("/v1/batch?fail", lines)]
            expected = [alone.request("POST", path, body).data for path, body in work]
        self.assertEqual(shaped("batch", "--threads", 4, stdin=lines * 3).stdout, expected[-1] * 3)

        with Daemon("--threads", 4, "--access-log") as daemon, ThreadPoolExecutor(8) as pool:
            for answers in pool.map(lambda seed: client(daemon, work, seed), range(8)):
                for index, answer in answers:
                    self.assertEqual(answer, expected[index], work[index][0])
