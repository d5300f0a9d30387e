"""api/openapi.json agrees with the query table and with real requests and answers.

It samples the recorded cases. A large CASES_PER_SUITE in the environment takes them all.
"""

import base64
import gzip
import json
import os
import unittest

from forms import FORM, form
from harness import CASES, ROOT, Daemon, ask_all
from json_schema import Mismatch, resolve, validate
from samples import NO, wide

DOCUMENT = json.loads((ROOT / "api/openapi.json").read_text())
SCHEMAS = DOCUMENT["components"]["schemas"]
CASES_PER_SUITE = int(os.environ.get("CASES_PER_SUITE", "150"))


def operation(query):
    return DOCUMENT["paths"][f"/v1/{query}"]["post"]


def request_schema(query):
    return resolve(DOCUMENT, SCHEMAS[f"{query.capitalize()}Request"])


def examples(query):
    content = resolve(DOCUMENT, operation(query)["requestBody"])["content"].values()
    return {name: example["value"] for media in content for name, example in media.get("examples", {}).items()}


def answer_media(query):
    return operation(query)["responses"]["200"]["content"].get("application/json", {})


def nodes(value):
    """Every object within a JSON value."""
    if isinstance(value, dict):
        yield value
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else []:
        yield from nodes(part)


def recorded_requests():
    """(query, request) pairs, evenly spread over each suite, with files in base64."""
    for suite in sorted(CASES.glob("*.jsonl.gz")):
        lines = gzip.decompress(suite.read_bytes()).splitlines()
        for case in map(json.loads, lines[:: len(lines) // CASES_PER_SUITE + 1]):
            if "file" in case:
                case["bytes"] = base64.b64encode((CASES / case["file"]).read_bytes()).decode()
            yield case["query"], {"base64": case["bytes"]} if "bytes" in case else case["request"]


class OpenApi(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.daemon = Daemon("--root", ROOT / "docs/examples")
        cls.addClassCleanup(cls.daemon.stop)
        cls.listing = json.loads(cls.daemon.request("GET", "/v1").data)
        cls.queries = {query["name"]: query for query in cls.listing["queries"]}

    def assert_documented(self, method, path, body=None, headers=None):
        """Send a request, hold its status, media type and body against the document, and return the status."""
        response = self.daemon.request(method, path, body, headers)
        [responses] = (item["responses"] for item in DOCUMENT["paths"][path.partition("?")[0]].values())
        status = "default" if response.status == 405 else str(response.status)
        media = resolve(DOCUMENT, responses[status])["content"][response.getheader("Content-Type").partition(";")[0]]
        if "schema" in media:
            validate(DOCUMENT, media["schema"], json.loads(response.data))
        return response.status

    def test_the_queries_are_those_of_the_table(self):
        posts = {path for path, item in DOCUMENT["paths"].items() if "post" in item}
        self.assertEqual(posts, {f"/v1/{name}" for name in [*self.queries, "batch"]})
        self.assertEqual(DOCUMENT["info"]["version"], self.listing["version"])

    def test_request_fields_are_those_of_the_table(self):
        for name, query in self.queries.items():
            with self.subTest(name):
                fields = query["fields"]
                parameters = [resolve(DOCUMENT, item)["name"] for item in operation(name)["parameters"]]
                takes_file = query["input"] == "file"
                self.assertCountEqual(parameters, ["fail", *fields] if takes_file else ["fail"])
                self.assertCountEqual(
                    request_schema(name)["properties"], ["base64", "file", "variant", *fields] if takes_file else fields
                )
                self.assertIs(request_schema(name)["additionalProperties"], False)

    def test_required_fields_are_those_that_are_missed(self):
        for name, query in self.queries.items():
            required = request_schema(name).get("required", [])
            for field in query.get("example", {}):
                request = {key: value for key, value in query["example"].items() if key != field}
                detail = self.daemon.request("POST", f"/v1/{name}", request).data
                self.assertEqual(f'\\"{field}\\" is missing'.encode() in detail, field in required, (name, field))

    def test_every_reference_resolves_and_every_shared_schema_is_used(self):
        targets = [resolve(DOCUMENT, node) for node in nodes(DOCUMENT) if "$ref" in node]
        unused = [name for name, schema in SCHEMAS.items() if not any(schema is target for target in targets)]
        self.assertEqual(unused, [])

    def test_examples_are_valid_and_get_documented_answers(self):
        for name in self.queries:
            for label, request in examples(name).items():
                with self.subTest(name, example=label):
                    validate(DOCUMENT, request_schema(name), request)
                    status = self.assert_documented("POST", f"/v1/{name}?fail", request)
                    self.assertIn(status, [400] if label == "a-typo" else [200, 422])
            for label, shown in answer_media(name).get("examples", {}).items():
                self.assertEqual(self.daemon.post(f"/v1/{name}", examples(name)[label])[1], shown["value"])

    def test_every_query_has_an_example(self):
        in_batches = {line["query"] for line in examples("batch").values()}
        self.assertEqual([name for name in self.queries if not examples(name) and name not in in_batches], [])

    def test_every_get(self):
        for path in (path for path, item in DOCUMENT["paths"].items() if "get" in item):
            self.assertEqual(self.assert_documented("GET", path), 200, path)

    def test_statuses(self):
        for status, *request in [
            (200, "POST", "/v1/subtype", NO),
            (422, "POST", "/v1/subtype?fail", NO),
            (400, "POST", "/v1/subtype", "{"),
            (413, "POST", "/v1/type", {"type": "List[" * 5000}),
            (405, "GET", "/v1/subtype"),
            (200, "POST", "/v1/batch", {"query": "type", "request": wide(2)}),
            (422, "POST", "/v1/batch?fail", {"query": "subtype", "request": NO}),
            (200, "POST", "/v1/verify?dim=batch:8", (CASES / "models/subgraph.onnx").read_bytes()),
            (200, "POST", "/v1/model", {"file": "forest.onnx", "saved": True}),
            (422, "POST", "/v1/check", {"file": "model_repository", "waive": ["no-rule"]}),
            (202, "POST", "/v1/cost?fail", form([("file", "m.onnx"), ("listing", {"m.onnx": {"size": 9}})]), FORM),
        ]:
            self.assertEqual(self.assert_documented(*request), status, request[:2])

    def test_recorded_requests_and_their_answers_are_valid(self):
        lines = [*recorded_requests(), *((line["query"], line["request"]) for line in examples("batch").values())]
        lines += [(name, item) for name in self.queries.keys() - {"array"} for item in examples(name).values()]
        answered, faults = set(), {}
        for (name, request), answer in zip(lines, ask_all(lines), strict=True):
            try:
                if "ok" in answer:
                    answered.add(name)
                    validate(DOCUMENT, request_schema(name), request, "request")
                validate(DOCUMENT, answer_media(name)["schema"] if "ok" in answer else SCHEMAS["Problem"], answer)
            except Mismatch as mismatch:
                faults.setdefault((name, mismatch.path), f"{name} {mismatch} for {json.dumps(request):.300}")
        self.assertFalse(faults, "\n".join(list(faults.values())[:20]))
        self.assertEqual(answered, self.queries.keys() - {"array"})

    def test_an_answer_that_departs_is_caught(self):
        tensor = {"kind": "tensor", "shape": [2]}
        for answer, path in [
            ({"ok": True, "type": tensor, "extra": 1}, "/extra"),
            ({"ok": True, "type": {**tensor, "extra": 1}}, "/type/extra"),
            ({"ok": True, "type": {**tensor, "shape": [True]}}, "/type/shape/0"),
            ({"ok": 1}, "/ok"),
            ({"type": tensor}, ""),
        ]:
            with self.assertRaises(Mismatch) as caught:
                validate(DOCUMENT, answer_media("unify")["schema"], answer)
            self.assertEqual(caught.exception.path, path)
