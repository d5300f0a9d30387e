"""What the page's tests share: a real daemon, and the browser that IN_BROWSER names."""

import atexit
import functools
import json
import os
import tempfile
import unittest
from pathlib import Path

from chromium import Chromium
from firefox import Firefox
from harness import ROOT, Daemon, wait_until

KIND = {"chromium": Chromium, "firefox": Firefox}[os.environ.get("IN_BROWSER", "chromium")]
MARKUP = "<img src=x onerror=alert(1)>"
EXAMPLES = ROOT / "docs/examples"

only_in_chromium = unittest.skipUnless(KIND is Chromium, "only Chromium's driver can do this")


@functools.cache
def shared():
    daemon, browser = Daemon(), KIND()
    atexit.register(daemon.stop)
    atexit.register(browser.close)
    browser.emulate(1280, "light")
    return daemon, browser


class PageTest(unittest.TestCase):
    view = "ask"

    def setUp(self):
        self.daemon, self.browser = shared()
        self.open(self.view)

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [], "an exception, or a breach of the Content-Security-Policy")

    def scratch(self):
        return Path(self.enterContext(tempfile.TemporaryDirectory()))

    def emulate(self, width, scheme="light"):
        self.browser.emulate(width, scheme)
        self.addCleanup(self.browser.emulate, 1280, "light")

    def open(self, view, daemon=None):
        self.browser.open(f"{(daemon or self.daemon).url}/#{view}")
        self.settle()

    def settle(self):
        """Until no answer is awaited. The page's own timers tell that sooner than polling would."""
        self.browser.run("""return new Promise(function look(done) {
            if (document.querySelector("[aria-busy]") && !document.querySelector("[aria-busy=true]")) done();
            else setTimeout(look, 5, done);
        })""")

    def wait_for(self, selector, text):
        wait_until(lambda: text in self.browser.text(selector), 20)

    def enter(self, selector, text):
        self.browser.paste(selector, text)
        self.settle()

    def click(self, selector):
        self.browser.click(selector)
        self.settle()

    def ask(self, query, request):
        self.browser.paste("#query", query)
        self.enter("#request", request if isinstance(request, str) else json.dumps(request, indent=1))

    def choose(self, slot, *paths):
        """Files, or one folder."""
        name = f"#model-{slot} .name"
        self.browser.run("document.querySelector(arguments[0]).textContent = ''", name)
        if paths[0].is_dir():
            self.browser.choose_folder(f"#slot-{slot} .folder", *paths)
        else:
            self.browser.type(f"#slot-{slot} .files", "\n".join(map(str, paths)))
        wait_until(lambda: self.browser.text(name), 20)
        self.settle()

    def facts(self, selector):
        """The terms of a list, and what they stand for."""
        return dict(zip(self.browser.texts(f"{selector} > dt"), self.browser.texts(f"{selector} > dd")))
