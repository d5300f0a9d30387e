"""Every path between threads at once. `make test-race` runs this, and the daemon's other tests, under TSan."""

import json
import random
import unittest
from concurrent.futures import ThreadPoolExecutor

from forms import FORM, form
from harness import CASES, Daemon, encoded, request_head, shaped
from samples import line, numbered_lines, wide


def client(daemon, work, seed):
    """Send requests in a random order, walking out on some. Returns (index, answer) pairs."""
    chance, answers = random.Random(seed), []
    for _ in range(60):
        index = chance.randrange(len(work))
        path, body, headers = work[index]
        if chance.random() < 0.2:
            with daemon.socket() as leaver:
                extra = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
                leaver.sendall(request_head(path, len(body), extra) + body[: chance.choice([1 << 20, None])])
            daemon.metrics()
        else:
            answers.append((index, daemon.request("POST", path, body, headers).data))
    return answers


def with_files():
    """A request for each way to give a file."""
    named, data = {"file": "models/convnet.pt2"}, (CASES / "models/convnet.pt2").read_bytes()
    yield "/v1/compat", encoded({"old": named, "new": named}), {}
    yield "/v1/batch", encoded(line("verify", named) * 3), {}
    yield "/v1/verify", form([("file", "m.pt2", data)]), FORM
    yield "/v1/verify", form([("file", "m.pt2", data), ("files", "on-disk", bytes(17 << 20))]), FORM
    yield "/v1/verify", form([("file", "m.pt2"), ("listing", {"m.pt2": {"size": len(data)}})]), FORM


class Threads(unittest.TestCase):
    def test_many_clients_on_many_threads_get_the_answers_of_one(self):
        with Daemon("--threads", 1, "--memo", 0, "--root", CASES) as alone:
            queries = [query for query in json.loads(alone.request("GET", "/v1").data)["queries"] if "example" in query]
            lines = "".join(line(query["name"], query["example"]) + numbered_lines(60) for query in queries).encode()
            work = [(f"/v1/{query['name']}", encoded(query["example"])) for query in queries]
            work += [("/v1/type", encoded(wide(1000))), ("/v1/batch", lines), ("/v1/batch?fail", lines)]
            work = [*with_files(), *((path, body, {}) for path, body in work)]
            expected = [alone.request("POST", *each).data for each in work]
        self.assertEqual(shaped("batch", "--threads", 4, stdin=lines * 3).stdout, expected[-1] * 3)

        with Daemon("--threads", 4, "--access-log", "--root", CASES) as daemon, ThreadPoolExecutor(8) as pool:
            for answers in pool.map(lambda seed: client(daemon, work, seed), range(8)):
                for index, answer in answers:
                    self.assertEqual(answer, expected[index], work[index][0])
