"""Batches, through the command and through HTTP."""

import json
import subprocess
import unittest

from harness import SHAPED, Daemon, request_head, shaped, wait_until
from samples import NO, YES, line, numbered_lines, numbers_in, wide


class Batch(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.daemon = Daemon("--threads", 3)
        cls.addClassCleanup(cls.daemon.stop)

    def answers(self, text):
        """The answers, which the command and the daemon must agree on."""
        output = shaped("batch", "--threads", 3, stdin=text).stdout
        self.assertEqual(shaped("batch", "--threads", 1, stdin=text).stdout, output)
        self.assertEqual(self.daemon.request("POST", "/v1/batch", text).data, output)
        self.assertEqual(self.daemon.request("POST", "/v1/batch?fail", text).data, output)
        return output

    def test_order_holds_across_threads(self):
        self.assertEqual(numbers_in(self.answers(numbered_lines(20_000))), list(range(20_000)))

    def test_lines_and_answers_larger_than_a_slice(self):
        text = numbered_lines(10) + line("type", wide(20_000)) + "x\n" * 40_000 + numbered_lines(1, 77)
        answers = self.answers(text).splitlines()
        self.assertEqual(len(answers), 40_012)
        self.assertEqual(len(json.loads(answers[10])["type"]["elements"]), 20_000)
        self.assertEqual(numbers_in(answers[-1]), [77])

    def test_a_bad_line_gets_its_problem_and_the_rest_go_on(self):
        text = "{\n" + line("subtyp", YES) + line("subtype", {"sub": "int", "super": "in"}) + line("subtype", YES)
        answers = [json.loads(answer) for answer in self.answers(text).splitlines()]
        self.assertEqual([answer.get("pointer") for answer in answers], ["", "/query", "/request/super", None])
        self.assertEqual(self.answers(line("subtype", NO)), shaped("query", "subtype", stdin=NO).stdout)

    def test_a_file_as_people_save_it(self):
        clean = line("subtype", YES) + "{\n" + line("subtype", NO)
        for text in ("\ufeff" + clean, "\ufeff\r\n" + clean.replace("\n", " \r\n\r\n\t\n"), clean.rstrip()):
            self.assertEqual(self.answers(text), self.answers(clean))
        self.assertEqual(self.answers(""), b"")
        self.assertEqual(self.answers("\n\n"), b"")

    def test_requests_on_one_line_name_the_cause(self):
        clean = line("subtype", YES) * 3
        for line_end, cause in [("\r", "carriage return"), (" \r\r", "carriage return"), ("", "--data-binary")]:
            self.assertIn(cause, json.loads(self.answers(clean.replace("\n", line_end)))["detail"])
        self.assertIn("unknown query", json.loads(self.answers(line('"}{', YES)))["detail"])
        self.assertEqual(self.answers(clean.replace(" ", "\r")), self.answers(clean))

    def test_the_worst_line_decides(self):
        yes, no = line("subtype", YES), line("subtype", NO)
        for text, code, status in [(yes * 2, 0, 200), (no + yes * 2000, 1, 422), (yes + "{\n" + no, 2, 422)]:
            self.assertEqual(shaped("batch", stdin=text).returncode, code)
            self.assertEqual(self.daemon.request("POST", "/v1/batch", text).status, 200)
            self.assertEqual(self.daemon.request("POST", "/v1/batch?fail", text).status, status)

    def test_a_pipe_is_answered_line_by_line(self):
        with subprocess.Popen([SHAPED, "batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
            for number in range(5):
                # The start of the next line must not hold this one's answer back.
                process.stdin.write(numbered_lines(1, number).encode()[1 if number else 0 :] + b"{")
                self.assertEqual(numbers_in(process.stdout.readline()), [number])
            self.assertEqual(json.loads(process.communicate()[0])["status"], 400)

    def test_a_client_that_leaves_mid_stream_frees_everything(self):
        body = b"x\n" * 2_000_000
        with self.daemon.socket() as client:
            client.sendall(request_head("/v1/batch", len(body)) + body)
            self.assertIn(b"200 OK", client.recv(100))
            # Its 260 MB of answers are made only as it takes them.
            self.assertLess(self.daemon.metrics()["shaped_in_flight_bytes"], 8 << 20)
        wait_until(lambda: self.daemon.metrics()["shaped_in_flight_bytes"] == 0)
