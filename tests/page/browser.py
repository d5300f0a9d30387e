"""What the tests do with a browser. chromium.py and firefox.py each carry WebDriver's commands to one."""

import base64

TAB, ENTER, DOWN = "\ue004", "\ue007", "\ue015"


class Browser:
    """A subclass gives `command`, `close`, `complaints`, `emulate`, `choose_folder` and `picture`."""

    def open(self, url):
        """Always loads anew, also if only the fragment differs, and as a new tab would."""
        self.run("try { sessionStorage.clear(); } catch {}")
        self.command("Navigate", url="about:blank")
        self.command("Navigate", url=url)

    def reload(self):
        self.command("Refresh")

    def travel(self, steps):
        """Back or forward, within the page."""
        script = "return new Promise((done) => { onpopstate = () => done(); history.go(arguments[0]); })"
        self.run(script, steps)

    def address(self):
        return self.run("return location.href")

    def run(self, script, *arguments):
        """A function's body. If it returns a promise, that is awaited."""
        return self.command("ExecuteScript", script=script, args=arguments)

    def element(self, selector):
        [identity] = self.command("FindElement", using="css selector", value=selector).values()
        return identity

    def click(self, selector):
        self.run("document.querySelector(arguments[0]).scrollIntoView({ block: 'center' })", selector)
        self.command("ElementClick", id=self.element(selector))

    def type(self, selector, keys):
        self.command("ElementSendKeys", id=self.element(selector), text=keys)

    def press(self, keys):
        """Keys go to whatever has the focus."""
        strokes = [{"type": stroke, "value": key} for key in keys for stroke in ("keyDown", "keyUp")]
        self.command("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def paste(self, selector, text):
        """Replace a control's value in one edit, and leave it."""
        script = """const control = document.querySelector(arguments[0]);
            control.value = arguments[1];
            for (const name of ["input", "change", "focusout"]) control.dispatchEvent(new Event(name));"""
        self.run(script, selector, text)

    def each(self, selector, member):
        script = "return [...document.querySelectorAll(arguments[0])].map((one) => one[arguments[1]])"
        return self.run(script, selector, member)

    def texts(self, selector):
        return self.each(selector, "textContent")

    def text(self, selector):
        return "".join(self.texts(selector))

    def value(self, selector):
        [value] = self.each(selector, "value")
        return value

    def screenshot(self):
        """A PNG of the whole page."""
        return base64.b64decode(self.picture())
