"""Someone at the built book in Chromium, for the browser's benchmark and its tests."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import ConsoleMessage, Locator, Page

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
PATIENCE_MS = 120_000


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def served(folder: Path) -> Iterator[str]:
    """As the plainest static host would: no compression, and no special headers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Reader:
    def __init__(self, tab: Page) -> None:
        self.tab = tab
        self.complaints: list[str] = []
        self.fetched: list[str] = []
        tab.set_default_timeout(PATIENCE_MS)
        tab.on("console", self.note)
        tab.on("pageerror", lambda error: self.complaints.append(str(error)))
        tab.on("request", lambda request: self.fetched.append(request.url))

    def note(self, message: ConsoleMessage) -> None:
        if message.type in ("error", "warning"):
            self.complaints.append(message.text)

    def part(self, name: str) -> Locator:
        return self.tab.locator(f"[data-part={name}]")

    def open(self, url: str) -> None:
        """A chapter, with its panel showing and Python not yet fetched."""
        self.tab.goto(url)
        self.press("Exercise")
        self.tab.wait_for_selector("[data-part=exercise][open]")

    def press(self, label: str) -> None:
        self.tab.get_by_role("button", name=label, exact=True).first.dispatch_event("click")

    def start(self, prompt: str) -> None:
        self.part("prompt").fill(prompt)
        self.part("prompt").press("Enter")

    def wait_for(self, words: str) -> None:
        shown = "words => document.querySelector('.run-log').textContent.includes(words)"
        self.tab.wait_for_function(shown, arg=words, polling=20)

    def finish(self) -> str:
        """All that the run printed, and then how it ended."""
        self.tab.wait_for_function("document.querySelector('.run-panel[data-state=idle]')", polling=20)
        return f"{self.part('log').text_content()}{self.part('status').text_content()}"

    def run(self, prompt: str) -> str:
        self.start(prompt)
        return self.finish()
