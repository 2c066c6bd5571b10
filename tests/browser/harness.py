"""A real server on loopback and a real Chromium, for tests, benchmarks and quick looks.

Tests take the `visitor` fixture (or `new_visitor`, for several). A script, run from the
repository root with PYTHONPATH=., does this:

    with running_app() as server, chromium() as browser:
        visitor = Visitor(browser, server.url, dark=True).open("/compare")
        visitor.click("Run")
        visitor.wait_for_jobs()
        visitor.screenshot("compare.png")

The server does not reload the package: start another after an edit.
"""

import copy
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = 90
LAPTOP = (1366, 768)

# Idle for a while on end, because a click takes a moment to start its run.
_IDLE = """quiet => {
    const app = document.querySelector('[data-testid=stApp]');
    const busy = !app || app.dataset.testScriptState !== 'notRunning'
        || app.dataset.testConnectionState !== 'CONNECTED'
        || !document.querySelector('[data-testid=stMain] [data-testid=stElementContainer]')
        || document.querySelector('[data-testid=stSkeleton], [data-testid=stAppSkeleton]');
    if (busy || !window.idleSince) window.idleSince = performance.now();
    return performance.now() - window.idleSince > quiet;
}"""
# Without a graphics card, a pulsing placeholder costs as much as loading the page does.
_NO_ANIMATION = """const still = new CSSStyleSheet();
still.replaceSync('*, ::before, ::after { animation: none !important }');
document.adoptedStyleSheets = [still];"""


def find_chromium():
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    log_path: Path

    def log(self):
        return self.log_path.read_text(errors="replace")


@contextmanager
def running_app(command=None, env=None, cwd=ROOT, port=None):
    """Start the app, on a free port. `command` must end with the flag that takes the port."""
    port = port or free_port()
    command = [*(command or [sys.executable, "-m", "encexplorer", "--port"]), str(port)]
    env = {**os.environ, "STREAMLIT_SERVER_HEADLESS": "true", **(env or {})}
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        process = subprocess.Popen(command, cwd=cwd, env=env, stdout=log, stderr=log)
        server = Server(f"http://127.0.0.1:{port}", process, Path(log.name))
        try:
            _wait_for_port(server, port)
            yield server
        finally:
            process.kill()
            process.wait()


def watched_command(*flags):
    """The `encexplorer` command with these flags, as `watched_app` runs it."""
    return [sys.executable, "-m", "tests.browser.watched_app", *map(str, flags), "--port"]


def _wait_for_port(server, port):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while server.process.poll() is None and time.monotonic() < deadline:
        try:
            return socket.create_connection(("127.0.0.1", port), timeout=1).close()
        except OSError:
            time.sleep(0.1)
    raise RuntimeError(f"The app did not start:\n{server.log()}")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        # An emulated graphics card takes more processor time than the pages themselves.
        flags = [loopback_only, "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=flags)
        try:
            yield browser
        finally:
            browser.close()


class Visitor:
    """One person with a browser of their own. Every action waits until the app is idle again.

    `page` is the Playwright page; `main` and `sidebar` are locators. `outside_requests` lists what
    the page tried to fetch from anywhere but the app.
    """

    def __init__(self, browser, url, dark=False, size=LAPTOP):
        self.url = url
        self.context = browser.new_context(
            viewport={"width": size[0], "height": size[1]}, color_scheme="dark" if dark else "light"
        )
        self.context.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.context.add_init_script(_NO_ANIMATION)
        self.outside_requests = []
        self._open_tab()

    def new_tab(self):
        """The same person in a second tab."""
        other = copy.copy(self)
        other._open_tab()
        return other

    def _open_tab(self):
        self.page = self.context.new_page()
        self.page.on("request", self._note_request)
        self.page.on("console", self._note_refusal)
        self.main = self.page.get_by_test_id("stMain")
        self.sidebar = self.page.get_by_test_id("stSidebar")

    def _note_request(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.outside_requests.append(request.url)

    def _note_refusal(self, message):
        if "Content Security Policy" in message.text:
            self.outside_requests.append(message.text)

    def open(self, path="/"):
        """Load a URL. `go` changes page as a click in the sidebar does."""
        self.page.goto(self.url + path)
        return self.wait_until_idle()

    def reload(self):
        self.page.reload()
        return self.wait_until_idle()

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
        return self.wait_until_idle()

    def wait_until_idle(self, quiet_ms=400):
        self.page.evaluate("window.idleSince = 0")
        self.page.wait_for_function(_IDLE, arg=quiet_ms, polling=30)
        return self

    def wait_for_jobs(self, seconds=PATIENCE_SECONDS):
        """Wait until no background job is shown as running."""
        cancel = self.main.locator("[class*=st-key-cancel-]").first
        cancel.wait_for(state="detached", timeout=seconds * 1000)
        return self.wait_until_idle()

    def click(self, text, within=None):
        """Press the button, tab, pill, expander or link that reads `text`."""
        (within or self.main).get_by_text(text, exact=True).filter(visible=True).first.click()
        return self.wait_until_idle()

    def choose(self, label, option):
        """Pick from the selectbox or multiselect that has this label."""
        box = self.main.get_by_role("combobox", name=re.compile(re.escape(label) + "$")).first
        stays_open = box.evaluate("box => !!box.closest('[data-testid=stMultiSelect]')")
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).first.click()
        if stays_open:  # In a selectbox, this key would clear the choice.
            self.page.keyboard.press("Escape")
        return self.wait_until_idle()

    def upload(self, path, label="Upload your own table"):
        uploader = self.page.get_by_test_id("stFileUploader").filter(has_text=label)
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            uploader.locator("input[type=file]").set_input_files(path)
        return self.wait_until_idle(quiet_ms=800)

    def download(self, text, folder, within=None):
        """Press a download button and return the saved file."""
        with self.page.expect_download() as started:
            (within or self.main).get_by_text(text, exact=True).filter(visible=True).first.click()
        path = Path(folder, started.value.suggested_filename)
        started.value.save_as(path)
        return path

    def text(self):
        """What the page says, outside its tables."""
        return self.main.inner_text()

    def screenshot(self, path):
        """The whole page. Streamlit scrolls an inner box, so the window is stretched to fit."""
        size = self.page.viewport_size
        height = self.main.evaluate("main => main.scrollHeight")
        self.page.set_viewport_size({**size, "height": max(height, size["height"])})
        self.page.mouse.move(0, 0)
        self.wait_until_idle(quiet_ms=600)
        self.page.screenshot(path=path)
        self.page.set_viewport_size(size)

    def leave(self):
        self.context.close()
