"""Headless Chromium, driven through chromedriver."""

import http.client
import json
import os
import shutil
import subprocess

from browser import Browser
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
    "--disable-ipc-flooding-protection",  # tests change the address faster than a person can
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
PATHS = {
    "Navigate": "/url",
    "Refresh": "/refresh",
    "Back": "/back",
    "ExecuteScript": "/execute/sync",
    "FindElement": "/element",
    "ElementClick": "/element/{id}/click",
    "ElementSendKeys": "/element/{id}/value",
    "PerformActions": "/actions",
}


class Chromium(Browser):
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

    def command(self, name, **parameters):
        return self.send(PATHS[name].format(**parameters), parameters)

    def devtools(self, command, **parameters):
        return self.send("/goog/cdp/execute", {"cmd": command, "params": parameters})

    def complaints(self):
        """What the console has logged since the last call, but for the statuses of answers."""
        entries = self.send("/se/log", {"type": "browser"})
        return [entry["message"] for entry in entries if entry["source"] != "network" or "/v1/" not in entry["message"]]

    def emulate(self, width, scheme):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=700, deviceScaleFactor=1, mobile=False)
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def choose_folder(self, selector, path):
        self.type(selector, str(path))

    def drop(self, *paths):
        """As from a file manager, onto the top of the page."""
        data = {"items": [], "files": [*map(str, paths)], "dragOperationsMask": 1}
        for event in ("dragEnter", "dragOver", "drop"):
            self.devtools("Input.dispatchDragEvent", type=event, x=100, y=10, data=data)

    def picture(self):
        clip = {**self.devtools("Page.getLayoutMetrics")["cssContentSize"], "scale": 1}
        return self.devtools("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"]
