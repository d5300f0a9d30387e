"""Headless Firefox, driven over its own protocol, Marionette, since Debian has no geckodriver."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from browser import Browser
from harness import free_port, wait_for_port, wait_until

# Marionette itself turns off updates and the like.
PREFERENCES = {
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disablePrefetch": True,
    "dom.navigation.locationChangeRateLimit.count": 0,
    "dom.navigation.navigationRateLimit.count": 0,
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
    "ui.useOverlayScrollbars": 1,
}


class Firefox(Browser):
    def __init__(self):
        port = free_port()
        self.profile = tempfile.TemporaryDirectory()
        preferences = {**PREFERENCES, "marionette.port": port}
        lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
        Path(self.profile.name, "user.js").write_text("".join(lines))
        program = shutil.which("firefox-esr") or "firefox"
        flags = ["--headless", "--no-remote", "--marionette", "--remote-allow-system-access"]
        self.process = subprocess.Popen(
            [program, *flags, "--profile", self.profile.name],
            env={**os.environ, "HOME": self.profile.name},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            wait_for_port(port, self.process)
            with socket.create_connection(("127.0.0.1", port), timeout=120) as connection:
                self.stream = connection.makefile("rwb")
            self.receive()
            self.command("NewSession")
            self.command("SetWindowRect", width=1400, height=900)
        except BaseException:
            self.process.terminate()
            raise

    def close(self):
        self.stream.close()
        self.process.terminate()
        self.process.wait()
        self.profile.cleanup()

    def receive(self):
        """A message is its length, a colon, and JSON."""
        length = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "Firefox has gone"
            length += byte
        return json.loads(self.stream.read(int(length)))

    def send(self, name, parameters):
        message = json.dumps([0, 1, name, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error["message"]
        return result and result.get("value")

    def command(self, name, **parameters):
        return self.send(f"WebDriver:{name}", parameters)

    def run_in_browser(self, script, *arguments):
        """As `run`, in the browser's own window."""
        self.send("Marionette:SetContext", {"value": "chrome"})
        try:
            return self.run(script, *arguments)
        finally:
            self.send("Marionette:SetContext", {"value": "content"})

    def complaints(self):
        """The errors that the page has caused since the last call."""
        return self.run_in_browser("""const all = Services.console.getMessageArray();
            Services.console.reset();
            return all.map(String).filter((text) => text.includes("Error") && text.includes("http://127.0.0.1"));""")

    def emulate(self, width, scheme):
        """A window cannot be as narrow as a phone, but the page within it can."""
        script = """gBrowser.selectedBrowser.style.cssText = `max-width: ${arguments[0]}px; max-height: 700px`;
            Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override", arguments[1]);"""
        self.run_in_browser(script, width, ["dark", "light"].index(scheme))
        look = "return [innerWidth, matchMedia('(prefers-color-scheme: dark)').matches]"
        wait_until(lambda: self.run(look) == [width, scheme == "dark"], 20)

    def choose_folder(self, selector, path):
        """Marionette can choose only files. Those are given the paths that Firefox's dialog would give them."""
        files = sorted(file for file in path.rglob("*") if file.is_file())
        self.run("""const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
            document.body.appendChild(input).id = "files-of-folder";""")
        self.type("#files-of-folder", "\n".join(map(str, files)))
        script = """const input = document.querySelector("#files-of-folder");
            const control = document.querySelector(arguments[0]);
            for (const [at, value] of arguments[1].entries())
                Object.defineProperty(input.files[at], "webkitRelativePath", { value });
            control.files = input.files;
            input.remove();
            control.dispatchEvent(new Event("change"));"""
        self.run(script, selector, [str(file.relative_to(path.parent)) for file in files])

    def picture(self):
        return self.command("TakeScreenshot", full=True, hash=False)
