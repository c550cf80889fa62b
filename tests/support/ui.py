"""The UI's server, and a real Chromium on its page."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

import omnitool
from tests.support.x11 import wait_for

expect.set_options(timeout=60_000)
MARKUP = '<img src="/stolen" onerror="document.title=1"> ![x](/stolen) ${document.title=1} {{7*7}} </script>'
ON_STAND_IN_HOST = (
    "-c",
    """
import os, pathlib, runpy
from omnibox import preflight
host = pathlib.Path("host").absolute()
os.environ |= {"PATH": f"{host}:{os.environ['PATH']}", "STAND_IN_DOCKER": str(host)}
os.environ["OMNITOOL_API_KEY"] = "for-another-server"
preflight.KVM, preflight.TUN, preflight.MEMINFO = host / "KVM", host / "TUN", host / "MEMINFO"
runpy.run_module("gradio_ui", run_name="__main__")
""",
)
"""Starts it so that it sees a `vm_host.Host` made in the folder "host", and a key that no typed address may get."""


@contextmanager
def serving(folder, *flags, start=("-m", "gradio_ui")):
    """Yields the process and its address. It sees none of the user's settings, keys, sandbox or runs."""
    kept = {name: os.environ[name] for name in ("PATH", "HOME", "LANG", "PYTHONPATH") if name in os.environ}
    own = {f"XDG_{kind}_HOME": str(folder / kind.lower()) for kind in ("DATA", "CACHE", "CONFIG")}
    environment = kept | own | {"OMNITOOL_DISCOVER": "false", "AWS_EC2_METADATA_DISABLED": "true"}
    command = [sys.executable, *start, "--port", "0", "--run_folder", "runs", *flags]
    with (
        (folder / "errors.log").open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment, cwd=folder) as server,
    ):
        try:
            yield server, next(line for line in server.stdout if line.startswith("Open ")).split()[1]
        finally:
            server.terminate()


class Ui:
    def __init__(self, page, address, folder: Path):
        self.page, self.address, self.folder = page, address, folder
        self.site = address.partition("/?")[0]
        self.runs, self.home = folder / "runs", folder / "data/omnitool/sandbox/home"
        self.screen = page.get_by_alt_text("The live desktop")
        self.requested, self.errors = [], []
        page.set_default_timeout(60_000)
        page.on("request", lambda request: self.requested.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.goto(address)

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.page.locator(f"#{name.lower()}")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def choose(self, label, option):
        self.field(label).click()
        self.page.get_by_role("option", name=option).click()

    def save(self, button):
        """Press a button under Settings, and wait for the answer to it."""
        card = self.page.locator(".card", has=self.page.get_by_role("button", name=button))
        card.locator(".note").evaluate_all("notes => notes.forEach((note) => (note.textContent = ''))")
        self.press(button)
        expect(card.locator(".note.good")).to_contain_text("Saved")

    def connect(self, desktop):
        self.tab("Settings")
        expect(self.field("Desktop")).not_to_have_value("")
        self.field("Desktop").fill(desktop)
        self.field("Desktop").press("Enter")
        self.press("Connect")
        self.tab("Work")
        expect(self.page.locator("[data-part=source] strong")).to_have_text(desktop)
        expect(self.screen).to_be_visible()

    def send(self, text):
        self.page.get_by_role("textbox", name="Task").fill(text)
        self.page.keyboard.press("Enter")
        expect(self.page.get_by_role("textbox", name="Task")).to_have_value("")

    def reaches(self, state):
        expect(self.page.locator("body")).to_have_attribute("data-state", state)

    def until(self, condition):
        return wait_for(lambda: self.page.wait_for_timeout(20) or condition(), 60)

    def ends(self, text):
        expect(self.page.locator(".outcome").last).to_contain_text(text)
        self.reaches("idle")
        return omnitool.read_run(self.folder / self.page.locator("[data-part=folder] code").inner_text())

    def point(self, x, y):
        """Move the pointer to a pixel of the desktop."""
        box = self.screen.bounding_box()
        scale = box["width"] / int(self.screen.get_attribute("data-width"))
        self.page.mouse.move(box["x"] + (x + 0.5) * scale, box["y"] + (y + 0.5) * scale)

    def click(self, x, y):
        self.point(x, y)
        self.page.mouse.down()
        self.page.mouse.up()

    def take_over(self):
        self.press("Take over")
        expect(self.page.get_by_role("button", name="Hand back")).to_be_visible()

    def download(self, link):
        with self.page.expect_download() as started:
            link.click()
        started.value.save_as(path := self.folder / "downloads" / started.value.suggested_filename)
        return path
