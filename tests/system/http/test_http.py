"""The daemon's routes, statuses and headers."""

import json
import socket
import unittest

from harness import CASES, ROOT, Daemon, encoded, read_response, request_head, shaped
from samples import NO, YES, wide


class Routes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.daemon = Daemon()
        cls.addClassCleanup(cls.daemon.stop)

    def test_every_listed_example_answers_yes_with_the_bytes_of_the_command(self):
        queries = json.loads(self.daemon.request("GET", "/v1").data)["queries"]
        self.assertIn("unify", [query["name"] for query in queries])
        for query in queries:
            if query["input"] == "json":
                with self.subTest(query["name"]):
                    response = self.daemon.request("POST", f"/v1/{query['name']}?fail", query["example"])
                    self.assertEqual(response.status, 200)
                    self.assertEqual(response.data, shaped("query", query["name"], stdin=query["example"]).stdout)

    def test_statuses_hold_when_the_memo_answers(self):
        with Daemon("--threads", 1) as daemon:
            for path, request, status, content_type in [
                ("/v1/subtype", YES, 200, "application/json"),
                ("/v1/subtype?fail", YES, 200, "application/json"),
                ("/v1/subtype?fail", NO, 422, "application/json"),
                ("/v1/subtype", NO, 200, "application/json"),
                ("/v1/subtype?fail=true", NO, 422, "application/json"),
                ("/v1/subtype?fail=0", NO, 200, "application/json"),
                ("/v1/subtype?fail=no", NO, 400, "application/problem+json"),
                ("/v1/subtype?fail&fail=false", NO, 400, "application/problem+json"),
                ("/v1/subtype?fial", NO, 400, "application/problem+json"),
                ("/v1/equal", NO, 400, "application/problem+json"),
                ("/v1/subtype?fail", "{", 400, "application/problem+json"),
                ("/v1/subtype", "", 400, "application/problem+json"),
            ]:
                responses = [daemon.request("POST", path, request) for _ in range(4)]
                seen = {(each.status, each.getheader("Content-Type"), each.data) for each in responses}
                self.assertEqual(seen, {(status, content_type, responses[0].data)}, path)
            self.assertGreater(daemon.metrics()['shaped_memo_hits_total{query="subtype"}'], 10)

    def test_unknown_paths_name_the_nearest(self):
        for path, hint in [
            ("/v1/unfy", '"/v1/unify"'),
            ("/unify", '"/v1/unify"'),
            ("/v1/", '"/v1"'),
            ("/zzz", "GET /v1"),
        ]:
            status, problem = self.daemon.post(path, YES)
            self.assertEqual((status, problem["status"]), (404, 404))
            self.assertIn(hint, problem["detail"])

    def test_wrong_methods_say_what_is_allowed(self):
        for method, path, allowed in [
            ("GET", "/v1/unify", "POST"),
            ("PUT", "/v1/batch", "POST"),
            ("POST", "/v1", "GET, HEAD"),
        ]:
            response = self.daemon.request(method, path)
            self.assertEqual((response.status, response.getheader("Allow")), (405, allowed))

    def test_a_compressed_body_is_refused_by_name(self):
        self.assertEqual(self.daemon.request("POST", "/v1/subtype", YES, {"Content-Encoding": "gzip"}).status, 415)

    def test_one_connection_carries_every_kind_of_request(self):
        connection = self.daemon.connect()
        self.addCleanup(connection.close)
        for method, path, body, status in [
            ("GET", "/healthz", None, 200),
            ("HEAD", "/", None, 200),
            ("POST", "/v1/nothing", b"{}", 404),
            ("POST", "/v1/type", encoded(wide(5000)), 200),
            ("POST", "/v1/batch", b"{}\n", 200),
            ("POST", "/v1/subtype", iter([encoded(YES)[:9], encoded(YES)[9:]]), 200),
            ("GET", "/readyz", None, 200),
        ]:
            connection.request(method, path, body)
            response = connection.getresponse()
            self.assertEqual((response.status, response.will_close), (status, False), path)
            self.assertEqual(response.read() == b"", method == "HEAD")

    def test_pipelined_requests_from_a_client_that_has_finished_sending(self):
        bodies = [encoded(wide(count)) for count in (1, 3000, 2)]
        with self.daemon.socket() as client, client.makefile("rb") as replies:
            client.sendall(b"".join(request_head("/v1/type", len(body)) + body for body in bodies))
            client.shutdown(socket.SHUT_WR)
            answers = []
            while len(answers) < len(bodies) and (line := replies.readline()):
                answers += [line] * line.startswith(b"{")
        self.assertEqual(answers, [shaped("query", "type", stdin=body).stdout for body in bodies])

    def test_expect_continue(self):
        with self.daemon.socket() as client:
            client.sendall(request_head("/v1/subtype", len(encoded(YES)), "Expect: 100-continue\r\n"))
            self.assertIn(b"100 Continue", client.recv(100))
            client.sendall(encoded(YES))
            self.assertEqual(read_response(client).status, 200)

    def test_built_in_files(self):
        files = {"/": "server/page/index.html", "/page.js": "server/page/page.js", "/openapi.json": "api/openapi.json"}
        for path, source in files.items():
            response = self.daemon.request("GET", path)
            self.assertEqual(response.data, (ROOT / source).read_bytes())
            self.assertIn("default-src 'none'", response.getheader("Content-Security-Policy"))
            self.assertEqual(self.daemon.request("HEAD", path).getheader("Content-Length"), str(len(response.data)))

    def test_operators_are_listed_as_by_the_command(self):
        self.assertEqual(self.daemon.request("GET", "/v1/ops").data, shaped("ops", "--json").stdout)

    def test_a_file_query_takes_bytes_and_url_parameters(self):
        path = CASES / "models/convnet.pt2"
        for name, parameters, options in [("model", "", []), ("verify", "?dims=n:8", ["--parameter", "dims=n:8"])]:
            response = self.daemon.request("POST", f"/v1/{name}{parameters}", path.read_bytes())
            self.assertEqual(response.data, shaped("query", name, path, *options).stdout)
        self.assertIn('did you mean "dim"', json.loads(response.data)["detail"])

    def test_a_filler_is_streamed_whole(self):
        request = {"type": "c128[1000,333]", "fill": "ones"}
        response = self.daemon.request("POST", "/v1/array", request)
        self.assertEqual(response.getheader("Content-Type"), "application/octet-stream")
        self.assertEqual(response.data, shaped("query", "array", stdin=request).stdout)
        one = bytes.fromhex("000000000000f03f") + bytes(8)
        self.assertTrue(response.data.endswith(b"\n" + one * 333_000))
