"""What holds for all views: the address, a daemon that fails, and small screens."""

import http.server
import os
import signal
import threading
import urllib.parse
from pathlib import Path

from harness import CASES, Daemon, wait_until
from page_test import KIND, PageTest

TYPED = '{"sub": "f32[2]",\n "super": "é #&=+%41 f32[3]"}'


class Address(PageTest):
    def shown(self):
        """The view's controls, and its answers."""
        self.settle()
        return self.browser.run("""const view = document.querySelector("section:not([hidden])");
            const controls = [...view.querySelectorAll("select, textarea, input:not([type=file])")];
            const answers = [...view.querySelectorAll("[role=status], [aria-pressed=true], #drawing, #curl, .chosen")];
            const values = controls.map((one) => [one.value, one.checked]);
            return [view.id, values, answers.map((one) => one.textContent)];""")

    def edit_each_view(self):
        """Yields after each step that Back can undo."""
        self.ask("subtype", TYPED)
        yield
        self.click("#examples button:nth-child(2)")
        yield
        self.click("[href='#layout']")
        self.enter("#tensor", "f16[1,2,2,2]")
        yield
        self.enter("#memory-format", "channels_last")
        yield
        self.click("[href='#promotion']")
        self.enter("#left", "f64")
        yield
        self.click("#x64")
        yield

    def test_a_reload_changes_nothing(self):
        for _ in self.edit_each_view():
            before = self.shown()
            self.browser.reload()
            self.assertEqual(self.shown(), before)

    def test_back_forward_and_links_give_the_same_controls_and_answers(self):
        steps = [(self.shown(), self.browser.address()) for _ in self.edit_each_view()]
        self.assertEqual(len({str(shown) for shown, _ in steps}), len(steps))
        for way, expected in [(-1, steps[-2::-1]), (1, steps[1:])]:
            for step in expected:
                self.browser.travel(way)
                self.assertEqual((self.shown(), self.browser.address()), step)
        for shown, link in steps:
            self.browser.open(link)
            self.assertEqual(self.shown(), shown)

    def test_back_from_another_page(self):
        self.click("[href='#promotion']")
        self.click("#x64")
        before = self.shown()
        self.browser.command("Navigate", url=f"{self.daemon.url}/?another#layout")
        self.browser.command("Back")
        self.assertEqual(self.shown(), before)

    def test_each_query_and_view_keeps_what_was_typed(self):
        self.ask("subtype", TYPED)
        self.enter("#query", "dtype")
        self.assertIn("dtype", self.browser.value("#request"))
        self.browser.reload()
        self.settle()
        self.enter("#query", "subtype")
        self.click("[href='#layout']")
        self.click("[href='#ask']")
        self.assertEqual(self.browser.value("#request"), TYPED)

    def test_fast_typing_reaches_the_address(self):
        self.browser.run("""const editor = document.querySelector("#request");
            for (let count = 0; count <= 300; count++) {
                editor.value = count;
                editor.dispatchEvent(new Event("input"));
            }""")
        wait_until(lambda: self.browser.address().endswith("request=300"), 10)

    def test_a_request_too_long_for_a_link_is_left_out_of_it_and_survives_a_reload(self):
        request = '{"type": "int"' + " " * 200_000 + "}"
        self.ask("type", request)
        self.assertTrue(self.browser.address().endswith("request="))
        self.browser.reload()
        self.settle()
        self.assertTrue(self.browser.value("#request") == request)

    def test_a_link_that_names_what_there_is_not(self):
        self.open("ask?" + urllib.parse.urlencode({"query": "../batch", "request": "{}"}))
        self.assertIn("does not have", self.browser.text("#verdict"))
        self.enter("#query", "equal")
        self.assertEqual(self.browser.text("#verdict strong"), "Yes")
        self.open("promotion?row=nothing&column=u8")
        self.assertEqual(self.browser.each("#left, #right", "value"), ["i32", "u8"])


class FailingProxy(http.server.BaseHTTPRequestHandler):
    """Passes on the page, and answers each question as a proxy does whose daemon is down."""

    def reply(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        response = self.server.daemon.request("GET", self.path)
        self.reply(response.status, response.headers["Content-Type"], response.data)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(502, "text/html", b"<h1>Bad Gateway</h1>")

    def log_message(self, *_):
        pass


class Failures(PageTest):
    def test_a_late_answer_is_dropped(self):
        self.ask("type", {"type": "int"})
        self.browser.run("""const send = fetch;
            window.fetch = async (path, { signal, ...options }) => {
                window.fetch = send;
                const text = await (await send(path, options)).text();
                await new Promise((resolve) => { window.release = resolve; });
                return { ok: true, status: 200, text: async () => text };
            };""")
        self.browser.paste("#request", '{"type": "str"}')
        wait_until(lambda: self.browser.run("return 'release' in window"))
        self.enter("#request", '{"type": "bool"}')
        self.browser.run("release(); return new Promise((resolve) => setTimeout(resolve))")
        self.assertEqual(self.facts("#verdict dl")["result"], "bool")

    def test_no_answer_stands_while_the_daemon_hangs_or_after_it_has_gone(self):
        with Daemon() as daemon:
            for view, region, control, text, answer in [
                ("ask", "#reply", "#request", '{"formals": ["int"], "actuals": ["int"]}', "Yes"),
                ("layout", "#view-layout", "#tensor", "f32[2]", "As it is indexed"),
            ]:
                self.open(view, daemon)
                daemon.process.send_signal(signal.SIGSTOP)
                try:
                    self.browser.paste(control, text)
                    self.wait_for(region, "Waiting for the daemon")
                    self.assertNotIn(answer, self.browser.text(region))
                finally:
                    daemon.process.send_signal(signal.SIGCONT)
                self.wait_for(region, answer)
        self.enter("#tensor", "f32[3]")
        self.assertIn("The daemon cannot be reached", self.browser.text("#layout-facts"))
        self.assertEqual(self.browser.text("#drawing"), "")

    def test_a_proxy_whose_daemon_is_down(self):
        proxy = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), FailingProxy))
        proxy.daemon, proxy.url = self.daemon, f"http://127.0.0.1:{proxy.server_port}"
        threading.Thread(target=proxy.serve_forever).start()
        self.addCleanup(proxy.shutdown)
        for view in ("ask", "promotion"):
            self.open(view, proxy)
            self.assertIn("status 502", self.browser.text(f"#view-{view} .verdict.problem"))


class EveryView(PageTest):
    def test_each_fits_the_window_and_loads_nothing_from_elsewhere(self):
        self.click("#examples button:nth-child(2)")
        self.click("[href='#models']")
        self.choose(0, CASES / "models/ranges.pt2")
        self.choose(1, CASES / "exports/control.pt2")
        self.click("#notation summary")
        self.emulate(1280)
        backgrounds = {}
        for view in ("models", "ask", "layout", "promotion"):
            self.click(f"[href='#{view}']")
            for look, width, scheme in [("light", 1280, "light"), ("dark", 1280, "dark"), ("narrow", 360, "light")]:
                self.browser.emulate(width, scheme)
                if folder := os.environ.get("SCREENSHOTS"):
                    Path(folder).mkdir(parents=True, exist_ok=True)
                    Path(folder, f"{KIND.__name__.lower()}-{view}-{look}.png").write_bytes(self.browser.screenshot())
                self.assertLessEqual(self.browser.run("return document.documentElement.scrollWidth"), width, view)
                backgrounds[look] = self.browser.run("return getComputedStyle(document.body).backgroundColor")
            self.browser.emulate(1280, "light")
        loaded = self.browser.run("return performance.getEntriesByType('resource').map((one) => one.name)")
        self.assertEqual([url for url in loaded if not url.startswith(self.daemon.url)], [])
        self.assertNotEqual(backgrounds["light"], backgrounds["dark"])

    def test_every_control_has_a_label(self):
        script = "return [...document.querySelectorAll('input, select, textarea')].map((one) => one.labels.length)"
        self.assertEqual(set(self.browser.run(script)), {1})

    def test_on_a_phone_the_answer_is_in_sight_of_what_is_edited(self):
        self.emulate(360)
        in_sight = """const { left, top, height } = document.querySelector("#glance").getBoundingClientRect();
            return document.elementFromPoint(left + 20, top + height / 2)?.closest("#glance")?.textContent;"""
        self.ask("subtype", {"sub": "f32[2]", "super": "f32[3]"})
        self.click("#request")
        self.assertEqual(self.browser.run(in_sight), "No dimension 0: expected 3, found 2")
        self.click("[href='#promotion']")
        self.click("#table-numpy [data-cell='20']")
        self.assertEqual(self.browser.run(in_sight), "PyTorch: refused JAX: uint16 NumPy: uint16 ")
