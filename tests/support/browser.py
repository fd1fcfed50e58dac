"""The web page in a real browser, against a real server on loopback."""

import shutil
import threading
from contextlib import contextmanager

import uvicorn
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from guidegraph.web.server import listen, served_app
from support.servers import eventually
from support.system import absent

DESKTOP = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
_PATIENCE_MILLISECONDS = 90_000


@contextmanager
def chromium():
    """Playwright holds the thread's event loop meanwhile, so no other test may run inside this."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        absent("chromium")
    expect.set_options(timeout=_PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def serving(agent):
    """Gives the page's address. It runs in this process, whose models are loaded already."""
    app = served_app(agent)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=5))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


class Visitor:
    """Someone using the page. `errors` is what the browser's console would show in red."""

    def __init__(self, browser, url, **device):
        self.context = browser.new_context(**(DESKTOP | device))
        self.context.set_default_timeout(_PATIENCE_MILLISECONDS)
        self.page = self.context.new_page()
        self.errors, self.addresses = [], []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        self.page.on("request", lambda request: self.addresses.append(request.url))
        self.viewer = self.page.locator("#viewer")
        self.question = self.page.get_by_label("Your question")
        self.page.goto(url)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def go(self, view):
        self.page.get_by_role("link", name=view, exact=True).click()
        if view == "New conversation":
            expect(self.page.locator(".answer")).to_have_count(0)

    def send(self, question):
        self.question.fill(question)
        self.question.press("Enter")

    def ask(self, question):
        answers = self.page.locator(".answer")
        before = answers.count()
        self.send(question)
        expect(answers).to_have_count(before + 1)
        return answers.nth(before)

    def upload(self, name, data):
        """Gives the upload's line, once it has an outcome."""
        lines = self.page.locator("#uploads li")
        before = lines.count()
        with self.page.expect_file_chooser() as chooser:
            self.button("Choose files").click()
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": data})
        expect(lines.nth(before).get_by_role("button", name="Dismiss")).to_be_visible()
        return lines.nth(before)

    def explore(self, name):
        self.page.get_by_label("Disease, drug or finding").fill(name)
        self.button("Explore").click()
        expect(self.page.locator("#entity-name")).to_be_focused()

    def barriers(self):
        """axe-core's serious and critical findings, and anything that scrolls sideways."""
        found = [
            f"{violation['id']}: {node['html'][:150]}"
            for violation in Axe().run(self.page).response["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        too_wide = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.outerHTML)"
        panes = self.page.locator(".top, .view, .talk-scroll, .answer, .composer, dialog")
        return found + [f"too wide: {html[:80]}" for html in panes.evaluate_all(too_wide)]
