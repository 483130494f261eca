"""A real `hnefi serve` and a real Chromium. `make page-test` runs these tests."""

import json
import os
import shutil
import subprocess
import time
import urllib.request

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PATIENCE_SECONDS = 120
expect.set_options(timeout=1000 * PATIENCE_SECONDS)


class Server:
    def __init__(self, address):
        self.address = address

    def wait_for_searches(self, count):
        request = urllib.request.Request(f"{self.address}api/about", b"{}", {"X-Hnefi": "1"})
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (found := json.load(direct.open(request))["searching"]) != count:
            assert time.monotonic() < deadline, f"{found} searches are running, not {count}"
            time.sleep(0.05)


class Tab:
    """The page, as a user handles it."""

    def __init__(self, page):
        self.page = page

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def centre(self, square):
        box = self[f"[data-square={square}]"].bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(self, *squares):
        for square in squares:
            self.page.mouse.click(*self.centre(square))

    def drag(self, start, end):
        self.page.mouse.move(*self.centre(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.centre(end), steps=4)
        self.page.mouse.up()

    def expect_move(self, move):
        expect(self["#moves [aria-current=true]"]).to_contain_text(move)

    def play(self, moves):
        for move in moves.split():
            self.click(*move.split("-"))
            self.expect_move(move)

    def set_position(self, fen):
        self["#fen"].fill(fen)
        self["#fen"].press("Enter")
        expect(self["[data-piece]"]).to_have_count(sum(map(fen.split()[0].count, "adk")))
        self["#fen"].blur()

    def open_file(self, name, content):
        self["#open"].click()
        self["[name=file]"].set_input_files({"name": name, "mimeType": "", "buffer": content})

    def save(self):
        with self.page.expect_download() as download:
            self["#save"].click()
        return download.value.path().read_bytes()


@pytest.fixture(scope="session")
def server():
    command = [os.environ["HNEFI"], "serve", "--port=0", "--threads=1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        yield Server(process.stdout.readline().split()[-1])
        process.kill()


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def new_tab(server, browser):
    """Every test also checks that no script fails and that nothing is loaded from elsewhere."""
    contexts, faults = [], []

    def open_tab(**options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        page.on("request", lambda sent: server.address in sent.url or faults.append(sent.url))
        page.goto(server.address)
        expect(page.locator("#status")).to_contain_text("Attackers to move")
        return Tab(page)

    yield open_tab
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def tab(new_tab):
    return new_tab()
