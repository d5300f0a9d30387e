"""Headless Chromium, driven over WebDriver."""

import base64
import http.client
import json
import os
import shutil
import subprocess

from harness import free_port, wait_for_port

FLAGS = [
    "--headless",
    "--hide-scrollbars",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
TAB, ENTER, DOWN = "\ue004", "\ue007", "\ue015"


class Browser:
    def __init__(self):
        self.port = free_port()
        self.driver = subprocess.Popen(["chromedriver", f"--port={self.port}"], stdout=subprocess.DEVNULL)
        self.session = "/session"
        options = {"binary": shutil.which("chromium"), "args": FLAGS}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
        try:
            wait_for_port(self.port, self.driver)
            self.session += "/" + self.send("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
        except BaseException:
            self.driver.terminate()
            raise

    def close(self):
        try:
            self.send("", method="DELETE")
        finally:
            self.driver.terminate()
            self.driver.wait()

    def send(self, path, body=None, method="POST"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, self.session + path, json.dumps(body or {}) if method == "POST" else None)
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        assert response.status == 200, value["message"]
        return value

    def devtools(self, command, **parameters):
        return self.send("/goog/cdp/execute", {"cmd": command, "params": parameters})

    def open(self, url):
        """Always loads anew, also if only the fragment differs."""
        self.send("/url", {"url": "about:blank"})
        self.send("/url", {"url": url})

    def run(self, script, *arguments):
        """A function's body. If it returns a promise, that is awaited."""
        return self.send("/execute/sync", {"script": script, "args": arguments})

    def element(self, selector):
        [identity] = self.send("/element", {"using": "css selector", "value": selector}).values()
        return f"/element/{identity}"

    def click(self, selector):
        self.send(self.element(selector) + "/click")

    def type(self, selector, keys):
        self.send(self.element(selector) + "/value", {"text": keys})

    def press(self, keys):
        """Keys go to whatever has the focus."""
        strokes = [{"type": stroke, "value": key} for key in keys for stroke in ("keyDown", "keyUp")]
        self.send("/actions", {"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]})

    def paste(self, selector, text):
        """Replace a control's value in one edit."""
        script = """const control = document.querySelector(arguments[0]);
            control.value = arguments[1];
            control.dispatchEvent(new Event(control.tagName == "SELECT" ? "change" : "input"));"""
        self.run(script, selector, text)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector)

    def text(self, selector):
        return "".join(self.texts(selector))

    def complaints(self):
        """What the console has logged since the last call, but for the statuses of answers."""
        entries = self.send("/se/log", {"type": "browser"})
        return [entry["message"] for entry in entries if entry["source"] != "network" or "/v1/" not in entry["message"]]

    def emulate(self, width, scheme):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def screenshot(self):
        """A PNG of the whole page."""
        clip = {**self.devtools("Page.getLayoutMetrics")["cssContentSize"], "scale": 1}
        return base64.b64decode(self.devtools("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"])
